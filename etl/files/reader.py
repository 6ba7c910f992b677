"""One reading of a source's files: what the settings lack is found, they are obeyed, and that is checked."""

import json
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import pandas as pd

from etl.checks.dates import other_dates, second_year, swapped_dates
from etl.checks.disagreements import Disagreement, settle
from etl.checks.filters import kept_counts, new_values
from etl.checks.rows import misplaced_cells, repeated_ids, repeated_rows, rows_not_understood, rows_set_apart
from etl.checks.totals import doubled_parts, stated_totals
from etl.errors import SourceError
from etl.files.cells import Sheet, read_sheets
from etl.files.combine import combine, overlap, without_overlap
from etl.files.layout import Layout, lay_out
from etl.files.locate import File, find_files
from etl.files.memory import CONVENTIONS, Memory
from etl.files.order import Part, oldest_first
from etl.files.questions import Answer, QuestionError
from etl.files.records import RepeatedRowsError, observe
from etl.files.running_totals import counts_of_periods, groups_of_periods
from etl.files.settings import FileSettings, Lines
from etl.files.stray_dates import refuse_stray_dates
from etl.files.table import NoTableError, Table, find_table
from etl.months import as_days
from etl.propose.dimensions import about_repeats
from etl.propose.encoding import propose_encoding
from etl.propose.marks import ask_about_absent
from etl.propose.proposal import Proposal
from etl.propose.running import propose_running
from etl.propose.table import propose
from etl.propose.variables import propose_statistics
from etl.source import Context, Observations
from forecasting.data.names import listed

_SHOWN_BY_ANY_FILE = *CONVENTIONS, "step", "zero"
_CHECKS = other_dates, swapped_dates, second_year, repeated_ids, repeated_rows, stated_totals, rows_set_apart


@dataclass
class Files:
    """A source's files. Where several readings are to be tried, their cells are `kept`."""

    source: FileSettings
    context: Context
    kept: bool = False
    given: Sequence[File] = ()  # in memory, in place of those that the source names
    _sheets: dict[tuple, list[Sheet]] = field(default_factory=dict)

    def __iter__(self) -> Iterator[File]:
        if self.kept or self.given or self.source.url:
            return iter(self._all)
        return find_files(self.source, self.context.folder)

    @cached_property
    def _all(self) -> list[File]:
        return list(self.given or find_files(self.source, self.context.folder))

    def sheets(self, file: File, source: FileSettings) -> list[Sheet]:
        if not self.kept:
            return read_sheets(file, source)
        if (key := (file.name, source.encoding, source.sheet)) not in self._sheets:
            self._sheets[key] = read_sheets(file, source)
        return self._sheets[key]


