"""Turns running totals into the count of each period."""

import numpy as np
import pandas as pd

from etl.files.addresses import by_code
from etl.files.questions import Answer, QuestionError
from etl.files.settings import FileSettings
from etl.months import FREQUENCIES, ONE_DAY, PERIOD_KEY, SERIES, first_of_month, last_day
from etl.names import matches
from forecasting.data.names import fold, listed
from forecasting.data.places import Address
from forecasting.data.reports import MEASURES
from warehouse.archive.datasets import GROUP

_SLIGHT = 5  # cases by which any total may be corrected
_PERIODS_COMPARED = 12
_LONGEST_SHARED = 31  # days
_WHEN = {"yearly": "each year", "at_falls": "at each such fall"}
_BACK = {"day": 1, "week": 7, "month": 1}  # days, into the period before


def year_of(rows: pd.DataFrame) -> pd.Series:
    """A week belongs to the year of its fourth day."""
    return (rows["start"] + 3 * ONE_DAY * rows["step"].eq("week").astype(int)).dt.year


def falls_far(before: pd.Series, total: pd.Series) -> pd.Series:
    return (2 * total < before) & (before - total > _SLIGHT)


def counts_of_periods(rows: pd.DataFrame, source: FileSettings, notes: list[str]) -> pd.DataFrame:
    """Of all rows, or of the years and series that `cumulative` lists."""
    if source.cumulative is True:
        return _by_place(rows, source, notes)
    named = {fold(str(one)) for one in source.cumulative or ()}
    running = year_of(rows).isin(source.cumulative or ())
    for role in SERIES:
        running |= matches(rows[role], lambda text: fold(Address.of(text).name) in named)
    parts = [rows[~running], *([_by_place(rows[running], source, notes)] if running.any() else [])]
    return pd.concat(parts, ignore_index=True)


def groups_of_periods(rows: pd.DataFrame, source: FileSettings) -> pd.DataFrame:
    """The same by age and sex. A group's total falls when a case gets another age, which is no slip."""
    source = source.having({"negatives": "subtract"})
    parts = (
        counts_of_periods(own.drop(columns=GROUP), source, []).assign(age_group=age_group, sex=sex)
        for (age_group, sex), own in rows.groupby(GROUP)
    )
    return pd.concat(parts, ignore_index=True)


def _by_place(rows: pd.DataFrame, source: FileSettings, notes: list[str]) -> pd.DataFrame:
    """A place's total runs on when it gets a new name or parent under its code."""
    places = by_code(rows["region"])
    if places.eq(rows["region"]).all():
        return _counts_of_periods(rows, source, notes)
    given = rows.assign(region=places, address=rows["region"]).drop_duplicates(PERIOD_KEY, keep="last")
    counts = _counts_of_periods(given.drop(columns="address"), source, notes).astype(given[PERIOD_KEY].dtypes)
    addresses = given[[*SERIES, "start", "address"]].sort_values("start")
    counts = pd.merge_asof(counts.sort_values("start"), addresses, on="start", by=SERIES)
    return counts.assign(region=counts.pop("address"))


def _counts_of_periods(rows: pd.DataFrame, source: FileSettings, notes: list[str]) -> pd.DataFrame:
    """A total that is corrected downwards takes the cases back from the latest periods that had any."""
    rows = rows.sort_values([*SERIES, "start"]).reset_index(drop=True)
    counts, filled = rows.copy(), []
    for column in (column for column in MEASURES if column in rows):
        known = rows.dropna(subset=column)
        known = known.assign(total=known[column], run=_runs(known, source))
        if column != "cases" and not _keeps_rising(known):
            notes.append(f"The {column} often fall, so they are taken as each period's own.")
            continue
        level = known["total"] if source.negatives == "subtract" else _without_falls(known, column, notes)
        counts[column], skipped = _differences(known.assign(level=level), source)
        if column == "cases" and (untold := counts[column].loc[known.index].isna().sum()):
            notes.append(f"{untold:,} period(s) have no count, since the total before is not known.")
        filled.append(skipped.rename(columns={"count": column}))
    gaps = pd.concat(filled).groupby(PERIOD_KEY, as_index=False).first()
    both = pd.concat([counts, gaps], ignore_index=True) if len(gaps) else counts
    return both.groupby(PERIOD_KEY, as_index=False).first()


def _without_falls(known: pd.DataFrame, column: str, notes: list[str]) -> pd.Series:
    _refuse_far_falls(known, column)
    runs = [known[name] for name in (*SERIES, "run")]
    if len(lowered := known[known.groupby(runs)["total"].diff() < 0]):
        examples = listed((f"{r.disease} in {r.region} {r.start:%Y-%m-%d}" for r in lowered.itertuples()), 3)
        notes.append(f"The running total of {column} falls, so earlier periods were lowered: {examples}.")
    return known["total"][::-1].groupby([key[::-1] for key in runs]).cummin()[::-1]


