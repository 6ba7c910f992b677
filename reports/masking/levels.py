"""The levels that totals have without their masked counts.

Beside its limit, a total's true level could show how many cases were masked in it.
"""

from dataclasses import replace

import numpy as np

from forecasting.alerts.counts import JudgedCounts
from forecasting.alerts.levels import Level, Levels
from forecasting.alerts.settings import SignalSettings
from forecasting.alerts.steps import outgrown
from forecasting.data.hierarchy import Hierarchy
from forecasting.data.panel import Series
from forecasting.data.snapshot import Snapshot
from reports.masking.small_counts import WithheldCounts


def highest_levels(
    true: Snapshot, shown: Snapshot, withheld: WithheldCounts, settings: SignalSettings
) -> dict[Series, np.ndarray]:
    """By month, the most that may be said of each total that holds a masked count."""
    slack: dict[Series, np.ndarray] = {}
    for (series, column), one in withheld.items():
        if one.is_total and column in ("cases", "deaths") and one.slack.any():
            slack[series] = slack.get(series, 0) + one.slack
    if not slack:
        return {}
    rows = [true.rows[one] for one in slack]
    history, printed = true.panel.select(rows), shown.panel.select(rows)
    expected = history.expected - history.counts + printed.counts
    printed = replace(printed, expected=expected, disrupted=history.disrupted | outgrown(true)[rows])
    level = Levels(JudgedCounts(printed, history), Hierarchy(), true.population[rows], settings).level
    level = np.where(np.array(list(slack.values())) > 0, level.clip(Level.NORMAL), Level.EPIDEMIC)
    return dict(zip(slack, level, strict=True))
