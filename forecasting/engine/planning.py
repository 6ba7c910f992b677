"""Which fits an origin needs, which of them the cache lacks, and the tasks that make those."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from forecasting.data.panel import Panel, Series, cut
from forecasting.data.snapshot import Snapshot
from forecasting.data.submissions import Submission
from forecasting.engine.cache import Stamp, StoredChoice, StoredFit, StoredFits
from forecasting.engine.fits import FitKey
from forecasting.engine.identity import FitIdentity, Identities, digest
from forecasting.engine.tasks import LocalTask, PooledTask, SubmittedTask, Task, search_month
from forecasting.models.base import ENSEMBLE, Details, LocalModel, PooledModel, Submitted
from forecasting.settings import ForecastSections

ModelsOf = Callable[[str], Collection[str]]  # by disease
Submissions = Callable[[str, pd.Period], Mapping[Series, Submission]]  # by source and origin


class _Origin(NamedTuple):
    series: tuple[Series, ...]
    panel_key: str


class Planner:
    """A fit is reused only under its own identity. At `refreshed` origins its data must match too."""

    def __init__(
        self, settings: ForecastSections, snapshot: Snapshot, submissions: Submissions | None = None
    ) -> None:
        self.settings, self.snapshot = settings.for_names(snapshot.hierarchy), snapshot
        self.options, self.identities = self.settings.forecast, Identities(self.settings, snapshot)
        self._submitted = settings.submitted
        self._submissions = cache(submissions or (lambda source, origin: {}))
        self._origin = cache(lambda origin: self._look_at(self._reported(origin), origin))
        self._presumed = cache(lambda origin: self._look_at(snapshot.panel, origin))
        self._data_key = cache(lambda origin: cut(learnt_from(self.at(origin)), origin).fingerprint())

    def at(self, origin: pd.Period) -> Snapshot:
        """The planner's own snapshot, or an earlier one."""
        assert self.snapshot.past
        return self.snapshot if origin == self.snapshot.month else self.snapshot.past.snapshot(origin)

    def selected(self, origin: pd.Period, only: Collection[str] = ()) -> list[FitKey]:
        """The fits that the settings ask for at an origin, or else those of the models in `only`."""
        return _keys(origin, self._origin(origin).series, (lambda _: only) if only else self.options.fitted)

    def due(
        self, origin: pd.Period, models_of: ModelsOf, stored: StoredFits, *, refreshed: bool
    ) -> list[FitKey]:
        def lacking(known: _Origin) -> list[FitKey]:
            keys = _keys(origin, known.series, models_of)
            return [
                key for key in keys if is_due(stored.get(key), self._stamp(key, known, refreshed), refreshed)
            ]

        # Most origins are done, which the newest snapshot shows without the cost of making theirs.
        return lacking(self._origin(origin)) if refreshed or lacking(self._presumed(origin)) else []

    def submission(self, key: FitKey) -> Submission | None:
        if key.model not in self._submitted:
            return None
        return self._submissions(key.model, key.origin).get(key.series)

    def came_late(self, key: FitKey) -> bool:
        """Such a forecast is scored, but it is never issued and has no say in an ensemble."""
        return (found := self.submission(key)) is not None and not found.in_time

    def stamp(self, key: FitKey) -> Stamp:
        return self._stamp(key, self._origin(key.origin), with_data=True)

    def tasks(self, due: Iterable[FitKey], choices: Iterable[StoredChoice]) -> list[Task]:
        """A task per origin for a pooled model, then one per series for a local one, and per year if slow."""
        models, horizon = self.settings.catalogue, self.options.horizon
        newest = learnt_from(self.snapshot)
        # Origins whose counts have not changed since share one panel, and so one task and one search.
        shares = cache(lambda origin: cut(newest, origin).fingerprint() == self._data_key(origin))
        panels = cache(lambda origin: learnt_from(self.at(origin)) if origin else newest)
        rows = cache(lambda origin: {one: row for row, one in enumerate(panels(origin).series)})
        grouped: dict[tuple[str, pd.Period | None, pd.Period | None, Series | None], list[FitKey]]
        grouped = defaultdict(list)
        for key in sorted(due, key=lambda key: (key.origin.ordinal, key.model, key.series)):
            own = None if shares(key.origin) else key.origin
            if not isinstance(models[key.model], LocalModel):
                grouped[key.model, own, key.origin, None].append(key)
            else:
                year = None if models[key.model].is_quick else search_month(key.origin)
                grouped[key.model, own, year, key.series].append(key)
        chosen: dict[tuple[str, Series, FitIdentity], dict[str, Details]] = defaultdict(dict)
        for one in choices:
            chosen[one.model, one.series, one.identity][one.key] = one.choice
        tasks: list[Task] = []
        for (name, own, origin, series), keys in grouped.items():
            model, panel = models[name], panels(own)
            if isinstance(model, PooledModel):
                tasks.append(
                    PooledTask(name, model, panel, origin, horizon, frozenset(k.series for k in keys))
                )
            elif isinstance(model, Submitted):
                forecasts = {key.series: self.submission(key) for key in keys}
                tasks.append(SubmittedTask(name, model, panel, origin, forecasts))
            elif isinstance(model, LocalModel) and series:
                searches = chosen[name, series, self.stamp(keys[0]).identity]
                alone = (panel if model.uses_drivers else replace(panel, drivers=())).select(
                    [rows(own)[series]]
                )
                tasks.append(
                    LocalTask(name, model, alone, tuple(key.origin for key in keys), horizon, searches)
                )
        return sorted(tasks, key=lambda task: isinstance(task, LocalTask))

    def members(
        self, origin: pd.Period, at: Iterable[pd.Period], stored: StoredFits
    ) -> dict[FitKey, StoredFit]:
        """The fits of the origin's series and their members, from it and from these earlier origins."""
        series = self._origin(origin).series
        keys = (key for one in (*at, origin) for key in _keys(one, series, self.options.members))
        found = ((key, fit) for key in keys if (fit := stored.get(key)))
        return {key: fit for key, fit in found if self._is_current(key, fit) and not self.came_late(key)}

    def ensemble_stamps(self, origin: pd.Period, ingredients: Iterable[int]) -> dict[FitKey, Stamp]:
        """A member that was fitted again changes the ensemble as new data would."""
        snapshot = self.at(origin)
        totals = [(total.name, sorted(total.parts)) for total in snapshot.hierarchy.totals]
        data_key = digest([self._data_key(origin), _news_key(snapshot), sorted(ingredients), totals])
        return {key: self.stamp(key)._replace(data_key=data_key) for key in self.selected(origin, [ENSEMBLE])}

    def _is_current(self, key: FitKey, fit: StoredFit) -> bool:
        views = self._presumed, self._origin
        return any(fit.stamp.identity == self._stamp(key, view(key.origin), False).identity for view in views)

    def _stamp(self, key: FitKey, known: _Origin, with_data: bool) -> Stamp:
        """Without the data's key, the origin needs no nowcast."""
        identity = self.identities.of(key.model, key.series, known.panel_key)
        if found := self.submission(key):
            content = found.quantiles.tobytes() + bytes([found.in_time])
            identity = identity._replace(revision=hashlib.sha256(content).hexdigest()[:16])
        return Stamp(identity, self._data_key(key.origin) if with_data else "")

    def _reported(self, origin: pd.Period) -> Panel:
        assert self.snapshot.past
        own = origin == self.snapshot.month or origin < self.snapshot.panel.months[0]
        return (self.snapshot if own else self.snapshot.past.reported(origin)).panel

    def _look_at(self, panel: Panel, origin: pd.Period) -> _Origin:
        known = cut(replace(panel, drivers=()), origin)
        return _Origin(known.series, self.identities.panel_key(known))


