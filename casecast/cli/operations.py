"""Looking after a workspace: its state, its mail, its backups and exports."""


import typer

from casecast.cli.options import HERE, AudienceName, Folder, Month, open_workspace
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
    """Approve the bulletins that wait for it, and mail them."""
    from casecast.runs import start_run
    from casecast.send import approve

    with start_run(open_workspace(folder), "approve", publishes=True) as run:
        approve(run, month, audience, mail_correction=mail_correction)


@app.command(rich_help_panel=PANEL)
def resend(address: str, folder: Folder = HERE, audience: AudienceName = None) -> None:
    """Mail the newest bulletin to one recipient again."""
    from casecast.runs import start_run
    from casecast.send import resend

    with start_run(open_workspace(folder), "resend", publishes=True) as run:
        resend(run, address, audience)
