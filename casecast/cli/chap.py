"""The command that CHAP calls."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def chap(
    history: Annotated[Path, typer.Argument(help="CHAP's historic data.")],
    future: Annotated[Path, typer.Argument(help="Only its periods and locations are read.")],
    output: Annotated[Path, typer.Argument(help="Where to write the samples.")],
) -> None:
    """Forecast for CHAP, which calls this as a model's `predict` step."""
    from casecast.chap import predict

    predict(history, future, output)
