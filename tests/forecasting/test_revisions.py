from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from forecasting.data.revisions import material_changes
from forecasting.data.snapshot import Identity
from tests.support.bulletins import MONTH, snapshot_of
from tests.support.workspaces import case_table, seasonal_counts


def known(**last_counts):
    tables = (
        case_table([*seasonal_counts(20, seed=seed), count], region=region)
        for seed, (region, count) in enumerate(last_counts.items())
    )
    return snapshot_of(pd.concat(tables, ignore_index=True).dropna())


def changed(then, now, month=MONTH):
    return [
        (one.series.region, *np.nan_to_num(one[1:3], nan=-1)) for one in material_changes(then, now, month)
    ]


@pytest.mark.parametrize(
    ("before", "after", "material"),
    [(200, 240, True), (200, 239, False), (200, 160, True), (20, 29, False), (20, 30, True)],
)
def test_a_change_is_material_from_a_fifth_and_ten_cases(before, after, material):
    assert changed(known(A=before), known(A=after)) == [("A", before, after)] * material


def test_the_largest_comes_first_and_other_months_are_apart():
    then, now = known(A=100, B=100, C=100), known(A=130, B=np.nan, C=300)
    assert changed(then, now) == [("C", 100, 300), ("B", 100, -1), ("A", 100, 130)]
    assert changed(then, now, MONTH - 1) == []


def test_a_late_count_is_measured_against_the_sum_that_lacked_it():
    assert changed(known(A=200, B=np.nan), known(A=200, B=90)) == [("B", -1, 90)]
    assert changed(known(A=900, B=np.nan), known(A=900, B=90)) == []


def test_a_new_name_or_a_name_for_other_places_is_no_revision():
    assert changed(known(A=200), known(B=200)) == []
    merged = known(A=400)
    merged = replace(merged, load=2, lineage=(replace(merged.lineage[0], identity=Identity(restated_at=2)),))
    assert changed(known(A=200), merged) == []
