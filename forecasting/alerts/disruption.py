"""Unrelated diseases of one region falling at once, which is more often lapsed reporting than good news."""

import numpy as np
import pandas as pd

from forecasting.alerts.levels import SEVERAL, Levels
from forecasting.data.diseases import way_of_spreading
from forecasting.data.months import at, known_quantile
from forecasting.data.revisions import LEAST_CHANGE, LEAST_SHARE


def disruption(levels: Levels) -> pd.DataFrame:
    """Status, observed and expected for each series of a region with enough diseases to tell."""
    panel, usual = levels.counts.panel, levels.of_cases.usual
    columns = levels.last + np.array([-1, 0])
    observed = at(levels.counts.completed.counts, columns)  # zeros that are not believed are falls
    # A disease that has run below its usual count all year has not fallen now.
    year = columns[:, None] - np.arange(1, 13)
    lately = known_quantile((at(levels.counts.baseline, year) + 1) / (at(usual.middle, year) + 1))
    expected, low = (at(one, columns) * np.fmin(lately, 1) for one in (usual.middle, usual.low))
    own_disease = ~panel.repeats("disease")
    compared = np.isfinite(observed) & (expected >= LEAST_CHANGE) & own_disease[:, None]
    fell = compared & (observed < np.minimum((1 - LEAST_SHARE) * expected, low))
    rows = pd.DataFrame(panel.series)
    ways = rows["disease"].map(way_of_spreading)

    def in_region(flags: np.ndarray) -> np.ndarray:
        return pd.DataFrame(flags).groupby(rows["region"]).transform("sum").to_numpy()

    unrelated = np.column_stack(
        [ways.where(one).groupby(rows["region"]).transform("nunique") for one in fell.T]
    )
    comparable = in_region(compared)
    before, now = ((unrelated >= SEVERAL) & (2 * in_region(fell) > comparable)).T
    status = np.select(
        [
            ~compared[:, -1] | (comparable[:, -1] < SEVERAL),
            now & fell[:, -1] & before,
            now & fell[:, -1],
            before & ~now & fell[:, 0],
        ],
        ["not_assessed", "ongoing", "new", "ended"],
        "none",
    )
    reported = panel.counts[:, -1]
    rows = rows.assign(
        method="disruption",
        observed=reported,
        nowcast=np.where(observed[:, -1] != reported, observed[:, -1], np.nan),
        expected=expected[:, -1].round(3),
        status=status,
        score=0.0,
    )[own_disease]
    return rows[rows.groupby("region")["disease"].transform("size") >= SEVERAL]
