"""Which columns give the age and sex of the cases, and which headers hold them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from etl.files.dating import Dated
from etl.files.figures import is_numeric
from etl.files.groups import is_unread, written_ages
from etl.files.profile import BULK
from etl.files.questions import Answer
from etl.files.settings import FIELD, Lines
from etl.files.table import Table
from etl.groups import ALL, FEMALE, MALE, age_names, is_total, overlap, sex_names
from etl.propose.headers import usual
from etl.propose.proposal import Proposal
from etl.vocabulary import has_role, is_code, is_personal, means, mentions, names_beside
from forecasting.data.ages import ages_in, unit_of
from forecasting.data.names import UNKNOWN, fold, listed, plain
from forecasting.data.reports import BESIDE_CASES

_MOST_WORDS = 8  # of a header that may hold a group


def as_groups(table: Table, header: str, *, coded: bool = False) -> Answer | None:
    """If the column's values are ages or sexes. With `coded`, also if they only may be sexes."""
    source = table.source
    if source.kind not in ("cases", "population") or header in (*source.where, *source.sum_over):
        return None
    if source.columns.age is None and "age" not in table.made and (lines := _as_ages(table, header)):
        return Answer(lines, f"{header!r} breaks the {source.kind} down by age")
    if source.columns.sex is None and "sex" not in table.made and (lines := _as_sexes(table, header, coded)):
        return Answer(lines, f"{header!r} breaks the {source.kind} down by sex")
    return None


def overlaps(dated: Dated, header: str) -> bool:
    """Whether a series has age groups in this column that overlap in one period."""
    table = dated.table
    names = table.cells[header].map(age_names(table.profile[header].values.tolist()))
    rows = pd.DataFrame(
        {"age_group": names, "series": table.profile.groups(table.naming), "start": dated.start}
    )
    return bool(overlap(rows, ["series", "start"]))


def propose_listed_groups(proposal: Proposal, table: Table) -> None:
    """Nothing more of a list is stored than its settings say, so only set-up proposes these."""
    if not proposal.setting_up:
        return
    ignored = set(map(fold, table.source.ignore))
    for role in "age", "sex":
        headers = [h for h in table.headers if means(h, f"own_{role}") and fold(h) not in ignored]
        # Single ages can be put into any groups, and years say more than months.
        headers.sort(key=lambda h: (_unit_in(h) != "years", -table.profile[h].size))
        if answer := next(filter(None, (as_groups(table, header) for header in headers)), None):
            for setting, value in answer.lines.items():
                proposal.take(setting, value)
    for role in "deaths", "admissions":
        headers = [h for h in table.headers if names_beside(h, role) or means(h, f"{role}_outcome")]
        found = [header for header in headers if _is_yes_or_no(table, header)]
        if len(found) == 1 and fold(found[0]) not in ignored:
            proposal.take(f"columns.{role}", found[0])


def _is_yes_or_no(table: Table, header: str) -> bool:
    values = table.profile[header].commonest.index
    known = all(means(one, "yes") or means(one, "no") or means(one, "unknown") for one in values)
    return known and any(means(one, "yes") for one in values)


def _unit_in(header: str) -> str:
    units = {unit_of(word) for word in plain(header).split() if len(word) > 2}
    return next((name for name in ("months", "days") if unit_of(name) in units), "years")


def _as_ages(table: Table, header: str) -> Lines:
    """Bare numbers need a header that says so. A column of their units must be understood too."""
    lines: Lines = {"columns.age": header}
    if (unit := _unit_in(header)) != "years":
        lines["ages_in"] = unit
    bare = table.profile[header].holds in ("counts", "numbers")
    if bare and (units := [h for h in table.headers if means(h, "age_unit")]):
        lines["columns.age_unit"] = units[0]
    if bare and (not means(header, "own_age") or mentions(header, "age_class")):
        return {}
    codes, texts = written_ages(replace(table, source=table.source.having(lines)), header)
    names = age_names(texts, unit=unit_of(unit) or 1)
    if not (mentions(header, "age") or all(not ages.single for ages in map(ages_in, texts) if ages)):
        return {}
    read = np.array([names[text] not in (ALL, UNKNOWN) for text in texts])[codes].sum()
    unread = np.array([is_unread(table, text, names[text]) for text in texts])[codes].sum()
    return lines if read and read >= BULK * (read + unread) else {}


