"""Seeded workspaces of any size, on made-up counts that no model or setting was chosen by."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

MONTHS = pd.period_range(end="2025-12", periods=144, freq="M", name="month")


@dataclass(frozen=True)
class Nation:
    regions: int
    diseases: int
    provinces: int = 0  # which hold the regions, and lie in one nation
    drivers: int = 0
    audiences: int = 0
    age_groups: int = 0
    months_run: int = 1  # before the month that is timed

    @cached_property
    def cases(self) -> pd.DataFrame:
        """Each disease has its level, season and waves, which its regions follow loosely."""
        random, shape = np.random.default_rng(0), (self.regions, self.diseases, len(MONTHS))
        level = random.normal(2.5, 1.8, (self.diseases, 1)) + random.normal(0, 0.8, (*shape[:2], 1))
        phase, swing = random.uniform(0, 12, (self.diseases, 1)), random.uniform(0, 1.2, (self.diseases, 1))
        season = swing * np.sin((np.arange(len(MONTHS)) + phase) * np.pi / 6)
        waves = _wandering(random, shape[1:]) + _wandering(random, shape)
        index = pd.MultiIndex.from_product(
            [self._names("District", self.regions), self._names("Disease", self.diseases), MONTHS],
            names=["region", "disease", "month"],
        )
        return pd.DataFrame({"cases": random.poisson(np.exp(level + season + waves)).ravel()}, index)

    @cached_property
    def weather(self) -> pd.DataFrame:
        values = 20 + 10 * _wandering(
            np.random.default_rng(1), (self.drivers or 1, self.regions, len(MONTHS))
        )
        index = pd.MultiIndex.from_product(
            [self._names("District", self.regions), MONTHS], names=["region", "month"]
        )
        return pd.DataFrame(values.reshape(len(values), -1).T.round(2), index).add_prefix("station_")

    def export(self, folder: Path, last: pd.Period) -> None:
        """Write cases.csv and weather.csv as they stand in a month."""
        for name, table in ("cases", self.cases), ("weather", self.weather):
            rows = table[table.index.get_level_values("month") <= last]
            if self.provinces and name == "cases":
                provinces = self._names("Province", self.provinces)
                rows = rows.assign(
                    province=np.take(provinces, rows.index.codes[0], mode="wrap"), country="Nation"
                )
            if self.age_groups and name == "cases":
                rows = self._by_age(rows)
            rows.to_csv(folder / f"{name}.csv")

    def _by_age(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The same months get the same shares in every export."""
        shares, width = np.full(self.age_groups, 1 / self.age_groups), 100 // self.age_groups
        split = np.random.default_rng(2).multinomial(self.cases["cases"], shares)
        names = pd.Index([f"{age}-{age + width - 1}" for age in range(0, 100, width)], name="age group")
        return pd.DataFrame(split, self.cases.index, names).loc[rows.index].stack().to_frame("cases")

    @property
    def audience_settings(self) -> str:
        names = map(json.dumps, self._names("District", self.audiences))
        return "".join(f"\n[[audiences]]\nname = {name}\nregions = [{name}]\n" for name in names)

    @staticmethod
    def _names(kind: str, count: int) -> list[str]:
        return [f"{kind} {number:03}" for number in range(count)]


def _wandering(random: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    values = random.normal(0, 0.15, shape)
    for month in range(1, shape[-1]):
        values[..., month] += 0.85 * values[..., month - 1]
    return values
