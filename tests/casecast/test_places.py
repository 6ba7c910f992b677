"""Places within places, from the columns of the cases or from the regions' table."""

import json
import re

import numpy as np
import pandas as pd
import pytest

from etl.boundaries import read_boundaries
from tests.support.bulletins import pdf_text
from tests.support.files import load
from tests.support.mail import mail_settings
from tests.support.workspaces import case_table, make_workspace, query, seasonal_counts

QUICK = '[forecast]\nmodels = ["seasonal_naive"]\nhorizon = 2\nworkers = 1\n[bulletin]\npanels = 0\n'
TREE = [
    ("North", "Ashby", "0101"),
    ("North", "Hill", "0102"),
    ("South", "Hill", "0201"),
    ("South", "South", "0202"),
    ("South", "Corby", "0203"),
]
COLUMNS = {"region": "district", "parents": ["province"]}
PARENTS = 'columns.region = "district"\ncolumns.parents = ["province"]\n'
PLACES = "select region, level, parent from regions order by all"


def export(tree=TREE, months=36, *, codes=False):
    rows = pd.concat(
        case_table(seasonal_counts(months, level=50 * (n + 1), seed=n), region=district).assign(
            province=province, code=code
        )
        for n, (province, district, code) in enumerate(tree)
    )
    rows = rows.rename(columns={"region": "district"}).reset_index(drop=True)
    return rows if codes else rows.drop(columns="code")


def by_month(rows):
    return rows.groupby("month")["cases"].sum().to_dict()


def of_region(loaded, region):
    return {month: count for (name, _, month), count in loaded.cases.items() if name == region}


def parents(loaded):
    return {name: place.parent for name, place in loaded.hierarchy.places.items() if place.parent}


@pytest.fixture
def run(casecast, tmp_path):
    def call(cases, *commands, source=PARENTS, settings="", code=0):
        folder = make_workspace(tmp_path, cases, forecast=source + QUICK, settings=settings)
        call.said = "".join(casecast(one, "-w", folder, code=code).text for one in commands or ["run"])
        return folder

    return call


def test_every_level_is_listed_counted_forecast_and_judged(run):
    rows = export().assign(population=1000)
    folder = run(rows)
    assert query(folder, PLACES) == [
        ("Ashby", "district", "North"),
        ("Corby", "district", "South (province)"),
        ("Hill (North)", "district", "North"),
        ("Hill (South)", "district", "South (province)"),
        ("North", "province", None),
        ("South", "district", "South (province)"),
        ("South (province)", "province", None),
    ]
    south = "select strftime(month, '%Y-%m'), cases from cases where region = 'South (province)' and is_total"
    assert dict(query(folder, south)) == by_month(rows.query("province == 'South'"))
    assert query(folder, "select distinct population from cases where region = 'North'") == [(2000,)]
    for view in "forecasts", "alerts":
        assert query(folder, f"select count(distinct region) from {view}") == [(7,)]
    of_parts = """
        select parent, month, path, sum(cases) from forecast_paths join regions using (region)
        where parent is not null group by all order by all
    """
    own = "select region, month, path, cases from forecast_paths where region in (select parent from regions)"
    assert query(folder, of_parts) == query(folder, f"{own} order by all") != []


