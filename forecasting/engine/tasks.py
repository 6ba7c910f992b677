"""Units of work for any worker. Each cuts the data before a model sees it, and contains its failures."""

import json
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd
from pydantic_core import to_json

from forecasting.data.history import History
from forecasting.data.panel import Panel, Series, cut
from forecasting.data.submissions import Submission
from forecasting.engine.fits import Fit
from forecasting.models.base import (
    Details,
    LocalModel,
    Model,
    NotApplicableError,
    PooledModel,
    Prediction,
    Submitted,
)

TASKS_PER_BUNDLE = 100
TASKS_WORTH_A_WORKER = 2000  # so many of the baseline's take as long as starting one


def search_month(origin: pd.Period) -> pd.Period:
    """The latest December. A fixed calendar gives the same choices however the origins are batched."""
    return origin - origin.month % 12


@dataclass(frozen=True)
class LocalTask:
    name: str
    model: LocalModel
    panel: Panel  # one series
    origins: tuple[pd.Period, ...]
    horizon: int
    choices: Mapping[str, Details]  # earlier searches, by the fingerprint of the data they saw

    def run(self) -> list[Fit]:
        choices = dict(self.choices)
        return [self._fit(origin, choices) for origin in self.origins]

    def _fit(self, origin: pd.Period, choices: dict[str, Details]) -> Fit:
        known = cut(self.panel, origin)
        fit = Fit.begin(self.name, known, 0)
        try:
            history = History.at(known, origin)
            if history is None or len(history) < self.model.minimum_months:
                have = len(history) if history else 0
                raise NotApplicableError(
                    f"Needs {self.model.minimum_months} months of counts, and has {have}."
                )
            if type(self.model).search is not LocalModel.search:
                fit = self._with_choice(fit, known, history, choices)
            prediction = self.model.predict(history, fit.months_late + self.horizon, fit.choice)
        except (Exception, SystemExit) as error:
            return fit.finish(error, self.horizon)
        return fit.finish(prediction, self.horizon)

    def _with_choice(self, fit: Fit, known: Panel, history: History, choices: dict[str, Details]) -> Fit:
        december = History.at(known, search_month(fit.origin))
        searched = december if december and len(december) >= self.model.minimum_months else history
        key = searched.panel.fingerprint()
        if key not in choices:
            # Through JSON, so that a fresh choice and a stored one are the same.
            choice = self.model.search(searched)
            choices[key] = json.loads(to_json(choice, fallback=lambda array: array.tolist()))
        return replace(fit, choice_key=key, choice=choices[key])


@dataclass(frozen=True)
class PooledTask:
    name: str
    model: PooledModel
    panel: Panel  # every series, since the model learns from all of them
    origin: pd.Period
    horizon: int
    wanted: frozenset[Series]

    def run(self) -> list[Fit]:
        known = cut(self.panel, self.origin)
        results: list[Prediction | BaseException]
        try:
            results = list(self.model.predict(known, int(known.months_late.max()) + self.horizon))
            if len(results) != len(known.series):
                raise ValueError(f"It gave {len(results)} result(s) for {len(known.series)} series.")
        except (Exception, SystemExit) as error:
            results = [error] * len(known.series)
        return [
            Fit.begin(self.name, known, row).finish(result, self.horizon)
            for row, result in enumerate(results)
            if known.series[row] in self.wanted
        ]


@dataclass(frozen=True)
class SubmittedTask:
    """Takes someone else's forecasts as they are, since mending them would change their scores."""

    name: str
    model: Submitted
    panel: Panel
    origin: pd.Period
    forecasts: Mapping[Series, Submission | None]  # of the series that are wanted

    def run(self) -> list[Fit]:
        known = cut(self.panel, self.origin)
        rows = (row for row, series in enumerate(known.series) if series in self.forecasts)
        return [
            replace(fit, status="ok", quantiles=found.quantiles, diagnostics={"came_late": not found.in_time})
            if (found := self.forecasts[fit.series])
            else replace(fit, message="The source has no forecast of this series from this origin.")
            for fit in (Fit.begin(self.name, known, row) for row in rows)
        ]


Task = LocalTask | PooledTask | SubmittedTask


def run_task(task: Task) -> list[Fit]:
    # Optimisers warn freely. What matters is caught as a failure or kept in the diagnostics.
    with warnings.catch_warnings(record=True):
        return task.run()


def fit_once(model: Model, panel: Panel, origin: pd.Period, horizon: int, row: int = 0) -> Fit:
    """One series' fit, made as the engine makes it."""
    task: Task
    if isinstance(model, PooledModel):
        task = PooledTask("model", model, panel, origin, horizon, frozenset([panel.series[row]]))
    else:
        assert isinstance(model, LocalModel)
        task = LocalTask("model", model, panel.select([row]), (origin,), horizon, {})
    (fit,) = run_task(task)
    return fit


def as_jobs(tasks: Sequence[Task]) -> list[list[Task]]:
    """One task a job. Quick ones join the only slow one; otherwise those of single series go in bundles."""
    if sum(not task.model.is_quick for task in tasks) <= 1 and len(tasks) <= TASKS_WORTH_A_WORKER:
        return [list(tasks)]
    jobs, quick = list[list[Task]](), list[Task]()
    for task in tasks:
        if task.model.is_quick and isinstance(task, LocalTask):
            quick.append(task)
        else:
            jobs.append([task])
    return jobs + [
        quick[first : first + TASKS_PER_BUNDLE] for first in range(0, len(quick), TASKS_PER_BUNDLE)
    ]


def run_job(tasks: Sequence[Task]) -> list[Fit]:
    return [fit for task in tasks for fit in run_task(task)]
