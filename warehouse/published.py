"""Analysts' queries on the published copy."""

from collections.abc import Iterator
from pathlib import Path

import duckdb

from warehouse.errors import WarehouseError

PUBLISHED_FILE = "warehouse.duckdb"


def run_query(path: Path, query: str) -> Iterator[tuple[object, ...]]:
    """Yield the column names, then the rows."""
    if not path.exists():
        raise WarehouseError(f"{path} does not exist yet. `casecast run` or `casecast publish` makes it.")
    try:
        with duckdb.connect(path, read_only=True) as connection:
            connection.execute("set enable_progress_bar = false")
            result = connection.execute(query)
            if not result or not result.description:
                return
            yield tuple(column[0] for column in result.description)
            while rows := result.fetchmany(10_000):
                yield from rows
    except duckdb.Error as error:
        raise WarehouseError(str(error)) from None
