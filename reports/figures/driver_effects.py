"""The outside variables in a bulletin's forecasts: their effects, their values and the evidence for them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from forecasting.data.hierarchy import ROLES
from forecasting.data.panel import PARTS, Series
from forecasting.drivers.causes import of_sum
from forecasting.drivers.sums import summed_contributions
from reports.figures.scope import Scope
from reports.masking.results import among

TWIN_CORRELATION, SERIES_CORRELATED = 0.98, 20
VERDICTS = "helped", "not_shown", "worse"

# What a variable of each kind measures, by its name.
TOPICS = {
    "weather": {
        "rain": r"rain|precip|prcp|降水|雨",
        "humidity": r"humid|\brh\b|湿",
        "temperature": r"temp|\bt ?(min|max|mean|avg)|温",
        "sunshine": r"\bsun|日照",
        "wind": r"wind|风",
        "pressure": r"pressure|气压",
    },
    "pollutant": {
        "pm25": r"\bpm ?2 ?5",
        "pm10": r"\bpm ?10",
        "o3": r"\bo3\b|ozone",
        "no2": r"\bno2\b",
        "so2": r"\bso2\b",
        "aqi": r"\b(aqi|psi)\b",
        "co": r"\bco\b",
    },
    "economy": {"prices": r"\bcpi\b", "unemployment": r"unemploy"},
    "search": {"search": ""},
}


def topic_of(variable: str, kind: str) -> str | None:
    spaced = re.sub(r"[\W_]+", " ", variable).casefold()
    return next(
        (topic for topic, pattern in TOPICS.get(kind, {}).items() if re.search(pattern, spaced)), None
    )


class Proof(NamedTuple):
    verdict: str  # one of VERDICTS, or untested
    improvement: float = np.nan


class DriverValue(NamedTuple):
    first_month: pd.Period
    last_month: pd.Period
    value: float  # their mean
    usual: float
    unit: str


class DriverEffects:
    def __init__(self, scope: Scope) -> None:
        self.scope, rows = scope, scope.facts.contributions
        self._drivers = {driver.name: driver for driver in scope.snapshot.panel.drivers}
        outside = rows[~rows["driver"].isin(PARTS)]
        self.kinds = dict(zip(outside["driver"], outside["kind"], strict=True))
        self._leaders = self._grouped(self.kinds)

    def outside(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Those of some contributions that are of outside variables, each with its group's `leader`."""
        rows = rows[~rows["driver"].isin(PARTS)]
        return rows.assign(leader=rows["driver"].map(self._leaders))

    def contributions(self, members: Sequence[Series], medians: Mapping[int, float]) -> pd.DataFrame:
        """Horizon, driver, kind and contribution, of one series or of a sum that has these medians."""
        rows = self.scope.facts.contributions
        rows = rows[among(rows, set(members)) & rows["horizon"].isin(medians)]
        if len(members) == 1 or rows.empty:
            return rows
        table = rows.pivot(index=[*ROLES, "driver"], columns="horizon", values="contribution")
        parts = [
            dict(zip(own.index.get_level_values("driver"), own.to_numpy(), strict=True))
            for _, own in table.groupby(list(ROLES))
        ]
        if len(parts) < len(members):
            return rows[:0]
        summed = summed_contributions(parts, table.columns.map(medians).to_numpy(float), of_places=True)
        found = (
            pd.DataFrame(summed, table.columns)
            .rename_axis(columns="driver")
            .stack()
            .reset_index(name="contribution")
        )
        return found.assign(kind=found["driver"].map(dict(zip(rows["driver"], rows["kind"], strict=True))))

    def proof(self, disease: str, kind: str) -> Proof:
        """The one verdict on a kind of data. A variable that helped keeps its say, and speaks for it."""
        rows = self.scope.facts.driver_skill
        rows = rows[(rows["disease"] == disease) & (rows["kind"] == kind)]
        whole = _best(map(Proof, rows["kind_verdict"], rows["kind_improvement"]))
        single = _best(map(Proof, rows["verdict"], rows["improvement"]))
        outweighs = whole.verdict == "untested" or (single.verdict == "helped" != whole.verdict)
        return single if outweighs else whole

    def value(
        self, members: Sequence[Series], variable: str, horizon: int, effect: float
    ) -> DriverValue | None:
        """Of the months that did most to give this effect."""
        rows = self.scope.facts.driver_values
        if rows.empty:
            return None
        rows = rows[(rows["driver"] == variable) & (rows["horizon"] == horizon)]
        sizes = {one: self.scope.coming[one][0].median for one in members if one in self.scope.coming}
        spans = of_sum(rows[among(rows, sizes)], sizes)
        if not (pulls := spans["effect"] * effect).gt(0).any():
            return None
        row = spans.loc[pulls.idxmax()]
        months = (pd.Period(row[name], "M") for name in ("first_month", "last_month"))
        return DriverValue(
            next(months), next(months), row["value"], row["usual"], self._units.get(variable, "")
        )

    @cached_property
    def _units(self) -> dict[str, str]:
        rows = self.scope.facts.units
        return dict(zip(rows["variable"], rows["unit"], strict=True))

    def _grouped(self, kinds: dict[str, str]) -> dict[str, str]:
        """For each variable, the first of those that are explained together with it.

        They measure the same, or are near copies, between which a model splits its credit at whim.
        """
        known = {
            name: self._drivers[name].values[:SERIES_CORRELATED].ravel()
            for name in kinds.keys() & self._drivers
        }
        alike = pd.DataFrame(known).corr(min_periods=12) >= TWIN_CORRELATION
        topics = {
            name: name if name in self.scope.printed_names else topic_of(name, kinds[name]) or name
            for name in kinds
        }
        leaders: dict[str, str] = {}
        for name, kind in sorted(kinds.items()):
            twins = (
                one
                for one in leaders
                if kinds[one] == kind
                and (topics[one] == topics[name] or ({one, name} <= known.keys() and alike.at[one, name]))
            )
            leaders[name] = leaders.get(next(twins, name), name)
        return leaders


def _best(proofs: Iterable[Proof]) -> Proof:
    tested = (proof for proof in proofs if proof.verdict in VERDICTS)
    return min(
        tested, key=lambda one: (VERDICTS.index(one.verdict), -one.improvement), default=Proof("untested")
    )
