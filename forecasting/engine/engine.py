"""Makes a snapshot's forecasts, paths and contributions. It needs no store, and reuses what a cache has."""

import time
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np
import pandas as pd

from forecasting.data.panel import Panel, Series, cut
from forecasting.data.snapshot import Snapshot
from forecasting.engine.cache import Cache, MemoryCache, Stamp, StoredFits
from forecasting.engine.fits import Fit, FitKey
from forecasting.engine.origins import evidence_origins
from forecasting.engine.planning import Planner, Submissions, is_due, learnt_from
from forecasting.engine.tasks import Task, as_jobs, run_job, search_month
from forecasting.ensemble.combine import combine
from forecasting.ensemble.members import Evidence, MemberForecast, gather_evidence, line_up, out_of_scale
from forecasting.models.base import ENSEMBLE
from forecasting.nowcast.update import updated
from forecasting.paths.dependence import Dependence
from forecasting.paths.drawing import Paths
from forecasting.paths.estimation import estimate_dependence
from forecasting.paths.joint import join
from forecasting.settings import ForecastSections

# A killed run loses at most this much finished work.
SAVE_EVERY_SECONDS = 10
MOST_FITS_UNSAVED = 10_000  # which bounds the memory

Made = TypeVar("Made")


@dataclass(frozen=True)
class Forecast:
    fits: dict[Series, Fit]  # the ensemble's, with their quantiles and contributions
    paths: Paths | None  # None if no series could be forecast
    failures: list[Fit]  # the members' from the month


def forecast(snapshot: Snapshot, settings: ForecastSections, workshop: "Workshop | None" = None) -> Forecast:
    """The ensemble's forecast from the snapshot's month, made in memory."""
    engine = Engine(settings, snapshot, cache := MemoryCache(), workshop)
    engine.compute([snapshot.month], only=[ENSEMBLE])
    fits = [fit for fit, _ in cache.fits if fit.origin == snapshot.month]
    failures = [fit for fit in fits if fit.status == "failed" and fit.model != ENSEMBLE]
    return Forecast({fit.series: fit for fit in fits if fit.model == ENSEMBLE}, engine.paths, failures)


class Workshop:
    """How the work is done. The command spreads it over processes, and shows its progress."""

    def fit(self, jobs: Sequence[Sequence[Task]], fits: int) -> Iterable[list[Fit]]:
        return map(run_job, jobs)

    def combine(self, made: Iterable[Made], origins: int) -> Iterable[Made]:
        return made

    def when_idle(self, chore: Callable[[], object]) -> None:
        """Offer work that only saves time later, to be done if this process has to wait for others."""


