"""The key messages, chosen by rule and then changed as the editor asks."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from forecasting.alerts.levels import Level
from forecasting.data.panel import Series
from reports.content import event_story
from reports.content.caseload import trend
from reports.content.events import Event
from reports.content.expected import latest_count
from reports.content.findings import Findings
from reports.content.masked_signals import tell
from reports.content.outlook import Prospects
from reports.content.reasons import reason_name
from reports.content.record import over_the_year
from reports.content.scope import Scope
from reports.editor import Edit, Topic

FEWEST = 3
MOST_EVENTS = 5
LATE_IN_FULL, LATE_BY_NAME = 5, 12
FURTHER_NAMED, FEW_NAMED = 6, 3


@dataclass(frozen=True)
class Message:
    heading: str
    text: str
    topic: Topic | None = None
    event: Event | None = None
    verify: str = ""
    edited: bool = False
    subject: str = ""  # for the mail, if the heading says too little


@dataclass(frozen=True)
class KeyMessages:
    told: list[Message]
    further: str  # the events that have no message
    edits_used: frozenset[Edit]


def key_messages(
    scope: Scope, outlook: Prospects, found: Sequence[Event], edits: Sequence[Edit], room: int = MOST_EVENTS
) -> KeyMessages:
    """With messages for at most `room` events."""
    findings, editor = outlook.findings, _Editing(scope, edits)
    stories = [message for event in found if (message := editor.story(event))]
    events = [message.event for message in stories if message.event]
    fresh = [one for one in stories if one.event and (one.event.is_news or one.edited)]
    # The first event is never pushed out by those that keep their place.
    favoured = sorted(fresh, key=lambda one: one is not fresh[0] and not (one.event and one.event.is_watched))
    news = [message for message in fresh if message in favoured[:room]]
    rest = [message.event for message in stories if message.event and message not in news]
    late, fall = editor.kept(_late_reports(scope, findings)), editor.kept(_disruption(scope, findings))
    # A fall leads only in its first month.
    sudden = scope.facts.falls["status"].eq("new").any() or not scope.facts.backlog.months
    told = [
        *(fall if sudden else ()),
        *([*late, *news] if late and _late_leads(findings, news) else [*news, *late]),
        *editor.kept(_masked_signals(scope, findings)),
        *(() if sudden else fall),
        *editor.kept(_continuing(scope, [event for event in rest if not event.is_news])),
        *editor.kept(_no_alerts(scope, findings, found)),
        *editor.kept(_explained(scope, findings)),
        *editor.kept(_below_alert(scope, findings, found)),
        *editor.kept([Message(scope.words.say("Outlook"), outlook.summary(events), "outlook")]),
    ]
    if not news:
        told += editor.kept(_background(scope, outlook))[: max(FEWEST - len(told), 0)]
    further = _in_brief(scope, [event for event in rest if event.is_news])
    return KeyMessages(told, further, frozenset(editor.used))


def _late_leads(findings: Findings, news: Sequence[Message]) -> bool:
    """A watched disease does, unless this month has one too, or an epidemic."""
    events = (message.event for message in news if message.event)
    graver = any(one.is_watched or one.level == Level.EPIDEMIC for one in events)
    return findings.late[0].reason == "watch_list" and not graver


class _Editing:
    def __init__(self, scope: Scope, edits: Sequence[Edit]) -> None:
        self.scope, self.edits, self.used = scope, edits, set[Edit]()

    def kept(self, messages: Iterable[Message]) -> list[Message]:
        edited = (self._changed(one, [e for e in self.edits if e.topic == one.topic]) for one in messages)
        return list(filter(None, edited))

    def story(self, event: Event) -> Message | None:
        """An edit for one of several regions leaves the rest of the message as it is."""
        scope, words = self.scope, self.scope.words
        regions = [place.series.region for place in event.places] or [s.region for s in event.whole.members]
        edits = [e for e in self.edits if e.disease == event.disease and e.region in (None, *regions)]
        whole = [edit for edit in edits if edit.region is None or len(regions) == 1]
        dismissed = {edit.region for edit in edits if edit.dismiss and edit.region}
        self.used.update(edits)
        if dismissed >= set(regions):
            return None
        remarks = [
            words.say("{name}: {text}", name=words.name(edit.region), text=edit.text)
            for edit in edits
            if edit.text and edit.region
        ]
        name, people = event_story.subject(scope, event), event_story.people(scope, event)
        message = Message(
            words.say("{name}: {text}", name=name, text=words.inside(event_story.verdict(scope, event))),
            words.paragraph([event_story.account(scope, event, dismissed), people, *remarks]),
            event=event,
            verify=event_story.advice(scope, event),
            edited=bool(remarks),
        )
        # The rule's verdict in the heading might contradict the editor's text.
        return self._changed(replace(message, heading=name, verify=""), whole) if whole else message

    def _changed(self, message: Message, edits: Sequence[Edit]) -> Message | None:
        if not edits:
            return message
        self.used.add(edits[0])
        return replace(message, text=edits[0].text, subject="", edited=True) if edits[0].text else None


def _in_brief(scope: Scope, events: Sequence[Event]) -> str:
    words = scope.words
    items = [
        words.say(
            "{name} ({cases}; {reason})",
            name=event_story.subject(scope, event),
            cases=scope.cases_and_deaths(event_story.told(scope, event).members, scope.month),
            reason=words.apart(map(words.inside, _marks(scope, event)), 2),
        )
        for event in sorted(events, key=lambda event: not event.is_watched)
    ]
    watched = sum(event.is_watched for event in events)
    return words.say("{items}.", items=words.apart(items, max(FURTHER_NAMED, watched))) if items else ""


def _marks(scope: Scope, event: Event) -> Iterator[str]:
    yield event_story.verdict(scope, event)
    if event_story.told(scope, event).record_year:
        yield scope.words.say("A record year")


def _continuing(scope: Scope, events: Sequence[Event]) -> Iterator[Message]:
    if events:
        words, first = scope.words, events[0]
        heading, about = words.say("Continuing alerts"), event_story.subject(scope, first)
        subject = words.say("No new alert; continuing: {name}", name=about)
        yield Message(heading, _in_brief(scope, events), "continuing", subject=subject)


def _explained(scope: Scope, findings: Findings) -> Iterator[Message]:
    words, notes = scope.words, dict[tuple[str, str], list[Series]]()
    for series in findings.own:
        if note := findings.active[series].note:
            notes.setdefault((series.disease, note), []).append(series)
    sentences = (
        words.say(
            "{name} ({cases}): {note}.",
            name=scope.label(group[0]) if len(group) == 1 else scope.located(disease, scope.places(group)),
            cases=scope.cases_and_deaths(group, scope.month),
            note=note.rstrip(".。"),
        )
        for (disease, note), group in notes.items()
    )
    if notes:
        yield Message(words.say("Explained alerts"), words.paragraph(sentences), "known")


def _below_alert(scope: Scope, findings: Findings, found: Sequence[Event]) -> Iterator[Message]:
    """The first raised series of each disease that is not on alert, and the diseases with a high year."""
    words, told = scope.words, {event.disease for event in found} | {one.disease for one in findings.active}
    years = {
        series.disease: words.say(
            "{name} ({now} this year, against {before})",
            name=scope.disease(series.disease),
            now=scope.cases(whole.cases.year_to_date),
            before=words.figure(so_far.before, so_far.slack),
        )
        for series in findings.high_years
        if series.disease not in told
        and scope.total_of(whole := scope.whole(series.disease)) == series
        and (so_far := whole.on_last_year_to_date)
        and trend(so_far.now, so_far.before) > 0
    }
    firsts = {one.disease: one for one in reversed(findings.raised) if one.disease not in told}
    chosen = (one for one in findings.raised if firsts.get(one.disease) == one)
    raised = words.apart(
        (event_story.against_usual(scope, one, scope.label(one)) for one in chosen), FEW_NAMED
    )
    high = words.apart(years.values(), FEW_NAMED)
    sentences = [
        raised and words.say("Raised: {items}.", items=raised),
        high and words.say("A high year so far: {items}.", items=high),
    ]
    if text := words.paragraph(sentences):
        yield Message(words.say("Below alert level"), text, "raised")


def _disruption(scope: Scope, findings: Findings) -> Iterator[Message]:
    if not findings.fallen:
        return
    words = scope.words
    fallen = [series for series in findings.fallen if not scope.is_total(series)] or findings.fallen
    regions = Counter(series.region for series in fallen)
    if scope.several_regions:
        names = words.join((words.name(region) for region, _ in regions.most_common()), 3)
        sentences = [words.say("Many diseases fell at once in {regions}.", regions=names)]
    else:
        sentences = [words.say("Many diseases fell at once.")]
    compared = ((series, scope.caseload([series]).completed.on_last_year) for series in scope.largest(fallen))
    for series, year in islice(((s, year) for s, year in compared if year.now < year.before), 2):
        sentences.append(
            words.say(
                "{name}: {now}, against {before} a year before.",
                name=scope.label(series),
                now=latest_count(scope, scope.caseload([series])),
                before=words.figure(year.before, year.slack),
            )
        )
    sentences.append(words.say("Check before reading this as good news. It also weakens the forecasts."))
    yield Message(words.say("Reporting may be disrupted"), words.paragraph(sentences), "disruption")


def _late_reports(scope: Scope, findings: Findings) -> Iterator[Message]:
    words, late = scope.words, findings.late
    if not late:
        return
    sentences = [
        words.say(
            "{name}: {counts} in {month} ({reason}).",
            name=scope.label(one.series),
            counts=scope.cases_and_deaths([one.series], one.month),
            month=words.month(one.month),
            reason=words.inside(reason_name(words, one.reason)),
        )
        for one in late[:LATE_IN_FULL]
    ]
    if rest := list(dict.fromkeys(one.series for one in late[LATE_IN_FULL:])):
        names = scope.listed(rest, LATE_BY_NAME)
        sentences.append(words.say("Lower in rank, and all in the CSV: {names}.", names=names))
    heading = words.count("Late report of an alert", "Late reports of {n} alerts", len(late))
    about = scope.listed(list(dict.fromkeys(one.series for one in late)), 1)
    subject = words.say("{name}: {text}", name=heading, text=about)
    yield Message(heading, words.paragraph(sentences), "late", subject=subject)


def _masked_signals(scope: Scope, findings: Findings) -> Iterator[Message]:
    words, signals = scope.words, findings.masked
    if signals:
        sentences = [
            *(tell(scope, signal) for signal in signals),
            words.say("Small counts and their places are withheld, so that no patient can be identified."),
        ]
        names = words.join(dict.fromkeys(scope.disease(signal.disease) for signal in signals), 3)
        heading = words.say("{names}: alert in a small count", names=names)
        yield Message(heading, words.paragraph(sentences), "masked")


def _no_alerts(scope: Scope, findings: Findings, found: Sequence[Event]) -> Iterator[Message]:
    words, unknown = scope.words, len(findings.not_assessed)
    if found or findings.late or findings.masked:
        return
    if unknown == len(scope.counts.active):
        text = words.say(
            "The counts are late, or have too short a history, to say whether this month is unusual."
        )
        yield Message(words.say("Alert levels could not be assessed"), text, "signals")
        return
    if findings.active:
        yield Message(words.say("No new alerts"), words.say("Every alert has been explained."), "signals")
        return
    if scope.several_regions:
        sentences = [words.say("No region’s count passed a warning limit this month.")]
    else:
        sentences = [words.say("No count passed a warning limit this month.")]
    if named := scope.named(findings.not_assessed):
        sentences.append(words.say("Could not be assessed: {names}.", names=scope.listed(named, 2)))
    yield Message(words.say("No alerts"), words.paragraph(sentences), "signals")


def _background(scope: Scope, outlook: Prospects) -> Iterator[Message]:
    words = scope.words
    for disease in scope.largest_diseases()[:1]:
        if scope.whole(disease).now > 0:
            yield Message(scope.disease(disease), event_story.in_all(scope, scope.whole(disease)), "totals")
    yield Message(words.say("Track record"), over_the_year(words, outlook.track.last_year), "accuracy")
