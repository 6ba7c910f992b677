from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest

from forecasting.data.panel import cut
from forecasting.engine.fits import FitKey
from forecasting.engine.origins import evidence_origins
from forecasting.ensemble.members import MemberForecast
from forecasting.models.random_walk import RandomWalk
from forecasting.quantiles import MEDIAN, normal_quantiles
from tests.support.ensemble import combine
from tests.support.panels import make_panel

LEVEL, NOISE, HORIZON = 7.0, 0.3, 6
MODELS = defaultdict(RandomWalk)  # whose members start equal


@pytest.fixture
def panel():
    return make_panel(np.expm1(np.random.default_rng(0).normal(LEVEL, NOISE, (40, 72))).round())


def forecasts_of(panel, **members):
    """Members that always give one normal distribution, as (mean, deviation) of the log count."""
    return {
        FitKey(name, origin, series): MemberForecast(np.expm1(normal_quantiles([mean] * HORIZON, spread)), {})
        for name, (mean, spread) in members.items()
        for origin in (*evidence_origins(panel.origin, HORIZON), panel.origin)
        for series in panel.series
    }


def test_the_better_member_weighs_more(panel):
    forecasts = forecasts_of(panel, right=(LEVEL, NOISE), biased=(LEVEL + 0.5, NOISE))
    weights = combine(panel, HORIZON, forecasts, set(), MODELS)[0].choice["weights"]
    assert min(weights["right"]) > 0.75
    np.testing.assert_allclose(weights["right"] + weights["biased"], 1, atol=1e-3)


def test_members_without_a_record_weigh_the_same(panel):
    forecasts = forecasts_of(panel, right=(LEVEL, NOISE), biased=(LEVEL + 0.5, NOISE))
    latest = {key: forecast for key, forecast in forecasts.items() if key.origin == panel.origin}
    first = combine(panel, HORIZON, latest, set(), MODELS)[0]
    np.testing.assert_allclose(np.log1p(first.quantiles[:, MEDIAN]), LEVEL + 0.25, atol=1e-3)


@pytest.mark.parametrize("claimed", [0.4, 2.5])
def test_calibration_moves_plainly_wrong_intervals_towards_their_true_width(panel, claimed):
    fits = combine(panel, HORIZON, forecasts_of(panel, member=(LEVEL, claimed * NOISE)), set(), MODELS)
    log = np.log1p([fit.quantiles for fit in fits])
    width = (log[..., 19] - log[..., 3]).mean() / (2 * 1.2816 * NOISE)
    assert abs(np.log(width)) < 0.75 * abs(np.log(claimed))


def test_counts_after_the_origin_move_no_weight_or_interval(panel):
    known = cut(panel, panel.origin - 5)
    forecasts = forecasts_of(known, right=(LEVEL, NOISE), biased=(LEVEL + 0.2, NOISE))
    other = replace(panel, cases=np.where(panel.months > known.origin, 1.0, panel.cases))
    before, after = (
        combine(cut(p, known.origin), HORIZON, forecasts, set(), MODELS)[0] for p in (panel, other)
    )
    np.testing.assert_array_equal(before.quantiles, after.quantiles)


def test_contributions_are_weighted_as_the_members_are(panel):
    forecasts = forecasts_of(panel, explained=(LEVEL, NOISE), silent=(LEVEL + 0.1, NOISE))
    key = FitKey("explained", panel.origin, panel.series[0])
    parts = {"baseline": np.full(HORIZON, LEVEL - 0.4), "rain": np.full(HORIZON, 0.4)}
    forecasts[key] = replace(forecasts[key], contributions=parts)
    first = combine(panel, HORIZON, forecasts, set(), MODELS)[0]
    weights = first.choice["weights"]
    np.testing.assert_allclose(first.contributions["rain"], 0.4 * weights["explained"], atol=1e-4)
    np.testing.assert_allclose(first.contributions["other_models"], 0.5 * weights["silent"], atol=1e-4)
    np.testing.assert_allclose(first.contributions["adjustment"], 0, atol=1e-3)


def test_a_series_whose_members_all_failed_gets_no_stand_in(panel):
    first, second, *_ = combine(panel, HORIZON, {}, {panel.series[0]}, MODELS)
    assert (first.status, first.quantiles) == ("failed", None)
    assert second.choice == {"fallback": "random_walk"}
