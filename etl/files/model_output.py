"""Reads someone else's quantile forecasts, in the hubverse's model-output layout."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd

from etl.errors import SourceError
from etl.files.cells import read_sheets
from etl.files.figures import read_numbers
from etl.files.layout import chosen_rows
from etl.files.locate import File, find_files
from etl.files.periods import from_serial, parse_period
from etl.files.questions import QuestionError
from etl.files.settings import ForecastFileSettings
from etl.files.table import CORRECT_IT, NoTableError, Table, find_table
from etl.names import among, each, unify
from etl.source import Observations
from forecasting.data.names import listed, squash
from forecasting.quantiles import LEVELS

TASK = ["location", "target", "origin", "horizon"]
ORIGIN_HEADERS = "reference_date", "origin_date", "forecast_date"
MONTH_HEADERS = "target_end_date", "target_date"
LAYOUT = "reference_date, target, horizon, location, output_type, output_type_id and value"


def is_model_output(headers: list[str]) -> bool:
    return squash("output_type_id") in map(squash, headers)


def read_model_output(source: ForecastFileSettings, folder: Path) -> Observations:
    models: set[str] = set()
    tables = [one for file in _files(source, folder, models) for one in _tables(file, source, models)]
    _require_one(source, models)
    rows = (
        pd.concat(map(_rows, tables), ignore_index=True) if tables else pd.DataFrame(columns=[*TASK, "value"])
    )
    notes = []
    if (past := rows["horizon"] < 1).any():
        notes.append("Horizons below 1 are not forecasts, and are left out.")
    if (rows := rows[~past]).empty:
        raise SourceError(
            'It has no quantile of a month ahead: no `output_type` "quantile" with a horizon from 1.'
        )
    if (rows["value"] < 0).any():
        notes.append("Quantiles below zero are taken as zero.")
    rows = rows.assign(location=unify(rows["location"]), target=unify(rows["target"]))
    return Observations(forecasts=_by_task(rows), notes=tuple(notes))


def _files(source: ForecastFileSettings, folder: Path, models: set[str]) -> Iterator[File]:
    """Those that may be the chosen model's. `models` gains the ones that folders and files are named for."""
    if source.path and (place := folder / Path(source.path).expanduser()).is_dir():
        place = place / "model-output" if (place / "model-output").is_dir() else place
        if own := {one.name: one for one in place.iterdir() if one.is_dir() and "-" in one.name}:
            models.update(own)
            _require_one(source, models)
            place = own[source.model or min(own)]
        source = source.model_copy(update={"path": str(place.absolute())})
    for file in find_files(source, folder):
        if named := re.match(r"\d{4}-\d\d-\d\d-(\w+-\w+)\.", PurePosixPath(file.name).name):
            models.add(named[1])
        if not named or source.model in (None, named[1]):
            yield file


def _require_one(source: ForecastFileSettings, models: set[str]) -> None:
    if models and source.model not in models and (source.model or len(models) > 1):
        raise SourceError(f"It holds the models {listed(sorted(models), 12)}. Name one of them in `model`.")


def _tables(file: File, source: ForecastFileSettings, models: set[str]) -> Iterator[Table]:
    """Their rows of quantiles. A workbook's other sheets are passed over."""
    found = []
    for sheet in read_sheets(file, source):
        try:
            found.append(find_table(sheet, source))
        except NoTableError:
            continue
    if not (tables := [table for table in found if is_model_output(table.headers)]):
        raise SourceError(f"{file.name} has no column `output_type_id`. Forecasts need the columns {LAYOUT}.")
    for table in map(chosen_rows, tables):
        if _header(table, "model_id"):
            ids = _cells(table, "model_id")
            models.update(ids.unique())
            table = table.keep(ids == source.model) if source.model else table
        if _header(table, "output_type"):
            table = table.keep(among(_cells(table, "output_type"), ["quantile"]))
        if len(table.cells):
            yield table


def _header(table: Table, *headers: str) -> str | None:
    return next((own for one in headers for own in table.headers if squash(own) == squash(one)), None)


def _cells(table: Table, header: str) -> pd.Series:
    if not (found := _header(table, header)):
        raise table.error(f"there is no column `{header}`. Forecasts need the columns {LAYOUT}.")
    if (blank := table.cells[found].eq("")).any():
        raise table.error(f"`{header}` is blank.", blank.idxmax())
    return table.cells[found]


def _numbers(table: Table, header: str) -> pd.Series:
    try:
        numbers = read_numbers(table, str(_cells(table, header).name))
    except QuestionError as error:  # whose answers are settings for counts
        raise SourceError(f"{error.text} {CORRECT_IT}.") from None
    if (missing := numbers.isna()).any():
        raise table.error(f"`{header}` is missing.", missing.idxmax())
    return numbers


