"""A month's alerts and signals, the chances of coming ones, and the test of drivers."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module

import numpy as np
import pandas as pd

from forecasting.alerts.levels import Levels, levels_of
from forecasting.alerts.settings import SignalSections
from forecasting.alerts.signals import chances, signals
from forecasting.alerts.table import alert_table
from forecasting.data.hierarchy import Hierarchy
from forecasting.data.panel import Panel
from forecasting.data.snapshot import Snapshot
from forecasting.drivers.causes import driver_values
from forecasting.drivers.skill import driver_skill, influence_of
from forecasting.engine.fits import FitKey
from forecasting.ensemble.members import MemberForecast
from forecasting.paths.drawing import Paths
from forecasting.quantiles import LEVELS, MEDIAN


@dataclass(frozen=True)
class Assessment:
    """Each frame has the columns of its table in schema history, without the id."""

    alerts: pd.DataFrame
    signals: pd.DataFrame
    thresholds: pd.DataFrame
    driver_skill: pd.DataFrame
    driver_values: pd.DataFrame

    @property
    def key(self) -> str:
        text = "".join(frame.to_csv(index=False) for frame in vars(self).values())
        return hashlib.sha256(text.encode()).hexdigest()[:16]


def month_levels(snapshot: Snapshot, settings: SignalSections) -> Levels:
    """They need no forecast."""
    return levels_of(snapshot.redrawn().only(snapshot.active), settings.signals)


def prepare_assessment(levels: Levels, horizon: int) -> None:
    """Do the slow work that needs no forecast, for a process that is waiting for one."""
    levels.reasons(levels.last)
    levels.coming_limits(horizon)
    if levels.counts.panel.drivers:
        import_module("forecasting.pooled.committee")


def assess_month(
    snapshot: Snapshot,
    forecasts: Mapping[FitKey, MemberForecast],
    paths: Paths | None,
    settings: SignalSections,
    levels: Levels | None = None,
) -> Assessment:
    """`forecasts` are the ensemble's from the month, and `paths` are drawn from them.

    `levels` are the `month_levels`, if those have been worked out.
    """
    levels = levels or month_levels(snapshot, settings)
    known, quantiles = levels.counts.panel, {key.series: one.quantiles for key, one in forecasts.items()}
    coming = np.full((len(known.series), max(map(len, quantiles.values()), default=0), len(LEVELS)), np.nan)
    for row, series in enumerate(known.series):
        if series in quantiles:
            coming[row, : len(quantiles[series])] = quantiles[series]
    return Assessment(
        alert_table(levels, settings.known, paths),
        signals(levels),
        chances(levels, coming),
        *assess_drivers(known, snapshot.hierarchy, forecasts),
    )


def assess_drivers(
    known: Panel, hierarchy: Hierarchy, forecasts: Mapping[FitKey, MemberForecast]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Their skill, and the values that moved the forecasts. `known` is the panel of the `month_levels`."""
    variables = {driver.name for driver in known.drivers}
    offered = {key.series.disease for key, one in forecasts.items() if variables & one.contributions.keys()}
    influence = influence_of(known) if offered else None
    sizes = {key.series: one.quantiles[0, MEDIAN] for key, one in forecasts.items()}
    values = driver_values(known, influence, hierarchy, sizes) if influence else pd.DataFrame()
    return driver_skill(known, offered, influence), values
