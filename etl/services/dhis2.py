"""DHIS2 analytics: cases, and with them deaths, admissions, tests, population, age and sex."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta
from functools import partial
from typing import Annotated, Literal, Self

import pandas as pd
from epiweeks import Week
from pydantic import AliasPath, BaseModel, Field, model_validator

from etl.errors import SourceError
from etl.groups import ALL, age_names, overlap, sex_names
from etl.months import PERIOD_KEY
from etl.services.dhis2_boundaries import keep_boundaries
from etl.services.dhis2_counts import Returns
from etl.services.downloads import Downloads, TooMuchError
from etl.services.http import Client, RefusedError
from etl.services.service import BaseUrl, Code, KeyVariable, Months, Service, Some, note, read_key
from etl.source import Context, Observations
from forecasting.data.interpretation import Section
from forecasting.data.names import UNKNOWN
from forecasting.data.places import Address, unnamed_level
from forecasting.data.reports import MEASURES
from warehouse.archive.datasets import GROUP

PATH = "/api/analytics.json"
TOO_MUCH = "E7128", "E7131"  # too many rows, and a timeout
GREGORIAN = "iso8601", "gregorian"
LONGEST_PAUSE = timedelta(days=2)  # most servers rebuild their analytics tables every night

Name = Annotated[str, Field(min_length=1)]


class _Named(BaseModel):
    name: str


class _Item(BaseModel):
    name: str | None = None  # USER_ORGUNIT and its like have none


class _System(BaseModel):
    calendar: str = "iso8601"
    rebuilt: datetime | None = Field(None, validation_alias="lastAnalyticsTableSuccess")
    topped_up: datetime | None = Field(None, validation_alias="lastAnalyticsTablePartitionSuccess")


class _Metadata(BaseModel):
    items: dict[str, _Item] = Field(validation_alias=AliasPath("metaData", "items"))
    org_units: list[str] = Field(validation_alias=AliasPath("metaData", "dimensions", "ou"))
    # For each unit, the IDs of those above it from the root down, with slashes between them.
    paths: dict[str, str | None] = Field({}, validation_alias=AliasPath("metaData", "ouHierarchy"))


class _Options(BaseModel):
    items: dict[str, _Item] = Field(validation_alias=AliasPath("metaData", "items"))
    dimensions: dict[str, list[str]] = Field(validation_alias=AliasPath("metaData", "dimensions"))


class Categories(Section):
    """The IDs of the categories whose options are the age groups and the sexes."""

    age: Code | None = None
    sex: Code | None = None


class _Level(_Named):
    id: str = ""
    level: int


class _Levels(BaseModel):
    levels: list[_Level] = Field(validation_alias="organisationUnitLevels")


class _Grid(BaseModel, coerce_numbers_to_str=True):
    headers: list[_Named]
    rows: list[list[str | None]]

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if self.rows and not {"dx", "pe", "value"} <= {header.name for header in self.headers}:
            raise ValueError("dx, pe and value are needed")
        if any(len(row) != len(self.headers) for row in self.rows):
            raise ValueError("rows and headers differ in length")
        return self


class Dhis2(Service):
    kind: Literal["cases"] = "cases"
    attribution: str | None = "DHIS2"
    base_url: BaseUrl
    key_env: KeyVariable = "CASECAST_DHIS2_TOKEN"
    cases: dict[Code, Name] = Field(min_length=1)  # from a data element to its disease
    deaths: dict[Code, Name] = Field(default_factory=dict)
    admissions: dict[Code, Name] = Field(default_factory=dict)
    tests: dict[Code, Name] = Field(default_factory=dict)
    columns: Categories = Categories()
    population: Code | None = None
    data_set: Code | None = None  # its reporting rate tells a zero from a missing report
    least_reporting: float = Field(80, ge=0, le=100)  # percent of a unit's usual reporting rate
    org_units: Some[Code] = ("LEVEL-2",)
    region: Name | None = None  # adds the org units up under this name
    period: Literal["month", "week", "sunday_week", "day"] = "month"
    overlap_months: Months = 24

    def fetch(self, context: Context) -> Observations:
        client = signed_in(self.base_url, self.key_env)
        known_on, notes = _check_server(client, context.today)
        first, last = self.span(replace(context, today=known_on))
        rate = [f"{self.data_set}.REPORTING_RATE"] if self.data_set else []
        items = [*self._elements, *rate]
        regions, levels = self._regions(client, last)
        if self.period.endswith("week"):
            last = max(first, min(last, known_on - timedelta(days=7)))  # weeks that have ended
        history = Downloads(context, first, last, self.overlap_months, tolerance=0)
        totals = self._old_totals(client, history)
        request = self.base_url, items, self.org_units, sorted(regions), self.period, totals
        rows = history.pull(request, partial(self._ask_span, client, items))
        rows["region"] = rows["ou"].map(regions).fillna(rows["ou"])
        if rows["dx"].isin(rate).all():
            raise SourceError(f"{client.host} has no cases for these settings. Check `cases` and `period`.")
        cases, remarks = self._counts(rows, rate, self._periods(first, last))
        notes += note("No values of", sorted(set(items) - set(rows["dx"]))) + remarks
        groups = self._groups(client, history, request, regions)
        if not self.region and not context.read_only:
            notes += keep_boundaries(client, _numbered(client, self.org_units), regions, context.downloads)
        if not self.population:
            return Observations(cases, groups=groups, notes=notes, levels=levels)
        years = _years(first.year, context.today.year)
        people = self._ask(client, [self.population], years).rename(columns={"value": "population"})
        people = people.assign(region=people["ou"].map(regions))[people["population"] > 0]
        people = people[["region", "start", "population"]]
        return Observations(cases, population=people, groups=groups, notes=notes, levels=levels)

    @property
    def elements_read(self) -> set[str]:
        # An item may add a category option combination after a dot.
        return {part for item in (*self._elements, self.population or "") for part in item.split(".")}

    @property
    def _elements(self) -> dict[str, str]:
        return self.cases | self.deaths | self.admissions | self.tests

    def _groups(
        self, client: Client, history: Downloads, request: object, regions: dict[str, str]
    ) -> pd.DataFrame:
        """Asked for apart, since analytics leaves out the elements that lack a category."""
        categories = {
            name: code for name, code in zip(GROUP, (self.columns.age, self.columns.sex), strict=True) if code
        }
        if not categories:
            return pd.DataFrame()
        by, items = list(categories.values()), list(self.cases | self.deaths)
        query = self._query(items, [f"{history.last:%Y%m}"], by) | {"skipData": "true"}
        options = client.json(_Options, PATH, query)
        rows = history.pull(
            (request, by), lambda first, last: self._ask(client, items, self._periods(first, last), by)
        )
        if rows.empty:
            raise SourceError(
                f"{client.host} has no cases by these categories. Check `columns.age` and `columns.sex`."
            )
        rows = rows.assign(region=rows["ou"].map(regions).fillna(rows["ou"]), **dict.fromkeys(GROUP, ""))
        for column, category in categories.items():
            texts = {
                one: options.items.get(one, _Item()).name or ""
                for one in options.dimensions.get(category, ())
            }
            names = (age_names if column == "age_group" else sex_names)(list(texts.values()))
            if set(names.values()) <= {UNKNOWN, ALL}:
                raise SourceError(
                    f"No option of the category {category} is an age or a sex, as `columns` says."
                )
            # Analytics adds up all options, so one that is named like a total is none.
            rows[column] = rows[category].map(texts).map(names).fillna(UNKNOWN).replace(ALL, UNKNOWN)
        parts = (
            rows.assign(disease=rows["dx"].map(diseases), **{name: rows["value"]}).dropna(subset="disease")
            for name, diseases in (("cases", self.cases), ("deaths", self.deaths))
            if diseases
        )
        groups = pd.concat(parts).assign(step=self.period.removeprefix("sunday_")).fillna({"cases": 0})
        if pairs := overlap(groups, PERIOD_KEY):
            one, other = map(client.quoted, pairs[0])
            raise SourceError(f"The age groups {one!r} and {other!r} overlap. Choose another `columns.age`.")
        return groups.filter([*PERIOD_KEY, *GROUP, "cases", "deaths"])

    def _query(
        self, items: list[str], periods: list[str], by: Sequence[str] = ()
    ) -> dict[str, str | list[str]]:
        dimensions = [f"dx:{';'.join(items)}", f"pe:{';'.join(periods)}", *by]
        units = f"ou:{';'.join(self.org_units)}"
        if self.region:
            return {"dimension": dimensions, "filter": units}
        return {"dimension": [*dimensions, units]}

    def _regions(self, client: Client, day: date) -> tuple[dict[str, str], tuple[str, ...]]:
        """Each org unit's address, with its ID as the code; and the names of their levels."""
        if self.region:
            return {"": self.region}, ()
        query = self._query(list(self.cases), [f"{day:%Y%m}"]) | {"skipData": "true", "hierarchyMeta": "true"}
        found = client.json(_Metadata, PATH, query)
        above = {
            unit: [one for one in (found.paths.get(unit) or "").split("/") if one] for unit in found.org_units
        }
        top = _first_whole_level(above, self.org_units)

        def name(unit: str) -> str:
            return (found.items.get(unit, _Item()).name or unit).strip()

        addresses = {
            unit: Address(name(unit), tuple(map(name, path[top:][::-1])), unit)
            for unit, path in above.items()
        }
        depths = {len(path) for path in above.values()}
        levels = _level_names(client, top, *depths) if len(depths) == 1 and any(above.values()) else ()
        return {unit: address.text for unit, address in addresses.items()}, levels

    def _old_totals(self, client: Client, history: Downloads) -> str:
        """One small request that shows whether any of the years kept has been corrected since."""
        summed = self.model_copy(update={"region": "all org units"})
        years = _years(history.first.year, history.overlap_start.year)
        return summed._ask(client, list(self._elements), years).to_csv()

    def _ask_span(self, client: Client, items: list[str], first: date, last: date) -> pd.DataFrame:
        return self._ask(client, items, self._periods(first, last))

    def _periods(self, first: date, last: date) -> dict[str, date]:
        periods = dict(_period(day, self.period) for day in pd.date_range(first, last).date)
        return {name: start for name, start in periods.items() if start >= first}

    def _ask(
        self, client: Client, items: list[str], periods: dict[str, date], by: Sequence[str] = ()
    ) -> pd.DataFrame:
        """`dx`, `ou`, `start`, the categories `by` and `value`, summed over any other dimension."""
        query = self._query(items, list(periods), by) | {"skipMeta": "true", "skipRounding": "true"}
        try:
            grid = client.json(_Grid, PATH, query) if periods else _Grid(headers=[], rows=[])
        except RefusedError as error:
            if any(code in str(error) for code in TOO_MUCH):
                raise TooMuchError(str(error)) from None
            raise
        rows = pd.DataFrame(grid.rows, columns=[header.name for header in grid.headers])
        rows = rows.reindex(columns=["dx", "ou", "pe", "value", *by], fill_value="").fillna(
            dict.fromkeys(by, "")
        )
        rows = rows[rows["pe"].isin(periods) & rows["dx"].isin(items)]
        values = pd.to_numeric(rows["value"], errors="coerce")
        wrong = ~(values >= 0) | (rows["dx"].isin(self._elements) & (values % 1 != 0))
        if wrong.any():
            item, unit, period, value = rows[wrong].iloc[0, :4]
            where = client.quoted(f"{item} is {value!r} for {unit or self.region} in {period}")
            raise SourceError(f"{where}, which is not a count. Correct it in DHIS2, or use another element.")
        rows = rows.assign(value=values, start=pd.to_datetime(rows["pe"].map(periods)))
        return rows.groupby(["dx", "ou", "start", *by], as_index=False)[["value"]].sum()

    def _counts(
        self, rows: pd.DataFrame, rate: list[str], periods: dict[str, date]
    ) -> tuple[pd.DataFrame, tuple[str, ...]]:
        step, is_rate = self.period.removeprefix("sunday_"), rows["dx"].isin(rate)
        starts = pd.DatetimeIndex(list(periods.values()), name="start").as_unit("us")
        returns = Returns(rows[~is_rate], rows[is_rate], starts, days=6 if step == "week" else 0)
        columns = {
            name: returns.counts(getattr(self, name), judge_silence=self.absent != "missing")
            for name in MEASURES
        }
        cases = pd.concat(columns, axis=1).reset_index().assign(step=step)
        short = returns.short_months(self.least_reporting / 100)
        told = [
            f"{Address.of(row.region).name} in {row.month} ({row.rate:.0f}%, usually {row.usual:.0f}%)"
            for row in short.sort_values("month", ascending=False, kind="stable").itertuples()
        ]
        notes = note("A low reporting rate leaves a month incomplete or absent for", told)
        withheld = [
            f"{Address.of(region).name} in {start:%Y-%m}"
            for start, region in returns.withheld.stack().loc[lambda found: found].index[::-1]
        ]
        notes += note(
            "A form without values, which may await approval, counts as missing for",
            [*dict.fromkeys(withheld)],
        )
        return cases.assign(incomplete=returns.within(cases, short)), notes


