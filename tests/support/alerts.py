"""Alerts straight from arrays, without a workspace."""

from dataclasses import replace

import numpy as np
import pandas as pd

from forecasting.alerts.counts import JudgedCounts
from forecasting.alerts.levels import Levels
from forecasting.alerts.settings import Known, SignalSettings
from forecasting.alerts.signals import signals
from forecasting.alerts.table import alert_table
from forecasting.data.hierarchy import Hierarchy, Place
from forecasting.data.panel import Panel, Series, cut
from forecasting.data.status import suspect_zeros


def judged(panel):
    """With the statuses that loading would give."""
    believed = ~suspect_zeros(panel.cases)
    return replace(
        panel,
        cases=np.where(believed, panel.cases, np.nan),
        floors=np.where(believed, np.nan, panel.cases),
        not_reported=~believed,
    )


def panel_of(cases, *, deaths=None, disrupted=slice(0), last="2023-12"):
    """From one series' counts, or from counts by disease."""
    cases = cases if isinstance(cases, dict) else {"Dengue": cases}
    values = np.array(list(cases.values()), float)
    unknown, mask = np.full(values.shape, np.nan), np.zeros(values.shape, bool)
    mask[:, disrupted] = True
    months = pd.period_range(end=last, periods=values.shape[1], freq="M")
    died = unknown if deaths is None else np.array([deaths], float)
    return judged(
        replace(
            Panel.plain(tuple(Series("North", name) for name in cases), months, values),
            deaths=died,
            disrupted=mask,
        )
    )


def panel_from(table):
    months = pd.period_range(table["month"].min(), table["month"].max(), freq="M")
    wide = table.reindex(columns=["region", "disease", "month", "cases", "deaths"])
    wide = wide.pivot(index=["region", "disease"], columns="month")
    cases, deaths = (
        wide[name].reindex(columns=months.astype(str)).to_numpy(float) for name in ("cases", "deaths")
    )
    series = tuple(map(Series._make, wide.index))
    return judged(replace(Panel.plain(series, months, cases), deaths=deaths))


def levels_at(panel, month=None, totals=(), **settings):
    known = cut(panel, pd.Period(month or panel.origin, "M"))
    regions, diseases = zip(*known.series, strict=True)
    hierarchy = Hierarchy(tuple(totals), dict.fromkeys(regions, Place("region")), frozenset(diseases))
    return Levels(JudgedCounts(known), hierarchy, known.population, SignalSettings(**settings))


def alerts_of(panel, month=None, known=(), **settings):
    return alert_table(levels_at(panel, month, **settings), [Known(**one) for one in known])


def alert_of(panel, month=None, **settings):
    """Of a panel's first series, with None for what is not known."""
    return alerts_of(panel, month, **settings).astype(object).replace({np.nan: None}).iloc[0]


def course(panel, months, column, **settings):
    return [alert_of(panel, month, **settings)[column] for month in panel.months[-months:]]


def signals_of(panel, month=None, **settings):
    return signals(levels_at(panel, month, **settings))


def ranking(panel, month=None, **settings):
    """The diseases that have a rank, the first first."""
    return list(
        alerts_of(panel, month, **settings).dropna(subset="rank").sort_values("rank")["disease"].unique()
    )
