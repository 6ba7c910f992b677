"""Options that several commands take."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

if TYPE_CHECKING:
    from casecast.workspace import Workspace

HERE = Path()

Folder = Annotated[Path, typer.Option("--workspace", "-w", metavar="DIR", help="The workspace folder.")]
Month = Annotated[
    str | None,
    typer.Option(metavar="YYYY-MM", help="The month to report on; by default the newest in the data."),
]
AudienceName = Annotated[str | None, typer.Option("--audience", metavar="NAME", help="Only this audience.")]


class Watched(TyperCommand):
    """A command that a scheduler runs, and whose failures are therefore mailed to the operator."""

    def invoke(self, ctx: Any) -> Any:
        from casecast.operations.failures import watching

        given = ctx.params
        part = given.get("source") or given.get("audience") or given.get("output")
        with watching(Path(given["folder"]), ctx.info_name, part):
            return super().invoke(ctx)


def open_workspace(folder: Path) -> "Workspace":
    from casecast.workspace import Workspace

    return Workspace.open(folder)
