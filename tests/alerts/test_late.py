from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from forecasting.alerts.late import Heard, arrivals, late_signals, news
from forecasting.alerts.levels import levels_of
from forecasting.alerts.settings import SignalSettings
from forecasting.data.snapshot import Identity
from tests.support.alerts import alert_of
from tests.support.bulletins import MONTH, snapshot_of
from tests.support.workspaces import case_table, seasonal_counts


def series(back=None, *, level=0, months=60, source="cases", **names):
    """With these counts, by how many months back they lie."""
    counts = np.full(months, level)
    for months_back, count in (back or {}).items():
        counts[-1 - months_back] = count
    return case_table(counts, **{"disease": "Cholera"} | names).assign(source=source)


def told(before, after, restated=False):
    then, now = (snapshot_of(pd.concat(tables, ignore_index=True)) for tables in (before, after))
    if restated:
        now = replace(
            now, lineage=tuple(replace(one, identity=Identity(restated_at=2)) for one in now.lineage)
        )
    found = late_signals(arrivals(then, now, MONTH - 1), levels_of(now, SignalSettings()))
    return {(one.series.region, (MONTH - one.month).n) for one in news(found, Heard({}, {}))}


def test_a_count_is_judged_however_old_it_is_and_the_newest_month_is_not_late():
    assert told([series()], [series({0: 1, 50: 1})]) == {("North", 50)}


@pytest.mark.parametrize(("after", "is_news"), [(300, False), (410, False), (480, True)])
def test_a_signal_of_the_history_becomes_news_only_by_growing_a_fifth(after, is_news):
    before, after = ([series({3: count}, level=100, disease="Flu")] for count in (400, after))
    assert bool(told(before, after)) == is_news


def test_a_history_that_is_counted_anew_brings_no_news():
    before, after = (series({3: 4 * level}, level=level, disease="Flu") for level in (100, 200))
    assert told([before], [after]) == set()


def test_late_deaths_are_a_signal_too():
    before = series(level=100, disease="Flu").assign(deaths=1)
    after = before.assign(deaths=before["deaths"].mask(before.index == 57, 30))
    assert told([before], [after]) == {("North", 2)}


def test_the_past_of_a_new_source_or_series_or_of_a_longer_export_is_history():
    flu = series(level=100, disease="Flu")
    assert told([flu], [flu, series({2: 1, 30: 1})]) == {("North", 2)}
    assert told([flu], [flu, series({2: 1, 30: 1}, source="laboratory")]) == set()
    assert told([series(months=20)], [series({30: 1})]) == set()


def test_known_cases_under_another_name_are_no_news_but_further_ones_are():
    north, south = series({2: 3}), series({3: 1}, region="South")
    assert told([north], [series({2: 3}, region="North Town")]) == set()
    assert told([north], [series({2: 3}, disease="Cholera (A00)")]) == set()
    assert told([north, south], [series({2: 3, 3: 1})], restated=True) == set()
    assert told([north, south], [series({2: 3, 3: 1, 4: 1}, region="Both")]) == {("Both", 4)}


@pytest.mark.parametrize("seed", range(4))
def test_a_late_count_gets_the_verdict_that_it_would_have_had_on_time(seed):
    random = np.random.default_rng(seed)
    counts = seasonal_counts(70, level=30, seed=seed)
    late = random.choice(np.arange(1, 20), 6, replace=False)
    counts[-1 - late[:2]] *= 4
    whole = case_table(counts)
    panel, expected = snapshot_of(whole).panel, set()
    for back in late.tolist():
        if alert_of(panel, MONTH - back).level in ("alert", "epidemic"):
            expected.add(("North", back))
    assert 0 < len(expected) < len(late)
    assert told([whole.drop(whole.index[-1 - late])], [whole]) == expected
