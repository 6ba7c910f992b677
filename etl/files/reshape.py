"""Turns what a table holds in its headers, periods or groups of columns, into columns of their own."""

import re
from dataclasses import replace

import pandas as pd

from etl.files.numbers import is_numeric
from etl.files.periods import from_serial, is_month_name, is_period, parse_period
from etl.files.table import Table
from etl.names import fold
from etl.vocabulary import has_role, names_a_total, rank

_MEASURE = re.compile(r"(?i)(?!cum|log|累计)(.+?)[ _:(（-]*((?<![a-z])(?:cases|deaths)|发病数|死亡数)[)）]?")
_YEAR = re.compile(r"\d{4}(年|\.0)?")


def reshape(table: Table) -> Table:
    return _stack_periods(_distinct_headers(_stack_groups(_split_headers(table))))


def _has(table: Table, role: str) -> bool:
    given = getattr(table.source, role, None) or getattr(table.source.columns, role)
    return bool(given) or any(rank(header, role) is not None for header in table.headers)


def _unnamed(table: Table) -> str | None:
    return next((role for role in ("disease", "region") if not _has(table, role)), None)


def _stacked(table: Table, parts: list[pd.DataFrame]) -> Table:
    cells = pd.concat(parts).fillna("")
    lines = table.lines[cells.index].reset_index(drop=True)
    return replace(table, cells=cells.reset_index(drop=True), lines=lines, stacked=True)


def _split_headers(table: Table) -> Table:
    """`Dengue cases` and `Dengue deaths` are read as a group `Dengue` over `cases` and `deaths`."""
    if table.source.kind != "cases" or _has(table, "cases"):
        return table
    parts = [None if has_role(header) else _MEASURE.fullmatch(header) for header in table.headers]
    groups = {part[1] for part in parts if part}
    if not groups or (len(groups) > 1 and not _unnamed(table)):
        return table
    pairs = (part.groups() if part else ("-", h) for part, h in zip(parts, table.headers, strict=True))
    above, headers = zip(*pairs, strict=True)
    return replace(table, cells=table.cells.set_axis(headers, axis=1), above=above)


def _stack_groups(table: Table) -> Table:
    """Years over months, or diseases or regions over cases and deaths."""
    pairs = list(zip(table.above, table.headers, strict=True))
    role: str | None = "year"
    names = [above for above, header in pairs if _YEAR.fullmatch(above) and is_month_name(header)]
    if not names and table.source.kind == "cases":
        role, names = _unnamed(table), [above for above, h in pairs if above and rank(h, "cases") == 0]
    if not (role and names):
        return table
    groups = pd.Series(table.above).replace("", None).ffill()
    shared = ~groups.isin(names) | pd.Series([_describes_row(table, header) for header in table.headers])
    parts = []
    for name in dict.fromkeys(names):
        part = replace(table, cells=table.cells.loc[:, (shared | groups.eq(name)).to_numpy()])
        parts.append(_distinct_headers(part).cells.assign(**{role: name}))
    return _stacked(table, parts)


def _describes_row(table: Table, header: str) -> bool:
    roles = "date", "year", "region", "disease", "population"
    return table.headers.count(header) == 1 and any(rank(header, role) is not None for role in roles)


def _distinct_headers(table: Table) -> Table:
    again = pd.Index(map(fold, table.headers)).duplicated()
    distinct = replace(table, cells=table.cells.loc[:, ~again])
    for name, column in table.cells.loc[:, again].items():
        header = distinct.named(str(name), "columns")
        if (has_role(header) or is_numeric(distinct, header)) and not column.equals(distinct.cells[header]):
            raise table.error(
                f"two columns are headed {header!r}. Rename one in the file or with `corrections`."
            )
    return distinct


def _stack_periods(table: Table) -> Table:
    role, periods = _period_headers(table)
    if not periods:
        return table
    first, last = (table.headers.index(periods[n]) for n in (0, -1))
    labels = []
    for n, header in enumerate(table.headers):
        if header in periods or names_a_total(header) or is_period(header):
            continue
        # Figures after the periods are the row's total, mean or change.
        if n < first or has_role(header) or not is_numeric(table, header):
            labels.append(header)
        elif n < last:
            raise table.error(f"{header!r} stands among periods but is not one. Correct it.")
    rows = table.cells[
        [header for header in labels if rank(header, "cases") is rank(header, "value") is None]
    ]
    parts = [rows.assign(**{role: header, "value": table.cells[header]}) for header in periods]
    return _stacked(table, [part[part["value"].ne("")] for part in parts])


def _period_headers(table: Table) -> tuple[str, list[str]]:
    """The column that these headers will become, and the headers."""
    headers, dates = table.headers, table.find("date")
    if dates and any(is_period(from_serial(cell)) for cell in table.cells[dates][:20]):
        return "", []  # beside a column of dates, headers such as 2010 or 201001 are codes of regions
    if dated := [h for h in headers if is_period(from_serial(h)) and not _YEAR.fullmatch(h)]:
        return "date", dated
    if len(months := [header for header in headers if is_month_name(header)]) >= 3:
        in_order = pd.Index([period.start for month in months if (period := parse_period(f"2000 {month}"))])
        if not (in_order.is_monotonic_increasing or in_order.is_monotonic_decreasing):
            raise table.error("the months run into a second year. Head each column with its year and month.")
        return "month", months
    if years := [header for header in headers if is_period(header)]:
        return "year", years
    numbered = [header for header in headers if re.fullmatch(r"0?[1-9]|1[0-2]", header)]
    return ("month", numbered) if not dates and len(numbered) == 12 else ("", [])
