"""Alerts that no reader has been told of, and that should not wait for the next bulletin."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from forecasting.alerts.late import MONTHS_OF_NEWS, Arrivals, LateSignal, arrivals, late_signals
from forecasting.alerts.levels import Level, Levels, levels_of
from forecasting.alerts.limits import EPIDEMIC_SIZE
from forecasting.alerts.settings import SignalSections
from forecasting.alerts.table import alert_table
from forecasting.data.panel import Series
from forecasting.data.snapshot import Snapshot

MOST_TOLD = 10


class UrgentAlert(NamedTuple):
    series: Series
    month: pd.Period
    number: float  # of cases, or deaths
    why: str = "it is on alert"
    reference: float = np.nan  # the usual count, if `why` gives it
    of_deaths: bool = False

    def against(self, usual: float) -> "UrgentAlert":
        return self._replace(why=f"about {usual:,.0f} would be usual", reference=usual)


def urgent_alerts(then: Snapshot | None, now: Snapshot, settings: SignalSections) -> list[UrgentAlert]:
    """Among the counts that have come since `then`, or else in the last month. That month's by their rank."""
    panel, unknown = now.panel, np.full(now.panel.cases.shape, np.nan)
    fresh = (panel.months > then.month if then else panel.months == now.month) & np.isfinite(panel.counts)
    arrived = arrivals(then, now, now.month) if then else Arrivals(now, fresh, unknown, unknown)
    fresh = (fresh | arrived.fresh) & ~(panel.region_total | panel.disease_total)
    fresh &= panel.months >= now.month - MONTHS_OF_NEWS
    if not fresh.any():
        return []
    levels = levels_of(now, settings.signals)
    table = alert_table(levels, settings.known)
    ranks, known = table["rank"].to_numpy(), table["episode"].eq("known").to_numpy()
    found = [
        (ranks[row] if one.month == now.month else np.inf, alert)
        for one in late_signals(replace(arrived, fresh=fresh), levels)
        if one.grown and not known[row := now.rows[one.series]] and (alert := _if_urgent(one, levels, row))
    ]
    return [alert for _, alert in sorted(found, key=lambda pair: pair[0])[:MOST_TOLD]]


def _if_urgent(signal: LateSignal, levels: Levels, row: int) -> UrgentAlert | None:
    """An ordinary alert can wait, and may be the very fault for which the month is held."""
    cell = row, levels.counts.panel.months.get_loc(signal.month)
    alert = UrgentAlert(signal.series, signal.month, signal.cases)
    reference, threshold = levels.of_cases.reference[cell], levels.thresholds[cell]
    large = signal.cases >= np.nan_to_num(reference) + EPIDEMIC_SIZE * levels.fewest_extra[row]
    reasons = {
        "watch_list": "it is on the watch list",
        "first_cases": "it is reported for the first time",
        "long_absent": "it is back after a long absence",
    }
    if signal.reason in reasons and (levels.grave[row] or large):
        return alert._replace(why=reasons[signal.reason])
    if signal.cases > threshold:
        return alert._replace(why=f"the threshold is {threshold:,.0f}")
    severe = levels.level[cell] == Level.EPIDEMIC or (large and not levels.has_usual[cell])
    if signal.reason != "deaths" and (severe or levels.grave[row]):
        return alert.against(np.nan_to_num(reference))
    if levels.of_deaths and (deaths := levels.counts.deaths[cell]) > levels.of_deaths.alert[cell]:
        return alert._replace(number=deaths, of_deaths=True).against(levels.of_deaths.reference[cell])
    return None
