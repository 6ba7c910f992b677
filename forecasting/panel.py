"""The data that models work on, and the one function that cuts it at an origin."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

RETIRED_AFTER_MONTHS = 12
# The parts of an explanation that are not variables; no driver may take one of these names.
PARTS = ("baseline", "recent_cases", "season", "other_regions", "other_models", "adjustment")


class Series(NamedTuple):
    region: str
    disease: str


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
    cases: np.ndarray
    deaths: np.ndarray
    population: np.ndarray
    disrupted: np.ndarray
    drivers: tuple[Driver, ...] = ()

    @property
    def origin(self) -> pd.Period:
        return self.months[-1]

    @property
    def months_late(self) -> np.ndarray:
        """For each series, the months from its last count to the end of the panel."""
        return np.isfinite(self.cases)[:, ::-1].argmax(axis=1)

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
        arrays = map(part, (self.cases, self.deaths, self.population, self.disrupted))
        cases, deaths, population, disrupted = arrays
        return Panel(series, self.months[columns], cases, deaths, population, disrupted, drivers)

    def fingerprint(self) -> str:
        digest = hashlib.sha256(repr((self.series, str(self.origin))).encode())
        arrays = [self.cases, self.deaths, self.population, self.disrupted]
        for driver in self.drivers:
            digest.update(driver.name.encode())
            arrays += [driver.values, *(days.to_numpy() for days in driver.days.values())]
        for array in arrays:
            digest.update(np.nan_to_num(array.astype(float), nan=-np.pi).tobytes())
        return digest.hexdigest()[:16]


def cut(panel: Panel, origin: pd.Period) -> Panel:
    """What could be known at `origin`: the series then active, and each driver up to its lag.

    Models get only this function's result. It may hold no series.
    """
    end = max(origin.ordinal - panel.months[0].ordinal + 1, 0)
    observed = np.isfinite(panel.cases[:, :end])
    active = np.flatnonzero(observed[:, max(end - RETIRED_AFTER_MONTHS, 0) :].any(axis=1))
    # Starting at the first count keeps the result the same whatever else is loaded later.
    start = int(observed[active].any(axis=0).argmax()) if len(active) else 0
    known = panel.select(active, slice(start, end))
    drivers = (_published(driver, known.months, origin) for driver in known.drivers)
    return replace(known, drivers=tuple(d for d in drivers if np.isfinite(d.values).any()))


def _published(driver: Driver, months: pd.PeriodIndex, origin: pd.Period) -> Driver:
    last = origin - driver.lag
    days = {region: values.loc[: last.end_time].copy() for region, values in driver.days.items()}
    return replace(driver, values=np.where(months <= last, driver.values, np.nan), days=days)
