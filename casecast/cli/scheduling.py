"""What a scheduler asks of the service."""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from casecast.cli.options import HERE, Folder, Month, Watched, open_workspace
from casecast.cli.stages import Accept, Correct

app = typer.Typer()

PANEL = "For schedulers"
HELD = 76


@app.command(cls=Watched, rich_help_panel=PANEL)
def schedule(folder: Folder = HERE) -> None:
    """Print the schedule as JSON."""
    from casecast.schedule import OperatorSections
    from casecast.toml_files import read_settings

    print(read_settings(folder, OperatorSections).schedule.model_dump_json(exclude={"operator"}))


@app.command(cls=Watched, rich_help_panel=PANEL)
def plan(folder: Folder = HERE) -> None:
    """Print the names of the sources, audiences and outputs as JSON."""
    settings = open_workspace(folder).settings
    names = {
        "case_sources": [source.name for source in settings.sources if source.kind == "cases"],
        "driver_sources": [source.name for source in settings.sources if source.kind != "cases"],
        "audiences": [audience.name for audience in settings.readers],
        "outputs": [output.name for output in settings.outputs],
    }
    print(json.dumps(names))


@app.command(cls=Watched, rich_help_panel=PANEL)
def month(
    folder: Folder = HERE,
    month: Month = None,
    scheduled_at: Annotated[
        datetime | None,
        typer.Option(formats=["%Y-%m-%dT%H:%M:%S%z"], metavar="TIME", help="When the run was due to start."),
    ] = None,
) -> None:
    """Print the month to report on. Exits with 75 if it may yet arrive."""
    from casecast.editions import find_edition
    from casecast.operations.due import scheduled_month
    from warehouse.migrations import require_current

    workspace = open_workspace(folder)
    require_current(workspace.store)
    if scheduled_at and not month:
        print(scheduled_month(workspace, scheduled_at, datetime.now(UTC)))
    else:
        print(find_edition(workspace, month).month)


@app.command(cls=Watched, rich_help_panel=PANEL)
def review(
    folder: Folder = HERE, month: Month = None, correct: Correct = False, accept: Accept = False
) -> None:
    """Check that the month is fit to issue. If it is held, tell the operator and exit with 76."""
    from casecast.editions import mended_before_it_left
    from casecast.errors import MonthHeldError
    from casecast.runs import start_run
    from casecast.stages.review import review

    try:
        with start_run(open_workspace(folder), "review") as run:
            review(run, month, correct=correct or mended_before_it_left(run.workspace, month), accept=accept)
    except MonthHeldError as error:
        error.exit_code = HELD
        raise


@app.command(rich_help_panel=PANEL)
def alert(subject: str, text: str, folder: Folder = HERE) -> None:
    """Mail the operator."""
    from casecast.operations.alert import alert

    alert(folder, subject, text)


@app.command(rich_help_panel=PANEL)
def dags() -> None:
    """Print where the file of Airflow DAGs is."""
    package = Path(__file__).parents[1]
    # A wheel carries the folder inside this package; a checkout has it at the top.
    folder = package / "dags" if (package / "dags").is_dir() else package.parent / "dags"
    print(folder / "casecast_dags.py")
