import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from forecasting.alerts.episodes import UNDER_WAY
from forecasting.data.hierarchy import Total
from tests.support.alerts import alert_of, alerts_of, course, panel_from, panel_of, ranking
from tests.support.workspaces import case_table, seasonal_counts

STEADY = [100] * 72


def verdict(counts, disease="Dengue", deaths=None, **options):
    found = alert_of(panel_of({disease: counts}, deaths=deaths), **options)
    return found.level, found.reason


def test_an_ordinary_seasonal_peak_is_normal():
    assert set(course(panel_of(seasonal_counts(84)), 12, "level")) == {"normal"}


@pytest.mark.parametrize(
    ("count", "level"), [(20, "normal"), (123, "normal"), (124, "raised"), (125, "alert"), (247, "epidemic")]
)
def test_the_levels_of_a_steady_series(count, level):
    found = alert_of(panel_of([*STEADY, count]))
    assert (found.level, found.usual, found.usual_high, found.alert_limit) == (level, 100, 123, 124)


@pytest.mark.parametrize(
    ("disease", "count", "level"),
    [
        ("Pneumonia", 2, "normal"),
        ("Pneumonia", 10, "alert"),
        ("Measles", 2, "normal"),
        ("Measles", 4, "alert"),
    ],
)
def test_a_few_cases_matter_only_of_a_grave_disease(disease, count, level):
    assert verdict([*[0, 0, 0, 0, 1] * 14, count], disease)[0] == level


def test_a_return_after_years_counts_by_the_diseases_traits():
    counts = [2, *[0] * 60, 1]
    assert verdict(counts, "Measles") == ("alert", "long_absent")
    assert verdict(counts, "Mumps") == ("raised", "long_absent")
    assert verdict(counts, "Measles", absent_months=61) == ("normal", None)


def test_the_months_of_a_disruption_count_towards_the_absence_of_a_grave_disease_alone():
    counts = [*[2, 0, 1] * 20, *[0] * 38, 1]
    reasons = alerts_of(panel_of({"Measles": counts, "Mumps": counts}, disrupted=slice(62, 85)))["reason"]
    assert list(reasons == "long_absent") == [True, False]
    assert verdict([2, *[np.nan] * 50, *[0] * 10, 1], "Measles") == (None, "short_history")


def test_a_new_disease_is_an_alert_and_a_new_place_or_a_longer_list_is_none():
    def levels(*new):
        tables = [case_table([count], disease=name, region=region) for region, name, count in new]
        rows = alerts_of(panel_from(pd.concat([case_table(STEADY, disease="Malaria"), *tables])))
        return sorted(rows.query("reason == 'first_cases'")[["disease", "level"]].itertuples(False, None))

    assert levels(("North", "Oropouche", 80)) == [("Oropouche", "alert")]
    assert levels(("North", "Oropouche", 2), ("North", "Mpox", 1)) == [
        ("Mpox", "alert"),
        ("Oropouche", "raised"),
    ]
    assert levels(("South", "Malaria", 80), ("South", "Mumps", 80)) == []
    listed = levels(*(("North", name, 900) for name in ("Chickenpox", "Measles", "Mumps")))
    assert listed == [("Chickenpox", "raised"), ("Measles", "alert"), ("Mumps", "raised")]


@pytest.mark.parametrize(
    ("disease", "options", "watched"),
    [
        ("PLAGUE", {}, True),
        ("鼠疫", {}, True),
        ("Human infection with H5N1", {}, True),
        *((name, {}, True) for name in ("Cholera (A00)", "A00.9 - Cholera", "01. CHOLERA*", "Choléra")),
        *((name, {}, True) for name in ("Suspected cholera cases", "Cholera, confirmed", "霍乱（A00）")),
        *((name, {}, True) for name in ("Cholera 霍乱", "yellow_fever", "Poliovirus infection; Polio")),
        *((name, {}, True) for name in ("Cólera", "Fièvre jaune", "Febre amarela")),
        ("Viral haemorrhagic fever (Ebola)", {}, True),
        ("Measles [B05]", {"also_watch": ["Measles"]}, True),
        ("German measles", {"also_watch": ["Measles"]}, False),
        ("Acute flaccid paralysis (non-polio)", {}, False),
        ("COVID-19 (SARS-CoV-2)", {}, False),
        ("SARS-CoV-2", {}, False),
        ("Non-cholera vibrio", {}, False),
        ("Cholera", {"watch_list": []}, False),
        ("Flu A(H1N1)", {"also_watch": ["flu a(h1n1)"]}, True),
    ],
)
def test_any_case_of_a_watched_disease_is_an_alert(disease, options, watched):
    assert (verdict([1], disease, **options) == ("alert", "watch_list")) == watched
    assert verdict([0], disease, **options) == (None, "short_history")


