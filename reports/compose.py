"""Puts one audience's bulletin together: the pages as HTML, the CSV and the mail."""

import hashlib
from dataclasses import dataclass
from functools import partial

from forecasting.alerts.levels import Level
from reports.content import event_story, focus
from reports.content.changes import changes
from reports.content.channel_chart import channel_chart
from reports.content.driver_effects import DriverEffects
from reports.content.driver_summary import driver_summaries
from reports.content.events import events
from reports.content.expected import expected_count
from reports.content.findings import gather
from reports.content.maps import Outlines
from reports.content.messages import MOST_EVENTS, key_messages
from reports.content.notes import data_notes, footnotes, missed_from_totals, sources
from reports.content.notices import notices
from reports.content.outlook import Prospects
from reports.content.page_one import fitted
from reports.content.reasons import level_name, verify_first, why
from reports.content.record import TrackRecord
from reports.content.regions import rankings
from reports.content.scope import Scope
from reports.content.spreadsheet import spreadsheet
from reports.content.table import disease_table
from reports.content.tiles import tiles
from reports.editor import Edit, EditorFile
from reports.errors import ReportError
from reports.language import Words
from reports.masking.results import MaskedFacts
from reports.render.pages import environment
from reports.settings import Audience, BulletinSettings
from warehouse.results.editions import Facts

SIGNALS_LISTED = 12
SMALL_CHART_SIZE, SMALL_CHART_MONTHS = (136, 44), 13


@dataclass(frozen=True)
class Draft:
    pages: str
    csv: bytes
    subject: str
    text: str
    html: str
    edits_used: frozenset[Edit]
    events_told: int

    @property
    def digest(self) -> str:
        return hashlib.sha256((self.pages + self.html).encode() + self.csv).hexdigest()


def compose(
    facts: MaskedFacts,
    audience: Audience,
    settings: BulletinSettings,
    editor: EditorFile,
    outlines: Outlines,
    most_events: int = MOST_EVENTS,
) -> Draft:
    """`facts` must be those that the audience may see."""
    if not facts.snapshot.active:
        raise ReportError(f"its regions and diseases have no counts in the year up to {facts.month}.")
    language = audience.language or settings.language
    words = Words(language, settings.names.get(language, {}))
    scope, editor = Scope(facts, words, some_regions=bool(audience.regions)), editor.meant_for(audience)
    findings, track, effects = gather(scope), TrackRecord(scope), DriverEffects(scope)
    outlook, found = Prospects(scope, findings, track), events(scope, findings)
    ranked, figures = list(findings.active.values()), tiles(scope, found, settings.groups)

    told, changed = notices(scope), changes(scope, findings, track)
    small_print = footnotes(scope, [tile.caseload for row in figures for tile in row])
    other_text = [
        *map(" ".join, [*told, *changed]),
        *(f"\n{one.text}" for one in editor.comments),
        small_print,
    ]
    messages = fitted(
        partial(key_messages, scope, outlook, found, editor.messages), most_events, len(figures), other_text
    )
    chosen = focus.choose(scope, found, [*audience.pinned, *settings.pinned], settings.panels)
    diseases = list(dict.fromkeys([*(event.disease for event in found), *scope.largest_diseases()]))
    regions = {series.region for series in scope.summed}

    place, mark, month = (
        _place(scope, audience, settings),
        _mark(facts, words, settings),
        words.month(facts.month),
    )
    if place:
        title = words.say("Disease bulletin: {place}, {month}", place=place, month=month)
    else:
        title = words.say("Disease bulletin, {month}", month=month)
    shared = {
        "words": words,
        "say": words.say,
        "count": words.count,
        "language": words.locale.replace("_", "-"),
        "title": title,
        "mark": mark,
        "month": facts.month,
        "version": facts.version,
        "corrects": facts.backlog.corrected is not None,
        "cut_off": max(lineage.changed_at for lineage in facts.snapshot.lineage).date(),
        "settings": settings,
        "notices": told,
        "messages": messages.told,
        "last_event": next((message for message in reversed(messages.told) if message.event), None),
        "further": messages.further,
        "late": missed_from_totals(scope),
        "comments": editor.comments,
    }
    pages = (
        environment()
        .get_template("bulletin.html")
        .render(
            shared,
            scope=scope,
            place=place,
            regions=len(regions),
            tiles=figures,
            small_print=small_print,
            small_chart=partial(
                channel_chart, scope, coming=[], size=SMALL_CHART_SIZE, months=SMALL_CHART_MONTHS
            ),
            counts_of=partial(event_story.told, scope),
            expected_count=partial(expected_count, scope),
            changes=changed,
            findings=findings,
            why=partial(why, words),
            level_name=partial(level_name, words),
            levels=[one for one in Level if one.label],
            verify_first=partial(verify_first, scope),
            signals=ranked[:SIGNALS_LISTED],
            more_signals=[finding.series for finding in ranked[SIGNALS_LISTED:]],
            table=disease_table(scope, outlook),
            panels=[focus.in_focus(scope, caseload, outlook, effects) for caseload in chosen],
            summaries=driver_summaries(scope, effects, diseases),
            rankings=rankings(scope, outlook, diseases, outlines),
            notes=data_notes(scope, findings),
            sources=sources(scope),
        )
    )
    subject = " | ".join([*(message.subject or message.heading for message in messages.told[:1]), title])
    return Draft(
        pages=pages,
        csv=spreadsheet(scope, findings, simulated=settings.simulated),
        subject=" ".join((f"[{mark}] {subject}" if mark else subject).split()),
        text=environment().get_template("mail.txt").render(shared),
        html=environment().get_template("mail.html").render(shared),
        edits_used=messages.edits_used,
        events_told=sum(bool(message.event) for message in messages.told),
    )


def _place(scope: Scope, audience: Audience, settings: BulletinSettings) -> str:
    """Empty if nothing names it."""
    words, totals = scope.words, scope.hierarchy
    if place := audience.place or (None if audience.regions else settings.place):
        return words.name(place)
    regions = sorted({series.region for series in scope.counts.summed})
    if wholes := [
        name for name in scope.counts.regions if totals.plain_parts("region", name) >= set(regions)
    ]:
        return words.name(wholes[0])
    if len(regions) <= 3:
        return words.join(map(words.name, regions))
    return audience.name if audience.regions else ""


def _mark(facts: Facts, words: Words, settings: BulletinSettings) -> str:
    marks = [words.say("Simulated data")] if settings.simulated else []
    if facts.version is None:
        marks.append(words.say("Retrospective"))
    elif facts.backlog.corrected:
        marks.append(words.say("Corrected, version {version}", version=facts.version))
    return " · ".join(marks)
