"""Months in which a stale or false message once led, or a real event was buried, through the command."""

import json

import numpy as np
import pandas as pd
import pytest

from tests.support.bulletins import newest_pdf, page_one, pdf_text
from tests.support.districts import JUNE, MAY, Department, text_of
from tests.support.workspaces import QUICK_FORECAST, case_table, make_workspace, query

pytestmark = pytest.mark.slow
OPERATOR = "operator@example.org"


@pytest.fixture
def issue(casecast, tmp_path):
    """Runs the month, and gives the mail's subject and text, and what the operator saw."""

    def run(cases, *options, settings=""):
        make_workspace(tmp_path, cases, settings=f"{settings}\n[bulletin]\npanels = 0")
        seen = casecast("run", "-w", tmp_path, *options).text
        record = max(tmp_path.glob("store/bulletins/*.json"), key=lambda path: path.stat().st_mtime_ns)
        mail = json.loads(record.read_text())
        return mail["subject"], mail["text"], " ".join(seen.split())

    return run


@pytest.fixture
def month(shared):
    return lambda name: pd.read_csv(shared / f"field/months/{name}.csv")


@pytest.mark.parametrize("declared", [True, False])
def test_a1_an_epidemic_in_half_the_provinces_is_a_national_one(issue, tmp_path, declared):
    junes, random = [4075, 16663, 2637, 7937, 2503, 4411, 8765], np.random.default_rng(0)
    counts = random.poisson(np.repeat(junes, 12)[5:] / 12, (12, 79))
    counts = np.pad(counts, ((0, 0), (0, 6)), "edge")[:, :85]
    counts[:, -1] = [1900] * 5 + [485] * 7
    counts[:, :-1:12] = np.array(junes) // 12
    tables = (case_table(own, region=f"P{number}", last="2025-06") for number, own in enumerate(counts))
    total = '[[totals]]\nregion = "Nation"\nsum_of = "all"' * declared
    subject, text, _ = issue(pd.concat(tables), settings=total)
    assert subject.startswith("Dengue is epidemic")
    assert "in 5 of 12 regions" in text
    if declared:
        columns = "level, reason, usual, usual_low, usual_high"
        [(*level, usual, low, high)] = query(
            tmp_path, f"select {columns} from alerts where region = 'Nation'"
        )
        assert level == ["epidemic", "widespread"]
        assert usual == pytest.approx(4411, abs=12)
        assert high < 10_000
        assert f"Usual range: {low:,.0f}–{high:,.0f} " in text


def test_a2_zeros_from_before_a_disease_was_notifiable_are_not_usual(issue, month, tmp_path):
    cases = month("newly_notifiable")
    subject, _, seen = issue(cases[cases["month"] <= "2025-03"])
    assert "nothing is on alert" in subject
    assert "usually none" not in pdf_text(newest_pdf(tmp_path))
    told = (
        "Reporting seems to have begun after months of zeros, so earlier months are not taken as usual: RSV"
    )
    assert f"{told} in A (2022-07)" in seen
    assert told not in issue(cases)[2]


def test_a3_last_winters_epidemic_does_not_lead_the_summer(issue, month, tmp_path):
    cases = month("stale_year")
    subjects = []
    for last in "2025-05", "2025-06", "2025-07", "2025-08":
        subject, text, _ = issue(cases, "--month", last)
        subjects.append(subject)
    # July's 110 cases are themselves above their range.
    assert ["nothing is on alert" in one for one in subjects] == [True, True, False, True]
    assert "No alerts, but more cases than usual" in subjects[2]
    assert "High, but no alert: The highest month on record: Listeriosis in A (14 cases)" in text
    assert query(tmp_path, "select disease from alerts where month = '2025-08-01' and rank = 1") == [
        ("Listeriosis",)
    ]


def test_a4_size_counts(issue, month):
    influenza = month("deaths_title")
    where = {"region": "A", "last": "2023-07"}
    dengue = case_table([*[100] * 78, 2900], **where)
    deadly = case_table([300] * 79, disease="Tuberculosis", **where).assign(deaths=[*[23] * 78, 44])
    subject, text, _ = issue(pd.concat([influenza, dengue, deadly]))
    assert subject.startswith("Influenza is epidemic, but falling")
    assert "2. Dengue is epidemic, and rising" in text
    assert "3. Tuberculosis is causing more deaths than usual" in text