def _rows(table: Table) -> pd.DataFrame:
    """TASK, `level`, `value`, and the `file` and `line` of each."""
    source = table.source
    # No level has a thousands separator, so the levels show the decimal mark.
    mark = "," if _cells(table, "output_type_id").str.contains(",").any() else "."
    table = replace(table, source=source.model_copy(update={"decimal": source.decimal or mark}))
    names = {
        header: given if given and not _header(table, header) else _cells(table, header)
        for header, given in (("location", source.region), ("target", source.disease))
    }
    levels = _numbers(table, "output_type_id").round(6)
    rows = _times(table).assign(**names, level=levels, value=_numbers(table, "value"))
    return rows.assign(file=table.name, line=table.lines)


def _times(table: Table) -> pd.DataFrame:
    """`origin` and `horizon`. Day and month are in the order in which the dates agree with the horizons."""
    readings, errors = [], []
    for order in [table.source.date_order] if table.source.date_order else ["dmy", "mdy"]:
        try:
            readings.append(_times_in(table, order))
        except SourceError as error:
            errors.append(error)
    if not readings:
        raise errors[0]
    if not readings[0].equals(readings[-1]):
        raise table.error('the dates may be day first or month first. Set `date_order` to "dmy" or "mdy".')
    return readings[0]


def _times_in(table: Table, order: str) -> pd.DataFrame:
    target_header = _header(table, *MONTH_HEADERS)
    origin = _months(table, _header(table, *ORIGIN_HEADERS) or ORIGIN_HEADERS[0], order)
    ahead = _months(table, target_header, order, whole=True) - origin if target_header else None
    horizon = ahead if ahead is not None and not _header(table, "horizon") else _numbers(table, "horizon")
    if (wrong := (horizon % 1 != 0) | (horizon != (horizon if ahead is None else ahead))).any():
        raise table.error(
            "`horizon` should be the number of months from `reference_date` to `target_end_date`, where "
            "`reference_date` lies in the last month of counts. Weekly forecasts cannot be used.",
            wrong.idxmax(),
        )
    return pd.DataFrame({"origin": origin, "horizon": horizon.astype(int)})


def _months(table: Table, header: str, order: str, *, whole: bool = False) -> pd.Series:
    """As numbers. A `whole` month is given by its name, or by its first or last day."""

    def number(text: str) -> float:
        if not (period := parse_period(from_serial(text), order)) or period.step not in ("day", "month"):
            return np.nan
        day = pd.Timestamp(period.start)
        return day.to_period("M").ordinal if not whole or day.is_month_start or day.is_month_end else np.nan

    if (bad := (months := each(cells := _cells(table, header), number)).isna()).any():
        wanted = "a month, or its first or last day. Weekly forecasts cannot be used" if whole else "a date"
        raise table.error(f"{cells[bad.idxmax()][:40]!r} in `{header}` is not {wanted}.", bad.idxmax())
    return months.astype(int)


def _by_task(rows: pd.DataFrame) -> pd.DataFrame:
    """TASK and its `quantiles`. Levels beyond ours are left out."""

    def refusal(row: pd.Series, problem: str) -> SourceError:
        origin = pd.Period(ordinal=row["origin"], freq="M")
        task = f"{row['target']!r} in {row['location']!r} from {origin} at horizon {row['horizon']}"
        return SourceError(f"{row['file']}, line {row['line']}: the forecast of {task} {problem}")

    if (again := rows.duplicated([*TASK, "level"])).any():
        raise refusal(
            rows.loc[again.idxmax()],
            "is given twice. Keep one forecast a month, and choose among further columns with `where`.",
        )
    task, level = rows.groupby(TASK, sort=False).ngroup(), pd.Index(LEVELS).get_indexer(rows["level"])
    tasks, values = rows[~task.duplicated()], np.full((task.max() + 1, len(LEVELS)), np.nan)
    values[task[level >= 0], level[level >= 0]] = rows["value"][level >= 0].clip(lower=0)
    if len(short := np.flatnonzero(np.isnan(values).any(axis=1))):
        lacking = listed((f"{one:g}" for one in LEVELS[np.isnan(values[short[0]])]), len(LEVELS))
        raise refusal(tasks.iloc[short[0]], f"lacks the levels {lacking}. Scores need all {len(LEVELS)}.")
    if len(crossed := np.argwhere(np.diff(values) < 0)):
        at, low = crossed[0]
        pair = (f"{values[at, one]:g} at {LEVELS[one]:g}" for one in (low, low + 1))
        line = rows[(task == at) & (level == low + 1)].iloc[0]
        raise refusal(line, f"has crossed quantiles: {', but '.join(pair)}. They must not fall.")
    origins = pd.PeriodIndex.from_ordinals(tasks["origin"], freq="M").to_timestamp()
    return tasks[TASK].assign(origin=origins, quantiles=list(map(tuple, values.tolist())))
