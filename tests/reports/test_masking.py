import io
import re
from dataclasses import fields, make_dataclass, replace

import numpy as np
import pandas as pd
import pytest

from forecasting.alerts.late import LateSignal, ToldAlert
from forecasting.alerts.levels import Level, levels_of
from forecasting.alerts.settings import SignalSettings
from forecasting.alerts.table import alert_table
from forecasting.data.panel import Panel, Series
from forecasting.data.snapshot import Snapshot
from reports.errors import ReportError
from reports.masking.audience import seen_by
from reports.settings import Audience, BulletinSettings
from tests.support.alerts import panel_from
from tests.support.bulletins import (
    MONTH,
    alert,
    assessed,
    draft_of,
    facts_from,
    forecast,
    make_facts,
    page_text,
    pdf_text,
    steady,
)
from tests.support.districts import APRIL, JULY, JUNE, MAY, Department, text_of, usual
from tests.support.files import archive_of
from tests.support.mail import smtp_server
from tests.support.workspaces import case_table
from warehouse.results.editions import Backlog, Facts

TOTALS = {"West": ["A", "B"], "Province": ["A", "B", "C", "D"]}


def hiv(*last, level=0, region="North", disease="HIV"):
    return case_table([level] * (30 - len(last)) + list(last), disease=disease, region=region)


def with_totals(table, totals):
    sums = (
        table[table["region"].isin(parts)]
        .groupby(["disease", "month"])
        .sum()
        .assign(region=name)
        .reset_index()
        for name, parts in totals.items()
    )
    return pd.concat([table, *sums]), [{"region": name, "sum_of": parts} for name, parts in totals.items()]


def csv_of(draft):
    return pd.read_csv(io.BytesIO(draft.csv))


@pytest.mark.parametrize(
    ("settings", "audience", "shown"),
    [
        ({}, {}, ["Leprosy"]),
        ({}, {"internal": True}, ["D7", "HIV", "Leprosy"]),
        ({"sensitive": []}, {}, ["D7", "HIV", "Leprosy"]),
        ({"sensitive": ["leprosy"]}, {}, ["D7", "HIV"]),
        ({"not_sensitive": ["d7", "HIV"]}, {}, ["D7", "Leprosy"]),
        ({"not_sensitive": ["D*"]}, {}, ["Leprosy"]),
        ({"not_sensitive": ["D7"], "also_sensitive": ["leprosy"]}, {}, ["D7"]),
        ({"not_sensitive": ["D7"], "names": {"zh": {"D7": "艾滋病"}}}, {}, ["Leprosy"]),
        ({"names": {"zh": {"D7": "麻疹"}}}, {}, ["D7", "Leprosy"]),
    ],
)
def test_the_settings_say_what_is_masked_and_for_whom(settings, audience, shown):
    facts = make_facts(*(hiv(3, disease=name) for name in ("D7", "HIV", "Leprosy")))
    assert (
        list(csv_of(draft_of(facts, settings=settings, **audience)).query("cases == 3")["disease"]) == shown
    )


@pytest.mark.parametrize(
    ("counts", "totals", "where"),
    [
        ([2, 9, 0, 30], TOTALS, "It is within West, which had 9+ cases."),
        ([2, 1, 0, 30], TOTALS, "It is within Province, which had 30+ cases."),
        ([2, 1, 3, 1], {}, "All regions together had 5+ cases."),
        ([2, 1, 0, 0], TOTALS, "Small counts and their places are withheld"),
    ],
)
def test_a_signal_is_told_for_the_smallest_area_with_five_cases(counts, totals, where):
    table = pd.concat(hiv(count, region=name) for name, count in zip("ABCD", counts, strict=True))
    table, declared = with_totals(table, totals)
    draft = draft_of(make_facts(table, totals=declared, alerts=[alert("HIV", "long_absent", region="A")]))
    assert f"HIV: an alert in December 2023. {where}" in draft.text
    assert "nothing is on alert" not in draft.text
    assert "HIV in A" not in page_text(draft)
    assert "A" not in set(csv_of(draft)["region"])
    total = csv_of(draft).query("summed")["cases"].sum()
    assert re.findall(r"Cases, Dec 2023 (\S+)", page_text(draft)) == ([f"{total:.0f}+"] if total else [])


def test_a_total_hides_the_small_count_of_its_part():
    table, declared = with_totals(pd.concat([hiv(2, region="A"), hiv(130, region="B")]), {"West": ["A", "B"]})
    draft = draft_of(make_facts(table, totals=declared), regions=["West"])
    assert "December had 130+ cases" in page_text(draft)
    assert csv_of(draft).dropna(subset="cases").set_index("region")["cases"].to_dict() == {
        "B": 130,
        "West": 130,
    }


