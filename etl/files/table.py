"""Finds the table in a sheet: its header, below any titles, and its rows, without notes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from etl.errors import SourceError
from etl.files.cells import Sheet, open_quote
from etl.files.header_rows import find_headers, is_date
from etl.files.numbers import is_number
from etl.files.periods import is_part_of_year, is_period
from etl.files.profile import Profile
from etl.files.questions import Answer, QuestionError
from etl.files.settings import FileSettings
from etl.names import matches
from etl.vocabulary import has_role, is_identifier, is_personal, rank
from forecasting.data.names import fold, listed, tidy

CORRECT_IT = "Correct it in the file or with `corrections`"

_HEADER_WITHIN_ROWS, _FOOTER_WITHIN_ROWS = 100, 200


class NoTableError(SourceError):
    """The sheet may be a cover or a page of notes."""


@dataclass(frozen=True)
class Table:
    name: str
    source: FileSettings
    cells: pd.DataFrame  # text, with the headers as columns
    lines: pd.Series  # each row's line in the file
    header_line: int
    separator: str | None
    above: tuple[str, ...] = ()  # the row over the headers
    notes: list[str] = field(default_factory=list)
    titles: tuple[str, ...] = ()  # the lines over the headers
    footnotes: dict[int, str] = field(default_factory=dict)  # by line
    made: dict[str, str] = field(default_factory=dict)  # by role, the columns made of what headers held
    stated: pd.Series | None = None  # by line, a column of totals beside periods that were headers
    _profiles: dict[int, Profile] = field(default_factory=dict)  # shared with copies under other settings

    @property
    def profile(self) -> Profile:
        if id(self.cells) not in self._profiles:  # a profile keeps its cells, and so their id
            self._profiles[id(self.cells)] = Profile(self.cells)
        return self._profiles[id(self.cells)]

    @cached_property
    def headers(self) -> list[str]:
        return self.cells.columns.tolist()

    @property
    def stacked(self) -> bool:
        """Rows were made from columns, so a blank cell is an absent row."""
        return bool(self.made)

    @cached_property
    def personal(self) -> bool:
        """The rows may be about people, so messages must not quote them."""
        if self.source.line_list or any(map(is_identifier, self.headers)):
            return True
        if self.source.across or self.source.header_pattern:
            return False
        return self.source.kind == "cases" and not self.counted and any(map(is_personal, self.headers))

    @property
    def counted(self) -> bool:
        """A column is named or headed as the counts. Beside a patient's name, `number` is none."""
        columns = self.source.columns
        if columns.cases or columns.value or "value" in self.made:
            return True
        if columns.cases is None and any(rank(header, "cases") is not None for header in self.headers):
            return True
        return any(rank(h, "value") == 0 for h in self.headers) and not any(map(is_identifier, self.headers))

    def keep(self, rows: pd.Series) -> Self:
        return self if rows.all() else replace(self, cells=self.cells[rows], lines=self.lines[rows])

    def has(self, header: str) -> bool:
        return fold(header) in self._by_folded

    @cached_property
    def _by_folded(self) -> dict[str, str]:
        return {fold(header): header for header in reversed(self.headers)}

    def named(self, header: str, setting: str) -> str:
        """The header that a setting means."""
        if fold(header) in self._by_folded:
            return self._by_folded[fold(header)]
        error = self.error(f"there is no column {header!r}{self.among_headers}. Correct `{setting}`.")
        raise NoTableError(str(error)) if setting == "columns.date" else error

    @property
    def among_headers(self) -> str:
        # Where no header is known, the row may be a person's.
        safe = not self.personal and any(has_role(h) or is_part_of_year(h) for h in self.headers)
        shown = [repr(header[:40]) for header in self.headers if safe or has_role(header)]
        return f" among {listed(shown, 12)}" if shown else ""

    def columns(self, role: str) -> tuple[str, ...]:
        """Those that the settings name for a role."""
        if role in self.made:
            return (self.made[role],)
        return tuple(self.named(h, f"columns.{role}") for h in self.source.columns.chosen().get(role, ()))

    def column(self, role: str) -> str | None:
        return next(iter(self.columns(role)), None)

    @property
    def naming(self) -> list[str]:
        """The columns that tell a row's series, or its part of one."""
        roles = "region", "parents", "code", "disease", "variable"
        groups = () if self.source.line_list else self.grouping
        parts = (
            self.named(h, key) for key in ("sum_over", "average_over") for h in getattr(self.source, key)
        )
        return list(
            dict.fromkeys([*(header for role in roles for header in self.columns(role)), *parts, *groups])
        )

    @property
    def grouping(self) -> list[str]:
        """The columns that tell a row's age and sex."""
        return [header for role in ("age", "age_unit", "sex") for header in self.columns(role)]

    def question(
        self, problem: str, answers: Sequence[Answer], row: int | None = None, otherwise: str = ""
    ) -> QuestionError:
        place = self.name if row is None else f"{self.name}, line {self.lines[row]}"
        return QuestionError(f"{place}: {problem}", answers, otherwise)

    def error(self, problem: str, row: int | None = None) -> SourceError:
        return SourceError(
            f"{self.name}, line {self.header_line if row is None else self.lines[row]}: {problem}"
        )

    def note(self, text: str) -> None:
        self.notes.append(f"{self.name}: {text}")


