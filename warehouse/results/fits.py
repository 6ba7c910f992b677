"""Fits, with their quantiles and contributions."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from sys import intern

import numpy as np
import pandas as pd
import pyarrow as pa

from forecasting.data.panel import Series
from forecasting.data.snapshot import Snapshot
from forecasting.engine.cache import Stamp, StoredChoice, StoredFit
from forecasting.engine.fits import Fit, FitKey
from forecasting.engine.identity import FitIdentity
from forecasting.ensemble.members import MemberForecast
from forecasting.models.base import as_json
from forecasting.quantiles import LEVELS
from warehouse.results import paths
from warehouse.scripts import query_text
from warehouse.store import Connection, Store, append, each_row


@dataclass(frozen=True)
class StoreCache:
    """The engine's cache for one run."""

    store: Store
    run_id: int
    snapshot: Snapshot

    def kept_open(self) -> AbstractContextManager:
        return self.store.kept_open()

    def latest(self, origins: Iterable[pd.Period]) -> dict[FitKey, StoredFit]:
        return latest(self.store, origins)

    def choices(self, since: pd.Period) -> list[StoredChoice]:
        return choices(self.store, since)

    def forecasts(
        self, ids: Mapping[FitKey, int], explained: pd.Period | None
    ) -> dict[FitKey, MemberForecast]:
        return forecasts(self.store, ids, explained)

    def save(self, fits: Sequence[tuple[Fit, Stamp]], descriptions: Mapping[str, object]) -> None:
        save(self.store, self.run_id, self.snapshot, fits, descriptions)


def latest(store: Store, origins: Iterable[pd.Period]) -> dict[FitKey, StoredFit]:
    by_day = {origin.start_time.date(): origin for origin in origins}
    # Thousands of fits share each series and stamp.
    series, stamp = cache(Series), cache(lambda *parts: Stamp(FitIdentity(*parts[:-1]), parts[-1]))
    with store.connect() as connection:
        rows = each_row(connection.execute(query_text("latest_fits"), {"origins": list(by_day)}))
        return {
            FitKey(intern(model), by_day[day], series(region, disease)): StoredFit(
                id, stamp(*parts), intern(status), message, issued
            )
            for id, region, disease, model, day, *parts, status, message, issued in rows
        }


def standing(
    store: Store, load: int, run: int, origins: Iterable[pd.Period], models: Iterable[str]
) -> dict[FitKey, int]:
    """The ids of the forecasts that stood after a load and a run: the issued ones, else the latest."""
    by_day = {origin.start_time.date(): origin for origin in origins}
    wanted = {"load": load, "run": run, "origins": list(by_day), "models": list(models)}
    with store.connect() as connection:
        rows = connection.execute(query_text("standing_fits"), wanted).fetchall()
    return {
        FitKey(model, by_day[day], Series(region, disease)): id for id, region, disease, model, day in rows
    }


def choices(store: Store, since: pd.Period) -> list[StoredChoice]:
    return [
        StoredChoice(
            row.model,
            Series(row.region, row.disease),
            FitIdentity(row.revision, row.settings_key, row.series_key),
            row.choice_key,
            json.loads(row.choice),
        )
        for row in store.read("choices", since=since.start_time).itertuples()
    ]


def forecasts(
    store: Store, ids: Mapping[FitKey, int], explained: pd.Period | None = None
) -> dict[FitKey, MemberForecast]:
    """Only those from the origin `explained` come with their contributions."""
    with_parts = [id for key, id in ids.items() if key.origin == explained]
    with store.connect() as connection:
        connection.register("wanted", pa.table({"fit_id": pa.array(ids.values(), pa.int64())}))
        rows = connection.sql(query_text("fit_quantiles")).to_arrow_table()
        connection.register("wanted", pa.table({"fit_id": pa.array(with_parts, pa.int64())}))
        parts = connection.sql(query_text("fit_contributions")).to_arrow_table()
        late = {
            id: _by_month(values) for id, values in connection.sql(query_text("late_forecasts")).fetchall()
        }
    found, starts = np.unique(rows["fit_id"].to_numpy(), return_index=True)
    values = rows["quantiles"].combine_chunks().flatten().to_numpy()
    by_horizon, spans = values.reshape(-1, len(LEVELS)), pairwise([*starts.tolist(), len(rows)])
    quantiles = {id: by_horizon[first:end] for id, (first, end) in zip(found.tolist(), spans, strict=True)}
    contributions: dict[int, dict[str, np.ndarray]] = defaultdict(dict)
    lists = parts["by_horizon"].combine_chunks()
    flat, edges = lists.flatten().to_numpy(), pairwise(lists.offsets.to_pylist())
    named = zip(parts["fit_id"].to_pylist(), parts["driver"].to_pylist(), edges, strict=True)
    for fit_id, driver, (first, end) in named:
        contributions[fit_id][driver] = flat[first:end]
    return {key: MemberForecast(quantiles[id], contributions[id], late.get(id)) for key, id in ids.items()}


