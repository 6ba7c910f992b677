"""The data that models work on, and the one function that cuts it at an origin."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

RETIRED_AFTER_MONTHS = 12
# The parts of an explanation that are not variables; no driver may take one of these names.
PARTS = (
    *("baseline", "recent_cases", "season", "other_regions", "other_models", "adjustment"),
    *("nowcast", "days_seen"),
)


class Series(NamedTuple):
    region: str
    disease: str

    @property
    def label(self) -> str:
        """For the operator's messages. Bulletins translate theirs."""
        return f"{self.disease} in {self.region}"


@dataclass(frozen=True)
class Driver:
    name: str
    kind: str
    lag: int  # months by which its publication trails the cases
    values: np.ndarray  # series by month
    days: Mapping[str, pd.Series] = field(default_factory=dict)  # daily values by region, where known


@dataclass(frozen=True)
class Panel:
    """Every array is series by month on one unbroken calendar, with NaN where a value is missing."""

    series: tuple[Series, ...]
    months: pd.PeriodIndex
    cases: np.ndarray  # the counts whose status is `reported`
    floors: np.ndarray  # the others, which the true counts may exceed
    not_reported: np.ndarray  # which of the floors are zeros that are not believed
    deaths: np.ndarray
    population: np.ndarray  # as last published in each month
    disrupted: np.ndarray
    retired: np.ndarray  # by the settings
    region_total: np.ndarray
    disease_total: np.ndarray
    unsettled: np.ndarray  # more reports are expected, so the count is not scored
    expected: np.ndarray  # the median of the final count, where the usual delays give one
    drivers: tuple[Driver, ...] = ()

    @classmethod
    def plain(cls, series: tuple[Series, ...], months: pd.PeriodIndex, cases: np.ndarray) -> Self:
        """Counts that are all believed, with no totals and nothing else known."""
        unknown, never = np.full(cases.shape, np.nan), np.zeros(cases.shape, bool)
        return cls(
            series,
            months,
            cases,
            unknown,
            never,
            unknown,
            unknown,
            never,
            never,
            never,
            never,
            never,
            unknown,
        )

    @property
    def origin(self) -> pd.Period:
        return self.months[-1]

    @property
    def disease_numbers(self) -> np.ndarray:
        """By series, the place of its disease among the sorted names."""
        return np.unique([series.disease for series in self.series], return_inverse=True)[1]

    @property
    def counts(self) -> np.ndarray:
        """As the sources gave them, whatever their status."""
        return np.fmax(self.cases, self.floors)

    @property
    def settled_cases(self) -> np.ndarray:
        """The counts against which forecasts are scored."""
        return np.where(self.unsettled, np.nan, self.cases)

    def completed(self) -> "Panel":
        """With what recent counts will probably come to, which is what the models see."""
        estimated = np.isfinite(self.expected)
        return self.believing(estimated, self.expected) if estimated.any() else self

    def believing(self, cells: np.ndarray, counts: np.ndarray | float) -> "Panel":
        """With these counts in the marked cells, as if they had the status `reported`."""
        return replace(
            self,
            cases=np.where(cells, counts, self.cases),
            floors=np.where(cells, np.nan, self.floors),
            not_reported=self.not_reported & ~cells,
        )

    @property
    def months_late(self) -> np.ndarray:
        """For each series, the months from its last reported count to the end of the panel."""
        return months_since(np.isfinite(self.cases))

    def repeats(self, role: str) -> np.ndarray:
        """For each series, whether its last count is a total over regions, or over diseases."""
        marks = self.region_total if role == "region" else self.disease_total
        return marks[np.arange(len(marks)), -1 - months_since(np.isfinite(self.counts))]

    @property
    def is_total(self) -> np.ndarray:
        return self.repeats("region") | self.repeats("disease")

    @property
    def usual_cases(self) -> np.ndarray:
        """The counts without the disruptions that have ended, which say nothing of what comes next."""
        normal = np.isfinite(self.cases) & ~self.disrupted
        normal_follows = np.logical_or.accumulate(normal[:, ::-1], axis=1)[:, ::-1]
        return np.where(self.disrupted & normal_follows, np.nan, self.cases)

    def select(self, rows: np.ndarray | list[int], columns: slice = slice(None)) -> "Panel":
        """Copies, so that nothing left out can be reached through the result."""

        def part(array: np.ndarray) -> np.ndarray:
            return array[:, columns][rows]

        series = tuple(self.series[row] for row in rows)
        regions = sorted({one.region for one in series})
        drivers = tuple(
            replace(d, values=part(d.values), days={r: d.days[r] for r in regions if r in d.days})
            for d in self.drivers
        )
        arrays = {name: part(array) for name, array in vars(self).items() if isinstance(array, np.ndarray)}
        return Panel(series=series, months=self.months[columns], drivers=drivers, **arrays)

    def fingerprint(self) -> str:
        digest = hashlib.sha256(repr((self.series, str(self.origin))).encode())
        arrays = [self.counts, self.deaths, self.population, self.disrupted]
        arrays += map(np.flatnonzero, (np.isfinite(self.floors), self.region_total, self.disease_total))
        for driver in self.drivers:
            digest.update(driver.name.encode())
            arrays += [driver.values, *(days.to_numpy() for days in driver.days.values())]
        for array in arrays:
            digest.update(np.nan_to_num(array.astype(float), nan=-np.pi).tobytes())
        return digest.hexdigest()[:16]


def months_since(marks: np.ndarray) -> np.ndarray:
    """For each row, how many columns follow its last mark."""
    return marks[:, ::-1].argmax(axis=1)


def cut(panel: Panel, origin: pd.Period) -> Panel:
    """What could be known at `origin`: the series then active, and each driver up to its lag.

    Models get only this function's result. It may hold no series.
    """
    end = max(origin.ordinal - panel.months[0].ordinal + 1, 0)
    observed = np.isfinite(panel.cases[:, :end])
    lately = observed[:, max(end - RETIRED_AFTER_MONTHS, 0) :].any(axis=1)
    active = np.flatnonzero(lately & ~panel.retired[:, :end].any(axis=1))
    # Starting at the first count keeps the result the same whatever else is loaded later.
    start = int(observed[active].any(axis=0).argmax()) if len(active) else 0
    known = panel.select(active, slice(start, end))
    drivers = (published(driver, known.months, origin) for driver in known.drivers)
    return replace(known, drivers=tuple(d for d in drivers if np.isfinite(d.values).any()))


def published(driver: Driver, months: pd.PeriodIndex, origin: pd.Period) -> Driver:
    """Without the values that had not come out at the origin."""
    last = origin - driver.lag
    days = {region: values.loc[: last.end_time].copy() for region, values in driver.days.items()}
    out = months.asi8 <= last.ordinal
    return replace(
        driver, values=driver.values if out.all() else np.where(out, driver.values, np.nan), days=days
    )
