import json

import pytest

from etl.errors import SourceError
from tests.support.replay import Reply


@pytest.fixture
def dhis2(fetch, monkeypatch):
    monkeypatch.setenv("CASECAST_DHIS2_TOKEN", "d2pat_x")
    return lambda **settings: fetch("dhis2", **{"since": 2023, "cases": {"den": "Dengue"}} | settings)


def periods(request):
    return request.query["dimension"][1].removeprefix("pe:").split(";")


def analytics(*rows, names=None, most_periods=400):
    """A synthetic server. Each row is an element, a period, an org unit and a value."""
    names = names or {"n": "North"}

    def answer(request):
        if len(periods(request)) > most_periods:
            return Reply({"errorCode": "E7128", "message": "Query result set exceeded max limit"}, 409)
        return {
            "headers": [{"name": name} for name in ("value", "ou", "pe", "dx")],
            "rows": [row[::-1] for row in rows if row[1] in periods(request)],
            "metaData": {
                "items": {u: {"name": n} for u, n in names.items()},
                "dimensions": {"ou": list(names)},
            },
        }

    return answer


def counts(observations):
    rows = observations.cases.dropna(subset="cases")
    return {(row.region, f"{row.start:%F}"): row.cases for row in rows.itertuples()}


def test_recorded_weeks_by_province(dhis2, server, responses):
    server.on("/api/analytics.json", file := responses / "dhis2/analytics_dengue_weekly_dx_pe_ou.json")
    found = dhis2(today="2024-05-10", cases={"wryMP8p8k1C": "Dengue"}, period="week")
    assert len(found.cases) == 707
    assert found.cases["cases"].sum() == sum(int(row[3]) for row in json.loads(file.read_bytes())["rows"])
    assert counts(found)["12 Khammouan", "2023-06-19"] == 9


def test_recorded_answers_without_org_units(dhis2, server, responses):
    server.on("/api", responses / "dhis2/analytics_disease_weeks_data.json")
    found = dhis2(
        since=2020, cases={"HS9zqaBdOQ4": "Plague"}, period="week", region="All", org_units=["Imsp"]
    )
    assert counts(found)["All", "2020-03-09"] == 441
    assert server.requests[0]["filter"] == "ou:Imsp"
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
    assert server.requests[-1].query["dimension"] == ["dx:den", "pe:202401;202402", "ou:LEVEL-2"]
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
    assert counts(dhis2(today="2021-02-02", since=2020, period=period)) == {("North", start): 3}
    asked = [one for request in server.requests[1:] for one in periods(request)]
    assert (len(set(asked)), asked[-1]) == (len(asked), last)


def test_too_many_rows_split_the_request(dhis2, server):
    server.on("/api", analytics(*[("den", f"2023{m:02}", "n", "1") for m in range(1, 13)], most_periods=2))
    assert list(counts(dhis2()).values()) == [1] * 12


def test_namesakes_stay_apart_and_a_new_name_covers_the_kept_years(dhis2, server):
    rows = ("den", "201901", "a", "1"), ("den", "201902", "b", "2")
    server.on("/api", analytics(*rows, names={"a": "Hill", "b": "Hill"}))
    assert set(dhis2(since=2019).cases["region"]) == {"Hill (a)", "Hill (b)"}
    server.on("/api", analytics(*rows, names={"a": "Hill", "b": "Dale"}))
    assert counts(dhis2(since=2019)) == {("Hill", "2019-01-01"): 1, ("Dale", "2019-02-01"): 2}


def test_old_years_are_asked_for_again_only_when_their_totals_change(dhis2, server):
    def pull(may):
        server.requests.clear()
        rows = ("den", "201805", "n", may), ("den", "2018", "n", may), ("den", "202106", "n", "1")
        server.on("/api", analytics(*rows))
        found = counts(dhis2(since=2018))["North", "2018-05-01"]
        return found, any("201805" in periods(request) for request in server.requests)

    assert [pull("5"), pull("5"), pull("8")] == [(5, True), (5, False), (8, True)]


def test_an_absent_row_is_zero_only_where_a_report_came_in(dhis2, server):
    rates = [("form.REPORTING_RATE", f"20230{m}", "n", r) for m, r in enumerate(["90", "90", "66.7", "0"], 1)]
    server.on("/api", analytics(("den", "202302", "n", "5"), *rates))
    assert counts(dhis2()) == {("North", "2023-02-01"): 5}
    assert counts(dhis2(data_set="form")) == {("North", "2023-02-01"): 5, ("North", "2023-03-01"): 0}


def test_elements_add_up_and_bring_deaths_and_population(dhis2, server):
    rows = [(item, "202301", "n", value) for item, value in {"a": "4", "b": "6", "d": "1"}.items()]
    server.on("/api", analytics(*rows, ("pop", "2023", "n", "272115")))
    found = dhis2(cases={"a": "Dengue", "b": "Dengue", "c": "Zika"}, deaths={"d": "Dengue"}, population="pop")
    assert found.cases[["disease", "cases", "deaths"]].to_numpy().tolist() == [["Dengue", 10, 1]]
    assert found.population[["region", "population"]].to_numpy().tolist() == [["North", 272115]]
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
