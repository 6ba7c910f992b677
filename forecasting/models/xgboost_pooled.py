from collections import defaultdict
from dataclasses import replace

import numpy as np
from pydantic import Field

from forecasting.data.panel import Panel
from forecasting.drivers.anomalies import SPANS
from forecasting.drivers.influence import Influence
from forecasting.drivers.replay import STEPS
from forecasting.models.base import NotApplicableError, PooledModel, Prediction
from forecasting.pooled.examples import Describer, Examples, Named, training_points
from forecasting.pooled.rehearsal import simulated_examples
from forecasting.pooled.shipped import weights_digest
from forecasting.pooled.states import States
from forecasting.quantiles import LEVELS, MEDIAN

SIMULATED_ROWS = 20_000
MINIMUM_MONTHS, MINIMUM_EXAMPLES = 13, 24
HALF_LIFE_MONTHS = 96
WIDENING = 1.1  # errors on the training rows are smaller than those to come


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

    @property
    def weights_key(self) -> str:
        """The pretrained networks decide which drivers have a say."""
        return weights_digest()

    def predict(self, panel: Panel, steps: int) -> list[Prediction | NotApplicableError]:
        import xgboost

        states, ahead = States.of(panel, max(steps, STEPS)), np.arange(steps) + 1
        describer, drivers = Describer(states), panel.drivers if self.drivers else ()
        past = describer.examples(*training_points(states, self.max_rows // 2, seed=0), ahead)
        if (count := len(past.rows)) < MINIMUM_EXAMPLES:
            raise NotApplicableError(f"Needs {MINIMUM_EXAMPLES} past months to learn from, and has {count}.")
        influence = Influence(describer, drivers)

        def anomalies(values: np.ndarray) -> Named:
            places = np.ndindex(len(drivers), len(SPANS))
            return {
                (drivers[driver].name, [*SPANS][span]): values[:, driver, span] for driver, span in places
            }

        recency = 0.5 ** ((len(panel.months) - 1 - past.times) / HALF_LIFE_MONTHS)
        unexplained = replace(
            past, target=past.target - sum(influence.effects(past.rows, past.times, past.steps).values())
        )
        own = _table(
            unexplained, anomalies(influence.anomalies(past.rows, past.times)), recency, self.max_rows
        )
        # Trees would learn a few series by heart, and then be far too sure; simulated rows prevent that.
        simulated = simulated_examples(steps)
        calm = anomalies(np.zeros((len(simulated.rows), len(drivers), len(SPANS)), np.float32))
        rehearsed = _table(simulated, calm, np.ones(len(simulated.rows)), SIMULATED_ROWS)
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

        latest = describer.examples(
            np.arange(len(panel.series)), len(panel.months) - 1 - panel.months_late, ahead
        )
        named = _inputs(latest, anomalies(influence.anomalies(latest.rows, latest.times)))
        rows = xgboost.DMatrix(np.column_stack([values.ravel() for values in named.values()]), nthread=1)
        scale = latest.scale[:, None]
        shap = centre.predict(rows, pred_contribs=True).reshape(len(scale), steps, -1) * scale[..., None]
        parts: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(latest.target.shape))
        parts["baseline"] += latest.level[:, None] + shap[..., -1]
        for part, values in (
            _base(latest) | influence.effects(latest.rows, latest.times, latest.steps)
        ).items():
            parts[part] += values
        for column, (part, _) in enumerate(named):
            parts[part] += shap[..., column]
        width = spread.predict(rows).reshape(len(scale), steps) * scale
        median = np.sum(list(parts.values()), axis=0)
        quantiles = median[..., None] + width[..., None] * (shape - shape[MEDIAN]) * WIDENING
        return [
            Prediction.of_row(quantiles, parts, row)
            if age >= MINIMUM_MONTHS
            else NotApplicableError(f"Needs {MINIMUM_MONTHS} months of counts, and has {age:.0f}.")
            for row, age in enumerate(states.age[latest.rows, latest.times])
        ]


def _table(examples: Examples, drivers: Named, importance: np.ndarray, limit: int) -> tuple[np.ndarray, ...]:
    """Inputs, target and weight, with a row for each of at most `limit` observed example steps."""
    observed = np.argwhere(np.isfinite(examples.target))
    cells = tuple(np.random.default_rng(0).permutation(observed)[:limit].T)
    target = (examples.target - sum(_base(examples).values())) / examples.scale[:, None]
    inputs = np.column_stack([values[cells] for values in _inputs(examples, drivers).values()])
    return inputs, target[cells], (importance * np.sqrt(examples.scale))[cells[0]]


def _base(examples: Examples) -> dict[str, np.ndarray]:
    """A plain forecast for the trees to correct: the season, and the latest anomaly fading away."""
    terms = examples.moving | examples.fixed
    season = terms["season", "lasting"] + 0.4 * terms["season", "recent"] + terms["season", "feasts"]
    anomaly = 0.7 * terms["recent_cases", "month 0"] + 0.2 * terms["recent_cases", "month 1"]
    return {"season": season, "recent_cases": anomaly[:, None] * 0.85 ** (examples.steps - 1)}


def _inputs(examples: Examples, drivers: Named) -> Named:
    fixed = {key: values / examples.scale for key, values in examples.fixed.items()}
    context = {(part, f"state: {name}"): values for (part, name), values in examples.context.items()}
    constant = fixed | context | drivers
    return {
        ("recent_cases", "step"): examples.steps,
        **{key: values / examples.scale[:, None] for key, values in examples.moving.items()},
        **{key: np.broadcast_to(values[:, None], examples.steps.shape) for key, values in constant.items()},
    }
