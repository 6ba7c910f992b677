"""A model from another package, as docs/extending.md describes it."""

import re
import sys
from pathlib import Path

import numpy as np
import pytest

import casecast as library
from tests.support.programs import execute
from tests.support.workspaces import case_table, make_workspace, query, seasonal_counts

PAGE = (Path(__file__).parents[2] / "docs/extending.md").read_text(encoding="utf-8")
EXAMPLE = re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1]
OWN = '[models.mine]\nfrom = "my_models:RecentYears"\nyears = 2\n'
RETURN = "return Prediction(medians[:, None] + np.quantile(errors, LEVELS))"


def members(*names, workers=1):
    return f"[forecast]\nmodels = {list(names)}\nworkers = {workers}\nhorizon = 3\n"


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Writes the package, and forgets the one that this process has imported."""
    (package := tmp_path / "site/my_models").mkdir(parents=True)
    monkeypatch.syspath_prepend(package.parent)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def call(code=EXAMPLE):
        (package / "__init__.py").write_text(code)
        sys.modules.pop("my_models", None)
        return package

    yield call
    sys.modules.pop("my_models", None)


def test_it_is_backtested_scored_and_blended_in_workers(casecast, install, tmp_path):
    install()
    counts = seasonal_counts(72)
    forecast = members("seasonal_naive", "mine", workers=2)
    folder = make_workspace(tmp_path / "w", case_table(counts), forecast=forecast, settings=OWN)

    assert "mine" in casecast("backtest", "--origins", "2023-05:2023-06", "-w", folder).out

    log = np.log1p(counts[:66])
    errors = log[24:] - (log[12:-12] + log[:-24]) / 2
    expected = np.expm1((log[-12] + log[-24]) / 2 + np.median(errors))
    sql = "select median from forecast_errors where model = 'mine' and origin = '2023-06-01' and horizon = 1"
    assert query(folder, sql) == [(pytest.approx(expected, abs=1e-3),)]
    weights = query(
        folder, "select (choice ->> '$.weights.mine[0]')::double from model_fits where model = 'ensemble'"
    )
    assert all(0.1 < weight < 0.9 for (weight,) in weights)
    assert 'from = "my_models:RecentYears"\nyears = 2' in casecast("models", "mine", "-w", folder).out


def test_a_change_to_any_of_its_files_refits_it_and_the_ensemble(casecast, install, tmp_path):
    package = install()
    folder = make_workspace(tmp_path / "w", forecast=members("random_walk", "mine"), settings=OWN)

    def refitted():
        casecast("backtest", "--origins", "2023-06", "-w", folder)
        sql = "select distinct model from model_fits where run_id = (select max(run_id) from runs)"
        return {model for (model,) in query(folder, sql)}

    assert "mine" in refitted()
    assert refitted() == set()
    install(EXAMPLE.replace("medians[:, None]", "medians[:, None] + 1"))
    assert refitted() == {"mine", "ensemble"}
    (package / "weights.npy").write_bytes(b"1")
    assert refitted() == {"mine", "ensemble"}


def test_the_example_keeps_the_contract(casecast, install, tmp_path):
    install()
    folder = make_workspace(tmp_path / "w", settings=OWN)
    assert casecast("models", "mine", "--test", "-w", folder).out.count("Passed") == 7


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("return Prediction(np.expm1(medians[:, None] + 0 * LEVELS))", "those of log(1 + cases)"),
        (RETURN.replace("medians[:, None]", "medians[:, None] + np.random.rand() / 9"), "Seed its random"),
        ("return Prediction(medians)", "steps by 23 levels"),
        ("return medians", "not a Prediction"),
        ("raise SystemExit('too short')", "SystemExit: too short (__init__.py, line 19)"),
        (
            RETURN.replace("medians[:, None]", "np.log1p(history.cases[-3]) + 0 * medians[:, None]"),
            "missing months. It failed",
        ),
        (RETURN.replace("medians[:, None]", "medians[:2, None]"), "gave 2 of"),
        (RETURN.replace("))", "), {'fit': object()})"), "Error"),
        (RETURN.replace("))", "), contributions={'trend': medians})"), "need a `baseline`"),
    ],
)
def test_a_faulty_model_fails_the_contract_and_not_the_run(
    casecast, install, run_forecast, tmp_path, line, said
):
    install(EXAMPLE.replace(RETURN, line))
    folder = make_workspace(tmp_path / "w", forecast=members("random_walk", "mine"), settings=OWN)

    assert said in casecast("models", "mine", "--test", "-w", folder, code=1).err
    assert "Issued 2023-12" in run_forecast(folder).out


def test_a_pooled_model_must_answer_for_every_series(casecast, install, tmp_path):
    install(
        "from casecast.models import PooledModel\n"
        "class RecentYears(PooledModel):\n    years: int\n    def predict(self, panel, steps): return []\n"
    )
    folder = make_workspace(tmp_path / "w", settings=OWN)
    assert "0 result(s) for 2 series" in casecast("models", "mine", "--test", "-w", folder, code=1).err
    assert "mine" in casecast("models", "-w", folder).out


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        (OWN.replace(":", "."), "package.module:Class"),
        (OWN.replace("my_models", "not_there"), "No module named 'not_there'"),
        (OWN.replace("RecentYears", "np"), "should be a LocalModel"),
        (OWN.replace("RecentYears", "LocalModel"), "with `predict`"),
        (OWN.replace("years = 2", "yeras = 2"), "models.mine.yeras: no such setting"),
        (OWN.replace("mine", "ets"), "built-in"),
        (OWN + 'like = "ets"', "not both"),
    ],
)
def test_a_wrong_entry_is_named(casecast, install, tmp_path, settings, said):
    install()
    assert (
        said
        in casecast("models", "mine", "-w", make_workspace(tmp_path / "w", settings=settings), code=2).err
    )


def test_a_package_that_is_gone_fails_its_fits_and_check_but_not_the_month(casecast, run_forecast, tmp_path):
    folder = make_workspace(tmp_path / "w", forecast=members("random_walk", "mine"), settings=OWN)
    assert "No module named 'my_models'" in casecast("check", "-w", folder, code=1).err
    outcome = run_forecast(folder)
    assert "Issued 2023-12" in outcome.out
    assert "mine failed 1 time(s)" in outcome.err


def test_the_python_function_warns_of_a_member_that_fails(install):
    install(EXAMPLE.replace(RETURN, "return 1 / 0"))
    cases, own = case_table(seasonal_counts()), {"mine": {"from": "my_models:RecentYears"}}
    with pytest.warns(RuntimeWarning, match="mine failed 1 time.*ZeroDivisionError"):
        library.forecast(
            cases, settings={"forecast": {"models": ["mine", "random_walk"], "workers": 1}, "models": own}
        )
    with pytest.raises(ValueError, match="ZeroDivisionError"):
        library.forecast(cases, settings={"forecast": {"models": ["mine"], "workers": 1}, "models": own})


def test_it_serves_the_python_function_too(install):
    install()
    counts = seasonal_counts(48, level=1000)
    settings = {"forecast": {"models": ["mine"]}, "models": {"mine": {"from": "my_models:RecentYears"}}}
    rows = library.forecast(case_table(counts), 1, settings=settings).quantiles
    assert rows.query("quantile == 0.5")["value"].item() == pytest.approx(counts[12::12].mean(), rel=0.05)


def test_a_class_in_an_unguarded_script_is_fitted_by_workers(tmp_path):
    case_table(seasonal_counts(48)).to_csv(tmp_path / "cases.csv", index=False)
    (tmp_path / "script.py").write_text(
        f"""{EXAMPLE}
import casecast, pandas as pd
print("started")
own = dict(mine={{"from": "__main__:RecentYears"}})
settings = dict(forecast=dict(models=["mine"], workers=2), models=own)
result = casecast.forecast(pd.read_csv("cases.csv"), 1, settings=settings)
print(*sorted(set(result.contributions["driver"])), round(result.quantiles["value"][11], -1))
"""
    )
    done = execute(sys.executable, "script.py", cwd=tmp_path)
    assert (done.stdout, done.stderr) == ("started\nadjustment baseline other_models 100.0\n", "")
