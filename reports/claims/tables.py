"""The diseases side by side, the places of each level, and where a disease stands and is heading."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from forecasting.alerts.levels import Level
from forecasting.alerts.table import MONTHS_OF_LEVELS
from forecasting.data.panel import Series
from reports.claims.counts import Count, Counts, counts_of
from reports.claims.events import Event, Standing
from reports.claims.findings import Findings
from reports.claims.outlook import LIKELY, Watch, band_of
from reports.figures.caseload import MONTHS_BACK, UsualRange
from reports.figures.scope import Scope

MOST_ROWS = 80  # of a table, and of the places that are listed whatever their level: about a page and a half
MOST_ATTENDED = 40
PLACES_LISTED = 6


@dataclass(frozen=True)
class Row:
    counts: Counts
    level: Level
    status: str  # that of its episode, if it is on alert
    late: bool  # no member has this month's count
    doubtful: bool  # its zero may mean that nothing was reported


@dataclass(frozen=True)
class DiseaseRow(Row):
    is_part: bool  # of the total above it
    places_on_alert: tuple[Series, ...]
    history: np.ndarray


@dataclass(frozen=True)
class PlaceRow(Row):
    levels: tuple[Level, ...]  # of the last twelve months
    watch: bool
    is_record: bool


@dataclass(frozen=True)
class DiseaseTable:
    rows: tuple[DiseaseRow, ...]
    without_cases: tuple[str, ...]
    withheld: tuple[str, ...]  # nothing is left of their counts


@dataclass(frozen=True)
class PlaceTable:
    """One disease in the places of one level."""

    members: tuple[Series, ...]
    rows: tuple[PlaceRow, ...]
    in_full: bool  # if not, it has only those that need attention
    without_cases: tuple[Series, ...]
    left_out: int  # that are raised or on alert, for lack of room
    has_masked: bool


@dataclass(frozen=True)
class Raised:
    """A series above its usual range, on alert or not."""

    series: Series
    level: Level
    count: Count
    usual: UsualRange | None


@dataclass(frozen=True)
class Whereabouts:
    """One disease in the smallest places: their levels now, and their chances of an alert."""

    members: tuple[Series, ...]
    regions: tuple[str, ...]  # also those that have no count of it
    levels: Mapping[str, Level]  # by region. One that has no usual range is not called normal.
    bands: Mapping[str, int | None]  # as `band_of` gives them
    highest: tuple[Raised, ...]
    more_raised: int
    watched: tuple[Watch, ...]


def disease_table(
    scope: Scope, findings: Findings, wholes: Mapping[str, Standing], events: Sequence[Event]
) -> DiseaseTable:
    """By this month's cases, each total followed by its parts."""
    groups, by_disease = scope.counts.across_regions, {event.disease: event for event in events}
    parents = {
        part: total for total in sorted(groups) for part in scope.hierarchy.plain_parts("disease", total)
    }

    def size(disease: str) -> tuple[float, str]:
        return -np.nan_to_num(scope.whole(disease).now, nan=-1), disease

    def position(disease: str) -> tuple:
        return size(parents.get(disease, disease)), disease in parents, size(disease)

    rows, without_cases, withheld = [], list[str](), list[str]()
    for disease in sorted(groups, key=position):
        whole, event, standing = scope.whole(disease), by_disease.get(disease), wholes[disease]
        late, doubtful = _lacks_count(scope, whole.members)
        if not (whole.now > 0 or event or late or doubtful or whole.deaths.now.value > 0):
            (withheld if whole.cases.now.slack else without_cases).append(disease)
            continue
        total = findings.active.get(scope.total_of(whole) or Series("", ""))
        status = total.status if total and standing.level >= Level.ALERT else ""
        places = tuple(one.series for one in event.places) if event and len(whole.members) > 1 else ()
        counts, history = counts_of(scope, whole), whole.past.alike[-MONTHS_BACK:]
        rows.append(
            DiseaseRow(counts, standing.level, status, late, doubtful, disease in parents, places, history)
        )
    return DiseaseTable(tuple(rows), tuple(sorted(without_cases)), tuple(sorted(withheld)))


def tiers_of(scope: Scope, disease: str) -> list[list[Series]]:
    """Its places by level, the widest first. A level with one place has nothing to compare."""
    smallest, parents = scope.counts.across_regions[disease], defaultdict(list)
    for series in scope.counts.active:
        if series.disease == disease and scope.hierarchy.plain_parts("region", series.region):
            parents[scope.tier(series)].append(series)
    above = (own for own in parents.values() if len(set(own).difference(smallest)) > 1)
    return [one for one in (*sorted(above, key=len), smallest) if len(one) > 1]


