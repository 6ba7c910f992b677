"""Where a table has its cases or its population: in one column, in one for each series, or in its rows."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

from etl.files.dating import Dated
from etl.files.figures import is_numeric
from etl.files.layout import free_figures, free_headers, series_columns, unnamed_roles
from etl.files.questions import Answer
from etl.files.reshape import name_and_measure
from etl.files.settings import Lines
from etl.files.table import Table
from etl.propose.groups import by_group
from etl.propose.headers import families, usual
from etl.propose.line_lists import as_line_list
from etl.propose.proposal import MOST_OFFERED, ROWS_SEEN, Proposal
from etl.propose.running import FALLS_PER_RISE
from etl.vocabulary import (
    has_role,
    is_cumulative,
    is_identifier,
    is_personal,
    kind_of,
    means,
    mentions,
    names_a_disease,
    names_beside,
    rank,
)
from forecasting.data.hierarchy import WHOLE
from forecasting.data.names import listed, names_a_total, plain

_FAMILIES_OFFERED, _WEIGHTS_OFFERED = 3, 2
_MANY_COLUMNS = 30


def propose_counts(proposal: Proposal, dated: Dated) -> None:
    table, source = dated.table, dated.table.source
    wide = source.across not in (None, "period") and source.across not in table.made
    if wide or "value" in table.made or (source.line_list and not proposal.lacks("columns.cases")):
        return
    if source.line_list:
        _propose_weights(proposal, dated)
        return
    may_be_a_list = source.kind == "cases" and proposal.lacks("line_list") and not table.stacked
    identified = may_be_a_list and proposal.first and any(map(is_identifier, table.headers))
    if given := table.column(source.kind) or table.column("value"):
        if identified and _is_sparse(dated):
            _ask(
                dated,
                [Answer({"line_list": False}, "it is a table of counts")],
                as_line_list(dated, [given])[:1],
            )
        return
    counts = _counts(dated)
    known = _headed(dated, counts)
    if proposal.first and len(known) == 1 and not means(known[0], "cases"):
        known += _rivals(dated, known[0], counts)
    unnamed = unnamed_roles(table)
    if proposal.loaded and len(unnamed) == 1 and proposal.has_loaded([h for h in counts if not has_role(h)]):
        proposal.take("across", unnamed[0])
    elif proposal.loaded and may_be_a_list and not known and (table.personal or not counts):
        proposal.take("line_list", True)  # it cannot have been loaded in any other way
    elif len(known) == 1 and not (identified and _is_sparse(dated)):
        proposal.take(
            f"columns.{source.kind}" if rank(known[0], "value") is None else "columns.value", known[0]
        )
    elif not known and (fractions := _fractions_of_cases(dated)):
        proposal.take("columns.cases", fractions[0])  # the load then names a cell that is no count
    elif not known and _are_diseases(dated, counts):
        proposal.take("across", "disease")
    else:
        single = list(_single(table, known or counts))
        likely = [one for one in single if not any(_likelihood(one.lines[f"columns.{source.kind}"]))][:2]
        several = [] if known else [*by_group(table), *_wide(dated, counts)]
        likely = single if len(single) == 1 else likely
        tables = [*likely, *several, *single] if len(single) < MOST_OFFERED else [*several, *single]
        listed_cases = may_be_a_list and (not single or _is_sparse(dated) or (table.personal and not likely))
        _ask(dated, tables, as_line_list(dated, known or _weights(table, counts)) if listed_cases else [])


def _ask(dated: Dated, tables: list[Answer], lists: list[Answer]) -> None:
    table, kind = dated.table, dated.table.source.kind
    if lists and any(map(is_identifier, table.headers)):
        tables = [Answer(one.lines | {"line_list": False}, one.meaning) for one in tables]
    tables = list({repr(one.lines): one for one in tables}.values())
    counted = not any(is_identifier(h) and table.profile[h].is_key for h in table.headers) and any(
        not any(_likelihood(str(one.lines.get("columns.cases", "rate")))) for one in tables
    )
    raise table.question(
        f"no header shows for certain where the {kind} {'are' if kind == 'cases' else 'is'}.",
        [*lists, *tables[:_WEIGHTS_OFFERED]]
        if table.personal and lists and not counted
        else [*tables, *lists],
        otherwise=f"Or name any other column in `columns.{kind}`, or leave columns out with `ignore`.",
    )


def _propose_weights(proposal: Proposal, dated: Dated) -> None:
    """A row of a line list may stand for several cases. Beside a patient's id, `number` may be anything."""
    table, counts = dated.table, _counts(dated)
    known = _headed(dated, counts)
    if known and (rank(known[0], "cases") is not None or not any(map(is_identifier, table.headers))):
        proposal.take("columns.cases", known[0])
    elif proposal.first and (weights := _weights(table, counts)):
        answers = as_line_list(dated, weights)[: len(weights) + 1]
        raise table.question(f"it lists cases, and has numbers in column {weights[0]!r}.", answers)


