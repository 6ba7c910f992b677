import numpy as np

from forecasting.data.history import History
from forecasting.models.base import Details, LocalModel, Prediction
from forecasting.quantiles import normal_quantiles


class SeasonalNaive(LocalModel):
    """The same month last year; the baseline for every score."""

    @property
    def is_quick(self) -> bool:
        return True

    @property
    def minimum_months(self) -> int:
        return 13

    def predict(self, history: History, steps: int, choice: Details) -> Prediction:
        log = history.log
        years_ahead, month = np.divmod(np.arange(steps), 12)
        spread = np.sqrt(np.mean((log[12:] - log[:-12]) ** 2))
        return Prediction(normal_quantiles(log[-12:][month], spread * np.sqrt(years_ahead + 1)))
