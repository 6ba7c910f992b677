import numpy as np
import pandas as pd
import pytest

from casecast.editions import find_edition
from casecast.workspace import Workspace
from tests.support.workspaces import case_table, make_workspace, query, seasonal_counts
from warehouse.results.editions import read_facts

QUICK = '[forecast]\nmodels = ["seasonal_naive"]\nworkers = 1\nhorizon = 3\n'
USUAL = list(seasonal_counts(60))
SIGNALS = "select method, observed, upper, status, score from signals where month = ? order by method"


@pytest.fixture
def forecast(run_forecast, tmp_path):
    def run(counts, *options, last="2023-12", name="one", settings="", code=0):
        cases = case_table(counts, last=last)
        folder = make_workspace(tmp_path / name, cases, forecast=QUICK, settings=settings)
        return folder, run_forecast(folder, *options, code=code).text

    return run


@pytest.mark.slow
def test_months_run_in_turn_give_the_signals_of_one_run(forecast):
    counts = [*USUAL, 400, 380]
    in_turn, _ = forecast(counts[:-1], last="2023-11")
    forecast(counts)
    at_once, _ = forecast(counts, name="other")
    forecast(counts, "--month", "2023-11", name="other")
    for month, status in ("2023-11-01", "new"), ("2023-12-01", "ongoing"):
        rows = query(in_turn, SIGNALS, month)
        assert rows == query(at_once, SIGNALS, month)
        assert {row[3] for row in rows} == {status}
    forecast(counts, "--month", "2023-11", name="other")
    assert query(at_once, "select issued from assessments order by origin") == [(False,), (True,)]


def test_issued_signals_stand_and_a_correction_gets_its_own(forecast):
    folder, _ = forecast([*USUAL, 400])
    issued, first = query(folder, SIGNALS, "2023-12-01"), find_edition(Workspace.open(folder), None)
    _, text = forecast([*USUAL, 100], settings="[signals.thresholds]\nDengue = 50")
    assert "data and settings for 2023-12 changed" in text
    assert query(folder, SIGNALS, "2023-12-01") == issued

    _, text = forecast([*USUAL, 100], "--correct", settings="[signals.thresholds]\nDengue = 50\nDenge = 1")
    assert "'Denge', which is not in the data" in text
    assert query(folder, "select method, version from signals where status = 'ongoing'") == [("threshold", 2)]
    assert query(folder, "select distinct threshold, chance from thresholds") == [(50, 0.99)]
    assert query(folder, "select count(*) from assessments") == [(2,)]
    workspace = Workspace.open(folder)
    then = read_facts(workspace.store, first, workspace.snapshot_of(first), [first.month])
    assert then.alerts["threshold"].isna().all()
    assert list(then.thresholds["month"]) == list(pd.period_range("2024-01", "2024-03", freq="M"))


def test_a_run_killed_after_its_issue_is_assessed_as_issued(forecast, monkeypatch):
    def full_disk(*_):
        raise OSError("No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("warehouse.results.assessments.save", full_disk)
        forecast([*USUAL, 400], code=1)
    folder, _ = forecast([*USUAL, 100])
    assert query(folder, "select observed, status from signals where method = 'farrington'") == [(400, "new")]


@pytest.mark.slow
def test_a_backtest_judges_each_month_as_its_run_did_and_scores_the_alerts(forecast, casecast, tmp_path):
    counts = [*USUAL, *USUAL[:12]]
    counts[-9:-7] = counts[-9] * 10, counts[-8] * 20
    counts[-3] *= 2
    counts[-11] //= 2
    columns = "select * exclude (issued, version) from alerts where month = '2023-05-01'"
    on_time, _ = forecast(counts[:-7], last="2023-05")
    folder = make_workspace(tmp_path / "backtest", case_table(counts), forecast=QUICK)
    text = " ".join(casecast("backtest", "-w", folder, "--origins", "2023-01:2023-12").text.split())
    assert query(folder, columns) == query(on_time, columns)
    assert query(folder, "select count(chance_next), bool_or(issued) from alerts") == [(12, False)]
    scores = "select months, months_on_alert, alerts, lasted, passed, epidemics, withdrawn from alert_scores"
    assert query(folder, scores) == [(12, 3, 2, 1, 1, 1, 0)]
    assert (
        "2 alert(s) began: 1 still stood a month later, 1 had passed, and 1 were or became epidemics" in text
    )


def test_the_chance_of_an_alert_is_the_share_of_the_paths_that_pass_the_limit(forecast):
    noisy = np.random.default_rng(0).poisson(100, 60)
    folder, _ = forecast(noisy, settings="[signals.thresholds]\nDengue = 110")
    passing = "select max(cases) > 110 as passes from forecast_paths where horizon > 0 group by path"
    [(share,)] = query(folder, f"select avg(passes::integer) from ({passing})")
    assert 0.05 < share < 0.95
    assert query(folder, "select chance_next from alerts") == [(pytest.approx(share, abs=0.001),)]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ('[[known]]\ndisease = "Denge"\nmonth = "2023-12"\nnote = "x"', "names the disease 'Denge'"),
        ('[[known]]\ndisease = "Dengue"\nmonth = "2023-11"\nnote = "x"', "explains nothing"),
        ('[[known]]\ndisease = "Dengue"\nmonth = "2029-07"\nnote = "x"', "explains nothing"),
        ("[signals.thresholds_per_100k]\nDengue = 5", "needs a population, and is not applied to: Dengue"),
    ],
)
def test_a_setting_that_does_nothing_is_pointed_out(forecast, casecast, settings, message):
    folder, text = forecast([*USUAL, 9000], settings=settings)
    assert message in " ".join(text.split())
    if "names the" in message:
        assert message in casecast("check", "-w", folder).text
