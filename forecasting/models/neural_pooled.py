from dataclasses import replace

from pydantic import Field

from forecasting.models.base import NotApplicableError, PooledModel, Prediction
from forecasting.panel import Panel
from forecasting.pooled.examples import make_examples, training_points
from forecasting.pooled.predictions import latest_examples, per_series, require_examples
from forecasting.pooled.states import States
from forecasting.quantiles import MEDIAN


class NeuralPooled(PooledModel):
    """Quantile networks that learn all series together, and from simulated epidemics."""

    training_steps: int = Field(200, ge=10, le=20_000)
    max_examples: int = Field(40_000, ge=1000)
    drivers: bool = True

    @property
    def uses_drivers(self) -> bool:
        return self.drivers

    def predict(self, panel: Panel, steps: int) -> list[Prediction | NotApplicableError]:
        from forecasting.pooled.committee import Committee
        from forecasting.pooled.network import TRAINED_STEPS

        states = States.of(panel if self.drivers else replace(panel, drivers=()), max(steps, TRAINED_STEPS))
        rows, times = training_points(states, self.max_examples, seed=0)
        require_examples(len(rows))
        committee = Committee(make_examples(states, rows, times, TRAINED_STEPS), self.training_steps)

        latest = latest_examples(panel, states, steps)
        parts = committee.explain(latest)
        quantiles = committee.quantiles(latest)
        # The explainer samples, so its values miss the median slightly.
        parts["adjustment"] = quantiles[..., MEDIAN] - sum(parts.values())
        for part, values in {"baseline": latest.level[:, None], **latest.effects}.items():
            parts[part] = parts[part] + values
            quantiles += values[..., None]
        return per_series(states, latest, quantiles, parts)
