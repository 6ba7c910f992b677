"""Farrington flexible (Noufaily et al. 2012) for monthly counts, fitted to many baselines at once."""

import numpy as np

# Five years and a month back, without the last six months, in which an outbreak may have begun.
LAGS = np.arange(61, 6, -1)
# Level 0 is the three months around the one assessed; the nine between make three more.
_SEASONS = np.eye(4)[(LAGS + 1) % 12 // 3]
_WITH_TREND = np.column_stack([_SEASONS, -LAGS / 12])
OUTBREAK_RESIDUAL = 2.58
FEWEST_MONTHS, FEWEST_IN_SEASON, FEWEST_FOR_TREND = 18, 4, 30
FITS_AT_ONCE = 2000  # few enough to stay in the processor's cache


def seasonal_limits(counts: np.ndarray, wanted: np.ndarray, alpha: float) -> tuple[np.ndarray, np.ndarray]:
    """Expected counts and limits, by series and month; NaN where not wanted, which may be past the counts."""
    rows, columns = np.nonzero(wanted)
    padded = np.pad(counts, ((0, 0), (LAGS[0], wanted.shape[1] - counts.shape[1])), constant_values=np.nan)
    expected, upper = np.full((2, *wanted.shape), np.nan)
    for first in range(0, len(rows), FITS_AT_ONCE):
        row, column = rows[first : first + FITS_AT_ONCE], columns[first : first + FITS_AT_ONCE]
        baselines = padded[row[:, None], column[:, None] + LAGS[0] - LAGS]
        expected[row, column], upper[row, column] = farrington(baselines, alpha)
    return expected, upper


def farrington(baselines: np.ndarray, alpha: float) -> tuple[np.ndarray, np.ndarray]:
    """The expected count and upper limit for each row of counts at LAGS; NaN where too few are known."""
    from scipy.special import nbdtrik  # slow to import, and most commands judge no counts

    known = np.isfinite(baselines)
    months = known.sum(axis=1)
    enough = (months >= FEWEST_MONTHS) & (known @ _SEASONS[:, 0] >= FEWEST_IN_SEASON)
    counts = np.nan_to_num(baselines)
    expected, dispersion = np.full((2, len(counts)), np.nan)

    without_cases = enough & ~counts.any(axis=1)  # their fit would only creep towards zero
    expected[without_cases], dispersion[without_cases] = 0, 1
    rows = enough & ~without_cases & (months >= FEWEST_FOR_TREND)
    expected[rows], dispersion[rows] = _fit_twice(_WITH_TREND, counts[rows], known[rows])
    rows = enough & ~(expected <= counts.max(axis=1))
    expected[rows], dispersion[rows] = _fit_twice(_SEASONS, counts[rows], known[rows])

    # As the dispersion nears 1 the negative binomial becomes Poisson.
    excess = np.maximum(dispersion - 1, 1e-6)
    return expected, np.ceil(nbdtrik(1 - alpha, np.maximum(expected, 1e-9) / excess, 1 / (1 + excess)))


def _fit_twice(design: np.ndarray, counts: np.ndarray, known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Fit, weigh down the baseline's own outbreaks, and fit again."""
    weights = known.astype(float)
    _, mean, dispersion = _fit(design, counts, weights, counts + 0.1)
    inverse = np.linalg.inv(_information(design, weights * mean))
    leverage = weights * mean * (inverse.reshape(-1, design.shape[1] ** 2) @ _products(design).T)
    anscombe = 1.5 * (counts ** (2 / 3) * mean ** (-1 / 6) - np.sqrt(mean))
    residuals = anscombe / np.sqrt(dispersion[:, None] * np.maximum(1 - leverage, 1e-9))
    weights /= np.where(residuals > OUTBREAK_RESIDUAL, residuals**2, 1)
    weights *= (known.sum(axis=1) / weights.sum(axis=1))[:, None]
    expected, _, dispersion = _fit(design, counts, weights, mean)
    return expected, dispersion


def _fit(
    design: np.ndarray, counts: np.ndarray, weights: np.ndarray, start: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Quasi-Poisson regression: the prediction (NaN without convergence), fitted means and dispersion."""
    mean, log_mean = start.copy(), np.log(start)
    saturated = (weights * counts * (np.log(counts + (counts == 0)) - 1)).sum(axis=1)
    level, deviance = np.zeros(len(counts)), np.full(len(counts), np.inf)
    rows = np.arange(len(counts))
    for _ in range(30):
        y, mu, weight = counts[rows], mean[rows], weights[rows]
        working = (weight * (mu * log_mean[rows] + y - mu)) @ design
        coefficients = np.linalg.solve(_information(design, weight * mu), working[..., None])[..., 0]
        log_mu = log_mean[rows] = np.clip(coefficients @ design.T, -30, 30)
        mu = mean[rows] = np.exp(log_mu)
        level[rows] = coefficients[:, 0]
        previous = deviance[rows]
        deviance[rows] = 2 * (saturated[rows] + (weight * (mu - y * log_mu)).sum(axis=1))
        rows = rows[np.abs(deviance[rows] - previous) > 1e-8 * (deviance[rows] + 0.1)]
        if not len(rows):
            break
    level[rows] = np.nan
    freedom = (weights > 0).sum(axis=1) - design.shape[1]
    dispersion = (weights * (counts - mean) ** 2 / mean).sum(axis=1) / freedom
    return np.exp(np.minimum(level, 30)), mean, np.maximum(dispersion, 1)


def _information(design: np.ndarray, weights: np.ndarray) -> np.ndarray:
    # The small ridge keeps a season without counts from making the matrix singular.
    size = design.shape[1]
    return (weights @ _products(design)).reshape(-1, size, size) + 1e-10 * np.eye(size)


def _products(design: np.ndarray) -> np.ndarray:
    """For each month, those of every pair of its terms."""
    return (design[:, :, None] * design[:, None]).reshape(len(design), -1)
