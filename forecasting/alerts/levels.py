"""One level for each series and month, with its reason. A month is judged by the months before it."""

from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property

import numpy as np

from forecasting.alerts.counts import JudgedCounts
from forecasting.alerts.farrington import seasonal_limits
from forecasting.alerts.limits import EPIDEMIC_SIZE, MONTHS_WARNED, Limits, find_limits
from forecasting.alerts.settings import SignalSettings
from forecasting.alerts.steps import outgrown
from forecasting.alerts.usual import well_above
from forecasting.data.diseases import is_grave
from forecasting.data.hierarchy import Hierarchy
from forecasting.data.months import at
from forecasting.data.panel import Series
from forecasting.data.snapshot import Snapshot

# The fewest cases beyond the usual count that matter; and of a grave disease, or deaths.
FEWEST_EXTRA, FEWEST_GRAVE = 5, 3
SEVERAL = 3  # places or diseases
WIDESPREAD = 1 / 3  # of a parent's places
HIGH_YEAR_RATIO, HIGH_YEAR_DEVIATIONS = 1.5, 4


class Level(IntEnum):
    UNKNOWN = -1
    NORMAL = 0
    RAISED = 1
    ALERT = 2
    EPIDEMIC = 3

    @property
    def label(self) -> str | None:
        """As the view `alerts` has it."""
        return None if self == Level.UNKNOWN else self.name.lower()

    @classmethod
    def of(cls, label: object) -> "Level":
        return cls[label.upper()] if isinstance(label, str) else cls.UNKNOWN


