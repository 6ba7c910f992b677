"""A laid-out table as observations, one for each series and period."""

from datetime import date

import numpy as np
import pandas as pd

from etl.errors import SourceError
from etl.files.addresses import refuse_shared_codes
from etl.files.figures import is_numeric, read_numbers
from etl.files.groups import refuse_hidden_totals, with_groups
from etl.files.layout import Layout, free_headers
from etl.files.periods import has_time
from etl.files.report_dates import as_additions, report_days
from etl.files.settings import FileSettings
from etl.files.table import Table
from etl.groups import ALL, Split, split
from etl.months import PERIOD_KEY, SERIES, VARIABLE, as_days
from etl.names import among, each, matches, translate
from etl.source import Observations
from etl.vocabulary import is_code, means, statistic_of
from forecasting.data.names import UNKNOWN, fold
from forecasting.data.places import Address
from forecasting.data.reports import BESIDE_CASES, MEASURES
from forecasting.data.surroundings import EVERY_REGION
from warehouse.archive.datasets import GROUP

_SAME_CASE = pd.Timedelta(days=30)  # after which an id is that of a new illness, or is used again
_FIGURES = ["cases", "deaths", "population", "value"]


class RepeatedRowsError(SourceError):
    """`rows` share their series and period with another, and point at the table's."""

    def __init__(self, layout: Layout, rows: pd.DataFrame, roles: list[str]) -> None:
        self.layout, self.groups = layout, rows.groupby([*roles, "start"], sort=False).ngroup()
        table, pair = layout.table, rows[self.groups.to_numpy() == 0][:2]
        series = ", ".join(filter(None, pair.iloc[0][[role for role in roles if role != "part"]]))
        figures = " and ".join(f"{value:.10g}" for value in pair[next(c for c in _FIGURES if c in pair)])
        super().__init__(
            f"{table.name}, lines {' and '.join(map(str, table.lines[pair.index]))}: both are for "
            f"{layout.dated.texts[pair.index[0]]} ({'' if table.personal else series + ': '}{figures})."
        )


def observe(layout: Layout, today: date) -> Observations:
    kind = layout.table.source.kind
    if kind == "population":
        rows = _figures(layout, ["region"], "population").dropna(subset="population")
        population, groups = _summed(layout, rows, ["region"])
        return Observations(population=population, groups=groups)
    if kind != "cases":
        return Observations(drivers=_drivers(layout))
    reported = report_days(layout.dated, today) if layout.table.column("reported") else None
    if not layout.values:
        cases, groups = _counted(layout, reported)
        return Observations(as_days(cases), groups=groups, line_list=True)
    if reported is not None:
        cases, groups = _reports(layout, reported)
        return Observations(as_days(cases), _drivers_beside_cases(layout), groups=groups, line_list=True)
    refuse_shared_codes(layout.table, rows := _counts(layout))
    cases, groups = _summed(layout, rows, SERIES)
    return Observations(cases, _drivers_beside_cases(layout), groups=groups)


def _keys(layout: Layout, roles: list[str]) -> pd.DataFrame:
    defaults = {"region": EVERY_REGION, "variable": layout.table.source.name}
    names = {role: layout.names(role, defaults.get(role, "")) for role in roles}
    return pd.DataFrame({**names, "start": layout.dated.start, "step": layout.dated.step})


def _not_ignored(layout: Layout, rows: pd.DataFrame, roles: list[str]) -> pd.DataFrame:
    ignored = set(map(fold, layout.table.source.ignore))
    for role in roles if ignored else ():
        rows = rows[~matches(rows[role], lambda text: _is_among(text, ignored)).to_numpy()]
    return rows


def _is_among(text: str, folded: set[str]) -> bool:
    return not folded.isdisjoint(map(fold, Address.of(text).aliases))


