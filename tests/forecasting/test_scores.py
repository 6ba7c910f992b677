"""The score views, against values worked out apart from them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from forecasting.quantiles import LEVELS, wis
from tests.support.workspaces import case_table, make_workspace, query, query_frame, seasonal_counts


@pytest.mark.parametrize(
    ("observed", "quantiles", "expected"),
    [(1, [-1, 0, 1, 2, 3], 0.36), (-15, [-2, 1, 2, 2, 4], 15.34), (22, [-2, 0, 3, 3, 4], 19.14)],
)
def test_wis_of_known_cases(observed, quantiles, expected):
    levels = np.array([0.1, 0.25, 0.5, 0.75, 0.9])
    assert wis(np.array(observed), np.array(quantiles), levels) == pytest.approx(expected)


@given(observed=st.integers(0, 1000), point=st.integers(0, 1000))
def test_wis_of_a_point_is_its_absolute_error(observed, point):
    assert wis(np.array(observed), np.full(len(LEVELS), point)) == pytest.approx(abs(observed - point))


def test_every_measure_equals_its_formula(casecast, tmp_path):
    counts = seasonal_counts(60).astype(float)
    make_workspace(tmp_path, case_table(counts))
    casecast("backtest", "-w", tmp_path, "--origins", "2022-12:2023-11", "--models", "random_walk")
    which = "model = 'random_walk' and horizon = 1"
    rows = query(tmp_path, f"select quantiles from forecast_versions where {which} order by origin")
    quantiles = np.array([row[0] for row in rows])
    observed, previous = counts[48:], counts[47:-1]
    error = observed - previous
    centred = error - error.mean()
    naive_error = [np.abs(counts[12:end] - counts[: end - 12]).mean() for end in range(48, 60)]
    (baseline,) = query(
        tmp_path, "select wis from model_scores where model = 'seasonal_naive' and horizon = 1"
    )
    expected = {
        "n": 12,
        "me": error.mean(),
        "mae": np.abs(error).mean(),
        "mse": (error**2).mean(),
        "rmse": np.sqrt((error**2).mean()),
        "mpe": 100 * (error / observed).mean(),
        "mape": 100 * np.abs(error / observed).mean(),
        "smape": 200 * (np.abs(error) / (observed + previous)).mean(),
        "mase": (np.abs(error) / naive_error).mean(),
        "r2": 1 - (error**2).mean() / observed.var(),
        "acf1": centred[1:] @ centred[:-1] / (centred @ centred),
        "theils_u": 1,  # by definition, for the last count repeated
        "wis": wis(observed, quantiles).mean(),
        "log_wis": wis(np.log1p(observed), np.log1p(quantiles)).mean(),
        "relative_wis": wis(observed, quantiles).mean() / baseline[0],
        "coverage50": ((quantiles[:, 6] <= observed) & (observed <= quantiles[:, 16])).mean(),
        "coverage80": ((quantiles[:, 3] <= observed) & (observed <= quantiles[:, 19])).mean(),
        "coverage95": ((quantiles[:, 1] <= observed) & (observed <= quantiles[:, 21])).mean(),
    }
    scores = query_frame(tmp_path, f"from model_scores where {which}").iloc[0]
    assert scores[list(expected)].to_dict() == pytest.approx(expected)