def test_each_province_gets_a_bulletin_with_its_districts_and_its_own_readers(run, tmp_path, inbox):
    table = "region,level,to\nNorth,province,north@example.org\nSouth,province,a@example.org; b@example.org\n"
    (tmp_path / "regions.csv").write_text(table)
    settings = '[regions]\ntable = "regions.csv"\n[[audiences]]\nname = "Province"\neach = "province"\n'
    folder = run(
        rows := export(),
        settings=mail_settings(inbox.port, to=["all@example.org"]).replace('"Province"', '"Nation"')
        + settings,
    )
    sent = {
        recipient: next(part.get_filename() for part in message.iter_attachments())
        for recipient, message in inbox.received
    }
    assert sent == {
        "all@example.org": "nation-2023-12.pdf",
        "north@example.org": "province-north-2023-12.pdf",
        "a@example.org": "province-south-province-758b17-2023-12.pdf",
        "b@example.org": "province-south-province-758b17-2023-12.pdf",
    }
    north = pd.read_csv(folder / "bulletins/2023-12/province-north-2023-12.csv").dropna(subset="cases")
    assert set(north["region"]) == {"North", "Ashby", "Hill (North)"}
    assert north.query("summed")["cases"].sum() == by_month(rows.query("province == 'North'"))["2023-12"]
    nation = pdf_text(folder / "bulletins/2023-12/nation-2023-12.pdf")
    assert "Dengue in 5 districts" in nation
    assert re.search("Dengue: by province.* For planning.* Provinces .* Districts ", nation)
    run(
        rows,
        settings=mail_settings(inbox.port, to=["all@example.org"]).replace('"Province"', '"Nation"')
        + settings,
    )
    assert len(inbox.received) == len(sent)


def test_an_audience_that_names_a_declared_total_gets_its_districts(run):
    settings = """
        [[totals]]
        region = "Vale"
        level = "province"
        sum_of = ["Ashby", "Hill"]
        [[audiences]]
        name = "Vale"
        regions = ["Vale"]
    """
    folder = run(export(TREE[:2] + TREE[3:]).drop(columns="province"), source="", settings=settings)
    assert ("Ashby", "district", "Vale") in query(folder, PLACES)
    told = pd.read_csv(folder / "bulletins/2023-12/vale-2023-12.csv").dropna(subset="cases")
    assert set(told["region"]) == {"Vale", "Ashby", "Hill"}


def test_a_level_that_no_place_has_is_named(run):
    run(export(), "check", settings='[[audiences]]\nname = "A"\neach = "canton"', code=1)
    assert "no level named 'canton'" in run.said


@pytest.mark.parametrize("listed", ["Ashby", "New Ashby"])
def test_the_table_may_list_a_renamed_place_under_either_name(tmp_path, listed):
    (tmp_path / "regions.csv").write_text(f"region,parent\n{listed},North\nHill,North\n")
    shared = {"regions": {"table": "regions.csv"}, "rename": {"regions": {"Ashby": "New Ashby"}}}
    loaded = load(tmp_path, (rows := export(TREE[:2])).drop(columns="province"), shared=shared)
    assert parents(loaded) == {"New Ashby": "North", "Hill": "North"}
    assert of_region(loaded, "North") == by_month(rows)


def test_a_table_gives_what_the_columns_do(tmp_path):
    rows = export(codes=True)
    by_columns = load(tmp_path, rows, columns=COLUMNS | {"code": "code"})
    lines = [f"{district},{province},district,{code}" for province, district, code in TREE]
    lines += ["North,,province,", "South,,province,"]
    (tmp_path / "regions.csv").write_text("\n".join(["region,parent,level,code", *lines]))
    flat = {
        "columns": {"region": "district", "code": "code"},
        "shared": {"regions": {"table": "regions.csv"}},
    }
    by_table = load(tmp_path, rows.drop(columns="province"), **flat)
    assert by_table.cases == by_columns.cases
    assert parents(by_table) == parents(by_columns)


@pytest.mark.parametrize("codes", [False, True])
def test_a_district_that_moves_counts_for_the_province_of_its_time(tmp_path, codes):
    rows = export(codes=codes)
    rows.loc[(rows["district"] == "Corby") & (rows["month"] >= "2023-01"), "province"] = "North"
    loaded = load(tmp_path, rows, columns=COLUMNS | ({"code": "code"} if codes else {}))
    assert parents(loaded)["Corby"] == "North"
    assert len(of_region(loaded, "Corby")) == 36
    for province, name in ("North", "North"), ("South", "South (province)"):
        assert of_region(loaded, name) == by_month(rows[rows["province"] == province])
    assert set(loaded.judged["status"]) == {"reported"}


