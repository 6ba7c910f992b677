"""Finds the column of periods, and gives each row its own."""

import re
from dataclasses import dataclass
from typing import Self

import pandas as pd

from etl.files.numbers import is_number
from etl.files.periods import TIME_OF_DAY, from_serial, is_month_name, is_period
from etl.files.readings import read_periods
from etl.files.table import NoTableError, Table
from etl.names import each, matches
from etl.vocabulary import is_personal, names_a_total, plain, rank

_MONTH_IN_NAME = r"(?<!\d)((?:19|20)\d\d)[-_.年]?(0[1-9]|1[0-2]|[1-9](?=月))(?![-_.]?\d)"
# As databases export local dates: 1 January in Beijing is 16:00 UTC on 31 December.
_MIDNIGHT_IN_THE_EAST = r"\d{4}-\d\d-\d\d[T ](1[3-9]|2[0-3]):[03]0:00(\.0+)?(Z|\+00(:?00)?)"
_OTHER_DATES = r"birth|dob|death|updat|export|出生|死亡"


@dataclass(frozen=True)
class Dated:
    table: Table
    columns: tuple[str, ...]  # where the periods came from; none if from the file's name
    texts: pd.Series
    start: pd.Series  # NaT where the text is no period
    step: pd.Series

    def keep(self, rows: pd.Series) -> Self:
        return type(self)(
            self.table.keep(rows), self.columns, self.texts[rows], self.start[rows], self.step[rows]
        )


def date_rows(table: Table) -> Dated:
    columns, texts = _period_texts(table)
    reading = read_periods(table, texts, " ".join(map(plain, columns)))
    start = each(texts, lambda text: (period := reading[text]) and pd.Timestamp(period.start))
    step = each(texts, lambda text: (period := reading[text]) and period.step)
    return Dated(table, columns, texts, start.astype("datetime64[us]"), step.astype("str"))


def without_undated(dated: Dated, values: list[str]) -> Dated:
    """Drops rows of totals, units and notes. Any other row needs a period. A line list has no `values`."""
    table, undated = dated.table, dated.start.isna()
    if not undated.any():
        return dated
    rows, texts = table.cells[undated], dated.texts[undated]
    first_cells = rows.replace("", None).bfill(axis=1).iloc[:, 0].fillna("")
    harmless = matches(first_cells, _is_label) & ~texts.str.contains(r"\d")
    for header in dated.columns:
        harmless |= matches(rows[header], _is_label)
    if values:
        harmless |= ~rows[values].apply(matches, args=(is_number,)).any(axis=1)
    elif table.source.undated == "skip" and (blank := texts.eq("") & ~harmless).any():
        table.note(f"{blank.sum():,} cases have no date and were left out.")
        harmless |= blank
    if not harmless.all():
        row = harmless.idxmin()
        raise table.error(_not_a_period(texts[row], dated.columns[-1], not values or table.personal), row)
    return dated.keep(~undated)


def finest(dated: Dated) -> Dated:
    """Years and quarters beside months are totals or means of those."""
    table, coarse = dated.table, dated.step.isin(["year", "quarter"])
    if not coarse.any() or table.source.kind == "population":
        return dated
    row = coarse.idxmax()
    if not coarse.all():
        table.note(f"{coarse.sum():,} rows for years or quarters, such as {dated.texts[row]}, were left out.")
        return dated.keep(~coarse)
    if table.source.kind == "cases":
        raise table.error(
            f"{dated.texts[row]!r} is read as a {dated.step[row]}, but cases must come by month, week or "
            'day. Name the months in `columns.date`, or set `step = "month"` if each date stands for one.',
            row,
        )
    return dated


def _is_label(text: str) -> bool:
    return (
        names_a_total(text) or plain(text) in ("sum", "mean", "average", "平均") or text[-1:] in (":", "：")
    )


