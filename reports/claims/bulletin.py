"""All that one audience's bulletin tells, part by part."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from forecasting.alerts.levels import FEWEST_EXTRA, Level
from forecasting.data.panel import Series
from reports.claims import notes
from reports.claims.counts import Counts, counts_of
from reports.claims.drivers import DriverSummary, driver_summary
from reports.claims.events import Standing, events, standings
from reports.claims.findings import Findings
from reports.claims.messages import Message, Messages, OtherAlerts
from reports.claims.outlook import Plan, plan_of, watches
from reports.claims.story import Story, story_of
from reports.claims.tables import (
    MOST_ROWS,
    DiseaseTable,
    PlaceTable,
    Whereabouts,
    disease_table,
    place_tables,
    tiers_of,
    whereabouts,
)
from reports.editor import Edit
from reports.figures.driver_effects import DriverEffects
from reports.figures.scope import MONTHS_AHEAD, Scope
from reports.figures.track_record import TrackRecord
from reports.settings import Action, BulletinSettings

MOST_EVENTS = 4  # that page one tells in full
MOST_BY_PLACE = 4  # diseases whose places are listed, beside those that are pinned


@dataclass(frozen=True)
class Claims:
    notices: notes.Notices
    messages: list[Message]
    lacking: list[notes.Note]
    groups: dict[str, Counts]
    whole: Counts | None  # of the only disease, if no story has them
    whereabouts: Whereabouts | None
    diseases: DiseaseTable | None  # None if there is only one
    panels: list[Story]
    places: list[PlaceTable]
    plans: list[list[Plan]]  # by disease: all its regions, then its places
    series_forecast: int
    wholes: Mapping[str, Standing]
    drivers: DriverSummary
    accuracy: notes.Accuracy
    accuracy_edit: Edit | None
    about: notes.AboutTheData
    edits_used: frozenset[Edit]

    @property
    def stories(self) -> list[Story]:
        """Those that are told in full, on page one or after it."""
        return [*(one.claim for one in self.messages if isinstance(one.claim, Story)), *self.panels]

    @property
    def with_people(self) -> list[Story]:
        """Those of which more is known than their cases and deaths."""
        return [
            one
            for one in self.stories
            if one.breakdowns or one.testing or any(own.measure == "admissions" for own in one.severity)
        ]


def claims_of(
    scope: Scope,
    track: TrackRecord,
    findings: Findings,
    settings: BulletinSettings,
    actions: Sequence[Action],
    edits: Sequence[Edit],
    room: int = MOST_EVENTS,
) -> Claims:
    """Page one tells at most `room` events in full."""
    wholes, watched = standings(scope, findings), watches(scope)
    found, pinned = events(scope, findings, wholes), [one for one in settings.pinned if one in wholes]
    by_rank = [one.disease for one in sorted(found, key=lambda one: one.rank)]
    diseases = list(dict.fromkeys([*by_rank, *scope.largest_diseases(), *pinned]))
    mapped = next(filter(None, (whereabouts(scope, one, watched) for one in diseases)), None)
    choice = Messages(scope, track, findings, edits, actions)
    messages = choice.told(found, wholes, watched, mapped.watched if mapped else (), room)
    # A quiet month lists the places of its largest disease alone.
    by_place = list(dict.fromkeys([*diseases[: min(max(len(found), 1), MOST_BY_PLACE)], *pinned]))
    plans = _plans(scope, track, diseases, by_place)
    told = [one.claim.counts.members for one in messages if isinstance(one.claim, Story)]
    alone = [members[0] for members in told if len(members) == 1]
    accuracy_edit = next((one for one in edits if one.topic == "accuracy"), None)
    return Claims(
        notices=notes.notices(scope),
        messages=messages,
        lacking=notes.lacking(scope),
        groups=_groups(scope, settings.groups),
        whole=None if len(wholes) > 1 else _untold(scope, diseases[0], told),
        whereabouts=mapped,
        diseases=disease_table(scope, findings, wholes, found) if len(wholes) > 1 else None,
        panels=_panels(scope, track, messages, pinned, settings.panels),
        places=place_tables(scope, findings, by_place, watched),
        plans=plans,
        wholes=wholes,
        series_forecast=len(scope.coming),
        drivers=driver_summary(scope, DriverEffects(scope), diseases, alone, track),
        accuracy=notes.accuracy(
            scope, track, [*([one] for one in alone), *(scope.whole(one).members for one in diseases)]
        ),
        accuracy_edit=accuracy_edit,
        about=notes.about_the_data(scope, findings),
        edits_used=frozenset(choice.edits_used).union(filter(None, [accuracy_edit])),
    )


def _untold(scope: Scope, disease: str, told: Sequence[Sequence[Series]]) -> Counts | None:
    whole = scope.whole(disease)
    held = set().union(*(scope.hierarchy.within(one) for members in told for one in members))
    return counts_of(scope, whole) if told and not held >= set(whole.members) else None


def _panels(
    scope: Scope, track: TrackRecord, messages: Sequence[Message], pinned: Sequence[str], most: int
) -> list[Story]:
    """News that page one only names, unless it is a handful of cases; continuing epidemics; the pinned."""
    named = [story for one in messages if isinstance(one.claim, OtherAlerts) for story in one.claim.stories]
    chosen = [
        one
        for one in named
        if one.state
        and (one.state.level == Level.EPIDEMIC or not one.state.lasting)
        and one.counts.now.cases.value >= FEWEST_EXTRA
    ][:most]
    told = {one.claim.disease for one in messages if isinstance(one.claim, Story)} | {
        one.disease for one in chosen
    }
    events = {one.disease: one for one in named}
    wanted = (
        one
        for one in pinned
        if one not in told and (scope.whole(one).now > 0 or scope.named(scope.whole(one).members))
    )
    return chosen + [
        events.get(one) or story_of(scope, track, scope.whole(one)) for one in dict.fromkeys(wanted)
    ]


def _plans(
    scope: Scope, track: TrackRecord, diseases: Sequence[str], by_place: Sequence[str]
) -> list[list[Plan]]:
    """Without those that expect no case. Places are listed by level and size, while there is room."""
    room, plans = MOST_ROWS, []
    for disease in diseases:
        subjects = [scope.whole(disease).members]
        for members in tiers_of(scope, disease) if disease in by_place else ():
            own = [one for one in scope.named(members) if one in scope.coming]
            own.sort(key=lambda one: -sum(month.median for month in scope.coming[one][:MONTHS_AHEAD]))
            subjects += [[one] for one in own[:room]]
            room -= len(own[:room])
        expecting = (
            one
            for one in subjects
            if any(round(month.median) for month in scope.forecast(one)[:MONTHS_AHEAD])
        )
        plans.append([plan for one in expecting if (plan := plan_of(scope, track, one))])
    return list(filter(None, plans))


def _groups(scope: Scope, groups: Mapping[str, Sequence[str]]) -> dict[str, Counts]:
    def members(names: Sequence[str]) -> list[Series]:
        diseases = {one for one in scope.counts.diseases if one in names}
        diseases |= {part for one in diseases for part in scope.hierarchy.plain_parts("disease", one)}
        return scope.counts.once([series for series in scope.counts.active if series.disease in diseases])

    return {
        name: counts_of(scope, scope.caseload(own))
        for name, names in groups.items()
        if (own := members(names))
    }
