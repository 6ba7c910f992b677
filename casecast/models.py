"""What a model in another package builds on. See docs/extending.md."""

from forecasting.data.history import History
from forecasting.data.panel import Panel
from forecasting.models.base import Details, LocalModel, NotApplicableError, PooledModel, Prediction
from forecasting.quantiles import LEVELS, normal_quantiles

__all__ = [
    "LEVELS",
    "Details",
    "History",
    "LocalModel",
    "NotApplicableError",
    "Panel",
    "PooledModel",
    "Prediction",
    "normal_quantiles",
]
