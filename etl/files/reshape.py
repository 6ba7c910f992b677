"""Turns what a table holds in its headers, periods or groups of columns, into columns of their own."""

import re
from dataclasses import replace
from itertools import compress, pairwise, product
from typing import Any

import pandas as pd

from etl.files.figures import is_numeric
from etl.files.periods import (
    from_serial,
    is_month_name,
    is_part_of_year,
    is_period,
    is_week_name,
)
from etl.files.questions import Answer
from etl.files.settings import FIELD
from etl.files.table import NoTableError, Table
from etl.groups import is_total, sex_names
from etl.vocabulary import has_role, is_cumulative, means, mentions, rank
from forecasting.data.ages import ages_in
from forecasting.data.names import UNKNOWN, fold, names_a_total, plain
from forecasting.data.reports import MEASURES

_YEAR = re.compile(r"\d{4}(年|\.0)?")
_YEAR_AND_WEEK = r"(19|20)\d\d[-/_. ]?[1-5]\d"
_UNGROUPED = "-"
_GROUPS = "age", "sex"
_FEW_NAMESAKES = 20  # columns for each


Cells = dict[str, Any]  # by header, a text for every row or a column


def reshape(table: Table) -> Table:
    across = table.source.across
    if table.source.header_pattern:
        return _stack_matches(_distinct_headers(table))
    if across == "period":
        table = with_periods_split(table)
        role, groups = period_groups(table)
        table = _distinct_headers(_stack_groups(table, role, groups))
        return table if groups and table.counted else _stack_periods(table)
    if across in ("region", "disease") and table.source.kind == "cases":
        table = split_headers(table)
        table = _stack_groups(table, str(across), series_groups(table))
    return _distinct_headers(table)


def fields_in(header: str, pattern: str) -> dict[str, str] | None:
    """What a header has in the place of each of the pattern's fields."""
    pieces = re.split(FIELD, pattern)
    for field in ".+", ".+?":  # the period may come first or last, and have the separator in it
        parts = (f"(?P<{piece}>{field})" if n % 2 else re.escape(piece) for n, piece in enumerate(pieces))
        if not (match := re.fullmatch("".join(parts), header, re.IGNORECASE)):
            break
        if all(_fits(role, text) for role, text in match.groupdict().items()):
            return match.groupdict()
    return None


def _fits(role: str, text: str) -> bool:
    if role == "date":
        return is_period(text) or is_part_of_year(text)
    if role in _GROUPS:
        read = ages_in(text) if role == "age" else sex_names([text])[text] != UNKNOWN
        return bool(read) or is_total(text) or means(text, "unknown")
    return True


def _stack_matches(table: Table) -> Table:
    """Of several patterns for places, each one's own words name its disease or variable."""
    source = table.source
    matched: dict[str, dict[str, str]] = {}
    subject = "disease" if source.kind == "cases" else "variable"
    patterned = {field for pattern in source.header_pattern or () for field in re.findall(FIELD, pattern)}
    taken = {fold(header) for headers in source.columns.chosen().values() for header in headers}
    for header, pattern in product(table.headers, source.header_pattern or ()):
        if (
            fold(header) not in taken
            and header not in source.ignore
            and (fields := fields_in(header, pattern))
        ):
            words = re.sub(FIELD, "", pattern).strip(" ,_-:")
            unnamed = not (getattr(source, subject) or getattr(source.columns, subject) or subject in fields)
            named = words and not (means(words, "cases") or any(mentions(words, one) for one in _GROUPS))
            matched.setdefault(header, fields | ({subject: words} if unnamed and named else {}))
    if patterned.intersection(_GROUPS):  # a group that the source has given up keeps a column of marks
        matched = {header: fields for header, fields in matched.items() if is_numeric(table, header)}
    if not matched:
        raise NoTableError(str(table.error("no header fits `header_pattern`. Correct it.")))
    by_words = {plain(header): header for header in table.headers}
    flags = {header: flag for header in matched if (flag := by_words.get(f"{plain(header)} flag"))}
    others = [h for h in table.headers if h not in matched and h not in flags.values()]
    # Other figures in a row belong to no one of the series in it.
    taken |= set(map(fold, (*source.sum_over, *source.where, *source.exclude)))
    labels = [h for h in others if fold(h) in taken or not is_numeric(table, h) or _dates_rows(table, h)]
    made = {"value", *(role for fields in matched.values() for role in fields), *(["flag"] if flags else [])}
    parts = [
        fields
        | _beside(table, fields)
        | {"value": table.cells[h]}
        | ({"flag": table.cells[flags[h]]} if h in flags else {})
        for h, fields in matched.items()
        if h not in flags.values()
    ]
    if groups := made.intersection(_GROUPS):
        figures = [h for h in others if any(fold(h) == fold(one) for one in _figure_headers(table))]
        # A row that holds one series keeps its codes and its drivers.
        kept = others if patterned == groups else labels
        labels = [header for header in kept if header not in figures]
        parts = _with_totals(table, parts, groups, figures)
    return _stacked(
        table, [table.cells[labels].assign(**part) for part in parts], {role: role for role in made}
    )