@dataclass(frozen=True)
class Levels:
    """Arrays are series by month. Limits go on into the months that are warned of."""

    counts: JudgedCounts
    hierarchy: Hierarchy
    population: np.ndarray
    settings: SignalSettings
    _coming: dict[int, np.ndarray] = field(default_factory=dict, init=False, repr=False)

    @property
    def last(self) -> int:
        """The column of the panel's last month."""
        return len(self.counts.panel.months) - 1

    @cached_property
    def level(self) -> np.ndarray:
        return np.where(
            self._grounds["deaths"] > self.level_by_cases.clip(0), Level.ALERT, self.level_by_cases
        )

    @cached_property
    def level_by_cases(self) -> np.ndarray:
        level = np.maximum.reduce([one for name, one in self._grounds.items() if name != "deaths"])
        sound = self._past(self.of_cases.sound).copy()
        for row, step in self.counts.steps.items():  # it is found only once a year has shown the new level
            sound[row, step.column + 12 :] = True
        known = sound & np.isfinite(self.counts.cases) & ~self.counts.is_floor
        return np.where((level > Level.NORMAL) | known, level, Level.UNKNOWN)

    def reasons(self, column: int) -> np.ndarray:
        """By series, the first ground that gives the level; a watched disease's is always that."""
        level, grounds = self.level[:, column], {name: one[:, column] for name, one in self._grounds.items()}
        met = {name: (one > Level.NORMAL) & (one == level) for name, one in grounds.items()}
        met["watch_list"] = grounds["watch_list"] > 0
        met["no_count"] = np.isnan(self.counts.cases[:, column])
        met["incomplete"] = self.counts.is_floor[:, column]
        met["short_history"] = level == Level.UNKNOWN
        return np.select(list(met.values()), list(met), "")

    @cached_property
    def of_cases(self) -> Limits:
        return find_limits(self.counts.cases, self.counts.baseline, self.fewest_extra, self.settings.alpha)

    def coming_limits(self, months: int) -> np.ndarray:
        """Farrington's, by series and coming month."""
        if months not in self._coming:
            wanted = np.pad(np.ones((len(self.counts.cases), months), bool), ((0, 0), (self.last + 1, 0)))
            _, limits = seasonal_limits(self.counts.baseline, wanted, self.settings.alpha)
            self._coming[months] = limits[:, self.last + 1 :]
        return self._coming[months]

    @cached_property
    def has_usual(self) -> np.ndarray:
        return np.isfinite(self._past(self.of_cases.usual.middle))

    @cached_property
    def of_deaths(self) -> Limits | None:
        counts = self.counts
        if np.isnan(counts.deaths).all():
            return None
        fewest = np.full(len(counts.deaths), FEWEST_GRAVE)
        return find_limits(counts.deaths, counts.baseline_deaths, fewest, self.settings.alpha)

    @cached_property
    def limit(self) -> np.ndarray:
        """The most cases that would put a series on alert by no ground of its own."""
        any_case = self.watched[:, None] | (self._absent & self.grave[:, None])
        return np.where(any_case, 0, np.fmin(self.of_cases.alert, self.thresholds))

    @cached_property
    def thresholds(self) -> np.ndarray:
        """The department's own, in cases; NaN where it has none."""
        population = np.pad(self.population, ((0, 0), (0, MONTHS_WARNED)), "edge")
        limits = np.full(population.shape, np.nan)
        for disease in set(self._diseases):
            rows = self._diseases == disease
            limits[rows] = self.settings.threshold(disease, population[rows])
        return limits

    @cached_property
    def watched(self) -> np.ndarray:
        return np.array([self.settings.watches(name) for name in self._diseases.tolist()], bool)

    @cached_property
    def grave(self) -> np.ndarray:
        return self.watched | [is_grave(name) for name in self._diseases.tolist()]

    @cached_property
    def fewest_extra(self) -> np.ndarray:
        return np.where(self.grave, FEWEST_GRAVE, FEWEST_EXTRA)

    @cached_property
    def high_year(self) -> np.ndarray:
        """By series, in the last month: far more cases since January than usual, and still some more."""
        months = slice(-self.counts.panel.origin.month, None)
        cases, usual = self.counts.cases[:, months], self.of_cases.usual
        middle, high = (self._past(one)[:, months] for one in (usual.middle, usual.high))
        both = np.isfinite(cases + middle)
        so_far, middles, highs = (np.where(both, one, 0).sum(axis=1) for one in (cases, middle, high))
        limit = np.maximum(highs, well_above(middles, HIGH_YEAR_RATIO, HIGH_YEAR_DEVIATIONS))
        return (so_far > limit) & (cases[:, -1] > middle[:, -1])

    def _past(self, limits: np.ndarray) -> np.ndarray:
        return limits[:, :-MONTHS_WARNED]

    @cached_property
    def _diseases(self) -> np.ndarray:
        return np.array([series.disease for series in self.counts.panel.series], str)

    @cached_property
    def _own_grounds(self) -> dict[str, np.ndarray]:
        """The level that each ground gives, the most telling first."""
        cases, limits, grave = self.counts.cases, self.of_cases, self.grave[:, None]
        passed = (cases > self._past(one) for one in (limits.raised, limits.alert, limits.epidemic))
        excess = np.select(list(passed)[::-1], [Level.EPIDEMIC, Level.ALERT, Level.RAISED], Level.NORMAL)
        # One case of a grave disease is enough, and of another it takes a few.
        novelty = np.select(
            [cases >= np.where(grave, 1, FEWEST_EXTRA), cases > 0], [Level.ALERT, Level.RAISED]
        )
        deaths = self.counts.deaths > (self._past(self.of_deaths.alert) if self.of_deaths else np.inf)
        return {
            "watch_list": Level.ALERT * (self.watched[:, None] & (cases > 0)),
            "first_cases": np.where(self._newly_listed & ~grave, cases > 0, novelty) * self._first_cases,
            "long_absent": novelty * self._past(self._absent),
            "above_usual": excess * self.has_usual,
            "rapid_rise": excess * ~self.has_usual,
            "threshold": Level.ALERT * (cases > self._past(self.thresholds)),
            "deaths": Level.ALERT * deaths,
        }

    @cached_property
    def _grounds(self) -> dict[str, np.ndarray]:
        rows = {series: row for row, series in enumerate(self.counts.panel.series)}
        on_alert = np.maximum.reduce(list(self._own_grounds.values())) >= Level.ALERT
        cases, widespread = self.counts.cases, np.zeros(on_alert.shape, int)
        for (region, disease), row in rows.items():
            within = (Series(place, disease) for place in self.hierarchy.plain_parts("region", region))
            if places := [rows[one] for one in within if one in rows]:
                affected = on_alert[places].sum(axis=0)
                widespread[row] = self.level_by_spread(row, affected, np.isfinite(cases[places]).sum(axis=0))
        return self._own_grounds | {"widespread": widespread}

    def level_by_spread(self, row: int, affected: np.ndarray | int, places: np.ndarray | int) -> np.ndarray:
        """By month, for a parent with so many of its places on alert."""
        cases, limits = self.counts.cases[row], self.of_cases
        above = cases > self._past(limits.raised)[row]
        large = cases - self._past(limits.reference)[row] >= EPIDEMIC_SIZE * self.fewest_extra[row]
        level = np.select([above & large, above, cases > 0], [Level.EPIDEMIC, Level.ALERT, Level.RAISED])
        return level * (affected >= np.maximum(WIDESPREAD * places, SEVERAL))

    @cached_property
    def _absent(self) -> np.ndarray:
        """Whether so many reported months have passed without a case that the next one is a return."""
        counts = self.counts
        # A disruption's zeros say little of a common disease, but a grave one would have been noticed.
        telling = ~counts.panel.disrupted | self.grave[:, None]
        zeros = np.cumsum((counts.completed.cases == 0) & telling, axis=1)
        since_case = zeros - np.maximum.accumulate(np.where(counts.cases > 0, zeros, 0), axis=1)
        before = np.minimum(np.arange(zeros.shape[1] + MONTHS_WARNED), zeros.shape[1]) - 1
        return at(since_case, before) >= self.settings.absent_months

    @cached_property
    def _first_cases(self) -> np.ndarray:
        """Where no place has had the disease before, although this one was reporting others."""
        counts, regions = self.counts, np.array([series.region for series in self.counts.panel.series], str)
        had_cases = _earlier_in_group(counts.cases > 0, self._diseases)
        return ~had_cases & _earlier_in_group(np.isfinite(counts.cases), regions)

    @cached_property
    def _newly_listed(self) -> np.ndarray:
        """Where several diseases get their first row at once: the list has changed, and not the diseases."""
        counted = np.isfinite(self.counts.cases)
        first = counted & ~_earlier_in_group(counted, self._diseases)
        return first & np.array([len(set(self._diseases[one])) >= SEVERAL for one in first.T])


def levels_of(snapshot: Snapshot, settings: SignalSettings) -> Levels:
    """A parent is judged by the past of the places that it now holds, as far back as most had joined it."""
    known = snapshot.redrawn()
    panel = replace(known.panel, disrupted=known.panel.disrupted | outgrown(known))
    return Levels(JudgedCounts(panel), known.hierarchy, known.population, settings)


def _earlier_in_group(marks: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Series by month: whether any series of its group has a mark in an earlier month."""
    names, group = np.unique(groups, return_inverse=True)
    first = np.full(len(names), marks.shape[1])
    np.minimum.at(first, group, np.where(marks.any(axis=1), marks.argmax(axis=1), marks.shape[1]))
    return np.arange(marks.shape[1]) > first[group, None]
