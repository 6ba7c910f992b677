"""What an event's message is about, how that stands, and how far it has spread."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from forecasting.alerts.levels import Level
from forecasting.data.panel import Series
from reports.claims.counts import Count, counts_of
from reports.claims.events import Event
from reports.claims.findings import Finding
from reports.figures.caseload import Caseload
from reports.figures.scope import Scope

# The reasons that rest on how many cases there are.
BY_CASES = "above_usual", "rapid_rise", "threshold", "widespread"
PLACES_NAMED = 2


@dataclass(frozen=True)
class Spread:
    """The smallest places that are on alert."""

    on_alert: tuple[Series, ...]
    peers: tuple[Series, ...]  # all the places of their levels, whether or not they have a count
    largest: tuple[Series, Count] | None  # of several, the one with most cases
    epidemic: int


@dataclass(frozen=True)
class State:
    level: Level  # of all the regions together, or else the highest of the places
    reason: str  # as in the view `alerts`
    overall: bool  # the subject is all the audience's regions, and not only `places`
    places: tuple[Series, ...]  # on alert, by their extra cases, or for deaths by rank
    epidemic: tuple[Series, ...]  # those of them that are
    worst: tuple[Series, ...]  # the two with most extra cases
    lasting: bool  # the readers knew of this episode
    as_before: bool  # and last read that it had this level
    fresh: tuple[Series, ...]  # the places that are news, unless all are
    probable: bool  # only the count that is expected once reports are in has this level
    trend: int  # on last month; 0 if the latest weeks or a leading place go the other way
    record_year: bool
    threshold: float  # the department's own, of a single place
    around: Level | None  # that of all the regions, if the subject is only some and it matters
    spread: Spread | None  # None if the places say it all
    elsewhere: tuple[Finding, ...]  # on alert for another kind of reason


def state_of(scope: Scope, event: Event, left_out: Collection[str] = ()) -> tuple[Caseload, State]:
    """With its subject: all the regions if their sum is on alert, and else the places that are.

    The regions that are `left_out` are not named, unless no other is on alert.
    """
    areas = [one for one in event.areas if one.series.region not in left_out] or list(event.areas)
    whole, standing = scope.whole(event.disease), event.whole
    overall = standing.level >= Level.ALERT and len(event.places) != 1 and not event.is_watched
    told = areas if overall else _of_one_kind(areas)
    if not any(one.reason == "deaths" for one in told) or overall:
        told = sorted(told, key=lambda one: -scope.caseload([one.series]).extra)
    places = tuple(one.series for one in told)
    held = set().union(*map(scope.hierarchy.within, places))
    smallest = [one for one in event.places if overall or one.series in held]
    if overall:
        subject, level, reason = whole, standing.level, standing.reason
        lasting, as_before, probable = not standing.is_news, standing.as_before, standing.probable
    else:
        subject, level = scope.caseload(places), max(one.level for one in told)
        highest, reasons = [one for one in told if one.level == level], {one.reason for one in told}
        reason, probable = (
            reasons.pop() if len(reasons) == 1 else "above_usual",
            all(one.probable for one in highest),
        )
        as_before = all(one.as_before for one in highest)
        # A sum that has become news is so through its one place.
        lasting = not any(one.is_news for one in highest) and not (
            standing.is_news and len(event.places) == 1
        )
    fresh = [one.series for one in smallest if one.is_news and one.series.region not in left_out]
    # A parent can become news through a place that only continues.
    fresh = fresh or [one for one in event.news if lasting and one.region not in left_out]
    leading = [] if overall else [scope.caseload([one]) for one in places[:PLACES_NAMED]]
    alike = len(told) <= PLACES_NAMED + 1 or len({one.level for one in told}) == 1
    named = alike and {one.series for one in smallest} == set(places)
    return subject, State(
        level=level,
        reason=reason,
        overall=overall,
        places=places,
        epidemic=tuple(one.series for one in told if one.level == Level.EPIDEMIC),
        worst=_worst(scope, places, [one for one in smallest if one.series.region not in left_out]),
        lasting=lasting,
        as_before=lasting and as_before,
        fresh=tuple(fresh) if lasting or len(fresh) < len(smallest) else (),
        probable=probable,
        trend=_trend(scope, subject, leading) if reason in BY_CASES else 0,
        record_year=subject.record_year,
        threshold=told[0].threshold if len(told) == 1 else float("nan"),
        around=None if overall or held >= set(whole.members) else _around(scope, event, subject, whole),
        spread=_spread(scope, smallest, held if len(places) == 1 and not overall else None, left_out)
        if smallest and (overall or not named)
        else None,
        elsewhere=tuple(one for one in areas if one not in told),
    )


def _of_one_kind(areas: Sequence[Finding]) -> list[Finding]:
    """Those that are on alert for the same kind of reason as the first of the gravest news."""
    first = max([one for one in areas if one.is_news] or areas, key=lambda one: one.level)
    return [one for one in areas if one.reason == first.reason or {one.reason, first.reason} <= set(BY_CASES)]


def _around(scope: Scope, event: Event, subject: Caseload, whole: Caseload) -> Level | None:
    """None too where many places do not report the disease, since the others cannot speak for the area."""
    places = {one.region for one in scope.summed}
    covered = {one.region for member in whole.members for one in scope.hierarchy.within(member)}
    if 2 * len(covered & places) <= len(places):
        return None
    if whole.above_usual:
        return max(event.whole.level, Level.RAISED)
    # Otherwise readers would take most of the cases for all of them.
    is_normal = whole.usual() and event.whole.level < Level.RAISED
    return Level.NORMAL if is_normal and subject.now > whole.now / 2 else None


def _trend(scope: Scope, subject: Caseload, leading: Sequence[Caseload]) -> int:
    others = [*(one.trend for one in leading), *map(scope.weekly_trend, [subject, *leading])]
    return 0 if -subject.trend in others else subject.trend


def _worst(scope: Scope, areas: Sequence[Series], smallest: Sequence[Finding]) -> tuple[Series, ...]:
    """The first areas, or the smallest places if one of them has most of the first area's extra cases."""
    extra = {one.series: scope.caseload([one.series]).extra for one in smallest}
    places = sorted(extra, key=lambda one: -extra[one])
    dominates = areas and places and extra[places[0]] > scope.caseload(areas[:1]).extra / 2
    # To name all of a few areas would say nothing.
    few = len(areas) <= PLACES_NAMED < len(places)
    return tuple((places if dominates or few else areas)[:PLACES_NAMED])


def _spread(
    scope: Scope, places: Sequence[Finding], within: Collection[Series] | None, left_out: Collection[str]
) -> Spread:
    def kind(series: Series) -> tuple[str, bool]:
        return scope.tier(series), series.region in scope.hierarchy.of("region")

    on_alert, disease = [one.series for one in places], places[0].series.disease
    kinds, regions = set(map(kind, on_alert)), (Series(one, disease) for one in scope.counts.regions)
    first = scope.largest(on_alert)[0]
    largest = (
        (first, counts_of(scope, scope.caseload([first])).now)
        if len(places) > 1 and scope.counts.latest(first) > 0 and first.region not in left_out
        else None
    )
    epidemic = sum(one.level == Level.EPIDEMIC for one in places)
    peers = (one for one in regions if kind(one) in kinds and (within is None or one in within))
    return Spread(tuple(on_alert), tuple(peers), largest, epidemic)
