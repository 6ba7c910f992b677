"""The analysts' technical report."""

from pathlib import Path
from typing import Annotated

import typer

from casecast.cli.options import HERE, Folder, Month, open_workspace

app = typer.Typer()


@app.command()
def explain(
    region: Annotated[str | None, typer.Option(metavar="NAME", help="Needed if there are several.")] = None,
    disease: Annotated[str | None, typer.Option(metavar="NAME", help="Needed if there are several.")] = None,
    folder: Folder = HERE,
    month: Month = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write here.")] = None,
) -> None:
    """Write a technical PDF on one series: scores, diagnostics and SHAP plots."""
    from casecast.operations.explain import explain

    with open_workspace(folder).for_reading() as workspace:
        explain(workspace, region, disease, month, output)
