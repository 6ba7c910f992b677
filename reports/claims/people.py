"""Who is ill and how badly, and whether more testing lies behind more cases."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from forecasting.alerts.shares import Share
from forecasting.data.diseases import SMALLEST_SHOWN
from forecasting.data.revisions import LEAST_SHARE
from reports.figures.caseload import Caseload, trend
from reports.figures.scope import Scope
from reports.figures.tally import Sum
from reports.masking.groups import Breakdown


@dataclass(frozen=True)
class Who:
    """The groups with most of the extra cases, or else the one with the highest rate or the most cases."""

    has: Literal["excess", "rate", "most"]
    breakdown: Breakdown
    groups: slice

    @property
    def cases(self) -> Sum:
        return Sum(self.breakdown.cases[self.groups].sum(), True, self.breakdown.slack[self.groups].sum())


@dataclass(frozen=True)
class Severity:
    measure: str  # admissions or deaths
    share: Share  # of the cases
    direction: int  # against the usual share


@dataclass(frozen=True)
class Testing:
    positive: Share
    explains_rise: bool | None  # None if there is no rise, or the tests do not say


def who(scope: Scope, caseload: Caseload) -> list[Who]:
    breakdowns = scope.breakdowns(caseload)
    excesses = [Who("excess", one, one.excess) for one in breakdowns if one.excess]
    if told := [one for one in excesses if one.cases.value >= SMALLEST_SHOWN]:
        return told
    for one in breakdowns[:1]:
        if group := _leading(one, one.population[:-1]):
            return [Who("rate", one, group)]
        if group := _leading(one, np.ones(len(one.groups) - 1)):
            return [Who("most", one, group)]
    return []


def severity(scope: Scope, caseload: Caseload) -> Iterator[Severity]:
    for measure in "admissions", "deaths":
        own = scope.share(caseload, measure, "cases")
        if own and own.now <= 1 and round(own.now * own.whole) >= SMALLEST_SHOWN:
            # These come in later than cases, so a low share of a month that is open says nothing.
            yield Severity(
                measure, own, max(own.direction, 0) if caseload.awaits_reports() else own.direction
            )


def testing(scope: Scope, caseload: Caseload) -> Testing | None:
    """Cases are tests times the share that is positive, so a rise is in one or the other."""
    positive = scope.share(caseload, "cases", "tests")
    if not (positive and positive.now <= 1 and caseload.now >= SMALLEST_SHOWN):
        return None
    more_positive = positive.now > (1 + LEAST_SHARE) * positive.usual
    if caseload.above_usual and more_positive and positive.direction > 0:
        return Testing(positive, False)
    if caseload.above_usual and not more_positive and trend(positive.whole, positive.usual_whole) > 0:
        return Testing(positive, True)
    return Testing(positive, None)


def _leading(breakdown: Breakdown, sizes: np.ndarray) -> slice | None:
    """The group with the most cases for its size, whatever masking has taken from the others."""
    cases, slack = breakdown.cases[:-1], breakdown.slack[:-1]
    if not (sizes > 0).all():
        return None
    first = int((cases / sizes).argmax())
    # A rounded count may at most tie with it.
    others = np.delete((cases + (slack - 0.5).clip(0)) / sizes, first)
    leads = cases[first] >= SMALLEST_SHOWN and cases[first] / sizes[first] > others.max()
    return slice(first, first + 1) if leads else None
