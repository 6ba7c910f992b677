"""The contributions to a sum of series, from those to its parts."""

from collections.abc import Mapping, Sequence

import numpy as np

Contributions = Mapping[str, np.ndarray]  # by driver and horizon; they add up to log(1 + median)


def summed_contributions(
    parts: Sequence[Contributions], median: np.ndarray, *, of_places: bool
) -> Contributions:
    """They add up to log(1 + `median`), which need not be the sum of the parts' medians.

    Each part's contributions are turned into cases, and those back into logarithms of the sum, by the
    logarithmic mean Divisia index (Ang 2005, Energy Policy 33:867).
    """
    zero = np.zeros(len(median))
    starts = np.array([one.get("baseline", zero) for one in parts]).clip(0)
    ends = np.array([sum(one.values(), zero) for one in parts])
    start, end = (np.log1p(np.expm1(logs).sum(axis=0)) for logs in (starts, ends))
    weights = _cases_per_unit(starts, ends) / _cases_per_unit(start, end)
    summed: dict[str, np.ndarray] = {}
    for weight, part in zip(weights, parts, strict=True):
        for name, values in part.items():
            # What one place takes from the others is, for all of them together, their own recent course.
            name = "recent_cases" if name == "other_regions" and of_places else name
            summed[name] = summed.get(name, zero) + weight * values
    summed["baseline"] = start
    summed["adjustment"] = summed.get("adjustment", zero) + np.log1p(median) - sum(summed.values())
    return summed


def _cases_per_unit(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The logarithmic mean of two values of 1 + cases, which are given as logarithms."""
    step = np.where(np.abs(end - start) < 1e-9, 1e-9, end - start)
    return np.exp(start) * np.expm1(step) / step
