"""What the drivers add to each forecast of a panel."""

import numpy as np

from forecasting.data.panel import Driver
from forecasting.drivers.anomalies import SPANS
from forecasting.drivers.replay import STEPS, felt, replays
from forecasting.drivers.trial import DriverTrial
from forecasting.pooled.examples import Describer


class Influence:
    def __init__(self, describer: Describer, drivers: tuple[Driver, ...]) -> None:
        self._describer, self._drivers, self._diseases = describer, drivers, describer.states.diseases
        now, count = len(describer.states.month) - 1, self._diseases.max() + 1
        past = replays(describer, drivers) if drivers else {}
        self.trials = {disease: DriverTrial(replay, drivers, now) for disease, replay in past.items()}
        self._heard = np.zeros((count, len(drivers)), bool)
        # After the last step with a say comes one of zeros, for all later ones.
        self._slopes = np.zeros((count, STEPS + 1, len(drivers), len(SPANS)), np.float32)
        for disease, trial in self.trials.items():
            self._heard[disease] = trial.heard
            self._slopes[disease][:STEPS, trial.chosen] = trial.slopes()

    def passed_over(self, row: int) -> set[str]:
        """Of many drivers, those that the series' disease does not use."""
        trial = self.trials.get(self._diseases[row])
        return (
            {d.name for d in self._drivers} - {self._drivers[one].name for one in trial.chosen}
            if trial
            else set()
        )

    def anomalies(self, rows: np.ndarray, times: np.ndarray) -> np.ndarray:
        """Example by driver by span; 0 for a driver that has no say in the disease."""
        values = felt(self._describer, self._drivers, rows, times)
        return values * self._heard[self._diseases[rows], :, None]

    def latest_effects(self, months_late: np.ndarray) -> np.ndarray:
        """From each series' last count: by series, horizon up to STEPS, driver and span."""
        rows = np.arange(len(months_late))
        anomalies = felt(
            self._describer, self._drivers, rows, len(self._describer.states.month) - 1 - months_late
        )
        steps = (months_late[:, None] + np.arange(STEPS)).clip(max=STEPS)
        return self._slopes[self._diseases[:, None], steps] * anomalies[:, None]

    def effects(self, rows: np.ndarray, times: np.ndarray, steps: np.ndarray) -> dict[str, np.ndarray]:
        """By driver, example by step. They are added to a forecast, and so are their own SHAP values."""
        anomalies = self.anomalies(rows, times)
        places = self._diseases[rows, None], (steps - 1).clip(max=STEPS)
        return {
            driver.name: (self._slopes[*places, column] * anomalies[:, None, column]).sum(axis=-1)
            for column, driver in enumerate(self._drivers)
        }
