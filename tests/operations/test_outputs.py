"""[[outputs]]: DHIS2 on loopback, and a folder."""

import os
import shutil
import signal
import subprocess

import openpyxl
import pandas as pd
import pyarrow.parquet as pq
import pytest

from casecast.outputs.dhis2_values import Addressing
from casecast.outputs.settings import Dhis2Output
from etl.services import dhis2_import, pacing
from forecasting.data.hierarchy import Hierarchy, Place
from tests.support.dhis2 import DENGUE, HIV, TOKEN, dhis2_server, output_settings
from tests.support.mail import TEAM, mail_settings
from tests.support.programs import CASECAST, execute
from tests.support.replay import Clock
from tests.support.workspaces import QUICK_FORECAST, case_table, make_workspace, query, seasonal_counts

UNITS = {"North": "northUnit01", "South": "southUnit01"}
BOTH = {"Dengue": DENGUE, "HIV": HIV}
FOLDER = '\n[[outputs]]\nto = "folder"\npath = "share"\n'
FORECAST = f'columns.code = "code"\ncolumns.parents = "province"\n{QUICK_FORECAST}horizon = 4\n'
LEVELS = {"normal": 1, "raised": 2, "alert": 3, "epidemic": 4}


def cases(last="2023-12", **changed):
    """HIV in the south has small counts. `changed` has counts for the last month, as in `North_Dengue=5`."""
    rows = pd.concat(
        case_table(
            seasonal_counts(62, seed=seed, level=level), region=region, disease=disease, last="2024-02"
        )
        for seed, (region, disease, level) in enumerate(
            [("North", "Dengue", 100), ("South", "Dengue", 80), ("North", "HIV", 40), ("South", "HIV", 1.5)]
        )
    )
    rows = rows[rows["month"] <= last].reset_index(drop=True)
    for name, count in changed.items():
        rows.loc[(rows["region"] + "_" + rows["disease"] == name) & (rows["month"] == last), "cases"] = count
    return rows.assign(code=rows["region"].map(UNITS), province="Coast")


def workspace(folder, settings, rows=None):
    return make_workspace(
        folder / "w", cases() if rows is None else rows, forecast=FORECAST, settings=settings
    )


@pytest.fixture(autouse=True)
def token(monkeypatch):
    monkeypatch.setenv("CASECAST_DHIS2_TOKEN", TOKEN)
    monkeypatch.setattr(pacing, "time", Clock())


@pytest.fixture
def dhis2():
    with dhis2_server() as server:
        yield server


@pytest.fixture(params=[False, True], ids=["2.42", "newer"])
def any_dhis2(request):
    with dhis2_server(request.param) as server:
        yield server


def issued(folder, origin, disease="Dengue", regions=UNITS):
    """What the warehouse has for DHIS2 from an origin."""
    elements, asked = BOTH[disease], (disease, f"{origin}-01")
    forecasts = query(
        folder,
        "select region, strftime(month, '%Y%m'), median, lower80, upper80 from forecasts"
        " where model = 'ensemble' and issued and horizon <= 3 and disease = ? and origin = ?",
        *asked,
    )
    levels = query(
        folder,
        "select region, strftime(month, '%Y%m'), level from alerts where disease = ? and month = ?",
        *asked,
    )
    rows = [
        *(
            (figure, *row[:2], value)
            for row in forecasts
            for figure, value in zip(elements, row[2:], strict=False)
        ),
        *(("level", region, period, LEVELS[level]) for region, period, level in levels if level),
    ]
    return {
        (elements[figure], UNITS[region], period): value
        for figure, region, period, value in rows
        if region in regions
    }


def ledger(folder):
    return query(
        folder,
        "select strftime(month, '%Y-%m'), version, audience, status from deliveries"
        " where channel <> 'mail' order by all",
    )


