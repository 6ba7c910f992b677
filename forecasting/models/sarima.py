from itertools import product
from typing import Any

import numpy as np

from forecasting.history import History
from forecasting.models.base import Details, LocalModel, Prediction
from forecasting.quantiles import normal_quantiles


class Sarima(LocalModel):
    """Seasonal ARIMA of log counts, with its order chosen by AICc."""

    @property
    def minimum_months(self) -> int:
        return 30

    def search(self, history: History) -> Details:
        candidates = [
            {"order": [p, 1, q], "seasonal_order": [0, 1, seasonal_q]}
            for p, q, seasonal_q in product(range(2), range(2), range(2))
        ]
        return min(candidates, key=lambda orders: np.nan_to_num(_fit(history, orders).aicc, nan=np.inf))

    def predict(self, history: History, steps: int, choice: Details) -> Prediction:
        fit = _fit(history, choice)
        future = fit.get_forecast(steps)
        return Prediction(normal_quantiles(future.predicted_mean, future.se_mean), {"aicc": fit.aicc})


def _fit(history: History, orders: Details) -> Any:
    from statsmodels.tsa.statespace.sarimax import SARIMAX

    model = SARIMAX(history.log, order=orders["order"], seasonal_order=(*orders["seasonal_order"], 12))
    return model.fit(disp=False, cov_type="none")
