"""What every source is given, and what it returns."""

from abc import abstractmethod
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Annotated, Literal, Self

import pandas as pd
from pydantic import AfterValidator, Field, StrictInt, model_validator

from forecasting.data.ages import OLDEST
from forecasting.data.interpretation import Section
from forecasting.data.reports import MEASURES

DriverKind = Literal["weather", "economy", "pollutant", "search", "other"]
Kind = Literal["cases", "population", "forecasts", DriverKind]
Statistic = Literal["sum", "mean", "min", "max"]
Lag = Annotated[int, Field(ge=0, le=36, strict=True)]  # months by which publication trails the cases

CASE_COLUMNS = ["region", "disease", "start", "step", *MEASURES, "population", "incomplete", "estimated"]
DRIVER_COLUMNS = ["region", "variable", "start", "step", "value", "kind", "unit", "statistic"]
POPULATION_COLUMNS = ["region", "start", "population"]


def _rising(ages: tuple[int, ...]) -> tuple[int, ...]:
    if len(ages) < 2 or ages[0] != 0 or list(ages) != sorted(set(ages)) or ages[-1] >= OLDEST:
        raise ValueError("give each group's lowest age, rising from 0, as in [0, 5, 15, 65]")
    return ages


AgeGroups = Annotated[tuple[StrictInt, ...], AfterValidator(_rising)]


@dataclass(frozen=True)
class Region:
    name: str
    latitude: float | None = None
    longitude: float | None = None
    country: str | None = None


@dataclass(frozen=True)
class Context:
    folder: Path  # relative paths start here
    downloads: Path  # this source's own cache; it may not exist yet
    regions: tuple[Region, ...]
    today: date
    read_only: bool = False  # during `check`, which must leave `downloads` as it is
    # What the source's last load left in the fields of `Observations` with these names.
    memory: str | None = None
    file_order: str | None = None
    loaded: "Loaded | None" = None  # None until it has loaded something
    totals: frozenset[str] = frozenset()  # the regions and diseases that [[totals]] speaks of


@dataclass(frozen=True)
class Loaded:
    """What the archive has from a source."""

    last_start: pd.Timestamp  # of its latest day, week or month
    names: frozenset[str]  # of its regions, diseases and variables


@dataclass(frozen=True)
class Observations:
    """All that a source now holds, not only what is new, at the source's own time step.

    `start` is a period's first day, as a timestamp, and `step` is "day", "week" or "month"; drivers may also
    come by "quarter", "year" or a number of days. A series has one row per period.
    A missing value is NaN or no row.
    A region is the text of its `Address`. Zeros, months and versions are made by code that all sources share.

    cases:      CASE_COLUMNS; those after `cases` may be left out. `incomplete` is true where the period's
                count is a floor, and gives its month that status; `estimated` is true where it is a share
                of a longer period's.
    drivers:    DRIVER_COLUMNS. A national driver's region is EVERY_REGION. `unit` may be left out; so may
                `kind`, if it is the source's, and `statistic`, which is then guessed from the name.
    population: POPULATION_COLUMNS. A value holds from its `start` until the next.
    finer:      Where `cases` is a sum over days or over dates of report, the rows that were summed: region,
                disease, start, step and cases, and perhaps `reported` and `deaths`. An absent row is a zero.
    groups:     The cases, or else the population, by `age_group` and `sex` as in etl/groups.py, without
                totals. Rows of one period and group add up.
    forecasts:  Someone else's: `location`, `target`, `origin`, `horizon` and a tuple of `quantiles`.
    faults:     Why some files of forecasts were left out. Every other source is whole, or fails.
    notes:      Sentences for the operator. They are stored, so they hold no key, URL query or personal data.
    """

    cases: pd.DataFrame = field(default_factory=pd.DataFrame)
    drivers: pd.DataFrame = field(default_factory=pd.DataFrame)
    population: pd.DataFrame = field(default_factory=pd.DataFrame)
    finer: pd.DataFrame = field(default_factory=pd.DataFrame)
    groups: pd.DataFrame = field(default_factory=pd.DataFrame)
    forecasts: pd.DataFrame = field(default_factory=pd.DataFrame)
    faults: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    line_list: bool = False  # the cases were counted from one row each, so an absent period is a zero
    levels: tuple[str, ...] = ()  # of the cases' regions and of their parents, the nearest first
    memory: str | None = None  # is stored with the load, and not published
    file_order: str | None = None  # is published, so that a recovered store has it


class Source(Section):
    """One entry of [[sources]]. A subclass adds its own settings, and may give these other defaults."""

    name: str = Field(pattern=r"^\w[\w .-]*$", max_length=60)  # also a folder's name
    kind: Kind
    lag: Lag = 0
    attribution: str | None = None
    absent: Literal["missing", "zero"] | None = None  # by default zero in a line list, else missing
    all_regions_report: bool = False  # no region is ever late, as in one central register
    zeros_are_counts: bool = False  # also where the last months have nothing else
    dropped_rows: Literal["withdraw_few", "withdraw", "keep"] = "withdraw_few"
    rename: dict[str, Annotated[str, Field(min_length=1)]] = Field(default_factory=dict)  # of variables
    statistics: dict[str, Statistic] = Field(default_factory=dict)
    units: dict[str, str] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _never_two_scales(self) -> Self:
        if self.kind == "search" and self.dropped_rows == "keep":
            raise ValueError('dropped_rows = "keep" would join downloads that have different scales')
        return self

    @property
    def elements_read(self) -> set[str]:
        """The data elements of DHIS2 that it takes figures from."""
        return set()

    @abstractmethod
    def fetch(self, context: Context) -> Observations:
        """Raise SourceError if anything is wrong: a part must never pass for the whole."""
