"""The settings that say where a source's files are, and how to read them."""

import codecs
import json
import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, StrictBool, StrictInt, field_validator, model_validator

from etl.source import AgeGroups, DriverKind, Source
from forecasting.data.interpretation import Section

Names = Annotated[
    tuple[str, ...],
    BeforeValidator(lambda names: [names] if isinstance(names, str) else names),
    Field(min_length=1),
]
Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
FIELD = r"\{(region|disease|variable|date|age|sex)\}"  # in a pattern of headers
Lines = dict[str, Any]  # some of a source's settings, by their keys in the file, such as "columns.date"
_FOR_FORECASTS = {"name", "kind", "path", "url", "attribution", "model", "rename", "region", "disease"}
_FOR_FORECASTS |= {"sheet", "encoding", "decimal", "date_order", "where", "exclude", "corrections"}


class Columns(Section):
    """The header for each role. An empty one says that the table has no such column."""

    date: str | None = None
    end: str | None = None  # each row's last day, where `date` is its first
    reported: str | None = None  # the date of report, where `date` is that of the event
    year: str | None = None
    day: str | None = None
    region: Names | None = None  # several are joined, as in "Measles / 0-4"
    parents: Names | None = None  # the places that hold the region, the nearest first
    code: str | None = None  # the region's
    disease: Names | None = None
    cases: str | None = None
    deaths: str | None = None
    admissions: str | None = None
    tests: str | None = None
    population: str | None = None
    age: str | None = None
    age_unit: str | None = None  # says for each row whether its age is in years, months or days
    sex: str | None = None
    variable: Names | None = None
    value: str | None = None
    unit: str | None = None
    flag: str | None = None  # says what a blank count means
    id: str | None = None  # a case's, where it may have several rows

    def chosen(self) -> dict[str, tuple[str, ...]]:
        listed = {role: (names,) if isinstance(names, str) else names for role, names in self if names}
        return {role: names for role, names in listed.items() if any(names)}


class Correction(Section):
    """Replaces one cell of a file that cannot be edited, for as long as the cell reads `was`."""

    line: int = Field(ge=1)
    was: str
    now: str
    column: int | None = Field(None, ge=1)
    file: str | None = None


class FileSettings(Source):
    path: str | None = Field(None, min_length=1)
    url: str | None = Field(None, pattern=r"^https?://", repr=False)
    sheet: str | None = None
    encoding: str | None = None
    columns: Columns = Columns()
    across: Literal["period", "region", "disease", "variable"] | None = None  # what the headers name
    header_pattern: Names | None = None  # of the columns of figures, such as "{variable}_{date}"
    line_list: bool | None = None
    undated: Literal["refuse", "skip"] = "refuse"
    overlap: Literal["add", "replace"] | None = None
    region: str | None = Field(None, min_length=1)
    disease: str | None = Field(None, min_length=1)
    variable: str | None = Field(None, min_length=1)
    national: bool = False
    drivers: dict[str, DriverKind] | None = None  # by default none of a case file, all of a driver file
    where: dict[str, Names] = Field(default_factory=dict)
    exclude: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    sum_over: tuple[str, ...] = ()
    average_over: tuple[str, ...] = ()
    age_groups: AgeGroups | None = None
    ages_in: Literal["years", "months", "days"] = "years"  # of a bare number
    female: tuple[str, ...] = ()  # how the sex is written, if not in a usual way
    male: tuple[str, ...] = ()
    repeats: Literal["add", "average", "last"] | None = None  # further rows for one series and period
    ignore: tuple[str, ...] = ()
    dated_by: Literal["title", "name"] | None = None  # gives the year or period that the rows lack
    year: int | None = Field(None, ge=1900, le=2100)
    year_starts: int | None = Field(None, ge=1, le=53)  # the first month or week of a season or fiscal year
    year_named_by: Literal["start", "end"] = "start"
    since: int | None = Field(None, ge=1900, le=2100)
    calendar: Literal["gregorian"] | None = None
    step: Literal["day", "week", "month", "quarter", "year", "uneven"] | None = None  # of a date or a number
    weeks: Literal["iso", "mmwr", "january"] | None = None
    week_dates: Literal["start", "end"] | None = None  # also of uneven periods
    weekday: Weekday | None = None  # of a week's date; one beside it is taken for it
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    swapped: bool | None = None  # day and month, in dates that begin with the year and allow it
    decimal: Literal[".", ","] | None = None
    missing: tuple[str, ...] = ()
    zero: tuple[str, ...] = ()
    negatives: Literal["refuse", "subtract"] = "refuse"
    cumulative: StrictBool | tuple[StrictInt | str, ...] | None = None  # or only in these years and series
    restarts: Literal["never", "yearly", "at_falls"] | None = None
    corrections: tuple[Correction, ...] = ()
    accepted: tuple[str, ...] = ()  # digests of disagreements in which the reading is right

    @field_validator("header_pattern")
    @classmethod
    def _known_fields(cls, patterns: tuple[str, ...]) -> tuple[str, ...]:
        for fields in (re.findall(FIELD, pattern) for pattern in patterns):
            if not fields or len(set(fields)) < len(fields):
                raise ValueError(
                    "needs {region}, {disease}, {variable}, {date}, {age} or {sex}, each at most once"
                )
        return patterns

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            return codecs.lookup(name).name.removesuffix("-sig")
        except LookupError:
            raise ValueError(f'{name!r} is not an encoding, such as "utf-8" or "gb18030"') from None

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if (self.path is None) == (self.url is None):
            raise ValueError("give one of path, url and service")
        return self

    def lines(self) -> Lines:
        """The settings that are given."""
        given = self.model_dump(mode="json", exclude_unset=True, exclude_none=True)
        for role, names in given.pop("columns", {}).items():
            given[f"columns.{role}"] = names[0] if isinstance(names, list) and len(names) == 1 else names
        return given

    def having(self, lines: Lines) -> Self:
        """With these settings in place of its own."""
        settings: Lines = {"columns": {}}
        for key, value in (self.lines() | lines).items():
            role = key.removeprefix("columns.")
            (settings if role == key else settings["columns"])[role] = value
        return self.model_validate(settings)


class ForecastFileSettings(FileSettings):
    """The layout of forecasts is fixed, so few of a file's settings apply."""

    model: str | None = None  # as in `team-model`, where the files hold several

    @model_validator(mode="after")
    def _only_what_applies(self) -> Self:
        if idle := sorted(self.model_fields_set - _FOR_FORECASTS):
            raise ValueError(f"a source of forecasts has no setting `{idle[0]}`")
        return self


def as_line(key: str, value: object) -> str:
    return f"{key} = {as_toml(value)}"


def as_toml(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(as_line(as_toml(key), one) for key, one in value.items()) + " }"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(as_toml, value))}]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
