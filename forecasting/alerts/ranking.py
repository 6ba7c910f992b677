"""How pressing each series is: the one order of the bulletin, the operator's notice and the view `alerts`."""

import numpy as np

from forecasting.alerts.levels import FEWEST_EXTRA, Level, Levels
from forecasting.alerts.limits import EPIDEMIC_SIZE
from forecasting.alerts.usual import well_above
from forecasting.data.months import at
from forecasting.data.revisions import LEAST_SHARE

# How many ordinary cases these count for: a case of a grave disease or over a threshold, and a death or a
# case of a watched disease.
GRAVE_WEIGHT, UTMOST_WEIGHT = 10, 50
NO_NEWS = 0.75  # what is left of the score of an alert that only continues, or is falling
MOST_RATIO = 30  # beyond it, only size tells two events apart


def scores(levels: Levels, column: int) -> np.ndarray:
    """By series: log(times the usual) times log(1 + extra cases), with grave cases and deaths weighted."""
    counts, level = levels.counts, levels.level[:, column]
    cases, usual = np.nan_to_num(counts.cases[:, column]), levels.of_cases.reference[:, column]
    # A disease that has only just been listed brings all its ordinary cases with it.
    extra = np.where(np.isnan(usual), np.minimum(cases, EPIDEMIC_SIZE * FEWEST_EXTRA), cases - usual)
    extra = np.maximum(extra, level >= Level.ALERT)
    weighty = levels.grave | (cases > levels.thresholds[:, column])
    weight = np.select([levels.watched, weighty], [UTMOST_WEIGHT, GRAVE_WEIGHT], 1)
    ratio, harm = _ratio(weight * extra, weight * np.nan_to_num(usual)), weight * extra
    if of_deaths := levels.of_deaths:
        deaths, usual = counts.deaths[:, column], np.nan_to_num(of_deaths.reference[:, column])
        extra = np.fmax(deaths - usual, 0)
        deadly = _ratio(GRAVE_WEIGHT * extra, GRAVE_WEIGHT * usual)
        ratio = np.where(deaths > of_deaths.alert[:, column], np.maximum(ratio, deadly), ratio)
        harm = harm + UTMOST_WEIGHT * extra
    return np.log(np.minimum(ratio, MOST_RATIO)) * np.log1p(harm)


def ranks(levels: Levels, statuses: np.ndarray) -> np.ndarray:
    """By series, in the last month: the alerts, the explained ones, then raised months and high years."""
    level = levels.level[:, -1]
    alerts, above = level >= Level.ALERT, (level == Level.RAISED) | levels.high_year
    tier = np.select([alerts & (statuses != "known"), alerts, above], range(3), 3)
    now, before = at(levels.counts.cases, levels.last - np.arange(2)).T
    falling = before > well_above(now, 1 + LEAST_SHARE, 2)
    score = scores(levels, levels.last) * np.where((statuses == "continuing") | falling, NO_NEWS, 1)
    return np.where(tier < 3, np.lexsort([-score, tier]).argsort() + 1, np.nan)


def _ratio(extra: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """A few cases more on each side, so that two against none is no tenfold."""
    return 1 + extra / (usual + FEWEST_EXTRA)
