"""Every model that users can select, by name, with its default settings."""

from forecasting.models.base import Model
from forecasting.models.ets import Ets
from forecasting.models.random_walk import RandomWalk
from forecasting.models.sarima import Sarima
from forecasting.models.seasonal_naive import SeasonalNaive
from forecasting.models.xgboost_pooled import XgboostPooled

BASELINE = "seasonal_naive"
ENSEMBLE = "ensemble"

MODELS: dict[str, Model] = {
    BASELINE: SeasonalNaive(),
    "random_walk": RandomWalk(),
    "ets": Ets(),
    "sarima": Sarima(),
    "xgboost_pooled": XgboostPooled(),
}
