"""The counts that are judged, and those that they are judged against."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from forecasting.alerts.steps import Step, find_steps, since_steps
from forecasting.data.panel import Panel


@dataclass(frozen=True)
class JudgedCounts:
    """Arrays are series by month, as in the panel."""

    panel: Panel
    history: Panel | None = None  # says what is usual, if the counts themselves do not

    @cached_property
    def completed(self) -> Panel:
        """With what recent counts will probably come to."""
        return self.panel.completed()

    @cached_property
    def reported(self) -> np.ndarray:
        """A floor is among them: if it passes a limit, so does the true count."""
        return np.where(self.panel.not_reported, np.nan, self.panel.counts)

    @cached_property
    def cases(self) -> np.ndarray:
        """With the reports still expected. It takes a reported case to raise an alert."""
        return np.where(self.reported > 0, np.fmax(self.reported, self.completed.counts), self.reported)

    @cached_property
    def deaths(self) -> np.ndarray:
        return np.where(self.panel.not_reported, np.nan, self.panel.deaths)

    @cached_property
    def is_floor(self) -> np.ndarray:
        return np.isfinite(self.panel.floors)

    @cached_property
    def steps(self) -> dict[int, Step]:
        return find_steps(self._undisturbed, self.panel.series)

    @cached_property
    def baseline(self) -> np.ndarray:
        """The cases that may say what is usual."""
        return since_steps(self._undisturbed, self.steps)

    @cached_property
    def baseline_deaths(self) -> np.ndarray:
        lacking = np.isnan(self.baseline) | self.is_floor | self.panel.not_reported
        deaths = np.where(lacking, np.nan, (self.history or self.panel).deaths)
        return since_steps(deaths, find_steps(deaths, self.panel.series))

    @cached_property
    def _undisturbed(self) -> np.ndarray:
        return np.where(self.panel.disrupted, np.nan, (self.history or self.panel).completed().cases)
