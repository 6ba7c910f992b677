"""The monthly run: every stage in turn, under one lock."""

from casecast.editions import parse_month
from casecast.runs import only_monthly_run, start_run
from casecast.stages.engine import standing_by
from casecast.stages.forecast import forecast
from casecast.stages.ingest import ingest
from casecast.stages.report import prepare_for_bulletins, report
from casecast.stages.send import send
from casecast.workspace import Workspace


def run_month(
    workspace: Workspace,
    month: str | None = None,
    *,
    correct: bool = False,
    mail_correction: bool = False,
    accept: bool = False,
) -> None:
    if month:
        parse_month(month)  # a mistyped month should not have to wait for the sources
    with only_monthly_run(workspace), start_run(workspace, "run", publishes=True) as run:
        with standing_by(workspace) as pool:
            if pool:
                pool.chores.append(prepare_for_bulletins)
            ingest(run)
            forecast(run, month, correct=correct, accept=accept, pool=pool)
        report(run, month)
        send(run, month, mail_correction=mail_correction)
        if workspace.settings.outputs:
            from casecast.stages.deliver import deliver

            deliver(run, month)
