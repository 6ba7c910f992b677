"""How far each row reaches: by its own last day, by its neighbours' dates, or up to New Year."""

import re

import numpy as np
import pandas as pd

from etl.files.periods import parse_period
from etl.files.table import CORRECT_IT, Table
from etl.months import ONE_DAY, step_of
from etl.names import each

SEASON = r"^\D{0,8}((?:19|20)\d\d) ?[-/–_] ?(?:19|20)?\d\d$"  # a year that runs into the next

_UNEVEN = 1.4  # times its neighbour that a period may last; a longer gap holds an absent row
_COARSE = {"quarter": 45, "year": 200}  # days from which a period is taken for one


def steps_between(table: Table, start: pd.Series, end: pd.Series) -> pd.Series:
    """From each row's first and last day. Some files give the day after the last."""
    if (wrong := start.notna() & ~(end >= start)).any():
        problem = f"column {table.column('end')!r} has no date from the row's first day on"
        raise table.error(f"{problem}. {CORRECT_IT}.", wrong.idxmax())
    exclusive = (end > start) & end.isin(start.unique()) & (end.dt.day.eq(1) | (end - start).le(7 * ONE_DAY))
    return _steps(start, end if exclusive.mean() > 0.5 else end + ONE_DAY)


def by_neighbours(table: Table, dates: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Each row's start and step, where it lasts until its series' next date, or since the one before."""
    # Where a period without cases has no row, only the dates of all series together show the periods.
    series = table.profile.groups(() if table.source.absent == "zero" else table.naming)
    rows = pd.DataFrame({"series": series, "date": dates})
    own = rows.dropna().drop_duplicates()
    ends = table.source.week_dates == "end"
    own = own.sort_values(["series", "date"], ascending=[True, not ends])
    gaps = own.groupby("series")["date"].diff(-1).abs().dt.days
    before, after = (gaps.groupby(own["series"]).shift(n) for n in (1, -1))
    usual = pd.concat([before, after], axis=1).max(axis=1)
    days = gaps.where(~(gaps > _UNEVEN * usual), before.fillna(after)).fillna(before).fillna(1)
    edge = own["date"] + ONE_DAY * int(ends)
    other_edge = edge + ONE_DAY * days * (-1 if ends else 1)
    # A period without a neighbour keeps to the month, where the others do.
    first, stop = (other_edge, edge) if ends else (edge, other_edge)
    if (first.dt.month == (stop - ONE_DAY).dt.month)[days == gaps].all():
        month = (other_edge + 14 * ONE_DAY).dt.to_period("M").dt.start_time
        other_edge = other_edge.mask(
            (days != gaps) & (days > 7) & ((month - other_edge).abs() <= 3 * ONE_DAY), month
        )
        first, stop = (other_edge, edge) if ends else (edge, other_edge)
    found = rows.merge(own.assign(start=first, step=_steps(first, stop)), how="left").set_index(rows.index)
    return found["start"].astype("datetime64[us]"), found["step"]


def _steps(start: pd.Series, stop: pd.Series) -> pd.Series:
    days = (stop - start).dt.days
    steps = days.map({count: step_of(int(count)) for count in days.dropna().unique()}).astype("str")
    for step, least in _COARSE.items():
        steps = steps.mask(days >= least, step)
    return steps.mask(start.dt.day.eq(1) & days.eq(start.dt.days_in_month), "month")


def calendar_years(table: Table, years: pd.Series, parts: pd.Series) -> pd.Series:
    """The calendar year of each month or week, where `years` may name seasons or fiscal years."""
    source = table.source
    if source.year_starts:
        first = each(years, lambda text: _first_year(text, source.year_named_by))
        later = each(parts, number_in_year) < source.year_starts
        return (first + later).astype("Int64").astype("str").fillna(years)
    if (
        source.step == "week"
        and not source.line_list
        and (shift := _over_new_year(table, years, parts)).any()
    ):
        return years.mask(
            shift != 0, (pd.to_numeric(years, errors="coerce") + shift).astype("Int64").astype("str")
        )
    return years


def number_in_year(text: str) -> float:
    """Of a week or a month."""
    if number := re.fullmatch(r"\D*(\d\d?)\D*", text):
        return int(number[1])
    return period.start.month if (period := parse_period(f"2020 {text}")) else np.nan


def _first_year(text: str, named_by: str) -> float:
    if season := re.fullmatch(SEASON, text):
        return int(season[1])
    year = re.fullmatch(r"\D*(\d{4})\D*", text)
    return int(year[1]) - (named_by == "end") if year else np.nan


def _over_new_year(table: Table, years: pd.Series, weeks: pd.Series) -> pd.Series:
    """-1 for a week 52 that comes straight before its year's week 1, and 1 for the reverse.

    Files that pair the calendar's year with the week's number have these around New Year.
    """
    rows = pd.DataFrame({"series": table.profile.groups(table.naming), "year": years})
    rows = rows.assign(week=each(weeks, number_in_year)).sort_values("series", kind="stable")
    opens = rows.ne(rows.shift()).any(axis=1)
    runs = rows[opens]
    before, after = (runs.groupby(["series", "year"])["week"].shift(n) for n in (1, -1))
    if (falling := (after < runs["week"]).sum()) > (rising := (after > runs["week"]).sum()):
        before, after, rising, falling = after, before, falling, rising
    early = runs["week"].ge(52) & after.eq(1) & before.isna()
    late = runs["week"].eq(1) & before.ge(52) & after.isna()
    shifts = (late.astype(int) - early.astype(int)) * ((early | late).sum() >= falling and rising > falling)
    return pd.Series(shifts.to_numpy()[opens.cumsum() - 1], rows.index).reindex(years.index)


def cut_at_new_year(table: Table, start: pd.Series, step: pd.Series) -> tuple[pd.Series, pd.Series]:
    """A week that a series gives under both of its years is two periods."""
    new_year = (start + 6 * ONE_DAY).dt.to_period("Y").dt.start_time
    if not (header := table.column("year")) or not (split := step.eq("week") & (start < new_year)).any():
        return start, step
    years = pd.Series(table.profile[header].numbers, start.index).where(split)
    series = table.profile.groups(table.naming)
    twins = years.groupby([series, start]).transform("nunique").eq(2)
    head, tail = twins & years.eq(start.dt.year), twins & years.eq(new_year.dt.year)
    cut = _steps(start.mask(tail, new_year), (start + 7 * ONE_DAY).mask(head, new_year))
    return start.mask(tail, new_year), step.mask(head | tail, cut)
