"""The forecast of any set of series taken together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from forecasting.data.panel import Series
from forecasting.data.snapshot import Snapshot
from forecasting.paths.course import Course
from forecasting.paths.drawing import Paths
from forecasting.paths.peaks import PeakForecast, forecast_peak
from forecasting.paths.recipe import MONTHS_BACK
from forecasting.paths.sampling import quantiles_of
from forecasting.paths.spans import SpanForecast, forecast_spans


@dataclass(frozen=True)
class SumForecast:
    quantiles: np.ndarray  # horizon by level
    origin_quantiles: np.ndarray  # of the origin's own month, with the late series drawn
    spans: Mapping[str, SpanForecast]
    peak: PeakForecast | None


def forecast_sum(series: Sequence[Series], snapshot: Snapshot, paths: Paths | None) -> SumForecast | None:
    """None unless each has paths. They must not overlap."""
    if paths is None or not series or not paths.rows.keys() >= set(series):
        return None
    rows = [snapshot.rows[one] for one in series]
    course = Course.of(series, snapshot.panel, rows, paths)
    quantiles = quantiles_of(course.draws[MONTHS_BACK - 1 :])
    return SumForecast(quantiles[1:], quantiles[0], forecast_spans(course), forecast_peak(course))
