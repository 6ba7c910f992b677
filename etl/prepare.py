"""What every source's observations go through on their way to the warehouse."""

from dataclasses import dataclass
from datetime import date

import pandas as pd

from etl.months import monthly_counts, monthly_values
from etl.settings import DataSections
from etl.source import CASE_COLUMNS, DRIVER_COLUMNS, POPULATION_COLUMNS, Observations, Source
from etl.vocabulary import statistic_of
from warehouse.observations import CASES, DAILY_DRIVERS, DRIVERS, POPULATION, Table


@dataclass(frozen=True)
class Snapshot:
    """A source's rows for each of the warehouse's tables."""

    rows: dict[Table, pd.DataFrame]
    notes: tuple[str, ...] = ()


def prepare(observations: Observations, source: Source, settings: DataSections, today: date) -> Snapshot:
    cases = monthly_counts(_typed(observations.cases, CASE_COLUMNS))
    cases = cases.assign(region_total=False, disease_total=False, flag=None)
    drivers = _typed(observations.drivers, DRIVER_COLUMNS).dropna(subset="value")
    drivers["statistic"] = drivers["variable"].map({v: statistic_of(v) for v in drivers["variable"].unique()})
    population = _typed(observations.population, POPULATION_COLUMNS).dropna()
    rows = {
        CASES: cases,
        DRIVERS: monthly_values(drivers),
        DAILY_DRIVERS: drivers[drivers["step"] == "day"].rename(columns={"start": "day"}),
        POPULATION: population.rename(columns={"start": "month"}),
    }
    return Snapshot(rows, observations.notes)


def _typed(rows: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    types = dict.fromkeys(["cases", "deaths", "population", "value"], "float") | {"start": "datetime64[us]"}
    return (
        rows.reindex(columns=columns).astype({c: types.get(c, "str") for c in columns}).reset_index(drop=True)
    )
