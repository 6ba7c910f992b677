"""Nowcasts and the latest weeks in the bulletin."""

import io
import re
from dataclasses import replace

import pandas as pd
import pytest

from tests.support.bulletins import (
    MONTH,
    alert,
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


def nowcast(disease, reported, median, low, high, *, basis="delay", horizon=0, region="North"):
    return (
        region,
        disease,
        horizon,
        MONTH + horizon,
        reported,
        median,
        low,
        low,
        median,
        median,
        high,
        high,
        basis,
    )


def weeks(disease, *counts, shares=None, region="North"):
    starts = pd.date_range(end="2023-12-31", periods=len(counts), freq="7D")
    rows = zip(starts, counts, shares or [1] * len(counts), strict=True)
    return [(region, disease, *row) for row in rows]


def test_a_count_that_is_still_coming_in_is_no_fall():
    facts = make_facts(
        steady("Flu", 490, 412, level=520),
        nowcasts=[nowcast("Flu", 412, 520, 470, 600), nowcast("Flu", 490, 520, 500, 540, horizon=-1)],
        forecasts=[*forecast("Flu", [600], origin=MONTH - 1), *forecast("Flu", [520])],
    )
    draft = draft_of(facts, settings={"panels": 1})
    text = page_text(draft)
    assert "December has 412 cases so far and should reach about 520, within the usual range." in text
    assert "Cases, Dec 2023 412 about 520 expected (470–600)" in text
    assert "Nov 2023 490 about 520 expected Dec 2022 520 now the same" in text
    assert "Still expected" in text
    assert "far too" not in text
    row = pd.read_csv(io.BytesIO(draft.csv)).set_index("type").loc["nowcast"]
    assert list(row[["median", "lower80", "upper80"]]) == [520, 470, 600]


def test_final_counts_are_told_as_without_a_nowcast():
    final = make_facts(steady("Flu", 412), nowcasts=[nowcast("Flu", 412, 412, 412, 412, basis="final")])
    assert draft_of(final) == draft_of(make_facts(steady("Flu", 412)))


def test_rounding_never_expects_fewer_than_are_reported():
    facts = make_facts(steady("Flu", 1214, level=1200), nowcasts=[nowcast("Flu", 1214, 1241, 1214, 1248)])
    assert "about 1,241 expected (1,214–1,248)" in draft_of(facts).text


def test_b8_reports_that_would_change_nothing_are_not_mentioned():
    facts = make_facts(steady("Flu", 764, level=760), nowcasts=[nowcast("Flu", 764, 764, 764, 769)])
    assert "December had 764 cases, within" in draft_of(facts).text
    assert "expected" not in draft_of(facts).text


def test_before_the_delay_is_learnt_a_fall_is_not_called_one():
    facts = make_facts(steady("Flu", 40), nowcasts=[nowcast("Flu", 40, 40, 40, 40, basis="may_rise")])
    text = page_text(draft_of(facts))
    assert "Recent counts may still rise" in text
    assert "December had 40 cases." in text
    assert not re.search("[Bb]elow|quiet|fewer", text)


def test_a_signal_that_rests_on_the_expected_count_says_so():
    facts = make_facts(
        steady("Flu", 90),
        nowcasts=[nowcast("Flu", 90, 300, 200, 450)],
        alerts=[alert("Flu", probable=True)],
    )
    draft = draft_of(facts)
    assert headings(draft)[0] == "Flu is probably on alert, and rising"
    assert "the most" not in draft.text


def test_weeks_that_have_turned_are_told_beside_the_month():
    facts = make_facts(
        steady("Flu", 900, 6000),
        alerts=[alert("Flu")],
        weeks=weeks("Flu", 1400, 1969, 1734, 1483, 200, shares=[1, 1, 1, 1, 0.2]),
        forecasts=[*forecast("Flu", [1000], origin=MONTH - 1), *forecast("Flu", [4000])],
    )
    draft = draft_of(facts, settings={"panels": 1})
    assert headings(draft)[0] == "Flu is on alert"
    assert "That is up from 900 in November, but cases fell in the latest weeks." in draft.text
    assert "The last three whole weeks, to 30 Dec, had 1,969, 1,734 and 1,483 cases." in page_text(draft)
    assert "the rise may go on" not in draft.text


def test_a_month_that_one_week_has_raised_is_not_called_rising():
    rows = weeks("Flu", 752, 680, 1328, 165, 174)
    draft = draft_of(make_facts(steady("Flu", 2251, 2809), alerts=[alert("Flu")], weeks=rows))
    assert headings(draft)[0] == "Flu is on alert"


def test_weeks_are_added_up_only_if_every_region_has_them():
    tables = [steady("Flu", 400, region=region) for region in ("North", "South")]
    north, south = (weeks("Flu", 10, 20, 30, region=region) for region in ("North", "South"))
    assert "had 20, 40 and 60 cases." in page_text(draft_of(make_facts(*tables, weeks=[*north, *south])))
    assert "weeks" not in page_text(draft_of(make_facts(*tables, weeks=north)))


@pytest.mark.parametrize("level", [0, 40])
def test_neither_a_nowcast_nor_a_week_gives_a_small_count_away(level):
    def printed(small, **audience):
        facts = make_facts(
            steady("HIV", small, level=level),
            steady("HIV", level=40, region="South"),
            nowcasts=[nowcast("HIV", small, 2 * small, small, 3 * small)],
            weeks=[*weeks("HIV", 0, 0, small), *weeks("HIV", small, 20 - small, 20, region="South")],
        )
        return draft_of(facts, settings={"panels": 3}, **audience)

    assert printed(1) == printed(3)
    assert printed(1, internal=True) != printed(3, internal=True)


@pytest.mark.parametrize(
    ("short", "sentence"),
    [(47, "December had at least 900 cases, 9.0 times"), (46, "December had 900 cases, 9.0 times")],
)
def test_a_floor_is_worded_as_one_and_compared_with_nothing(short, sentence):
    table = steady("Flu", 300, 900)
    draft = draft_of(make_facts(table.assign(incomplete=table.index == short), alerts=[alert("Flu")]))
    assert f"\n{sentence}" in draft.text
    assert "rising" not in draft.text


def test_counts_that_may_rise_are_tallied_on_neither_side_of_their_forecasts():
    counts = {"Low": 40, "Usual": 100, "High": 200, "Final": 40}
    snapshot = snapshot_of(pd.concat(steady(name, count) for name, count in counts.items()))
    unsettled = snapshot.panel.unsettled.copy()
    unsettled[:, -1] = [one.disease != "Final" for one in snapshot.panel.series]
    facts = facts_from(
        replace(snapshot, panel=replace(snapshot.panel, unsettled=unsettled)),
        forecasts=[row for name in counts for row in forecast(name, [100], origin=MONTH - 1)],
        nowcasts=[nowcast(name, *[counts[name]] * 4, basis="may_rise") for name in ("Low", "Usual", "High")],
    )
    claim = composer_of(facts).claims().accuracy
    assert claim.hits == (0, 0, 1)
    assert {members[0].disease: one.too_low for members, one in claim.missed.items()} == {
        "High": True,
        "Final": False,
    }
