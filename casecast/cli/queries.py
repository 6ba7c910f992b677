"""Commands that only look things up."""

import typer

app = typer.Typer()
