"""Where this month's cases stand against earlier ones, for one series or a sum of several."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from forecasting.alerts.steps import find_steps, since_steps
from forecasting.alerts.usual import FEWEST_YEARS, YEARS, Usual, endemic_channel, well_above
from forecasting.data.months import at
from forecasting.data.panel import Series
from reports.content.tally import Comparison, Figures, Sum, Tally

MONTHS_BACK, MONTHS_ON = 24, 6  # for which the usual range is given
# A rise or fall is this share of the smaller count, and this many standard deviations of chance.
TREND_SHARE, TREND_DEVIATIONS = 0.2, 2
FEWEST_YEARS_FOR_A_RANK = 5
MONTHS_FOR_A_RECORD = 12 * FEWEST_YEARS
# The share of a sum that the series with both counts must hold, for a ratio and for a mere "after".
MATCHED, MOSTLY_MATCHED = 0.98, 0.8


class UsualRange(NamedTuple):
    low: float
    middle: float
    high: float


def trend(now: float, before: float) -> int:
    """1 for a rise, -1 for a fall, and 0 for neither or if a count is unknown."""
    least = max(TREND_SHARE * min(now, before), TREND_DEVIATIONS * np.sqrt(now + before))
    return int(np.sign(now - before)) if abs(now - before) > least else 0


class Caseload:
    """The members must not overlap, as a total and its part do."""

    def __init__(self, counts: Tally, members: Sequence[Series]) -> None:
        self.counts, self.members, self.month = counts, list(members), counts.month
        self.past = counts.past(members)

    @cached_property
    def cases(self) -> Figures:
        return self.counts.figures(self.members)

    @cached_property
    def deaths(self) -> Figures:
        return self.counts.figures(self.members, "deaths")

    @property
    def now(self) -> float:
        return float(self.past.sums[-1])

    @property
    def expected(self) -> float:
        """This month's cases once late reports are in."""
        return self.now + float(self.past.to_come[-1])

    @cached_property
    def pending(self) -> bool:
        """Whether this month's count is expected to change."""
        return self.now >= 0 and not self.counts.nowcasts.keys().isdisjoint(self.members)

    @cached_property
    def may_rise(self) -> bool:
        return not self.counts.may_rise.isdisjoint(self.members)

    @cached_property
    def completed(self) -> Figures:
        """As `cases`, with the reports that are still expected."""
        return self.counts.figures(self.members, "expected") if self.past.to_come.any() else self.cases

    @cached_property
    def last_month(self) -> Sum | None:
        """As expected. None if it covers other places than this month's count."""
        before, matched = self.completed.last_month, self.cases.on_last_month.now
        return before if before.complete or matched >= MOSTLY_MATCHED * self.now else None

    @cached_property
    def trend(self) -> int:
        """As `trend`, where the sums show it and so do the series that have both counts."""
        alike = self.completed.on_last_month
        direction = trend(self.expected, self.last_month.value) if self.last_month else 0
        if direction != trend(alike.now, alike.before) or (direction < 0 and self.may_rise):
            return 0
        return direction

    @property
    def on_last_year(self) -> Comparison | None:
        return self.cases.on_last_year if self._matches(self.cases.on_last_year, self.now) else None

    @property
    def on_last_year_to_date(self) -> Comparison | None:
        so_far = self.cases.on_last_year_to_date
        return so_far if self._matches(so_far, self.cases.year_to_date.value) else None

    @cached_property
    def channel(self) -> Usual:
        """By month, from MONTHS_BACK - 1 before this one to MONTHS_ON after it."""
        baseline, columns = self.past.baseline[None], len(self.past.sums) + np.arange(-MONTHS_BACK, MONTHS_ON)
        parts = endemic_channel(since_steps(baseline, find_steps(baseline, self.members[:1])), columns)
        # Masking hides the lowest counts, so a range made of the others would be too high.
        masked = at(self.past.masked[None] * 1.0, columns[:, None] - np.arange(12, 12 * (YEARS + 1)))[0] == 1
        return Usual(*(np.where(masked.any(axis=1), np.nan, part[0]) for part in parts))

    def usual(self, horizon: int = 0) -> UsualRange | None:
        usual = UsualRange(*(float(part[MONTHS_BACK - 1 + horizon]) for part in self.channel))
        return usual if np.isfinite(usual.high) else None

    @property
    def above_usual(self) -> bool:
        usual = self.usual()
        return bool(usual and self.past.alike[-1] > usual.high)

    @cached_property
    def record_passed(self) -> tuple[Sum, pd.Period] | None:
        """The highest earlier month, if this one is higher."""
        earlier = np.nan_to_num(self.past.sums[:-1])
        if self.months_known < MONTHS_FOR_A_RECORD or not earlier.any() or not self._beats(slice(-1)):
            return None
        column = int(earlier.argmax())
        return Sum(earlier[column], True, self.past.slack[column]), self.counts.months[column]

    @cached_property
    def years_topped(self) -> int:
        """The years with a count for this month of the year, if this is their highest and unusual; else 0."""
        years = int(np.isfinite(self.past.alike[-1::-12]).sum())
        topped = self.above_usual and self._beats(slice(-13, None, -12))
        return years if topped and years >= FEWEST_YEARS_FOR_A_RANK else 0

    @cached_property
    def record_year(self) -> bool:
        """Whether this year already has well more cases than any whole year before."""
        year = self.counts.months.year.to_numpy() - self.counts.months[0].year
        most = np.bincount(year, np.nan_to_num(self.past.sums) + self.past.slack)[:-1].max()
        enough = self.months_known >= MONTHS_FOR_A_RECORD + self.month.month
        return bool(enough and self.cases.year_to_date.value > well_above(most, 1.2, 4))

    @cached_property
    def months_known(self) -> int:
        """Before this one."""
        return int(np.isfinite(self.past.alike[:-1]).sum())

    def _beats(self, months: slice) -> bool:
        return bool(self.now > (np.nan_to_num(self.past.sums) + self.past.slack)[months].max(initial=0))

    @staticmethod
    def _matches(comparison: Comparison, whole: float) -> bool:
        return comparison.now >= MATCHED * whole
