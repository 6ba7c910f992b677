"""A seasonal ARIMA process with given coefficients: its exact likelihood and its forecast."""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from statsmodels.tsa.innovations.arma_innovations import arma_innovations
from statsmodels.tsa.statespace.sarimax import SARIMAX

from forecasting.models.base import Details
from forecasting.studies.steps.diagnostics import residual_tests, unit_root_test

# Differences smaller than this are rounding: the series repeats itself exactly.
NO_VARIATION = 1e-9


class Orders(NamedTuple):
    p: int
    d: int
    q: int
    P: int
    D: int
    Q: int

    @property
    def sizes(self) -> dict[str, int]:
        """The groups of coefficients, in their order."""
        return {"ar": self.p, "ma": self.q, "sar": self.P, "sma": self.Q}

    @property
    def names(self) -> list[str]:
        return [f"{group}{lag + 1}" for group, size in self.sizes.items() for lag in range(size)]

    def split(self, coefficients: np.ndarray) -> list[np.ndarray]:
        """Into those groups."""
        edges = accumulate((self.p, self.q, self.P, self.Q), initial=0)
        return [coefficients[start:end] for start, end in pairwise(edges)]


def difference(values: np.ndarray, d: int, seasonal_d: int) -> np.ndarray:
    return np.diff(values[12:] - values[:-12] if seasonal_d else values, d)


@dataclass(frozen=True)
class Process:
    """An undifferenced series moves about its mean. There is no drift, which would run on for years."""

    values: np.ndarray
    orders: Orders

    @cached_property
    def centred(self) -> np.ndarray:
        return self.values - self.values.mean()

    @cached_property
    def stationary(self) -> np.ndarray:
        return difference(self.centred, self.orders.d, self.orders.D)

    @property
    def repeats_exactly(self) -> bool:
        return bool(np.abs(self.stationary).max() < NO_VARIATION)

    def innovations(self, coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The one-month errors, and their variances as multiples of the noise's."""
        ar, ma, seasonal_ar, seasonal_ma = self.orders.split(coefficients)
        return arma_innovations(self.stationary, -_product(-ar, -seasonal_ar), _product(ma, seasonal_ma))

    def fitted(self, coefficients: np.ndarray) -> np.ndarray:
        errors, _ = self.innovations(coefficients)
        return self.values - np.r_[np.full(len(self.values) - len(errors), np.nan), errors]

    def scaled_errors(self, coefficients: np.ndarray) -> np.ndarray:
        """The less their sum of squares, the greater the exact likelihood (Ansley 1979)."""
        errors, variances = self.innovations(coefficients)
        return errors / np.sqrt(variances) * np.exp(np.log(variances).mean() / 2)

    def log_likelihood(self, coefficients: np.ndarray) -> float:
        """At the noise variance that maximises it."""
        errors = self.scaled_errors(coefficients)
        return -len(errors) / 2 * (np.log(2 * np.pi * max(np.mean(errors**2), NO_VARIATION**2)) + 1)

    def diagnostics(self, coefficients: np.ndarray) -> Details:
        return {
            "coefficients": dict(zip(self.orders.names, coefficients.round(4), strict=True)),
            **unit_root_test(self.stationary),
            **residual_tests(self.scaled_errors(coefficients), len(coefficients)),
        }

    def forecast(self, coefficients: np.ndarray, steps: int) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the standard deviation of each step."""
        errors, variances = self.innovations(coefficients)
        noise = np.sqrt(np.sum(errors**2 / variances) / (len(errors) - len(coefficients)))
        # The filter's start is only vague enough for values of moderate size.
        unit = max(self.values.std(), NO_VARIATION)
        model = SARIMAX(self.centred / unit, order=self.orders[:3], seasonal_order=(*self.orders[3:], 12))
        future = model.filter([*coefficients, 1.0], cov_type="none").get_forecast(steps)
        return self.values.mean() + unit * future.predicted_mean, noise * future.se_mean


def _product(monthly: np.ndarray, yearly: np.ndarray) -> np.ndarray:
    """The terms after the leading 1 of (1 + monthly(B)) (1 + yearly(B^12))."""
    spaced = np.zeros(12 * len(yearly) + 1)
    spaced[::12] = [1, *yearly]
    return np.convolve([1, *monthly], spaced)[1:]