def test_month_after_month_the_server_has_the_issued_figures_once(casecast, any_dhis2, tmp_path):
    settings, expected = output_settings(any_dhis2.url), {}
    for month in "2023-12", "2024-01":
        folder = workspace(tmp_path, settings, cases(month))
        casecast("run", "-w", folder)
        expected |= issued(folder, month)
        assert any_dhis2.values == expected
    assert len(expected) == 2 * (4 * 3 + 2)
    assert {(one["orgUnitIdScheme"], one["importStrategy"]) for one in any_dhis2.imports} == {
        ("uid", "CREATE_AND_UPDATE")
    }

    imports = len(any_dhis2.imports)
    assert "0 value(s) written, 0 deleted, 20 already there" in casecast("run", "-w", folder).out
    assert len(any_dhis2.imports) == imports
    assert ledger(folder) == [("2023-12", 1, "dhis2", "sent"), ("2024-01", 1, "dhis2", "sent")]
    assert "All is well" in casecast("status", "-w", folder).out


def test_small_counts_are_masked_unless_it_is_internal_and_are_taken_back(casecast, dhis2, tmp_path):
    folder = workspace(
        tmp_path, output_settings(dhis2.url, BOTH, "internal = true") + FOLDER + "internal = true"
    )
    casecast("run", "-w", folder)
    assert dhis2.values == issued(folder, "2023-12") | issued(folder, "2023-12", "HIV")
    assert (
        len(pd.read_parquet(folder / "share/cases.parquet"))
        == query(folder, "select count(*) from cases")[0][0]
    )

    (folder / "share/report.pbix").write_text("theirs")
    casecast("deliver", "-w", workspace(tmp_path, output_settings(dhis2.url, BOTH) + FOLDER))
    assert dhis2.values == issued(folder, "2023-12") | issued(folder, "2023-12", "HIV", ["North"])
    files = {path.name for path in (folder / "share").iterdir()}
    assert {"report.pbix", "this_month.parquet"} <= files
    assert not {"cases.parquet", "alerts.parquet"} & files
    for path in (folder / "share").glob("*.parquet"):
        assert pd.read_parquet(path).query("region == 'South' and disease == 'HIV'").empty


def test_the_folder_holds_what_the_workbook_holds_in_the_same_columns_every_month(casecast, tmp_path):
    schemas = []
    for month in "2023-12", "2024-01":
        folder = workspace(tmp_path, FOLDER, cases(month))
        casecast("run", "-w", folder)
        schemas.append(
            {path.name: pq.read_schema(path).remove_metadata() for path in folder.glob("share/*.parquet")}
        )
    assert schemas[0] == schemas[1]
    assert len(schemas[0]) == 8
    assert str(schemas[0]["late_reports.parquet"].field("month").type) == "date32[day]"

    def numbers(cells):
        return sorted(float(one) for one in cells if type(one) in (int, float) and one == one)

    book = openpyxl.load_workbook(next(folder.glob("bulletins/2024-01/*.xlsx")))
    tables = pd.concat(map(pd.read_parquet, folder.glob("share/*.parquet")))
    assert set(tables["origin"].astype(str)) == {"2024-01-01"}
    in_tables = tables.drop(columns="version").select_dtypes("number").to_numpy().ravel().tolist()
    assert numbers(in_tables) == numbers(cell for sheet in book for row in sheet.values for cell in row)


def test_a_correction_replaces_what_was_sent_but_not_a_later_month_s_forecasts(casecast, dhis2, tmp_path):
    settings = output_settings(dhis2.url)
    folder = workspace(tmp_path, settings, cases(North_Dengue=400))
    casecast("run", "-w", folder, code=None)
    casecast("run", "-w", folder, "--accept")
    level = DENGUE["level"], UNITS["North"], "202312"
    assert dhis2.values[level] >= LEVELS["alert"]

    january = cases("2024-01").query("month == '2024-01'")
    casecast("run", "-w", workspace(tmp_path, settings, pd.concat([cases(North_Dengue=400), january])))
    later = issued(folder, "2024-01")
    revised = cases("2024-01").assign(
        cases=lambda rows: (
            rows["cases"] + 9 * (rows["month"].str[-2:] <= "03") * (rows["month"].str[:4] == "2023")
        )
    )
    workspace(tmp_path, settings, revised)
    casecast("run", "-w", folder, "--month", "2023-12", "--correct", code=None)
    casecast("run", "-w", folder, "--month", "2023-12", "--correct", "--accept")

    assert dhis2.values[level] == LEVELS["normal"]
    assert dhis2.values == issued(folder, "2023-12") | later
    assert ledger(folder)[1] == ("2023-12", 2, "dhis2", "sent")


