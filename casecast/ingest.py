"""The ingest stage: each source's changes go into the warehouse, or none of them."""

from datetime import date

from casecast.console import say, warn
from casecast.runs import Run
from etl.errors import SourceError
from etl.prepare import prepare
from etl.source import Context
from warehouse import observations
from warehouse.observations import Load


def ingest(run: Run, source: str | None = None) -> None:
    workspace, store = run.workspace, run.workspace.store
    for one in workspace.settings.sources:
        if source not in (None, one.name):
            continue
        context = Context(workspace.folder, workspace.private / "downloads" / one.name, (), date.today())
        try:
            snapshot = prepare(one.fetch(context), one, workspace.settings, context.today)
        except (SourceError, OSError) as error:
            observations.record(store, run.id, Load(one.name, one.kind, "failed", message=str(error)))
            (run.problem if source or one.kind == "cases" else warn)(f"{one.name}: {error}")
            continue
        changes = []
        for table, rows in snapshot.rows.items():
            held = observations.held(store, table)
            changes.append(
                observations.compare(table, held[held["source"] == one.name], rows.assign(source=one.name))
            )
        last = max(
            (r["month"].max() for r in snapshot.rows.values() if len(r) and "month" in r), default=None
        )
        status = "loaded" if any(changes) else "unchanged"
        observations.record(
            store, run.id, Load(one.name, one.kind, status, last, None, one.attribution), changes
        )
        say(f"{one.name}: {sum(map(len, changes)):,} values changed.")
