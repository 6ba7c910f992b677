"""What the models that a workspace gets by default must do, beyond every model's contract."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.stats import norm

from forecasting.engine.origins import evidence_origins
from forecasting.engine.tasks import LocalTask, PooledTask, run_task
from forecasting.ensemble.members import MemberForecast
from forecasting.models.base import PooledModel
from forecasting.models.registry import MODELS
from forecasting.quantiles import MEDIAN
from forecasting.settings import ForecastSettings
from tests.support.ensemble import combine
from tests.support.panels import fit, make_panel

DEFAULTS = ForecastSettings().models
HORIZON, STEP = 12, 0.1


def tasks_for(name, panel, origin):
    if isinstance(model := MODELS[name], PooledModel):
        return [PooledTask(name, model, panel, origin, HORIZON, frozenset(panel.series))]
    rows = range(len(panel.series))
    return [LocalTask(name, model, panel.select([row]), (origin,), HORIZON, {}) for row in rows]


@pytest.mark.parametrize(
    ("members", "slack"),
    [
        pytest.param(["random_walk"], 0.05, id="random_walk"),
        # These expect a level to return, as real counts do, so on a pure walk their 80% range holds 72%.
        pytest.param(DEFAULTS, 0.09, id="defaults", marks=pytest.mark.slow),
    ],
)
def test_the_ensembles_intervals_for_a_random_walk_widen_and_cover_as_stated(members, slack):
    steps = np.random.default_rng(0).normal(0, STEP, (40, 96))
    walks = make_panel(np.expm1(7 + steps.cumsum(axis=1)).round())
    origins = *evidence_origins(walks.origin, HORIZON), walks.origin
    forecasts = {
        one.key: MemberForecast(one.quantiles, {})
        for name, origin in product(members, origins)
        for task in tasks_for(name, walks, origin)
        for one in run_task(task)
    }
    log = np.log1p([one.quantiles for one in combine(walks, HORIZON, forecasts, set(), MODELS)])

    width = (log[..., 19] - log[..., 3]).mean(axis=0)
    assert width[0] < width[2] < width[5] < width[11]
    assert 2.5 < width[11] / width[0] < 4.5  # in theory, the square root of twelve
    # A walk's future has a known distribution, so coverage is worked out free of one sample's luck.
    last = np.log1p(walks.cases[:, -1])[:, None, None]
    below = norm.cdf(log, last, STEP * np.sqrt(np.arange(1, HORIZON + 1))[:, None]).mean(axis=(0, 1))
    assert below[[16, 19, 21]] - below[[6, 3, 1]] == pytest.approx([0.5, 0.8, 0.95], abs=slack)


@pytest.mark.parametrize("name", ["seasonal_naive", "ets", *DEFAULTS])
@pytest.mark.parametrize("months_since", [1, 14])
def test_a_rebound_after_a_declared_disruption_holds(name, months_since):
    levels = np.array([100] * 60 + [10] * 36 + [100] * months_since)
    panel = replace(make_panel(np.random.default_rng(0).poisson(levels)), disrupted=levels[None] == 10)
    medians = fit(MODELS[name], panel).quantiles[:, MEDIAN]
    assert 70 < medians.min() <= medians.max() < 140


@pytest.mark.parametrize("name", [name for name in DEFAULTS if name != "seasonal_pooled"])
@pytest.mark.parametrize("first_cases", [3, 40, 300])
def test_a_disease_that_returns_after_years_of_zeros_may_fade_or_go_on(name, first_cases):
    others = np.random.default_rng(0).poisson(50, (4, 96))
    panel = make_panel(np.vstack([[0] * 95 + [first_cases], others]))
    low, median, high = fit(MODELS[name], panel).quantiles[0, [1, MEDIAN, -2]]
    assert low < first_cases / 2
    assert median < 2 * first_cases
    assert high > first_cases
