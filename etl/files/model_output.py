"""Reads one table of someone else's quantile forecasts, in the hubverse's model-output layout."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from etl.errors import SourceError
from etl.files.cells import read_sheets
from etl.files.figures import read_numbers
from etl.files.layout import chosen_rows
from etl.files.locate import File
from etl.files.periods import from_serial, parse_period
from etl.files.questions import QuestionError
from etl.files.settings import ForecastFileSettings
from etl.files.table import CORRECT_IT, NoTableError, Table, find_table
from etl.names import among, each, unify
from forecasting.data.names import listed, squash
from forecasting.quantiles import LEVELS

TASK = ["location", "target", "origin", "horizon"]
ORIGIN_HEADERS = "reference_date", "origin_date", "forecast_date"
MONTH_HEADERS = "target_end_date", "target_date"
_HEADERS = *ORIGIN_HEADERS, *MONTH_HEADERS, *TASK, "model_id", "output_type", "output_type_id", "value"
LAYOUT = "reference_date, target, horizon, location, output_type, output_type_id and value"


def is_model_output(headers: list[str]) -> bool:
    return squash("output_type_id") in map(squash, headers)


def tables_in(file: File, source: ForecastFileSettings) -> list[Table]:
    """A workbook's other sheets are passed over."""
    found = []
    for sheet in read_sheets(file, source):
        with suppress(NoTableError):
            found.append(find_table(sheet, source))
    if not (tables := [chosen_rows(table) for table in found if is_model_output(table.headers)]):
        raise SourceError(f"{file.name} has no column `output_type_id`. Forecasts need the columns {LAYOUT}.")
    return tables


def model_ids(table: Table) -> set[str]:
    return set(_cells(table, "model_id").unique()) if _header(table, "model_id") else set()


def read_tasks(table: Table, model: str | None) -> tuple[pd.DataFrame, list[str]]:
    """TASK and its `quantiles`, and notes."""
    if model and _header(table, "model_id"):
        table = table.keep(_cells(table, "model_id") == model)
    if _header(table, "output_type"):
        table = table.keep(among(_cells(table, "output_type"), ["quantile"]))
    if table.cells.empty:
        return pd.DataFrame(columns=[*TASK, "quantiles"]), []
    rows, known = _rows(table), {*map(squash, (*_HEADERS, *table.source.where))}
    notes = [
        f"The column {header!r} says {values[0][:40]!r} throughout, and is taken to mean all cases."
        for header in table.headers
        if squash(header) not in known and len(values := table.cells[header].unique()) == 1 and values[0]
    ]
    if (past := rows["horizon"] < 1).any():
        notes.append("Horizons below 1 are not forecasts, and are left out.")
    if (rows["value"] < 0).any():
        notes.append("Quantiles below zero are taken as zero.")
    return _by_task(table.name, rows[~past]), notes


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
    """TASK, `level`, `value`, and `line`."""
    source = table.source
    # No level has a thousands separator, so the levels show the decimal mark.
    mark = "," if _cells(table, "output_type_id").str.contains(",").any() else "."
    table = replace(table, source=source.model_copy(update={"decimal": source.decimal or mark}))
    names = {
        header: given if given and not _header(table, header) else unify(_cells(table, header))
        for header, given in (("location", source.region), ("target", source.disease))
    }
    levels = _numbers(table, "output_type_id").round(6)
    rows = _times(table).assign(**names, level=levels, value=_numbers(table, "value"))
    return rows.assign(line=table.lines)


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
    # With nothing to check it against, a day within the month may be that of submission, or of a week.
    origin = _months(
        table, _header(table, *ORIGIN_HEADERS) or ORIGIN_HEADERS[0], order, whole=not target_header
    )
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
        wanted = (
            "a month, or its first or last day. Weekly forecasts and days of submission cannot be used"
            if whole
            else "a date"
        )
        raise table.error(f"{cells[bad.idxmax()][:40]!r} in `{header}` is not {wanted}.", bad.idxmax())
    return months.astype(int)


def _by_task(file: str, rows: pd.DataFrame) -> pd.DataFrame:
    """TASK and its `quantiles`. Levels beyond ours are left out."""

    def refusal(row: pd.Series, problem: str) -> SourceError:
        origin = pd.Period(ordinal=row["origin"], freq="M")
        task = f"{row['target']!r} in {row['location']!r} from {origin} at horizon {row['horizon']}"
        return SourceError(f"{file}, line {row['line']}: the forecast of {task} {problem}")

    if (again := rows.duplicated([*TASK, "level"])).any():
        raise refusal(
            rows.loc[again.idxmax()],
            "is given twice. Keep one forecast a month, and choose among further columns with `where`.",
        )
    task, level = rows.groupby(TASK, sort=False).ngroup(), pd.Index(LEVELS).get_indexer(rows["level"])
    tasks, values = rows[~task.duplicated()], np.full((task.nunique(), len(LEVELS)), np.nan)
    values[task[level >= 0], level[level >= 0]] = rows["value"][level >= 0].clip(lower=0)
    if len(short := np.flatnonzero(np.isnan(values).any(axis=1))):
        lacking = listed((f"{one:g}" for one in LEVELS[np.isnan(values[short[0]])]), len(LEVELS))
        given = listed(f"{one:g}" for one in rows["level"][task == short[0]])
        raise refusal(
            tasks.iloc[short[0]], f"lacks the levels {lacking}. It has {given}; scores need all 23."
        )
    rising = np.maximum.accumulate(values, axis=1)
    if len(crossed := np.argwhere(~np.isclose(values, rising, rtol=1e-9)[:, 1:])):
        at, low = crossed[0]
        pair = (f"{values[at, one]:.10g} at {LEVELS[one]:g}" for one in (low, low + 1))
        line = rows[(task == at) & (level == low + 1)].iloc[0]
        raise refusal(line, f"has crossed quantiles: {', but '.join(pair)}. They must not fall.")
    origins = pd.PeriodIndex.from_ordinals(tasks["origin"], freq="M").to_timestamp()
    return tasks[TASK].assign(origin=origins, quantiles=list(map(tuple, rising.tolist())))
