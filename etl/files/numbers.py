"""A column's text as numbers, however they are spelt."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np
import pandas as pd

from etl.files.table import Table
from etl.names import each, fold

_MISSING = {"", "na", "n/a", "n.a", "nan", "null", "none", "nd", "nr", "missing", "/", "*", "无", "缺测"}
_MISSING |= {"-", "--", "–", "—", ".", "..", "...", ":", "#n/a", "#div/0!", "#value!", "#ref!", "#num!"}
_SENTINELS = [-99.9, -999, -999.9, -9999]  # weather services' marks for a missing value
_SPELLINGS = {
    mark: re.compile(
        rf"[+-]?(\d*|[1-9]\d{{0,2}}([{group} ']\d{{2,3}})*[{group} ']\d{{3}})([{mark}]\d*)?(e[+-]?\d+)?"
    )
    for mark, group in (".,", ",.")
}


def is_numeric(table: Table, header: str) -> bool:
    """Half of the filled cells, or of their distinct texts, are numbers. Any other cell is then a mistake."""
    counts = table.cells[header][lambda cells: cells.ne("")].iloc[:2000].value_counts()
    numbers = {text: is_number(text) for text in counts.index if not _is_missing(table, text)}
    cells = counts[list(numbers)]
    return bool(numbers) and any(np.average(list(numbers.values()), weights=w) >= 0.5 for w in (None, cells))


def _is_missing(table: Table, text: str) -> bool:
    return fold(text) in _MISSING or text in _MISSING or fold(text) in map(fold, table.source.missing)


def is_number(text: str) -> bool:
    return bool(_readings(text.removeprefix("<")))


def read_numbers(table: Table, header: str, what: str = "value") -> pd.Series:
    """`what` is "cases", "deaths", "population", or "value" for a driver's."""
    cells = table.cells[header]
    texts = [text for text in cells.unique() if not _is_missing(table, text)]
    # A value below the limit of detection is small, not missing: half the limit is the usual stand-in.
    readings = {text: _readings(text.removeprefix("<") if what == "value" else text) for text in texts}
    mark: str | None = table.source.decimal
    if mark is None and (unclear := [t for t in texts if len(set(readings[t].values())) > 1]):
        mark = _decimal_mark(table, texts, unclear[0], whole=what != "value")
    values = {}
    for text, options in readings.items():
        if problem := _problem(options, mark, what):
            shown = "a cell" if table.personal else repr(text[:40])
            raise table.error(f"{shown} in column {header!r} {problem}", cells.eq(text).idxmax())
        values[text] = _choose(options, mark) / (2 if text.startswith("<") else 1)
    numbers = each(cells, lambda text: values.get(text, np.nan)).astype(float)
    return numbers.mask(numbers.isin(_SENTINELS))


def _readings(text: str) -> dict[str, float]:
    """The value under each decimal mark that allows the text."""
    text = (
        unicodedata.normalize("NFKC", text).lower().replace("−", "-").replace("’", "'").rstrip("% ").strip()
    )
    if not re.match(r"[+-]?[.,]?\d", text):
        return {}
    values = {
        mark: float(re.sub(rf"[^\de+\-{mark}]", "", text).replace(",", "."))
        for mark, spelling in _SPELLINGS.items()
        if spelling.fullmatch(text)
    }
    return {mark: value for mark, value in values.items() if np.isfinite(value)}


def _choose(options: dict[str, float], mark: str | None) -> float:
    return options[mark] if mark in options else next(iter(options.values()))


def _problem(options: dict[str, float], mark: str | None, what: str) -> str | None:
    if not options:
        return "is not a number. Correct it, or list it in `missing = [...]` if it marks a missing value."
    if mark is None and len(set(options.values())) > 1:
        return 'could have a decimal mark or a thousands separator. Set `decimal = "."` or `decimal = ","`.'
    value = _choose(options, mark)
    if what != "value" and value < 0:
        return "is negative. Correct it in the file or with `corrections`, or list it in `missing = [...]`."
    if what in ("cases", "deaths") and not value.is_integer():
        return (
            "is not a whole number. Give counts, not rates; if the mark separates thousands, set `decimal`."
        )
    if what != "value" and value > 1e11:
        return "is more than there are people. Correct it in the file or with `corrections`."
    return None


def _decimal_mark(table: Table, texts: list[str], unclear: str, whole: bool) -> str | None:
    """For numbers such as 1,234: ask the column, then the table, then the file's separator."""
    others = (
        text for header in table.headers if is_numeric(table, header) for text in table.cells[header][:2000]
    )
    if mark := _only_mark(texts) or _only_mark(others):
        return mark
    if table.separator == "," or ("." in unclear and table.separator != ";" and not whole):
        return "."
    own, other = ".," if "." in unclear else ",."
    if whole:
        return own if all(text.endswith(f"{own}000") for text in texts) else other
    return None


def _only_mark(texts: Iterable[str]) -> str | None:
    marks = {next(iter(options)) for options in map(_readings, set(texts)) if len(options) == 1}
    return marks.pop() if len(marks) == 1 else None
