"""The ingest stage: all of a source's changes go into the warehouse, or none of them."""

from collections.abc import Collection, Sequence

from casecast.console import say, warn
from casecast.errors import UsageError
from casecast.progress import reporting_progress
from casecast.runs import Run
from casecast.toml_files import SETTINGS_FILE
from casecast.workspace import Workspace
from etl.load.loader import Loader
from etl.load.reading import Reading
from forecasting.data.names import listed
from warehouse import run_log
from warehouse.archive import loads
from warehouse.archive.datasets import CASE_GROUPS, DAILY_DRIVERS, DRIVERS, Change

_NOTES_SHOWN = 8


def ingest(run: Run, source: str | None = None) -> None:
    workspace = run.workspace
    sources = [one for one in workspace.settings.sources if source in (None, one.name)]
    if not sources:
        known = listed((one.name for one in workspace.settings.sources), 30) or "none"
        raise UsageError(f"{SETTINGS_FILE} has no source {source or 'in [[sources]]'}. It has: {known}.")
    with workspace.store.kept_open():
        reader = loader(workspace)
        last_reading, earlier = reader.last_reading(), run_log.source_freshness(workspace.store)
    told = dict(zip(earlier["source"], earlier["message"].fillna(""), strict=True))
    with reporting_progress(lambda: reader.doing):
        for intake in reader.intakes(sources):
            loads.record(workspace.store, run.id, intake.at, intake.entries, intake.consequences)
            for reading in intake.readings:
                if not reading.failed:
                    _show_news(reading, told.get(reading.load.source, "").splitlines())
                elif source or reading.load.kind == "cases":
                    run.problem(failure(reading), told=reading.load.kind == "cases")  # by the review
                elif reading.load.kind == "forecasts":
                    warn(f"{failure(reading)} Mended after the month is issued, they count as late.")
                else:
                    warn(f"{failure(reading)} The run goes on with its earlier values.")
    with workspace.store.kept_open():
        last_reading.save(workspace.store)
        workspace.keep(reader.worked_out)


def loader(workspace: Workspace, *, read_only: bool = False) -> Loader:
    settings, downloads = workspace.settings, workspace.private / "downloads"
    search = settings.bulletin.find_totals
    return Loader(
        settings, workspace.folder, downloads, workspace.store, workspace.timetable, search, read_only
    )


def failure(reading: Reading) -> str:
    if reading.load.kind == "forecasts":
        return f"Forecasts of the source {reading.load.source!r} were not loaded: {reading.load.message}"
    return f"Nothing was loaded from the source {reading.load.source!r}: {reading.load.message}"


def show(reading: Reading, notes: Sequence[str]) -> None:
    load = reading.load
    beside = (DRIVERS, DAILY_DRIVERS) if load.kind == "cases" else ()
    drivers = [change for change in reading.changes if change.dataset in beside]
    groups = [change for change in reading.changes if change.dataset == CASE_GROUPS]
    changed = _tally([change for change in reading.changes if change.dataset not in (*beside, CASE_GROUPS)])
    if load.last_month is not None:
        summary = f"{changed or 'unchanged'}; reaches {load.last_month:%Y-%m}"
    else:
        summary = f"no observations; {changed}" if changed else "no observations"
    further = {"By age and sex": groups, "Its drivers": drivers}
    tallies = (f" {name}: {_tally(own)}." for name, own in further.items() if any(own))
    say(f"{load.source}: {summary}.{''.join(tallies)}")
    for note in notes[:_NOTES_SHOWN]:
        say(f"  {note}")
    if len(notes) > _NOTES_SHOWN:
        say(f"  And {len(notes) - _NOTES_SHOWN} more notes, which a run keeps in the view `loads`.")


def _show_news(reading: Reading, told: Collection[str]) -> None:
    """Notes that are repeated every month hide the new ones."""
    news = [note for note in reading.notes if note not in told]
    show(reading, news)
    if old := len(reading.notes) - len(news):
        say(f"  {old} note(s) as at the last load, which `casecast check` shows.")


def _tally(changes: Sequence[Change]) -> str:
    counts = {
        kind: sum(len(getattr(one, kind)) for one in changes) for kind in ("new", "revised", "withdrawn")
    }
    return ", ".join(f"{count:,} {kind}" for kind, count in counts.items() if count)
