"""Brings a store's tables and views up to this release. Each numbered folder in sql/migrations is a step."""

import hashlib
import re
import shutil
import tempfile
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from graphlib import TopologicalSorter
from pathlib import Path

import duckdb

from warehouse.drafts import replacing
from warehouse.errors import WarehouseError
from warehouse.scripts import SQL, query_text
from warehouse.store import Connection, Store, literal

MIGRATIONS = SQL / "migrations"


def migrate(store: Store, up_to: int | None = None) -> None:
    """Apply every outstanding step or none, after copying the store."""
    with store.connect() as connection:
        version = _version(store, connection)
        newest = max(steps())
        last = up_to or newest
        outstanding = {number: folder for number, folder in steps().items() if version < number <= last}
        if version and outstanding:
            name = f"schema-{version}-{datetime.now(UTC):%Y%m%dT%H%M%SZ}.duckdb"
            copy_store(store, connection, store.path.parent / "backups" / name)
        try:
            connection.begin()
            for number, folder in outstanding.items():
                for script in sorted(folder.glob("*.sql")):
                    connection.execute(script.read_text(encoding="utf-8"))
                connection.execute("insert into private.migrations values (?, now())", [number])
            if last == newest:
                refresh_views(connection)
            connection.commit()
        except duckdb.Error as error:
            raise WarehouseError(f"{store.path} could not be prepared and is unchanged: {error}") from error


def require_current(store: Store) -> None:
    """For commands that only read, and so must not migrate."""
    version = 0
    if store.path.exists():
        with store.connect() as connection:
            version = _version(store, connection)
    if not version:
        raise WarehouseError("Nothing has run in this workspace yet. `casecast run` starts it.")
    if version < max(steps()):
        raise WarehouseError(f"{store.path} is from an older casecast. `casecast publish` upgrades it.")


@contextmanager
def as_current(store: Store) -> Iterator[Store]:
    """The store, or an upgraded copy of an older one, for a command that must change nothing."""
    if not store.path.exists():
        yield store
        return
    with tempfile.TemporaryDirectory(dir=store.path.parent) as folder:
        with store.connect() as connection:
            current = _version(store, connection) == max(steps())
            if not current:
                copy = Store(Path(folder) / store.path.name)
                copy_store(store, connection, copy.path)
        if not current:
            migrate(copy)
        yield store if current else copy


def steps() -> dict[int, Path]:
    return {int(folder.name): folder for folder in sorted(MIGRATIONS.glob("[0-9][0-9][0-9]"))}


def copy_store(store: Store, connection: Connection, target: Path) -> None:
    """The open connection keeps writers out, and the checkpoint puts everything into the one file."""
    connection.execute("checkpoint")
    target.parent.mkdir(exist_ok=True)
    with replacing(target) as draft:
        shutil.copyfile(store.path, draft)


def _version(store: Store, connection: Connection) -> int:
    (version,) = connection.execute(query_text("schema_version")).fetchall()[0]
    if version > max(steps()):
        raise WarehouseError(f"{store.path} was written by a newer casecast. Upgrade casecast to use it.")
    return version


def refresh_views(connection: Connection) -> None:
    """Create the store's views if their scripts have changed. They hold no data, so need no migration."""
    paths = [*sorted(SQL.glob("views/*.sql")), *sorted(SQL.glob("migrations/*/*.sql")), SQL / "columns.toml"]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()
    if connection.execute(query_text("views_digest")).fetchall() != [(digest,)]:
        create_views(connection)
        connection.execute(
            f"create or replace view private.views_made_from as select {literal(digest)} as digest"
        )


def create_views(connection: Connection) -> None:
    scripts = {path.stem: path.read_text(encoding="utf-8") for path in sorted(SQL.glob("views/*.sql"))}
    made = r"create or replace (?:view|macro) (?:history\.)?(\w+)"
    makers = {one: name for name, script in scripts.items() for one in re.findall(made, script)}
    uses = {
        name: sorted(
            {makers.get(one, name) for one in re.findall(r"(?<=from |join )\w+|\w+(?=\()", script)} - {name}
        )
        for name, script in scripts.items()
    }
    for name in TopologicalSorter(uses).static_order():
        connection.execute(scripts[name])
    _comment_shared_columns(connection)


def _comment_shared_columns(connection: Connection) -> None:
    meanings = tomllib.loads((SQL / "columns.toml").read_text(encoding="utf-8"))
    for view, column in connection.execute(query_text("uncommented_columns")).fetchall():
        if column in meanings:
            connection.execute(f'comment on column {view}."{column}" is {literal(meanings[column])}')
