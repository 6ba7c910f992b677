"""Counts from line lists: several exports become one, and days become whole months."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date

import numpy as np
import pandas as pd

from etl.files.order import Part
from etl.files.questions import Answer, QuestionError
from etl.files.settings import FileSettings
from etl.months import PERIOD_KEY, SERIES, first_of_month
from etl.names import among
from forecasting.data.names import fold, listed

RECENT = pd.Timedelta(days=45)  # from which the rate of cases at an edge is taken
_DUE = 10  # cases, whose absence is no chance
_OWN_MONTH = 0.8  # of a monthly export's cases; the others are late reports


def join_exports(older: pd.DataFrame, newer: pd.DataFrame, name: str, source: FileSettings) -> pd.DataFrame:
    """Where dates overlap, the newer file either repeats the older cases or adds late reports to them."""
    dates = list(newer.columns.intersection(["start", "reported"]))
    key = [*SERIES, "step", *dates]
    overlap = covered_by(older, newer)
    if overlap.any() and source.overlap is None:
        old = older[overlap]
        repeated = old.merge(newer, on=key)[["cases_x", "cases_y"]].min(axis=1).sum() / old["cases"].sum()
        brief = (
            old["start"].min() > older["start"].min() and (old["start"].max() - old["start"].min()).days < 14
        )
        if repeated < 0.6 or (brief and repeated < 1):
            raise QuestionError(
                f"{name} overlaps earlier files from {old['start'].min():%Y-%m-%d}, with other cases.",
                [
                    Answer({"overlap": "add"}, "each file has only new reports"),
                    Answer({"overlap": "replace"}, "a newer file replaces the days that it covers"),
                ],
                "If it should not reach back so far, look for swapped days and months.",
            )
    kept = older if source.overlap == "add" else older[~overlap]
    how = {name: "max" if name == "population" else "sum" for name in newer.columns.difference(key)}
    return pd.concat([kept, newer]).groupby(key, as_index=False).agg(how)


def covered_by(older: pd.DataFrame, newer: pd.DataFrame) -> pd.Series:
    """Marks the rows within the dates and names of a newer export."""
    dates = list(newer.columns.intersection(["start", "reported"]))
    covered = (older[dates].ge(newer[dates].min()) & older[dates].le(newer[dates].max())).all(axis=1)
    for role in SERIES:  # there may be a file for each region, or for each disease
        covered &= older[role].isin(newer[role].unique())
    return covered


def whole_months(counts: pd.DataFrame, today: date, notes: list[str]) -> pd.DataFrame:
    if not counts["step"].eq("day").all():
        return counts
    daily = counts.groupby("start")["cases"].sum()
    first, last = daily.index[0], daily.index[-1]
    months = counts.assign(start=first_of_month(counts["start"]), step="month")
    edges = (
        (first, first.day - 1, daily[: first + RECENT], "begins"),
        (last, last.days_in_month - last.day, daily[last - RECENT :], "ends"),
    )
    for day, silent_days, near, verb in edges:
        if cut_off(near, silent_days) and day.to_period("M") < pd.Period(today, "M"):
            notes.append(
                f"The line list {verb} on {day:%Y-%m-%d}, so {day:%Y-%m} is not whole and was left out."
            )
            months.loc[months["start"] == day.replace(day=1), "cases"] = float("nan")
    return months.groupby(PERIOD_KEY, as_index=False).sum(skipna=False)


def cut_off(daily: pd.Series, silent_days: int) -> bool:
    """The silence at a month's edge is longer than any nearby, and ten cases were due in it."""
    gaps = daily.index.to_series().diff().dt.days - 1
    rate = daily.sum() / max((daily.index[-1] - daily.index[0]).days + 1, 14)
    return bool(silent_days > gaps.fillna(0).max() and rate * silent_days >= _DUE)


def without_absent_files(counts: pd.DataFrame, parts: Sequence[Part], notes: list[str]) -> pd.DataFrame:
    """Months that lie between a folder's exports had cases that nobody listed, and are no zeros."""
    exports = [part.observations.cases for part in parts if part.frames]
    if len(exports) < 2 or not counts["step"].eq("month").all():
        return counts
    # An export without rows says that its month had no cases.
    quiet = {
        pd.Timestamp(*part.date_in_name[:2], 1) for part in parts if not part.frames and part.names_a_month
    }
    # There may be a file for each region, or for each disease.
    apart = [role for role in SERIES if all(rows[role].nunique() == 1 for rows in exports)]
    groups = defaultdict(list)
    for rows in exports:
        groups[tuple(fold(rows[role].iloc[0]) for role in apart)].append(rows)
    by_chance = min(map(len, groups.values())) < 2 and min(rows["cases"].sum() for rows in exports) < _DUE
    lacking = []
    for key, group in ({(): exports} if by_chance else groups).items():
        series = counts[SERIES].drop_duplicates()
        for role, name in zip(apart, key, strict=False):
            series = series[among(series[role], [name])]
        months = pd.DataFrame({"start": sorted(set(_unlisted(group)) - quiet)}, dtype="datetime64[us]")
        lacking.append(series.merge(months, how="cross").assign(step="month", incomplete=True))
    if (absent := pd.concat(lacking)).empty:
        return counts
    named = listed(sorted(absent["start"].dt.strftime("%Y-%m").unique()))
    notes.append(
        f"No file lists the cases of {named}, or not of all its days. That is missing, and not zero."
    )
    return counts.merge(absent, how="outer", on=PERIOD_KEY)


def _unlisted(exports: list[pd.DataFrame]) -> Iterator[pd.Timestamp]:
    """The months of which no export covers the whole, or a week."""
    days = [rows.groupby("start")["cases"].sum() for rows in exports]
    by_month = [one.groupby(first_of_month(one.index.to_series())).sum() for one in days]
    if all(months.max() >= _OWN_MONTH * months.sum() for months in by_month):
        own = {months.idxmax() for months in by_month}
        yield from set(pd.date_range(min(own), max(own), freq="MS")) - own
    spans = sorted((one.index[0], one.index[-1]) for one in days)
    rate = sum(one.sum() for one in days) / sum((last - first).days + 14 for first, last in spans)
    usual = max((np.diff(one.index).max() for one in days if len(one) > 1), default=pd.Timedelta(days=31))
    reached = spans[0][1]
    for first, last in spans[1:]:
        silent = pd.date_range(reached, first, inclusive="neither")
        if len(silent) >= 7 and first - reached > 2 * usual and rate * len(silent) >= _DUE:
            per_month = first_of_month(silent.to_series()).value_counts()
            yield from per_month.index[per_month >= min(4, per_month.max())]
        reached = max(reached, last)
