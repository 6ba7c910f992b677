"""Writes views of the published copy to files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import duckdb

from warehouse.errors import WarehouseError
from warehouse.scripts import query_text
from warehouse.store import Connection

USUAL_VIEWS = "cases", "forecasts", "forecast_quantiles", "forecast_errors", "model_scores"


@contextmanager
def exporting(published: Path) -> Iterator[Connection]:
    if not published.exists():
        raise WarehouseError(
            f"{published} does not exist yet. `casecast run` or `casecast publish` makes it."
        )
    try:
        with duckdb.connect(published, read_only=True) as connection:
            connection.execute(query_text("prepare_export"))
            yield connection
    except duckdb.Error as error:
        raise WarehouseError(f"The export failed: {error}") from error


def export_views(
    connection: Connection, folder: Path, file_format: str, views: Sequence[str], *, issued_only: bool
) -> None:
    columns = connection.execute(query_text("dictionary_columns")).df()
    if unknown := set(views) - set(columns["view"]):
        raise WarehouseError(
            f"No view is named {min(unknown)!r}. There are: {', '.join(columns['view'].unique())}."
        )
    for view in views:
        types = columns[columns["view"] == view].set_index("name")["type"]
        selected = ", ".join(
            f'as_text("{name}") as "{name}"' if (file_format, kind) == ("csv", "VARCHAR") else f'"{name}"'
            for name, kind in types.items()
        )
        condition = "issued" if issued_only and "issued" in types else "true"
        query = f"select {selected} from {view} where {condition}"
        connection.execute(
            f"copy ({query}) to ? (format {file_format})", [str(folder / f"{view}.{file_format}")]
        )