def place_tables(
    scope: Scope, findings: Findings, diseases: Sequence[str], watched: Sequence[Watch]
) -> list[PlaceTable]:
    """The widest places of the first diseases in full, and of all others those that need attention."""
    tables, room, attended = [], MOST_ROWS, {one.series for one in watched if one.chance >= LIKELY}
    for disease in diseases:
        for depth, members in enumerate(tiers_of(scope, disease)):
            in_full = not depth and len(members) <= room
            room -= len(members) * in_full
            table = _place_table(scope, findings, members, attended, in_full=in_full)
            tables += [table] if table.rows else []
    return tables


def whereabouts(scope: Scope, disease: str, watched: Sequence[Watch]) -> Whereabouts | None:
    """None with fewer than two places that may be named."""
    members = scope.counts.across_regions[disease]
    if len(shown := set(scope.named(members))) < 2:
        return None
    above = [one for one in scope.alerts if one in shown and scope.level(one) >= Level.RAISED]
    above.sort(key=lambda one: (-scope.level(one), -scope.caseload([one]).extra))
    tiers = set(map(scope.tier, members))
    return Whereabouts(
        tuple(members),
        regions=tuple(
            sorted(
                {
                    one.region
                    for one in (*members, *scope.counts.summed)
                    if one in members or scope.tier(one) in tiers
                }
            )
        ),
        levels={one.region: _level_shown(scope, one) for one in members if one in shown},
        bands={
            one.region: band_of(row.chance_next)
            for one, row in scope.alerts.items()
            if one in shown and scope.level(one) != Level.UNKNOWN
        },
        highest=tuple(raised(scope, one) for one in above[:PLACES_LISTED]),
        more_raised=len(above[PLACES_LISTED:]),
        watched=tuple(one for one in watched if one.series in shown),
    )


def _level_shown(scope: Scope, series: Series) -> Level:
    level = scope.level(series)
    return level if level > Level.NORMAL or scope.caseload([series]).usual() else Level.UNKNOWN


def raised(scope: Scope, series: Series) -> Raised:
    counts = counts_of(scope, scope.caseload([series]))
    return Raised(series, scope.level(series), counts.now, counts.usual)


def _place_table(
    scope: Scope, findings: Findings, members: list[Series], watched: set[Series], *, in_full: bool
) -> PlaceTable:
    named = scope.named(members)
    empty = [one for one in named if scope.counts.latest(one) == 0 and scope.level(one) < Level.RAISED]
    listed = sorted(
        set(named).difference(empty),
        key=lambda one: (-scope.level(one), -np.nan_to_num(scope.caseload([one]).extra), one),
    )
    if not in_full:
        listed = [
            one
            for one in listed
            if scope.level(one) >= Level.RAISED or one in watched or scope.caseload([one]).is_record
        ]
    room = len(listed) if in_full else MOST_ATTENDED
    rows = [_place_row(scope, findings, one, watch=one in watched) for one in listed[:room]]
    by_rate = all(np.isfinite(one.counts.rate) for one in rows if one.counts.now.cases.value >= 0)

    def position(row: PlaceRow) -> tuple[int, float]:
        size = row.counts.rate if by_rate else row.counts.now.cases.value
        return -max(row.level, Level.NORMAL), -np.nan_to_num(size, nan=-1)

    return PlaceTable(
        members=tuple(members),
        rows=tuple(sorted(rows, key=position)),
        in_full=in_full,
        without_cases=tuple(empty) if in_full else (),
        left_out=sum(scope.level(one) >= Level.RAISED for one in listed[room:]),
        has_masked=len(named) < len(members),
    )


def _place_row(scope: Scope, findings: Findings, series: Series, *, watch: bool) -> PlaceRow:
    level, finding, caseload = scope.level(series), findings.active.get(series), scope.caseload([series])
    earlier = scope.alerts[series].levels if series in scope.alerts else [Level.UNKNOWN] * MONTHS_OF_LEVELS
    levels = (*map(Level, earlier[-MONTHS_OF_LEVELS:-1]), level)
    status = finding.status if finding and level >= Level.ALERT else ""
    is_record = caseload.is_record
    return PlaceRow(
        counts_of(scope, caseload), level, status, *_lacks_count(scope, [series]), levels, watch, is_record
    )


def _lacks_count(scope: Scope, members: Sequence[Series]) -> tuple[bool, bool]:
    """The `late` and `doubtful` of a Row."""
    return not scope.reporting(members), set(members) <= set(scope.snapshot.not_reported)
