"""Cases by age and sex in the warehouse: what a load changes in them, and which series hold them.

They are stored once for each of the sources' own series. That is a `member` of those in the warehouse.
"""

from collections.abc import Iterator
from functools import cache
from itertools import combinations, product

import numpy as np
import pandas as pd

from etl.load.identities import member_digest
from etl.months import SERIES
from forecasting.data.ages import OLDEST, Ages, ages_in
from forecasting.data.archive import Archive
from forecasting.data.months import first_days, month_starts
from forecasting.data.names import UNKNOWN
from forecasting.data.panel import Series
from forecasting.data.reports import key_numbers, last_rows
from forecasting.data.surroundings import population_by_region
from warehouse.archive.datasets import (
    CASE_GROUPS,
    GROUP,
    GROUP_POPULATION,
    GROUPS,
    HOLDINGS,
    RESIDENTS,
    Change,
    Stored,
    compare,
    no_rows,
    rows_like,
    stacked,
    typed,
)

EVER = pd.Timestamp("1900-01-01")
Group = tuple[str, str]  # its ages and its sex


def group_change(
    groups: pd.DataFrame, stored: pd.DataFrame, reports: pd.DataFrame, kept: pd.DataFrame
) -> Change:
    """`reports` are the source's old and new ones. A count that is `kept` keeps its breakdown."""
    kept = kept.assign(member=_members(kept))
    after = groups.assign(member=_members(groups)) if len(groups) else no_rows(CASE_GROUPS)
    after = typed(after[~rows_like(after, kept, ["member", "month"])].reindex(columns=CASE_GROUPS.columns))
    if after["member"].nunique() < (key_numbers(groups, SERIES).max(initial=-1) + 1 if len(groups) else 0):
        # A place under two addresses, as in the month of a move.
        after = after.groupby(CASE_GROUPS.key, as_index=False).sum(min_count=1)
    if len(stored):
        first = reports["start"].groupby(_members(reports)).min().dt.to_period("M").dt.start_time
        spoken_for = stored["month"] >= first.reindex(stored["member"]).to_numpy()
        stored = stored[spoken_for & ~rows_like(stored, kept, ["member", "month"])]
    return compare(CASE_GROUPS, stored, after)


def _members(rows: pd.DataFrame) -> np.ndarray:
    numbers = key_numbers(rows, SERIES)
    distinct = rows[SERIES].take(last_rows(numbers)).to_numpy()
    return np.array([_member(Series(*one)) for one in distinct], np.int64)[numbers]


def _member(given: Series) -> int:
    return int(member_digest(given), 16)


def group_tables(archive: Archive, groups: pd.DataFrame, residents: pd.DataFrame) -> Stored:
    """From the rows of CASE_GROUPS and of GROUP_RESIDENTS."""
    if groups.empty:
        return {dataset: no_rows(dataset) for dataset in (HOLDINGS, GROUPS, GROUP_POPULATION)}
    holdings = _holdings(archive, set(groups["member"].unique().tolist()))
    spans = groups.groupby(["member", *GROUP], sort=False)["month"].agg(["min", "max"]).reset_index()
    spans = spans.merge(holdings[["member", "scheme"]].drop_duplicates())
    spans = spans.groupby(["scheme", *GROUP]).agg({"min": "min", "max": "max"})
    in_use = (
        row for scheme, own in spans.groupby("scheme") for row in _in_use(str(scheme), own.droplevel(0))
    )
    listed = pd.DataFrame(in_use, columns=GROUPS.columns)
    return {HOLDINGS: holdings, GROUPS: listed, GROUP_POPULATION: _population(archive, listed, residents)}


