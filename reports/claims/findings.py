"""The month's alerts, as they stand for one audience."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from forecasting.alerts.episodes import NEWS, UNDER_WAY
from forecasting.alerts.late import LateSignal
from forecasting.alerts.levels import Level
from forecasting.data.panel import Series
from reports.claims.masked_signals import AreaSignal, area_signals
from reports.figures.scope import Scope

UNJUDGED = "no_count", "incomplete", "short_history"
BELOW_ALERT = "normal", "raised"


@dataclass(frozen=True)
class Finding:
    """A series whose episode is under way."""

    series: Series
    level: Level
    reason: str  # as in the view `alerts`
    status: str  # new, growing, continuing or known
    is_news: bool  # to these readers
    as_before: bool  # their last bulletin gave it this level, or a higher one
    probable: bool  # only the count that is expected once reports are in passes the limit
    rank: float
    threshold: float  # the department's own, if that is the reason
    note: str


@dataclass(frozen=True)
class Findings:
    active: dict[Series, Finding]  # by rank
    own: list[Series]  # the same without the totals that a part speaks for
    raised: list[Series]  # by rank
    high_years: list[Series]  # outside any episode, by rank
    ended: list[Series]
    not_assessed: list[Series]
    fallen: list[Series]  # as part of a possible disruption of reporting
    late: list[LateSignal]  # of earlier months, one for each event
    masked: list[AreaSignal]  # of any month


def gather(scope: Scope) -> Findings:
    alerts, announced, falls = scope.alerts, scope.facts.backlog.announced, scope.facts.falls
    found = (_finding(scope, series, row) for series, row in alerts.items() if row.episode in UNDER_WAY)
    active = {one.series: one for one in found if one}
    own = [series for series in active if len(scope.hierarchy.within(series) & active.keys()) == 1]
    quiet = {series: row for series, row in alerts.items() if series not in active}
    ended = [
        series
        for series, row in alerts.items()
        if (row.episode == "over" if announced is None else series in announced and row.level in BELOW_ALERT)
        and _was_told_as(scope, series, Level.ALERT)
    ]
    return Findings(
        active,
        own,
        raised=[series for series, row in alerts.items() if row.level == "raised"],
        high_years=[series for series, row in quiet.items() if row.high_year],
        ended=sorted(ended),
        not_assessed=[
            one for one in scope.counts.active if one not in alerts or alerts[one].reason in UNJUDGED
        ],
        fallen=list(map(Series, falls["region"], falls["disease"])),
        late=_late(scope),
        masked=area_signals(scope, own),
    )


def _finding(scope: Scope, series: Series, row: Any) -> Finding | None:
    backlog, level, status = scope.facts.backlog, Level.of(row.level), row.episode
    # To those whose last bulletin did not have it, an alert is news however long it has lasted.
    unheard = backlog.announced is not None and series not in backlog.announced and status != "known"
    if unheard and level < Level.ALERT:
        return None
    return Finding(
        series,
        level,
        row.reason,
        status="new" if unheard and backlog.then else status,
        is_news=unheard or status in NEWS,
        as_before=_was_told_as(scope, series, level),
        probable=row.probable,
        rank=row.rank,
        threshold=row.threshold,
        note=row.note if status == "known" else "",
    )


def _was_told_as(scope: Scope, series: Series, level: Level) -> bool:
    """An episode outlasts a dip below the alert level, but readers go by what they last read."""
    announced = scope.facts.backlog.announced or {}
    return series not in announced or announced[series].level >= level


def _late(scope: Scope) -> list[LateSignal]:
    """Watched diseases first, and last those that only carry on an alert that the readers know."""
    late, announced = scope.facts.backlog.late, scope.facts.backlog.announced or ()
    raised: dict[pd.Period, set[Series]] = {}
    for one in late:
        raised.setdefault(one.month, set()).add(one.series)
    own = (one for one in late if len(scope.hierarchy.within(one.series) & raised[one.month]) == 1)
    return sorted(own, key=lambda one: (one.reason != "watch_list", one.series in announced))
