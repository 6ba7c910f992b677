"""What a reader should know about the data, and about how the forecasts have done."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from forecasting.alerts.levels import Level
from forecasting.alerts.usual import YEARS
from forecasting.data.diseases import SMALLEST_SHOWN
from forecasting.data.hierarchy import TOTALS_SOURCE
from forecasting.data.panel import Series
from forecasting.data.revisions import Measure, Revision, material_changes
from forecasting.review.doubt import DoubtKind
from reports.claims.findings import BELOW_ALERT, Findings
from reports.figures.scope import Scope
from reports.figures.tally import MONTHS_DRAWN, Sum
from reports.figures.track_record import Hits, Missed, TrackRecord

STALE_AFTER_MONTHS, MONTHS_CORRECTED = 2, 24

NoteKind = Literal[
    "late",
    "retired",
    "outlier",
    "not_reported",
    "incomplete",
    "estimated",
    "disrupted",
    "not_assessed",
    "not_forecast",
]


class Names(NamedTuple):
    """Some series in few words: the regions and diseases that are wholly among them, and the others."""

    everything: bool = False
    regions: tuple[str, ...] = ()
    diseases: tuple[str, ...] = ()
    series: tuple[Series, ...] = ()


@dataclass(frozen=True)
class Note:
    kind: NoteKind
    about: Names
    months: tuple[pd.Period, ...] = ()  # the last with a count, or the first and last of a disruption
    reason: str = ""  # why there is no forecast


@dataclass(frozen=True)
class Revised:
    series: Series
    month: pd.Period
    measure: Measure
    before: Sum  # NaN if it was missing
    now: Sum  # NaN if it is withdrawn


@dataclass(frozen=True)
class Notices:
    """What stands above everything else."""

    doubts: frozenset[DoubtKind]
    corrected: tuple[Revised, ...] | Literal["names", "slightly", "nothing"] | None
    withdrawn: tuple[Series, ...]  # the alerts of the corrected version that this one lacks
    changed: tuple[Revised, ...]  # since the last bulletin


@dataclass(frozen=True)
class Source:
    kind: str
    credits: tuple[str, ...]
    variables: tuple[str, ...]


@dataclass(frozen=True)
class AboutTheData:
    notes: tuple[Note, ...]
    may_rise: bool
    revisions: int
    largest_revisions: tuple[Revised, ...]
    stale: Mapping[pd.Period, list[tuple[str, str]]]  # drivers and their kinds, by their last month
    failed: tuple[str, ...]  # sources
    masked: tuple[str, ...]  # diseases
    groups_masked: bool
    totals: tuple[str, ...]
    sources: tuple[Source, ...]
    first_month: pd.Period


@dataclass(frozen=True)
class Accuracy:
    hits: Hits
    made_afterwards: bool
    missed: Mapping[tuple[Series, ...], Missed]


def names_of(scope: Scope, series: Sequence[Series]) -> Names:
    chosen, active = set(series), set(scope.named(scope.counts.summed))
    if len(active) > 1 and chosen >= active:
        return Names(everything=True)
    others = active - chosen
    regions = (
        {one.region for one in chosen} - {one.region for one in others} if scope.several_regions else set()
    )
    diseases = {one.disease for one in chosen if one.region not in regions} - {one.disease for one in others}
    regions -= {one for one in regions if all(own.disease in diseases for own in chosen if own.region == one)}
    rest = (one for one in series if one.region not in regions and one.disease not in diseases)
    return Names(False, tuple(sorted(regions)), tuple(sorted(diseases)), tuple(rest))


def lacking(scope: Scope) -> list[Note]:
    """What this month's sums lack. A late series that had no cases in its last year anyway is left out."""
    counts, snapshot = scope.counts, scope.snapshot
    late = [
        one
        for one in scope.named(counts.summed)
        if counts.late(one) and counts.history(one).dropna().tail(12).any()
    ]
    kinds: dict[NoteKind, Sequence[Series]] = {
        "late": late,
        "not_reported": snapshot.not_reported,
        "incomplete": scope.named(snapshot.incomplete),
    }
    return [Note(kind, names_of(scope, series)) for kind, series in kinds.items() if series]


