"""Makes an archive of a pandas frame. It is read as a file is, so the two cannot come to differ."""

from datetime import date
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from pandas.api.types import is_integer_dtype

from etl.errors import SourceError
from etl.files.locate import File
from etl.files.reader import Files, Reader
from etl.files.settings import FileSettings
from etl.load.checks import check_names
from etl.load.prepare import prepare
from etl.propose.survey import survey
from etl.source import Context
from forecasting.data.archive import Archive
from forecasting.data.interpretation import Interpretation
from forecasting.data.run_days import Timetable
from warehouse.archive.datasets import DAILY_DRIVERS, DRIVERS, REPORTS, typed


class FrameReading(NamedTuple):
    archive: Archive
    notes: tuple[str, ...]  # how the columns were understood, and what was left out


def read_frame(
    frame: pd.DataFrame, source: FileSettings, interpretation: Interpretation, timetable: Timetable
) -> FrameReading:
    """As `init` and the first load would. Raises SourceError or NamingError."""
    given = [File(source.name, _as_csv(frame).encode())]
    totals = frozenset(total.name for total in interpretation.totals)
    context = Context(Path(), Path(), (), date.today(), totals=totals)
    found = survey(source, context, lambda question, preview: None, given)
    reader = Reader(found.source, Files(found.source, context, given=given)).run()
    if reader.error:
        raise reader.error
    extract, levels = prepare(reader.observations, found.source, context.today), reader.observations.levels
    if extract.months.empty:
        raise SourceError(
            " ".join([f"{source.name} has no count for a month that has ended.", *extract.notes])
        )
    reports, drivers, daily = (
        typed(extract.rows[one].assign(source=source.name)[one.columns]).reset_index(drop=True)
        for one in (REPORTS, DRIVERS, DAILY_DRIVERS)
    )
    interpretation = interpretation.model_copy(update={"levels": {source.name: levels} if levels else {}})
    archive = Archive(reports, interpretation, timetable, drivers=drivers, daily_drivers=daily)
    check_names(archive, [source.name])
    return FrameReading(archive, (*found.reading, *extract.notes))


def _as_csv(frame: pd.DataFrame) -> str:
    """With each level of the index that holds more than row numbers or a copy of a column."""
    index = frame.index
    levels = [
        number
        for number, name in enumerate(index.names)
        if name not in frame and (name is not None or not is_integer_dtype(index.get_level_values(number)))
    ]
    rows = frame.reset_index(levels) if levels else frame
    return rows.convert_dtypes().to_csv(index=False)  # a code that has become 11001.0 is 11001 again
