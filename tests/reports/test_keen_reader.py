"""A reader keeps every page, mail and CSV of several audiences, and the outputs, over several months.

If a world in which every masked count is different prints the very same, no reasoning can work one out.
"""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest

from casecast.outputs.dhis2_values import Addressing
from casecast.outputs.settings import Dhis2Output
from forecasting.data import sum_search
from reports.masking import results, small_counts
from tests.support.bulletins import MONTH, alert, composer_of, facts_from, forecast
from tests.support.dhis2 import DENGUE, HIV
from tests.support.files import archive_of
from tests.support.workspaces import case_table
from warehouse.results.editions import Backlog

MONTHS, ISSUES = 24, 3
DISTRICTS, WEST, EAST = "ABCDEF", "ABC", "DEF"  # B is merged into A for the last issue
HOSPITAL = 2  # cases of HIV that East's row has and its districts lack
AUDIENCES = {}, {"regions": ["West"]}, {"regions": ["East"], "diseases": ["All"]}


def worlds(seed):
    """HIV by district and month in two worlds, and the malaria that they share."""
    random = np.random.default_rng(seed)
    hiv = random.poisson([[37], [2], [3], [15], [2], [1]], (len(DISTRICTS), MONTHS))
    twin = hiv.copy()
    for true, other in zip(hiv.T, twin.T, strict=True):
        small = (true < 5) | (np.arange(len(true)) == 1)
        # B has a signal, which says that it has a case.
        while not (true[1] and other[1] and (other != true)[small].all() and coarse(other) == coarse(true)):
            true[small], other[small] = random.integers(0, 5, (2, small.sum()))
    return hiv, twin, random.poisson(300, hiv.shape)


def coarse(counts):
    """What sums may show: the fives in their masked counts, short of proving that each place has a case."""
    areas = counts[:3], counts[3:], counts, np.append(counts[3:], HOSPITAL), np.append(counts, HOSPITAL)
    return [min(small.sum(), 4 * max(len(small) - 1, 0)) // 5 for small in (one[one < 5] for one in areas)]


def export(hiv, malaria):
    """The province's row is not declared, and is 2% off for malaria."""
    rows = {}
    for disease, counts in ("HIV", hiv), ("Malaria", malaria):
        rows |= {(name, disease): own for name, own in zip(DISTRICTS, counts, strict=True)}
        rows["East", disease] = counts[3:].sum(axis=0) + HOSPITAL
        rows["Province", disease] = counts.sum(axis=0) * (1 if disease == "HIV" else 1.02) // 1
    return pd.concat(
        case_table(own, region=region, disease=disease).assign(population=5000)
        for (region, disease), own in rows.items()
    )


def kept(hiv, malaria, audiences=AUDIENCES):
    """With rates, charts, revisions, and forecasts that repeat the last count."""
    table, months = export(hiv, malaria), pd.period_range(end=MONTH, periods=ISSUES)
    for month in months:
        merged = {"B": "A"} if month == MONTH else {}
        totals = [
            {"region": "West", "sum_of": [one for one in WEST if one not in merged]},
            {"region": "East", "sum_of": list(EAST)},
            {"disease": "All", "sum_of": ["HIV", "Malaria"]},
        ]
        archive = archive_of(table[table["month"] <= str(month)], totals=totals, rename={"regions": merged})
        now, then = archive.latest(month).alone(), archive.latest(month - 1).alone()
        counts = list(zip(now.panel.series, now.panel.counts, strict=True))
        facts = facts_from(
            now,
            forecasts=[
                row
                for (series, own), back in product(counts, (0, 1))
                for row in forecast(
                    series.disease, [own[-1 - back]], region=series.region, origin=month - back
                )
            ],
            alerts=[alert("HIV", region=merged.get("B", "B"))],
            revisions=[
                (*series, month - 1, 30, own[-2]) for series, own in counts if series.disease == "HIV"
            ],
        )
        facts = replace(facts, backlog=Backlog((), {}, then, tuple(months[months < month])))
        for audience in audiences:
            composer = composer_of(facts, settings={"panels": 1, "pinned": ["HIV"]}, **audience)
            yield composer.draft()
            if "regions" not in audience:
                yield from outputs(composer.tables, now.hierarchy)


def outputs(tables, hierarchy):
    """The folder's tables, and what DHIS2 gets if every place has a code and is written to."""
    yield {name: rows.to_csv() for name, rows in tables.items()}
    places = {name: replace(place, code=name) for name, place in hierarchy.places.items()}
    elements = {"HIV": HIV, "All": DENGUE}
    output = Dhis2Output(to="dhis2", base_url="http://127.0.0.1", elements=elements)
    values = Addressing(output, replace(hierarchy, places=places, totals=())).values(tables)
    assert len(values)
    yield values.to_dict()


def can_tell_apart(seed, audiences=AUDIENCES):
    hiv, twin, malaria = worlds(seed)
    pairs = zip(kept(hiv, malaria, audiences), kept(twin, malaria, audiences), strict=True)
    return any(one != other for one, other in pairs)


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 8))])
def test_no_masked_count_can_be_worked_out(seed):
    assert not can_tell_apart(seed)


def test_an_internal_reader_tells_the_worlds_apart():
    assert can_tell_apart(0, [{"internal": True}])


def test_internal_outputs_alone_tell_the_worlds_apart():
    hiv, twin, malaria = worlds(0)
    (_, *ours), (_, *theirs) = (list(kept(one, malaria, [{"internal": True}]))[:3] for one in (hiv, twin))
    assert all(one != other for one, other in zip(ours, theirs, strict=True))


def unmerged(snapshot, sensitive):
    return small_counts.without_small_counts(replace(snapshot, merged={}), sensitive)


@pytest.mark.parametrize(
    ("module", "name", "weakened"),
    [
        (results, "without_small_counts", unmerged),
        (sum_search, "ROUGHLY", 0),
        (small_counts, "pooled", lambda small, places: (small, 4 * places)),
        (results, "_forecasts", lambda facts, *_: (facts.forecasts, frozenset())),
        (results, "_revisions", lambda rows, _: rows),
    ],
    ids=["merges", "inexact totals", "sums", "forecasts", "revisions"],
)
def test_the_reader_notices_a_weaker_mask(monkeypatch, module, name, weakened):
    monkeypatch.setattr(module, name, weakened)
    assert can_tell_apart(0)
