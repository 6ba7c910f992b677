"""Ages and sexes as files write them."""

from itertools import product

import pandas as pd
import pytest

from forecasting.data.ages import ages_in, by_age
from tests.support.files import answered, load, series, set_up
from warehouse.archive.datasets import CASE_GROUPS, CASES, GROUP_POPULATION, POPULATION, REPORTS

MONTHS = "2020-01", "2020-02", "2020-03"
COUNTS = {("0-4", "Female"): 11, ("0-4", "Male"): 7, ("5+", "Female"): 20, ("5+", "Male"): 31}
BY_AGE = {("0-4", ""): 18, ("5+", ""): 51}
WHOLE = series([69] * 3)
BOTH = {"columns": {"age": "age", "sex": "sex"}}


def long(counts=COUNTS):
    rows = [("North", "Dengue", month, *group, counts[group]) for month, group in product(MONTHS, counts)]
    return pd.DataFrame(rows, columns=["region", "disease", "month", "age", "sex", "cases"])


def wide(columns):
    return pd.DataFrame({"region": "North", "disease": "Dengue", "month": MONTHS, **columns})


def people(**columns):
    size = len(next(iter(columns.values())))
    names = {"case_id": range(size), "date": "2020-01-15", "region": "North", "disease": "Dengue"}
    return pd.DataFrame(names | columns)


def listed(folder, rows, *picks, **settings):
    return answered(folder, rows, 'columns.cases = ""', *picks, **settings)


def january(loaded, column="cases"):
    assert loaded.error is None, loaded.error
    rows = loaded.stored[CASE_GROUPS].loc[lambda own: own["month"] == "2020-01-01"]
    return rows.set_index(["age_group", "sex"])[column].to_dict()


@pytest.mark.parametrize(
    ("texts", "ages"),
    [
        ("<1 year|Under 1|menor de 1 año|0-11 months|unter 1 Jahr|0", (0, 1)),
        ("0-4|00-04|<5|men5|U5|Y_LT5|A00..04|Age_0_4|0 to 4|0-4岁|4 and under|moins de 5 ans", (0, 5)),
        ("15-24|15–24 years|de 15 a 24 años|15 à 24 ans|Y15T24|15 bis 24|15-<25", (15, 25)),
        ("85+|85 y más|85 años y más|≥85|>84|85 and over|85 ans et plus|85岁及以上|85mas|85+ yrs", (85, 125)),
        ("[10,20)|[10, 19]|(9,19]", (10, 20)),
        ("[80,Inf)", (80, 125)),
        ("6 months|6m|6 meses", (0.5, 0.5833)),
        ("12-59 months|1-4", (1, 5)),
    ],
)
def test_ages_are_read_as_sources_write_them(texts, ages):
    assert {text: ages_in(text)[:2] for text in texts.split("|")} == dict.fromkeys(texts.split("|"), ages)


@pytest.mark.parametrize("text", ["", "999", "-1", "May-09", "2024-05-09", "adults", "9-5", "1 2"])
def test_what_is_no_age_is_not_guessed(text):
    assert ages_in(text) is None


def test_groups_sort_by_age():
    groups = ["<1 year", "1-4", "5-14", "15-24", "85 y más", "Unknown"]
    assert sorted(sorted(groups), key=by_age) == groups


TOTALS = {("All ages", "Female"): 31, ("All ages", "Male"): 38, ("0-4", "Both"): 18, ("5+", "Both"): 51}
SAME = {
    "long": long(),
    "with totals": long(COUNTS | TOTALS | {("All ages", "Both"): 69}),
    "with some totals": long(COUNTS | TOTALS),
    "other words": long()
    .rename(columns={"age": "Tramo", "sex": "Sexo"})
    .replace({"Female": "M", "Male": "H"}),
    "in the headers": wide({f"{sex} {age}": count for (age, sex), count in COUNTS.items()}),
    "beside a total": wide({f"cases_{s[0]}_{a}": count for (a, s), count in COUNTS.items()} | {"cases": 69}),
    "sex in the headers": long()
    .pivot(index=["region", "disease", "month", "age"], columns="sex", values="cases")
    .reset_index(),
    "ages in the headers": long()
    .pivot(index=["region", "disease", "month", "sex"], columns="age", values="cases")
    .reset_index(),
}


@pytest.mark.parametrize("form", SAME)
def test_set_up_finds_the_groups_in_any_layout(tmp_path, form):
    loaded = answered(tmp_path, SAME[form])
    assert (loaded.cases, january(loaded)) == (WHOLE, COUNTS)


def test_the_reports_are_those_that_sum_over_gives(tmp_path):
    summed, grouped = (load(tmp_path, long(), **lines) for lines in ({"sum_over": ["age", "sex"]}, BOTH))
    pd.testing.assert_frame_equal(summed.stored[REPORTS], grouped.stored[REPORTS])
    assert summed.stored[CASE_GROUPS].empty