def test_a_backtest_a_held_month_and_one_that_awaits_approval_send_nothing(casecast, dhis2, inbox, tmp_path):
    outputs = output_settings(dhis2.url) + FOLDER + "internal = true\n"
    settings = outputs + mail_settings(inbox.port, audience="needs_approval = true")
    folder = workspace(tmp_path, settings)
    casecast("backtest", "--origins", "2023-11:2023-12", "-w", folder)
    assert "has not been issued" in casecast("deliver", "-w", folder).out
    assert "dhis2: held" in casecast("run", "-w", folder).out
    assert (dhis2.imports, (folder / "share").exists()) == ([], False)
    assert {status for *_, status in ledger(folder)} == {"held"}

    casecast("approve", "-w", folder)
    assert dhis2.values == issued(folder, "2023-12")
    imports, counts = len(dhis2.imports), (folder / "share/cases.parquet").read_bytes()

    fallen = cases("2024-01", North_Dengue=1, South_Dengue=1, North_HIV=0)
    assert "held" in casecast("run", "-w", workspace(tmp_path, settings, fallen), code=1).err
    casecast("deliver", "-w", folder)
    casecast("deliver", "-w", folder, "--month", "2023-12")
    assert (len(dhis2.imports), (folder / "share/cases.parquet").read_bytes()) == (imports, counts)


def test_a_failed_output_stops_no_mail_and_no_other_output_and_is_retried(casecast, dhis2, inbox, tmp_path):
    folder = workspace(tmp_path, output_settings(dhis2.url) + FOLDER + mail_settings(inbox.port))
    dhis2.down = True
    assert "Output dhis2 failed" in casecast("run", "-w", folder, code=1).err
    assert sorted(inbox.recipients) == sorted(TEAM)
    assert ledger(folder) == [("2023-12", 1, "dhis2", "failed"), ("2023-12", 1, "folder", "sent")]
    assert (
        "The output dhis2 is not up to date for 2023-12: 127.0.0.1"
        in casecast("status", "-w", folder, code=1).err
    )

    dhis2.down = False
    casecast("run", "-w", folder)
    assert dhis2.values == issued(folder, "2023-12")
    assert len(inbox.recipients) == len(TEAM)
    assert "All is well" in casecast("status", "-w", folder).out


@pytest.fixture(scope="module")
def run_once(tmp_path_factory):
    folder = workspace(tmp_path_factory.mktemp("outputs"), "")
    execute(CASECAST, "run", "-w", folder)
    return folder


@pytest.fixture
def ready(run_once, tmp_path):
    """Gives an issued workspace these further settings."""
    shutil.copytree(run_once, tmp_path / "w")
    return lambda settings: workspace(tmp_path, settings)


@pytest.mark.parametrize("readable", [True, False])
def test_refused_values_are_told_whatever_the_status_code(casecast, any_dhis2, ready, readable):
    folder, any_dhis2.readable = ready(output_settings(any_dhis2.url)), readable
    assert "has not had 2023-12" in casecast("status", "-w", folder, code=1).err
    any_dhis2.unknown_units = {UNITS["South"]}
    told = casecast("deliver", "-w", folder, code=1).err
    assert "10 value(s) did not reach DHIS2" in told
    assert "Refused: `southUnit01`. Check the regions' codes" in told

    any_dhis2.unknown_units, any_dhis2.without_data_set = set(), {DENGUE["level"]}
    assert "one monthly data set" in casecast("deliver", "-w", folder, code=1).err
    assert len(any_dhis2.values) == 19

    any_dhis2.without_data_set = set()
    casecast("deliver", "-w", folder)
    assert any_dhis2.values == issued(folder, "2023-12")
    assert all(times == 1 for key, times in any_dhis2.received.items() if key[1] == UNITS["North"])


