"""Takes the small counts of sensitive diseases out of a snapshot, and out of the totals that hold them.

No sum gives back what was taken, apart from a coarse share. So no difference between two sums does either,
whether they stand in one bulletin, in two months' or in two audiences'.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from forecasting.data.diseases import SMALLEST_SHOWN
from forecasting.data.panel import Series
from forecasting.data.snapshot import Snapshot
from reports.masking.declared import passed
from reports.settings import Sensitivity


@dataclass(frozen=True)
class Withheld:
    """Of one series' cases, deaths, admissions or tests, by month."""

    small: np.ndarray  # the sum of its own masked counts, for `pooled` alone
    places: np.ndarray  # how many those are: more than one only where names are merged
    slack: np.ndarray  # the most by which the truth can exceed what is left
    is_total: bool  # of other series, or of merged names


WithheldCounts = Mapping[tuple[Series, str], Withheld]


def pooled(small: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What a sum may show of so many masked counts, which add up to `small`, and the slack that this leaves.

    It is a multiple of five, and never so high that any one of the places must have had a case.
    """
    largest = SMALLEST_SHOWN - 1
    most = rounded_down(largest * np.maximum(places - 1, 0))
    shown = np.minimum(rounded_down(small), most)
    return shown, np.where(shown < most, largest, largest * places - shown)


def sensitive_series(snapshot: Snapshot, sensitivity: Sensitivity) -> set[Series]:
    """Those of the masked diseases, and the parts of a sensitive total but not of an unrecognised one."""
    series = snapshot.panel.series
    reasons = {one: sensitivity.why_masked(one) for one in {one.disease for one in series}}
    diseases = set(filter(reasons.get, reasons))
    for total in (one for one in reasons if reasons[one] == "sensitive"):
        diseases |= snapshot.hierarchy.plain_parts("disease", total)
    return {one for one in series if one.disease in diseases}


def without_small_counts(snapshot: Snapshot, sensitive: set[Series]) -> tuple[Snapshot, WithheldCounts]:
    """A masked count becomes zero. The second result has each series that is sensitive or holds one."""
    panel, withheld = snapshot.panel, {}
    parts = {
        one: (snapshot.hierarchy.ever_within(one) & snapshot.rows.keys()) - {one} for one in panel.series
    }
    guarded = {one for one in parts if one in sensitive or parts[one] & sensitive}
    involved = sorted(guarded.union(*(parts[one] for one in guarded)), key=lambda one: len(parts[one]))
    left = {"cases": panel.counts.copy(), "deaths": panel.deaths.copy()}
    left |= {name: values.copy() for name, values in snapshot.measures.items()}
    for column, values in left.items():
        known = np.isfinite(values) & ~panel.not_reported
        # The cases of a series that none of its parts has. They too can be found by subtraction.
        own, small, places = np.zeros((3, *values.shape))
        for series in involved:
            row, rows = snapshot.rows[series], [snapshot.rows[one] for one in parts[series]]
            inside = snapshot.hierarchy.held(series, list(parts[series]), panel.months.asi8)
            own[row] = np.where(known[row], values[row] - (own[rows] * inside).sum(axis=0), 0)
            if series not in guarded:
                continue
            plain = ~(known[rows] & inside).any(axis=0)
            at_risk = known[row] & np.where(plain, series in sensitive, own[row] > 0)
            counts = np.where(at_risk, own[row], np.nan)[None]
            # Names that are merged may have been printed apart, or may be so again.
            if merged := snapshot.merged.get(series) if series in sensitive else None:
                apart = np.where(at_risk & plain, getattr(merged, column), np.nan)
                counts = np.vstack([apart, np.where(np.isnan(apart).all(axis=0), counts, np.nan)])
            hidden = counts < SMALLEST_SHOWN
            small[row], places[row] = counts.sum(axis=0, where=hidden), hidden.sum(axis=0)
            taken, number = (one[row] + (one[rows] * inside).sum(axis=0) for one in (small, places))
            shown, slack = _lowered(values[row], taken, number, own[row], plain)
            values[row] = np.where(known[row], shown, values[row])
            withheld[series, column] = Withheld(
                small[row] * plain, places[row] * plain, slack * known[row], bool(rows or merged)
            )
    believed, outlier = np.isfinite(panel.cases), snapshot.outlier.copy()
    for series in guarded:
        outlier[snapshot.rows[series]] &= withheld[series, "cases"].slack == 0
    panel = passed(
        panel,
        cases=np.where(believed, left["cases"], np.nan),
        floors=np.where(believed, np.nan, left["cases"]),
        deaths=left["deaths"],
        expected=np.full(believed.shape, np.nan),
    )
    measures = {name: left[name] for name in snapshot.measures}
    masked = passed(
        snapshot,
        panel=panel,
        outlier=outlier,
        measures=measures,
        merged={},
        nowcast=None,
        weeks=(),
        past=None,
    )
    return masked, withheld


def _lowered(
    values: np.ndarray, small: np.ndarray, places: np.ndarray, own: np.ndarray, plain: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A `plain` series keeps no share of its masked counts, since the sums that hold it pool them."""
    share, slack = pooled(small, places)
    share, slack = np.where(plain, 0, share), np.where(plain, (SMALLEST_SHOWN - 1) * places, slack)
    # A total well below its supposed parts does not hold them all, so subtracting them would give them away.
    apart = (own <= -SMALLEST_SHOWN) & (slack > 0)
    return np.where(apart, rounded_down(values), np.maximum(values - small + share, 0)), slack


def rounded_down(values: np.ndarray) -> np.ndarray:
    return values // SMALLEST_SHOWN * SMALLEST_SHOWN
