"""Estimates each disease's dependence from the errors already seen, shrunk towards the defaults."""

from functools import cache
from itertools import product

import numpy as np

from forecasting.data.panel import Panel
from forecasting.ensemble.members import FEWEST_FORECAST, Evidence
from forecasting.ensemble.weighting import past_blends
from forecasting.paths.dependence import Dependence, chance_share, month_correlation
from forecasting.quantiles import MEDIAN, NORMAL

# How many origins' worth of trust goes to the wider estimate: the default's for the panel, and the
# panel's for a disease. Origins are counted, not forecasts, since those of one origin err together.
PRIOR_ORIGINS = 12.0
# What all regions share is seen once per origin. With less trust, their sums scored worse.
PRIOR_ORIGINS_OF_REGIONS = 48.0
SHAPES = tuple(product(np.linspace(0.5, 1, 11).round(2), np.linspace(0.5, 0.98, 25).round(2)))
MOST_SHARED = 0.9


def estimate_dependence(known: Panel, evidence: Evidence) -> dict[str, Dependence]:
    """By disease. A total's errors repeat those of its parts, so they are left out."""
    quantiles = past_blends(evidence, np.ones(1))
    usable = np.isfinite(evidence.observed) & (quantiles[..., MEDIAN] >= np.log1p(FEWEST_FORECAST))
    usable &= ~known.is_total[:, None]
    scores, shared = np.zeros((2, *usable.shape))  # origin, series, horizon
    scores[usable] = _normal_scores(quantiles[usable], evidence.observed[usable])
    shared[usable] = np.sqrt(1 - chance_share(quantiles[usable]))
    names, diseases = np.unique([one.disease for one in known.series], return_inverse=True)
    places = np.unique([one.region for one in known.series], return_inverse=True)[1]
    groups = [diseases == number for number in range(len(names))]
    for rows in groups:  # ranges that were too wide or too narrow say nothing about correlation
        squares = (scores[:, rows] ** 2).sum()
        scores[:, rows] *= np.sqrt(usable[:, rows].sum() / squares) if squares else 0
    months = _between_months(scores, shared, groups)
    regions = _between_regions(scores, shared, groups)
    together = _between_diseases(scores, shared, groups, places)
    return {
        str(name): Dependence(*map(float, (*shape, round(region, 3), round(weight, 3))))
        for name, shape, region, weight in zip(names, months, regions, together, strict=True)
    }


def _normal_scores(quantiles: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """Where each outcome fell in its forecast, to the nearest levels. A tie takes the middle."""
    steps = np.concatenate([NORMAL[:1], NORMAL, NORMAL[-1:]])
    below, up_to = (quantiles < observed[:, None]).sum(axis=1), (quantiles <= observed[:, None]).sum(axis=1)
    return (steps[below] + steps[up_to + 1]) / 2


def _between_months(
    scores: np.ndarray, shared: np.ndarray, groups: list[np.ndarray]
) -> list[tuple[float, float]]:
    """The shape that is nearest to the shrunk correlations of each pair of horizons."""
    horizon, default = scores.shape[-1], Dependence()
    if horizon == 1:
        return [(default.lasting, default.persistence)] * len(groups)
    products = np.array([np.einsum("osa,osb->ab", scores[:, rows], scores[:, rows]) for rows in groups])
    # Each pair is scaled by its own variances, or a horizon with large errors would seem well correlated.
    squares = np.array([np.einsum("osa,osb->ab", scores[:, r] ** 2, shared[:, r] ** 2) for r in groups])
    origins = np.array([_origins(shared[:, rows]) * np.sqrt(rows.sum()) for rows in groups])
    prior = month_correlation(np.arange(1, horizon + 1), default.lasting, default.persistence)
    shrunk = _shrunk(products, np.sqrt(squares * squares.swapaxes(1, 2)), origins, prior)
    pairs = np.triu_indices(horizon, 1)
    misfit = ((shrunk[:, None, *pairs] - _shapes(horizon)[None, :, *pairs]) ** 2).sum(axis=-1)
    return [SHAPES[best] for best in misfit.argmin(axis=1)]


@cache
def _shapes(horizon: int) -> np.ndarray:
    return np.array([month_correlation(np.arange(1, horizon + 1), *shape) for shape in SHAPES])


def _between_regions(scores: np.ndarray, shared: np.ndarray, groups: list[np.ndarray]) -> np.ndarray:
    def pairs(values: np.ndarray) -> np.ndarray:
        return np.array(
            [(values[:, r].sum(axis=1) ** 2 - (values[:, r] ** 2).sum(axis=1)).sum() for r in groups]
        )

    origins = np.array([_origins(shared[:, rows]) for rows in groups])
    return _shrunk(
        pairs(scores), pairs(shared), origins, Dependence().regions, PRIOR_ORIGINS_OF_REGIONS
    ).clip(0, MOST_SHARED)


def _between_diseases(
    scores: np.ndarray, shared: np.ndarray, groups: list[np.ndarray], places: np.ndarray
) -> np.ndarray:
    """Each disease's weight, from its mean correlation with the others of the same region."""

    def pairs(values: np.ndarray) -> np.ndarray:
        whole = np.zeros((places.max() + 1, len(values), values.shape[-1]))
        np.add.at(whole, places, values.swapaxes(0, 1))
        with_others = (values * (whole[places].swapaxes(0, 1) - values)).sum(axis=(0, 2))
        return np.array([with_others[rows].sum() for rows in groups])

    origins = np.array([_origins(shared[:, rows]) for rows in groups])
    mean = _shrunk(pairs(scores), pairs(shared), origins, 0.0).clip(0)
    return (mean / np.sqrt(mean.mean() or 1)).clip(max=MOST_SHARED)


def _origins(shared: np.ndarray) -> float:
    """How many origins have errors; one counts in part while only some of its months are known."""
    return float(shared.any(axis=1).mean(axis=-1).sum())


def _shrunk(
    products: np.ndarray,
    scales: np.ndarray,
    origins: np.ndarray,
    default: np.ndarray | float,
    trust: float = PRIOR_ORIGINS,
) -> np.ndarray:
    """Each disease's ratio, shrunk towards the diseases' mean, and that towards the default."""
    seen = scales > 1e-6
    own = np.divide(products, scales, out=np.zeros(products.shape), where=seen).clip(-1, 1)
    weights = seen * origins.reshape(-1, *[1] * (products.ndim - 1))
    panel = ((weights * own).sum(axis=0) + trust * default) / (weights.sum(axis=0) + trust)
    return (weights * own + trust * panel) / (weights + trust)
