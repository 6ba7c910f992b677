"""The latest weeks of one series, or of several together."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from forecasting.data.panel import Series
from reports.figures.caseload import trend

WEEKS_TOLD = 3
# By the share of its cases that is usually in, a week counts as whole, or can at least be scaled up.
WHOLE, SCALABLE = 0.95, 0.3


@dataclass(frozen=True)
class LatestWeeks:
    ends: list[date]  # of weeks in a row, up to the last of which enough is in
    cases: np.ndarray  # NaN where a series has no count
    expected: np.ndarray  # once all reports are in; NaN if too few are in to say

    @property
    def told(self) -> slice | None:
        """The last three whole weeks, if at most two unfinished ones follow them."""
        whole = np.flatnonzero(self.cases >= WHOLE * self.expected)[-WEEKS_TOLD:]
        if len(whole) < WEEKS_TOLD or (np.diff(whole) > 1).any():
            return None
        unfinished = len(self.cases) - 1 - whole[-1]
        return slice(whole[0], whole[-1] + 1) if unfinished <= 2 else None

    @property
    def trend(self) -> int:
        """As a month's, in the weeks that can be judged: the last two against the two before them.

        Or the last against the third last, where all three have gone one way. The whole weeks must agree.
        """
        counts = self.expected[np.isfinite(self.expected)]
        if len(counts) < WEEKS_TOLD or not self.told:
            return 0
        direction = trend(counts[-1], counts[-WEEKS_TOLD])
        if (np.sign(np.diff(counts[-WEEKS_TOLD:])) != direction).any() or not direction:
            direction = trend(counts[-2:].sum(), counts[-4:-2].sum()) if len(counts) > WEEKS_TOLD else 0
        told = self.cases[self.told]
        return direction if np.sign(told[-1] - told[0]) == direction else 0


class WeeklyCounts:
    def __init__(self, rows: pd.DataFrame) -> None:
        """`rows` are those of `Facts.weeks`."""
        self._rows = rows
        self._positions = rows.groupby(["region", "disease"]).indices if len(rows) else {}

    def of(self, members: Sequence[Series]) -> LatestWeeks | None:
        """None unless all have the same weeks."""
        if not members or not all(one in self._positions for one in members):
            return None
        rows = self._rows.iloc[np.concatenate([self._positions[one] for one in members])]
        rows = rows.assign(expected=(rows["cases"] / rows["share"]).where(rows["share"] >= SCALABLE))
        sums = rows.groupby("start")[["cases", "expected"]].sum(min_count=len(members))
        if sums["expected"].count() < WEEKS_TOLD:
            return None
        sums = sums.reindex(pd.date_range(sums.index[0], sums["expected"].last_valid_index(), freq="7D"))
        ends = list((sums.index + pd.Timedelta(days=6)).date)
        return LatestWeeks(ends, sums["cases"].to_numpy(), sums["expected"].to_numpy())
