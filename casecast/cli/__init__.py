"""The `casecast` command. Commands import their stage when called, which keeps `--help` quick."""

import sys

import typer

from casecast.cli import chap, operations, queries, scheduling, setup, stages
from casecast.errors import EXPECTED, CommandError
from casecast.process import prepare_process

app = typer.Typer(
    help="Monthly forecasts of notifiable diseases, with a warehouse and mailed bulletins.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for group in setup, stages, queries, operations, scheduling, chap:
    app.add_typer(group.app)


def main() -> None:
    prepare_process()
    try:
        app(prog_name="casecast")
    except EXPECTED as error:
        from casecast.console import fail

        fail(f"Error: {error}")
        sys.exit(error.exit_code if isinstance(error, CommandError) else 1)
