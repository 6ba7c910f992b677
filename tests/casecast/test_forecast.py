"""The forecast stage and backtests, through the command."""

import duckdb
import numpy as np
import pandas as pd
import pytest

from casecast.workspace import Workspace
from forecasting.data.panel import cut
from forecasting.models.random_walk import RandomWalk
from forecasting.quantiles import LEVELS
from tests.support.bulletins import newest_csv, pdf_text
from tests.support.workspaces import case_table, make_workspace, query, seasonal_counts

TWO_MEMBERS = '[forecast]\nmodels = ["seasonal_naive", "random_walk"]\nhorizon = 3\nworkers = 1\n'
WITH_ETS = TWO_MEMBERS.replace("random_walk", "ets")
WITH_DRIVERS = TWO_MEMBERS.replace("random_walk", "neural_pooled")
WITH_DRIVERS += "[models.neural_pooled]\ntraining_steps = 0\n"
NORTH_AND_SOUTH = pd.concat(case_table(seasonal_counts(30), region=region) for region in ("North", "South"))
ALL_FORECASTS = "select region, disease, model, origin, horizon, quantile, value from forecast_quantiles"


def count(folder, rows):
    return query(folder, f"select count(*) from {rows}")[0][0]


def raise_in_the_south(monkeypatch, error):
    """Makes `random_walk` raise for that region."""
    real = RandomWalk.predict

    def predict(self, history, steps, choice):
        if history.panel.series[0].region == "South":
            raise error
        return real(self, history, steps, choice)

    monkeypatch.setattr(RandomWalk, "predict", predict)


def test_a_first_run_has_a_record_and_the_next_month_adds_only_its_own(run_forecast, tmp_path):
    counts = seasonal_counts(61)
    run_forecast(make_workspace(tmp_path, case_table(counts[:-1], last="2023-11"), forecast=TWO_MEMBERS))
    record = (
        "select model, count(*) from forecast_errors where horizon = 1 and"
        " origin >= '2022-11-01' group by all"
    )
    assert dict(query(tmp_path, record)) == {"seasonal_naive": 12, "random_walk": 12, "ensemble": 12}
    assert query(tmp_path, "select distinct origin::varchar from forecasts where issued") == [("2023-11-01",)]
    before = count(tmp_path, "model_fits")

    assert "--correct" not in run_forecast(tmp_path).text
    assert count(tmp_path, "model_fits") == before

    run_forecast(make_workspace(tmp_path, case_table(counts), forecast=TWO_MEMBERS))
    assert count(tmp_path, "model_fits") == before + 3


def test_a_revision_leaves_the_issued_forecast_until_it_is_corrected(run_forecast, issued):
    year_ahead = (
        "select median, version from forecasts where issued and model = 'seasonal_naive' and horizon = 12"
    )
    *earlier, first = seasonal_counts()
    versions = count(issued, "forecast_versions")
    for december in 100, 90:
        assert "--correct" in run_forecast(make_workspace(issued, case_table([*earlier, december]))).text
        assert query(issued, year_ahead) == [(first, 1)]
        assert count(issued, "forecast_versions") == versions
    error = "select observed from forecast_errors where month = '2023-12-01'"
    assert set(query(issued, error)) == {(90,)}

    run_forecast(issued, "--correct")
    assert query(issued, year_ahead) == [(90, 2)]
    both = year_ahead.replace("forecasts", "forecast_versions") + " order by version"
    assert query(issued, both) == [(first, 1), (90, 2)]
    assert "Nothing has changed" in run_forecast(issued, "--correct").text


def test_a_backtest_does_not_hide_an_issued_forecast(casecast, issued):
    shown = "select median from forecasts where origin = '2023-12-01' and issued order by model, horizon"
    before = query(issued, shown)
    make_workspace(issued, case_table(2 * seasonal_counts()))
    casecast("backtest", "-w", issued, "--origins", "2023-12")
    assert query(issued, shown) == before
    assert count(issued, "forecast_versions where origin = '2023-12-01'") == 2 * len(before) == 48


def test_changed_model_settings_give_new_retrospective_versions(run_forecast, issued):
    outcome = run_forecast(make_workspace(issued, forecast=TWO_MEMBERS))
    assert "settings for 2023-12 changed" in outcome.text
    horizons = "select issued, max(horizon) from forecasts where model = 'ensemble' group by all"
    assert dict(query(issued, horizons)) == {True: 12, False: 3}


