"""What a month's count is set against."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from forecasting.alerts.levels import FEWEST_EXTRA, HIGH_YEAR_DEVIATIONS, HIGH_YEAR_RATIO
from forecasting.alerts.usual import well_above
from reports.figures.caseload import Caseload
from reports.figures.scope import Scope
from reports.figures.tally import Sum


@dataclass(frozen=True)
class AgainstUsual:
    side: int  # above, within or below its range
    usual: int  # the median
    times: float | None  # that, if the count is high and the median more than a handful


@dataclass(frozen=True)
class NoUsual:
    months: int  # that have a count
    trend: int


@dataclass(frozen=True)
class Record:
    """No month has had as many since this one, in which counts began."""

    since: pd.Period


@dataclass(frozen=True)
class HighestOfItsMonth:
    """Likewise, among the same months of the year."""

    since: pd.Period


@dataclass(frozen=True)
class FirstSince:
    month: pd.Period
    had_cases: bool  # if not, it is the month in which counts began


@dataclass(frozen=True)
class OverThreshold:
    limit: float


@dataclass(frozen=True)
class MoreDeaths:
    year_before: Sum | None


Size = AgainstUsual | NoUsual | Record | HighestOfItsMonth | FirstSince | OverThreshold | MoreDeaths


def size_of(scope: Scope, caseload: Caseload, reason: str = "", threshold: float = np.nan) -> list[Size]:
    """At most two claims: the reason or the usual, and what else sets the month apart."""
    if not caseload.now >= 0:
        return []
    if reason == "deaths":
        year = caseload.deaths.on_last_year
        return [MoreDeaths(Sum(year.before, True, year.slack) if year.now > year.before else None)]
    if reason in ("watch_list", "first_cases", "long_absent") and (first := _first_since(scope, caseload)):
        return [first]
    found: list[Size] = [OverThreshold(threshold)] if reason == "threshold" and threshold >= 0 else []
    found += _against_usual(caseload) if not found or caseload.above_usual else []
    if caseload.is_record and (caseload.above_usual or not caseload.usual()):
        found.append(Record(caseload.first_month))
    elif caseload.tops_its_month:
        found.append(HighestOfItsMonth(caseload.first_month))
    return found[:2]


def _against_usual(caseload: Caseload) -> list[Size]:
    usual, now = caseload.usual(), caseload.past.alike[-1]
    if not usual:
        masked = caseload.past.slack.any()
        return [] if masked else [NoUsual(caseload.months_known + 1, caseload.trend)]
    times = now / usual.middle if usual.middle >= FEWEST_EXTRA else None
    if caseload.above_usual:
        return [AgainstUsual(1, round(usual.middle), times)]
    # A floor, or a count that may yet rise, is not known to be usual or low.
    if not caseload.past.whole[-1] or (caseload.may_rise and now < usual.low):
        return []
    high = now > well_above(np.array(usual.middle), HIGH_YEAR_RATIO, HIGH_YEAR_DEVIATIONS)
    return [AgainstUsual(-int(now < usual.low), round(usual.middle), times if high else None)]


def _first_since(scope: Scope, caseload: Caseload) -> FirstSince | None:
    earlier = caseload.past.sums[:-1]
    known, with_cases = np.flatnonzero(np.isfinite(earlier)), np.flatnonzero(earlier > 0)
    if not (caseload.now and len(known)) or earlier[known[-1]] or caseload.past.slack.any():
        return None
    return FirstSince(
        scope.counts.months[with_cases[-1] if len(with_cases) else known[0]], bool(len(with_cases))
    )
