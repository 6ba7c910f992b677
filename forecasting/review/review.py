"""The one check between loading and issuing."""

import numpy as np
import pandas as pd

from forecasting.data.hierarchy import ROLES
from forecasting.review.arrivals import missing_series, source_doubts
from forecasting.review.doubt import Doubt
from forecasting.review.evidence import MonthEvidence
from forecasting.review.history import IssuedHistory
from forecasting.review.movements import movements
from forecasting.review.names import NameChanges
from forecasting.review.repeats import impossible_counts, impossible_deaths, repeats


def find_doubts(evidence: MonthEvidence) -> list[Doubt]:
    history = IssuedHistory(evidence)
    doubts = [*source_doubts(evidence), *history.doubts()]
    explained = np.zeros(len(evidence.due), bool)
    for role in ROLES:
        found = list(NameChanges(evidence, role, history.settled[role]).doubts())
        named = {name for doubt in found for name in doubt.about.splitlines()} | history.settled[role]
        explained |= np.isin(evidence.names(role), list(named))
        doubts += found
    doubts += [*missing_series(evidence, explained), *impossible_counts(evidence), *repeats(evidence)]
    return [*doubts, *impossible_deaths(evidence), *movements(evidence, explained)]


def revision_doubts(evidence: MonthEvidence) -> list[Doubt]:
    """Those about the months that have been issued."""
    return [*IssuedHistory(evidence).doubts(), *impossible_counts(evidence)]


def gone_backwards(month: pd.Period, issued: pd.Period) -> Doubt:
    return Doubt(
        "backwards",
        f"{month} {issued}",
        f"The cases now end in {month}, but {issued} has been issued. The export may be an older one.",
        "Put the latest export in its place, and run again.",
    )
