"""Marks values that are loaded as given, but that a person should look at."""

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from etl.months import VARIABLE

_TIMES = 5  # a count this many times above or below the earlier ones is out of line
_MARGIN = 30  # and by this many cases, so that small clusters pass
_MONTHS_BACK, _FEWEST_MONTHS = 36, 6


def outliers(counts: np.ndarray) -> np.ndarray:
    """Series by month. Judged against earlier months only, so that new months leave old flags as they are."""
    padded = np.pad(counts, ((0, 0), (_MONTHS_BACK, 0)), constant_values=np.nan)
    earlier = sliding_window_view(padded[:, :-1], _MONTHS_BACK, axis=1)
    # Of any three months, one is no higher than `high`, and one no lower than `low`. That clears most counts.
    last_three = np.stack([earlier[:, :, -back] for back in (1, 2, 3)])
    least, most = last_three.min(axis=0), last_three.max(axis=0)
    found = _out_of_line(counts, high=np.nan_to_num(least), low=np.nan_to_num(most, nan=np.inf))
    ordered = np.sort(earlier[found], axis=1)
    each, last = np.arange(len(ordered)), np.isfinite(ordered).sum(axis=1) - 1
    # Not the very extremes, or one mistake would hide the next.
    passed_over = np.ceil(last / 20).astype(int)
    high, low = ordered[each, last - passed_over], ordered[each, passed_over]
    found[found] = _out_of_line(counts[found], high, low) & (last + 1 >= _FEWEST_MONTHS)
    return found


def _out_of_line(counts: np.ndarray, high: np.ndarray, low: np.ndarray) -> np.ndarray:
    return (counts > _TIMES * high + _MARGIN) | (_TIMES * counts + _MARGIN < low)


def odd_drivers(drivers: pd.DataFrame) -> pd.DataFrame:
    """The rows that lie ten times the series' usual range from its median."""
    values = drivers.groupby(VARIABLE)["value"]
    usual_range = values.transform("quantile", 0.9) - values.transform("quantile", 0.1)
    far = (drivers["value"] - values.transform("median")).abs() > 10 * usual_range
    return drivers[far & (usual_range > 0) & (values.transform("count") >= 12)]
