"""Gives each row its period. What one cell leaves open is decided from the whole column."""

import re
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from etl.files.numbers import is_number
from etl.files.periods import TIME_OF_DAY, Period, from_serial, is_month_name, parse_period
from etl.files.table import NoTableError, Table
from etl.names import each
from etl.vocabulary import is_personal, names_a_total, plain, rank

Reading = dict[str, Period | None]

_DAYS_IN = {"day": 1, "week": 7, "month": 30.4, "quarter": 91.3, "year": 365}


@dataclass(frozen=True)
class Dated:
    table: Table
    columns: tuple[str, ...]  # where the periods came from
    texts: pd.Series
    start: pd.Series  # NaT where the text is no period
    step: pd.Series


def date_rows(table: Table) -> Dated:
    columns, texts = _period_texts(table)
    reading = _best_reading(table, list(texts.unique()), columns)
    reading = _with_steps(table, reading, " ".join(map(plain, columns)))
    start = each(texts, lambda text: (period := reading[text]) and pd.Timestamp(period.start))
    step = each(texts, lambda text: (period := reading[text]) and period.step)
    return Dated(table, columns, texts, start.astype("datetime64[us]"), step.astype("str"))


def without_undated(dated: Dated, values: list[str]) -> Dated:
    """Drops rows of totals, units and notes. Any other row must have a period. A line list has no `values`."""
    table, undated = dated.table, dated.start.isna()
    rows = table.cells[undated]
    labels = rows.apply(lambda cells: each(cells, _is_label).astype(bool))
    texts = dated.texts[undated]
    harmless = labels.any(axis=1) & (~texts.str.contains(r"\d") | labels[list(dated.columns)].any(axis=1))
    if values:
        harmless |= ~rows[values].apply(lambda cells: each(cells, is_number).astype(bool)).any(axis=1)
    elif table.source.undated == "skip" and (blank := texts.eq("") & ~harmless).any():
        table.note(f"{blank.sum():,} cases have no date and were left out.")
        harmless |= blank
    if not harmless.all():
        row = harmless.idxmin()
        raise table.error(
            _not_a_period(texts[row], dated.columns[-1], private=not values or table.personal), row
        )
    return select(dated, ~undated)


def select(dated: Dated, rows: pd.Series) -> Dated:
    return Dated(
        dated.table.keep(rows), dated.columns, dated.texts[rows], dated.start[rows], dated.step[rows]
    )


def _is_label(text: str) -> bool:
    return (
        names_a_total(text) or plain(text) in ("sum", "mean", "average", "平均") or text.endswith((":", "："))
    )


def _not_a_period(text: str, column: str, private: bool) -> str:
    if not text:
        other = (
            ' name a fuller column in `columns.date`, or set `undated = "skip"`'
            if private
            else " or remove the row"
        )
        return f"column {column!r} is empty. Fill it in,{other}."
    shown = "the cell" if private and not re.fullmatch(r"[\d/.-]{1,10}", text) else repr(text[:40])
    return f"{shown} in column {column!r} is not a date, week or month. Correct it in the file or with `corrections`."


def _period_texts(table: Table) -> tuple[tuple[str, ...], pd.Series]:
    """The column of periods, joined to those of years and days where it needs them."""
    year, day = table.find("year"), table.find("day")
    for header in _candidates(table):
        sample = table.cells[header][lambda cells: cells.ne("")].iloc[:200]
        weekly = bool(re.search(r"week|周", plain(header)))
        named = header == table.find("date") or rank(header, "date") is not None
        if _mostly_periods(
            _spelt_out(sample, weekly) if named else sample[~each(sample, is_number).astype(bool)],
            len(sample),
        ):
            return (header,), _spelt_out(table.cells[header], weekly)
        if year not in (None, header) and (named or each(sample, is_month_name).mean() > 0.5):
            columns = (str(year), header, *([day] if day and day != header and not weekly else []))
            parts = [table.cells[column].str.removesuffix(".0") for column in columns]
            if weekly:
                parts[1] = parts[1].str.replace(r"^\D*(\d+)\D*$", r"W\1", regex=True)
            texts = parts[0].str.cat(parts[1:], sep=" ").str.strip()
            if _mostly_periods(texts[sample.index], len(sample)):
                return columns, texts
    if year:
        return (year,), table.cells[year]
    months = re.findall(r"(?<!\d)((?:19|20)\d\d)[-_.年]?(0[1-9]|1[0-2]|[1-9](?=月))(?![-_.]?\d)", table.name)
    if len(months) == 1 and table.find("date") is None and (table.find("cases") or table.find("value")):
        return (), pd.Series("-".join(months[0]), table.cells.index, dtype="str")
    raise NoTableError(
        f"{table.name}, line {table.header_line}: no column holds dates, weeks or months. "
        "Name it in `columns.date`, and a column of years in `columns.year`."
    )


def _candidates(table: Table) -> list[str]:
    if table.source.columns.date:
        return [str(table.find("date"))]
    usable = [h for h in table.headers if not re.search(r"birth|dob|death|updat|export|出生|死亡", plain(h))]
    ranks = {h: rank(h, "date") for h in usable}
    named = sorted((h for h in usable if ranks[h] is not None), key=lambda h: ranks[h] or 0)
    if table.personal:  # a case's own date is more exact than its week
        named.sort(key=lambda header: not re.search("date|日期", plain(header)))
    return named + [h for h in usable if ranks[h] is None and rank(h, "year") is None and not is_personal(h)]


