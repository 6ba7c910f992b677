from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from forecasting.studies.learners.base import Learner, Predictor, Samples
from forecasting.studies.steps.tuning import Fold, Values


class BoostedTrees(Learner):
    """XGBoost"""

    explains: ClassVar[bool] = True

    trees: int = Field(300, ge=1, le=5000)
    depth: int = Field(2, ge=1, le=10)
    learning_rate: float = Field(0.05, gt=0, le=1)
    min_child_weight: float = Field(1.0, ge=0)
    sample: float = Field(0.7, gt=0, le=1)  # of the rows and of the inputs, for each tree
    patience: int = Field(5, ge=1)

    def fit(self, examples: Samples) -> Predictor:
        import xgboost

        booster = xgboost.train(self._options(), _matrix(examples.inputs, examples.target), self.trees)
        return Predictor(
            lambda rows: booster.inplace_predict(rows).astype(float),
            lambda rows: booster.predict(_matrix(rows), pred_contribs=True).astype(float),
        )

    def assess(self, examples: Samples, folds: Sequence[Fold]) -> tuple[float, Values]:
        """Stops adding trees once `patience` more have not lowered the held-out error."""
        import xgboost

        matrix = _matrix(examples.inputs, examples.target)
        log = xgboost.cv(
            self._options(), matrix, self.trees, folds=folds, early_stopping_rounds=self.patience
        )
        errors = np.asarray(log["test-rmse-mean"])
        return errors.min(), {"trees": int(errors.argmin()) + 1}

    def _options(self) -> dict[str, float]:
        return {
            "max_depth": self.depth,
            "eta": self.learning_rate,
            "min_child_weight": self.min_child_weight,
            "subsample": self.sample,
            "colsample_bytree": self.sample,
            "max_bin": 32,
            "nthread": 1,
            "seed": 0,
            # XGBoost's generator is shared by all boosters, so others' draws would otherwise change ours.
            "seed_per_iteration": True,
        }


class Forest(Learner):
    """A random forest"""

    explains: ClassVar[bool] = True

    trees: int = Field(100, ge=20, le=5000)
    leaf: int = Field(3, ge=1)

    def fit(self, examples: Samples) -> Predictor:
        forest = self.grow(examples)

        def predict(rows: np.ndarray) -> np.ndarray:
            # For the single rows of a recursion, the forest's own checks cost more than its trees.
            rows = rows.astype(np.float32)
            return np.mean([tree.predict(rows, check_input=False) for tree in forest.estimators_], axis=0)

        def explain(rows: np.ndarray) -> np.ndarray:
            import shap

            explanation = shap.TreeExplainer(forest)(rows)
            return np.column_stack([explanation.values, explanation.base_values])

        return Predictor(predict, explain, forest.oob_prediction_)

    def grow(self, examples: Samples) -> Any:
        """scikit-learn's forest, with its out-of-bag scores."""
        from sklearn.ensemble import RandomForestRegressor

        forest = RandomForestRegressor(
            self.trees, max_features=1 / 3, min_samples_leaf=self.leaf, oob_score=True, random_state=0
        )
        return forest.fit(examples.inputs, examples.target)


def _matrix(inputs: np.ndarray, target: np.ndarray | None = None) -> Any:
    import xgboost

    return xgboost.DMatrix(inputs, target, nthread=1)
