"""The archive's reports as arrays, and the one way in which they become monthly counts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from forecasting.data.hierarchy import ROLES, add
from forecasting.data.months import days_of, first_days, month_numbers, month_starts
from forecasting.data.panel import RETIRED_AFTER_MONTHS

# count:   the source gives the period's whole count.
# listed:  cases of a list, which add up, and say nothing of the days without any.
# implied: the source covers the period, so it had no cases beyond those listed.
FORMS = "count", "listed", "implied"
COUNT, LISTED, IMPLIED = range(3)
STEPS = {"day": 1, "week": 7, "month": 31}
DAY, WEEK, MONTH = STEPS.values()
PERIOD = ["start", "step", "reported", "form"]  # with its series, these identify a report
BESIDE_CASES = "deaths", "admissions", "tests"
MEASURES = "cases", *BESIDE_CASES
KNOWN_AFTER_DAYS = 3  # without a date of report, a day or a week is known so long after its end
NEVER = np.iinfo(np.int32).max


@dataclass(frozen=True)
class Reports:
    """Every version of every report.

    series: region, disease and source, as the source last gave them, in the order of their first loads.
    rows:   `row` in `series`; the period's first `day` and its `days`, which are MONTH for any month;
            `reported`, and whether the source `dated` it so; `form`; the measures, `population`, `incomplete`
            and `estimated`; the `load` that brought the version, and the one `until` which it held.
    """

    series: pd.DataFrame
    rows: pd.DataFrame

    @classmethod
    def of(cls, versions: pd.DataFrame) -> Self:
        """From the archive's rows in the order of their loads. Without `load_id`, none has versions."""
        row = key_numbers(versions, ROLES)
        series = versions.iloc[last_rows(row)][[*ROLES, "source"]].astype("str").reset_index(drop=True)
        day, days = days_of(versions["start"]), _decoded(versions["step"], STEPS)
        dated = versions["reported"].notna().to_numpy()
        rows = pd.DataFrame(
            {
                "row": row.astype(np.int32),
                "day": day.astype(np.int32),
                "days": days,
                "reported": np.where(dated, days_of(versions["reported"]), day + days - 1 + KNOWN_AFTER_DAYS),
                "dated": dated,
                "form": _decoded(versions["form"], dict(zip(FORMS, range(len(FORMS)), strict=True))),
                **{name: versions[name].to_numpy(float) for name in (*MEASURES, "population")},
                **{name: versions[name].to_numpy(bool) for name in ("incomplete", "estimated")},
                "load": versions["load_id"].to_numpy(np.int32) if "load_id" in versions else 0,
                "until": NEVER,
            },
            copy=False,
        )
        if "load_id" not in versions or rows["load"].min() == rows["load"].max():
            return cls(series, rows)
        key = key_numbers(rows, ["row", "day", "days", "reported", "dated", "form"])
        rows["until"] = rows["load"].groupby(key).shift(-1, fill_value=NEVER)
        return cls(series, rows[~versions["withdrawn"].to_numpy(bool)])

    @cached_property
    def current(self) -> pd.DataFrame:
        return self.rows[self.rows["until"] == NEVER]

    @cached_property
    def sums(self) -> "MonthSums":
        return MonthSums.of(self.current, len(self.series), months_spanned(self.current))

    def monthly(self) -> pd.DataFrame:
        """The current counts under the sources' own names, with the columns of `Monthly.frame`."""
        return self.sums.whole().frame(self.series, self.sums.months)


def key_numbers(rows: pd.DataFrame, columns: Sequence[str]) -> np.ndarray:
    """Equal where the rows agree in these columns, and counted from 0. A MultiIndex is far slower."""
    numbers = np.zeros(len(rows), np.int64)
    for column in columns:
        codes, distinct = pd.factorize(rows[column], use_na_sentinel=False)
        numbers = numbers * len(distinct) + codes
    return pd.factorize(numbers)[0]


def last_rows(numbers: np.ndarray) -> np.ndarray:
    """For each of the `key_numbers`, the last row that has it."""
    last = np.zeros(numbers.max(initial=-1) + 1, int)
    last[numbers] = np.arange(len(numbers))
    return last


def as_loaded(rows: pd.DataFrame, load: np.ndarray | int) -> pd.Series:
    """Marks the versions that held after a load."""
    return (rows["load"] <= load) & (rows["until"] > load)


def months_spanned(rows: pd.DataFrame) -> np.ndarray:
    if rows.empty:
        return np.arange(0)
    last = rows["day"] + np.where(rows["days"] == WEEK, WEEK - 1, 0)
    return np.arange(int(month_numbers(rows["day"].min())), int(month_numbers(last.max())) + 1)


