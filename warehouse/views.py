"""Creates the public views and macros. They hold no data, so they are replaced rather than migrated."""

import hashlib
import re
import tomllib
from graphlib import TopologicalSorter

from warehouse.scripts import SQL, query_text
from warehouse.store import Connection, literal


def refresh_views(connection: Connection) -> None:
    """Create the store's views if their scripts have changed, which spares most commands the work."""
    paths = [*sorted(SQL.glob("views/*.sql")), *sorted(SQL.glob("migrations/*/*.sql")), SQL / "columns.toml"]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()
    if connection.execute(query_text("views_digest")).fetchall() != [(digest,)]:
        create_views(connection)
        connection.execute(
            f"create or replace view private.views_made_from as select {literal(digest)} as digest"
        )


def create_views(connection: Connection) -> None:
    scripts = {path.stem: path.read_text(encoding="utf-8") for path in sorted(SQL.glob("views/*.sql"))}
    uses = {
        name: sorted(set(re.findall(r"(?<=from |join )\w+|\w+(?=\()", script)) & scripts.keys() - {name})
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
