"""The 23 levels at which every forecast is given."""

from statistics import NormalDist

import numpy as np

LEVELS = np.array([0.01, 0.025, *(round(0.05 * k, 2) for k in range(1, 20)), 0.975, 0.99])
MEDIAN = 11
LOW, HIGH = 3, 19  # the ends of the 80% range
NORMAL = np.array([NormalDist().inv_cdf(level) for level in LEVELS])


def normal_quantiles(mean: np.ndarray, deviation: np.ndarray) -> np.ndarray:
    return np.asarray(mean)[..., None] + np.asarray(deviation)[..., None] * NORMAL


def farness(horizons: np.ndarray) -> np.ndarray:
    """From 0 for next month, which a wave under way decides, to 1 at half a year, which it seldom reaches."""
    return ((horizons - 1) / 5).clip(0, 1)


def wis(observed: np.ndarray, quantiles: np.ndarray, levels: np.ndarray = LEVELS) -> np.ndarray:
    """Weighted interval score: twice the mean pinball loss over the last axis."""
    error = observed[..., None] - quantiles
    weights = levels.astype(np.result_type(error, np.float32))  # or single precision would be widened
    return 2 * (error @ weights - np.minimum(error, 0).sum(axis=-1)) / len(levels)
