import json

import numpy as np
import pandas as pd
import pytest

from etl.boundaries import DOWNLOADED, read_boundaries
from etl.errors import SourceError
from forecasting.data.hierarchy import Hierarchy, Place
from forecasting.data.places import Address
from tests.support.files import empty_store, stored
from tests.support.replay import Reply
from tests.support.workspaces import QUICK_FORECAST

# As servers give them from version 2.41.
USER_ITEMS = {f"USER_ORGUNIT{kin}": {"organisationUnits": ["n"]} for kin in ("", "_CHILDREN")}


@pytest.fixture
def dhis2(fetch, server, monkeypatch):
    server.on("/api/system/info", {"calendar": "iso8601"})
    server.on("/api/organisationUnits.geojson", {"features": []})
    levels = [
        {"id": f"id{name}", "level": n, "name": name}
        for n, name in enumerate(["National", "Province", "District"], 1)
    ]
    server.on("/api/organisationUnitLevels", {"organisationUnitLevels": levels})
    monkeypatch.setenv("CASECAST_DHIS2_TOKEN", "d2pat_x")
    return lambda **settings: fetch("dhis2", **{"since": 2023, "cases": {"den": "Dengue"}} | settings)


def of_analytics(server):
    return [request for request in server.requests if "analytics" in request.path]


def periods(request):
    return request.query["dimension"][1].removeprefix("pe:").split(";")


def analytics(*rows, names=None, paths=None, most_periods=400):
    """A synthetic server. Each row is an element, a period, an org unit and a value."""
    names = names or {"n": "North"}

    def answer(request):
        asked = set(periods(request))
        if len(periods(request)) > most_periods:
            return Reply({"errorCode": "E7128", "message": "Query result set exceeded max limit"}, 409)
        return {
            "headers": [{"name": name} for name in ("value", "ou", "pe", "dx")],
            "rows": [row[::-1] for row in rows if row[1] in asked],
            "metaData": {
                "items": {u: {"name": n} for u, n in names.items()} | USER_ITEMS,
                "dimensions": {"ou": list(paths or names)},
                **({"ouHierarchy": paths} if paths and "hierarchyMeta" in request.query else {}),
            },
        }

    return answer


def counts(observations):
    rows = observations.cases.dropna(subset="cases")
    return {(Address.of(row.region).name, f"{row.start:%F}"): row.cases for row in rows.itertuples()}


def test_recorded_weeks_by_province(dhis2, server, responses):
    server.on("/api/analytics.json", file := responses / "dhis2/analytics_dengue_weekly_dx_pe_ou.json")
    found = dhis2(today="2024-05-10", cases={"wryMP8p8k1C": "Dengue"}, period="week")
    assert found.cases["cases"].gt(0).sum() == 707
    assert found.cases["cases"].sum() == sum(int(row[3]) for row in json.loads(file.read_bytes())["rows"])
    assert counts(found)["12 Khammouan", "2023-06-19"] == 9


def test_recorded_answers_without_org_units(dhis2, server, responses):
    server.on("/api", responses / "dhis2/analytics_disease_weeks_data.json")
    found = dhis2(
        since=2020, cases={"HS9zqaBdOQ4": "Plague"}, period="week", region="All", org_units=["Imsp"]
    )
    assert counts(found)["All", "2020-03-09"] == 441
    assert server.requests[1]["filter"] == "ou:Imsp"
    server.on("/api", file := responses / "dhis2/analytics_monthly_with_co.json")
    parts = [
        float(r[3]) for r in json.loads(file.read_bytes())["rows"] if r[:3:2] == ["fbfJHSPpUQD", "201910"]
    ]
    assert len(parts) > 1
    assert counts(dhis2(since=2019, cases={"fbfJHSPpUQD": "A"}, region="All"))["All", "2019-10-01"] == sum(
        parts
    )


def test_a_request_names_finished_months_a_year_at_a_time(dhis2, server):
    server.on("/api", analytics(("den", "202301", "n", "9"), ("den", "202402", "n", "441.0")))
    assert counts(dhis2()) == {("North", "2023-01-01"): 9, ("North", "2024-02-01"): 441}
    assert of_analytics(server)[-1].query["dimension"] == ["dx:den", "pe:202401;202402", "ou:LEVEL-2"]
    assert server.requests[-1].headers["Authorization"] == "ApiToken d2pat_x"


