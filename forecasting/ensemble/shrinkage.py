"""Estimates from few past errors, by borrowing from neighbouring horizons and other series."""

import numpy as np

# How many forecasts' worth of trust goes to the wider estimate: zero for the panel,
# the panel's for a disease, and the disease's for a series.
PRIOR_FORECASTS = (20.0, 150.0, 150.0)
HORIZON_REACH = 3.0


def shrunk_mean(values: np.ndarray, scales: np.ndarray, diseases: np.ndarray) -> np.ndarray:
    """The sum of `values` over that of `scales`, by series and horizon. Both are origin, series, horizon."""
    scored = np.isfinite(values)
    horizons = np.arange(values.shape[-1])
    near = np.exp(-np.abs(horizons[:, None] - horizons) / HORIZON_REACH)
    sums = np.stack(
        [np.where(scored, x, 0).sum(axis=0) @ near for x in (values, scales, np.ones(values.shape))]
    )
    estimate = np.zeros(values.shape[1:])
    groupings = np.zeros_like(diseases), diseases, np.arange(len(diseases))
    for groups, prior in zip(groupings, PRIOR_FORECASTS, strict=True):
        totals = np.zeros_like(sums)
        np.add.at(totals.swapaxes(0, 1), groups, sums.swapaxes(0, 1))
        value, scale, count = totals[:, groups]
        own = np.divide(value, scale, out=estimate.copy(), where=scale > 1e-9)
        estimate += (own - estimate) * count / (count + prior)
    return estimate