def _holdings(archive: Archive, broken_down: set[int]) -> pd.DataFrame:
    """As the counts were added up. A span that reaches their first or last month is open there."""
    counts, naming = archive.counts, archive.naming
    places, starts = dict(zip(counts.series, counts.members, strict=True)), month_starts(counts.months)
    schemes: dict[int, str] = {}

    @cache
    def held(series: Series) -> dict[int, np.ndarray]:
        """By member, the months in which the series has its cases."""
        parts: list[tuple[int, np.ndarray]] = []
        if terms := counts.terms.get(series):
            for term, counted in zip(*terms, strict=True):
                parts += ((member, months & counted) for member, months in held(term).items())
        for row in () if terms else places.get(series, ()):
            if (member := _member(naming.given[row])) in broken_down:
                parts.append((member, first_days(counts.months) < counts.ends[row]))
                schemes[member] = f"{archive.run_days.sources[row]}: {series.disease}"
        found: dict[int, np.ndarray] = {}
        for member, months in parts:
            found[member] = found.get(member, False) | months
        return found

    rows = []
    for series in counts.series:
        for member, months in held(series).items():
            for first, stop in np.flatnonzero(np.diff(months, prepend=False, append=False)).reshape(-1, 2):
                until = starts[stop] if stop < len(starts) else None
                rows.append((*series, member, starts[first] if first else EVER, until, schemes[member]))
    return typed(pd.DataFrame(rows, columns=HOLDINGS.columns))


def _in_use(scheme: str, spans: pd.DataFrame) -> Iterator[tuple]:
    """A group is in use in every month, unless the source has also had another that overlaps it."""
    seen: dict[Group, tuple[pd.Timestamp, pd.Timestamp]] = dict(
        zip(spans.index, spans.to_numpy().tolist(), strict=True)
    )
    known = [group for group in seen if UNKNOWN not in group]
    since, until = dict.fromkeys(known, EVER), dict[Group, pd.Timestamp]()
    for pair in filter(_share_people, combinations(known, 2)):
        earlier, later = sorted(pair, key=seen.__getitem__)
        since[later], until[earlier] = seen[later][0], seen[earlier][1] + pd.offsets.MonthBegin()
        if seen[later][0] < seen[earlier][1]:  # side by side, so neither is known to be every place's
            known = [group for group in known if group not in pair]
    # A list may never have had a case of some age and sex.
    steady = [group for group in known if since[group] == EVER and group not in until]
    unseen = set(product({ages for ages, _ in steady}, {sex for _, sex in steady})) - seen.keys()
    for group in sorted({*seen, *unseen}):
        ages, span = ages_in(group[0]), (since.get(group, EVER), until.get(group))
        yield (
            scheme,
            *group,
            ages.low if ages else None,
            *(span if group in (*known, *unseen) else (EVER, EVER)),
        )


def _share_people(pair: tuple[Group, Group]) -> bool:
    (ages, sex), (other_ages, other_sex) = pair
    return _span(ages).overlaps(_span(other_ages)) and (sex == other_sex or "" in (sex, other_sex))


def _span(group: str) -> Ages:
    return ages_in(group) or Ages(0, OLDEST, OLDEST)


def _population(archive: Archive, groups: pd.DataFrame, residents: pd.DataFrame) -> pd.DataFrame:
    """For each group of the cases that those of a source of population make up exactly."""
    found = [no_rows(GROUP_POPULATION)]
    wanted = groups.loc[groups[GROUP].ne(UNKNOWN).all(axis=1), GROUP].drop_duplicates()
    residents = residents[residents[GROUP].ne(UNKNOWN).all(axis=1)]
    for ages, sex in wanted.to_numpy() if len(residents) else ():
        inside = [name for name in residents["age_group"].unique() if _span(ages).holds(_span(name))]
        rows = residents[residents["age_group"].isin(inside) & (residents["sex"].eq(sex) | (not sex))]
        years = rows["age_group"].map({name: _span(name).stop - _span(name).low for name in inside})
        # Each sex is half of the whole, so that a figure for only one of them is none for both.
        rows = rows.assign(years=years.astype(float) / np.where(rows["sex"].eq(sex), 1, 2))
        sums = rows.groupby([*RESIDENTS.key, "source"], as_index=False)[["population", "years"]].sum()
        sums = sums.loc[
            np.isclose(sums["years"], _span(ages).stop - _span(ages).low, atol=0.01), RESIDENTS.columns
        ]
        by_region = population_by_region(sums, archive.naming, archive.counts)
        found.append(by_region.assign(age_group=ages, sex=sex)[GROUP_POPULATION.columns])
    return stacked(found)
