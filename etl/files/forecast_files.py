"""Finds one model's files among someone else's forecasts, and reads each on its own."""

import re
from collections.abc import Collection
from pathlib import Path, PurePosixPath

import pandas as pd

from etl.errors import SourceError
from etl.files.locate import File, find_files
from etl.files.model_output import TASK, model_ids, read_tasks, tables_in
from etl.files.settings import ForecastFileSettings
from etl.names import unify
from etl.source import Observations
from forecasting.data.names import listed

_MODEL = r"[A-Za-z]\w*-\w+"  # team-model


def read_forecast_files(source: ForecastFileSettings, folder: Path) -> Observations:
    """A faulty file is left out, since it must not make the other rounds miss their run day."""
    files = list(find_files(_within_hub(source, folder), folder))
    models = set(filter(None, map(_named_for, files)))
    if source.model in models:  # which spares reading the others
        files = [file for file in files if _named_for(file) in (None, source.model)]
    else:
        models.clear()
    parts, notes, faults = [], [], []
    for file in files:
        try:
            for table in tables_in(file, source):
                own = model_ids(table) or set(filter(None, [_named_for(file)]))
                models |= own
                if not own or source.model in own or (not source.model and len(own) == 1):
                    tasks, remarks = read_tasks(table, source.model)
                    parts.append(tasks.assign(file=file.name))
                    notes += remarks
        except SourceError as error:
            faults.append(str(error))
    _require_one(source, models)
    if others := sorted(models - {source.model}) if source.model else []:
        notes.append(f"The forecasts of {listed(others)} are passed over, since `model` is {source.model!r}.")
    rows = _without_repeats(pd.concat(parts, ignore_index=True), faults) if parts else pd.DataFrame()
    if rows.empty:
        raise SourceError(
            faults[0]
            if faults
            else 'It has no quantile of a month ahead: no "quantile" with a horizon from 1.'
        )
    return Observations(forecasts=rows, notes=tuple(dict.fromkeys(notes)), faults=tuple(faults))


def _within_hub(source: ForecastFileSettings, folder: Path) -> ForecastFileSettings:
    """A hub has a folder for each model."""
    if not (source.path and (place := folder / Path(source.path).expanduser()).is_dir()):
        return source
    place = place / "model-output" if (place / "model-output").is_dir() else place
    if own := {one.name: one for one in place.iterdir() if re.fullmatch(_MODEL, one.name) and one.is_dir()}:
        _require_one(source, own)
        place = own[source.model or min(own)]
    return source.model_copy(update={"path": str(place.absolute())})


def _named_for(file: File) -> str | None:
    named = re.match(rf"\d{{4}}-\d\d-\d\d-({_MODEL})\.", PurePosixPath(file.name).name)
    return named[1] if named else None


def _require_one(source: ForecastFileSettings, models: Collection[str]) -> None:
    if models and source.model not in models and (source.model or len(models) > 1):
        raise SourceError(
            f"It holds the models {listed(sorted(models), 12)}. Name one of them in `model`. "
            "A revised round must keep its file's name."
        )


def _without_repeats(rows: pd.DataFrame, faults: list[str]) -> pd.DataFrame:
    """Without the files that give the same forecast, since either may be the revision."""
    rows = rows.assign(location=unify(rows["location"]), target=unify(rows["target"]))
    if len(files := rows["file"][rows.duplicated(TASK, keep=False)].unique()):
        faults.append(f"{listed(files)} have forecasts of the same tasks. Keep one file for each.")
    return rows[~rows["file"].isin(files)].drop(columns="file")
