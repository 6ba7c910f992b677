"""How badly people are ill, and whether more testing lies behind more cases."""

from collections.abc import Iterator

import numpy as np

from forecasting.alerts.shares import Share
from reports.content.caseload import TREND_SHARE, Caseload, trend
from reports.content.scope import Scope
from reports.language import Words
from reports.masking.small_counts import SMALLEST_SHOWN


def severity(scope: Scope, caseload: Caseload, *, brief: bool = False) -> Iterator[str]:
    """A `brief` account has only the shares that are above their usual, and what testing says of a rise."""
    words = scope.words
    for measure in "admissions", "deaths":
        own = scope.share(caseload, measure, "cases")
        enough = own and own.now <= 1 and round(own.now * own.whole) >= SMALLEST_SHOWN
        if own and enough and (own.direction > 0 or not brief):
            values = {"share": _against_usual(words, own, may_rise=caseload.pending)}
            if measure == "deaths":
                yield words.say("Deaths were {share}.", **values)
            else:
                yield words.say("Admissions to hospital were {share}.", **values)
    positive = scope.share(caseload, "cases", "tests")
    if positive and positive.now <= 1 and caseload.now >= SMALLEST_SHOWN:
        yield from _testing(scope, caseload, positive, brief)


def _against_usual(words: Words, own: Share, *, may_rise: bool) -> str:
    """Deaths and admissions come in later than cases, so a low share of a month that is open says nothing."""
    values = {"now": words.share(own.now), "usual": words.share(own.usual)}
    if np.isnan(own.usual):
        return words.say("{now} of cases", **values)
    if own.direction > 0:
        return words.say("{now} of cases, above the usual {usual}", **values)
    if own.direction < 0 and not may_rise:
        return words.say("{now} of cases, below the usual {usual}", **values)
    return words.say("{now} of cases (usually {usual})", **values)


def _testing(scope: Scope, caseload: Caseload, positive: Share, brief: bool) -> Iterator[str]:
    """Cases are tests times the share that is positive, so a rise is in one or the other."""
    words = scope.words
    values = {"tests": words.number(positive.whole), "now": words.share(positive.now)}
    if np.isnan(positive.usual):
        yield "" if brief else words.say("Of {tests} tests, {now} were positive.", **values)
        return
    if caseload.above_usual or not brief:
        yield words.say(
            "Of {tests} tests (usually about {usual_tests}), {now} were positive (usually {usual}).",
            usual_tests=words.about(positive.usual_whole),
            usual=words.share(positive.usual),
            **values,
        )
    more_tests = trend(positive.whole, positive.usual_whole) > 0
    more_positive = positive.now > (1 + TREND_SHARE) * positive.usual
    if caseload.above_usual and positive.direction > 0 and more_positive:
        yield words.say("So more testing does not explain the rise.")
    elif caseload.above_usual and more_tests and not more_positive:
        yield words.say("So the rise may come from more testing.")
