"""The settings that say what the reports mean. They never change the archive, so they can be taken back."""

import re
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Literal, Self

import numpy as np
import pandas as pd
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator, model_validator

from forecasting.data.hierarchy import Hierarchy
from forecasting.data.months import MONTH_PATTERN
from forecasting.data.names import fold
from forecasting.data.panel import Series


def _is_month(text: str) -> str:
    if not re.fullmatch(MONTH_PATTERN, text):
        raise ValueError(f"write a month as YYYY-MM, not {text!r}")
    return text


MonthText = Annotated[str, AfterValidator(_is_month)]
Name = Annotated[str, Field(min_length=1)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Renames(Section):
    """From the name in a source to the name in the warehouse. Names that meet are merged."""

    regions: dict[str, Name] = Field(default_factory=dict)
    diseases: dict[str, Name] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _no_circle(self) -> Self:
        for names in self.regions, self.diseases:
            leads_to = {fold(old): [fold(new)] for old, new in names.items() if fold(old) != fold(new)}
            try:
                TopologicalSorter(leads_to).prepare()
            except CycleError as error:
                circle = " and ".join(repr(old) for old in names if fold(old) in error.args[1])
                raise ValueError(f"{circle} would swap their names; remove one of those lines") from None
        return self


class Retired(Section):
    """Regions and diseases that are no longer reported, each from its month on."""

    regions: dict[str, MonthText] = Field(default_factory=dict)
    diseases: dict[str, MonthText] = Field(default_factory=dict)

    def shared_with(self, other: "Retired") -> "Retired":
        return Retired(
            regions=dict(self.regions.items() & other.regions.items()),
            diseases=dict(self.diseases.items() & other.diseases.items()),
        )


class TotalSettings(Section):
    """Marks a region or disease as a total. With `sum_of`, it is computed where no source has it."""

    region: str | None = None
    disease: str | None = None
    sum_of: tuple[str, ...] | Literal["all"] = ()
    is_total: bool = Field(True, strict=True)  # false overrules what the name or the counts suggest
    level: Name | None = None

    @field_validator("sum_of", mode="before")
    @classmethod
    def _names_or_all(cls, value: object) -> object:
        if value == "all" or (isinstance(value, list | tuple) and all(isinstance(v, str) for v in value)):
            return value
        raise ValueError('should be "all" or a list of names')

    @model_validator(mode="after")
    def _one_name(self) -> Self:
        if (self.region is None) == (self.disease is None):
            raise ValueError("give either region or disease")
        if self.sum_of and not self.is_total:
            raise ValueError("sum_of does not go with is_total = false")
        if self.level and self.disease:
            raise ValueError("only a region has a level")
        return self

    @property
    def role(self) -> str:
        return "disease" if self.region is None else "region"

    @property
    def name(self) -> str:
        return getattr(self, self.role)


class Disruption(Section):
    """Months whose counts say little about normal times; by default for every region and disease."""

    first: MonthText
    last: MonthText
    regions: tuple[str, ...] = ()
    diseases: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.last < self.first:
            raise ValueError(f"last ({self.last}) is before first ({self.first})")
        return self

    def covers(self, series: Sequence[Series], months: pd.PeriodIndex, hierarchy: Hierarchy) -> np.ndarray:
        """Series by month. A region stands for the places in it too."""
        regions = hierarchy.places_within(hierarchy.names("region").spelt(self.regions))
        diseases = hierarchy.names("disease").spelt(self.diseases)
        covered = [
            (not regions or one.region in regions) and (not diseases or one.disease in diseases)
            for one in series
        ]
        return np.outer(np.array(covered, bool), (months >= self.first) & (months <= self.last))


class Interpretation(Section):
    """It is stored with each load that changes it, so that an issued month keeps its meaning."""

    rename: Renames = Renames()
    retired: Retired = Retired()
    totals: tuple[TotalSettings, ...] = ()
    find_totals: bool = True
    # Both give the levels of a place and of those that hold it, nearest first.
    levels: dict[str, tuple[str, ...]] = Field(default_factory=dict)  # by source
    listed: dict[str, tuple[str | None, ...]] = Field(default_factory=dict)  # by address in [regions]
