"""Writes views of the warehouse to files."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import duckdb

from warehouse.errors import WarehouseError
from warehouse.publishing.published import open_published
from warehouse.scripts import query_text
from warehouse.store import Connection, Store

USUAL_VIEWS = "cases", "forecasts", "forecast_quantiles", "forecast_errors", "model_scores"
# For dashboards: without the quantiles and paths, which run to many millions of rows.
MAIN_VIEWS = (
    *("regions", "cases", "cases_by_group", "nowcasts", "alerts"),
    *("forecasts", "span_forecasts", "peak_forecasts", "model_scores"),
)


@contextmanager
def exporting(published: Path) -> Iterator[Connection]:
    with open_published(published) as connection:
        connection.execute(query_text("prepare_export"))
        try:
            yield connection
        except duckdb.BinderException:
            raise WarehouseError(
                f"{published} is from an older casecast. `casecast publish` renews it."
            ) from None


def export_views(store: Store, files: Mapping[str, Path]) -> None:
    """As Parquet, from the store itself, which is ahead of the copy until a run ends."""
    with store.connect() as connection:
        for view, path in files.items():
            try:
                connection.execute(f"copy {view} to ? (format parquet)", [str(path)])
            except duckdb.IOException as error:
                raise WarehouseError(f"{path.parent} could not be written: {error}") from None


def view_names(connection: Connection) -> list[str]:
    return list(connection.execute(query_text("dictionary_columns")).df()["view"].unique())


def score_issued_alone(connection: Connection) -> None:
    """From here on, this connection's views leave out retrospective forecasts, nowcasts and alerts."""
    connection.execute(query_text("score_issued_alone"))


def export_view(
    connection: Connection, folder: Path, file_format: str, view: str, *, issued_only: bool
) -> None:
    columns = connection.execute(query_text("dictionary_columns")).df()
    types = columns[columns["view"] == view].set_index("name")["type"]
    selected = ", ".join(
        f'as_text("{name}") as "{name}"' if (file_format, kind) == ("csv", "VARCHAR") else f'"{name}"'
        for name, kind in types.items()
    )
    condition = "issued" if issued_only and "issued" in types else "true"
    query = f"select {selected} from {view} where {condition}"
    connection.execute(f"copy ({query}) to ? (format {file_format})", [str(folder / f"{view}.{file_format}")])