def _counts(dated: Dated) -> list[str]:
    """The columns of whole numbers that are no dates, codes or row numbers."""
    table = dated.table
    figures = [h for h in free_figures(dated) if table.profile[h].holds in ("counts", "nothing")]
    if table.source.kind == "population":
        figures = free_figures(dated)
    return [header for header in figures if not restates_the_row(dated, header)]


def restates_the_row(dated: Dated, header: str) -> bool:
    """It is the row's number, its year, or a key that begins with its year."""
    if rank(header, "cases") is not None or rank(header, "value") is not None:
        return False
    table, years = dated.table, dated.start.dt.year
    if len(years) > 12 and (np.diff(table.profile[header].numbers) == 1).all():
        return True
    opening = pd.to_numeric(table.cells[header][:ROWS_SEEN].str.extract(r"^(\d{4})(?:\d\d){0,3}$")[0])
    return len(years) > 3 and bool(((opening - years[:ROWS_SEEN]).abs() <= 1).mean() > 0.95)


def _headed(dated: Dated, counts: list[str]) -> list[str]:
    """Those under the most usual header, if their values fit."""
    table, kind = dated.table, dated.table.source.kind
    # A slip among a few rows is for the load to name.
    fitting = [
        *counts,
        *(h for h in usual(table, kind) if table.profile[h].size <= 12 and not table.personal),
    ]
    others = [h for h in series_columns(dated, counts, "region") if rank(h, "value") is None]
    for role in kind, "value":
        found = [header for header in usual(table, role) if header in fitting]
        if role == "value":
            found = [h for h in found if rank(h, role) == 0 and not (others and unnamed_roles(table))]
        if found:
            alike = [header for header in found if rank(header, role) == rank(found[0], role)]
            return [header for header in alike if means(header, "cases")][:1] or alike
    return []


def _fractions_of_cases(dated: Dated) -> list[str]:
    """The columns that are headed as the cases, and hold numbers that are not whole."""
    table = dated.table
    headers = usual(table, "cases") if table.source.kind == "cases" and not table.personal else ()
    return [header for header in headers if table.profile[header].holds == "numbers"]


def _rivals(dated: Dated, chosen: str, counts: list[str]) -> list[str]:
    """Other counts under headers of cases, such as all cases beside confirmed ones. No running totals."""
    table = dated.table
    return [
        header
        for header in usual(table, "cases")
        if header in counts and not is_cumulative(header) and not _keeps_rising(dated, header)
        if not table.cells[header].equals(table.cells[chosen]) and rank(chosen, "cases") is not None
    ]


def _keeps_rising(dated: Dated, header: str) -> bool:
    profile, order = dated.table.profile, np.argsort(dated.start.to_numpy(), kind="stable")
    steps = (
        pd.Series(profile[header].numbers[order]).groupby(profile.groups(dated.table.naming)[order]).diff()
    )
    return bool((steps < 0).sum() <= FALLS_PER_RISE * ((steps > 0).sum() - 3))


def _are_diseases(dated: Dated, counts: list[str]) -> bool:
    """Nearly every header is a disease's name, and says no more."""
    table = dated.table
    if "disease" not in unnamed_roles(table) or table.personal or table.stacked:
        return False
    headers = [h for h in series_columns(dated, free_figures(dated), "disease") if not names_a_total(h)]
    headers = [h for h in headers if names_a_disease(h) or kind_of(h) == "other" or not table.source.drivers]
    named = [header for header in headers if names_a_disease(header)]
    plain_names = not any(mentions(h, "other_measure") or mentions(h, "total") for h in headers)
    # `Dengue North` beside `Dengue South` holds a place too.
    plain_names &= not any(
        names_a_disease("".join(words)) and own == headers for words, own in families(headers).items()
    )
    return bool(named) and set(headers) <= set(counts) and len(named) >= 0.7 * len(headers) and plain_names


