"""The periods as read, against the file's other dates and against their own order."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from etl.checks.disagreements import Disagreement, differences, monthly
from etl.files.dating import Dated, date_rows, periods_of
from etl.files.intervals import number_in_year
from etl.files.layout import Layout, free_headers
from etl.files.profile import spelt_out
from etl.files.questions import Answer
from etl.files.records import case_rows
from etl.files.settings import Lines
from etl.months import ONE_DAY, as_days, last_day
from etl.vocabulary import mentions, rank

_NEAR = 7 * ONE_DAY
_HALF_A_YEAR = 180 * ONE_DAY
_ONE_COLUMN = {"columns.year": "", "columns.day": "", "columns.end": "", "columns.reported": ""}


def other_dates(layout: Layout) -> Iterator[Disagreement]:
    """Columns that date most rows as the reading does should date all of them so."""
    dated, table = layout.dated, layout.table
    if not layout.values or table.stacked or table.column("reported"):
        return
    last = last_day(pd.DataFrame({"start": dated.start, "step": dated.step}))
    for header, lines in _other_datings(dated):
        rival = date_rows(
            replace(table, source=table.source.having(lines).model_copy(update={"since": None}))
        )
        # By how much its first day lies outside the period as read.
        off = (rival.start - last).clip(lower=0 * ONE_DAY) + (rival.start - dated.start).clip(
            upper=0 * ONE_DAY
        )
        numbered = "columns.year" in lines and bool(lines["columns.year"])
        if not (off.abs() <= _NEAR).mean() > 0.5 or rival.step.isin(["year", "quarter"]).any():
            continue
        if numbered:  # a week's number fits its dates only roughly, and its year may be the neighbouring one
            around_new_year = dated.start.dt.month.isin([1, 12]) & (
                (off.abs() - 365 * ONE_DAY).abs() <= 2 * _NEAR
            )
            off = off.mask((off.abs() <= _NEAR) | around_new_year, 0 * ONE_DAY)
        elif not _names_the_period(header):  # such as the day of publication, some days later
            off = off.mask((off - off.median()).abs() <= _NEAR, 0 * ONE_DAY)
        if (wrong := off.fillna(0 * ONE_DAY).ne(0 * ONE_DAY)).any():
            moved = rival.start if not mentions(header, "end") else rival.start - (last - dated.start)
            row = wrong.idxmax()
            answers = [
                Answer({"ignore": [*table.source.ignore, header]}, f"{header!r} is about something else")
            ]
            if not numbered:
                ends = {"week_dates": "end"} if mentions(header, "end") else {}
                answers.insert(
                    0, Answer({**_ONE_COLUMN, "columns.date": header, **ends}, f"{header!r} is right")
                )
            yield Disagreement(
                f"dates {header}",
                f"{table.name}, line {table.lines[row]}: {dated.texts[row]!r} is read as from "
                f"{dated.start[row]:%Y-%m-%d}, but column {header!r} says {rival.texts[row]!r}. "
                f"{wrong.sum():,} row(s) disagree so.",
                _moved(layout, dated.start.mask(wrong, moved)),
                answers,
                "these rows are rightly read",
                f"by {header!r}",
            )


def _names_the_period(header: str) -> bool:
    return mentions(header, "start") or mentions(header, "end") or mentions(header, "week")


def _other_datings(dated: Dated) -> Iterator[tuple[str, Lines]]:
    table, free = dated.table, free_headers(dated)
    years = [
        header for header in (table.column("year"), *free) if header and rank(header, "year") is not None
    ]
    for header in free:
        if rank(header, "date") is None or mentions(header, "report") or mentions(header, "other_date"):
            continue
        if table.profile[header].holds == "periods":
            for order in table.source.date_order or "dmy", "mdy", "dmy":
                lines = {**_ONE_COLUMN, "columns.date": header, "step": "day", "date_order": order}
                if (
                    periods_of(spelt_out(table.cells[header]), table.source.having(lines))[0].notna().mean()
                    > 0.9
                ):
                    yield header, lines
                    break
        elif years and mentions(header, "week") and table.profile[header].holds == "counts":
            yield header, {**_ONE_COLUMN, "columns.date": header, "columns.year": years[0], "step": "week"}


def swapped_dates(layout: Layout) -> Iterator[Disagreement]:
    """A spreadsheet takes 05/03 for 3 May, and leaves 25/03 alone. Only days up to the 12th can be hit."""
    dated, table = layout.dated, layout.table
    if (
        len(dated.columns) != 1
        or table.source.swapped is not None
        or not dated.step.isin(["day", "week"]).all()
    ):
        return
    as_written = table.source.model_copy(update={"step": None})
    days = periods_of(texts := table.profile[dated.columns[0]].dates, as_written)[0]
    texts, days = texts[days.notna()], days.dropna()
    others = periods_of(texts, as_written.model_copy(update={"swapped": True}))[0]
    sure, hit = days.dt.day > 12, others != days
    if not (sure.any() and hit.any()):
        return
    spelling = texts.str.match(r"\d{4}")
    respelt = not spelling[sure].any()  # what the spreadsheet took for a date, it wrote in its own way
    first, last = days[sure].min() - 31 * ONE_DAY, days[sure].max() + 31 * ONE_DAY
    strays = (~days.between(first, last)).sum() >= 3 * (1 + (~others.between(first, last)).sum())
    disordered = _reversals(days) >= 3 * (1 + _reversals(others))
    if respelt or disordered or (strays and sure.mean() > 0.3 and _reversals(days) > 0):
        rival = date_rows(replace(table, source=table.source.having({"swapped": True})))
        yield Disagreement(
            "swapped",
            f"{table.name}: a spreadsheet seems to have swapped day and month in {dated.columns[0]!r}, "
            f"so that {days[hit].iloc[0]:%d %B %Y} stands for {others[hit].iloc[0]:%d %B %Y}.",
            _moved(layout, rival.start),
            [Answer({"swapped": True}, "they are to be swapped back")],
            "these dates are right",
            "if swapped back",
        )


def _reversals(days: pd.Series) -> int:
    """How often the dates go against their usual order."""
    steps = days.diff().dropna()
    return int(min((steps < 0 * ONE_DAY).sum(), (steps > 0 * ONE_DAY).sum()))


def second_year(layout: Layout) -> Iterator[Disagreement]:
    """Weeks 40 to 52 and then 1 to 20 under one year are a season, which runs into a second."""
    dated, table, header = layout.dated, layout.table, layout.table.column("date")
    source = table.source
    if source.year_starts or not header or not (table.column("year") or source.year or source.dated_by):
        return
    rows = pd.DataFrame({"start": dated.start, "text": dated.texts}).drop_duplicates("text")
    rows["year"] = rows["text"].str.extract(r"^(\d{4})", expand=False)
    steps = rows.groupby("year")["start"].diff()
    wraps = steps < -_HALF_A_YEAR
    opening = rows.groupby("year")["start"].transform("first")
    if not wraps.any() or (steps < 0 * ONE_DAY).sum() > wraps.sum() or not layout.values:
        return
    later = wraps.groupby(rows["year"]).cummax()
    if (rows["start"] >= opening)[later].any():
        return
    first_row = rows.index[rows["year"].eq(rows["year"][wraps].iloc[-1])][0]
    if np.isnan(number := number_in_year(re.sub(r"\.0$", "", table.cells[header][first_row]))):
        return
    lines = {"year_starts": int(number)}
    yield Disagreement(
        "second year",
        f"{table.name}, line {table.lines[wraps.idxmax()]}: the periods run into a second year.",
        _moved(layout, date_rows(replace(table, source=source.having(lines))).start),
        [
            Answer(lines, "a season or fiscal year is named by the year in which it starts"),
            Answer(lines | {"year_named_by": "end"}, "it is named by the year in which it ends"),
        ],
        "they are all of one calendar year",
        "as a season",
    )


def _moved(layout: Layout, start: pd.Series) -> pd.DataFrame:
    """The monthly counts that differ if the rows start so."""
    rows = case_rows(layout)
    other = rows.assign(start=start.reindex(rows.index).to_numpy()).dropna(subset="start")
    return differences(*(monthly(as_days(own, own["step"].ne("month"))) for own in (rows, other)))
