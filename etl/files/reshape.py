"""Turns what a table holds in its headers, periods or groups of columns, into columns of their own."""

import re
from dataclasses import replace

import pandas as pd

from etl.files.numbers import is_numeric
from etl.files.periods import from_serial, is_month_name, parse_period
from etl.files.table import Table
from etl.names import fold
from etl.vocabulary import has_role, names_a_total, rank

_MEASURE = re.compile(r"(?i)(.+?)[ _:(（-]*((?<![a-z])cases|(?<![a-z])deaths|发病数|死亡数)[)）]?")


def reshape(table: Table) -> Table:
    return _stack_periods(_distinct_headers(_stack_groups(_split_headers(table))))


def _has(table: Table, role: str) -> bool:
    settings = table.source
    given = getattr(settings, role, None) or getattr(settings.columns, role)
    return bool(given) or any(rank(header, role) is not None for header in table.headers)


def _split_headers(table: Table) -> Table:
    """`Dengue cases` and `Dengue deaths` are read as a group `Dengue` over `cases` and `deaths`."""
    parts = [None if has_role(header) else _MEASURE.fullmatch(header) for header in table.headers]
    if table.source.kind != "cases" or _has(table, "cases") or not any(parts):
        return table
    pairs = [
        part.groups() if part else ("-", header) for part, header in zip(parts, table.headers, strict=True)
    ]
    above, headers = zip(*pairs, strict=True)
    return replace(table, cells=table.cells.set_axis(headers, axis=1), above=above)


def _stack_groups(table: Table) -> Table:
    """Diseases or regions over repeated measures, or years over months."""
    headers = table.headers
    starts = [
        n for n, h in enumerate(headers) if table.above[n] and (rank(h, "cases") == 0 or is_month_name(h))
    ]
    if not starts or table.cells.empty:
        return table
    if all(re.fullmatch(r"\d{4}年?", table.above[n]) for n in starts):
        role = "year"
    else:
        role = next((role for role in ("disease", "region") if not _has(table, role)), "")
    if (
        not role
        or (table.source.kind != "cases"
        and role != "year")
        or (role != "year"
        and is_month_name(headers[starts[0]]))
    ):
        return table
    groups = pd.Series(table.above).replace("", None).ffill()
    # Groups count from their first measure; what stands left of that, or alone, describes the row.
    grouped = groups.isin([table.above[n] for n in starts]) & (groups.index >= starts[0])
    grouped &= pd.Series(
        [not any(rank(h, key) is not None for key in ("date", "region", "disease")) for h in headers]
    )
    parts = [
        _distinct_headers(
            replace(table, cells=table.cells.iloc[:, (~grouped | groups.eq(group)).to_numpy()])
        ).cells.assign(**{role: group})
        for group in groups[grouped].unique()
    ]
    lines = pd.concat([table.lines] * len(parts), ignore_index=True)
    return replace(table, cells=pd.concat(parts, ignore_index=True).fillna(""), lines=lines, stacked=True)


def _distinct_headers(table: Table) -> Table:
    again = pd.Index(map(fold, table.headers)).duplicated()
    distinct = replace(table, cells=table.cells.loc[:, ~again])
    for _, column in table.cells.loc[:, again].items():
        header = distinct.named(str(column.name), "columns")
        if (has_role(header) or is_numeric(distinct, header)) and not column.equals(distinct.cells[header]):
            raise table.error(
                f"two columns are headed {header!r}. Rename one, in the file or with `corrections`."
            )
    return distinct


def _stack_periods(table: Table) -> Table:
    role, periods = _period_headers(table)
    if not periods:
        return table
    first, last = (table.headers.index(periods[n]) for n in (0, -1))
    for header in table.headers[first:last]:
        if (
            header not in periods
            and not (names_a_total(header) or parse_period(header))
            and is_numeric(table, header)
        ):
            raise table.error(f"{header!r} stands among periods but is not one. Correct it.")
    labels = [header for header in table.headers if header not in periods]
    # What is left of a row's own figures, such as its total, must not pass for the values.
    labels = [h for h in labels if not (names_a_total(h) or rank(h, "cases") == 0 or rank(h, "value") == 0)]
    labels = [h for h in labels if has_role(h) or not is_numeric(table, h) or table.headers.index(h) < first]
    rows = table.cells[labels].rename(columns=lambda h: f"{h} (2)" if fold(h) == role else h)
    parts = [rows.assign(**{role: header, "value": table.cells[header]}) for header in periods]
    lines = pd.concat([table.lines] * len(parts), ignore_index=True)
    return replace(table, cells=pd.concat(parts, ignore_index=True), lines=lines, stacked=True)


def _period_headers(table: Table) -> tuple[str, list[str]]:
    headers = table.headers
    if dated := [h for h in headers if not re.fullmatch(r"\d{4}(年|\.0)?", h) and _is_period(h)]:
        dates = table.find("date")
        # Under a column of dates, headers such as 201001 are codes of regions.
        if dates is None or not any(map(_is_period, table.cells[dates][:20])):
            return "date", dated
    if len(months := [header for header in headers if is_month_name(header)]) >= 3:
        return "month", months
    parts = table.find("date")
    if parts is None or not any(map(_is_period, table.cells[parts][:20])):
        if years := [header for header in headers if parse_period(header)]:
            return "year", years
        numbered = [header for header in headers if re.fullmatch(r"0?[1-9]|1[0-2]", header)]
        if parts is None and len(numbered) == 12:
            return "month", numbered
    return "", []


def _is_period(text: str) -> bool:
    return any(
        parse_period(from_serial(text), order, "mmwr") or parse_period(text, order)
        for order in ("dmy", "mdy")
    )
