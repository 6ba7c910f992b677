"""Commands for setting a workspace up."""

from pathlib import Path
from typing import Annotated

import typer

from casecast.cli.options import HERE, Folder, open_workspace
from casecast.errors import UsageError

app = typer.Typer()

GivenLines = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="LINE", help="A setting of the source, such as 'weeks = \"mmwr\"'. May be repeated."
    ),
]


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The workspace folder to make.")],
    cases: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table of cases, or a folder of them.")
    ] = None,
    example: Annotated[
        str | None, typer.Option(metavar="NAME", help="Start from public data instead: china.")
    ] = None,
    lines: GivenLines = None,
) -> None:
    """Write a commented casecast.toml, and show how the cases are read."""
    from casecast.setup.init import init_from_cases, init_from_example

    if cases and not example:
        init_from_cases(folder, cases, lines or ())
    elif example and not cases and not lines:
        init_from_example(folder, example)
    else:
        raise UsageError("Give either --cases FILE or --example NAME.")


@app.command("add-source")
def add_source(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A table, or a folder of them.")],
    kind: Annotated[
        str | None,
        typer.Option(
            "--kind",
            metavar="KIND",
            help="cases, population, forecasts, weather, economy, pollutant, search or other; by default "
            "as the headers suggest.",
        ),
    ] = None,
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="The source's name; by default the file's.")
    ] = None,
    lines: GivenLines = None,
    folder: Folder = HERE,
) -> None:
    """Add a file to casecast.toml, and show how it is read."""
    from casecast.setup.add_source import add_source

    add_source(open_workspace(folder), file, kind, name, lines or ())


@app.command()
def check(folder: Folder = HERE) -> None:
    """Show what each source would load and change, and try the fonts, mail and outputs. Stores nothing."""
    from casecast.setup.check import check

    check(open_workspace(folder))


@app.command()
def demo(folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new folder.")]) -> None:
    """Make a workspace of simulated data, and run it."""
    from casecast.setup.demo import demo

    demo(folder)
