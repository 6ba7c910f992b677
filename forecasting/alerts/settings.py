"""The sections [signals] and [[known]] of casecast.toml."""

from collections.abc import Iterator, Sequence
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field

from forecasting.data.diseases import is_watched
from forecasting.data.hierarchy import Hierarchy
from forecasting.data.interpretation import Disruption, MonthText, Section
from forecasting.data.names import is_form_of, means
from forecasting.data.panel import Series


class SignalSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    alpha: float = Field(0.01, ge=0.0001, le=0.2, strict=True)
    absent_months: int = Field(24, ge=6, le=240, strict=True)
    watch_list: tuple[str, ...] | None = None  # None is the vocabulary's
    also_watch: tuple[str, ...] = ()
    thresholds: dict[str, Annotated[int, Field(ge=0, strict=True)]] = {}
    thresholds_per_100k: dict[str, Annotated[float, Field(ge=0, strict=True, allow_inf_nan=False)]] = {}

    def watches(self, disease: str) -> bool:
        if self.watch_list is None and is_watched(disease):
            return True
        return any(is_form_of(name, disease) for name in (*(self.watch_list or ()), *self.also_watch))

    def threshold(self, disease: str, population: np.ndarray) -> np.ndarray:
        """In cases, for places of these sizes: the lowest that is set for the disease; NaN if none is."""
        count, rate = (
            min((limit for name, limit in table.items() if means(name, disease)), default=np.nan)
            for table in (self.thresholds, self.thresholds_per_100k)
        )
        return np.fmin(count, np.floor((rate * np.where(population > 0, population, np.nan) / 1e5).round(6)))


class Known(Section):
    """An alert that the department has explained, at the size that it had in `month`."""

    disease: str
    month: MonthText
    note: str = Field(min_length=1, max_length=300)
    regions: tuple[str, ...] = ()

    def covers(self, series: Sequence[Series], months: pd.PeriodIndex, hierarchy: Hierarchy) -> np.ndarray:
        """Series by month. A region stands for the places in it too."""
        cells = Disruption(first=self.month, last=self.month, regions=self.regions, diseases=(self.disease,))
        return cells.covers(series, months, hierarchy)


class SignalSections(BaseModel):
    signals: SignalSettings = SignalSettings()
    known: tuple[Known, ...] = ()

    def unknown_alert_names(self, hierarchy: Hierarchy) -> Iterator[str]:
        """A message for each name that these sections mention and the data lacks."""
        signals = self.signals
        named = ([*signals.thresholds, *signals.thresholds_per_100k], means), (signals.also_watch, is_form_of)
        for names, finds in named:
            for name in names:
                if not any(finds(name, disease) for disease in hierarchy.diseases):
                    yield f"[signals] names the disease {name!r}, which is not in the data."
        for known in self.known:
            for role, name in ("disease", known.disease), *(("region", one) for one in known.regions):
                if not hierarchy.names(role).find(name):
                    yield f"[[known]] names the {role} {name!r}, which is not in the data."