def _is_sparse(dated: Dated) -> bool:
    """Rows come when cases do, and not once for each series and period."""
    series = dated.table.profile.groups(dated.table.naming)
    rows = pd.DataFrame({"series": series, "start": dated.start}).dropna()
    if rows.duplicated().mean() > 0.1:
        return True
    days = (rows["start"].max() - rows["start"].min()).days + 1 if len(rows) else 0
    return bool(dated.step.eq("day").all() and len(rows) < 0.9 * days * rows["series"].nunique())


def _weights(table: Table, counts: list[str]) -> list[str]:
    """The columns that may say how many cases a row of a list stands for."""

    def may_be(header: str) -> bool:
        numbers = table.profile[header].numbers
        measured = is_personal(header) or mentions(header, "measurement") or kind_of(header) != "other"
        unnamed = not has_role(header) or rank(header, "value") == 0
        return (
            unnamed
            and not measured
            and np.isfinite(numbers).all()
            and numbers.min() < min(100, numbers.max())
            and 1 < numbers.max() < 1e4
        )

    found = list(filter(may_be, counts))
    # Columns that share their few values are answers on a form, such as 1 for yes and 2 for no.
    values = {header: frozenset(table.profile[header].values) for header in found}
    found = [header for header in found if Counter(values.values())[values[header]] < 3]
    return sorted(found, key=lambda header: -np.mean(table.profile[header].numbers == 1))[:_WEIGHTS_OFFERED]


def _likelihood(header: str) -> tuple[bool, bool, bool]:
    """Sorts what may be counts of cases before what is something else."""
    hinted = mentions(header, "cases") or mentions(header, "positive") or _is_one_disease(header)
    other = mentions(header, "other_measure") and not mentions(header, "positive")
    return other or kind_of(header) != "other", is_cumulative(header), not hinted


def _is_one_disease(name: str) -> bool:
    return names_a_disease(name) and len(plain(name).split()) <= 3 and not mentions(name, "other_measure")


def _single(table: Table, counts: list[str]) -> Iterator[Answer]:
    kind, profile = table.source.kind, table.profile
    headers = [h for h in counts if not is_personal(h) and profile[h].holds != "nothing"]
    headers = [h for h in headers if not any(rank(h, role) is not None for role in ("year", "date", "day"))]
    headers = [h for h in headers if rank(h, "deaths") is None] or headers  # unless there is nothing else
    headers.sort(
        key=lambda h: (
            profile[h].size == 1,
            *_likelihood(h),
            not mentions(h, "total"),
            -np.nansum(profile[h].numbers) * (len(headers) > MOST_OFFERED),
        )
    )
    for header in headers[:MOST_OFFERED]:
        name = re.split(r"[ _,(]+(?:total|cases|current week|positive)", header, flags=re.IGNORECASE)[0]
        named = {"disease": name} if "disease" in unnamed_roles(table) and _is_one_disease(name) else {}
        yield Answer({f"columns.{kind}": header, **named}, f"{header!r} holds the {kind}")


def _wide(dated: Dated, counts: list[str]) -> Iterator[Answer]:
    table = dated.table
    every = series_columns(dated, free_figures(dated), "region")
    headers = [header for header in every if header in counts and not is_personal(header)]
    if not headers or table.stacked or table.personal:
        return
    words_of = [set(plain(header).split()) for header in headers]
    own_words = " ".join(set.union(*words_of) - (set.intersection(*words_of) if headers[1:] else set()))
    roles = sorted(unnamed_roles(table), key=lambda role: (role == "disease") != (names_a_disease(own_words)))
    # A disease may have no case yet, and a column of it no cell.
    figures = [h for h in free_headers(dated) if h in counts or table.profile[h].holds == "nothing"]
    shared = families([header for header in figures if not names_a_total(header)])
    ranked = sorted(shared, key=lambda words: (*_likelihood("".join(words)), -len(shared[words])))
    ranked = [words for words in ranked if set(shared[words]) & set(counts) and "flag" not in "".join(words)]
    if len(headers) > _MANY_COLUMNS:  # their other shared words are parts of their names
        ranked = [words for words in ranked if set(headers) <= set(shared[words])][:1] or ranked
    for role in roles:
        # Places share words such as `County`, which belong to their names.
        fitting = [
            w
            for w in ranked
            if (_tells_what("".join(w)) if role == "region" else not names_a_disease("".join(w)))
        ]
        for (before, after), own in ((words, shared[words]) for words in fitting[:_FAMILIES_OFFERED]):
            lines: Lines = {"header_pattern": f"{before}{{{role}}}{after}"}
            if role == "disease" and before and max(map(len, own)) - len(before) <= 2:  # as in INF_A
                lines = _only(table, role, every, own)
            yield Answer(lines, f"each of {listed(map(repr, own), 3)} is a {role}")
        yield Answer(
            _only(table, role, every, headers), f"each of {listed(map(repr, headers), 3)} is a {role}"
        )


