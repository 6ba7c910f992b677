import io
import re
from dataclasses import replace
from typing import get_args

import numpy as np
import pandas as pd
import pytest

from forecasting.review.doubt import DoubtKind
from tests.support.bulletins import (
    MONTH,
    alert,
    draft_of,
    facts_from,
    forecast,
    headings,
    make_facts,
    page_text,
    steady,
)
from tests.support.workspaces import case_table, seasonal_counts


def test_a_group_is_compared_over_the_series_that_have_both_months():
    facts = make_facts(steady("Mumps", 150), case_table([900, 1000], disease="Varicella"), steady("HFMD"))
    text = page_text(draft_of(facts, settings={"groups": {"Vaccine-preventable": ["mumps", "Vari*"]}}))
    assert "Vaccine-preventable Cases, Dec 2023 1,150" in text
    assert "Nov 2023 1,000 Dec 2022 100* now 50% more†" in text
    assert "† Like with like" in text


def test_a_groups_rate_counts_each_resident_once():
    tables = [
        steady(name, region=region).assign(population=1e5) for name in ("Flu", "Mumps") for region in "AB"
    ]
    settings = {"groups": {"Both": ["*"]}}
    assert "Both Cases, Dec 2023 400 Per 100,000 200.0" in page_text(
        draft_of(make_facts(*tables), settings=settings)
    )
    assert "Both Cases, Dec 2023 300 Usual" in page_text(draft_of(make_facts(*tables[1:]), settings=settings))


def test_unlike_diseases_are_not_added_up():
    draft = draft_of(make_facts(steady("Influenza", level=9000), steady("Tetanus", level=7)))
    assert "Influenza – 9,000" in page_text(draft)
    assert "9,007" not in draft.pages + draft.text


def test_a_late_district_is_marked_and_left_out_of_both_sides():
    facts = make_facts(steady("Dengue", 110), steady("Dengue", region="Hills", level=500, last="2023-08"))
    text = page_text(draft_of(facts))
    assert "Cases, Dec 2023 110* Usual range 79–123 Nov 2023 100 Dec 2022 100 now 10% more" in text
    assert "Late, and so not counted this month: Hills." in text
    assert "Hills – late" in text
    assert "Hills: the latest count is for August 2023." in text
    assert "Year to date 5,210*" in text


@pytest.mark.parametrize(
    ("table", "reason", "sentence"),
    [
        (
            steady("X", 724),
            "above_usual",
            "7.2 times the usual and the most in any month since counts began in 2020.",
        ),
        (
            steady("X", 1, *[0] * 20, 1, level=0),
            "long_absent",
            "December had 1 case, the first since March 2022.",
        ),
        (steady("X", 1, level=0), "watch_list", "This is the first since counts began in January 2020."),
        (steady("X", *[14] * 12, level=4), "above_usual", "Year to date: 168 (last year by now 48)"),
        (steady("X", 410), "above_usual", "Dec 2022: 100 (now 4.1 times that)"),
        (steady("X", 130), "above_usual", "December had 130 cases, 30% more than usual and the most"),
        (steady("X", 130), "threshold", "130 cases, above the set threshold of 123 and 30% more"),
        (
            case_table([2, 5, 38, 572], disease="X").assign(deaths=[0, 0, 3, 21]),
            "rapid_rise",
            "December had 572 cases (21 deaths), up from 38 in November. With only 4 months",
        ),
    ],
)
def test_a_key_message_gives_the_facts_behind_its_alert(table, reason, sentence):
    assert sentence in draft_of(make_facts(table, alerts=[alert("X", reason, high_year=True)])).text


def test_an_audience_whose_district_is_late_is_told_so_and_gets_no_total():
    facts = make_facts(steady("X"), steady("X", region="Hills", last="2023-08"))
    text = page_text(draft_of(facts, regions=["Hills"], settings={"panels": 1}))
    assert "There is no count for December yet." in text
    assert "X: the latest count is for August 2023." in text


def test_a_high_year_gets_a_line_and_never_leads():
    high = alert("Rabies", None, level="normal", episode=None, high_year=True)
    draft = draft_of(make_facts(steady("Rabies", *[7] * 12, level=4), alerts=[high]))
    assert headings(draft) == ["A normal month: nothing is on alert", "Rabies"]
    assert "A high year so far: Rabies (84 cases, against 48 by this time last year)." in draft.text


def test_readers_are_warned_of_a_likely_alert():
    rows = [
        alert(name, None, level="normal", episode=None, chance_next=chance)
        for name, chance in [("Flu", 0.62), ("Mumps", 0.3)]
    ]
    text = draft_of(make_facts(steady("Flu"), steady("Mumps"), alerts=rows)).text
    assert "Likely to be on alert within three months: Flu, a chance of 62%." in text


def test_zeros_that_look_unreported_are_not_passed_off_as_no_cases():
    silent = steady("HFMD", *[0] * 4)
    text = page_text(draft_of(make_facts(silent, steady("Plague", level=0), *map(steady, "ABCDEFGHIJKL"))))
    assert "No cases this month: Plague." in text
    assert "HFMD – 0?" in text