@dataclass
class Reader:
    source: FileSettings
    files: Files
    setting_up: bool = False
    shown: Lines = field(default_factory=dict)  # the conventions that one file shows for all
    # What `run` finds:
    observations: Observations = field(default_factory=Observations)
    error: SourceError | None = None
    table: Table | None = None  # the last that was looked at
    layout: Layout | None = None  # of the last that was read
    proposals: dict[str, Proposal] = field(default_factory=dict)  # by table; "" for all together
    _found: list[Disagreement] = field(default_factory=list)
    _kept: list[pd.DataFrame] = field(default_factory=list)
    _notes: list[str] = field(default_factory=list)

    def having(self, lines: Lines) -> "Reader":
        return Reader(self.source.having(lines), self.files, self.setting_up)

    def run(self) -> "Reader":
        self._attempt()
        if shown := self._shown_by_other_files():
            return Reader(self.source, self.files, self.setting_up, shown)._attempt()
        return self

    def _attempt(self) -> "Reader":
        try:
            self._read()
        except SourceError as error:
            self.error = error
        return self

    @cached_property
    def memory(self) -> Memory:
        return Memory.of(self.files.context.memory, self.source)

    def _shown_by_other_files(self) -> Lines:
        shown, proposals = {}, self.proposals.values()
        asked = {key for one in getattr(self.error, "answers", ()) for key in one.lines}
        for setting in _SHOWN_BY_ANY_FILE:
            firm = [one.lines[setting] for one in proposals if setting in one.lines.keys() - one.assumed]
            differs = any(
                one.lines[setting] != firm[0] for one in proposals if firm and setting in one.assumed
            )
            if firm and all(value == firm[0] for value in firm) and (differs or setting in asked):
                shown[setting] = firm[0]
        return shown

    def _read(self) -> None:
        context = self.files.context
        parts = oldest_first(list(self._parts()), json.loads(context.file_order or "[]"), self._notes)
        found = self._together(combine(parts, self.source, context.today, self._notes))
        unchecked = context.loaded if self.memory.accepted is None else None
        cases = found.cases["cases"].sum() if len(found.cases) else 0
        known = self.memory.accepted or ()
        memory = Memory(
            written=self.memory.written,
            tables={
                part.name: self.memory.recall(part.name) | self.proposals[part.name].lines for part in parts
            },
            shared=self.memory.shared | self.proposals[""].lines,
            conventions={key: value for key, value in self.source.lines().items() if key in CONVENTIONS},
            accepted=settle(
                self._found, self.source, known, unchecked and unchecked.last_start, cases, self._notes
            ),
        )
        if self.layout and len(found.cases) and not found.line_list:
            ask_about_absent(self.proposals[""], self.layout.table, found.cases)
        self.observations = replace(
            found,
            notes=_once_for_all(self._notes, parts),
            levels=self.layout.levels if self.layout else (),
            memory=memory.model_dump_json(),
            file_order=json.dumps([part.identity for part in parts], separators=(",", ":")),
        )

    def _parts(self) -> Iterator[Part]:
        """A question about a convention waits, since a later file may have the answer."""
        waiting = None
        for file in self.files:
            try:
                yield from self._tables(file)
            except QuestionError as question:
                if not any(key in _SHOWN_BY_ANY_FILE for one in question.answers for key in one.lines):
                    raise
                waiting = waiting or question
        if waiting:
            raise waiting

    def _proposal(self, remembered: Lines) -> Proposal:
        names = loaded.names if (loaded := self.files.context.loaded) else frozenset()
        return Proposal(self.source.having(remembered), self.setting_up, names, self.shown)

    def _tables(self, file: File) -> list[Part]:
        """Sheets without a table are passed over, unless that leaves nothing."""
        text = self._proposal(self.memory.recall(file.name))
        propose_encoding(text, file)
        sheets = self.files.sheets(file, text.source)
        parts, refusals, errors, headers = [], [], [], {}
        for sheet in sheets:
            proposal = text if sheet.name == file.name else self._proposal(self.memory.recall(sheet.name))
            self.proposals[sheet.name] = proposal
            try:
                parts.append(
                    Part(sheet.name, file.saved, zlib.crc32(file.content), self._table(sheet, proposal))
                )
            except NoTableError as refusal:
                refusals.append(refusal)
                del self.proposals[sheet.name]
                continue
            except SourceError as error:
                errors.append(error)
            headers[sheet.name.partition(", sheet ")[2]] = frozenset(self.table.headers if self.table else ())
        if len(refusals) == len(sheets):
            raise refusals[0] if refusals else SourceError(f"{file.name} has no visible sheet.")
        unlike = len(set(headers.values())) > 1 and text.first and self.source.sheet is None
        lists = all(part.observations.line_list for part in parts)
        if unlike or (overlap(parts) and not (lists and self.source.overlap == "add")):
            answers = [Answer({"sheet": name}, f"the sheet {name!r} is wanted") for name in headers]
            answers += [Answer({"sheet": ""}, "the sheets together make one table")] * unlike
            if lists and not unlike:
                answers.append(Answer({"sheet": "", "overlap": "add"}, "each sheet lists other cases"))
            clash = "with different headers" if unlike else "for the same periods"
            raise QuestionError(f"{file.name} has {len(headers)} sheets {clash}.", answers)
        if errors:
            raise errors[0]
        self._notes += [f"Passed over: {one}" for one in refusals if "there is no column" in str(one)]
        return parts

    def _table(self, sheet: Sheet, proposal: Proposal) -> Observations:
        context = self.files.context
        table = self.table = find_table(sheet, proposal.source)
        if table.cells.empty:
            self._notes.append(f"{sheet.name} has headers but no rows.")
            return Observations()
        while True:
            layout = lay_out(propose(proposal, replace(table, source=proposal.source), context.today))
            refuse_stray_dates(layout, context.today, first=proposal.first)
            try:
                found = observe(layout, context.today)
                break
            except RepeatedRowsError as error:
                self._answer_or_raise(proposal, about_repeats(error))
        if layout.unnamed and not self.setting_up:
            settings = " and ".join(f'`{role} = "…"`' for role in layout.unnamed)
            raise SourceError(
                f"{table.name} does not say which {' and '.join(layout.unnamed)} it holds. Set {settings}, "
                f"or name the column in `columns.{layout.unnamed[0]}`."
            )
        self._found += rows_not_understood(layout.table)
        if self.source.kind == "cases":
            self._found += misplaced_cells(layout, proposal.loaded)
            self._found += (one for check in _CHECKS for one in check(layout))
            self._kept += kept_counts(layout) if context.loaded else ()
        self.layout = layout
        self._notes += dict.fromkeys(table.notes)
        return found

    def _answer_or_raise(self, proposal: Proposal, question: QuestionError) -> None:
        """A load adds to no written line, since that would overrule what it remembers."""
        for answer in (one for one in question.answers if one.evident and proposal.first):
            fresh = answer.lines.keys().isdisjoint(self.source.lines())
            if (self.setting_up or fresh) and proposal.source.having(answer.lines) != proposal.source:
                proposal.set(answer.lines)
                return
        raise question

    def _together(self, found: Observations) -> Observations:
        """What only all files together show."""
        context, layout = self.files.context, self.layout
        proposal = self.proposals[""] = self._proposal(self.memory.shared)
        if layout is None:
            return found
        if len(found.cases) and found.line_list and self.source.cumulative and not layout.values:
            raise SourceError("The rows of a line list are added up. Remove `cumulative` or `line_list`.")
        if len(cases := found.cases) and not found.line_list:
            try:
                propose_running(proposal, layout, cases)
            except QuestionError as question:
                if proposal.first or self.memory.accepted is not None:
                    raise
                proposal.take("cumulative", False)  # as a release loaded them, before it could be asked
                self._notes.append(f"{question.text} If so, set `cumulative = true`.")
            if proposal.source.cumulative:
                cases = counts_of_periods(cases, proposal.source, self._notes)
                if len(found.groups):
                    found = replace(found, groups=groups_of_periods(found.groups, proposal.source))
            found = replace(found, cases=as_days(without_overlap(cases, self.source)))
        if len(found.cases):
            self._found += doubled_parts(
                layout.table.name, found.cases, self.source, context.totals, first=proposal.first
            )
        if self._kept and context.loaded:
            self._found += new_values(layout.table, self._kept, context.loaded.last_start)
        if len(found.drivers):
            propose_statistics(proposal, layout.table.name, found.drivers)
        return found


def _once_for_all(notes: Iterable[str], parts: list[Part]) -> tuple[str, ...]:
    """What is noted of several tables alike is said once, with their names."""
    tables = {part.name for part in parts}
    named: dict[str, list[str]] = {}
    for note in notes:
        name, _, text = note.partition(": ")
        if name in tables:
            named.setdefault(text, []).append(name)
        else:
            named[note] = []
    return tuple(f"{listed(names, 2)}: {text}" if names else text for text, names in named.items())
