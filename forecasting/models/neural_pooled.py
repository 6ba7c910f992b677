import numpy as np
import pandas as pd
from pydantic import Field

from forecasting.data.panel import Panel
from forecasting.drivers.influence import Influence
from forecasting.models.base import NotApplicableError, PooledModel, Prediction
from forecasting.pooled.examples import Describer, training_points
from forecasting.pooled.feasts import feast_shares
from forecasting.pooled.inputs import network_inputs
from forecasting.pooled.shipped import weights_digest
from forecasting.pooled.states import States

FITTED_STEPS = 12
BATCH = 256
# Fitting helps where there are many different epidemics to learn from, and a disease's regions repeat the
# same few. So the fitted network's share grows with the diseases and the examples, which give half at these.
HALVING_DISEASES, HALVING_EXAMPLES = 1, 1000
LEAST_VARIETY = 0.13  # below this, fitting is not worth its time
LARGEST_SHARE = 0.6


class NeuralPooled(PooledModel):
    """Quantile networks pretrained on thousands of epidemics, one of them briefly fitted to all series."""

    training_steps: int = Field(30, ge=0, le=20_000)
    max_examples: int = Field(8000, ge=1000)
    drivers: bool = True

    @property
    def uses_drivers(self) -> bool:
        return self.drivers

    @property
    def weights_key(self) -> str:
        return weights_digest()

    def prepare(self) -> None:
        import scipy.sparse  # noqa: F401

        from forecasting.pooled.committee import pretrained

        pretrained()
        feast_shares(pd.PeriodIndex([], freq="M"))

    def predict(self, panel: Panel, steps: int) -> list[Prediction | NotApplicableError]:
        from forecasting.pooled.committee import pretrained

        ahead = np.arange(max(steps, FITTED_STEPS)) + 1
        describer, count = Describer(States.of(panel, len(ahead))), len(panel.series)
        rows, times = training_points(describer.states, self.max_examples, seed=0)
        last = len(panel.months) - 1 - panel.months_late
        # Described in one go, since most of the work is the same for any number of examples.
        both = describer.examples(np.r_[np.arange(count), rows], np.r_[last, times], ahead)
        inputs, parts = network_inputs(describer, both)
        latest, past = inputs.take(slice(count)), inputs.take(slice(count, None)).up_to(FITTED_STEPS)

        committee = pretrained()
        diseases = len(np.unique(describer.states.diseases[rows]))
        variety = diseases / (diseases + HALVING_DISEASES) * len(rows) / (len(rows) + HALVING_EXAMPLES)
        if self.training_steps and variety >= LEAST_VARIETY:
            batches = np.random.default_rng(0).integers(len(rows), size=(self.training_steps, BATCH))
            share = np.interp(variety, [0, 1], [1 / len(committee.members), LARGEST_SHARE])
            committee = committee.with_fitted(past, batches, float(share))

        quantiles, contributions = committee.explained_quantiles(latest, parts)
        influence = Influence(describer, panel.drivers if self.drivers else ())
        effects = influence.effects(np.arange(count), last, ahead)
        for part, values in {"baseline": both.level[:count, None], **effects}.items():
            contributions[part] = contributions.get(part, 0) + values
            quantiles += values[..., None]
        return [
            Prediction.of_row(quantiles, contributions, row, influence.passed_over(row))
            for row in range(count)
        ]
