"""A table's column as numbers, with the marks that the settings explain."""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd

from etl.files.numbers import PLAIN_VALUE, RANGE, has_flag, is_number, is_suppressed, marks_nothing, readings
from etl.files.questions import Answer
from etl.files.table import CORRECT_IT, Table
from etl.names import matches
from forecasting.data.names import fold
from forecasting.data.reports import MEASURES

_SENTINELS = [-99.9, -99.99, -999, -999.9, -9999]  # weather services' marks for a missing value
_TRACES = "T", "Tr", "tr", "Trace", "trace", "TRACE"  # of rain, too little to measure
_PLAIN_COUNT = r"[0-9]{1,11}"
_MARKS_OFFERED = 10
_NO_NUMBER, _NEGATIVE, _FRACTION = "is not a number", "is negative", "is not a whole number, as a count is"
_EITHER_MARK = "could have a decimal mark or a thousands separator"


def is_numeric(table: Table, header: str) -> bool:
    """Half of the filled cells, or of their distinct texts, are numbers. Any other cell is then a mistake."""
    if table.profile[header].is_plain and not table.source.missing:
        return True
    counts = table.profile[header].counts.drop("", errors="ignore")
    numbers = {
        text: is_number(text) or text in table.source.zero or is_suppressed(text)
        for text in counts.index
        if text in table.source.zero or not is_missing(table, text)
    }
    weights = None, counts[list(numbers)]
    ranges = all(re.fullmatch(RANGE, text) for text in numbers)  # age groups
    return not ranges and any(np.average(list(numbers.values()), weights=w) >= 0.5 for w in weights)


def is_missing(table: Table, text: str) -> bool:
    return marks_nothing(text) or fold(text) in map(fold, table.source.missing)


def read_numbers(table: Table, header: str, what: str = "value") -> pd.Series:
    """`what` is one of MEASURES, "population", or "value" for a driver's."""
    cells, counts = table.cells[header], what in MEASURES
    if what == "cases" and (flag := table.column("flag")):
        cells = _flagged(table, cells, table.cells[flag])
    zeros = {text: 0.0 for text in table.source.zero if what != "population"}
    zeros |= {text: 0.0 for text in _TRACES if what == "value" and text not in table.source.missing}
    dated = bool(table.source.columns.reported) and not table.source.cumulative
    revisions = counts and (dated or table.source.negatives == "subtract")
    codes, distinct = pd.factorize(cells)
    values = _plain_values(table, distinct, what)
    if values is None:
        texts = [text for text in distinct.tolist() if text not in zeros and not is_missing(table, text)]
        spelt = _spelt_values(table, header, cells, texts, what, revisions) | zeros
        values = np.array([spelt.get(text, np.nan) for text in distinct.tolist()], float)
    if not revisions:
        values = np.where(np.isin(values, _SENTINELS + [-99] * (what == "value")), np.nan, values)
    return pd.Series(values[codes], cells.index)


def _plain_values(table: Table, texts: pd.Index, what: str) -> np.ndarray | None:
    """None unless each text is missing or a plain number that needs no check."""
    source = table.source
    plain = texts.str.fullmatch(PLAIN_VALUE if what == "value" else _PLAIN_COUNT)
    if source.zero or source.missing or not all(is_missing(table, text) for text in texts[~plain]):
        return None
    if what == "value" and source.decimal != "." and texts.str.fullmatch(r"-?[1-9]\d?\d?\.\d{3}").any():
        return None  # the point may separate thousands
    return texts.where(plain).astype("float64[pyarrow]").to_numpy(float, na_value=np.nan)


def _spelt_values(
    table: Table, header: str, cells: pd.Series, texts: list[str], what: str, revisions: bool
) -> dict[str, float]:
    mark = table.source.decimal
    if what == "value":  # a row of stars or dots is no measurement
        texts = [text for text in texts if any(map(str.isalnum, text))]
    elif what != "population" and (hidden := [text for text in texts if is_suppressed(text)]):
        table.note(f"suppressed counts, such as {hidden[0]!r}, are missing and not zero.")
        texts = [text for text in texts if text not in hidden]
    # A value below the limit of detection is small, not missing: half the limit is the usual stand-in.
    spelt = {text: readings(text.removeprefix("<") if what == "value" else text) for text in texts}
    if _has_other_mark(spelt.values(), mark):
        mark = None
    if flagged := next(filter(has_flag, texts), None):
        table.note(f"a flag after a number, as in {flagged!r}, is passed over.")
    problems = {text: _problem(options, mark, what, revisions) for text, options in spelt.items()}
    for text, problem in problems.items():
        if problem:
            shown = "a cell" if table.personal else repr(text[:40])
            alike = [other for other in problems if problems[other] == problem]
            raise table.question(
                f"{shown} in column {header!r} {problem}.",
                _remedies(table, problem, alike, what),
                cells.eq(text).idxmax(),
                f"{CORRECT_IT}, if it is a slip.",
            )
    return {text: _choose(options, mark) / (2 if text[0] == "<" else 1) for text, options in spelt.items()}


def _remedies(table: Table, problem: str, texts: list[str], what: str) -> list[Answer]:
    source, answers = table.source, []
    if problem == _EITHER_MARK or (problem == _FRACTION and len(readings(texts[0])) > 1):
        return [Answer({"decimal": mark}, f"{mark!r} is the decimal mark") for mark in ".,"]
    if problem == _NEGATIVE and what != "population":
        answers.append(Answer({"negatives": "subtract"}, "such counts take back earlier ones"))
    if len(texts) <= _MARKS_OFFERED and not table.personal:
        answers.append(Answer({"missing": [*source.missing, *texts]}, "it stands for a missing value"))
        if problem == _NO_NUMBER:
            answers.append(Answer({"zero": [*source.zero, *texts]}, "it stands for 0"))
    return answers


def _flagged(table: Table, cells: pd.Series, flags: pd.Series) -> pd.Series:
    """A flag that means zero fills a blank. One that is listed as missing hides a zero."""
    hides = matches(flags, lambda flag: flag in table.source.missing or is_suppressed(flag))
    return cells.mask(cells.eq("") & flags.isin(table.source.zero), "0").mask(cells.eq("0") & hides, "NA")


def _has_other_mark(spelt: Iterable[dict[str, float]], mark: str | None) -> bool:
    """One cell may be mistyped. If most have the other mark, the setting no longer fits the file."""
    marks = Counter(next(iter(options)) == mark for options in spelt if len(options) == 1)
    return marks[False] > max(marks[True], 1)


def _choose(options: dict[str, float], mark: str | None) -> float:
    return options[mark] if mark in options else next(iter(options.values()))


def _problem(options: dict[str, float], mark: str | None, what: str, revisions: bool) -> str | None:
    if not options:
        return _NO_NUMBER
    if mark is None and len(set(options.values())) > 1:
        return _EITHER_MARK
    value = _choose(options, mark)
    if what != "value" and value < 0 and not revisions and value not in _SENTINELS:
        return _NEGATIVE
    if what in MEASURES and not value.is_integer():
        return _FRACTION
    return "is more than there are people" if what != "value" and value > 1e11 else None
