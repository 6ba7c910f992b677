"""What was known of one month on its run day. Models, signals, the review and the bulletin all read it."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import NamedTuple, Protocol, Self

import numpy as np
import pandas as pd

from forecasting.data.hierarchy import TOTALS_SOURCE, Hierarchy
from forecasting.data.panel import RETIRED_AFTER_MONTHS, Panel, Series, months_since
from forecasting.data.reports import Monthly
from forecasting.nowcast.nowcast import Nowcast
from forecasting.nowcast.weeks import Weeks


class Identity(NamedTuple):
    """What stays the same when a series is renamed, and changes when it comes to cover something else."""

    series_id: int = 0
    restated_at: int = 0  # the load at which it last changed so


@dataclass(frozen=True)
class Lineage:
    """Where a series' values came from."""

    source: str  # of its counts
    sources: frozenset[str]  # of its counts, its population and its drivers
    changed_at: datetime
    identity: Identity = field(default_factory=Identity)
    merged: frozenset[Series] = frozenset()  # the names that [rename] has led to it

    @property
    def computed(self) -> bool:
        return self.source == TOTALS_SOURCE


class Past(Protocol):
    """The snapshots of earlier origins, each as on its run day."""

    def snapshot(self, origin: pd.Period) -> "Snapshot": ...

    def reported(self, origin: pd.Period) -> "Snapshot":
        """Without the nowcast, which takes far longer."""


