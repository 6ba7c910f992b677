"""OECD's SDMX service. Each pull takes the whole series, so a rebased index is never spliced."""

import csv
import io
from typing import Annotated, Literal, Self

import pandas as pd
from pydantic import BaseModel, Field, FiniteFloat, TypeAdapter, ValidationError, model_validator

from etl.errors import SourceError
from etl.services.http import Client, RefusedError
from etl.services.pacing import HOUR, Allowance
from etl.services.service import BaseUrl, NationalService, Some, note
from etl.source import Context, Lag, Observations

ALLOWANCE = Allowance({HOUR: 60})
STEPS = {"M": "month", "Q": "quarter", "Y": "year"}
UNITS = {"PA": "%", "IX": "index"}
STALE_MONTHS = {"month": 6, "quarter": 9, "year": 24}


class _Row(BaseModel, alias_generator=str.upper):
    ref_area: str
    time_period: str = Field(pattern=r"^[12]\d{3}(-0[1-9]|-1[0-2]|-Q[1-4])?$")
    obs_value: FiniteFloat | None = None
    unit_measure: str = ""
    unit_mult: int = Field(0, ge=-15, le=15)
    base_per: str = ""


class Oecd(NationalService):
    kind: Literal["economy"] = "economy"
    lag: Lag = 1
    attribution: str | None = "OECD (CC BY 4.0)"
    base_url: BaseUrl = "https://sdmx.oecd.org"
    variable: str = Field("cpi_inflation", min_length=1)
    series: str = Field("M+Q.N.CPI.PA._T.N.GY", pattern=r"^[\w.+-]+$")  # the series key, after the country
    # Some countries go on in the second, while the first stops without a word.
    dataflows: Some[Annotated[str, Field(pattern=r"^\w[\w.,@-]*$")]] = (
        "OECD.SDD.TPS,DSD_PRICES@DF_PRICES_ALL,1.0",
        "OECD.SDD.TPS,DSD_PRICES_COICOP2018@DF_PRICES_C2018_ALL,1.0",
    )

    @model_validator(mode="after")
    def _named(self) -> Self:
        if "series" in self.model_fields_set and "variable" not in self.model_fields_set:
            raise ValueError("give `variable`, a name for this series")
        return self

    def fetch(self, context: Context) -> Observations:
        places = self.countries(context)
        countries = sorted(set(places["country"]))
        first, last = self.span(context)
        records = [
            _record(row, flow)
            for flow in self.dataflows
            for row in self._ask(flow, countries)
            if row.ref_area in countries and row.obs_value is not None
        ]
        if not (records := [r for r in records if first <= r["start"].date() and r["end"].date() <= last]):
            raise SourceError(f"OECD has no {self.series} for {', '.join(countries)}. Check `series`.")
        rows = pd.concat(_current(one) for _, one in pd.DataFrame(records).groupby("country"))
        notes = note("OECD has nothing for", sorted(set(countries) - set(rows["country"])))
        for row in rows.sort_values("end").groupby("country").tail(1).itertuples():
            if row.end + pd.DateOffset(months=STALE_MONTHS[row.step]) < pd.Timestamp(last):
                notes += (f"{row.country} ends in {row.end:%Y-%m}. It may go on in another dataflow.",)
        drivers = places.merge(rows)[["region", "start", "step", "value", "unit"]]
        drivers = drivers.assign(variable=self.variable, kind=self.kind, statistic="mean")
        return Observations(drivers=drivers, notes=notes)

    def _ask(self, flow: str, countries: list[str]) -> list[_Row]:
        client = Client(
            self.base_url, ALLOWANCE, advice={403: "OECD allows 60 downloads an hour; try later."}
        )
        path = f"/public/rest/data/{flow}/{'+'.join(countries)}.{self.series}"
        try:
            return client.get(
                _parse, path, {"startPeriod": f"{self.since}-01", "format": "csvfilewithlabels"}
            )
        except RefusedError as error:
            if error.status == 404:  # nothing matches
                return []
            raise


def _parse(body: bytes) -> list[_Row]:
    reader = csv.DictReader(io.StringIO(body.decode("utf-8-sig", errors="replace"), newline=""))
    try:
        lines = list(reader)
        if "OBS_VALUE" in (reader.fieldnames or ()) and not any(None in line.values() for line in lines):
            filled = [
                {name: cell for name, cell in line.items() if cell not in ("", "NaN")} for line in lines
            ]
            return TypeAdapter(list[_Row]).validate_python(filled)
    except (csv.Error, ValidationError):
        pass
    raise SourceError("OECD's answer is not a whole table of monthly, quarterly or yearly values. Try later.")


def _record(row: _Row, flow: str) -> dict:
    period = pd.Period(row.time_period)
    return {
        "country": row.ref_area,
        "flow": flow,
        "step": STEPS[period.freqstr[0]],
        "start": period.start_time,
        "end": period.end_time,
        "value": (row.obs_value or 0) * 10**row.unit_mult,
        "unit": f"{UNITS.get(row.unit_measure, row.unit_measure)} {row.base_per}".strip(),
    }


def _current(rows: pd.DataFrame) -> pd.DataFrame:
    """Of one country's series, the one that runs latest; of equals, the finest, then the longest."""
    candidates = [one for _, one in rows.groupby(["flow", "step"])]
    if any(one["start"].duplicated().any() or one["unit"].nunique() > 1 for one in candidates):
        raise SourceError("`series` matches several series for a country. Fill in each position of the key.")
    best = max(candidates, key=lambda one: (one["end"].max(), one["start"].max(), len(one)))
    # Unlike an index, a percentage has the same scale in every dataflow.
    alike = rows[rows["step"].isin(best["step"]) & rows["unit"].isin(best["unit"]) & rows["unit"].eq("%")]
    return pd.concat([best, alike]).drop_duplicates("start")
