"""The recipes of paths, the spans and peaks read off them, and the newest issue's paths themselves."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, fields
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from forecasting.data.panel import Series
from forecasting.engine.fits import Fit
from forecasting.paths.dependence import Dependence
from forecasting.paths.drawing import Paths, blank_paths, draw_paths
from forecasting.paths.joint import JointFit
from forecasting.paths.peaks import PeakForecast
from forecasting.paths.recipe import MONTHS_BACK, Recipe
from forecasting.paths.spans import SpanForecast
from forecasting.quantiles import LEVELS
from warehouse.scripts import query_text
from warehouse.store import Connection, Store, append

ROWS_AT_ONCE = 20_000  # all of a nation's would need another copy of its paths


def save_joint_fits(connection: Connection, fits: Mapping[int, Fit]) -> None:
    """By id, in the transaction that stores the fits themselves."""
    joint = {id: fit for id, fit in fits.items() if isinstance(fit, JointFit)}
    tables = {
        "path_recipes": [{"fit_id": id, **_recipe_row(fit)} for id, fit in joint.items()],
        "spans": [
            {"fit_id": id, "span": name, **_row(span)}
            for id, fit in joint.items()
            for name, span in fit.spans.items()
        ],
        "peaks": [{"fit_id": id, **_row(fit.peak)} for id, fit in joint.items() if fit.peak],
    }
    for table, rows in tables.items():
        if rows:
            append(connection, f"history.{table}", pa.Table.from_pylist(rows))


def read(store: Store, origin: pd.Period, fit_ids: Iterable[int]) -> Paths | None:
    """The paths of the fits that are from the origin: as stored, or drawn again. None without a recipe."""
    ids = list(fit_ids)
    if not (recipes := _recipes(store, origin, ids)):
        return None
    paths, found = blank_paths(recipes, origin), set[Series]()
    with store.connect() as connection:
        wanted = {"origin": origin.start_time.date(), "fits": ids}
        reader = connection.sql(query_text("stored_paths"), params=wanted).to_arrow_reader(ROWS_AT_ONCE)
        for rows in reader:
            series = list(map(Series, rows["region"].to_pylist(), rows["disease"].to_pylist()))
            found.update(series)
            if found <= recipes.keys():
                cells = [paths.rows[one] for one in series], rows["horizon"].to_numpy() - paths.horizons[0]
                paths.cases[cells] = pc.list_flatten(rows["cases"]).to_numpy().reshape(len(series), -1)
    return paths if found == recipes.keys() else draw_paths(recipes, origin)


def keep_newest(store: Store, drawn: Paths | None = None) -> None:
    """Store the paths of the newest issue in place of any others. They may have been `drawn` already."""
    due = store.read_months("paths_due")
    if due.empty:
        return
    origin = due["month"].iloc[0]
    ids = dict(zip(map(Series, due["region"], due["disease"]), due["fit_id"].tolist(), strict=True))
    recipes = _recipes(store, origin, ids.values())
    paths = (
        drawn
        if drawn and (drawn.origin, drawn.rows.keys()) == (origin, ids.keys())
        else draw_paths(recipes, origin)
    )
    shown, past = paths.drawn.copy(), paths.horizons < 1
    shown[:, past] = [recipes[one].begun[paths.horizons[past] + MONTHS_BACK - 1] for one in paths.series]
    rows, months = np.nonzero(shown)
    fit_ids = np.array([ids[one] for one in paths.series])
    with store.transaction() as connection:
        connection.execute(query_text("clear_paths"))
        for first in range(0, len(rows), ROWS_AT_ONCE):
            part = slice(first, first + ROWS_AT_ONCE)
            cases = paths.cases[rows[part], months[part]]
            table = {
                "fit_id": fit_ids[rows[part]],
                "horizon": paths.horizons[months[part]],
                "cases": pa.FixedSizeListArray.from_arrays(cases.ravel(), cases.shape[1]),
            }
            append(connection, "history.paths", pa.table(table))


def _row(forecast: SpanForecast | PeakForecast) -> dict[str, object]:
    return {
        name: np.datetime64(value.ordinal, "M").item() if isinstance(value, pd.Period) else value
        for name, value in vars(forecast).items()
    }


def _recipe_row(fit: JointFit) -> dict[str, object]:
    recipe = fit.recipe
    coming = recipe.quantiles[MONTHS_BACK:] if recipe.own_forecast is None else recipe.own_forecast
    return {
        "reported": recipe.reported,
        "drawn": recipe.drawn[:MONTHS_BACK],
        "past_quantiles": recipe.quantiles[:MONTHS_BACK][recipe.drawn[:MONTHS_BACK]].ravel(),
        "own_forecast": None if (coming == fit.quantiles).all() else coming.ravel(),
        **asdict(recipe.dependence),
        "season_start": recipe.season_start,
        "is_total": recipe.is_total,
        "parts": [part._asdict() for part in recipe.parts],
        "remainder": recipe.remainder,
    }


def _recipes(store: Store, origin: pd.Period, fit_ids: Iterable[int]) -> dict[Series, Recipe]:
    rows = store.read("path_recipes", origin=origin.start_time.date(), fits=list(fit_ids))
    recipes = {Series(row.region, row.disease): _recipe(row) for row in rows.itertuples()}
    # A part that has since become another series takes its totals' paths with it.
    return {series: recipe for series, recipe in recipes.items() if recipes.keys() >= set(recipe.parts)}


def _recipe(row: Any) -> Recipe:
    parts, forecast = tuple(Series(**part) for part in row.parts), row.forecast.reshape(-1, len(LEVELS))
    past = np.full((MONTHS_BACK, len(LEVELS)), np.nan)
    past[row.drawn] = row.past_quantiles.reshape(-1, len(LEVELS))
    return Recipe(
        reported=np.ma.filled(row.reported, np.nan),
        quantiles=np.concatenate([past, forecast * row.remainder if parts else forecast]),
        dependence=Dependence(*(getattr(row, field.name) for field in fields(Dependence))),
        season_start=None if pd.isna(row.season_start) else int(row.season_start),
        is_total=row.is_total,
        months_late=row.months_late,
        parts=parts,
        remainder=row.remainder,
        own_forecast=forecast if parts else None,
    )
