"""`cases_by_group` through the command: it adds up to `cases`, and has each case in its own group."""

import numpy as np
import pandas as pd
import pytest

from casecast.workspace import Workspace
from tests.support.workspaces import QUICK_FORECAST, make_workspace, query, query_frame

GROUPS = 'columns.age = "age"\ncolumns.sex = "sex"\n'
PLACES = {"Ashby": "West", "Bexley": "West", "Corby": "East", "Derby": "East"}
AGES = {2: "0-4", 30: "25-44", 70: "65+", "": "Unknown"}
SEXES = {"F": "Female", "M": "Male", "": "Unknown"}
MISFITS = """
select count(*)
from (select region, disease, month, cases, deaths from cases where cases is not null) as whole
full join (
    select region, disease, month, sum(cases) as cases, sum(deaths) as deaths from cases_by_group group by all
)
as parts using (region, disease, month)
where whole.cases is distinct from parts.cases or whole.deaths is distinct from parts.deaths
"""


def patients(seed, size=3000):
    random = np.random.default_rng(seed)
    districts = random.choice(list(PLACES), size)
    columns = {
        "case_id": range(size),
        "date": pd.Timestamp("2022-01-01") + pd.to_timedelta(random.integers(0, 730, size), "D"),
        "district": districts,
        "province": [PLACES[one] for one in districts],
        "disease": random.choice(["Dengue", "Mumps"], size),
        "age": random.choice(np.array(list(AGES), object), size),
        "sex": random.choice(list(SEXES), size),
    }
    return pd.DataFrame(columns)


def truth(rows):
    key = [rows["date"].dt.strftime("%Y-%m"), rows["age"].map(AGES), rows["sex"].map(SEXES)]
    return rows.groupby(key).size().to_dict()


def groups(folder, region, disease="Dengue"):
    sql = "select strftime(month, '%Y-%m'), age_group, sex, cases from cases_by_group"
    rows = query(folder, f"{sql} where region = ? and disease = ? and cases > 0", region, disease)
    return {row[:3]: row[3] for row in rows}


@pytest.fixture
def ingest(casecast, tmp_path):
    def call(rows, settings="", source=GROUPS):
        folder = make_workspace(tmp_path / "one", rows, forecast=source + QUICK_FORECAST, settings=settings)
        casecast("ingest", "-w", folder)
        casecast("publish", "-w", folder)
        assert query(folder, MISFITS) == [(0,)]
        return folder

    return call


@pytest.mark.parametrize("seed", [0, pytest.param(1, marks=pytest.mark.slow)])
def test_revisions_renamings_merges_and_levels(ingest, seed):
    rows, source = patients(seed), GROUPS + 'line_list = true\ncolumns.parents = ["province"]\n'
    folder = ingest(rows[rows["date"] < "2023-12"], source=source)
    first = query(folder, "select count(*) from history.case_groups")
    merged = '[rename.regions]\nAshby = "Bexley"\n[rename.diseases]\nMumps = "Parotitis"\n'
    ingest(rows[rows["date"] < "2023-12"], merged, source)
    assert query(folder, "select count(*) from history.case_groups") == first

    rows.loc[::7, "age"] = 70
    rows = rows.drop(rows.index[::50])
    ingest(rows, merged + '[[totals]]\ndisease = "Both"\nsum_of = "all"\n', source)
    west, dengue = rows["province"] == "West", rows["disease"] == "Dengue"
    assert groups(folder, "Bexley") == groups(folder, "West") == truth(rows[west & dengue])
    assert groups(folder, "East", "Parotitis") == truth(rows[~west & ~dengue])
    assert groups(folder, "East", "Both") == truth(rows[~west])

    ingest(rows, '[retired.regions]\nDerby = "2023-01"\n', source)
    assert groups(folder, "Ashby") == truth(rows[dengue & (rows["district"] == "Ashby")])
    retired = (rows["district"] == "Derby") & (rows["date"] >= "2023")
    assert groups(folder, "East") == truth(rows[dengue & ~west & ~retired])


def test_a_district_that_moves_takes_its_groups_along(ingest):
    rows = patients(2).assign(code=lambda own: own["district"].str[0])
    rows.loc[(rows["district"] == "Corby") & (rows["date"] >= "2023-07"), "province"] = "West"
    folder = ingest(
        rows, source=GROUPS + 'line_list = true\ncolumns.parents = ["province"]\ncolumns.code = "code"\n'
    )
    for name in "West", "East":
        assert groups(folder, name) == truth(rows.query("province == @name and disease == 'Dengue'"))


