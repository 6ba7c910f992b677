"""The cases of a series, or of a sum of several, by age or by sex."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from forecasting.alerts.shares import MONTHS_BACK, share, with_the_excess
from forecasting.data.ages import by_age, overlapping
from forecasting.data.hierarchy import ROLES
from forecasting.data.names import UNKNOWN


@dataclass(frozen=True)
class Mix:
    groups: tuple[str, ...]  # the known ones, by age
    cases: np.ndarray  # by group and by MONTHS_BACK; 0 in a month that had other groups
    unknown: float  # this month's other cases
    population: np.ndarray  # by group; NaN unless every series gives it

    @classmethod
    def of(cls, rows: pd.DataFrame, column: str, month: pd.Period) -> Self | None:
        """From rows of `cases_by_group`. None if most of the month's cases have no group, or two overlap."""
        rows = rows.assign(back=month.ordinal - rows["month"].array.asi8)
        now, known = rows[rows["back"] == 0], rows[rows[column] != UNKNOWN]
        groups = sorted(set(now[column]) - {UNKNOWN}, key=by_age)
        unknown = now["cases"][now[column] == UNKNOWN].sum()
        if len(groups) < 2 or 2 * unknown >= now["cases"].sum() or overlapping(groups):
            return None
        table = known.groupby([column, "back"])["cases"].sum().unstack(fill_value=0)
        alike = table.drop(groups).sum() == 0
        cases = table.loc[groups, alike].reindex(columns=MONTHS_BACK, fill_value=0)
        return cls(tuple(groups), cases.to_numpy(float), unknown, _population(now, column, groups))

    @property
    def now(self) -> np.ndarray:
        return self.cases[:, -1]

    def usual(self, whole: float) -> np.ndarray:
        """By group, if the series usually has so many cases. It leaves out as many unknown ones as now."""
        shares = [share(own, self.cases.sum(axis=0)).usual for own in self.cases]
        return np.array(shares) * self._known(whole)

    def excess(self, whole: float) -> slice | None:
        return with_the_excess(self.cases, self._known(whole))

    def _known(self, whole: float) -> float:
        return whole * self.now.sum() / (self.now.sum() + self.unknown)


def _population(rows: pd.DataFrame, column: str, groups: list[str]) -> np.ndarray:
    """The sexes of an age are all its people, but the ages of a sex need not be."""
    if column == "sex" and rows["age_group"].ne(UNKNOWN).any():
        return np.full(len(groups), np.nan)
    known = rows[
        rows["sex"].ne(UNKNOWN)
        | rows.groupby(list(ROLES))["sex"].transform(lambda own: own.eq(UNKNOWN).all())
    ]
    people = known.groupby([*ROLES, column])["population"].sum(skipna=False).unstack()
    return people.reindex(columns=groups).sum(skipna=False).to_numpy(float)
