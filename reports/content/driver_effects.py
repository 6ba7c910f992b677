"""The outside variables in a bulletin's forecasts: their effects, their values and the evidence for them."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from forecasting.data.hierarchy import ROLES
from forecasting.data.panel import PARTS, Series
from forecasting.drivers.causes import of_sum
from forecasting.drivers.sums import summed_contributions
from reports.content.driver_names import variable_label
from reports.content.scope import Scope
from reports.masking.results import among

TWIN_CORRELATION, SERIES_CORRELATED = 0.98, 20
VERDICTS = "helped", "not_shown", "worse"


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
        self.labels = self._labels(dict(zip(outside["driver"], outside["kind"], strict=True)))

    def outside(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Those of some contributions that are of outside variables, each with its `label`."""
        rows = rows[~rows["driver"].isin(PARTS)]
        return rows.assign(label=rows["driver"].map(self.labels))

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

    def _labels(self, kinds: dict[str, str]) -> dict[str, str]:
        """A model splits its credit between near copies at whim, so they share the label of the first."""
        known = {
            name: self._drivers[name].values[:SERIES_CORRELATED].ravel()
            for name in kinds.keys() & self._drivers
        }
        alike = pd.DataFrame(known).corr(min_periods=12) >= TWIN_CORRELATION
        labels: dict[str, str] = {}
        for name, kind in sorted(kinds.items()):
            twins = (one for one in labels if kinds[one] == kind and {one, name} <= known.keys())
            twin = next((one for one in twins if alike.at[one, name]), None)
            labels[name] = labels[twin] if twin else variable_label(self.scope.words, name, kind)
        return labels


def _best(proofs: Iterable[Proof]) -> Proof:
    tested = (proof for proof in proofs if proof.verdict in VERDICTS)
    return min(
        tested, key=lambda one: (VERDICTS.index(one.verdict), -one.improvement), default=Proof("untested")
    )
