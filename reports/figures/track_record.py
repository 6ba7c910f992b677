"""How the forecasts of the last twelve months did, against the counts that this edition knows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from forecasting.data.panel import Series
from reports.figures.caseload import trend
from reports.figures.scope import Scope

MONTHS_CHECKED, MONTHS_RECENT = 12, 3
BOUNDS = ["median", "lower80", "upper80", "lower95", "upper95"]


def origins_checked(month: pd.Period) -> list[pd.Period]:
    """Those whose forecasts a bulletin prints or checks."""
    return [month - back for back in range(MONTHS_CHECKED + 1)]


class Hits(NamedTuple):
    """Settled counts by where they fell against the likely range of a month before."""

    above: int
    inside: int
    below: int

    @property
    def are_telling(self) -> bool:
        return sum(self) >= MONTHS_CHECKED / 2


class Missed(NamedTuple):
    """The latest forecasts, each made a month before, were far off. The oldest is first."""

    too_low: bool
    outrun: bool  # twice running, by a record month that is still rising, and the next forecast is below it
    forecasts: tuple[float, ...]
    counts: tuple[float, ...]  # as reported so far


class TrackRecord:
    def __init__(self, scope: Scope) -> None:
        self.scope, panel, rows = scope, scope.snapshot.panel, scope.facts.forecasts
        months = min(MONTHS_CHECKED, len(panel.months))
        rows = rows[(rows["horizon"] == 1) & rows["month"].between(scope.month - months + 1, scope.month)]
        series = np.array(
            [scope.snapshot.rows.get(one, -1) for one in map(Series, rows["region"], rows["disease"])], int
        )
        cells = series[series >= 0], rows["month"].array.asi8[series >= 0] - scope.month.ordinal - 1
        # By series and month; `_bounds` also by BOUNDS.
        self._bounds = np.full((len(panel.series), months, len(BOUNDS)), np.nan)
        self._bounds[cells] = rows[BOUNDS].to_numpy(float)[series >= 0]
        self._cases = np.where(np.isnan(panel.cases[:, -months:]), np.nan, scope.counts.expected[:, -months:])
        self._settled = ~panel.unsettled[:, -months:]

    def hits(self, members: Sequence[Series]) -> Hits:
        rows = [self.scope.snapshot.rows[one] for one in members]
        cases, low, high = self._cases[rows], self._bounds[rows, :, 1], self._bounds[rows, :, 2]
        # A count of zero that was forecast as zero would flatter the record.
        scored = self._settled[rows] & (cases + high > 0)
        above, below = int((scored & (cases > high)).sum()), int((scored & (cases < low)).sum())
        return Hits(above, int(scored.sum()) - above - below, below)

    def is_outrun(self, members: Sequence[Series]) -> bool:
        """The models take such an outbreak for a passing spike, so a bulletin prints no forecast of it."""
        return bool((missed := self.missed(members)) and missed.outrun)

    def missed(self, members: Sequence[Series]) -> Missed | None:
        """If the last count was outside the 95% range, or outside the likely one for a second time of late.

        A sum is held against its parts' bounds, added up. That range is wider, so one miss is enough.
        """
        rows = [self.scope.snapshot.rows[one] for one in members]
        cases, bounds = self._cases[rows, -MONTHS_RECENT:], self._bounds[rows, -MONTHS_RECENT:]
        both = np.isfinite(cases + bounds[:, :, 0])
        counts, reported = (
            np.where(both, one, 0).sum(axis=0)
            for one in (cases, self.scope.snapshot.panel.cases[rows, -MONTHS_RECENT:])
        )
        median, low, high, lowest, highest = np.where(both[:, :, None], bounds, 0).sum(axis=0).T
        sides = np.array(list(map(trend, counts, median))) * ((counts < low) | (counts > high))
        far = len(members) > 1 or not lowest[-1] <= counts[-1] <= highest[-1]
        if not sides[-1] or not (far or sides[-1] in sides[:-1]):
            return None
        # A count that may yet rise by an unknown amount cannot be known to be too low.
        if sides[-1] < 0 and self.scope.caseload(members).may_rise:
            return None
        known, caseload, coming = both.any(axis=0), self.scope.caseload(members), self.scope.forecast(members)
        rising = caseload.is_record and caseload.trend > 0 and self.scope.weekly_trend(caseload) >= 0
        outrun = bool(rising and (sides[-2:] > 0).all() and coming and coming[0].upper80 < caseload.expected)
        return Missed(
            bool(sides[-1] > 0), outrun, tuple(median[known].tolist()), tuple(reported[known].tolist())
        )
