"""Compares a source's extract with the archive, and refuses what would lose or splice a series."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import pandas as pd

from etl.errors import SourceError
from etl.load.groups import group_change
from etl.load.prepare import Extract
from etl.months import first_of_month, last_day
from etl.settings import DataSections
from forecasting.data.names import Names, fold, listed
from forecasting.data.places import Address, code_key
from forecasting.data.renamings import by_name, moved_counts
from forecasting.data.reports import Reports
from forecasting.data.surroundings import EVERY_REGION
from warehouse.archive.datasets import (
    CASE_GROUPS,
    CASES,
    DAILY_DRIVERS,
    GROUP_RESIDENTS,
    REPORTS,
    Change,
    Dataset,
    Stored,
    compare,
    rows_like,
    stacked,
)

_FEW = 0.1  # the share of a source's counts that may be withdrawn at once
_YEAR = 12


@dataclass(frozen=True)
class Claim:
    """Who loads an extract, and what becomes of the rows that it no longer has."""

    source: str
    dropped_rows: str
    # Marks those of some rows whose series a change in the source's settings has left out.
    deselected: Callable[[Dataset, pd.DataFrame], pd.Series] | None = None
    same_files: bool = False  # as at the last load, so that only their reading can have changed


class Changes(NamedTuple):
    changes: list[Change]
    kept: pd.DataFrame  # the monthly counts that stay, although the source no longer has them


def find_changes(extract: Extract, claim: Claim, stored: Stored, settings: DataSections) -> Changes:
    changes, kept_counts = [], extract.months[:0]
    for dataset, rows in extract.rows.items():
        if rows.empty and not stored[dataset]["source"].eq(claim.source).any():
            continue
        rows = rows.assign(source=claim.source)
        before = _own_rows(dataset, stored[dataset], rows, claim.source, settings)
        change = compare(dataset, before, rows)
        if len(dropped := change.withdrawn):
            if dataset == REPORTS:
                months = Reports.of(before).monthly()
                kept_counts = _kept(CASES, months, extract.months, claim, settings)
                kept = _reports_of(kept_counts, months, dropped, rows)
            else:
                kept = dropped[rows_like(dropped, _kept(dataset, before, rows, claim, settings), dataset.key)]
            # Under a source's new name, what it keeps becomes its own too.
            taken_over = kept[kept["source"] != claim.source].assign(source=claim.source)
            change = replace(
                change, revised=stacked([change.revised, taken_over]), withdrawn=dropped.drop(kept.index)
            )
        changes.append(change)
    if len(extract.groups) or (len(stored[CASE_GROUPS]) and len(extract.months)):
        reports = stacked(
            [extract.rows[REPORTS], *(one.withdrawn for one in changes if one.dataset == REPORTS)]
        )
        changes.append(group_change(extract.groups, stored[CASE_GROUPS], reports, kept_counts))
    return Changes(changes, kept_counts)


def _reports_of(
    kept: pd.DataFrame, before: pd.DataFrame, dropped: pd.DataFrame, rows: pd.DataFrame
) -> pd.DataFrame:
    """Those of the dropped reports that stay with the kept months."""

    def touch(months: pd.DataFrame) -> pd.Series:
        first, last = (
            dropped.assign(month=first_of_month(day)) for day in (dropped["start"], last_day(dropped))
        )
        return rows_like(first, months, CASES.key) | rows_like(last, months, CASES.key)

    # Days that are in no whole month stay if the export has moved on from them, or lacks their series.
    outside = ~rows_like(dropped, rows, CASES.series) | (dropped["start"] < rows["start"].min())
    stays = touch(kept) | (outside & rows_like(dropped, kept, CASES.series))
    return dropped[stays & ~touch(before[~rows_like(before, kept, CASES.key)])]


def _own_rows(
    dataset: Dataset, stored: pd.DataFrame, rows: pd.DataFrame, name: str, settings: DataSections
) -> pd.DataFrame:
    """A series has one source. If that has left the settings, as by a new name, it is taken over whole."""
    if stored["source"].eq(name).all():
        return stored
    same, remedy = rows_like(stored, rows, dataset.series), "Put the files in one source's folder"
    if "variable" in dataset.series:
        same |= stored["variable"].isin(rows["variable"][rows["region"] == EVERY_REGION].unique())
        same |= stored["region"].eq(EVERY_REGION) & stored["variable"].isin(rows["variable"].unique())
        remedy = "Give it another name with `rename`"
    rivals = stored["source"].isin(settings.source_names - {name})
    if len(taken := stored[same & rivals]):
        series = ", ".join(filter(None, taken.iloc[0][list(dataset.series)]))
        raise SourceError(spliced(taken["source"].iloc[0], series, remedy))
    if len(departed := stored[~rivals & stored["source"].ne(name)]):
        same |= ~rivals & rows_like(stored, _heirs(dataset, departed, rows, settings), dataset.series)
    return stored[same | stored["source"].eq(name)]


def spliced(source: str, series: str, remedy: str = "Put the files in one source's folder") -> str:
    return (
        f"The source {source!r} already loads {series}, and two sources are never spliced. {remedy}, or "
        "leave it out of one source."
    )


def _heirs(dataset: Dataset, old: pd.DataFrame, new: pd.DataFrame, settings: DataSections) -> pd.DataFrame:
    """The new rows, each under the name of every old series that it goes on from.

    That is one which is spelt otherwise, has gained or changed its parents, or is what [rename] makes of it.
    """
    renames = {"region": settings.rename.regions, "disease": settings.rename.diseases}
    heirs = new[dataset.key]
    for role in dataset.series:
        former, present = (rows[role].unique().tolist() for rows in (old, new))
        pairs = pd.DataFrame(
            _same_names(former, present, renames.get(role, {}), role), columns=["old", role], dtype="str"
        )
        heirs = heirs.merge(pairs).drop(columns=role).rename(columns={"old": role})
    return heirs


def _same_names(
    former: list[str], present: list[str], renames: Mapping[str, str], role: str
) -> set[tuple[str, str]]:
    every = {*former, *present}
    addresses = {name: Address.of(name) if role == "region" else Address(name) for name in every}
    known = (
        Names({name: one.aliases for name, one in addresses.items()})
        if role == "region"
        else Names.of_diseases(every)
    )
    targets = {name: fold(new) for old, new in renames.items() for name in known.find(old)}
    by_spelling, by_target = defaultdict(set), defaultdict(set)
    for name in former:
        by_target[targets.get(name)].add(name)
        for alias in addresses[name].aliases:
            by_spelling[fold(alias)].add(name)
    pairs = set()
    for name in present:
        own, code = set(map(fold, addresses[name].aliases)), addresses[name].code
        renamed = by_spelling[targets.get(name, "")].union(*(by_target[one] for one in own))
        namesakes = set().union(*(by_spelling[one] for one in own))
        apart = {
            one
            for one in namesakes
            if code and (other := addresses[one].code) and code_key(other) != code_key(code)
        }
        pairs |= {(one, name) for one in renamed | (namesakes - apart)}
    return pairs


def _kept(
    dataset: Dataset, before: pd.DataFrame, rows: pd.DataFrame, claim: Claim, settings: DataSections
) -> pd.DataFrame:
    """Those of the earlier rows that stay, although the source no longer has them."""
    dropped = before[~rows_like(before, rows, dataset.key)]
    if len(dropped) and len(fresh := rows[~rows_like(rows, before, dataset.series)]):
        dropped = dropped[~rows_like(dropped, _heirs(dataset, dropped, fresh, settings), dataset.key)]
    if dataset != CASES:
        return _by_the_rule(
            dataset, dropped[~_left_out_by_settings(dataset, dropped, rows, claim)], before, rows, claim
        )
    if dropped.empty or rows.empty or claim.dropped_rows == "withdraw":
        return _by_the_rule(dataset, dropped, before, rows, claim)
    dropped = dropped[~_never_filled_in(dropped, before, rows)]
    moved = _under_other_names(dropped, before, rows)
    unchosen = _left_out_by_settings(dataset, dropped[~moved], rows, claim) & ~rows_like(
        dropped[~moved], dropped[moved], CASES.series
    )
    dropped = dropped[~moved][~unchosen]
    retired = _retired(dropped, settings)
    if claim.dropped_rows != "keep" and not claim.same_files:
        _refuse_older_export(dropped[~retired], before, rows)
    return stacked([dropped[retired], _by_the_rule(dataset, dropped[~retired], before, rows, claim)])


def _left_out_by_settings(
    dataset: Dataset, dropped: pd.DataFrame, rows: pd.DataFrame, claim: Claim
) -> pd.Series:
    """A series that is no longer chosen goes whole. One that the file merely lacks does not."""
    lacking = ~rows_like(dropped, rows, dataset.series)
    return (
        lacking & claim.deselected(dataset, dropped)
        if claim.deselected and lacking.any()
        else lacking & False
    )


def _retired(dropped: pd.DataFrame, settings: DataSections) -> pd.Series:
    """An export may leave out what [retired] covers."""
    covered = pd.Series(False, dropped.index)
    regions = Names({one: Address.of(one).aliases for one in dropped["region"].unique()})
    for role, names in ("region", regions), ("disease", Names.of_diseases(dropped["disease"].unique())):
        for name, month in getattr(settings.retired, f"{role}s").items():
            covered |= dropped[role].isin(names.find(name)) & dropped["month"].ge(month)
    return covered


def _by_the_rule(
    dataset: Dataset, dropped: pd.DataFrame, before: pd.DataFrame, rows: pd.DataFrame, claim: Claim
) -> pd.DataFrame:
    """What `dropped_rows` keeps."""
    if claim.dropped_rows == "keep":
        return dropped[dropped["kind"] != "search"] if "kind" in dropped else dropped  # never two scales
    if claim.dropped_rows == "withdraw" or dataset in (DAILY_DRIVERS, GROUP_RESIDENTS) or dropped.empty:
        return dropped[:0]
    if 2 * len(dropped) > len(before) and not (dataset == CASES and _succeeded(dropped, before, rows)):
        raise _shrunk(dataset, dropped, before)
    if dataset != CASES:  # a driver's new download may be on a new scale
        return dropped[:0]
    kept = _moved_out(dropped, rows) | _left_out(dropped, before, rows)
    if (~kept).sum() > max(_YEAR, _FEW * len(before)):
        raise _shrunk(dataset, dropped, before)
    return dropped[kept]


def _moved_out(dropped: pd.DataFrame, rows: pd.DataFrame) -> pd.Series:
    """An export of the last few years moves on each month, and says nothing about the months before it."""
    first = rows["month"].min()
    moved_on = dropped["month"].eq(first - pd.DateOffset(months=1)).any()
    return (dropped["month"] < first) & rows_like(dropped, rows, CASES.series) & moved_on


def _left_out(dropped: pd.DataFrame, before: pd.DataFrame, rows: pd.DataFrame) -> pd.Series:
    """All or most of one series, as when a region sent nothing. Not a name that this month's export mends."""
    series = list(CASES.series)
    lost = dropped.groupby(series)["month"].transform("size")
    stored = dropped.join(before.groupby(series).size().rename("stored"), on=series)["stored"]
    mended = stored.eq(1) & dropped["month"].eq(rows["month"].max())
    return (~rows_like(dropped, rows, CASES.series) & ~mended) | ((lost > _YEAR) & (2 * lost > stored))


