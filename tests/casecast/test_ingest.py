"""Versions, and what a load may and may not do to the warehouse."""

from datetime import date
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import pytest

from tests.support.files import empty_store, series, stored, table
from tests.support.workspaces import make_workspace

HISTORY = table(series(range(100, 148)))
COUNT = "select count(*) from cases"


def source(name, kind, path, more=""):
    return f'[[sources]]\nname = "{name}"\nkind = "{kind}"\npath = "{path}"\n{more}\n'


@pytest.fixture
def ingest(tmp_path, casecast):
    empty_store(tmp_path / "store/store.duckdb")

    def call(cases=HISTORY, *arguments, settings="", code=0):
        make_workspace(tmp_path, cases, forecast="", settings=settings)
        return casecast("ingest", "-w", tmp_path, *arguments, code=code).text

    return call


def test_each_revision_stays_known(tmp_path, ingest):
    for january in 60, 100, 90, 90:
        ingest(table(series([january, 5])))
    assert stored(tmp_path, "select cases from cases where month = '2020-01-01'") == [(90,)]
    loads = stored(tmp_path, "select status, rows_changed, loaded_at from loads order by run_id")
    assert [load[:2] for load in loads] == [("loaded", 2), ("loaded", 1), ("loaded", 1), ("unchanged", 0)]
    then = "select cases from cases_as_of(?) where month = '2020-01-01'"
    assert [stored(tmp_path, then, load[2]) for load in loads[:3]] == [[(60,)], [(100,)], [(90,)]]
    assert stored(tmp_path, then, str(loads[1][2])) == [(100,)]
    assert stored(tmp_path, "select count(*) from cases_as_of(timestamp '2001-01-01')") == [(0,)]
    revised = "select previous_cases, cases from case_versions where version > 1 order by version"
    assert stored(tmp_path, revised) == [(60, 100), (100, 90)]


def test_a_withdrawn_month_is_a_version_and_can_return(tmp_path, ingest):
    ingest()
    assert "1 withdrawn" in ingest(HISTORY.drop(index=7))
    assert stored(tmp_path, COUNT) == [(47,)]
    ingest()
    assert stored(
        tmp_path, "select cases from case_versions where month = '2020-08-01' order by version"
    ) == [(107,), (None,), (107,)]


def test_an_export_that_lacks_its_history_withdraws_nothing(tmp_path, ingest):
    ingest()
    recent = table(series([1, 2, 3], first="2023-11"))
    for shrunk in recent, HISTORY[:30], HISTORY[:0]:
        assert "dropped_rows" in ingest(shrunk, code=1)
    assert stored(tmp_path, "select count(*), max(version) from case_versions") == [(48, 1)]
    ingest(recent, settings='dropped_rows = "keep"')
    assert stored(tmp_path, COUNT) == [(49,)]
    ingest(recent, settings='dropped_rows = "withdraw"')
    assert stored(tmp_path, COUNT) == [(3,)]


def test_a_moving_window_keeps_the_months_that_it_leaves(tmp_path, ingest):
    ingest()
    ingest(table(series([None, *range(101, 149)])))
    assert stored(tmp_path, COUNT) == [(49,)]


def test_a_region_that_is_left_out_of_an_export_keeps_its_history(tmp_path, ingest):
    ingest(table(series(range(48)), series(range(24), "South")))
    assert "24 counts that it no longer has are kept" in ingest(table(series(range(49))))
    assert stored(tmp_path, COUNT) == [(73,)]
    ingest(table(series(range(49)), series(range(24), "South")), settings='ignore = ["South"]')
    assert stored(tmp_path, COUNT) == [(49,)]


def test_a_change_of_letter_case_is_the_same_series_and_a_renaming_is_not_a_loss(tmp_path, ingest):
    ingest()
    assert "unchanged" in ingest(HISTORY.assign(disease="DENGUE"))
    ingest(settings='[rename.diseases]\nDengue = "Dengue fever"')
    assert stored(tmp_path, "select disease, count(*) from cases group by disease") == [("Dengue fever", 48)]


def test_more_deaths_than_cases_are_pointed_out_once(ingest):
    rows = table(series([50, 3])).assign(deaths=[55, 14])
    assert "more deaths than cases: Dengue in North 2020-02 (14)." in ingest(rows)
    assert "more deaths" not in ingest(rows.assign(deaths=[2, 14]))


def test_a_month_that_is_overwritten_with_anothers_counts_is_pointed_out(ingest):
    def february(counts):
        return ingest(table(*(series([50, count], f"District {n}") for n, count in enumerate(counts))))

    february([10, 20, 30, 40, 50, 60])
    assert "Nearly every" not in february([11, 22, 33, 44, 55, 59])
    assert "Nearly every count of 2020-02" in february([14, 17, 39, 31, 48, 66])


def test_renaming_a_source_loses_nothing(tmp_path, ingest, casecast):
    ingest()
    (tmp_path / "casecast.toml").write_text(source("registry", "cases", "cases.csv"))
    casecast("ingest", "-w", tmp_path)
    assert stored(tmp_path, "select source, count(*), sum(cases) from cases group by source") == [
        ("registry", 48, HISTORY["cases"].sum())
    ]


def test_two_sources_are_never_spliced(tmp_path, ingest):
    table(series([1], first="2024-01")).to_csv(tmp_path / "later.csv", index=False)
    assert "'cases' already loads North, Dengue" in ingest(
        settings=source("later", "cases", "later.csv"), code=1
    )
    assert stored(tmp_path, COUNT) == [(48,)]


