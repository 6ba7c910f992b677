"""What to do with several rows for one series and period, from the columns in which they differ."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from etl.files.layout import Layout, free_headers, unnamed_roles
from etl.files.questions import Answer, QuestionError
from etl.files.records import RepeatedRowsError
from etl.files.table import Table
from etl.propose.groups import as_groups, overlaps
from etl.propose.labels import names_by_values
from etl.propose.proposal import MOST_OFFERED
from etl.vocabulary import has_role, is_code, is_personal, kind_of, mentions, names_stations, rank
from forecasting.data.ages import ages_in, overlapping
from forecasting.data.hierarchy import WHOLE
from forecasting.data.names import listed, names_a_total
from forecasting.data.reports import BESIDE_CASES

_VALUES_SEARCHED = 10_000


def about_repeats(error: RepeatedRowsError) -> QuestionError:
    layout = error.layout
    table, cases = layout.table, layout.table.source.kind == "cases"
    dimensions = _dimensions(layout, error.groups)
    answers = []
    totals = any(_has_total(table, header) for header in (*dimensions, *table.naming))
    if cases and layout.dated.step.eq("day").all() and not layout.across and not totals:
        lines = {"line_list": True, "columns.cases": layout.values[0]}
        answers.append(Answer(lines, "each row is a report of further cases, and other days had none"))
    if not dimensions:
        answers += [
            Answer({"repeats": "add"}, "such rows add up")
            if cases
            else Answer({"repeats": "average"}, "their mean holds"),
            Answer({"repeats": "last"}, "the last of such rows holds"),
        ]
        return QuestionError(
            str(error), answers, "Or remove or correct one, in the file or with `corrections`."
        )
    evident = (answer for header in dimensions for answer in _evident(layout, header, dimensions))
    header = min(
        dimensions, key=lambda one: (not _has_total(table, one), _is_group(one), -table.profile[one].size)
    )
    answers = [*_choices(layout, header, dimensions), *answers]
    if first := next(evident, None):
        answers = [replace(first, evident=True), *(one for one in answers if one.lines != first.lines)]
    values = table.profile[header].commonest.index
    shown = "" if table.personal else f" ({listed(map(repr, values), 4)})"
    others = f", and in {listed(repr(one) for one in dimensions if one != header)}" if dimensions[1:] else ""
    return QuestionError(
        f"{error} Such rows differ in column {header!r}{shown}{others}.",
        answers,
        "Or choose any other rows with `where` or `exclude`.",
    )


def _dimensions(layout: Layout, groups: pd.Series) -> list[str]:
    """The fewest columns that tell the rows of each group apart. Figures do so only by chance."""
    table, profile = layout.table, layout.table.profile
    rows = table.cells.index.get_indexer(groups.index)
    largest = groups.value_counts().max()

    def may_be(header: str) -> bool:
        column, wide = profile[header], layout.across == "variable"
        if (column.is_key and len(table.cells) > 2 * largest) or header in (
            *map(table.column, BESIDE_CASES),
            table.column("population"),
            table.column("flag"),
        ):
            return False
        if header in layout.values and not (wide and kind_of(header) == "other"):
            return False
        named = is_code(header) or is_personal(header) or mentions(header, "hour")
        few = column.size <= 1.5 * largest and 2 * column.size < len(table.cells)
        return column.holds in ("text", "periods") or (column.holds == "counts" and (named or few))

    def repeats(headers: list[str]) -> int:
        parts = profile.groups(headers)[rows]
        return int(pd.Series(groups.to_numpy() * (parts.max() + 1) + parts).duplicated().sum())

    candidates = [h for h in free_headers(layout.dated) if may_be(h)]
    candidates += [header for header in table.source.where if profile[table.named(header, "where")].size > 1]
    chosen: list[str] = []
    left = repeats(chosen)
    for pool in [h for h in candidates if profile[h].holds == "text" and not is_code(h)], candidates:
        while left and pool:
            best = min(
                pool,
                key=lambda h: (repeats([*chosen, h]), not (has_role(h) or is_personal(h)), profile[h].size),
            )
            if (fewer := repeats([*chosen, best])) > WHOLE * left:
                break
            chosen, left = [*chosen, best], fewer
    for header in chosen[:-1]:
        if repeats(others := [one for one in chosen if one != header]) <= left:
            chosen = others
    return chosen


def _evident(layout: Layout, header: str, dimensions: list[str]) -> Iterator[Answer]:
    table, column = layout.table, layout.table.profile[header]
    values, unnamed = list(column.commonest.index), _open_roles(layout)
    measures = [value for value in values if rank(value, "cases") is not None]
    if (
        table.source.kind == "cases"
        and len(measures) == 1
        and any(rank(v, "deaths") is not None for v in values)
    ):
        yield _keeping(table, header, measures[0])
    # Beside a column with a total, the other columns may be headings of that one's values.
    if (role := names_by_values(table, header)) in unnamed and not any(
        _has_total(table, h) for h in dimensions if h != header
    ):
        yield Answer({f"columns.{role}": header}, f"{header!r} names the {role}s")
    if (grouping := as_groups(table, header)) and not overlaps(layout.dated, header):
        yield grouping
    if (_is_group(header) and not table.personal) or (is_personal(header) and table.counted):
        if total := _total(layout, header):
            yield _keeping(table, header, total)
        elif table.source.kind in ("cases", "population") and _are_apart(layout, header):
            yield _adding(table, [header])
    if _is_time_of_day(table, header) and table.source.kind not in ("cases", "population"):
        yield _adding(table, [header])
    places = mentions(header, "place") and not (mentions(header, "level") or table.personal)
    if "region" in unnamed and places and dimensions == [header] and column.holds == "text":
        yield Answer({"columns.region": header}, f"{header!r} names the regions")
    fixed = any(getattr(table.source, role) for role in ("region", "disease", "variable"))
    stub = "value" in table.made and len(dimensions) == len(unnamed) == 1 and not has_role(header)
    if stub and (fixed or header.startswith("column ")):
        yield Answer({f"columns.{unnamed[0]}": header}, f"{header!r} names the {unnamed[0]}s")


def _is_time_of_day(table: Table, header: str) -> bool:
    values = table.profile[header].commonest.index
    return mentions(header, "hour") and bool(values.str.fullmatch(r"[0-2]?\d(:?[0-5]\d){0,2}( UTC)?").all())


def _open_roles(layout: Layout) -> list[str]:
    return [role for role in unnamed_roles(layout.table) if role != layout.table.source.across]


def _is_group(header: str) -> bool:
    return mentions(header, "age") or mentions(header, "sex")


def _has_total(table: Table, header: str) -> bool:
    return any(map(names_a_total, table.profile[header].values[:_VALUES_SEARCHED]))


def _by_value(layout: Layout, header: str) -> pd.DataFrame:
    """The figures by period and series, and by the column's value."""
    table, dated = layout.table, layout.dated
    groups = table.profile.groups(table.naming, pd.factorize(dated.texts)[0])
    figures = pd.Series(table.profile[layout.values[0]].numbers)
    return figures.groupby([groups, table.cells[header].to_numpy()]).sum().unstack()