def _succeeded(dropped: pd.DataFrame, before: pd.DataFrame, rows: pd.DataFrame) -> bool:
    """New names carry on where the old ones end. The review of the month asks about them."""
    fresh = rows[~rows_like(rows, before, CASES.series)]
    whole_series = not rows_like(dropped, rows, CASES.series).any()
    return whole_series and len(fresh) > 0 and fresh["month"].min() > before["month"].max()


def _never_filled_in(dropped: pd.DataFrame, before: pd.DataFrame, rows: pd.DataFrame) -> pd.Series:
    """A template's trailing zeros, which may go."""
    return dropped["month"] > max(rows["month"].max(), before.loc[before["cases"] > 0, "month"].max())


def _under_other_names(dropped: pd.DataFrame, before: pd.DataFrame, rows: pd.DataFrame) -> pd.Series:
    """Keeping the counts that a renamed or merged series now holds would count them twice."""
    moved = pd.Series(False, dropped.index)
    if dropped.empty:
        return moved
    lost, old, new = (
        part[part["month"].isin(dropped["month"].unique())].pivot(
            index=list(CASES.series), columns="month", values="cases"
        )
        for part in (dropped, before, rows)
    )
    gained = new.sub(old, fill_value=0).clip(lower=0)
    # A moving window has left the earlier months, and they stay under the old name.
    lost = lost.loc[:, lost.columns >= rows["month"].min()]
    for role in CASES.series:
        moves = moved_counts(by_name(lost, role), by_name(gained, role))
        moved |= dropped[role].isin([name for move in moves for name in move.old])
    return moved & dropped["month"].isin(lost.columns)


def _refuse_older_export(dropped: pd.DataFrame, before: pd.DataFrame, rows: pd.DataFrame) -> None:
    """One stray row in a later month may be taken back."""
    last = rows["month"].max()
    later = dropped[dropped["month"] > last]
    if 2 * later.groupby(list(CASES.series)).ngroups >= max(before["month"].eq(last).sum(), 1):
        raise SourceError(
            f"It ends in {last:%Y-%m}, but had reached {later['month'].max():%Y-%m}, so an older export may "
            "have been put back. Supply the latest one. If the later months were wrong, set `dropped_rows = "
            '"withdraw"` for one run.'
        )


def _shrunk(dataset: Dataset, dropped: pd.DataFrame, before: pd.DataFrame) -> SourceError:
    months, names = dropped["month"], listed(dropped[dataset.series[-1]].unique(), 3)
    return SourceError(
        f"It lacks {len(dropped):,} of the {len(before):,} values loaded before ({names}, from "
        f"{months.min():%Y-%m} to {months.max():%Y-%m}), so its history may be truncated. Export it in full, "
        'or set `dropped_rows = "keep"` to keep those values, or "withdraw" to let them go.'
    )
