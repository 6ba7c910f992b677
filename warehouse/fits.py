"""Fits, with their quantiles and contributions."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from warehouse.scripts import query_text
from warehouse.store import Store, append


@dataclass(frozen=True)
class FitRecord:
    columns: Mapping[str, object]  # a row of history.fits, without its id
    quantiles: np.ndarray | None  # horizon by level
    contributions: Mapping[str, np.ndarray]  # by driver, one value per horizon


def save(store: Store, records: Sequence[FitRecord], kinds: Mapping[str, str]) -> None:
    """`kinds` gives each variable's kind; a part of the forecast that is no variable is its own kind."""
    if not records:
        return
    with store.transaction() as connection:
        first = connection.execute(query_text("next_fit_id")).fetchall()[0][0]
        ids = range(first, first + len(records))
        append(connection, "history.fits", pd.DataFrame([r.columns for r in records]).assign(fit_id=ids))
        numbered = list(zip(ids, records, strict=True))
        if made := {id: r.quantiles for id, r in numbered if r.quantiles is not None}:
            rows = np.concatenate(list(made.values()))
            forecasts = {
                "fit_id": np.repeat(list(made), [len(quantiles) for quantiles in made.values()]),
                "horizon": np.concatenate([np.arange(len(quantiles)) + 1 for quantiles in made.values()]),
                "quantiles": pa.FixedSizeListArray.from_arrays(rows.ravel(), rows.shape[1]),
            }
            append(connection, "history.forecasts", pa.table(forecasts))
        contributions = [
            {"fit_id": id, "driver": driver, "kind": kinds.get(driver, driver), "by_horizon": values}
            for id, record in numbered
            for driver, values in record.contributions.items()
        ]
        if contributions:
            append(connection, "history.contributions", pa.Table.from_pylist(contributions))


def save_settings(store: Store, settings_by_key: Mapping[str, str]) -> None:
    store.write("save_model_settings", keys=list(settings_by_key), settings=list(settings_by_key.values()))


def read_forecasts(
    store: Store, fit_ids: Sequence[int]
) -> tuple[dict[int, np.ndarray], dict[int, dict[str, np.ndarray]]]:
    """Each fit's quantiles, and its contributions by driver."""
    with store.connect() as connection:
        connection.register("wanted", pa.table({"fit_id": pa.array(fit_ids, pa.int64())}))
        rows = connection.sql(query_text("fit_quantiles")).to_arrow_table()
        parts = connection.execute(query_text("fit_contributions")).df()
    ids, starts = np.unique(rows["fit_id"].to_numpy(), return_index=True)
    values = rows["quantiles"].combine_chunks().flatten().to_numpy()
    arrays = np.split(values.reshape(len(rows), -1), starts[1:]) if len(rows) else []
    contributions: dict[int, dict[str, np.ndarray]] = defaultdict(dict)
    for fit_id, driver, by_horizon in parts.itertuples(index=False):
        contributions[fit_id][driver] = np.asarray(by_horizon)
    return dict(zip(ids.tolist(), arrays, strict=True)), contributions
