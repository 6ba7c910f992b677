"""A doubtful month reaches the operator and no reader, and what the notice advises settles it."""

import shutil

import pandas as pd
import pytest

from casecast.stages.monthly import run_month
from casecast.workspace import Workspace
from tests.support.bulletins import headline_cases
from tests.support.mail import smtp_server
from tests.support.province import OPERATOR, Province, changed, export
from tests.support.workspaces import query

pytestmark = pytest.mark.slow
MAY, JUNE, JULY = map(export, ["2023-05", "2023-06", "2023-07"])
IN_JUNE, FROM_JUNE = "month == '2023-06'", "month >= '2023-06'"
WHOLE_HISTORIES = [
    ("region == 'Kelby'", {"region": "Kelby Town"}),
    ("region == 'Kelby'", {"region": "Marsh"}),
    ("region != 'Norwick'", {"region": "Fenland"}),
]
TYPHOID = '[[sources]]\nname = "laboratory"\nkind = "cases"\npath = "typhoid.csv"\n'


@pytest.fixture
def new_province(tmp_path, casecast, inbox):
    return Province(tmp_path, casecast, inbox)


@pytest.fixture(scope="module")
def may(tmp_path_factory):
    with smtp_server() as inbox:
        province = Province(tmp_path_factory.mktemp("may"), None, inbox)
        run_month(Workspace.open(province.write(MAY)))
    return province


@pytest.fixture
def province(new_province, may):
    """One that has mailed May."""
    shutil.copytree(may.folder, new_province.folder, dirs_exist_ok=True)
    new_province.inbox.received += may.inbox.received
    return new_province


def assert_held(province, cases, *words):
    mailed, told = province.mailed_months, len(province.notices)
    assert "is held" in province.run(cases, code=1)
    assert (province.mailed_months, len(province.notices)) == (mailed, told + 1)
    status = province.status()
    for text in "--accept", *words:
        assert text in province.notices[-1]
        assert text in status


def assert_goes_on(province, june, july):
    """With the right sums, and without another word to the operator, even a month later."""
    told = len(province.notices)
    province.run(june)
    assert province.cases_in_sql() == JUNE["cases"].sum()
    assert headline_cases(province.folder) == JUNE.query(IN_JUNE)["cases"].sum()
    assert (province.mailed_months, province.status()) == (["2023-05", "2023-06"], "")
    province.review(july)
    assert len(province.notices) == told
    assert "Late" not in province.casecast("status", "-w", province.folder, code=None).out


@pytest.mark.parametrize(("fault", "series"), [("failed", 1), ("stale", 9)])
def test_a_month_waits_for_a_source_that_failed_or_is_behind(new_province, fault, series):
    province = new_province

    def typhoid(last):
        rows = export(last, diseases=[(f"Typhoid {n}", 50) for n in range(series)], regions=["Kelby"], seed=1)
        rows.to_csv(province.folder / "typhoid.csv", index=False)

    province.settings = TYPHOID
    typhoid("2023-05")
    province.run(MAY)
    if fault == "failed":
        (province.folder / "typhoid.csv").write_text("<html>Gateway timeout</html>")
    assert_held(province, JUNE, "'laboratory'")
    province.run(JUNE, "--accept", code=int(fault == "failed"))
    province.run(JUNE, code=int(fault == "failed"))
    assert (province.mailed_months, len(province.notices)) == (["2023-05", "2023-06"], 1)
    typhoid("2023-07")
    province.run(JULY)
    assert (province.mailed_months[-1], province.status()) == ("2023-07", "")


def test_a_source_that_is_declared_to_trail_holds_nothing(new_province):
    province = new_province
    province.settings = TYPHOID + "lag = 1\n"
    for cases, last in (MAY, "2023-04"), (JUNE, "2023-05"):
        export(last, diseases=[("Typhoid", 50)]).to_csv(province.folder / "typhoid.csv", index=False)
        province.run(cases)
    assert (province.mailed_months, province.notices) == (["2023-05", "2023-06"], [])


