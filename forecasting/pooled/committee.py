"""Trains a few networks on a panel, and explains their mean forecast."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from forecasting.pooled.examples import Examples
from forecasting.pooled.network import TRAINED_STEPS, Batch, GatedQuantiles, Temperament
from forecasting.pooled.rehearsal import simulated_examples

# From cautious to bold. Their errors differ enough that the mean scores better than any one of them.
TEMPERAMENTS = (
    Temperament(rehearsed=0.35, weight_decay=2.0, training=1.0, sees_terms=False),
    Temperament(rehearsed=0.35, weight_decay=2.0, training=1.0, sees_terms=True),
    Temperament(rehearsed=0.2, weight_decay=1.0, training=1.25, sees_terms=False),
)
# Drivers enter small, so that it takes steady evidence for one to matter.
DRIVER_SCALE = 0.1
SHAP_SAMPLES = 8
LASTING_WEIGHTS = {"lasting": 1.0, "recent": 0.3, "shared": 0.2, "smooth": 0.2, "feasts": 1.0}
FADING_WEIGHTS = {"month 0": 0.55, "month 1": 0.15}


class Committee:
    def __init__(self, past: Examples, training_steps: int) -> None:
        torch.set_num_threads(1)
        drivers = len(past.drivers)
        self.parts = [part for part, _ in (*past.terms, *past.drivers)]
        prior = nn.functional.pad(_prior(past), (0, drivers))
        simulated = _batch(simulated_examples(TRAINED_STEPS))
        simulated = simulated._replace(terms=nn.functional.pad(simulated.terms, (0, drivers)))
        real = _batch(past)
        self.networks = []
        for seed, temperament in enumerate(TEMPERAMENTS):
            network = GatedQuantiles(prior, len(past.context), temperament, seed)
            network.learn(real, simulated, training_steps)
            self.networks.append(network.requires_grad_(False))

    def quantiles(self, latest: Examples) -> np.ndarray:
        """Series by step by level, as a difference from the level and the drivers' clear effects."""
        batch = _batch(latest)
        mean = np.mean([one(batch.terms, batch.context).numpy() for one in self.networks], axis=0)
        return mean * latest.scale[:, None, None].astype(float)

    def explain(self, latest: Examples) -> dict[str, np.ndarray]:
        """SHAP values of the median, against the same series with no season and nothing unusual."""
        import shap

        names = list(dict.fromkeys(self.parts))
        dialled = _Dialled(self.networks, _batch(latest), [names.index(part) for part in self.parts])
        off = torch.zeros(1, len(latest.rows), len(names))
        explainer = shap.GradientExplainer(dialled, off, batch_size=SHAP_SAMPLES)
        values = explainer.shap_values(off + 1, SHAP_SAMPLES, rseed=0).reshape(*off.shape[1:], -1)
        parts = {name: values[:, column] for column, name in enumerate(names)}
        parts["baseline"] = dialled.medians(off)[0].numpy()
        return {name: part * latest.scale[:, None].astype(float) for name, part in parts.items()}


class _Dialled(nn.Module):
    """The medians as a function of one dial per series and part, which turns that part's terms down.

    A series' dials reach only its own forecast, so one pass over the sum explains every series.
    """

    def __init__(self, networks: Sequence[GatedQuantiles], batch: Batch, part_of_term: list[int]) -> None:
        super().__init__()
        self.networks, self.batch, self.part_of_term = networks, batch, part_of_term

    def forward(self, dials: Tensor) -> Tensor:
        return self.medians(dials).sum(dim=1)

    def medians(self, dials: Tensor) -> Tensor:
        terms = (self.batch.terms * dials[:, :, None, self.part_of_term]).flatten(0, 1)
        context = self.batch.context.repeat(len(dials), 1)
        each = [one.median_and_widths(terms, context)[0] for one in self.networks]
        return torch.stack(each).mean(dim=0).unflatten(0, (len(dials), -1))


def _batch(examples: Examples) -> Batch:
    scale = examples.scale[:, None]
    shape = examples.target.shape
    # log(1 + cases) answers a change in risk the less, the smaller the counts are.
    response = -np.expm1(-examples.level.clip(0)) * DRIVER_SCALE
    terms = [values / scale for values in examples.terms.values()]
    terms += [np.broadcast_to((values * response)[:, None], shape) for values in examples.drivers.values()]
    # Standardised as the simulated examples are, because a small panel's own spread can be nil.
    usual = simulated_examples(TRAINED_STEPS).context
    context = [(values - usual[key].mean()) / usual[key].std() for key, values in examples.context.items()]
    floor = np.zeros(shape) - examples.level[:, None] - sum(examples.effects.values())
    # Halfway between counting errors on the log scale and counting every series alike.
    weight = np.sqrt(examples.scale)
    arrays = (
        np.stack(terms, axis=-1, dtype=np.float32),
        np.column_stack(context).clip(-4, 4),
        examples.target / scale,
        floor / scale,
        weight / weight.mean(),
    )
    return Batch(*(torch.as_tensor(array, dtype=torch.float32) for array in arrays))


def _prior(examples: Examples) -> Tensor:
    """The season repeats and the latest anomaly fades."""
    fading = 0.85 ** np.arange(TRAINED_STEPS)
    columns = [
        np.full(TRAINED_STEPS, LASTING_WEIGHTS[name])
        if part == "season"
        else FADING_WEIGHTS.get(name, 0) * fading * (part == "recent_cases")
        for part, name in examples.terms
    ]
    return torch.tensor(np.column_stack(columns), dtype=torch.float32)
