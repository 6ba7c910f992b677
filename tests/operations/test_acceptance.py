"""What `--accept` and `--correct` let through."""

import pytest

from tests.support.workspaces import case_table, make_workspace, seasonal_counts

HELD = 76


@pytest.fixture
def load(casecast, issued):
    """Loads these counts from December on."""

    def call(*counts, last):
        cases = case_table([*seasonal_counts()[:-1], *counts], last=last)
        casecast("ingest", "-w", make_workspace(issued, cases))

    return call


def test_a_doubtful_correction_is_held(casecast, issued, load):
    load(5, last="2023-12")
    assert "correction of 2023-12 is held" in casecast("forecast", "-w", issued, "--correct", code=1).err


def test_an_acceptance_holds_for_the_counts_that_were_accepted(casecast, issued, load):
    december = seasonal_counts()[-1]
    load(december, 9, last="2024-01")
    casecast("review", "-w", issued, code=HELD)
    assert "2024-01 is held" in casecast("status", "-w", issued, code=1).err
    casecast("review", "-w", issued, "--accept")
    casecast("review", "-w", issued)
    load(december, 2, last="2024-01")
    casecast("review", "-w", issued, code=HELD)
