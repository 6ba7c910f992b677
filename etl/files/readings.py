"""What one cell leaves open is decided from its whole column: the order, the calendar and the step."""

import re
from datetime import date, timedelta

import numpy as np
import pandas as pd

from etl.files.periods import Period, parse_period
from etl.files.table import Table

Reading = dict[str, Period | None]  # of each distinct text

_DAYS_IN = {"day": 1, "week": 7, "month": 30.4, "quarter": 91.3, "year": 365}
_SATURDAY = 5


def read_periods(table: Table, texts: pd.Series, words: str) -> Reading:
    """`words` are those of the column's header."""
    distinct, source = list(texts.unique()), table.source
    weeks = source.weeks or _calendar(table, distinct, words)
    orders = [source.date_order] if source.date_order else ["dmy", "mdy", "ymd"]
    readings = {order: {text: parse_period(text, order, weeks) for text in distinct} for order in orders}
    first, *others = _likeliest(readings, monthly=bool(re.search("month|月", words)))
    if others:
        example = next(text for text in distinct if first[text] != others[0][text])
        raise table.error(
            f"{example!r} could have the day or the month first. "
            'Set `date_order = "dmy"` or `date_order = "mdy"`.',
            texts.eq(example).idxmax(),
        )
    return _with_steps(table, first, words)


def _calendar(table: Table, texts: list[str], words: str) -> str:
    """In most years only one of the calendars has a week 53. Where that is no help, the header decides."""
    calendars = ["mmwr", "iso"] if re.search(r"\b(epi|mmwr|cdc)", words) else ["iso", "mmwr"]
    weekly = [text for text in texts if re.search("[wW周]", text)]
    read = {weeks: sum(bool(parse_period(text, weeks=weeks)) for text in weekly) for weeks in calendars}
    weeks = max(calendars, key=read.__getitem__)
    if read[weeks]:
        first, other = ("Monday", "mmwr") if weeks == "iso" else ("Sunday", "iso")
        table.note(f'weeks are read as {weeks.upper()} weeks, from {first}. If not, set `weeks = "{other}"`.')
    return weeks


def _likeliest(readings: dict[str, Reading], monthly: bool) -> list[Reading]:
    """Of the orders that read the most cells, the one that gives a regular series; else all of them."""
    read = {order: sum(map(bool, reading.values())) for order, reading in readings.items()}
    valid: list[Reading] = []
    for order, reading in readings.items():
        far_fetched = order == "ymd" and valid and not _regular(reading)  # 24/01/31 is rarely meant
        if read[order] == max(read.values()) and reading not in valid and not far_fetched:
            valid.append(reading)
    regular = [reading for reading in valid if _regular(reading)]
    by_month = [reading for reading in regular if monthly and _step_of(_dates(reading)) == "month"]
    return by_month or regular or valid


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
    at_edges = (days.is_month_start | days.is_month_end).all() and list(gaps) != [1]
    on_one_day = len(dates) > 1 and days.to_period("M").is_unique and np.ptp(days.day) <= 3
    if not (at_edges or on_one_day):
        return "week" if len(gaps) and not (gaps % 7).any() else "day"
    months_apart = np.gcd.reduce(np.diff(days.year * 12 + days.month)) if len(dates) > 2 else 1
    return "year" if months_apart % 12 == 0 else "quarter" if months_apart == 3 else "month"


def _with_steps(table: Table, reading: Reading, words: str) -> Reading:
    if not (dates := _dates(reading)):
        return reading
    step = table.source.step or _likely_step(dates, words, table.personal)
    before = timedelta(6 if step == "week" and _ends_week(table, dates[0], words) else 0)

    def covering(period: Period | None) -> Period | None:
        if period is None or period.step != "day":
            return period
        if step in ("day", "week"):
            return Period(period.start - before, step)
        return Period(pd.Period(period.start, step[0].upper()).start_time.date(), step)

    return {text: covering(period) for text, period in reading.items()}


def _likely_step(dates: list[date], words: str, personal: bool) -> str:
    step = _step_of(dates)
    if personal and len(dates) < 6 and step != "month":
        return "day"  # a few cases may share a weekday by chance
    if len(dates) < 3:
        return "week" if re.search("week|周", words) else "month" if re.search("month|月", words) else step
    return step


def _ends_week(table: Table, day: date, words: str) -> bool:
    if table.source.week_dates:
        return table.source.week_dates == "end"
    ends = bool(re.search(r"\bend", words)) or (day.weekday() == _SATURDAY and "start" not in words)
    which, other = ("last", "start") if ends else ("first", "end")
    table.note(f'each date is read as the {which} day of a week. If not, set `week_dates = "{other}"`.')
    return ends
