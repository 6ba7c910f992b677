"""The network: from a series' state, how much of each term the future will repeat, and how surely."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import linear, rms_norm, silu

from forecasting.pooled.inputs import Inputs
from forecasting.quantiles import LEVELS, MEDIAN, NORMAL

Weights = Mapping[str, Tensor]

BLOCKS = 2
OUTPUT_LAYERS = "fixed", "exit"
# While it learns, noise keeps it from knowing an epidemic by its exact course.
BLUR, DROPOUT = 0.4, 0.1
NEAR_STEPS, FAR_WEIGHT = 12, 0.3  # later steps count for less
FURTHEST_STEP = 48  # the longest horizon, for a series that is a year late
# Learnt at these steps and levels and interpolated between them, so that neighbours share evidence.
STEP_KNOTS = (1, 2, 4, 7, 12, 36)
GAP_KNOTS = (0, 3, 8, 13, 18, 21)


def _shares(points: np.ndarray, knots: tuple[int, ...]) -> Tensor:
    """Point by knot: the shares that interpolate between the knots."""
    shares = [np.interp(points, knots, unit) for unit in np.eye(len(knots))]
    return torch.tensor(np.column_stack(shares), dtype=torch.float32)


_STEPS = np.arange(FURTHEST_STEP + 1)
_BETWEEN_STEPS = _shares(_STEPS, STEP_KNOTS)
_STEP_FEATURES = torch.cat([_BETWEEN_STEPS, torch.eye(12)[_STEPS % 12]], dim=1)
# Step 13 shares its place in the year with step 1, and would take on its narrow range. So later steps get the
# gaps of step 12, and these widen for half a year, as the errors of the benchmark's panels do.
_FAR_FEATURES = torch.cat([_BETWEEN_STEPS, torch.eye(12)[_STEPS.clip(max=NEAR_STEPS) % 12]], dim=1)
_FAR_WIDENING = torch.tensor(0.012 * (_STEPS - NEAR_STEPS).clip(0, 6), dtype=torch.float32)
_BETWEEN_GAPS = _shares(np.arange(len(LEVELS) - 1), GAP_KNOTS).T
# Gap by level: a normal distribution's gaps, added up outwards from the median.
_BELOW = np.arange(len(LEVELS) - 1)[:, None] < np.arange(len(LEVELS))
_OUTWARDS = torch.tensor(np.diff(NORMAL)[:, None] * (1.0 * _BELOW - _BELOW[:, [MEDIAN]]), dtype=torch.float32)
_LEVELS = torch.tensor(LEVELS, dtype=torch.float32)


def untrained(example: Inputs, width: int, step_width: int) -> dict[str, Tensor]:
    """Random weights, of the shapes that inputs such as these need."""
    moving, fixed = example.moving.shape[-1], example.fixed.shape[-1]
    features = fixed + example.past.shape[-1] + example.context.shape[-1]
    step_features = moving + example.step_context.shape[-1] + _STEP_FEATURES.shape[-1]
    shapes = {"entry": (features, width)}
    for block in range(BLOCKS):
        shapes |= {f"up{block}": (width, 2 * width), f"down{block}": (2 * width, width)}
    shapes |= {"state": (width, 2 * step_width), "step": (step_features, step_width)}
    shapes |= {"fixed": (width, len(STEP_KNOTS) * fixed), "exit": (step_width, moving + 1 + len(GAP_KNOTS))}
    weights = {}
    for name, shape in shapes.items():
        layer = nn.Linear(*shape)
        weights[f"{name}.weight"] = layer.weight.detach() * (name not in OUTPUT_LAYERS)
        weights[f"{name}.bias"] = torch.zeros(shape[1])
    return weights


def quantiles(weights: Weights, inputs: Inputs, *, learning: bool = False) -> Tensor:
    """By example, step and level, as differences from the example's level in units of its scale."""
    moving, fixed, past, context, step_context = (torch.from_numpy(one).float() for one in inputs[:5])
    steps = torch.from_numpy(inputs.steps).long().clamp(max=FURTHEST_STEP)

    def layer(name: str, values: Tensor) -> Tensor:
        return linear(values, weights[f"{name}.weight"], weights[f"{name}.bias"])

    def normed(values: Tensor) -> Tensor:
        return rms_norm(values.float(), values.shape[-1:])

    if learning:
        past, context = past + BLUR * torch.randn_like(past), context + BLUR / 2 * torch.randn_like(context)
    state = layer("entry", torch.cat([_squashed(fixed), _squashed(past), context], dim=1))
    for block in range(BLOCKS):
        inner = silu(layer(f"up{block}", normed(state)))
        state = state + layer(f"down{block}", nn.functional.dropout(inner, DROPOUT, learning))
    state = normed(state)
    shift, gain = layer("state", state)[:, None].chunk(2, dim=-1)

    def outputs(features: Tensor) -> tuple[Tensor, ...]:
        step = layer("step", torch.cat([_squashed(moving), step_context, features[steps]], dim=-1))
        out = layer("exit", silu(step + shift) * (1 + gain)).float()
        return out.split([moving.shape[-1], 1, len(GAP_KNOTS)], dim=-1)

    gates, offset, gaps = outputs(_STEP_FEATURES)
    if not learning and steps.max() > NEAR_STEPS:
        gaps = outputs(_FAR_FEATURES)[-1] + _FAR_WIDENING[steps][..., None]
    at_knots = (layer("fixed", state).unflatten(1, (len(STEP_KNOTS), -1)) * fixed[:, None]).sum(dim=-1) / 8
    with torch.autocast("cpu", enabled=False):
        # The first term is the season, which repeats unless the network says otherwise.
        median = moving[..., 0] + (gates * moving).sum(dim=-1) / 2 + offset[..., 0] / 2
        median = median + (_BETWEEN_STEPS[steps] * at_knots[:, None]).sum(dim=-1)
        return median[..., None] + (gaps.clamp(-6, 4) @ _BETWEEN_GAPS).exp() @ _OUTWARDS


def loss(weights: Weights, inputs: Inputs) -> Tensor:
    """The pinball loss over the observed steps."""
    target, floor, scale, steps = (
        torch.from_numpy(one).float() for one in (inputs.target, inputs.floor, inputs.scale, inputs.steps)
    )
    # Between counting errors on the log scale (a power of 1) and counting every series alike (0).
    weight = target.isfinite() * scale.pow(0.75)[:, None] * torch.where(steps > NEAR_STEPS, FAR_WEIGHT, 1.0)
    target = target.nan_to_num()
    error = target[..., None] - quantiles(weights, inputs, learning=True)
    with torch.no_grad():
        # A quantile below zero cases will be raised to zero, so it is right when none occur.
        some = (target > floor[:, None] + 0.01)[..., None]
        over = error.sign().clamp(min=0)
        slope = (over * (_LEVELS * some) + (1 - over) * (_LEVELS - 1)) * weight[..., None]
    return (slope * error).mean()


def _squashed(values: Tensor) -> Tensor:
    return values * (1 + values * values / 9).rsqrt()