class Monthly(NamedTuple):
    """Series by month; NaN where there is no value."""

    cases: np.ndarray
    deaths: np.ndarray
    admissions: np.ndarray
    tests: np.ndarray
    population: np.ndarray
    estimated: np.ndarray  # a week was shared out between two months
    incomplete: np.ndarray  # the count is a floor
    awaited: np.ndarray  # a part of it is late

    def part(self, rows: np.ndarray | slice, months: slice = slice(None)) -> "Monthly":
        return Monthly(*(array[rows, months] for array in self))

    def only(self, known: Mapping[str, np.ndarray]) -> "Monthly":
        """With each of these measures only where it is known."""
        kept: dict[str, Any] = {
            name: np.where(cells, getattr(self, name), np.nan) for name, cells in known.items()
        }
        return self._replace(**kept)

    def frame(self, series: pd.DataFrame, months: np.ndarray) -> pd.DataFrame:
        """One row per month with a value: the columns of `series`, `month`, and these arrays."""
        cells = rows, columns = np.nonzero(np.isfinite(self.cases) | np.isfinite(self.deaths))
        values = {name: array[cells] for name, array in self._asdict().items() if name != "awaited"}
        return series.take(rows).reset_index(drop=True).assign(month=month_starts(months)[columns], **values)

    def added(self, due: np.ndarray, lacking: np.ndarray, late: np.ndarray, *, of_places: bool) -> "Monthly":
        """These series as one. Diseases share their residents, and places do not."""
        counted = due & np.isfinite(self.cases)
        cases = add(self.cases, due, lacking)
        deaths, admissions, tests = (_add_whole(getattr(self, name), counted) for name in BESIDE_CASES)
        residents = _add_whole(self.population, due)
        return Monthly(
            cases.values,
            deaths,
            admissions,
            tests,
            residents if of_places else np.fmax.reduce(np.where(due, self.population, np.nan), axis=0),
            (self.estimated & counted).any(axis=0),
            np.isfinite(cases.values) & ~cases.whole,
            ~add(self.cases, due, late | self.awaited | np.isnan(self.cases)).settled & late.any(axis=0),
        )


def _add_whole(values: np.ndarray, due: np.ndarray) -> np.ndarray:
    """By month; NaN unless every part has a value."""
    if np.isnan(values).all():
        return np.full(values.shape[1], np.nan)
    summed = add(values, due)
    return np.where(summed.coverage == 1, summed.values, np.nan)


