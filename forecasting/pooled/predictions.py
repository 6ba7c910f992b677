"""From a pooled model's arrays to one prediction per series."""

from collections.abc import Mapping

import numpy as np

from forecasting.models.base import NotApplicableError, Prediction
from forecasting.panel import Panel
from forecasting.pooled.examples import Examples, make_examples
from forecasting.pooled.states import States

MINIMUM_MONTHS = 13
MINIMUM_EXAMPLES = 24


def latest_examples(panel: Panel, states: States, steps: int) -> Examples:
    """Every series, seen from its last count."""
    return make_examples(
        states, np.arange(len(panel.series)), len(panel.months) - 1 - panel.months_late, steps
    )


def require_examples(count: int) -> None:
    if count < MINIMUM_EXAMPLES:
        raise NotApplicableError(f"Needs {MINIMUM_EXAMPLES} past months to learn from, and has {count}.")


def per_series(
    states: States, latest: Examples, quantiles: np.ndarray, parts: Mapping[str, np.ndarray]
) -> list[Prediction | NotApplicableError]:
    return [
        Prediction(quantiles[row], contributions={part: values[row] for part, values in parts.items()})
        if (age := states.age[row, latest.times[row]]) >= MINIMUM_MONTHS
        else NotApplicableError(f"Needs {MINIMUM_MONTHS} months of counts, and has {age}.")
        for row in latest.rows
    ]
