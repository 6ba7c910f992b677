"""Days and months as numbers, both counted from 1970."""

import numpy as np
import pandas as pd

MONTH_PATTERN = r"[12]\d{3}-(?:0[1-9]|1[0-2])"  # as in 2026-04


def day_number(month: pd.Period) -> int:
    """Of its first day."""
    return int(first_days(month.ordinal))


def first_days(months: np.ndarray | int) -> np.ndarray:
    return np.asarray(months).astype("datetime64[M]").astype("datetime64[D]").astype(int)


def month_numbers(days: np.ndarray | int) -> np.ndarray:
    days = np.asarray(days)
    if days.size > 1 and days.size > np.ptp(days) + 1:  # looking up is many times quicker than converting
        return month_numbers(np.arange(days.min(), days.max() + 1))[days - days.min()]
    return days.astype("datetime64[D]").astype("datetime64[M]").astype(int)


def days_of(dates: pd.Series) -> np.ndarray:
    return dates.to_numpy("datetime64[D]").astype(int)


def months_of(dates: pd.Series) -> np.ndarray:
    return month_numbers(days_of(dates))


def month_starts(months: np.ndarray) -> np.ndarray:
    """As timestamps."""
    return first_days(months).astype("datetime64[D]").astype("datetime64[us]")


def carried_forward(values: np.ndarray) -> np.ndarray:
    """Series by month, with each gap filled by the last value before it."""
    latest = np.maximum.accumulate(np.where(np.isfinite(values), np.arange(values.shape[1]), 0), axis=1)
    return np.take_along_axis(values, latest, axis=1)


def at(values: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Each series' values in these columns; NaN outside the array."""
    inside = (columns >= 0) & (columns < values.shape[1])
    return np.where(inside, values[:, np.where(inside, columns, 0)], np.nan)


def known_quantile(values: np.ndarray, share: float = 0.5) -> np.ndarray:
    """Over the last axis, of the values that are known. NumPy's own takes one row at a time for that."""
    ordered = np.sort(values, axis=-1)
    position = share * np.maximum(np.isfinite(values).sum(axis=-1, keepdims=True) - 1, 0)
    below, above = (np.take_along_axis(ordered, end(position).astype(int), -1) for end in (np.floor, np.ceil))
    return (below + (above - below) * (position % 1))[..., 0]