def test_a_move_shows_without_codes_where_absent_rows_are_zeros_only_if_cases_were_steady(tmp_path):
    rows = export()
    rows.loc[(rows["district"] == "Corby") & (rows["month"] >= "2023-06"), "province"] = "North"
    zeros = {"columns": COLUMNS, "absent": "zero", "all_regions_report": True}
    assert of_region(load(tmp_path, rows, **zeros), "Corby") == by_month(rows.query("district == 'Corby'"))
    rare = rows[(rows["district"] != "Corby") | (rows.index % 3 == 0)]
    assert {"Corby (North)", "Corby (South)"} <= parents(load(tmp_path, rare, **zeros)).keys()


@pytest.mark.parametrize("change", [{"district": "Queensbury"}, {"province": "North"}], ids=str)
def test_a_running_total_runs_on_under_its_code(tmp_path, change):
    rows = export(codes=True)
    rows.loc[(rows["code"] == "0203") & (rows["month"] >= "2023-06"), list(change)] = list(change.values())
    running = rows.assign(cases=rows.groupby("code")["cases"].cumsum())
    columns = COLUMNS | {"code": "code"}
    counts = load(tmp_path, running, columns=columns, cumulative=True, restarts="never").cases
    plain = load(tmp_path, rows, columns=columns).cases
    assert counts.items() >= {key: count for key, count in plain.items() if key[2] > "2021-01"}.items()


@pytest.mark.parametrize("change", ["retired", "moved"])
def test_past_months_of_the_paths_keep_each_case_in_its_place(run, change):
    rows, settings = export(), '[retired.regions]\nCorby = "2023-10"' * (change == "retired")
    if change == "moved":
        rows.loc[(rows["district"] == "Corby") & (rows["month"] >= "2023-10"), "province"] = "North"
    gaps = rows["district"].isin(["Ashby", "South"]) & (rows["month"] == "2023-05")
    folder = run(rows[~gaps], settings=settings)
    in_may = (
        "select region, list(cases order by path) from forecast_paths where month = '2023-05-01' group by all"
    )
    paths = {region: np.array(cases) for region, cases in query(folder, in_may)}
    may = rows[rows["month"] == "2023-05"].set_index(["province", "district"])["cases"]
    assert np.median(paths["South"]) == pytest.approx(may["South", "South"], rel=0.25)
    assert set(paths["North"] - paths["Ashby"]) == {may["North", "Hill"]}
    assert set(paths["South (province)"] - paths["South"]) == {may["South", "Hill"] + may["South", "Corby"]}


def test_two_places_under_one_code_are_refused(tmp_path):
    rows = export([("North", "Ashby", "01"), ("North", "Hill", "01")], codes=True)
    assert "both have the code 01" in load(tmp_path, rows, columns=COLUMNS | {"code": "code"}).error


@pytest.mark.parametrize(("row", "codes"), [(10, False), (35, False), (35, True)])
def test_a_misspelt_parent_in_one_row_is_refused(tmp_path, row, codes):
    rows, columns = export(codes=codes), COLUMNS | ({"code": "code"} if codes else {})
    rows.loc[row, "province"] = "Nrth"
    assert "'North', and in some rows 'Nrth'" in load(tmp_path, rows, columns=columns).error


def test_a_move_is_no_rise_in_the_province_that_gains_the_district(run):
    rows = export(months=72)
    rows.loc[(rows["district"] == "Corby") & (rows["month"] == "2023-12"), "province"] = "North"
    run(rows[rows["month"] < "2023-12"])
    folder = run(rows)
    raised = "from alerts where region = 'North' and month = '2023-12-01' and level <> 'normal'"
    assert query(folder, raised) == []
    text = pdf_text(next(folder.glob("bulletins/2023-12/*.pdf")))
    november = rows.query("month == '2023-11' and (province == 'North' or district == 'Corby')")[
        "cases"
    ].sum()
    assert re.search(rf" North Normal \d+ [\d–]+ {november} ", text)
    january = (
        "select median from forecasts where origin = '2023-12-01' and horizon = 1 and model = 'ensemble'"
    )
    last_year = rows.query("month == '2023-01' and (province == 'North' or district == 'Corby')")[
        "cases"
    ].sum()
    assert query(folder, f"{january} and region = 'North'") == [(pytest.approx(last_year, rel=0.1),)]
    assert "Late reports" not in text
    assert "have changed" not in text


