"""A story's few plain sentences."""

from collections.abc import Iterator

import numpy as np

from forecasting.alerts.levels import FEWEST_EXTRA, Level
from forecasting.data.panel import Series
from reports.claims.counts import Counts
from reports.claims.outlook import Outlook
from reports.claims.size import (
    AgainstUsual,
    FirstSince,
    HighestOfItsMonth,
    MoreDeaths,
    NoUsual,
    OverThreshold,
    Record,
    Size,
)
from reports.claims.state import Spread, State
from reports.claims.story import Story, Turn
from reports.wording.language import Words
from reports.wording.naming import FEW_NAMED, Naming
from reports.wording.people import tell_cause_of_rise, tell_severity, tell_who


def account(naming: Naming, story: Story) -> str:
    """What, where, who, and what comes next."""
    words = naming.words
    return words.paragraph(
        [
            *_what(naming, story),
            _turn(naming, story.turn, story.counts) if story.turn else "",
            *(_where(naming, story.state) if story.state else ()),
            *(tell_who(words, one) for one in story.who),
            *(tell_severity(words, one) for one in story.severity if one.direction > 0),
            tell_cause_of_rise(words, story.testing) if story.testing else "",
            *(() if story.state and story.state.reason == "deaths" else _next(naming, story)),
            _around(naming, story.state.around) if story.state and story.state.around is not None else "",
        ]
    )


def _turn(naming: Naming, turn: Turn, counts: Counts) -> str:
    words = naming.words
    weeks = (
        words.say("cases rose in the latest weeks")
        if turn.weeks > 0
        else words.say("cases fell in the latest weeks")
    )
    if not turn.month:
        return words.sentence(weeks)
    return words.say(
        "That is {change}, but {weeks}.", change=_on_last_month(naming, turn.month, counts), weeks=weeks
    )


def _on_last_month(naming: Naming, trend: int, counts: Counts) -> str:
    words = naming.words
    values = {"before": naming.latest(counts.last_month), "month": words.month_name(counts.last_month.month)}
    if trend > 0:
        return words.say("up from {before} in {month}", **values)
    return words.say("down from {before} in {month}", **values)


def _what(naming: Naming, story: Story) -> Iterator[str]:
    words, counts, state = naming.words, story.counts, story.state
    month = words.month_name(counts.now.month)
    if np.isnan(counts.now.cases.value):
        yield words.say("There is no count for {month} yet.", month=month)
        return
    parts = [told for one in story.size if (told := _size(naming, one, counts))]
    clauses = words.join(parts)
    # "Against a usual 1" cannot be joined to a rank by "and".
    if len(parts) == 2 and isinstance(first := story.size[0], AgainstUsual) and first.times is None:
        clauses = words.say("{seen}, {clauses}", seen=parts[1], clauses=parts[0])
    if state and state.reason == "watch_list" and state.level < Level.EPIDEMIC:
        yield words.say("Every case of this disease raises an alert.")
        yield words.say("This is {clauses}.", clauses=clauses) if clauses else ""
        return
    seen = _seen(naming, story)
    yield words.sentence(words.say("{seen}, {clauses}", seen=seen, clauses=clauses) if clauses else seen)
    for one in story.size:
        if isinstance(one, NoUsual) and one.months <= 12:
            yield words.count(
                "With only {n} month of counts, its usual level is not known.",
                "With only {n} months of counts, its usual level is not known.",
                one.months,
            )
        elif isinstance(one, NoUsual):
            yield words.say("Too few earlier months are comparable to say what is usual.")


def _seen(naming: Naming, story: Story) -> str:
    words, now, members = naming.words, story.counts.now, story.counts.members
    by_deaths = story.state and story.state.reason == "deaths" and now.deaths.value > 0
    count = naming.deaths(now.deaths) if by_deaths else naming.at_least(naming.cases(now.cases), now.is_floor)
    if now.deaths.value > 0 and not by_deaths:
        count = words.aside(count, naming.deaths(now.deaths))
    if story.reporting < len(members):
        values = {"count": count, "n": words.number(story.reporting), "places": naming.places(members)}
        count = words.say("{count} from the {n} of {places} with a report", **values)
    elif story.state and not story.state.overall and len(members) > 1:
        count = words.say("{count} in the {places} on alert", count=count, places=naming.places(members))
    elif story.state and not story.state.overall and naming.several_regions:
        count = words.say("{state} in {places}", state=count, places=naming.regions(members))
    month = words.month_name(now.month)
    if now.expected is None or by_deaths:
        return words.say("{month} had {count}", month=month, count=count)
    expected = naming.expected(now)[0]
    return words.say(
        "{month} has {count} so far and should reach about {expected}",
        month=month,
        count=count,
        expected=expected,
    )


def _size(naming: Naming, claim: Size, counts: Counts) -> str:
    words, month = naming.words, counts.now.month
    match claim:
        case AgainstUsual():
            return _against_usual(words, claim)
        case NoUsual(trend=trend) if trend:
            return _on_last_month(naming, trend, counts)
        case Record(since):
            return words.say("the most in any month since counts began in {year}", year=since.year)
        case HighestOfItsMonth(since):
            return words.say(
                "the most for any {month} since counts began in {year}",
                month=words.month_name(month),
                year=since.year,
            )
        case FirstSince(since, True):
            return words.say("the first since {month}", month=words.month(since))
        case FirstSince(since, False):
            return words.say("the first since counts began in {month}", month=words.month(since))
        case OverThreshold(limit):
            return words.say("above the set threshold of {limit}", limit=words.number(limit))
        case MoreDeaths(before) if before:
            return words.say("against {before} a year before", before=naming.figure(before))
    return ""


