"""A second opinion beside the networks: once today's wave has faded, each year is a fresh draw.

With y = log(1 + cases), a month h steps ahead is normal with

    mean      m + ρ^h (y_now - m_now)
    variance  s² (1 + 1/n) (1 - ρ^2h)

m and s² are the weighted mean and variance of that calendar month over n years. A disease's regions share ρ,
and how fast old years lose their weight. Freitas et al. (2025, Infectious Disease Modelling 10:1479) forecast
dengue seasons from independent years likewise.
"""

import numpy as np

from forecasting.data.months import at
from forecasting.data.panel import Panel
from forecasting.models.base import NotApplicableError, PooledModel, Prediction
from forecasting.quantiles import farness, normal_quantiles

YEARS, FEWEST_YEARS = 10, 3
MEMORIES = np.array([1.0, 0.7, 0.4])  # each year's weight, as a share of the next one's
WEIGHT_PER_ERROR = 10  # a memory whose errors are 7% larger counts half
USUAL_PERSISTENCE, MEASURED_AT = 0.95, 3  # a month; it is measured over three, where noise matters less
# A month's variance is shrunk towards its neighbours', towards the series' own, and that towards a usual one.
NEIGHBOURS, SERIES_YEARS, USUAL_VARIANCE = 0.7, 6, 0.25


class SeasonalPooled(PooledModel):
    """The usual season of the last ten years, towards which the latest count fades."""

    @property
    def is_quick(self) -> bool:
        return True

    @property
    def handicap(self) -> float:
        return 0.08

    def say(self, horizons: np.ndarray) -> np.ndarray:
        # It expects every rise to fade, which is wrong just when the next months matter most.
        return farness(horizons).clip(0.01)

    def predict(self, panel: Panel, steps: int) -> list[Prediction | NotApplicableError]:
        logs = np.log1p(panel.usual_cases)
        # Series by year by month, ending with each series' last count.
        columns = logs.shape[1] - 12 * YEARS + np.arange(12 * YEARS)
        months = np.empty((len(logs), 12 * YEARS))
        for late in np.unique(panel.months_late):
            months[panel.months_late == late] = at(logs[panel.months_late == late], columns - late)
        years = months.reshape(len(logs), YEARS, 12)
        pool = _Pool(panel.disease_numbers, ~panel.repeats("region"))

        weights = np.isfinite(years) * pool.memory(years)[:, None, None] ** np.arange(YEARS)[::-1, None]
        total = np.maximum(weights.sum(axis=1), 1e-12)
        means = (weights * np.nan_to_num(years)).sum(axis=1) / total
        residuals = np.nan_to_num(years - means[:, None])
        variances = _variances(residuals, weights / total[:, None])

        ahead = np.arange(steps) % 12
        left = pool.persistence(residuals.reshape(len(logs), -1))[:, None] ** np.arange(1, steps + 1)
        level = means.mean(axis=1, keepdims=True)
        parts = {
            "baseline": np.repeat(level, steps, axis=1),
            "season": means[:, ahead] - level,
            "recent_cases": left * residuals[:, -1, -1:],
        }
        quantiles = normal_quantiles(
            np.sum(list(parts.values()), axis=0), np.sqrt(variances[:, ahead] * (1 - left**2))
        )
        enough = np.isfinite(years).sum(axis=1).min(axis=1) >= FEWEST_YEARS
        short = NotApplicableError(f"Needs {FEWEST_YEARS} counts for each month of the year.")
        return [
            Prediction.of_row(quantiles, parts, row) if enough[row] else short for row in range(len(logs))
        ]


class _Pool:
    """What a disease's series say together. A total of regions has a say only in its own."""

    def __init__(self, diseases: np.ndarray, teaches: np.ndarray) -> None:
        self.diseases, self.teaches = diseases, teaches

    def sum(self, values: np.ndarray) -> np.ndarray:
        shared = np.bincount(self.diseases, values * self.teaches)[self.diseases]
        return shared + values * ~self.teaches + 1e-6

    def memory(self, years: np.ndarray) -> np.ndarray:
        """By series, from how well earlier years foretold each later one. A drifting level makes it short."""
        back, errors = np.arange(YEARS)[:, None] - np.arange(YEARS), []
        for memory in MEMORIES:
            fading = np.where(back > 0, memory ** back.clip(0), 0)
            weights = fading @ np.isfinite(years)
            foretold = fading @ np.nan_to_num(years) / np.where(weights > 0, weights, np.nan)
            errors.append(self.sum(np.nansum(np.abs(years - foretold)[:, 2:], axis=(1, 2))))
        shares = (np.min(errors, axis=0) / errors) ** WEIGHT_PER_ERROR
        return MEMORIES @ shares / shares.sum(axis=0)

    def persistence(self, residuals: np.ndarray) -> np.ndarray:
        products = (residuals[:, MEASURED_AT:] * residuals[:, :-MEASURED_AT]).sum(axis=1)
        correlation = (self.sum(products) / self.sum((residuals**2).sum(axis=1))).clip(0.01, 0.99)
        return np.sqrt(correlation ** (1 / MEASURED_AT) * USUAL_PERSISTENCE)


def _variances(residuals: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """By series and month, of a new year about the mean. Each month's `weights` add up to 1."""
    years = 1 / np.maximum((weights**2).sum(axis=1), 1 / YEARS)
    squares, freedom = (weights * residuals**2).sum(axis=1) * years, years - 1
    own = (squares.sum(axis=1) + USUAL_VARIANCE) / (freedom.sum(axis=1) + 1)

    def with_neighbours(values: np.ndarray) -> np.ndarray:
        return values + NEIGHBOURS * (np.roll(values, 1, axis=1) + np.roll(values, -1, axis=1))

    shrunk = (with_neighbours(squares) + SERIES_YEARS * own[:, None]) / (
        with_neighbours(freedom) + SERIES_YEARS
    )
    return shrunk * (1 + 1 / years)
