"""Days and weeks become months. Every frame here has `start` and `step`, as in Observations."""

import numpy as np
import pandas as pd

from etl.errors import SourceError

SERIES = ["region", "disease"]
VARIABLE = ["region", "variable"]
PERIOD_KEY = [*SERIES, "start", "step"]
COUNTS = ["cases", "deaths"]
FREQUENCIES = {"day": "D", "week": "7D", "month": "MS"}

# The share of a month's days that a driver needs. An absent day hurts a sum more than a mean.
LEAST_COVERED = {"sum": 0.9, "mean": 0.7, "min": 0.7, "max": 0.7}
_MONTHS_IN = {"quarter": 3, "year": 12}


def first_of_month(days: pd.Series) -> pd.Series:
    return pd.Series(days.to_numpy().astype("datetime64[M]").astype("datetime64[us]"), days.index)


def last_day(rows: pd.DataFrame) -> pd.Series:
    return rows["start"] + (_length(rows) - 1).to_numpy().astype("timedelta64[D]")


def monthly_counts(rows: pd.DataFrame) -> pd.DataFrame:
    """Series, `month`, the counts, `population`, `estimated` and `incomplete`.

    A month that lacks days inside its series is incomplete. One in which the series begins or ends has
    no count.
    """
    rows = rows.assign(incomplete=rows["incomplete"].eq(True) if "incomplete" in rows else False)
    kept = [*SERIES, "month", *COUNTS, "population", "estimated", "incomplete"]
    if rows["step"].eq("month").all():
        incomplete = rows["incomplete"] & rows["cases"].notna()
        months = rows.rename(columns={"start": "month"}).assign(estimated=False, incomplete=incomplete)
        return months[kept].dropna(subset=COUNTS, how="all")
    head, tail = _pieces(rows)
    # Rounding within each week keeps totals exact, and a revised week moves no month but its own.
    whole = head[COUNTS].copy()
    head[COUNTS] = np.floor(whole.mul(head["days"] / head["length"], axis=0) + 0.5)
    tail[COUNTS] = (whole - head[COUNTS]).loc[tail.index]
    pieces = pd.concat([head, tail], ignore_index=True)
    for count in COUNTS:
        pieces[f"{count}_days"] = pieces["days"].where(pieces[count].notna(), 0)
    begins = np.maximum(pieces["start"], pieces["month"]).where(pieces["cases"].notna())
    ends = begins + pieces["days"].to_numpy().astype("timedelta64[D]")
    pieces = pieces.assign(estimated=pieces["step"] == "week", begins=begins, ends=ends)
    groups = pieces.groupby([*SERIES, "month"])
    months = groups[[*COUNTS, "days", "cases_days", "deaths_days"]].sum()
    months = months.join(groups[["population", "estimated", "incomplete", "ends"]].max())
    months = months.join(groups["begins"].min()).reset_index()
    _refuse_overlaps(months, "disease")
    series, length = months.groupby(SERIES), months["month"].dt.days_in_month
    short = (
        months["cases_days"].between(1, length - 1)
        & (series["begins"].transform("min") <= months["month"])
        & (series["ends"].transform("max") >= months["month"] + pd.DateOffset(months=1))
    )
    for count in COUNTS:
        months[count] = months[count].where(
            months[f"{count}_days"] >= length.mask(short, months["cases_days"])
        )
    months["incomplete"] = (months["incomplete"] | short) & months["cases"].notna()
    return months[kept].dropna(subset=COUNTS, how="all")


def gaps(rows: pd.DataFrame) -> pd.DataFrame:
    """Series, and the `first` and `last` day of each run without a count that leaves a month incomplete."""
    if rows["step"].eq("month").all():
        return pd.DataFrame(columns=[*SERIES, "first", "last"])
    rows = rows[rows["cases"].notna()].sort_values("start")
    following = rows.groupby(SERIES)["start"].shift(-1)
    first = last_day(rows) + pd.Timedelta(days=1)
    within_a_month = (following > first) & ((first.dt.day > 1) | (following.dt.day > 1))
    return rows[SERIES].assign(first=first, last=following - pd.Timedelta(days=1))[within_a_month]


def monthly_values(rows: pd.DataFrame) -> pd.DataFrame:
    """Variable, `month`, `value`, `kind` and `unit`, for the months that are covered well enough."""
    kept = [*VARIABLE, "month", "value", "kind", "unit"]
    if rows["step"].eq("month").all():
        return rows.rename(columns={"start": "month"})[kept]
    pieces = pd.concat(_pieces(_spread(rows)), ignore_index=True).sort_values("start")
    summed = pieces["statistic"] == "sum"
    pieces["weighted"] = pieces["value"] * (pieces["days"] / pieces["length"].where(summed, 1))
    pieces["reach"] = (pieces["start"] - pieces["month"]).dt.days.clip(lower=0) + pieces["days"]
    pieces["weekdays"] = pieces["step"].eq("day") & pieces["start"].dt.day_of_week.lt(5)
    months = pieces.groupby([*VARIABLE, "month"], as_index=False).agg(
        **{name: (name, "first") for name in ("kind", "unit", "statistic")},
        **{name: (name, "sum") for name in ("weighted", "days")},
        **{name: ("value", name) for name in ("min", "max")},
        reach=("reach", "max"),
        weekdays=("weekdays", "all"),
    )
    _refuse_overlaps(months, "variable")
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


def _refuse_overlaps(months: pd.DataFrame, subject: str) -> None:
    twice = months[months["days"] > months["month"].dt.days_in_month]
    if len(twice):
        row = twice.iloc[0]
        raise SourceError(
            f"{row[subject]} has periods that overlap in {row['month']:%Y-%m}, as a month and its weeks do. "
            "Keep one kind, or say how to read the dates with `step` or `weeks`."
        )


def _days_left(start: pd.Series) -> pd.Series:
    return start.dt.days_in_month - start.dt.day + 1


def _length(rows: pd.DataFrame) -> pd.Series:
    return _days_left(rows["start"]).mask(rows["step"].eq("day"), 1).mask(rows["step"].eq("week"), 7)


def _pieces(rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each period's `days` in its first `month`, and the rest of the weeks that run into a second."""
    rows = rows.reset_index(drop=True)
    start = rows["start"]
    left, length = _days_left(start), _length(rows)
    head = rows.assign(month=first_of_month(start), length=length, days=np.minimum(length, left))
    tail = head[length > left]
    following = first_of_month(tail["start"] + pd.Timedelta(days=6))
    return head, tail.assign(month=following, days=tail["length"] - tail["days"])


def _spread(rows: pd.DataFrame) -> pd.DataFrame:
    """A quarter's or year's value stands from its last month until the next is due, never earlier."""
    parts = [rows[~rows["step"].isin(_MONTHS_IN)]]
    for step, months in _MONTHS_IN.items():
        if len(long := rows[rows["step"] == step]):
            shifts = (pd.DateOffset(months=months - 1 + n) for n in range(months))
            parts += [long.assign(start=long["start"] + shift, step="month") for shift in shifts]
    return pd.concat(parts)
