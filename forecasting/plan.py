"""Turns the fits that are wanted into tasks."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import pandas as pd

from forecasting.models.base import Details, LocalModel, Model, PooledModel
from forecasting.panel import Panel, Series
from forecasting.tasks import LocalTask, PooledTask, Task, search_month


class FitKey(NamedTuple):
    model: str
    origin: pd.Period
    series: Series


def plan_tasks(
    panel: Panel,
    wanted: Iterable[FitKey],
    models: Mapping[str, Model],
    horizon: int,
    choices: Mapping[tuple[str, Series], Mapping[str, Details]],
) -> list[Task]:
    """A task per origin for a pooled model, and per series and search for a local one; long ones first."""
    grouped: dict[tuple[str, pd.Period, Series | None], list[FitKey]] = defaultdict(list)
    for key in sorted(wanted, key=lambda key: (key.origin.ordinal, key.model, key.series)):
        if isinstance(models[key.model], PooledModel):
            grouped[key.model, key.origin, None].append(key)
        else:
            grouped[key.model, search_month(key.origin), key.series].append(key)
    alone = {series: panel.select([row]) for row, series in enumerate(panel.series)}
    tasks: list[Task] = []
    for (name, origin, series), keys in grouped.items():
        model = models[name]
        if isinstance(model, PooledModel):
            tasks.append(PooledTask(name, model, panel, origin, horizon, frozenset(k.series for k in keys)))
        elif isinstance(model, LocalModel) and series:
            origins = tuple(key.origin for key in keys)
            tasks.append(
                LocalTask(name, model, alone[series], origins, horizon, choices.get((name, series), {}))
            )
    return sorted(tasks, key=lambda task: isinstance(task, LocalTask))
