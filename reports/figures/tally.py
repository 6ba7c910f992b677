"""The counts that a bulletin prints, for one series or added up like with like."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from forecasting.alerts.steps import before_places_joined, outgrown
from forecasting.data.hierarchy import ROLES, WHOLE, add, begun
from forecasting.data.panel import Series
from forecasting.data.snapshot import Snapshot
from reports.masking.small_counts import WithheldCounts, pooled

MONTHS_DRAWN = 36
# A rate or a comparison is printed only if masked counts can move it by no more than this share.
NEGLIGIBLE_SHARE = 0.02


@dataclass(frozen=True)
class Sum:
    value: float  # NaN if nothing is known
    complete: bool
    slack: float = 0  # the most by which masked counts can raise it

    @property
    def nearly_exact(self) -> bool:
        return not self.slack > NEGLIGIBLE_SHARE * self.value


@dataclass(frozen=True)
class Comparison:
    """Two sums over the same series: those that have both counts, and neither as a floor."""

    now: float
    before: float
    left_out: int  # series with a count now and none before
    slack: float = 0  # the most by which masked counts can raise either

    @property
    def change(self) -> float:
        return self.now / self.before - 1 if self.before > 0 else np.nan


@dataclass(frozen=True)
class Figures:
    """Cases or deaths. Earlier months cover the series that have reported this one, if any has."""

    now: Sum
    last_month: Sum
    last_year: Sum
    year_to_date: Sum
    last_year_to_date: Sum  # without the places and months that this year lacks
    on_last_month: Comparison
    on_last_year: Comparison
    on_last_year_to_date: Comparison


@dataclass(frozen=True)
class PastSums:
    """Some series' cases by month, up to this one."""

    sums: np.ndarray  # of all that have a count; NaN if none has, or most had yet to join
    slack: np.ndarray  # the most by which masked counts can raise those
    alike: np.ndarray  # of the series that have reported this month; NaN if too many of them lack a count
    to_come: np.ndarray  # the part of `alike` that is expected and not yet reported
    whole: np.ndarray  # where `alike` is neither a floor nor masked
    masked: np.ndarray  # where masking can move it by more than a little
    baseline: np.ndarray  # `alike` where it is whole and reporting was not disrupted


