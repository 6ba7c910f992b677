"""The methods of five published studies, composed of learners and steps; see docs/studies.md."""

from forecasting.models.base import LocalModel
from forecasting.models.ets import Ets
from forecasting.models.random_walk import RandomWalk
from forecasting.studies.learners.grnn import Grnn
from forecasting.studies.learners.networks import Lstm, Perceptron
from forecasting.studies.learners.splines import Linear, Mars
from forecasting.studies.learners.trees import BoostedTrees, Forest
from forecasting.studies.models.autoregression import Autoregression
from forecasting.studies.models.bayesian_arima import BayesianArima
from forecasting.studies.models.prophet import Prophet
from forecasting.studies.models.residual import Residual
from forecasting.studies.models.sarima import Sarima
from forecasting.studies.models.stacked import Stacked
from forecasting.studies.models.trend_and_season import TrendAndSeason
from forecasting.studies.steps.drivers import Drivers
from forecasting.studies.steps.tuning import Tuning

ARIMA = Sarima(seasonal_order=(0, 0, 0), max_order=5)

LSTM = Autoregression(learner=Lstm(), window=2, drivers=Drivers(use=True))
LIAONING: dict[str, LocalModel] = {
    "lstm": LSTM,
    "arima_lstm": Stacked(members={"arima": ARIMA, "lstm": LSTM}, learner=Lstm(), window=3),
}

DAILY = Drivers(use=True, daily_statistics=True, imputation="nearest", selection="union", keep=14)
NARX = Autoregression(learner=Perceptron(units=50, loss="squared"), drivers=DAILY)
MILSTM = Autoregression(learner=Lstm(seeds=3, loss="squared"), drivers=DAILY)
SWARM_SPACE = {"window": (1, 12), "epochs": (20, 200), "learning_rate": (0.001, 0.05), "decline": (0.01, 1.0)}
ANHUI: dict[str, LocalModel] = {
    "nar": Autoregression(learner=Perceptron(units=20, loss="squared"), window=2),
    "narx": NARX,
    "pso_narx": NARX.with_options({"tuning": Tuning(method="swarm", space=SWARM_SPACE | {"units": (4, 50)})}),
    "milstm": MILSTM,
    "pso_milstm": MILSTM.with_options(
        {"tuning": Tuning(method="swarm", space=SWARM_SPACE | {"units": (4, 16)})}
    ),
}

TREE_GRID = Tuning(method="grid", space={"depth": (2, 3), "min_child_weight": (1, 2)}, folds=10)
HFRS: dict[str, LocalModel] = {
    "xgboost": Autoregression(learner=BoostedTrees(), level_months=3, tuning=TREE_GRID)
}

BOOSTED_ERRORS = Autoregression(
    learner=BoostedTrees(), window=3, level_months=0, tuning=Tuning(method="grid", folds=5)
)
EASTERN_CAPE: dict[str, LocalModel] = {
    "random_walk": RandomWalk(),
    "ets": Ets(),
    "arima": ARIMA,
    "sarima": Sarima(),
    "boosted_arima": Residual(
        first=Sarima(), second=BOOSTED_ERRORS, description="Seasonal ARIMA, and XGBoost for its errors."
    ),
    "bayesian_arima": BayesianArima(),
    "prophet": Prophet(),
    "linear": TrendAndSeason(learner=Linear()),
    "mars": TrendAndSeason(learner=Mars()),
}
FOREST = Autoregression(learner=Forest(), level_months=3)
FOREST_HYBRIDS = {
    f"rf_{name}": Residual(
        first=FOREST, second=model, description=f"A random forest, and {name} for its errors."
    )
    for name, model in EASTERN_CAPE.items()
}

SMOOTHING = (0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 1.0, 1.5, 2.0, 3.0)
HENG: dict[str, LocalModel] = {
    "grnn": Autoregression(
        learner=Grnn(),
        season=False,
        tuning=Tuning(method="grid", space={"window": tuple(range(1, 13)), "smoothing": SMOOTHING}, folds=5),
    ),
    "arima_grnn": Stacked(
        members={"sarima": Sarima()},
        learner=Grnn(),
        window=1,
        tuning=Tuning(method="grid", space={"smoothing": SMOOTHING}, folds=5),
    ),
}

STUDY_MODELS = EASTERN_CAPE | LIAONING | ANHUI | HFRS | HENG | FOREST_HYBRIDS
