"""Decides what each column of a table is."""

import re
from dataclasses import dataclass

import pandas as pd

from etl.errors import SourceError
from etl.files.dating import Dated, date_rows, finest, without_undated
from etl.files.numbers import is_numeric
from etl.files.reshape import reshape
from etl.files.table import Table
from etl.names import UNKNOWN, among, fold, matches, unify
from etl.vocabulary import has_role, is_code, is_identifier, is_personal, names_a_total, plain, rank

Labels = dict[str, tuple[str, ...]]  # for the region, disease or variable, the columns that give it

_ROLES = {"cases": ["region", "disease"], "population": ["region"]}  # that name a series, except in drivers
_RATE = r"\brates?\b|inciden|率"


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
    labels: Labels
    values: tuple[str, ...] = ()  # the columns of figures; none in a line list
    across: str | None = None  # what the headers of `values` name, in a wide table
    spare: tuple[str, ...] = ()  # other numeric columns

    @property
    def table(self) -> Table:
        return self.dated.table

    def names(self, role: str, default: str = "") -> pd.Series:
        """Each row's region, disease or variable, from the settings or its columns."""
        table, fixed = self.table, getattr(self.table.source, role)
        columns = [unify(table.cells[header]) for header in self.labels.get(role, ())]
        if fixed and columns and columns[0].nunique() > 1:
            raise table.error(f"there are several {role}s. Remove the setting `{role}`, or add `where`.")
        if fixed or not columns:
            return pd.Series(fixed or default, table.cells.index, dtype="str")
        blank = columns[0].eq("")
        if self.values and blank.mean() > 0.5:
            raise table.error(f"most rows have no {role}. Fill it in on every row.", blank.idxmax())
        names = columns[0].mask(blank, UNKNOWN)
        return names.str.cat(columns[1:], sep=" / ") if columns[1:] else names


def lay_out(table: Table) -> Layout:
    dated = date_rows(_chosen_rows(reshape(table)))
    table, source = dated.table, dated.table.source
    roles = _ROLES.get(source.kind, ["region", "variable"])
    labels = {role: found for role in roles if (found := _label_columns(dated, role))}
    labelling = [header for found in labels.values() for header in found]
    taken = {*map(fold, (*dated.columns, *labelling, *source.ignore, *source.sum_over, *source.where))}
    free = [header for header in table.headers if fold(header) not in taken]
    numeric = [header for header in free if is_numeric(table, header) and not is_code(header)]
    unnamed = [role for role in roles if role not in labels and not getattr(source, role)]
    if source.kind == "cases" and _is_line_list(dated, labelling, numeric):
        if unnamed:
            raise UnnamedError(table, unnamed, [])
        return Layout(without_undated(dated, []), labels)
    texts = [header for header in free if not (has_role(header) or is_numeric(table, header))]
    stubs = [header for header in texts if table.cells[header].ne("").mean() > 0.5]
    if table.stacked and len(stubs) == 1 and (len(unnamed) == 1 or "variable" in unnamed):
        labels[unnamed.pop()] = (stubs[0],)  # beside periods, a column of text can only name the series
    choose = _count_columns if source.kind in _ROLES else _driver_columns
    values, across = choose(table, numeric, unnamed)
    spare = tuple(header for header in numeric if header not in values and not has_role(header))
    return Layout(finest(without_undated(dated, values)), labels, tuple(values), across, spare)


def _chosen_rows(table: Table) -> Table:
    for header, wanted in table.source.where.items():
        rows = among(table.cells[table.named(header, "where")], wanted)
        if not rows.any():
            raise table.error(f"no row has {wanted[0]!r} in column {header!r}. Correct `where`.")
        table = table.keep(rows)
    for header in table.source.sum_over:
        if (total := matches(table.cells[table.named(header, "sum_over")], names_a_total)).any():
            problem = f"column {header!r} has a total beside its parts. Choose it with `where`."
            raise table.error(problem, total.idxmax())
    return table


def _label_columns(dated: Dated, role: str) -> tuple[str, ...]:
    table = dated.table
    if chosen := getattr(table.source.columns, role):
        return tuple(table.named(header, f"columns.{role}") for header in chosen)
    if (header := table.find(role)) is None:
        return ()
    # In a wide table, a region may itself be called City or Province. Its counts are no codes.
    cells = table.cells[header]
    wide = dated.texts.is_unique and dated.step.ne("day").all() and not table.find("cases")
    counts = is_numeric(table, header) and cells.nunique() > 1 and not cells.str.match(r"0\d").any()
    return () if wide and counts else (header,)


def _is_line_list(dated: Dated, labelling: list[str], numeric: list[str]) -> bool:
    table = dated.table
    if table.source.line_list is not None or table.counted:
        return bool(table.source.line_list)
    by_day, numbered = dated.step.eq("day").any(), {"id", "name"} & set(map(plain, table.headers))
    if any(map(is_identifier, table.headers)) or (numbered and table.personal and by_day):
        return True
    repeats = table.cells[labelling].assign(_=dated.start).iloc[:50_000].duplicated().mean()
    return all(map(is_personal, numeric)) and bool(by_day or repeats > 0.1)


def _count_columns(table: Table, numeric: list[str], unnamed: list[str]) -> tuple[list[str], str | None]:
    """The one column of cases or population, or the many of a wide table and what they name."""
    kind = table.source.kind
    own = table.find(kind) if kind == "cases" or table.find(kind) in numeric else None
    drivers = [table.named(header, "drivers") for header in table.source.drivers or ()]
    wide = [
        h for h in numeric if h not in drivers and _may_name_a_series(h) and not re.search(_RATE, plain(h))
    ]
    main = own or (table.find("value") if table.counted or kind != "cases" else None)
    if main and not (main == "N" and unnamed and wide != [main] and main in wide):  # N is also North
        if unnamed:
            raise UnnamedError(table, unnamed, [])
        return [main], None
    if not (unnamed and wide) or table.personal:
        other = ", or set `line_list = true` if each row is one case" if kind == "cases" else ""
        raise table.error(f"no column is headed {kind!r}. Name it in `columns.{kind}`{other}.")
    if len(unnamed) > 1:
        raise UnnamedError(table, unnamed, wide)
    return wide, unnamed[0]


def _driver_columns(table: Table, numeric: list[str], unnamed: list[str]) -> tuple[list[str], str | None]:
    main = table.find("value")
    figures = [header for header in numeric if _may_name_a_series(header) or plain(header) == "population"]
    if main and ("variable" not in unnamed or figures == [main] or table.stacked):
        return [main], None
    if "variable" in unnamed and (chosen := [table.named(h, "drivers") for h in table.source.drivers or ()]):
        return chosen, "variable"
    if not figures or (len(figures) > 1 and not unnamed):
        raise table.error("it is not clear which column holds the values. Name it in `columns.value`.")
    return figures, "variable" if "variable" in unnamed else "region" if len(figures) > 1 else None


def _may_name_a_series(header: str) -> bool:
    return not has_role(header) or any(rank(header, role) is not None for role in ("region", "value"))
