"""Versioned observations: only what differs from the values held is stored, and nothing is overwritten."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from warehouse.scripts import query_text
from warehouse.store import Store, append


@dataclass(frozen=True)
class Table:
    name: str
    series: tuple[str, ...]
    time: str
    values: tuple[str, ...]

    @property
    def key(self) -> list[str]:
        return [*self.series, self.time]


CASES = Table(
    "cases",
    ("region", "disease"),
    "month",
    ("cases", "deaths", "population", "region_total", "disease_total", "estimated", "flag"),
)
DRIVERS = Table("drivers", ("region", "variable"), "month", ("value", "kind", "unit"))
DAILY_DRIVERS = Table("daily_drivers", ("region", "variable"), "day", ("value",))
POPULATION = Table("population", ("region",), "month", ("population",))
TABLES = CASES, DRIVERS, DAILY_DRIVERS, POPULATION


@dataclass(frozen=True)
class Change:
    """Each frame has the table's key and values, and `source`."""

    table: Table
    new: pd.DataFrame
    revised: pd.DataFrame
    withdrawn: pd.DataFrame

    def __len__(self) -> int:
        return len(self.new) + len(self.revised) + len(self.withdrawn)


@dataclass(frozen=True)
class Load:
    source: str
    kind: str
    status: str
    last_month: pd.Timestamp | None = None
    message: str | None = None
    attribution: str | None = None
    selection_key: str | None = None


def held(store: Store, table: Table) -> pd.DataFrame:
    """The latest values, with the table's key and values, and `source`."""
    rows = store.read(f"held_{table.name}")
    counts = dict.fromkeys({"cases", "deaths"} & set(table.values), float)
    return rows.astype(dict.fromkeys([*table.series, "source"], "str") | counts)


def compare(table: Table, before: pd.DataFrame, after: pd.DataFrame) -> Change:
    columns = [*table.values, "source"]
    old, new = (rows.set_index(table.key)[columns] for rows in (before, after))
    known = new.index.isin(old.index)
    now, then = new[known].astype(object), old.reindex(new.index[known]).astype(object)
    differs = ((now != then) & (now.notna() | then.notna())).any(axis=1)
    parts = new[~known], new[known][differs], old[~old.index.isin(new.index)]
    return Change(table, *(part.reset_index() for part in parts))


def last_selection_key(store: Store, source: str) -> str | None:
    key = store.read("last_selection_key", source=source).iloc[0, 0]
    return None if pd.isna(key) else key


def record(store: Store, run_id: int, load: Load, changes: Sequence[Change] = ()) -> None:
    """Store a source's changes and its row in the load log, all or nothing."""
    with store.transaction() as connection:
        (now,) = connection.execute(query_text("next_known_at")).fetchall()[0]
        for change in changes:
            for rows, withdrawn in (change.new, False), (change.revised, False), (change.withdrawn, True):
                if len(rows):
                    versions = rows.assign(withdrawn=withdrawn, run_id=run_id, known_at=now)
                    append(connection, f"history.{change.table.name}", versions)
        entry = vars(load) | {"run_id": run_id, "rows_changed": sum(map(len, changes)), "loaded_at": now}
        append(connection, "history.loads", pd.DataFrame([entry]))
