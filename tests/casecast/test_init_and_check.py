import io
import re
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from casecast.settings import Settings
from casecast.toml_files import read_settings
from etl.errors import SourceError
from etl.regions import read_regions
from etl.settings import Regions
from etl.source import Region
from tests.support.files import load, series, stored, table
from tests.support.mail import TEAM, attachment, mail_settings
from tests.support.workspaces import QUICK_FORECAST, case_table, make_workspace, query, seasonal_counts


@pytest.fixture
def init(tmp_path, casecast, monkeypatch):
    def call(rows, *lines):
        monkeypatch.chdir(tmp_path)
        rows.to_csv('my "cases".csv', index=False)
        said = casecast("init", "w", "--cases", 'my "cases".csv', *(f"--set={one}" for one in lines)).text
        monkeypatch.chdir(tmp_path / "w")
        return said, read_settings(Path(), Settings)

    return call


def test_unedited_defaults_lead_from_init_to_the_mail(init, casecast, inbox):
    districts = (case_table(seasonal_counts(48, seed=seed), region=name) for seed, name in enumerate("AB"))
    init(rows := pd.concat(districts))
    with Path("casecast.toml").open("a", encoding="utf-8") as settings:
        settings.write(mail_settings(inbox.port))
    casecast("run")
    assert sorted(inbox.recipients) == sorted(TEAM)
    mail, december = inbox.received[0][1], rows[rows["month"] == "2023-12"]
    assert attachment(mail, "application/pdf")[:4] == b"%PDF"
    table = pd.read_csv(io.BytesIO(attachment(mail, "text/csv")))
    assert table.query("type == 'observed'")["cases"].tolist() == december["cases"].tolist()
    # The simulated January has 100 cases on average.
    assert (
        table.query("type == 'forecast' and month == '2024-01'")["median"].between(80, 120).tolist()
        == [True] * 2
    )
    fitted = query(Path(), "select distinct model from model_fits where issued and status = 'ok' order by 1")
    assert fitted == [("ensemble",), ("neural_pooled",), ("seasonal_naive",), ("seasonal_pooled",)]


def test_a_column_of_the_regions_codes_is_pointed_to_and_not_taken(init):
    tables = (case_table(seasonal_counts(24), region=name) for name in ("North", "South"))
    rows = pd.concat(tables).assign(row_id=range(48), district_code=lambda rows: rows["region"].str[0] + "01")
    said, settings = init(rows)
    assert "if district_code has the regions' lasting codes" in said
    assert "if row_id" not in said
    assert settings.sources[0].columns.code is None


def test_drivers_are_the_columns_with_a_known_header(init, casecast):
    rows, noise = case_table(seasonal_counts(36)), np.random.default_rng(1).normal(size=(3, 36)).round(2)
    rows = rows.assign(
        population=50_000, deaths=1, rainfall=noise[0], unemployment_rate=noise[1], school=noise[2]
    )
    rows = rows.assign(incidence=rows["cases"] * 2, y=np.log1p(rows["cases"]), running=rows["cases"].cumsum())
    rows = rows.assign(t=range(36), district_code=2101, area_km2=80, disease_zh="登革热")
    said, settings = init(rows)
    assert settings.sources[0].drivers == {
        "rainfall": "weather",
        "unemployment_rate": "economy",
    }
    assert settings.bulletin.names == {"zh": {"Dengue": "登革热"}}
    assert "incidence (a further count or rate)" in said
    assert "school (no known role)" in said
    casecast("ingest")
    assert stored(Path(), "select count(*), min(deaths), min(population) from cases") == [(36, 1, 50_000)]


def test_the_commented_settings_are_valid_and_leave_room_for_the_users_own(init):
    init(case_table([1, 2]))
    text = Path("casecast.toml").read_text()
    Settings.model_validate(tomllib.loads(text + QUICK_FORECAST))
    uncommented = Settings.model_validate(tomllib.loads(re.sub(r'(?m)^# (?=\[|[\w"][^=.:]* = )', "", text)))
    assert uncommented.mail.port == 587
    assert uncommented.forecast == Settings().forecast


