"""The settings and steps that services have in common."""

import os
import re
from abc import abstractmethod
from collections.abc import Sequence
from datetime import date, timedelta
from typing import Annotated, TypeVar

import pandas as pd
from iso3166 import countries_by_alpha2
from pydantic import AfterValidator, Field

from etl.errors import SourceError
from etl.services.measures import with_statistics
from etl.source import Context, Observations, Region, Source
from forecasting.data.names import listed
from forecasting.data.surroundings import EVERY_REGION

Item = TypeVar("Item")


def _plain_address(url: str) -> str:
    if not re.fullmatch(r"https?://[^\s@?#/]+(/[^\s?#]*)?", url):
        raise ValueError("should be an http(s) address with no password or query; keys go in the environment")
    return url


def _variable_name(name: str) -> str:
    if not re.fullmatch(r"[A-Z][A-Z0-9_]*", name):
        raise ValueError("should be the name of an environment variable, in capitals, and not the key itself")
    return name


def _some(items: tuple[Item, ...]) -> tuple[Item, ...]:
    if not items:
        raise ValueError("should not be empty")
    return tuple(dict.fromkeys(items))


BaseUrl = Annotated[str, AfterValidator(_plain_address)]
KeyVariable = Annotated[str, AfterValidator(_variable_name)]
Some = Annotated[tuple[Item, ...], AfterValidator(_some)]
Code = Annotated[str, Field(pattern=r"^\w[\w.-]*$")]
Year = Annotated[int, Field(ge=1940, le=2100)]
Months = Annotated[int, Field(ge=0, le=1200)]


def is_uid(text: str) -> bool:
    """Whether it has the shape of an ID in DHIS2."""
    return bool(re.fullmatch(r"[A-Za-z][A-Za-z0-9]{10}", text))


def read_key(variable: str, *, required: bool = True) -> str:
    key = os.environ.get(variable, "").strip()
    if (required and not key) or not re.fullmatch(r"[!-~]*", key):
        raise SourceError(f"Set the environment variable {variable} to the service's key, and nothing else.")
    return key


class Service(Source):
    since: Year = 2010

    def span(self, context: Context, earliest: date = date.min) -> tuple[date, date]:
        """Whole months only. That also keeps out the forecasts with which some services end a series."""
        first = max(date(self.since, 1, 1), earliest)
        last = context.today.replace(day=1) - timedelta(days=1)
        if first > last:
            raise SourceError(f"No month since {first} has ended. Set `since` to an earlier year.")
        return first, last


class RegionalService(Service):
    regions: tuple[str, ...] = ()  # by default all

    def chosen(self, context: Context) -> list[Region]:
        known = {region.name: region for region in context.regions}
        return [known.get(name, Region(name)) for name in dict.fromkeys(self.regions) or known]


class DailyService(RegionalService):
    """Daily drivers for each region's own place."""

    overlap_months: Months = 3

    @abstractmethod
    def days(self, region: Region, context: Context) -> pd.DataFrame:
        """`variable`, `unit`, `start` and `value`."""

    def can_serve(self, region: Region) -> bool:
        return region.latitude is not None and region.longitude is not None

    def fetch(self, context: Context) -> Observations:
        regions = self.chosen(context)
        if not (served := [region for region in regions if self.can_serve(region)]):
            raise SourceError("No region has coordinates. Give latitude and longitude under [regions.NAME].")
        rows = pd.concat([self.days(region, context).assign(region=region.name) for region in served])
        if rows.empty:
            raise SourceError("The service has no values for these regions. Check their coordinates.")
        notes = note("No coordinates for", [region.name for region in regions if region not in served])
        notes += note("No values for", sorted({region.name for region in served} - set(rows["region"])))
        return Observations(drivers=with_statistics(rows).assign(step="day", kind=self.kind), notes=notes)


class NationalService(RegionalService):
    country: str | None = Field(None, pattern=r"^[A-Za-z]{2,3}$")  # by default each region's own

    def countries(self, context: Context) -> pd.DataFrame:
        """Each `region` and its `country`, in three letters. A lone country serves every region."""
        codes = {region.name: self.country or region.country for region in self.chosen(context)}
        codes = codes or {EVERY_REGION: self.country}
        countries = {region: _three_letters(code.upper()) for region, code in codes.items() if code}
        if not countries:
            raise SourceError(
                'No country is known. Give one, as in country = "BRA", here or for each region.'
            )
        if not self.regions and len(distinct := set(countries.values())) == 1:
            countries = {EVERY_REGION: distinct.pop()}
        return pd.DataFrame(countries.items(), columns=["region", "country"])


def note(opening: str, names: Sequence[str]) -> tuple[str, ...]:
    """A note on these names, if there are any."""
    return (f"{opening} {listed(names)}.",) if names else ()


def _three_letters(code: str) -> str:
    if len(code) == 2 and code not in countries_by_alpha2:
        raise SourceError(f"The country {code} is not known. Give its ISO 3166 code.")
    return countries_by_alpha2[code].alpha3 if len(code) == 2 else code
