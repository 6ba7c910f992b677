"""Who is affected: a sentence, and a small chart by age and sex."""

from typing import NamedTuple

import numpy as np

from forecasting.data.ages import OLDEST, ages_in
from forecasting.data.names import UNKNOWN
from reports.content.caseload import Caseload
from reports.content.scope import Scope
from reports.content.tally import Sum
from reports.language import Words
from reports.masking.groups import Breakdown
from reports.masking.small_counts import SMALLEST_SHOWN

CHILDHOOD = 15  # years


class Bar(NamedTuple):
    name: str
    cases: str
    rate: str
    length: float  # out of 100, as is `usual`
    usual: float | None
    has_excess: bool


def who(scope: Scope, caseload: Caseload) -> str:
    """The groups with the extra cases, or else the one with the highest rate or the most cases."""
    breakdowns = scope.breakdowns(caseload)
    told = [
        _excess(scope, one, one.excess)
        for one in breakdowns
        if one.excess and one.cases[one.excess].sum() >= SMALLEST_SHOWN
    ]
    return scope.words.paragraph(told or [_foremost(scope, one) for one in breakdowns[:1]])


def _excess(scope: Scope, breakdown: Breakdown, groups: slice) -> str:
    words, usual = scope.words, breakdown.usual[groups].sum()
    values = _figures(scope, breakdown, groups) | {"usual": words.about(usual)}
    if not usual:
        return words.say(
            "Most of the extra cases are {who}: {cases}, where there are usually none.", **values
        )
    return words.say("Most of the extra cases are {who}: {cases}, against a usual {usual}.", **values)


def _foremost(scope: Scope, breakdown: Breakdown) -> str:
    words, cases, slack = scope.words, breakdown.cases[:-1], breakdown.slack[:-1]
    if group := _leading(cases, slack, breakdown.population[:-1]):
        rate = 1e5 * cases[group].sum() / breakdown.population[group].sum()
        printed = scope.at_least(words.rate(rate), bool(slack[group].any()))
        return words.say(
            "The rate of cases is highest in {who}: {cases}, or {rate} per 100,000.",
            rate=printed,
            **_figures(scope, breakdown, group),
        )
    if group := _leading(cases, slack, np.ones(len(cases))):
        return words.say("The largest group is {who}, with {cases}.", **_figures(scope, breakdown, group))
    return ""


def _leading(cases: np.ndarray, slack: np.ndarray, sizes: np.ndarray) -> slice | None:
    """The group with the most cases for its size, whatever masking has taken from the others."""
    if not (sizes > 0).all():
        return None
    first = int((cases / sizes).argmax())
    # A rounded count may at most tie with it.
    others = np.delete((cases + (slack - 0.5).clip(0)) / sizes, first)
    leads = cases[first] >= SMALLEST_SHOWN and cases[first] / sizes[first] > others.max()
    return slice(first, first + 1) if leads else None


def _figures(scope: Scope, breakdown: Breakdown, groups: slice) -> dict[str, str]:
    cases = Sum(breakdown.cases[groups].sum(), True, breakdown.slack[groups].sum())
    return {"who": _people(scope.words, breakdown, groups), "cases": scope.cases(cases)}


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


def bars(scope: Scope, caseload: Caseload) -> list[list[Bar]]:
    """Those by age, and those by sex, each on a scale of their own."""
    return [_bars(scope.words, one) for one in scope.breakdowns(caseload)]


def _bars(words: Words, breakdown: Breakdown) -> list[Bar]:
    names = {"Female": words.say("Female"), "Male": words.say("Male"), "Other": words.say("Other")}
    names[UNKNOWN] = words.say("Not known")
    scale = 100 / np.nanmax([*breakdown.cases, *breakdown.usual])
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