def late_months(store: Store, load: int, run: int, origin: pd.Period) -> dict[Series, np.ndarray]:
    """The ensemble's forecasts of the months up to the origin whose counts were still to come."""
    rows = store.read("late_ensembles", load=load, run=run, origin=origin.start_time.date())
    return {
        Series(region, disease): _by_month(values) for region, disease, values in rows.itertuples(index=False)
    }


def _by_month(values: Sequence[float]) -> np.ndarray:
    return np.reshape(values, (-1, len(LEVELS)))


def failures(store: Store, origin: pd.Period) -> pd.DataFrame:
    """Columns: model, failures, example."""
    return store.read("failed_fits", origin=origin.start_time.date())


def backtest_scores(store: Store, origins: Iterable[pd.Period]) -> pd.DataFrame:
    """Columns: model, forecasts, relative_log_wis, log_wis_to_ensemble, coverage80, coverage95."""
    return store.read("backtest_summary", origins=[origin.start_time for origin in origins])


def save(
    store: Store,
    run_id: int,
    snapshot: Snapshot,
    fits: Sequence[tuple[Fit, Stamp]],
    descriptions: Mapping[str, object],
) -> None:
    """`descriptions` has each model's settings."""
    if not fits:
        return
    models = {stamp.identity.settings_key: fit.model for fit, stamp in fits}
    settings = {"keys": list(models), "settings": [json.dumps(descriptions[m]) for m in models.values()]}
    # A part of the forecast that is no variable is its own kind.
    kinds = {driver.name: driver.kind for driver in snapshot.panel.drivers}
    with store.transaction() as connection:
        connection.execute(query_text("save_model_settings"), settings)
        first = connection.execute(query_text("next_fit_id")).fetchall()[0][0]
        numbered = dict(enumerate((fit for fit, _ in fits), start=first))
        rows = pd.DataFrame([_row(*pair) for pair in fits])
        append(
            connection,
            "history.fits",
            rows.assign(fit_id=list(numbered), run_id=run_id, load_id=snapshot.load),
        )
        if made := {id: fit.quantiles for id, fit in numbered.items() if fit.quantiles is not None}:
            values = np.concatenate(list(made.values()))
            table = {
                "fit_id": np.repeat(list(made), [len(quantiles) for quantiles in made.values()]),
                "horizon": np.concatenate([np.arange(len(quantiles)) + 1 for quantiles in made.values()]),
                "quantiles": pa.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1]),
            }
            append(connection, "history.forecasts", pa.table(table).filter(np.isfinite(values[:, 0])))
        paths.save_joint_fits(connection, numbered)
        _save_contributions(connection, numbered, kinds)


def _save_contributions(connection: Connection, fits: Mapping[int, Fit], kinds: Mapping[str, str]) -> None:
    if parts := [(id, *part) for id, fit in fits.items() for part in fit.contributions.items()]:
        ids, drivers, values = zip(*parts, strict=True)
        table = {
            "fit_id": ids,
            "driver": drivers,
            "kind": [kinds.get(driver, driver) for driver in drivers],
            "by_horizon": pa.FixedSizeListArray.from_arrays(np.concatenate(values), len(values[0])),
        }
        append(connection, "history.contributions", pa.table(table))


def _row(fit: Fit, stamp: Stamp) -> dict[str, object]:
    return {
        **fit.series._asdict(),
        **stamp.identity._asdict(),
        "data_key": stamp.data_key,
        "model": fit.model,
        "origin": _first_day(fit.origin),
        "last_observed": _first_day(fit.last_observed),
        "status": fit.status,
        "message": fit.message,
        "choice_key": fit.choice_key if fit.choice else None,
        "choice": as_json(fit.choice) if fit.choice else None,
        "diagnostics": as_json(fit.diagnostics) if fit.diagnostics else None,
        "last_count": fit.last_count,
        "naive_error": fit.naive_error,
        "late_quantiles": None if fit.late is None else fit.late.ravel().tolist(),
    }


@cache
def _first_day(month: pd.Period) -> pd.Timestamp:
    return month.start_time
