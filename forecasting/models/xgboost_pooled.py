from collections import defaultdict
from dataclasses import replace

import numpy as np
from pydantic import Field

from forecasting.models.base import NotApplicableError, PooledModel, Prediction
from forecasting.panel import Panel
from forecasting.pooled.examples import Examples, make_examples, recency, training_points
from forecasting.pooled.predictions import latest_examples, per_series, require_examples
from forecasting.pooled.states import States
from forecasting.quantiles import LEVELS, MEDIAN

Inputs = dict[tuple[str, str], np.ndarray]


class XgboostPooled(PooledModel):
    """Boosted trees that learn all series and horizons together, with lagged drivers."""

    trees: int = Field(150, ge=1, le=5000)
    depth: int = Field(5, ge=1, le=10)
    learning_rate: float = Field(0.07, gt=0, le=1)
    max_rows: int = Field(60_000, ge=1000)
    drivers: bool = True

    @property
    def uses_drivers(self) -> bool:
        return self.drivers

    def predict(self, panel: Panel, steps: int) -> list[Prediction | NotApplicableError]:
        import xgboost

        states = States.of(panel if self.drivers else replace(panel, drivers=()), steps)
        past = make_examples(states, *training_points(states, self.max_rows // 2, seed=0), steps)
        require_examples(len(past.rows))
        cells = np.argwhere(np.isfinite(past.target))
        cells = tuple(np.random.default_rng(0).permutation(cells)[: self.max_rows].T)
        target = ((past.target - sum(_base(past).values())) / past.scale[:, None])[cells]
        inputs = np.column_stack([values[cells] for values in _inputs(past).values()])
        weight = (recency(states, past.times) * np.sqrt(past.scale))[cells[0]]
        train = xgboost.QuantileDMatrix(inputs, target, weight=weight / weight.mean(), max_bin=64)
        options = {"eta": self.learning_rate, "max_depth": self.depth, "max_bin": 64, "nthread": 1}
        options |= {"subsample": 0.7, "colsample_bynode": 0.4, "min_child_weight": 40, "lambda": 20}
        centre = xgboost.train(
            {**options, "objective": "reg:pseudohubererror", "base_score": 0}, train, self.trees
        )
        errors = target - centre.predict(train)
        train.set_label(np.abs(errors) + 0.02)
        spread = xgboost.train({**options, "objective": "reg:gamma", "eta": 0.15, "max_depth": 4}, train, 50)
        shape = np.quantile(errors / spread.predict(train), LEVELS)

        latest = latest_examples(panel, states, steps)
        named = _inputs(latest)
        rows = xgboost.DMatrix(np.column_stack([values.ravel() for values in named.values()]), nthread=1)
        scale = latest.scale[:, None]
        shap = centre.predict(rows, pred_contribs=True).reshape(len(scale), steps, -1) * scale[..., None]
        parts: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(latest.target.shape))
        parts["baseline"] += latest.level[:, None] + shap[..., -1]
        for part, values in (_base(latest) | latest.effects).items():
            parts[part] += values
        for column, (part, _) in enumerate(named):
            parts[part] += shap[..., column]
        width = spread.predict(rows).reshape(len(scale), steps) * scale
        quantiles = sum(parts.values())[..., None] + width[..., None] * (shape - shape[MEDIAN]) * 1.1
        return per_series(states, latest, quantiles, parts)


def _base(examples: Examples) -> dict[str, np.ndarray]:
    """A plain forecast for the trees to correct: the season, and the latest anomaly fading away."""
    terms = examples.terms
    season = terms["season", "lasting"] + 0.4 * terms["season", "recent"] + terms["season", "feasts"]
    anomaly = 0.7 * terms["recent_cases", "month 0"] + 0.2 * terms["recent_cases", "month 1"]
    return {"season": season, "recent_cases": anomaly * 0.85 ** np.arange(examples.target.shape[1])}


def _inputs(examples: Examples) -> Inputs:
    shape = examples.target.shape
    constant = examples.context | examples.drivers
    return {
        ("recent_cases", "step"): np.broadcast_to(np.arange(shape[1]), shape),
        **{key: values / examples.scale[:, None] for key, values in examples.terms.items()},
        **{key: np.broadcast_to(values[:, None], shape) for key, values in constant.items()},
    }