def test_a_province_with_a_late_district_has_its_count_and_its_forecast_marked(run):
    rows = export()
    folder = run(rows[(rows["district"] != "Corby") | (rows["month"] < "2023-12")])
    text = pdf_text(next(folder.glob("bulletins/2023-12/*.pdf")))
    assert re.search(r"South \(province\) \S+ \d+\* .* South \(province\) ‡", text)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("region,parents\nAshby,North\nHill,North", "no column 'parent', but one named 'parents'"),
        ("region,level\nAshby,district\nHill,distrcit", "spells one level both 'district' and 'distrcit'"),
        ("region,code\nAshby,UK\nHill,UK", "'Ashby' and 'Hill' both have the code UK"),
        ("region,parent,level\nAshby,North,subdistrict\nHill,North,subdistrict\nNorth,,district", None),
    ],
)
def test_a_slip_in_a_header_or_a_level_of_the_table_is_refused(tmp_path, table, message):
    (tmp_path / "regions.csv").write_text(table)
    rows = export(TREE[:2]).drop(columns="province")
    error = load(tmp_path, rows, shared={"regions": {"table": "regions.csv"}}).error
    assert message in error if message else error is None


def test_a_district_keeps_its_history_under_its_code(tmp_path):
    rows = export(codes=True)
    rows.loc[(rows["district"] == "Corby") & (rows["month"] >= "2023-01"), "district"] = "Queensbury"
    loaded = load(tmp_path, rows, columns=COLUMNS | {"code": "code"})
    assert of_region(loaded, "Queensbury") == by_month(rows.query("code == '0203'"))


def test_a_sources_own_row_for_a_province_is_not_added_to_its_districts(tmp_path):
    rows = export()
    own = (
        rows.groupby(["province", "disease", "month"], as_index=False)["cases"].sum().assign(district="Total")
    )
    loaded = load(tmp_path, pd.concat([rows, own]), columns=COLUMNS)
    assert loaded.cases == load(tmp_path, rows, columns=COLUMNS).cases
    assert loaded.judged.query("not region_total")["cases"].sum() == rows["cases"].sum()


def test_drivers_and_population_reach_the_parents(run, tmp_path):
    rows = export(TREE[:2] + TREE[3:])
    weather = rows[["district", "month"]].assign(
        rain=rows["district"].map({"Ashby": 10, "Hill": 30}).fillna(1)
    )
    weather.to_csv(tmp_path / "rain.csv", index=False)
    (tmp_path / "people.csv").write_text(
        "district,year,population\nAshby,2020,100\nHill,2020,50\nCorby,2020,7"
    )
    source = '[[sources]]\nname = "{0}"\nkind = "{1}"\npath = "{0}.csv"\n'
    settings = source.format("rain", "weather") + source.format("people", "population")
    folder = run(rows, "ingest", "publish", settings=settings)
    assert query(folder, "select distinct value from drivers where region = 'North'") == [(20,)]
    of_provinces = "select distinct region, population from cases where is_total order by all"
    assert query(folder, of_provinces) == [("North", 150), ("South (province)", None)]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("Ashby,North\nNorth,Land\nLand,North\nHill,North", "circle of parents: North in Land in North"),
        ("Ashby,North\nHill,Nrth\nNorth,", "no row for 'Nrth', the parent of 'Hill'"),
        ("Ashby,North\nAshby,South\nHill,North\nNorth,\nSouth,", "'Ashby' has two parents at once"),
        ("Ashby,North\nNorth,", "gives no parent for Hill"),
    ],
    ids=["circle", "missing", "two", "unlisted"],
)
def test_a_broken_table_loads_nothing(run, casecast, tmp_path, table, message):
    (tmp_path / "regions.csv").write_text(f"region,parent\n{table}\n")
    flat = export(TREE[:2]).drop(columns="province")
    run(flat, "ingest", source="", settings='[regions]\ntable = "regions.csv"', code=1)
    assert message in run.said
    casecast("publish", "-w", tmp_path, code=None)
    assert query(tmp_path, "from cases") == []


