"""Means over the series that have moved most like each one. They stand in for a map, which models lack."""

from collections.abc import Iterator, Sequence

import numpy as np

from forecasting.pooled.averages import earlier, zero_filled

JUDGED_MONTHS = 96
JUDGED_EVERY = 12
# A series whose correlation is higher by 0.1 counts about twice as much.
PULL_PER_CORRELATION = 7.0
MOST_CANDIDATES = 500  # in a larger group only the largest series are compared with, to bound the work


def neighbours_excess(
    observed: np.ndarray, groups: np.ndarray, weight: np.ndarray, layers: Sequence[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """How far the mean over the rest of its group lies above each series, and the mean correlation with them.

    `layers` are series by month, and are stacked on a third axis. Without neighbours, both results are zero.
    """
    depth = np.dstack([one[:1] for one in layers]).shape[-1]
    excess, likeness = np.zeros((*observed.shape, depth), np.float32), np.zeros(observed.shape, np.float32)
    # Over three months, so that waves and seasons count for more than noise or trend.
    moves = zero_filled(observed - earlier(observed, 3))
    for group in np.flatnonzero(np.bincount(groups) > 1):
        rows = np.flatnonzero(groups == group)
        values = np.dstack([one[rows] for one in layers])
        for months, others, correlation in _correlations(moves[rows], weight[rows]):
            pull = np.exp(PULL_PER_CORRELATION * (correlation - 1)) * (
                np.arange(len(rows))[:, None] != others
            )
            present = weight[rows[others], months].astype(np.float32)
            total = pull @ present
            found = total > 0
            total[~found] = 1
            mean = np.tensordot(pull, values[others, months] * present[..., None], 1) / total[..., None]
            excess[rows, months] = np.where(found[..., None], mean - values[:, months], 0)
            likeness[rows, months] = (pull * correlation) @ present / total
    return excess, likeness


def _correlations(moves: np.ndarray, weight: np.ndarray) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
    """For each year, the candidates and every series' correlation with them in the years before."""
    for first in range(0, moves.shape[1], JUDGED_EVERY):
        past = moves[:, max(first + 1 - JUDGED_MONTHS, 0) : first + 1]
        unit = past / np.sqrt((past**2).sum(axis=1, keepdims=True) + 0.1)
        others = np.argsort(-weight[:, first], kind="stable")[:MOST_CANDIDATES]
        yield slice(first, first + JUDGED_EVERY), others, unit @ unit[others].T
