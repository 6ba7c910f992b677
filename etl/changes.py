"""Compares a source's snapshot with the warehouse, and refuses what would lose or splice a series."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from etl.errors import SourceError
from etl.flags import flag_counts
from etl.names import listed, translate
from etl.prepare import Snapshot
from etl.settings import DataSections
from etl.source import EVERY_REGION
from etl.totals import mark_totals
from warehouse.observations import CASES, DAILY_DRIVERS, Change, Holdings, Table, compare, rows_like

_FEW = 0.1  # the share of a source's counts that may be withdrawn at once
_YEAR = 12


@dataclass(frozen=True)
class Claim:
    """Who loads a snapshot, and what becomes of the rows that it no longer has."""

    source: str
    dropped_rows: str
    reselected: bool = False  # the settings now choose or name its series differently


def find_changes(snapshot: Snapshot, claim: Claim, held: Holdings, settings: DataSections) -> list[Change]:
    rivals = [source.name for source in settings.sources if source.name != claim.source]
    changes = []
    for table, rows in snapshot.rows.items():
        own = held[table][held[table]["source"] == claim.source]
        if rows.empty and own.empty:
            continue
        if not claim.reselected:
            rows = _spelt_as_before(table, rows, own)
        before = _own_rows(table, held[table], rows, claim.source, rivals)
        if len(kept := _kept(table, before, rows, claim)):
            rows = pd.concat([rows, kept], ignore_index=True)
        if table == CASES:
            rows = mark_totals(rows, settings.totals).assign(flag=flag_counts(rows))
        changes.append(compare(table, before, rows.assign(source=claim.source)))
    return changes


def _spelt_as_before(table: Table, rows: pd.DataFrame, before: pd.DataFrame) -> pd.DataFrame:
    """An export that now writes DENGUE continues Dengue."""
    for role in table.series if len(rows) else ():
        gone = set(before[role].unique()) - set(rows[role].unique())
        respelt = translate(rows[role], {name: name for name in gone})
        if respelt.nunique() == rows[role].nunique():
            rows = rows.assign(**{role: respelt})
    return rows


def _own_rows(
    table: Table, held: pd.DataFrame, rows: pd.DataFrame, name: str, rivals: Sequence[str]
) -> pd.DataFrame:
    """A series has one source. If that has left the settings, as by a new name, it is taken over whole."""
    same, remedy = rows_like(held, rows, table.series), "Put the files in one source's folder"
    if "variable" in table.series:
        same |= held["variable"].isin(rows["variable"][rows["region"] == EVERY_REGION].unique())
        same |= held["region"].eq(EVERY_REGION) & held["variable"].isin(rows["variable"].unique())
        remedy = "Give it another name with `rename`"
    if len(taken := held[same & held["source"].isin(rivals)]):
        series = ", ".join(filter(None, taken.iloc[0][list(table.series)]))
        raise SourceError(
            f"The source {taken['source'].iloc[0]!r} already loads {series}, and two sources are never "
            f"spliced. {remedy}, or leave it out of one source."
        )
    return held[same | held["source"].eq(name)]


def _kept(table: Table, before: pd.DataFrame, rows: pd.DataFrame, claim: Claim) -> pd.DataFrame:
    """Those of the dropped rows that stay. The others will be withdrawn."""
    dropped = before[~rows_like(before, rows, table.key)]
    if claim.reselected and (len(rows) or table != CASES):
        dropped = dropped[rows_like(dropped, rows, table.series)]
    if claim.dropped_rows == "keep":
        return dropped[dropped["kind"] != "search"] if "kind" in dropped else dropped  # never two scales
    if claim.dropped_rows == "withdraw" or table == DAILY_DRIVERS or dropped.empty:
        return dropped[:0]
    if 2 * len(dropped) > len(before):
        raise _shrunk(table, dropped, before)
    if table != CASES:  # a driver's new download may be on a new scale
        return dropped[:0]
    kept = _moved_out(dropped, rows) | _left_out(dropped, before, rows)
    if (~kept).sum() > max(_YEAR, _FEW * len(before)):
        raise _shrunk(table, dropped, before)
    return dropped[kept]


def _moved_out(dropped: pd.DataFrame, rows: pd.DataFrame) -> pd.Series:
    """An export of the last few years moves on each month, and says nothing about the months before it."""
    first = rows["month"].min()
    moved_on = dropped["month"].eq(first - pd.DateOffset(months=1)).any()
    return (dropped["month"] < first) & rows_like(dropped, rows, CASES.series) & moved_on


def _left_out(dropped: pd.DataFrame, before: pd.DataFrame, rows: pd.DataFrame) -> pd.Series:
    """Most of one series, as when a region sent nothing. If a new one brings a history, it was renamed."""
    lost, held = (part.groupby(list(CASES.series))["month"].transform("size") for part in (dropped, before))
    renamed = rows[~rows_like(rows, before, CASES.series)].groupby(list(CASES.series)).size().gt(_YEAR).any()
    return (lost > _YEAR) & (2 * lost > held[dropped.index]) & (not renamed)


def _shrunk(table: Table, dropped: pd.DataFrame, before: pd.DataFrame) -> SourceError:
    months, names = dropped["month"], listed(dropped[table.series[-1]].unique(), 3)
    return SourceError(
        f"It lacks {len(dropped):,} of the {len(before):,} values loaded before ({names}, from "
        f"{months.min():%Y-%m} to {months.max():%Y-%m}), so its history may be truncated. Export it in full, "
        'or set `dropped_rows = "keep"` to keep those values, or "withdraw" to let them go.'
    )
