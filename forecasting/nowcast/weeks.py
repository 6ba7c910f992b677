"""Counts by week, up to the last that is known, with the share of each that is in."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from forecasting.nowcast.finer import by_day

WEEKS_KEPT = 6 * 53
WEEKS_PROVISIONAL, LOADS_COMPARED = 6, 12
PRIOR_CASES = 5  # added to both sums, so that a few cases show no delay


@dataclass(frozen=True)
class Weeks:
    """Of some series of one source. Arrays are series by week, the newest last."""

    rows: np.ndarray
    last_day: int
    counts: np.ndarray  # NaN where a day is lacking
    shares: np.ndarray

    @classmethod
    def of(cls, finer: pd.DataFrame, rows: np.ndarray, last_day: int) -> Self:
        """`finer` has these rows alone."""
        if ((finer["days"] == 7) & ((last_day - finer["day"]) % 7 != 6)).any():
            finer = by_day(finer)
        back = (last_day - finer["day"].to_numpy()) // 7
        weeks = int(min(back.max() + 1, WEEKS_KEPT))
        inside = (back >= 0) & (back < weeks)
        cells = (np.searchsorted(rows, finer["row"]) * weeks + weeks - 1 - back)[inside]

        def total(values: pd.Series) -> np.ndarray:
            return np.bincount(cells, values.to_numpy()[inside], len(rows) * weeks).reshape(-1, weeks)

        whole = finer["sparse"].any() | (total(finer["periods"] * finer["days"]) >= 7)
        counts = np.where(whole, total(finer["cases"]).clip(0), np.nan)
        return cls(rows, last_day, counts, np.ones(counts.shape))

    @property
    def first_days(self) -> np.ndarray:
        return self.last_day + 1 - 7 * np.arange(self.counts.shape[1], 0, -1)

    def select(self, chosen: np.ndarray) -> Self:
        return replace(self, rows=self.rows[chosen], counts=self.counts[chosen], shares=self.shares[chosen])

    def with_shares(self, by_age: np.ndarray) -> Self:
        shares, ages = self.shares.copy(), min(by_age.shape[-1], self.shares.shape[1])
        shares[:, -ages:] = by_age[..., :ages][..., ::-1]
        return replace(self, shares=shares)


def last_known_day(finer: pd.DataFrame) -> int:
    return int((finer["day"] + finer["days"]).max()) - 1


def provisional_shares(finer: pd.DataFrame, days: dict[int, int]) -> np.ndarray:
    """By age, how full a source's newest weeks were at earlier loads. `days` has each load's day."""
    sums = finer.groupby(["load", "day", "days", "reported"], as_index=False)["cases"].sum()
    then, now = np.zeros((2, WEEKS_PROVISIONAL))
    for load, day in list(days.items())[-LOADS_COMPARED:]:
        if (known := sums[(sums["load"] <= load) & (sums["reported"] <= day)]).empty:
            continue
        for total, rows in (then, known), (now, sums):
            ages = (last_known_day(known) - rows["day"]) // 7
            recent = ages.between(0, WEEKS_PROVISIONAL - 1)
            total += np.bincount(ages[recent], rows["cases"][recent], WEEKS_PROVISIONAL)
    return np.clip((then + PRIOR_CASES) / (now.clip(0) + PRIOR_CASES), 0.02, 1)
