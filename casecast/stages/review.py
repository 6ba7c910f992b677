"""The review between loading and issuing: a doubtful month waits for a person."""

from casecast.console import fail, say, warn
from casecast.errors import CommandError, MonthHeldError
from casecast.operations.alert import alert
from casecast.operations.holds import failed_sources, find_hold, run_command
from casecast.progress import reporting_progress
from casecast.runs import Run
from forecasting.review.arrivals import failed_source
from forecasting.review.doubt import Hold
from reports.errors import ReportError
from warehouse import run_log
from warehouse.results import doubts, issues


def review(run: Run, month: str | None, *, correct: bool, accept: bool) -> None:
    """Raises MonthHeldError, after telling the operator."""
    workspace = run.workspace
    with reporting_progress(lambda: "Checking the month"):
        hold = find_hold(workspace, month, correct=correct)
    if hold and accept:
        hold = _accept_what_was_shown(run, hold)
    if hold:
        text = hold.text(run_command(workspace))
        fail(text)
        tell_operator(run, hold.subject, text, hold.key)
        raise MonthHeldError(" ".join([f"{hold.month} is held.", *(doubt.seen for doubt in hold.doubts)]))
    if not accept:
        _tell_of_failed_sources(run)


def _accept_what_was_shown(run: Run, hold: Hold) -> Hold | None:
    """Returns what is left. The data may have changed since the person last looked."""
    store = run.workspace.store
    shown = run_log.holds_shown(store)
    if new := [doubt for doubt in hold.doubts if doubt.seen not in shown]:
        warn(f"Nothing was accepted, since {len(new)} doubt(s) had not been shown yet.")
        return hold
    doubts.accept(store, run.id, hold.month, hold.doubts)
    say(f"Accepted {hold.month} as it is, in spite of this:")
    for doubt in hold.doubts:
        say(f"- {doubt.seen}")
    return None


def _tell_of_failed_sources(run: Run) -> None:
    """No month may be waiting yet, but the next one cannot come."""
    store = run.workspace.store
    issued = max(issues.months(store), default=None)
    failures = (failed_source(name, why, issued) for name, why in failed_sources(run.workspace).items())
    if news := doubts.unaccepted(store, failures):
        text = "\n\n".join(f"{doubt.seen} {doubt.remedy}" for doubt in news)
        tell_operator(run, "casecast: a source of cases failed", text, f"{text} {issued}")


def tell_operator(run: Run, subject: str, text: str, key: str) -> None:
    try:
        alert(run.workspace.folder, subject, text, key)
    except (CommandError, ReportError) as error:
        run.problem(f"The operator could not be told: {error}")
