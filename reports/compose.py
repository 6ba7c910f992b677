"""Puts one audience's bulletin together: the pages as HTML, the CSV, the workbook and the mail."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial

import pandas as pd

from forecasting.alerts.levels import Level
from reports.claims.bulletin import MOST_EVENTS, Claims, claims_of
from reports.claims.findings import gather
from reports.claims.outlook import CHANCES
from reports.claims.tables import PLACES_LISTED
from reports.editor import Edit, EditorFile
from reports.errors import ReportError
from reports.figures.scope import Scope
from reports.figures.track_record import TrackRecord
from reports.masking.results import MaskedFacts
from reports.outputs.rows import as_csv, bulletin_rows
from reports.outputs.tables import Tables, tables_of
from reports.outputs.workbook import workbook
from reports.render.charts import channel_chart, sparkline, weeks_chart
from reports.render.maps import Atlas, Outlines
from reports.render.pages import environment
from reports.settings import Action, Audience, BulletinSettings
from reports.wording import drivers, notes, people
from reports.wording.key_figures import FEWEST_FOR_A_CHANGE, figures, in_a_line, latest_weeks
from reports.wording.language import Words
from reports.wording.messages import peaks, tell, tell_story
from reports.wording.naming import Naming
from warehouse.results.editions import Facts

FEWEST_MAPPED = 2


@dataclass(frozen=True)
class Additions:
    """What the department adds to the facts."""

    editor: EditorFile
    actions: Sequence[Action]
    outlines: Outlines
    logo: str | None  # as a data URI


@dataclass(frozen=True)
class Draft:
    pages: str
    csv: bytes
    workbook: bytes
    subject: str
    text: str
    html: str
    edits_used: frozenset[Edit]
    events_told: int

    @property
    def digest(self) -> str:
        return hashlib.sha256((self.pages + self.html).encode() + self.csv + self.workbook).hexdigest()


class Composer:
    """`facts` must be those that the audience may see."""

    def __init__(
        self, facts: MaskedFacts, audience: Audience, settings: BulletinSettings, additions: Additions
    ) -> None:
        if not facts.snapshot.active:
            raise ReportError(f"its regions and diseases have no counts in the year up to {facts.month}.")
        language = audience.language or settings.language
        words = Words(language, settings.names.get(language, {}))
        self.settings = settings.model_copy(update={"pinned": (*audience.pinned, *settings.pinned)})
        self.scope, self.additions = Scope(facts, words.names.keys()), additions
        self.editor = additions.editor.meant_for(audience)
        self.actions = [one for one in additions.actions if one.reaches(audience)]
        self.findings, self.track = gather(self.scope), TrackRecord(self.scope)
        tiers = {one.region: self.scope.tier(one) for one in self.scope.counts.active}
        self.naming = Naming(words, _place(self.scope, words, audience, settings), tiers)
        self.title, self.mark = _title(self.naming, facts), _mark(facts, words, settings)
        self.cut_off = max(lineage.changed_at for lineage in facts.snapshot.lineage).date()
        self.claims = cache(self._claims)

    def draft(self, most_events: int = MOST_EVENTS) -> Draft:
        claims, naming, words = self.claims(most_events), self.naming, self.naming.words
        told, title, mark = [tell(naming, one) for one in claims.messages], self.title, self.mark
        shared = {
            "words": words,
            "say": words.say,
            "language": words.locale.replace("_", "-"),
            "title": title,
            "mark": mark,
            "cut_off": self.cut_off,
            "notices": notes.notices(naming, claims.notices),
            "messages": told,
            "lacking": notes.lacking(naming, claims.lacking),
            "comments": self.editor.comments,
            "in_a_line": partial(in_a_line, words),
            "claims": claims,
            "naming": naming,
        }
        mail = shared | {"messages": [tell(naming, one, beside_maps=False) for one in claims.messages]}
        subject = " | ".join([*(one.heading for one in told[:1]), title])
        return Draft(
            pages=environment().get_template("bulletin.html").render(shared | self._for_the_pages(claims)),
            csv=self._files[0],
            workbook=self._files[1],
            subject=" ".join((f"[{mark}] {subject}" if mark else subject).split()),
            text=environment().get_template("mail.txt").render(mail),
            html=environment().get_template("mail.html").render(mail),
            edits_used=claims.edits_used,
            events_told=sum(bool(one.story and one.story.state) for one in told),
        )

    def _claims(self, most_events: int = MOST_EVENTS) -> Claims:
        return claims_of(
            self.scope,
            self.track,
            self.findings,
            self.settings,
            self.actions,
            self.editor.messages,
            most_events,
        )

    @cached_property
    def tables(self) -> Tables:
        return tables_of(self._rows)

    @cached_property
    def _rows(self) -> pd.DataFrame:
        """They are the same however many events page one has room for."""
        return bulletin_rows(self.scope, self.track, self.findings, self.claims(MOST_EVENTS), self.naming)

    @cached_property
    def _files(self) -> tuple[bytes, bytes]:
        """The CSV and the workbook."""
        title = " · ".join(filter(None, [self.title, self.mark]))
        csv = as_csv(self._rows, simulated=self.settings.simulated)
        return csv, workbook(self.tables, self.naming, title, self.cut_off)

    def _for_the_pages(self, claims: Claims) -> dict[str, object]:
        naming, words, facts = self.naming, self.naming.words, self.scope.facts
        regions = claims.whereabouts.regions if claims.whereabouts else ()
        outlines = {one: self.additions.outlines[one] for one in regions if one in self.additions.outlines}
        return {
            "month": facts.month,
            "version": facts.version,
            "corrects": facts.backlog.corrected is not None,
            "settings": self.settings,
            "logo": self.additions.logo,
            "atlas": Atlas(outlines) if len(outlines) >= FEWEST_MAPPED else None,
            "panels": [tell_story(naming, one) for one in claims.panels],
            "accuracy": words.paragraph(notes.accuracy(naming, claims.accuracy)),
            "notes": notes.about_the_data(naming, claims.about),
            "sources": notes.sources(words, claims.about),
            "without_effect": drivers.without_effect(naming, claims.drivers),
            "local_effects": partial(drivers.local_effects, words),
            "charted": [one for one in claims.drivers.explanations if one.steps],
            "steps": partial(drivers.steps, naming),
            "figures": partial(figures, naming),
            "people": people,
            "weeks_in_words": partial(latest_weeks, words),
            "peaks_in_words": partial(peaks, naming),
            "channel_chart": partial(channel_chart, words),
            "weeks_chart": partial(weeks_chart, words),
            "sparkline": sparkline,
            "Level": Level,
            "FEWEST_FOR_A_CHANGE": FEWEST_FOR_A_CHANGE,
            "CHANCES": CHANCES,
            "PLACES_LISTED": PLACES_LISTED,
        }


def _place(scope: Scope, words: Words, audience: Audience, settings: BulletinSettings) -> str:
    """Empty if nothing names it."""
    totals = scope.hierarchy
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


def _title(naming: Naming, facts: Facts) -> str:
    words, month = naming.words, naming.words.month(facts.month)
    if naming.place:
        return words.say("Disease bulletin: {place}, {month}", place=naming.place, month=month)
    return words.say("Disease bulletin, {month}", month=month)


def _mark(facts: Facts, words: Words, settings: BulletinSettings) -> str:
    marks = [words.say("Simulated data")] if settings.simulated else []
    if facts.version is None:
        marks.append(words.say("Retrospective"))
    elif facts.backlog.corrected:
        marks.append(words.say("Corrected, version {version}", version=facts.version))
    return " · ".join(marks)
