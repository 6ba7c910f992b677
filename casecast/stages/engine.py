"""Sets the engine to work for a run: with the store as its cache, on every core, and showing its progress."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from math import inf

from threadpoolctl import threadpool_limits

from casecast.console import warn
from casecast.process import give_back_memory
from casecast.progress import progress, sized_progress
from casecast.runs import Run
from casecast.stages.workers import Pool, map_jobs, processes_for, start_pool
from casecast.workspace import Workspace
from forecasting.data.snapshot import Snapshot
from forecasting.data.submissions import Matcher
from forecasting.engine.engine import MOST_FITS_UNSAVED, Engine, Made, Workshop
from forecasting.engine.fits import Fit
from forecasting.engine.planning import Submissions
from forecasting.engine.tasks import Task, run_job, run_task
from forecasting.settings import ForecastSettings
from warehouse.archive.submissions import read_deadlines, read_submissions
from warehouse.results import issues
from warehouse.results.fits import StoreCache


@contextmanager
def standing_by(workspace: Workspace) -> Iterator[Pool | None]:
    """Workers that import the models' libraries while this process loads and reviews the month."""
    options, catalogue = workspace.settings.forecast, workspace.settings.catalogue
    slow = [catalogue[name] for name in options.members("") if not catalogue[name].is_quick]
    if not slow or options.dask_scheduler or (cores := processes_for(inf, options.workers)) == 1:
        yield None
        return
    # A later month has one slow task, and a first run one for each past origin.
    size = 1 if issues.months(workspace.store) else cores
    with start_pool(size, [model.prepare for model in slow]) as pool:
        yield pool


def engine_for(run: Run, snapshot: Snapshot, pool: Pool | None = None) -> Engine:
    settings = run.workspace.settings
    for role, name in settings.unknown_names(snapshot.hierarchy):
        warn(f"The settings name the {role} {name!r}, which is not in the data.")
    cache, workers = StoreCache(run.workspace.store, run.id, snapshot), _Workers(settings.forecast, pool)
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
    pool: Pool | None
    chores: list[Callable[[], object]] = field(default_factory=list)

    def fit(self, jobs: Sequence[Sequence[Task]], fits: int) -> Iterable[list[Fit]]:
        slow = sum(not task.model.is_quick for job in jobs for task in job)
        if slow > 1 and fits > MOST_FITS_UNSAVED:  # a large first run has no memory to spare for chores
            give_back_memory()
        elif self.pool:
            self.pool.chores.extend(self.chores)
        if self.pool and len(jobs) == 1:
            results = _side_by_side(jobs[0], self.pool)
        else:
            results = map_jobs(run_job, jobs, self.options.workers, self.options.dask_scheduler, self.pool)
        return sized_progress(((made, len(made)) for made in results), "Fitting models", fits)

    def combine(self, made: Iterable[Made], origins: int) -> Iterable[Made]:
        return progress(made, "Combining forecasts", origins)

    def when_idle(self, chore: Callable[[], object]) -> None:
        self.chores.append(chore)


def _side_by_side(tasks: Sequence[Task], pool: Pool) -> Iterator[list[Fit]]:
    """The slow task goes to a worker. This process does the quick ones, and then its chores."""
    slow = {at: pool.submit(run_task, task) for at, task in enumerate(tasks) if not task.model.is_quick}
    with threadpool_limits(1):
        quick = {at: run_task(task) for at, task in enumerate(tasks) if at not in slow}
    pool.do_chores()
    made = quick | {at: future.result() for at, future in slow.items()}
    pool.close()
    yield [fit for at in sorted(made) for fit in made[at]]
