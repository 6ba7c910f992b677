"""The copy that analysts open."""

from pathlib import Path

from warehouse.scripts import query_text
from warehouse.store import Store
from warehouse.views import create_views

# Analysts' R and DBeaver clients lag behind the Python package.
STORAGE_VERSION = "v1.4.0"


def publish(store: Store, target: Path) -> None:
    """Build the copy beside the target and swap it in, so that readers never block or see half of it."""
    draft = target.with_name(f".{target.name}.draft")
    leftovers = draft, draft.with_name(f"{draft.name}.wal")
    for path in leftovers:
        path.unlink(missing_ok=True)
    with store.connect() as connection:
        tables = connection.execute(query_text("history_tables")).fetchall()
        quoted = str(draft).replace("'", "''")
        connection.execute(f"attach '{quoted}' as published (storage_version '{STORAGE_VERSION}')")
        connection.execute("create schema published.history")
        for (table,) in tables:
            connection.execute(f"create table published.history.{table} as from history.{table}")
        connection.execute("use published")
        create_views(connection)
        connection.execute("checkpoint published")
    draft.replace(target)