@dataclass(frozen=True)
class _Cells:
    """Some series' cases or deaths. Arrays are series by month."""

    diseases: np.ndarray
    values: np.ndarray
    floors: np.ndarray
    small: np.ndarray
    places: np.ndarray
    slack: np.ndarray

    def part(self, rows: np.ndarray | list[int] | slice, months: slice = slice(None)) -> "_Cells":
        arrays = self.values, self.floors, self.small, self.places, self.slack
        return _Cells(self.diseases[rows], *(array[rows, months] for array in arrays))

    def back(self, months: int, length: int = 1) -> "_Cells":
        """The months that end so many before the last."""
        return self.part(slice(None), slice(-months - length, -months or None))

    def monthly(self, counted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Sums and their slack. Masked counts are pooled within one disease and month, and no further."""
        masked = counted & (self.places > 0)
        values = np.nan_to_num(add(self.values, counted).values)
        slack = np.where(counted & ~masked, self.slack, 0).sum(axis=0)
        for disease in set(self.diseases[masked.any(axis=1)]):
            own = masked & (self.diseases == disease)[:, None]
            share, left = pooled(self.small.sum(axis=0, where=own), self.places.sum(axis=0, where=own))
            values, slack = values + share, slack + left
        return values, slack

    def total(self, counted: np.ndarray | None = None) -> Sum:
        known = np.isfinite(self.values) if counted is None else counted
        if not known.any():
            return Sum(np.nan, True)
        values, slack = self.monthly(known)
        return Sum(float(values.sum()), bool((known & ~self.floors).all()), float(slack.sum()))

    def against(self, earlier: "_Cells") -> Comparison:
        both = np.isfinite(self.values + earlier.values) & ~self.floors & ~earlier.floors
        now, before = self.total(both), earlier.total(both)
        if not (now.nearly_exact and before.nearly_exact):
            return Comparison(np.nan, np.nan, 0)
        left_out = int((np.isfinite(self.values) & ~both).sum())
        return Comparison(now.value, before.value, left_out, max(now.slack, before.slack))


class Tally:
    def __init__(self, snapshot: Snapshot, withheld: WithheldCounts, nowcasts: pd.DataFrame) -> None:
        panel, self.month = snapshot.panel, snapshot.month
        self.months = pd.period_range(min(panel.months[0], self.month - MONTHS_DRAWN), self.month)
        self._rows, self.last_month, self.active = snapshot.rows, snapshot.last_month, snapshot.active

        def padded(array: np.ndarray, filler: float = np.nan) -> np.ndarray:
            return np.pad(array, ((0, 0), (len(self.months) - len(panel.months), 0)), constant_values=filler)

        self._population, self._cells = padded(snapshot.population), {}
        self._disrupted, self._outgrown = padded(panel.disrupted, False), padded(outgrown(snapshot), False)
        diseases, floors = np.array([one.disease for one in panel.series]), np.isfinite(padded(panel.floors))
        for column, values in ("cases", panel.counts), ("deaths", panel.deaths):
            small, places, slack = np.zeros((3, *values.shape))
            for series, row in self._rows.items():
                if one := withheld.get((series, column)):
                    small[row], places[row], slack[row] = one.small, one.places, one.slack
            believed = padded(np.where(panel.not_reported, np.nan, values))
            masked = (padded(array, 0) for array in (small, places, slack))
            self._cells[column] = _Cells(diseases, believed, floors, *masked)
        self.nowcasts: dict[Series, Any] = {}  # this month's, where more is expected
        self.may_rise: set[Series] = set()  # by an amount that is not known
        self._cells["expected"] = self._completed(nowcasts)
        self.regions = sorted({series.region for series in self.active})
        self.diseases = sorted({series.disease for series in self.active})
        self._hierarchy, self._repeating = (
            snapshot.hierarchy,
            {role: _repeating(snapshot, role) for role in ROLES},
        )
        self._on_time = set(self.active).difference(snapshot.late)
        self.summed = self.once(self.active)
        # For each disease, the series to add up.
        self.across_regions = {
            disease: self.once(group, ["region"]) or group[:1]
            for disease, group in _by_disease(self.active).items()
        }

        # The places that have ended had their share of a disease's past.
        ended = (one for one in snapshot.retired if one.region not in snapshot.hierarchy.of("region"))
        self._ended = _by_disease(ended)

    def once(self, series: Sequence[Series], roles: Sequence[str] = ROLES) -> list[Series]:
        """Those to add up. Where two overlap, one that has reported goes before one that is late."""
        own = [one for one in series if not any(one in self._repeating[role] for role in roles)]
        return self._hierarchy.once(own, self._on_time)

    @property
    def expected(self) -> np.ndarray:
        """Series by month: the cases, with the reports that are still expected."""
        return self._cells["expected"].values

    def late(self, series: Series) -> bool:
        return self.last_month[series] < self.month

    def has_count(self, series: Series) -> bool:
        """For this month: one that is believed, though it may be masked."""
        return bool(np.isfinite(self._cells["cases"].values[self._rows[series], -1]))

    def latest(self, series: Series) -> float:
        """This month's cases; NaN if the series is late, or its count is masked or not believed."""
        cells, row = self._cells["cases"], self._rows[series]
        return float(_shown(cells.values[row, -1], cells.slack[row, -1]))

    def history(self, series: Series, column: str = "cases") -> pd.Series:
        """NaN where a count is masked, as where there is none."""
        cells, row = self._cells[column], self._rows[series]
        return pd.Series(_shown(cells.values[row], cells.slack[row]), self.months)

    def slack(self, series: Series) -> pd.Series:
        return pd.Series(self._cells["cases"].slack[self._rows[series]], self.months)

    def population(self, series: Series) -> pd.Series:
        return pd.Series(self._population[self._rows[series]], self.months)

    def in_month(self, series: Sequence[Series], month: pd.Period, column: str = "cases") -> Sum:
        return self._of(series, column).back(self.month.ordinal - month.ordinal).total()

    def has_floor(self, series: Sequence[Series], month: pd.Period) -> bool:
        cells = self._of(series, "cases").back(self.month.ordinal - month.ordinal)
        return bool((cells.floors & np.isfinite(cells.values)).any())

    def figures(self, series: Sequence[Series], column: str = "cases") -> Figures:
        cells, so_far = self._of(series, column), self.month.month
        reported = np.isfinite(cells.values[:, -1])
        alike = cells.part(reported) if reported.any() else cells
        now, this_year, last_year = cells.back(0), cells.back(0, so_far), cells.back(12, so_far)
        return Figures(
            now=now.total(),
            last_month=alike.back(1).total(),
            last_year=alike.back(12).total(),
            year_to_date=this_year.total(),
            last_year_to_date=last_year.total(np.isfinite(this_year.values + last_year.values)),
            on_last_month=now.against(cells.back(1)),
            on_last_year=now.against(cells.back(12)),
            on_last_year_to_date=this_year.against(last_year),
        )

    def past(self, series: Sequence[Series]) -> PastSums:
        going, everywhere = len(series), set(self.across_regions.get(series[0].disease, ()))
        if set(series) == everywhere:
            held = set().union(*map(self._hierarchy.within, series))
            series = [*series, *(one for one in self._ended.get(series[0].disease, ()) if one not in held)]
        reported, cells = self._of(series, "cases"), self._of(series, "expected")
        known, ended = np.isfinite(cells.values), np.arange(len(series)) >= going
        sums, slack = reported.monthly(known)
        current = known[:, -1] | ~known[:, -1].any() | ended
        due = (
            begun(cells.values) & current[:, None] & (begun(cells.values[:, ::-1])[:, ::-1] | ~ended[:, None])
        )
        alike, alike_slack = cells.monthly(known & due)

        rows, sums = [self._rows[one] for one in series], np.where(known.any(axis=0), sums, np.nan)
        unlike = self._outgrown[rows].any(axis=0) | before_places_joined(reported.values, sums)
        # Places that were chosen for this month's counts are compared only with months that have them all.
        chosen = {one.disease for one in series} == {series[0].disease} and not everywhere <= set(series)
        latest = np.nan_to_num(cells.values[:, -1])
        lacks_one = chosen & (latest @ known < WHOLE * latest.sum())

        def covered(lacking: np.ndarray | bool) -> np.ndarray:
            return add(cells.values, due, lacking).whole & ~unlike & ~lacks_one

        masked = alike_slack > NEGLIGIBLE_SHARE * alike
        whole = covered(cells.floors) & ~masked
        undisturbed = covered(cells.floors | self._disrupted[rows])
        return PastSums(
            sums=np.where(unlike, np.nan, sums),
            slack=slack,
            alike=np.where(covered(False), _shown(alike, alike_slack), np.nan),
            to_come=np.nansum((cells.values - reported.values)[current], axis=0),
            whole=whole,
            masked=masked,
            baseline=np.where(whole & undisturbed, alike, np.nan),
        )

    def rate(self, series: Sequence[Series]) -> float:
        """Cases per 100,000, if each place that has reported has a known population and all the diseases."""
        now = self._of(series, "cases").back(0)
        counted = [one for one, value in zip(series, now.values[:, 0], strict=True) if np.isfinite(value)]
        population = {one.region: self._population[self._rows[one], -1] for one in counted}
        alike = len(counted) == len(population) * len({one.disease for one in counted})
        cases, residents = now.total(), sum(population.values())
        return 1e5 * cases.value / residents if residents > 0 and alike and cases.nearly_exact else np.nan

    def _completed(self, nowcasts: pd.DataFrame) -> _Cells:
        """The cases with the reports that are still expected."""
        values = self._cells["cases"].values.copy()
        for row in nowcasts.itertuples():
            if (series := Series(row.region, row.disease)) not in self._rows:
                continue
            if row.basis == "may_rise":
                self.may_rise.add(series)
            elif row.basis == "delay" and not row.lower80 == row.upper80 == row.reported:
                values[self._rows[series], row.horizon - 1] += row.median - row.reported
                if not row.horizon:
                    self.nowcasts[series] = row
        return replace(self._cells["cases"], values=values)

    def _of(self, series: Sequence[Series], column: str) -> _Cells:
        return self._cells[column].part([self._rows[one] for one in series])


def _repeating(snapshot: Snapshot, role: str) -> set[Series]:
    """The totals that are left out of sums. One whose parts are out of sight stands in for them."""
    hierarchy, visible = snapshot.hierarchy, {getattr(series, role) for series in snapshot.panel.series}
    standing_in = {
        name
        for name, total in hierarchy.of(role).items()
        if hierarchy.plain_parts(role, name) - visible or not total.parts & visible
    }
    # An audience sees every place in its own, so one that it lacks has no count to add.
    own = snapshot.computed if role == "region" else frozenset()
    repeating = snapshot.where(snapshot.panel.repeats(role))
    return {one for one in repeating if getattr(one, role) not in standing_in or one in own}


def _shown(values: np.ndarray, slack: np.ndarray) -> np.ndarray:
    return np.where((slack > 0) & (values == 0), np.nan, values)


def _by_disease(series: Iterable[Series]) -> dict[str, list[Series]]:
    groups: dict[str, list[Series]] = {}
    for one in series:
        groups.setdefault(one.disease, []).append(one)
    return groups
