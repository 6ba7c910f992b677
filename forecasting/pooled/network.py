"""A small network that decides, from a series' state, how much of each term the future will repeat."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from forecasting.quantiles import LEVELS, MEDIAN, NORMAL

TRAINED_STEPS = 12
BATCH = 384
HIDDEN = 32
# Weights are learnt at these steps and interpolated between them, so that neighbours share evidence.
COMMON_KNOTS = (1, 2, 4, 7, 12)
GATE_KNOTS = (1, 4, 12)


class Batch(NamedTuple):
    """Terms, targets and floors are in units of each example's scale."""

    terms: Tensor  # example, step, term
    context: Tensor  # example, feature
    target: Tensor  # example, step; NaN where not observed
    floor: Tensor  # example, step: the target of a month with no cases
    weight: Tensor  # example


@dataclass(frozen=True)
class Temperament:
    rehearsed: float  # the share of each batch that is simulated
    weight_decay: float
    training: float  # a multiple of the model's training steps
    sees_terms: bool  # whether the size of a term may change the weights


class GatedQuantiles(nn.Module):
    def __init__(self, prior: Tensor, features: int, temperament: Temperament, seed: int) -> None:
        """`prior` holds the weights that training starts from, step by term."""
        super().__init__()
        self.prior, self.temperament = prior, temperament
        self.random = torch.Generator().manual_seed(seed)
        terms = prior.shape[1]
        inputs = features + terms * temperament.sees_terms
        # After the terms' weights come a drift and the log widths below and above the median.
        self.common = nn.Parameter(torch.zeros(len(COMMON_KNOTS), terms + 3))
        self.gaps = nn.Parameter(torch.tensor(np.log(np.diff(NORMAL)), dtype=torch.float32))
        self.first = nn.Parameter(torch.randn(inputs, HIDDEN, generator=self.random) / inputs**0.5)
        self.offset = nn.Parameter(torch.randn(HIDDEN, generator=self.random) / 2)
        self.second = nn.Parameter(torch.zeros(HIDDEN, len(GATE_KNOTS) * (terms + 3)))
        self.reach = torch.tensor([0.25] * (terms + 1) + [1.0] * 2)

    def forward(self, terms: Tensor, context: Tensor) -> Tensor:
        """Quantiles by example, step and level."""
        median, widths = self.median_and_widths(terms, context)
        edges = torch.cat([torch.zeros(1), self.gaps.exp().cumsum(0)])
        shape = edges - edges[MEDIAN]
        sides = torch.stack([shape.clamp(max=0), shape.clamp(min=0)])
        return median[..., None] + widths @ sides

    def median_and_widths(self, terms: Tensor, context: Tensor) -> tuple[Tensor, Tensor]:
        steps = terms.shape[1]
        if self.temperament.sees_terms:
            context = torch.cat([context, terms[:, 0].asinh()], dim=1)
        hidden = nn.functional.silu(context @ self.first + self.offset)
        gates = (hidden @ self.second).reshape(len(terms), len(GATE_KNOTS), -1) * self.reach
        out = _between(COMMON_KNOTS, steps) @ self.common + _between(GATE_KNOTS, steps) @ gates
        step = torch.arange(1, steps + 1)
        weights = self.prior[step.clamp(max=TRAINED_STEPS) - 1] + out[..., :-3]
        # Past the trained steps the error grows as a random walk's does.
        growth = step**0.2 * (step / TRAINED_STEPS).clamp(min=1) ** 0.3
        widths = out[..., -2:].clamp(-3, 3).exp() * 0.8 * growth[:, None]
        return (weights * terms).sum(dim=-1) + out[..., -3], widths

    def learn(self, real: Batch, simulated: Batch, steps: int) -> None:
        steps = max(round(steps * self.temperament.training), 10)
        groups = [
            {"params": [self.common], "weight_decay": 0.1},
            {"params": [self.gaps, self.offset], "weight_decay": 0},
            {"params": [self.first, self.second], "weight_decay": self.temperament.weight_decay},
        ]
        optimiser = torch.optim.AdamW(groups)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.012, total_steps=steps, pct_start=0.15)
        # The fewer the real examples, the more the network relies on simulated ones.
        own = round(BATCH * (1 - self.temperament.rehearsed) * len(real.weight) / (len(real.weight) + 1200))
        levels = torch.tensor(LEVELS, dtype=torch.float32)
        for _ in range(steps):
            drawn = zip(self._draw(real, own), self._draw(simulated, BATCH - own), strict=True)
            batch = Batch(*map(torch.cat, drawn))
            seen = batch.target.isfinite()
            target = batch.target.nan_to_num()
            error = target[..., None] - self(batch.terms, batch.context)
            # A quantile below zero cases will be raised to zero, so it is right when none occur.
            none = (target <= batch.floor + 1e-4)[..., None]
            pinball = (levels * ~none) * error.relu() + (1 - levels) * (-error).relu()
            optimiser.zero_grad()
            (pinball.mean(dim=-1) * seen * batch.weight[:, None]).mean().backward()
            optimiser.step()
            schedule.step()

    def _draw(self, examples: Batch, count: int) -> list[Tensor]:
        rows = torch.randint(len(examples.weight), (count,), generator=self.random)
        return [values[rows] for values in examples]


def _between(knots: tuple[int, ...], steps: int) -> Tensor:
    """Step by knot: the shares that interpolate between the knots, level past the last."""
    shares = [np.interp(np.arange(1, steps + 1), knots, unit) for unit in np.eye(len(knots))]
    return torch.tensor(np.column_stack(shares), dtype=torch.float32)
