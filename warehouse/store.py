"""The service's private DuckDB file."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import duckdb
import pandas as pd
from filelock import FileLock

from warehouse.errors import WarehouseError
from warehouse.scripts import query_text

Connection = duckdb.DuckDBPyConnection


@dataclass(frozen=True)
class Store:
    """DuckDB locks out every other process while a file is open, so connections are brief and queue."""

    path: Path

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        try:
            with FileLock(self.path.with_suffix(".lock")), duckdb.connect(self.path) as connection:
                connection.execute("set enable_progress_bar = false")
                yield connection
        except (duckdb.IOException, duckdb.TransactionException, duckdb.FatalException) as error:
            raise WarehouseError(f"The store {self.path} could not be used: {error}") from error

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """Closing a connection rolls back what it has not committed."""
        with self.connect() as connection:
            connection.begin()
            yield connection
            connection.commit()

    def read(self, query: str, **parameters: object) -> pd.DataFrame:
        """Run sql/queries/<query>.sql."""
        with self.connect() as connection:
            return connection.execute(query_text(query), parameters).df()

    def write(self, query: str, **parameters: object) -> None:
        with self.transaction() as connection:
            connection.execute(query_text(query), parameters)


def append(connection: Connection, table: str, rows: object) -> None:
    """Insert a pandas frame or an Arrow table, matching columns by name."""
    connection.register("new_rows", rows)
    connection.execute(f"insert into {table} by name from new_rows")
    connection.unregister("new_rows")