@pytest.mark.parametrize(("newer", "readable"), [(False, True), (False, False), (True, True)])
def test_a_zero_that_the_server_drops_is_no_success(casecast, dhis2, ready, newer, readable):
    dhis2.newer = newer
    folder = ready(output_settings(dhis2.url, BOTH, "internal = true"))
    dhis2.stores_zeros, dhis2.readable = False, readable
    for _ in range(2):
        assert "store zero values" in casecast("deliver", "-w", folder, code=1).err
    dhis2.stores_zeros = True
    casecast("deliver", "-w", folder)
    assert dhis2.values == issued(folder, "2023-12") | issued(folder, "2023-12", "HIV")


def test_the_correction_of_an_earlier_month_goes_out_once_it_is_approved(casecast, dhis2, tmp_path):
    settings = output_settings(dhis2.url) + '[[audiences]]\nname = "Office"\nneeds_approval = true'
    for month in "2023-12", "2024-01":
        folder = workspace(tmp_path, settings, cases(month))
        casecast("run", "-w", folder)
        casecast("approve", "-w", folder)
    before, revised = dict(dhis2.values), cases("2024-01")
    revised.loc[revised["month"] == "2023-01", "cases"] += 3
    casecast("run", "--month", "2023-12", "--correct", "-w", workspace(tmp_path, settings, revised))
    assert dhis2.values == before
    casecast("approve", "--month", "2023-12", "-w", folder)
    assert dhis2.values == issued(folder, "2023-12") | issued(folder, "2024-01") != before


def test_a_month_that_did_not_arrive_is_followed_until_it_has(casecast, dhis2, tmp_path):
    settings, dhis2.down = output_settings(dhis2.url), True
    casecast("run", "-w", workspace(tmp_path, settings), code=1)
    dhis2.down, dhis2.closed = False, {"202312"}
    folder = workspace(tmp_path, settings, cases("2024-01"))
    assert "failed for 2023-12: 2 value(s)" in casecast("run", "-w", folder).err
    assert "not up to date for 2023-12" in casecast("status", "-w", folder, code=1).err

    dhis2.closed = set()
    casecast("run", "-w", folder)
    assert dhis2.values == issued(folder, "2023-12") | issued(folder, "2024-01")
    assert "All is well" in casecast("status", "-w", folder).out


@pytest.mark.parametrize("change", [FOLDER, FOLDER.replace("share", "other") + "internal = true"])
def test_status_notices_that_an_output_s_settings_have_changed(casecast, ready, change):
    casecast("deliver", "-w", ready(FOLDER + "internal = true"))
    assert "not up to date with the settings" in casecast("status", "-w", ready(change), code=1).err
    casecast("deliver", "-w", ready(change))
    casecast("status", "-w", ready(change))


@pytest.mark.parametrize("path", ["{}/share", "share/inner", "link"])
def test_unmasked_files_never_land_in_a_masked_output_s_folder(casecast, ready, tmp_path, path):
    casecast("deliver", "-w", folder := ready(FOLDER))
    (folder / "link").symlink_to(folder / "share")
    internal = FOLDER.replace("share", path.format(folder)) + 'name = "inside"\ninternal = true'
    assert "could open" in casecast("deliver", "-w", ready(FOLDER + internal), code=1).err
    assert not list(folder.rglob("cases.parquet"))
    rows = pd.read_parquet(folder / "share/this_month.parquet").query("region == 'North'")
    assert set(zip(rows["code"], rows["parent"], strict=True)) == {(UNITS["North"], "Coast")}


