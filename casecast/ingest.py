"""The ingest stage: all of a source's changes go into the warehouse, or none of them."""

from casecast.console import say, warn
from casecast.errors import UsageError
from casecast.runs import Run
from casecast.workspace import SETTINGS_FILE, Workspace
from etl.loading import Loader, Outcome
from etl.names import listed
from warehouse import observations

_NOTES_SHOWN = 8


def ingest(run: Run, source: str | None = None) -> None:
    workspace = run.workspace
    sources = [one for one in workspace.settings.sources if source in (None, one.name)]
    if not sources:
        known = listed((one.name for one in workspace.settings.sources), 30) or "none"
        raise UsageError(f"{SETTINGS_FILE} has no source {source or 'in [[sources]]'}. It has: {known}.")
    for outcome in loader(workspace).outcomes(sources):
        load = outcome.load
        observations.record(workspace.store, run.id, load, outcome.changes)
        if not outcome.failed:
            show(outcome)
        elif source or load.kind == "cases":
            run.problem(failure(outcome))
        else:
            warn(f"{failure(outcome)} The run goes on with its earlier values.")


def loader(workspace: Workspace, *, read_only: bool = False) -> Loader:
    downloads = workspace.private / "downloads"
    return Loader(workspace.settings, workspace.folder, downloads, workspace.store, read_only)


def failure(outcome: Outcome) -> str:
    return f"Nothing was loaded from the source {outcome.load.source!r}: {outcome.load.message}"


def show(outcome: Outcome) -> None:
    load = outcome.load
    counts = {
        kind: sum(len(getattr(c, kind)) for c in outcome.changes) for kind in ("new", "revised", "withdrawn")
    }
    changed = ", ".join(f"{count:,} {kind}" for kind, count in counts.items() if count) or "unchanged"
    if load.last_month is not None:
        say(f"{load.source}: {changed}; reaches {load.last_month:%Y-%m}.")
    else:
        say(f"{load.source}: no observations{f'; {changed}' if any(counts.values()) else ''}.")
    for note in outcome.notes[:_NOTES_SHOWN]:
        say(f"  {note}")
    if len(outcome.notes) > _NOTES_SHOWN:
        say(f"  And {len(outcome.notes) - _NOTES_SHOWN} more notes, which a run keeps in the view `loads`.")
