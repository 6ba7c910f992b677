"""The story by disease: its order, its spread, and what has changed since the last bulletin."""

import io
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from forecasting.alerts.late import LateSignal, ToldAlert
from forecasting.alerts.levels import Level, levels_of
from forecasting.alerts.settings import SignalSettings
from forecasting.alerts.table import alert_table
from forecasting.data.panel import Series
from reports.render.printing import print_bulletin
from tests.support.alerts import panel_from
from tests.support.bulletins import (
    MONTH,
    alert,
    assessed,
    composer_of,
    draft_of,
    facts_from,
    forecast,
    headings,
    make_facts,
    page_text,
    snapshot_of,
    steady,
)
from tests.support.workspaces import case_table
from warehouse.results.editions import Backlog

REGIONS = [f"R{number:02}" for number in range(12)]


def month_of(*tables, **rows):
    facts = assessed(panel_from(pd.concat(tables)), MONTH)
    return replace(facts, **{name: getattr(make_facts(steady("X"), **rows), name) for name in rows})


def subjects(draft):
    return [re.split(":| is ", heading)[0] for heading in headings(draft)]


def test_b1_an_epidemic_says_what_and_where_and_reads_unlike_a_quiet_month():
    risen = [steady("dengue", 200, 400 + 100 * n, region=region) for n, region in enumerate(REGIONS[:4])]
    quiet = [steady("dengue", region=region) for region in REGIONS[4:6]]
    draft = draft_of(month_of(*risen, *quiet), place="Riverland")
    headline = "Dengue is epidemic in Riverland, and rising. Worst hit: R03 and R02"
    assert draft.subject == f"{headline} | Disease bulletin: Riverland, December 2023"
    assert headings(draft) == [headline]
    assert (
        "December had 2,400 cases, 4.0 times the usual and the most in any month since counts began in 2020. "
        "It is epidemic in 4 of 6 regions; of those, R03 had the most cases (700).\n"
    ) in draft.text
    assert not re.search("far out of line|case definition", page_text(draft))
    assert draft_of(month_of(*quiet)).subject.startswith("A normal month: nothing is on alert | ")


def test_b2_a_message_about_one_place_has_that_places_figures():
    tables = [steady("X", 300 if name == "A" else 100, region=name) for name in [*REGIONS, "A"]]
    first, overview = re.findall(r"(?m)^\d\. (.*)\n(.*)\n(.*)", draft_of(month_of(*tables)).text)
    assert first[0] == "X is epidemic in A, and rising"
    assert first[1].startswith("December had 300 cases in A, 3.0 times the usual")
    assert first[2].startswith("Cases, Dec 2023: 300 · Usual range: 79–123")
    assert overview[2].startswith("Cases, Dec 2023: 1,500 ")


def test_a_place_with_nearly_all_the_cases_is_not_told_twice():
    draft = draft_of(month_of(steady("X", 900, region="A"), steady("X", level=3, region="B")))
    assert headings(draft) == ["X is epidemic in A, and rising"]
    assert "X in A and B Cases, Dec 2023 903" in page_text(draft)


def test_a_message_has_all_the_places_on_alert_with_the_largest_first():
    ends = {"Old": (2000, 2300), "New": (100, 900), "Mild": (100, 170)}
    tables = [steady("X", *end, region=name) for name, end in ends.items()]
    others = [steady("X", level=9000, region=name) for name in REGIONS]
    draft = draft_of(month_of(*tables, *others))
    assert headings(draft)[0] == "X is epidemic in Old and New and on alert in Mild, and rising"
    assert "December had 3,370 cases in the 3 regions on alert" in draft.text
    assert "The alert is new or growing in New and Mild." in draft.text


