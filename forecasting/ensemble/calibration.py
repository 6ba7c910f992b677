"""The last steps on a blend's ranges: by its own past misses, by the series' record, and by its zeros."""

import numpy as np

from forecasting.data.panel import Panel
from forecasting.engine.origins import EVIDENCE_STRIDE
from forecasting.ensemble.members import FEWEST_FORECAST
from forecasting.ensemble.weighting import Kin, nearness
from forecasting.quantiles import LEVELS, MEDIAN, NORMAL, farness

TESTED = int(np.searchsorted(LEVELS, 0.2))  # outer levels are missed too seldom to show anything
STANDARD_ERRORS = 3
STRETCHES = 0.7, 1.6
ABOVE_THE_RECORD, RECORD_MARGIN = 0.5, 2  # of the distance on the log scale; in cases
LONG_RUN = 36  # months without a case


def calibrate(blended: np.ndarray, past: np.ndarray, observed: np.ndarray, kin: Kin) -> np.ndarray:
    """Stretches each side about the median. `past` holds the same blend at the earlier origins."""
    usable = np.isfinite(observed) & (past[..., MEDIAN] > np.log1p(FEWEST_FORECAST))
    below = _stretch(observed < past[..., TESTED], usable, kin)
    above = _stretch(observed > past[..., -1 - TESTED], usable, kin)
    median = blended[..., [MEDIAN]]
    return median + (blended - median) * np.where(NORMAL < 0, below[..., None], above[..., None])


def _stretch(missed: np.ndarray, usable: np.ndarray, kin: Kin) -> np.ndarray:
    """By series and horizon, from arrays by origin, series and horizon.

    A disease's regions are surprised together, so each origin gives one rate of misses. The rates' mean is
    heeded only beyond STANDARD_ERRORS, and then by the non-negative garrote (Breiman 1995).
    """
    horizons, due = np.arange(missed.shape[-1]) + 1, LEVELS[TESTED]
    near = nearness(len(horizons))
    # A total's errors count for itself alone.
    groups = np.unique(
        np.where(kin.is_total, -1 - np.arange(len(kin.diseases)), kin.diseases), return_inverse=True
    )[1]
    counts = np.zeros((2, groups.max() + 1, len(missed), len(horizons)))
    for total, marks in zip(counts, (missed & usable, usable), strict=True):
        np.add.at(total, groups, marks.swapaxes(0, 1))
    excess = counts[0] @ near / np.maximum(counts[1] @ near, 1e-9) - due
    weights = (counts[1] > 0) @ near / near.sum(axis=0)
    origins = np.maximum(weights.sum(axis=1), 1e-9)
    mean = (weights * excess).sum(axis=1) / origins
    # A few origins may agree by chance, so one with the spread of four forecasts is added.
    variance = ((weights * (excess - mean[:, None]) ** 2).sum(axis=1) + due * (1 - due) / 4) / (origins + 1)
    # Origins that are nearer to each other than to their targets meet the same wave.
    independent = origins * np.minimum(EVIDENCE_STRIDE / horizons.clip(max=12), 1)
    heeded = (1 - STANDARD_ERRORS**2 * variance / independent / np.maximum(mean**2, 1e-9)).clip(0)
    reached = np.interp(due + heeded * mean, LEVELS, NORMAL).clip(max=-0.05)
    return (NORMAL[TESTED] / reached).clip(*STRETCHES)[groups]


def tempered(logs: np.ndarray, known: Panel) -> np.ndarray:
    """Shortens what lies above the record, since a range on the log scale takes no notice of its cases."""
    record = np.log1p(np.nanmax(known.cases, axis=1) + RECORD_MARGIN)[:, None, None]
    edge = np.maximum(record, logs[..., [MEDIAN]])
    cut = ABOVE_THE_RECORD * farness(np.arange(logs.shape[1]) + 1)[:, None]
    return logs - cut * (logs - edge).clip(0)


def levels_with_cases(known: Panel) -> np.ndarray:
    """By series and level. After n months without a case, one in n + 2 may have any (Laplace's rule)."""
    since = ~np.logical_or.accumulate((known.counts > 0)[:, ::-1], axis=1)[:, ::-1]
    zeros = (since & (known.cases == 0)).sum(axis=1)[:, None]
    return (zeros < LONG_RUN) | (1 - 1 / (zeros + 2) < LEVELS)