@dataclass(frozen=True)
class MonthSums:
    """What the reports of each series add up to, however few of a month's days they cover."""

    months: np.ndarray
    sums: Monthly
    days: np.ndarray  # series by month: how many are covered by a count of cases
    days_beside: Mapping[str, np.ndarray]  # and by each of the other measures
    # By series, as days: its first, the one after its last, and its first with a case.
    first: np.ndarray
    stop: np.ndarray
    first_case: np.ndarray

    @classmethod
    def of(cls, rows: pd.DataFrame, series: int, months: np.ndarray, run_day: int = NEVER) -> Self:
        """Without what is dated after the run day. A month's own count goes before its weeks and days."""
        shape, row = (series, len(months)), rows["row"].to_numpy()
        pieces = _pieces(rows.assign(known=~rows["dated"] | (rows["reported"] <= run_day)), months)
        cells = pieces["row"].to_numpy(int) * len(months) + pieces["column"].to_numpy()

        def total(chosen: pd.Series, values: pd.Series | None = None) -> np.ndarray:
            weights = None if values is None else np.nan_to_num(values.to_numpy(float)[chosen])
            return np.bincount(cells[chosen], weights, shape[0] * shape[1]).reshape(shape).astype(float)

        covers, stated = pieces["form"] != LISTED, (pieces["form"] == COUNT) & (pieces["days"] == MONTH)
        has_own, values, days = total(stated) > 0, {}, {}
        # Days that a source has come to count in another way say nothing of a month that its list covers.
        of_a_list = (total((pieces["form"] == IMPLIED) & (pieces["days"] == MONTH)) > 0).reshape(-1)[cells]
        adds = pieces["known"] & ~stated & ~(of_a_list & (pieces["form"] == COUNT))
        for name in MEASURES:
            if rows[name].isna().all():
                days[name], values[name] = np.zeros(shape), np.full(shape, np.nan)
                continue
            days[name] = total(covers & pieces[name].notna(), pieces["covered"])
            own = total(stated, pieces[name]) - total(~pieces["known"], pieces[name])
            own[total(stated & pieces[name].notna()) == 0] = np.nan
            value = np.where(has_own, own, total(adds, pieces[name]))
            values[name] = np.where(days[name] > 0, value.clip(0), np.nan)
        population, given = np.full(shape, np.nan), pieces["population"].notna().to_numpy()
        np.fmax.at(population.reshape(-1), cells[given], pieces["population"].to_numpy()[given])
        estimated = total(pieces["estimated"] | ((pieces["days"] == WEEK) & ~has_own.reshape(-1)[cells])) > 0
        flags = {"estimated": estimated, "incomplete": total(pieces["incomplete"]) > 0}

        day, length = rows["day"].to_numpy(int), rows["days"].to_numpy(int)
        stops = np.where(length == MONTH, first_days(month_numbers(day) + 1), day + length)
        counted = ((rows["form"] != LISTED) & rows["cases"].notna()).to_numpy()
        with_cases = (rows["cases"] > 0).to_numpy()
        first, stop, first_case = np.full(series, NEVER), np.full(series, -NEVER), np.full(series, NEVER)
        np.minimum.at(first, row[counted], day[counted])
        np.maximum.at(stop, row[counted], stops[counted])
        np.minimum.at(first_case, row[with_cases], day[with_cases])
        sums = Monthly(**values, **flags, population=population, awaited=np.zeros(shape, bool))
        return cls(months, sums, days.pop("cases"), days, first, stop, first_case)

    @cached_property
    def lengths(self) -> np.ndarray:
        return first_days(self.months + 1) - first_days(self.months)

    def whole(self) -> Monthly:
        """A month that lacks days is a floor, but has no count if its series begins or ends inside it."""
        counted = (self._days_within(self.first, self.stop) == self.lengths) & (self.days > 0)
        needed = np.where(counted, np.minimum(self.days, self.lengths), self.lengths)
        known = {"cases": counted} | {name: days >= needed for name, days in self.days_beside.items()}
        short = self.sums.incomplete | (self.days < self.lengths)
        return self.sums.only(known)._replace(incomplete=counted & short)

    def merged(self, rows: np.ndarray, ends: np.ndarray, *, of_places: bool) -> Monthly:
        """These series as one, by month. `ends` has the day from which each is no longer due."""
        first, stop, first_case = self.first[rows], self.stop[rows], self.first_case[rows]
        # An old spelling ends where a new one begins. A name that ran beside the others may only be late.
        follows = (first_case > stop[:, None] - MONTH) & (first_case > first_case[:, None])
        heirs = np.where(follows, first_case, NEVER).min(axis=1)
        lately = stop > stop.max() - RETIRED_AFTER_MONTHS * MONTH
        due_until = np.maximum(stop, np.where(lately, np.minimum(np.minimum(heirs, ends), stop.max()), stop))
        owed, parts = self._days_within(first, due_until), self.sums.part(rows)
        parts = parts.only({name: days[rows] >= self.days[rows] for name, days in self.days_beside.items()})
        late = owed > self._days_within(first, stop)
        one = parts.added(owed > 0, parts.incomplete | (self.days[rows] < owed), late, of_places=of_places)
        spanned = self._days_within(first.min(keepdims=True), stop.max(keepdims=True))[0] == self.lengths
        return one.only(dict.fromkeys(MEASURES, spanned))._replace(incomplete=one.incomplete & spanned)

    def _days_within(self, first: np.ndarray, stop: np.ndarray) -> np.ndarray:
        begins = np.maximum(first[:, None], first_days(self.months))
        return (np.minimum(stop[:, None], first_days(self.months + 1)) - begins).clip(0)


def _pieces(rows: pd.DataFrame, months: np.ndarray) -> pd.DataFrame:
    """The rows with their month's `column` and the days `covered`. A week in two months is shared by days."""
    month = month_numbers(rows["day"].to_numpy(int))
    left = first_days(month + 1) - rows["day"].to_numpy()
    rows = rows.assign(column=month - months[:1].sum(), covered=np.minimum(rows["days"], left))
    if (split := (rows["days"] == WEEK) & (rows["covered"] < WEEK)).any():
        # Rounding within each week keeps totals exact, and a revised week moves no month but its own.
        head = rows[split].sort_values("known", ascending=False, kind="stable")
        week = key_numbers(head, ["row", "day", "form"])
        whole = head[list(MEASURES)].dropna(axis=1, how="all")
        so_far = np.floor(whole.groupby(week).cumsum().mul(head["covered"] / WEEK, axis=0) + 0.5)
        shares = so_far - so_far.groupby(week).ffill().groupby(week).shift().fillna(0)
        tail = head.assign(**(whole - shares), column=head["column"] + 1, covered=WEEK - head["covered"])
        rows = pd.concat([rows[~split], head.assign(**shares), tail], ignore_index=True)
    inside = rows["column"].between(0, len(months) - 1)
    return rows if inside.all() else rows[inside]


def _decoded(texts: pd.Series, numbers: dict[str, int]) -> np.ndarray:
    codes, distinct = pd.factorize(texts)
    return np.array([numbers[text] for text in distinct], np.int8)[codes]
