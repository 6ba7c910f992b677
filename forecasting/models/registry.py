"""Every model that users can select, by name, with its default settings."""

from forecasting.models.base import BASELINE, Model
from forecasting.models.chronos2 import Chronos2
from forecasting.models.neural_pooled import NeuralPooled
from forecasting.models.seasonal_naive import SeasonalNaive
from forecasting.models.seasonal_pooled import SeasonalPooled
from forecasting.models.xgboost_pooled import XgboostPooled
from forecasting.studies.registry import STUDY_MODELS

MODELS: dict[str, Model] = {
    BASELINE: SeasonalNaive(),
    "xgboost_pooled": XgboostPooled(),
    "neural_pooled": NeuralPooled(),
    "seasonal_pooled": SeasonalPooled(),
    "chronos2": Chronos2(),
    **STUDY_MODELS,
}
