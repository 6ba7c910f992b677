"""Small slips of an operator, and what the service makes of them."""

import pandas as pd
import pytest

from tests.support.workspaces import case_table, make_workspace, query, seasonal_counts


def export(last, change=lambda counts: counts):
    months = 48 + (pd.Period(last) - pd.Period("2023-12")).n
    counts = (change(seasonal_counts(60, level=400, seed=seed)[:months]) for seed in range(8))
    return pd.concat(case_table(one, region=f"R{number}", last=last) for number, one in enumerate(counts))


def test_last_months_counts_saved_under_the_new_month_are_held(casecast, tmp_path):
    make_workspace(tmp_path, export("2023-12", lambda counts: [*counts[:-1], counts[-2]]))
    casecast("ingest", "-w", tmp_path)
    assert "2023-12 has the same counts as 2023-11" in casecast("review", "-w", tmp_path, code=76).err
    make_workspace(tmp_path, export("2023-12", lambda counts: counts[::2].repeat(2)))
    casecast("ingest", "-w", tmp_path)
    casecast("review", "-w", tmp_path)


@pytest.mark.parametrize(("regions", "basis"), [(["R0"], "final"), (["R0", "R1", "R2"], "may_rise")])
def test_one_small_correction_does_not_mean_that_counts_may_rise(casecast, tmp_path, regions, basis):
    casecast("ingest", "-w", make_workspace(tmp_path, export("2023-11")))
    cases = export("2023-12")
    cases["cases"] += 4 * (cases["region"].isin(regions) & (cases["month"] == "2023-11"))
    casecast("backtest", "-w", make_workspace(tmp_path, cases), "--origins", "2023-12")
    assert query(tmp_path, "select distinct basis from nowcasts where horizon = 0") == [(basis,)]


def test_a_misspelt_setting_is_told_with_the_right_one(casecast, tmp_path):
    make_workspace(tmp_path, settings='[[audiences]]\nname = "North"\nregoins = ["North"]')
    assert "did you mean regions?" in casecast("check", "-w", tmp_path, code=2).err
