"""Each period's likely final count, from what it has so far and from the periods before it.

A local level model (Durbin and Koopman 2012, chapter 2), with p the share of the period that is in:

    level = level before × the pool's change + drift
    count so far = p × level + Poisson noise + p (1 - p) × level × a change of pace
"""

import numpy as np

# Of a logarithm: how far a level wanders in a week, and how far the pace of reporting does.
WEEKLY_DRIFT, PACE = 0.2, 0.45
FEWEST_CASES = 0.1  # a week; zeros so far do not rule out a case
LEAST_LEVEL = 0.2  # of those
TREND_CASES = 5  # added to both levels, so that a few cases make no trend


def final_levels(
    seen: np.ndarray, reported: np.ndarray, days: float, pooled: np.ndarray | None = None
) -> np.ndarray:
    """A Kalman filter from the oldest period to the newest. Arrays are series by step by age.

    Where most is in, this is the count over its share. Where little is, it is the level before, moved
    as `pooled`, the level of all regions, moves.
    """
    known, seen = np.isfinite(seen), np.nan_to_num(seen)
    floor, drift = FEWEST_CASES * days / 7, WEEKLY_DRIFT**2 * days / 7
    level = (seen / reported)[..., -1]
    level_variance = np.where(known[..., -1], level + floor, 1e12)
    levels = np.empty(seen.shape, np.float32)
    levels[..., -1] = level
    for age in range(seen.shape[-1] - 2, -1, -1):
        count, share = seen[..., age], reported[..., age]
        if pooled is not None:
            level = level * (pooled[..., age] + TREND_CASES) / (pooled[..., age + 1] + TREND_CASES)
        size = np.maximum(level, (level + count) / (1 + share)) + floor
        level_variance = level_variance + drift * size**2
        pace = (PACE * size * share * (1 - share)) ** 2
        variance = share**2 * level_variance + pace + size * share
        residual = known[..., age] * (count - share * level) / variance
        # Reports that came sooner than usual leave fewer to come.
        sooner = pace / np.maximum(np.abs(1 - share), 1e-3)
        levels[..., age] = level + np.maximum(share * level_variance - sooner, 0) * residual
        level = level + share * level_variance * residual
        level_variance = level_variance * (1 - known[..., age] * share**2 * level_variance / variance)
    return levels.clip(0) + floor * LEAST_LEVEL
