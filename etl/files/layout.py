"""What each column of a table is, as the settings say."""

from dataclasses import dataclass

import pandas as pd

from etl.files.addresses import addresses
from etl.files.dating import Dated, finest, without_undated
from etl.files.figures import is_numeric
from etl.files.questions import Answer
from etl.files.table import Table
from etl.names import among, matches, unify
from etl.vocabulary import has_role, is_code, is_cumulative, mentions, rank
from forecasting.data.names import UNKNOWN, fold, names_a_total, plain
from forecasting.data.reports import BESIDE_CASES

Labels = dict[str, tuple[str, ...]]  # for the region, disease or variable, the columns that give it

STAND_INS = {"region": "Whole area", "disease": "Cases"}

_ROLES = {"cases": ["region", "disease"], "population": ["region"]}  # that name a series, except in drivers


@dataclass(frozen=True)
class Layout:
    dated: Dated
    labels: Labels
    values: tuple[str, ...] = ()  # the columns of figures; none in a line list
    across: str | None = None  # what the headers of `values` name, in a wide table
    unnamed: tuple[str, ...] = ()  # the region or disease, where nothing names it
    left_out: Table | None = None  # the rows without a period, such as totals

    @property
    def table(self) -> Table:
        return self.dated.table

    @property
    def spare(self) -> list[str]:
        """The other columns of numbers."""
        taken = *self.values, *self.table.columns("deaths")
        return [h for h in free_figures(self.dated) if h not in taken and not has_role(h)]

    def names(self, role: str, default: str = "") -> pd.Series:
        """Each row's region, disease or variable, from the settings or its columns."""
        table, fixed = self.table, getattr(self.table.source, role)
        columns = [unify(table.cells[header]) for header in self.labels.get(role, ())]
        if fixed and columns and columns[0].nunique() > 1:
            raise table.error(f"there are several {role}s. Remove the setting `{role}`, or add `where`.")
        if fixed or not columns:
            name = STAND_INS[role] if role in self.unnamed else fixed or default
            return pd.Series(name, table.cells.index, dtype="str")
        blank = columns[0].eq("")
        if self.values and blank.mean() > 0.5:
            raise table.error(f"most rows have no {role}. Fill it in on every row.", blank.idxmax())
        names = columns[0]
        if blank.any():  # a row of totals often has its word in the first column alone
            firsts = table.cells.iloc[:, 0][blank]
            total = matches(firsts, lambda t: names_a_total(t) or mentions(t, "total")) & bool(self.values)
            names = names.mask(blank, total.map({True: "Total", False: UNKNOWN}))
        names = names.str.cat(columns[1:], sep=" / ") if columns[1:] else names
        return addresses(table, names) if role == "region" else names

    @property
    def levels(self) -> tuple[str, ...]:
        """The headers of the region and of its parents."""
        table = self.table
        own = () if "region" in table.made or table.source.region else table.columns("region")
        return (own[-1], *table.columns("parents")) if own else ()


def lay_out(dated: Dated) -> Layout:
    table, source = dated.table, dated.table.source
    labels = {role: found for role in roles_of(table) if (found := table.columns(role))}
    if (table.columns("parents") or table.columns("code")) and ("region" not in labels or source.region):
        raise table.error(
            "`columns.parents` and `columns.code` need a column of regions. Name it in `columns.region`."
        )
    unnamed = tuple(role for role in unnamed_roles(table) if role != source.across and source.kind in _ROLES)
    if source.kind == "cases" and source.line_list:
        return Layout(without_undated(dated, []), labels, unnamed=unnamed)
    across, values = _across(table), figure_columns(dated)
    if not values:
        role = source.kind if source.kind in _ROLES else "value"
        other = ", or set `line_list = true` if each row is one case" if role == "cases" else ""
        raise table.error(
            f"no column holds the {role}{table.among_headers}. Name it in `columns.{role}`{other}."
        )
    left_out = dated.table.keep(dated.start.isna())
    return Layout(finest(without_undated(dated, values)), labels, tuple(values), across, unnamed, left_out)


def roles_of(table: Table) -> list[str]:
    """Those that name a series."""
    return _ROLES.get(table.source.kind, ["region", "variable"])


