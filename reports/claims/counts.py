"""The figures of one series or one sum: this month's, what they stand against, and their history."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from forecasting.data.panel import Series
from reports.figures.caseload import MONTHS_BACK, MONTHS_ON, Caseload, UsualRange
from reports.figures.scope import RANGE_COLUMNS, Forecast, Scope
from reports.figures.tally import Comparison, Sum


class Count(NamedTuple):
    """The cases and deaths of a month."""

    month: pd.Period
    cases: Sum
    deaths: Sum
    is_floor: bool
    expected: float | None = None  # once late reports are in, if those matter
    likely: tuple[float, float] | None = None  # the range of that, if it is known


@dataclass(frozen=True)
class Counts:
    members: tuple[Series, ...]
    now: Count
    lacks_places: bool  # this month, so earlier months are of fewer places than the year to date
    may_rise: bool  # by an amount that is not known
    rate: float  # per 100,000; NaN if it is not known
    usual: UsualRange | None
    last_month: Count
    last_year: Sum
    on_last_year: Comparison  # of the series that have both counts
    year_to_date: Sum
    last_year_to_date: Sum

    @property
    def is_low(self) -> bool:
        """Whether the month is below its usual range, and not merely incomplete."""
        now = self.now
        cases = now.cases.value + now.cases.slack if now.expected is None else now.expected
        return bool(self.usual and cases < self.usual.low and not (now.is_floor or self.may_rise))


@dataclass(frozen=True)
class History:
    """Arrays are by month, for two years up to this one. The usual range goes on beside the forecasts."""

    month: pd.Period
    cases: np.ndarray  # as expected once reports are in; NaN if unknown or masked
    to_come: np.ndarray
    masked: np.ndarray
    usual_low: np.ndarray
    usual_high: np.ndarray
    coming: tuple[Forecast, ...]


def counts_of(scope: Scope, caseload: Caseload) -> Counts:
    cases, month = caseload.cases, scope.month
    floors = (scope.counts.has_floor(caseload.members, one) for one in (month, month - 1))
    now = Count(month, cases.now, caseload.deaths.now, next(floors))
    before = Count(month - 1, cases.last_month, caseload.deaths.last_month, next(floors))
    if caseload.awaits_reports():
        now = now._replace(expected=caseload.expected, likely=_likely(scope, caseload))
    if caseload.awaits_reports(1):
        before = before._replace(expected=caseload.completed.last_month.value)
    return Counts(
        members=tuple(caseload.members),
        now=now,
        lacks_places=0 < sum(map(scope.counts.has_count, caseload.members)) < len(caseload.members),
        may_rise=caseload.may_rise,
        rate=scope.counts.rate(caseload.members),
        usual=caseload.usual(),
        last_month=before,
        last_year=cases.last_year,
        on_last_year=caseload.completed.on_last_year,
        year_to_date=cases.year_to_date,
        last_year_to_date=cases.last_year_to_date,
    )


def count_in(scope: Scope, members: list[Series], month: pd.Period) -> Count:
    """As reported."""
    cases, deaths = (scope.counts.in_month(members, month, column) for column in ("cases", "deaths"))
    return Count(month, cases, deaths, scope.counts.has_floor(members, month))


def history_of(scope: Scope, caseload: Caseload, coming: list[Forecast]) -> History:
    past, ahead = caseload.past, tuple(coming[:MONTHS_ON])
    cases, drawn = past.alike[-MONTHS_BACK:], slice(MONTHS_BACK + len(ahead))
    masked = (past.slack[-MONTHS_BACK:] > 0) & ~(cases > 0)
    low, high = caseload.channel.low[drawn], caseload.channel.high[drawn]
    return History(scope.month, cases, past.to_come[-MONTHS_BACK:], masked, low, high, ahead)


def _likely(scope: Scope, caseload: Caseload) -> tuple[float, float] | None:
    members = caseload.members
    if len(members) == 1:
        nowcast = scope.counts.nowcasts[members[0]]
        return nowcast.lower80, nowcast.upper80
    # The paths also draw the counts that are lacking, which this sum leaves out.
    if not caseload.cases.now.complete or not (summed := scope.summed_forecast(members)):
        return None
    low, high = summed.origin_quantiles[RANGE_COLUMNS[3:5]]
    return (low, high) if low <= caseload.expected <= high else None
