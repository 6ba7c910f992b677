"""What is known of a workspace, and what in it needs the operator."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

import pandas as pd
from filelock import FileLock, Timeout

from casecast.editions import find_edition, last_read
from casecast.errors import CommandError
from casecast.losses import require_whole_store
from casecast.operations.holds import find_hold, urgent_news
from casecast.stages.bulletins import written_bulletin
from casecast.workspace import Workspace
from forecasting.data.names import listed
from forecasting.data.revisions import Revision, material_changes
from forecasting.review.doubt import Hold
from reports.settings import Audience
from warehouse import run_log
from warehouse.archive.loads import last_change, last_load
from warehouse.deliveries import outputs, renamings
from warehouse.deliveries.ledger import Delivery
from warehouse.deliveries.outputs import OutputDelivery
from warehouse.migrations import require_current
from warehouse.publishing.publish import last_published_run
from warehouse.results import issues, nowcasts
from warehouse.results.editions import Edition, earlier_versions, read_edition

LONGEST_SILENCE = timedelta(days=45)  # a month, and some slack
LONGEST_APPROVAL = timedelta(days=3)  # a weekend
LONGEST_PAUSE = timedelta(hours=1)  # between two stages of one Airflow run
MONTHS_FOLLOWED = 12
EARLY_STAGES = "ingest", "review", "forecast", "report", "send", "deliver"


@dataclass(frozen=True)
class State:
    workspace: Workspace
    runs: pd.DataFrame  # the latest first
    sources: pd.DataFrame  # those in the settings
    edition: Edition | None  # of the newest month; None without cases
    deliveries: list[Delivery]  # of that month
    hold: Hold | None = None
    readers: Sequence[Audience] = ()
    outputs: Sequence[OutputDelivery] = ()


def read_state(workspace: Workspace) -> State:
    store = workspace.store
    require_whole_store(workspace)
    require_current(store)
    # Asked before and after, so that a run which starts or ends meanwhile is not taken for a killed one.
    was_busy = _busy(workspace)
    runs = run_log.recent(store)
    if not (was_busy or _busy(workspace)):
        runs["status"] = runs["status"].replace("running", "interrupted")
    names = pd.DataFrame({"source": [source.name for source in workspace.settings.sources]}, dtype=str)
    sources = names.merge(run_log.source_freshness(store).astype({"source": str}), how="left")
    try:
        edition = find_edition(workspace, None)
    except CommandError:
        return State(workspace, runs, sources, None, [])
    readers = workspace.readers(edition)
    deliveries = renamings.deliveries(store, edition.month, {reader.name: reader.to for reader in readers})
    delivered = followed_deliveries(workspace, edition)
    return State(workspace, runs, sources, edition, deliveries, find_hold(workspace), readers, delivered)


def followed_deliveries(workspace: Workspace, newest: Edition) -> list[OutputDelivery]:
    """To the outputs in the settings: a year's for DHIS2, and a folder's last, which replaced the others."""
    found, followed = outputs.since(workspace.store, newest.month - MONTHS_FOLLOWED), []
    for output in workspace.settings.outputs:
        own = [one for one in found if (one.name, one.channel) == (output.name, output.to)]
        followed += own if output.to == "dhis2" else own[:1]
    return followed


def concerns(state: State, now: datetime) -> Iterator[str]:
    if state.runs.empty:
        yield "Nothing has run yet."
        return
    last = state.runs.iloc[0]
    if state.hold:
        yield f"{state.hold.month} is held, for the reasons given at the top."
    elif last.status in ("failed", "interrupted"):
        yield f"The last command, `{last.command}`, did not succeed ({last.status})."
    if now - last.started_at > LONGEST_SILENCE:
        yield f"Nothing has started since {last.started_at:%Y-%m-%d}. Is the scheduler working?"
    for source in state.sources[state.sources["status"] == "failed"].itertuples():
        yield f"The source {source.source} failed: {source.message}"
    if not state.edition:
        yield "No cases are loaded."
        return
    yield from _lateness(state.workspace, state.edition, now)
    running = last.status == "running"
    for concerns_of in _undelivered, _outputs_behind:
        yield from concerns_of(state, last.run_id if running else None, now)
    between_stages = last.command in EARLY_STAGES and abs(now - last.started_at) < LONGEST_PAUSE
    if not (running or between_stages or state.hold):
        yield from _unfinished(state, state.edition)
    if not running:
        yield from _changed_since_issue(state.workspace)


def _busy(workspace: Workspace) -> bool:
    try:
        with FileLock(workspace.private / "workspace.lock", blocking=False):
            return False
    except Timeout:
        return True


def _lateness(workspace: Workspace, edition: Edition, now: datetime) -> Iterator[str]:
    # Without a [schedule] of its own, a workspace may well be a study of old data.
    if "schedule" in workspace.settings.model_fields_set:
        schedule = workspace.settings.schedule
        due = schedule.due_month(schedule.last_expired_start(now))
        if str(edition.month) < due:
            yield f"The cases for {due} are overdue; the data reaches {edition.month}."


def _changed_since_issue(workspace: Workspace) -> Iterator[str]:
    """A mailed correction settles its own month. The next bulletin tells its readers of all earlier ones."""
    store = workspace.store
    months = issues.months(store)[-MONTHS_FOLLOWED:]
    with store.kept_open():
        editions = [read_edition(store, month, newest=month == months[-1]) for month in months]
        loads = {
            one.month: (last_read(workspace, one, [*earlier_versions(store, one), one]) or one).load
            for one in editions
        }
    if not months or loads[months[-1]] >= last_change(store, last_load(store)):
        return
    now, known = workspace.snapshot(months[-1]), partial(workspace.archive().as_loaded, months[-1])
    for _, sentence in urgent_news(workspace, known(max(loads.values())), now):
        yield f"{sentence} No reader has been told yet; the next bulletin will, or a correction."
    foreseen = nowcasts.read_issued(store, months[-1], loads[months[-1]], now.load)
    for month in months:
        if changes := material_changes(known(max(loads[month], loads[months[-1]])), now, month, foreseen):
            examples = map(_change, changes)
            yield (
                f"{month} has changed since it was issued: {listed(examples, 3)}. The next bulletin will say "
                f"so, or `casecast run --month {month} --correct --mail-correction` corrects it now."
            )


def _change(revision: Revision) -> str:
    before, after = (
        "no count" if pd.isna(one) else f"{one:,.0f}" for one in (revision.before, revision.after)
    )
    return f"{'deaths of ' * (revision.measure == 'deaths')}{revision.series.label} from {before} to {after}"


def _undelivered(state: State, under_way: int | None, now: datetime) -> Iterator[str]:
    latest = {(delivery.audience, delivery.address): delivery for delivery in state.deliveries}
    for key in _recipients(state):
        delivery = latest.get(key)
        if not delivery or delivery.run_id == under_way:
            continue
        if delivery.status == "failed":
            yield f"The mail to {delivery.address} failed. `casecast send` tries again."
        elif delivery.status == "unknown":
            yield (
                f"It is unknown whether the mail to {delivery.address} left. "
                f"`casecast resend {delivery.address}` sends it again."
            )
        elif delivery.status == "held" and now - delivery.recorded_at > LONGEST_APPROVAL:
            yield f"The bulletin for {delivery.audience} still waits for `casecast approve`."


def _outputs_behind(state: State, under_way: int | None, now: datetime) -> Iterator[str]:
    settings = state.workspace.settings
    keys = {output.name: settings.output_key(output) for output in settings.outputs}
    for one in (one for one in state.outputs if one.run_id != under_way):
        output, is_newest = f"The output {one.name}", state.edition and one.month == state.edition.month
        if one.status in ("failed", "unknown"):
            yield f"{output} is not up to date for {one.month}: {one.message} Run `casecast deliver`."
        elif one.status == "held":
            if now - one.recorded_at > LONGEST_APPROVAL and (is_newest or one.version > 1):
                yield f"{output} still waits for `casecast approve --month {one.month}`."
        elif is_newest and one.settings_key != keys[one.name]:
            yield f"{output} is not up to date with the settings. Run `casecast deliver`."


def _unfinished(state: State, edition: Edition) -> Iterator[str]:
    workspace = state.workspace
    if edition.version is None:
        yield f"The cases for {edition.month} are loaded, but the month has not been issued."
        return
    tried = {(delivery.audience, delivery.address) for delivery in state.deliveries}
    untried = {audience for audience, _ in set(_recipients(state)) - tried}
    for audience in state.readers:
        if not written_bulletin(workspace, edition, audience):
            yield f"No bulletin is written for {audience.name}."
        elif audience.name in untried:
            yield f"The bulletin for {audience.name} has not been mailed to all its recipients."
    for output in workspace.settings.outputs:
        own = [one for one in state.outputs if one.name == output.name]
        lacking = [one.month for one in own if one.version < one.newest_version]
        if edition.month not in {one.month for one in own}:
            lacking.insert(0, edition.month)
        if lacking:
            yield f"The output {output.name} has not had {listed(lacking)} as issued. Run `casecast deliver`."
    published = workspace.published
    if not published.exists() or last_published_run(workspace.store) < edition.run:
        yield f"{published.name} lacks {edition.month}. `casecast publish` renews it."


def _recipients(state: State) -> list[tuple[str, str]]:
    audiences = state.readers if state.workspace.settings.mail else ()
    return [(audience.name, address.lower()) for audience in audiences for address in audience.to]
