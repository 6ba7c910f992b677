"""Exports that have gone wrong reach no reader, and true news does. Three districts have had May."""

import re
import shutil

import pandas as pd
import pytest

from casecast.stages.monthly import run_month
from casecast.workspace import Workspace
from tests.support.districts import text_of
from tests.support.mail import smtp_server
from tests.support.province import READER, Province, changed, export
from tests.support.workspaces import query

pytestmark = pytest.mark.slow
DISEASES = ("Malaria", 200), ("Dengue", 60)
MAY, JUNE, JULY = (export(f"2023-0{month}", diseases=DISEASES) for month in (5, 6, 7))
IN_JUNE = "month == '2023-06'"
ONE_CELL = f"{IN_JUNE} and region == 'Kelby' and disease == 'Dengue'"
MALARIA = f"{IN_JUNE} and disease == 'Malaria'"
LABORATORY = '[[sources]]\nname = "laboratory"\nkind = "cases"\npath = "typhoid.csv"\n'


@pytest.fixture(scope="module")
def may(tmp_path_factory):
    with smtp_server() as inbox:
        province = Province(tmp_path_factory.mktemp("may"), None, inbox)
        run_month(Workspace.open(province.write(MAY)))
    return province


@pytest.fixture
def province(tmp_path, casecast, inbox, may):
    shutil.copytree(may.folder, tmp_path, dirs_exist_ok=True)
    inbox.received += may.inbox.received
    return Province(tmp_path, casecast, inbox)


def times(factor, where=IN_JUNE, rows=JUNE):
    return changed(rows, where, cases=lambda cases: (cases * factor).round().astype(int))


def copy_of(month, rows=JUNE):
    return changed(
        rows, IN_JUNE, cases=rows.sort_values(["region", "disease"]).query("month == @month").cases.to_numpy()
    )


def ordered(rows):
    return rows.sort_values(["region", "disease", "month"], ignore_index=True)