def unnamed_roles(table: Table) -> list[str]:
    return [role for role in roles_of(table) if not (table.columns(role) or getattr(table.source, role))]


def chosen_rows(table: Table) -> Table:
    for header, wanted in table.source.where.items():
        rows = among(table.cells[table.named(header, "where")], wanted)
        if not rows.any():
            raise table.error(f"no row has {wanted[0]!r} in column {header!r}. Correct `where`.")
        table = table.keep(rows)
    for header, unwanted in table.source.exclude.items():
        table = table.keep(~among(table.cells[table.named(header, "exclude")], unwanted))
    for header in table.source.sum_over:
        if (total := matches(table.cells[table.named(header, "sum_over")], names_a_total)).any():
            others = [one for one in table.source.sum_over if one != header]
            where = table.source.where | {header: table.cells[table.named(header, "")][total.idxmax()]}
            answer = Answer({"where": where, "sum_over": others}, "only the total counts")
            raise table.question(f"column {header!r} has a total beside its parts.", [answer], total.idxmax())
    return table


def free_headers(dated: Dated) -> list[str]:
    """Those that neither date nor name a row, and that no setting has spoken for."""
    table, source = dated.table, dated.table.source
    others = (
        header for role in ("reported", "end", "id", "admissions", "tests") for header in table.columns(role)
    )
    taken = {*map(fold, (*dated.columns, *table.naming, *others, *source.ignore, *source.where))}
    return [header for header in table.headers if fold(header) not in taken]


def free_figures(dated: Dated) -> list[str]:
    return [
        header for header in free_headers(dated) if not is_code(header) and is_numeric(dated.table, header)
    ]


def series_columns(dated: Dated, numeric: list[str], across: str) -> list[str]:
    """The columns of a wide table that are series."""
    table = dated.table
    drivers = [
        table.named(h, "drivers") for h in table.source.drivers or () if across == "variable" or table.has(h)
    ]
    figures = [header for header in numeric if _may_name_a_series(dated, header)]
    if table.source.kind in _ROLES:
        beside = {*drivers, *map(table.column, (*BESIDE_CASES, "population"))}
        figures = [header for header in figures if header not in beside and not mentions(header, "rate")]
        return [header for header in figures if not is_cumulative(header)] or figures
    figures = [header for header in numeric if header in figures or plain(header) == "population"]
    return (drivers if across == "variable" else []) or figures


def figure_columns(dated: Dated) -> list[str]:
    """Those of the cases, the population or the drivers' values."""
    table, kind = dated.table, dated.table.source.kind
    if across := _across(table):
        return series_columns(dated, free_figures(dated), across)
    own = table.made.get("value") or (kind in _ROLES and table.column(kind)) or table.column("value")
    return [own] if own else []


def _across(table: Table) -> str | None:
    """What the headers still name, once the table is reshaped."""
    across = table.source.across
    return None if across == "period" or across in table.made else across


def _may_name_a_series(dated: Dated, header: str) -> bool:
    """A place may be called City, SE or Nam, so the header alone does not make a column one of periods."""
    if rank(header, "year") is not None or rank(header, "date") is not None:
        return not _tells_time(dated, header)
    if not has_role(header):
        return not _repeats_the_period(dated, header)
    return len(header) <= 2 or any(rank(header, role) is not None for role in ("region", "disease", "value"))


def _tells_time(dated: Dated, header: str) -> bool:
    """It has one value for each period, which mostly stays or rises from one to the next."""
    values = pd.to_numeric(dated.table.cells[header], errors="coerce").groupby(dated.start)
    steps = values.first().diff().dropna()
    counts_up = steps.isin([0, 1, 7]).mean() >= 0.7 or values.first().min() >= 1900
    return len(header) > 3 or bool(values.nunique().max() <= 1 and (steps.empty or counts_up))


def _repeats_the_period(dated: Dated, header: str) -> bool:
    if not any(len(text) == len("202401") for text in dated.table.profile[header].values[:3]):
        return False
    cells, start = dated.table.cells[header].iloc[:50], dated.start.iloc[:50].dropna()
    return len(start) > 0 and bool(cells[start.index].eq(start.dt.strftime("%Y%m")).all())
