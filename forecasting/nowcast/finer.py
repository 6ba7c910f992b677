"""Sums of the finer counts, whose columns `ReportHistory` describes."""

import numpy as np
import pandas as pd

from forecasting.nowcast.calendars import first_days, month_numbers


def monthly_sums(finer: pd.DataFrame, shape: tuple[int, ...], first_month: int, column: str) -> np.ndarray:
    """Series by month. A week is shared out by days and rounded, as loading does it."""
    weekly = finer["days"] == 7
    whole = finer[~weekly] if weekly.any() else finer
    weeks = finer[weekly].groupby(["row", "day"], as_index=False)[column].sum()
    begins, ends = month_numbers(weeks["day"].to_numpy()), month_numbers(weeks["day"].to_numpy() + 6)
    days = first_days(ends) - weeks["day"].to_numpy()
    head = np.floor(weeks[column].to_numpy() * np.where(begins == ends, 7, days) / 7 + 0.5)
    rows = np.concatenate([whole["row"], weeks["row"], weeks["row"]]).astype(int)
    columns = np.concatenate([month_numbers(whole["day"].to_numpy()), begins, ends]) - first_month
    values = np.concatenate([whole[column], head, weeks[column] - head])
    inside = (columns >= 0) & (columns < shape[1])
    sums = np.bincount((rows * shape[1] + columns)[inside], values[inside], shape[0] * shape[1])
    return sums.reshape(shape).clip(0)


def by_day(finer: pd.DataFrame) -> pd.DataFrame:
    """With each week's cases spread evenly over its days."""
    weekly = finer["days"] == 7
    if not weekly.any():
        return finer
    weeks = finer[weekly].assign(cases=finer["cases"][weekly] / 7, days=1)
    return pd.concat([finer[~weekly], *(weeks.assign(day=weeks["day"] + day) for day in range(7))])