def test_a_threshold_may_be_a_count_or_a_rate_and_the_lower_holds():
    panel = panel_of([*STEADY, 101])
    peopled = replace(panel, population=np.full(panel.cases.shape, 250_000.0))
    for options, limit in [
        ({"thresholds": {"dengue": 101}}, 101),
        ({"thresholds": {"dengue": 100}}, 100),
        ({"thresholds": {"dengue": 110}, "thresholds_per_100k": {"Dengue": 40.2}}, 100),
        ({"thresholds": {"Measles": 10}}, 124),
    ]:
        found = alert_of(peopled, **options)
        assert (found.alert_limit, found.reason) == (limit, "threshold" if limit < 101 else None)
    assert alert_of(panel, thresholds_per_100k={"Dengue": 0}).level == "normal"


def test_deaths_are_a_ground_of_their_own_that_does_not_hide_the_cases():
    assert verdict(STEADY, deaths=[*[1] * 71, 8]) == ("alert", "deaths")
    assert verdict(STEADY, deaths=[*[1] * 71, 3]) == ("normal", None)
    assert verdict([*STEADY[1:], 4000], deaths=[*[1] * 71, 8]) == ("epidemic", "above_usual")


def test_a_rapid_rise_is_an_alert_in_a_short_series_unless_last_year_had_it_too():
    assert verdict([2, 1, 38, 572]) == ("alert", "rapid_rise")
    assert verdict([500, *[10] * 11, 572]) == (None, "short_history")


def test_a_high_year_has_a_rank_and_changes_no_level():
    found = alert_of(panel_of([*STEADY, 100, 900, 400, 130, 115], last="2024-05"))
    assert (found.level, found.high_year, found["rank"]) == ("normal", True, 1)
    assert not alert_of(panel_of([*STEADY, 100, 900, 400, 130, 90], last="2024-05")).high_year


@pytest.mark.parametrize("before", [48, 120])
def test_the_rebound_after_a_declared_disruption_is_normal(before):
    counts = [*[100] * before, *[10] * 36, *[100] * 26]
    panel = panel_of(counts, disrupted=slice(before, before + 36), last="2025-02")
    assert set(course(panel, 26, "level")) == {"normal"}
    assert alert_of(panel_of([*counts[:-24], 400], disrupted=slice(before, before + 36))).level == "epidemic"


@pytest.mark.parametrize(
    ("counts", "level", "reason"),
    [
        ([200] * 3 + [100] * 6, "epidemic", "widespread"),
        ([250] * 2 + [100] * 7, "alert", "above_usual"),
        ([130] * 3 + [90] * 6, "raised", "widespread"),
        ([130] * 3 + [90] * 9, "normal", None),
    ],
)
def test_a_parent_is_judged_by_how_many_of_its_places_are_on_alert(counts, level, reason):
    places = {f"P{number}": [*STEADY, count] for number, count in enumerate(counts)}
    tables = {"All": np.sum(list(places.values()), axis=0), **places}
    panel = panel_from(pd.concat(case_table(own, region=name) for name, own in tables.items()))
    found = alert_of(panel, totals=[Total("region", "All", frozenset(places), True, "declared")])
    assert (found.region, found.level, found.reason) == ("All", level, reason)