def notices(scope: Scope) -> Notices:
    backlog, now = scope.facts.backlog, scope.snapshot
    changed = [
        (revision, month)
        for month in backlog.months
        if backlog.then
        for revision in material_changes(backlog.then, now, month, backlog.foreseen)
        if not (backlog.corrected and revision in material_changes(backlog.corrected, now, month))
    ]
    return Notices(scope.facts.doubts, _corrected(scope), _withdrawn(scope), _revised(scope, changed))


def about_the_data(scope: Scope, findings: Findings) -> AboutTheData:
    facts, panel = scope.facts, scope.snapshot.panel
    rows = facts.revisions.astype({"earlier": float, "cases": float})
    largest = rows.loc[(rows["cases"].fillna(0) - rows["earlier"]).abs().nlargest(4).index].itertuples()
    return AboutTheData(
        notes=tuple(_notes(scope, findings)),
        may_rise=bool(scope.counts.nowcasts or scope.counts.may_rise),
        revisions=len(rows),
        largest_revisions=_revised(
            scope,
            [
                (Revision(Series(one.region, one.disease), one.earlier, one.cases), one.month)
                for one in largest
            ],
        ),
        stale=_stale(scope),
        failed=tuple(facts.sources.loc[facts.sources["failed"], "source"]) if facts.version else (),
        masked=_masked(scope),
        groups_masked=bool(scope.mask.groups and not scope.mask.groups.internal),
        totals=_totals(scope),
        sources=tuple(_sources(scope)),
        first_month=panel.months[np.isfinite(panel.counts).any(axis=0).argmax()],
    )


def accuracy(scope: Scope, track: TrackRecord, subjects: Sequence[Sequence[Series]]) -> Accuracy:
    missed = {tuple(members): one for members in subjects if (one := track.missed(members))}
    return Accuracy(track.hits(scope.counts.summed), not scope.facts.follows_an_issue, missed)


def _notes(scope: Scope, findings: Findings) -> Iterator[Note]:
    snapshot, last = scope.snapshot, scope.counts.last_month
    late = scope.named(snapshot.late)
    for month in sorted({last[one] for one in late}, reverse=True):
        yield Note("late", names_of(scope, [one for one in late if last[one] == month]), (month,))
    unjudged = [one for one in scope.reporting(findings.not_assessed) if scope.counts.latest(one) > 0]
    kinds: dict[NoteKind, Sequence[Series]] = {
        "retired": [one for one in snapshot.retired if last[one] > scope.month - 24],
        # A count that is on alert is told as one, and must not read as a fault of the data.
        "outlier": [one for one in snapshot.where(snapshot.outlier[:, -1]) if one not in findings.active],
        "not_reported": snapshot.not_reported,
        "incomplete": snapshot.incomplete,
        "estimated": snapshot.where(snapshot.estimated[:, -1]),
        "not_assessed": scope.largest(unjudged),
    }
    yield from (
        Note(kind, names_of(scope, named)) for kind, own in kinds.items() if (named := scope.named(own))
    )
    disrupted = snapshot.panel.disrupted[:, -12 * YEARS - 1 :]
    if named := scope.named(snapshot.where(disrupted.sum(axis=1) > 0)):
        months = snapshot.panel.months[-disrupted.shape[1] :][disrupted.any(axis=0)]
        yield Note("disrupted", names_of(scope, named), (months[0], months[-1]))
    yield from _not_forecast(scope)


def _not_forecast(scope: Scope) -> Iterator[Note]:
    fits, reasons = scope.facts.fits.dropna(subset="message"), dict[str, list[Series]]()
    messages = dict(zip(map(Series, fits["region"], fits["disease"]), fits["message"], strict=True))
    for series in scope.counts.active:
        if series not in scope.coming and series not in scope.mask.not_forecast:
            reasons.setdefault(messages.get(series, ""), []).append(series)
    return (Note("not_forecast", names_of(scope, own), reason=reason) for reason, own in reasons.items())


