"""Nowcasts and the latest weeks in the bulletin."""

import io
from dataclasses import replace

import pandas as pd
import pytest

from tests.support.bulletins import (
    MONTH,
    alert,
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
    assert (
        "412 cases reported so far in December; about 520 expected, likely 470–600. "
        "In November there were about 520."
    ) in text
    assert "412 cases about 520 expected 0% on Nov 2023 0% on Dec 2022" in text
    assert "In the likely range: 1 of 1" in text
    assert "Still expected" in text
    assert "rise from" not in text
    row = pd.read_csv(io.BytesIO(draft.csv)).set_index("type").loc["nowcast"]
    assert list(row[["median", "lower80", "upper80"]]) == [520, 470, 600]


def test_final_counts_are_told_as_without_a_nowcast():
    final = make_facts(steady("Flu", 412), nowcasts=[nowcast("Flu", 412, 412, 412, 412, basis="final")])
    assert draft_of(final) == draft_of(make_facts(steady("Flu", 412)))


def test_rounding_never_expects_fewer_than_are_reported():
    facts = make_facts(steady("Flu", 1234, level=1200), nowcasts=[nowcast("Flu", 1234, 1241, 1234, 1248)])
    assert "about 1,241 expected, likely 1,234–1,248" in draft_of(facts).text


def test_before_the_delay_is_learnt_a_fall_is_not_called_one():
    facts = make_facts(steady("Flu", 40), nowcasts=[nowcast("Flu", 40, 40, 40, 40, basis="may_rise")])
    text = page_text(draft_of(facts))
    assert "Recent counts may still rise" in text
    assert "40 cases in December, after 100" in text


def test_a_signal_that_rests_on_the_expected_count_says_so():
    facts = make_facts(
        steady("Flu", 90),
        nowcasts=[nowcast("Flu", 90, 300, 200, 450)],
        alerts=[alert("Flu", probable=True)],
    )
    draft = draft_of(facts)
    assert headings(draft)[0] == "Flu: on alert (expected once reports are in), and rising"
    assert "passes the record" not in draft.text


def test_weeks_that_have_turned_outweigh_the_month():
    facts = make_facts(
        steady("Flu", 900, 6000),
        alerts=[alert("Flu")],
        weeks=weeks("Flu", 1400, 1969, 1734, 1483, 200, shares=[1, 1, 1, 1, 0.2]),
        forecasts=[*forecast("Flu", [1000], origin=MONTH - 1), *forecast("Flu", [4000])],
    )
    draft = draft_of(facts, settings={"panels": 1})
    assert headings(draft)[0] == "Flu: on alert, but falling in the latest weeks"
    assert "The last three weeks, to 30 December, had 1,969, 1,734 and 1,483." in draft.text
    assert "this one may be too" not in page_text(draft)
    assert "Weeks to 30 December" in page_text(draft)


def test_weeks_are_added_up_only_if_every_region_has_them():
    tables = [steady("Flu", 400, region=region) for region in ("North", "South")]
    north, south = (weeks("Flu", 10, 20, 30, region=region) for region in ("North", "South"))
    assert "had 20, 40 and 60." in draft_of(make_facts(*tables, weeks=[*north, *south])).text
    assert "three weeks" not in draft_of(make_facts(*tables, weeks=north)).text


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
    [(47, "At least 900 cases in December. Usual"), (46, "900 cases in December. Usual")],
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
    assert "In the likely range: 0 of 1; above it: 0; below it: 1." in page_text(draft_of(facts))