def test_a_changed_option_fits_its_model_again_and_no_other(casecast, tmp_path):
    def fits(drivers):
        make_workspace(tmp_path, forecast=f"{WITH_DRIVERS}drivers = {drivers}\n")
        casecast("ingest", "-w", tmp_path)
        casecast("backtest", "-w", tmp_path, "--origins", "2020-06")
        versions = "from forecast_versions where origin = '2020-06-01' and horizon = 1"
        return dict(query(tmp_path, f"select model, count(*) {versions} group by model"))

    assert fits("true") == {"seasonal_naive": 1, "neural_pooled": 1, "ensemble": 1}
    assert fits("false") == {"seasonal_naive": 1, "neural_pooled": 2, "ensemble": 2}


def test_an_issued_month_keeps_its_counts_when_its_bulletin_is_written_again(casecast, issued):
    *earlier, first = seasonal_counts()
    make_workspace(issued, case_table([*earlier, first + 7]))
    casecast("ingest", "-w", issued)
    for pdf in issued.glob("bulletins/*/*.pdf"):
        pdf.unlink()
    casecast("report", "-w", issued)
    assert list(newest_csv(issued).query("type == 'observed'")["cases"]) == [first]


def test_a_past_month_is_retrospective_and_a_future_one_has_not_arrived(casecast, run_forecast, tmp_path):
    run_forecast(make_workspace(tmp_path), "--month", "2023-06")
    assert query(tmp_path, "select max(origin)::varchar, bool_or(issued) from forecasts") == [
        ("2023-06-01", False)
    ]
    assert "2023-12" in casecast("forecast", "-w", tmp_path, "--month", "2024-01", code=75).text


@pytest.mark.parametrize(
    ("lasts", "newest"),
    [
        (["2023-12", "2023-11"], "2023-12"),
        (["2023-12", "2023-11", "2023-11"], "2023-11"),
        (["2023-12", "2020-01", "2020-01"], "2023-12"),
        (["2025-11"] + ["2023-11"] * 6, "2023-11"),
    ],
)
def test_the_month_reported_is_the_latest_that_half_the_active_series_reach(
    casecast, tmp_path, lasts, newest
):
    tables = [case_table(seasonal_counts(15), region=f"R{n}", last=last) for n, last in enumerate(lasts)]
    casecast("ingest", "-w", make_workspace(tmp_path, pd.concat(tables)))
    assert casecast("month", "-w", tmp_path).out == f"{newest}\n"


def test_a_late_series_is_forecast_for_the_same_months(run_forecast, tmp_path):
    pattern = np.tile(np.arange(12, 0, -1) * 10, 4)
    late = case_table(pattern[:-4], region="Late", last="2023-08")
    run_forecast(make_workspace(tmp_path, pd.concat([case_table(pattern), late])))
    rows = query(
        tmp_path,
        "select region, last_observed::varchar, list(month(month) order by horizon),"
        " list(median order by horizon)"
        " from forecasts where issued and model = 'ensemble' group by all order by region",
    )
    year = list(range(1, 13)), list(range(120, 0, -10))
    assert rows == [("Late", "2023-08-01", *year), ("North", "2023-12-01", *year)]


def test_sources_that_end_in_different_months_give_the_same_target_months(casecast, tmp_path):
    sources = ""
    for kind, last, lag in ("weather", "2024-06", 0), ("economy", "2024-03", 2):
        months = pd.period_range(end=last, periods=60, freq="M")
        pd.DataFrame({"month": months, f"{kind}_index": np.arange(60) % 7}).to_csv(
            tmp_path / f"{kind}.csv", index=False
        )
        sources += f'[[sources]]\nname = "{kind}"\nkind = "{kind}"\npath = "{kind}.csv"\nlag = {lag}\n'
    cases = pd.concat(
        case_table(seasonal_counts(), region=region, last=last)
        for region, last in [("North", "2024-05"), ("South", "2024-05"), ("Hills", "2024-01")]
    )
    casecast("run", "-w", make_workspace(tmp_path, cases, forecast=WITH_DRIVERS, settings=sources))

    assert count(tmp_path, "drivers where month = '2024-06-01'") > 0
    targets = (
        "select list(strftime(month, '%Y-%m') order by horizon) from forecasts"
        " where issued group by region, model"
    )
    assert query(tmp_path, targets) == [(["2024-06", "2024-07", "2024-08"],)] * 9
    (bulletin,) = tmp_path.glob("bulletins/2024-05/*.pdf")
    assert "Late, and so not counted this month: Hills." in pdf_text(bulletin)