def test_a_dead_driver_source_stops_nothing_unless_it_is_asked_for(tmp_path, ingest):
    dead = source("weather", "weather", "absent.csv")
    assert "absent.csv" in ingest(settings=dead)
    assert stored(tmp_path, "select source, status from loads order by source") == [
        ("cases", "loaded"),
        ("weather", "failed"),
    ]
    ingest(HISTORY, "--source", "weather", settings=dead, code=1)
    assert "cases, weather" in ingest(HISTORY, "--source", "wether", settings=dead, code=2)


def test_a_bad_case_file_loads_nothing_and_the_others_still_load(tmp_path, ingest):
    (tmp_path / "rain.csv").write_text("month,rain\n2020-01,5\n")
    ingest(table(series([5, -1])), settings=source("rain", "weather", "rain.csv"), code=1)
    assert stored(tmp_path, COUNT) == [(0,)]
    assert stored(tmp_path, "select value from drivers") == [(5,)]


def test_a_national_driver_serves_every_region_and_clashes_with_a_regional_one(tmp_path, ingest):
    (tmp_path / "cpi.csv").write_text("month,cpi\n2020-01,101\n")
    (tmp_path / "own.csv").write_text("region,month,cpi\nNorth,2020-02,7\n")
    sources = source("cpi", "economy", "cpi.csv") + source("own", "economy", "own.csv")
    assert "`rename`" in ingest(table(series([1]), series([2], "South")), settings=sources)
    assert stored(tmp_path, "select region, kind, value from drivers order by region") == [
        ("North", "economy", 101),
        ("South", "economy", 101),
    ]


def test_a_rescaled_search_download_replaces_the_whole_series(tmp_path, ingest):
    searches = source("trends", "search", "trends.csv")
    for rows in "2020-01,60\n2020-02,100\n2020-03,80", "2020-02,50\n2020-03,40\n2020-04,100":
        (tmp_path / "trends.csv").write_text(f"month,flu\n{rows}\n")
        ingest(settings=searches)
    assert stored(tmp_path, "select value from drivers order by month") == [(50,), (40,), (100,)]
    first = "select value from drivers_as_of(?) order by month"
    [(then,)] = stored(tmp_path, "select max(loaded_at) from loads where run_id = 1")
    assert stored(tmp_path, first, then) == [(60,), (100,), (80,)]


def test_keeping_old_cases_does_not_keep_a_search_columns_old_scale(tmp_path, ingest):
    settings = 'dropped_rows = "keep"\ndrivers = { trends = "search" }'
    ingest(table(series([1, 2])).assign(trends=[60, 100]), settings=settings)
    ingest(table(series([None, 2, 3])).assign(trends=[50, 100]), settings=settings)
    assert stored(tmp_path, COUNT) == [(3,)]
    assert stored(tmp_path, "select value from drivers order by month") == [(50,), (100,)]


def test_a_file_at_a_url_loads_and_an_error_page_in_its_place_does_not(tmp_path, casecast):
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/export.csv?token=hush"
        (tmp_path / "casecast.toml").write_text(source("cases", "cases", url).replace("path =", "url ="))
        for content, code in (HISTORY.to_csv(index=False), 0), ("<html>Please sign in</html>", 1):
            (tmp_path / "export.csv").write_text(content)
            casecast("ingest", "-w", tmp_path, code=code)
        server.shutdown()
    assert stored(tmp_path, COUNT) == [(48,)]
    [(message,)] = stored(tmp_path, "select message from loads where status = 'failed'")
    assert message.startswith("export.csv, line 1: this is HTML")
    assert "hush" not in message


def test_population_is_carried_forward_and_added_up_for_totals(tmp_path, ingest):
    (tmp_path / "people.csv").write_text(
        "region,year,population\nNorth,2020,1000\nNorth,2021,2000\nSouth,2020,500\n"
    )
    settings = source("people", "population", "people.csv") + '[[totals]]\nregion = "Both"\nsum_of = "all"\n'
    cases = table(series([10] * 14, first="2019-12"), series([5] * 14, "South", first="2019-12"))
    ingest(cases, settings=settings)
    rates = "select population, rate_per_100k, is_total from cases where region = ? and month = ?"
    assert stored(tmp_path, rates, "North", date(2019, 12, 1)) == [(None, None, False)]
    assert stored(tmp_path, rates, "North", date(2020, 12, 1)) == [(1000, 1000, False)]
    assert stored(tmp_path, rates, "Both", date(2021, 1, 1)) == [(2500, 600, True)]
    assert ingest(cases, settings=settings).count("unchanged") == 3
    ingest(cases)
    assert stored(tmp_path, "select count(*) from cases where is_total") == [(0,)]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("lagg = 1", "sources[1].lagg: no such setting"),
        ("lag = -1", "sources[1].lag:"),
        ('url = "https://example.org/a.csv"', "sources[1]: give one of path, url and service"),
        ('[[sources]]\nname = "a"\nservice = "nope"', "sources[2]: service should be one of"),
        (source("Cases", "cases", "b.csv"), "'cases' is taken"),
        (source("../up", "cases", "b.csv"), "sources[2].name"),
        ('[rename.regions]\nA = "B"\nb = "A"\nC = "c"', "'A' and 'b' would swap their names"),
        ("[regions.North]\nlatitude = 200", "regions.North.latitude"),
        ('[[totals]]\nregion = "A"\nsum_of = "B"', "totals[1].sum_of"),
    ],
)
def test_a_wrong_setting_gets_one_line(ingest, settings, message):
    said = ingest(settings=settings, code=2)
    assert message in said
    assert said.count("\n") == 1