def test_init_never_overwrites(tmp_path, casecast):
    before = (make_workspace(tmp_path) / "casecast.toml").read_text()
    casecast("init", tmp_path, "--cases", tmp_path / "cases.csv", code=2)
    assert (tmp_path / "casecast.toml").read_text() == before


def test_init_without_a_file_writes_nothing(tmp_path, casecast):
    casecast("init", tmp_path / "w", "--cases", tmp_path / "absent.csv", code=1)
    casecast("init", tmp_path / "w", code=2)
    casecast("init", tmp_path / "w", "--example", "../demo", code=2)
    assert not (tmp_path / "w").exists()


@pytest.mark.parametrize(
    ("columns", "role"), [(["Dengue", "Malaria"], "region"), (["North", "Bahrain"], "disease")]
)
def test_a_wide_table_gets_a_stand_in_for_what_it_does_not_name(init, columns, role):
    rows = pd.DataFrame({"month": ["2020-01", "2020-02"], **dict.fromkeys(columns, (1, 2))})
    said, _ = init(rows, *['across = "region"'] * (role == "disease"))
    assert f"names no {role}" in said
    assert "2 series" in said


def test_a_refused_file_gets_no_settings_so_that_init_can_be_repeated(tmp_path, casecast):
    case_table([1, 2]).assign(month=["2020-01", "2020-13"]).to_csv(tmp_path / "cases.csv", index=False)
    command = "init", tmp_path / "w", "--cases", tmp_path / "cases.csv"
    assert "line 3" in casecast(*command, code=1).text
    casecast(*command, "--set", 'corrections = [{ line = 3, was = "2020-13", now = "2020-02" }]')


def test_init_points_out_what_the_user_must_decide(init):
    a, b = seasonal_counts(24, seed=1), seasonal_counts(24, seed=2)
    parts = series(a, name="Hepatitis A"), series(b, name="Hepatitis B"), series(a + b, name="Hepatitis")
    renamed = (
        series([3] * 12, name="Hand, foot and mouth disease"),
        series([None] * 12 + [3] * 12, name="HFMD"),
    )
    said, _ = init(table(*parts, *renamed, series([1, None, None] * 8 + [0] * 12, name="Rabies")))
    assert said.count("Hepatitis is the sum of Hepatitis A, Hepatitis B") == 1
    assert '"Hand, foot and mouth disease" = "HFMD"' in said
    assert 'absent = "zero"' in said


@pytest.mark.parametrize(
    ("role", "old", "new", "count", "asked"),
    [
        ("name", "Influenza A(H1N1)", "Influenza A(H7N9)", 40, False),
        ("name", "Leprosy", "Mpox", 40, False),
        ("name", "Hemorrhagic fever", "Haemorrhagic fever", 50, True),
        ("region", "Bombay", "Mumbai", 50, True),
        ("region", "Bombay", "Mumbai", 900, False),
    ],
)
def test_a_new_name_is_suggested_only_where_the_names_and_counts_allow_it(
    tmp_path, role, old, new, count, asked
):
    rows = table(series([40] * 6, **{role: old}), series([count] * 6, first="2020-07", **{role: new}))
    assert any("[rename." in line for line in load(tmp_path, rows).advice) == asked


@pytest.mark.parametrize("names", [("Sonoma", "Madera"), ("Orange, California", "Orange, Florida")])
def test_one_places_last_case_and_anothers_first_suggest_no_renaming(tmp_path, names):
    rows = table(series([1, 2], names[0]), series([2, 1], names[1], first="2020-03"))
    assert not any("[rename." in line for line in load(tmp_path, rows).advice)


