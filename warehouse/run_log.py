"""What each command did."""

from importlib.metadata import version

from warehouse.scripts import query_text
from warehouse.store import Store


def begin(store: Store, command: str, settings: str) -> int:
    """Call with the workspace lock held: any run still marked as running must then have been killed."""
    with store.transaction() as connection:
        parameters = {"command": command, "settings": settings, "release": version("casecast")}
        return connection.execute(query_text("begin_run"), parameters).fetchall()[0][0]


def finish(store: Store, run_id: int, status: str, message: str) -> None:
    store.write("finish_run", run_id=run_id, status=status, message=message or None)
