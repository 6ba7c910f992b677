"""The driver summary in words: what each driver did, what that does to the forecast, and the evidence."""

from collections.abc import Iterator
from typing import NamedTuple

from reports.claims.drivers import DriverStep, DriverSummary, Explanation
from reports.figures.driver_effects import DriverValue, Proof, topic_of
from reports.wording.language import Words
from reports.wording.naming import Naming

SYMBOLS = {"C": "°C", "degC": "°C", "ug/m3": "µg/m³"}


class Step(NamedTuple):
    """One bar of the chart."""

    name: str
    did: str
    first: int  # in cases, where the bar begins and ends
    last: int
    value: str
    detail: str = ""
    evidence: str = ""
    is_level: bool = False


def kind_label(words: Words, kind: str) -> str:
    return {
        "cases": words.say("Case counts"),
        "population": words.say("Population"),
        "weather": words.say("Weather"),
        "economy": words.say("Economy"),
        "pollutant": words.say("Air pollution"),
        "search": words.say("Web searches"),
    }.get(kind, words.say("Other data"))


def variable_label(words: Words, variable: str, kind: str) -> str:
    if variable in words.names:
        return words.name(variable)
    labels: dict[str | None, str] = {
        "rain": words.say("Rain"),
        "humidity": words.say("Humidity"),
        "temperature": words.say("Temperature"),
        "sunshine": words.say("Sunshine"),
        "wind": words.say("Wind"),
        "pressure": words.say("Air pressure"),
        "pm25": words.say("Fine particles (PM2.5)"),
        "pm10": words.say("Coarse particles (PM10)"),
        "o3": words.say("Ozone"),
        "no2": words.say("Nitrogen dioxide"),
        "so2": words.say("Sulphur dioxide"),
        "aqi": words.say("Air quality index"),
        "co": words.say("Carbon monoxide"),
        "prices": words.say("Consumer prices"),
        "unemployment": words.say("Unemployment"),
        "search": words.say("Search interest"),
    }
    return labels.get(topic_of(variable, kind)) or words.opening(variable.replace("_", " "))


def steps(naming: Naming, claim: Explanation) -> Iterator[Step]:
    words, month, level = naming.words, naming.words.month_name(claim.month), claim.start + claim.own_counts
    if claim.start_month:
        start = words.say("Cases in {month}", month=words.month_name(claim.start_month))
    else:
        start = words.say("A usual {month}", month=month)
    yield Step(start, "", 0, claim.start, words.number(claim.start), is_level=True)
    own = words.say("Recent cases") if claim.recent else words.say("Season and trend")
    yield Step(own, _recent(words, claim), claim.start, level, _cases(words, claim.own_counts))
    for step in claim.steps:
        name, did = (
            variable_label(words, step.variable, step.kind),
            _did(words, step, step.cause) if step.cause else "",
        )
        value = words.aside(_cases(words, step.cases), words.signed(step.effect))
        yield Step(
            name,
            did,
            level,
            level + step.cases,
            value,
            words.apart(_details(words, step), 2),
            _evidence(words, step.proof),
        )
        level += step.cases
    yield Step(
        words.say("Forecast for {month}", month=month),
        "",
        0,
        claim.forecast,
        words.number(claim.forecast),
        is_level=True,
    )


def local_effects(words: Words, claim: Explanation) -> str:
    items = [
        words.say(
            "{name} ({cases}; {reason})",
            name=words.inside(variable_label(words, one.variable, one.kind)),
            cases=words.say("up to {size}", size=words.percent(one.largest)),
            reason=words.inside(_evidence(words, one.proof)),
        )
        for one in claim.local
    ]
    told = words.say(
        "Some places are moved, but their total by under 1%, by {names}.", names=words.join(items)
    )
    return told if items else ""


def without_effect(naming: Naming, summary: DriverSummary) -> str:
    words = naming.words
    if not summary.has_drivers:
        return words.say("The forecasts rest on the counts alone; no weather or other outside data is used.")
    names = words.join(map(naming.disease, summary.unmoved), 12)
    unmoved = names and words.say(
        "Nothing outside the counts moves these forecasts by as much as 1%: {names}.", names=names
    )
    local = (
        words.labelled(naming.title(one.members), words.inside(local_effects(words, one)))
        for one in summary.explanations
        if not one.steps
    )
    return words.paragraph([unmoved, *local])


def _cases(words: Words, cases: int) -> str:
    return ("+" if cases > 0 else "−" if cases else "") + words.number(abs(cases))


def _recent(words: Words, claim: Explanation) -> str:
    if not claim.recent:
        return ""
    now, usual = map(words.about, claim.recent)
    month = words.month_name(claim.month - 1)
    return words.say("about {now} in {month}, against a usual {usual}", now=now, month=month, usual=usual)


def _did(words: Words, step: DriverStep, cause: DriverValue) -> str:
    decimals = 0 if abs(cause.usual) >= 100 else 1 if abs(cause.usual) >= 1 else 2
    decimals += round(cause.value, decimals) == round(cause.usual, decimals)
    unit = SYMBOLS.get(cause.unit, cause.unit)
    value, usual = (
        f"{words.number(one, decimals)}\N{NO-BREAK SPACE}{unit}".strip() for one in (cause.value, cause.usual)
    )
    pairs: dict[str | None, tuple[str, str]] = {
        "rain": (words.say("drier than usual"), words.say("wetter than usual")),
        "humidity": (words.say("drier than usual"), words.say("more humid than usual")),
        "temperature": (words.say("cooler than usual"), words.say("warmer than usual")),
    }
    lower, higher = pairs.get(
        topic_of(step.variable, step.kind), (words.say("lower than usual"), words.say("higher than usual"))
    )
    values = {"state": higher if cause.value > cause.usual else lower, "value": value, "usual": usual}
    return words.say(
        "{state} ({months}): {value} against {usual}",
        months=words.months(cause.first_month, cause.last_month),
        **values,
    )


def _details(words: Words, step: DriverStep) -> Iterator[str]:
    if step.later:
        yield words.say(
            "{size} in {month}", size=words.signed(step.later[1]), month=words.month_name(step.later[0])
        )
    if step.by_place:
        low, high = map(words.signed, step.by_place)
        yield words.say("by place, {low} to {high}", low=low, high=high)


def _evidence(words: Words, proof: Proof) -> str:
    return {
        "helped": words.say("Improved past forecasts by {size}", size=words.percent(proof.improvement)),
        "not_shown": words.say("Not yet shown to help"),
        "worse": words.say("Made past forecasts worse"),
        "untested": words.say("Not tested yet"),
    }[proof.verdict]