def test_a_month_whose_every_value_is_masked_is_delivered_as_nothing(casecast, dhis2, tmp_path):
    rows = cases().query("region == 'South'")
    casecast(
        "run", "-w", workspace(tmp_path, output_settings(dhis2.url, {"HIV": HIV}, "internal = true"), rows)
    )
    assert dhis2.values
    for _ in range(2):
        casecast("deliver", "-w", workspace(tmp_path, output_settings(dhis2.url, {"HIV": HIV}), rows))
        assert not dhis2.values


def test_a_forecast_that_an_outbreak_has_outrun_is_not_written():
    output = Dhis2Output(
        to="dhis2", base_url="http://127.0.0.1", elements={"Dengue": {"median": DENGUE["median"]}}
    )
    places = {name: Place("district", code=code) for name, code in UNITS.items()}
    rows = pd.DataFrame(
        {"region": list(UNITS), "disease": "Dengue", "month": pd.Period("2024-01"), "level": None}
    )
    forecasts = rows.assign(median=[5, 7], lower80=1, upper80=9, caution=["outrun", "too_low"])
    addressing = Addressing(output, Hierarchy((), places, frozenset(["Dengue"])))
    values = addressing.values({"forecasts": forecasts, "this_month": rows})
    assert values.to_dict() == {(DENGUE["median"], UNITS["South"], pd.Period("2024-01")): 7}


def test_an_element_that_has_left_the_settings_is_not_touched(casecast, dhis2, ready):
    casecast("deliver", "-w", ready(output_settings(dhis2.url, BOTH)))
    values = dict(dhis2.values)
    casecast("deliver", "-w", ready(output_settings(dhis2.url, {"dengue": {"median": DENGUE["median"]}})))
    assert (dhis2.values, len(dhis2.imports)) == (values, 1)


def test_a_parent_is_written_only_when_its_level_is_named(casecast, dhis2, tmp_path):
    coded = '[regions.Coast]\ncode = "C-1"\n'
    casecast("run", "-w", workspace(tmp_path, coded + output_settings(dhis2.url)))
    assert {key[1] for key in dhis2.values} == set(UNITS.values())

    casecast(
        "deliver",
        "-w",
        workspace(tmp_path, coded + output_settings(dhis2.url, lines='each = "Province"')),
    )
    assert {key[1] for key in dhis2.values} == {"C-1"}
    assert [one["orgUnitIdScheme"] for one in dhis2.imports if one["importStrategy"] == "DELETE"] == ["uid"]
    assert dhis2.imports[-1]["orgUnitIdScheme"] == "code"


def test_check_is_a_dry_run_before_anything_has_run(casecast, any_dhis2, tmp_path):
    folder = workspace(tmp_path, output_settings(any_dhis2.url) + FOLDER)
    assert "accepts a dry run of 20 values for 2 org unit(s)" in casecast("check", "-w", folder).out
    any_dhis2.unknown_units = {UNITS["South"]}
    assert "Refused: `southUnit01`" in casecast("check", "-w", folder, code=1).err
    any_dhis2.calendar = "ethiopian"
    assert "Ethiopian calendar" in casecast("check", "-w", folder, code=1).err
    assert (any_dhis2.values, len(any_dhis2.imports)) == ({}, 2)
    assert sorted(path.name for path in folder.iterdir()) == ["casecast.toml", "cases.csv"]


URL = "http://127.0.0.1:9"
READER = f'[[sources]]\nname = "hmis"\nservice = "dhis2"\nbase_url = "{URL}/other"\n'


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        (
            READER + 'cases = { "dengueMed01.under5years" = "Dengue" }' + output_settings(URL),
            "reads the data element dengueMed01",
        ),
        (
            READER + 'cases = { a = "Dengue" }\npopulation = "dengueLev01"' + output_settings(URL),
            "reads the data element",
        ),
        (output_settings(URL, {"Dengue": DENGUE, "HIV": DENGUE}), "is named twice"),
        (output_settings(URL, {"Dengue": {"median": "DENGUE_MEDIAN"}}), "11 letters and digits"),
        (FOLDER + FOLDER, "two are named 'folder'"),
        (FOLDER.replace('"share"', r"'C:\Reports'"), "as this machine has it mounted"),
        (FOLDER.replace("folder", "ftp"), 'should be "dhis2" or "folder"'),
        (FOLDER + "internl = true", "did you mean internal?"),
    ],
)
def test_wrong_settings_are_refused(casecast, tmp_path, settings, said):
    assert said in casecast("plan", "-w", workspace(tmp_path, settings), code=2).err


