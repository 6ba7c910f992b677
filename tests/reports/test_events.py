"""The story by disease: its order, its spread, and what has changed since the last bulletin."""

import io
from dataclasses import replace

import pandas as pd
import pytest

from forecasting.alerts.late import LateSignal
from forecasting.data.panel import Series
from reports.render.pdf import render_pdf
from tests.support.alerts import panel_from
from tests.support.bulletins import (
    MONTH,
    alert,
    assessed,
    draft_of,
    forecast,
    headings,
    make_facts,
    page_text,
    pdf_pages,
    steady,
)
from warehouse.results.editions import Backlog

REGIONS = [f"R{number:02}" for number in range(12)]


def month_of(*tables, **rows):
    facts = assessed(panel_from(pd.concat(tables)), MONTH)
    return replace(facts, **{name: getattr(make_facts(steady("X"), **rows), name) for name in rows})


def subjects(draft):
    return [heading.split(":")[0] for heading in headings(draft)]


def test_an_epidemic_in_many_regions_is_one_message_from_the_total_down():
    risen = (steady("dengue", 200, 400 + 100 * n, region=region) for n, region in enumerate(REGIONS[:4]))
    draft = draft_of(month_of(*risen, *(steady("dengue", region=region) for region in REGIONS[4:6])))
    assert headings(draft)[0] == "Dengue: epidemic, and rising"
    assert (
        "In all regions, 2,400 cases in December, up from 1,000 in November. Usual for December: 497–722. "
        "This passes the record of 1,000, set in November 2023."
    ) in draft.text
    assert (
        "On alert in 4 of 6 regions, led by R03 (700; usually 79–123), R02 (600; usually 79–123) and"
        in draft.text
    )
    assert "Verify first: whether testing or the case definition has changed." in draft.text
    assert draft.subject == "Dengue: epidemic, and rising | Disease bulletin, December 2023"
    assert "far out of line" not in page_text(draft)


def test_a_rising_epidemic_leads_a_larger_falling_one_and_a_watched_case():
    facts = month_of(
        steady("Pertussis", 30_000, 9000), steady("Cholera", 1, level=0), steady("Influenza", 500, 2000)
    )
    assert subjects(draft_of(facts))[0] == "Influenza"
    assert subjects(draft_of(facts))[1:3] == ["Cholera", "Continuing alerts"]


def test_a_watched_case_keeps_its_place_among_many_epidemics():
    epidemics = (steady(f"D{number}", 2000, 9000 + 1000 * number) for number in range(8))
    draft = draft_of(month_of(*epidemics, steady("Cholera", 1, level=0)))
    assert subjects(draft)[:2] == ["D7", "D6"]
    assert "Cholera" in subjects(draft)
    assert "D0 (9,000 cases; epidemic, and rising)" in draft.text.split("Also:")[1]


def test_a_small_signal_that_is_fading_gets_no_message_beside_an_epidemic():
    draft = draft_of(month_of(steady("Dengue", 500, 2000), steady("Chickenpox", 160, 64, level=20)))
    assert "Chickenpox" not in subjects(draft)
    assert "Continuing alerts\nChickenpox (64 cases; on alert, but falling" in draft.text


def test_a_rise_too_small_for_any_regions_signal_is_told_from_the_sum():
    draft = draft_of(month_of(*(steady("Mumps", 6, level=4, region=region) for region in REGIONS)))
    assert headings(draft)[0] == "Mumps: on alert, and rising"
    assert "No alerts" not in draft.text


def test_the_csv_gives_each_signals_rank_reason_and_usual_range():
    draft = draft_of(month_of(steady("Cholera", 1, level=0), steady("Dengue", 500, 2000), steady("Mumps")))
    rows = pd.read_csv(io.BytesIO(draft.csv)).dropna(subset="rank").set_index("disease")
    assert rows["rank"].to_dict() == {"Dengue": 1, "Cholera": 2}
    assert rows.at["Dengue", "reason"] == "Above the usual range"
    assert list(rows.loc["Dengue", ["usual_low", "usual_high"]]) == [79, 123]
    assert rows["level"].to_dict() == {"Dengue": "epidemic", "Cholera": "alert"}
    assert "Laboratory" in rows.at["Cholera", "verify_first"]


