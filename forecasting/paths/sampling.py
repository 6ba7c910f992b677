"""Draws one series' cases so that they have its quantiles, and go together with other series' draws."""

import hashlib
from functools import cache

import numpy as np
import pandas as pd

from forecasting.data.panel import Series
from forecasting.paths.dependence import Dependence, chance_share, month_correlation
from forecasting.quantiles import LEVELS

PATHS = 500
PATHS_WITH_A_CASE = 2  # in any coming month. They lie beyond the highest level, which may be zero.
# The path of each rank takes its value at this place among the 23 levels. The ranks on both sides of a
# level take the level's own value, so that every definition of a sample's quantile gives it back.
_SHARES = (np.arange(PATHS) + 0.5) / PATHS
_NEAREST = LEVELS[np.abs(_SHARES[:, None] - LEVELS).argmin(axis=1)]
_SHARES = np.where(np.abs(_SHARES - _NEAREST) < 1.01 / PATHS, _NEAREST, _SHARES)
_BELOW = (np.searchsorted(LEVELS, _SHARES) - 1).clip(0, len(LEVELS) - 2)
_BEYOND = (_SHARES - LEVELS[_BELOW]).clip(0) / np.diff(LEVELS)[_BELOW]
_AT_LEVELS = np.ceil((LEVELS * PATHS).round(6)).astype(int) - 1


def quantiles_of(draws: np.ndarray) -> np.ndarray:
    """Over the last axis. Each is one of the draws, and so a whole number."""
    return np.sort(draws, axis=-1)[..., _AT_LEVELS]


def ordered_cases(quantiles: np.ndarray) -> np.ndarray:
    """One whole number for each path, rising. The last slope carries on; the lowest level may be a floor."""
    low, high = quantiles[..., _BELOW], quantiles[..., _BELOW + 1]
    return (low + _BEYOND * (high - low)).round()


class Sampler:
    """A Gaussian copula. Its noise is seeded by origin and name, so no series' draws depend on another's."""

    def __init__(self, origin: pd.Period, horizon: int, months_back: int) -> None:
        self._origin = origin
        # The future comes first, so that its draws are the same however many past months are drawn.
        self._horizons = np.concatenate([np.arange(1, horizon + 1), -np.arange(months_back)])
        self._shared = cache(self._noise)
        self._mixing = cache(self._month_mixing)

    def draw(
        self, series: Series, dependence: Dependence, horizons: np.ndarray, quantiles: np.ndarray
    ) -> np.ndarray:
        """Horizon by path."""
        places = (horizons[:, None] == self._horizons).argmax(axis=1)
        months = int(places.max()) + 1
        everywhere = _mixed(
            self._shared(("all",)), self._shared(("disease", series.disease)), dependence.diseases, months
        )
        own = self._noise(("series", *series), months)
        here = _mixed(self._shared(("region", series.region)), own, dependence.diseases, months)
        shocks = _mixed(everywhere, here, np.sqrt(dependence.regions), months)
        scores = self._mixing(dependence.lasting, dependence.persistence)[places, :months] @ shocks
        chance = chance_share(np.log1p(quantiles))[:, None]
        scores = (
            np.sqrt(1 - chance) * scores + np.sqrt(chance) * self._noise(("chance", *series), months)[places]
        )
        cases = np.empty(scores.shape)
        ordered = ordered_cases(quantiles)
        ordered[horizons > 0, -PATHS_WITH_A_CASE:] = ordered[horizons > 0, -PATHS_WITH_A_CASE:].clip(1)
        np.put_along_axis(cases, scores.argsort(axis=1), ordered, axis=1)
        return cases

    def lots(self, series: Series, *shape: int) -> np.ndarray:
        """Numbers from 0 to 1 for each path, which settle ties and fractions."""
        return self._random(("lots", *series)).random((*shape, PATHS), np.float32)

    def _noise(self, name: tuple[str, ...], months: int | None = None) -> np.ndarray:
        return self._random(name).standard_normal((months or len(self._horizons), PATHS))

    def _random(self, name: tuple[str, ...]) -> np.random.Generator:
        seed = hashlib.sha256(repr((self._origin.ordinal, *map(str, name))).encode()).digest()
        return np.random.default_rng(int.from_bytes(seed))

    def _month_mixing(self, lasting: float, persistence: float) -> np.ndarray:
        return np.linalg.cholesky(month_correlation(self._horizons, lasting, persistence))


def _mixed(shared: np.ndarray, own: np.ndarray, weight: float, months: int) -> np.ndarray:
    return weight * shared[:months] + np.sqrt(1 - weight**2) * own[:months]
