"""The pretrained model, its weights, and the command that makes them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from forecasting.data.panel import Series
from forecasting.ensemble.members import MemberForecast
from forecasting.models.registry import MODELS
from forecasting.pooled import shipped
from forecasting.pooled.committee import pretrained
from forecasting.pooled.examples import Describer
from forecasting.pooled.inputs import EXPLAINED_PARTS, network_inputs
from forecasting.pooled.simulation import simulated_panel
from forecasting.pooled.states import States
from forecasting.quantiles import MEDIAN, wis
from pretraining.__main__ import main as pretrain
from tests.support.ensemble import combine
from tests.support.panels import fit, make_panel
from tests.support.workspaces import case_table, make_workspace, seasonal_counts

MODEL = MODELS["neural_pooled"].with_options({"training_steps": 5})
UNFITTED = MODEL.with_options({"training_steps": 0})
STEPS = np.arange(1, 13)


def simulated(seed, months=96, size=24):
    return simulated_panel(
        np.random.default_rng(seed), pd.period_range("2010-01", periods=months, freq="M"), size
    )


def inputs_at(panel, time):
    describer, rows = Describer(States.of(panel, len(STEPS))), np.arange(len(panel.series))
    return network_inputs(describer, describer.examples(rows, np.full(len(rows), time), STEPS))


def test_the_future_changes_neither_the_fitting_nor_the_drivers_say():
    cases = np.array([seasonal_counts(90, seed=seed) for seed in range(12)], float)
    rain = np.random.default_rng(0).normal(size=cases.shape)

    def forecast(model):
        panel = make_panel(cases, drivers=[("rain", 1, rain)], diseases=["Dengue", "Mumps"] * 6)
        return fit(model, panel, panel.months[75])

    first = forecast(MODEL)
    cases[:, 76:], rain[:, 75:] = 5000, 40
    np.testing.assert_array_equal(first.quantiles, forecast(MODEL).quantiles)
    assert first.contributions["rain"].any()
    assert (first.quantiles != forecast(UNFITTED).quantiles).any()


@pytest.mark.parametrize("time", [0, 5, 13, 60])
def test_a_past_example_is_what_a_forecast_from_that_month_saw(time):
    whole = simulated(time)
    later, then = (
        inputs_at(panel, time)[0]
        for panel in (whole, whole.select(range(len(whole.series)), slice(time + 1)))
    )
    for name in set(later._fields) - {"target"}:
        np.testing.assert_allclose(getattr(later, name), getattr(then, name), atol=2e-3, err_msg=name)


def test_names_change_nothing():
    panel = simulated(0)
    renamed = replace(
        panel, series=tuple(Series(one.region[::-1], one.disease[::-1]) for one in panel.series)
    )
    np.testing.assert_allclose(fit(MODEL, panel).quantiles, fit(MODEL, renamed).quantiles, rtol=1e-3)


def test_contributions_are_the_shap_packages_values():
    import shap

    inputs, parts = inputs_at(simulated(1), 80)
    one = inputs.take(slice(1))

    def medians(masks):
        return np.array([pretrained().quantiles(one.showing(mask, parts))[0, :, MEDIAN] for mask in masks])

    expected = shap.KernelExplainer(medians, np.zeros((1, 3))).shap_values(np.ones(3), l1_reg=0)
    _, found = pretrained().explained_quantiles(one, parts)
    np.testing.assert_allclose([found[name][0] for name in EXPLAINED_PARTS], expected, atol=1e-5)
    assert np.abs(expected).max() > 0.05


def test_a_series_alone_owes_nothing_to_other_regions():
    parts = fit(MODEL, make_panel(seasonal_counts())).contributions
    assert np.abs(parts["other_regions"]).max() < 1e-4 < np.abs(parts["season"]).max()


@pytest.mark.parametrize(
    ("months", "naive"), [(6, "random_walk"), (12, "random_walk"), (24, "seasonal_naive")]
)
def test_short_series_alone_beat_a_naive_model(months, naive):
    counts = simulated(2, months + 12, size=40).cases[:40]
    losses = [
        sum(
            wis(np.log1p(row[months:]), np.log1p(fit(model, make_panel(row[:months])).quantiles)).sum()
            for row in counts
        )
        for model in (MODEL, MODELS[naive])
    ]
    assert losses[0] < 0.95 * losses[1]


def test_a_wave_that_rises_everywhere_is_not_pulled_back_to_its_mean():
    usual = np.full((20, 72), 50.0)
    usual[:, -3:] *= [1.8, 3.5, 7]
    result = fit(MODEL, make_panel(np.random.default_rng(0).poisson(usual)))
    assert result.quantiles[0, MEDIAN] > 0.75 * result.last_count
    assert result.quantiles[0, -2] > 2 * result.last_count


def test_the_season_goes_on_for_three_years():
    counts = seasonal_counts(120)
    medians = fit(MODEL, make_panel(counts), horizon=36).quantiles[:, MEDIAN]
    assert np.corrcoef(medians, counts[-36:])[0, 1] > 0.9


@pytest.mark.parametrize(("months", "highest"), [(30, 1), (120, 0)])
def test_the_ensembles_widest_range_has_a_case_until_the_zeros_have_lasted_years(months, highest):
    panel = make_panel([0] * months)
    member = fit(MODEL, panel)
    (made,) = combine(
        panel, 12, {member.key: MemberForecast(member.quantiles, {})}, set(), {member.model: MODEL}
    )
    assert made.quantiles[:, [MEDIAN, -2]].tolist() == [[0, highest]] * 12


def test_other_weights_make_stored_fits_be_fitted_again(casecast, tmp_path, monkeypatch):
    make_workspace(tmp_path, case_table(seasonal_counts(24)), forecast="[forecast]\nworkers = 1\n")

    def backtest():
        return casecast("backtest", "-w", tmp_path, "--origins", "2023-10", "--models", "neural_pooled").text

    assert "; 2 new fits" in backtest()
    assert "; 0 new fits" in backtest()
    shipped.write_networks(other := tmp_path / "other.npz", shipped.read_networks(shipped.WEIGHTS_FILE)[:1])
    monkeypatch.setattr(shipped, "WEIGHTS_FILE", other)
    assert "; 1 new fits" in backtest()


def test_pretraining_gives_the_same_file_whether_or_not_it_was_resumed(tmp_path):
    tables = [case_table(seasonal_counts(72, seed=seed), region=str(seed)) for seed in range(5)]
    pd.concat(tables).astype({"month": str}).to_parquet(tmp_path / "corpus.parquet")

    def trained(name, networks, *more):
        pretrain(
            [
                str(one)
                for one in (
                    tmp_path,
                    "--output",
                    tmp_path / name,
                    "--steps",
                    3,
                    "--networks",
                    networks,
                    *more,
                )
            ]
        )
        return tmp_path / name

    trained("first.npz", 1, "--work", tmp_path / "work")
    resumed, fresh = trained("resumed.npz", 2, "--work", tmp_path / "work"), trained("fresh.npz", 2)
    assert resumed.read_bytes() == fresh.read_bytes()
    first, second = shipped.read_networks(fresh)
    assert (first["exit.weight"] != second["exit.weight"]).any()
    # The shipped weights are those of today's network.
    shapes = [
        {name: values.shape for name, values in one.items()}
        for one in (first, *shipped.read_networks(shipped.WEIGHTS_FILE))
    ]
    assert all(one == shapes[0] for one in shapes)
    assert shipped.WEIGHTS_FILE.stat().st_size < 4e6