def total_beside(masked, printed):
    """West's true level, and the facts that readers get, if A has a masked count."""
    parts = pd.concat([hiv(masked, level=2, region="A"), hiv(printed, level=20, region="B")])
    table, declared = with_totals(parts, {"West": ["A", "B"]})
    facts = make_facts(table, totals=declared)
    alerts = alert_table(levels_of(facts.snapshot, SignalSettings())).assign(probable=False, threshold=np.nan)
    visible = seen_by(replace(facts, alerts=alerts), Audience(name="Office"), BulletinSettings())
    return alerts.set_index("region").loc["West", "level"], visible


def test_the_level_of_a_total_is_the_same_whatever_its_masked_count():
    crossed = 0
    for printed in range(26, 46, 3):
        true, shown = set(), set()
        for masked in 0, 4:
            level, visible = total_beside(masked, printed)
            west = visible.alerts.set_index("region").loc["West"]
            told = west["level"] == "alert" or ("West", "HIV") in [one.series for one in visible.mask.signals]
            assert told == (level == "alert")
            true.add(level)
            shown.add((west["level"], *west["levels"]))
        assert len(shown) == 1
        crossed += len(true) > 1
    assert crossed


def test_a_large_total_keeps_a_forecast_too_coarse_to_show_its_small_part():
    parts = pd.concat([hiv(2, region="A"), hiv(level=130, region="B")])
    table, declared = with_totals(parts, {"West": ["A", "B"]})
    thresholds = [("A", "HIV", MONTH + 1, "threshold", 2, 0.5)]
    rows = [*forecast("HIV", [2], region="A"), *forecast("HIV", [133], region="West")]
    facts = make_facts(table, totals=declared, forecasts=rows, thresholds=thresholds)
    visible = seen_by(facts, Audience(name="Office"), BulletinSettings())
    assert visible.forecasts[["region", "median"]].to_numpy().tolist() == [["West", 130]]
    assert visible.thresholds.empty


def test_the_sum_of_two_masked_counts_is_under_nine():
    assert "Nov 2023 <9" in page_text(draft_of(make_facts(hiv(4, 20), hiv(4, 20, region="South"))))


def test_late_reports_and_revisions_are_masked_too():
    def districts(north, south):
        return hiv(north, 8, level=8), hiv(south, 8, level=8, region="South")

    facts = make_facts(
        *districts(3, 40), revisions=[("North", "HIV", MONTH - 1, 1, 3), ("South", "HIV", MONTH - 1, 2, 40)]
    )
    late = LateSignal(Series("North", "HIV"), MONTH - 1, "threshold", 3, 1.0, True)
    backlog = Backlog((late,), {}, make_facts(*districts(1, 2)).snapshot, (MONTH - 1,))
    draft = draft_of(replace(facts, backlog=backlog))
    assert "HIV: late report of an alert in November 2023. All regions together had 40+ cases." in draft.text
    assert "HIV in South, November 2023: was <5, is now 40." in draft.text
    assert "1 count has been revised." in page_text(draft)
    assert "North, November" not in page_text(draft)
    assert "late_report" not in set(csv_of(draft)["type"])


@pytest.mark.parametrize(("reason", "named"), [("deaths", False), ("above_usual", True)])
def test_an_alert_of_a_masked_count_is_not_named_when_it_ends_or_is_withdrawn(reason, named):
    facts = assessed(panel_from(steady("HIV").assign(deaths=3)), MONTH)
    told = dict.fromkeys(facts.snapshot.rows, ToldAlert(Level.ALERT, reason))
    backlog = Backlog((), told, facts.snapshot, corrected=facts.snapshot, corrected_alerts=told)
    text = draft_of(replace(facts, backlog=backlog)).text
    assert ["No longer on alert" in text, "alert is withdrawn" in text] == [named, named]


def test_a_series_that_is_wholly_gone_is_no_revision_and_shows_no_count():
    facts = make_facts(hiv(level=40, disease="Flu"), revisions=[("North", "HIV", MONTH - 1, 3, np.nan)])
    assert "revised." not in page_text(draft_of(facts))
    assert "HIV" not in page_text(draft_of(facts))


def test_small_deaths_are_masked_beside_large_counts_of_cases():
    one, other = (draft_of(make_facts(hiv(level=40).assign(deaths=deaths))) for deaths in (0, 3))
    assert one == other
    assert "December had 40 cases" in page_text(one)


def test_large_counts_of_a_sensitive_disease_are_printed_as_any_others():
    facts = make_facts(hiv(90, level=40), alerts=[alert("HIV")], forecasts=forecast("HIV", [47]))
    assert draft_of(facts, settings={"panels": 1}) == draft_of(facts, settings={"panels": 1}, internal=True)


