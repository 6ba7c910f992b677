"""The deliver stage: an issued month goes to each of the [[outputs]]."""

from collections.abc import Callable
from dataclasses import astuple
from functools import cache, partial

from casecast.console import fail, say, warn
from casecast.editions import find_edition
from casecast.errors import EXPECTED, UsageError
from casecast.operations.health import followed_deliveries
from casecast.operations.holds import find_hold
from casecast.outputs import dhis2, folder
from casecast.outputs.settings import Dhis2Output, FolderOutput, Output
from casecast.progress import reporting_progress
from casecast.runs import Run
from casecast.stages.bulletins import written_bulletin
from casecast.workspace import Workspace
from forecasting.data.names import listed
from forecasting.data.snapshot import Snapshot
from reports.outputs.tables import Tables
from warehouse.deliveries import ledger, outputs
from warehouse.deliveries.ledger import Mailing
from warehouse.results.editions import Edition

IN_FLIGHT = "The run stopped during the delivery, so a part may have arrived."
TablesOf = Callable[[Edition, bool], Tables]  # by whether they are internal


def deliver(run: Run, month: str | None, name: str | None = None) -> None:
    from casecast.stages.writing import bulletin_tables

    workspace, tables = run.workspace, cache(partial(bulletin_tables, run))
    chosen = [one for one in workspace.settings.outputs if name in (None, one.name)]
    if not chosen:
        known = listed(one.name for one in workspace.settings.outputs) or "none"
        raise UsageError(f"The settings have no output {name or 'in [[outputs]]'}. They have: {known}.")
    for output in chosen:
        # A folder always shows the newest month.
        edition = find_edition(workspace, month if isinstance(output, Dhis2Output) else None)
        if edition.version is None:
            say(f"Output {output.name}: nothing is sent, since {edition.month} has not been issued.")
        elif isinstance(output, FolderOutput) and output.internal and (hold := find_hold(workspace)):
            say(f"Output {output.name}: nothing is sent, since {hold.month} is held.")
        elif fault := _deliver(run, output, edition, tables):
            run.problem(f"Output {output.name} failed for {edition.month}: {fault}")
        elif isinstance(output, Dhis2Output):
            _catch_up(run, output, edition, tables)


def check_outputs(workspace: Workspace, snapshot: Snapshot) -> int:
    """Try each output without storing anything there, and return the number of problems."""
    problems = 0
    for output in workspace.settings.outputs:
        try:
            if isinstance(output, Dhis2Output):
                say(f"Output {output.name}: {dhis2.try_out(output, snapshot)}.")
            else:
                say(f"Output {output.name}: {folder.try_out(output, workspace)}.")
        except EXPECTED as error:
            fail(f"Output {output.name} would fail: {error}")
            problems += 1
    return problems


def _catch_up(run: Run, output: Dhis2Output, done: Edition, tables: TablesOf) -> None:
    """Other months that it lacks. Their periods may be locked for good, so they do not fail the run."""
    workspace = run.workspace
    for one in followed_deliveries(workspace, find_edition(workspace, None)):
        if one.name == output.name and one.is_behind and one.month != done.month:
            edition = find_edition(workspace, str(one.month))
            if fault := _deliver(run, output, edition, tables):
                warn(f"Output {output.name} failed for {edition.month}: {fault}")


def _deliver(run: Run, output: Output, edition: Edition, tables: TablesOf) -> str | None:
    """Returns why it failed, if it did."""
    assert edition.version
    workspace, key = run.workspace, run.workspace.settings.output_key(output)
    mailing = Mailing(edition.month, edition.version, output.name)
    record = partial(outputs.record, workspace.store, run.id, mailing, output.to, key)
    so_far = {
        one.status
        for one in outputs.since(workspace.store, edition.month)
        if (one.month, one.version, one.name, one.settings_key) == (*astuple(mailing), key)
    }
    if waiting := _unapproved(workspace, edition):
        if not so_far:
            record("held", "A bulletin waits for approval.")
        approve = f"`casecast approve --month {edition.month}`"
        say(f"Output {output.name}: held. Read the bulletin for {listed(waiting)}, then run {approve}.")
        return None
    if "sent" not in so_far:
        record("unknown", IN_FLIGHT)
    try:
        with reporting_progress(lambda: f"Delivering to {output.name}"):
            done = _write(workspace, output, edition, tables)
    except Exception as error:  # one output must not stop the others, or publishing
        fault = str(error) if isinstance(error, EXPECTED) else f"{type(error).__name__}: {error}"
        record("failed", fault)
        return fault
    if "sent" not in so_far:
        record("sent", None)
    say(f"Output {output.name}, {edition.month}: {done}.")
    return None


def _write(workspace: Workspace, output: Output, edition: Edition, tables: TablesOf) -> str:
    if isinstance(output, Dhis2Output):
        return dhis2.write(
            output, workspace.store, workspace.snapshot_of(edition), tables(edition, output.internal)
        )
    if output.internal:
        return folder.write_views(output, workspace)
    return folder.write_tables(output, workspace, edition, tables(edition, False))


def _unapproved(workspace: Workspace, edition: Edition) -> list[str]:
    """The audiences whose bulletin, as it is written now, still needs approval."""
    assert edition.version
    store, waiting = workspace.store, []
    with store.kept_open():
        for reader in (one for one in workspace.readers(edition) if one.needs_approval):
            bulletin = written_bulletin(workspace, edition, reader)
            mailing = Mailing(edition.month, edition.version, reader.name)
            if not (bulletin and ledger.is_approved(store, mailing, bulletin.digest)):
                waiting.append(reader.name)
    return waiting