def _figure_headers(table: Table) -> list[str]:
    chosen = table.source.columns.chosen()
    return [header for role in (*MEASURES, "population") for header in chosen.get(role, ())]


def _beside(table: Table, fields: dict[str, str]) -> Cells:
    """The columns that go with one of cases, where a setting such as `deaths_{age}` has its fields."""
    patterns = [header for header in _figure_headers(table) if re.search(FIELD, header)]
    own = {one: re.sub(FIELD, lambda field: fields.get(field[1], field[0]), one) for one in patterns}
    return {
        one: table.cells[table.named(header, "columns")] for one, header in own.items() if table.has(header)
    }


def _with_totals(table: Table, parts: list[Cells], groups: set[str], figures: list[str]) -> list[Cells]:
    """A row's other `figures` are of all its ages and sexes, and so go with its total."""
    everyone: Cells = dict.fromkeys(groups, "Total")
    parts = [everyone | part for part in parts]
    if not figures:
        return parts
    totals = [part for part in parts if all(is_total(str(part[role])) for role in groups)]
    cases = [table.cells[h] for h in figures if fold(h) == fold(table.source.columns.cases or "")]
    shared = {role: parts[0][role] for role in ("region", "disease", "date") if role in parts[0]}
    if any(part.get(role) != name for part in parts for role, name in shared.items()):
        raise table.error(f"column {figures[0]!r} belongs to no one of its row's series. Leave it out.")
    if not totals:
        parts.append(total := everyone | shared | {"value": cases[0] if cases else "NA"})
        totals = [total]
    totals[0].update({header: table.cells[header] for header in figures})
    return parts


def _dates_rows(table: Table, header: str) -> bool:
    known = any(rank(header, role) is not None for role in ("date", "year", "day", "region"))
    return known or all(map(_YEAR.fullmatch, table.profile[header].commonest.index))


def split_headers(table: Table) -> Table:
    """`Dengue cases` and `Dengue deaths` are read as a group `Dengue` over `cases` and `deaths`."""
    if series_groups(table):
        return table
    parts = [name_and_measure(header) for header in table.headers]
    if not any(parts):
        # With `cases dengue` alone, the first word may as well be part of the name.
        parts = [name_and_measure(header, measure_first=True) for header in table.headers]
        if len({means(part[1], "cases") for part in parts if part}) < 2:
            return table
    pairs = (part or (_UNGROUPED, header) for part, header in zip(parts, table.headers, strict=True))
    above, headers = zip(*pairs, strict=True)
    return replace(table, cells=table.cells.set_axis(headers, axis=1), above=above)


def with_periods_split(table: Table) -> Table:
    """For headers such as `Jan 2024 cases`."""
    split = split_headers(table) if table.source.kind == "cases" else table
    return split if period_groups(split)[1] else table


def name_and_measure(header: str, measure_first: bool = False) -> tuple[str, str] | None:
    if has_role(header) or is_cumulative(header) or header.lower().startswith("log"):
        return None
    for cut in re.finditer(r"[ _:(（-]+|(?<=[\u3040-\u9fff])", header[:100]):
        name, measure = header[: cut.start()], header[cut.end() :].rstrip(")）")
        if measure_first:
            name, measure = re.sub(r"^(de|por|of) ", "", measure), name
        if name and (means(measure, "cases") or means(measure, "deaths")):
            return name, measure
    return None


def series_groups(table: Table) -> list[str]:
    """The names that stand over columns of cases."""
    chosen = fold(table.source.columns.cases or "")
    pairs = zip(table.above, table.headers, strict=True)
    return [
        above
        for above, header in pairs
        if above not in ("", _UNGROUPED) and (fold(header) == chosen or rank(header, "cases") == 0)
    ]


def period_groups(table: Table) -> tuple[str, list[str]]:
    """Years over months or weeks, or periods over cases and deaths; and the column that they will become."""
    pairs = zip(table.above, table.headers, strict=True)
    if years := [above for above, header in pairs if _YEAR.fullmatch(above) and is_part_of_year(header)]:
        return "year", years
    groups = series_groups(table) if table.source.kind == "cases" else []
    if groups and all(map(_YEAR.fullmatch, groups)):
        return "year", groups if len(groups) > 1 else []
    return "date", [one for one in groups if is_period(from_serial(one)) or is_part_of_year(one)]


def period_headers(table: Table) -> tuple[str, list[str]]:
    """The role of the column that these headers will become, and the headers."""
    headers = table.headers
    if dated := [h for h in headers if is_period(from_serial(h)) and not _YEAR.fullmatch(h)]:
        # Beside 202412, 202413 is a week too, or a slip; never a total that could be passed over.
        return "date", [h for h in headers if h in dated or re.fullmatch(_YEAR_AND_WEEK, h)]
    for is_named in is_month_name, is_week_name:
        if len(named := [header for header in headers if is_named(header)]) >= (1 if table.stacked else 3):
            return "date", named
    if years := [header for header in headers if is_period(header)]:
        return "year", years
    numbered = [header for header in headers if re.fullmatch(r"0?[1-9]|[1-4]\d|5[0-3]", header)]
    in_order = list(map(int, numbered)) == list(range(1, len(numbered) + 1))
    return "date", numbered if in_order else []


