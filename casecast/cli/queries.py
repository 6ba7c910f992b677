"""Commands that only look things up."""

import csv
import sys
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from casecast.cli.options import HERE, Folder, Month, open_workspace

app = typer.Typer()

ROWS_SHOWN = 200


class QueryCommand(TyperCommand):
    """Tells a query that opens with a `--` comment from an option: only the query has a line break."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        # A leading space means nothing to SQL, and hides the dashes from the option parser.
        spaced = [f" {arg}" if arg.startswith("--") and "\n" in arg else arg for arg in args]
        return super().parse_args(ctx, spaced)


@app.command(cls=QueryCommand)
def sql(
    query: Annotated[str, typer.Argument(metavar="QUERY", help="SQL in DuckDB's dialect.")] = "",
    example: Annotated[str | None, typer.Option(metavar="NAME", help="Run this example query.")] = None,
    folder: Folder = HERE,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print every row as CSV.")] = False,
) -> None:
    """Query the published warehouse."""
    from casecast.console import show_result, warn
    from casecast.errors import UsageError
    from warehouse.publishing.published import PUBLISHED_FILE, example_queries, run_query

    examples = example_queries()
    if example in examples and not query:
        query = examples[example]
    elif example or not query.strip():
        raise UsageError(f"Give either a query, or --example with one of: {', '.join(examples)}.")
    rows = run_query(folder / PUBLISHED_FILE, query)
    if as_csv:
        csv.writer(sys.stdout, lineterminator="\n").writerows(rows)
    elif header := next(rows, None):
        shown = list(islice(rows, ROWS_SHOWN))
        show_result(header, shown)
        if not shown:
            warn("No rows.")
        elif next(rows, None):
            warn(f"These are the first {ROWS_SHOWN} rows; --csv prints them all.")


@app.command()
def models(
    name: Annotated[str | None, typer.Argument(help="Show this model's settings.")] = None,
    folder: Folder = HERE,
    test: Annotated[bool, typer.Option("--test", help="Run the contract tests on the model.")] = False,
) -> None:
    """List the models, and say which the workspace uses."""
    from casecast.errors import UsageError
    from casecast.operations.catalogue import check_contract, describe_model, list_models
    from casecast.toml_files import SETTINGS_FILE
    from forecasting.settings import ForecastSections

    anywhere = folder == HERE and not (folder / SETTINGS_FILE).exists()
    settings = ForecastSections() if anywhere else open_workspace(folder).settings
    if name:
        (check_contract if test else describe_model)(settings, name)
    elif test:
        raise UsageError("--test needs the name of a model.")
    else:
        list_models(settings)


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
