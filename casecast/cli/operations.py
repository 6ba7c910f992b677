"""Looking after a workspace: its state, its mail, its backups and exports."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from casecast.cli.options import HERE, AudienceName, Folder, Month, Watched, open_workspace
from casecast.cli.stages import MailCorrection

app = typer.Typer()

PANEL = "Operations"


@app.command(rich_help_panel=PANEL)
def approve(
    folder: Folder = HERE,
    month: Month = None,
    audience: AudienceName = None,
    mail_correction: MailCorrection = False,
) -> None:
    """Approve the bulletins that wait for it, mail them, and deliver the month to the outputs."""
    from casecast.runs import start_run
    from casecast.stages.deliver import deliver
    from casecast.stages.send import approve

    with start_run(open_workspace(folder), "approve", publishes=True) as run:
        approve(run, month, audience, mail_correction=mail_correction)
        if run.workspace.settings.outputs:
            deliver(run, month)


@app.command(rich_help_panel=PANEL)
def resend(address: str, folder: Folder = HERE, audience: AudienceName = None) -> None:
    """Mail the newest bulletin to one recipient again."""
    from casecast.runs import start_run
    from casecast.stages.send import resend

    with start_run(open_workspace(folder), "resend", publishes=True) as run:
        resend(run, address, audience)


@app.command(rich_help_panel=PANEL)
def status(folder: Folder = HERE) -> None:
    """Show runs, sources, failed fits and deliveries. Exits with 1 if something needs attention."""
    from casecast.operations.status import status

    with open_workspace(folder).for_reading() as workspace:
        status(workspace)


@app.command(cls=Watched, rich_help_panel=PANEL)
def backup(
    to: Annotated[Path | None, typer.Argument(metavar="[DIR]", help="By default store/backups.")] = None,
    folder: Folder = HERE,
) -> None:
    """Archive the settings, the store and the bulletins."""
    from casecast.console import say
    from casecast.operations.backup import backup

    say(f"Backup: {backup(open_workspace(folder), to)}")


@app.command(rich_help_panel=PANEL)
def recover(folder: Folder = HERE) -> None:
    """Bring a lost or restored store up to the analysts' copy and the mail that has gone out."""
    from casecast.operations.recover import recover

    recover(open_workspace(folder))


class Format(StrEnum):
    CSV = "csv"
    PARQUET = "parquet"
    HUBVERSE = "hubverse"


@app.command(rich_help_panel=PANEL)
def export(
    to: Annotated[Path | None, typer.Argument(metavar="[DIR]", help="By default under exports/.")] = None,
    folder: Folder = HERE,
    file_format: Annotated[Format, typer.Option("--format", case_sensitive=False)] = Format.CSV,
    view: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this view; may be given several times.")
    ] = None,
    issued: Annotated[bool, typer.Option("--issued", help="Leave out retrospective forecasts.")] = False,
) -> None:
    """Write cases, forecasts and scores to a new folder."""
    from casecast.console import say
    from casecast.operations.export import export

    say(f"Export: {export(open_workspace(folder), to, file_format, view or (), issued_only=issued)}")
