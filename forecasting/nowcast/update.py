"""Brings the ensemble's forecasts up to date with the nowcast's uncertainty and the weeks already seen.

On the log scale, h months ahead:

    distance from the median² = the forecast's² + (PERSISTENCE^h × the nowcast's)²
    quantile = centre + HEEDED[h] × the weeks' shift + (quantile - centre) × their narrowing^HEEDED[h]
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from forecasting.data.panel import Panel
from forecasting.data.snapshot import Snapshot
from forecasting.engine.fits import RECORD_MULTIPLE, Fit
from forecasting.nowcast.completion import pooled_series
from forecasting.nowcast.days_seen import LEAST_LEVEL, MONTHS_AHEAD, MONTHS_BACK, outlook
from forecasting.nowcast.nowcast import Nowcast
from forecasting.nowcast.spread import summed
from forecasting.nowcast.weeks import Weeks
from forecasting.quantiles import MEDIAN, NORMAL

# By horizon, how much of what the weeks say is taken; the models know more about later months.
HEEDED = np.array([1.0, 0.7, 0.5])
FADING = 0.6  # for each month after those
LEAST_VARIANCE = 0.005
PERSISTENCE = 0.75  # the share of a month's error that is left a month later


def updated(fits: Sequence[Fit], snapshot: Snapshot) -> list[Fit]:
    """A forecast of a series with final monthly counts is returned as it is."""
    nowcast, completed = snapshot.nowcast, snapshot.panel.completed()
    assert nowcast
    rows = snapshot.rows
    made = {rows[fit.series]: fit for fit in fits if fit.quantiles is not None}
    logs = {row: np.log1p(fit.quantiles) for row, fit in made.items() if fit.quantiles is not None}
    carried = {}
    for row in np.flatnonzero(nowcast.adjusted.any(axis=1)).tolist():
        if row in made:
            logs[row], carried[row] = _with_nowcast(logs[row], nowcast, row, made[row].months_late)
    seen: dict[int, np.ndarray] = {}
    for weeks in snapshot.weeks:
        usable = np.array([row in made and not made[row].months_late for row in weeks.rows])
        if usable.any():
            seen |= _with_weeks(weeks.select(usable), logs, completed)
    for row in carried.keys() | seen.keys():
        made[row] = _explained(made[row], seen.get(row, logs[row]), carried.get(row), row in seen)
    return [made.get(rows[fit.series], fit) for fit in fits]


def _with_nowcast(logs: np.ndarray, nowcast: Nowcast, row: int, late: int) -> tuple[np.ndarray, np.ndarray]:
    """The wider quantiles, and how much higher the forecast is for starting from the nowcast."""
    month = min(late, nowcast.reported.shape[1] - 1)
    expected = np.log1p(nowcast.quantiles[row, month])
    lasting = PERSISTENCE ** np.arange(1, len(logs) + 1)
    rise = expected[MEDIAN] - np.log1p(nowcast.reported[row, month])
    return summed(logs, lasting[:, None] * (expected - expected[MEDIAN])), lasting * rise


def _with_weeks(weeks: Weeks, logs: dict[int, np.ndarray], panel: Panel) -> dict[int, np.ndarray]:
    before = np.stack([logs[row] for row in weeks.rows]).clip(0)
    near = before[:, :MONTHS_AHEAD]
    # The mean of the quantiles tells apart small counts whose medians are all zero.
    centres = near.mean(axis=-1)
    variances = np.maximum((near @ NORMAL / (NORMAL @ NORMAL)) ** 2, LEAST_VARIANCE)
    past = pd.DataFrame(panel.cases[weeks.rows]).reindex(
        columns=np.arange(-MONTHS_BACK - 1, 0) + len(panel.months)
    )
    levels = np.hstack([past.bfill(axis=1).to_numpy(), np.expm1(centres)])
    found = outlook(weeks, panel.origin, levels, variances, pooled_series(panel.is_total[weeks.rows]))
    if found is None:
        return {}
    # Next month's cases seen are a floor. Those of a week that runs into the month after are merely counted.
    uncertain = found.rest + found.seen * (np.arange(near.shape[1]) > 0)
    shifts = np.log1p(uncertain) - np.log1p(levels[:, MONTHS_BACK + 1 :].clip(LEAST_LEVEL))
    later = np.arange(1, before.shape[1] - near.shape[1] + 1)
    heeded = HEEDED[: near.shape[1]]
    shifts = np.hstack([shifts * heeded, shifts[:, -1:] * heeded[-1] * FADING**later])
    narrowing = np.hstack([found.narrowing**heeded, np.ones((len(before), len(later)))])
    centres = before.mean(axis=-1, keepdims=True)
    after = centres + shifts[..., None] + (before - centres) * narrowing[..., None]
    after[:, 0] = np.log1p(np.expm1(after[:, 0].clip(0)) + found.seen[:, :1])
    return dict(zip(weeks.rows.tolist(), after, strict=True))


def _explained(fit: Fit, logs: np.ndarray, carried: np.ndarray | None, by_weeks: bool) -> Fit:
    assert fit.quantiles is not None
    # The days seen may already have broken the record.
    highest = max(fit.record_count, np.expm1(logs[0, 0])) + 1
    ceiling = min(RECORD_MULTIPLE * highest, max(fit.most_cases, highest))
    quantiles = np.expm1(np.sort(logs, axis=-1).clip(0, np.log(ceiling))).round()
    parts = dict(fit.contributions)
    if carried is not None:
        # The models saw the nowcast as the last count, so its part comes out of what they made of that.
        own = "recent_cases" if "recent_cases" in parts else "baseline"
        parts |= {own: parts[own] - carried, "nowcast": carried}
    moved = np.log1p(quantiles[:, MEDIAN]) - np.log1p(fit.quantiles[:, MEDIAN])
    name = "days_seen" if by_weeks else "adjustment"
    parts[name] = parts.get(name, 0) + moved
    return replace(fit, quantiles=quantiles, contributions=parts)
