"""Forecasts that someone else has made: which series they are of, and whether they came in time."""

import hashlib
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from forecasting.data.archive import Archive
from forecasting.data.names import Names, as_text
from forecasting.data.panel import Series
from forecasting.quantiles import LEVELS

LONGEST_TARGET = 30  # characters, in the hubverse's schema


class Submission(NamedTuple):
    """One series' forecast from one origin."""

    quantiles: np.ndarray  # horizon by level, in cases; NaN at a horizon that it leaves out
    in_time: bool  # it was loaded by the origin's run day


def hub_target(disease: str) -> str:
    """The disease's name in a hub. A digest keeps long names apart, and the same in every export."""
    if len(text := as_text(disease)) <= LONGEST_TARGET:
        return text
    digest = hashlib.md5(disease.encode(), usedforsecurity=False).hexdigest()[:6]
    return f"{text[: LONGEST_TARGET - 7]}_{digest}"


@dataclass(frozen=True)
class Deadlines:
    """Which loads came by each origin's run day."""

    archive: Archive
    first_issues: Mapping[pd.Period, int]  # the load behind each month's version 1

    def last_load(self, origin: pd.Period) -> int | None:
        """None while the month has yet to be issued. A correction does not move the deadline."""
        if origin in self.first_issues:
            return self.first_issues[origin]
        if self._is_to_come(origin):
            return None
        loads, timetable = self.archive.loads, self.archive.timetable
        days = pd.to_datetime(loads["loaded_at"], utc=True).dt.tz_convert(timetable.timezone).dt.date
        return int(loads["load_id"][days <= timetable.run_day(origin)].to_numpy().max(initial=0))

    def has_passed(self, origin: pd.Period, today: date) -> bool:
        if origin in self.first_issues:
            return True
        return not self._is_to_come(origin) and today > self.archive.timetable.run_day(origin)

    def _is_to_come(self, origin: pd.Period) -> bool:
        """The newest month is issued when it is ready, which may be after the day in the schedule."""
        issued_later = any(month > origin for month in self.first_issues)
        return not issued_later and (self._newest is None or origin >= self._newest)

    @cached_property
    def _newest(self) -> pd.Period | None:
        return self.archive.newest_month() if self.archive.naming.series else None


@dataclass(frozen=True)
class Matcher:
    """From a file's locations and targets to the archive's regions and diseases."""

    archive: Archive
    renamed: Mapping[str, str] = field(default_factory=dict)  # targets, by the source's settings

    def regions(self, locations: Collection[str]) -> dict[str, str]:
        hierarchy = self.archive.counts.hierarchy
        found = self.archive.naming.regions(locations, hierarchy)
        return _one_to_one({one: region for one, region in found.items() if region in hierarchy.places})

    def diseases(self, targets: Collection[str]) -> dict[str, str]:
        hierarchy, given = self.archive.counts.hierarchy, Names(dict.fromkeys(targets, ()))
        renamed = given.keyed({**self.archive.interpretation.rename.diseases, **self.renamed})
        shortened = {hub_target(disease): disease for disease in hierarchy.diseases}
        found = {
            one: hierarchy.names("disease").find(renamed.get(one) or shortened.get(one, one))
            for one in targets
        }
        return _one_to_one({one: diseases[0] for one, diseases in found.items() if len(diseases) == 1})

    def by_series(self, rows: pd.DataFrame, horizon: int) -> dict[Series, np.ndarray]:
        """From one origin's `location`, `target`, `horizon` and `quantiles`."""
        regions = rows["location"].map(self.regions(set(rows["location"])))
        diseases = rows["target"].map(self.diseases(set(rows["target"])))
        used = regions.notna() & diseases.notna() & (rows["horizon"] <= horizon)
        forecasts: dict[Series, np.ndarray] = {}
        columns = regions, diseases, rows["horizon"], rows["quantiles"]
        for region, disease, step, quantiles in zip(*(one[used].tolist() for one in columns), strict=True):
            if (series := Series(region, disease)) not in forecasts:
                forecasts[series] = np.full((horizon, len(LEVELS)), np.nan)
            forecasts[series][step - 1] = quantiles
        return forecasts


def _one_to_one(meant: dict[str, str]) -> dict[str, str]:
    """Where two names mean one series, as after a merge, neither is a forecast of it."""
    uses = Counter(meant.values())
    return {given: name for given, name in meant.items() if uses[name] == 1}
