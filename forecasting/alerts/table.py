"""The last month's alerts, as the view `alerts` shows them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from forecasting.alerts.episodes import Episode, episodes
from forecasting.alerts.levels import Level, Levels
from forecasting.alerts.limits import MONTHS_WARNED
from forecasting.alerts.ranking import ranks
from forecasting.alerts.settings import Known
from forecasting.data.months import at
from forecasting.paths.drawing import Paths

MONTHS_OF_LEVELS = 12


def alert_table(levels: Levels, known: Sequence[Known] = (), paths: Paths | None = None) -> pd.DataFrame:
    """One row per series, with the columns of history.alerts."""
    counts, last, usual = levels.counts, levels.last, levels.of_cases.usual
    months, rows = counts.panel.months.to_timestamp(), range(len(counts.cases))
    found = episodes(levels, known)
    own: list[Episode | None] = [found.get(row) for row in rows]
    status = [one and one.status for one in own]
    cases, reported, reasons = counts.cases[:, -1], counts.reported[:, -1], levels.reasons(last)
    steps = [counts.steps.get(row) for row in rows]
    year = at(levels.level_by_cases, np.arange(last + 1 - MONTHS_OF_LEVELS, last + 1))
    table = pd.DataFrame(counts.panel.series, columns=["region", "disease"]).assign(
        cases=reported,
        nowcast=np.where(cases > reported, cases, np.nan),
        usual=usual.middle[:, last],
        usual_low=usual.low[:, last],
        usual_high=usual.high[:, last],
        usual_since=pd.to_datetime([one and months[one.column] for one in steps]),
        step=[one and one.kind for one in steps],
        alert_limit=levels.limit[:, last],
        level=[Level(one).label for one in levels.level[:, -1]],
        reason=[one or None for one in reasons.tolist()],
        high_year=levels.high_year,
        episode=status,
        episode_start=pd.to_datetime([one and months[one.start] for one in own]),
        note=[one and one.note for one in own],
        rank=ranks(levels, np.array(status, object)),
        chance_next=_chances_of_alert(levels, paths),
        levels=np.nan_to_num(year, nan=Level.UNKNOWN).astype(int).tolist(),
    )
    return table.astype(dict.fromkeys(["step", "level", "reason", "episode", "note"], "str"))


def _chances_of_alert(levels: Levels, paths: Paths | None) -> np.ndarray:
    """By series, the share of its paths that pass the limit in any of the coming months."""
    series, limits = levels.counts.panel.series, levels.limit[:, -MONTHS_WARNED:]
    chances = np.full(len(series), np.nan)
    if paths is None or paths.horizons[-1] < MONTHS_WARNED:
        return chances
    coming = (paths.horizons > 0) & (paths.horizons <= MONTHS_WARNED)
    for row, one in enumerate(series):
        if one in paths.rows and np.isfinite(limits[row]).all():
            chances[row] = (paths.cases[paths.rows[one], coming] > limits[row, :, None]).any(axis=0).mean()
    return chances.round(3)
