"""The pretrained networks together: their mean forecast, its explanation, and their fitting to a panel."""

from dataclasses import dataclass
from functools import cache
from math import factorial

import numpy as np
import torch
from torch.optim.adam import adam

from forecasting.pooled.inputs import EXPLAINED_PARTS, Inputs, Parts
from forecasting.pooled.network import OUTPUT_LAYERS, Weights, loss, quantiles
from forecasting.pooled.shipped import WEIGHTS_FILE, read_networks
from forecasting.quantiles import MEDIAN

LEARNING_RATE, WARM_UP_STEPS = 6e-3, 4
EXAMPLES_AT_ONCE = 512  # few enough to stay in the processor's cache


@dataclass(frozen=True)
class Committee:
    """Results are differences from each example's level, on the scale of log(1 + cases)."""

    members: tuple[tuple[float, Weights], ...]  # each network with its share

    def quantiles(self, inputs: Inputs) -> np.ndarray:
        """By example, step and level."""
        starts = range(0, len(inputs.scale), EXAMPLES_AT_ONCE)
        batches = (inputs.take(slice(start, start + EXAMPLES_AT_ONCE)) for start in starts)
        means = [
            np.sum([share * quantiles(weights, batch).numpy() for share, weights in self.members], axis=0)
            for batch in batches
        ]
        return np.concatenate(means) * inputs.scale[:, None, None].astype(float)

    def explained_quantiles(self, inputs: Inputs, parts: Parts) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """With the median's exact SHAP values, against the same series with no season and nothing unusual."""
        count, medians = len(EXPLAINED_PARTS), {}
        for present in np.ndindex((2,) * count):  # the last shows every part
            forecast = self.quantiles(inputs.showing(np.array(present), parts))
            medians[present] = forecast[..., MEDIAN].copy()
        values = {"baseline": medians[(0,) * count]}
        for place, name in enumerate(EXPLAINED_PARTS):
            values[name] = np.zeros(inputs.steps.shape)
            for present in (one for one in medians if not one[place]):
                orders = factorial(sum(present)) * factorial(count - 1 - sum(present)) / factorial(count)
                values[name] += orders * (
                    medians[*present[:place], 1, *present[place + 1 :]] - medians[present]
                )
        return forecast, values

    def with_fitted(self, past: Inputs, batches: np.ndarray, share: float) -> "Committee":
        """With the first network fitted to these examples, and given `share` of the weight."""
        (_, first), *others = self.members
        kept = (((1 - share) / len(others), weights) for _, weights in others)
        return Committee(((share, _fitted(first, past, batches)), *kept))


@cache
def pretrained() -> Committee:
    torch.set_num_threads(1)
    networks = read_networks(WEIGHTS_FILE)
    tensors = ({name: torch.from_numpy(values) for name, values in one.items()} for one in networks)
    return Committee(tuple((1 / len(networks), weights) for weights in tensors))


def _fitted(start: Weights, past: Inputs, batches: np.ndarray) -> Weights:
    """Only the output layers change. Fitting all took three times as long, and scored no better."""
    fitted = {
        name: values.clone().requires_grad_()
        for name, values in start.items()
        if name.partition(".")[0] in OUTPUT_LAYERS
    }
    weights, values = {**start, **fitted}, list(fitted.values())
    means, squares = ([torch.zeros_like(one) for one in values] for _ in range(2))
    counts = [torch.zeros(()) for _ in values]
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        for step, batch in enumerate(batches):
            gradients = list(torch.autograd.grad(loss(weights, past.take(batch)), values))
            rate = LEARNING_RATE * min((step + 1) / WARM_UP_STEPS, 1 - step / len(batches))
            # The function, because the class imports torch's compiler, which takes longer than the fitting.
            with torch.no_grad():
                adam(values, gradients, means, squares, [], counts, fused=True, amsgrad=False, maximize=False,
                     lr=rate, beta1=0.8, beta2=0.98, eps=1e-8, weight_decay=0)  # fmt: skip
    return {name: one.detach() for name, one in weights.items()}
