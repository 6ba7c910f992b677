"""Several months through the command, with a real mail server."""

import shutil
import tarfile

import duckdb
import numpy as np
import pandas as pd
import pytest

from casecast.stages.monthly import run_month
from casecast.workspace import Workspace
from tests.support import released
from tests.support.bulletins import page_one, pdf_pages
from tests.support.districts import (
    APRIL,
    AUGUST,
    JULY,
    JUNE,
    MAY,
    READER,
    SECOND_SOURCE,
    SEPTEMBER,
    Department,
    text_of,
    up_to,
    usual,
)
from tests.support.history import SAMPLES
from tests.support.mail import smtp_server
from tests.support.workspaces import query

pytestmark = pytest.mark.slow


@pytest.fixture
def office(tmp_path, casecast, inbox):
    return Department(tmp_path / "office", inbox, casecast)


@pytest.fixture(scope="module")
def may(tmp_path_factory):
    with smtp_server() as inbox:
        office = Department(tmp_path_factory.mktemp("may"), inbox, None)
        run_month(Workspace.open(office.export(MAY)))
    assert "nothing is on alert" in text_of(office.last_mail())
    return office.folder


@pytest.fixture
def after_may(office, may):
    """The office has mailed a quiet May."""
    shutil.copytree(may, office.folder)


def test_cases_added_to_an_earlier_month_are_announced_once(office, after_may):
    office.counts["Kelby", "Cholera", APRIL] = 2
    mail = office.run(JUNE)
    told = "Cholera in Kelby: 2 cases in April 2024 (every case matters)."
    assert f"1. Late report of an alert: Cholera in Kelby {told}" in mail
    assert "nothing is on alert" not in mail
    assert told in pdf_pages(office.attached("application/pdf"))[0]
    rows = pd.read_csv(office.attached("text/csv")).query("type == 'late_report'")
    assert rows[["region", "month", "cases", "summed"]].to_numpy().tolist() == [["Kelby", APRIL, 2, False]]

    files = sorted(office.folder.glob("bulletins/*/*"))
    assert office.run(JUNE) == ""
    assert sorted(office.folder.glob("bulletins/*/*")) == files
    assert query(office.folder, "select region, cases, audience from late_reports") == [
        ("Kelby", 2, "Province")
    ]

    office.counts["Kelby", "Cholera", APRIL] = 1
    assert "Cholera" not in office.run(JULY)
    office.counts["Kelby", "Cholera", APRIL] = 2
    assert "Cholera" not in office.run(AUGUST)
    office.counts["Kelby", "Cholera", APRIL] = 9
    assert "Cholera in Kelby: 9 cases in April" in office.run(SEPTEMBER)


def test_a_late_districts_case_is_announced_and_only_what_was_announced_ends(office, after_may):
    office.counts.loc["Norwick", :, JUNE] = np.nan
    office.counts["Kelby", "Cholera", JUNE] = 3
    assert "1. Cholera in Kelby: " in office.run(JUNE)
    office.counts.loc["Norwick", :, JUNE] = [1, 200]
    mail = office.run(JULY)
    assert "Cholera in Norwick: 1 case in June 2024" in mail
    assert "Cholera in Kelby:" not in mail
    assert "No longer on alert: Cholera in Kelby." in page_one(office.folder)
    assert "Cholera" not in office.run(AUGUST)


def test_a_source_that_was_behind_brings_its_signal_later(office):
    laboratory = usual(Typhoid=50)
    laboratory["Marlow", "Typhoid", JUNE] = 400
    office.settings = SECOND_SOURCE
    office.export(MAY)
    up_to(MAY, laboratory).to_csv(office.folder / "laboratory.csv", index=False)
    office.run(MAY)
    assert office.run(JUNE, code=1) == ""
    doubt = "Issued in spite of doubts about the data. A source of cases has not sent this month yet"
    assert doubt in office.run(JUNE, "--accept")
    assert doubt in pdf_pages(office.attached("application/pdf"))[0]
    for month, told in (JULY, True), (AUGUST, False):
        up_to(month, laboratory).to_csv(office.folder / "laboratory.csv", index=False)
        mail = office.run(month)
        assert ("Typhoid in Marlow: 400 cases in June 2024" in mail) == told
        assert "doubts" not in mail


def test_a_held_month_that_is_overtaken_loses_no_signal(office, after_may):
    whole = office.counts.copy()
    office.counts.loc[:, "Malaria", JUNE] = 40
    whole["Kelby", "Cholera", JUNE] = office.counts["Kelby", "Cholera", JUNE] = 2
    assert office.run(JUNE, code=1) == ""
    office.counts = whole
    assert "Cholera in Kelby: 2 cases in June 2024" in office.run(JULY)


def test_a_correction_with_the_whole_month_drops_the_doubt(office, after_may):
    whole = office.counts.copy()
    office.counts.loc[:, "Malaria", JUNE] = 40
    assert "far below what was expected" in office.run(JUNE, "--accept")
    office.settings = "[signals]\nalpha = 0.02"
    assert "far below what was expected" in office.run(JUNE, "--correct", "--mail-correction")
    office.counts = whole
    mail = office.run(JUNE, "--correct", "--mail-correction")
    assert "version 3" in mail
    assert "doubts" not in mail


def test_an_alert_that_a_correction_took_back_does_not_end_and_may_come_again(office, after_may):
    office.counts["Kelby", "Cholera", JUNE] = 3
    assert "1. Cholera in Kelby: " in office.run(JUNE)
    office.counts["Kelby", "Cholera", JUNE] = 0
    assert "nothing is on alert" in office.run(JUNE, "--correct", "--mail-correction")
    office.run(JULY)
    assert "No longer on alert" not in page_one(office.folder)
    office.counts["Kelby", "Cholera", JUNE] = 3
    assert "Cholera in Kelby: 3 cases in June 2024" in office.run(AUGUST)


