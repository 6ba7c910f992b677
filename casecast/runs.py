"""One command's turn at a workspace: its lock, its row in the run log, and publishing at the end."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime

from filelock import FileLock, Timeout

from casecast.console import fail, say, warn
from casecast.errors import CommandError, MonthNotArrivedError, ToldError
from casecast.losses import require_whole_store
from casecast.operations.failures import note_failure, tell_of_kill
from casecast.progress import reporting_progress
from casecast.workspace import Workspace
from etl.load.loader import judge_inherited
from warehouse import run_log
from warehouse.archive import loads
from warehouse.archive.reading import read_newest_month
from warehouse.migrations import migrate
from warehouse.publishing.publish import publish


@dataclass(frozen=True)
class Run:
    workspace: Workspace
    id: int
    problems: list[str] = field(default_factory=list)

    def problem(self, message: str, *, told: bool = False) -> None:
        """Note a failure that lets the other work go on, and makes the command exit with 1.

        The operator is mailed it, unless it is `told` in another way.
        """
        fail(message)
        self.problems.append(message)
        if not told:
            note_failure(message)


@contextmanager
def start_run(workspace: Workspace, command: str, *, publishes: bool = False) -> Iterator[Run]:
    with workspace_lock(workspace):
        with workspace.store.kept_open():
            require_whole_store(workspace)
            migrate(workspace.store)
            settings = workspace.settings.forecast.model_dump_json()
            killed = run_log.recent(workspace.store).query("status == 'running'")["command"]
            run = Run(workspace, run_log.begin(workspace.store, command, settings))
            unjudged = loads.unjudged_loads(workspace.store)
        status = "failed"
        try:
            for earlier in killed:
                tell_of_kill(workspace.folder, earlier)
            for load in unjudged:
                _judge_inherited(run, load)
            yield run
            status = "failed" if run.problems else "succeeded"
        except BaseException as error:
            failed_before, awaited = bool(run.problems), isinstance(error, MonthNotArrivedError)
            if awaited and not failed_before:
                status = "waiting"
            run.problems.append(str(error) or type(error).__name__)
            empty = type(error) is CommandError and failed_before and not read_newest_month(workspace.store)
            if empty or (awaited and failed_before):  # the lack of cases follows from their failed source
                raise ToldError(f"{error} See the problem above.") from None
            raise
        finally:
            # The log is closed first, so that the published copy shows how this run ended.
            run_log.finish(workspace.store, run.id, status, "\n".join(run.problems))
            if publishes:
                _publish(run)
    if publishes:
        say(f"Warehouse: {workspace.published}")
    if run.problems:
        raise ToldError(f"`{command}` ended with {len(run.problems)} problem(s), shown above.")


def _judge_inherited(run: Run, load: int) -> None:
    workspace = run.workspace
    consequences = judge_inherited(workspace.store, workspace.archive(load))
    loads.record_judged(workspace.store, run.id, datetime.now(UTC), load, consequences)
    workspace.keep(None)


def _publish(run: Run) -> None:
    try:
        with reporting_progress(lambda: "Publishing"):
            publish(run.workspace.store, run.workspace.published)
    except Exception as error:
        run_log.finish(run.workspace.store, run.id, "failed", "\n".join([*run.problems, str(error)]))
        raise


@contextmanager
def workspace_lock(workspace: Workspace) -> Iterator[None]:
    """Queue behind any other command that writes to the workspace."""
    lock = _lock(workspace, "workspace.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        warn("Another command is working in this workspace; waiting for it to end.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


@contextmanager
def only_monthly_run(workspace: Workspace) -> Iterator[None]:
    lock = _lock(workspace, "run.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise CommandError("Another `casecast run` is already working in this workspace.") from None
    try:
        yield
    finally:
        lock.release()


def _lock(workspace: Workspace, name: str) -> FileLock:
    if not workspace.private.exists():
        require_whole_store(workspace)  # an empty folder would be in the way of the one that is put back
    workspace.private.mkdir(mode=0o700, exist_ok=True)
    return FileLock(workspace.private / name)
