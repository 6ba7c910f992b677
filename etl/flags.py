"""Marks values that are loaded as given, but that a person should look at."""

import numpy as np
import pandas as pd

from etl.months import SERIES, VARIABLE

OUTLIER = "outlier"
NOT_REPORTED = "apparently not reported"

_TIMES = 5  # a count this many times above or below the earlier ones is out of line
_MARGIN = 30  # and by this many cases, so that small clusters pass
_HIGH = 20  # a monthly median at which zeros do not happen by chance
_ZEROS_IN_A_RUN = 3


def flag_counts(cases: pd.DataFrame) -> pd.Series:
    """Judged against earlier months only, so that new months leave old flags as they are."""
    if cases.empty:
        return pd.Series(None, cases.index, dtype="str")
    wide = cases.pivot(index="month", columns=SERIES, values="cases").asfreq("MS")
    earlier = wide.shift().rolling(36, min_periods=6)
    # Not the very extremes, or one mistake would hide the next.
    high, low = earlier.quantile(0.95, interpolation="lower"), earlier.quantile(0.05, interpolation="higher")
    outlier = (wide > _TIMES * high + _MARGIN) | (_TIMES * wide + _MARGIN < low)
    flags = np.where(_silent(wide), NOT_REPORTED, np.where(outlier, OUTLIER, ""))
    rows = wide.index.get_indexer(cases["month"])
    columns = wide.columns.get_indexer(pd.MultiIndex.from_frame(cases[SERIES]))
    return pd.Series(flags[rows, columns], cases.index, dtype="str").replace("", None)


def _silent(wide: pd.DataFrame) -> pd.DataFrame:
    zero = wide.ffill().eq(0)
    before = wide.shift().rolling(24, min_periods=12)
    begins = zero & ~zero.shift(fill_value=False)
    after_high = ((before.median() >= _HIGH) & (before.min() > 0)).astype(float).where(begins).ffill().eq(1)
    ends_a_run = wide.eq(0).rolling(_ZEROS_IN_A_RUN).sum().eq(_ZEROS_IN_A_RUN)
    in_a_run = ends_a_run[::-1].rolling(_ZEROS_IN_A_RUN, min_periods=1).max()[::-1].eq(1)
    return in_a_run & after_high


def odd_drivers(drivers: pd.DataFrame) -> pd.DataFrame:
    """The rows that lie ten times the series' usual range from its median."""
    values = drivers.groupby(VARIABLE)["value"]
    usual_range = values.transform("quantile", 0.9) - values.transform("quantile", 0.1)
    far = (drivers["value"] - values.transform("median")).abs() > 10 * usual_range
    return drivers[far & (usual_range > 0) & (values.transform("count") >= 12)]
