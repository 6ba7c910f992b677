"""How far the cases still to come lie from those expected, as earlier steps showed.

The errors of replayed nowcasts are fitted by negative binomials, as by Wolffram et al. (2023, PLOS
Computational Biology 19:e1011394), here as a mixture of two and with a prior.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from forecasting.quantiles import LEVELS, MEDIAN

# Logarithms of the clumping and the spread, before any step is known; and how sure each is.
PRIOR, PRIOR_DEVIATION = np.log([0.2, 0.25]), np.array([1.0, 0.6])
MOST_REPLAYS = 1500
# A usual part and a wide one, since backlogs come now and then.
WIDTHS, CHANCES = np.array([0.75, 2.6]), np.array([0.88, 0.12])


@dataclass(frozen=True)
class Spread:
    """A mixture of two negative binomials, each with the variance mean (1 + clumping) + (spread mean)²."""

    clumping: float
    spread: float

    @classmethod
    def fit(cls, expected: np.ndarray, came: np.ndarray, weights: np.ndarray) -> Self:
        from scipy import special
        from scipy.optimize import minimize

        used = np.flatnonzero((expected > 1e-3) & (weights > 0) & np.isfinite(came))
        stride = len(used) // MOST_REPLAYS + 1
        used = used[::stride]
        expected, came, weights = expected[used], came[used], stride * weights[used]

        def loss(logs: np.ndarray) -> float:
            size, chance = cls(*np.exp(logs))._parts(expected)
            ways = special.gammaln(came + size) - special.gammaln(size)
            each = ways + size * np.log(chance) + came * np.log1p(-chance) + np.log(CHANCES)[:, None]
            return (((logs - PRIOR) / PRIOR_DEVIATION) ** 2).sum() / 2 - weights @ np.logaddexp(*each)

        bounds = [(centre - 3, centre + 3) for centre in PRIOR]
        found = minimize(
            loss, PRIOR, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-9, "gtol": 1e-2, "eps": 1e-6}
        )
        return cls(*np.exp(found.x))

    def quantiles(self, expected: np.ndarray) -> np.ndarray:
        """Series by level, in whole cases."""
        from scipy import special

        found = np.zeros((len(expected), len(LEVELS)))
        some = expected > 1 - LEVELS[-1]
        size, chance = self._parts(expected[some])
        low = np.full((some.sum(), len(LEVELS)), -1.0)
        high = low + np.ceil(expected[some, None] * (3 + 12 * self.spread) + 20 * (1 + self.clumping))
        while (high - low > 1).any():  # bisection
            cells = rows, levels = np.nonzero(high - low > 1)
            middle = (low[cells] + high[cells]) // 2
            reached = CHANCES @ special.betainc(size[:, rows], middle + 1, chance[:, rows]) >= LEVELS[levels]
            low[cells], high[cells] = (
                np.where(reached, low[cells], middle),
                np.where(reached, middle, high[cells]),
            )
        found[some] = high
        return found

    def _parts(self, mean: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        excess = WIDTHS[:, None] ** 2 * (self.clumping + self.spread**2 * mean)
        return mean / excess, 1 / (1 + excess)


def summed(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Quantiles of the sum of two independent amounts. It is exact for normal ones, and keeps their skew."""
    centres = first[..., [MEDIAN]], second[..., [MEDIAN]]
    distance = np.hypot(first - centres[0], second - centres[1])
    return sum(centres) + np.sign(LEVELS - 0.5) * distance
