"""Settings, arguments and the commands that look things up."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from forecasting.models.registry import MODELS
from tests.support.workspaces import case_table, make_workspace, seasonal_counts

MAIL = '[mail]\nhost = "127.0.0.1"\n'


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ("[forecast]\nhorizon = 37", "forecast.horizon"),
        ("[forecast]\nhorizon = 0", "forecast.horizon"),
        ("[forecast]\nhorizont = 6", "forecast.horizont: no such setting"),
        ('[forecast]\nmodels = "ets"', "forecast.models: should be a list"),
        ('[forecast]\nmodels = ["sarimaa"]', "did you mean 'sarima'"),
        ("[models.xgboost_pooled]\ntree = 5", "models.xgboost_pooled.tree: no such setting"),
        ("[models.mine]\ntrees = 5", "models.mine"),
        ('[[disruptions]]\nfirst = "2020-1"\nlast = "2022-12"', "disruptions[1].first"),
        ("[signals]\nalpha = 5", "signals.alpha"),
        ("[signals]\nthresholds = {Flu = -1}", "signals.thresholds.Flu"),
        ("[signals]\nx = 1", "signals.x"),
        (f'{MAIL}sender = "nobody"', "mail.sender"),
        (f'{MAIL}sender = "a@example.org, b@example.org"', "mail.sender"),
        (f'{MAIL}sender = "a@example.org\\nBcc: b@example.org"', "mail.sender"),
        (f'{MAIL}sender = "a@example.org"\nsecurity = "ssl"', "mail.security"),
        (f'{MAIL}sender = "a@example.org"\npassword = "hunter2"', "mail.password: no such setting"),
        ("[forecast", "line"),
    ],
)
def test_a_wrong_setting_gets_one_line_that_names_it(casecast, tmp_path, settings, named):
    outcome = casecast("run", "-w", make_workspace(tmp_path, forecast=settings), code=2)
    (line,) = outcome.text.splitlines()
    assert named in line
    assert "hunter2" not in line


@pytest.mark.parametrize(
    ("arguments", "code", "named"),
    [
        (["run", "--month", "April"], 2, "YYYY-MM"),
        (["backtest", "--origins", "2023-05:2023-01"], 2, "ends before it begins"),
        (["backtest", "--origins", "1990-01"], 2, "1990-01"),
        (["backtest", "--origins", "2024-01"], 75, "2024-01"),
        (["backtest", "--origins", "2023-01", "--models", "et"], 2, "did you mean 'ets'"),
        (["sql", "from cases"], 1, "casecast run"),
    ],
)
def test_a_wrong_argument_is_named(casecast, tmp_path, arguments, code, named):
    assert named in casecast(*arguments, "-w", make_workspace(tmp_path), code=code).err


def test_sql_prints_text_as_text_and_cannot_write(casecast, tmp_path):
    make_workspace(tmp_path, case_table(seasonal_counts(3), region="[red]North, :smile:"))
    casecast("ingest", "-w", tmp_path)
    casecast("publish", "-w", tmp_path)
    latest = "select region, max(month) as last, null as nothing from cases group by region"
    assert casecast("sql", "-w", tmp_path, "--csv", latest).out == (
        'region,last,nothing\n"[red]North, :smile:",2023-12-01,\n'
    )
    assert "[red]North, :smile:" in casecast("sql", "-w", tmp_path, latest).out
    assert "nowhere" in casecast("sql", "-w", tmp_path, "from nowhere", code=1).err
    assert "read-only" in casecast("sql", "-w", tmp_path, "drop view cases", code=1).err


def test_a_query_may_open_with_a_comment_and_a_mistyped_option_is_still_refused(casecast, issued_once):
    query = "-- n = months loaded\nselect count(*) as n from cases"
    for arguments in [query, "--csv"], ["--csv", query], ["--csv", "--", query]:
        assert casecast("sql", "-w", issued_once, *arguments).out == "n\n60\n"
    assert "No such option" in casecast("sql", "-w", issued_once, "--cvs", query, code=2).err


def test_models_lists_all_and_prints_settings_that_can_be_pasted(casecast, tmp_path):
    make_workspace(tmp_path)
    listed = {line.split()[0] for line in casecast("models", "-w", tmp_path).out.splitlines() if line.strip()}
    assert listed >= {"ensemble", *MODELS}
    sections = [casecast("models", name, "-w", tmp_path).out for name in MODELS]
    make_workspace(tmp_path, settings="\n".join(sections))
    assert [casecast("models", name, "-w", tmp_path).out for name in MODELS] == sections


@pytest.mark.parametrize(
    ("module", "spared"),
    [
        ("casecast.cli", {"pandas", "numpy", "duckdb", "pydantic"}),
        ("casecast.stages.monthly", {"torch", "xgboost", "statsmodels", "sklearn", "shap", "weasyprint"}),
    ],
)
def test_heavy_packages_wait_until_they_are_needed(module, spared):
    script = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert not spared & set(loaded.stdout.split())


def test_a_name_does_not_stop_a_command_in_an_ascii_locale(tmp_path):
    case_table(seasonal_counts(), region="Süd").to_csv(cases := tmp_path / "cases.csv", index=False)
    command = [Path(sys.executable).with_name("casecast"), "init", tmp_path / "new", "--cases", cases]
    done = subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "ascii"}, capture_output=True)
    assert (done.returncode, rb"S\xfcd" in done.stdout) == (0, True)
