"""Reads the sources in turn, and works out what they would change together. It stores nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime
from functools import cache, cached_property, partial
from pathlib import Path

import pandas as pd

from etl.errors import SourceError
from etl.files.source import FileSource, ForecastSource
from etl.load.account import ACCOUNT, Account, account_of, served
from etl.load.checks import check_names
from etl.load.groups import group_tables
from etl.load.identities import Former
from etl.load.notes import account_notes, retired_notes
from etl.load.reading import Reading, SourceReader
from etl.load.submissions import read_forecasts
from etl.load.unchanged import LastReading, Seen, basis_key, files_key
from etl.settings import DataSections
from etl.source import Context, Source
from forecasting.data.archive import Archive
from forecasting.data.hierarchy import TOTALS_SOURCE, Total
from forecasting.data.interpretation import Interpretation
from forecasting.data.names import NamingError
from forecasting.data.run_days import Timetable
from warehouse.archive import loads, reading
from warehouse.archive.datasets import (
    CASE_GROUPS,
    CASES,
    DAILY_DRIVERS,
    DRIVERS,
    GROUP_RESIDENTS,
    JUDGEMENTS,
    PLACES,
    POPULATION,
    REPORTS,
    RESIDENTS,
    SERIES,
    SERVED,
    Change,
    Dataset,
    Stored,
    compare,
    no_rows,
    stacked,
    typed,
)
from warehouse.archive.loads import Consequences, Entry, Load
from warehouse.results import doubts
from warehouse.store import Store


@dataclass(frozen=True)
class Intake:
    """Readings that are stored together."""

    at: datetime
    readings: Sequence[Reading]
    entries: Sequence[Entry]
    consequences: Consequences


@dataclass
class Loader:
    settings: DataSections
    folder: Path
    downloads: Path
    store: Store
    timetable: Timetable = field(default_factory=Timetable)
    search_totals: bool = True
    read_only: bool = False
    today: date = field(default_factory=date.today)
    doing: str = field(init=False, default="Reading the store")  # for whoever waits
    _seen: dict[str, Seen] = field(init=False, default_factory=dict)
    _loads: int = field(init=False, default=0)  # in the intakes so far
    _accounted: bool = field(init=False, default=False)

    def __post_init__(self) -> None:
        with self.store.kept_open():
            self._first = loads.last_load(self.store)
            self._known = {
                one.name: loads.recollection(self.store, one.name) for one in self.settings.sources
            }
            self._accepted = max(doubts.accepted_months(self.store), default=None)
            self._interpreted = reading.read_interpretation(self.store, self._first)

    @cached_property
    def before(self) -> Stored:
        """The datasets as they are now."""
        with self.store.kept_open():
            archive = self.archive
            current = archive.versions.loc[archive.reports.current.index, REPORTS.columns]
            given = {
                REPORTS: current,
                RESIDENTS: archive.population,
                DRIVERS: archive.drivers,
                DAILY_DRIVERS: archive.daily_drivers,
            }
            given = {dataset: rows if len(rows) else no_rows(dataset) for dataset, rows in given.items()}
            given[GROUP_RESIDENTS] = reading.read_group_residents(self.store, self._first)
            published = CASE_GROUPS, *ACCOUNT
            return given | {one: reading.read_stored(self.store, one, self._first) for one in published}

    @cached_property
    def stored(self) -> Stored:
        """As they will be once the intakes so far are stored. So is `archive`."""
        return dict(self.before)

    @cached_property
    def archive(self) -> Archive:
        interpretation = self._interpreted or self._interpretation()
        return reading.read_archive(self.store, self._first, self.timetable, interpretation, anew=True)

    @property
    def worked_out(self) -> Archive | None:
        """The archive, if its snapshot has been made, so that the later stages need not make it again."""
        return self.archive if self._accounted else None

    def last_reading(self) -> LastReading:
        """From now on, files that it shows as loaded are passed over. Save it after the intakes."""
        last = LastReading.of(
            self.store, basis_key(self.settings, self.folder, self.search_totals, self.today, self._accepted)
        )
        self._seen = last.sources
        return last

    def intakes(self, sources: Sequence[Source]) -> Iterator[Intake]:
        """The sources of cases and population with the totals made of them, and then each of the others."""
        counted = [source for kind in ("cases", "population") for source in sources if source.kind == kind]
        if counted:
            yield self._counts(counted)
        for source in (one for one in sources if one not in counted):
            yield self._forecasts(source) if isinstance(source, ForecastSource) else self._drivers(source)

    def _forecasts(self, source: ForecastSource) -> Intake:
        self.doing = f"Reading the source {source.name!r}"
        found = read_forecasts(source, self._context(source), self.store, self.archive, self._first)
        return self._intake(datetime.now(UTC), found, Consequences())

    def _drivers(self, source: Source) -> Intake:
        found = self._read(source)
        changes = []
        if any(found.archived):
            drivers = {"drivers": self.stored[DRIVERS], "daily_drivers": self.stored[DAILY_DRIVERS]}
            self.archive = self.archive.having(**drivers)
            if set(self.archive.driver_addresses["region"]) - {""} != set(self.stored[SERVED]["address"]):
                changes.append(self._apply(compare(SERVED, self.stored[SERVED], served(self.archive))))
        return self._intake(datetime.now(UTC), [found], Consequences(changes))

    def _counts(self, sources: Sequence[Source]) -> Intake:
        readings, at = [*map(self._read, sources)], datetime.now(UTC)
        if all(one.repeated for one in readings):
            totals = (
                [self._repeat(Load(TOTALS_SOURCE, "cases", "unchanged"))]
                if TOTALS_SOURCE in self._seen
                else []
            )
            return self._intake(at, readings + totals, Consequences())
        self.doing = "Looking for totals and judging the counts"
        readings += self._removed_populations()
        totals_before = reading.read_totals(self.store, self._first)
        try:
            archive = self._with_readings(readings, at)
            check_names(archive, [one.name for one in self.settings.sources if one.kind == "cases"])
            former = Former(*reading.read_former_series(self.store), self._first + 1)
            regrouped = any(one.regrouped for one in readings)
            account = account_of(archive, self.before, former, regrouped=regrouped)
        except (NamingError, SourceError) as error:
            self._seen.clear()  # so that the next load fails again
            self.stored = dict(self.before)
            return self._intake(
                at, [one if one.failed else one.failing(str(error)) for one in readings], Consequences()
            )
        self.archive, self._accounted = account.archive, True
        by_group = group_tables(account.archive, self.stored[CASE_GROUPS], self.stored[GROUP_RESIDENTS])
        tables = account.tables | {one: typed(rows) for one, rows in by_group.items()}
        changes = {one: compare(one, self.before[one], rows) for one, rows in tables.items()}
        self.stored |= tables
        readings += self._totals_reading(changes)
        consequences = _consequences(
            account, changes, totals_before, [one.load.source for one in readings if not one.failed]
        )
        if archive.interpretation != self._interpreted:
            consequences = replace(consequences, interpretation=archive.interpretation.model_dump_json())
        told = partial(account_notes, changes, consequences.new_totals, self.before, self.stored)
        readings = [self._with_account(one, changes, list(told(one.load.source))) for one in readings]
        return self._intake(at, readings, consequences)

    def _with_readings(self, readings: Sequence[Reading], at: datetime) -> Archive:
        archive, numbered = self.archive, list(enumerate(readings, start=self._first + 1))
        versions = (
            change.versions.assign(load_id=load)
            for load, one in numbered
            for change in one.archived
            if change.dataset == REPORTS
        )
        entries = [(one.load.source, load, one.load.last_month, at) for load, one in numbered]
        levels = archive.interpretation.levels | {
            one.load.source: one.levels for one in readings if one.recollection.settings
        }
        return replace(
            archive,
            versions=stacked([archive.versions, *versions]),
            interpretation=self._interpretation(
                {name: own for name, own in levels.items() if own}, self._listed()
            ),
            load=numbered[-1][0],
            loads=stacked(
                [
                    archive.loads,
                    pd.DataFrame(entries, columns=archive.loads.columns).astype(
                        {"last_month": "datetime64[us]"}
                    ),
                ]
            ),
            found_totals=None,
            population=self.stored[RESIDENTS],
            drivers=self.stored[DRIVERS],
            daily_drivers=self.stored[DAILY_DRIVERS],
        )

    def _interpretation(self, levels: dict | None = None, listed: dict | None = None) -> Interpretation:
        own = {name: getattr(self.settings, name) for name in ("rename", "retired", "totals")}
        return Interpretation(**own, find_totals=self.search_totals, levels=levels or {}, listed=listed or {})

    def _listed(self) -> dict[str, tuple[str | None, ...]]:
        if not (self.settings.regions.table or self.settings.regions.model_extra):
            return {}
        from etl.regions import read_tree  # with all the readers of files, which a repeat does not need

        return {one.address.text: one.levels for one in read_tree(self.settings.regions, self.folder)}

    def _totals_reading(self, changes: dict[Dataset, Change]) -> list[Reading]:
        """One for the totals that are computed, if there are any or have been."""
        self._seen.pop(TOTALS_SOURCE, None)
        months = self.stored[CASES]["month"][self.stored[CASES]["source"] == TOTALS_SOURCE]
        if len(months):
            self._seen[TOTALS_SOURCE] = Seen(files="", last_month=months.max(), notes=())
        elif not changes[CASES].of([TOTALS_SOURCE]):
            return []
        return [
            Reading(
                Load(TOTALS_SOURCE, "cases", "unchanged", last_month=months.max() if len(months) else None)
            )
        ]

    def _with_account(self, found: Reading, changes: dict[Dataset, Change], notes: list[str]) -> Reading:
        if found.failed:
            return found
        name = found.load.source
        lasting = [] if found.repeated else list(retired_notes(self.archive, name))
        if seen := self._seen.get(name):
            self._seen[name] = seen.model_copy(update={"notes": (*seen.notes, *lasting)})
        published = [changes[dataset].of([name]) for dataset in (CASES, POPULATION)]
        return replace(found, published=published).with_notes([*lasting, *notes])

    def _read(self, source: Source) -> Reading:
        self.doing = f"Reading the source {source.name!r}"
        files = files_key(source, self.folder)
        if (seen := self._seen.get(source.name)) and seen.files == files:
            return self._repeat(Load(source.name, source.kind, "unchanged", attribution=source.attribution))
        self._seen.pop(source.name, None)
        context = cache(partial(self._context, source))
        found = SourceReader(
            source, self.settings, context, self._known[source.name], self.stored, self._accepted
        ).read()
        for change in found.archived:
            self._apply(change)
        if (
            not found.failed and files and files == files_key(source, self.folder)
        ):  # else one was saved meanwhile
            self._seen[source.name] = Seen(files=files, last_month=found.load.last_month, notes=found.lasting)
        return found

    def _context(self, source: Source) -> Context:
        regions: tuple = ()
        if not isinstance(source, FileSource | ForecastSource):
            from etl.regions import read_regions

            regions = read_regions(self.settings.regions, self.folder)
        return Context(self.folder, self.downloads / source.name, regions, self.today, self.read_only)

    def _repeat(self, load: Load) -> Reading:
        seen = self._seen[load.source]
        last_month = pd.Timestamp(seen.last_month) if seen.last_month else None
        return Reading(replace(load, last_month=last_month), repeated=True).with_notes(seen.notes)

    def _removed_populations(self) -> Iterator[Reading]:
        """Such figures would hold for ever, and every later rate would rest on them."""
        for name, rows in self.stored[RESIDENTS].groupby("source"):
            if name not in self.settings.source_names:
                load = Load(
                    name,
                    "population",
                    "unchanged",
                    message="It is no longer in the settings, so its population is withdrawn.",
                )
                groups = self.stored[GROUP_RESIDENTS][self.stored[GROUP_RESIDENTS]["source"] == name]
                own = (RESIDENTS, rows), (GROUP_RESIDENTS, groups)
                yield Reading(load, [self._apply(compare(one, gone, gone[:0])) for one, gone in own])

    def _apply(self, change: Change) -> Change:
        self.stored[change.dataset] = change.applied_to(self.stored[change.dataset])
        return change

    def _intake(self, at: datetime, readings: Sequence[Reading], consequences: Consequences) -> Intake:
        entries = [one.entry(self._known.get(one.load.source, one.recollection)) for one in readings]
        self._loads += len(entries)
        if self._accounted:
            self.archive = self.archive.having(load=self._first + self._loads)
        return Intake(at, readings, entries, consequences)


def judge_inherited(store: Store, archive: Archive) -> Consequences:
    """What an earlier schema did not say of a load's counts. The counts themselves stay as they are."""
    load = archive.load
    before = {dataset: reading.read_stored(store, dataset, load) for dataset in ACCOUNT}
    account = account_of(archive, before, Former(*reading.read_former_series(store), load), regrouped=False)
    # Schema 1 did not say when a series came or went, so that is known of the newest load alone.
    judged = (JUDGEMENTS, PLACES, SERIES) if load == loads.last_load(store) else (JUDGEMENTS, PLACES)
    changes = {one: compare(one, before[one], account.tables[one]) for one in judged}
    return _consequences(account, changes, reading.read_totals(store, load), [])


def _consequences(
    account: Account, changes: dict[Dataset, Change], before: Sequence[Total], read: Sequence[str]
) -> Consequences:
    """Without the changes to counts and population that the sources which were `read` store themselves."""
    hierarchy = account.archive.counts.hierarchy
    return Consequences(
        [
            one.of(read, others=True) if dataset in (CASES, POPULATION) else one
            for dataset, one in changes.items()
        ],
        new_totals=sorted(
            set(hierarchy.totals) - set(before), key=lambda total: (total.role != "region", total.name)
        ),
        former_totals=[total for total in before if total.name not in hierarchy.of(total.role)],
    )
