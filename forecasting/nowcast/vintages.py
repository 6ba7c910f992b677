"""The monthly counts of a source without dates of report, as they stood in each month of running."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from forecasting.nowcast.calendars import MONTH_DAYS, MONTHS_NOWCAST, first_days
from forecasting.nowcast.history import ReportHistory
from forecasting.nowcast.triangle import Triangle

MONTHS_LEARNT_FROM = 36
# Counts that changed in fewer months were put right, which says nothing about the next ones.
HABIT = 3
RECENT_AGES = slice(1, 4)
NOTABLE_RISE, MANY_SERIES = 0.02, 0.2  # shares of a month's cases, and of the series
LEEWAY_DAYS, EARLIEST_STEP = 5, -0.7


class Vintage(NamedTuple):
    month: int  # the source's last
    load: int
    day: int

    @property
    def days_after_month(self) -> int:
        return self.day - int(first_days(self.month + 1))


@dataclass(frozen=True)
class Vintages:
    history: ReportHistory
    source: str
    rows: np.ndarray
    restated_at: np.ndarray  # by series
    _read: dict[Vintage, np.ndarray] = field(default_factory=dict)

    def at(self, origin: pd.Period) -> Vintage | None:
        """That of the origin's run day. A month that came with later ones is seen as it first came."""
        load = self.history.run_days[origin.ordinal].load
        if load is not None:
            return next((one for one in reversed(self._loads) if one.load <= load), None)
        due = origin.ordinal - self.history.lags.get(self.source, 0)
        return next((one for month, one in self._monthly.items() if month >= due), None)

    @cached_property
    def habitual(self) -> bool:
        """Whether recent counts are revised as a rule."""
        return len(self._monthly) > HABIT and months_changed(self.triangle(self._loads[-1])) >= HABIT

    def values(self, vintage: Vintage, months: np.ndarray, column: str = "cases") -> np.ndarray:
        """Series by month, for consecutive months; NaN where the load had none."""
        rows = self._versions
        rows = rows[(rows["load"] <= vintage.load) & rows["month"].between(months[0], months[-1])]
        rows = rows.drop_duplicates(["row", "month"], keep="last")
        values = np.full((len(self.rows), len(months)), np.nan)
        values[np.searchsorted(self.rows, rows["row"]), rows["month"] - months[0]] = rows[column]
        return values

    def triangle(self, last: Vintage) -> Triangle:
        """A step for each month since the first load, which has no step before it and so teaches nothing."""
        steps = {one.month: one for one in self.before(last)} | {last.month: last}
        seen = np.full((len(self.rows), last.month - min(steps) + 1, MONTHS_NOWCAST), np.nan)
        comparable = np.zeros(seen.shape[:2], bool)
        for month, vintage in steps.items():
            seen[:, month - min(steps)] = self._recent(vintage)
            if earlier := steps.get(month - 1):
                between = (self.restated_at > earlier.load) & (self.restated_at <= vintage.load)
                comparable[:, month - min(steps)] = ~between
        return Triangle.of_versions(seen, comparable, MONTH_DAYS)

    def late_by(self, last: Vintage) -> float:
        """The part of a month by which the counts were loaded later than usual, as for a correction."""
        delays = np.array([one.days_after_month for one in self.before(last)])
        usual = float(np.median(delays))
        # Loads whose dates do not keep step with their months were not made on their run days.
        irregular = np.median(np.abs(delays - usual)) > LEEWAY_DAYS
        if irregular or abs(last.days_after_month - usual) <= LEEWAY_DAYS:
            return 0
        steps = (last.days_after_month - usual) / MONTH_DAYS
        return min(steps, 1) if EARLIEST_STEP <= steps < 2 else 0

    def before(self, last: Vintage) -> list[Vintage]:
        months = range(last.month - MONTHS_LEARNT_FROM, last.month)
        return [one for month, one in self._monthly.items() if month in months and one.load < last.load]

    def _recent(self, vintage: Vintage) -> np.ndarray:
        if vintage not in self._read:
            months = np.arange(vintage.month - MONTHS_NOWCAST, vintage.month) + 1
            self._read[vintage] = self.values(vintage, months)[:, ::-1]
        return self._read[vintage]

    @cached_property
    def _versions(self) -> pd.DataFrame:
        return self.history.versions[self.history.versions["row"].isin(self.rows)]

    @cached_property
    def _loads(self) -> Sequence[Vintage]:
        loads = self.history.loads[self.history.loads["source"] == self.source]
        return [Vintage(*map(int, row)) for row in loads[list(Vintage._fields)].to_numpy()]

    @cached_property
    def _monthly(self) -> dict[int, Vintage]:
        """For each month that was once the last: the last load by its run day, or else the first."""
        chosen: dict[int, Vintage] = {}
        for one in self._loads:
            run_day = self.history.run_days.get(one.month + self.history.lags.get(self.source, 0))
            in_time = run_day and (
                one.day <= run_day.day if run_day.load is None else one.load <= run_day.load
            )
            if in_time or one.month not in chosen:
                chosen[one.month] = one
        return dict(sorted(chosen.items()))


def months_compared(triangle: Triangle) -> int:
    return int(np.isfinite(triangle.rises[..., 1]).any(axis=0).sum())


def months_changed(triangle: Triangle) -> int:
    """The steps at which some count of the last months was revised."""
    return int(((triangle.rises + triangle.falls)[..., RECENT_AGES] > 0).any(axis=(0, 2)).sum())


def lately_risen(triangle: Triangle) -> bool:
    """By more than a stray correction: in all, or in many of the series."""
    lately = slice(None), slice(-MONTHS_NOWCAST, None)
    net = np.nansum((triangle.rises - triangle.falls)[*lately, RECENT_AGES], axis=(1, 2))
    a_month = np.nansum(np.fmax.reduce(triangle.seen[*lately, 0], axis=1))
    widespread = (net > 0).sum() >= max(MANY_SERIES * len(net), 2)
    return bool(net.sum() > 0 and (widespread or net.sum() >= NOTABLE_RISE * a_month))