def _figures(layout: Layout, roles: list[str], name: str) -> pd.DataFrame:
    """The columns of values one below the other. The index still points at the table's rows."""
    table, keys, parts = layout.table, _keys(layout, roles), []
    blank_is_zero = "" in table.source.zero
    blank_is_absent = (layout.across or table.stacked or blank_is_zero) and not table.column("flag")
    if blank_is_zero:  # except in periods that nobody has filled in yet
        start = layout.dated.start
        due = start <= start[table.cells[list(layout.values)].ne("").any(axis=1)].max()
    for header in layout.values:
        part = keys.assign(**{name: read_numbers(table, header, name)})
        if layout.across:
            part[layout.across] = header
        if blank_is_absent and (blank := table.cells[header].eq("")).any():
            part = part[~blank | due] if blank_is_zero else part[~blank]
        parts.append(part)
    return _not_ignored(layout, pd.concat(parts), roles)


def case_rows(layout: Layout) -> pd.DataFrame:
    """The series, period and cases of each of the table's rows, or of each cell in a wide table."""
    if layout.values:
        return _figures(layout, SERIES, "cases")
    weights = layout.table.column("cases")
    cases = read_numbers(layout.table, weights, "cases") if weights else 1.0
    return _not_ignored(layout, _keys(layout, SERIES).assign(cases=cases), SERIES)


def repeats_an_id(layout: Layout, header: str) -> pd.Series:
    """Marks the rows of a case that an earlier row has listed."""
    table, column = layout.table, layout.table.profile[header]
    again = pd.Series(False, table.cells.index)
    if (shared := column.rows[column.codes] > 1).any():
        shared &= ~column.blank
        case = table.profile.groups([header, *table.naming])[shared]
        days = layout.dated.start[shared].to_frame("day").assign(case=case).sort_values("day", kind="stable")
        again[days.index[days.groupby("case")["day"].diff() <= _SAME_CASE]] = True
    return again


def _counted(layout: Layout, reported: pd.Series | None) -> Split:
    """Of a line list nothing but these counts leaves this function."""
    table, rows = layout.table, case_rows(layout)
    for role in filter(table.column, BESIDE_CASES):
        rows[role] = _listed_outcomes(table, role, rows["cases"])
    if header := layout.table.column("id"):
        rows = rows[~repeats_an_id(layout, header)[rows.index]]
    rows = rows if reported is None else rows.assign(reported=reported[rows.index])
    cases = rows.groupby(list(rows.columns.difference(MEASURES, sort=False)), as_index=False).sum()
    if not table.grouping:
        return Split(cases, pd.DataFrame())
    # Here a row that says `All` is still a case.
    groups = with_groups(table, rows, ["disease", "start"])
    return Split(cases, groups.assign(**groups[GROUP].replace(ALL, UNKNOWN)))


def _listed_outcomes(table: Table, role: str, cases: pd.Series) -> pd.Series:
    """How many of each row's cases died, were admitted or were tested: a yes or a date stands for all."""
    header = str(table.column(role))
    if table.column("cases") and table.profile[header].holds == "counts":
        return read_numbers(table, header, role)[cases.index]
    said = matches(table.cells[header], lambda text: means(text, "yes") or means(text, f"{role}_outcome"))
    if table.profile[header].holds == "periods":
        said = pd.Series(~table.profile[header].blank, said.index)
    return cases * said[cases.index]


def _reports(layout: Layout, reported: pd.Series) -> Split:
    """Rows of one period and day of report add up, unless another column may make one the others' total."""
    table, rows = layout.table, _counts(layout)
    rows["reported"] = reported[rows.index].to_numpy()
    texts = [h for h in free_headers(layout.dated) if not (is_code(h) or is_numeric(table, h))]
    key, named = [*PERIOD_KEY, "reported"], GROUP if table.grouping else []
    rows = with_groups(table, rows, PERIOD_KEY) if named else rows
    if table.source.cumulative or any(table.cells[header].nunique() > 1 for header in texts):
        parts = [*table.columns("reported"), *_summed_over(layout), *table.grouping]
        rows = _once_per_part(layout, rows, parts, [*SERIES, *named])
    alike = rows.groupby([*key, *named])
    sums = alike.sum(skipna=False)
    if "population" in sums:
        sums["population"] = alike["population"].max()
    cases, groups = sums.reset_index(), pd.DataFrame()
    if named:
        cases, groups = split(cases, key)
    if table.source.cumulative:
        return Split(as_additions(cases), as_additions(groups, [*PERIOD_KEY, *GROUP]) if named else groups)
    return Split(cases, groups)