@dataclass(frozen=True)
class Snapshot:
    """Arrays are series by month, as in the panel."""

    load: int
    panel: Panel  # ends in the month; retired series are in it too
    hierarchy: Hierarchy
    lineage: tuple[Lineage, ...]
    population: np.ndarray  # for rates: each month's own, however late it was published
    estimated: np.ndarray
    outlier: np.ndarray
    merged: Mapping[Series, Monthly] = field(default_factory=dict)  # as in Counts
    measures: Mapping[str, np.ndarray] = field(default_factory=dict)  # admissions and tests, if it has any
    # A part of a snapshot has none of these three, since they speak of the other series too.
    nowcast: Nowcast | None = None  # the ranges of `panel.expected`
    weeks: tuple[Weeks, ...] = ()  # the latest, for each source and disease that has any
    past: Past | None = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        for value in *vars(self).values(), *vars(self.panel).values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False

    @property
    def month(self) -> pd.Period:
        return self.panel.origin

    def values(self, measure: str) -> np.ndarray | None:
        """Cases of any status, deaths, admissions or tests; None if no series has them."""
        return {"cases": self.panel.counts, "deaths": self.panel.deaths, **self.measures}.get(measure)

    @cached_property
    def rows(self) -> dict[Series, int]:
        return {series: row for row, series in enumerate(self.panel.series)}

    @cached_property
    def last_month(self) -> dict[Series, pd.Period]:
        """Of each series' counts, whatever their status."""
        return dict(zip(self.panel.series, self.panel.months[-1 - self._months_silent], strict=True))

    @cached_property
    def active(self) -> list[Series]:
        return self.where(~self._retired)

    @cached_property
    def late(self) -> list[Series]:
        """The active series without a count for the month."""
        return self.where((self._months_silent > 0) & ~self._retired)

    @cached_property
    def retired(self) -> list[Series]:
        return self.where(self._retired)

    @cached_property
    def not_reported(self) -> list[Series]:
        """The series whose count for the month is a zero that is not believed."""
        return self.where(self.panel.not_reported[:, -1])

    @cached_property
    def incomplete(self) -> list[Series]:
        return self.where(np.isfinite(self.panel.floors[:, -1]) & ~self.panel.not_reported[:, -1])

    @cached_property
    def total_series(self) -> frozenset[Series]:
        """Those whose latest count repeats the cases of other series."""
        return frozenset(self.where(self.panel.is_total))

    @cached_property
    def computed(self) -> frozenset[Series]:
        """The totals that no source has."""
        return frozenset(self.where(np.array([one.computed for one in self.lineage], bool)))

    def restated_since(self, then: "Snapshot", series: Series) -> bool:
        return self.lineage[self.rows[series]].identity.restated_at > then.load

    def fingerprint(self) -> str:
        """Changes with anything that the models or the bulletin would use."""
        totals = [(total.name, sorted(total.parts)) for total in self.hierarchy.totals]
        digest = hashlib.sha256(repr([self.panel.fingerprint(), totals]).encode())
        for values in self.population, *self.measures.values():
            digest.update(np.nan_to_num(values).tobytes())
        return digest.hexdigest()[:16]

    def where(self, chosen: np.ndarray) -> list[Series]:
        return [self.panel.series[row] for row in np.flatnonzero(chosen)]

    def only(self, series: Collection[Series]) -> Self:
        rows = np.array(sorted(self.rows[one] for one in series), int)
        return replace(
            self.alone(),
            panel=self.panel.select(rows),
            lineage=tuple(self.lineage[row] for row in rows),
            population=self.population[rows],
            estimated=self.estimated[rows],
            outlier=self.outlier[rows],
            merged={one: self.merged[one] for one in series if one in self.merged},
            measures={name: values[rows] for name, values in self.measures.items()},
        )

    def moved_out(self, total: Series, values: np.ndarray) -> np.ndarray:
        """By month: the values of places that have left a total, less those of its newcomers elsewhere."""
        hierarchy = self.hierarchy
        parts = hierarchy.ever_within(total) - self.total_series if hierarchy.moves else ()
        movers = [one for one in parts if one.region in hierarchy.moves and one in self.rows]
        held = hierarchy.held(total, movers, self.panel.months.asi8).astype(int)
        return ((held - held[:, -1:]) * np.nan_to_num(values[[self.rows[one] for one in movers]])).sum(axis=0)

    def redrawn(self) -> Self:
        """Each parent has the past of the places that it now holds, so that a move is no rise or fall."""
        if not self.hierarchy.moves:
            return self
        panel = self.panel
        totals = [row for row, one in enumerate(panel.series) if one.region in self.hierarchy.of("region")]

        def alike(values: np.ndarray, of_parts: np.ndarray) -> np.ndarray:
            values = values.copy()
            for row in totals:
                values[row] -= self.moved_out(panel.series[row], of_parts)
            return values.clip(0)

        cases, floors, expected = (
            alike(own, panel.counts) for own in (panel.cases, panel.floors, panel.expected)
        )
        deaths = alike(panel.deaths, panel.deaths)
        return replace(
            self,
            panel=replace(panel, cases=cases, floors=floors, expected=expected, deaths=deaths),
            population=alike(self.population, self.population),
            measures={name: alike(values, values) for name, values in self.measures.items()},
            hierarchy=replace(self.hierarchy, moves={}),
        )

    def alone(self) -> Self:
        """With nothing but its arrays, so that what is masked in them cannot be reached in another way."""
        return replace(self, nowcast=None, weeks=(), past=None)

    @cached_property
    def _retired(self) -> np.ndarray:
        return (self._months_silent >= RETIRED_AFTER_MONTHS) | self.panel.retired[:, -1]

    @cached_property
    def _months_silent(self) -> np.ndarray:
        return months_since(np.isfinite(self.panel.counts))


def newest_month(last_months: pd.Series, is_total: pd.Series) -> pd.Period:
    """The latest month that half of the series active in it have reached. A total has no vote."""
    last = last_months if is_total.all() else last_months[~is_total]
    # A few series far ahead of the rest, as after a mistyped year, must not retire all the others.
    peers = last[last > last.sort_values().iloc[len(last) // 2] - RETIRED_AFTER_MONTHS]
    for month in sorted(last.unique(), reverse=True):
        active = last[last > month - RETIRED_AFTER_MONTHS]
        if (active >= month).sum() >= max(len(active) / 2, len(peers) / 5):
            return month
    return last.min()
