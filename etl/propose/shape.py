"""Whether the headers are periods, or groups of columns."""

from itertools import product

from etl.files.periods import is_period
from etl.files.profile import spelt_out
from etl.files.questions import Answer
from etl.files.reshape import (
    fields_in,
    period_groups,
    period_headers,
    series_groups,
    split_headers,
    with_periods_split,
)
from etl.files.table import Table
from etl.propose.groups import sole_pattern
from etl.propose.headers import usual
from etl.propose.proposal import Proposal
from etl.vocabulary import means, mentions, names_a_disease
from forecasting.data.hierarchy import ROLES
from forecasting.data.names import listed


def propose_shape(proposal: Proposal, table: Table) -> None:
    source = table.source
    if source.across or source.header_pattern or source.line_list or source.columns.value:
        return
    # Beside a column of dates, headers such as 2010 or 201001 are codes of regions.
    undated = not _has_dates(table)
    if undated and (period_groups(with_periods_split(table))[1] or _headed_by_periods(table)):
        proposal.take("across", "period")
    elif undated and proposal.first and (pattern := _name_and_period(table)):
        _propose_pattern(proposal, table, *pattern)
    elif proposal.setting_up and not undated and (lines := sole_pattern(table)):
        for setting, value in lines.items():
            proposal.take(setting, value)
    elif source.kind == "cases":
        _propose_groups(proposal, table)


def _name_and_period(table: Table) -> tuple[str, list[str]] | None:
    """A pattern for headers such as `rain_Jan`, if most have it, and the names in them."""
    for mark, shape in product("_ -.:", ("{variable}%s{date}", "{date}%s{variable}")):
        found = [fields for header in table.headers if (fields := fields_in(header, shape % mark))]
        if len({fields["date"] for fields in found}) >= 3 and 2 * len(found) > len(table.headers):
            return shape % mark, list(dict.fromkeys(fields["variable"] for fields in found))
    return None


def _propose_pattern(proposal: Proposal, table: Table, pattern: str, names: list[str]) -> None:
    if table.source.kind not in ("cases", "population"):
        proposal.take("header_pattern", pattern)
        return
    if len(names) == 1 and means(names[0], "cases"):
        proposal.take("header_pattern", pattern.replace("{variable}", names[0]))
        return
    answers = [
        *(
            Answer({"header_pattern": pattern.replace("{variable}", one)}, f"{one!r} is the count")
            for one in names[:5]
        ),
        *(Answer({"header_pattern": pattern.replace("variable", one)}, f"each is a {one}") for one in ROLES),
    ]
    raise table.question(f"the headers hold a period and one of {listed(map(repr, names))}.", answers)


def _date_headers(table: Table) -> list[str]:
    chosen = table.source.columns.date
    return [h for h in ([chosen] if chosen else usual(table, "date")) if table.headers.count(h) == 1]


def _has_dates(table: Table) -> bool:
    headers = [header for header in _date_headers(table) if not mentions(header, "other_date")]
    return any(any(map(is_period, spelt_out(table.cells[h][:20]))) for h in headers[:1])


def _headed_by_periods(table: Table) -> bool:
    headers = period_headers(table)[1]
    if not all(header.isdecimal() and len(header) <= 2 for header in headers):
        return True
    # Bare numbers may as well be the days of a month, or codes.
    weekly = any(mentions(text, "week") for text in (*table.titles, *table.headers))
    enough = len(headers) in (12, 52, 53) or (weekly and len(headers) >= 3)
    return enough and not any(
        table.cells[header].str.contains(r"\d").any() for header in _date_headers(table)
    )


def _propose_groups(proposal: Proposal, table: Table) -> None:
    source = table.source
    headed = bool(source.columns.cases or usual(table, "cases"))
    groups = series_groups(table if headed else split_headers(table))
    unnamed = [
        role
        for role in ("disease", "region")
        if not (getattr(source, role) or getattr(source.columns, role) or usual(table, role))
    ]
    if not groups or not unnamed:
        return
    # `Malaria cases` is no region, and a title over the only column of cases is none either.
    if unnamed == ["region"] and len(set(groups)) == 1 and (headed or names_a_disease(groups[0])):
        return
    known = "disease" in unnamed and 2 * sum(map(names_a_disease, groups)) > len(groups)
    if known or (len(unnamed) == 1 and headed):
        proposal.take("across", unnamed[0])
    elif headed and proposal.lacks("columns.cases") and len(set(groups)) > 1:
        answers = [Answer({"across": role}, f"each is a {role}") for role in unnamed]
        raise table.question(f"what are {listed(map(repr, dict.fromkeys(groups)), 3)}?", answers)