def test_readers_learn_what_is_new_growing_and_over():
    courses = {"New": (100, 400), "Growing": (300, 900), "Same": (400, 410), "Over": (400, 100)}
    facts = month_of(*(steady("X", *last, region=region) for region, last in courses.items()))
    known = frozenset(Series(region, "X") for region in ("Growing", "Same", "Over"))
    text = page_text(draft_of(replace(facts, backlog=Backlog((), known, facts.snapshot))))
    assert (
        "Since the last bulletin New alerts: X in New. Growing: X in Growing. No longer on alert: X in Over."
    ) in text


@pytest.mark.parametrize(("missed", "arrows"), [(0, 11), (6, 0)])
def test_no_arrow_points_against_a_run_of_misses(missed, arrows):
    rows = [
        row
        for number, region in enumerate(REGIONS[1:])
        for row in (
            *forecast("X", [40 if number < missed else 100], region=region, origin=MONTH - 1),
            *forecast("X", [50], region=region),
        )
    ]
    draft = draft_of(make_facts(*(steady("X", region=region) for region in REGIONS), forecasts=rows))
    assert draft.pages.count("M0,1 5,10 10,1z") == arrows
    told = "X: too low. 6 of 11 counts were above the likely range, and 0 below."
    assert (told in page_text(draft)) == bool(missed)


def test_a_forecast_that_moved_and_a_large_miss_are_told():
    quiet = [row for back in range(2, 13) for row in forecast("X", [6], origin=MONTH - back)]
    rows = [*quiet, *forecast("X", [6, 7], origin=MONTH - 1), *forecast("X", [120])]
    text = page_text(draft_of(make_facts(steady("X", 141, level=6), forecasts=rows), settings={"panels": 1}))
    assert "X: the forecast for January was 7, and is now 120." in text
    assert "The forecast for December was 6 (likely 4–8), and the count is 141." in text
    assert "typical miss" not in text


def test_a_threshold_that_is_already_passed_is_no_prospect():
    passed = [("North", "X", MONTH + 1, "threshold", 2890, 0.95)]
    facts = make_facts(steady("X", 8435), forecasts=forecast("X", [9000]), thresholds=passed)
    assert "chance of passing" not in draft_of(facts).text


@pytest.mark.slow
@pytest.mark.parametrize("language", ["en", "es", "fr", "pt", "zh"])
def test_a_crowded_page_one_is_still_one_page(tmp_path, language):
    tables, signals, rows = [], [], []
    for number in range(9):
        for region in (f"Northern Lakeside District {letter}" for letter in "ABCDE"):
            disease = f"Acute haemorrhagic fever of type {number}"
            tables.append(steady(disease, 20_000, 90_000, region=region).assign(deaths=1200))
            signals.append(alert(disease, region=region, episode=["new", "growing"][number % 2]))
            rows += forecast(disease, [100, 100], region=region, origin=MONTH - 1)
            rows += forecast(disease, [99_000], region=region)
    facts = replace(make_facts(*tables, alerts=signals, forecasts=rows), doubts={"missing", "names"})
    draft = draft_of(facts, language=language)
    front = draft.pages.split('<section class="together">')[0]
    assert 'class="changes"' in front
    (tmp_path / "front.pdf").write_bytes(render_pdf(front))
    assert len(pdf_pages(tmp_path / "front.pdf")) == 1


def test_an_event_that_reaches_one_more_region_is_not_called_new():
    tables = [steady("X", 900, 900, region=region) for region in ("North", "South")]
    signals = [alert("X", episode="continuing"), alert("X", region="South")]
    table = page_text(draft_of(make_facts(*tables, alerts=signals))).split("All diseases")[1]
    assert table.split("(likely range)")[1].split()[:2] == ["X", "Continuing"]


def test_a_chart_marks_a_month_that_lacks_its_count():
    for last_month, marked in (None, True), (60, False):
        draft = draft_of(make_facts(steady("X", last_month, 100)), settings={"panels": 1})
        assert ('<i class="gap">' in draft.pages) == marked