def test_an_age_in_the_diseases_name_stays_there(tmp_path):
    loaded = answered(tmp_path, long(BY_AGE).drop(columns="sex"), columns={"disease": ["disease", "age"]})
    assert loaded.cases == series([18] * 3, name="Dengue / 0-4") | series([51] * 3, name="Dengue / 5+")


def test_a_stated_total_counts_and_each_ages_total_fills_in_for_a_suppressed_sex(tmp_path):
    loaded = load(tmp_path, long(COUNTS | TOTALS | {("0-4", "Male"): "<5", ("Total", "Total"): 72}), **BOTH)
    assert loaded.cases == series([72] * 3)
    assert january(loaded) == {key: COUNTS[key] for key in COUNTS if key != ("0-4", "Male")} | {
        ("0-4", "Unknown"): 7
    }


def test_a_table_with_ages_and_sexes_side_by_side_keeps_the_ages(tmp_path):
    loaded = answered(tmp_path, long(TOTALS))
    assert (loaded.cases, january(loaded)) == (WHOLE, BY_AGE)


def test_groups_that_overlap_are_refused_with_a_way_out(tmp_path):
    rows = long(COUNTS | {("0-1", "Male"): 2, ("2-4", "Male"): 5})
    error = load(tmp_path, rows, **BOTH).error
    assert "the age groups '0-1' and '0-4' overlap" in error
    assert 'exclude = { "age" = ["0-4"] }' in error
    assert "overlap" in load(tmp_path, long({("0-9", "Male"): 2, ("5-14", "Male"): 5}), **BOTH).error


def test_groups_may_share_their_ends_and_differ_by_disease(tmp_path):
    other = long({("0-5", "Male"): 2, ("5-10", "Male"): 5}).assign(disease="Mumps")
    assert answered(tmp_path, pd.concat([long(), other])).cases == WHOLE | series([7] * 3, name="Mumps")


@pytest.mark.parametrize("word", ["Everybody", ""])
def test_a_total_under_an_unknown_word_is_not_counted_twice(tmp_path, word):
    rows = long(COUNTS | {(word, "Female"): 31, (word, "Male"): 38})
    assert "as many as all the others" in load(tmp_path, rows, **BOTH).error


def test_single_ages_go_into_groups_and_are_not_kept(tmp_path):
    rows = people(age=["3", "4.5", "8 months", "37", "90", "", "999", "abc"], sex=[*"FfM?MM", "male", "9"])
    rows = pd.concat([rows, rows[:5].assign(case_id=range(10, 15), age="37", sex="F")])
    loaded = listed(tmp_path, rows)
    assert january(loaded) == {
        ("0-4", "Female"): 2,
        ("0-4", "Male"): 1,
        ("25-44", "Female"): 5,
        ("25-44", "Unknown"): 1,
        ("65+", "Male"): 1,
        ("Unknown", "Male"): 2,
        ("Unknown", "Unknown"): 1,
    }
    assert "2 row(s) have a value in column 'age' that is not understood. " in loaded.notes


@pytest.mark.parametrize(
    "columns",
    [
        {"age_months": [6, 30, 240]},
        {"edad": [6, 2, 20], "tipo_edad": list("MAA")},
        {"age": ["6m", "2y", "20"]},
    ],
)
def test_ages_in_other_units_and_groups_of_ones_own(tmp_path, columns):
    loaded = listed(tmp_path, people(**columns), age_groups=[0, 1, 18])
    assert january(loaded) == {("<1", ""): 1, ("1-17", ""): 1, ("18+", ""): 1}


@pytest.mark.parametrize(
    "columns",
    [
        {"edad": [6, 2, 20], "uni_med": [2, 1, 1]},
        {"age_group": [1, 2, 3]},
        {"sex": [1, 2, 2]},
        {"mother_age": [20, 30, 40]},
    ],
)
def test_codes_and_other_peoples_ages_are_not_proposed(tmp_path, columns):
    loaded = listed(tmp_path, people(**columns))
    assert loaded.cases == series([3])
    assert loaded.stored[CASE_GROUPS].empty


def test_coded_sexes_are_asked_about(tmp_path):
    loaded = listed(tmp_path, people(sex=[1, 2, 2]), 'female = ["2"]', columns={"sex": "sex"})
    assert january(loaded) == {("", "Female"): 2, ("", "Male"): 1}


def test_a_list_keeps_no_age_unless_its_settings_say_so(tmp_path):
    assert load(tmp_path, people(age=[3, 40, 50]), line_list=True).stored[CASE_GROUPS].empty


def test_a_lists_outcomes_are_counted(tmp_path):
    loaded = listed(tmp_path, people(age=[3, 4, 50], died=["No", "", "Yes"], hospitalised=["Y", "N", "Y"]))
    assert [loaded.values(CASES, name) for name in ("deaths", "admissions")] == [series([1]), series([2])]
    assert january(loaded, "deaths") == {("0-4", ""): 0, ("45-64", ""): 1}


