"""What page one tells beside its stories."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from forecasting.alerts.levels import FEWEST_EXTRA, Level
from forecasting.data.panel import Series
from reports.claims.counts import Count, count_in, counts_of
from reports.claims.events import Event, Standing
from reports.claims.findings import Findings
from reports.claims.notes import Names, names_of
from reports.claims.outlook import LIKELY, Passing, Rise, Watch, largest_rise, passing
from reports.claims.tables import Raised, raised
from reports.figures.caseload import trend
from reports.figures.scope import Scope
from reports.figures.tally import Comparison, Sum


@dataclass(frozen=True)
class NoAlerts:
    """Nothing is on alert that the department has not explained."""

    judged: Literal["most", "some", "none"]  # by the number of series, and by their cases
    explained: bool
    raised: str | None  # the largest disease, if it is above its usual range
    below_usual: bool  # it is below that range
    not_assessed: Names | None


@dataclass(frozen=True)
class Disruption:
    regions: tuple[str, ...]
    examples: Mapping[Series, Comparison]  # with the year before


@dataclass(frozen=True)
class LateReports:
    reports: tuple[tuple[Series, Count, str], ...]  # each with its reason


@dataclass(frozen=True)
class Ended:
    """Alerts that are over. Where cases have not fallen, the usual has caught up with them."""

    fallen: tuple[Series, ...]
    not_fallen: tuple[Series, ...]
    beside_others: tuple[Series, ...]  # their diseases are on alert in other places


@dataclass(frozen=True)
class Unreported:
    """Series that were on alert at their last count, and have none for this month."""

    series: tuple[Series, ...]


@dataclass(frozen=True)
class Explained:
    notes: tuple[tuple[tuple[Series, ...], Count, str], ...]


@dataclass(frozen=True)
class BelowAlert:
    raised: Mapping[Raised, tuple[Series, ...]]  # the first series of each disease, with its others
    records: tuple[Raised, ...]  # the highest months so far, of series that are raised or have no usual
    high_years: Mapping[str, tuple[Sum, Sum]]  # by disease: this year so far, and the last by this time


@dataclass(frozen=True)
class Ahead:
    likely_alerts: tuple[Watch, ...]
    on_the_map: tuple[Watch, ...]
    passing: Passing | None
    rise: Rise | None


def no_alerts(scope: Scope, findings: Findings, wholes: Mapping[str, Standing]) -> NoAlerts:
    largest, unknown = scope.largest_diseases()[:1], scope.named(findings.not_assessed)
    named, cases = scope.named(scope.counts.active), {one: scope.counts.latest(one) for one in scope.summed}
    unknown_cases = np.nansum([cases.get(one, 0) for one in unknown])
    mostly_unknown = 2 * len(unknown) > len(named) or 2 * unknown_cases > np.nansum(list(cases.values()))
    return NoAlerts(
        judged="none" if unknown and len(unknown) == len(named) else "some" if mostly_unknown else "most",
        explained=any(one.status == "known" for one in findings.active.values()),
        raised=next(
            (one for one in largest if wholes[one].level >= Level.RAISED and scope.whole(one).above_usual),
            None,
        ),
        below_usual=any(counts_of(scope, scope.whole(one)).is_low for one in largest),
        not_assessed=names_of(scope, scope.largest(unknown)) if unknown else None,
    )


def disruption(scope: Scope, findings: Findings) -> Disruption | None:
    if not findings.fallen:
        return None
    fallen = [series for series in findings.fallen if not scope.is_total(series)] or findings.fallen
    regions = tuple(region for region, _ in Counter(one.region for one in fallen).most_common())
    years = ((one, scope.caseload([one]).completed.on_last_year) for one in scope.largest(fallen))
    return Disruption(regions, dict([(one, year) for one, year in years if year.now < year.before][:2]))


def late_reports(scope: Scope, findings: Findings) -> LateReports | None:
    late = [(one.series, count_in(scope, [one.series], one.month), one.reason) for one in findings.late]
    return LateReports(tuple(late)) if late else None


def ended(scope: Scope, findings: Findings, events: Sequence[Event]) -> Ended | None:
    """No all-clear is given for a place that lies within an alert, or has one within it."""
    on_alert = {one.series for one in findings.active.values() if one.level >= Level.ALERT}
    covered = set().union(*map(scope.hierarchy.within, on_alert))
    wholly = {one.disease for one in events if one.whole.level >= Level.ALERT}
    clear = [
        one
        for one in findings.ended
        if one.disease not in wholly
        and one not in covered
        and on_alert.isdisjoint(scope.hierarchy.within(one))
    ]
    over, with_event = scope.largest(scope.hierarchy.once(clear, ())), {one.disease for one in events}
    changes = {one: scope.caseload([one]).completed.on_last_month for one in over}
    held = tuple(one for one in over if changes[one].now >= changes[one].before > 0)
    fallen = tuple(one for one in over if one not in held and one.disease not in with_event)
    return Ended(fallen, held, tuple(one for one in over if one not in fallen + held)) if over else None


def unreported(scope: Scope) -> Unreported | None:
    announced = scope.facts.backlog.announced or {}
    late = [one for one in scope.snapshot.late if one in announced and announced[one].level >= Level.ALERT]
    return Unreported(tuple(sorted(scope.hierarchy.once(late, ())))) if late else None


def explained(scope: Scope, findings: Findings) -> Explained | None:
    notes: dict[tuple[str, str], list[Series]] = {}
    for series in findings.own:
        if note := findings.active[series].note:
            notes.setdefault((series.disease, note), []).append(series)
    told = [(tuple(own), count_in(scope, own, scope.month), note) for (_, note), own in notes.items()]
    return Explained(tuple(told)) if told else None


def below_alert(scope: Scope, findings: Findings, with_event: Collection[str]) -> BelowAlert | None:
    """Of a disease that is on alert somewhere, only the records."""
    told = {
        *with_event,
        *(one.series.disease for one in findings.active.values() if one.level >= Level.ALERT),
    }
    years = {
        series.disease: (whole.cases.year_to_date, whole.cases.last_year_to_date)
        for series in findings.high_years
        if series.disease not in told
        and scope.total_of(whole := scope.whole(series.disease)) == series
        and (so_far := whole.on_last_year_to_date)
        and trend(so_far.now, so_far.before) > 0
    }
    above = [one for one in findings.raised if one.disease not in told and not _is_ebbing(scope, one)]
    unjudged = [
        one
        for one in scope.named(scope.counts.summed)
        if scope.level(one) < Level.ALERT
        and scope.counts.latest(one) >= FEWEST_EXTRA
        and not scope.caseload([one]).usual()
    ]
    records = scope.largest(
        [
            one
            for one in dict.fromkeys([*(one for one in findings.raised if one in scope.summed), *unjudged])
            if scope.caseload([one]).is_record
        ]
    )
    by_disease: dict[str, list[Series]] = {}
    for series in (one for one in above if one not in records):
        by_disease.setdefault(series.disease, []).append(series)
    ordered = (sorted(own, key=lambda one: -scope.caseload([one]).extra) for own in by_disease.values())
    firsts = {raised(scope, first): tuple(others) for first, *others in ordered}
    return (
        BelowAlert(firsts, tuple(raised(scope, one) for one in records), years)
        if firsts or records or years
        else None
    )


def ahead(
    scope: Scope,
    findings: Findings,
    watched: Sequence[Watch],
    on_the_map: Sequence[Watch],
    with_story: Collection[str],
) -> Ahead | None:
    others = [one for one in scope.largest_diseases() if one not in with_story]
    likely = tuple(one for one in watched if one.chance >= LIKELY)
    found = Ahead(likely, tuple(on_the_map), passing(scope), largest_rise(scope, others, findings.fallen))
    return found if likely or found.passing or found.rise else None


def _is_ebbing(scope: Scope, series: Series) -> bool:
    """No higher than last month, and well below last year. That is no news, however low the usual lies."""
    cases = scope.caseload([series]).completed
    return (
        cases.on_last_month.now <= cases.on_last_month.before
        and trend(cases.on_last_year.now, cases.on_last_year.before) < 0
    )