class _Client(Client):
    def is_answer(self, status: int, body: bytes) -> bool:
        """An import with conflicts may come as 409, with its summary."""
        return status == 200 or (status == 409 and b'"importCount"' in body)


def signed_in(base_url: str, key_env: str) -> Client:
    advice = {401: f"Tokens expire, by default after 30 days. Put a new one in {key_env}."}
    if base_url.rstrip("/").endswith("/api"):
        advice[404] = "Leave /api out of base_url."
    return _Client(base_url, None, read_key(key_env), "ApiToken", advice=advice)


def check_calendar(client: Client) -> _System | None:
    """Refuses any but the Gregorian. Returns what the server says of itself, if it does."""
    try:
        system = client.json(_System, "/api/system/info")
    except RefusedError as error:
        if error.status not in (403, 404):  # as from a proxy that passes only analytics
            raise
        return None
    if system.calendar.lower() not in GREGORIAN:
        raise SourceError(
            f"{client.host} counts its periods in the {client.quoted(system.calendar).title()} calendar, "
            "which casecast cannot use. Exchange files with Gregorian dates instead."
        )
    return system


def _check_server(client: Client, today: date) -> tuple[date, tuple[str, ...]]:
    """The day up to which its analytics knows what was entered, and notes."""
    if not (system := check_calendar(client)):
        return today, ("The server does not tell its calendar, so its periods are taken as Gregorian.",)
    # A job that has never run is dated 1970.
    days = [moment.date() for moment in (system.rebuilt, system.topped_up) if moment and moment.year > 1970]
    built = min(today, max(days, default=today))
    stalled = f"The server last built its analytics tables on {built}, so later entries are missing."
    return built, (stalled,) if today - built > LONGEST_PAUSE else ()


