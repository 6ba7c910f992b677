"""All that has changed since the last issue, and what it is held against."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from forecasting.data.hierarchy import ROLES
from forecasting.data.interpretation import Retired
from forecasting.data.panel import RETIRED_AFTER_MONTHS, Panel, Series
from forecasting.data.snapshot import Snapshot
from forecasting.nowcast.nowcast import by_month
from forecasting.quantiles import LEVELS
from forecasting.review.expectation import Expectation


@dataclass(frozen=True)
class CaseSource:
    lag: int = 0
    failure: str | None = None  # why its last load failed


@dataclass(frozen=True)
class MonthEvidence:
    """Arrays are by the series of `now`."""

    now: Snapshot
    # The last issued month with the reports that it was issued from, under today's settings. So a change in
    # the settings explains just what it does to those reports.
    then: Snapshot | None = None
    sources: Mapping[str, CaseSource] = field(default_factory=dict)
    retired: Retired = field(default_factory=Retired)
    # That month as it is now, without what is dated after its issue; None if that is `now`.
    issued_months: Snapshot | None = None
    unseen: int = 1  # how many of the last months no reader has had
    forecasts: Mapping[Series, np.ndarray] = field(default_factory=dict)  # of the new months, by level
    # That month before and after each load that only read the same counts in another way.
    rereadings: Sequence[tuple[Snapshot, Snapshot]] = ()

    @cached_property
    def new_months(self) -> int:
        """What is older has become history."""
        return min(self.unseen, RETIRED_AFTER_MONTHS, len(self.now.panel.months))

    @property
    def new_columns(self) -> range:
        return range(-self.new_months, 0)

    @cached_property
    def completed(self) -> Panel:
        """With the reports that usually come later, so that a usual delay is no doubt."""
        panel, nowcast = self.now.panel.completed(), self.now.nowcast
        tentative = by_month(nowcast.tentative, len(panel.months), np.nan) if nowcast else np.nan
        return panel.believing(np.isfinite(tentative), tentative)

    @cached_property
    def expected(self) -> Expectation:
        """Series by new month."""
        panel = self.completed
        quantiles = np.full((len(panel.series), self.new_months, len(LEVELS)), np.nan)
        for row, series in enumerate(panel.series):
            if series in self.forecasts:
                own = self.forecasts[series][self.unseen - self.new_months : self.unseen]
                quantiles[row, : len(own)] = own
        columns = len(panel.months) + np.array(self.new_columns)
        return Expectation.usual(panel.series, panel.usual_cases, columns).forecast(quantiles)

    @cached_property
    def source_names(self) -> np.ndarray:
        return np.array([one.source for one in self.now.lineage])

    @cached_property
    def plain(self) -> np.ndarray:
        """The series that still report, and are no totals."""
        return ~(self.now.panel.is_total | self.now.panel.retired[:, -1])

    @cached_property
    def due(self) -> np.ndarray:
        """Those of them that should have a count by now, and are not known to come later."""
        waited_for = [name for name, source in self.sources.items() if source.lag or source.failure]
        elsewhere = np.isin(self.source_names, [*waited_for, *self.stopped_sources])
        if self.sources:
            elsewhere |= ~np.isin(self.source_names, list(self.sources))
        return self.plain & ~elsewhere

    @cached_property
    def stopped_sources(self) -> dict[str, pd.Period]:
        """Those that lack the month, each with its last one."""
        going = ~self.now.panel.retired[:, -1]
        going &= [not one.computed for one in self.now.lineage]
        last = pd.Series(list(self.now.last_month.values()))[going].groupby(self.source_names[going]).max()
        return {name: month for name, month in last.items() if month < self.now.month}

    @cached_property
    def counts(self) -> pd.DataFrame:
        return own_counts(self.now)

    @cached_property
    def earlier_counts(self) -> pd.DataFrame:
        """As they were issued, with what a source's new settings have since made of them."""
        counts = own_counts(self.then) if self.then else self.counts[:0]
        for pair in self.rereadings:
            before, after = (own_counts(one).reindex(columns=counts.columns) for one in pair)
            index = counts.index.union(before.index).union(after.index)
            counts, before, after = (one.reindex(index) for one in (counts, before, after))
            reread = after + (counts - before).fillna(0)
            counts = counts.where(before.fillna(-1) == after.fillna(-1), reread).dropna(how="all")
        return counts

    def names(self, role: str) -> np.ndarray:
        return self.counts.index.get_level_values(role).to_numpy()

    def groups(self, names: np.ndarray, rows: np.ndarray) -> dict[str, np.ndarray]:
        """The marked rows' numbers, by their names."""
        numbers = np.flatnonzero(rows)
        return {name: numbers[own] for name, own in pd.Series(numbers).groupby(names[rows]).indices.items()}


def own_counts(snapshot: Snapshot) -> pd.DataFrame:
    """Series by month, without the counts that repeat others."""
    panel = snapshot.panel
    counts = np.where(panel.region_total | panel.disease_total, np.nan, panel.counts)
    return pd.DataFrame(counts, pd.MultiIndex.from_tuples(panel.series, names=ROLES), panel.months)
