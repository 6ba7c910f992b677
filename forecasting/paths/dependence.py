"""How the errors of forecasts go together: between months, between regions and between diseases."""

from dataclasses import dataclass

import numpy as np

from forecasting.quantiles import HIGH, LOW, MEDIAN, NORMAL

# Neighbouring months go together less at short horizons, where less of the error has built up.
EARLY_STRETCH = 2.0
MOST_CHANCE = 0.5


@dataclass(frozen=True)
class Dependence:
    """Of one disease's errors, as normal scores and apart from the chance in small counts.

    The defaults are round figures from the middle of the benchmark's panels.
    """

    lasting: float = 0.9  # the share of the variance that carries over into other months
    persistence: float = 0.9  # how much of that is left a month later
    regions: float = 0.4  # the correlation between two regions
    diseases: float = 0.0  # the weight of what all diseases share; two correlate by the product of theirs


def month_correlation(horizons: np.ndarray, lasting: float, persistence: float) -> np.ndarray:
    position = horizons + EARLY_STRETCH * np.log(np.maximum(horizons, 1))
    apart = np.abs(position[:, None] - position)
    return np.where(apart > 0, lasting * persistence**apart, 1.0)


def log_spread(log_quantiles: np.ndarray) -> np.ndarray:
    """The standard deviation of a normal distribution with the same 80% range."""
    return (log_quantiles[..., HIGH] - log_quantiles[..., LOW]) / (NORMAL[HIGH] - NORMAL[LOW])


def chance_share(log_quantiles: np.ndarray) -> np.ndarray:
    """The share of a forecast's variance that is Poisson noise, which goes together with nothing."""
    noise = np.exp(-log_quantiles[..., MEDIAN])
    return np.minimum(noise / np.maximum(log_spread(log_quantiles) ** 2, noise), MOST_CHANCE)