def _tells_what(words: str) -> bool:
    return names_a_disease(words) or any(mentions(words, topic) for topic in ("cases", "positive", "total"))


def _only(table: Table, role: str, every: list[str], wanted: list[str]) -> Lines:
    others = [header for header in every if header not in wanted]
    return {"across": role, **({"ignore": [*table.source.ignore, *others]} if others else {})}


def propose_beside_cases(proposal: Proposal, dated: Dated) -> None:
    table, cases = dated.table, dated.table.column("cases")
    if table.made.keys() & {"age", "sex"}:  # the row's other figures were settled with its headers
        return
    for role in "deaths", "population":
        found = usual(table, role)
        if role == "deaths" and cases:
            found += [
                h
                for h in table.headers
                if (parts := name_and_measure(h)) and means(parts[1], role) and name_and_measure(cases)
            ]
            # Both columns are read as running totals, or neither.
            found = [header for header in found if is_cumulative(header) == is_cumulative(cases)]
            found = [header for header in found if not proposal.first or _goes_with(dated, header, cases)]
        fitting = ("counts",) if role == "deaths" else ("counts", "numbers")
        if found := [h for h in found if table.profile[h].holds in fitting or table.cells[h].eq("-").all()]:
            proposal.take(f"columns.{role}", found[0])
    for role in ("admissions", "tests") if proposal.first and not table.stacked else ():
        if (
            len(found := [h for h in free_headers(dated) if cases and _counts_beside(dated, h, role, cases)])
            == 1
        ):
            proposal.take(f"columns.{role}", found[0])
    if cases and (flags := _flag_columns(table, cases)):
        proposal.take("columns.flag", flags[0])


def _counts_beside(dated: Dated, header: str, role: str, cases: str) -> bool:
    """It counts the admissions or tests of those very cases. A test that finds a case is among the tests."""
    profile = dated.table.profile
    if header == cases or not names_beside(header, role, cases) or profile[header].holds != "counts":
        return False
    if mentions(header, "occupancy") and dated.step.eq("day").any():  # it may count the beds in use
        return False
    if _keeps_rising(dated, cases) != _keeps_rising(dated, header):
        return False
    fewer = profile[header].numbers < profile[cases].numbers
    return (role != "tests" or fewer.mean() <= 1 - WHOLE) and _goes_with(dated, header, cases)


def _goes_with(dated: Dated, deaths: str, cases: str) -> bool:
    """The column has not been given up, and is no running total beside plain counts."""
    profile = dated.table.profile
    if 0 in profile[deaths].numbers and profile[deaths].blank[~profile[cases].blank].mean() > 0.5:
        return False
    return not _keeps_rising(dated, deaths) or _keeps_rising(dated, cases)


def _flag_columns(table: Table, cases: str) -> list[str]:
    """By the header; or the next column, if its dashes stand beside blank counts only."""
    headed = [
        h
        for wanted in (f"{plain(cases)} flag", "flag", "obs flag")
        for h in table.headers
        if plain(h) == wanted
    ]
    for header in table.headers[table.headers.index(cases) + 1 :][:1]:
        dashed = table.cells[header].eq("-")
        if (
            dashed.any()
            and table.cells[cases][dashed].eq("").all()
            and not (has_role(header) or is_numeric(table, header))
        ):
            headed.append(header)
    return headed
