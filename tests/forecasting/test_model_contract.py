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


def test_no_model_of_ours_skips_five_years_with_cases(model):
    result = fit(model, make_panel([*seasonal_counts(54, level=50), 50, 40, 30, 20, 10, 2]))
    assert result.status == "ok" or "driver" in result.message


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
