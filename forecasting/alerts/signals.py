"""The single tests behind the levels, as the views `signals` and `thresholds` show them."""

import numpy as np
import pandas as pd

from forecasting.alerts.disruption import disruption
from forecasting.alerts.farrington import seasonal_limits
from forecasting.alerts.levels import Levels
from forecasting.alerts.ranking import scores
from forecasting.quantiles import LEVELS

ACTIVE = "new", "ongoing"


def signals(levels: Levels) -> pd.DataFrame:
    """Columns: region, disease, method, observed, nowcast, expected, upper, status, score."""
    counts, last = levels.counts, levels.last
    rows, cases, reported = np.arange(len(counts.cases)), counts.cases[:, -1], counts.reported[:, -1]
    # A month without a count ends no signal, so the one before is the last that had any.
    earlier = np.where(np.isfinite(counts.cases) & (np.arange(last + 1) < last), np.arange(last + 1), -1)
    previous = earlier.max(axis=1)
    wanted = np.zeros(counts.cases.shape, bool)
    wanted[:, -1] = wanted[rows, previous] = True
    nothing = np.where(levels.watched[:, None], np.zeros(wanted.shape), np.nan)
    methods = {
        "farrington": seasonal_limits(counts.baseline, wanted, levels.settings.alpha),
        "watch_list": (nothing, nothing),
        "threshold": (np.full(wanted.shape, np.nan), levels.thresholds),
    }
    frames, score = [], scores(levels, last).round(3)
    for method, (expected, upper) in methods.items():
        above = cases > upper[:, last]
        before = (previous >= 0) & (counts.cases[rows, previous] > upper[rows, previous])
        unknown = np.isnan(cases + upper[:, last]) | (counts.is_floor[:, -1] & ~above)
        frame = pd.DataFrame(counts.panel.series).assign(
            method=method,
            observed=reported,
            nowcast=np.where(cases > reported, cases, np.nan),
            expected=expected[:, last].round(3),
            upper=upper[:, last],
            status=np.select(
                [unknown, above & before, above, before], ["not_assessed", "ongoing", "new", "ended"], "none"
            ),
            score=np.where(above, score, 0),
        )
        frames.append(frame if method == "farrington" else frame.dropna(subset="upper"))
    return pd.concat([*frames, disruption(levels)], ignore_index=True)


def chances(levels: Levels, coming: np.ndarray) -> pd.DataFrame:
    """Columns: region, disease, horizon, method, threshold, chance. `coming` is series, horizon, level."""
    counts, steps = levels.counts, np.arange(coming.shape[1])
    seasonal = levels.coming_limits(len(steps))
    rows = []
    for row, (series, forecasts) in enumerate(zip(counts.panel.series, coming, strict=True)):
        method, limits = "farrington", seasonal[row]
        if np.isfinite(fixed := levels.thresholds[row, -1]):
            method, limits = "threshold", np.full(len(steps), fixed)
        elif levels.watched[row]:
            method, limits = "watch_list", np.zeros(len(steps))
        rows += [
            (*series, step + 1, method, limits[step], chance_above(limits[step], forecasts[step]))
            for step in steps[np.isfinite(limits + forecasts[:, 0])]
        ]
    return pd.DataFrame(rows, columns=["region", "disease", "horizon", "method", "threshold", "chance"])


def chance_above(limit: float, quantiles: np.ndarray) -> float:
    """Counts are whole, so to pass the limit is to pass it by a half. The quantiles end at 1% and 99%."""
    return round(1 - float(np.interp(limit + 0.5, quantiles, LEVELS)), 3)