@pytest.mark.parametrize(
    ("period", "name", "start", "last"),
    [
        ("week", "2020W53", "2020-12-28", "2021W4"),
        ("sunday_week", "2021SunW1", "2021-01-03", "2021SunW4"),
        ("day", "20210131", "2021-01-31", "20210131"),
    ],
)
def test_periods_are_asked_for_once_and_only_when_ended(dhis2, server, period, name, start, last):
    server.on("/api", analytics(("den", name, "n", "3")))
    found = dhis2(today="2021-02-02", since=2020, period=period, absent="missing")
    assert counts(found) == {("North", start): 3}
    asked = [one for request in of_analytics(server)[1:] for one in periods(request)]
    assert (len(set(asked)), asked[-1]) == (len(asked), last)


def test_too_many_rows_split_the_request(dhis2, server):
    server.on("/api", analytics(*[("den", f"2023{m:02}", "n", "1") for m in range(1, 13)], most_periods=2))
    assert list(counts(dhis2()).values()) == [1] * 12


def test_namesakes_stay_apart_and_a_new_name_covers_the_kept_years(dhis2, server):
    rows = ("den", "201901", "a", "1"), ("den", "201902", "b", "2")
    server.on("/api", analytics(*rows, names={"a": "Hill", "b": "Hill"}))
    assert set(dhis2(since=2019).cases["region"]) == {"Hill ⟨a⟩", "Hill ⟨b⟩"}
    server.on("/api", analytics(*rows, names={"a": "Hill", "b": "Dale"}))
    assert counts(dhis2(since=2019, absent="missing")) == {
        ("Hill", "2019-01-01"): 1,
        ("Dale", "2019-02-01"): 2,
    }


def test_old_years_are_asked_for_again_only_when_their_totals_change(dhis2, server):
    def pull(may):
        server.requests.clear()
        rows = ("den", "201805", "n", may), ("den", "2018", "n", may), ("den", "202106", "n", "1")
        server.on("/api", analytics(*rows))
        found = counts(dhis2(since=2018))["North", "2018-05-01"]
        return found, any("201805" in periods(request) for request in of_analytics(server))

    assert [pull("5"), pull("5"), pull("8")] == [(5, True), (5, False), (8, True)]


def test_an_absent_row_is_zero_only_where_a_report_came_in(dhis2, server):
    rates = [("form.REPORTING_RATE", f"20230{m}", "n", r) for m, r in enumerate(["90", "90", "66.7", "0"], 1)]
    server.on("/api", analytics(("den", "202302", "n", "5"), *rates))
    assert counts(dhis2()) == {("North", "2023-02-01"): 5}
    assert counts(dhis2(data_set="form")) == {("North", "2023-02-01"): 5, ("North", "2023-03-01"): 0}


@pytest.mark.parametrize("hidden", [1, 5])
def test_values_that_await_approval_are_no_zeros(dhis2, server, hidden):
    months = [f"2023{month:02}" for month in range(1, 13)]
    rates = [("form.REPORTING_RATE", month, unit, "100") for month in months for unit in "ns"]
    approved = [("den", month, "n", "40") for month in months[:-hidden]]
    rare = ("mea", "202301", "n", "1"), ("den", "202301", "s", "2")
    server.on("/api", analytics(*rates, *approved, *rare, names={"n": "North", "s": "South"}))
    found = dhis2(today="2024-01-10", data_set="form", cases={"den": "Dengue", "mea": "Measles"})
    last = found.cases.dropna(subset="cases").groupby(["region", "disease"])["start"].max()
    assert last.dt.month.tolist() == [12 - hidden, 12 - hidden, 12, 12]  # a small unit's silence is a zero
    assert "may await approval, counts as missing for North in 2023-12" in found.notes[-1]


@pytest.mark.parametrize(
    ("period", "rebuilt", "topped_up", "last", "noted"),
    [
        ("month", "2024-03-10", "1970-01-01", "202402", False),
        ("month", "2024-02-14", "1970-01-01", "202401", True),
        ("month", "2024-02-14", "2024-03-10", "202402", False),
        ("week", "2024-03-01", "1970-01-01", "2024W8", True),
    ],
)
def test_no_period_is_taken_that_ended_after_analytics_was_built(
    dhis2, server, period, rebuilt, topped_up, last, noted
):
    built = {"lastAnalyticsTableSuccess": rebuilt, "lastAnalyticsTablePartitionSuccess": topped_up}
    server.on("/api/system/info", {job: f"{day}T02:00:11.123" for job, day in built.items()})
    server.on("/api", analytics(("den", "202401", "n", "90"), ("den", "2024W1", "n", "20")))
    notes = dhis2(period=period).notes
    assert periods(of_analytics(server)[-1])[-1] == last
    assert any(f"analytics tables on {rebuilt}" in note for note in notes) == noted


