"""A count in sentences: what was seen, what is usual, and what sets it apart."""

from collections.abc import Iterator

import numpy as np

from reports.content.caseload import Caseload, trend
from reports.content.expected import expected_count
from reports.content.findings import Finding
from reports.content.scope import Scope
from reports.content.tally import NEGLIGIBLE, Sum

FEWEST_FOR_A_RATIO, NOTABLE_RISE = 5, 0.5
FEWEST_IN_WEEKS = 15


def describe(scope: Scope, caseload: Caseload, finding: Finding | None = None, *, brief: bool = False) -> str:
    """`finding` is the alert of the caseload's one series. A brief account leaves out earlier years."""
    rare = bool(finding and finding.reason in ("long_absent", "watch_list"))
    text = scope.words.paragraph(
        [
            *(_seen_so_far(scope, caseload, brief) if caseload.pending else [_seen(scope, caseload)]),
            _usual(scope, caseload),
            _rank(scope, caseload) if not (brief or rare) or caseload.record_passed else "",
            *(() if brief else _last_year(scope, caseload)),
            *(_rarity(scope, caseload) if rare else ()),
            *(_limits(scope, caseload, finding) if finding else ()),
            "" if brief else _weeks(scope, caseload),
        ]
    )
    return scope.words.opening(text)


def _seen(scope: Scope, caseload: Caseload) -> str:
    words, deaths, earlier = scope.words, caseload.deaths, caseload.last_month
    values = {
        "now": scope.cases_and_deaths(caseload.members, scope.month),
        "month": words.month_name(scope.month),
        "last_month": words.month_name(scope.month - 1),
    }
    if not (earlier and earlier.value > 0 and caseload.cases.on_last_month.now >= 0):
        return words.say("{now} in {month}.", **values)
    before = words.say("{cases}", cases=scope.figure(earlier))  # Chinese adds a measure word
    before = scope.at_least(before, not earlier.complete)
    if deaths.now.value > 0 and deaths.last_month.value >= 0:
        before = words.say("{cases} and {deaths}", cases=before, deaths=scope.figure(deaths.last_month))
        if (deaths.now.value - deaths.last_month.value) * caseload.trend <= 0:  # "up" must be true of both
            return words.say("{now} in {month}, after {before} in {last_month}.", before=before, **values)
    if caseload.trend > 0:
        return words.say("{now} in {month}, up from {before} in {last_month}.", before=before, **values)
    if caseload.trend < 0:
        return words.say("{now} in {month}, down from {before} in {last_month}.", before=before, **values)
    return words.say("{now} in {month}, after {before} in {last_month}.", before=before, **values)


def _seen_so_far(scope: Scope, caseload: Caseload, brief: bool) -> Iterator[str]:
    words, expected, earlier = scope.words, expected_count(scope, caseload), caseload.last_month
    assert expected
    values = {
        "now": scope.cases_and_deaths(caseload.members, scope.month),
        "month": words.month_name(scope.month),
        "expected": expected.median,
        "range": expected.likely,
    }
    if expected.likely:
        yield words.say(
            "{now} reported so far in {month}; about {expected} expected, likely {range}.", **values
        )
    else:
        yield words.say("{now} reported so far in {month}; about {expected} expected.", **values)
    if brief or not (earlier and earlier.value > 0):
        return
    before, month = scope.figure(caseload.cases.last_month), words.month_name(scope.month - 1)
    if abs(caseload.past.to_come[-2]) > NEGLIGIBLE * earlier.value:
        before = words.say("about {cases}", cases=words.about(earlier.value))
    if caseload.trend > 0:
        yield words.say("That would be up from {before} in {month}.", before=before, month=month)
    elif caseload.trend < 0:
        yield words.say("That would be down from {before} in {month}.", before=before, month=month)
    else:
        yield words.say("In {month} there were {before}.", before=before, month=month)


