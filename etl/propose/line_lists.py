"""What has to be asked about a list of cases. No question quotes a cell that may be about a person."""

import re

import numpy as np
import pandas as pd

from etl.files.dating import Dated
from etl.files.layout import STAND_INS, free_headers, unnamed_roles
from etl.files.questions import Answer
from etl.files.table import Table
from etl.propose.labels import names_by_values
from etl.propose.proposal import MOST_OFFERED, Proposal
from etl.vocabulary import is_code, is_identifier, is_personal, means, mentions, names_a_disease, rank
from forecasting.data.names import fold, listed, plain

_MOST_CLASSES = 30  # a column with more values is free text


def as_line_list(dated: Dated, weights: list[str]) -> list[Answer]:
    """By the dates that were found, with each column that may give a row's cases, and by its other dates."""
    table = dated.table
    by = " and ".join(map(repr, dated.columns)) or "the file"
    lines = {"line_list": True, "columns.cases": ""}
    own = [Answer(lines | {"columns.cases": h}, f"a row is as many cases as {h!r} says") for h in weights]
    one_each = Answer(lines, f"each row is one case, dated by {by}")
    known = any(rank(header, "cases") is not None or rank(header, "value") == 0 for header in weights)
    answers = [*own, one_each] if known else [one_each, *own]
    others = [h for h in table.headers if h not in dated.columns and not mentions(h, "other_date")]
    others = [
        h for h in others if table.profile[h].holds == "periods" and table.profile[h].blank.mean() < 0.5
    ]
    alone = {f"columns.{role}": "" for role in ("reported", "year", "day") if table.column(role)}
    counted = answers[0].meaning.partition(", dated by")[0]
    dates = [
        Answer(answers[0].lines | {"columns.date": header} | alone, f"{counted}, dated by {header!r}")
        for header in others[:3]
    ]
    # A case's own date is more exact than its week.
    answers = [*answers, *dates] if dated.step.eq("day").any() else [*dates, *answers]
    return answers


def ask_about_labels(proposal: Proposal, dated: Dated) -> None:
    """Under an unknown header, the places or diseases of a list would be added up unseen."""
    table, profile = dated.table, dated.table.profile
    for role in unnamed_roles(table) if proposal.setting_up else ():
        free = [
            h
            for h in free_headers(dated)
            if not (is_personal(h) or mentions(h, "status") or is_identifier(h))
        ]
        shared = [h for h in free if 1 < profile[h].size <= len(table.cells) / 3]
        texts = [h for h in shared if profile[h].holds == "text" and not _is_yes_or_no(table, h)]
        if role == "disease":
            texts = [h for h in texts if any(map(_may_be_a_disease, profile[h].commonest.index))]
            texts.sort(key=lambda header: names_by_values(table, header) is None)
        else:
            texts = [h for h in texts if not names_by_values(table, h)]
            texts += [h for h in shared if profile[h].holds == "counts" and is_code(h)]
            texts.sort(key=lambda header: (not mentions(header, "place"), -min(profile[header].size, 50)))
            texts.sort(key=lambda header: profile[header].blank.mean() > 0.5)
        if texts and proposal.lacks(f"columns.{role}"):
            answers = [
                Answer({f"columns.{role}": h}, f"{h!r} does, with {profile[h].size:,} values")
                for h in texts[:MOST_OFFERED]
            ]
            answers.append(Answer({role: STAND_INS[role]}, f"none does, and all rows are of one {role}"))
            raise table.question(f"which column names the {role}?", answers)


def _may_be_a_disease(value: str) -> bool:
    return names_a_disease(value) or bool(re.match(r"[A-Z]\d\d(\.\d)?\b", value))


def _is_yes_or_no(table: Table, header: str) -> bool:
    values = table.profile[header].commonest.index
    return len(values) <= 4 and any(means(value, "yes") for value in values)


def ask_about_discarded(table: Table) -> None:
    source = table.source
    settled = {*map(fold, (*source.where, *source.exclude, *source.ignore))}
    settled |= {fold(header) for headers in source.columns.chosen().values() for header in headers}
    found = {
        header: values
        for header in table.headers
        if fold(header) not in settled and not is_personal(header) and (values := _discarded(table, header))
    }
    if found:
        rows = np.any([table.cells[header].isin(values) for header, values in found.items()], axis=0)
        marks = " or ".join(f"{listed(map(repr, values))} in column {h!r}" for h, values in found.items())
        answers = [
            Answer({"exclude": source.exclude | found}, "they are no cases"),
            Answer({"exclude": source.exclude | {header: [] for header in found}}, "they count"),
        ]
        raise table.question(f"{rows.sum():,} of {len(rows):,} rows have {marks}.", answers)


def _discarded(table: Table, header: str) -> list[str]:
    cells: pd.Series = table.cells[header]
    if mentions(header, "discarded"):
        return sorted(value for value in cells.unique()[:_MOST_CLASSES] if means(value, "yes"))
    if cells.iloc[:2000].nunique() > _MOST_CLASSES or len(values := cells.unique()) > _MOST_CLASSES:
        return []
    # Messages quote these, and a longer text may be a remark about a person.
    longest = 5 if mentions(header, "status") else 2
    brief = [value for value in values if len(plain(value).split()) <= longest and len(value) <= 40]
    return sorted(v for v in values if means(v, "discarded") or (v in brief and mentions(v, "discarded")))
