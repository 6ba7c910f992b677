"""The members' stored forecasts, lined up as arrays."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from forecasting.data.panel import Panel, Series
from forecasting.engine.fits import FitKey
from forecasting.quantiles import LEVELS, MEDIAN

FEWEST_CASES = 5  # where fewer are forecast, ties hide how far off a forecast was


@dataclass(frozen=True)
class MemberForecast:
    quantiles: np.ndarray  # horizon by level, in cases
    contributions: Mapping[str, np.ndarray]
    late: np.ndarray | None = None  # as in `Fit`


@dataclass(frozen=True)
class Evidence:
    """Past forecasts and their outcomes as log(1 + cases), NaN where there is none."""

    quantiles: np.ndarray  # origin, series, horizon, member, level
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
    known: Panel,
    origin: pd.Period,
    names: Sequence[str],
    horizon: int,
    forecasts: Mapping[FitKey, MemberForecast],
) -> np.ndarray:
    """Log quantiles by series, horizon, member and level; NaN where a member has no forecast."""
    quantiles = np.full((len(known.series), horizon, len(names), len(LEVELS)), np.nan)
    for column, name in enumerate(names):
        for row, series in enumerate(known.series):
            if forecast := forecasts.get(FitKey(name, origin, series)):
                quantiles[row, :, column] = forecast.quantiles
    return np.log1p(quantiles)


def gather_evidence(
    known: Panel,
    origins: Sequence[pd.Period],
    names: Sequence[str],
    horizon: int,
    forecasts: Mapping[FitKey, MemberForecast],
) -> Evidence:
    """The outcomes come from `known`, so none is later than its origin."""
    # Errors in or out of a disruption say nothing about a member's usual skill.
    counts = pd.DataFrame(np.where(known.disrupted, np.nan, known.settled_cases), columns=known.months)
    disrupted = pd.DataFrame(known.disrupted, columns=known.months).reindex(columns=origins, fill_value=False)
    observed = np.stack(
        [
            counts.reindex(columns=pd.period_range(origin + 1, periods=horizon)).to_numpy()
            for origin in origins
        ]
    )
    observed[disrupted.to_numpy(bool).T] = np.nan
    quantiles = np.stack([line_up(known, origin, names, horizon, forecasts) for origin in origins])
    return Evidence(quantiles, np.log1p(observed))
