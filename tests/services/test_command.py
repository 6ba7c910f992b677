"""Services as an operator meets them."""

import json
import re
import subprocess
import sys
from datetime import date

import pandas as pd
import pytest

from tests.support.files import stored
from tests.support.replay import Reply
from tests.support.service_bodies import oecd_table, open_meteo, pageviews
from tests.support.workspaces import QUICK_FORECAST, case_table, make_workspace, query, seasonal_counts

WIKIMEDIA = 'service = "wikimedia"\ncontact = "data@example.org"\narticles = ["Dengue fever"]\nsince = 2022'
WEATHER = 'service = "open-meteo"\nvariables = ["precipitation_sum"]\nsince = 2023'
PLACE = "[regions.North]\nlatitude = 1\nlongitude = 2"


def workspace(folder, server, entry, cases=None):
    source = f'[[sources]]\nname = "pulled"\nbase_url = "{server.url}"\n{entry}'
    return make_workspace(folder, cases, settings=f"{source}\n{PLACE}")


def test_a_run_outlives_a_429_and_never_splices_two_scales(casecast, server, tmp_path):
    def daily_levels():
        return stored(tmp_path, "select distinct region, value / day(last_day(month)) from drivers")

    workspace(tmp_path, server, WIKIMEDIA)
    server.on("/per-article/", pageviews(lambda day: 100 * (day.year < 2024)))
    casecast("ingest", "-w", tmp_path)

    server.on("/per-article/", Reply("Too many requests", 429, {"Retry-After": 5}))
    assert "answered 429" in casecast("run", "-w", tmp_path).text
    assert list(tmp_path.glob("bulletins/2023-12/*.pdf"))
    assert daily_levels() == [("North", 100)]

    server.on("/per-article/", pageviews(lambda day: 40))
    casecast("ingest", "-w", tmp_path)
    assert daily_levels() == [("North", 40)]


def test_check_keeps_nothing_and_a_second_ingest_changes_nothing(casecast, server, tmp_path):
    workspace(tmp_path, server, WEATHER)
    server.on("/v1/archive", open_meteo(lambda _, day: None if f"{day:%F}" < "2023-01-15" else 2.0))
    assert "rain" in casecast("check", "-w", tmp_path).text
    assert not list(tmp_path.rglob("*.parquet"))
    casecast("ingest", "-w", tmp_path)
    assert "pulled: unchanged" in casecast("ingest", "-w", tmp_path).text
    first = stored(tmp_path, "select month, value, unit, kind from drivers order by month limit 1")
    assert first == [(date(2023, 2, 1), 56, "mm", "weather")]


def test_a_key_reaches_neither_the_output_nor_any_file(casecast, server, tmp_path, monkeypatch):
    monkeypatch.setenv("CASECAST_OPEN_METEO_KEY", key := "k3y-0f-0urs")
    workspace(tmp_path, server, WEATHER)
    server.on("/v1/archive", open_meteo(), Reply({"reason": f"The key {key} is invalid"}, 400))
    outcome = casecast("ingest", "-w", tmp_path, "--source", "pulled", code=1)
    casecast("publish", "-w", tmp_path)
    assert "The key … is invalid" in outcome.text
    assert "The key … is invalid" in query(tmp_path, "select message from loads")[0][0]
    assert list(tmp_path.rglob("*.parquet"))
    assert not any(key.encode() in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())


def test_the_real_command_says_that_it_waits(server, tmp_path):
    make_workspace(tmp_path)
    settings = f'[[sources]]\nname = "cases"\nkind = "cases"\nurl = "{server.url}/cases.csv?token=hush"\n'
    (tmp_path / "casecast.toml").write_text(settings)
    server.on("/cases.csv", Reply(status=503), case_table(seasonal_counts()).to_csv(index=False))
    command = [sys.executable, "-c", "from casecast.cli import main; main()", "ingest", "-w", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "answered 503. Waiting 1 s." in done.stderr
    assert "60 new" in done.stdout
    assert "hush" not in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ('service = "openaq"\nbase_url = "{url}/?key=hush"', "base_url: should be an http"),
        ('service = "openaq"\nbase_url = "{url}"\nkey_env = "hush"', "key_env: should be the name"),
        ('service = "openaq"\nbase_url = "{url}"\nkey = "hush"', "key: no such setting"),
        ('service = "nasa-power"\nbase_url = "{url}"\nvariables = []', "variables: should not be empty"),
        ('service = "oecd"\nbase_url = "{url}"\nseries = "M.N"', "give `variable`"),
        ('service = "wikimedia"\nbase_url = "{url}"\narticles = ["A"]', "contact: this setting is required"),
    ],
)
def test_a_wrong_setting_is_named(casecast, server, tmp_path, entry, words):
    make_workspace(tmp_path, settings=f'[[sources]]\nname = "x"\n{entry.format(url=server.url)}')
    outcome = casecast("check", "-w", tmp_path, code=2)
    assert words in outcome.text
    assert "hush" not in outcome.text


