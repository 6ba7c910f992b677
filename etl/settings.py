"""The sections of casecast.toml that say where data comes from."""

from collections import Counter
from pkgutil import resolve_name
from typing import Annotated

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SerializeAsAny,
    field_validator,
)

from etl.files.source import FileSource, ForecastSource
from etl.services import SERVICES
from etl.source import Source
from forecasting.data.hierarchy import TOTALS_SOURCE
from forecasting.data.interpretation import Name, Renames, Retired, Section, TotalSettings


class RegionSettings(Section):
    latitude: float | None = Field(None, ge=-90, le=90)
    longitude: float | None = Field(None, ge=-180, le=180)
    country: str | None = Field(None, pattern=r"^[A-Za-z]{2,3}$")
    parent: Name | None = None
    level: Name | None = None
    code: Name | None = None
    to: tuple[str, ...] = ()  # the recipients of its bulletin, for an audience with `each`


class Regions(BaseModel):
    """[regions.NAME] for each, or `table` naming a file of many."""

    model_config = ConfigDict(extra="allow", frozen=True)
    __pydantic_extra__: dict[str, RegionSettings] = Field(init=False)

    table: str | None = None
    # A GeoJSON file, for the maps. It selects nothing from a source, so it stays out of their keys.
    boundaries: str | None = Field(None, repr=False)


def _as_its_class(entry: object) -> object:
    if not isinstance(entry, dict):
        return entry
    if "service" not in entry:
        return (ForecastSource if entry.get("kind") == "forecasts" else FileSource).model_validate(entry)
    service = str(entry["service"])
    if service not in SERVICES:
        raise ValueError(f"service should be one of {', '.join(SERVICES)}, not {service!r}")
    return resolve_name(SERVICES[service]).model_validate({k: v for k, v in entry.items() if k != "service"})


class DataSections(BaseModel):
    sources: tuple[Annotated[SerializeAsAny[Source], BeforeValidator(_as_its_class)], ...] = ()
    regions: Regions = Regions()
    rename: Renames = Renames()
    retired: Retired = Retired()
    totals: tuple[TotalSettings, ...] = ()

    @property
    def source_names(self) -> set[str]:
        """Stored rows under any other name are of a source that has left the settings."""
        return {TOTALS_SOURCE, *(source.name for source in self.sources)}

    @field_validator("sources")
    @classmethod
    def _distinct_names(cls, sources: tuple[Source, ...]) -> tuple[Source, ...]:
        names = Counter([TOTALS_SOURCE, *(source.name.casefold() for source in sources)])
        if taken := [name for name, count in names.items() if count > 1]:
            raise ValueError(f"the name {taken[0]!r} is taken; give each source a name of its own")
        return sources