def test_an_early_export_waits_for_the_whole_one_and_hides_no_cholera(province):
    early = changed(JUNE, IN_JUNE, cases=lambda cases: cases // 5)
    assert_held(province, early, f"2023-06 has {early.query(IN_JUNE)['cases'].sum()} cases")
    assert "is held" in province.run(early, code=1)
    assert len(province.notices) == 1
    early = changed(early, f"{IN_JUNE} and disease == 'Cholera' and region == 'Marsh'", cases=2)
    assert_held(province, early)
    for text in province.notices[-1], province.status():
        assert "Cholera in Marsh: 2 case(s) in 2023-06" in text.splitlines()[1]
    assert "Cholera in Marsh" in province.mails(OPERATOR)[-1]["Subject"]
    assert_goes_on(province, JUNE, JULY)


def test_an_accepted_month_that_changes_is_a_concern_until_readers_are_told(province):
    early = changed(JUNE, IN_JUNE, cases=lambda cases: cases // 5)
    province.run(early, code=1)
    province.run(early, "--accept")
    assert province.status() == ""
    province.run(JUNE)
    assert "2023-06 has changed since it was issued" in province.status()
    province.run(JULY)
    assert (province.status(), len(province.notices)) == ("", 1)


def test_the_next_month_does_not_release_a_month_that_is_still_short(province):
    assert_held(province, changed(JULY, IN_JUNE, cases=lambda cases: cases // 5), "2023-06 has")


def test_a_templates_empty_months_are_not_months(province):
    def template(last):
        return changed(export("2023-12"), f"month > '{last}'", cases=0)

    assert_goes_on(province, template("2023-06"), template("2023-07"))


def assert_settled_by_the_notice(province, where, names):
    june, july = (changed(rows, where, **names) for rows in (JUNE, JULY))
    assert_held(province, june, "[rename.", *names.values())
    province.follow_advice()
    assert_goes_on(province, june, july)


@pytest.mark.parametrize(
    ("where", "names"),
    [
        (f"region == 'Kelby' and {FROM_JUNE}", {"region": "Kelby Town"}),
        (f"region == 'Kelby' and {FROM_JUNE}", {"region": "Ashford"}),
        (f"disease == 'Cholera' and {FROM_JUNE}", {"disease": "Cholera (A00)"}),
        ("region == 'Kelby' and month >= '2022-01'", {"region": "Marsh"}),
        (f"region == 'Kelby' and {FROM_JUNE}", {"region": "Marsh"}),
        (f"region != 'Norwick' and {FROM_JUNE}", {"region": "Fenland"}),
        *WHOLE_HISTORIES,
    ],
)
def test_new_names_are_held_and_the_lines_in_the_notice_settle_them(province, where, names):
    assert_settled_by_the_notice(province, where, names)


@pytest.mark.parametrize(("where", "names"), WHOLE_HISTORIES)
def test_new_names_are_settled_beside_the_old_exports_of_a_drop_folder(new_province, where, names):
    new_province.drop_folder = True
    new_province.run(MAY)
    assert_settled_by_the_notice(new_province, where, names)


@pytest.mark.parametrize(
    "new_names", [("East", "East", "East"), ("East", "West", "West"), ("East", "West", "South")]
)
def test_redrawn_districts_are_held_and_the_old_ones_can_be_retired(new_province, new_names):
    province = new_province

    def redrawn(rows):
        names = dict(zip(["Kelby", "Marsh", "Norwick"], new_names, strict=True))
        return changed(rows, FROM_JUNE, region=lambda regions: regions.map(names))

    province.settings = '[[totals]]\nregion = "Province"\nsum_of = "all"\n'
    province.run(MAY)
    assert_held(province, redrawn(JUNE), "[retired.regions]", '"Kelby" = "2023-06"')
    province.follow_advice()
    assert_goes_on(province, redrawn(JUNE), redrawn(JULY))
    assert query(province.folder, "from forecasts where origin = '2023-06-01' and region = 'Kelby'") == []
    if len(set(new_names)) > 1:
        whole = "select sum(cases) from cases where region = 'Province'"
        assert query(province.folder, whole) == [(JUNE["cases"].sum(),)]


@pytest.mark.parametrize(
    "where", ["month < '2023-06'", "month >= '2021-01' and month < '2022-01'", "month == '2023-05'"]
)
def test_doubled_history_is_held(province, where):
    assert_held(province, changed(JUNE, where, cases=lambda cases: 2 * cases), "now have")
    province.review(JUNE)


def test_an_older_export_is_refused_and_issues_nothing(province):
    province.run(JUNE)
    older = export("2023-05"), export("2023-04")
    for cases in older:
        assert "an older export may have been put back" in province.run(cases, code=1)
        assert province.cases_in_sql() == JUNE["cases"].sum()
        assert "older export" in province.notices[-1]

    province.in_source = 'dropped_rows = "withdraw"'
    for cases in older:
        assert_held(province, cases, "2023-06 has been issued")
    assert province.mailed_months == ["2023-05", "2023-06"]


def test_a_rise_a_late_district_and_a_backtest_are_not_held(province, casecast):
    outbreak = changed(JULY, f"{IN_JUNE} and disease == 'Malaria'", cases=lambda cases: 10 * cases)
    province.run(outbreak.query("month < '2023-06' or (month == '2023-06' and region != 'Kelby')"))
    province.run(outbreak)
    assert (len(province.mailed_months), province.notices) == (3, [])
    province.run(changed(export("2023-08"), "month == '2023-08'", cases=3), code=1)
    casecast("backtest", "-w", province.folder, "--origins", "2023-08")


def test_two_late_districts_of_three_are_told_of(province):
    assert_held(province, pd.concat([MAY, JUNE.query(f"{IN_JUNE} and region == 'Kelby'")]), "4 of 6 series")
    assert_goes_on(province, JUNE, JULY)


def test_a_late_case_of_cholera_is_not_well_until_a_bulletin_has_told_it(province):
    where = "month == '2023-03' and disease == 'Cholera' and region == 'Marsh'"
    province.run(changed(MAY, where, cases=2))
    assert "Cholera in Marsh: 2 case(s) in 2023-03" in province.status()
    june = changed(JUNE, where, cases=2)
    assert_held(province, changed(june, IN_JUNE, cases=lambda cases: cases // 5), "2 case(s) in 2023-03")
    province.run(june)
    assert province.status() == ""


def test_the_notice_gives_no_small_count_of_a_sensitive_disease(new_province):
    province = new_province
    province.settings = '[signals]\nalso_watch = ["HIV"]\n'
    cases = changed(JUNE, IN_JUNE, cases=lambda cases: cases // 5).replace("Cholera", "HIV")
    cases = changed(cases, f"{IN_JUNE} and disease == 'HIV' and region == 'Marsh'", cases=1)
    assert_held(province, cases, "HIV: a small count in 2023-06")
    assert "Marsh" not in province.notices[0] + province.mails(OPERATOR)[0]["Subject"]
