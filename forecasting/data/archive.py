"""All that had been loaded at one time, and the snapshots that follow from it. Nothing here does I/O."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
import pandas as pd

from forecasting.data.counts import Counts, count
from forecasting.data.hierarchy import TOTALS_SOURCE, Total
from forecasting.data.interpretation import Interpretation, Retired
from forecasting.data.months import months_of
from forecasting.data.naming import Naming
from forecasting.data.panel import Driver, Panel, Series, published
from forecasting.data.reports import MONTH, NEVER, Reports, as_loaded, months_spanned
from forecasting.data.run_days import RunDays, Timetable
from forecasting.data.snapshot import Identity, Lineage, Snapshot, newest_month
from forecasting.data.status import outliers
from forecasting.data.surroundings import (
    driver_sources,
    drivers_by_series,
    population_by_region,
    population_grid,
    served_regions,
)
from forecasting.nowcast.nowcaster import Arrivals, with_nowcast
from forecasting.nowcast.vintages import RunDay

Arrays = TypeVar("Arrays", Panel, Snapshot)


def _no_rows(*columns: str) -> Callable[[], pd.DataFrame]:
    return lambda: pd.DataFrame(columns=columns)


class _Counted(NamedTuple):
    snapshot: Snapshot  # without drivers or a nowcast
    members: tuple[tuple[int, ...], ...]
    ends: np.ndarray


@dataclass(frozen=True)
class Archive:
    """Frames have the columns of the store's tables, and the names that the sources use."""

    versions: pd.DataFrame  # of the reports, in the order of their loads
    interpretation: Interpretation = field(default_factory=Interpretation)
    timetable: Timetable = field(default_factory=Timetable)
    load: int = 0  # the last
    loads: pd.DataFrame = field(default_factory=_no_rows("source", "load_id", "last_month", "loaded_at"))
    issued: Mapping[pd.Period, int] = field(default_factory=dict)  # the load behind each issued month
    identities: Mapping[Series, Identity] = field(default_factory=dict)
    found_totals: Sequence[Total] | None = None  # in all of it; None if they have not been looked for
    population: pd.DataFrame = field(default_factory=_no_rows("region", "month", "population", "source"))
    drivers: pd.DataFrame = field(default_factory=_no_rows("region", "variable", "month", "value", "source"))
    daily_drivers: pd.DataFrame = field(
        default_factory=_no_rows("region", "variable", "day", "value", "source")
    )

    def snapshot(self, origin: pd.Period, run_day: RunDay | None = None) -> Snapshot:
        """What was known of the origin on a run day, by default its own, and what was then expected."""
        run_day = run_day or self.run_days.of(origin.ordinal)
        if (origin, run_day) not in self._nowcast:
            known, members, ends = self._counted_on(origin, run_day)
            rows, vintages = self.run_days.known(origin, run_day), self.run_days.vintages(origin, run_day)
            finer = rows[((rows["days"] != MONTH) | rows["dated"]) & (rows["day"] < ends[rows["row"]])]
            arrivals = Arrivals(finer, members, ends, self.run_days.sources, vintages, run_day.day)
            self._nowcast[origin, run_day] = with_nowcast(known, arrivals)
        return self._with_drivers(self._nowcast[origin, run_day])

    def reported(self, origin: pd.Period, run_day: RunDay | None = None) -> Snapshot:
        """The same without the nowcast, which takes far longer."""
        return self._with_drivers(
            self._counted_on(origin, run_day or self.run_days.of(origin.ordinal)).snapshot
        )

    def latest(self, origin: pd.Period) -> Snapshot:
        """The snapshot with all that has been loaded, as for an issue today."""
        return self.snapshot(origin, self.run_days.today)

    def newest_month(self) -> pd.Period:
        """The latest that half of the series have reached."""
        known = self.reported(pd.Period(ordinal=self.counts.months[-1], freq="M"), self.run_days.today)
        going = known.where(~known.panel.retired[:, -1]) or known.panel.series
        is_total = pd.Series([one in known.total_series for one in going])
        return newest_month(pd.Series([known.last_month[one] for one in going]), is_total)

    def without_later_reports(self, origin: pd.Period) -> Snapshot:
        """With every revision, but without the reports that are dated after the origin's run day."""
        if not self.reports.current["dated"].any():
            return self.reported(origin, self.run_days.today)
        return self.reported(origin, RunDay(self.run_days.of(origin.ordinal).day, self.run_days.today.load))

    def as_loaded(self, origin: pd.Period, load: int, retired: Retired | None = None) -> Snapshot:
        """The reports of an earlier load under today's names and totals, to show what has changed since.

        Given what was `retired` then, a name that has been retired since keeps its counts. They may have
        gone to the name that it is merged with.
        """
        settings, naming = self.interpretation, self.naming
        if retired and (lasting := settings.retired.shared_with(retired)) != settings.retired:
            naming = Naming(self.reports, settings.model_copy(update={"retired": lasting}))
        rows = self.reports.rows[as_loaded(self.reports.rows, load)]
        counts = count(rows, naming, settings, origin.ordinal, NEVER, self.found_totals)
        return replace(self._snapshot_of(counts.with_cases()), load=load)

    @cached_property
    def counts(self) -> Counts:
        """Of every month, with all that has been loaded."""
        rows = self.reports.current
        return count(rows, self.naming, self.interpretation, None, NEVER, self.found_totals)

    def having(self, **fields: Any) -> Self:
        """With other fields that have no say in the counts, so that those need not be worked out again."""
        other, kept = replace(self, **fields), {"reports", "naming", "counts"}
        if "identities" not in fields:
            kept |= {"run_days", "_counted", "_nowcast"}
        vars(other).update({name: value for name, value in vars(self).items() if name in kept})
        return other

    @cached_property
    def reports(self) -> Reports:
        return Reports.of(self.versions)

    @cached_property
    def naming(self) -> Naming:
        return Naming(self.reports, self.interpretation)

    @cached_property
    def run_days(self) -> RunDays:
        restated_at = np.array(
            [self.identities.get(one, Identity()).restated_at for one in self.naming.series], int
        )
        # Before a further name joined a series, its cases may have been under one of the others.
        names, rows = pd.factorize(pd.Series(self.naming.series, dtype=object))[0], self.reports.rows
        first = rows.groupby("row")["load"].min().reindex(range(len(names)), fill_value=0).groupby(names)
        restated_at = np.maximum(
            restated_at, first.transform("max") * (first.transform("nunique") > 1)
        ).to_numpy()
        return RunDays(self.reports, self.loads, self.issued, self.timetable, restated_at)

    @cached_property
    def driver_addresses(self) -> pd.DataFrame:
        """Source and region, once each."""
        frames = (rows[["source", "region"]].drop_duplicates() for rows in (self.drivers, self.daily_drivers))
        return pd.concat([rows.astype("str") for rows in frames]).drop_duplicates()

    def _counted_on(self, origin: pd.Period, run_day: RunDay) -> _Counted:
        if (origin, run_day) not in self._counted:
            today = run_day == self.run_days.today
            if today and self.counts.months[-1] == origin.ordinal:
                counts = self.counts
            else:
                day, found = (NEVER, self.found_totals) if today else (run_day.day, None)
                rows = self.run_days.known(origin, run_day)
                counts = count(rows, self.naming, self.interpretation, origin.ordinal, day, found)
            counts = counts.with_cases()
            snapshot = self._snapshot_of(counts)
            if first := next(iter(self._counted.values()), None):
                snapshot = replace(
                    _sharing(snapshot, first.snapshot), panel=_sharing(snapshot.panel, first.snapshot.panel)
                )
            self._counted[origin, run_day] = _Counted(snapshot, counts.members, counts.ends)
        return self._counted[origin, run_day]

    def _snapshot_of(self, counts: Counts) -> Snapshot:
        months = pd.PeriodIndex.from_ordinals(counts.months, freq="M")
        values, believed, counted = counts.values, counts.believed, np.isfinite(counts.values.cases)
        stated = self.population[months_of(self.population["month"]) <= counts.months[-1]]
        residents = population_by_region(stated, self.naming, counts)
        lags = residents["source"].map(self.timetable.lags).astype(float)
        # A computed total's figure is out once those of all its parts are.
        lags = lags.mask(residents["source"] == TOTALS_SOURCE, lags.max()).to_numpy()

        def population(delays: np.ndarray | int) -> np.ndarray:
            given = population_grid(residents, delays, [one.region for one in counts.series], counts.months)
            return np.where(counted, np.where(np.isnan(values.population), given, values.population), np.nan)

        disrupted = np.zeros(believed.shape, bool)
        for period in self.timetable.disruptions:
            disrupted |= period.covers(counts.series, months, counts.hierarchy)
        # A floor that no believed count has followed may yet be completed.
        trailing = ~np.logical_or.accumulate(believed[:, ::-1], axis=1)[:, ::-1]
        panel = Panel(
            series=counts.series,
            months=months,
            cases=np.where(believed, values.cases, np.nan),
            floors=np.where(believed, np.nan, values.cases),
            not_reported=counts.suspect,
            deaths=np.where(counted, values.deaths, np.nan),
            population=population(lags),
            disrupted=disrupted,
            retired=counts.retired,
            region_total=counts.region_total & counted,
            disease_total=counts.disease_total & counted,
            unsettled=(values.awaited | trailing) & counted,
            expected=np.broadcast_to(np.nan, believed.shape),
        )
        lineage, estimated = tuple(self._lineage(counts, residents)), values.estimated & counted
        marks = estimated, outliers(panel.cases)
        further = {name: getattr(values, name) for name in ("admissions", "tests")}
        measures = {name: own for name, own in further.items() if np.isfinite(own).any()}
        return Snapshot(
            self.load, panel, counts.hierarchy, lineage, population(0), *marks, counts.merged, measures
        )

    def _lineage(self, counts: Counts, residents: pd.DataFrame) -> Iterator[Lineage]:
        sources, changed = self.run_days.sources.tolist(), self.run_days.changed_at
        of_residents = residents.groupby("region")["source"].unique().to_dict() if len(residents) else {}
        for series, members, computed in zip(counts.series, counts.members, counts.computed, strict=True):
            given = () if computed else (self.naming.before[member] for member in members)
            yield Lineage(
                TOTALS_SOURCE if computed else sources[members[-1]],
                frozenset([*(sources[member] for member in members), *of_residents.get(series.region, ())]),
                max((changed[member] for member in members), default=changed[0]),
                self.identities.get(series, Identity()),
                frozenset(one for one in given if one != series),
            )

    def _with_drivers(self, snapshot: Snapshot) -> Snapshot:
        panel, lags = snapshot.panel, self.timetable.lags
        snapshot = replace(snapshot, load=self.load, past=self)
        if self.drivers.empty or not panel.series:
            return snapshot
        if (key := (panel.series, panel.months[0], snapshot.hierarchy.totals)) not in self._drivers:
            served = served_regions(self.driver_addresses, self.naming, snapshot.hierarchy)
            monthly, daily = (rows[rows["source"].isin(lags)] for rows in (self.drivers, self.daily_drivers))
            months = np.arange(
                panel.months[0].ordinal,
                max(months_spanned(self.reports.rows).max(), panel.origin.ordinal) + 1,
            )
            self._drivers[key] = (
                drivers_by_series(monthly, daily, served, lags, panel.series, months),
                driver_sources(monthly, served, panel.series),
            )
        drivers, sources = self._drivers[key]
        begun = (one for first, one in drivers if first <= panel.origin.ordinal)
        cut = (
            published(replace(one, values=_first(one.values, len(panel.months))), panel.months, panel.origin)
            for one in begun
        )
        lineage = (
            replace(one, sources=one.sources | more)
            for one, more in zip(snapshot.lineage, sources, strict=True)
        )
        return replace(snapshot, panel=replace(panel, drivers=tuple(cut)), lineage=tuple(lineage))

    @cached_property
    def _counted(self) -> dict[tuple[pd.Period, RunDay], _Counted]:
        return {}

    @cached_property
    def _nowcast(self) -> dict[tuple[pd.Period, RunDay], Snapshot]:
        return {}

    @cached_property
    def _drivers(self) -> dict[Hashable, tuple[list[tuple[int, Driver]], list[frozenset[str]]]]:
        return {}


def _sharing(own: Arrays, other: Arrays) -> Arrays:
    """With the other's tuples, and views of its arrays, where equal. A first run would hold twenty copies."""
    tuples = {
        name: one
        for name, one in vars(other).items()
        if name in ("series", "lineage") and one == getattr(own, name)
    }
    arrays = {name: array for name, array in vars(own).items() if isinstance(array, np.ndarray)}
    views: dict[str, Any] = {
        name: getattr(other, name)[:, : array.shape[1]] for name, array in arrays.items()
    }
    return replace(
        own,
        **tuples,
        **{name: view for name, view in views.items() if np.array_equal(view, arrays[name], equal_nan=True)},
    )


def _first(values: np.ndarray, months: int) -> np.ndarray:
    lacking = months - values.shape[1]
    return (
        np.pad(values, ((0, 0), (0, lacking)), constant_values=np.nan) if lacking > 0 else values[:, :months]
    )