def _not_a_period(text: str, column: str, personal: bool) -> str:
    if text:
        shown = "the cell" if personal and not re.fullmatch(r"[\d/.-]{1,10}", text) else repr(text[:40])
        remedy = "Correct it in the file or with `corrections`."
        return f"{shown} in column {column!r} is not a date, week or month. {remedy}"
    remedy = 'name another in `columns.date`, or set `undated = "skip"`' if personal else "or remove the row"
    return f"column {column!r} is empty. Fill it in, {remedy}."


def _period_texts(table: Table) -> tuple[tuple[str, ...], pd.Series]:
    year = table.find("year")
    for header in _candidates(table):
        sample = table.cells[header][lambda cells: cells.ne("")].iloc[:200]
        named = bool(table.source.columns.date) or rank(header, "date") is not None
        # Under an unknown header, 202001 and 44000 are more likely figures than dates.
        if (named or not matches(sample, is_number).all()) and _mostly_periods(_spelt_out(sample)):
            return (header,), _spelt_out(table.cells[header])
        if year and year != header and (named or matches(sample, is_month_name).mean() > 0.5):
            columns, texts = _joined(table, year, header)
            if _mostly_periods(texts[sample.index]):
                return columns, texts
    if year:
        return (year,), table.cells[year]
    months = re.findall(_MONTH_IN_NAME, table.name)
    if len(months) == 1 and not table.find("date") and (table.find("cases") or table.find("value")):
        return (), pd.Series("-".join(months[0]), table.cells.index, dtype="str")
    raise NoTableError(
        f"{table.name}, line {table.header_line}: no column holds dates, weeks or months. "
        "Name it in `columns.date`, and a column of years in `columns.year`."
    )


def _candidates(table: Table) -> list[str]:
    """The usual headers in their order of preference, and then the others."""
    if table.source.columns.date:
        return [str(table.find("date"))]
    ranks = {h: rank(h, "date") for h in table.headers if not re.search(_OTHER_DATES, plain(h))}
    usual = sorted((h for h in ranks if ranks[h] is not None), key=lambda h: ranks[h] or 0)
    if table.personal:  # a case's own date is more exact than its week
        usual.sort(key=lambda header: not re.search("date|日期", plain(header)))
    return usual + [h for h in ranks if h not in usual and rank(h, "year") is None and not is_personal(h)]


def _is_weekly(header: object) -> bool:
    return bool(re.search("week|周", plain(str(header))))


def _spelt_out(cells: pd.Series) -> pd.Series:
    if cells.str.fullmatch(_MIDNIGHT_IN_THE_EAST).all() and cells.str[11:16].nunique() <= 2:
        days = pd.to_datetime(cells.str[:10], format="%Y-%m-%d", errors="coerce") + pd.Timedelta(days=1)
        cells = days.dt.strftime("%Y-%m-%d").fillna(cells).astype("str")
    texts = each(cells.str.replace(TIME_OF_DAY, "", regex=True), from_serial).astype("str")
    if texts.str.fullmatch(r"\d{4}\.0\d").any():  # a spreadsheet took 2020.10 for a number
        texts = texts.str.replace(r"^(\d{4})\.1$", r"\1.10", regex=True)
    if _is_weekly(cells.name):
        return texts.str.replace(r"^(\d{4})[-/_. ]?(\d\d?)$", r"\1-W\2", regex=True)
    return texts


def _joined(table: Table, year: str, part: str) -> tuple[tuple[str, ...], pd.Series]:
    """A column of years with one of weeks, or with one of months and perhaps one of days."""
    day = None if _is_weekly(part) else table.find("day")
    columns = tuple(dict.fromkeys(filter(None, (year, part, day))))
    years, *rest = (table.cells[column].str.removesuffix(".0") for column in columns)
    if _is_weekly(part):
        rest = [rest[0].str.replace(r"^\D*(\d+)\D*$", r"W\1", regex=True)]
    return columns, years.str.cat(rest, sep=" ").str.strip()


def _mostly_periods(texts: pd.Series) -> bool:
    return bool(matches(texts, is_period).mean() >= 0.5)