def _runs(rows: pd.DataFrame, source: FileSettings) -> pd.Series:
    """A number that changes with each restart."""
    if source.restarts == "yearly":
        return year_of(rows)
    if source.restarts != "at_falls":
        return pd.Series(0, rows.index)
    before = rows.groupby(SERIES)["cases"].shift()
    # A series with few cases restarts with the others, although its own fall is slight.
    together = rows["start"].isin(rows["start"][falls_far(before, rows["cases"])]) & (rows["cases"] < before)
    return together.groupby([rows[role] for role in SERIES]).cumsum()


def _keeps_rising(known: pd.DataFrame) -> bool:
    steps = known.groupby([*SERIES, "run"])["total"].diff()
    return bool((steps < 0).sum() <= max(1, (steps > 0).sum() / 2))


def _refuse_far_falls(known: pd.DataFrame, column: str) -> None:
    before = known.groupby([*SERIES, "run"])["total"].shift()
    if (far := falls_far(before, known["total"])).any():
        row = known.loc[far.idxmax()]
        restarts = "yearly" if row["start"].month == 1 and row["run"] == 0 else "at_falls"
        raise QuestionError(
            f"The running total of {column} of {row['disease']} in {row['region']} falls from "
            f"{before[far.idxmax()]:,.0f} to {row['total']:,.0f} on {row['start']:%Y-%m-%d}.",
            [
                Answer({"negatives": "subtract"}, "a fall takes cases back in its own month"),
                Answer({"restarts": restarts}, f"it starts again {_WHEN[restarts]}"),
            ],
            "Correct it, if it is a slip.",
        )


def _differences(known: pd.DataFrame, source: FileSettings) -> tuple[pd.Series, pd.DataFrame]:
    """Each row's count, NaN where it cannot be told; and the skipped periods whose `count` can be."""
    known = known.assign(after=last_day(known) + ONE_DAY)
    earlier = known.groupby(SERIES)[["level", "after", "run"]].shift()
    same_run = earlier["run"] == known["run"]
    counts = known["level"] - earlier["level"].where(same_run, 0)
    skips = earlier["after"] < known["start"]
    # What came in during a gap is known only in sum, which does no harm inside one month.
    one_month = first_of_month(earlier["after"]) == first_of_month(known["after"] - ONE_DAY)
    harmless = skips & same_run & (one_month | counts.eq(0) | (source.absent == "zero"))
    # Across a month's end it is shared out by days, as a week is, unless the gap is longer than a month.
    days = (known["after"] - earlier["after"]).dt.days
    shared = skips & same_run & ~harmless & (days <= _LONGEST_SHARED)
    period_before = known.assign(start=known["start"] - ONE_DAY * known["step"].map(_BACK).fillna(1))
    opens_year = year_of(period_before) < year_of(known)
    opens = earlier["run"].isna() & _stands_alone(known, counts, opens_year, source)
    starts_afresh = ~same_run & (opens_year | (source.absent == "zero"))
    follows = earlier["run"].notna() & (~skips | harmless | shared | starts_afresh)
    gaps = known.assign(first=earlier["after"], daily=(counts / days).where(shared, 0))[harmless | shared]
    taken = np.floor(gaps["daily"] * (gaps["start"] - gaps["first"]).dt.days + 0.5)
    return counts.sub(taken, fill_value=0).where(opens | follows), _skipped(gaps)


def _skipped(gaps: pd.DataFrame) -> pd.DataFrame:
    """The periods from each `first` day to its row's `start`, with so many cases `daily`."""
    periods: list[tuple] = []
    for row in gaps.itertuples():
        whole = row.step == "month" or (row.step == "week" and row.first.weekday() == row.start.weekday())
        step = row.step if whole else "day"
        starts = pd.date_range(row.first, row.start - ONE_DAY, freq=FREQUENCIES[step], unit="us")
        passed = np.append((starts - row.first).days, (row.start - row.first).days)
        so_far = np.floor(row.daily * passed + 0.5)
        periods += (
            (row.region, row.disease, start, step, count, row.daily != 0)
            for start, count in zip(starts, np.diff(so_far), strict=True)
        )
    return pd.DataFrame(periods, columns=[*PERIOD_KEY, "count", "estimated"])


def _stands_alone(
    known: pd.DataFrame, counts: pd.Series, opens_year: pd.Series, source: FileSettings
) -> pd.Series:
    """Whether a series' first total is the count of its period, and holds no earlier cases."""
    series = [known[role] for role in SERIES]
    next_few = counts.where(known.groupby(SERIES).cumcount().between(1, _PERIODS_COMPARED))
    in_line = known["level"] <= 2 * next_few.groupby(series).transform("max")
    may_be_first = opens_year | known["step"].ne("month") | (known["start"] > known["start"].min())
    return known["level"].eq(0) | (opens_year & (source.restarts == "yearly")) | (in_line & may_be_first)
