"""One event for each disease on alert: the news first, and each in the order of its rank."""

from dataclasses import dataclass, replace

import numpy as np

from forecasting.alerts.counts import JudgedCounts
from forecasting.alerts.episodes import NEWS, UNDER_WAY, episodes
from forecasting.alerts.levels import Level, Levels
from forecasting.alerts.settings import SignalSettings
from forecasting.data.hierarchy import Hierarchy
from forecasting.data.panel import Panel
from reports.content.caseload import Caseload
from reports.content.findings import Finding, Findings
from reports.content.scope import Scope


@dataclass(frozen=True)
class Event:
    disease: str
    whole: Caseload  # of all the audience's regions
    level: Level  # of that sum
    places: list[Finding]  # by rank; none if only the sum is on alert
    is_news: bool
    rank: float
    fresh: list[Finding]  # the places with news, if the sum and some other places have none

    @property
    def reasons(self) -> set[str]:
        return {place.reason for place in self.places}

    @property
    def is_watched(self) -> bool:
        return "watch_list" in self.reasons


def events(scope: Scope, findings: Findings) -> list[Event]:
    # A total of diseases and its parts are one event.
    diseases = {series.disease for series in (*findings.own, *scope.summed)}
    parts = {one.disease for own in findings.own for one in scope.hierarchy.within(own) - {own}}
    parts -= {series.disease for series in findings.own}
    found = filter(None, (_event(scope, findings, disease) for disease in diseases - parts))
    return sorted(found, key=lambda event: (not event.is_news, event.rank, event.disease))


def _event(scope: Scope, findings: Findings, disease: str) -> Event | None:
    alerts = [one for one in findings.active.values() if one.series.disease == disease]
    unexplained = [one for one in alerts if one.status != "known"]
    whole, places = scope.whole(disease), [one for one in unexplained if one.series in findings.own]
    if total := scope.total_of(whole):
        level, own = Level.of(scope.alerts[total].level), findings.active.get(total)
        grows = bool(own and own.is_news)
    else:
        level, grows = _judge_sum(scope, findings, whole) if whole.above_usual else (Level.NORMAL, False)
    if not unexplained and (alerts or level < Level.ALERT):
        return None
    news = [one for one in unexplained if one.is_news]
    rank = min((one.rank for one in news or unexplained), default=np.inf)
    fresh = [] if grows or all(one.is_news for one in places) else [one for one in places if one.is_news]
    return Event(disease, whole, level, places, bool(news) or grows, rank, fresh)


def _judge_sum(scope: Scope, findings: Findings, whole: Caseload) -> tuple[Level, bool]:
    """Its level, as if it were declared a total, and whether that is news."""
    past = whole.past
    panel = Panel.plain(tuple(whole.members[:1]), scope.counts.months, past.baseline[None])
    floors = np.where(past.whole, np.nan, past.alike)[None]
    cases, disrupted = np.where(past.whole, past.alike, np.nan)[None], np.isnan(panel.cases)
    panel = replace(panel, cases=cases, floors=floors, disrupted=disrupted)
    levels = Levels(JudgedCounts(panel), Hierarchy(), panel.population, SignalSettings(watch_list=()))
    on_alert = [one for one in findings.active.values() if one.level >= Level.ALERT]
    affected = len({one.series for one in on_alert}.intersection(whole.members))
    reporting = sum(not scope.counts.late(one) for one in whole.members)
    level = Level(max(levels.level[0, -1], levels.level_by_spread(0, affected, reporting)[-1]))
    episode, backlog = episodes(levels, ()).get(0), scope.facts.backlog
    first_bulletin = backlog.announced is not None and not backlog.then
    # One that is on alert only by its spread has no episode of its own.
    grows = episode.status in NEWS if episode and episode.status in UNDER_WAY else whole.trend > 0
    return level, level >= Level.ALERT and (first_bulletin or grows)