def _against_usual(words: Words, claim: AgainstUsual) -> str:
    if claim.side < 0:
        return words.say("below the usual range")
    if not claim.side and claim.times:
        return words.say("{times} times the usual but still within its range", times=words.times(claim.times))
    if not claim.side:
        return words.say("within the usual range")
    if claim.times is None and claim.usual:
        return words.say("against a usual {usual}", usual=words.number(claim.usual))
    if claim.times is None:
        return words.say("where there are usually none")
    if claim.times < 2:
        return words.say("{share} more than usual", share=words.percent(claim.times - 1))
    return words.say("{times} times the usual", times=words.times(claim.times))


def _where(naming: Naming, state: State) -> Iterator[str]:
    words = naming.words
    if state.spread:
        told = _spread(naming, state.spread)
        if largest := state.spread.largest:
            most = words.say(
                "of those, {place} had the most cases ({cases})",
                place=words.name(largest[0].region),
                cases=naming.latest(largest[1]),
            )
            told = words.apart([told, most], 2)
        yield words.sentence(told)
    if state.fresh and not (state.lasting or state.overall):
        yield words.say(
            "The alert is new or growing in {places}.", places=naming.regions(state.fresh, FEW_NAMED)
        )
    if epidemic := [one.series for one in state.elsewhere if one.level == Level.EPIDEMIC]:
        yield words.say("It is also epidemic in {places}.", places=naming.regions(epidemic, FEW_NAMED))
    if others := [one.series for one in state.elsewhere if one.level < Level.EPIDEMIC]:
        yield words.say("It is also on alert in {places}.", places=naming.regions(others, FEW_NAMED))


def _around(naming: Naming, level: Level) -> str:
    say = naming.words.say
    states = say("not above the usual range"), say("above the usual range"), say("on alert"), say("epidemic")
    return say("{place} as a whole is {state}.", place=naming.place or say("The area"), state=states[level])


def _spread(naming: Naming, spread: Spread) -> str:
    words, on_alert = naming.words, set(spread.on_alert)
    shares = words.join(
        _share(naming, len(on_alert.intersection(one)), one) for one in naming.by_level(spread.peers)
    )
    if spread.epidemic == len(on_alert):
        return words.say("it is epidemic in {places}", places=shares)
    if spread.epidemic:
        return words.say(
            "it is on alert in {places}, {n} of them at epidemic level",
            places=shares,
            n=words.number(spread.epidemic),
        )
    return words.say("it is on alert in {places}", places=shares)


def _share(naming: Naming, n: int, places: list[Series]) -> str:
    words = naming.words
    if n == len(places) > 1:
        return words.say("all {n} {places}", n=words.number(n), places=naming.kind_of_place(places))
    return words.say("{n} of {places}", n=words.number(n), places=naming.places(places))


def _next(naming: Naming, story: Story) -> Iterator[str]:
    words, outlook = naming.words, story.outlook
    if not outlook:
        yield {
            "withheld": words.say("The forecast is withheld, since it could give away a small count."),
            "outrun": words.say(
                "No forecast is given, since cases are beyond anything on record "
                "and the last two forecasts were far too low."
            ),
        }.get(story.no_forecast or "", "")
        return
    missed = outlook.missed
    values = {
        "median": words.forecast(outlook.forecast).median,
        "month": words.month_name(outlook.forecast.month),
    }
    if outlook.turns and missed and missed.too_low:
        yield words.say(
            "The forecast for {month} is lower, about {median}, "
            "but the last one was far too low and the rise may go on.",
            **values,
        )
        return
    if outlook.turns and not outlook.with_season:
        yield words.say(
            "The forecast for {month} is lower, about {median}, but it is too early to be sure of a turn.",
            **values,
        )
    else:
        yield words.sentence(_course(words, story, outlook, values))
    if outlook.has_late_places:
        yield words.say("The forecast includes the places that are late.")
    if missed and missed.too_low:
        yield words.say("The last forecast was far too low, so this one may be too.")
    elif missed:
        yield words.say("The last forecast was far too high, so this one may be too.")


def _course(words: Words, story: Story, outlook: Outlook, values: dict[str, str]) -> str:
    if outlook.forecast.upper80 < FEWEST_EXTRA:
        return words.say("few cases or none are expected in {month}", month=values["month"])
    if not outlook.direction:
        most = words.forecast(outlook.forecast).at_most
        return words.say(
            "the forecast for {month} is about {median}, and it could reach {most} cases", most=most, **values
        )
    if outlook.direction > 0:
        told = words.say("cases are expected to rise to about {median} in {month}", **values)
    else:
        told = words.say("cases are expected to fall to about {median} in {month}", **values)
    above_now = any(isinstance(one, AgainstUsual) and one.side > 0 for one in story.size)
    if outlook.times and outlook.times >= 2:
        more = words.say("{times} times the usual for that month", times=words.times(outlook.times))
    elif outlook.above_usual:
        more = words.say("high for that month")
    elif outlook.above_usual is not None and above_now:
        more = words.say("within that month’s usual range")
    else:
        more = words.say("in step with the season") if outlook.with_season else ""
    return words.say("{seen}, {clauses}", seen=told, clauses=more) if more else told
