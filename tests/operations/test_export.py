import json

import duckdb
import hubdata
import pandas as pd
import pytest
from hubdata.create_target_data_schema import TargetType

from tests.support.history import REGIONS
from tests.support.workspaces import case_table, make_workspace, query, query_frame, seasonal_counts

IN_A_SPREADSHEET = {"01", "NA", "'=Đắk Lắk"}


def test_parquet_holds_the_views_as_they_are(casecast, with_history, tmp_path):
    casecast("export", tmp_path, "--format", "parquet", "-w", with_history)

    for view in "cases", "forecasts", "forecast_quantiles", "forecast_errors", "model_scores":
        table = pd.read_parquet(tmp_path / f"{view}.parquet")
        assert [(len(table),)] == query(with_history, f"select count(*) from {view}")
        assert set(table["region"]) == set(REGIONS)


def test_csv_keeps_numbers_and_defuses_formulas(casecast, with_history, tmp_path):
    casecast("export", tmp_path / "it's", "--view", "forecast_errors", "--issued", "-w", with_history)

    (path,) = (tmp_path / "it's").iterdir()
    table = pd.read_csv(path, keep_default_na=False)
    expected = query_frame(with_history, "from forecast_errors where issued")
    assert set(table["region"]) == IN_A_SPREADSHEET
    assert sorted(table["error"]) == pytest.approx(sorted(expected["error"]))
    assert table["error"].min() < 0


def test_scores_of_issued_forecasts_leave_out_the_retrospective_ones(casecast, with_history, tmp_path):
    casecast("export", tmp_path, "--issued", "-w", with_history)

    [(issued, every)] = query(with_history, "select count(*) filter (issued), count(*) from forecast_errors")
    scores, errors = (pd.read_csv(tmp_path / f"{view}.csv") for view in ("model_scores", "forecast_errors"))
    assert list(errors) == list(query_frame(with_history, "from forecast_errors"))
    assert 0 < scores["n"].sum() == len(errors) == issued < every


def test_contributions_and_alerts_of_an_export_are_the_issued_ones(casecast, issued, tmp_path):
    casecast("backtest", "--origins", "2023-05:2023-06", "-w", issued)
    views = "--view", "driver_contributions", "--view", "alert_scores"
    casecast("export", folder := tmp_path / "export", "--issued", *views, "-w", issued)

    assert query(issued, "select months from alert_scores") == [(3,)]
    assert list(pd.read_csv(folder / "alert_scores.csv")["months"]) == [1]
    assert set(pd.read_csv(folder / "driver_contributions.csv")["origin"]) == {"2023-12-01"}


def test_hubdata_reads_the_hub(casecast, with_history, tmp_path):
    casecast("export", tmp_path, "--format", "hubverse", "-w", with_history)

    output = hubdata.connect_hub(tmp_path).to_table().to_pandas()
    assert [(len(output),)] == query(with_history, "select count(*) from forecast_quantiles")
    assert set(output["location"]) == IN_A_SPREADSHEET
    assert (tmp_path / "model-output/casecast-ensemble/2024-01-31-casecast-ensemble.csv").exists()
    medians = output.astype({"reference_date": str, "target_end_date": str}).query(
        "model_id == 'casecast-ensemble' and location == '01' and output_type_id == 0.5"
        " and reference_date == '2024-01-31' and target_end_date == '2024-02-29'"
    )
    assert list(zip(medians["horizon"], medians["value"], strict=True)) == query(
        with_history,
        "select horizon, median from forecasts"
        " where model = 'ensemble' and region = '01' and origin = '2024-01-01' and month = '2024-02-01'",
    )
    observed = hubdata.connect_target_data(tmp_path, TargetType.TIME_SERIES).to_table().to_pandas()
    assert set(observed["location"]) == IN_A_SPREADSHEET
    assert [(observed["observation"].sum(),)] == query(with_history, "select sum(cases) from cases")


def test_the_hub_s_oracle_gives_our_own_scores(casecast, with_history, tmp_path):
    casecast("export", tmp_path, "--format", "hubverse", "-w", with_history)

    oracle = hubdata.connect_target_data(tmp_path, TargetType.ORACLE_OUTPUT).to_table().to_pandas()
    scored = hubdata.connect_hub(tmp_path).to_table().to_pandas().merge(oracle)
    error = scored["oracle_value"] - scored["value"]
    wis = 2 * (error * (scored["output_type_id"] - (error < 0))).groupby(scored["model_id"]).mean()
    ours = query(with_history, "select 'casecast-' || model, avg(wis) from forecast_errors group by model")
    assert wis.to_dict() == pytest.approx(dict(ours))

    tasks = json.loads((tmp_path / "hub-config/tasks.json").read_text())
    assert tasks["derived_task_ids"] == ["target_end_date"]
    allowed = tasks["rounds"][0]["model_tasks"][0]["task_ids"]
    for name in "time-series", "oracle-output":
        counts = pd.read_csv(tmp_path / f"target-data/{name}.csv", dtype=str, keep_default_na=False)
        for column in "target_end_date", "target", "location":
            assert set(counts[column]) <= set(allowed[column]["optional"])
    assert all(None not in values["optional"] for values in allowed.values())


def test_a_hub_keeps_its_schema_s_limits_and_scores_only_believed_counts(casecast, tmp_path):
    diseases = [f"Severe fever with thrombocytopenia syndrome{', of late' * 9}, type {n}" for n in "AB"]
    counts = seasonal_counts()
    counts[-5] = 0
    tables = case_table(counts, disease=diseases[0]), case_table(seasonal_counts(seed=1), disease=diseases[1])
    folder, hub = make_workspace(tmp_path / "workspace", pd.concat(tables)), tmp_path / "hub"
    for command in ["ingest"], ["forecast"], ["publish"], ["export", hub, "--format", "hubverse"]:
        casecast(*command, "-w", folder)

    admin, tasks = (json.loads((hub / f"hub-config/{name}.json").read_text()) for name in ("admin", "tasks"))
    assert {"contact", "repository"} <= admin.keys()
    assert "/" in admin["timezone"]
    (task,) = tasks["rounds"][0]["model_tasks"]
    targets = {one["target_id"]: one for one in task["target_metadata"]}
    assert sorted(one["description"] for one in targets.values()) == diseases
    assert all(len(target) <= 30 and len(one["target_name"]) <= 100 for target, one in targets.items())
    output = hubdata.connect_hub(hub).to_table().to_pandas()
    assert set(output["output_type_id"]) == set(task["output_type"]["quantile"]["output_type_id"]["required"])
    observed = pd.read_csv(hub / "target-data/time-series.csv")
    assert set(output["target"]) == set(observed["target"]) == set(targets)
    assert (len(observed), 0 in set(observed["observation"])) == (2 * len(counts) - 1, False)


def test_an_export_replaces_nothing_and_a_failed_one_leaves_nothing(casecast, issued):
    before = (issued / "cases.csv").read_bytes()
    assert "not empty" in casecast("export", issued, "-w", issued, code=2).err
    assert (issued / "cases.csv").read_bytes() == before

    assert "No view is named" in casecast("export", "--view", "cases; drop", "-w", issued, code=2).err
    with duckdb.connect(issued / "warehouse.duckdb") as connection:
        connection.execute("create or replace view loads as select error('broken') as source")
    casecast("export", "--view", "cases", "--view", "loads", "-w", issued, code=1)
    assert not list(issued.glob("exports/*"))