def _total(layout: Layout, header: str) -> str | None:
    """The value that is named as the total, if nearly every period has it."""
    figures = _by_value(layout, header)
    named = [value for value in figures if names_a_total(value) and figures[value].notna().mean() >= 0.99]
    return named[0] if len(named) == 1 else None


def _are_apart(layout: Layout, header: str) -> bool:
    """No value holds the others' cases, and no two ranges of age overlap."""
    figures = _by_value(layout, header).fillna(0)
    sums = figures.sum()
    rest = figures.sum(axis=1) - figures[sums.idxmax()]
    if len(sums) > 2 and (
        (figures[sums.idxmax()] - rest).abs().sum() <= 0.25 * sums.max() or _has_total(layout.table, header)
    ):
        return False
    ages = list(filter(ages_in, sums.index))
    if (len(sums) > 4 and 2 * len(ages) < len(sums)) or 0 < len(ages) < len(sums) - 2:
        return False
    return not overlapping(ages)


def _choices(layout: Layout, header: str, dimensions: list[str]) -> Iterator[Answer]:
    table, column = layout.table, layout.table.profile[header]
    values = sorted(
        column.commonest.index, key=lambda one: (not names_a_total(one), rank(one, "cases") is None)
    )
    cases = table.source.kind == "cases"
    if rank(header, "unit") is not None:
        yield from (_keeping(table, header, value) for value in values[:MOST_OFFERED])
        return
    if grouping := as_groups(table, header, coded=True):
        yield grouping
    if column.holds == "periods" and cases and not mentions(header, "other_date"):
        dated = {"columns.reported": header}
        yield Answer(dated | {"cumulative": True}, "each row is the whole count as known on that date")
        yield Answer(dated | {"cumulative": False}, "each row has the cases that were reported on that date")
    keeping = [] if table.personal else [_keeping(table, header, value) for value in values[:MOST_OFFERED]]
    naming = (
        list(_naming(layout, header, dimensions)) if column.holds != "periods" and not table.personal else []
    )
    # Deaths are never added to cases, nor a total to its parts, nor a later count to an earlier one.
    measures = any(rank(one, "deaths") is not None or mentions(one, "other_measure") for one in values)
    adding = (
        []
        if (measures and cases) or _has_total(table, header) or column.holds == "periods"
        else [dimensions, [header]]
    )
    added = [_adding(table, list(own)) for own in dict.fromkeys(map(tuple, adding))]
    few = len(values) <= MOST_OFFERED
    parts_first = _is_group(header) or names_stations(header) or column.holds == "counts"
    if names_a_total(values[0]) or measures:
        yield from [*keeping[:1], *naming, *keeping[1:], *added]
    else:
        yield from [*added, *naming] if parts_first else [*naming, *added]
        yield from keeping if few else keeping[:3]


