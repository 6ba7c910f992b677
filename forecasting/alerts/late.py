"""The alerts of counts that arrived or grew after their month's turn, and which of them are news."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from forecasting.alerts.counts import JudgedCounts
from forecasting.alerts.levels import Level, Levels
from forecasting.alerts.ranking import scores
from forecasting.data.hierarchy import ROLES
from forecasting.data.panel import Series
from forecasting.data.revisions import LEAST_SHARE
from forecasting.data.snapshot import Snapshot

# What is older is history: readers are not told of it, and it is no news in a series that has just come.
MONTHS_OF_NEWS = 12

SeriesMonth = tuple[Series, pd.Period]


@dataclass(frozen=True)
class Arrivals:
    """Arrays are series by month, as in `now`."""

    now: Snapshot
    fresh: np.ndarray  # the counts that have come or grown
    cases: np.ndarray  # as they were before; NaN if unknown
    deaths: np.ndarray


@dataclass(frozen=True)
class LateSignal:
    series: Series
    month: pd.Period
    reason: str  # as in the view `alerts`
    cases: float
    score: float
    grown: bool  # it is on alert only now, or is much larger than it was


class ToldAlert(NamedTuple):
    """What a bulletin said of a series whose episode was under way."""

    level: Level
    reason: str  # as in the view `alerts`


@dataclass(frozen=True)
class Heard:
    """What earlier bulletins told an audience: the cases behind each count that they judged."""

    signals: Mapping[SeriesMonth, float]
    quiet: Mapping[SeriesMonth, float]


def arrivals(then: Snapshot, now: Snapshot, last: pd.Period) -> Arrivals:
    """The counts up to the month `last` that those who know `then` have not seen. A fall makes no signal."""
    months = now.panel.months
    before = [frame.reindex(now.panel.series, columns=months).to_numpy() for frame in _counts(then)]
    after = [frame.to_numpy() for frame in _counts(now)]
    grew = [new > np.nan_to_num(old) for old, new in zip(before, after, strict=True)]
    known = _history(then, now, before[0]) | _recounted(then, now, before[0], after[0]) | _moved(then, now)
    fresh = (grew[0] | grew[1]) & ~known & (months <= last)
    return Arrivals(now, fresh, *before)


def late_signals(arrived: Arrivals, levels: Levels) -> list[LateSignal]:
    """The fresh counts that are on alert, the most pressing first. `levels` are those of `arrived.now`."""
    found = []
    panel, alerts = arrived.now.panel, arrived.fresh & (levels.level >= Level.ALERT)
    for column in np.flatnonzero(alerts.any(axis=0)).tolist():
        reasons, score = levels.reasons(column).tolist(), scores(levels, column)
        for row in np.flatnonzero(alerts[:, column]).tolist():
            cell, cases = (row, column), float(levels.counts.reported[row, column])
            count, was, limit = cases, np.nan_to_num(arrived.cases[cell]), levels.limit[cell]
            if reasons[row] == "deaths" and levels.of_deaths:
                count, was = panel.deaths[cell], np.nan_to_num(arrived.deaths[cell])
                limit = levels.of_deaths.alert[cell]
            grown = bool(was <= limit < count) or _much_more(count, was)
            month = panel.months[column]
            found.append(LateSignal(panel.series[row], month, reasons[row], cases, score[row], grown))
    return sorted(found, key=lambda one: -one.score)


def news(signals: Iterable[LateSignal], heard: Heard) -> list[LateSignal]:
    """Of what has been told, only further cases of a watched disease are told again."""

    def is_news(signal: LateSignal) -> bool:
        if (key := (signal.series, signal.month)) in heard.signals:
            return signal.reason == "watch_list" and _much_more(signal.cases, heard.signals[key])
        return signal.grown and (signal.reason == "deaths" or signal.cases > heard.quiet.get(key, -1))

    return list(filter(is_news, signals))


def still_open(heard: Heard, then: Snapshot) -> frozenset[Series]:
    """The series whose signal stood when the audience last heard of them."""
    latest = then.month.ordinal - then.panel.months_late
    return frozenset(
        series
        for series, month in heard.signals
        if series in then.rows and month.ordinal >= latest[then.rows[series]]
    )


def _much_more(count: float, earlier: float) -> bool:
    return count > earlier and count - earlier >= LEAST_SHARE * earlier


def _counts(snapshot: Snapshot) -> list[pd.DataFrame]:
    """Cases and deaths."""
    counts = JudgedCounts(snapshot.panel)
    index = pd.MultiIndex.from_tuples(snapshot.panel.series, names=ROLES)
    return [pd.DataFrame(values, index, snapshot.panel.months) for values in (counts.reported, counts.deaths)]


def _history(then: Snapshot, now: Snapshot, before: np.ndarray) -> np.ndarray:
    """The past that comes with a new source, series or total, or with an export that reaches further back."""
    older = (lineage for one, lineage in zip(now.rows, now.lineage, strict=True) if one in then.rows)
    sources = set().union(*(lineage.sources for lineage in (*then.lineage, *older)))
    first = [then.month.ordinal - MONTHS_OF_NEWS * (one.sources <= sources) for one in now.lineage]
    begun = np.logical_or.accumulate(np.isfinite(before), axis=1)
    new_total = now.panel.is_total & ~begun[:, -1]
    return ~begun & ((now.panel.months.asi8 < np.array(first)[:, None]) | new_total[:, None])


def _recounted(then: Snapshot, now: Snapshot, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The past of a series most of whose years have grown, as under a wider definition of a case."""
    grown = ((after > before) & (before > 0)).sum(axis=1)
    recounted = (grown > MONTHS_OF_NEWS) & (2 * grown > (before > 0).sum(axis=1))
    return recounted[:, None] & (now.panel.months < then.month)


def _moved(then: Snapshot, now: Snapshot) -> np.ndarray:
    """Known cases under another name: the names that came, went or changed hold no more than they did."""
    restated = {one for one in now.rows if now.restated_since(then, one)}
    changed = (then.rows.keys() ^ now.rows.keys()) | restated
    moved = np.zeros(now.panel.cases.shape, bool)
    if not changed & then.rows.keys():
        return moved

    def changed_cases(snapshot: Snapshot) -> pd.DataFrame:
        cases, _ = _counts(snapshot)
        return cases[cases.index.isin(changed) & ~snapshot.panel.is_total]

    old, new = changed_cases(then), changed_cases(now)
    names = pd.DataFrame(now.panel.series)
    for role in ROLES:
        had, has = (
            frame.groupby(role).sum().reindex(names[role], columns=new.columns) for frame in (old, new)
        )
        moved |= has.to_numpy() <= had.to_numpy()
    return moved & np.array([one in changed for one in now.panel.series])[:, None]