def test_recorded_weeks_days_and_years_become_months(casecast, server, responses, tmp_path, monkeypatch):
    monkeypatch.setenv("CASECAST_DHIS2_TOKEN", "d2pat_x")
    entries = {
        "dhis2": 'cases = { wryMP8p8k1C = "Dengue" }\nperiod = "week"\nabsent = "zero"',
        "nasa-power": 'variables = ["T2M"]',
        "world-bank": 'variables = ["SP.POP.TOTL"]\ncountry = "US"',
    }
    common = f'base_url = "{server.url}"\nsince = 2023'
    sources = [f'[[sources]]\nname = "{n}"\nservice = "{n}"\n{common}\n{own}' for n, own in entries.items()]
    place = PLACE.replace("North", '"12 Khammouan"')
    (tmp_path / "casecast.toml").write_text("\n".join([*sources, place]))
    days = json.loads((responses / "nasa-power/daily_point_t2m.json").read_bytes())
    days["properties"]["parameter"]["T2M"] |= {"20240115": -999.0, "20240131": 22.0}
    server.on("/api/analytics", responses / "dhis2/analytics_dengue_weekly_dx_pe_ou.json")
    server.on("/point", days)
    server.on("/v2/", responses / "worldbank/population_usa.json")
    casecast("ingest", "-w", tmp_path)
    assert stored(tmp_path, "select min(month), max(month) from cases") == [
        (date(2023, 5, 1), date(2024, 3, 1))
    ]
    firsts = "select min(month), arg_min(value, month) from drivers group by variable order by variable"
    assert stored(tmp_path, firsts) == [
        (date(2023, 12, 1), 336_755_052),
        (date(2024, 1, 1), pytest.approx(22, abs=1)),
    ]


def china_example(casecast, server, folder, table):
    """The example's workspace, with every source pointed at the replay server."""
    casecast("init", folder, "--example", "china")
    file = folder / "casecast.toml"
    text = re.sub(r"https://[^/]+", server.url, file.read_text(encoding="utf-8"))
    text = re.sub(r"(?m)^service = .*", rf'\g<0>\nbase_url = "{server.url}"', text)
    file.write_text(text + QUICK_FORECAST, encoding="utf-8")
    months = pd.period_range("2004-01", "2024-12", freq="M")
    people = [{"countryiso3code": "CHN", "date": str(year), "value": 1.4e9} for year in range(2004, 2025)]
    server.on("/monthly-cases.csv", table)
    server.on("/v1/", open_meteo(lambda _, moment: 10.0 + moment.month))
    server.on("@DF_PRICES_ALL", oecd_table(*[("CHN", "PA", month, month.month / 4, "") for month in months]))
    server.on("/country/CHN/", [{"pages": 1, "total": len(people)}, people])
    server.on("/zh.wikipedia/", pageviews(lambda day: 100 + day.month))


def test_the_china_example_runs_on_a_table_of_its_form(casecast, server, tmp_path):
    months = pd.period_range("2004-01", periods=96, freq="M").astype(str).str.replace("2010-11", "2010-10")
    types = {f"{name}型肝炎": seasonal_counts(96, seed=n) for n, name in enumerate([*"甲乙丙丁戊", "未分"])}
    table = pd.DataFrame({"月份": months, "病毒性肝炎": sum(types.values()), **types})
    china_example(casecast, server, tmp_path, table.to_csv(index=False))
    assert "Nothing was loaded" not in casecast("run", "-w", tmp_path).text
    november = query(
        tmp_path, "select cases, population from cases where month = '2010-11-01' order by cases"
    )
    assert november[-1] == (table["病毒性肝炎"][82], 1.4e9)
    kinds = query(tmp_path, "select distinct kind from drivers where region = 'China' order by kind")
    assert kinds == [("economy",), ("pollutant",), ("search",), ("weather",)]
    assert list(tmp_path.glob("bulletins/2011-12/*.pdf"))


@pytest.mark.slow
def test_the_china_example_runs_on_the_national_table(casecast, server, shared, tmp_path):
    china_example(casecast, server, tmp_path, shared / "exports/china_nhc_wide_month_by_disease.csv")
    assert "Nothing was loaded" not in casecast("run", "-w", tmp_path).text
    hfrs = "select sum(cases) from cases where disease = '流行性出血热' and year(month) <= 2018"
    assert query(tmp_path, hfrs) == [(200_237,)]
    (bulletin,) = tmp_path.glob("bulletins/2026-04/*.pdf")
    rows = pd.read_csv(bulletin.with_suffix(".csv"))
    assert rows.query("summed")["cases"].sum() == 1_188_844  # no subtotal is counted twice
