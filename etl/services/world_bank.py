"""World Bank indicators: yearly and national, as drivers or as a country's population."""

from typing import Literal, Self

import pandas as pd
from pydantic import AliasPath, BaseModel, Field, FiniteFloat, RootModel, model_validator

from etl.errors import SourceError
from etl.services.http import Client
from etl.services.service import BaseUrl, Code, NationalService, Some, note
from etl.source import Context, Lag, Observations

POPULATION = "SP.POP.TOTL"
KNOWN = {"NY.GDP.PCAP.KD.ZG": "gdp_per_head_growth", "SL.UEM.TOTL.ZS": "unemployment"}  # both in percent
MOST_YEARS_AHEAD = 3


class _Meta(BaseModel):
    pages: int = Field(le=100)
    total: int


class _Fault(BaseModel):
    id: str = Field(validation_alias=AliasPath("message", 0, "id"))
    text: str = Field(validation_alias=AliasPath("message", 0, "value"))


class _Row(BaseModel):
    country: str = Field(validation_alias="countryiso3code")
    year: int = Field(validation_alias="date")
    value: FiniteFloat | None


class _Answer(RootModel[tuple[_Meta, list[_Row] | None] | tuple[_Fault]]):
    pass


class WorldBank(NationalService):
    kind: Literal["economy", "population"] = "economy"
    lag: Lag = 7  # a year's figures come out in the next July
    attribution: str | None = "World Bank, World Development Indicators (CC BY 4.0)"
    base_url: BaseUrl = "https://api.worldbank.org"
    variables: Some[Code] = tuple(KNOWN)

    @model_validator(mode="after")
    def _whole_countries(self) -> Self:
        if self.kind == "population" and not self.regions:
            raise ValueError(
                "this population is national, so list in `regions` those that are whole countries"
            )
        return self

    def fetch(self, context: Context) -> Observations:
        places = self.countries(context)
        countries = sorted(set(places["country"]))
        if self.kind == "population":
            return self._population(places, self._ask(POPULATION, countries, context), context.today.year)
        rows = pd.concat(self._ask(code, countries, context).assign(code=code) for code in self.variables)
        found = set(zip(rows["code"], rows["country"], strict=True))
        absent = [f"{code} in {c}" for code in self.variables for c in countries if (code, c) not in found]
        drivers = _dated(places.merge(rows))
        codes = drivers.pop("code")
        drivers = drivers.assign(variable=codes.replace(KNOWN), unit=codes.map(dict.fromkeys(KNOWN, "%")))
        drivers = drivers.assign(step="year", kind=self.kind, statistic="mean")
        return Observations(drivers=drivers, notes=note("No values of", absent))

    def _population(self, places: pd.DataFrame, rows: pd.DataFrame, this_year: int) -> Observations:
        if places["country"].duplicated().any() or len(places) < len(set(self.regions)):
            raise SourceError("This population is national: each of `regions` needs a country of its own.")
        ahead, notes = [], note("No population for", sorted(set(places["country"]) - set(rows["country"])))
        for country, years in rows.sort_values("year").groupby("country"):
            last_two = years.tail(2)
            earlier, before = last_two[["year", "value"]].iloc[0]
            latest, people = last_two[["year", "value"]].iloc[-1]
            growth = (people / before) ** (1 / max(latest - earlier, 1))
            steps = range(1, min(this_year - int(latest), MOST_YEARS_AHEAD) + 1)
            ahead += [(country, int(latest) + n, round(people * growth**n)) for n in steps]
            notes += (f"{country}: the population after {latest:.0f} is extrapolated.",) if steps else ()
        rows = pd.DataFrame([*rows.to_numpy(), *ahead], columns=["country", "year", "population"])
        return Observations(population=_dated(places.merge(rows)), notes=notes)

    def _ask(self, indicator: str, countries: list[str], context: Context) -> pd.DataFrame:
        client = Client(self.base_url)
        path = f"/v2/country/{';'.join(countries)}/indicator/{indicator}"
        query = {"format": "json", "date": f"{self.since}:{context.today.year}", "per_page": "1000"}
        rows: list[_Row] = []
        page, meta = 1, _Meta(pages=1, total=0)
        while page <= meta.pages:
            answer = client.json(_Answer, path, query | {"page": str(page)}).root
            if len(answer) == 1:  # errors come with status 200
                raise SourceError(
                    f"{client.host} refused {indicator} for {', '.join(countries)}: "
                    f"{client.quoted(f'{answer[0].text} (error {answer[0].id})')}. Check these codes."
                )
            meta, page = answer[0], page + 1
            rows += answer[1] or []
        if len(rows) != meta.total:
            raise SourceError(f"{client.host} sent {len(rows)} of {meta.total} rows. Try again later.")
        # A range that lies outside the data is ignored, and every year comes back.
        kept = [row for row in rows if row.value is not None and self.since <= row.year <= context.today.year]
        return pd.DataFrame(map(dict, kept), columns=["country", "year", "value"])


def _dated(rows: pd.DataFrame) -> pd.DataFrame:
    if rows.empty:
        raise SourceError("The World Bank has no values for these countries and years. Check `since`.")
    starts = pd.to_datetime(rows["year"].astype(str), format="%Y")
    return rows.drop(columns=["country", "year"]).assign(start=starts)