def test_a_level_named_by_its_id_brings_boundaries_or_a_note(dhis2, server):
    server.on("/api", analytics(("den", "202401", "n", "4")))
    assert not dhis2(org_units=["LEVEL-idDistrict"]).notes
    assert (server.requests[-1].path, server.requests[-1]["level"]) == ("/api/organisationUnits.geojson", "3")
    server.on("/api/organisationUnitLevels", Reply(status=403))
    assert "by its number" in dhis2(org_units=["LEVEL-idDistrict"]).notes[-1]


WEEKS = pd.date_range("2016-01-04", "2023-12-25", freq="7D")


def weekly(values, item="den", unit="n"):
    """Rows for the last weeks of 2023, without zeros."""
    weeks = WEEKS[-len(values) :]
    return [(item, f"{w:%G}W{w.week}", unit, str(v)) for w, v in zip(weeks, values, strict=True) if v]


@pytest.fixture
def load(casecast, dhis2, server, tmp_path):
    """Each month of a region with its count and status, as the command loads it."""
    empty_store(tmp_path / "store/store.duckdb")

    def call(*rows, settings="", region="North", **options):
        server.on("/api", analytics(*rows, **options))
        source = f'name = "hmis"\nservice = "dhis2"\nbase_url = "{server.url}"\nsince = 2016\nperiod = "week"'
        text = f'[[sources]]\n{source}\ncases = {{ den = "Dengue" }}\n{settings}\n{QUICK_FORECAST}'
        (tmp_path / "casecast.toml").write_text(text)
        call.printed = casecast("ingest", "-w", tmp_path).text
        months = "select strftime(month, '%Y-%m'), cases, status from cases where region = ?"
        return {month: (cases, status) for month, cases, status in stored(tmp_path, months, region)}

    return call


TREE = {
    "names": {"land": "Land", "n": "North", "s": "South", "a": "Hill", "b": "Dale", "c": "Hill"},
    "paths": {"a": "land/n", "b": "land/n", "c": "/land/s"},
}


def test_the_units_above_a_level_are_its_parents(load, tmp_path):
    rows = [(*row[:2], unit, row[3]) for unit in "abc" for row in weekly([7] * len(WEEKS))]
    assert load(*rows, settings='org_units = ["LEVEL-3"]', region="Land", **TREE)["2023-06"] == (
        90,
        "reported",
    )
    assert stored(tmp_path, "select region, code, level, parent from regions order by all") == [
        ("Dale", "b", "District", "North"),
        ("Hill (North)", "a", "District", "North"),
        ("Hill (South)", "c", "District", "South"),
        ("Land", None, "National", None),
        ("North", None, "Province", "Land"),
        ("South", None, "Province", "Land"),
    ]


@pytest.mark.parametrize(
    ("asked", "address"), [(["LEVEL-3", "n"], "North › Dale ⟨b⟩"), (["a", "b"], "Dale ⟨b⟩")], ids=str
)
def test_no_parent_is_added_up_from_some_of_its_units(dhis2, server, asked, address):
    tree = TREE | {"paths": {"a": "land/n", "b": "land/n"}}
    server.on("/api", analytics(("den", "202301", "b", "9"), **tree))
    assert set(dhis2(org_units=asked).cases["region"]) == {address}


@pytest.mark.parametrize("rate", [None, 100, 0], ids=["no data set", "forms marked", "forms never marked"])
def test_small_weekly_counts_load_every_month(load, rate):
    values = np.random.default_rng(1).poisson(0.7, len(WEEKS))
    values[:4] = 0  # January 2016 begins before the first week
    rates = [(*row[:3], str(rate)) for row in weekly([1] * len(WEEKS), "form.REPORTING_RATE")]
    months = load(*weekly(values), *rates, settings="" if rate is None else 'data_set = "form"')
    assert list(map(str, pd.period_range("2016-02", "2023-12", freq="M"))) == sorted(months)
    assert sum(cases for cases, _ in months.values()) == values.sum()
    assert {status for _, status in months.values()} == {"reported"}


