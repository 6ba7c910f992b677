"""An event in words, from the audience's total down to the regions."""

from collections.abc import Collection, Iterator

from forecasting.alerts.levels import Level
from forecasting.data.panel import Series
from reports.content.caseload import Caseload
from reports.content.events import Event
from reports.content.expected import latest_count
from reports.content.findings import Finding
from reports.content.people import who
from reports.content.reasons import if_complete, level_name, reason_name, verify_first, why
from reports.content.scope import Scope
from reports.content.severity import severity
from reports.content.story import describe

REGIONS_NAMED = 3
WITH_TREND = {"above_usual", "widespread", "rapid_rise", "threshold"}


def subject(scope: Scope, event: Event) -> str:
    return scope.label(place.series) if (place := _only_place(event)) else scope.disease(event.disease)


def told(scope: Scope, event: Event) -> Caseload:
    """The counts of the event's `subject`."""
    return scope.caseload([place.series]) if (place := _only_place(event)) else event.whole


def verdict(scope: Scope, event: Event) -> str:
    """A few words that are true of the event's `subject`."""
    words = scope.words
    if place := _only_place(event):
        caseload = told(scope, event)
        if place.level == Level.EPIDEMIC or place.reason == "above_usual":
            return _with_trend(
                scope, if_complete(words, level_name(words, place.level), place.probable), caseload
            )
        reason = why(words, place)
        return _with_trend(scope, reason, caseload) if place.reason in WITH_TREND else reason
    parts = list(_state(scope, event))
    if event.fresh:
        places = scope.places(one.series for one in event.fresh)
        parts.append(words.say("New or growing in {places}", places=places))
    return words.apart([parts[0], *map(words.inside, parts[1:])], len(parts))


def _state(scope: Scope, event: Event) -> Iterator[str]:
    """Of an event in several places: the level of their sum, and that of the worst if it is higher."""
    words = scope.words
    if event.is_watched and event.level < Level.EPIDEMIC:
        yield reason_name(words, "watch_list")
        return
    if event.level >= Level.ALERT or not event.places:
        probable = bool(event.places) and all(one.probable for one in event.places)
        yield _with_trend(scope, if_complete(words, level_name(words, event.level), probable), event.whole)
    highest = max((one.level for one in event.places), default=Level.UNKNOWN)
    shown = event.level if event.level >= Level.ALERT else Level.UNKNOWN
    if worst := [one for one in event.places if one.level == highest > shown]:
        reasons, name = {one.reason for one in worst}, level_name(words, highest)
        if highest == Level.ALERT and len(reasons) == 1 and reasons != {"above_usual"}:
            name = reason_name(words, worst[0].reason)
        yield words.say("{level} in {places}", level=name, places=scope.places(one.series for one in worst))


def account(scope: Scope, event: Event, left_out: Collection[str] = ()) -> str:
    """Without naming the regions that are `left_out`."""
    words, whole = scope.words, event.whole
    if not (place := _only_place(event)):
        return words.paragraph(
            [in_all(scope, whole), *_spread(scope, event, left_out), *_news(scope, event, left_out)]
        )
    own, region = scope.caseload([place.series]), words.name(place.series.region)
    text = describe(scope, own, place)
    if len(whole.members) == 1 and whole.members == own.members:
        return text
    if own.now == whole.now and not whole.cases.now.slack:
        covers_all = scope.hierarchy.within(place.series) >= set(whole.members)
        return (
            text if covers_all else words.say("Reported only from {region}: {text}", region=region, text=text)
        )
    parts = [
        in_all(scope, whole, brief=True),
        words.say("{name}: {text}", name=region, text=text),
    ]
    return words.paragraph(parts)


def people(scope: Scope, event: Event) -> str:
    """Who is ill and how badly: in the places on alert, unless their sum with the others is on alert too."""
    words, local = scope.words, len(event.places) > 1 and event.level < Level.ALERT
    caseload = scope.caseload([place.series for place in event.places]) if local else told(scope, event)
    # Beside an alert by deaths, the ages of the cases would be taken for those of the dead.
    ages = "" if event.reasons == {"deaths"} else who(scope, caseload)
    text = words.paragraph([ages, *severity(scope, caseload, brief=True)])
    return words.say("Where it is on alert, {text}", text=words.inside(text)) if local and text else text


