import numpy as np
import pandas as pd
import pytest
import time_machine

from tests.support.delays import by_month, known, late_cases, monthly_file, run_day
from tests.support.workspaces import make_workspace, query, query_frame

SOURCE = """
[[sources]]
name = "cases"
kind = "cases"
path = "cases.csv"
columns.date = "onset_date"
columns.reported = "report_date"

[forecast]
horizon = 2
models = ["random_walk"]
workers = 1

[[totals]]
region = "Province"
sum_of = "all"
"""
RESULTS = {
    "nowcast_quantiles": "origin = '2023-06-01'",
    "forecast_quantiles": "origin = '2023-06-01'",
    "driver_contributions": "origin = '2023-06-01'",
    "alerts": "month = '2023-06-01'",
    "signals": "month = '2023-06-01'",
}


def dated_workspace(folder, cases):
    folder.mkdir(exist_ok=True)
    cases.to_csv(folder / "cases.csv", index=False)
    (folder / "casecast.toml").write_text(SOURCE)
    return folder


def results(folder):
    frames = {view: query_frame(folder, f"from {view} where {rows}") for view, rows in RESULTS.items()}
    return {
        view: sorted(
            frame.drop(columns=["fit_id", "issued", "version"], errors="ignore")
            .to_csv(index=False)
            .split("\n")
        )
        for view, frame in frames.items()
    }


def on_run_day(month):
    return time_machine.travel(run_day(month).tz_localize("UTC").to_pydatetime())


def test_no_later_report_changes_a_nowcast_a_forecast_or_a_signal(run_forecast, tmp_path):
    cases = late_cases(first="2022-07-01", last="2023-09-30")
    cases["deaths"] = cases["cases"] // 3
    random, later = np.random.default_rng(0), cases["report_date"] > run_day("2023-06")
    other = cases.assign(cases=cases["cases"].mask(later, random.integers(0, 30, len(cases))))
    other["deaths"] = other["deaths"].mask(later, 2)
    old = cases.sample(40, random_state=0).assign(report_date=pd.Timestamp("2023-10-01"), cases=25)
    other = pd.concat([other, old, old[:3].assign(region="New")])
    found = []
    for name, rows in ("one", cases), ("other", other):
        folder = dated_workspace(tmp_path / name, rows)
        run_forecast(folder, "--month", "2023-06")
        found.append(results(folder))
    with on_run_day("2023-06"):
        live = dated_workspace(tmp_path / "live", known(cases, "2023-06"))
        run_forecast(live)
    assert found[0] == found[1] == results(live)
    so_far = by_month(known(cases, "2023-06")).loc["2023-06"]
    rows = query(live, "select reported, median from nowcasts where issued and horizon = 0 order by region")
    assert [reported for reported, _ in rows] == [so_far.sum(), *so_far]
    assert all(median > reported for reported, median in rows)
    assert query(live, "select sum(cases) from cases where month = '2023-06-01' and not is_total") == [
        (so_far.sum(),)
    ]
    assert not query(live, "from duckdb_tables() where table_name like '%finer%'")
    scores = query_frame(tmp_path / "one", "from nowcast_scores where horizon = 0")
    assert len(scores) == 3
    assert (scores["relative_log_wis"] < 0.5).all()


def test_a_backtest_sees_monthly_counts_as_they_were_first_reported(casecast, tmp_path):
    cases = late_cases(daily=(20,), delay=20, first="2022-01-01")
    for month in pd.period_range("2023-01", "2023-05", freq="M"):
        with on_run_day(month):
            casecast("ingest", "-w", make_workspace(tmp_path, monthly_file(cases, month)))
    casecast("backtest", "-w", tmp_path, "--origins", "2023-04,2023-05")

    first, later = (by_month(known(cases, month)).loc["2023-04"].item() for month in ("2023-04", "2023-05"))
    repeated = "select median from forecasts where model = 'seasonal_naive' and month = '2024-04-01'"
    assert first < later
    assert query(tmp_path, f"{repeated} order by origin") == [(first,), (later,)]


def test_without_dates_of_report_a_day_is_known_three_days_after_it(casecast, tmp_path):
    days = pd.date_range("2022-01-01", "2023-08-31")
    counts = np.random.default_rng(0).poisson(20, len(days))

    def next_month(surge_from):
        surging = counts * np.where(days >= surge_from, 9, 1)
        rows = pd.DataFrame({"region": "North", "disease": "Dengue", "date": days, "cases": surging})
        folder = make_workspace(tmp_path / surge_from, rows)
        casecast("backtest", "-w", folder, "--origins", "2023-06")
        return query(folder, "select median from forecasts where model = 'ensemble' and horizon = 1")

    # June's run day is 10 July.
    assert next_month("2023-08-31") == next_month("2023-07-08") < next_month("2023-07-07")


@pytest.mark.slow
def test_delays_are_learnt_from_monthly_files(casecast, tmp_path):
    cases = late_cases(daily=(20, 8), delay=20, first="2021-01-01")
    for month in pd.period_range("2023-01", "2023-09", freq="M"):
        with on_run_day(month):
            make_workspace(tmp_path, monthly_file(cases, month))
            casecast("ingest", "-w", tmp_path)
            casecast("forecast", "-w", tmp_path)
    casecast("publish", "-w", tmp_path)
    rows = query_frame(
        tmp_path, "from nowcasts where issued and horizon = 0 and region = 'R0' order by month"
    )
    assert rows["basis"].tolist() == ["final", *["may_rise"] * 5, *["delay"] * 3]
    assert (rows["median"] == rows["reported"])[:6].all()
    final = by_month(cases).loc["2023-07":"2023-09", ("R0", "Dengue")]
    np.testing.assert_allclose(rows["median"][6:], final, rtol=0.1)
    assert (rows["reported"][6:].to_numpy() < 0.75 * final).all()


@pytest.mark.slow
def test_the_next_load_brings_the_finer_counts_back_after_a_recovery(casecast, tmp_path):
    cases = late_cases(first="2022-01-01")
    with on_run_day("2023-05"):
        casecast("run", "-w", dated_workspace(tmp_path, known(cases, "2023-05")))
        (tmp_path / "store" / "store.duckdb").unlink()
        casecast("recover", "-w", tmp_path)
        casecast("run", "-w", tmp_path)
    with on_run_day("2023-06"):
        casecast("run", "-w", dated_workspace(tmp_path, known(cases, "2023-06")))
    assert query(
        tmp_path,
        "select count(distinct origin), min(basis), max(basis), max(version) from nowcasts where issued",
    ) == [(2, "delay", "delay", 1)]
