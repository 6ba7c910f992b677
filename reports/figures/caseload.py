"""Where this month's cases stand against earlier ones, for one series or a sum of several."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from forecasting.alerts.levels import FEWEST_EXTRA
from forecasting.alerts.steps import find_steps, since_steps
from forecasting.alerts.usual import FEWEST_YEARS, YEARS, Usual, endemic_channel, well_above
from forecasting.data.months import at
from forecasting.data.panel import Series
from forecasting.data.revisions import LEAST_SHARE
from reports.figures.tally import NEGLIGIBLE_SHARE, Comparison, Figures, Sum, Tally

MONTHS_BACK, MONTHS_ON = 24, 6  # for which the usual range is given
FEWEST_YEARS_FOR_A_RANK = 5
MONTHS_FOR_A_RECORD = 12 * FEWEST_YEARS
# The share of a sum that the series with both counts must hold, for a ratio and for a mere "after".
MATCHED, MOSTLY_MATCHED = 0.98, 0.8


class UsualRange(NamedTuple):
    low: float
    middle: float
    high: float


def trend(now: float, before: float) -> int:
    """1 for a rise and -1 for a fall, as alerts judge one; 0 for neither, or if a count is unknown."""
    changed = np.maximum(now, before) > well_above(np.minimum(now, before), 1 + LEAST_SHARE, 2)
    return int(np.sign(now - before)) if changed else 0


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

    def awaits_reports(self, back: int = 0) -> bool:
        """Whether late reports are expected to change a month's count by enough to mention."""
        return bool(
            abs(self.past.to_come[-1 - back]) >= np.maximum(NEGLIGIBLE_SHARE * self.past.sums[-1 - back], 1)
        )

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
    def extra(self) -> float:
        """The cases beyond the usual median, or all of them where nothing is usual."""
        return self.expected - (usual.middle if (usual := self.usual()) else 0)

    @property
    def above_usual(self) -> bool:
        usual = self.usual()
        return bool(usual and self.past.alike[-1] > usual.high)

    @cached_property
    def is_record(self) -> bool:
        """Whether no earlier month had as many cases, although some had any. A handful is no record."""
        earlier = np.nan_to_num(self.past.sums[:-1])
        enough = self.months_known >= MONTHS_FOR_A_RECORD and self.now >= FEWEST_EXTRA
        return bool(enough and earlier.any() and self._beats(slice(-1)))

    @property
    def first_month(self) -> pd.Period:
        """The first that has a count."""
        return self.counts.months[np.isfinite(self.past.sums).argmax()]

    @cached_property
    def tops_its_month(self) -> bool:
        """Whether it is unusual, and the highest of several years for this month of the year."""
        years = np.isfinite(self.past.alike[-1::-12]).sum()
        return bool(
            years >= FEWEST_YEARS_FOR_A_RANK and self.above_usual and self._beats(slice(-13, None, -12))
        )

    @cached_property
    def record_year(self) -> bool:
        """Whether this year already has well more cases than any whole year before."""
        year = self.counts.months.year.to_numpy() - self.counts.months[0].year
        most = np.bincount(year, np.nan_to_num(self.past.sums) + self.past.slack)[:-1].max()
        enough = self.months_known >= MONTHS_FOR_A_RECORD + self.month.month
        return bool(enough and self.cases.year_to_date.value > well_above(most, 1 + LEAST_SHARE, 4))

    @cached_property
    def months_known(self) -> int:
        """Before this one."""
        return int(np.isfinite(self.past.alike[:-1]).sum())

    def _beats(self, months: slice) -> bool:
        return bool(self.now > (np.nan_to_num(self.past.sums) + self.past.slack)[months].max(initial=0))

    @staticmethod
    def _matches(comparison: Comparison, whole: float) -> bool:
        return comparison.now >= MATCHED * whole