def find_table(sheet: Sheet, source: FileSettings) -> Table:
    notes: list[str] = []
    cells = _corrected(sheet, source, notes)
    filled = pd.Series(sum(cells[n].array != "" for n in cells), cells.index)
    if not filled.any():
        raise NoTableError(f"{sheet.name} is empty. Export it again.")
    top = cells.loc[filled.index[filled > 0][:_HEADER_WITHIN_ROWS]]
    rows = {line: [tidy(cell) for cell in row] for line, row in zip(top.index, top.to_numpy(), strict=True)}
    if (found := find_headers(rows, sheet.widths, source)) is None:
        if sheet.broken:
            raise open_quote(sheet.name, sheet.broken[0])
        raise NoTableError(
            f"{sheet.name}: no row of headers was found. Add one, such as region,disease,month,cases, "
            "or name a header in `columns.date`."
        )
    line, headers, above = found
    body = cells.loc[line + 1 :]
    first = next(n for n in cells if headers[n])
    again = body[first].eq(cells[first][line] or headers[first])
    idle = filled.loc[line + 1 :].eq(0) | again
    footer = _footer(body, filled)
    if inside := [one for one in sheet.broken if one > line and one not in footer]:
        raise open_quote(sheet.name, inside[0])
    note_lines = sorted({*_note_lines(body, filled, headers), *footer[filled[footer] > 1]})
    footnotes = {n: " ".join(filter(None, body.loc[n])) for n in note_lines}
    idle[note_lines] = True
    body = body[~idle] if idle.any() else body  # a long list is not copied without need
    if sheet.widths is not None:
        _refuse_swallowed_rows(sheet, line)
        _check_widths(sheet.name, body, sheet.widths, sheet.widths[line])
    used = [n for n in cells if headers[n] or body[n].ne("").any()]
    names = [headers[n] or (above[n] if has_role(above[n]) else f"column {n + 1}") for n in used]
    frame = body[used].set_axis(names, axis=1).reset_index(drop=True)
    groups = tuple(above[n] for n in used)
    titles = tuple(" ".join(filter(None, row)) for number, row in rows.items() if number < line)
    lines = pd.Series(body.index)
    return Table(sheet.name, source, frame, lines, line, sheet.separator, groups, notes, titles, footnotes)


def _corrected(sheet: Sheet, source: FileSettings, notes: list[str]) -> pd.DataFrame:
    cells = sheet.cells.copy(deep=False)
    for fix in source.corrections:
        if fix.file and not sheet.name.startswith(fix.file):
            continue
        row = cells.loc[fix.line] if fix.line in cells.index else pd.Series()
        found = [n for n in row.index[row == fix.was] if fix.column in (None, n + 1)]
        if len(found) > 1:
            raise SourceError(
                f"{sheet.name}, line {fix.line}: several cells read {fix.was!r}. "
                f"Say which in the correction, as with `column = {found[0] + 1}`."
            )
        if found:
            cells.loc[fix.line, found[0]] = fix.now
        else:
            notes.append(f"{sheet.name}: the correction of line {fix.line} no longer matches.")
    return cells


def _footer(body: pd.DataFrame, filled: pd.Series) -> pd.Index:
    """The last lines, from a blank one or a lone text on, if none has a date or a figure."""
    end = body.iloc[-_FOOTER_WITHIN_ROWS:]
    lines, parted = [], 0
    for line, (first, *others) in zip(end.index[::-1], end.to_numpy()[::-1].tolist(), strict=True):
        if is_date(first) or any(is_number(cell) or is_period(cell) for cell in filter(None, others)):
            break
        lines.append(line)
        parted = len(lines) if filled[line] <= 1 and first != "…" else parted
    return pd.Index(lines[:parted][::-1], dtype=int)


def _note_lines(body: pd.DataFrame, filled: pd.Series, headers: list[str]) -> list[int]:
    """A lone cell is a note, unless it looks like its column's data, as when a file is cut short."""
    alone = filled.reindex(body.index) == 1
    lines: list[int] = []
    for n in body if alone.any() else ():
        lone, usual = body[n][alone & body[n].ne("")], body[n][~alone]

        def is_data(text: str, usual: pd.Series = usual) -> bool:
            return bool(re.fullmatch(r"[\d/.-]+", text) or is_date(text) or usual.str.startswith(text).any())

        lines += list(lone.index[~matches(lone, is_data)] if headers[n] else lone.index)
    return lines


def _refuse_swallowed_rows(sheet: Sheet, header_line: int) -> None:
    """Between two stray quotation marks, whole rows become one cell."""
    assert sheet.widths is not None
    lines = sheet.cells.index.to_numpy()
    long = (np.diff(lines, append=lines[-1] + 2) > 1) & (lines > header_line) & (sheet.widths > 1).to_numpy()
    cells = sheet.cells[long].stack()
    separators = cells.str.count(re.escape(sheet.separator or ","))
    if (swallows := cells.str.contains("[\r\n]") & (separators >= sheet.widths[header_line] - 1)).any():
        raise SourceError(
            f"{sheet.name}, line {swallows.idxmax()[0]}: a quoted cell runs on over whole rows. "
            "Remove the stray quotation mark."
        )


def _check_widths(name: str, body: pd.DataFrame, widths: pd.Series, expected: int) -> None:
    if body.shape[1] > expected and (spilt := body.iloc[:, expected:].ne("").any(axis=1)).any():
        raise SourceError(
            f"{name}, line {spilt.idxmax()}: there are more cells than headers. "
            "Put quotation marks around a cell that holds the separator."
        )
    if widths.min() >= expected:
        return
    widths = widths[body.index]
    short = widths.index[widths < min(expected, widths.max())]
    if not 0 < len(short) <= max(1, len(body) // 100):
        return  # some programs leave out all empty cells at the ends of lines
    line, first_cells = short[0], body.iloc[:, 0]
    like_data = first_cells[line][:1].isdecimal() or first_cells.str.startswith(first_cells[line]).sum() > 1
    if like_data or line < body.index[-1]:  # else a footer
        raise SourceError(
            f"{name}, line {line}: there are {widths[line]} cells for {expected} headers. "
            "Complete the line, or export the file again if it is truncated."
        )
