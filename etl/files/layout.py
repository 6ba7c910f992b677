"""Decides what each column of a table is."""

import re
from dataclasses import dataclass

import pandas as pd

from etl.errors import SourceError
from etl.files.dating import Dated, date_rows, select, without_undated
from etl.files.numbers import is_numeric
from etl.files.reshape import reshape
from etl.files.table import Table
from etl.names import UNKNOWN, among, each, fold, unify
from etl.vocabulary import has_role, is_code, is_identifier, is_personal, names_a_total, plain, restates_cases

# What names a series, besides its region, in each kind of source.
_SUBJECT = {"cases": "disease", "population": None}


class UnnamedError(SourceError):
    """The table does not say which region or disease it holds."""

    def __init__(self, table: Table, roles: list[str], headers: list[str]) -> None:
        self.roles, self.headers = roles, headers
        settings = (" or " if headers else " and ").join(f'`{role} = "…"`' for role in roles)
        super().__init__(
            f"{table.name} does not say which {' and '.join(roles)} it holds. Set {settings}, "
            f"or name the column in `columns.{roles[0]}`."
        )


@dataclass(frozen=True)
class Layout:
    dated: Dated
    labels: dict[str, tuple[str, ...]]  # the columns that give the region, disease or variable
    values: tuple[str, ...]  # the columns of figures; none in a line list
    across: str | None  # what the headers of `values` name, in a wide table
    spare: tuple[str, ...]  # other numeric columns

    @property
    def table(self) -> Table:
        return self.dated.table

    def names(self, role: str) -> pd.Series | None:
        """Each row's region, disease or variable, from its columns or the settings."""
        table, fixed = self.table, getattr(self.table.source, role)
        if role not in self.labels:
            return pd.Series(fixed, table.cells.index, dtype="str") if fixed else None
        first, *more = (unify(table.cells[header]) for header in self.labels[role])
        if not fixed:
            blank = first.eq("")
            if self.values and 2 * blank.sum() > len(blank):
                raise table.error(f"most rows have no {role}. Fill it in on every row.", blank.idxmax())
            return first.mask(blank, UNKNOWN).str.cat(more, sep=" / ") if more else first.mask(blank, UNKNOWN)
        if first.nunique() > 1:
            raise table.error(
                f"the table has a column of {role}s. Remove the setting `{role}`, or choose rows with `where`."
            )
        return pd.Series(fixed, table.cells.index, dtype="str")


def lay_out(table: Table) -> Layout:
    dated = date_rows(_chosen_rows(reshape(table)))
    table, source = dated.table, dated.table.source
    roles = ["region", *filter(None, [_SUBJECT.get(source.kind, "variable")])]
    labels = {role: found for role in roles if (found := _label_columns(table, role))}
    used = {*dated.columns, table.find("year"), *(header for found in labels.values() for header in found)}
    free = [
        h
        for h in table.headers
        if h not in used and fold(h) not in map(fold, (*source.ignore, *source.sum_over, *source.where))
    ]
    numeric = [header for header in free if is_numeric(table, header) and not is_code(header)]
    unnamed = [role for role in roles if role not in labels and not getattr(source, role)]
    if source.kind == "cases" and _is_line_list(dated, labels, numeric):
        if unnamed:
            raise UnnamedError(table, unnamed, [])
        return Layout(without_undated(dated, []), labels, (), None, ())
    texts = [h for h in free if not is_numeric(table, h) and not has_role(h) and table.cells[h].nunique() > 1]
    if table.stacked and unnamed and len(texts) == 1 and (len(unnamed) == 1 or "variable" in unnamed):
        labels[unnamed.pop()] = (texts[0],)  # the stub of a table with periods across
    values, across = _value_columns(table, numeric, unnamed)
    spare = tuple(header for header in numeric if header not in values and not has_role(header))
    return Layout(_finest(without_undated(dated, values)), labels, tuple(values), across, spare)