def test_a_week_that_a_large_unit_left_out_is_no_zero(load):
    values = [200] * 52
    values[23] = values[-1] = 0
    others = weekly([90] * 52, unit="s")
    months = load(*weekly(values), *others, names={"n": "North", "s": "South"})
    assert [month for month, (_, status) in months.items() if status != "reported"] == ["2023-06"]
    assert max(months) == "2023-11"


def test_many_small_units_do_not_all_fall_silent_by_chance(dhis2, server):
    units = {f"u{n}": f"Unit {n}" for n in range(30)}
    draws = np.random.default_rng(0).poisson(0.7, (30, 52))
    draws[:, -2:] = 0  # analytics has not been rebuilt
    server.on(
        "/api",
        analytics(*(r for u, v in zip(units, draws, strict=True) for r in weekly(v, unit=u)), names=units),
    )
    cases = dhis2(period="week").cases
    assert cases["start"].max() == WEEKS[-3]
    assert len(cases) >= 0.98 * 30 * 50


def test_an_outbreak_ends_in_zeros_but_a_lapse_of_its_form_does_not(dhis2, server):
    cholera = [30, 40, 0, 35, 30, 25, *[0] * 30, 25, 30, 30, 0]
    server.on("/api", analytics(*weekly([50] * 40), *weekly(cholera, "cho")))
    cases = dhis2(period="week", cases={"den": "Dengue", "cho": "Cholera"}).cases
    found = cases[cases["disease"] == "Cholera"].set_index("start")["cases"].reindex(WEEKS[-40:])
    assert found.fillna(-1).tolist() == [30, 40, -1, *cholera[3:-1], -1]


def test_where_a_server_shows_its_zeros_an_absent_value_is_missing(dhis2, server):
    server.on("/api", analytics(*weekly(["1", "0", "0", None, "1", "0"])))
    assert list(counts(dhis2(period="week")).values())[-5:] == [1, 0, 0, 1, 0]


@pytest.mark.parametrize("level", [0.2, 2, 6, 40])
def test_a_later_pull_takes_back_no_zero(dhis2, server, level):
    draws = np.random.default_rng(3).negative_binomial(2, 2 / (2 + level), 104)
    earlier = {}
    for known in range(80, 105, 3):
        server.on("/api", analytics(*weekly([*draws[:known], *[0] * (104 - known)])))
        now = counts(dhis2(period="week", since=2022))
        assert earlier.keys() <= now.keys()
        earlier = now


@pytest.mark.parametrize("usual", [100, 60])
def test_a_month_with_far_fewer_reports_than_usual_is_incomplete_until_they_come(load, usual):
    def short(rates):
        rows = *weekly([50] * 104), *weekly(rates, "form.REPORTING_RATE")
        months = load(*rows, settings='data_set = "form"\noverlap_months = 1200')
        return [
            month for month, (_, status) in months.items() if status == "incomplete" and month > "2022-01"
        ]

    rates = [usual] * 104
    rates[70] = usual * 0.7  # one week does not make a month short
    rates[-8:-4] = [usual / 2] * 4
    assert short(rates) == ["2023-11"]
    assert f"North in 2023-11 ({usual * 0.6:.0f}%, usually {usual}%)" in load.printed
    assert short([usual] * 104) == []


@pytest.mark.parametrize("calendar", ["ethiopian", "nepali", "thai"])
def test_another_calendar_is_refused_by_name(dhis2, server, calendar):
    server.on("/api/system/info", {"calendar": calendar})
    with pytest.raises(SourceError, match=f"{calendar.title()} calendar"):
        dhis2()
    assert len(server.requests) == 1


def test_a_server_that_hides_its_calendar_is_noted(dhis2, server):
    server.on("/api/system/info", Reply(status=403))
    server.on("/api", analytics(("den", "202301", "n", "9")))
    assert "taken as Gregorian" in dhis2().notes[0]


