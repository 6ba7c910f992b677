"""The values behind each driver's contribution, against their usual."""

from collections.abc import Iterator, Mapping
from itertools import product

import numpy as np
import pandas as pd

from forecasting.data.hierarchy import ROLES, Hierarchy
from forecasting.data.months import at
from forecasting.data.panel import Driver, Panel, Series
from forecasting.drivers.anomalies import MEMORY, SPANS
from forecasting.drivers.influence import Influence
from forecasting.pooled.averages import earlier, running_mean

KEY = ["driver", "horizon", "first_month", "last_month"]
FIGURES = ["value", "usual", "effect"]
COLUMNS = [*ROLES, *KEY, *FIGURES]


def driver_values(
    known: Panel, influence: Influence, hierarchy: Hierarchy, sizes: Mapping[Series, float]
) -> pd.DataFrame:
    """For each series, driver, horizon and span of months that moves it. `sizes` are next month's medians."""
    effects = influence.latest_effects(known.months_late)
    frames = [
        frame
        for column, one in enumerate(known.drivers)
        for frame in _spans(known, one, effects[:, :, column])
    ]
    if not frames:
        return pd.DataFrame(columns=COLUMNS)
    rows, totals = (
        pd.concat(frames, ignore_index=True),
        {known.series[row] for row in np.flatnonzero(known.is_total)},
    )
    places = rows.groupby(list(ROLES)).indices
    summed = []
    for total in sorted(totals & sizes.keys()):
        if parts := sorted((hierarchy.within(total) - totals) & places.keys() & sizes.keys()):
            own = rows.iloc[np.concatenate([places[one] for one in parts])]
            summed.append(of_sum(own, sizes).assign(**total._asdict()))
    plain = [one in sizes and one not in totals for one in map(Series, rows["region"], rows["disease"])]
    return pd.concat([rows[plain], *summed], ignore_index=True)[COLUMNS]


def of_sum(rows: pd.DataFrame, sizes: Mapping[Series, float]) -> pd.DataFrame:
    """The means over some series, each of which counts by its size."""
    weights = np.array([1 + sizes[one] for one in map(Series, rows["region"], rows["disease"])])
    sums = (
        rows[FIGURES].mul(weights, axis=0).assign(weight=weights).groupby([rows[name] for name in KEY]).sum()
    )
    return sums[FIGURES].div(sums["weight"], axis=0).reset_index()


def _spans(known: Panel, driver: Driver, effects: np.ndarray) -> Iterator[pd.DataFrame]:
    """`effects` is by series, horizon and span."""
    if not effects.any():
        return
    given = np.isfinite(driver.values)
    usual = np.where(
        running_mean(given, 1, every=12) > 0, running_mean(driver.values, MEMORY, every=12), np.nan
    )
    names, usual = pd.DataFrame(known.series, columns=ROLES), earlier(usual, 12)
    for late, (span, back) in product(np.unique(known.months_late), enumerate(SPANS.values())):
        months = len(known.months) - 1 - late - driver.lag - np.array(back)
        now, then = at(driver.values, months), at(usual, months)
        both = np.isfinite(now + then)
        rows, steps = np.nonzero(
            (effects[..., span] != 0) & (both.any(axis=1) & (known.months_late == late))[:, None]
        )
        value, mean = (
            np.where(both, one, 0).sum(axis=1)[rows] / both.sum(axis=1)[rows] for one in (now, then)
        )
        first, last = ((known.months[0] + int(one)).start_time for one in (months.min(), months.max()))
        yield names.take(rows).assign(
            driver=driver.name,
            horizon=steps + 1,
            first_month=first,
            last_month=last,
            value=value.round(4),
            usual=mean.round(4),
            effect=effects[rows, steps, span].astype(float).round(5),
        )
