"""The members' stored forecasts, lined up as arrays."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from forecasting.data.months import at
from forecasting.data.panel import Panel, Series
from forecasting.engine.fits import FitKey
from forecasting.engine.origins import evidence_origins
from forecasting.quantiles import LEVELS, MEDIAN

FEWEST_FORECAST = 5  # where fewer are forecast, ties hide how far off a forecast was


@dataclass(frozen=True)
class MemberForecast:
    quantiles: np.ndarray  # horizon by level, in cases
    contributions: Mapping[str, np.ndarray]
    late: np.ndarray | None = None  # as in `Fit`


@dataclass(frozen=True)
class Evidence:
    """Past forecasts and their outcomes as log(1 + cases), NaN where there is none."""

    names: Sequence[str]  # of the members
    quantiles: Sequence[np.ndarray]  # by origin, as `line_up` gives them
    observed: np.ndarray  # origin, series, horizon


def out_of_scale(
    submitted: Mapping[FitKey, MemberForecast], own: Mapping[FitKey, MemberForecast]
) -> set[FitKey]:
    """Those of a source and disease whose medians mostly lie outside every range of our own members.

    That is the mark of a wrong unit, such as rates or logarithms, which past errors cannot foresee.
    """
    ranges: dict[Series, list[np.ndarray]] = defaultdict(list)
    for key, forecast in own.items():
        ranges[key.series].append(forecast.quantiles)
    outside: dict[tuple[str, str], list[bool]] = defaultdict(list)
    for key, forecast in submitted.items():
        medians, ours = forecast.quantiles[:, MEDIAN], np.hstack(ranges[key.series]).round()
        beyond = (medians.round() < ours.min(axis=1)) | (medians.round() > ours.max(axis=1))
        outside[key.model, key.series.disease] += beyond[np.isfinite(medians)].tolist()
    wrong = {group for group, marks in outside.items() if np.mean(marks) > 0.5}
    return {key for key in submitted if (key.model, key.series.disease) in wrong}


def line_up(
    series: Sequence[Series], names: Sequence[str], horizon: int, forecasts: Mapping[FitKey, MemberForecast]
) -> np.ndarray:
    """One origin's log quantiles by series, horizon, member and level; NaN where a member has none."""
    quantiles = np.full((len(series), horizon, len(names), len(LEVELS)), np.nan)
    rows = {one: row for row, one in enumerate(series)}
    for key, forecast in forecasts.items():
        if key.series in rows:
            quantiles[rows[key.series], :, names.index(key.model)] = forecast.quantiles
    return np.log1p(quantiles, out=quantiles)


def gather_evidence(
    known: Panel,
    names: Sequence[str],
    horizon: int,
    lined_up: Callable[[pd.Period], np.ndarray],
) -> Evidence:
    """The outcomes come from `known`, so none is later than its origin."""
    origins = evidence_origins(known.origin, horizon)
    # Errors in or out of a disruption say nothing about a member's usual skill.
    counts = np.where(known.disrupted, np.nan, known.settled_cases)
    columns = np.array([origin.ordinal for origin in origins]) - known.months[0].ordinal
    observed = at(counts, columns[:, None] + np.arange(1, horizon + 1))
    observed[at(known.disrupted, columns) == 1] = np.nan
    return Evidence(names, list(map(lined_up, origins)), np.log1p(observed.swapaxes(0, 1), dtype=np.float32))
