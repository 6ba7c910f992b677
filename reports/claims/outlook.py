"""What comes next: for a key message, for those who watch, and for those who plan."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from forecasting.alerts.levels import FEWEST_EXTRA, HIGH_YEAR_RATIO, Level
from forecasting.data.panel import Series
from forecasting.paths.peaks import PeakMonths
from forecasting.paths.spans import SpanForecast
from reports.claims.counts import Count, counts_of
from reports.figures.caseload import Caseload, trend
from reports.figures.scope import MONTHS_AHEAD, Forecast, Scope
from reports.figures.track_record import Missed, TrackRecord

# The chances of an alert at which the map changes colour. From the second a place is watched.
CHANCES = 0.1, 0.25, 0.5, 0.75
_, WATCHED, LIKELY, _ = CHANCES


@dataclass(frozen=True)
class Outlook:
    """Next month against this one."""

    forecast: Forecast
    direction: int  # 0 if it is not clear, or the two cannot be compared
    above_usual: bool | None  # None without a usual range
    times: float | None  # next month's usual median, if it is above that range
    turns: bool  # cases are rising now, and the forecast is lower
    with_season: bool  # the usual count goes the same way
    missed: Missed | None
    has_late_places: bool  # which this month's count lacks


@dataclass(frozen=True)
class Watch:
    """A series below alert level, with its chance of reaching it within three months."""

    series: Series
    chance: float


@dataclass(frozen=True)
class Rise:
    """The largest rise that is clearly ahead, of a disease that has no message."""

    members: tuple[Series, ...]
    now: Count
    forecast: Forecast


@dataclass(frozen=True)
class Passing:
    """The department's own threshold will probably be passed."""

    series: Series
    forecast: Forecast


@dataclass(frozen=True)
class Plan:
    members: tuple[Series, ...]
    tier: str  # the level of its first place
    is_whole: bool  # of all the disease's regions
    months: tuple[Forecast, ...]
    season: SpanForecast | None  # or the calendar year, without a clear season
    peak: PeakMonths | None
    missed: Missed | None
    has_late_places: bool  # which this month's count lacks


def outlook_of(scope: Scope, track: TrackRecord, caseload: Caseload) -> Outlook:
    """It must have a forecast."""
    forecast, usual, ahead = scope.forecast(caseload.members)[0], caseload.usual(), caseload.usual(1)
    has_late_places = scope.lacks_places(caseload.members)
    comparable = caseload.past.whole[-1] and not has_late_places
    direction = _direction(forecast, caseload.expected) if comparable else 0
    rising = (scope.weekly_trend(caseload) or caseload.trend) > 0
    above = forecast.median > ahead.high if ahead and comparable else None
    return Outlook(
        forecast,
        direction,
        above_usual=above,
        times=forecast.median / ahead.middle if above and ahead and ahead.middle >= FEWEST_EXTRA else None,
        turns=bool(
            comparable and rising and caseload.above_usual and trend(forecast.median, caseload.expected) < 0
        ),
        with_season=bool(direction and usual and ahead and trend(ahead.middle, usual.middle) == direction),
        missed=track.missed(caseload.members),
        has_late_places=has_late_places,
    )


def watches(scope: Scope) -> list[Watch]:
    """The likeliest first. That a watched disease may have a single case is no warning."""
    below = [one for one in scope.named(scope.alerts) if Level.NORMAL <= scope.level(one) < Level.ALERT]
    below = [one for one in below if not any(month.method == "watch_list" for month in scope.forecast([one]))]
    found = [Watch(one, round(scope.alerts[one].chance_next, 2)) for one in below]
    return sorted((one for one in found if one.chance >= WATCHED), key=lambda one: -one.chance)


def largest_rise(scope: Scope, diseases: Sequence[str], disrupted: Sequence[Series]) -> Rise | None:
    """The rebound after a disruption of reporting is no news, nor is that of a late or incomplete count."""
    regions, rises = {one.region for one in disrupted}, []
    for caseload in map(scope.whole, diseases):
        members = caseload.members
        if (
            caseload.past.whole[-1]
            and not scope.lacks_places(members)
            and regions.isdisjoint(one.region for one in members)
        ):
            coming = scope.forecast(members)[:MONTHS_AHEAD]
            rises += [
                (caseload, one)
                for one in coming
                if _direction(one, caseload.expected) == 1
                and one.median >= HIGH_YEAR_RATIO * caseload.expected
            ]
    if not rises:
        return None
    caseload, forecast = max(rises, key=lambda rise: rise[1].median - rise[0].expected)
    return Rise(tuple(caseload.members), counts_of(scope, caseload).now, forecast)


def passing(scope: Scope) -> Passing | None:
    """The one that goes furthest beyond it."""
    found = (
        Passing(series, one)
        for series, coming in scope.coming.items()
        for one in coming[:MONTHS_AHEAD]
        if one.method == "threshold"
        and one.chance >= LIKELY
        and scope.caseload([series]).expected <= one.threshold
    )
    return max(found, key=lambda one: one.forecast.median - one.forecast.threshold, default=None)


def plan_of(scope: Scope, track: TrackRecord, members: Sequence[Series]) -> Plan | None:
    if not (coming := scope.forecast(members)):
        return None
    summed, missed = scope.summed_forecast(members), track.missed(members)
    season = summed.spans.get("season") or summed.spans.get("calendar_year") if summed else None
    # Forecasts that run low put the peak too early.
    peak = summed.peak.likely_months if summed and summed.peak and not (missed and missed.too_low) else None
    if missed and missed.outrun:
        coming, season = [], None
    is_whole = list(members) == scope.whole(members[0].disease).members
    return Plan(
        tuple(members),
        scope.tier(members[0]),
        is_whole,
        tuple(coming[:MONTHS_AHEAD]),
        season,
        peak,
        missed,
        scope.lacks_places(members),
    )


def band_of(chance: float) -> int | None:
    """Its place among CHANCES."""
    return None if np.isnan(chance) else int(np.searchsorted(CHANCES, round(chance, 2), "right"))


def _direction(forecast: Forecast, now: float) -> int:
    """A rise or fall must hold three times in four."""
    return 0 if forecast.lower50 <= now <= forecast.upper50 else trend(forecast.median, now)
