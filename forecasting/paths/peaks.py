"""In which month the season peaks, and how high."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from forecasting.paths.course import Course
from forecasting.paths.sampling import quantiles_of
from forecasting.quantiles import MEDIAN

# A peak is worth telling if it is no handful of cases, and this likely within so many months in a row.
FEWEST_CASES, LIKELY, MOST_MONTHS = 10, 0.7, 3


class PeakMonths(NamedTuple):
    first: pd.Period
    last: pd.Period
    chance: float


@dataclass(frozen=True)
class PeakForecast:
    first_month: pd.Period  # of the season
    chances: np.ndarray  # for each of its twelve months, the past ones included
    median_height: float
    frequencies: np.ndarray | None  # how often earlier seasons peaked in each; None without any

    @property
    def likely_months(self) -> PeakMonths | None:
        """The fewest months in a row that probably hold the peak; None if that cannot be told."""
        for length in range(1, MOST_MONTHS + 1):
            chances = np.convolve(self.chances, np.ones(length), "valid")
            if chances.max() >= LIKELY and self.median_height >= FEWEST_CASES:
                first = self.first_month + int(chances.argmax())
                return PeakMonths(first, first + length - 1, min(float(chances.max()), 1))
        return None


def forecast_peak(course: Course) -> PeakForecast | None:
    """None without a clear season, if it ends past the horizon, or if it will probably have no case."""
    if not course.season_start:
        return None
    first, last = course.year_from(course.season_start)
    if (months := course.months(first, last)) is None:
        return None
    height, chances = float(quantiles_of(months.max(axis=0))[MEDIAN]), _peak_shares(months)
    if not height or chances is None:
        return None
    return PeakForecast(
        course.origin + first, chances, height, _peak_shares(course.earlier_years(first, last).T)
    )


def _peak_shares(seasons: np.ndarray) -> np.ndarray | None:
    """Of the columns that are known and have a case, the share that peaks in each row. A tie is shared."""
    heights = seasons.max(axis=0)
    peaks = (seasons == heights)[:, heights > 0]
    return (peaks / peaks.sum(axis=0)).mean(axis=1) if peaks.size else None
