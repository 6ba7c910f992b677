"""`casecast.forecast`: a first month's run on a pandas frame, without a workspace."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import pandas as pd
from pydantic import ConfigDict
from threadpoolctl import threadpool_limits

from casecast.errors import UsageError
from casecast.frames import Forecasts
from casecast.stages.workers import map_jobs, processes_for, threads_given_back
from casecast.toml_files import validated
from etl.errors import SourceError
from etl.files.source import FileSource
from etl.load.frame import FrameReading, read_frame
from etl.vocabulary import kind_of
from forecasting.data.interpretation import Interpretation, Renames, Retired, TotalSettings
from forecasting.data.names import NamingError, listed
from forecasting.data.run_days import Timetable
from forecasting.engine import engine
from forecasting.engine.engine import Workshop
from forecasting.engine.fits import Fit, failure_notes
from forecasting.engine.tasks import Task, run_job
from forecasting.review.evidence import CaseSource, MonthEvidence
from forecasting.review.review import find_doubts
from forecasting.settings import ForecastSections

SOURCE = "The frame"  # as messages call it


class FrameSettings(ForecastSections):
    """The sections of casecast.toml that have a say in a forecast."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    rename: Renames = Renames()
    retired: Retired = Retired()
    totals: tuple[TotalSettings, ...] = ()


def forecast(
    frame: pd.DataFrame | pd.Series,
    horizon: int = 12,
    *,
    drivers: str | Sequence[str] | None = None,
    parents: str | Sequence[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    accept: bool = False,
    **reading: Any,
) -> Forecasts:
    """Forecast each series of the frame from its newest month, as `casecast init` and `run` would.

    frame:    the columns `region`, `disease`, `month` and `cases`, or any layout that a file may have.
    horizon:  how many months ahead, up to 36.
    drivers:  the columns of outside variables. By default, those with a known name, such as `rainfall`.
    parents:  the columns of the places that hold each region, the nearest first.
    settings: sections of casecast.toml, such as `{"totals": [{"region": "All", "sum_of": "all"}]}`.
    accept:   forecast from a month that the command would hold as doubtful.
    reading:  further settings of a source, such as `absent="zero"` or `columns={"cases": "n"}`.

    Raises ValueError if the frame or a setting cannot be used.
    """
    if not isinstance(frame, pd.DataFrame | pd.Series):
        raise TypeError(f"casecast.forecast takes a pandas DataFrame, not {type(frame).__name__}.")
    try:
        chosen, source = _settings(settings or {}, horizon), _source(drivers, parents, reading)
    except UsageError as error:
        raise ValueError(str(error)) from None
    archive, notes = _read(pd.DataFrame(frame), source, chosen)
    snapshot = archive.latest(archive.newest_month())
    if unknown := chosen.unknown_names(snapshot.hierarchy):
        names = listed(f"{role} {name!r}" for role, name in unknown)
        raise ValueError(f"settings: the frame has no {names}.")
    evidence = MonthEvidence(snapshot, sources={SOURCE: CaseSource(source.lag)}, retired=chosen.retired)
    doubts = [doubt.seen for doubt in find_doubts(evidence)]
    if doubts and not accept:
        remedy = "Correct the frame, leave that month out, or pass accept=True."
        raise ValueError(" ".join([f"{snapshot.month} is in doubt.", *doubts, remedy]))
    with threadpool_limits(1):  # as in the command, so that the sums are the same
        result = engine.forecast(snapshot, chosen, _Quietly(chosen.forecast.workers))
    failures = list(failure_notes({fit.key: fit.message for fit in result.failures}))
    made = Forecasts(snapshot, result, (*failures, *notes, *doubts))
    if len(made.skipped) == len(snapshot.panel.series):
        why = " ".join(failures) or made.skipped["message"][0]
        raise ValueError(f"No series could be forecast from {snapshot.month}. {why}")
    for failure in failures:  # there is no view `model_fits` to find them in
        warnings.warn(failure, RuntimeWarning, stacklevel=2)
    return made


def _settings(given: Mapping[str, Any], horizon: int) -> FrameSettings:
    options = given.get("forecast", {})
    if idle := sorted(set(options) - {"models", "by_disease", "workers"}):
        raise UsageError(
            f"settings: forecast takes only models, by_disease and workers here, not {listed(idle)}."
        )
    return validated({**given, "forecast": {**options, "horizon": horizon}}, FrameSettings, "settings")


def _source(
    drivers: str | Sequence[str] | None, parents: str | Sequence[str] | None, reading: dict[str, Any]
) -> FileSource:
    given = {"decimal": ".", **reading, "name": SOURCE, "kind": "cases", "path": SOURCE}
    if drivers is not None:
        given["drivers"] = {
            name: kind_of(name) for name in ([drivers] if isinstance(drivers, str) else drivers)
        }
    if parents is not None:
        given["columns"] = {**reading.get("columns", {}), "parents": parents if len(parents) else ""}
    return validated(given, FileSource, "casecast.forecast")


def _read(frame: pd.DataFrame, source: FileSource, chosen: FrameSettings) -> FrameReading:
    if frame.empty:
        raise ValueError(f"{SOURCE} is empty.")
    interpretation = Interpretation(rename=chosen.rename, retired=chosen.retired, totals=chosen.totals)
    timetable = Timetable(lags={SOURCE: source.lag}, disruptions=chosen.disruptions)
    try:
        return read_frame(frame, source, interpretation, timetable)
    except (SourceError, NamingError) as error:
        refusal = ValueError(str(error))
        refusal.add_note(
            'Line 2 is the first row. A setting is a keyword here, as in columns={"cases": "n"}.'
        )
        raise refusal from None


@dataclass(frozen=True)
class _Quietly(Workshop):
    workers: int | None

    def fit(self, jobs: Sequence[Sequence[Task]], fits: int) -> Iterator[list[Fit]]:
        with threads_given_back() if processes_for(len(jobs), self.workers) == 1 else nullcontext():
            yield from map_jobs(run_job, jobs, self.workers)