def _spelt_out(cells: pd.Series, weekly: bool) -> pd.Series:
    texts = each(cells.str.replace(TIME_OF_DAY, "", regex=True), from_serial).astype("str")
    return texts.str.replace(r"^(\d{4})[-/_. ]?(\d\d?)$", r"\1-W\2", regex=True) if weekly else texts


def _mostly_periods(texts: pd.Series, of: int) -> bool:
    return 2 * sum(any(parse_period(text, order) for order in ("dmy", "mdy")) for text in texts) >= max(of, 1)


def _best_reading(table: Table, texts: list[str], columns: tuple[str, ...]) -> Reading:
    source, words = table.source, " ".join(map(plain, columns))
    calendars = ["mmwr", "iso"] if re.search(r"\b(epi|mmwr|cdc)", words) else ["iso", "mmwr"]
    # Only one of the two calendars has a week 53 in most years.
    by_weeks = {
        weeks: {text: parse_period(text, source.date_order or "dmy", weeks) for text in texts}
        for weeks in ([source.weeks] if source.weeks else calendars)
    }
    weeks = min(by_weeks, key=lambda weeks: _failures(by_weeks[weeks]))
    reading = by_weeks[weeks]
    if not source.weeks and any(period and period.step == "week" for period in reading.values()):
        first, other = ("Monday", "mmwr") if weeks == "iso" else ("Sunday", "iso")
        table.note(f'weeks are read as {weeks.upper()} weeks, from {first}. If not, set `weeks = "{other}"`.')
    if source.date_order:
        return reading
    others = {order: {text: parse_period(text, order, weeks) for text in texts} for order in ("mdy", "ymd")}
    return _one_order(table, {"dmy": reading} | others, monthly=bool(re.search(r"month|月", words)))


def _one_order(table: Table, readings: dict[str, Reading], monthly: bool) -> Reading:
    fewest = min(map(_failures, readings.values()))
    valid: list[Reading] = []
    for order, reading in readings.items():
        if (
            _failures(reading) == fewest
            and reading not in valid
            and (order != "ymd" or not valid or _regular(reading))
        ):
            valid.append(reading)
    regular = [reading for reading in valid if _regular(reading)]
    if monthly:
        regular = [reading for reading in regular if _step_of(_dates(reading)) == "month"] or regular
    if len(valid) == 1 or len(regular) == 1:
        return (regular or valid)[0]
    example = next(text for text in valid[0] if valid[0][text] != valid[1][text])
    row = table.cells.apply(lambda cells: cells.str.startswith(example)).any(axis=1).idxmax()
    raise table.error(
        f'{example!r} could have the day or the month first. Set `date_order = "dmy"` or `date_order = "mdy"`.',
        row,
    )


def _failures(reading: Reading) -> int:
    return sum(period is None for period in reading.values())


def _dates(reading: Reading) -> list[date]:
    return sorted({period.start for period in reading.values() if period and period.step == "day"})


def _regular(reading: Reading) -> bool:
    """At least half of the days, weeks or months between the first date and the last are there."""
    dates = _dates(reading)
    return len(dates) > 1 and 2 * (len(dates) - 1) >= (dates[-1] - dates[0]).days / _DAYS_IN[_step_of(dates)]


def _step_of(dates: list[date]) -> str:
    """What each of a column's full dates stands for."""
    days = pd.DatetimeIndex(dates)
    gaps = np.diff([day.toordinal() for day in dates])
    ends = (days.is_month_start | days.is_month_end).all() and (len(dates) != 2 or gaps[0] > 1)
    if ends or (len(gaps) and gaps.min() >= 25 and days.to_period("M").is_unique and np.ptp(days.day) <= 5):
        months = np.diff(days.year * 12 + days.month)
        apart = np.gcd.reduce(months) if len(months) > 1 else 1
        return "year" if apart % 12 == 0 and apart else "quarter" if apart == 3 else "month"
    return "week" if len(gaps) and not (gaps % 7).any() else "day"


def _with_steps(table: Table, reading: Reading, words: str) -> Reading:
    dates, source = _dates(reading), table.source
    if not dates:
        return reading
    step = source.step or _step_of(dates)
    if not source.step and len(dates) < 3:
        step = "week" if re.search(r"week|周", words) else "month" if re.search(r"month|月", words) else step
    if table.personal and not source.step and step != "month":
        step = "day"  # a few cases may fall on the same weekday by chance
    back = 0
    if step == "week":
        ending = re.search(r"\bend", words) or (
            dates[0].weekday() == 5 and not re.search("start|begin", words)
        )
        back = 6 if (source.week_dates or ("end" if ending else "start")) == "end" else 0
        if not source.week_dates:
            which, other = ("last", "start") if back else ("first", "end")
            table.note(
                f'each date is read as the {which} day of a week. If not, set `week_dates = "{other}"`.'
            )

    def first_day(day: date) -> date:
        return (
            date.fromordinal(day.toordinal() - back)
            if step in ("day", "week")
            else pd.Period(day, step[0].upper()).start_time.date()
        )

    return {
        text: Period(first_day(p.start), step) if p and p.step == "day" else p for text, p in reading.items()
    }
