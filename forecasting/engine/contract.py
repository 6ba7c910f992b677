"""What every model must do, as checks on simulated series. Each gives what is wrong, or None."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from forecasting.data.panel import Driver, Panel, Series
from forecasting.engine.fits import Fit
from forecasting.engine.tasks import fit_once
from forecasting.models.base import Model
from forecasting.quantiles import MEDIAN

ORIGIN = pd.Period("2022-10", "M")
MONTHS, LATER_MONTHS = 64, 14  # up to the origin, and after it
LEVEL = 100  # cases a month


def _seasonal(months: int, level: float, seed: int = 0) -> np.ndarray:
    wave = np.sin(2 * np.pi * np.arange(months) / 12)
    return np.random.default_rng(seed).poisson(level * np.exp(0.6 * wave)).astype(float)


def _panel(cases: np.ndarray, last: pd.Period) -> Panel:
    series = tuple(Series(f"Region {row}", "Dengue") for row in range(len(cases)))
    return Panel.plain(series, pd.period_range(end=last, periods=cases.shape[1], freq="M"), cases)


def _ordinary_fit(model: Model, *, wild_future: bool = False) -> Fit:
    """Of a series that has a gap and is one month late, beside another and two drivers."""
    cases = np.array([_seasonal(MONTHS + LATER_MONTHS, LEVEL, seed) for seed in range(2)])
    cases[0, [30, MONTHS - 1]] = np.nan
    rain, prices = np.random.default_rng(1).normal(size=(2, *cases.shape))
    if wild_future:
        cases[:, MONTHS:], rain[:, MONTHS:], prices[:, MONTHS - 2 :] = 5000, 40, -40
    drivers = Driver("rain", "weather", 0, rain), Driver("prices", "economy", 2, prices)
    return fit_once(
        model, replace(_panel(cases, ORIGIN + LATER_MONTHS), drivers=drivers), ORIGIN, LATER_MONTHS
    )


def _ordinary_series(model: Model) -> str | None:
    first, again = _ordinary_fit(model), _ordinary_fit(model, wild_future=True)
    if first.quantiles is None:
        return f"On {MONTHS - 1} ordinary months it {first.status}. {first.message}"
    medians = first.quantiles[:, MEDIAN]
    if not 0.3 * LEVEL < np.median(medians) < 3 * LEVEL:
        return (
            f"It expects about {np.median(medians):,.0f} cases of a series that has about {LEVEL}. "
            "The quantiles must be those of log(1 + cases)."
        )
    if again.quantiles is None or (first.quantiles != again.quantiles).any() or first.choice != again.choice:
        return "The same past gave two forecasts. Seed its random numbers, and keep nothing between calls."
    if first.contributions and not np.allclose(sum(first.contributions.values()), np.log1p(medians), 0, 1e-3):
        return "Its contributions do not add up to the median of log(1 + cases)."
    return None


def _odd_series(counts: ArrayLike, most: float, model: Model) -> str | None:
    fit = fit_once(model, _panel(np.array([counts], float), ORIGIN), ORIGIN, 12)
    if fit.status == "failed":
        return f"It failed. {fit.message} Raise NotApplicableError for a series that does not suit it."
    if fit.quantiles is None:
        return None if fit.message else "It skipped the series without saying why."
    if fit.quantiles.max() > most:
        return f"It forecasts up to {fit.quantiles.max():,.0f} cases after at most {fit.record_count:,.0f}."
    return None


CHECKS: dict[str, Callable[[Model], str | None]] = {
    "an ordinary series, twice": _ordinary_series,
    "zeros, then an outbreak": partial(_odd_series, [0] * 30 + [1, 158], 3200),
    "only zeros": partial(_odd_series, [0] * 60, 5),
    "cases, then years of zeros": partial(_odd_series, [9, 4, 1] * 4 + [0] * 36, 200),
    "a fall towards zero": partial(_odd_series, [*_seasonal(54, 50), 50, 40, 30, 20, 10, 2], 2500),
    "missing months": partial(_odd_series, np.where(np.arange(72) % 5 == 4, np.nan, _seasonal(72, 50)), 2500),
    "five months": partial(_odd_series, [4, 9, 6, 8, 7], 200),
}
