"""Page one and the CSV count each case once, whatever an audience sees."""

import io
import re

import pandas as pd
import pytest

from tests.support.bulletins import alert, draft_of, make_facts, page_text
from tests.support.workspaces import case_table, seasonal_counts

A, B, C = (seasonal_counts(seed=seed) for seed in range(3))


def tables(columns, over="disease"):
    return [case_table(counts, **{over: name}) for name, counts in columns.items()]


def in_all(facts):
    """Page one's figure for a group of every disease."""
    text = page_text(draft_of(facts, settings={"groups": {"Everything": ["*"]}}))
    return int(re.search(r"Everything Cases, Dec 2023 ([\d,]+)", text)[1].replace(",", ""))


def summed(draft):
    return pd.read_csv(io.BytesIO(draft.csv)).query("summed")


@pytest.mark.parametrize("over", ["region", "disease"])
def test_an_undeclared_total_is_counted_once(over):
    facts = make_facts(*tables({"A": A, "B": B, "C": C, "Group": A + C}, over))
    assert in_all(facts) == (A + B + C)[-1]


def test_a_total_is_counted_where_nothing_else_reports_its_cases():
    counts = {
        "North": {"Hepatitis": 300, "Hepatitis A": 100, "Hepatitis B": 200},
        "South": {"Hepatitis": 50, "Flu": 4},
        "Total": {"Flu": 4, "Plague": 1},
    }
    rows = (case_table([n], region=r, disease=d) for r in counts for d, n in counts[r].items())
    facts = make_facts(*rows, totals=[{"disease": "Hepatitis", "sum_of": ["Hepatitis A", "Hepatitis B"]}])
    draft = draft_of(facts)
    assert in_all(facts) == 355
    assert summed(draft)["cases"].sum() == 355
    assert facts.snapshot.panel.cases[~facts.snapshot.panel.is_total, -1].sum() == 355


def test_a_total_over_a_subtotal_of_unknown_parts_is_left_out_too():
    subtotal = A + B + 40  # it holds a disease that the file does not list
    facts = make_facts(*tables({"A": A, "B": B, "C": C, "Subtotal": subtotal, "Total": subtotal + C}))
    assert in_all(facts) == (A + B + C)[-1]


@pytest.mark.parametrize(
    ("visible", "expected"),
    [
        ("All AB A B C", "A B C"),
        ("AB A C", "AB C"),
        ("AB C", "AB C"),
        ("All AB C", "All"),
        ("Elsewhere A", "A"),
        ("Elsewhere", "Elsewhere"),
    ],
)
def test_a_total_stands_in_for_parts_that_are_out_of_sight(visible, expected):
    columns = {"A": A, "B": B, "C": C, "AB": A + B, "All": A + B + C, "Elsewhere": 9 * A + 500}
    facts = make_facts(*tables(columns), totals=[{"disease": "Elsewhere"}])
    assert set(summed(draft_of(facts, diseases=visible.split()))["disease"]) == set(expected.split())


def test_a_total_whose_parts_have_stopped_is_counted_in_their_place():
    stopped = (table[:-2] for table in tables({"A": A, "B": B}, "region"))
    draft = draft_of(make_facts(*stopped, *tables({"City": A + B, "C": C}, "region")))
    assert f"December had {(A + B + C)[-1]} cases" in page_text(draft)
    assert set(summed(draft)["region"]) == {"City", "C"}


def test_a_total_keeps_its_own_signal_where_no_part_has_one():
    facts = make_facts(
        *tables({"A": A, "B": B, "Province": A + B}, "region"),
        alerts=[alert("Dengue", region="Province")],
    )
    assert "Dengue is on alert in Province" in draft_of(facts).text
