import numpy as np

from forecasting.history import History
from forecasting.learners.base import Examples, Learner
from forecasting.models.base import Details
from forecasting.models.learned import counted_months
from forecasting.models.paths import Path, PointModel


class TrendAndSeason(PointModel):
    """A learner whose inputs are the date and the calendar month."""

    learner: Learner

    @property
    def summary(self) -> str:
        return f"{self.learner.summary} of log counts on time and the calendar month."

    @property
    def training_months(self) -> int:
        return 24

    def path(self, history: History, steps: int, choice: Details, explain: bool = False) -> Path:
        times = np.arange(len(history) + steps)
        inputs = np.column_stack([times / 12, np.eye(12)[times % 12]])
        months = counted_months(history, 0)
        values = self.learner.fit(Examples(inputs[months], history.log[months])).predict(inputs)
        return Path(values[len(history) :], values[: len(history)])