@pytest.mark.parametrize("totals", [[], [{"region": "Land", "sum_of": "all"}]])
@pytest.mark.parametrize("split", [False, True])
def test_places_that_join_a_sum_are_no_epidemic_and_a_split_costs_no_history(totals, split):
    old = steady("X", *[100] * 15, level=400 if split else 100, region="Old")
    joined = [case_table([100] * 15, disease="X", region=name) for name in "ABC"]
    snapshot = snapshot_of(pd.concat([old, *joined]), totals=totals)
    alerts = alert_table(levels_of(snapshot, SignalSettings()), []).assign(probable=False, threshold=0)
    draft = draft_of(replace(facts_from(snapshot), alerts=alerts))
    assert draft.subject.startswith("No alerts, but much could not be assessed")
    assert ("Usual range: 330–483" in draft.text) == split
    assert not re.search("times the usual|the most", draft.text)


def test_a_place_without_the_disease_is_among_those_counted():
    tables = [steady("X", 900, region=name) for name in "ABC"]
    assert "in 3 of 4 regions" in draft_of(month_of(*tables, steady("Small", region="D"))).text


def test_a_rising_epidemic_leads_a_larger_falling_one_and_a_watched_case():
    facts = month_of(
        steady("Pertussis", 30_000, 9000), steady("Cholera", 1, level=0), steady("Influenza", 500, 2000)
    )
    assert subjects(draft_of(facts))[0] == "Influenza"
    assert subjects(draft_of(facts))[1:] == ["Cholera"]
    assert headings(draft_of(facts))[0].endswith("rising. Pertussis is still epidemic, but falling")


def test_a_watched_case_keeps_its_place_among_many_epidemics():
    epidemics = (steady(f"D{number}", 2000, 9000 + 1000 * number) for number in range(8))
    draft = draft_of(month_of(*epidemics, steady("Cholera", 1, level=0)))
    assert subjects(draft)[:2] == ["D7", "D6"]
    assert "Cholera" in subjects(draft)
    assert "D0 (9,000 cases; epidemic, and rising)" in draft.text.split("Also new")[1]


def test_a_small_signal_that_is_fading_gets_no_message_beside_an_epidemic():
    draft = draft_of(month_of(steady("Dengue", 500, 2000), steady("Chickenpox", 160, 64, level=20)))
    assert "Chickenpox" not in subjects(draft)
    assert "Continuing: Chickenpox (64 cases; still on alert, but falling" in draft.text


def test_a_rise_too_small_for_any_regions_signal_is_told_from_the_sum():
    draft = draft_of(month_of(*(steady("Mumps", 6, level=4, region=region) for region in REGIONS)))
    assert headings(draft)[0] == "Mumps is on alert overall, and rising"
    assert "nothing is on alert" not in draft.text


def test_the_csv_gives_each_signals_rank_reason_and_usual_range():
    draft = draft_of(month_of(steady("Cholera", 1, level=0), steady("Dengue", 500, 2000), steady("Mumps")))
    rows = pd.read_csv(io.BytesIO(draft.csv)).dropna(subset="rank").set_index("disease")
    assert rows["rank"].to_dict() == {"Dengue": 1, "Cholera": 2}
    assert rows.at["Dengue", "reason"] == "Above the usual range"
    assert list(rows.loc["Dengue", ["usual_low", "usual_high"]]) == [79, 123]
    assert rows["level"].to_dict() == {"Dengue": "epidemic", "Cholera": "alert"}


def test_an_alert_ends_once_in_the_month_in_which_it_dips():
    series = Series("North", "X")

    def told(level_now, level_told):
        facts = month_of(steady("X", 400, 400, region="North"))
        alerts = facts.alerts.assign(level=level_now, episode="continuing")
        backlog = Backlog((), {series: ToldAlert(level_told, "above_usual")}, facts.snapshot)
        return draft_of(replace(facts, alerts=alerts, backlog=backlog)).text

    assert "No longer on alert: X" in told("raised", Level.ALERT)
    assert "No longer on alert" not in told("raised", Level.RAISED)
    assert "X is on alert" in told("alert", Level.RAISED)
    assert "X is still on alert" in told("alert", Level.ALERT)


