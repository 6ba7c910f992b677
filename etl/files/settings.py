"""A source that is a file, a glob, a folder or a URL."""

from typing import Literal, Self

from pydantic import Field, model_validator

from etl.source import Context, DriverKind, Observations, Section, Source


class Columns(Section):
    """Headers that are not among the usual ones."""

    date: str | None = None
    year: str | None = None
    region: str | None = None
    disease: str | None = None
    cases: str | None = None
    deaths: str | None = None
    population: str | None = None
    variable: str | None = None
    value: str | None = None


class Correction(Section):
    """Replaces one cell of a file that cannot be edited, for as long as the cell reads `was`."""

    line: int = Field(ge=1)
    was: str
    now: str
    column: str | None = None
    file: str | None = None


class FileSource(Source):
    path: str | None = Field(None, min_length=1)
    url: str | None = Field(None, pattern=r"^https?://", repr=False)
    sheet: str | None = None
    encoding: str | None = None
    columns: Columns = Columns()
    across: Literal["diseases", "regions"] | None = None  # what the columns of a wide table are
    line_list: bool | None = None
    region: str | None = Field(None, min_length=1)
    disease: str | None = Field(None, min_length=1)
    variable: str | None = Field(None, min_length=1)
    national: bool = False
    drivers: dict[str, DriverKind] | None = None  # by default none of a case file, all of a driver file
    where: dict[str, str | tuple[str, ...]] = {}
    ignore: tuple[str, ...] = ()
    weeks: Literal["iso", "mmwr"] | None = None
    week_dates: Literal["start", "end"] | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    decimal: Literal[".", ","] | None = None
    missing: tuple[str, ...] = ()
    corrections: tuple[Correction, ...] = ()

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if (self.path is None) == (self.url is None):
            raise ValueError("give one of path, url and service")
        return self

    def fetch(self, context: Context) -> Observations:
        from etl.files.snapshot import read_source

        return read_source(self, context)
