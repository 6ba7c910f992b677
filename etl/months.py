"""Periods as dates, and a driver's days and weeks as months. Frames have `start` and `step`.

A step is "day", "week", "month", "quarter" or "year", or any other number of days, as in "10d".
"""

from collections.abc import Iterator
from string import ascii_lowercase

import numpy as np
import pandas as pd

from etl.errors import SourceError
from etl.names import each, matches
from forecasting.data.reports import MEASURES

SERIES = ["region", "disease"]
VARIABLE = ["region", "variable"]
PERIOD_KEY = [*SERIES, "start", "step"]
FREQUENCIES = {"day": "D", "week": "7D", "month": "MS"}

# The share of a month's days that a driver needs. An absent day hurts a sum more than a mean.
LEAST_COVERED = {"sum": 0.9, "mean": 0.7, "min": 0.7, "max": 0.7}
ONE_DAY = pd.Timedelta(days=1)
_MONTHS_IN = {"quarter": 3, "year": 12}


def first_of_month(days: pd.Series) -> pd.Series:
    return pd.Series(days.to_numpy().astype("datetime64[M]").astype("datetime64[us]"), days.index)


def last_day(rows: pd.DataFrame) -> pd.Series:
    return rows["start"] + (_length(rows) - 1).to_numpy().astype("timedelta64[D]")


def step_of(days: int) -> str:
    return {1: "day", 7: "week"}.get(days, f"{days}d")


def as_days(rows: pd.DataFrame, chosen: pd.Series | None = None) -> pd.DataFrame:
    """Shares out the counts of the chosen periods, by default those that the archive has no step for."""
    chosen = matches(rows["step"], lambda step: step[0].isdecimal()) if chosen is None else chosen
    if not chosen.any():
        return rows
    spans = rows[chosen].reset_index(drop=True)
    spans["estimated"] = first_of_month(spans["start"]) != first_of_month(last_day(spans))
    days = spans.loc[spans.index.repeat(_length(spans))]
    length, passed = _length(days).to_numpy(), days.groupby(level=0).cumcount().to_numpy()
    for name in days.columns.intersection(MEASURES):  # rounded so that the period keeps its total
        so_far = [np.floor(days[name].to_numpy() * (passed + n) / length + 0.5) for n in (0, 1)]
        days[name] = so_far[1] - so_far[0]
    days = days.assign(start=days["start"] + passed.astype("timedelta64[D]"), step="day")
    return pd.concat([rows[~chosen], days], ignore_index=True)


def gaps(rows: pd.DataFrame) -> pd.DataFrame:
    """Series, and the `first` and `last` day of each run without a count that leaves a month incomplete."""
    if rows["step"].eq("month").all():
        return pd.DataFrame(columns=[*SERIES, "first", "last"])
    rows = rows[rows["cases"].notna()].reset_index(drop=True)
    spans = rows[["start"]].assign(series=rows.groupby(SERIES).ngroup(), first=last_day(rows) + ONE_DAY)
    spans = spans.sort_values("start", kind="stable")
    spans = spans.assign(next=spans.groupby("series")["start"].shift(-1)).query("next > first")
    spans = spans[(spans["first"].dt.day > 1) | (spans["next"].dt.day > 1)]
    return rows.loc[spans.index, SERIES].assign(first=spans["first"], last=spans["next"] - ONE_DAY)


def monthly_values(rows: pd.DataFrame) -> pd.DataFrame:
    """Variable, `month`, `value`, `kind` and `unit`, for the months that are covered well enough."""
    kept = [*VARIABLE, "month", "value", "kind", "unit"]
    if rows["step"].eq("month").all():
        return rows.rename(columns={"start": "month"})[kept]
    parts = pd.concat(pieces(_spread(rows)), ignore_index=True).sort_values("start")
    summed = parts["statistic"] == "sum"
    parts["weighted"] = parts["value"] * (parts["days"] / parts["length"].where(summed, 1))
    parts["reach"] = (parts["start"] - parts["month"]).dt.days.clip(lower=0) + parts["days"]
    parts["weekdays"] = parts["step"].eq("day") & parts["start"].dt.day_of_week.lt(5)
    months = parts.groupby([*VARIABLE, "month"], as_index=False).agg(
        **{name: (name, "first") for name in ("kind", "unit", "statistic")},
        **{name: (name, "sum") for name in ("weighted", "days")},
        **{name: ("value", name) for name in ("min", "max")},
        reach=("reach", "max"),
        weekdays=("weekdays", "all"),
    )
    if len(twice := months[months["days"] > months["month"].dt.days_in_month]):
        raise overlap_error(twice["variable"].iloc[0], twice["month"].iloc[0])
    length, statistic = months["month"].dt.days_in_month, months["statistic"]
    # A sum is scaled up for the few days it may lack, which would otherwise count as zeros.
    value = months["weighted"] * (length.where(statistic == "sum", 1) / months["days"])
    constant = months["min"].eq(months["max"]) & statistic.eq("mean")  # kept to the last digit
    months["value"] = value.mask(constant | statistic.eq("min"), months["min"]).mask(
        statistic == "max", months["max"]
    )
    # Markets and offices close at weekends, so their full months have fewer days.
    fullest = (months["days"] / length).groupby([months["region"], months["variable"]]).transform("max")
    weekdays = (
        months.groupby(VARIABLE)["weekdays"].transform("all")
        & statistic.ne("sum")
        & fullest.between(0.6, 0.8)
    )
    covered = months["days"] >= statistic.map(LEAST_COVERED) * length * fullest.where(weekdays, 1)
    last = months["month"] == months.groupby(VARIABLE)["month"].transform("max")
    unfinished = last & (length - months["reach"] > np.where(weekdays, 3, 0))
    return months.loc[covered & ~unfinished, kept]


def overlap_error(name: str, month: pd.Timestamp) -> SourceError:
    return SourceError(
        f"{name} has periods that overlap in {month:%Y-%m}, as a month and its weeks do. "
        "Keep one kind, or say how to read the dates with `step` or `weeks`."
    )


def _days_left(start: pd.Series) -> pd.Series:
    return start.dt.days_in_month - start.dt.day + 1


def _length(rows: pd.DataFrame) -> pd.Series:
    days = each(
        rows["step"], lambda step: {"day": 1, "week": 7}.get(step, int(step.rstrip(ascii_lowercase) or 0))
    )
    return days.astype(int).mask(days.eq(0), _days_left(rows["start"]))


def pieces(rows: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Each period's `days` in each `month` that it reaches."""
    rest = rows.reset_index(drop=True).assign(length=_length, month=lambda own: first_of_month(own["start"]))
    left, room = rest["length"], _days_left(rest["start"])
    while len(rest):
        yield rest.assign(days=np.minimum(left, room))
        rest, left = rest[left > room], (left - room)[left > room]
        rest = rest.assign(month=rest["month"] + pd.offsets.MonthBegin())
        room = _days_left(rest["month"])


def _spread(rows: pd.DataFrame) -> pd.DataFrame:
    """A quarter's or year's value stands from its last month until the next is due, never earlier."""
    parts = [rows[~rows["step"].isin(_MONTHS_IN)]]
    for step, months in _MONTHS_IN.items():
        if len(long := rows[rows["step"] == step]):
            shifts = (pd.DateOffset(months=months - 1 + n) for n in range(months))
            parts += [long.assign(start=long["start"] + shift, step="month") for shift in shifts]
    return pd.concat(parts)