def _naming(layout: Layout, header: str, dimensions: list[str]) -> Iterator[Answer]:
    table, profile, unnamed = layout.table, layout.table.profile, _open_roles(layout)
    subject = "disease" if table.source.kind == "cases" else "variable"
    wider = [one for one in dimensions if one != header and profile.nests(header, one)][:1]
    if "region" in unnamed and not (_is_group(header) or names_by_values(table, header)):
        lines = {"columns.region": header, **({"columns.parents": wider} if wider else {})}
        yield Answer(lines, f"{header!r} names the regions")
    elif (
        (regions := table.columns("region"))
        and "region" not in table.made
        and profile.nests(header, regions[0])
    ):
        lines = {"columns.region": header, "columns.parents": [*regions, *table.columns("parents")]}
        yield Answer(lines, f"{header!r} names the regions, which lie within {regions[0]!r}")
    elif len(regions) == 1 and "region" not in table.made and profile.nests(regions[0], header):
        parents = sorted({header, *table.columns("parents")}, key=lambda one: -profile[one].size)
        yield Answer({"columns.parents": parents}, f"each {regions[0]!r} lies within one {header!r}")
    if subject in unnamed and not _is_group(header):
        yield Answer({f"columns.{subject}": header}, f"{header!r} names the {subject}s")
    elif (own := table.columns(subject)) and subject not in table.made:
        yield Answer({f"columns.{subject}": [*own, header]}, f"each {header!r} makes a {subject} of its own")


def _keeping(table: Table, header: str, value: str) -> Answer:
    return Answer({"where": table.source.where | {header: value}}, f"only the rows of {value!r} are wanted")


def _adding(table: Table, headers: list[str]) -> Answer:
    source, named = table.source, listed(map(repr, headers))
    if source.kind in ("cases", "population"):
        return Answer({"sum_over": [*source.sum_over, *headers]}, f"the rows are to be added up over {named}")
    if all(mentions(header, "hour") for header in headers):
        return Answer({"sum_over": [*source.sum_over, *headers]}, f"{named} splits the day")
    return Answer(
        {"average_over": [*source.average_over, *headers]}, f"the rows are to be averaged over {named}"
    )
