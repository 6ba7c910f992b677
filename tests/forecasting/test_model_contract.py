"""What every registered model must do. A new line in the registry inherits these tests."""

from functools import cache
from importlib.util import find_spec

import numpy as np
import pytest

from forecasting.engine.contract import CHECKS
from forecasting.engine.fits import Fit
from forecasting.models.base import PooledModel, Prediction
from forecasting.models.registry import MODELS
from forecasting.quantiles import LEVELS
from tests.support.panels import fit, make_panel
from tests.support.study_models import quick
from tests.support.workspaces import seasonal_counts

EXTRAS = {"prophet": "prophet", "rf_prophet": "prophet", "chronos2": "chronos"}
FEWER_STEPS = {"xgboost_pooled": {"trees": 30}, "neural_pooled": {"training_steps": 5}}


@cache
def missing_weights():
    """Any other failure is left for the tests to show."""
    message = fit(MODELS["chronos2"], make_panel(seasonal_counts())).message or ""
    return message if "could not be downloaded" in message else None


@pytest.fixture(params=[pytest.param(n, marks=pytest.mark.slow) if n in EXTRAS else n for n in MODELS])
def model(request):
    name = request.param
    if name in EXTRAS and not find_spec(EXTRAS[name]):
        pytest.skip(f"the extra `{EXTRAS[name]}` is not installed")
    if name == "chronos2" and (reason := missing_weights()):
        pytest.skip(reason)
    return quick(MODELS[name]).with_options(FEWER_STEPS.get(name, {}))


def assert_distribution(result, horizon=12):
    assert result.status == "ok", result.message
    assert result.quantiles.shape == (horizon, len(LEVELS))
    assert np.isfinite(result.quantiles).all()
    assert (result.quantiles >= 0).all()
    assert (np.diff(result.quantiles) >= 0).all()


@pytest.mark.parametrize("check", CHECKS)
def test_the_contract_is_kept(model, check):
    assert CHECKS[check](model) is None


@pytest.mark.parametrize(
    ("counts", "most"),
    [
        pytest.param([0] * 30 + [1, 158], 3200, id="zeros, then an outbreak"),
        pytest.param([0] * 60, 5, id="only zeros"),
        pytest.param([9, 4, 1] * 4 + [0] * 36, 200, id="cases, then years of zeros"),
        pytest.param([*seasonal_counts(54, level=50), 50, 40, 30, 20, 10, 2], 2500, id="a fall towards zero"),
        pytest.param([4, 9, 6, 8, 7], 200, id="five months"),
    ],
)
def test_an_odd_series_gets_a_plausible_forecast_or_a_reason(model, counts, most):
    result = fit(model, make_panel(counts))
    if result.status == "skipped":
        assert len(counts) < 60 or not any(counts) or "driver" in result.message
        assert len(result.message.split()) > 3
    else:
        assert_distribution(result)
        assert result.quantiles.max() <= most
        assert (result.quantiles[:, 19] > result.quantiles[:, 3]).all()


def test_crossing_negative_and_exploding_quantiles_are_mended_for_any_model():
    wild = np.tile(np.linspace(50, -3, len(LEVELS)), (12, 1))
    result = Fit.begin("model", make_panel([9] * 24), 0).finish(Prediction(wild), 12)
    assert_distribution(result)
    assert result.quantiles.max() < 200


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_value_that_is_not_finite_fails_the_fit(value):
    quantiles = np.ones((12, len(LEVELS)))
    quantiles[5, -1] = value
    result = Fit.begin("model", make_panel([9] * 24), 0).finish(Prediction(quantiles), 12)
    assert (result.status, result.quantiles) == ("failed", None)


def test_a_pooled_model_that_raises_fails_its_fits_and_not_the_run():
    class Broken(PooledModel):
        def predict(self, panel, steps):
            raise MemoryError("too many series")

    result = fit(Broken(), make_panel([[9] * 24] * 2), row=1)
    assert result.status == "failed"
    assert result.message.startswith("MemoryError: too many series (test_model_contract.py, line ")