class Engine:
    def __init__(
        self,
        settings: ForecastSections,
        snapshot: Snapshot,
        cache: Cache,
        workshop: Workshop | None = None,
        submissions: Submissions | None = None,
    ) -> None:
        self.planner = Planner(settings, snapshot, submissions)
        self.cache, self.workshop = cache, workshop or Workshop()
        self.paths: Paths | None = None  # of the snapshot's month, once its ensemble has been made
        self._lined_up: dict[Hashable, np.ndarray] = {}
        self.left_out: set[FitKey] = set()  # others' forecasts that were out of scale for their ensemble

    def compute(
        self,
        origins: Collection[pd.Period],
        refreshed: Collection[pd.Period] = (),
        only: Collection[str] = (),
    ) -> int:
        """Keep these origins' fits and all that they need in the cache, and return how many were new.

        The fits are those that the settings ask for, or else those of the models in `only`.
        """
        options, combined = self.planner.options, not only or ENSEMBLE in only
        evidence = {
            one for origin in origins if combined for one in evidence_origins(origin, options.horizon)
        }

        def models_of(origin: pd.Period) -> Callable[[str], Collection[str]]:
            def names(disease: str) -> Collection[str]:
                own = (only or options.fitted(disease)) if origin in origins else ()
                return {*own, *(options.members(disease) if combined else ())} - {ENSEMBLE}

            return names

        stored = self.cache.latest(needed := sorted({*origins, *evidence}))
        due = [
            key
            for one in needed
            for key in self.planner.due(one, models_of(one), stored, refreshed=one in refreshed)
        ]
        if combined and {key.origin for key in due} == {max(origins)}:
            self.workshop.when_idle(partial(self._read_ahead, max(origins), stored))
        new = self._fit_models(due, stored) if due else 0
        stored |= self.cache.latest({key.origin for key in due}) if due else {}
        if combined:
            new += self._combine_all(sorted(origins), stored, refreshed)
        return new

    def issued(self, keys: Collection[FitKey]) -> bool:
        """Whether the snapshot's fits were issued just as today's code and settings would make them."""
        planner, origin = self.planner, self.planner.snapshot.month
        stored = self.cache.latest([origin])
        due = planner.due(origin, planner.options.fitted, stored, refreshed=False)
        return not due and all(stored[key].issued or planner.came_late(key) for key in keys)

    def _fit_models(self, due: list[FitKey], stored: StoredFits) -> int:
        tasks = self.planner.tasks(due, self.cache.choices(search_month(min(key.origin for key in due))))
        batches = _batches(self.workshop.fit(as_jobs(tasks), len(due)))
        return sum(
            self._save([(fit, self.planner.stamp(fit.key)) for fit in made], stored) for made in batches
        )

    def _combine_all(
        self, origins: list[pd.Period], stored: StoredFits, refreshed: Collection[pd.Period]
    ) -> int:
        wanted = [
            origin
            for origin in origins
            if origin in refreshed or self.planner.due(origin, lambda _: [ENSEMBLE], stored, refreshed=False)
        ]
        combined = (self._combine(origin, stored, refreshed=origin in refreshed) for origin in wanted)
        made = self.workshop.combine(combined, len(wanted)) if wanted else ()
        return sum(self._save(batch, stored) for batch in _batches(made))

    def _combine(self, origin: pd.Period, stored: StoredFits, *, refreshed: bool) -> list[tuple[Fit, Stamp]]:
        """Those of the origin's ensembles that are due."""
        planner = self.planner
        members = planner.members(origin, evidence_origins(origin, planner.options.horizon), stored)
        stamps = planner.ensemble_stamps(origin, (fit.id for fit in members.values() if fit.status == "ok"))
        if not (due := {key: one for key, one in stamps.items() if is_due(stored.get(key), one, refreshed)}):
            return []
        snapshot = planner.at(origin)
        fits, dependence = self._blend(cut(learnt_from(snapshot), origin), members)
        fits, paths = join(updated(fits, snapshot), snapshot, dependence, planner.settings.seasons)
        if origin == planner.snapshot.month and len(due) == len(fits):
            self.paths = paths
        return [(fit, due[fit.key]) for fit in fits if fit.key in due]

    def _blend(self, known: Panel, members: StoredFits) -> tuple[list[Fit], dict[str, Dependence]]:
        """Each series' forecast on its own, and by disease how past errors have gone together."""
        origin = known.origin
        own = {key: fit for key, fit in members.items() if key.origin == origin}
        made = {key: fit.id for key, fit in own.items() if fit.status == "ok"}
        failed = {key.series for key, fit in own.items() if fit.status == "failed"}
        with self.cache.kept_open():
            evidence, forecasts = self._evidence(known, members), self._forecasts(made, origin)
        fits = combine(known, forecasts, evidence, failed, self.planner.settings.catalogue)
        return fits, estimate_dependence(known, evidence) if made else {}

    def _evidence(self, known: Panel, members: StoredFits) -> Evidence:
        """An origin's is read once, since most of it serves the next origin too."""
        made: dict[pd.Period, dict[FitKey, int]] = defaultdict(dict)
        for key, fit in members.items():
            if fit.status == "ok":
                made[key.origin][key] = fit.id
        names, horizon = (
            sorted({key.model for ids in made.values() for key in ids}),
            self.planner.options.horizon,
        )
        earlier, self._lined_up = self._lined_up, {}

        def lined_up(past: pd.Period) -> np.ndarray:
            key = known.series, *names, *made[past].values()
            if (found := earlier.get(key)) is None:
                # In single precision, since a nation's runs to hundreds of megabytes.
                found = line_up(known.series, names, horizon, self._forecasts(made[past], None)).astype("f4")
            return self._lined_up.setdefault(key, found)

        return gather_evidence(known, names, horizon, lined_up)

    def _read_ahead(self, origin: pd.Period, stored: StoredFits) -> None:
        members = self.planner.members(origin, evidence_origins(origin, self.planner.options.horizon), stored)
        with self.cache.kept_open():
            self._evidence(cut(learnt_from(self.planner.at(origin)), origin), members)

    def _forecasts(self, ids: dict[FitKey, int], combined: pd.Period | None) -> dict[FitKey, MemberForecast]:
        """From one origin, which is the one that is `combined` unless they are only evidence."""
        submitted = {key: found for key in ids if (found := self.planner.submission(key))}
        ours = self.cache.forecasts({key: ids[key] for key in ids if key not in submitted}, combined)
        theirs = {key: MemberForecast(found.quantiles, {}) for key, found in submitted.items()}
        if not (combined and theirs):  # evidence counts whatever its scale, against its source
            return ours | theirs
        # Someone else's may lack horizons, so it counts only beside one of our own.
        covered = {key.series for key in ours}
        theirs = {key: one for key, one in theirs.items() if key.series in covered}
        self.left_out |= (left_out := out_of_scale(theirs, ours))
        return ours | {key: one for key, one in theirs.items() if key not in left_out}

    def _save(self, made: list[tuple[Fit, Stamp]], stored: StoredFits) -> int:
        made = [pair for pair in made if not _repeats_failure(*pair, stored)]
        self.cache.save(made, self.planner.identities.descriptions)
        return len(made)


def _repeats_failure(fit: Fit, stamp: Stamp, stored: StoredFits) -> bool:
    old = stored.get(fit.key)
    return old is not None and (old.stamp, old.status, old.message) == (stamp, "failed", fit.message)


def _batches(results: Iterable[list[Made]]) -> Iterator[list[Made]]:
    batch: list[Made] = []
    deadline = time.monotonic() + SAVE_EVERY_SECONDS
    for made in results:
        batch += made
        if time.monotonic() > deadline or len(batch) > MOST_FITS_UNSAVED:
            yield batch
            batch, deadline = [], time.monotonic() + SAVE_EVERY_SECONDS
    yield batch