def test_an_all_clear_waits_for_the_whole_disease_and_says_if_cases_have_not_fallen():
    def told(**courses):
        facts = month_of(*(steady("X", *last, region=region) for region, last in courses.items()))
        known = {Series(region, "X"): ToldAlert(Level.ALERT, "above_usual") for region in courses}
        return draft_of(replace(facts, backlog=Backlog((), known, facts.snapshot))).text

    assert "No longer" not in told(Same=(400, 410), Over=(400, 100))
    assert "No longer on alert: X in Over; X in Level, though without a fall" in told(
        Over=(400, 100), Level=(100, 110)
    )


def test_an_alert_that_ends_is_told_though_its_disease_is_on_alert_in_another_place():
    small = steady("X", 10, 60, level=10, region="Small")
    facts = month_of(steady("X", 4000, 1000, level=1000, region="Large"), small)
    backlog = Backlog((), {Series("Large", "X"): ToldAlert(Level.EPIDEMIC, "above_usual")}, facts.snapshot)
    text = draft_of(replace(facts, backlog=backlog)).text
    assert "No longer on alert: X in Large, though other places are on alert." in text


def test_an_alert_whose_count_is_late_is_recalled():
    facts = month_of(steady("Y"), steady("X", 400, np.nan).dropna())
    backlog = Backlog((), {Series("North", "X"): ToldAlert(Level.EPIDEMIC, "above_usual")}, facts.snapshot)
    assert "Last on alert, with no count this month: X." in draft_of(replace(facts, backlog=backlog)).text


def test_places_on_alert_are_not_held_against_years_that_lack_one_of_them():
    tables = [steady("X", 5000, level=5000, region="Large"), steady("X", 500, region="Old")]
    text = draft_of(month_of(*tables, steady("X", 200, level=40, region="New").tail(14))).text
    assert "700 cases in the 2 regions on alert" in text
    assert "times the usual" not in text


def test_a_month_that_lacks_one_of_the_places_on_alert_can_still_hold_their_record():
    old, new = steady("X", 900, *[100] * 5, 500, region="Old"), steady("X", 200, level=40, region="New")
    text = draft_of(month_of(steady("X", 5000, level=5000, region="Large"), old, new.drop(41))).text
    assert "700 cases in the 2 regions on alert" in text
    assert "the most in any month" not in text


def test_last_year_to_date_leaves_out_the_months_that_this_year_lacks():
    text = draft_of(month_of(steady("X", np.nan, 100, 400).dropna())).text
    assert "1,400* (last year by now 1,100*)" in text


def test_the_few_places_that_report_a_disease_do_not_speak_for_the_area():
    def told(others):
        tables = [steady("Y", region=name) for name in "ABCDEFG"]
        tables += [steady("X", 1000, level=1000, region=name) for name in others]
        return draft_of(month_of(*tables, steady("X", 5000, level=1000, region="A"))).text

    assert "as a whole" in told("BCDE")
    assert "as a whole" not in told("BC")


def forecast_before(*medians):
    """One month ahead, for the last months."""
    origins = pd.period_range(end=MONTH - 1, periods=len(medians))
    return [
        row
        for origin, one in zip(origins, medians, strict=True)
        for row in forecast("X", [one], origin=origin)
    ]


def test_b6_a_forecast_that_has_been_missing_says_so_wherever_it_is_printed():
    rows = [*forecast_before(0, 13, 46), *forecast("X", [125, 100, 60])]
    draft = draft_of(make_facts(steady("X", 16, 56, 158, level=0), alerts=[alert("X")], forecasts=rows))
    text = page_text(draft)
    assert headings(draft)[0] == "X is on alert, and rising"
    assert "about 120, but the last one was far too low and the rise may go on." in draft.text
    assert re.search("† The last forecast was far too low.* X † 120 160", text)
    assert "X: the latest forecasts were 0, 13 and 46, for counts of 16, 56 and 158." in text
    assert set(pd.read_csv(io.BytesIO(draft.csv)).query("type == 'forecast'")["caution"]) == {"too_low"}