def _counts(layout: Layout) -> pd.DataFrame:
    table, rows = layout.table, _figures(layout, SERIES, "cases")
    # In a wide table, a row's deaths belong to no one column, nor its population to one of several regions.
    beside = {None: [*BESIDE_CASES, "population"], "disease": ["population"]}.get(layout.across, [])
    for role in beside:
        if (header := table.column(role)) and header not in table.source.ignore and is_numeric(table, header):
            rows[role] = read_numbers(table, header, role)[rows.index].to_numpy()
    return rows


def _summed(layout: Layout, rows: pd.DataFrame, roles: list[str]) -> Split:
    """One row for each series and period, and beside them those by age and sex."""
    table, parts, key = layout.table, _summed_over(layout), [*roles, "start", "step"]
    if not table.grouping:
        once = (
            _added(_once_per_part(layout, rows, parts, roles), key) if parts else _once(layout, rows, roles)
        )
        return Split(once, pd.DataFrame())
    rows = with_groups(table, rows, key)
    refuse_hidden_totals(table, rows, key, table.source.kind)
    rows = rows.assign(written=_part(layout, rows, table.grouping))
    rows = _once_per_part(layout, rows, [*parts, *table.grouping], [*roles, *GROUP])
    return split(_added(rows, [*key, *GROUP, "written"]) if parts else rows, key)


def _added(rows: pd.DataFrame, key: list[str]) -> pd.DataFrame:
    groups = rows.groupby(key)
    sums = groups.sum(skipna=False)
    if "population" in sums:  # repeated on each part's row, it is already the whole region's
        people = groups["population"]
        sums["population"] = people.first().where(people.nunique() == 1, sums["population"])
    return sums.reset_index()


def _summed_over(layout: Layout) -> list[str]:
    return [layout.table.named(header, "sum_over") for header in layout.table.source.sum_over]


def _once_per_part(layout: Layout, rows: pd.DataFrame, headers: list[str], roles: list[str]) -> pd.DataFrame:
    """Rows that differ in these columns are parts of one count."""
    parts = rows.assign(part=_part(layout, rows, headers))
    return _once(layout, parts, [*roles, "part"]).drop(columns="part")


def _part(layout: Layout, rows: pd.DataFrame, headers: list[str]) -> np.ndarray:
    return layout.table.profile.groups(headers)[layout.table.cells.index.get_indexer(rows.index)]


def _drivers(layout: Layout) -> pd.DataFrame:
    table, source, roles = layout.table, layout.table.source, ["region", "variable"]
    rows = _figures(layout, roles, "value").dropna(subset="value")
    if unit := table.column("unit"):
        rows["unit"] = table.cells[unit].replace("", None)[rows.index].to_numpy()
    if source.drivers:
        rows = rows[among(rows["variable"], source.drivers).to_numpy()]
    rows["kind"] = translate(rows["variable"], source.drivers) if source.drivers else source.kind
    return _one_value(layout, rows)