def test_the_rebound_after_a_declared_disruption_is_not_forecast_to_fall_back(casecast, tmp_path):
    cases = case_table(np.random.default_rng(0).poisson([100] * 60 + [10] * 36 + [100] * 3), last="2023-03")
    declared = '[[disruptions]]\nfirst = "2020-01"\nlast = "2022-12"'
    medians = "select min(median), max(median) from forecasts where model = 'ensemble'"
    casecast("backtest", "-w", make_workspace(tmp_path, cases), "--origins", "2023-03")
    assert query(tmp_path, medians)[0][0] < 20

    casecast("backtest", "-w", make_workspace(tmp_path, cases, settings=declared), "--origins", "2023-03")
    [(lowest, highest)] = query(tmp_path, medians)
    assert 70 < lowest <= highest < 140


def test_an_absent_month_is_missing_and_shifts_no_season(run_forecast, tmp_path):
    pattern = np.tile([20, 20, 20, 20, 20, 20, 200, 20, 20, 20, 20, 20], 4)
    run_forecast(
        make_workspace(
            tmp_path, case_table(pattern).query("month != '2023-03'"), forecast=WITH_ETS.replace("3", "12")
        )
    )
    assert count(tmp_path, "cases where month = '2023-03-01' and cases is not null") == 0
    medians = "select list(round(median) order by horizon) from forecasts where issued group by model"
    assert query(tmp_path, medians) == [(list(pattern[:12]),)] * 3


def test_zeros_give_no_infinite_score(run_forecast, tmp_path):
    tables = case_table([0] * 30 + [1, 158]), case_table([0] * 32, region="Quiet")
    run_forecast(make_workspace(tmp_path, pd.concat(tables), forecast=WITH_ETS))
    assert count(tmp_path, "forecasts where issued and model = 'ensemble' and upper95 < 3200") == 6
    assert count(tmp_path, "model_scores where mape is not null") == 0
    finite = (
        "select bool_and(coalesce(isfinite(columns(* exclude (region, disease,"
        " model))), true)) from model_scores"
    )
    assert all(query(tmp_path, finite)[0])


def test_a_short_series_gets_a_simple_forecast_and_the_reason(run_forecast, tmp_path):
    tables = case_table(seasonal_counts(14)), case_table([8, 12, 9, 11, 10], region="New")
    run_forecast(make_workspace(tmp_path, pd.concat(tables), forecast=WITH_ETS))
    fits = (
        "select model, status, message, choice::varchar from model_fits where"
        " issued and region = 'New' order by 1"
    )
    assert query(tmp_path, fits) == [
        ("ensemble", "ok", None, '{"fallback":"random_walk"}'),
        ("ets", "skipped", "Needs 12 months of counts, and has 5.", None),
        ("seasonal_naive", "skipped", "Needs 13 months of counts, and has 5.", None),
    ]
    assert count(tmp_path, "forecasts where issued and model = 'ensemble'") == 6


def test_a_failing_model_is_recorded_and_the_ensemble_uses_the_others(run_forecast, tmp_path, monkeypatch):
    raise_in_the_south(monkeypatch, ArithmeticError("singular matrix"))
    make_workspace(tmp_path, NORTH_AND_SOUTH, forecast=TWO_MEMBERS)
    assert "singular matrix" in run_forecast(tmp_path).text
    failed = "select region, model, message from model_fits where issued and status = 'failed'"
    line = RandomWalk.predict.__code__.co_firstlineno + 2  # of the `raise` in its stand-in
    message = f"ArithmeticError: singular matrix (test_forecast.py, line {line})"
    assert query(tmp_path, failed) == [("South", "random_walk", message)]
    south = (
        "select model, list(round(median) order by horizon) from forecasts where"
        " issued and region = 'South' group by 1"
    )
    medians = dict(query(tmp_path, south))
    assert medians == dict.fromkeys(["ensemble", "seasonal_naive"], medians["seasonal_naive"])
    stored = count(tmp_path, "model_fits")
    run_forecast(tmp_path)
    assert count(tmp_path, "model_fits") == stored

    monkeypatch.undo()
    run_forecast(tmp_path, "--correct")
    assert (
        count(
            tmp_path, "forecasts where issued and version = 2 and region = 'South' and model = 'random_walk'"
        )
        == 3
    )


