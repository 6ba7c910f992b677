"""Who is affected and how badly: sentences, and the bars of a chart by age and sex."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from forecasting.data.ages import OLDEST, ages_in
from forecasting.data.diseases import SMALLEST_SHOWN
from forecasting.data.names import UNKNOWN
from reports.claims.people import Severity, Testing, Who
from reports.claims.story import Story
from reports.masking.groups import Breakdown
from reports.wording.language import Words

CHILDHOOD = 15  # years


class Bar(NamedTuple):
    name: str
    cases: str
    rate: str
    length: float  # out of 100, as is `usual`
    usual: float | None
    has_excess: bool


def tell_who(words: Words, claim: Who) -> str:
    who = _people(words, claim.breakdown, claim.groups)
    return {
        "excess": words.say("Most of the extra cases are {who}.", who=who),
        "rate": words.say("The rate is highest in {who}.", who=who),
        "most": words.say("The largest group is {who}.", who=who),
    }[claim.has]


def tell_severity(words: Words, claim: Severity) -> str:
    values = {"now": words.share(claim.share.now), "usual": words.share(claim.share.usual)}
    if np.isnan(claim.share.usual):
        share = words.say("{now} of cases", **values)
    elif claim.direction > 0:
        share = words.say("{now} of cases, above the usual {usual}", **values)
    elif claim.direction < 0:
        share = words.say("{now} of cases, below the usual {usual}", **values)
    else:
        share = words.say("{now} of cases (usually {usual})", **values)
    if claim.measure == "deaths":
        return words.say("Deaths were {share}.", share=share)
    return words.say("Admissions to hospital were {share}.", share=share)


def further(words: Words, story: Story) -> str:
    """What the story's own sentences leave out."""
    shares = (tell_severity(words, one) for one in story.severity if one.direction <= 0)
    return words.paragraph([*shares, _tests(words, story.testing) if story.testing else ""])


def _tests(words: Words, claim: Testing) -> str:
    positive = claim.positive
    values = {"tests": words.number(positive.whole), "now": words.share(positive.now)}
    if np.isnan(positive.usual):
        return words.say("Of {tests} tests, {now} were positive.", **values)
    return words.say(
        "Of {tests} tests (usually about {usual_tests}), {now} were positive (usually {usual}).",
        usual_tests=words.about(positive.usual_whole),
        usual=words.share(positive.usual),
        **values,
    )


def tell_cause_of_rise(words: Words, claim: Testing) -> str:
    if claim.explains_rise is None:
        return ""
    if claim.explains_rise:
        return words.say("The rise may come from more testing.")
    return words.say("More testing does not explain the rise.")


def _people(words: Words, breakdown: Breakdown, groups: slice) -> str:
    names = breakdown.groups[groups]
    if breakdown.by == "sex":
        sexes = {"Female": words.say("females"), "Male": words.say("males")}
        return words.either(sexes.get(name, words.say("people of another sex")) for name in names)
    first, last, following = map(ages_in, (names[0], names[-1], breakdown.groups[groups.stop]))
    assert first
    assert last
    low, stop = first.low, min(last.stop, following.low) if following else last.stop
    ages = {"low": words.number(low), "high": words.number(stop - 1), "stop": words.number(stop)}
    if low % 1 or stop % 1 or (low and stop == low + 1):
        return words.say("those aged {ages}", ages=words.either(map(words.name, names)))
    if not low and stop in (1, 5):
        return words.say("infants under one") if stop == 1 else words.say("children under five")
    if not low:
        young = stop <= CHILDHOOD
        return (
            words.say("children under {stop}", **ages) if young else words.say("people under {stop}", **ages)
        )
    if stop == OLDEST:
        return words.say("people aged {low} or over", **ages)
    if stop <= CHILDHOOD:
        return words.say("children aged {low} to {high}", **ages)
    return words.say("people aged {low} to {high}", **ages)


def bars_of(words: Words, breakdowns: Sequence[Breakdown]) -> list[list[Bar]]:
    """Those by age, and those by sex, on one scale."""
    longest = np.nanmax([value for one in breakdowns for value in (*one.cases, *one.usual)])
    return [_bars(words, one, 100 / longest) for one in breakdowns]


def _bars(words: Words, breakdown: Breakdown, scale: float) -> list[Bar]:
    names = {"Female": words.say("Female"), "Male": words.say("Male"), "Other": words.say("Other")}
    names[UNKNOWN] = words.say("Not known")
    marked = range(len(breakdown.groups))[breakdown.excess] if breakdown.excess else ()
    columns = breakdown.groups, breakdown.cases, breakdown.slack, breakdown.population, breakdown.usual
    return [
        Bar(
            names.get(group) or words.name(group),
            words.figure(cases, slack),
            words.rate(1e5 * cases / people) + "+" * bool(slack)
            if people > 0 and (cases or not slack)
            else "",
            round(scale * cases, 1),
            round(scale * usual, 1) if usual >= 0 else None,
            place in marked,
        )
        for place, (group, cases, slack, people, usual) in enumerate(zip(*columns, strict=True))
        if group != UNKNOWN or cases >= SMALLEST_SHOWN
    ]