def test_the_folder_replaces_no_one_else_s_file_and_a_failure_leaves_the_old_ones(
    casecast, ready, monkeypatch
):
    folder = ready(FOLDER)
    (folder / "share").mkdir()
    (theirs := folder / "share/forecasts.parquet").write_text("theirs")
    assert "was not written by this output" in casecast("deliver", "-w", folder, code=1).err
    assert theirs.read_text() == "theirs"

    theirs.unlink()
    casecast("deliver", "-w", folder)
    before = {path: path.stat().st_ino for path in (folder / "share").iterdir()}
    write = pd.DataFrame.to_parquet

    def full_disk(rows, path, **options):
        if "peaks" in path.name:
            raise OSError("No space left on device")
        write(rows, path, **options)

    monkeypatch.setattr(pd.DataFrame, "to_parquet", full_disk)
    casecast("deliver", "-w", folder, code=1)
    assert {path: path.stat().st_ino for path in (folder / "share").iterdir()} == before
    assert (
        "Make or mount it"
        in casecast("deliver", "-w", ready(FOLDER.replace("share", "mnt/share")), code=1).err
    )


def test_an_interrupted_delivery_sends_no_value_twice(casecast, any_dhis2, ready, monkeypatch):
    folder, send = ready(output_settings(any_dhis2.url)), dhis2_import.DataValues.send

    def lose_the_second_answer(*arguments, **options):
        summary = send(*arguments, **options)
        if len(any_dhis2.imports) == 2:
            raise KeyboardInterrupt
        return summary

    monkeypatch.setattr(dhis2_import, "BATCH", 6)
    monkeypatch.setattr(dhis2_import.DataValues, "send", lose_the_second_answer)
    casecast("deliver", "-w", folder, code=130)
    assert "a part may have arrived" in casecast("status", "-w", folder, code=1).err
    casecast("deliver", "-w", folder)
    assert any_dhis2.values == issued(folder, "2023-12")
    assert set(any_dhis2.received.values()) == {1}


@pytest.mark.slow
def test_50_000_values_arrive_once_although_the_run_is_killed_half_way(dhis2, tmp_path):
    names = [(f"Place {unit}", f"unit{unit:07}") for unit in range(500)]
    diseases = {
        f"Illness {n}": {figure: f"{own[3:]}{n:03}" for figure, own in DENGUE.items()} for n in range(10)
    }
    rows = pd.concat(
        case_table(seasonal_counts(38, seed=10 * row + n), region=name, disease=disease).assign(code=code)
        for row, (name, code) in enumerate(names)
        for n, disease in enumerate(diseases)
    )
    forecast = 'columns.code = "code"\n[forecast]\nmodels = ["seasonal_naive"]\nhorizon = 3\n'
    settings = output_settings(dhis2.url, diseases, "internal = true")
    folder = make_workspace(tmp_path / "w", rows, forecast=forecast, settings=settings)
    execute(CASECAST, "ingest", "-w", folder)
    execute(CASECAST, "forecast", "-w", folder)

    with subprocess.Popen([CASECAST, "deliver", "-w", folder]) as process:
        # The server has stored this batch, and its answer never arrives.
        dhis2.after_import = lambda imports: imports == 12 and os.kill(process.pid, signal.SIGKILL)
    assert (process.returncode, len(dhis2.values)) == (-signal.SIGKILL, 24_000)
    execute(CASECAST, "deliver", "-w", folder)

    assert len(dhis2.values) == 50_000
    assert set(dhis2.received.values()) == {1}
    assert [one["size"] for one in dhis2.imports] == [2000] * 25