def _chosen_rows(table: Table) -> Table:
    for header, wanted in table.source.where.items():
        rows = among(table.cells[table.named(header, "where")], wanted)
        if not rows.any():
            raise table.error(
                f"no row has {wanted[0]!r} in column {header!r}. Correct `where` in the settings."
            )
        table = table.keep(rows)
    for header in table.source.sum_over:
        total = each(table.cells[table.named(header, "sum_over")], names_a_total).astype(bool)
        if total.any():
            raise table.error(
                f"column {header!r} has a total beside its parts. Choose it with `where`.", total.idxmax()
            )
    return table


def _label_columns(table: Table, role: str) -> tuple[str, ...]:
    if chosen := getattr(table.source.columns, role):
        return tuple(table.named(header, f"columns.{role}") for header in chosen)
    found = table.find(role)
    return (found,) if found else ()


def _main_column(table: Table) -> str | None:
    """The column of figures in a long table."""
    kind = table.source.kind
    if kind in _SUBJECT and (own := table.find(kind)) and (kind == "cases" or is_numeric(table, own)):
        return own
    value = table.find("value")
    return None if value and kind == "cases" and plain(value) == "index" else value


def _is_line_list(dated: Dated, labels: dict[str, tuple[str, ...]], numeric: list[str]) -> bool:
    table = dated.table
    if table.source.line_list is not None or _main_column(table):
        return bool(table.source.line_list)
    keys = table.cells[[header for found in labels.values() for header in found]].assign(_=dated.start)
    repeats = keys.iloc[:50_000].duplicated().mean()
    scattered = (
        dated.step.eq("day").any() and dated.start.nunique() <= (dated.start.max() - dated.start.min()).days
    )
    if any(map(is_identifier, table.headers)):
        return bool(scattered or repeats > 0.1 or all(map(is_personal, numeric)))
    return all(map(is_personal, numeric)) and bool(dated.step.eq("day").any() or repeats > 0.1)


def _value_columns(table: Table, numeric: list[str], unnamed: list[str]) -> tuple[list[str], str | None]:
    source, main = table.source, _main_column(table)
    drivers = [
        table.named(header, "drivers")
        for header in source.drivers or ()
        if "variable" in unnamed or source.kind == "cases"
    ]
    if source.kind not in _SUBJECT:
        figures = drivers or [h for h in numeric if h == main or not has_role(h) or plain(h) == "population"]
        if not figures:
            raise table.error("no column holds numbers. Name it in `columns.value`.")
        if main and ("variable" not in unnamed or figures == [main] or table.stacked):
            return [main], None
        if "variable" not in unnamed and len(figures) > 1 and "region" not in unnamed:
            raise table.error("several columns hold numbers. Name the one to load in `columns.value`.")
        return figures, "variable" if "variable" in unnamed else "region" if len(figures) > 1 else None
    wide = [
        h for h in numeric if h not in drivers and not has_role(h) and not re.search(r"\brate\b|率", plain(h))
    ]
    if main and not unnamed:
        return [main], None
    if not main and (not unnamed or not wide or table.personal or all(map(restates_cases, wide))):
        other = ", or set `line_list = true` if each row is one case" if source.kind == "cases" else ""
        raise table.error(f"no column is headed {source.kind!r}. Name it in `columns.{source.kind}`{other}.")
    if main or len(unnamed) > 1:
        raise UnnamedError(table, unnamed, [] if main else wide)
    return wide, unnamed[0]


def _finest(dated: Dated) -> Dated:
    """Years and quarters beside months are totals or means of those."""
    coarse = dated.step.isin(["year", "quarter"])
    table = dated.table
    if table.source.kind == "population" or not coarse.any():
        return dated
    if coarse.all():
        if table.source.kind == "cases":
            raise table.error(
                f"{dated.texts.iloc[0]!r} is read as a {dated.step.iloc[0]}, but cases must come by month, week or day. "
                'Name the months in `columns.date`, or set `step = "month"` if each date stands for one.',
                dated.texts.index[0],
            )
        return dated
    table.note(
        f"{coarse.sum():,} rows for whole years or quarters, such as {dated.texts[coarse].iloc[0]}, were left out."
    )
    return select(dated, ~coarse)