def test_a_group_that_was_given_up_and_a_last_one_without_its_plus(tmp_path):
    loaded = answered(
        tmp_path,
        wide({"AGE 0-4": 18, "AGE 5-24": 20, "AGE 5-64": "X", "AGE 25-64": 21, "AGE 65": 10}),
        "{age}",
    )
    assert loaded.cases == WHOLE
    assert january(loaded)["65+", ""] == 10


def test_the_beds_in_use_each_day_are_not_taken_for_admissions(tmp_path):
    days = pd.DataFrame(
        {"date": pd.date_range("2020-01-01", "2020-03-31"), "region": "North", "disease": "Dengue"}
    )
    assert answered(tmp_path, days.assign(cases=9, hospitalised=8)).values(CASES, "admissions") == {}
    assert answered(tmp_path, days.assign(cases=9, admissions=1)).values(CASES, "admissions") == series(
        [31, 29, 31]
    )


def test_running_totals_by_age(tmp_path):
    rows = long().assign(cases=lambda own: own.groupby(["age", "sex"])["cases"].cumsum())
    loaded = load(tmp_path, rows, cumulative=True, **BOTH)
    assert loaded.cases == WHOLE
    assert set(loaded.stored[CASE_GROUPS]["cases"]) == set(COUNTS.values())


def test_a_wide_rows_deaths_and_population_are_not_repeated_for_each_group(tmp_path):
    loaded = answered(tmp_path, wide({"0-4": 18, "5+": 51, "deaths": 2, "population": 9000}))
    assert (loaded.cases, january(loaded)) == (WHOLE, BY_AGE)
    assert [loaded.values(CASES, one) for one in ("deaths", "population")] == [
        series([2] * 3),
        series([9000] * 3),
    ]


def test_population_is_a_groups_own_only_where_it_differs_and_none_is_left_out(tmp_path):
    rows = long().assign(population=[100, 110, 900, 890] * 3)
    assert january(load(tmp_path, rows, **BOTH), "population")["0-4", "Male"] == 110
    assert load(tmp_path, rows[:-1], **BOTH).values(CASES, "population") == series([2000] * 2)
    repeated = load(tmp_path, rows.assign(population=2000), **BOTH)
    assert repeated.values(CASES, "population") == series([2000] * 3)
    assert repeated.stored[CASE_GROUPS]["population"].isna().all()


def test_a_census_of_single_ages_serves_any_groups_that_it_makes_up(tmp_path):
    census = [("North", 2019, age, sex, 10) for age in [*range(90), "90+"] for sex in "FM"]
    pd.DataFrame(census, columns=["region", "year", "age", "sex", "population"]).to_csv(
        tmp_path / "census.csv", index=False
    )
    rows = long({("0-5 months", ""): 1, ("6-11 months", ""): 1, ("1-4", ""): 2, ("5+", ""): 3}).drop(
        columns="sex"
    )
    sources = [
        {"name": "cases", "kind": "cases", "path": "data.csv"},
        {"name": "census", "kind": "population", "path": "census.csv"},
    ]
    loaded = load(tmp_path, rows, shared={"sources": sources})
    assert list(loaded.stored[POPULATION]["population"]) == [1820]
    assert loaded.stored[GROUP_POPULATION].set_index("age_group")["population"].to_dict() == {
        "1-4": 80,
        "5+": 1720,
    }


def test_admissions_and_tests_are_found_beside_the_cases(tmp_path):
    loaded = answered(
        tmp_path, wide({"cases": [9, 4, 7], "Hospitalisations": [2, 0, 1], "No. tested": [80, 50, 60]})
    )
    assert loaded.values(CASES, "admissions") == series([2, 0, 1])
    assert loaded.values(CASES, "tests") == series([80, 50, 60])
    others = answered(tmp_path, wide({"cases": [9, 4, 7], "ICU admissions": [2, 0, 1], "tests": [8, 1, 6]}))
    assert others.values(CASES, "admissions") == others.values(CASES, "tests") == {}


@pytest.mark.slow
def test_lambayeques_admissions(tmp_path, shared):
    path = shared / "data/lambayeque_weekly.csv.gz"
    loaded, rows = set_up(tmp_path, path, "neumonias_{age}", "add", absent="zero"), pd.read_csv(path)
    assert loaded.settings["columns"]["admissions"] == "hospitalizados_{age}"
    reports = loaded.stored[REPORTS]
    for name, header in ("cases", "neumonias"), ("admissions", "hospitalizados"), ("deaths", "defunciones"):
        assert reports[name].sum() == rows[[f"{header}_men5", f"{header}_60mas"]].sum(axis=None)


@pytest.mark.slow
def test_flunets_specimens(tmp_path, shared):
    path = shared / "field/real/who_flunet.csv.gz"
    loaded = set_up(tmp_path, path, 'columns.cases = "ALL_INF"')
    rows = pd.read_csv(path, skiprows=3).dropna(subset="ALL_INF")
    assert loaded.stored[REPORTS]["tests"].sum() == rows["SPEC_PROCESSED_NB"].sum()
