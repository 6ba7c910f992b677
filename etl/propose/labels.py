"""Which columns name the places, diseases and variables, and which places lie within others."""

import re

import numpy as np

from etl.files.dating import Dated, leaving_out
from etl.files.layout import free_headers, roles_of, unnamed_roles
from etl.files.questions import Answer
from etl.files.settings import Lines
from etl.files.table import Table
from etl.propose.headers import as_proposed, usual
from etl.propose.proposal import Proposal
from etl.vocabulary import (
    is_code,
    is_personal,
    kind_of,
    mentions,
    names_a_disease,
    names_districts,
    names_stations,
    rank,
)
from forecasting.data.hierarchy import WHOLE
from forecasting.data.names import fold, listed, plain

_MOST_LEVELS, _LONGEST_NAME = 6, 80


def propose_labels(proposal: Proposal, dated: Dated) -> None:
    """A source that has been loaded gets none that it has done without."""
    source = proposal.source
    settled = bool(source.across or source.columns.value or source.header_pattern)
    for role in roles_of(dated.table):
        table = as_proposed(dated.table, proposal)
        needless = getattr(source, role) or (settled and source.kind not in ("cases", "population"))
        if role in table.made or role == source.across or (needless and not proposal.first):
            continue
        if proposal.lacks(f"columns.{role}") and (found := _headed(dated.of(table), role, proposal.first)):
            familiar = [
                h for h in found if proposal.loaded and proposal.has_loaded(table.profile[h].commonest.index)
            ]
            found = familiar or found
            proposal.take(f"columns.{role}", _finest(table, found) if role == "region" else found[0])


def _headed(dated: Dated, role: str, first: bool) -> list[str]:
    table = dated.table
    # In a wide table, a region may itself be called City or Province. Its counts are no codes.
    wide = not usual(table, "cases") and dated.step.ne("day").all() and dated.texts.is_unique

    def fits(header: str) -> bool:
        column = table.profile[header]
        figures = column.holds == "counts" and column.size > 1 and not column.values.str.match(r"0\d").any()
        # In a list of people, a column that is mostly blank is about something that few of them share.
        seldom = first and table.personal and column.blank.mean() > 0.5
        return column.holds not in ("numbers", "periods") and not (wide and figures) and not seldom

    return list(filter(fits, usual(table, role)))


def _finest(table: Table, places: list[str]) -> str:
    """A column of names goes before one of codes, and for drivers an area goes before its stations."""
    profile, chosen = table.profile, places[0]
    named = [header for header in places if profile[header].holds == "text" and not is_code(header)]
    if table.source.kind not in ("cases", "population"):
        named = [header for header in named if not names_stations(header)]
    for header in named:
        finer = profile.nests(header, chosen) and not (names_districts(chosen) and mentions(header, "parent"))
        if finer or chosen not in named:
            chosen = header
    return chosen


def names_by_values(table: Table, header: str) -> str | None:
    """The role of a column many of whose values are known diseases or variables."""
    column, cases = table.profile[header], table.source.kind == "cases"
    brief = [one for one in column.commonest.index if len(one) <= _LONGEST_NAME and "://" not in one]
    known = sum(names_a_disease(one) if cases else kind_of(one) != "other" for one in brief)
    if (
        column.holds == "text"
        and known >= min(2, column.size)
        and 4 * known >= len(column.commonest)
        and not is_personal(header)
    ):
        return "disease" if cases else "variable"
    return None


def propose_named_by_values(proposal: Proposal, dated: Dated) -> None:
    """A column with one known disease or variable. One with several shows itself by rows that repeat."""
    table = dated.table
    if not proposal.first or table.source.across not in (None, "period"):
        return
    texts = [h for h in free_headers(dated) if table.cells[h][:100].nunique() == 1 == table.profile[h].size]
    for role in unnamed_roles(table):
        found = [header for header in texts if names_by_values(table, header) == role]
        if len(found) == 1 and not table.personal and proposal.lacks(f"columns.{role}"):
            proposal.take(f"columns.{role}", found[0])


def _wider(table: Table, region: str) -> list[str]:
    """The columns of places that hold the region's, the nearest first."""
    source, profile, chain = table.source, table.profile, [region]
    settled = {*map(fold, (*source.sum_over, *source.ignore, *source.where, *table.naming))}
    headers = [h for h in table.headers if _may_be_a_parent(h) and fold(h) not in settled]
    for header in sorted((h for h in headers if profile[h].holds == "text"), key=lambda h: -profile[h].size):
        # In a short list, namesakes may be all that there is to see.
        inside = names_districts(chain[-1]) and not names_districts(header) and mentions(header, "parent")
        if profile.nests(chain[-1], header) or (
            inside and profile.follows(header, profile[chain[-1]].codes) < 1
        ):
            chain.append(header)
    return chain[1:]


