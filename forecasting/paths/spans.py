"""Forecasts of the sum over several months, against the same months of earlier years."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from forecasting.paths.course import Course
from forecasting.paths.sampling import quantiles_of
from forecasting.quantiles import HIGH, LOW, MEDIAN

NEXT_MONTHS = {"next_3_months": (1, 3), "next_6_months": (1, 6), "next_12_months": (1, 12)}


@dataclass(frozen=True)
class SpanForecast:
    first_month: pd.Period
    last_month: pd.Period
    observed: float  # reported so far
    quantiles: np.ndarray  # of the whole sum
    # Of the same months in earlier years. None if they are too little known.
    year_before: float | None
    record: float | None
    chance_above_last: float | None
    chance_above_record: float | None

    @property
    def median(self) -> float:
        return float(self.quantiles[MEDIAN])

    @property
    def lower80(self) -> float:
        return float(self.quantiles[LOW])

    @property
    def upper80(self) -> float:
        return float(self.quantiles[HIGH])


def forecast_spans(course: Course) -> dict[str, SpanForecast]:
    """By name. The year and the season are those that hold the month after the origin."""
    bounds = NEXT_MONTHS | {"calendar_year": course.year_from(1)}
    if course.season_start:
        bounds["season"] = course.year_from(course.season_start)
    return {name: span for name, (first, last) in bounds.items() if (span := _span(course, first, last))}


def _span(course: Course, first: int, last: int) -> SpanForecast | None:
    if (months := course.months(first, last)) is None:
        return None
    sums, (before, record) = months.sum(axis=0), course.to_beat(first, last)
    year_before, above_last = _against(sums, before)
    highest, above_record = _against(sums, record)
    return SpanForecast(
        first_month=course.origin + first,
        last_month=course.origin + last,
        observed=course.observed(first),
        quantiles=quantiles_of(sums),
        year_before=year_before,
        record=highest,
        chance_above_last=above_last,
        chance_above_record=above_record,
    )


def _against(sums: np.ndarray, earlier: np.ndarray) -> tuple[float | None, float | None]:
    """The earlier sum, and the chance of passing it."""
    if np.isnan(earlier[0]):
        return None, None
    return float(quantiles_of(earlier)[MEDIAN]), np.count_nonzero(sums > earlier) / len(sums)