def test_one_code_under_two_parents_at_once_is_refused(tmp_path):
    rows = export([("North", "Hill", "01"), ("South", "Hill", "01")], codes=True)
    assert "has two parents at once" in load(tmp_path, rows, columns=COLUMNS | {"code": "code"}).error


def test_a_blank_parent_is_refused_unless_other_rows_give_it(tmp_path):
    rows = export()
    rows.loc[3, "province"] = None
    assert load(tmp_path, rows, columns=COLUMNS).cases == load(tmp_path, export(), columns=COLUMNS).cases
    rows.loc[rows["district"] == "Ashby", "province"] = None
    assert "no parent in column 'province'" in load(tmp_path, rows, columns=COLUMNS).error


def boundaries(folder, hierarchy, *properties, renames=()):
    """Each feature is a unit square, at the place of its number."""
    square = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    features = [
        {"properties": one, "geometry": {"type": "Polygon", "coordinates": [(square + n).tolist()]}}
        for n, one in enumerate(properties)
    ]
    (path := folder / "map.geojson").write_text(json.dumps({"features": features}))
    found = read_boundaries(path, hierarchy, dict(renames))
    return {
        name: sorted(ring[0, 0] for ring in rings) for name, rings in found.outlines.items()
    }, found.ambiguous


@pytest.mark.parametrize("by", ["code", "parent"])
def test_boundaries_match_by_code_or_by_name_within_the_parent(tmp_path, by):
    columns = COLUMNS | ({"code": "code"} if by == "code" else {})
    hierarchy = load(tmp_path, export(codes=by == "code"), columns=columns).hierarchy
    features = (
        {"name": district.upper(), **({"id": int(code)} if by == "code" else {"in": province})}
        for province, district, code in [("East", "Ashby", "0301"), *TREE]
    )
    assert boundaries(tmp_path, hierarchy, *features) == (
        {"Ashby": [1], "Hill (North)": [2], "Hill (South)": [3], "South": [4], "Corby": [5]}
        | {"North": [1, 2], "South (province)": [3, 4, 5]},
        [],
    )


def test_a_merged_district_is_drawn_with_the_one_that_took_it(tmp_path):
    renames, columns = {"Corby": "South"}, COLUMNS | {"code": "code"}
    loaded = load(tmp_path, export(codes=True), shared={"rename": {"regions": renames}}, columns=columns)
    features = ({"name": district, "id": code} for _, district, code in TREE)
    outlines, _ = boundaries(tmp_path, loaded.hierarchy, *features, renames=renames)
    assert (outlines["South"], outlines["South (province)"]) == ([3, 4], [2, 3, 4])


def test_namesakes_in_the_boundaries_are_called_ambiguous_and_vowel_signs_count(tmp_path):
    names = "सिवनी", "सीवान", "Hill"
    hierarchy = load(tmp_path, export([("", name, "") for name in names]).drop(columns="province")).hierarchy
    features = [("सिवनी", "A"), ("सीवान", "B"), ("Hill", "A"), ("Hill", "B")]
    found = boundaries(tmp_path, hierarchy, *({"name": name, "state": state} for name, state in features))
    assert found == ({"सिवनी": [0], "सीवान": [1]}, ["Hill"])
