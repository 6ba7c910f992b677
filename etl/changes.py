"""Compares a source's snapshot with the warehouse, and refuses what would lose or splice a series."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from etl.errors import SourceError
from etl.flags import flag_counts
from etl.names import listed
from etl.prepare import Snapshot
from etl.settings import DataSections
from etl.source import EVERY_REGION
from etl.totals import mark_totals
from warehouse.observations import CASES, DAILY_DRIVERS, Change, Holdings, Table, compare, rows_like

_FEW_CASES = 0.1  # the share of a source's counts that may vanish at once, if they are more than a year's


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
        before = _own_rows(table, held[table], rows, claim.source, rivals)
        if len(kept := _kept(table, before, rows, claim)):
            rows = pd.concat([rows, kept], ignore_index=True)
        if table == CASES:
            rows = mark_totals(rows, settings.totals).assign(flag=flag_counts(rows))
        changes.append(compare(table, before, rows.assign(source=claim.source)))
    return changes


def _own_rows(
    table: Table, held: pd.DataFrame, rows: pd.DataFrame, name: str, rivals: Sequence[str]
) -> pd.DataFrame:
    """A series has one source. One whose source has left the settings, as by a new name, is taken over whole."""
    same = rows_like(held, rows, table.series)
    if "variable" in table.series:
        same |= held["variable"].isin(rows["variable"][rows["region"] == EVERY_REGION].unique())
        same |= held["region"].eq(EVERY_REGION) & held["variable"].isin(rows["variable"].unique())
    if len(taken := held[same & held["source"].isin(rivals)]):
        series = ", ".join(filter(None, taken.iloc[0][list(table.series)]))
        remedy = (
            "Give it another name with `rename`"
            if "variable" in table.series
            else "Put both files in one source's folder"
        )
        raise SourceError(
            f"The source {taken['source'].iloc[0]!r} already loads {series}, and two sources are never spliced. "
            f"{remedy}, or leave it out of one source with `ignore`."
        )
    return held[same | held["source"].eq(name)]


def _kept(table: Table, before: pd.DataFrame, rows: pd.DataFrame, claim: Claim) -> pd.DataFrame:
    """Those of the dropped rows that stay. The others will be withdrawn."""
    dropped = before[~rows_like(before, rows, table.key)]
    if claim.dropped_rows == "keep":
        return dropped
    if claim.dropped_rows == "withdraw" or table == DAILY_DRIVERS or dropped.empty:
        return dropped[:0]
    if claim.reselected and (len(rows) or table != CASES):
        dropped = dropped[rows_like(dropped, rows, table.series)]
    # An export of the last few years moves on each month, and says nothing about the months before it.
    first = rows["month"].min()
    moved_on = table == CASES and len(rows) and dropped["month"].eq(first - pd.DateOffset(months=1)).any()
    earlier = (dropped["month"] < first) & rows_like(dropped, rows, table.series) & bool(moved_on)
    lost = (~earlier).sum()
    if 2 * len(dropped) > len(before) or (table == CASES and lost > max(12, _FEW_CASES * len(before))):
        raise SourceError(_shrunk(table, dropped, len(before)))
    return dropped[earlier]


def _shrunk(table: Table, dropped: pd.DataFrame, held: int) -> str:
    return (
        f"It lacks {len(dropped):,} of the {held:,} values loaded before, from {dropped['month'].min():%Y-%m} to "
        f"{dropped['month'].max():%Y-%m} ({listed(dropped[table.series[-1]].unique(), 3)}), so its history may be "
        'truncated. Export it in full, or set `dropped_rows = "keep"` to keep those values or "withdraw" to let them go.'
    )
