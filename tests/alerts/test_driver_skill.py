from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from casecast.setup.demo import write_demo
from casecast.setup.simulation import DISEASES
from forecasting.data.panel import Driver, cut
from forecasting.drivers.anomalies import recent_anomalies
from forecasting.drivers.regression import DriverRegression
from forecasting.drivers.skill import driver_skill, influence_of
from forecasting.drivers.verdicts import compare
from forecasting.models.registry import MODELS
from forecasting.quantiles import wis
from tests.support.panels import fit, make_panel
from tests.support.workspaces import case_table, make_workspace, query, query_frame

MONTHS = 120
UNFITTED = MODELS["neural_pooled"].with_options({"training_steps": 0})


def lasting_noise(random, rows):
    return np.array(
        [np.convolve(random.normal(size=MONTHS + 2), np.ones(3) / 3**0.5, "valid") for _ in range(rows)]
    )


def rainy_panel(effect, seed=0):
    """Rain moves dengue two months later by `effect`, which may differ by month. Prices move nothing."""
    random = np.random.default_rng(seed)
    rain, prices = random.normal(size=(3, MONTHS)), lasting_noise(random, 1).repeat(3, axis=0)
    log = 5 + np.cos(np.arange(MONTHS) * np.pi / 6) + effect * np.roll(rain, 2, axis=1)
    drivers = Driver("rain", "weather", 0, rain), Driver("prices", "economy", 1, prices)
    return replace(make_panel(random.poisson(np.exp(log))), drivers=drivers)


def verdicts(panel):
    known = cut(panel, panel.origin)
    return (
        driver_skill(known, {one.disease for one in known.series}, influence_of(known))
        .fillna({"driver": "all"})
        .set_index("driver")
    )


def test_a_planted_driver_helped_and_noise_did_not():
    found = verdicts(rainy_panel(0.3))
    assert found["helped"].to_dict() == {"rain": True, "prices": False, "all": True}
    assert found.loc["rain", ["kind", "verdict", "kind_verdict"]].tolist() == ["weather", "helped", "helped"]
    assert found.at["rain", "improvement"] == found.at["rain", "kind_improvement"] > 0.2


def test_the_improvement_is_that_of_forecasts_really_made_with_and_without_the_drivers():
    panel = rainy_panel(0.3).select([0])
    found, losses = verdicts(panel).loc["all"], np.zeros(2)
    for origin in range(MONTHS - 1 - found["origins"], MONTHS - 4, 2):
        observed = np.log1p(panel.cases[0, origin + 1 : origin + 4])
        for arm, drivers in enumerate([True, False]):
            made = fit(UNFITTED.with_options({"drivers": drivers}), panel, panel.months[origin], horizon=3)
            losses[arm] += wis(observed, np.log1p(made.quantiles)).sum()
    assert found["improvement"] == pytest.approx(1 - losses[0] / losses[1], abs=0.04)
    assert found["improvement"] > 0.1


@pytest.mark.parametrize("name", ["neural_pooled", "xgboost_pooled"])
def test_a_driver_that_made_forecasts_worse_loses_its_say(name):
    turned = rainy_panel(np.where(np.arange(MONTHS) < 45, 0.3, -0.15))
    assert verdicts(turned).at["rain", "verdict"] == "worse"
    assert not fit(MODELS[name], turned, horizon=2).contributions["rain"].any()
    assert np.abs(fit(MODELS[name], rainy_panel(0.3)).contributions["rain"]).max() > 0.05


def test_noise_is_seldom_said_to_help_and_costs_little():
    """Errors and drivers are shared by the regions and last for months, the hard case for a test."""
    random = np.random.default_rng(0)
    log = 4 + 0.3 * lasting_noise(random, 40).repeat(2, axis=0)
    noise = [(f"noise {i}", 0, lasting_noise(random, 40).repeat(2, axis=0)) for i in range(4)]
    diseases = [f"Disease {row // 2}" for row in range(80)]
    panel = make_panel(random.poisson(np.exp(log)), drivers=noise, diseases=diseases)
    found = verdicts(panel)
    assert found["disease"].nunique() == 40
    assert found.loc[found["helped"], "disease"].nunique() <= 4
    known, observed = cut(panel, panel.origin - 12), np.log1p(panel.cases[:, -12:])
    with_noise, without = (
        wis(observed, np.array([one.quantiles for one in UNFITTED.predict(offered, 12)])).sum()
        for offered in (known, replace(known, drivers=()))
    )
    assert 0 < abs(with_noise / without - 1) < 0.01


def test_few_origins_give_no_verdict_and_no_say():
    young = rainy_panel(0.3).select([0, 1, 2], slice(30))
    found = verdicts(young)
    assert len(found) == 3
    assert found[["verdict", "helped"]].isna().all(axis=None)
    assert not fit(UNFITTED, young).contributions["rain"].any()