def test_a_quiet_month_is_called_normal_and_differs_from_one_not_assessed():
    quiet, unknown = (
        draft_of(make_facts(steady("X"), alerts=[alert("X", reason, level=level, episode=None)]))
        for level, reason in [("normal", None), (None, "short_history")]
    )
    assert headings(quiet) == ["A normal month: nothing is on alert", "X"]
    assert headings(unknown)[0] == "Alert levels could not be assessed"


def test_a_disruption_leads_and_is_no_good_news():
    facts = make_facts(
        steady("Tuberculosis", 1415, level=2096),
        steady("Mumps", 20),
        falls=[("North", name, "new") for name in ("Tuberculosis", "Mumps")],
        forecasts=forecast("Mumps", [20, 20, 20]),
    )
    draft = draft_of(facts, settings={"panels": 2})
    assert headings(draft)[0] == "Reporting may be disrupted"
    assert "Tuberculosis: 1,415, against 2,096 a year before." in draft.text
    assert "It also weakens the forecasts." in draft.text


def test_the_outlook_names_a_likely_passing_and_a_clear_rise():
    facts = make_facts(
        steady("Flu", level=99),
        steady("Dengue"),
        forecasts=[*forecast("Flu", [100, 456, 300]), *forecast("Dengue", [100, 110, 120])],
        thresholds=[("North", "Dengue", MONTH + 3, "threshold", 110, 0.72)],
    )
    text = draft_of(facts).text
    assert "Dengue: the chance of passing the set threshold of 110 in March is 72%." in text
    assert "Flu: expected to rise from 99 to about 460 in February." in text


def test_without_paths_the_ranges_of_regions_are_not_added():
    regions = {"North": 200, "South": 50}
    rows = [row for region, median in regions.items() for row in forecast("X", [median], region=region)]
    facts = make_facts(*(steady("X", region=region) for region in regions), forecasts=rows)
    text = page_text(draft_of(facts))
    assert "X North 200 260 South 50 65" in text
    assert "250" not in text


def test_regions_are_ranked_by_rate_where_populations_are_known():
    city = steady("X", region="City", level=500).assign(population=1e6)
    village = steady("X", region="Village", level=20).assign(population=1e4)
    comparison = page_text(draft_of(make_facts(city, village))).split("Place by place")[1]
    assert comparison.index("Village – 20 200.0") < comparison.index("City – 500 50.0")


def test_the_track_record_counts_the_months_inside_the_range():
    medians = [110] * 9 + [50, 50, 200]
    past = [row for back, m in enumerate(medians, start=1) for row in forecast("X", [m], origin=MONTH - back)]
    text = page_text(
        draft_of(make_facts(steady("X"), forecasts=[*past, *forecast("X", [100])]), settings={"panels": 1})
    )
    assert "75% of 12 counts fell in the likely range given a month before, and 17% above it" in text
    assert "one month ahead, it was enough 83% of the time." in text


def test_b3_one_disease_in_many_places_has_its_rate_and_its_year_on_page_one():
    tables = [steady("X", 900 if name == "A" else 100, region=name).assign(population=1e5) for name in "ABCD"]
    front = page_text(draft_of(make_facts(*tables, alerts=[alert("X", region="A")]))).split("Place by place")[
        0
    ]
    assert "Cases, Dec 2023 1,200 Per 100,000 300.0" in front
    assert "Year to date 5,600 last year by now 4,800" in front
    assert "Over the past year" not in front


def test_b7_one_case_gets_no_panel_and_no_disease_a_row_of_zeros():
    risen = [steady(f"D{number}", 900 + number) for number in range(5)]
    signals = [
        *(alert(f"D{number}", rank=number) for number in range(5)),
        alert("Small", "long_absent", rank=9),
    ]
    text = page_text(
        draft_of(make_facts(*risen, steady("Small", 1, level=0), steady("X", level=0), alerts=signals))
    )
    panels = text.split("In focus")[1].split("About the data")[0]
    assert ["D4 is on alert" in panels, "D0" in panels, "Small" in panels] == [True, False, False]
    assert "No cases this month: X." in text
    assert not re.search(r"X \S+ 0", text)


def test_b8_a_late_disease_is_named_once_and_one_without_cases_gets_no_masked_figure():
    tables = [
        table
        for name in "ABCD"
        for table in (
            steady("Flu", region=name),
            steady("Mumps", region=name, last="2023-11"),
            steady("HIV", region=name, level=0),
        )
    ]
    text = page_text(draft_of(make_facts(*tables)))
    assert "Late, and so not counted this month: Mumps." in text
    assert "No cases, or too few to print: HIV." in text
    assert "<" not in text


