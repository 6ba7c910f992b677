"""The service's private DuckDB file."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
from filelock import FileLock

from warehouse.errors import WarehouseError
from warehouse.scripts import query_text

Connection = duckdb.DuckDBPyConnection
_HELD: ContextVar[Path | None] = ContextVar("held", default=None)


@dataclass(frozen=True)
class Store:
    """DuckDB locks out every other process while a file is open, so connections are brief and queue."""

    path: Path

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        path = self.path.absolute()
        try:
            with _further(path) if _HELD.get() == path else _attached(path) as connection:
                yield connection
        except (duckdb.IOException, duckdb.TransactionException, duckdb.FatalException) as error:
            raise WarehouseError(f"The store {self.path} could not be used: {error}") from error

    @contextmanager
    def kept_open(self) -> Iterator[None]:
        """For a burst of queries, since opening the file takes longer than most. It makes no store."""
        with self.connect() if self.path.exists() else nullcontext():
            yield

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """Closing a connection rolls back what it has not committed."""
        with self.connect() as connection:
            connection.begin()
            yield connection
            connection.commit()

    @contextmanager
    def at_rest(self) -> Iterator[None]:
        """Keeps writers out, with everything in the one file, so that it can be copied."""
        with self.connect() as connection:
            connection.execute("checkpoint")
            yield

    def read(self, query: str, **parameters: object) -> pd.DataFrame:
        """Run a named query of sql/queries."""
        with self.connect() as connection:
            return connection.execute(query_text(query), parameters).df()

    def read_months(self, query: str, **parameters: object) -> pd.DataFrame:
        """The same, with the columns `month` and `origin` as periods."""
        frame = self.read(query, **parameters)
        months = frame.columns.intersection(["month", "origin"])
        return frame.assign(**{column: frame[column].dt.to_period("M") for column in months})

    def value(self, query: str, **parameters: object) -> Any:
        """The first cell of a query's result; None if it has no row."""
        with self.connect() as connection:
            row = connection.execute(query_text(query), parameters).fetchone()
        return row[0] if row else None

    def write(self, query: str, **parameters: object) -> None:
        with self.transaction() as connection:
            connection.execute(query_text(query), parameters)


@contextmanager
def _attached(path: Path) -> Iterator[Connection]:
    with FileLock(path.with_suffix(".lock")):
        engine, held = _engine(path), _HELD.set(path)
        try:
            engine.execute(f"attach {literal(path)} as store")
            with _further(path) as connection:
                yield connection
            for (name,) in engine.execute(query_text("attached_files")).fetchall():
                engine.execute(f"detach {name}")
        except BaseException:
            engine.close()  # the one sure way to let go of the file
            _engine.cache_clear()
            raise
        finally:
            _HELD.reset(held)


@contextmanager
def _further(path: Path) -> Iterator[Connection]:
    with _engine(path).cursor() as connection:
        connection.execute("set enable_progress_bar = false; use store")
        yield connection


@lru_cache(maxsize=1)
def _engine(path: Path) -> Connection:
    """Starting DuckDB takes several times as long as attaching a file, so it is started once."""
    return duckdb.connect(config={"temp_directory": f"{path}.tmp"})


def remove_logs(database: Path) -> None:
    """DuckDB would replay them onto whatever file next has this name."""
    for suffix in ".wal", ".wal.checkpoint", ".wal.recovery":
        database.with_name(database.name + suffix).unlink(missing_ok=True)


def literal(text: object) -> str:
    """For the few statements that take no parameters."""
    return "'" + str(text).replace("'", "''") + "'"


def each_row(result: Connection) -> Iterator[tuple[Any, ...]]:
    """A few at a time, since Python's rows take many times the memory of DuckDB's."""
    while rows := result.fetchmany(10_000):
        yield from rows


def append(connection: Connection, table: str, rows: object) -> None:
    """Insert a pandas frame or an Arrow table, matching columns by name."""
    connection.register("new_rows", rows)
    connection.execute(f"insert into {table} by name from new_rows")
    connection.unregister("new_rows")
