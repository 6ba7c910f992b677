"""A run of months on alert is one episode. Only its start and its growth are news."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from forecasting.alerts.levels import Level, Levels
from forecasting.alerts.settings import Known
from forecasting.alerts.usual import well_above
from forecasting.data.revisions import LEAST_SHARE

NEWS = "new", "growing"
UNDER_WAY = (*NEWS, "continuing", "known")
RESURGENCE = 2  # times the lowest month since the last news, which a second wave passes


class Episode(NamedTuple):
    start: int  # a column of the panel
    status: str | None  # one of UNDER_WAY, or "over"; None while the month's count cannot be judged
    note: str | None = None  # of the explanation that holds


def episodes(levels: Levels, known: Sequence[Known]) -> dict[int, Episode]:
    """By row, those that last into the last month or end in it."""
    panel, level = levels.counts.panel, levels.level
    notes: dict[int, dict[int, str]] = {}
    for one in known:
        for row, column in np.argwhere(one.covers(panel.series, panel.months, levels.hierarchy)).tolist():
            notes.setdefault(row, {})[column] = one.note
    found = {}
    for row in np.flatnonzero((level >= Level.ALERT).any(axis=1)).tolist():
        lacking = np.isnan(levels.counts.cases[row]) | levels.counts.is_floor[row]
        if columns := _months_of(level[row], (level[row] >= Level.ALERT) | ~lacking):
            found[row] = _follow(levels, row, columns, notes.get(row, {}))
    return found | _explained_by_parts(levels, found)


def _months_of(level: np.ndarray, judged: np.ndarray) -> list[int]:
    """The columns of the episode that stood before the last month or begins in it. A gap ends nothing."""
    columns, last = np.flatnonzero(judged), len(level) - 1
    own = level[columns]
    # One month at `raised` is a dip, so that a count near its limit is not new again and again.
    ends = (own < Level.RAISED) | ((own == Level.RAISED) & (np.append(Level.NORMAL, own[:-1]) < Level.ALERT))
    since = columns > columns[ends & (columns < last)].max(initial=-1)
    return columns[since].tolist() if (own[since] >= Level.ALERT).any() else []


def _follow(levels: Levels, row: int, columns: list[int], notes: Mapping[int, str]) -> Episode:
    level, start = levels.level[row, columns], columns[0]
    if columns[-1] < levels.last:
        return Episode(start, None)
    if level[-1] < Level.RAISED or (level[-2:] == Level.RAISED).all():
        return Episode(start, "over" if level[-1] > Level.UNKNOWN else None)
    cases, usual = levels.counts.cases[row], np.nan_to_num(levels.of_cases.usual.middle[row])
    status, note, told = "new", None, 0
    for month, column in enumerate(columns):
        if month:
            grew = _has_grown(levels, row, column, columns[told], 1 + LEAST_SHARE)
            ebb = min(columns[told:month], key=lambda one: cases[one] - usual[one])
            grew |= not note and _has_grown(levels, row, column, ebb, RESURGENCE)
            rising = cases[column] > cases[columns[month - 1]]
            worse = not note and rising and level[month] > level[:month].max()
            if level[month] >= Level.ALERT and (grew or worse):
                status, note, told = "growing", None, month
            else:
                status = "known" if note else "continuing"
        if column in notes:
            status, note, told = "known", notes[column], month
    return Episode(start, status, note)


def _has_grown(levels: Levels, row: int, column: int, earlier: int, ratio: float) -> bool:
    """Whether the cases, or deaths that are on alert, have grown by the ratio beyond the season."""
    measures = [(levels.counts.cases[row], levels.of_cases.usual.middle[row])]
    if (limits := levels.of_deaths) and levels.counts.deaths[row, column] > limits.alert[row, column]:
        measures.append((np.nan_to_num(levels.counts.deaths[row]), limits.usual.middle[row]))
    for counts, usual in measures:
        if counts[column] > well_above(
            counts[earlier] + np.fmax(usual[column] - usual[earlier], 0), ratio, 2
        ):
            return True
    return False


def _explained_by_parts(levels: Levels, found: Mapping[int, Episode]) -> dict[int, Episode]:
    """The totals whose alert is gone without the extra cases of their explained parts."""
    series, cases = levels.counts.panel.series, levels.counts.cases[:, -1]
    extra = cases - np.nan_to_num(levels.of_cases.reference[:, levels.last])
    known = {series[row]: row for row, one in found.items() if one.status == "known"}
    explained = {}
    for row, episode in found.items() if known else ():
        within = sorted(levels.hierarchy.within(series[row]) & known.keys() - {series[row]})
        parts = [known[one] for one in levels.hierarchy.once(within, ())]
        rest = cases[row] - extra[parts].sum()
        if parts and episode.status in UNDER_WAY and rest <= levels.limit[row, levels.last]:
            explained[row] = episode._replace(status="known", note=found[parts[0]].note)
    return explained
