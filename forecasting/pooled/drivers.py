"""Drivers as the pooled models see them: how unusual they have lately been for the time of year."""

import numpy as np
import pandas as pd

from forecasting.panel import Panel

# Spans of months, counted back from a driver's latest published one.
SPANS = ((0, 0), (1, 1), (2, 2), (3, 5))


def driver_anomalies(panel: Panel) -> dict[tuple[str, str], np.ndarray]:
    """Series by month, in standard deviations; 0 where unknown. Keyed by driver and span."""
    features = {}
    for driver in panel.drivers:
        values = pd.DataFrame(driver.values.T)
        by_month = values.groupby(panel.months.month)
        anomaly = (values - by_month.transform("mean")).where(by_month.transform("count") > 1)
        # Without its slow part, a trend such as prices cannot stand in for the date.
        anomaly -= anomaly.rolling(36, min_periods=6).mean()
        standard = (anomaly / anomaly.std().where(lambda spread: spread > 1e-9)).clip(-3, 3)
        for first, last in SPANS:
            span = standard.shift(driver.lag + first).rolling(last - first + 1, min_periods=1).mean()
            features[driver.name, f"{first}-{last}"] = span.fillna(0).to_numpy(np.float32).T
    return features