def test_a_sum_says_which_regions_it_has():
    tables = [steady("X", 900, region=name) for name in "AB"] + [steady("X", None, region="C")]
    facts = make_facts(*tables, alerts=[alert("X", region=name) for name in "AB"])
    draft = draft_of(facts)
    assert "In the 2 of 3 regions that have reported, 1,800 cases in December, up from 200" in draft.text
    assert "Late, and not in these totals: C." in draft.text
    assert "Late, and not in these totals: C." in draft.html
    assert "In these 2 regions, 1,800 cases" in draft_of(facts, regions=["A", "B"]).text


def test_a_forecast_with_more_regions_than_the_count_beside_it_is_marked():
    tables = [steady("X", region="A"), steady("X", None, region="B")]
    tables.append(steady("X", None, level=200, region="All"))
    totals = [{"region": "All", "sum_of": ["A", "B"]}]
    facts = make_facts(*tables, totals=totals, forecasts=forecast("X", [200], region="All"))
    table, panel = page_text(draft_of(facts, settings={"panels": 1})).split("In focus")
    assert "200 (140–260)‡" in table
    assert "‡ The forecast includes the regions that are late" in table
    assert "The forecast includes the regions that are late" in panel


def test_a_continuing_alert_is_news_only_to_those_who_have_not_had_it():
    facts = month_of(steady("Dengue", 900, 900))
    assert draft_of(facts).subject.startswith("No new alert; continuing: Dengue | ")
    first = replace(facts, backlog=Backlog((), frozenset()))
    assert draft_of(first).subject.startswith("Dengue: epidemic | ")


def test_news_within_a_continuing_epidemic_names_its_places_beside_the_worst():
    ends = {"A": (9000, 8000), "B": (9000, 8000), "C": (100, 300), "D": (300, 700)}
    draft = draft_of(month_of(*(steady("Dengue", *end, region=name) for name, end in ends.items())))
    assert "On alert in 4 of 4 regions, led by A (8,000;" in draft.text
    assert headings(draft)[0] == "Dengue: epidemic; new or growing in 2 regions"
    assert "New or growing in D (700; usually 79–123) and C (300; usually 79–123)." in draft.text


def test_a_heading_gives_the_worst_level_and_a_threshold_as_the_reason():
    tables = [steady("X", now, region=name) for name, now in {"A": 400, "B": 200, "C": 100, "D": 100}.items()]
    assert headings(draft_of(month_of(*tables)))[0] == "X: on alert, and rising; epidemic in 1 region"
    panel = panel_from(pd.concat(steady("X", 105, region=name) for name in "CD"))
    draft = draft_of(assessed(panel, MONTH, thresholds={"X": 104}))
    assert headings(draft)[0] == "X: above the set threshold in 2 regions"
    assert "C (105 cases; above the set threshold)" in draft.text


def test_an_explained_alert_gets_the_departments_note_and_no_message():
    known = [{"disease": "Dengue", "month": "2023-12", "note": "A screening <campaign>."}]
    draft = draft_of(assessed(panel_from(steady("Dengue", 900)), MONTH, known=known))
    assert headings(draft)[:2] == ["No new alerts", "Explained alerts"]
    assert "Dengue (900 cases): A screening <campaign>." in page_text(draft)
    assert "<campaign>" not in draft.pages + draft.html


def test_forecasts_that_nobody_was_sent_are_said_to_be_made_afterwards():
    facts = make_facts(steady("X"), forecasts=forecast("X", [100], origin=MONTH - 1))
    for issued in True, False:
        text = page_text(draft_of(replace(facts, follows_an_issue=issued)))
        assert ("These forecasts were made afterwards" in text) != issued


def test_the_subject_names_a_late_report():
    late = LateSignal(Series("North", "Cholera"), MONTH - 1, "watch_list", 2, 1.0, True)
    facts = replace(make_facts(steady("Cholera", 2, 0, level=0)), backlog=Backlog((late,), frozenset()))
    assert draft_of(facts).subject.startswith("Late report of an alert: Cholera | ")
