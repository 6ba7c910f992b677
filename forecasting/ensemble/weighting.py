"""What past errors say of each member's weight."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from forecasting.ensemble.members import Evidence
from forecasting.quantiles import wis

# How many forecasts' worth of trust goes to the wider estimate: the member's handicap for the panel,
# the panel's for a disease, and the disease's for a series.
PRIOR_FORECASTS = (20.0, 150.0, 150.0)
HORIZON_REACH = 3.0


class Kin(NamedTuple):
    """By series: its disease's number, and whether it is a total, whose errors count for itself alone."""

    diseases: np.ndarray
    is_total: np.ndarray


def nearness(horizon: int) -> np.ndarray:
    """Horizon by horizon: how much the errors of one say about another."""
    horizons = np.arange(horizon)
    return np.exp(-np.abs(horizons[:, None] - horizons) / HORIZON_REACH)


def shrunk_mean(values: np.ndarray, scales: np.ndarray, kin: Kin, prior_mean: float) -> np.ndarray:
    """The sum of `values` over that of `scales`, by series and horizon. Both are origin, series, horizon."""
    scored, near = np.isfinite(values), nearness(values.shape[-1])
    sums = np.stack(
        [np.where(scored, x, 0).sum(axis=0) @ near for x in (values, scales, np.ones(values.shape))]
    )
    estimate = np.full(values.shape[1:], prior_mean)
    shared = sums * ~kin.is_total[:, None]
    groupings = np.zeros_like(kin.diseases), kin.diseases, np.arange(len(kin.diseases))
    for groups, evidence, prior in zip(groupings, (shared, shared, sums), PRIOR_FORECASTS, strict=True):
        pooled = np.zeros_like(sums)
        np.add.at(pooled.swapaxes(0, 1), groups, evidence.swapaxes(0, 1))
        value, scale, count = pooled[:, groups]
        own = np.divide(value, scale, out=estimate.copy(), where=scale > 1e-9)
        estimate += (own - estimate) * count / (count + prior)
    return estimate


# A member whose loss is 5% above another's gets about half its weight.
WEIGHT_PER_LOSS = 14.0


def member_skill(evidence: Evidence, kin: Kin, handicaps: Sequence[float]) -> np.ndarray:
    """Unnormalised weights by series, horizon and member. Without evidence, the handicaps decide."""
    loss = np.array(list(map(wis, evidence.observed[..., None], evidence.quantiles)))
    scored = np.isfinite(loss)
    mean_loss = np.where(scored, loss, 0).sum(axis=-1) / np.maximum(scored.sum(axis=-1), 1)
    mean_loss[scored.sum(axis=-1) < 2] = np.nan  # a member alone shows nothing about the others
    excess = [
        shrunk_mean(loss[..., member] - mean_loss, mean_loss, kin, handicap)
        for member, handicap in enumerate(handicaps)
    ]
    return np.exp(-WEIGHT_PER_LOSS * np.stack(excess, axis=-1))


def normalise(skill: np.ndarray, quantiles: np.ndarray) -> np.ndarray:
    """Weights that add up to 1 over the members that have a forecast; NaN if none has."""
    present = np.where(np.isfinite(quantiles[..., 0]), skill, 0)
    total = present.sum(axis=-1, keepdims=True)
    return present / np.where(total > 0, total, np.nan)


def blend(quantiles: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Over the members of one origin."""
    present = np.where(np.isnan(quantiles[..., :1]), 0, quantiles)
    return (weights[..., None, :].astype(present.dtype) @ present)[..., 0, :]


def past_blends(evidence: Evidence, skill: np.ndarray) -> np.ndarray:
    """By origin, series, horizon and level."""
    return np.array([blend(one, normalise(skill, one)) for one in evidence.quantiles])
