"""Page one's messages: chosen by rule, in the order of `alerts`, and then changed as the editor asks."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from forecasting.alerts.levels import Level
from reports.claims import page_one
from reports.claims.events import Event, Standing
from reports.claims.findings import Findings
from reports.claims.masked_signals import AreaSignal
from reports.claims.outlook import Watch
from reports.claims.state import state_of
from reports.claims.story import Story, story_of
from reports.editor import Edit, Topic
from reports.figures.caseload import MOSTLY_MATCHED
from reports.figures.scope import Scope
from reports.figures.track_record import TrackRecord
from reports.settings import Action


@dataclass(frozen=True)
class MaskedAlerts:
    signals: tuple[AreaSignal, ...]
    leads: bool  # since there is no other news


@dataclass(frozen=True)
class OtherAlerts:
    """Those that share a line: the news for which there is no room, or the episodes that continue."""

    stories: tuple[Story, ...]
    are_news: bool


@dataclass(frozen=True)
class Advice:
    """The department's own, for diseases that have no message in full."""

    actions: Mapping[str, Action]


Claim = (
    Story
    | page_one.NoAlerts
    | page_one.Disruption
    | page_one.LateReports
    | MaskedAlerts
    | OtherAlerts
    | page_one.Ended
    | page_one.Unreported
    | page_one.Explained
    | page_one.BelowAlert
    | page_one.Ahead
    | Advice
)


@dataclass(frozen=True)
class Message:
    claim: Claim
    action: Action | None = None
    text: str | None = None  # the editor's, in the place of the claim's
    remarks: tuple[Edit, ...] = ()  # the editor's, on single regions
    graver: Story | None = None  # a continuing epidemic that outranks the lead


