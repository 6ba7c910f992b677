import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from reports.totals import counted_once, find_totals
from tests.support.bulletins import draft_of, make_facts, page_text
from tests.support.workspaces import case_table, seasonal_counts


def tables(columns, over="disease"):
    return [case_table(counts, **{over: name}) for name, counts in columns.items()]


def unrelated(count, months=60, seed=0):
    levels = np.random.default_rng(seed).lognormal(3, 2, count)
    return {
        f"S{n}": seasonal_counts(months, level=level, seed=seed * 100 + n) for n, level in enumerate(levels)
    }


@pytest.mark.parametrize("over", ["region", "disease"])
def test_an_undeclared_total_among_many_series_is_counted_once(over):
    columns = unrelated(30)
    facts = make_facts(*tables(columns | {"Group": columns["S1"] + columns["S6"] + columns["S7"]}, over))
    assert getattr(facts.totals, over) == {"Group": {"S1", "S6", "S7"}}
    assert f"Cases {sum(counts[-1] for counts in columns.values()):,} " in page_text(draft_of(facts))


def test_a_total_named_like_its_types_is_found_in_one_month_despite_a_rare_type_left_out():
    facts = make_facts(*tables({"Hepatitis": [1003], "Hepatitis A": [200], "Hepatitis B": [800], "Flu": [9]}))
    assert facts.totals.disease == {"Hepatitis": {"Hepatitis A", "Hepatitis B"}}


@pytest.mark.parametrize("months", [2, 6, 14, 60])
def test_unrelated_series_are_not_taken_for_totals(months):
    for seed in range(4):
        assert make_facts(*tables(unrelated(20, months, seed))).totals.disease == {}


def test_a_total_is_counted_where_nothing_else_reports_its_cases():
    def marked(region, disease, count):
        table = case_table([count], region=region, disease=disease)
        return table.assign(region_total=region == "Total", disease_total=disease == "Hepatitis")

    north = {"Hepatitis": 300, "Hepatitis A": 100, "Hepatitis B": 200}
    rows = [*(marked("North", *item) for item in north.items()), marked("South", "Hepatitis", 50)]
    facts = make_facts(
        *rows, marked("South", "Flu", 4), marked("Total", "Flu", 4), marked("Total", "Plague", 1)
    )
    facts = replace(
        facts, totals=replace(facts.totals, disease={"Hepatitis": frozenset(north) - {"Hepatitis"}})
    )
    draft = draft_of(facts)
    assert "Cases 355 " in page_text(draft)
    assert pd.read_csv(io.BytesIO(draft.csv)).query("summed")["cases"].sum() == 355


def test_a_total_over_a_subtotal_of_unknown_parts_is_left_out_too():
    a, b, c = (seasonal_counts(seed=seed) for seed in range(3))
    subtotal = a + b + 40  # it holds a disease that the file does not list
    cases = pd.concat(tables({"A": a, "B": b, "C": c, "Subtotal": subtotal, "Total": subtotal + c}))
    facts = make_facts(cases.assign(disease_total=cases["disease"].str.endswith("otal")))
    assert f"Cases {a[-1] + b[-1] + c[-1]} " in page_text(draft_of(facts))


def test_a_copy_is_not_a_total():
    counts = seasonal_counts()
    assert make_facts(*tables({"A": counts, "B": counts, "C": counts * 0})).totals.disease == {}


def test_without_the_search_only_marked_totals_count():
    columns = unrelated(3)
    cases = pd.concat(tables(columns | {"Sum": sum(columns.values())})).assign(disease_total=False)
    assert find_totals(cases, "disease", {}, search=False) == {}
    marked = cases.assign(disease_total=cases["disease"] == "Sum")
    assert find_totals(marked, "disease", {}, search=False) == {"Sum": set(columns)}


@pytest.mark.parametrize(
    ("visible", "summed"),
    [
        ("All AB A B C", "A B C"),
        ("AB A C", "AB C"),
        ("AB C", "AB C"),
        ("All AB C", "All"),
        ("Unknown A", "A"),
        ("Unknown", "Unknown"),
    ],
)
def test_a_total_stands_in_for_parts_that_are_out_of_sight(visible, summed):
    totals = {"All": frozenset("ABC"), "AB": frozenset("AB"), "Unknown": frozenset()}
    assert counted_once(visible.split(), totals) == set(summed.split())
