"""The status command. It is the only place that shows recipients."""

from collections.abc import Sequence
from datetime import UTC, datetime

import pandas as pd

from casecast.console import fail, say, show_table
from casecast.errors import CommandError
from casecast.operations.health import State, concerns, read_state
from casecast.operations.holds import run_command
from casecast.workspace import Workspace
from forecasting.data.names import listed
from forecasting.data.snapshot import Snapshot
from warehouse.results import fits


def status(workspace: Workspace) -> None:
    state = read_state(workspace)
    if state.hold:
        fail(f"{state.hold.text(run_command(workspace))}\n")
    say(f"Times are in {workspace.settings.schedule.timezone}.")
    runs = state.runs[["run_id", "command", "started_at", "status", "message"]]
    _show(state, "Last runs", runs, ["Run", "Command", "Started", "Status", "Message"])
    sources = state.sources[["source", "status", "last_month", "read_at", "changed_at"]]
    _show(state, "Sources", sources, ["Source", "Status", "Reaches", "Last read", "Last changed"])
    if edition := state.edition:
        issue = f"issued as version {edition.version}" if edition.version else "not issued"
        say(f"\nNewest month: {edition.month}, {issue}")
        _show_gaps(workspace.snapshot(edition.month))
        failures = fits.failures(workspace.store, edition.month)
        _show(state, "Failed fits", failures, ["Model", "Series", "For example"])
        _show(
            state,
            "Deliveries",
            _deliveries(state),
            ["Audience", "Recipient", "Version", "Status", "Note"],
        )
        if workspace.settings.outputs:
            _show(
                state,
                "Deliveries to outputs",
                _outputs(state),
                ["Output", "Month", "Version", "Status", "Note"],
            )
    say("")
    if found := list(dict.fromkeys(concerns(state, datetime.now(UTC)))):
        for concern in found:
            fail(concern)
        raise CommandError(f"{len(found)} thing(s) need attention.")
    say("All is well.")


def _show_gaps(snapshot: Snapshot) -> None:
    gaps = {
        "Late": snapshot.late,
        "Not reported": snapshot.not_reported,
        "Incomplete": snapshot.incomplete,
        "Retired": snapshot.retired,
    }
    for heading, series in gaps.items():
        if series:
            say(f"{heading}: {listed(one.label for one in series)}")


def _deliveries(state: State) -> pd.DataFrame:
    return pd.DataFrame(
        (d.audience, d.address, d.version, d.status, " ".join(filter(None, [d.message, d.reply])))
        for d in state.deliveries
    )


def _outputs(state: State) -> pd.DataFrame:
    """Each one's latest, and any other that has not arrived."""
    latest = {one.name: one for one in reversed(state.outputs)}
    shown = (one for one in state.outputs if one.status != "sent" or one is latest[one.name])
    return pd.DataFrame((one.name, str(one.month), one.version, one.status, one.message) for one in shown)


def _show(state: State, title: str, rows: pd.DataFrame, header: Sequence[str]) -> None:
    def shown(cell: object) -> object:
        if isinstance(cell, pd.Timestamp):
            return f"{cell.tz_convert(state.workspace.settings.schedule.timezone):%Y-%m-%d %H:%M}"
        return None if pd.isna(cell) else cell

    say(f"\n{title}: none" if rows.empty else f"\n{title}")
    if not rows.empty:
        show_table(header, (list(map(shown, row)) for row in rows.itertuples(index=False)))