def _as_sexes(table: Table, header: str, coded: bool) -> Lines:
    column = table.profile[header]
    texts = column.commonest.index.tolist()
    names = sex_names(texts)
    sexes = set(names.values()) & {FEMALE, MALE}
    unread = column.commonest[[is_unread(table, text, names[text]) for text in texts]].sum()
    # Two letters may as well be wards.
    both = len(sexes) == 2 and (coded or any(len(text) > 1 for text in texts if names[text] in sexes))
    if not (both or (sexes and mentions(header, "sex"))) or unread > (1 - BULK) * len(table.cells):
        return {"columns.sex": header} if coded and mentions(header, "sex") and not sexes else {}
    # A later file may have only women, and then M alone would not show what it stands for.
    women = [text for text in texts if names[text] == FEMALE and not means(text, "female")]
    return {"columns.sex": header} | ({"female": women} if women else {})


def by_group(table: Table) -> Iterator[Answer]:
    """For each set of headers that differ in age or sex and may hold the cases, with those beside them."""
    if table.stacked or table.source.kind not in ("cases", "population"):
        return
    patterns = _patterns(table)
    words = {pattern: re.sub(FIELD, " ", pattern) for pattern in patterns}
    others = [role for role in (*BESIDE_CASES, "population") if role != table.source.kind]
    for pattern, headers in patterns.items():
        if mentions(words[pattern], "rate") or any(mentions(words[pattern], role) for role in others):
            continue
        lines: Lines = {"header_pattern": pattern}
        for role in others if table.source.kind == "cases" else ():
            alike = [one for one in patterns if re.findall(FIELD, one) == re.findall(FIELD, pattern)]
            found = [one for one in alike if names_beside(words[one], role, words[pattern])]
            found += [h for h in table.headers if names_beside(h, role) and is_numeric(table, h)]
            lines |= {f"columns.{role}": found[0]} if found else {}
        fields = " and ".join(re.findall(FIELD, pattern))
        yield Answer(lines, f"{listed(map(repr, headers), 3)} hold the {table.source.kind} by {fields}")


def sole_pattern(table: Table) -> Lines:
    """Its settings, if one set of such headers leaves no other column that could hold the cases."""
    if len(answers := list(by_group(table))) != 1 or table.source.columns.cases is not None:
        return {}
    lines, grouped = answers[0].lines, {h for own in _patterns(table).values() for h in own}
    rest = [h for h in table.headers if h not in (*grouped, *lines.values()) and is_numeric(table, h)]
    if not all(
        has_role(h) or is_code(h) or is_personal(h) or mentions(h, "total") or means(h, "unknown")
        for h in rest
    ):
        return {}
    totals = [h for h in usual(table, table.source.kind) if h in rest and table.source.kind == "cases"]
    return lines | ({"columns.cases": totals[0]} if totals else {})


def _patterns(table: Table) -> dict[str, list[str]]:
    """Such as `cases_{age}`, each with its headers. Ages and sexes that stand apart are two sets."""
    found = defaultdict(list)
    for header in table.headers:
        if (pattern := _with_field(_with_field(header, "age"), "sex")) != header and is_numeric(
            table, header
        ):
            found[pattern].append(header)
    return {pattern: headers for pattern, headers in found.items() if len(headers) > 1}


def _with_field(header: str, role: str) -> str:
    """With the field in place of the longest run of words that is an age group, or a sex."""
    words = list(re.finditer(r"[^\s_,:()/]+", header))
    if len(words) > _MOST_WORDS:
        return header
    spans = (
        (words[first].start(), words[stop - 1].end())
        for first, stop in combinations(range(len(words) + 1), 2)
    )
    for start, end in sorted(spans, key=lambda span: span[0] - span[1]):
        text = header[start:end]
        if role == "age":
            fits = bool((ages := ages_in(text)) and not ages.single and not is_total(text))
        else:
            fits = sex_names([text])[text] in (FEMALE, MALE) and (len(text) > 1 or "{age}" in header)
        if fits:
            return f"{header[:start]}{{{role}}}{header[end:]}"
    return header