def _may_be_a_parent(header: str) -> bool:
    """Such as `province` or `Responsible region`, but not `country of birth`."""
    known = rank(header, "region") is not None and not names_stations(header)
    brief = len(plain(header).split()) == 2 and mentions(header, "parent")
    elsewhere = is_personal(header) or re.search("travel|expos|infect|origin|report|notif", plain(header))
    return (known or brief) and not (is_code(header) or elsewhere)


def propose_parents(proposal: Proposal, table: Table) -> None:
    """A load adds parents only where a name would otherwise stand for two places, and then it asks."""
    regions = table.columns("region")
    if (
        len(regions) != 1
        or "region" in table.made
        or table.source.region
        or not proposal.lacks("columns.parents")
    ):
        return
    (region,), profile = regions, table.profile
    # One country over all rows would make a total of what may be only a part of it.
    parents = [header for header in _wider(table, region) if profile[header].size > 1]
    whole = [
        h
        for h in parents
        if not (profile[h].blank & ~profile[region].blank).any()
        or profile.follows(h, profile[region].codes) == 1
    ]
    shared = [h for h in parents if profile.follows(h, profile[region].codes) < 1]
    if not table.column("code") and shared and (not proposal.setting_up or not set(shared) <= set(whole)):
        answers = [
            Answer({"columns.parents": parents}, "they are different places"),
            Answer({"columns.region": [*shared[::-1], region]}, "they are different, and named with both"),
            Answer({"sum_over": [*table.source.sum_over, *shared]}, "they are one"),
        ]
        raise table.question(
            f"a name in column {region!r} occurs under more than one {shared[0]!r}.", answers
        )
    if proposal.setting_up and whole and table.source.kind == "cases":
        proposal.take("columns.parents", [h for h in whole if not _lacks_parents(table, region, h)] or [""])
    elif proposal.setting_up and shared:
        proposal.take("columns.parents", whole)


def possible_codes(dated: Dated) -> list[str]:
    """The unused columns with one code for each place. Only a person knows whether the codes will last."""
    table = dated.table
    if table.column("code") or "region" in table.made or not table.columns("region"):
        return []
    places = table.profile.groups([*table.columns("region"), *table.columns("parents")])
    return [
        header
        for header in filter(is_code, free_headers(dated))
        if table.profile[header].size == places.max() + 1 > 1 and table.profile.follows(header, places) == 1
    ]


def _lacks_parents(table: Table, region: str, parent: str) -> bool:
    places, blank = table.profile[region], table.profile[parent].blank
    return bool(np.setdiff1d(places.codes[blank & ~places.blank], places.codes[~blank]).size)


def ask_about_levels(proposal: Proposal, dated: Dated, values: list[str]) -> None:
    """Rows for a country and rows for its provinces must not be added up."""
    table, regions = dated.table, dated.table.columns("region")
    if not proposal.first or len(regions) != 1 or "region" in table.made or not values:
        return
    if not (
        proposal.lacks("columns.parents") and regions[0] not in {*table.source.where, *table.source.exclude}
    ):
        return
    profile, source = table.profile, table.source
    for header in free_headers(dated):
        column = profile[header]
        if mentions(header, "level") and 1 < column.size <= _MOST_LEVELS and _sorts_places(table, header):
            answers = [
                Answer({"where": source.where | {header: value}}, f"the rows of {value!r} are wanted")
                for value in column.commonest.index
            ]
            answers.append(Answer({"ignore": [*source.ignore, header]}, "no place holds another"))
            raise table.question(f"column {header!r} seems to tell levels of place apart.", answers)
    chain = [regions[0], *_wider(table, regions[0])]
    sizes = np.nan_to_num(profile[values[0]].numbers)
    if chain[1:] and sizes[profile[chain[0]].blank].sum() > (1 - WHOLE) * sizes.sum():
        answers = [_one_level(table, chain, height) for height in reversed(range(len(chain)))]
        answers += [
            Answer(
                {"columns.region": chain[-1], "sum_over": [*source.sum_over, *chain[:-1]]},
                f"all rows add up to the count of their {chain[-1]!r}",
            ),
            Answer(
                {"columns.region": chain[0], "columns.parents": chain[1:]}, "their place is merely unknown"
            ),
        ]
        raise table.question(
            f"some rows have a {chain[-1]!r} and no {chain[0]!r}, so they may be totals.", answers
        )


def _sorts_places(table: Table, header: str) -> bool:
    return table.profile.follows(header, table.profile[table.columns("region")[0]].codes) >= 0.8


def _one_level(table: Table, chain: list[str], height: int) -> Answer:
    def blanks(header: str) -> list[str]:
        return table.cells[header][table.profile[header].blank].unique().tolist()

    region, below = chain[height], chain[:height]
    lines: Lines = {"columns.region": region}
    if below:
        lines |= {"where": table.source.where | {header: blanks(header) or [""] for header in below}}
    if marks := blanks(region):
        lines |= leaving_out(table, region, marks).lines
    lacking = f" and no {listed(map(repr, below))}" if below else ""
    return Answer(lines, f"only the rows with a {region!r}{lacking} count")