def _stacked(table: Table, parts: list[pd.DataFrame], made: dict[str, str]) -> Table:
    cells = pd.concat(parts).fillna("")
    lines = table.lines[cells.index].reset_index(drop=True)
    above = ("",) * cells.shape[1]
    return replace(
        table, cells=cells.reset_index(drop=True), lines=lines, above=above, made=table.made | made
    )


def _stack_groups(table: Table, role: str, names: list[str]) -> Table:
    if not names:
        return table
    groups = pd.Series(table.above).replace("", None).ffill()
    shared = ~groups.isin(names) | pd.Series([_describes_row(table, header) for header in table.headers])
    # A group that is no period, such as the year's total, would clash with each of the others.
    own = {header for header, group in zip(table.headers, groups, strict=True) if group in names}
    shared &= pd.Series([h not in own or _describes_row(table, h) for h in table.headers])
    parts = []
    for name in dict.fromkeys(names):
        part = replace(table, cells=table.cells.loc[:, (shared | groups.eq(name)).to_numpy()])
        parts.append(_distinct_headers(part).cells.assign(**{role: name}))
    return _stacked(table, parts, {role: role})


def _describes_row(table: Table, header: str) -> bool:
    roles = "date", "year", "region", "disease", "population"
    return table.headers.count(header) == 1 and any(rank(header, role) is not None for role in roles)


def _distinct_headers(table: Table) -> Table:
    again = pd.Index(map(fold, table.headers)).duplicated()
    if not again.any():
        return table
    namesakes = table.cells.columns[again]
    flags = {h for h in namesakes[namesakes.duplicated()] if not (has_role(h) or is_period(h))}
    flags -= {header for header, beside in pairwise(table.headers) if header == beside}
    if flags and table.source.kind not in ("cases", "population"):
        table.note(f"the columns headed {min(flags)!r} are taken for flags, and left out.")
        kept = ~table.cells.columns.isin(flags)
        above = tuple(compress(table.above, kept))
        return _distinct_headers(replace(table, cells=table.cells.loc[:, kept], above=above))
    if _FEW_NAMESAKES * len(namesakes) < len(table.headers) and not any(
        has_role(h) or is_period(h) for h in namesakes
    ):
        # Among many places, two may have one name.
        turns = pd.Series(table.headers).groupby(list(map(fold, table.headers))).cumcount()
        headers = [f"{h} ({turn + 1})" if turn else h for h, turn in zip(table.headers, turns, strict=True)]
        table.note(f"columns that repeat a header are numbered, as in {headers[again.argmax()]!r}.")
        return replace(table, cells=table.cells.set_axis(headers, axis=1))
    above = tuple(group for group, repeats in zip(table.above, again, strict=False) if not repeats)
    distinct = replace(table, cells=table.cells.loc[:, ~again], above=above)
    for name, column in table.cells.loc[:, again].items():
        header = distinct.named(str(name), "columns")
        if (has_role(header) or is_numeric(distinct, header)) and not column.equals(distinct.cells[header]):
            raise table.error(
                f"two columns are headed {header!r}. Rename one in the file or with `corrections`."
            )
    return distinct


def _stack_periods(table: Table) -> Table:
    role, periods = period_headers(table)
    ignored = set(map(fold, table.source.ignore))
    if not (periods := [header for header in periods if fold(header) not in ignored]):
        raise NoTableError(str(table.error("no header is a period. Correct `across`.")))
    first, last = (table.headers.index(periods[n]) for n in (0, -1))
    labels = []
    for n, header in enumerate(table.headers):
        if header in periods or names_a_total(header) or is_period(header):
            continue
        # Figures after the periods are the row's total, mean or change.
        if n < first or has_role(header) or not is_numeric(table, header):
            labels.append(header)
        elif n < last and fold(header) not in ignored:
            further = [*table.source.ignore, *table.headers[n : last + 1]]
            answer = Answer({"ignore": further}, "it and the columns after it only sum up those before")
            raise table.question(
                f"{header!r} stands among periods but is not one.", [answer], None, "Or correct it."
            )
    rows = table.cells[[h for h in labels if rank(h, "cases") is None and rank(h, "value") is None]]
    # A word such as `SE` stays, since it hints at the calendar of weeks.
    spelt = {header: re.sub(r"(?i)^s(?=\d\d?$)", "W", header) for header in periods}
    parts = [rows.assign(**{role: spelt[header], "value": table.cells[header]}) for header in periods]
    if "" not in table.source.zero:
        parts = [part[part["value"].ne("")] for part in parts]
    totals = [header for header in table.headers if names_a_total(header)]
    stated = table.cells[totals[0]].set_axis(table.lines) if len(totals) == 1 and not table.stacked else None
    return replace(_stacked(table, parts, {role: role, "value": "value"}), stated=stated)
