"""Sets the engine to work for a run: with the store as its cache, on every core, and showing its progress."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from casecast.console import warn
from casecast.progress import progress, sized_progress
from casecast.runs import Run
from casecast.stages.workers import map_jobs
from casecast.workspace import Workspace
from forecasting.data.snapshot import Snapshot
from forecasting.data.submissions import Matcher
from forecasting.engine.engine import Engine, Made, Workshop
from forecasting.engine.fits import Fit
from forecasting.engine.planning import Submissions
from forecasting.engine.tasks import Task, run_job
from forecasting.settings import ForecastSettings
from warehouse.archive.submissions import read_deadlines, read_submissions
from warehouse.results.fits import StoreCache


def engine_for(run: Run, snapshot: Snapshot) -> Engine:
    settings = run.workspace.settings
    for role, name in settings.unknown_names(snapshot.hierarchy):
        warn(f"The settings name the {role} {name!r}, which is not in the data.")
    cache, workers = StoreCache(run.workspace.store, run.id, snapshot), _Workers(settings.forecast)
    return Engine(
        settings, snapshot, cache, workers, _submissions(run.workspace) if settings.submitted else None
    )


def _submissions(workspace: Workspace) -> Submissions:
    store, archive, settings = workspace.store, workspace.archive(), workspace.settings
    deadlines = read_deadlines(store, archive)
    matchers = {source.name: Matcher(archive, source.rename) for source in settings.sources}
    return lambda source, origin: read_submissions(
        store, source, origin, deadlines, matchers[source], settings.forecast.horizon
    )


@dataclass(frozen=True)
class _Workers(Workshop):
    options: ForecastSettings

    def fit(self, jobs: Sequence[Sequence[Task]], fits: int) -> Iterable[list[Fit]]:
        results = map_jobs(run_job, jobs, self.options.workers, self.options.dask_scheduler)
        return sized_progress(((made, len(made)) for made in results), "Fitting models", fits)

    def combine(self, made: Iterable[Made], origins: int) -> Iterable[Made]:
        return progress(made, "Combining forecasts", origins)
