"""One event for each disease on alert: the news first, and each in the order of its rank."""

from dataclasses import dataclass, replace

import numpy as np

from forecasting.alerts.counts import JudgedCounts
from forecasting.alerts.episodes import NEWS, UNDER_WAY, episodes
from forecasting.alerts.levels import Level, Levels
from forecasting.alerts.settings import SignalSettings
from forecasting.data.hierarchy import Hierarchy
from forecasting.data.panel import Panel, Series
from reports.claims.findings import Finding, Findings
from reports.figures.caseload import Caseload
from reports.figures.scope import Scope


@dataclass(frozen=True)
class Standing:
    """How a disease stands in all the audience's regions together."""

    level: Level
    reason: str = "above_usual"
    is_news: bool = False
    probable: bool = False
    explained: bool = False
    as_before: bool = False


@dataclass(frozen=True)
class Event:
    disease: str
    whole: Standing
    places: tuple[Finding, ...]  # the smallest that are on alert, by rank; none if only the whole is
    areas: tuple[Finding, ...]  # the same, with a parent on alert in the place of several of its own
    news: tuple[Series, ...]  # of any size, by rank
    rank: float

    @property
    def is_news(self) -> bool:
        return bool(self.news) or self.whole.is_news

    @property
    def level(self) -> Level:
        return max([self.whole.level, *(one.level for one in self.places)])

    @property
    def is_watched(self) -> bool:
        return any(one.reason == "watch_list" for one in self.places)


def standings(scope: Scope, findings: Findings) -> dict[str, Standing]:
    return {disease: _standing(scope, findings, disease) for disease in scope.counts.across_regions}


def events(scope: Scope, findings: Findings, wholes: dict[str, Standing]) -> list[Event]:
    # A total of diseases and its parts are one event.
    diseases = {series.disease for series in (*findings.own, *scope.summed)}
    parts = {one.disease for own in findings.own for one in scope.hierarchy.within(own) - {own}}
    parts -= {series.disease for series in findings.own}
    found = filter(None, (_event(scope, findings, disease, wholes[disease]) for disease in diseases - parts))
    return sorted(found, key=lambda event: (not event.is_news, event.rank, event.disease))


def _event(scope: Scope, findings: Findings, disease: str, whole: Standing) -> Event | None:
    own = [one for one in findings.active.values() if one.series.disease == disease]
    alerts = [one for one in own if one.status != "known" and one.level >= Level.ALERT]
    explained = whole.explained or any(one.status == "known" for one in own)
    if not alerts and (explained or whole.level < Level.ALERT):
        return None
    below = {one.series: _within(scope, one.series, alerts) for one in alerts}
    places = [one for one in alerts if not below[one.series]]
    news = [one for one in alerts if one.is_news]
    rank = min((one.rank for one in news or alerts), default=np.inf)
    everywhere = set(scope.counts.across_regions[disease])

    def stands_for_its_places(parent: Finding) -> bool:
        inside = [one for one in below[parent.series] if one in places]
        several = len(inside) > 1 and parent.level >= max(one.level for one in inside)
        return several and not scope.hierarchy.within(parent.series) >= everywhere

    parents = list(filter(stands_for_its_places, alerts))
    held = {one for parent in parents for one in below[parent.series]}
    areas = [one for one in alerts if (one in parents or one in places) and one not in held]
    whole = replace(whole, level=min(whole.level, Level.RAISED), is_news=False) if whole.explained else whole
    return Event(disease, whole, tuple(places), tuple(areas), tuple(one.series for one in news), rank)


def _within(scope: Scope, series: Series, alerts: list[Finding]) -> list[Finding]:
    held = scope.hierarchy.within(series) - {series}
    return [one for one in alerts if one.series in held] if held else []


def _standing(scope: Scope, findings: Findings, disease: str) -> Standing:
    whole = scope.whole(disease)
    if not (total := scope.total_of(whole)):
        return _judge_sum(scope, findings, whole) if len(whole.members) > 1 else Standing(Level.UNKNOWN)
    own = findings.active.get(total)
    if not own or own.level < Level.ALERT:
        return Standing(scope.level(total))
    return Standing(own.level, own.reason, own.is_news, own.probable, own.status == "known", own.as_before)


def _judge_sum(scope: Scope, findings: Findings, whole: Caseload) -> Standing:
    """By the rules of `alerts`, as if it were a declared total."""
    past, on_alert = whole.past, {one.series for one in findings.active.values() if one.level >= Level.ALERT}
    if not whole.above_usual and on_alert.isdisjoint(whole.members):
        return Standing(Level.NORMAL if whole.usual() and past.whole[-1] else Level.UNKNOWN)
    panel = Panel.plain(tuple(whole.members[:1]), scope.counts.months, past.baseline[None])
    floors = np.where(past.whole, np.nan, past.alike)[None]
    cases, disrupted = np.where(past.whole, past.alike, np.nan)[None], np.isnan(panel.cases)
    panel = replace(panel, cases=cases, floors=floors, disrupted=disrupted)
    levels = Levels(JudgedCounts(panel), Hierarchy(), panel.population, SignalSettings(watch_list=()))
    affected, reporting = len(on_alert.intersection(whole.members)), len(scope.reporting(whole.members))
    level = Level(max(levels.level[0, -1], levels.level_by_spread(0, affected, reporting)[-1]))
    episode, backlog = episodes(levels, ()).get(0), scope.facts.backlog
    first_bulletin = backlog.announced is not None and not backlog.then
    # One that is on alert only by its spread has no episode of its own.
    grows = episode.status in NEWS if episode and episode.status in UNDER_WAY else whole.trend > 0
    reason = (
        str(levels.reasons(levels.last)[0]) if level == levels.level[0, -1] >= Level.ALERT else "widespread"
    )
    is_news = level >= Level.ALERT and (first_bulletin or grows)
    return Standing(level, reason, is_news, as_before=bool((levels.level[0, -2:-1] >= level).any()))
