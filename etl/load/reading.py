"""Reads one source, and works out what that would change in the archive."""

import json
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import pandas as pd

from etl.errors import SourceError
from etl.files.order import are_same_files
from etl.files.source import FileSource
from etl.load.changes import Claim, find_changes
from etl.load.notes import kept_counts, odd_values
from etl.load.prepare import Extract, prepare
from etl.load.selection import NOT_SELECTING, selection
from etl.settings import DataSections
from etl.source import Context, Loaded, Observations, Source
from forecasting.data.reports import Reports
from forecasting.data.revisions import LEAST_CHANGE, LEAST_SHARE
from warehouse.archive.datasets import (
    CASES,
    DRIVERS,
    GROUP_RESIDENTS,
    REPORTS,
    RESIDENTS,
    Change,
    Dataset,
    Stored,
    rows_like,
)
from warehouse.archive.loads import Entry, Load, Recollection


@dataclass(frozen=True)
class Reading:
    load: Load
    archived: Sequence[Change] = ()  # under the source's own names
    published: Sequence[Change] = ()  # what that comes to in the monthly counts and the population
    recollection: Recollection = field(default_factory=Recollection)  # as its next load is to find it
    levels: tuple[str, ...] = ()
    blanks: pd.DataFrame | None = None
    regrouped: bool = False  # its names may now cover other places or diseases
    repeated: bool = False  # nothing has changed since the last load, so the source was not read
    lasting: tuple[str, ...] = ()  # those of its notes that are about the source, and not about this load

    @property
    def failed(self) -> bool:
        return self.load.status == "failed"

    @property
    def notes(self) -> list[str]:
        return [] if self.failed else (self.load.message or "").splitlines()

    @property
    def changes(self) -> list[Change]:
        """Those that analysts see."""
        private = REPORTS, RESIDENTS, GROUP_RESIDENTS
        return [*self.published, *(one for one in self.archived if one.dataset not in private)]

    def with_notes(self, notes: Sequence[str]) -> "Reading":
        if self.failed or not notes:
            return self
        return replace(self, load=replace(self.load, message="\n".join([*self.notes, *notes])))

    def failing(self, message: str) -> "Reading":
        return Reading(replace(self.load, status="failed", last_month=None, message=message))

    def entry(self, known: Recollection) -> Entry:
        """As it is stored."""
        changes = [*self.archived, *self.published]
        status = self.load.status if self.failed else "loaded" if any(changes) else "unchanged"
        news = Recollection(
            *(None if new == old else new for new, old in zip(self.recollection, known, strict=True))
        )
        return Entry(
            replace(self.load, status=status, rows_changed=sum(map(len, self.changes))), changes, news
        )


def contained(read: Callable[[], Reading], blank: Reading) -> Reading:
    """The reading, or the blank one with its failure, since one source must not stop the others."""
    try:
        return read()
    except (SourceError, OSError) as error:
        return blank.failing(str(error))
    except Exception as error:  # its text may quote data or keys
        place = traceback.extract_tb(error.__traceback__)[-1]
        fault = f"{type(error).__name__} in {Path(place.filename).name}:{place.lineno}"
        return blank.failing(f"It could not be read ({fault}). Please report this.")


