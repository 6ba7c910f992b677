"""Means over a series' own past, and over a group of series."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

LEAST_WEIGHT = 1e-12  # smaller weights become denormal numbers, which are slow


def running_mean(
    values: np.ndarray, memory: float, prior: float = 0.0, prior_weight: float = 1e-9, every: int = 1
) -> np.ndarray:
    """The exponentially weighted mean up to each month, skipping NaN."""
    total = running_sum(values, memory, every) + prior * prior_weight
    return total / (running_sum(np.isfinite(values), memory, every) + prior_weight)


def running_sum(values: np.ndarray, memory: float, every: int = 1) -> np.ndarray:
    """Along the months. With `every` at 12 it sums each calendar month apart, and `memory` is a year's."""
    months = values.shape[1]
    turns, between = np.divmod(np.arange(months), every)
    fading = memory**turns * (between == 0)
    padded = np.concatenate([np.zeros(months - 1), fading * (fading > LEAST_WEIGHT)], dtype=np.float32)
    kernel = sliding_window_view(padded, months)[::-1].copy()
    return np.moveaxis(np.tensordot(zero_filled(values), kernel, (1, 0)), -1, 1)


def group_mean(values: np.ndarray, groups: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each series, the weighted mean over its group, itself included; its own if that has no weight."""
    means, values = group_means(values, groups, weights)[groups], zero_filled(values)
    return np.where(np.isnan(means), values, means)


def group_means(values: np.ndarray, groups: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """With a row for each group; NaN where it has no weight."""
    weights = weights.reshape(weights.shape + (1,) * (values.ndim - weights.ndim)).astype(np.float32)
    total = _totals(weights, groups)
    return _totals(zero_filled(values) * weights, groups) / np.where(
        total > 0, np.maximum(total, 1e-9), np.nan
    )


def group_sum(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    return _totals(zero_filled(values), groups)[groups]


def earlier(values: np.ndarray, months: int) -> np.ndarray:
    """In each month, the value of so many months before; NaN where there is none."""
    moved = np.full(values.shape, np.nan, np.result_type(values, np.float32))
    moved[:, months:] = values[:, : max(values.shape[1] - months, 0)]
    return moved


def zero_filled(values: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(values), values, 0).astype(np.float32, copy=False)


def _totals(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    from scipy.sparse import csr_array

    members = csr_array((np.ones(len(groups), np.float32), (groups, np.arange(len(groups)))))
    return (members @ values.reshape(len(values), -1)).reshape(-1, *values.shape[1:])
