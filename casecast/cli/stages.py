"""The monthly run, each of its stages, and backtests."""

from typing import Annotated

import typer

from casecast.cli.options import HERE, AudienceName, Folder, Month, Watched, open_workspace

app = typer.Typer()

STAGES = "Stages of a run"
Correct = Annotated[
    bool, typer.Option("--correct", help="Issue a new version of a month whose data or settings changed.")
]
Accept = Annotated[bool, typer.Option("--accept", help="Issue a held month as it is.")]
MailCorrection = Annotated[
    bool, typer.Option("--mail-correction", help="Mail a corrected version to those who had an earlier one.")
]


@app.command(cls=Watched)
def run(
    folder: Folder = HERE,
    month: Month = None,
    correct: Correct = False,
    mail_correction: MailCorrection = False,
    accept: Accept = False,
) -> None:
    """Ingest, forecast, report, send, deliver and publish one month."""
    from casecast.stages.monthly import run_month

    run_month(open_workspace(folder), month, correct=correct, mail_correction=mail_correction, accept=accept)


@app.command()
def backtest(
    origins: Annotated[str, typer.Option(metavar="A,B,…", help="Months as YYYY-MM, or ranges FIRST:LAST.")],
    folder: Folder = HERE,
    models: Annotated[str | None, typer.Option(metavar="a,b,…", help="Fit only these models.")] = None,
) -> None:
    """Forecast from past origins and publish the errors. Sends nothing."""
    from casecast.stages.backtest import backtest

    backtest(open_workspace(folder), origins, models)


@app.command(cls=Watched, rich_help_panel=STAGES)
def ingest(
    folder: Folder = HERE,
    source: Annotated[str | None, typer.Option(metavar="NAME", help="Only this source.")] = None,
) -> None:
    """Load what is new or changed in the sources."""
    from casecast.runs import start_run
    from casecast.stages.ingest import ingest

    with start_run(open_workspace(folder), "ingest") as run:
        ingest(run, source)


@app.command(cls=Watched, rich_help_panel=STAGES)
def forecast(
    folder: Folder = HERE, month: Month = None, correct: Correct = False, accept: Accept = False
) -> None:
    """Fit the models and store their forecasts."""
    from casecast.runs import start_run
    from casecast.stages.engine import standing_by
    from casecast.stages.forecast import forecast

    with start_run(open_workspace(folder), "forecast") as run, standing_by(run.workspace) as pool:
        forecast(run, month, correct=correct, accept=accept, pool=pool)


@app.command(cls=Watched, rich_help_panel=STAGES)
def report(folder: Folder = HERE, month: Month = None, audience: AudienceName = None) -> None:
    """Write the PDF bulletins."""
    from casecast.runs import start_run
    from casecast.stages.report import report

    with start_run(open_workspace(folder), "report") as run:
        report(run, month, audience)


@app.command(cls=Watched, rich_help_panel=STAGES)
def send(
    folder: Folder = HERE,
    month: Month = None,
    audience: AudienceName = None,
    mail_correction: MailCorrection = False,
) -> None:
    """Mail the bulletins to those who have not had them."""
    from casecast.runs import start_run
    from casecast.stages.send import send

    with start_run(open_workspace(folder), "send") as run:
        send(run, month, audience, mail_correction=mail_correction)


@app.command(cls=Watched, rich_help_panel=STAGES)
def deliver(
    folder: Folder = HERE,
    month: Month = None,
    output: Annotated[str | None, typer.Option(metavar="NAME", help="Only this output.")] = None,
) -> None:
    """Bring the outputs, such as DHIS2, up to the issued month."""
    from casecast.runs import start_run
    from casecast.stages.deliver import deliver

    with start_run(open_workspace(folder), "deliver") as run:
        deliver(run, month, output)


@app.command(cls=Watched, rich_help_panel=STAGES)
def publish(folder: Folder = HERE) -> None:
    """Replace warehouse.duckdb, the copy that analysts open."""
    from casecast.runs import start_run

    with start_run(open_workspace(folder), "publish", publishes=True):
        pass