@dataclass(frozen=True)
class SourceReader:
    source: Source
    settings: DataSections
    context: Callable[[], Context]  # which may have to read the table of regions
    known: Recollection
    stored: Stored  # the archive's datasets
    accepted: pd.Period | None  # the last month that a person has vouched for

    def read(self) -> Reading:
        source = self.source
        blank = Reading(Load(source.name, source.kind, "unchanged", attribution=source.attribution))
        return contained(lambda: self._read(blank), blank)

    def _read(self, blank: Reading) -> Reading:
        source = self.source
        found = source.fetch(self._context)
        extract = self._prepare(found, source)
        deselected = self._deselected if self._reselected else None
        same_files = are_same_files(found.file_order, self.known.file_order)
        claim = Claim(source.name, source.dropped_rows, deselected, same_files)
        changes, kept = find_changes(extract, claim, self.stored, self.settings)
        monthly = extract.months, extract.rows[DRIVERS], extract.rows[RESIDENTS]
        lasting = (*extract.notes, *kept_counts(kept))
        last_month = next((rows["month"].max() for rows in monthly if len(rows)), None)
        reread = source.kind == "cases" and any(changes) and (same_files or self._same_counts())
        return Reading(
            replace(blank.load, last_month=last_month, reread=reread),
            archived=changes,
            recollection=Recollection(found.memory, found.file_order, self._selection),
            levels=found.levels,
            blanks=extract.blanks,
            regrouped=self._reselected,
            lasting=lasting,
        ).with_notes([*lasting, *odd_values(extract, changes)])

    @cached_property
    def _context(self) -> Context:
        return replace(
            self.context(),
            memory=self.known.memory,
            file_order=self.known.file_order,
            loaded=self._loaded(),
            totals=frozenset(total.name for total in self.settings.totals),
        )

    @cached_property
    def _selection(self) -> str:
        """A service is also asked about the regions in the settings."""
        asked = [] if self.source.kind == "cases" else [one.name for one in self._context.regions]
        return json.dumps({"source": json.loads(selection(self.source)), "regions": asked})

    @cached_property
    def _reselected(self) -> bool:
        return self.known.settings not in (None, self._selection)

    def _same_counts(self) -> bool:
        """Whether the earlier settings find the stored months in today's files, but for slight revisions."""
        if not (self._reselected and isinstance(self.source, FileSource) and self._by_earlier_settings):
            return False
        reports = self.stored[REPORTS]
        stored = Reports.of(reports[reports["source"] == self.source.name]).monthly()
        both = stored.merge(self._by_earlier_settings.months, "left", CASES.key, suffixes=("", "_now"))
        both = both[both["month"] >= self._by_earlier_settings.months["month"].min()]
        sums = both.assign(change=(both["cases_now"].fillna(0) - both["cases"]).abs()).groupby("month")
        return bool((sums["change"].sum() < (LEAST_SHARE * sums["cases"].sum()).clip(LEAST_CHANGE)).all())

    def _deselected(self, dataset: Dataset, rows: pd.DataFrame) -> pd.Series:
        """Marks the series that the earlier settings find in today's files. For a service, that is all."""
        if not isinstance(self.source, FileSource):
            return pd.Series(True, rows.index)
        if (extract := self._by_earlier_settings) is None:
            return pd.Series(False, rows.index)
        return rows_like(rows, extract.months if dataset == CASES else extract.rows[dataset], dataset.series)

    @cached_property
    def _by_earlier_settings(self) -> Extract | None:
        """None if they can no longer read the files."""
        unchanged = self.source.model_dump(include=NOT_SELECTING, exclude_unset=True)
        try:
            source = FileSource.model_validate(json.loads(self.known.settings or "{}")["source"] | unchanged)
            return self._prepare(source.fetch(self._context), source)
        except (SourceError, ValueError):
            return None

    def _loaded(self) -> Loaded | None:
        """A source that was renamed finds its history under a name that has left the settings."""
        source = self.source
        rows = self.stored[{"cases": REPORTS, "population": RESIDENTS}.get(source.kind, DRIVERS)]
        sources = set(rows["source"].unique())
        if not (own := (sources & {source.name}) or (sources - self.settings.source_names)):
            return None
        rows = rows if own == sources else rows[rows["source"].isin(own)]
        roles = rows.columns.intersection(["region", "disease", "variable"])
        names = frozenset(name for role in roles for name in rows[role].unique())
        return Loaded(rows["start" if source.kind == "cases" else "month"].max(), names)

    def _prepare(self, found: Observations, source: Source) -> Extract:
        return prepare(found, source, self._context.today, self.accepted)
