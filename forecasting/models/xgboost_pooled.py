from collections import defaultdict
from dataclasses import replace

import numpy as np
from pydantic import Field

from forecasting.models.base import NotApplicableError, PooledModel, Prediction
from forecasting.panel import Panel
from forecasting.pooled.examples import Examples, make_examples, recency, training_points
from forecasting.pooled.predictions import latest_examples, per_series, require_examples
from forecasting.pooled.rehearsal import simulated_examples
from forecasting.pooled.states import States
from forecasting.quantiles import LEVELS, MEDIAN

Inputs = dict[tuple[str, str], np.ndarray]
SIMULATED_ROWS = 20_000


class XgboostPooled(PooledModel):
    """Boosted trees that learn all series and horizons together, with lagged drivers."""

    trees: int = Field(80, ge=1, le=5000)
    depth: int = Field(4, ge=1, le=10)
    learning_rate: float = Field(0.06, gt=0, le=1)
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
        # Trees would learn a few series by heart, and then be far too sure; simulated rows prevent that.
        simulated = simulated_examples(steps)
        simulated = replace(simulated, drivers={key: np.zeros(len(simulated.rows)) for key in past.drivers})
        own = _table(past, recency(states, past.times), self.max_rows)
        rehearsed = _table(simulated, np.ones(len(simulated.rows)), SIMULATED_ROWS)
        inputs, target, weight = map(np.concatenate, zip(own, rehearsed, strict=True))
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
        median = np.sum(list(parts.values()), axis=0)
        quantiles = median[..., None] + width[..., None] * (shape - shape[MEDIAN]) * 1.1
        return per_series(states, latest, quantiles, parts)


def _table(examples: Examples, importance: np.ndarray, limit: int) -> tuple[np.ndarray, ...]:
    """Inputs, target and weight, with a row for each of at most `limit` observed example steps."""
    observed = np.argwhere(np.isfinite(examples.target))
    cells = tuple(np.random.default_rng(0).permutation(observed)[:limit].T)
    target = (examples.target - sum(_base(examples).values())) / examples.scale[:, None]
    inputs = np.column_stack([values[cells] for values in _inputs(examples).values()])
    return inputs, target[cells], (importance * np.sqrt(examples.scale))[cells[0]]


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
