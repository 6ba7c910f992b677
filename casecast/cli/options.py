"""Options that several commands take."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from casecast.workspace import Workspace

HERE = Path()

Folder = Annotated[Path, typer.Option("--workspace", "-w", metavar="DIR", help="The workspace folder.")]
Month = Annotated[
    str | None,
    typer.Option(metavar="YYYY-MM", help="The month to report on; by default the newest in the data."),
]
AudienceName = Annotated[str | None, typer.Option("--audience", metavar="NAME", help="Only this audience.")]


def open_workspace(folder: Path) -> "Workspace":
    from casecast.workspace import Workspace

    return Workspace.open(folder)