JUNE, JULY = ordered(JUNE), ordered(JULY)
SUMS = JUNE.query(IN_JUNE).groupby(["disease", "month"], as_index=False)["cases"].sum()
SO_FAR = JUNE.query("month >= '2023-01'").groupby(["region", "disease"])["cases"].sum().to_numpy()
SWAPPED = {"Malaria": "Dengue", "Dengue": "Malaria"}
FAULTS = {
    "a row with the sum": (pd.concat([JUNE, SUMS.assign(region="Lowland")]), "all other regions together"),
    "doubled": (times(2), "moved together"),
    "the year so far": (changed(JUNE, IN_JUNE, cases=SO_FAR), "moved together"),
    "a date for a count": (changed(JUNE, ONE_CELL, cases=20230630), "looks like a date"),
    "a spreadsheet's day number": (changed(JUNE, ONE_CELL, cases=45107), "100 times"),
    "a district at a tenth": (times(0.1, f"{IN_JUNE} and region == 'Marsh'"), "cases in Marsh, where about"),
    "a district doubled": (times(2, f"{IN_JUNE} and region == 'Marsh'"), "cases in Marsh, where about"),
    "a disease at a tenth": (
        times(0.1, f"{IN_JUNE} and disease == 'Dengue'"),
        "cases of Dengue, where about",
    ),
    "a laboratory's feed is down": (times(0.7), "may have been made early"),
    "diseases swapped": (
        changed(JUNE, IN_JUNE, disease=lambda own: own.map(SWAPPED)),
        "each have what was expected of the other",
    ),
    "half of a disease under a new name": (
        pd.concat([times(0.5, MALARIA), times(0.5, MALARIA).query(MALARIA).assign(disease="Falciparum")]),
        "Malaria has fallen by about as many",
    ),
    "May's malaria left in the template": (
        pd.concat(
            [JUNE.query("disease != 'Malaria'"), copy_of("2023-05", JUNE).query("disease == 'Malaria'")]
        ),
        "same counts as 2023-05 in 3 of 6 series",
    ),
    "May again, but for a cell": (
        changed(copy_of("2023-05", JUNE), ONE_CELL, cases=41),
        "same counts as 2023-05",
    ),
    "last June again": (copy_of("2022-06", JUNE), "same counts as 2022-06"),
    "June labelled as May": (
        changed(JUNE.query("month != '2023-05'"), IN_JUNE, month="2023-05"),
        "may be labelled",
    ),
    "July without June": (JULY.query("month != '2023-06'"), "no count for 2023-06"),
    "cut inside the last series": (JUNE[:-5], "are gone, in Malaria in Norwick"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_export_is_held_until_it_is_mended(province, fault):
    cases, words = FAULTS[fault]
    assert words in province.run(cases, code=1)
    assert (province.mailed_months, words in province.notices[-1]) == (["2023-05"], True)
    mended = JULY if "July" in fault else JUNE
    province.run(mended)
    assert province.mailed_months == ["2023-05", mended["month"].max()]
    assert province.cases_in_sql() == mended["cases"].sum()
    assert "have changed" not in text_of(province.mails(READER)[-1])


def test_a_new_line_in_the_source_explains_no_doubling(province):
    province.in_source = 'missing = ["n.d."]'
    assert "now have" in province.run(times(2, "cases > 0"), code=1)


def test_a_new_line_explains_what_it_does_to_the_same_rows(tmp_path, casecast, inbox):
    def by_status(rows):
        return pd.concat(
            [rows.assign(status="confirmed"), times(0.7, "cases > 0", rows).assign(status="probable")]
        )

    province = Province(tmp_path, casecast, inbox)
    province.in_source = 'where = { status = "confirmed" }'
    province.run(by_status(MAY))
    province.in_source = 'sum_over = ["status"]'
    province.run(by_status(JUNE))
    province.run(by_status(JULY))
    assert (len(province.mailed_months), province.notices) == (3, [])


@pytest.mark.parametrize("issued_before", [True, False])
def test_a_doubt_stands_when_the_next_month_comes(request, tmp_path, casecast, inbox, issued_before):
    province = request.getfixturevalue("province") if issued_before else Province(tmp_path, casecast, inbox)
    for cases in copy_of("2023-05", JUNE), copy_of("2023-05", JULY):
        assert "2023-06 has the same counts as 2023-05" in province.run(cases, code=1)
    province.run(JULY)
    assert province.mailed_months == ["2023-05"] * issued_before + ["2023-07"]


def test_only_doubts_that_have_been_shown_are_accepted(province):
    province.run(JUNE.query("month < '2023-06' or region == 'Kelby'"), code=1)
    assert "moved together" in province.run(times(2), "--accept", code=1)
    assert province.mailed_months == ["2023-05"]
    assert f"- 2023-06 has {2 * SUMS['cases'].sum():,} cases" in province.run(times(2), "--accept")
    assert "far from what was expected" in text_of(province.mails(READER)[-1])
    province.run(times(2, rows=JULY))
    assert province.mailed_months == ["2023-05", "2023-06", "2023-07"]


@pytest.mark.parametrize("where", [ONE_CELL, f"{IN_JUNE} and disease == 'Dengue'"])
def test_one_disease_that_rises_goes_out(province, where):
    province.run(times(20, where))
    assert (province.mailed_months[-1], province.notices) == ("2023-06", [])


def test_a_few_cases_fewer_of_many_rare_diseases_hold_nothing(tmp_path, casecast, inbox):
    rare = export("2023-06", diseases=[(f"Ailment {letter}", 3) for letter in "ABCDEFGHI"], regions=["Kelby"])
    rare["cases"] = rare["month"].ne("2023-06") * 3 + 1
    province = Province(tmp_path, casecast, inbox)
    province.run(pd.concat([JUNE, rare]))
    assert province.mailed_months == ["2023-06"]


def test_a_wave_that_ends_early_goes_out(tmp_path, casecast, inbox, shared):
    flu, other = (pd.read_csv(shared / f"field/months/early_end_{name}.csv") for name in ("flu", "other"))
    province = Province(tmp_path, casecast, inbox)
    province.settings = LABORATORY
    for month in "2026-02", "2026-03":
        other[other["month"] <= month].to_csv(tmp_path / "typhoid.csv", index=False)
        province.run(flu[flu["month"] <= month])
    assert (province.mailed_months, province.notices) == (["2026-02", "2026-03"], [])


def test_a_small_source_that_is_late_holds_nothing(province):
    province.settings = LABORATORY
    for cases, last in (JUNE, "2023-06"), (JULY, "2023-06"):
        export(last, diseases=[("Typhoid", 25)], regions=["Kelby"]).to_csv(
            province.folder / "typhoid.csv", index=False
        )
        province.run(cases)
    assert (province.mailed_months[-1], province.notices) == ("2023-07", [])
    assert "Typhoid" in text_of(province.mails(READER)[-1]).partition("Late")[2]


def test_an_issue_that_nobody_has_had_is_made_again_from_mended_data(province):
    province.inbox.refused.add(READER)
    province.run(times(100, ONE_CELL), code=1)
    province.inbox.refused.clear()
    province.run(JUNE)
    mail = province.mails(READER)[-1]
    assert province.mailed_months == ["2023-05", "2023-06"]
    assert "Corrected" not in mail["Subject"] + text_of(mail)
    assert f"{100 * JUNE.query(ONE_CELL)['cases'].sum():,}" not in text_of(mail)
    assert len(list(province.folder.glob("bulletins/2023-06/*.pdf"))) == 2
    assert query(province.folder, "select max(version) from deliveries where status = 'sent'") == [(2,)]


def test_a_mended_month_is_corrected_as_the_hold_advises(province):
    wrong = times(2)
    province.run(wrong, code=1)
    province.run(wrong, "--accept")
    advice = province.run(JUNE, code=1).split("corrected bulletin for 2023-06:")[1]
    province.run(JUNE, *re.search("--month .*", advice)[0].split())
    assert "Corrected, version 2" in text_of(province.mails(READER)[-1])
    province.run(JULY)


def test_two_small_districts_that_seem_swapped_hold_nothing(tmp_path, casecast, inbox):
    sizes = {**{f"Town {n}": 500 for n in range(12)}, "Kelby": 15, "Marsh": 150}
    rows = pd.concat(
        export(diseases=[("Malaria", size)], regions=[name], seed=seed)
        for seed, (name, size) in enumerate(sizes.items())
    ).reset_index(drop=True)
    swapped = changed(rows, IN_JUNE, region=lambda own: own.replace({"Kelby": "Marsh", "Marsh": "Kelby"}))
    province = Province(tmp_path, casecast, inbox)
    province.run(rows.query("month <= '2023-05'"))
    province.run(swapped)
    assert province.mailed_months == ["2023-05", "2023-06"]


def test_deaths_that_cannot_be_are_held_and_their_correction_is_told(province):
    def run(deaths, *options, code=0):
        return province.run(JUNE.assign(deaths=deaths * JUNE.eval(ONE_CELL)), *options, code=code)

    assert "Dengue in Kelby has 500 deaths in 2023-06, far more than its cases" in run(500, code=1)
    run(500, "--accept")
    for correcting in (), ("--correct",):  # a correction that is not mailed has reached nobody
        run(0, *correcting)
        assert "deaths of Dengue in Kelby from 500 to 0" in province.status()
    run(0, "--correct", "--mail-correction")
    assert not province.status()
    text = text_of(province.mails(READER)[-1])
    assert "What this version corrects. Dengue in Kelby (deaths), June 2023: was 500, is now 0." in text
    assert "The alert is withdrawn for Dengue in " in text
    assert "the same" not in text


def test_deaths_that_are_a_copy_of_the_cases_are_held(province):
    copied = JUNE.assign(deaths=JUNE["cases"].where(JUNE.eval(IN_JUNE), 0))
    assert "2023-06 has as many deaths as cases in most series" in province.run(copied, code=1)


def test_a_disease_that_kills_all_its_cases_is_not_held(province):
    province.run(JUNE.assign(deaths=JUNE["cases"]))
    assert province.mailed_months == ["2023-05", "2023-06"]


def test_deaths_that_two_months_cases_can_explain_go_out(province):
    province.run(JUNE.assign(deaths=JUNE["cases"] * JUNE.eval(ONE_CELL) * 3 // 2))
    assert province.mailed_months == ["2023-05", "2023-06"]


def test_a_correction_says_what_changed(province):
    province.run(times(100, ONE_CELL))
    province.run(JUNE)
    assert len(province.mails(READER)) == 2
    province.run(JUNE, "--correct", "--mail-correction")
    right, text = JUNE.query(ONE_CELL)["cases"].sum(), text_of(province.mails(READER)[-1])
    assert "Corrected, version 2" in text
    assert f"June 2023: was {100 * right:,}, is now {right}." in text