def test_no_model_stands_in_where_every_member_failed(casecast, tmp_path, monkeypatch):
    raise_in_the_south(monkeypatch, ArithmeticError("singular matrix"))
    make_workspace(tmp_path, NORTH_AND_SOUTH, forecast=TWO_MEMBERS.replace('"seasonal_naive", ', ""))
    casecast("backtest", "-w", tmp_path, "--origins", "2023-12")
    ensembles = "select region, status, message from model_fits where model = 'ensemble' order by region"
    assert query(tmp_path, ensembles) == [
        ("North", "ok", None),
        ("South", "failed", "No member gave a forecast."),
    ]


def test_an_interrupted_backtest_keeps_the_fits_that_it_had_finished(casecast, tmp_path, monkeypatch):
    monkeypatch.setattr("forecasting.engine.engine.SAVE_EVERY_SECONDS", -1)
    raise_in_the_south(monkeypatch, KeyboardInterrupt)
    make_workspace(tmp_path, NORTH_AND_SOUTH)
    backtest = "backtest", "-w", tmp_path, "--origins", "2023-12", "--models", "random_walk"
    casecast(*backtest, code=130)
    assert query(tmp_path, "select region from forecasts where model = 'random_walk' and horizon = 1") == [
        ("North",)
    ]

    monkeypatch.undo()
    assert "; 3 new fits" in casecast(*backtest).text


def test_every_quantile_level_can_be_matched_exactly(issued_once):
    assert (
        count(issued_once, "forecast_quantiles where quantile = 0.35") == count(issued_once, "forecasts") > 0
    )
    levels = query(issued_once, "select distinct quantile from forecast_quantiles order by quantile")
    assert [level for (level,) in levels] == LEVELS.tolist()


def test_an_analyst_can_hold_the_warehouse_open_during_a_run(casecast, issued):
    newest = "select max(origin)::varchar from forecasts"
    with duckdb.connect(issued / "warehouse.duckdb") as notebook:
        casecast("run", "-w", make_workspace(issued, case_table([*seasonal_counts(), 90], last="2024-01")))
        assert notebook.execute(newest).fetchall() == [("2023-12-01",)]
    assert query(issued, newest) == [("2024-01-01",)]


def test_results_depend_neither_on_batching_nor_on_workers(casecast, run_forecast, tmp_path):
    cases = pd.concat(
        [case_table(seasonal_counts(44, seed=n), region=f"R{n}", last="2024-01") for n in range(2)]
    )
    for last in "2023-11", "2023-12", "2024-01":
        run_forecast(make_workspace(tmp_path / "monthly", cases[cases["month"] <= last], forecast=WITH_ETS))
    make_workspace(tmp_path / "once", cases, forecast=WITH_ETS.replace("workers = 1", "workers = 2"))
    casecast("backtest", "-w", tmp_path / "once", "--origins", "2023-11:2024-01")
    rows = f"{ALL_FORECASTS} where origin >= '2023-11-01' order by all"
    assert query(tmp_path / "monthly", rows) == query(tmp_path / "once", rows) != []


