"""The copy that analysts open."""

from pathlib import Path

from warehouse.drafts import replacing
from warehouse.migrations import create_views
from warehouse.scripts import query_text
from warehouse.store import Connection, Store, literal, remove_logs

# Analysts' R and DBeaver clients lag behind the Python package.
STORAGE_VERSION = "v1.4.0"
MEMORY_LIMIT = "800MB"  # or DuckDB keeps both files in memory


def publish(store: Store, target: Path) -> None:
    """Build the copy beside the target and swap it in, so that readers never block or see half of it."""
    with replacing(target) as draft:
        remove_logs(draft)
        try:
            with store.connect() as connection:
                _fill(connection, draft)
        finally:
            remove_logs(draft)  # on a full disk, this frees room for recording the failure
        remove_logs(target)  # left by an analyst who opened the last copy for writing
    store.write("record_publication")


def last_published_run(store: Store) -> int:
    return store.value("last_publication")


def _fill(connection: Connection, draft: Path) -> None:
    tables = connection.execute(query_text("history_tables")).fetchall()
    connection.execute(query_text("redact"))
    connection.execute(f"attach {literal(draft)} as published (storage_version '{STORAGE_VERSION}')")
    connection.execute(f"set memory_limit = '{MEMORY_LIMIT}'")
    connection.begin()  # or each of hundreds of statements waits for the disk
    connection.execute("create schema published.history")
    for table, columns in tables:
        copied = ", ".join(
            f"redact({name}) as {name}" if name == "message" else f'"{name}"' for name in columns
        )
        connection.execute(f"create table published.history.{table} as select {copied} from history.{table}")
    connection.execute("use published")
    create_views(connection)
    connection.commit()
    connection.execute("checkpoint published; reset memory_limit")
