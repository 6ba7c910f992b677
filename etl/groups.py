"""Counts by age and sex, from any source: the series that they add up to, and the breakdown beside it.

Frames have `age_group` and `sex`. Either is empty if the source does not break its counts down by it, ALL in
a row of totals, and UNKNOWN where it is not known.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from etl.months import SERIES, first_of_month, pieces
from etl.vocabulary import means
from forecasting.data.ages import OLDEST, Ages, age_group, ages_in, overlapping
from forecasting.data.names import UNKNOWN, fold, names_a_total, tidy
from forecasting.data.reports import MEASURES, key_numbers, last_rows
from warehouse.archive.datasets import GROUP

ALL = "All"
FEMALE, MALE, OTHER = "Female", "Male", "Other"
AGE_GROUPS = 0, 5, 15, 25, 45, 65  # their lowest ages, as in ECDC's surveillance reports
BROKEN_DOWN = ["cases", "deaths", "population"]


class Split(NamedTuple):
    series: pd.DataFrame
    groups: pd.DataFrame


def is_total(text: str) -> bool:
    ages = ages_in(text)
    return names_a_total(text.lower()) or means(text, "everyone") or bool(ages and ages[:2] == (0, OLDEST))


def age_names(
    texts: Collection[str], lowest: Sequence[int] | None = None, unit: float = 1, *, singly: bool = False
) -> dict[str, str]:
    """The group of each of a column's values. Those that the settings give begin at the `lowest` ages.

    They take single ages, and the source's own groups too if they were asked for or if most ages are single.
    """
    read = _closed({text: ages for text in texts if not is_total(text) and (ages := ages_in(text, unit))})
    read = _with_open_end(read)
    own = {ages[:2]: text for text, ages in reversed(read.items()) if not ages.single}
    groups = [age_group(low, stop) for low, stop in pairwise([*(lowest or AGE_GROUPS), OLDEST])]
    regroups = bool(lowest) or 2 * len(own) <= len({ages[:2] for ages in read.values()})

    def holder(ages: Ages, names: Iterable[str]) -> str | None:
        return next(
            (name for name in names if (wide := read.get(name) or ages_in(name)) and wide.holds(ages)), None
        )

    def written(ages: Ages) -> str:
        text = own.get(ages[:2])
        if text and ages_in(text) == ages:
            return tidy(text)
        if ages.single or not (ages.low % 1 or ages.stop % 1):
            return age_group(int(ages.low), int(np.ceil(ages.stop)))
        return f"{12 * ages.low:.0f}-{12 * ages.stop - 1:.0f} months"

    def name(text: str) -> str:
        if not (ages := read.get(text)):
            return ALL if is_total(text) else UNKNOWN
        if regroups and not singly:
            return holder(ages, groups) or written(ages)
        return written(read[wide] if ages.single and (wide := holder(ages, own.values())) else ages)

    return {text: name(text) for text in texts}


def _closed(read: dict[str, Ages]) -> dict[str, Ages]:
    """In `0-`, `5-`, `10-`, each group ends where the next begins."""
    lows = sorted({ages.low for ages in read.values()})
    following = dict(pairwise(lows))
    return {
        text: Ages(ages.low, stop := following[ages.low], max(stop - 1, ages.low) if stop > 1 else stop)
        if fold(text)[-1:] in "-~–〜" and ages.low in following
        else ages
        for text, ages in read.items()
    }


def _with_open_end(read: dict[str, Ages]) -> dict[str, Ages]:
    """After several ranges, a last age that stands alone has lost its plus sign."""
    singles, ranges = ([text for text in read if read[text].single == kind] for kind in (True, False))
    if len(singles) != 1 or len(ranges) < 2 or read[singles[0]].low != max(read[one].stop for one in ranges):
        return read
    return read | {singles[0]: Ages(read[singles[0]].low, OLDEST, OLDEST)}


def sex_names(
    texts: Collection[str], female: Collection[str] = (), male: Collection[str] = ()
) -> dict[str, str]:
    """The sex of each of a column's values. The settings' own words go before the usual ones."""
    # Beside H for hombre, M is mujer.
    spanish = {"h", "m"} <= set(map(fold, texts)) and not any(means(text, "female") for text in texts)
    chosen = dict.fromkeys(map(fold, [*female, *["m"] * spanish]), FEMALE)
    chosen |= dict.fromkeys(map(fold, male), MALE)
    words = {FEMALE: "female", MALE: "male", OTHER: "other_sex"}

    def name(text: str) -> str:
        usual = (sex for sex, topic in words.items() if means(text, topic))
        return chosen.get(fold(text)) or next(usual, ALL if is_total(text) else UNKNOWN)

    return {text: name(text) for text in texts}


def overlap(rows: pd.DataFrame, together: Sequence[str]) -> list[tuple[str, str]]:
    """The pairs of age groups that overlap among rows that agree in the columns `together`."""
    if not (pairs := overlapping(rows["age_group"].unique())):
        return []
    keys = pd.Series(key_numbers(rows, together)).groupby(rows["age_group"].to_numpy()).unique()
    return [(one, other) for one, other in pairs if np.isin(keys[one], keys[other]).any()]


def split(rows: pd.DataFrame, key: list[str]) -> Split:
    """From rows that add up within their groups. A stated total goes before the sum of its parts."""
    figures = list(rows.columns.intersection(MEASURES))
    if "population" in rows:
        rows = rows.assign(population=rows["population"].mask(_unknown(rows)))
    # 0 for one age and sex, 1 for both sexes, 2 for all ages, and 3 for everyone.
    rows = rows.assign(width=2 * rows["age_group"].eq(ALL) + rows["sex"].eq(ALL))
    cells = _sums(rows, [*key, "width", *GROUP], figures)
    by_width = _sums(cells, [*key, "width"], figures)
    if "population" in rows:
        people = rows[rows["width"] < 3].groupby([*key, "width"])["population"]
        # Beside cases, every row may have the whole region's.
        if figures and people.nunique().max() == 1 < people.count().max():
            by_width["population"] = rows.groupby([*key, "width"])["population"].max().to_numpy()
            cells = cells.drop(columns="population")
        else:
            by_width["population"] = by_width["population"].where(_covers_everyone(cells, key))
    series = by_width.drop(columns="width").groupby(key, as_index=False).last()
    return Split(series, _breakdown(cells, key))


def _unknown(rows: pd.DataFrame) -> pd.Series:
    return rows[GROUP].eq(UNKNOWN).any(axis=1)


def _sums(rows: pd.DataFrame, key: list[str], figures: list[str]) -> pd.DataFrame:
    groups = rows.groupby(key)
    sums = groups[figures].sum(skipna=False)
    if "population" in rows:
        sums["population"] = groups["population"].sum(min_count=1)
    return sums.reset_index()


def _covers_everyone(cells: pd.DataFrame, key: list[str]) -> np.ndarray:
    """By key and width. A table that leaves out groups without cases leaves out their people too."""
    read = {name: ages for name in cells["age_group"].unique() if (ages := ages_in(name))}
    spans = {name: ages.stop - ages.low for name, ages in read.items()}
    years = cells["age_group"].map(spans).astype(float).fillna(OLDEST).where(cells["population"].notna(), 0)
    covered = years.groupby([cells[name] for name in (*key, "width")]).sum()
    alike = [name for name in (*SERIES, "width") if name in covered.index.names]
    return (covered >= covered.groupby(level=alike).transform("max") - 0.5).to_numpy()


def _breakdown(cells: pd.DataFrame, key: list[str]) -> pd.DataFrame:
    """The finest rows, and what the totals by age, or else by sex, hold beyond them."""
    figures = list(cells.columns.intersection(BROKEN_DOWN))
    cells = cells.dropna(subset=figures[0])
    finest, by_age, by_sex = (cells[cells["width"] == width] for width in range(3))
    by_sex = by_sex.merge(by_age[key].drop_duplicates(), how="left_anti", on=key)
    parts = [finest]
    for totals, kept, summed in (by_age, "age_group", "sex"), (by_sex, "sex", "age_group"):
        within = finest.groupby([*key, kept])[figures].sum()
        inner = totals[[*key, kept]].join(within, on=[*key, kept])[figures]
        has_parts = inner[figures[0]].notna()
        rest = totals.assign(
            **(totals[figures] - inner.fillna(0)), **{summed: np.where(has_parts, UNKNOWN, "")}
        )
        if "population" in rest:
            rest["population"] = rest["population"].mask(has_parts)
        parts.append(rest[~has_parts | (rest[figures[0]] > 0)])
    return pd.concat([one[[*key, *GROUP, *figures]] for one in parts], ignore_index=True)


def by_month(rows: pd.DataFrame) -> pd.DataFrame:
    """Series, `month`, group and figures. A period in two months is shared out by days, as its total is."""
    counts = list(rows.columns.intersection(["cases", "deaths"]))
    if not rows["step"].isin(["day", "month"]).all():
        rows = _shared_out(rows.reset_index(drop=True), counts)
    rows = rows.assign(month=first_of_month(rows["start"]))
    if rows["step"].eq("month").any():  # a month's own counts go before those of its weeks and days
        own = rows["step"].eq("month")
        rows = rows[own | ~own.groupby(key_numbers(rows, [*SERIES, "month"])).transform("any")]
    key = [*SERIES, "month", *GROUP]
    numbers = key_numbers(rows, key)
    how: Mapping[str, str] = dict.fromkeys(counts, "sum") | {"population": "max"}
    groups = rows.groupby(numbers)
    figures = {
        name: groups[name].agg(how[name], min_count=1).to_numpy()
        for name in rows.columns.intersection(BROKEN_DOWN)
    }
    return rows[key].take(last_rows(numbers)).reset_index(drop=True).assign(**figures)


def _shared_out(rows: pd.DataFrame, counts: list[str]) -> pd.DataFrame:
    """The running sum over a period's groups is rounded, so that their shares add up to the period's."""
    rows = rows.sort_values(GROUP, kind="stable", ignore_index=True)
    upper = rows[counts].fillna(0).groupby(key_numbers(rows, [*SERIES, "start", "step"])).cumsum()
    lower, passed, parts = upper - rows[counts], pd.Series(0, rows.index), []
    for piece in pieces(rows):
        before = passed[piece.index]
        passed[piece.index] += piece["days"]

        def so_far(days: pd.Series, length: pd.Series = piece["length"]) -> pd.DataFrame:
            high, low = (
                np.floor(one.loc[days.index].mul(days, axis=0).div(length, axis=0) + 0.5)
                for one in (upper, lower)
            )
            return high - low

        parts.append(piece.assign(**(so_far(passed[piece.index]) - so_far(before)), start=piece["month"]))
    return pd.concat(parts, ignore_index=True)