class Messages:
    def __init__(
        self,
        scope: Scope,
        track: TrackRecord,
        findings: Findings,
        edits: Sequence[Edit],
        actions: Sequence[Action],
    ) -> None:
        self.scope, self.track, self.findings = scope, track, findings
        self.edits, self.actions, self.edits_used = edits, actions, set[Edit]()

    def told(
        self,
        events: Sequence[Event],
        wholes: Mapping[str, Standing],
        watched: Sequence[Watch],
        on_the_map: Sequence[Watch],
        room: int,
    ) -> list[Message]:
        """With at most `room` events in full. The first message is the headline."""
        scope, findings = self.scope, self.findings
        stories = {event: message for event in events if (message := self._of_event(event))}
        news = [event for event, one in stories.items() if event.is_news or one.text or one.remarks]
        # The first event is never pushed out by those that keep their place.
        favoured = sorted(news, key=lambda one: one is not news[0] and not one.is_watched)[:room]
        late = self._kept("late", page_one.late_reports(scope, findings))
        fall = self._kept("disruption", page_one.disruption(scope, findings))
        masked = self._kept(
            "masked", MaskedAlerts(tuple(findings.masked), not news) if findings.masked else None
        )
        in_full = [event for event in news if event in favoured] or list(stories)[:1]
        full, rest = [stories[one] for one in in_full], [one for one in stories if one not in in_full]
        # A fall leads only in its first month.
        sudden = scope.facts.falls["status"].eq("new").any() or not scope.facts.backlog.months
        if not (events or findings.late or findings.masked):
            leading = self._kept("signals", page_one.no_alerts(scope, findings, wholes))
        elif not news:
            leading = [*late, *masked, *full]
        else:
            leading = (
                [*late, *full, *masked]
                if late and _late_leads(findings, in_full)
                else [*full, *late, *masked]
            )
        leading = [*fall, *leading] if sudden else [*leading, *fall]
        if graver := _graver(in_full, rest):
            leading[0] = replace(leading[0], graver=story_of(scope, self.track, *state_of(scope, graver)))
        if len(scope.counts.diseases) == 1 or not (full or late or masked):
            leading += self._kept("totals", self._overview(full))
        with_event = {one.disease for one in events}
        with_story = {one.claim.disease for one in leading if isinstance(one.claim, Story)}
        return [
            *leading,
            *self._shared_line([stories[one] for one in rest if one.is_news], are_news=True),
            *self._shared_line([stories[one] for one in rest if not one.is_news], are_news=False),
            *self._kept("unreported", page_one.unreported(scope)),
            *self._kept("known", page_one.explained(scope, findings)),
            *self._kept("ended", page_one.ended(scope, findings, events)),
            *self._kept("raised", page_one.below_alert(scope, findings, with_event)),
            *self._kept("outlook", page_one.ahead(scope, findings, watched, on_the_map, with_story)),
            *self._advice(list(stories), in_full),
        ]

    def _of_event(self, event: Event) -> Message | None:
        """An edit for one of several regions leaves the rest of the message as it is."""
        members = [one.series for one in (*event.places, *event.areas)] or self.scope.whole(
            event.disease
        ).members
        regions = {one.region for one in members}
        edits = [one for one in self.edits if one.disease == event.disease and one.region in (None, *regions)]
        self.edits_used.update(edits)
        whole = next((one for one in edits if one.region is None or len(regions) == 1), None)
        dismissed = {one.region for one in edits if one.dismiss and one.region}
        if dismissed >= regions or (whole and whole.dismiss):
            return None
        story = story_of(self.scope, self.track, *state_of(self.scope, event, dismissed))
        remarks = () if whole else tuple(one for one in edits if one.text)
        return Message(
            story, self._action(event.disease, event.level), whole.text if whole else None, remarks
        )

    def _kept(self, topic: Topic, claim: Claim | None) -> list[Message]:
        if claim is None:
            return []
        # The largest disease's message may also be named by its disease.
        disease = claim.disease if isinstance(claim, Story) else ""
        edits = (
            one
            for one in self.edits
            if one.topic == topic
            or (one.disease == disease and one not in self.edits_used and not one.region)
        )
        if not (edit := next(edits, None)):
            return [Message(claim)]
        self.edits_used.add(edit)
        return [] if edit.dismiss else [Message(claim, text=edit.text)]

    def _action(self, disease: str, level: Level) -> Action | None:
        """That of the highest level that the disease has reached."""
        own = (one for one in self.actions if one.is_for(disease) and Level.of(one.level) <= level)
        return max(own, key=lambda one: Level.of(one.level), default=None)

    def _overview(self, full: Sequence[Message]) -> Story | None:
        """The largest disease in all the regions, unless a message has nearly all its cases."""
        told = sum(one.claim.counts.now.cases.value for one in full if isinstance(one.claim, Story))
        for whole in map(self.scope.whole, self.scope.largest_diseases()[:1]):
            repeats = full and told >= MOSTLY_MATCHED * whole.now
            if not repeats and (whole.now > 0 or self.scope.named(whole.members)):
                return story_of(self.scope, self.track, whole)
        return None

    def _shared_line(self, messages: Sequence[Message], *, are_news: bool) -> list[Message]:
        stories = tuple(one.claim for one in messages if isinstance(one.claim, Story))
        if not stories:
            return []
        line = OtherAlerts(stories, are_news)
        return [Message(line)] if are_news else self._kept("continuing", line)

    def _advice(self, events: Sequence[Event], in_full: Sequence[Event]) -> Iterator[Message]:
        levels = {one.disease: Level.RAISED for one in self.findings.raised}
        levels |= {one.disease: Level.ALERT for one in self.findings.masked if one.month == self.scope.month}
        levels |= {one.disease: one.level for one in events}
        others = sorted(levels.keys() - {one.disease for one in in_full}, key=lambda one: (-levels[one], one))
        if actions := {one: action for one in others if (action := self._action(one, levels[one]))}:
            yield Message(Advice(actions))


def _graver(in_full: Sequence[Event], rest: Sequence[Event]) -> Event | None:
    lasting = (one for one in rest if not one.is_news and one.level == Level.EPIDEMIC)
    return next((one for one in lasting if one.rank < in_full[0].rank), None)


def _late_leads(findings: Findings, news: Sequence[Event]) -> bool:
    """A watched disease does, unless this month has one too, or an epidemic."""
    graver = any(one.is_watched or one.whole.level == Level.EPIDEMIC for one in news)
    return findings.late[0].reason == "watch_list" and not graver