def test_check_keeps_a_loaded_name_and_says_once_that_a_series_has_moved(tmp_path, casecast):
    cases = table(series([40] * 6, "Bombay"), series([40], "Mumbai", first="2020-07"))
    casecast("ingest", "-w", make_workspace(tmp_path, cases[:6]))
    advice = casecast("check", "-w", make_workspace(tmp_path, cases)).text
    assert '[rename.regions]\n"Mumbai" = "Bombay"' in advice
    make_workspace(tmp_path, cases, settings='[rename.regions]\nBombay = "Mumbai"')
    said = casecast("check", "-w", tmp_path).text
    assert "moved to another name: Dengue in Bombay" in said
    assert "becomes missing" not in said


def test_series_that_have_stopped_get_one_line_and_a_remedy_that_keeps_the_others(tmp_path):
    stop, lapse = [50] * 14 + [0] * 4, [50] * 14 + [0, 0, 0, 50]
    mumps = [series(stop, region, "Mumps") for region in "ABCD"]
    dengue = [
        series(counts, region) for region, counts in zip("ABCD", [stop, stop, lapse, lapse], strict=True)
    ]
    retire, ask = load(tmp_path, table(*mumps, *dengue)).advice
    assert retire.endswith('add "Mumps" = "2021-03" under [retired.diseases].')
    assert "Dengue has only zeros, after high counts, in B (from 2021-03), A (from 2021-03)." in ask


def test_check_shows_changes_and_stores_nothing(tmp_path, casecast):
    make_workspace(tmp_path, case_table([60, 5]))
    assert "2 new" in casecast("check", "-w", tmp_path).text
    assert not list(tmp_path.rglob("*.duckdb"))
    casecast("ingest", "-w", tmp_path)
    make_workspace(tmp_path, case_table([100, 5]))
    assert "Dengue in North 2023-11: 60 becomes 100" in casecast("check", "-w", tmp_path).text
    make_workspace(tmp_path, case_table([-1, 5]))
    assert "negative" in casecast("check", "-w", tmp_path, code=1).text
    assert stored(tmp_path, "select sum(cases), (select count(*) from loads) from cases") == [(65, 1)]


def test_check_names_an_audiences_misspelt_region(tmp_path, casecast):
    make_workspace(tmp_path, settings='[[audiences]]\nname = "N"\nregions = ["Nrth"]')
    assert "nothing named 'Nrth'" in casecast("check", "-w", tmp_path, code=1).text


def test_regions_come_from_sections_and_from_a_table(tmp_path):
    (tmp_path / "places.csv").write_text("name;lat;lon;country\n01;-22,5;17,1;NA\nNorth;1,5;2;SG\n")
    settings = Regions.model_validate({"table": "places.csv", "North": {"latitude": 3, "longitude": 4}})
    assert read_regions(settings, tmp_path) == (Region("01", -22.5, 17.1, "NA"), Region("North", 3, 4, "SG"))
    (tmp_path / "places.csv").write_text("region,lat,lon\nNorth,103.8,1.3\n")
    with pytest.raises(SourceError, match=r"line 2: 103\.8 is not a valid latitude"):
        read_regions(settings, tmp_path)


@pytest.mark.slow
def test_the_worked_example_runs_with_all_five_kinds(tmp_path, shared, casecast):
    page = (Path(__file__).parents[2] / "docs/files.md").read_text(encoding="utf-8")
    settings = re.search(r"(?s)## A worked example.*?```toml\n(.*?)```", page)[1]
    (tmp_path / "casecast.toml").write_text(settings + QUICK_FORECAST, encoding="utf-8")
    (tmp_path / "singapore").symlink_to(shared / "data/singapore")
    assert "For you to decide" not in casecast("check", "-w", tmp_path).text
    casecast("run", "-w", tmp_path)
    assert list(tmp_path.glob("bulletins/2022-12/*.pdf"))
    kinds = "select distinct kind from drivers where region = 'Singapore' order by kind"
    assert query(tmp_path, kinds) == [("economy",), ("pollutant",), ("search",), ("weather",)]
    assert query(tmp_path, "select sum(cases) from cases where disease = 'Dengue Fever'") == [(164_023,)]