def _weeks(scope: Scope, caseload: Caseload) -> str:
    words, weeks = scope.words, scope.weeks(caseload)
    if not (weeks and weeks.trend and weeks.told and weeks.cases[weeks.told].sum() >= FEWEST_IN_WEEKS):
        return ""
    return words.say(
        "The last three weeks, to {day}, had {counts}.",
        day=words.day_of_year(weeks.ends[weeks.told][-1]),
        counts=words.join(map(words.number, weeks.cases[weeks.told])),
    )


def _usual(scope: Scope, caseload: Caseload) -> str:
    words, usual, month = scope.words, caseload.usual(), scope.words.month_name(scope.month)
    if usual and usual.high:
        return words.say("Usual for {month}: {range}.", month=month, range=scope.usual(caseload))
    if usual:
        return words.say("There are usually none in {month}.", month=month)
    if caseload.past.slack.any() or not caseload.months_known:
        return ""
    if caseload.months_known >= 12:
        return words.say("It has not been reported in this way for long enough to say what is usual.")
    return words.count(
        "With only {n} month of counts, its usual level is not known.",
        "With only {n} months of counts, its usual level is not known.",
        caseload.months_known + 1,
    )


def _rank(scope: Scope, caseload: Caseload) -> str:
    words = scope.words
    if caseload.record_passed:
        before, month = caseload.record_passed
        return words.say(
            "This passes the record of {before}, set in {month}.",
            before=scope.figure(before),
            month=words.month(month),
        )
    if caseload.years_topped and not caseload.record_year:
        month = words.month_name(scope.month)
        return words.say("It is the highest {month} in {n} years.", month=month, n=caseload.years_topped)
    return ""


def _last_year(scope: Scope, caseload: Caseload) -> Iterator[str]:
    words, year, so_far = scope.words, caseload.on_last_year, caseload.on_last_year_to_date
    this_year = caseload.cases.year_to_date
    row = scope.alerts.get(total) if (total := scope.total_of(caseload)) else None
    record_year = caseload.record_year and caseload.above_usual
    high_year = record_year or bool(row and row.high_year and not caseload.past.slack[-12:].any())
    if (
        year
        and year.before >= FEWEST_FOR_A_RATIO
        and year.change >= NOTABLE_RISE
        and not (record_year or caseload.pending)
    ):
        yield words.say(
            "Cases are {ratio} times those of {month} ({before}).",
            ratio=words.times(caseload.now / year.before),
            before=words.figure(year.before, year.slack),
            month=words.month(scope.month - 12),
        )
    if high_year and so_far and trend(so_far.now, so_far.before) > 0 and scope.month.month > 1:
        yield words.say(
            "This year has had {now}, against {before} by this time last year.",
            now=scope.at_least(scope.cases(this_year), not this_year.complete),
            before=words.figure(so_far.before, so_far.slack),
        )
    if record_year:
        yield words.say("No earlier year had as many.")


def _rarity(scope: Scope, caseload: Caseload) -> Iterator[str]:
    words, earlier = scope.words, caseload.past.sums[:-1]
    known = np.flatnonzero(np.isfinite(earlier))
    if not (caseload.now and len(known)) or earlier[known[-1]] or caseload.past.slack.any():
        return
    if len(with_cases := np.flatnonzero(earlier > 0)):
        yield words.say("The last case before was in {month}.", month=scope.month_at(with_cases[-1]))
    else:
        yield words.say("There was none since counts began in {month}.", month=scope.month_at(known[0]))


def _limits(scope: Scope, caseload: Caseload, finding: Finding) -> Iterator[str]:
    words = scope.words
    if finding.reason == "deaths" and (year := caseload.deaths.on_last_year).now > year.before:
        yield words.say(
            "{month} had {deaths}.",
            month=words.opening(words.month(scope.month - 12)),
            deaths=scope.deaths(Sum(year.before, True, year.slack)),
        )
    if finding.reason == "threshold":
        yield words.say("The set threshold is {limit}.", limit=words.number(finding.threshold))