def test_a_masked_past_is_neither_taken_for_zero_nor_for_missing():
    facts = make_facts(
        hiv(3, 0, 2, 12),
        alerts=[alert("HIV", "long_absent", episode="continuing", high_year=True, chance_next=0.4)],
        forecasts=forecast("HIV", [2]),
    )
    text = page_text(draft_of(facts, settings={"panels": 1}))
    assert "Cases, Dec 2023 12 Nov 2023 <5 Dec 2022 <5 Year to date 12+" in text
    assert "December had 12 cases. The forecast is withheld" in text
    assert not re.search("first since|usually none|With only|No forecast|high year", text)


@pytest.mark.parametrize("kind", [Facts, Backlog, Snapshot, Panel])
def test_a_new_field_that_is_not_declared_safe_stops_the_bulletin(kind):
    def grown(part):
        wider = make_dataclass("Wider", [("by_age", int, 2)], bases=(kind,), frozen=True)
        return (
            wider(**{one.name: getattr(part, one.name) for one in fields(part)})
            if type(part) is kind
            else part
        )

    facts = make_facts(hiv(2))
    snapshot = grown(replace(facts.snapshot, panel=grown(facts.snapshot.panel)))
    with pytest.raises(ReportError, match="by_age is neither masked nor declared"):
        draft_of(grown(replace(facts, snapshot=snapshot, backlog=grown(facts.backlog))))


def test_a_new_column_does_not_pass_the_mask():
    facts = make_facts(hiv(9), alerts=[alert("HIV")])
    wider = replace(facts, alerts=facts.alerts.assign(last_month=2))
    assert set(seen_by(wider, Audience(name="Office"), BulletinSettings()).alerts) == set(facts.alerts)


def test_an_unrecognised_total_masks_its_remainder_and_not_its_parts():
    parts = hiv(3, disease="Hepatitis A"), hiv(20, disease="Hepatitis E"), hiv(25, disease="Hepatitis")
    facts = make_facts(*parts, totals=[{"disease": "Hepatitis", "sum_of": ["Hepatitis A", "Hepatitis E"]}])
    rows = csv_of(draft_of(facts)).query("type == 'observed'")
    assert rows.set_index("disease")["cases"].to_dict() == {
        "Hepatitis": 23,
        "Hepatitis A": 3,
        "Hepatitis E": 20,
    }


def test_small_counts_that_are_merged_stay_masked_though_they_add_up_to_five():
    table = pd.concat([hiv(4, 20, region="A"), hiv(4, 20, region="B")])
    snapshot = archive_of(table, rename={"regions": {"B": "A"}}).latest(MONTH).alone()
    assert "Nov 2023 <9" in page_text(draft_of(facts_from(snapshot)))


@pytest.fixture
def office(tmp_path, casecast):
    with smtp_server() as inbox:
        yield Department(tmp_path / "office", inbox, casecast, usual(Malaria=200, HIV=0), bulletin="")


@pytest.mark.slow
def test_one_case_in_a_small_district_is_not_identifiable_in_any_month(office):
    office.audience = '[[audiences]]\nname = "Clinic"\nto = ["clinic@example.org"]\ninternal = true\n'
    office.settings = '[signals]\nalso_watch = ["HIV"]'
    office.run(MAY)
    office.counts["Norwick", "HIV", JUNE] = 1
    for month, told, inside in (
        (JUNE, "HIV: an alert in June 2024.", "HIV in Norwick: 1 case"),
        (JULY, "HIV: late report of an alert in April 2024.", "HIV in Kelby: 3 cases in April 2024"),
    ):
        mail = office.run(month)
        assert told in mail
        assert inside in text_of(office.last_mail("clinic@example.org"))
        pdf, html = pdf_text(office.attached("application/pdf")), office.last_mail().get_body(["html"])
        assert told in pdf
        assert "HIV in" not in mail + pdf + html.get_content() + office.last_mail()["Subject"]
        malaria = office.counts.loc[:, "Malaria", month].sum()
        assert re.search(rf"Malaria \w+ {malaria} ", pdf)
        rows = pd.read_csv(office.attached("text/csv")).query("disease == 'HIV'")
        assert list(rows["type"]) == ["masked", "masked_signal"]
        assert rows[["region", "cases", "median"]].isna().all(axis=None)
        office.counts["Kelby", "HIV", APRIL] = 3


@pytest.mark.slow
def test_a_bulletin_written_without_a_mask_is_not_mailed_once_it_needs_one(office, casecast):
    office.audience = "internal = true\nneeds_approval = true"
    office.run(MAY)
    office.audience = ""
    assert "no bulletin is written" in casecast("send", "-w", office.export(MAY), code=1).err
    assert office.inbox.received == []
