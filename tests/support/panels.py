"""Panels built in memory, for tests of the forecasting package."""

from dataclasses import replace

import numpy as np
import pandas as pd

from forecasting.data.panel import Driver, Panel, Series
from forecasting.engine.tasks import fit_once


def make_panel(cases, *, last="2023-12", drivers=(), diseases=None):
    """One region per row of `cases`; `drivers` holds (name, lag, values) with the shape of `cases`."""
    cases = np.atleast_2d(np.array(cases, float))
    names = diseases or ["Dengue"] * len(cases)
    series = tuple(Series(f"Region {row:03}", name) for row, name in enumerate(names))
    months = pd.period_range(end=last, periods=cases.shape[1], freq="M")
    variables = tuple(Driver(name, "weather", lag, np.atleast_2d(values)) for name, lag, values in drivers)
    return replace(Panel.plain(series, months, cases), drivers=variables)


def fit(model, panel, origin=None, *, horizon=12, row=0):
    return fit_once(model, panel, pd.Period(origin, "M") if origin else panel.origin, horizon, row)