def test_the_future_changes_no_stored_forecast(casecast, tmp_path):
    views = "forecast_quantiles", "driver_contributions", "span_forecasts", "peak_forecasts"
    province = '[[totals]]\nregion = "Province"\nsum_of = "all"\n'
    defaults = WITH_DRIVERS.replace("seasonal_naive", "seasonal_pooled")
    rain = np.random.default_rng(0).integers(5, 9, 72)
    results = []
    for future in 1, 50:
        table = pd.concat(
            case_table(seasonal_counts(72, seed=seed) * np.roll(rain, 1), region=region).assign(rain=rain)
            for seed, region in enumerate(["North", "South"])
        )
        table.loc[(table["month"] > "2022-08") & (table["region"] == "North"), ["cases", "rain"]] *= future
        table.to_csv(source := tmp_path / f"{future}.csv", index=False)
        casecast("init", folder := tmp_path / str(future), "--cases", source)
        with (folder / "casecast.toml").open("a") as settings:
            settings.write(defaults.replace("horizon = 3", "horizon = 12") + province)
        # The later origin brings the future into the snapshot, so that only the cut keeps it out.
        casecast("backtest", "-w", folder, "--origins", "2022-08,2023-01")
        rows = (
            "select columns(lambda name: name <> 'fit_id') from {} where origin = '2022-08-01' order by all"
        )
        results.append([query(folder, rows.format(view)) for view in views])
    assert results[0] == results[1]
    assert all(results[0])
    assert count(folder, "driver_contributions where origin = '2022-08-01' and value <> usual") > 0


def test_a_sources_lag_reaches_the_cut(casecast, tmp_path):
    months = pd.period_range(end="2023-12", periods=60, freq="M")
    pd.DataFrame({"month": months, "prices": np.arange(60) % 7}).to_csv(tmp_path / "prices.csv", index=False)
    source = '[[sources]]\nname = "prices"\nkind = "economy"\npath = "prices.csv"\nlag = 2'
    casecast("ingest", "-w", make_workspace(tmp_path, settings=source))
    known = cut(Workspace.open(tmp_path).snapshot(pd.Period("2023-12", "M")).panel, pd.Period("2023-06", "M"))
    (prices,) = known.drivers
    assert str(known.months[np.isfinite(prices.values[0])][-1]) == "2023-04"


def test_backtest_models_never_change_the_members(casecast, tmp_path):
    casecast(
        "backtest", "-w", make_workspace(tmp_path), "--origins", "2023-01", "--models", "random_walk,ensemble"
    )
    assert query(
        tmp_path, "select json_keys(choice, 'weights') from model_fits where model = 'ensemble'"
    ) == [(["seasonal_naive"],)]
    assert count(tmp_path, "forecasts where model = 'random_walk' and not issued") == 12
    assert not (tmp_path / "bulletins").exists()


def test_models_can_be_selected_per_disease_and_compared(run_forecast, tmp_path):
    tables = [case_table(seasonal_counts(26), disease=name) for name in ("Dengue", "Mumps")]
    settings = """
        [forecast]
        models = ["seasonal_naive"]
        compare = ["walk"]
        horizon = 36
        workers = 1
        by_disease = { Mumps = ["random_walk"] }
        [models.walk]
        like = "random_walk"
    """
    run_forecast(make_workspace(tmp_path, pd.concat(tables), forecast=settings))
    fitted = (
        "select disease, list(model order by model) from forecasts where issued and horizon = 36 group by 1"
    )
    assert dict(query(tmp_path, fitted)) == {
        "Dengue": ["ensemble", "seasonal_naive", "walk"],
        "Mumps": ["ensemble", "random_walk", "seasonal_naive", "walk"],
    }
    members = (
        "select disease, json_keys(choice, 'weights') from model_fits where issued and model = 'ensemble'"
    )
    assert dict(query(tmp_path, members)) == {"Dengue": ["seasonal_naive"], "Mumps": ["random_walk"]}


@pytest.mark.slow
def test_a_later_month_is_the_same_whether_or_not_a_worker_fits_it(casecast, tmp_path):
    counts, results = seasonal_counts(61), []
    counts[-1] *= 3
    for workers in 1, 2:
        forecast = f"[forecast]\nhorizon = 3\nworkers = {workers}\n"
        for months, last in (60, "2023-12"), (61, "2024-01"):
            folder = make_workspace(
                tmp_path / str(workers), case_table(counts[:months], last=last), forecast=forecast
            )
            casecast("run", "-w", folder)
        views = (
            "select fit_id, model, origin, horizon, quantiles from forecast_versions",
            "select month, level, chance_next from alerts",
        )
        results.append([query(folder, f"{view} order by all") for view in views])
    assert results[0] == results[1]
    assert results[0][1][-1][1] in ("alert", "epidemic")