def test_rank_follows_size_and_the_traits_of_a_disease():
    counts = {
        "Small": (2, 12),
        "Large": (1000, 6000),
        "Barely": (1000, 1300),
        "Plague": (0, 1),
        "Calm": (9, 9),
    }
    panel = panel_of({name: [*[usual] * 71, now] for name, (usual, now) in counts.items()})
    assert ranking(panel) == ["Large", "Plague", "Small", "Barely"]
    twins = panel_of(dict.fromkeys(["Mild", "Deadly"], (*STEADY, 300)))
    twins.deaths[1] = [*[0] * 72, 2]
    assert ranking(twins) == ["Deadly", "Mild"]


@pytest.mark.parametrize(
    ("counts", "statuses"),
    [
        ([300, 600, 620, 400, 100, 100], ["new", "growing", "continuing", "continuing", "over", None]),
        ([300, 330, 360, 400], ["new", "continuing", "continuing", "growing"]),
        ([300, 124, 200, 124, 124], ["new", "continuing", "continuing", "continuing", "over"]),
        ([300, 100, 300], ["new", "over", "new"]),
        ([900, 200, 200, 200, 500], ["new", *["continuing"] * 3, "growing"]),
        ([3000, 345, 595, 1140], ["new", "continuing", "continuing", "growing"]),
        ([300, np.nan, 0, 290], ["new", None, None, "continuing"]),
    ],
)
def test_the_course_of_an_episode(counts, statuses):
    panel = panel_of([*STEADY, *counts])
    assert course(panel, len(counts), "episode") == statuses
    starts = zip(course(panel, len(counts), "episode_start"), panel.months[72:], statuses, strict=True)
    assert all((start == month.start_time) == (status == "new") for start, month, status in starts)


def test_an_alert_that_only_follows_the_season_is_not_growing():
    year = [100, 400, 1600, *[100] * 9]
    assert course(panel_of([*year * 6, 700, 1100, 4000]), 3, "episode") == ["new", "continuing", "growing"]


def test_an_episode_grows_by_its_deaths_only_once_they_are_on_alert():
    panel = panel_of([*STEADY, 900, 800, 700], deaths=[*[0] * 73, 2, 12])
    assert course(panel, 3, "episode") == ["new", "continuing", "growing"]


def test_an_explained_alert_keeps_its_level_and_comes_back_when_it_grows():
    panel = panel_of({"Dengue": [*STEADY, 500, 520, 300, 550, 900, 900], "Mumps": [*STEADY, *[150] * 6]})
    known = [{"disease": "dengue", "month": "2023-08", "note": "Screening"}]
    assert course(panel, 6, "episode", known=known) == ["new", *["known"] * 3, "growing", "continuing"]
    assert course(panel, 6, "rank", known=known) == [1, 2, 2, 2, 1, 1]
    assert set(course(panel, 6, "level", known=known)) == {"epidemic"}


def test_an_explanation_ends_with_its_episode():
    known = [{"disease": "Dengue", "month": "2023-10", "note": "Screening"}]
    assert course(panel_of([*STEADY, 500, 100, 400]), 3, "episode", known=known) == ["known", "over", "new"]


@pytest.mark.parametrize(("other", "status"), [(100, "known"), (400, "new")])
def test_a_total_is_explained_only_if_its_explained_parts_account_for_it(other, status):
    tables = {"All": [*[200] * 72, 500 + other], "East": [*STEADY, 500], "West": [*STEADY, other]}
    panel = panel_from(pd.concat(case_table(own, region=name) for name, own in tables.items()))
    known = [{"disease": "Dengue", "regions": ["East"], "month": "2023-12", "note": "Screening"}]
    totals = [Total("region", "All", frozenset(["East", "West"]), True, "declared")]
    assert alert_of(panel, totals=totals, known=known).episode == status


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([np.nan, 0, 0, 1, 3, 40, 41, 45, 900, 10**7]), min_size=1, max_size=70))
def test_any_counts_give_a_row_that_agrees_with_itself(earlier):
    with warnings.catch_warnings(action="error"):
        found = alert_of(panel_of([*earlier, 2, 50], deaths=[*earlier, 0, 1]))
    on_alert = found.level in ("alert", "epidemic")
    assert on_alert == (found.cases > found.alert_limit)
    assert not on_alert or (found.episode in UNDER_WAY and found["rank"] == 1)
    assert found.usual is None or found.usual_low <= found.usual <= found.usual_high
    assert found.level != "raised" or found.cases > found.usual_high
