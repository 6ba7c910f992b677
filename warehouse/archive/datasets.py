"""Versioned tables: only what differs from the latest values is stored, and nothing is overwritten."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from forecasting.data.hierarchy import ROLES
from forecasting.data.reports import MEASURES, PERIOD, key_numbers


@dataclass(frozen=True)
class Dataset:
    table: str
    series: tuple[str, ...]
    period: tuple[str, ...]
    values: tuple[str, ...]

    @property
    def key(self) -> list[str]:
        return [*self.series, *self.period]

    @property
    def columns(self) -> list[str]:
        return [*self.key, *self.values]


_COUNTS = *MEASURES, "population", "estimated", "incomplete", "source"
_VARIABLE = "region", "variable"
GROUP = ["age_group", "sex"]

# What the sources give, under their own names.
REPORTS = Dataset("private.reports", ROLES, tuple(PERIOD), _COUNTS)
RESIDENTS = Dataset("private.residents", ("region",), ("month",), ("population", "source"))
GROUP_RESIDENTS = Dataset("private.group_residents", ("region",), (*GROUP, "month"), ("population", "source"))
CASE_GROUPS = Dataset(
    "history.case_groups", ("member",), ("month", *GROUP), ("cases", "deaths", "population")
)
DRIVERS = Dataset("history.drivers", _VARIABLE, ("month",), ("value", "kind", "unit", "source"))
DAILY_DRIVERS = Dataset("history.daily_drivers", _VARIABLE, ("day",), ("value", "source"))
SUBMISSIONS = Dataset(
    "history.submissions", ("source", "location", "target"), ("origin", "horizon"), ("quantiles",)
)

# What the snapshot makes of that, for SQL to read. A plain, believed and settled count has no judgement.
CASES = Dataset("history.cases", ROLES, ("month",), _COUNTS)
JUDGEMENTS = Dataset(
    "history.judgements",
    ROLES,
    ("month",),
    ("status", "outlier", "region_total", "disease_total", "settled", "source"),
)
POPULATION = Dataset("history.population", ("region",), ("month",), ("population", "source"))
PLACES = Dataset("history.places", ("region",), (), ("code", "level", "parent"))
SERIES = Dataset("history.series", ROLES, (), ("series_id", "restated_at", "members", "retired"))
SERVED = Dataset("history.served_regions", ("address", "region"), (), ("own",))
HOLDINGS = Dataset("history.holdings", ROLES, ("member", "since"), ("until", "scheme"))
GROUPS = Dataset("history.groups", ("scheme", *GROUP), (), ("age_from", "since", "until"))
GROUP_POPULATION = Dataset("history.group_population", ("region", *GROUP), ("month",), ("population",))

Stored = dict[Dataset, pd.DataFrame]  # each frame has its dataset's columns

_TYPES = {
    **dict.fromkeys([*MEASURES, "population", "value", "age_from"], "float"),
    **dict.fromkeys(["member", "horizon"], "int64"),
    **dict.fromkeys([*GROUP, "scheme", "location", "target"], "str"),
    **dict.fromkeys(["month", "day", "start", "reported", "since", "until", "origin"], "datetime64[us]"),
    **dict.fromkeys([*ROLES, "variable", "address", "source", "step", "form", "code", "parent"], "str"),
    **dict.fromkeys(["estimated", "incomplete", "withdrawn"], "bool"),
}


@dataclass(frozen=True)
class Change:
    """Each frame has the dataset's columns."""

    dataset: Dataset
    new: pd.DataFrame
    revised: pd.DataFrame
    withdrawn: pd.DataFrame

    def __len__(self) -> int:
        return len(self.new) + len(self.revised) + len(self.withdrawn)

    @property
    def versions(self) -> pd.DataFrame:
        parts = (self.new, False), (self.revised, False), (self.withdrawn, True)
        return stacked([rows.assign(withdrawn=withdrawn) for rows, withdrawn in parts])

    def applied_to(self, rows: pd.DataFrame) -> pd.DataFrame:
        if not self:
            return rows
        gone = rows_like(rows, pd.concat([self.revised, self.withdrawn]), self.dataset.key)
        return stacked([rows[~gone], self.new, self.revised])

    def of(self, sources: Sequence[str], *, others: bool = False) -> "Change":
        """The part of these sources, or of all others."""
        parts = self.new, self.revised, self.withdrawn
        return Change(self.dataset, *(rows[rows["source"].isin(sources) != others] for rows in parts))


def typed(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.astype({name: kind for name, kind in _TYPES.items() if name in rows})


def no_rows(dataset: Dataset) -> pd.DataFrame:
    return typed(pd.DataFrame(columns=dataset.columns))


def stacked(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """An empty frame has no say in the types."""
    return pd.concat([rows for rows in frames if len(rows)] or frames[:1], ignore_index=True)


def rows_like(rows: pd.DataFrame, others: pd.DataFrame, columns: Sequence[str]) -> pd.Series:
    """Which rows agree with any of the others in these columns."""
    if rows.empty or others.empty:
        return pd.Series(False, rows.index)
    return pd.Series(_places(rows, others, columns) >= 0, rows.index)


def compare(dataset: Dataset, before: pd.DataFrame, after: pd.DataFrame) -> Change:
    old, new = (rows[dataset.columns].reset_index(drop=True) for rows in (before, after))
    if old.empty or new.empty:
        return Change(dataset, new, new[:0], old)
    places = _places(new, old, dataset.key)
    known = np.flatnonzero(places >= 0)
    differs = np.zeros(len(known), bool)
    for column in dataset.values:
        now, then = new[column].take(known), old[column].take(places[known]).set_axis(known)
        differs |= (now.ne(then) & (now.notna() | then.notna())).to_numpy(bool)
    gone = np.ones(len(old), bool)
    gone[places[known]] = False
    parts = new[places < 0], new.take(known[differs]), old[gone]
    return Change(dataset, *(part.reset_index(drop=True) for part in parts))


def _places(rows: pd.DataFrame, others: pd.DataFrame, columns: Sequence[str]) -> np.ndarray:
    """For each row, the position of one of the others that agrees with it in these columns, or -1."""
    numbers = key_numbers(pd.concat([rows[list(columns)], others[list(columns)]], ignore_index=True), columns)
    places = np.full(len(numbers), -1)
    places[numbers[len(rows) :]] = np.arange(len(others))
    return places[numbers[: len(rows)]]
