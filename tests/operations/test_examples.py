"""Each example query against the answer worked out another way."""

import re

import numpy as np
import pandas as pd
import pytest

from tests.support.programs import ROOT
from tests.support.workspaces import make_workspace, query_frame
from warehouse.scripts import SQL

JANUARY = pd.Timestamp("2024-01-01")


@pytest.fixture
def example(with_history):
    return lambda name: query_frame(
        with_history, (SQL / "examples" / f"{name}.sql").read_text(encoding="utf-8")
    )


@pytest.fixture
def view(with_history):
    return lambda name: query_frame(with_history, f"from {name}")


def test_every_example_is_tested_and_documented():
    names = {path.stem for path in SQL.glob("examples/*.sql")}
    assert {f"test_{name}" for name in names} <= globals().keys()
    assert (
        set(re.findall(r"`(\w+)\.sql`", (ROOT / "docs" / "warehouse.md").read_text(encoding="utf-8")))
        == names
    )


def test_the_command_runs_an_example_by_name(casecast, with_history):
    def sql(*arguments, code=0):
        return casecast("sql", "-w", with_history, *arguments, code=code)

    assert len(sql("--example", "revisions", "--csv").out.splitlines()) == 3
    assert "No rows" in sql("from cases where false").err
    for wrong in [""], ["--example", "revision"], ["--example", "revisions", "from cases"]:
        assert "best_model" in sql(*wrong, code=2).err


def test_best_model(example, view):
    scores = view("forecast_errors").pivot_table("log_wis", ["horizon", "region", "origin"], "model")
    scores = scores.dropna(subset=["ensemble", "seasonal_naive"])
    baseline = scores.notna().mul(scores["seasonal_naive"], axis=0)
    relative = scores.groupby("horizon").sum() / baseline.groupby("horizon").sum()
    best = example("best_model")
    assert list(best["model"]) == list(relative.idxmin(axis=1))
    assert list(best["relative_log_wis"]) == pytest.approx(list(relative.min(axis=1)))


def test_against_the_ensemble(example, view):
    errors = view("forecast_errors").set_index(["region", "origin", "horizon"])
    ours = errors[errors["model"] == "ensemble"]["log_wis"]
    rows = example("against_the_ensemble")
    assert len(rows)
    for row in rows.itertuples():
        own = errors[(errors["model"] == row.model) & (errors["issued"] == row.issued)]["log_wis"]
        both = own.index.intersection(ours.index)
        assert (row.n, row.log_wis_to_ensemble) == (
            len(both),
            pytest.approx(own[both].sum() / ours[both].sum()),
        )


def test_latest_outlook(example, view):
    outlook = example("latest_outlook")
    counts = view("cases").set_index(["region", "month"])["cases"]
    assert list(outlook["month"].dt.strftime("%Y-%m")) == ["2024-02", "2024-03"] * 3
    assert outlook["year_before"][0] == counts["01", pd.Timestamp("2023-02-01")]


def test_chosen_sum(example, view):
    sums = view("forecast_paths").query("horizon >= 1").groupby("path")["cases"].sum()
    (row,) = example("chosen_sum").itertuples()
    expected = np.quantile(sums, [0.1, 0.5, 0.9], method="inverted_cdf")
    assert [row.lower80, row.median, row.upper80] == list(expected)


def test_stock_runs_out(example, view):
    by_month = view("forecast_paths").query("horizon >= 1").groupby(["path", "month"])["cases"].sum()
    chances = (by_month.unstack().cumsum(axis=1) > 1000).mean()
    assert list(example("stock_runs_out")["chance"]) == pytest.approx(list(chances))
    assert 0 < chances.max() < 1


def test_forecast_evolution(example):
    steps = example("forecast_evolution")[["region", "month", "horizon", "observed", "issued"]]
    assert steps.to_numpy().tolist() == [["01", JANUARY, 2, 900, False], ["01", JANUARY, 1, 900, True]]


def test_revisions(example):
    assert list(example("revisions")["change"]) == [-3, 25]


def test_known_when_issued(example):
    (row,) = example("known_when_issued").itertuples()
    assert (row.month, row.now - row.when_issued) == (pd.Timestamp("2023-11-01"), -3)


def test_interval_coverage(example, view):
    scored = view("forecasts").merge(view("cases"), on=["region", "disease", "month"])
    inside = scored["cases"].between(scored["lower80"], scored["upper80"])
    expected = inside.groupby([scored["model"], scored["horizon"]]).mean()
    assert list(example("interval_coverage")["coverage80"]) == pytest.approx(list(expected))


def test_important_drivers(example, view):
    (row,) = example("important_drivers").itertuples()
    rain = view("driver_contributions").query("driver == 'rain'")["contribution"]
    assert row.driver == "rain"
    assert row.typical_effect_percent == pytest.approx(100 * np.expm1(rain.abs().mean()))


def test_largest_misses(example):
    assert list(example("largest_misses").loc[0, ["region", "month", "observed"]]) == ["01", JANUARY, 900]


def test_accuracy_over_time(example, view):
    errors = view("forecast_errors").query("model == 'ensemble' and horizon == 1")
    found = example("accuracy_over_time").set_index("origin")["log_wis"]
    assert found.to_dict() == pytest.approx(errors.groupby("origin")["log_wis"].mean().to_dict())


def test_active_alerts(example):
    first = example("active_alerts").iloc[0]
    assert (first["rank"], first["month"], first["cases"]) == (1, JANUARY, 900)


def test_active_signals(example):
    signals = example("active_signals")
    assert set(signals["month"]) == {JANUARY}
    assert 900 in set(signals["observed"])


def test_failed_fits(example, view):
    assert (
        example("failed_fits")["fits"].sum() == len(view("model_fits").query("shown and status != 'ok'")) > 0
    )


@pytest.fixture
def by_age(casecast, tmp_path):
    """Runs an example on a month of two age groups."""
    rows = {"region": "North", "disease": "Dengue", "month": "2023-12", "age": ["10+", "5-9"]}
    rows |= {"cases": [30, 10], "admissions": [3, 5], "tests": [100, 60], "population": [300_000, 20_000]}
    folder = make_workspace(tmp_path / "ages", pd.DataFrame(rows))
    casecast("ingest", "-w", folder)
    casecast("publish", "-w", folder)
    return lambda name: query_frame(folder, (SQL / "examples" / f"{name}.sql").read_text(encoding="utf-8"))


def test_rates_by_age(by_age):
    assert by_age("rates_by_age")[["age_group", "rate_per_100k"]].to_numpy().tolist() == [
        ["5-9", 50],
        ["10+", 10],
    ]


def test_share_by_group(by_age):
    assert list(by_age("share_by_group")["share"]) == [0.25, 0.75]


def test_severity(by_age):
    assert by_age("severity")[["share_admitted", "share_positive"]].to_numpy().tolist() == [[0.2, 0.25]]
