"""Examples as the pretrained network takes them. Nothing in them tells the year, the place or the disease."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from forecasting.pooled.averages import earlier, group_mean, group_sum, running_mean
from forecasting.pooled.examples import Describer, Examples, same_month_before
from forecasting.pooled.lessons import lessons
from forecasting.pooled.states import SharedProfile

EXPLAINED_PARTS = ("season", "recent_cases", "other_regions")
SINGLE_MONTHS, QUARTERS = 24, 12


class Inputs(NamedTuple):
    """Each has a row per example. Differences of log counts are in units of the example's scale."""

    moving: np.ndarray  # example, step, term
    fixed: np.ndarray  # example, term
    past: np.ndarray  # example, feature: the season's shape and the last five years
    context: np.ndarray  # example, feature
    step_context: np.ndarray  # example, step, feature
    steps: np.ndarray  # example, step
    target: np.ndarray  # example, step; NaN where not observed
    floor: np.ndarray  # the target of a month with no cases
    scale: np.ndarray

    def take(self, rows: np.ndarray | slice) -> "Inputs":
        return Inputs(*(values[rows] for values in self))

    def up_to(self, step: int) -> "Inputs":
        by_step = "moving", "step_context", "steps", "target"
        return self._replace(**{name: getattr(self, name)[:, :step] for name in by_step})

    def showing(self, present: np.ndarray, parts: "Parts") -> "Inputs":
        """With nothing unusual in those of EXPLAINED_PARTS that `present` gives a zero."""
        shown = present.astype(np.float32)
        return self._replace(
            moving=self.moving * shown[parts.moving],
            fixed=self.fixed * shown[parts.fixed],
            past=self.past * shown[parts.past],
        )


def joined(several: Iterable[Inputs]) -> Inputs:
    return Inputs(*map(np.concatenate, zip(*several, strict=True)))


class Parts(NamedTuple):
    """For each column of the inputs of the same name, its place in EXPLAINED_PARTS."""

    moving: np.ndarray
    fixed: np.ndarray
    past: np.ndarray


def network_inputs(describer: Describer, examples: Examples) -> tuple[Inputs, Parts]:
    states, here, scale = describer.states, (examples.rows, examples.times), examples.scale[:, None]
    past = _past(describer, examples)
    peers = [
        group_sum(states.weight_in_disease, states.diseases) - states.weight_in_disease,
        group_sum(states.weight_in_region, states.regions) - states.weight_in_region,
    ]
    missing = np.isnan(states.observed) * states.begun
    context = [
        *examples.context.values(),
        np.log(examples.scale) + 1,
        np.log(examples.scale / states.typical_error[here]),
        *(np.log1p(count[here].clip(0)) / 2 for count in peers),
        *(states.age[here] > months for months in (1, 3, 6, 12, 24, 36)),
        *(3 * running_mean(missing, memory)[here] for memory in (0.6, 0.95)),
        *(values[here] for values in lessons(describer)),
    ]
    arrays = (
        np.stack(list(examples.moving.values()), axis=-1) / scale[..., None],
        np.column_stack(list(examples.fixed.values())) / scale,
        np.concatenate([values for _, values in past], axis=1) / scale,
        np.column_stack(context).clip(-5, 5),
        _step_context(describer, examples),
        examples.steps,
        examples.target / scale,
        -examples.level / examples.scale,
        examples.scale,
    )
    names = (
        [part for part, _ in examples.moving],
        [part for part, _ in examples.fixed],
        [part for part, values in past for _ in range(values.shape[1])],
    )
    parts = Parts(*(np.array([EXPLAINED_PARTS.index(name) for name in one]) for one in names))
    return Inputs(*(array.astype(np.float32) for array in arrays)), parts


def _past(describer: Describer, examples: Examples) -> list[tuple[str, np.ndarray]]:
    states = describer.states
    rows, times = examples.rows[:, None], examples.times[:, None]
    months = times - np.arange(SINGLE_MONTHS + 3 * QUARTERS)
    then = rows, months.clip(0)
    known = (months >= 0) & (states.age[then] > 0)
    calendar = rows, times, (states.month[0] + months) % 12

    def unusual(log: np.ndarray, profile: np.ndarray | SharedProfile) -> np.ndarray:
        values = (log[then] - profile[calendar]) * known
        level = values[:, :12].sum(axis=1) / known[:, :12].sum(axis=1)
        return (values - level[:, None]) * known

    def shortened(values: np.ndarray, single: int) -> np.ndarray:
        quarters = values[:, single:].reshape(len(values), -1, 3).mean(axis=-1)
        return np.concatenate([values[:, :single], quarters], axis=1)

    # Added up from changes, so that a region that joins or is late makes no step in them.
    weight = states.weight_in_disease * (states.age > 1)
    mean = np.cumsum(group_mean(states.log - earlier(states.log, 1), states.diseases, weight), axis=1)
    counts = np.expm1(states.log)
    totals = [group_sum(values * (weight > 0), states.diseases) for values in (counts, earlier(counts, 1))]
    total = np.cumsum(np.log1p(totals[0]) - np.log1p(totals[1]), axis=1)
    others = (group_sum(weight > 0, states.diseases) > (weight > 0))[rows, times]
    own, coming = unusual(states.log, states.lasting), (states.month[times] + np.arange(1, 13)) % 12
    return [
        ("season", states.lasting[rows, times, coming]),
        ("season", (states.shared[rows, times, coming] - states.lasting[rows, times, coming]) * others),
        ("recent_cases", shortened(own, SINGLE_MONTHS)),
        ("other_regions", shortened(unusual(mean, states.shared) - own, 12) * others),
        ("other_regions", shortened((unusual(total, states.shared) - own)[:, :12], 6) * others),
    ]


def _step_context(describer: Describer, examples: Examples) -> np.ndarray:
    """How small the counts are at each step's time of year, and how unruly that time has been."""
    states = describer.states
    before = same_month_before(examples.times, examples.steps)
    then = examples.rows[:, None], before.clip(0)
    known = (before >= 0) & (states.age[then] > 0)
    yearly = np.abs(states.observed - earlier(states.observed, 12)) / (states.drift + 0.02)
    unruly = np.log(running_mean(yearly, 0.9, 1, 1.5, every=12) + 0.05)
    shared = group_mean(unruly, states.diseases, states.weight_in_disease)
    usual = (examples.level[:, None] + examples.moving["season", "lasting"]).clip(0)
    zeros = running_mean(np.where(np.isnan(states.observed), np.nan, states.observed == 0), 0.8, every=12)
    features = [known, 2 * np.exp(-usual / 2), *(2 * one[then] * known for one in (unruly, shared, zeros))]
    return np.stack(features, axis=-1)