def test_elements_add_up_and_bring_deaths_and_population(dhis2, server):
    rows = [(item, "202301", "n", value) for item, value in {"a": "4", "b": "6", "d": "1"}.items()]
    server.on("/api", analytics(*rows, ("pop", "2023", "n", "272115")))
    found = dhis2(cases={"a": "Dengue", "b": "Dengue", "c": "Zika"}, deaths={"d": "Dengue"}, population="pop")
    assert found.cases[["disease", "cases", "deaths"]].to_numpy().tolist() == [["Dengue", 10, 1]]
    assert found.population[["region", "population"]].to_numpy().tolist() == [["North ⟨n⟩", 272115]]
    assert found.notes == ("No values of c.",)


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (Reply(status=401), "Tokens expire.*CASECAST_DHIS2_TOKEN"),
        (Reply({"errorCode": "E7144", "message": "No analytics tables"}, 409), "E7144 No analytics tables"),
        ("<html>Log in</html>", "web page"),
        (analytics(), "has no cases"),
        (analytics(("den", "202301", "n", "-3")), "den is '-3' for n in 202301"),
        (analytics(("den", "202301", "n", "2.5")), "not a count"),
        (analytics(("den", "202301", "n", "")), "not a count"),
    ],
)
def test_faults(dhis2, server, answer, words):
    server.on("/api", answer)
    with pytest.raises(SourceError, match=words):
        dhis2()


def test_boundaries_are_kept_under_the_regions_names_and_outlive_a_failure(dhis2, server, shared, tmp_path):
    names = {"O6uvpzGd5pu": "Bo District", "fdc6uOvgoji": "Bombali"}
    server.on("/api/analytics.json", analytics(("den", "202401", "O6uvpzGd5pu", "4"), names=names))
    server.on("/api/organisationUnits.geojson", shared / "maps/sierra_leone_from_dhis2.geojson")
    assert not [note for note in dhis2(org_units=["LEVEL-2", "Imsp"]).notes if "boundaries" in note]
    assert (server.requests[-1]["level"], server.requests[-1]["parent"]) == ("2", "Imsp")
    server.on("/api/organisationUnits.geojson", Reply({"message": "Forbidden"}, 403))
    assert "No new boundaries for the maps" in dhis2().notes[-1]
    places = {name: Place("district", code=code) for code, name in (names | {"Vth0fbpFcsO": "Kono"}).items()}
    kept = read_boundaries(tmp_path / "downloads" / DOWNLOADED, Hierarchy(places=places), {})
    assert kept.outlines.keys() == set(names.values())


def by_category(rows, options):
    """Each row is an element, a period, an org unit, an option of the category `age`, and a value."""
    totals = analytics(*((*row[:3], row[4]) for row in rows))

    def answer(request):
        if "age" not in request.query["dimension"]:
            return totals(request)
        return {
            "headers": [{"name": name} for name in ("dx", "pe", "ou", "age", "value")],
            "rows": [row for row in rows if row[3] and row[1] in periods(request)],
            "metaData": {
                "items": {k: {"name": v} for k, v in options.items()},
                "dimensions": {"age": [*options]},
            },
        }

    return answer


BY_AGE = [
    ("den", "202301", "n", "u5", "9"),
    ("den", "202301", "n", "o5", "4"),
    ("adm", "202301", "n", None, "3"),
]


def test_category_options_are_the_age_groups(dhis2, server):
    rows = [*BY_AGE, ("flu", "202301", "n", None, "20")]
    server.on("/api/analytics.json", by_category(rows, {"u5": "<5y", "o5": "5y+"}))
    found = dhis2(
        cases={"den": "Dengue", "flu": "Influenza"}, admissions={"adm": "Dengue"}, columns={"age": "age"}
    )
    january = found.cases[found.cases["start"] == "2023-01-01"].set_index("disease")
    assert january["cases"].to_dict() == {"Dengue": 13, "Influenza": 20}
    assert january["admissions"]["Dengue"] == 3
    assert found.groups.set_index(["disease", "age_group"])["cases"].to_dict() == {
        ("Dengue", "<5y"): 9,
        ("Dengue", "5y+"): 4,
    }


@pytest.mark.parametrize(
    ("names", "problem"), [(["<5y", "0-14y"], "overlap"), (["Fixed", "Outreach"], "is an age or a sex")]
)
def test_a_category_that_gives_no_age_groups_is_refused(dhis2, server, names, problem):
    server.on("/api/analytics.json", by_category(BY_AGE, dict(zip(["u5", "o5"], names, strict=True))))
    with pytest.raises(SourceError, match=problem):
        dhis2(columns={"age": "age"})