def test_a_record_outbreak_that_has_outrun_its_forecasts_gets_none_in_the_pdf():
    rows = [*forecast_before(20, 370), *forecast("X", [321, 91, 17])]
    draft = draft_of(make_facts(steady("X", 2035, 6374, level=1), alerts=[alert("X")], forecasts=rows))
    assert "No forecast is given, since cases are beyond anything on record" in draft.text
    assert "X Not given: the last two forecasts were far too low." in page_text(draft)
    assert not re.search(r"\b32[01]\b", page_text(draft))
    assert set(pd.read_csv(io.BytesIO(draft.csv)).query("type == 'forecast'")["caution"]) == {"outrun"}


def test_b6_a_fall_is_not_simply_expected_under_a_heading_that_says_rising():
    rows = [*forecast_before(380), *forecast("X", [200])]
    draft = draft_of(make_facts(steady("X", 400), alerts=[alert("X")], forecasts=rows))
    assert "is lower, about 200, but it is too early to be sure of a turn." in draft.text


def test_a_threshold_that_is_already_passed_is_no_prospect():
    passed = [("North", "X", MONTH + 1, "threshold", 2890, 0.95)]
    facts = make_facts(steady("X", 8435), forecasts=forecast("X", [9000]), thresholds=passed)
    assert "chance of passing" not in draft_of(facts).text


@pytest.mark.slow
@pytest.mark.parametrize("language", ["en", "es", "fr", "pt", "zh"])
def test_a_crowded_page_one_is_still_one_page(language):
    tables, signals, rows = [], [], []
    for number in range(9):
        for region in (f"Northern Lakeside District {letter}" for letter in "ABCDE"):
            disease = f"Acute haemorrhagic fever of type {number}"
            tables.append(steady(disease, 20_000, 90_000, region=region).assign(deaths=1200))
            signals.append(alert(disease, region=region, episode=["new", "growing"][number % 2]))
            rows += forecast(disease, [100, 100], region=region, origin=MONTH - 1)
            rows += forecast(disease, [99_000], region=region)
    facts = replace(make_facts(*tables, alerts=signals, forecasts=rows), doubts={"missing", "names"})
    draft, _ = print_bulletin(composer_of(facts, language=language).draft, None, pytest.fail)
    assert draft.events_told >= 2


def test_an_event_that_reaches_one_more_region_is_not_called_new():
    tables = [steady("X", 900, 900, region=region) for region in ("North", "South")]
    signals = [alert("X", episode="continuing"), alert("X", region="South")]
    draft = draft_of(make_facts(*tables, alerts=signals), place="Riverland")
    assert headings(draft)[0] == "X is still epidemic in Riverland. New or growing in South"


def test_a_chart_marks_a_month_that_lacks_its_count():
    for last_month, marked in (None, True), (60, False):
        draft = draft_of(make_facts(steady("X", last_month, 100)), settings={"panels": 1})
        assert ('<i class="gap">' in draft.pages) == marked


def test_a_sum_says_which_regions_it_has():
    tables = [steady("X", 900, region=name) for name in "AB"] + [steady("X", None, region="C")]
    facts = make_facts(*tables, alerts=[alert("X", region=name) for name in "AB"])
    draft = draft_of(facts)
    assert "December had 1,800 cases from the 2 of 3 regions with a report, 9.0 times the usual" in draft.text
    assert "Late, and so not counted this month: C." in draft.text
    assert "Late, and so not counted this month: C." in draft.html
    assert "December had 1,800 cases, " in draft_of(facts, regions=["A", "B"]).text


