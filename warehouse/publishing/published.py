"""Reads the published copy, as analysts do."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from warehouse.errors import WarehouseError
from warehouse.scripts import SQL
from warehouse.store import each_row

PUBLISHED_FILE = "warehouse.duckdb"


@contextmanager
def open_published(path: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    if not path.exists():
        raise WarehouseError(f"{path} does not exist yet. `casecast run` or `casecast publish` makes it.")
    try:
        with duckdb.connect(path, read_only=True) as connection:
            connection.execute("set enable_progress_bar = false")
            yield connection
    except duckdb.Error as error:
        raise WarehouseError(str(error)) from None


def example_queries() -> dict[str, str]:
    return {path.stem: path.read_text(encoding="utf-8") for path in sorted(SQL.glob("examples/*.sql"))}


def run_query(path: Path, query: str) -> Iterator[tuple[object, ...]]:
    """Yield the column names, then the rows."""
    with open_published(path) as connection:
        result = connection.execute(query)
        if not result or not result.description:
            return
        yield tuple(column[0] for column in result.description)
        yield from each_row(result)
