"""Cases by age and sex, without the small counts of any disease.

Since the month's count is printed, taking out a small group would not hide it. So where a place has one, all
its groups are rounded down to fives, and so is what such places add to a sum.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from forecasting.alerts.mix import Mix
from forecasting.data.hierarchy import ROLES
from forecasting.data.names import UNKNOWN
from forecasting.data.panel import Series
from forecasting.data.snapshot import Snapshot
from reports.masking.small_counts import SMALLEST_SHOWN, WithheldCounts, rounded_down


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

    def has_ages(self, series: Sequence[Series]) -> bool:
        return bool(self._rows_of(series)["age_group"].ne(UNKNOWN).any())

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
        # A count that is itself masked adds nothing.
        hidden = np.array([self._is_masked(Series(*one)) for one in places.index], bool)
        exact = (parts[:, :-1] >= SMALLEST_SHOWN).all(axis=1)
        rest = (cases - parts[exact | hidden].sum(axis=0)).clip(0)
        if exact.all() and (not rest[:-1].any() or (rest[:-1] >= SMALLEST_SHOWN).all()):
            return cases, np.zeros(len(cases))
        shown = parts[exact].sum(axis=0) + coarse(rest)
        if np.isnan(shown).any():
            return np.zeros(len(cases)), np.zeros(len(cases))
        return shown, (SMALLEST_SHOWN - 1) * (1 + hidden.sum()) + (shown > 0)

    def _is_masked(self, series: Series) -> bool:
        return bool((withheld := self._withheld.get((series, "cases"))) and withheld.slack[-1])

    def _rows_of(self, series: Sequence[Series]) -> pd.DataFrame:
        places = [self._places[one] for one in series if one in self._places]
        return self._rows.iloc[np.concatenate(places) if places else []]

    @cached_property
    def _places(self) -> dict:
        return self._rows.groupby(list(ROLES)).indices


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
