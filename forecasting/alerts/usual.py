"""What is usual for a series in a month: its endemic channel. All that speaks of "usual" reads this.

It is the geometric channel of Bortman (1999, Rev Panam Salud Publica 5:1), with medians for his means, so
that past epidemics do not lift it. A month's channel rests only on counts that are a year old or more, so it
is the same in every issue.
"""

from typing import NamedTuple

import numpy as np

from forecasting.data.months import at, known_quantile

# Bortman advises five to seven years. The median of seven outlasts three years of a pandemic.
YEARS, FEWEST_YEARS = 7, 3
DEVIATIONS = 1.28  # a normal distribution has a tenth beyond this on either side
# Of the logarithm, beyond chance. The least keeps a rise of under a fifth within the range, and the most
# keeps a disease of frequent epidemics from hiding them in its own spread.
LEAST_SPREAD, MOST_SPREAD = 0.14, 0.55
MEDIAN_DEVIATION = 0.6745  # of a normal distribution, in standard deviations


class Usual(NamedTuple):
    """In whole cases, by series and month; NaN with too few years."""

    low: np.ndarray
    middle: np.ndarray
    high: np.ndarray


def endemic_channel(baseline: np.ndarray, columns: np.ndarray) -> Usual:
    """For consecutive columns of the counts, which may lie up to twelve months past their end."""
    years = earlier_years(baseline, np.arange(columns[0] - 11, columns[-1] + 1))
    logs = np.log1p(years)
    middle = np.where(np.isfinite(years).sum(axis=-1) >= FEWEST_YEARS, known_quantile(logs), np.nan)
    distances = np.sort(np.abs(logs - middle[..., None]), axis=-1)[..., 1:]  # the nearest is the median's own
    usual = np.expm1(middle)
    variance = (known_quantile(distances) / MEDIAN_DEVIATION) ** 2 - usual / (usual + 1) ** 2
    # Seven counts say little about their spread, so that of the twelve months up to each is taken.
    year = np.arange(len(columns))[:, None] + np.arange(12)
    spread = np.sqrt(known_quantile(variance[:, year]).clip(LEAST_SPREAD**2, MOST_SPREAD**2))
    usual = usual[:, 11:]
    # A median of zero does not rule out a case, if many earlier months had one.
    with_cases = (years > 0).sum(axis=-1)[:, year].sum(axis=-1) / (12 * YEARS)
    chance = DEVIATIONS * np.sqrt(np.maximum(usual, with_cases))
    below, above = (np.hypot(usual * np.expm1(side * DEVIATIONS * spread), chance) for side in (-1, 1))
    return Usual((usual - below).clip(0).round(), usual.round(), (usual + above).round())


def earlier_years(counts: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Series by column by year: the same month in the years before, the latest first."""
    return at(counts, columns[:, None] - 12 * np.arange(1, YEARS + 1))


def well_above(count: np.ndarray, ratio: float, deviations: float) -> np.ndarray:
    """A limit: large counts must differ by a ratio that matters, and small ones by more than chance."""
    return np.floor(np.maximum(ratio * count, count + deviations * np.sqrt(count + 0.5)))
