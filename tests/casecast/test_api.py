"""`casecast.forecast`, against what the command gives for the same table."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from casecast import forecast
from tests.support.programs import execute
from tests.support.workspaces import case_table, query_frame, seasonal_counts

QUICK = {"forecast": {"models": ["seasonal_naive"]}}
VIEWS = {
    "quantiles": "forecast_quantiles where issued and model = 'ensemble'",
    "paths": "forecast_paths",
    "contributions": "driver_contributions where origin = '2023-12-01'",
}


def districts(months=48):
    tables = (case_table(seasonal_counts(months, seed=seed), region=name) for seed, name in enumerate("ABCD"))
    return pd.concat(tables, ignore_index=True)


def with_rain_and_provinces():
    """Rain raises the cases two months later, and D is a month late."""
    random, tables = np.random.default_rng(0), []
    for name, province in zip("ABCD", ["North", "North", "South", "South"], strict=True):
        rain = random.gamma(4, 25, 98).round(1)
        counts = random.poisson(200 * np.exp((rain[:-2] - 100) / 100))
        tables.append(case_table(counts, region=name).assign(province=province, rainfall=rain[2:]))
    return pd.concat(tables, ignore_index=True)[:-1]


def quick(frame, horizon=2, settings=(), **options):
    return forecast(frame, horizon, settings=QUICK | dict(settings), **options)


def in_order(rows):
    keys = rows.columns.intersection(["region", "horizon", "quantile", "path", "driver"])
    return rows.sort_values(list(keys), ignore_index=True)


@pytest.mark.slow
def test_it_gives_what_init_and_run_give_with_unedited_defaults(casecast, run_forecast, tmp_path):
    frame = with_rain_and_provinces()
    frame.to_csv(tmp_path / "cases.csv", index=False)
    parents = 'columns.parents = "province"'
    casecast("init", tmp_path / "w", "--cases", tmp_path / "cases.csv", "--set", parents)
    run_forecast(tmp_path / "w")
    made = forecast(frame, parents="province")
    for name, view in VIEWS.items():
        own, stored = getattr(made, name), query_frame(tmp_path / "w", f"from {view}")
        assert list(own) == list(stored)
        own, stored = (
            in_order(one.drop(columns=["issued", "fit_id"], errors="ignore")) for one in (own, stored)
        )
        pd.testing.assert_frame_equal(own, stored, check_dtype=False, atol=1e-5)
    assert set(made.paths.query("is_total")["region"]) == {"North", "South"}
    assert made.paths["horizon"].min() == 0
    assert made.contributions.query("kind == 'weather' and horizon == 1")["usual"].between(60, 140).all()


@pytest.mark.slow
def test_the_manuals_example_draws_a_plot_and_the_call_leaves_no_trace(tmp_path):
    page = (Path(__file__).parents[2] / "docs/python.md").read_text(encoding="utf-8")
    script = "\n".join(re.findall(r"(?ms)^```python\n(.*?)^```$", page))
    with_rain_and_provinces().replace({"A": "Harbour"}).to_csv(tmp_path / "cases.csv", index=False)
    threads = "import torch; torch.set_num_threads(2)", "assert torch.get_num_threads() == 2"
    command = [sys.executable, "-c", "\n".join([threads[0], script, threads[1]])]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cases.csv", "forecast.png"]


def test_importing_the_package_imports_no_library():
    script = "import sys, casecast; sys.exit(len({'pandas', 'numpy', 'pydantic'} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


SPELLINGS = {
    "periods": lambda rows: rows.assign(month=pd.PeriodIndex(rows["month"], freq="M")),
    "first days": lambda rows: rows.assign(month=pd.to_datetime(rows["month"])),
    "last days": lambda rows: rows.assign(month=pd.to_datetime(rows["month"]) + pd.offsets.MonthEnd()),
    "zoned": lambda rows: rows.assign(month=pd.to_datetime(rows["month"]).dt.tz_localize("Asia/Bangkok")),
    "indexed": lambda rows: rows.set_index(["region", "month"]),
    "indexed twice": lambda rows: rows.set_index("month", drop=False),
    "unnamed dates": lambda rows: rows.set_index(pd.to_datetime(rows.pop("month")).rename(None)),
    "a series": lambda rows: rows.groupby(["region", "disease", "month"])["cases"].sum(),
    "shuffled": lambda rows: rows.sample(frac=1, random_state=0),
    "typed": lambda rows: rows.astype({"region": "category", "disease": object, "cases": "Float64"}),
    "capitals": lambda rows: rows.rename(columns=str.upper),
}


@pytest.fixture(scope="module")
def clean():
    return quick(districts())


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_frame_as_analysts_hold_it_gives_the_clean_ones_result(spelling, clean):
    frame = SPELLINGS[spelling](districts())
    before = frame.copy()
    pd.testing.assert_frame_equal(quick(frame).quantiles, clean.quantiles)
    assert frame.equals(before)


def test_the_horizon_and_a_declared_total_are_obeyed():
    paths = quick(districts(), 3, {"totals": [{"region": "All", "sum_of": "all"}]}).paths
    sums = paths.pivot_table("cases", ["path", "horizon"], "is_total", "sum")
    assert len(sums) == 500 * 3
    assert sums[True].equals(sums[False])


def test_a_series_without_a_forecast_is_named_with_its_reason():
    ended = case_table([5] * 20, region="Ended", last="2021-12")
    made = quick(pd.concat([districts(), ended]))
    assert made.skipped.to_numpy().tolist() == [["Ended", "Dengue", "It is taken to have ended by 2021-12."]]
    assert repr(made).startswith("4 series forecast from 2023-12; 1 skipped.")


def test_a_column_without_a_known_name_is_a_driver_only_if_it_is_named():
    frame = districts().assign(larvae=np.random.default_rng(0).random(4 * 48))
    assert "left out: larvae (no known role)" in quick(frame).notes
    assert "drivers: larvae (other)" in quick(frame, drivers="larvae").notes


def test_codes_stay_whole_and_a_second_column_of_counts_is_mentioned():
    frame = districts().replace({"A": 101.0, "B": 102.0, "C": 103.0, "D": 104.0}).astype({"region": float})
    made = quick(frame.assign(disease_cases=frame["cases"] * 2))
    assert set(made.quantiles["region"]) == {"101", "102", "103", "104"}
    assert "left out: disease_cases (a further count or rate)" in made.notes


def test_a_doubtful_month_is_refused_until_it_is_accepted():
    frame = districts()
    frame.loc[frame["month"] == "2023-12", "cases"] = 3
    with pytest.raises(ValueError, match=r"2023-12 is in doubt.*accept=True"):
        quick(frame)
    assert quick(frame, accept=True).origin == pd.Timestamp("2023-12")


def test_a_question_is_answered_with_a_keyword(clean):
    rows = districts()
    halves = pd.concat([rows.assign(cases=rows["cases"] - 7), rows.assign(cases=7)])
    with pytest.raises(ValueError, match='repeats = "add"'):
        quick(halves)
    pd.testing.assert_frame_equal(quick(halves, repeats="add").quantiles, clean.quantiles)


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (districts()[:0], {}, "The frame is empty"),
        (districts().drop(columns="month"), {}, "date"),
        (districts().drop(columns="cases"), {}, "cases"),
        (districts().assign(cases=districts()["cases"] * 1.37, population=9000), {}, "not a whole number"),
        (districts().assign(cases=np.nan), {}, "count|cases"),
        (districts().replace({"cases": {districts()["cases"][0]: -4}}), {}, "line 2.*negative"),
        (case_table([5] * 30, last="2099-12"), {}, "2099|2097"),
        (districts(), {"horizon": 0}, "horizon.*greater than or equal to 1"),
        (districts(), {"drivers": ["rain"]}, "no column 'rain'"),
        (districts(), {"parents": "state"}, "no column 'state'"),
        (districts(), {"absnet": "zero"}, "did you mean absent"),
        (districts(), {"settings": {"mail": {}}}, "mail: no such setting"),
        (districts(), {"settings": {"forecast": {"horizon": 3}}}, "only models, by_disease and workers"),
        (districts(), {"settings": {"seasons": {"Flu": 7}}}, "no disease 'Flu'"),
        (districts(), {"settings": {"totals": [{"region": "All", "sum_of": ["A", "Z"]}]}}, "No source has Z"),
    ],
)
def test_what_cannot_be_used_gets_a_clear_error(frame, options, message):
    with pytest.raises(ValueError, match=message):
        quick(frame, **options)


@pytest.mark.slow
def test_the_contributions_of_drivers_leave_the_caller_its_threads(tmp_path):
    case_table(seasonal_counts()).assign(rainfall=seasonal_counts(seed=1)).to_csv(tmp_path / "cases.csv")
    script = """
import casecast, pandas, torch
torch.set_num_threads(2)
result = casecast.forecast(pandas.read_csv("cases.csv"), 1, settings={"forecast": {"workers": 2}})
print(len(result.contributions) > 0, torch.get_num_threads())
"""
    assert execute(sys.executable, "-c", script, cwd=tmp_path).stdout == "True 2\n"