def test_b9_a_declared_disruption_is_mentioned():
    snapshot = make_facts(steady("X")).snapshot
    months = snapshot.panel.months
    panel = replace(snapshot.panel, disrupted=((months >= "2021-03") & (months <= "2021-08"))[None])
    facts = facts_from(replace(snapshot, panel=panel))
    assert "X: reporting was declared disrupted between March 2021 and August 2021" in page_text(
        draft_of(facts)
    )


def test_a_record_month_without_a_usual_range_is_not_called_normal():
    young = case_table([*[0] * 24, *[1000] * 23, 2900], disease="X", region="A")
    normal = [alert("X", None, region=name, level="normal", episode=None) for name in "AB"]
    draft = draft_of(make_facts(young, steady("X", region="B"), alerts=normal))
    assert "The highest month on record: X in A (2,900 cases)." in draft.text
    assert "A No alert · a record month 2,900" in page_text(draft)


def test_a_series_without_a_forecast_says_why():
    facts = make_facts(steady("X"), fits=[("North", "X", "No member gave a forecast.", None)])
    assert "X: No member gave a forecast." in page_text(draft_of(facts, settings={"panels": 1}))


def test_pinned_diseases_get_a_panel_beyond_the_limit():
    facts = make_facts(steady("Large", level=900), steady("Small", level=2), steady("Middle"))
    panels = page_text(draft_of(facts, settings={"panels": 1}, pinned=["Small"])).split("In focus")[1]
    panels = panels.split("About the data")[0]
    assert [name in panels for name in ("Large", "Small", "Middle")] == [False, True, False]


def test_data_notes_name_each_kind_of_doubt():
    weather = [("North", "rain_mm", MONTH - 4, "weather", 1.0, "station")]
    prices = [("North", "cpi", MONTH - 3, "economy", 1.0, "prices")]
    facts = make_facts(
        steady("Flu", 900).assign(estimated=True),
        steady("Mumps").assign(estimated=False),
        steady("H7N9", last="2022-10").assign(estimated=False),
        drivers=[*weather, *prices],
        lags={"prices": 3},
        revisions=[("North", "Flu", MONTH - 1, 60, 100)],
        sources=[("station", True, "Weather office, CC BY 4.0", "weather"), ("dead", True, None, "search")],
    )
    notes = page_text(draft_of(facts)).split("About the data")[1]
    for sentence in (
        "H7N9: no count for a year or more.",
        "Flu, November 2023: was 60, is now 100.",
        "Flu: far out of line",
        "Flu: made from weekly counts.",
        "Rain: no values after August 2023.",
        "station and dead: could not be read",
        "Weather: Weather office, CC BY 4.0",
    ):
        assert sentence in notes
    assert "Consumer prices" not in notes
    assert "Web searches" not in notes


def test_a_name_is_never_a_formula_in_the_csv():
    names = ["=1+1", "+cmd", "-2", "@SUM(A1)", " =1"]
    table = pd.read_csv(io.BytesIO(draft_of(make_facts(*(steady(name, region=name) for name in names))).csv))
    assert set(table["region"]) == set(table["disease"]) == {f"'{name}" for name in names}


@pytest.mark.parametrize(("seed", "language"), list(enumerate(["en", "fr", "zh", "fr"])))
def test_odd_series_with_any_alert_print_no_nan(seed, language):
    rng = np.random.default_rng(seed)
    tables, signals = [], []
    reasons = ["above_usual", "first_cases", "long_absent", "threshold", "deaths", "rapid_rise", "widespread"]
    for number, months in enumerate([1, 2, 13, 40]):
        counts = seasonal_counts(months, level=rng.choice([0, 1, 500]), seed=seed).astype(float)
        counts[:-1][rng.random(months - 1) < 0.3] = np.nan
        where = {"region": f"R{rng.integers(2)}", "disease": f"D{number}"}
        tables.append(case_table(counts, **where).assign(deaths=rng.choice([np.nan, 0, 2], months)))
        signals.append(
            alert(where["disease"], reasons[(seed + number) % len(reasons)], region=where["region"])
        )
    facts = make_facts(*tables, alerts=signals)
    for sensitive in [], ["D*"]:
        draft = draft_of(facts, language=language, settings={"sensitive": sensitive, "panels": 4})
        assert not {"nan", "nan%", "inf", "None", "<NA>"} & {*page_text(draft).replace(".", " ").split()}
        assert "nan" not in draft.pages.split("</style>")[1]


def test_each_kind_of_accepted_doubt_has_a_sentence_of_its_own():
    facts = make_facts(steady("X"))
    lines = {draft_of(replace(facts, doubts={kind})).text.splitlines()[2] for kind in get_args(DoubtKind)}
    assert len(lines) == len(get_args(DoubtKind))
    assert all(line.startswith("Issued in spite of doubts about the data. ") for line in lines)


def test_a_first_case_has_no_earlier_record_to_pass():
    facts = make_facts(steady("X", 3, level=0), alerts=[alert("X", "long_absent")])
    text = draft_of(facts).text
    assert "the first since counts began" in text
    assert "the most" not in text