def _first_whole_level(above: dict[str, list[str]], asked: tuple[str, ...]) -> int:
    """How many units to leave off the top of each path. A country is not the sum of one of its provinces."""
    if not any(one.startswith("LEVEL-") for one in asked) or any(
        one.startswith(("USER_", "OU_GROUP")) for one in asked
    ):
        return max(map(len, above.values()), default=0)
    roots = (path.index(one) for path in above.values() for one in asked if one in path)
    return max(roots, default=0)


def _levels(client: Client) -> list[_Level]:
    """A server need not name them."""
    try:
        query = {"fields": "id,level,name", "paging": "false"}
        return client.json(_Levels, "/api/organisationUnitLevels", query).levels
    except RefusedError:
        return []


def _numbered(client: Client, org_units: tuple[str, ...]) -> list[str]:
    """With a level's number in place of its ID."""
    by_id = any(re.match(r"LEVEL-\D", unit) for unit in org_units)
    numbers = {f"LEVEL-{one.id}": f"LEVEL-{one.level}" for one in _levels(client)} if by_id else {}
    return [numbers.get(unit, unit) for unit in org_units]


def _level_names(client: Client, top: int, depth: int) -> tuple[str, ...]:
    """From the units' own level up."""
    names = {one.level: one.name for one in _levels(client)}
    return tuple(
        names.get(level) or unnamed_level(height) for height, level in enumerate(range(depth + 1, top, -1))
    )


def _years(first: int, last: int) -> dict[str, date]:
    return {str(year): date(year, 1, 1) for year in range(first, last + 1)}


def _period(day: date, length: str) -> tuple[str, date]:
    """DHIS2's name for the period that holds the day, and its start."""
    if length == "day":
        return f"{day:%Y%m%d}", day
    if length == "month":
        return f"{day:%Y%m}", day.replace(day=1)
    week = Week.fromdate(day, "iso" if length == "week" else "cdc")
    return f"{week.year}{'W' if length == 'week' else 'SunW'}{week.week}", week.startdate()