def _corrected(scope: Scope) -> tuple[Revised, ...] | Literal["names", "slightly", "nothing"] | None:
    if not (then := scope.facts.backlog.corrected):
        return None
    now, months = scope.snapshot, scope.snapshot.panel.months[-MONTHS_CORRECTED:]
    if changes := [(one, month) for month in months for one in material_changes(then, now, month)]:
        return _revised(scope, changes)
    if then.rows != now.rows:
        return "names"
    before, after = ([one.panel.counts, one.panel.deaths] for one in (then, now))
    return "nothing" if np.array_equal(before, after, equal_nan=True) else "slightly"


def _withdrawn(scope: Scope) -> tuple[Series, ...]:
    over = [
        series
        for series, told in scope.facts.backlog.corrected_alerts.items()
        if told.level >= Level.ALERT and series in scope.alerts and scope.alerts[series].level in BELOW_ALERT
    ]
    return tuple(scope.largest(sorted(over)))


def _revised(scope: Scope, changes: list[tuple[Revision, pd.Period]]) -> tuple[Revised, ...]:
    """The largest first."""

    def version(revision: Revision, count: float) -> Sum:
        """Of another version than today's, the mask knows only whether it can have touched it."""
        own = scope.mask.withheld.get((revision.series, revision.measure))
        touched = own and (not count or (own.is_total and own.slack.any()))
        return Sum(count, True, SMALLEST_SHOWN - 1 if touched else 0)

    return tuple(
        Revised(one.series, month, one.measure, version(one, one.before), version(one, one.after))
        for one, month in sorted(changes, key=lambda change: -change[0].size)
    )


def _stale(scope: Scope) -> dict[pd.Period, list[tuple[str, str]]]:
    panel, stale = scope.snapshot.panel, dict[pd.Period, list[tuple[str, str]]]()
    for driver in panel.drivers:
        months = panel.months[np.isfinite(driver.values).any(axis=0)]
        if len(months) and months[-1] <= scope.month - driver.lag - STALE_AFTER_MONTHS:
            stale.setdefault(months[-1], []).append((driver.name, driver.kind))
    return dict(sorted(stale.items(), reverse=True))


def _masked(scope: Scope) -> tuple[str, ...]:
    """The diseases with a masked count in the months that are drawn."""
    lowered = {
        series.disease
        for (series, _), withheld in scope.mask.withheld.items()
        if series in scope.snapshot.rows and withheld.slack[-MONTHS_DRAWN:].any()
    }
    sensitive = {series.disease for series in scope.mask.sensitive}.difference(scope.hierarchy.of("disease"))
    return tuple(sorted(lowered & sensitive or lowered))


def _totals(scope: Scope) -> tuple[str, ...]:
    """That a province holds its districts goes without saying."""
    counts, hierarchy = scope.counts, scope.hierarchy
    tiers = set(map(scope.tier, counts.summed))
    regions = (
        one
        for one in counts.regions
        if one in hierarchy.of("region") and hierarchy.places[one].level in tiers
    )
    diseases = (one for one in counts.diseases if one in hierarchy.of("disease"))
    return (*regions, *diseases) if len(counts.summed) < len(counts.active) else ()


def _sources(scope: Scope) -> Iterator[Source]:
    rows, drivers = scope.facts.sources.query("credited"), scope.snapshot.panel.drivers
    # The name of a source of drivers, such as "air", says less than its variables do.
    telling = rows["kind"].isin(["cases", "population"]) | rows["source"].isin(scope.printed_names)
    for kind, credits in rows["attribution"].fillna(rows["source"][telling]).groupby(rows["kind"]):
        given = tuple(one for one in credits.dropna().unique() if one not in (kind, TOTALS_SOURCE))
        yield Source(kind, given, tuple(one.name for one in drivers if one.kind == kind))
