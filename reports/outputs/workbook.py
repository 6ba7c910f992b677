"""A bulletin's tables as a workbook, in its audience's language."""

import io
from collections.abc import Callable
from datetime import date, datetime
from typing import Any, NamedTuple

import pandas as pd
import xlsxwriter

from forecasting.alerts.levels import Level
from reports.outputs.tables import Tables
from reports.wording.language import Words
from reports.wording.naming import Naming

FIRST_ROW = 2  # of the headers, below the title


class Column(NamedTuple):
    header: str
    pattern: str = "#,##0"
    text: Callable[[Any], str] | None = None  # of a column that holds no numbers


def workbook(tables: Tables, naming: Naming, title: str, made: date) -> bytes:
    """The same tables give the same bytes."""
    file, titles = io.BytesIO(), _titles(naming.words)
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        book.set_properties({"title": title, "created": datetime(made.year, made.month, made.day)})
        for name, rows in tables.items():
            if len(rows):
                columns = _columns(naming, name)
                filled = {key: columns[key] for key in rows if key == "region" or rows[key].notna().any()}
                _write_sheet(
                    book, titles[name], title, rows.astype({"region": "str"}).fillna({"region": ""}), filled
                )
    return file.getvalue()


def _write_sheet(
    book: xlsxwriter.Workbook, name: str, title: str, rows: pd.DataFrame, columns: dict[str, Column]
) -> None:
    sheet = book.add_worksheet(name)
    header = book.add_format({"bold": True, "text_wrap": True, "valign": "top", "bottom": 1})
    sheet.write_string(0, 0, title, book.add_format({"bold": True}))
    for at, (key, column) in enumerate(columns.items()):
        style, values = book.add_format({"num_format": column.pattern}), rows[key].dropna()
        width = max(map(len, [*column.header.split(), "2000-01-01"]))
        sheet.write_string(FIRST_ROW, at, column.header, header)
        for row, value in zip(values.index + FIRST_ROW + 1, values, strict=True):
            if column.text:  # `write` would take a name for a formula or a link
                sheet.write_string(row, at, text := column.text(value))
                width = max(width, len(text))
            elif isinstance(value, pd.Period):
                sheet.write_datetime(row, at, value.start_time, style)
            else:
                sheet.write_number(row, at, value, style)
        sheet.set_column(at, at, min(width + 4, 70))
    sheet.freeze_panes(FIRST_ROW + 1, 0)
    sheet.autofilter(FIRST_ROW, 0, FIRST_ROW + len(rows), len(columns) - 1)


def _titles(words: Words) -> dict[str, str]:
    return {
        "this_month": words.say("This month"),
        "forecasts": words.say("Forecasts"),
        "spans": words.say("Seasons and sums"),
        "peaks": words.say("Month of the peak"),
        "nowcasts": words.say("Once reports are in"),
        "late_reports": words.say("Late reports"),
        "small_counts": words.say("Small counts together"),
        "small_count_alerts": words.say("Alerts in small counts"),
    }


def _columns(naming: Naming, table: str) -> dict[str, Column]:
    words, say = naming.words, naming.words.say
    everywhere = naming.place or say("All places")
    statuses = {
        "reported": "",
        "late": say("Late"),
        "masked": say("Leaves out small counts"),
        "incomplete": say("Incomplete"),
        "not_reported": say("Perhaps not reported"),
    }
    spans = {f"next_{n}_months": say("Next {n} months", n=n) for n in (3, 6, 12)}
    spans |= {"calendar_year": say("Calendar year"), "season": say("Season")}
    cautions = {
        "outrun": say("Do not plan by this: the last two forecasts were far too low."),
        "too_low": say("The last forecast was far too low, so this one may be too."),
        "too_high": say("The last forecast was far too high, so this one may be too."),
    }
    return {
        "disease": Column(say("Disease"), text=naming.disease),
        "region": Column(say("Place"), text=lambda name: words.name(name) if name else everywhere),
        "month": Column(say("First month") if table == "spans" else say("Month"), "yyyy-mm"),
        "cases": Column(say("Cases")),
        "deaths": Column(say("Deaths")),
        "rate": Column(say("Per 100,000"), "#,##0.00"),
        "usual_low": Column(say("Usual range, from")),
        "usual_high": Column(say("Usual range, to")),
        "level": Column(say("Level"), text=lambda label: naming.level(Level.of(label))),
        "reason": Column(say("Reason"), text=str),
        "chance_next": Column(say("Chance of an alert within three months"), "0%"),
        "status": Column(say("Note"), text=statuses.__getitem__),
        "summed": Column(
            say("Counted in the totals"), text=lambda summed: say("Yes") if summed else say("No")
        ),
        "median": Column(say("Expected")),
        "lower80": Column(say("Likely range, from")),
        "upper80": Column(say("Likely range, to (9 times in 10 at most)")),
        "caution": Column(say("Note"), text=cautions.__getitem__),
        "span": Column(say("Period"), text=spans.__getitem__),
        "last_month": Column(say("Last month of the period"), "yyyy-mm"),
        "year_before": Column(say("A year before")),
        "chance": Column(say("Chance"), "0%"),
    }