def test_a5_two_pneumonias_are_no_alert_and_ten_are(issue, tmp_path):
    past = np.tile([0, 0, 0, 1, 0, 0, 0], 10)
    counts = {f"D{number}": 1 + number % 2 for number in range(8)} | {"Olmos": 10}
    issue(pd.concat(case_table([*past, n], region=name, disease="Pneumonia") for name, n in counts.items()))
    assert query(tmp_path, "select region, rank from alerts where level <> 'normal'") == [("Olmos", 1)]


def test_a5_ten_children_of_one_district_come_before_the_single_cases_of_others(casecast, shared, tmp_path):
    (tmp_path / "casecast.toml").write_text(f"""
        [[sources]]
        name = "cases"
        kind = "cases"
        path = "{shared / "data/lambayeque_weekly.csv.gz"}"
        disease = "Pneumonia"
        sum_over = ["sub_reg_nt"]
        step = "week"
        weeks = "mmwr"
        columns = {{ date = "semana", year = "anio", region = "distrito", cases = "neumonias_men5" }}
        {QUICK_FORECAST}
        """)
    for stage in "ingest", "forecast", "publish":
        casecast(stage, "-w", tmp_path, *["--month", "2023-04"] * (stage == "forecast"))
    on_alert = "select region, cases from alerts where level in ('alert', 'epidemic') order by rank"
    assert query(tmp_path, on_alert) == [("LAMBAYEQUE", 10), ("ILLIMO", 6)]


def test_a6_seven_cases_of_measles_get_a_key_message(issue, shared):
    cases = pd.read_csv(shared / "data/new_south_wales.csv").rename(columns={"state": "region"})
    _, text, _ = issue(cases, "--month", "2024-02")
    assert {"Measles", "Cryptosporidiosis"} <= {
        line[3:].split(" is ")[0] for line in text.splitlines() if line[:3] in ("1. ", "2. ", "3. ")
    }


def test_a7_a_disease_that_is_reported_for_the_first_time_leads(issue, month):
    assert issue(month("new_disease"))[0].startswith("Mpox is reported for the first time")


def test_a8_counts_that_are_filled_in_years_later_go_to_the_operator(tmp_path, casecast, inbox):
    office = Department(
        tmp_path / "office", inbox, casecast, settings=f'[schedule]\noperator = ["{OPERATOR}"]'
    )
    office.counts["Kelby", "Cholera", "2021-07"] = np.nan
    office.run(MAY)
    office.counts["Kelby", "Cholera", "2021-07"] = 4
    mail = office.run(JUNE)
    assert "nothing is on alert" in mail
    assert "Late report" not in mail + page_one(office.folder)
    assert "Cholera in Kelby: 4 case(s) in 2021-07" in text_of(office.last_mail(OPERATOR))
    office.run(JUNE)
    assert [to for to, _ in inbox.received].count(OPERATOR) == 1


def test_a9_a_quiet_august_is_no_disruption(issue):
    levels = {
        "Campylobacteriosis": 300,
        "Salmonellosis": 90,
        "Norovirus": 60,
        "Pertussis": 40,
        "Chickenpox": 30,
    }
    random, tables = np.random.default_rng(1), []
    for name, level in levels.items():
        # The year has been mild, and August is a third below the years before.
        counts = level * np.r_[random.lognormal(0, 0.25, 48), random.lognormal(-0.2, 0.2, 12), 0.65]
        tables.append(case_table(counts.round(), disease=name, last="2025-08"))
    assert "nothing is on alert" in issue(pd.concat(tables))[0]


def test_a10_the_notice_of_a_held_month_tells_of_deaths(casecast, tmp_path):
    def export(last, malaria, deaths):
        meningitis = case_table([40] * 48, disease="Meningitis").assign(deaths=[*[0, 1] * 23, 0, deaths])
        cases = pd.concat([meningitis, case_table([*[900] * 47, malaria], disease="Malaria")])
        return make_workspace(tmp_path, cases[cases["month"] <= last])

    casecast("run", "-w", export("2023-11", 900, 0))
    notice = casecast("run", "-w", export("2023-12", 20, 25), code=1).text
    assert "Meningitis in North: 25 death(s) in 2023-12; about 1 would be usual." in " ".join(notice.split())