def in_all(scope: Scope, whole: Caseload, *, brief: bool = False) -> str:
    words, members = scope.words, whole.members
    text = describe(scope, whole, brief=brief)
    if len(members) == 1:
        return text
    if scope.partly_late(members):
        return words.count(
            "In the {n} of {places} that has reported, {text}",
            "In the {n} of {places} that have reported, {text}",
            sum(not scope.counts.late(one) for one in members),
            places=scope.places(members),
            text=words.inside(text),
        )
    places, text = scope.kind_of_place(members), words.inside(text)
    if scope.some_regions:
        return words.say("In these {n} {places}, {text}", n=len(members), places=places, text=text)
    return words.say("In all {places}, {text}", places=places, text=text)


def advice(scope: Scope, event: Event) -> str:
    if not event.places:
        return ""
    caseload = scope.caseload([place.series for place in event.places])
    return verify_first(scope, caseload, event.reasons, len(event.places))


def _only_place(event: Event) -> Finding | None:
    return event.places[0] if len(event.places) == 1 else None


def _with_trend(scope: Scope, reason: str, caseload: Caseload) -> str:
    """The latest weeks have the last word, where they have turned."""
    weekly = scope.weekly_trend(caseload)
    if weekly < 0 <= caseload.trend:
        return scope.words.say("{reason}, but falling in the latest weeks", reason=reason)
    if weekly > 0 >= caseload.trend:
        return scope.words.say("{reason}, and rising in the latest weeks", reason=reason)
    if caseload.trend > 0:
        return scope.words.say("{reason}, and rising", reason=reason)
    return scope.words.say("{reason}, but falling", reason=reason) if caseload.trend else reason


def _news(scope: Scope, event: Event, left_out: Collection[str]) -> Iterator[str]:
    words, named = scope.words, [one.series for one in event.fresh if one.series.region not in left_out]
    if named:
        names = words.join(
            (against_usual(scope, one, words.name(one.region)) for one in named), REGIONS_NAMED
        )
        yield words.say("{items}.", items=words.say("New or growing in {places}", places=names))


def _spread(scope: Scope, event: Event, left_out: Collection[str]) -> Iterator[str]:
    words, places = scope.words, [one for one in event.places if one.level >= Level.ALERT]
    if not places:
        return
    named = [place.series for place in places if place.series.region not in left_out]
    signalled = {place.series for place in places}
    peers = {*event.whole.members, *signalled}
    levels = set(map(scope.level, signalled))
    peers |= {
        one for one in scope.counts.active if one.disease == event.disease and scope.level(one) in levels
    }
    shares = (
        words.say("{n} of {places}", n=words.number(n), places=scope.places(group))
        for group in scope.by_level(sorted(peers))
        if (n := len(signalled.intersection(group)))
    )
    yield words.say(
        "On alert in {places}, led by {names}.",
        places=words.join(shares),
        names=words.join(against_usual(scope, one, words.name(one.region)) for one in named[:REGIONS_NAMED]),
    )
    if records := sum(bool(scope.caseload([place.series]).record_passed) for place in places):
        yield words.count(
            "{n} of them has its highest month on record.",
            "{n} of them have their highest month on record.",
            records,
        )


def against_usual(scope: Scope, series: Series, name: str) -> str:
    words, caseload = scope.words, scope.caseload([series])
    values = {"region": name, "cases": latest_count(scope, caseload)}
    if (reason := scope.alerts[series].reason) in ("threshold", "deaths"):
        cases, reason = (
            scope.cases_and_deaths([series], scope.month),
            words.inside(reason_name(words, reason)),
        )
        return words.say("{name} ({cases}; {reason})", name=name, cases=cases, reason=reason)
    if caseload.usual():
        return words.say("{region} ({cases}; usually {range})", range=scope.usual(caseload), **values)
    return words.say("{region} ({cases})", **values)
