"""Cases by age and sex, without the small counts of any disease.

Since the month's count is printed, taking out a small group would not hide it. So where a place has one, all
its groups are rounded down to fives. A sum of places shows little more than they could show.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from forecasting.alerts.mix import Mix
from forecasting.data.diseases import SMALLEST_SHOWN
from forecasting.data.hierarchy import ROLES
from forecasting.data.names import UNKNOWN
from forecasting.data.panel import Series
from forecasting.data.snapshot import Snapshot
from reports.masking.small_counts import WithheldCounts, rounded_down


@dataclass(frozen=True)
class Breakdown:
    """Arrays are by group, and the last group is UNKNOWN."""

    by: str  # age_group or sex
    groups: tuple[str, ...]
    cases: np.ndarray
    slack: np.ndarray  # the most by which the truth can exceed them
    population: np.ndarray
    usual: np.ndarray  # in whole cases; NaN unless the month is above its usual range
    excess: slice | None  # the groups that have most of the extra cases


@dataclass(frozen=True)
class MaskedGroups:
    """It holds true counts, and gives out only what may be printed."""

    _rows: pd.DataFrame
    _snapshot: Snapshot
    _withheld: WithheldCounts
    internal: bool

    def of(self, series: Sequence[Series], usual: float | None) -> list[Breakdown]:
        """Of series that do not overlap. `usual` is their usual count, if this month's is above its range."""
        rows, snapshot = self._rows_of(series), self._snapshot
        counts = snapshot.panel.counts[[snapshot.rows[one] for one in series], -1]
        # In a month that is told afterwards, the groups may hold reports that came in after its run day.
        if rows["cases"][rows["month"] == snapshot.month].sum() != counts.sum():
            return []
        mixes = {by: Mix.of(rows, by, snapshot.month) for by in ("age_group", "sex")}
        return [one for by, mix in mixes.items() if mix and (one := self._masked(series, by, mix, usual))]

    def _masked(self, series: Sequence[Series], by: str, mix: Mix, usual: float | None) -> Breakdown | None:
        groups, cases = (*mix.groups, UNKNOWN), np.append(mix.now, mix.unknown)
        slack = np.zeros(len(groups))
        if not self.internal:
            cases, slack = self._without_small_counts(series, by, groups, cases)
        if not cases[:-1].any():
            return None
        excess = None if usual is None else mix.excess(usual)
        expected = mix.usual(np.nan if usual is None else usual).round()
        population, expected = (np.append(values, np.nan) for values in (mix.population, expected))
        return Breakdown(by, groups, cases, slack, population, expected, excess)

    def _without_small_counts(
        self, series: Sequence[Series], by: str, groups: Sequence[str], cases: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        snapshot = self._snapshot
        within = set().union(*map(snapshot.hierarchy.within, series)) - snapshot.total_series
        rows = self._rows_of(sorted(within)).loc[lambda own: own["month"] == snapshot.month]
        places = rows.groupby([*ROLES, by])["cases"].sum().unstack().reindex(columns=groups).fillna(0)
        parts = places.to_numpy(float)
        # A count that is itself masked adds nothing. What a total has beyond its parts counts as a place.
        hidden = np.array([self._is_masked(Series(*one)) for one in places.index], bool)
        rest = (cases - parts.sum(axis=0)).clip(0)
        shown, slack = summed([*parts[~hidden], *([rest] if rest.any() else [])], len(cases))
        return np.minimum(shown, cases), slack + (SMALLEST_SHOWN - 1) * hidden.sum()

    def _is_masked(self, series: Series) -> bool:
        return bool((withheld := self._withheld.get((series, "cases"))) and withheld.slack[-1])

    def _rows_of(self, series: Sequence[Series]) -> pd.DataFrame:
        places = [self._places[one] for one in series if one in self._places]
        return self._rows.iloc[np.concatenate(places) if places else []]

    @cached_property
    def _places(self) -> dict:
        return self._rows.groupby(list(ROLES)).indices


def summed(places: Sequence[np.ndarray], groups: int) -> tuple[np.ndarray, np.ndarray]:
    """What each place could show, and the fives in what they leave out together; and the slack.

    That share is never so high that any one of the places must have had a case in a group, even to a reader
    who knows how many cases each has left out.
    """
    shown, left_out, room = np.zeros(groups), np.zeros(groups), [0.0]
    for cases in places:
        own = cases if (cases[:-1] >= SMALLEST_SHOWN).all() else coarse(cases)
        rest = cases - np.nan_to_num(own)
        shown, left_out = shown + cases - rest, left_out + rest
        room.append(rest.sum() if np.isnan(own).any() else min(rest.sum(), SMALLEST_SHOWN - 1))
    most = rounded_down(np.array(sum(room) - max(room)))
    share = np.minimum(rounded_down(left_out), most)
    slack = np.where(share < most, SMALLEST_SHOWN - 1, np.maximum(sum(room) - share, SMALLEST_SHOWN - 1))
    # `coarse` may have taken a whole five from a group that it shows.
    slack = slack + (shown > 0) * (share == most) * np.count_nonzero(room)
    return shown + share, slack * any(room)


def coarse(cases: np.ndarray) -> np.ndarray:
    """Rounded down to fives; NaN if no rounding would hide the small ones from a reader who has their sum.

    That reader knows what the rounding took in all. If that were nothing, or the most that it can be,
    it would show what was taken from each. The last group is UNKNOWN.
    """
    shown = rounded_down(cases)
    if ((cases - shown)[:-1] == SMALLEST_SHOWN - 1).all():
        return np.full(len(cases), np.nan)
    if cases.any() and (cases == shown).all():
        shown[shown.argmax()] -= SMALLEST_SHOWN  # as if another group had had one of its cases
        return shown if shown[cases.argmax()] else np.full(len(cases), np.nan)
    return shown
