"""Commands for setting a workspace up."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The workspace folder to make.")],
    cases: Annotated[Path, typer.Option(metavar="FILE", help="A table of cases, or a folder of them.")],
) -> None:
    """Write a commented casecast.toml, and show how the cases are read."""
    from casecast.init import init

    init(folder, cases)
