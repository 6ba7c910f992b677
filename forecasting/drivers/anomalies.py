"""How unusual each driver was for the time of year, judged in each month by the months up to it."""

from collections.abc import Sequence

import numpy as np

from forecasting.data.panel import Driver
from forecasting.pooled.averages import earlier, running_mean, running_sum, zero_filled

# Counted back from a driver's newest published month.
SPANS = {"month 0": [0], "month 1": [1], "month 2": [2], "months 3-5": [3, 4, 5]}
MEMORY = 0.95  # in a month's usual value, each year's weight as a share of the next one's
MONTHS_FELT = sum(map(len, SPANS.values()))
ROUNDING = 1e-4  # variation below this share of a driver's own movement is none


def recent_anomalies(drivers: Sequence[Driver], rows: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Example by driver by span, in standard deviations; 0 where unknown."""
    months = times[:, None] - np.arange(MONTHS_FELT)
    series, places = np.unique(rows, return_inverse=True)
    recent = np.empty((len(rows), len(drivers), len(SPANS)), np.float32)
    for column, driver in enumerate(drivers):
        published = zero_filled(earlier(_anomaly(driver.values[series]), driver.lag))
        values = published[places[:, None], months.clip(0)] * (months >= 0)
        recent[:, column] = np.column_stack([values[:, span].mean(axis=1) for span in SPANS.values()])
    return recent


def _anomaly(values: np.ndarray) -> np.ndarray:
    known = np.isfinite(values)
    moved = values - values[np.arange(len(values)), known.argmax(axis=1), None]
    seen_before = running_sum(known, 1, every=12) > 1
    anomaly = np.where(seen_before, moved - running_mean(moved, MEMORY, every=12), np.nan)
    # Without its slow part, a trend such as prices cannot stand in for the date.
    anomaly -= running_mean(anomaly, 0.94, 0, 6)
    spread = np.sqrt(running_mean(anomaly**2, 0.99))
    varies = spread > ROUNDING * running_mean(np.abs(moved), 0.99)
    return (anomaly / np.where(varies, spread, np.nan)).clip(-3, 3)