def learnt_from(snapshot: Snapshot) -> Panel:
    """What the models see: the counts with the reports that are still expected, in today's parents."""
    return snapshot.redrawn().panel.completed()


def is_due(stored: StoredFit | None, stamp: Stamp, refreshed: bool) -> bool:
    """A failure is tried again, since its cause may have been mended."""
    if stored is None or stored.status == "failed":
        return True
    return stored.stamp != stamp if refreshed else stored.stamp.identity != stamp.identity


def _keys(origin: pd.Period, series: Iterable[Series], models_of: ModelsOf) -> list[FitKey]:
    models = cache(models_of)
    return [FitKey(name, origin, one) for one in series for name in models(one.disease)]


def _news_key(snapshot: Snapshot) -> str:
    """Changes with anything beyond the counts that updates or scores a forecast."""
    digest = hashlib.sha256(np.flatnonzero(snapshot.panel.unsettled).tobytes())
    if snapshot.nowcast and snapshot.nowcast.adjusted.any():
        digest.update(snapshot.nowcast.key.encode())
    for weeks in snapshot.weeks:
        for array in weeks.counts, weeks.shares.round(4), np.append(weeks.rows, weeks.last_day):
            digest.update(np.nan_to_num(array, nan=-1).tobytes())
    return digest.hexdigest()[:16]