def test_a_moving_window_keeps_the_earlier_months_groups_and_a_removed_setting_takes_them_back(ingest):
    rows, source = patients(3).drop(columns="province"), "line_list = true\n"
    ingest(rows[rows["date"] < "2023-12"], source=source + GROUPS)
    folder = ingest(rows[rows["date"] >= "2022-03-16"], source=source + GROUPS)
    assert groups(folder, "Ashby") == truth(rows.query("district == 'Ashby' and disease == 'Dengue'"))
    ingest(rows, source=source)
    assert query(folder, "select distinct age_group, sex from cases_by_group") == [("Unknown", "Unknown")]


@pytest.mark.parametrize("listed", [True, False])
def test_a_newer_file_replaces_the_groups_of_the_counts_that_it_replaces(casecast, tmp_path, listed):
    old = patients(4).drop(columns="province")
    new = old.assign(age=old["age"].where(old["date"] < "2023-06", 2))
    folder = make_workspace(tmp_path / "one", forecast=f"{GROUPS}line_list = {str(listed).lower()}\n")
    settings = folder / "casecast.toml"
    settings.write_text(settings.read_text().replace("cases.csv", "drop"))
    (folder / "drop").mkdir()
    for name, rows in ("2023-10", old[old["date"] < "2023-11"]), ("2023-12", new[new["date"] >= "2023-06"]):
        counts = rows.groupby(
            [rows["date"].dt.to_period("M"), "district", "disease", "age", "sex"], sort=False
        ).size()
        (rows if listed else counts.reset_index(name="cases")).to_csv(
            folder / "drop" / f"{name}.csv", index=False
        )
    casecast("ingest", "-w", folder)
    casecast("publish", "-w", folder)
    assert groups(folder, "Corby") == truth(new.query("district == 'Corby' and disease == 'Dengue'"))


@pytest.mark.parametrize("days", [7, 10])
def test_periods_that_are_shared_between_months_lose_no_case_to_unknown(ingest, days):
    starts = pd.date_range("2022-01-03", periods=60, freq=f"{days}D")
    rows = pd.MultiIndex.from_product(
        [starts, ["0-4", "5-14", "15+"], ["F", "M"]], names=["start", "age", "sex"]
    ).to_frame()
    counts = np.random.default_rng(days).poisson([[3], [0.4]], (2, len(rows)))
    rows = rows.assign(end=rows["start"] + pd.Timedelta(days=days - 1), region="North", disease="Dengue")
    folder = ingest(
        rows.assign(cases=counts[0], deaths=counts[1]),
        source=GROUPS + 'columns.date = "start"\ncolumns.end = "end"\n',
    )
    assert query(folder, "from cases_by_group where age_group = 'Unknown'") == []


def test_rates_need_every_places_people_and_a_group_without_cases_has_its_row(ingest, tmp_path):
    rows = patients(5, size=300).query("age != '' and sex != ''")
    census = pd.MultiIndex.from_product(
        [list(PLACES)[:3], [2020], ["0-4", "5-24", "25-34", "35-44", "45-64", "65+"], ["F", "M"]]
    )
    census = census.to_frame(name=["region", "year", "age", "sex"]).assign(population=1000)
    census.to_csv(tmp_path / "census.csv", index=False)
    settings = f'[[sources]]\nname = "census"\nkind = "population"\npath = "../census.csv"\n{GROUPS}'
    folder = ingest(rows, settings, GROUPS + 'line_list = true\ncolumns.parents = ["province"]\n')
    month = query_frame(folder, "from cases_by_group where disease = 'Dengue' and month = '2023-01-01'")
    people = month.groupby(["region", "age_group"])["population"].sum(min_count=2)
    assert people["Corby"].to_dict() == {"0-4": 2000, "25-44": 4000, "65+": 2000}
    assert people["West"].to_dict() == {"0-4": 4000, "25-44": 8000, "65+": 4000}
    assert people[["East", "Derby"]].isna().all()


def test_a_source_that_changes_its_groups_has_no_zeros_in_the_old_ones(ingest):
    months = pd.period_range("2022-01", periods=24, freq="M").astype(str)
    ages = {month: ["0-14", "15+"] if month < "2023" else ["0-4", "5-14", "15+"] for month in months}
    rows = pd.DataFrame([(month, age) for month in months for age in ages[month]], columns=["month", "age"])
    folder = ingest(rows.assign(region="North", disease="Dengue", cases=9), source="")
    sql = "select left(month::text, 7), list(age_group order by age_from) from cases_by_group group by month"
    assert dict(query(folder, sql)) == ages


def test_a_store_that_is_made_from_the_analysts_copy_keeps_the_groups(ingest, casecast):
    rows, source = patients(6).drop(columns="province"), GROUPS + "line_list = true\n"
    folder = ingest(rows[rows["date"] < "2023-12"], source=source)
    Workspace.open(folder).store.path.unlink()
    casecast("recover", "-w", folder)
    ingest(rows[rows["date"] >= "2022-02"], source=source)
    assert groups(folder, "Ashby") == truth(rows.query("district == 'Ashby' and disease == 'Dengue'"))
