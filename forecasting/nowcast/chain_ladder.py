"""A chain ladder (Mack 1993, ASTIN Bulletin 23:213): how much a count of each age usually grows.

At each step, the growth at an age is

    g = (Σ w × change + k × g₀) / (Σ w × count before + k)

over the steps so far. The weight w fades with time and with the size of the count, and g₀ is a wider estimate
that is worth k cases (Bühlmann's credibility, 1967). The share that is in is 1 / Π (1 + g) over later ages.
Three memories are averaged, each with the weight (least recent error / its own)^SHARPNESS.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from forecasting.nowcast.triangle import Triangle

# Each memory counts by how well it has lately foretold the next step, so a new delay is soon followed.
HALF_LIVES = np.array([720.0, 180.0, 35.0])  # days
HANDICAPS = np.array([1.0, 1.08, 1.2])  # on their errors, since a short memory often leads by luck
JUDGED_OVER, SHARPNESS = 120.0, 8.0
SERIES_HALF_LIFE = 200.0
# Beyond this many cases a step counts by their root, or one epidemic would outweigh the year after it.
MANY_CASES = 20.0
# A step that brings more than all but this share of the others, by more than a few cases, is a backlog.
BACKLOG_SHARE, BACKLOG_CASES, BACKLOG_MULTIPLE = 0.08, 3.0, 1.5
# How many cases' worth of trust goes to the wider estimate.
PRIOR_OF_SOURCE, PRIOR_OF_DISEASE, PRIOR_OF_SERIES = 10.0, 10.0, 8.0


class Growth(NamedTuple):
    """By step and age, as shares of the count a step before; with the series first, where they differ."""

    rises: np.ndarray
    falls: np.ndarray


@dataclass(frozen=True)
class Shares:
    """Of a period's final count, what is still to be added and taken away. Series by step by age."""

    rises: np.ndarray
    falls: np.ndarray

    @classmethod
    def of(cls, growth: Growth) -> Self:
        factors = np.maximum(1 + growth.rises - growth.falls, 0.2)
        before = 1 / np.cumprod(factors[..., ::-1], axis=-1)[..., ::-1]

        def to_come(change: np.ndarray) -> np.ndarray:
            coming = change * before
            return np.cumsum(coming[..., ::-1], axis=-1)[..., ::-1] - coming

        return cls(to_come(growth.rises), to_come(growth.falls))

    @property
    def reported(self) -> np.ndarray:
        return np.maximum(1 - self.rises + self.falls, 1e-4)

    def later(self, steps: float) -> Self:
        """For counts that are looked at part of a step later than usual, or earlier."""

        def shifted(shares: np.ndarray) -> np.ndarray:
            following = np.pad(shares[..., 1:], ((0, 0), (0, 0), (0, 1)))
            decay = np.clip(following / np.maximum(shares, 1e-9), 0.1, 1)
            return np.minimum(shares * decay**steps, np.maximum(shares, 0.9))

        return type(self)(shifted(self.rises), shifted(self.falls))


def pooled_growth(triangle: Triangle, wider: Growth | None = None) -> Growth:
    """Of the sum of the series. `wider` is that of the whole source, on which a rare disease leans."""
    before = np.nansum(triangle.before, axis=0, dtype=float)
    before[:, 0] = 0
    found = []
    for side, changes in enumerate((triangle.rises, triangle.falls)):
        change = np.nansum(changes, axis=0, dtype=float)
        change[:, 0] = 0  # nothing grows into the first age
        change = _without_backlogs(change, before)
        prior = (PRIOR_OF_SOURCE, wider[side]) if wider else (0.5, np.zeros(change.shape))
        found.append(_best_memory(change, before, triangle.days, *prior))
    return Growth(*found)


def series_growth(triangle: Triangle, pooled: Growth) -> Growth:
    """Each series keeps the pool's changes over time, and is faster or slower as its own past shows."""
    before = np.nan_to_num(triangle.before)
    total = before.sum(axis=0)
    found = []
    for changes, usual in zip((triangle.rises, triangle.falls), pooled, strict=True):
        changes = np.nan_to_num(changes)
        changes[..., 0] = 0
        pool = changes.sum(axis=0)
        # Against what the pool really did at each step, and without its backlogs.
        kept = _without_backlogs(pool, total) / np.maximum(pool, 1e-9)
        due = before * (pool * kept / np.maximum(total, 1e-9)).astype(np.float32)
        own, due = (remembered(one, SERIES_HALF_LIFE / triangle.days) for one in (changes * kept, due))
        # Late reports come in clumps, so even many of them say little.
        trust = 1 / np.sqrt(1 + due / PRIOR_OF_SERIES)
        own, due = own * trust, due * trust
        overall = (own.sum(axis=-1) + PRIOR_OF_DISEASE) / (due.sum(axis=-1) + PRIOR_OF_DISEASE)
        found.append(usual * (own + PRIOR_OF_SERIES * overall[..., None]) / (due + PRIOR_OF_SERIES))
    return Growth(*found)


def remembered(values: np.ndarray, half_life: float) -> np.ndarray:
    """Running sums over the steps, which are the last axis but one, in which the old fades."""
    sums, fading = values.copy(), 0.5 ** (1 / half_life)
    for step in range(1, values.shape[-2]):
        sums[..., step, :] += fading * sums[..., step - 1, :]
    return sums


def _without_backlogs(change: np.ndarray, before: np.ndarray) -> np.ndarray:
    ratios = np.sort(np.where(before > 0, change / np.maximum(before, 1e-9), 0), axis=0)[::-1]
    steps = (before > 0).sum(axis=0)
    rank = np.minimum(np.ceil(BACKLOG_SHARE * steps), np.maximum(steps - 1, 0)).astype(int)
    limit = BACKLOG_MULTIPLE * ratios[rank, np.arange(len(rank))] * before + BACKLOG_CASES
    # Where nothing had come yet, there is no ratio to be out of line.
    return np.where(before > 0, np.minimum(change, limit), change)


def _best_memory(
    change: np.ndarray, before: np.ndarray, days: float, trust: float, wider: np.ndarray
) -> np.ndarray:
    weight = 1 / np.sqrt(1 + before / MANY_CASES)
    estimate, estimates = wider, []
    for half_life in HALF_LIVES:
        added, base = (remembered(one * weight, half_life / days) for one in (change, before))
        estimate = (added + trust * estimate) / (base + trust)
        estimates.append(estimate)
        trust = PRIOR_OF_SOURCE
    candidates = np.stack(estimates)
    foretold = (np.pad(candidates[:, :-1], ((0, 0), (1, 0), (0, 0))) * before).sum(axis=-1, keepdims=True)
    came = change.sum(axis=-1, keepdims=True)
    misses = np.abs(np.sqrt(foretold + 1) - np.sqrt(came + 1)) / (came + 1) ** 0.25
    losses = (remembered(misses, JUDGED_OVER / days) + 1e-3) * HANDICAPS[:, None, None]
    weights = (losses.min(axis=0) / losses) ** SHARPNESS
    return (weights * candidates).sum(axis=0) / weights.sum(axis=0)
