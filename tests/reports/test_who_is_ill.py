"""What a bulletin says of age, sex, admissions and tests, and what it withholds of them."""

import re
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest

from forecasting.alerts.shares import MONTHS_BACK, with_the_excess
from reports.masking import groups as masking
from tests.support.bulletins import (
    MONTH,
    alert,
    draft_of,
    make_facts,
    newest_pdf,
    page_one,
    page_text,
    pdf_text,
)
from tests.support.workspaces import case_table

AGES = "0-4", "5-14", "15-64", "65+"
USUAL = [10, 10, 30, 10]
PANEL = {"panels": 6}


def by_age(
    now, *, usual=USUAL, people=np.nan, region="North", disease="Measles", groups=AGES, by="age_group"
):
    months = pd.period_range(end=MONTH, periods=60)
    rows = pd.DataFrame(product(months, groups), columns=["month", by])
    rows = rows.assign(
        cases=np.append(np.tile(usual, 59), now).astype(float), population=np.resize(people, len(rows))
    )
    return rows.assign(
        region=region, disease=disease, **{"sex" if by == "age_group" else "age_group": "Unknown"}
    )


def facts_of(*parts, totals=(), alerts=None):
    rows = pd.concat(parts, ignore_index=True)
    cases = rows.groupby(["region", "disease", "month"], as_index=False)["cases"].sum()
    alerts = alerts or [alert(rows["disease"][0], region=rows["region"][0])]
    facts = make_facts(cases.astype({"month": str}), totals=totals, alerts=alerts)
    for total in totals:
        within = rows[rows["region"].isin(total["sum_of"])].groupby(["disease", "month", "age_group", "sex"])
        summed = within[["cases", "population"]].sum(skipna=False).reset_index()
        rows = pd.concat([rows, summed.assign(region=total["region"])], ignore_index=True)
    return replace(facts, groups=rows)


def message(facts, **audience):
    return " ".join(draft_of(facts, **audience).text.split())


@pytest.mark.parametrize(
    ("now", "said"),
    [
        ([50, 10, 30, 10], "Most of the extra cases are children under five."),
        ([35, 35, 30, 10], "Most of the extra cases are children under 15."),
        (
            [10, 10, 30, 50],
            "Most of the extra cases are people aged 65 or over.",
        ),
        ([20, 20, 60, 20], "The largest group is people aged 15 to 64."),
        ([30, 10, 10, 10], "The largest group is children under five."),  # no extra cases
    ],
)
def test_the_excess_is_named_only_where_the_mix_has_changed(now, said):
    assert said in message(facts_of(by_age(now)))


def test_a_local_outbreak_is_told_by_the_ages_of_its_own_places():
    parts = [by_age([50, 10, 30, 10], region=name) for name in ("Ashby", "Bexley")]
    parts.append(by_age([900] * 4, usual=[900] * 4, region="City"))
    facts = facts_of(*parts, alerts=[alert("Measles", region=name) for name in ("Ashby", "Bexley")])
    assert "Most of the extra cases are children under five." in message(facts)


def test_a_sum_shows_no_more_of_a_small_place_than_its_neighbours_rounding_hides():
    north, south = np.array([25.0, 5, 31, 0]), np.array([174.0, 4, 24, 0])
    hills = [np.array([*one, 0.0]) for one in product(range(3), repeat=3) if sum(one) == 2]
    assert len({tuple(np.concatenate(masking.summed([north, south, hill], 4))) for hill in hills}) == 1


def test_a_masked_sum_is_never_above_the_truth_nor_further_below_it_than_its_slack():
    random = np.random.default_rng(0)
    for _ in range(500):
        places = random.poisson(random.choice([0.3, 4, 12], (random.integers(1, 7), 3))).astype(float)
        shown, slack = masking.summed(list(places), 3)
        assert (shown <= places.sum(axis=0)).all()
        assert (places.sum(axis=0) <= shown + slack).all()


def test_a_sex_may_have_the_excess():
    rows = by_age([30, 80], usual=[30, 30], groups=["Female", "Male"], by="sex")
    assert "Most of the extra cases are males." in message(facts_of(rows))


def test_a_rate_needs_the_groups_population():
    with_people = facts_of(by_age([20, 20, 60, 20], people=[1e4, 4e4, 3e5, 5e4]))
    assert "The rate is highest in children under five." in message(with_people)
    assert re.search(
        r"Who is affected .* 0-4 20 200.0 5-14 20 50.0", page_text(draft_of(with_people, settings=PANEL))
    )
    text = page_text(draft_of(facts_of(by_age([20, 20, 60, 20])), settings=PANEL))
    assert "Cases 0-4 20 5-14 20 15-64 60" in text


def test_nothing_is_said_where_most_ages_are_unknown_or_the_groups_are_of_another_count():
    mostly = by_age([40, 10, 90], usual=[10, 10, 40], groups=["0-4", "5+", "Unknown"])
    facts = facts_of(by_age([50, 10, 30, 10]))
    for one in facts_of(mostly), replace(facts, groups=by_age([60, 10, 30, 10])):
        assert not re.search("children|Who is affected", page_text(draft_of(one, settings=PANEL)))


def test_small_groups_of_any_disease_are_masked_except_for_an_internal_audience():
    facts = facts_of(by_age([52, 3, 31, 0]))
    assert "0-4 52 5-14 3 15-64 31 65+ 0" in page_text(draft_of(facts, settings=PANEL, internal=True))
    text = page_text(draft_of(facts, settings=PANEL))
    assert "0-4 50+ 5-14 <5 15-64 30+ 65+ <5" in text
    assert "cases are children under five." in text


