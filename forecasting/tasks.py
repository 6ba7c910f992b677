"""Units of work for any worker. Each cuts the data before a model sees it, and contains its failures."""

import json
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace

import pandas as pd
from pydantic_core import to_json

from forecasting.fits import Fit
from forecasting.history import History
from forecasting.models.base import Details, LocalModel, NotApplicableError, PooledModel, Prediction
from forecasting.panel import Panel, Series, cut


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
            december = History.at(known, search_month(origin))
            searched = december if december and len(december) >= self.model.minimum_months else history
            key = searched.panel.fingerprint()
            if key not in choices:
                # Through JSON, so that a fresh choice and a stored one are the same.
                choice = self.model.search(searched)
                choices[key] = json.loads(to_json(choice, fallback=lambda array: array.tolist()))
            fit = replace(fit, choice_key=key, choice=choices[key])
            prediction = self.model.predict(history, fit.months_late + self.horizon, fit.choice)
        except Exception as error:
            return fit.finish(error, self.horizon)
        return fit.finish(prediction, self.horizon)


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
        results: list[Prediction | Exception]
        try:
            results = list(self.model.predict(known, int(known.months_late.max()) + self.horizon))
        except Exception as error:
            results = [error] * len(known.series)
        return [
            Fit.begin(self.name, known, row).finish(result, self.horizon)
            for row, result in enumerate(results)
            if known.series[row] in self.wanted
        ]


Task = LocalTask | PooledTask


def run_task(task: Task) -> list[Fit]:
    # Optimisers warn freely. What matters is caught as a failure or kept in the diagnostics.
    with warnings.catch_warnings(record=True):
        return task.run()
