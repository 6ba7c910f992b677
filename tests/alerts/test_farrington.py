import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

from forecasting.alerts.farrington import LAGS, farrington, seasonal_limits
from tests.support.alerts import panel_from


def test_alarms_and_limits_match_r(shared):
    reference = pd.read_csv(shared / "reference/farrington_china.csv").sort_values(["disease", "month"])
    panel = panel_from(pd.read_csv(shared / "benchmark/panels/china.csv"))
    wanted = np.broadcast_to(panel.months.year.isin([2017, 2018, 2019]), panel.cases.shape)
    upper = seasonal_limits(panel.cases, wanted, 0.01)[1][wanted]
    assert ((reference["cases"] > upper) == reference["alarm"]).all()
    assert (np.abs(upper - reference["upper"]) <= 0.02 * reference["upper"]).mean() > 0.99


def test_without_past_outbreaks_it_is_the_quasi_poisson_fit_of_statsmodels():
    counts = np.round(200 + 60 * np.sin(LAGS * np.pi / 6) + 30 * np.cos(LAGS * 2.0) + LAGS)
    counts[[3, 20]] = np.nan
    design = np.column_stack([np.eye(4)[(LAGS + 1) % 12 // 3], LAGS])
    fit = sm.GLM(counts, design, sm.families.Poisson(), missing="drop").fit(scale="X2")
    mean = np.exp(fit.params[0])
    expected, upper = farrington(counts[None], 0.01)
    assert expected[0] == pytest.approx(mean)
    assert upper[0] == stats.nbinom.ppf(0.99, mean / (fit.scale - 1), 1 / fit.scale)


def test_a_past_outbreak_hardly_raises_the_expected_count():
    counts = np.where(LAGS == 12, 1000.0, 100.0)
    assert farrington(counts[None], 0.01)[0][0] < 130


def test_a_trend_is_not_followed_past_the_highest_count():
    counts = np.round(1000 * 0.93**LAGS)
    assert farrington(counts[None], 0.01)[0][0] < counts.max()


def test_poisson_counts_raise_about_the_stated_share_of_alarms():
    random = np.random.default_rng(0)
    _, upper = farrington(random.poisson(50, (2000, len(LAGS))).astype(float), 0.01)
    assert 0.005 < stats.poisson.sf(upper, 50).mean() < 0.025


def test_zeros_have_a_limit_of_zero_and_short_baselines_none():
    baselines = np.array([np.zeros(len(LAGS)), np.where(LAGS < 24, 5, np.nan)])
    np.testing.assert_array_equal(farrington(baselines, 0.01)[1], [0, np.nan])