def test_still_is_said_only_of_the_level_that_the_readers_last_read(office, after_may):
    for month, cases, told in (
        (JUNE, 600, "Malaria is epidemic"),
        (JULY, 300, "Malaria is still on alert"),
        (AUGUST, 520, "Malaria is epidemic"),
        (SEPTEMBER, 520, "Malaria is still epidemic"),
    ):
        office.counts["Kelby", "Malaria", month] = cases
        assert f"1. {told} in Kelby" in office.run(month)
    assert query(office.folder, "select count(*) from alerts where episode = 'continuing'") == [(3,)]


def test_history_is_no_news_but_a_month_that_was_passed_over_is(office):
    for month in APRIL, MAY, JUNE, JULY:
        office.counts["Kelby", "Cholera", month] = 7 * (month != MAY)
    assert "nothing is on alert" in office.run(MAY)
    assert "No longer on alert" not in page_one(office.folder)
    mail = office.run(JULY)
    assert "Late report of an alert: Cholera in Kelby Cholera in Kelby: 7 cases in June 2024" in mail
    assert "Every case of this disease raises an alert." in page_one(office.folder)


def test_a_first_month_that_was_loaded_and_never_issued_is_no_history(office):
    office.counts["Kelby", "Cholera", APRIL] = office.counts["Marlow", "Cholera", MAY] = 2
    office.casecast("ingest", "-w", office.export(MAY))
    mail = office.run(JUNE)
    assert "Cholera in Marlow: 2 cases in May 2024" in mail
    assert "Kelby: 2" not in mail


def test_each_audience_hears_what_did_not_reach_it(office):
    office.audience = '[[audiences]]\nname = "Ministry"\nto = ["ministry@example.org"]\n'
    office.run(APRIL)
    office.counts["Kelby", "Cholera", MAY] = 2
    office.inbox.refused = {READER}
    office.run(MAY, code=1)
    office.inbox.refused = set()
    office.audience += '[[audiences]]\nname = "Newcomer"\nto = ["new@example.org"]\n'
    assert "Cholera in Kelby: 2 cases in May 2024" in office.run(JUNE)
    for reader, ended in (READER, False), ("ministry@example.org", True), ("new@example.org", False):
        assert ("Late report" in text_of(office.last_mail(reader))) == (reader == READER)
        assert ("No longer on alert" in pdf_pages(office.attached("application/pdf", reader))[0]) == ended


def test_an_audience_hears_of_late_signals_in_its_own_regions_only(office, after_may):
    office.audience = 'regions = ["Kelby"]'
    office.counts["Kelby", "Cholera", APRIL] = office.counts["Marlow", "Cholera", APRIL] = 2
    mail = office.run(JUNE)
    assert "Cholera: 2 cases in April 2024" in mail
    assert "Marlow" not in mail + office.attached("text/csv").read_text() + page_one(office.folder)


@pytest.mark.parametrize("mailed", [False, True])
def test_a_correction_counts_as_told_only_if_it_was_mailed(office, after_may, mailed):
    before = office.counts["Kelby", "Malaria", MAY]
    office.counts["Kelby", "Malaria", MAY] = 900
    office.run(MAY, "--correct", *["--mail-correction"] * mailed)
    mail = office.run(JUNE)
    changed = f"Earlier figures have changed. Malaria in Kelby, May 2024: was {before}, is now 900."
    assert ("Malaria in Kelby: 900 cases in May 2024" in mail) != mailed
    assert (changed in mail) != mailed
    assert (changed in page_one(office.folder)) != mailed
    office.counts["Kelby", "Malaria", MAY] = 910
    assert "May 2024" not in office.run(JULY)


def test_without_a_mail_server_the_written_bulletin_is_what_was_told(office, casecast):
    office.counts["Kelby", "Cholera", MAY] = 2
    for month, late in (MAY, 0), (JUNE, 1), (JULY, 0):
        settings = office.export(month) / "casecast.toml"
        settings.write_text(settings.read_text().split("[mail]")[0])
        casecast("run", "-w", office.folder)
        assert page_one(office.folder).count("Late report of an alert: Cholera in Marlow") == late
        assert page_one(office.folder).count("Late report") == late
        office.counts["Marlow", "Cholera", APRIL] = 1


def test_what_bulletins_without_late_reports_let_pass_is_made_up_for(office, after_may):
    office.counts["Kelby", "Cholera", APRIL] = office.counts["Marlow", "Cholera", JUNE] = 2
    office.run(JUNE)
    with duckdb.connect(office.folder / "store/store.duckdb") as store:  # as schema 1 leaves it
        store.execute("delete from history.bulletins; delete from history.late_reports")
    assert "Late report of an alert: Cholera in Kelby Cholera in Kelby: 2 cases in April" in office.run(JULY)


def test_an_upgraded_workspace_tells_a_late_signal_in_its_first_mail_and_repeats_none(office, casecast):
    with tarfile.open(SAMPLES / "workspace-fb59977.tar.xz") as archive:
        archive.extractall(office.folder, filter="data")
    for month in released.MONTHS[1:]:
        released.write(office.folder, month, office.inbox.port)
        cases = pd.read_csv(office.folder / "cases.csv")
        cases.loc[(cases["month"] == "2023-09") & cases["region"].isin(["Upper", "Province"]), "cases"] += 900
        cases.to_csv(office.folder / "cases.csv", index=False)
        casecast("run", "-w", office.folder)
    assert len(office.inbox.received) == 3
    mail = text_of(office.last_mail())
    assert "Late report of an alert: Dengue in Upper" in mail
    assert query(office.folder, "select distinct month::varchar from late_reports") == [("2023-09-01",)]