@pytest.mark.parametrize("groups", [2, 3])
def test_every_masked_group_could_have_had_another_count(groups):
    """To a reader who knows the rule and the month's count."""
    tables = {}
    for cases in product(range(22), repeat=groups):
        shown = masking.coarse(np.array([*cases, 0.0]))
        if min(cases) < 5 and np.nansum(shown):
            assert (shown[:-1] <= cases).all()
            assert ((shown[:-1] == 0) == (np.array(cases) < 5)).all()
            tables.setdefault((sum(cases), *shown), []).append(cases)
    whole = {key: np.array(own) for key, own in tables.items() if max(key[1:]) < 15}
    assert all(len(set(column)) > 1 for own in whole.values() for column in own.T)


def kept(ashby, bexley, corby, disease):
    """What the readers of each district and of the province have, between them."""
    counts = {"Ashby": ashby, "Bexley": bexley, "Corby": corby}
    parts = (by_age(now, region=name, disease=disease, people=1e4) for name, now in counts.items())
    alerts = [alert(disease, region=name) for name in (*counts, "West")]
    facts = facts_of(*parts, totals=[{"region": "West", "sum_of": list(counts)}], alerts=alerts)
    audiences = {}, *({"regions": [name]} for name in ("West", *counts))
    return [draft_of(facts, settings=PANEL, **audience) for audience in audiences]


@pytest.mark.parametrize(
    ("disease", "true", "twin"),
    [
        (
            "Measles",
            ([91, 12, 33, 9], [63, 1, 32, 2], [20, 9, 8, 7]),
            ([91, 12, 33, 9], [61, 3, 30, 4], [20, 9, 8, 7]),
        ),
        (
            "Measles",
            ([91, 12, 33, 9], [60, 0, 30, 0], [1, 0, 2, 1]),
            ([91, 12, 33, 9], [58, 1, 30, 1], [2, 1, 1, 0]),
        ),
        (
            "HIV",
            ([91, 12, 33, 9], [64, 4, 30, 0], [4, 0, 0, 0]),
            ([91, 12, 33, 9], [63, 3, 31, 1], [0, 1, 1, 1]),
        ),
    ],
)
def test_no_audiences_together_can_work_out_a_small_group(monkeypatch, disease, true, twin):
    assert kept(*true, disease) == kept(*twin, disease)
    monkeypatch.setattr(masking, "coarse", lambda cases: np.where(cases < 5, 0, cases))
    assert kept(*true, disease) != kept(*twin, disease)


def test_the_excess_is_seldom_found_in_a_shared_rise_and_mostly_when_it_is_there():
    random, mix = np.random.default_rng(0), np.array([0.2, 0.15, 0.15, 0.2, 0.2, 0.1])
    shared = found = 0
    for group in list(range(6)) * 25:
        cases = random.poisson(30 * mix[:, None], (6, len(MONTHS_BACK))).astype(float)
        risen, planted = cases.copy(), cases.copy()
        risen[:, -1] += random.multinomial(20, mix)
        planted[group, -1] += 20
        shared += with_the_excess(risen, 30) is not None
        found += with_the_excess(planted, 30) == slice(group, group + 1)
    assert shared <= 0.1 * 150
    assert found >= 0.9 * 150


def with_measures(disease="Influenza", **measures):
    """Each is its usual count and this month's."""
    table = case_table([0] * 48, disease=disease)
    table = table.assign(**{name: [usual] * 47 + [now] for name, (usual, now) in measures.items()})
    return make_facts(table, alerts=[alert(disease)])


@pytest.mark.parametrize(
    ("tests", "positive", "said"),
    [
        (3000, "10%", "The rise may come from more testing."),
        (1000, "30%", "More testing does not explain the rise."),
    ],
)
def test_a_rise_in_cases_is_told_from_a_rise_in_testing(tests, positive, said):
    facts = with_measures(cases=(100, 300), tests=(1000, tests))
    assert said in message(facts)
    figures = f"Of {tests:,} tests (usually about 1,000), {positive} were positive (usually 10%)."
    assert figures in page_text(draft_of(facts))


def test_a_share_reaches_the_key_message_only_if_it_is_above_its_usual():
    facts = with_measures(cases=(100, 300), admissions=(10, 90), deaths=(2, 6))
    assert "Admissions to hospital were 30% of cases, above the usual 10%." in message(facts)
    assert "Deaths were" not in message(facts)
    assert "Deaths were 2.0% of cases (usually 2.0%)." in page_text(draft_of(facts, settings=PANEL))


def test_a_share_gives_no_masked_count_away():
    drafts = [
        draft_of(with_measures("HIV", cases=(100, 300), admissions=(usual, 90)), settings=PANEL)
        for usual in (1, 4)
    ]
    assert drafts[0] == drafts[1]


@pytest.mark.slow
def test_denmark_from_init(casecast, tmp_path, shared):
    folder = tmp_path / "denmark"
    casecast("init", folder, "--cases", shared / "data/denmark_by_age.csv")
    casecast("run", "-w", folder)
    messages = page_one(folder)
    assert messages.count("Listeriosis is") == 1
    assert re.search(r"May had 15 cases.* people aged 65 or over", messages)
    assert re.search(r"Who is affected.* 65\+ years 9 0\.75", pdf_text(newest_pdf(folder)))