def _one_value(layout: Layout, rows: pd.DataFrame) -> pd.DataFrame:
    """For each variable and period: the hours and parts of a station make its value, and stations a mean."""
    table, source, key = layout.table, layout.table.source, [*VARIABLE, "start", "step"]
    rows["statistic"] = each(rows["variable"], lambda name: statistic_for(name, source)).astype("str")
    stations = [table.named(header, "average_over") for header in source.average_over]
    timed = [h for h in layout.dated.columns if any(map(has_time, table.cells[h][:100]))]
    if not (parts := [*stations, *_summed_over(layout), *timed]):
        return _once(layout, rows, VARIABLE)
    rows = rows.assign(station=_part(layout, rows, stations), part=_part(layout, rows, parts))
    rows = _once(layout, rows, [*VARIABLE, "part"])
    values = (
        pd.concat(
            own.groupby([*key, "station"])["value"].agg(statistic)
            for statistic, own in rows.groupby("statistic")
        )
        if len(rows)
        else rows.set_index(key)["value"]
    )
    return (
        rows.drop_duplicates(key)
        .drop(columns=["value", "station", "part"])
        .join(values.groupby(key).mean(), on=key)
    )


def stated_statistic(variable: str, source: FileSettings) -> str | None:
    """Settings may use a variable's old name or its new one."""
    chosen = {fold(name): statistic for name, statistic in source.statistics.items()}
    renamed = {fold(old): fold(new) for old, new in source.rename.items()}
    return chosen.get(renamed.get(fold(variable), "")) or chosen.get(fold(variable))


def statistic_for(variable: str, source: FileSettings) -> str:
    return stated_statistic(variable, source) or statistic_of(variable)


def _drivers_beside_cases(layout: Layout) -> pd.DataFrame:
    table = layout.table
    if not table.source.drivers:
        return pd.DataFrame()
    keys = _keys(layout, ["region"])
    parts = [
        keys.assign(variable=name, kind=kind, value=read_numbers(table, table.named(name, "drivers")))
        for name, kind in table.source.drivers.items()
    ]
    rows = _not_ignored(layout, pd.concat(parts).dropna(subset="value"), ["region"])
    rows["statistic"] = each(rows["variable"], lambda name: statistic_for(name, table.source)).astype("str")
    # Each part's row has its own value, or the same.
    if table.source.sum_over or table.source.repeats or table.grouping:
        return rows.groupby(list(rows.columns.drop("value")), as_index=False).mean()
    return _once(layout, rows.drop_duplicates(), VARIABLE)  # each disease's row repeats them


def copies(layout: Layout) -> pd.Series:
    """Marks the rows that repeat an earlier one whole, but for row numbers."""
    table = layout.table
    telling = [h for h in table.headers if h not in layout.dated.columns and not _numbers_rows(table, h)]
    content = table.cells[telling].apply(lambda cells: each(cells, fold))
    return content.assign(_=layout.dated.start).duplicated()


def _numbers_rows(table: Table, header: str) -> bool:
    return is_code(header) and table.profile[header].is_key


def _once(layout: Layout, rows: pd.DataFrame, roles: list[str]) -> pd.DataFrame:
    """A row that is repeated whole counts once. Any other repeat of a series and period needs `repeats`."""
    table, key, how = layout.table, [*roles, "start"], layout.table.source.repeats
    if not (again := rows.duplicated(key, keep=False).to_numpy()).any():
        return rows.reset_index(drop=True)
    if how == "last":
        return rows.drop_duplicates(key, keep="last").reset_index(drop=True)
    if how and "value" in rows:
        values = rows.groupby(key)["value"].transform("sum" if how == "add" else "mean")
        return rows.assign(value=values.to_numpy()).drop_duplicates(key).reset_index(drop=True)
    if how == "add":
        return _added(rows, [*key, "step"])
    repeated = rows[again]
    distinct = repeated[~(copies(layout)[repeated.index].to_numpy() & repeated.duplicated(key).to_numpy())]
    if len(clashes := distinct[distinct.duplicated(key, keep=False).to_numpy()]):
        raise RepeatedRowsError(layout, clashes.sort_index(kind="stable"), roles)
    table.note(f"line {table.lines[repeated.index[-1]]} and any other repeated rows were counted once.")
    return rows.drop_duplicates(key).reset_index(drop=True)
