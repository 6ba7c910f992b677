"""Chooses features by how well their earlier months predict a target.

`lagged` is row by feature by lag, standardised. A feature is kept or dropped with all its lags.
"""

from typing import Any, Literal

import numpy as np

from forecasting.studies.learners.base import Samples
from forecasting.studies.learners.trees import Forest

Selection = Literal["none", "lasso", "rfe", "intersection", "union"]

FOLDS = 5
RFE_KEEPS = 0.6  # of the features, each round


def select(lagged: np.ndarray, target: np.ndarray, method: Selection, keep: int | None) -> list[int]:
    """The features that `method` picks; of more than `keep`, those that a random forest ranks first."""
    chosen = set(range(lagged.shape[1]))
    if method != "none":
        if np.ptp(target) < 1e-9:
            return []
        picks = [pick(lagged, target) for pick in _SELECTORS[method]]
        chosen = set.union(*picks) if method == "union" else set.intersection(*picks)
    features = np.array(sorted(chosen), int)
    if keep and len(features) > keep:
        features = _ranked(features, _forest(lagged[:, features], target, trees=300))[:keep]
    return sorted(features.tolist())


def _lasso(lagged: np.ndarray, target: np.ndarray) -> set[int]:
    """The penalty is cross-validated on blocks of consecutive months."""
    from sklearn.linear_model import LassoCV

    fit = LassoCV(alphas=30, eps=0.02, cv=FOLDS, tol=1e-3).fit(lagged.reshape(len(target), -1), target)
    return set(np.flatnonzero((np.abs(fit.coef_) > 1e-9).reshape(lagged.shape[1:]).any(axis=1)).tolist())


def _rfe(lagged: np.ndarray, target: np.ndarray) -> set[int]:
    """Drop a forest's least used features again and again, and keep the set with the best out-of-bag score.

    scikit-learn's RFECV drops single columns, and needs five times the forests for its folds.
    """
    features, scored = np.arange(lagged.shape[1]), []
    while len(features):
        forest = _forest(lagged[:, features], target, trees=60)
        scored.append((forest.oob_score_, features))
        features = _ranked(features, forest)[: int(len(features) * RFE_KEEPS)]
    return set(max(scored, key=lambda pair: pair[0])[1].tolist())


def _forest(lagged: np.ndarray, target: np.ndarray, trees: int) -> Any:
    return Forest(trees=trees).grow(Samples(lagged.reshape(len(target), -1), target))


def _ranked(features: np.ndarray, forest: Any) -> np.ndarray:
    importance = forest.feature_importances_.reshape(len(features), -1).sum(axis=1)
    return features[np.argsort(-importance, kind="stable")]


_SELECTORS = {"lasso": [_lasso], "rfe": [_rfe], "intersection": [_lasso, _rfe], "union": [_lasso, _rfe]}
