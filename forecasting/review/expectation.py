"""What was expected of each count: the service's own forecast, or else the usual range."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from forecasting.alerts.steps import find_steps, since_steps
from forecasting.alerts.usual import endemic_channel
from forecasting.data.months import at, carried_forward
from forecasting.data.panel import Series
from forecasting.quantiles import HIGH, LOW, MEDIAN, NORMAL

LEAST_NOISE = 0.05  # of a logarithm, beyond Poisson noise
SHARED = 0.5  # of that variance, among the series of a group
FEWEST_COUNTS = 3  # for a range


class Shift(NamedTuple):
    """How far some counts lie from what was expected of them, together."""

    factor: float
    noise: float  # the standard deviation of its logarithm

    @property
    def deviations(self) -> float:
        return float(np.log(self.factor) / self.noise)


class Expectation(NamedTuple):
    """Arrays of one shape. Eight counts in ten lie from `low` to `high`; NaN where nothing is known."""

    low: np.ndarray
    median: np.ndarray
    high: np.ndarray

    @classmethod
    def usual(cls, series: Sequence[Series], cases: np.ndarray, columns: np.ndarray) -> Self:
        """For columns whose counts are new, from the counts before them.

        The range is as wide as the endemic channel, or else last year's range, together with the last count.
        It is moved halfway to that count's seasonal course, or a high year would be doubted every month.
        """
        since = since_steps(cases, find_steps(cases[:, : columns[0]], series))
        channel = endemic_channel(since, np.append(columns[0] - 1, columns))
        year = at(cases, columns[0] - np.arange(12, 0, -1))
        year[np.isfinite(year).sum(axis=1) < FEWEST_COUNTS] = np.nan
        last = carried_forward(year)[:, -1:]
        low, high = (
            np.log1p(end(np.where(np.isnan(own), end.reduce(year, axis=1, keepdims=True), own), last))
            for end, own in ((np.fmin, channel.low[:, 1:]), (np.fmax, channel.high[:, 1:]))
        )
        middle, season = (low + high) / 2, np.log1p(channel.middle)
        course = np.log1p(last) + np.nan_to_num(season[:, 1:] - season[:, :1])
        move = np.nan_to_num(course - middle) / 2
        return cls(*(np.expm1(one + move).clip(0) for one in (low, middle, high)))

    def forecast(self, quantiles: np.ndarray) -> Self:
        """With these quantiles, by level in a further axis, wherever they are known."""
        given = (quantiles[..., level] for level in (LOW, MEDIAN, HIGH))
        return type(self)(*(np.where(np.isnan(new), old, new) for new, old in zip(given, self, strict=True)))

    def part(self, *index: np.ndarray | slice | int) -> Self:
        return type(self)(*(values[index] for values in self))

    def deviations(self, counts: np.ndarray, more: np.ndarray | int = 0) -> np.ndarray:
        """How many standard deviations each count lies from its median, with `more` cases expected."""
        median = self.median + more
        noise = np.sqrt(self._noise(counts > median) ** 2 + 1 / (median + 1))
        return (np.log1p(counts) - np.log1p(median)) / noise

    def shift(self, counts: np.ndarray) -> Shift:
        """Steady series say most, and neither one large series nor one outbreak speaks for the rest."""
        # The median of a rare disease is 0, which its sum over places is not.
        expected = np.where(self.median < 5, (self.low + 2 * self.median + self.high) / 4, self.median)
        capped = np.minimum(counts, 4 * expected + 4)
        noise = self._noise(capped.sum() > expected.sum())
        weights = 1 / (1 + noise**2 * expected)
        size = (weights * expected).sum() + 0.5
        shared = (weights * expected * noise).sum() / size
        factor = ((weights * capped).sum() + 0.5) / size
        return Shift(factor, np.sqrt(SHARED * shared**2 * (len(counts) > 1) + 1 / size))

    def _noise(self, upwards: np.ndarray | bool) -> np.ndarray:
        """Beyond Poisson noise."""
        reach = np.log1p(np.where(upwards, self.high, self.low)) - np.log1p(self.median)
        return np.sqrt(np.maximum((reach / NORMAL[HIGH]) ** 2 - 1 / (self.median + 1), LEAST_NOISE**2))
