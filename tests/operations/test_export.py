import hubdata
import pandas as pd
import pytest
from hubdata.create_target_data_schema import TargetType

from tests.support.history import REGIONS
from tests.support.workspaces import query, query_frame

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


def test_an_export_replaces_nothing_and_a_failed_one_leaves_nothing(casecast, issued):
    before = (issued / "cases.csv").read_bytes()
    assert "not empty" in casecast("export", issued, "-w", issued, code=2).err
    assert (issued / "cases.csv").read_bytes() == before

    assert "No view is named" in casecast("export", "--view", "cases; drop", "-w", issued, code=1).err
    assert not list(issued.glob("exports/*"))