def test_a_gain_at_one_origin_is_not_shown():
    without = np.ones(40)
    with_them = np.r_[-1, without[1:]]
    assert compare(with_them, without, np.arange(40), 1).verdict == "not_shown"
    assert compare(without * np.linspace(0.9, 1, 40), without, np.arange(40), 1).verdict == "helped"


def regression(anomalies, errors, months):
    return DriverRegression(np.array(months), np.arange(len(errors)), anomalies, errors, np.ones(len(errors)))


def test_leaving_a_driver_out_equals_fitting_without_it():
    random = np.random.default_rng(0)
    anomalies = random.normal(size=(80, 3, 4)) + random.normal(size=(80, 1, 4))
    errors = anomalies[:, 0, :2] + random.normal(size=(80, 2))
    left_out = regression(anomalies, errors, [80]).slopes(np.array([False, True, True]))
    never_there = regression(anomalies[:, 1:], errors, [80]).slopes(np.ones(2, bool))
    np.testing.assert_allclose(left_out[:, :, 1:], never_there, atol=1e-9)
    assert np.abs(never_there).max() > 0.05


def test_a_past_fit_uses_no_outcome_that_came_later():
    random = np.random.default_rng(0)
    anomalies, errors = random.normal(size=(80, 2, 4)), random.normal(size=(80, 3))
    later = np.arange(80)[:, None] + np.arange(1, 4) > 50
    first, second = (
        regression(anomalies, e, [50, 51]).slopes(np.ones(2, bool)) for e in (errors, errors + later)
    )
    np.testing.assert_array_equal(first[0], second[0])
    assert (first[1] != second[1]).all()


@pytest.mark.parametrize(
    "values", [np.full(MONTHS, 1e12), 1e6 + np.tile(np.arange(12.0), 10), np.full(MONTHS, np.nan)]
)
def test_a_driver_that_is_never_unusual_has_no_anomaly(values):
    driver = Driver("steady", "other", 0, values[None])
    assert not recent_anomalies([driver], np.zeros(MONTHS, int), np.arange(MONTHS)).any()


def test_the_default_model_stores_its_drivers_parts_and_verdicts(casecast, tmp_path):
    panel = rainy_panel(0.3)
    weather = '[[sources]]\nname = "weather"\nkind = "weather"\npath = "weather.csv"\n'
    cases = case_table(panel.cases[0])
    make_workspace(tmp_path, cases, forecast=f"[forecast]\nhorizon = 2\nworkers = 1\n{weather}")
    cases[["region", "month"]].assign(rain=panel.drivers[0].values[0]).to_csv(
        tmp_path / "weather.csv", index=False
    )
    said = casecast("run", "-w", tmp_path).text
    assert "failed" not in said
    assert query(tmp_path, "select verdict, kind, kind_verdict from driver_skill where driver = 'rain'") == [
        ("helped", "weather", "helped")
    ]
    gaps = """
        select abs(sum(contribution) - ln(1 + median)), abs(sum(contribution) filter (driver = 'rain'))
        from driver_contributions join forecasts using (region, disease, origin, horizon)
        where model = 'ensemble' group by origin, horizon, median
    """
    gap, rain = np.array(query(tmp_path, gaps)).max(axis=0)
    assert gap < 1e-6
    assert rain > 0.1


@pytest.mark.slow
def test_the_demos_planted_drivers_rank_first_with_their_sign_and_noise_is_not_presented(casecast, tmp_path):
    folder = tmp_path / "demo"
    write_demo(folder, last=pd.Period("2026-11"))  # or the data would change with today's date
    casecast("demo", folder)
    helped = query_frame(
        folder, "select disease, driver from driver_skill where helped and driver is not null"
    )
    assert set(helped.itertuples(index=False, name=None)) == {(one.name, one.driver) for one in DISEASES}

    parts = query_frame(folder, "from driver_contributions where kind <> driver and horizon <= 3")
    values = query_frame(folder, "from drivers")
    values["value"] -= values.groupby(["region", "variable", values["month"].dt.month])["value"].transform(
        "mean"
    )
    for one in DISEASES:
        own = parts[parts["disease"] == one.name]
        assert own["contribution"].abs().groupby(own["driver"]).mean().idxmax() == one.driver
        cause = values[values["variable"] == one.driver]
        cause = cause.assign(month=cause["month"] + pd.DateOffset(months=one.delay))
        paired = own[(own["driver"] == one.driver) & (own["horizon"] == 1)].merge(
            cause, on=["region", "month"], suffixes=("_told", "")
        )
        assert np.sign(one.effect) * paired["contribution"].corr(paired["value"]) > 0.5
