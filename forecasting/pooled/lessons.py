"""What a series' own past, and its disease's, teaches about a plain forecast of it.

With these a network that was never fitted to a panel can tell which terms have been worth repeating there.
"""

from collections.abc import Iterator

import numpy as np

from forecasting.pooled.averages import earlier, group_mean, running_mean, running_sum, zero_filled
from forecasting.pooled.examples import Describer, other_regions_excess

STEPS = (1, 4, 10)
MEMORY = 0.985
# A slope is shrunk towards zero as if by this much evidence, in squared typical errors.
OWN_PRIOR, SHARED_PRIOR = 8.0, 2.0


def lessons(describer: Describer) -> Iterator[np.ndarray]:
    """Each is series by month, and rests on the outcomes up to that month."""
    states = describer.states
    typical, weight = states.typical_error, states.weight_in_disease
    columns = np.arange(len(states.month))
    latest = describer.anomalies["month 0"]
    steady = [
        latest,
        describer.anomalies["long run"],
        other_regions_excess(states, latest),
        describer.neighbours["other_regions", "neighbours, month 0"],
    ]
    for step in STEPS:
        coming = slice(None), columns, (states.month + step) % 12
        season = states.lasting[coming]
        plain = describer.level + season + 0.75 * 0.88**step * latest
        plain = np.where(states.age > 0, plain.clip(0), np.nan)
        error = states.observed - earlier(plain, step)
        for memory in 0.85, MEMORY:
            size = np.log((running_mean(np.abs(error), memory, 0.3, 0.3) + 0.02) / typical)
            yield size
            yield group_mean(size, states.diseases, weight)
        yield group_mean(size, states.regions, states.weight_in_region)
        scaled = zero_filled(error / earlier(typical, step)).clip(-4, 4)
        terms = [season, states.recent[coming] - season, describer.neighbours_season[coming], typical]
        for term in (*terms, *steady):
            then = zero_filled(earlier(term / typical, step)).clip(-4, 4) * np.isfinite(error)
            evidence, information = running_sum(then * scaled, MEMORY), running_sum(then**2, MEMORY)
            yield 2 * evidence / (information + OWN_PRIOR)
            shared = [group_mean(values, states.diseases, weight) for values in (evidence, information)]
            yield 2 * shared[0] / (shared[1] + SHARED_PRIOR)