def test_a_forecast_with_more_regions_than_the_count_beside_it_is_marked():
    tables = [steady("X", region="A"), steady("X", None, region="B")]
    tables.append(steady("X", None, level=200, region="All"))
    totals = [{"region": "All", "sum_of": ["A", "B"]}]
    facts = make_facts(*tables, totals=totals, forecasts=forecast("X", [200], region="All"))
    draft = draft_of(facts)
    assert re.search("‡ The forecast includes the places that are late.* X ‡ 200 260", page_text(draft))
    assert "could reach 260 cases. The forecast includes the places that are late." in draft.text


def test_a_continuing_alert_is_news_only_to_those_who_have_not_had_it():
    facts = month_of(steady("Dengue", 900, 900))
    assert draft_of(facts).subject.startswith("Dengue is still epidemic | ")
    first = replace(facts, backlog=Backlog((), {}))
    assert draft_of(first).subject.startswith("Dengue is epidemic | ")


def test_news_within_a_continuing_epidemic_names_its_places_beside_the_worst():
    ends = {"A": (9000, 8000), "B": (9000, 8000), "C": (100, 300), "D": (300, 700)}
    draft = draft_of(month_of(*(steady("Dengue", *end, region=name) for name, end in ends.items())))
    assert "It is epidemic in all 4 regions; of those, A had the most cases (8,000)." in draft.text
    assert headings(draft)[0] == "Dengue is still epidemic overall. New or growing in D and C"


def test_of_two_areas_that_are_both_hit_the_worst_districts_are_named():
    cases = {"A": 500, "B": 490, "C": 480, "D": 520, "E": 470, "F": 460}
    totals = [{"region": "East", "sum_of": list("ABC")}, {"region": "West", "sum_of": list("DEF")}]
    snapshot = snapshot_of(
        pd.concat(steady("X", now, region=name) for name, now in cases.items()), totals=totals
    )
    alerts = alert_table(levels_of(snapshot, SignalSettings()), ())
    facts = replace(facts_from(snapshot), alerts=alerts.assign(probable=False, threshold=None))
    assert headings(draft_of(facts))[0].endswith("Worst hit: D and A")


def test_a_correction_serves_an_audience_that_the_earlier_version_lacked():
    facts = month_of(steady("X"))
    backlog = Backlog(corrected=facts.snapshot.only([]))
    assert "have been added, removed or renamed" in draft_of(replace(facts, backlog=backlog)).text


def test_a_heading_gives_the_worst_level_and_a_threshold_as_the_reason():
    tables = [steady("X", now, region=name) for name, now in {"A": 400, "B": 200, "C": 100, "D": 100}.items()]
    assert headings(draft_of(month_of(*tables)))[0] == "X is on alert overall, and rising. Epidemic in A"
    panel = panel_from(pd.concat(steady("X", 105, region=name) for name in "CD"))
    draft = draft_of(assessed(panel, MONTH, thresholds={"X": 104}))
    assert headings(draft)[0] == "X is above the set threshold in C and D"


def test_an_explained_alert_gets_the_departments_note_and_no_message():
    known = [{"disease": "Dengue", "month": "2023-12", "note": "A screening <campaign>."}]
    draft = draft_of(assessed(panel_from(steady("Dengue", 900)), MONTH, known=known))
    assert headings(draft)[0] == "No alerts but those that have been explained"
    assert "Dengue (900 cases): A screening <campaign>." in page_text(draft)
    assert "<campaign>" not in draft.pages + draft.html


def test_forecasts_that_nobody_was_sent_are_said_to_be_made_afterwards():
    facts = make_facts(steady("X"), forecasts=forecast("X", [100], origin=MONTH - 1))
    for issued in True, False:
        text = page_text(draft_of(replace(facts, follows_an_issue=issued)))
        assert ("These forecasts were made afterwards" in text) != issued


def test_the_subject_names_a_late_report():
    late = LateSignal(Series("North", "Cholera"), MONTH - 1, "watch_list", 2, 1.0, True)
    facts = replace(make_facts(steady("Cholera", 2, 0, level=0)), backlog=Backlog((late,), {}))
    assert draft_of(facts).subject.startswith("Late report of an alert: Cholera | ")
