"""What the latest weeks say about the coming months, beyond the monthly counts that the models saw.

    a week's cases so far ~ Poisson(share in × path × exp(f + change of pace))

The path runs smoothly through the monthly counts and forecasts. f is a Gaussian process, the sum of Matérn
kernels of orders 1/2 and 3/2 and of white noise, scaled so that it is as unsure of next month as the forecast
is. The weeks seen condition it by Laplace's approximation (Rasmussen and Williams 2006, 3.4 and 4.2).
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from forecasting.data.months import day_number
from forecasting.nowcast.weeks import Weeks

MONTHS_BACK, MONTHS_AHEAD = 2, 3  # before the origin's end, and after it
# The process has a rough part and a smooth one, in which a trend goes on. Reaches are in days.
ROUGH_REACH, SMOOTH_REACH, SMOOTH_SHARE = 180.0, 55.0, 0.5
LEAST_SIGNAL = 0.3  # of a forecast's variance, however small the counts
MOST_SIGNAL = 4  # the variance of a logarithm
SHARED = 0.65  # of a region's variance, with the disease's other regions
PACE = 0.35  # the deviation of a week's share, as a part of what it lacks
CALENDAR_PRIOR = 1.2  # a holiday must stand out from chance by this multiple of its variance
FEWEST_FOR_A_GAP = 10  # a zero where so many cases were due is a report that is lacking
WEEKS_IN_A_MONTH = 4.35
LEAST_LEVEL = 0.1  # cases a month


@dataclass(frozen=True)
class Outlook:
    """Series by coming month. A month is its cases seen and the rest, of which the process speaks."""

    seen: np.ndarray
    rest: np.ndarray  # its centre
    narrowing: np.ndarray  # the spread of log(1 + rest), as a share of the whole month's before


class _Belief(NamedTuple):
    mean: np.ndarray  # series by week
    covariance: np.ndarray


def outlook(
    weeks: Weeks, origin: pd.Period, levels: np.ndarray, variances: np.ndarray, pooled: np.ndarray
) -> Outlook | None:
    """`levels` are the counts from MONTHS_BACK months before the origin, and then the forecasts' centres.

    `variances` are those of the forecasts' logarithms. None if the weeks stop short of the origin's end.
    """
    edges = np.array([day_number(origin + n) for n in range(-MONTHS_BACK, variances.shape[1] + 2)])
    used = (weeks.first_days >= edges[1] - 6) & (weeks.first_days < edges[MONTHS_BACK + 2])
    if not used.any() or weeks.last_day < edges[MONTHS_BACK + 1] - 7:
        return None
    starts = np.arange(weeks.first_days[used][0], edges[-1], 7)
    overlap = (np.minimum(starts + 7, edges[2:, None]) - np.maximum(starts, edges[1:-1, None])).clip(0) / 7
    levels = np.maximum(levels, LEAST_LEVEL)
    path = _path(levels, edges, starts, _holidays(weeks.select(pooled), starts, edges[1]))
    parts = path[:, None] * overlap  # series, month, week
    counts, shares = weeks.counts[:, used], weeks.shares[:, used]
    width = counts.shape[1]  # the path's first weeks are those seen
    known = np.isfinite(counts) & ((counts > 0) | (path[:, :width] * shares < FEWEST_FOR_A_GAP))
    counts, shares = np.where(known, counts, 0), np.where(known, shares, 0)
    noise = _noise(weeks)
    forecast = levels[:, MONTHS_BACK + 1]
    variance = variances[:, 0] * (1 + 1 / forecast) ** 2
    beyond_chance = variance - 1 / forecast - noise / WEEKS_IN_A_MONTH
    signal = np.maximum(beyond_chance, LEAST_SIGNAL * variance).clip(max=MOST_SIGNAL)
    if pooled.sum() > 1:  # the regions' sum first, and then each region given what they share
        sizes = forecast[pooled] / forecast[pooled].sum()
        shared_noise = _noise(_summed(weeks.select(pooled)))
        shared = _prior(starts, _total(parts[pooled]), SHARED * sizes @ signal[pooled, None], shared_noise)
        due = _total((path[:, :width] * shares)[pooled])
        found = _condition(shared, _total(counts[pooled]), due, due / _total(path[pooled])[:, :width])
        own = _prior(starts, parts, (1 - SHARED) * signal, noise)
        shift, before, prior = found.mean, own + shared, own + found.covariance
    else:
        shift = np.zeros(path.shape)
        before = prior = _prior(starts, parts, signal, noise)
    belief = _condition(prior, counts, (path * np.exp(shift))[:, :width] * shares, shares)
    ahead = overlap[MONTHS_BACK:]
    lacking = np.pad(1 - shares.clip(max=1), ((0, 0), (0, len(starts) - width)), constant_values=1)
    coming = (path * np.exp((shift + belief.mean).clip(-8, 8)) * lacking)[:, None] * ahead
    seen = (counts / shares.clip(min=1)) @ ahead[:, :width].T
    after = _log_variance(coming, belief.covariance)
    return Outlook(seen, coming.sum(axis=-1), np.sqrt(after / _log_variance(parts[:, MONTHS_BACK:], before)))


def _total(values: np.ndarray) -> np.ndarray:
    """The series' sum, as one series."""
    return values.sum(axis=0, keepdims=True)


def _summed(weeks: Weeks) -> Weeks:
    counts = _total(weeks.counts[np.isfinite(weeks.counts).mean(axis=1) > 0.5])
    return Weeks(weeks.rows[:1], weeks.last_day, counts, weeks.shares.mean(axis=0, keepdims=True))


def _path(levels: np.ndarray, edges: np.ndarray, starts: np.ndarray, holidays: np.ndarray) -> np.ndarray:
    """Series by week: a line through the months' logarithms, bent until each month has its own sum."""
    days = np.arange(edges[0], starts[-1] + 7)
    centres = (edges[:-1] + edges[1:] - 1) / 2
    line = np.stack([np.interp(days, centres, knot) for knot in np.eye(len(centres))])
    line = np.stack([np.convolve(np.pad(knot, 7, "edge"), np.ones(15) / 15, "valid") for knot in line])
    months = ((days >= edges[:-1, None]) & (days < edges[1:, None])).astype(float)
    in_week = ((days >= starts[:, None]) & (days < starts[:, None] + 7)).astype(float)
    knots, calendar = np.log(levels / np.diff(edges)), holidays @ in_week
    for _ in range(4):
        knots += np.log(levels / (np.exp(knots @ line + calendar) @ months.T))
    return np.exp(knots @ line + calendar) @ in_week.T


def _holidays(weeks: Weeks, starts: np.ndarray, before: int) -> np.ndarray:
    """By week, how far the same days of earlier years lay from the weeks around them, as at New Year."""
    total = _summed(weeks)
    logs = pd.Series(np.log(total.counts[0] + 1)).where(weeks.first_days < before)
    odd = (logs - logs.rolling(5, center=True).mean()).to_numpy()
    years = np.arange(1, 7)[:, None]
    found = np.interp(starts - 365.25 * years, weeks.first_days, odd, left=np.nan, right=np.nan)
    sums, number = np.nansum(found, axis=0), np.isfinite(found).sum(axis=0)
    mean, chance = sums / np.maximum(number, 1), np.nanmean(np.append(odd**2, 1e-4))
    # Only what stands out from the weeks' usual scatter is believed.
    return mean * np.maximum(1 - CALENDAR_PRIOR * chance / np.maximum(number * mean**2, 1e-9), 0)


def _noise(weeks: Weeks) -> np.ndarray:
    """By series, the variance of a week's logarithm about its neighbours', beyond that of a count."""
    counts = np.where(weeks.shares > 0.9, weeks.counts, np.nan)[:, -156:]
    middle, sides = counts[:, 1:-1], (counts[:, 2:] + counts[:, :-2]) / 2
    level = (middle + 2 * sides) / 3
    bend = np.log(middle + 0.5) - (np.log(counts[:, 2:] + 0.5) + np.log(counts[:, :-2] + 0.5)) / 2
    excess = bend.clip(-1.5, 1.5) ** 2 / 1.5 - 1 / (level + 0.5)
    weights = np.nan_to_num((level / (level + 20)) ** 2)
    sums, sizes = np.nansum(weights * excess, axis=1), weights.sum(axis=1)
    usual = (sums.sum() + 3 * 0.03) / (sizes.sum() + 3)
    return np.maximum((sums + 10 * usual) / (sizes + 10), 1e-3)


def _prior(starts: np.ndarray, parts: np.ndarray, signal: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Series by week by week, given the past months' sums."""
    apart = np.abs(starts[:, None] - starts)
    smooth = np.sqrt(3) * apart / SMOOTH_REACH
    kernel = (1 - SMOOTH_SHARE) * np.exp(-apart / ROUGH_REACH) + SMOOTH_SHARE * (1 + smooth) * np.exp(-smooth)
    sums = parts.sum(axis=-1, keepdims=True)
    past, following = (parts / sums)[:, :MONTHS_BACK], (parts / sums)[:, MONTHS_BACK]

    def given_past(covariance: np.ndarray) -> np.ndarray:
        across = past @ covariance
        own = across @ past.mT + np.eye(MONTHS_BACK) / sums[:, :MONTHS_BACK]
        return covariance - across.mT @ np.linalg.solve(own, across)

    scale = signal
    for _ in range(2):
        left = given_past(scale[:, None, None] * kernel)
        scale = scale * signal / np.einsum("sw,swv,sv->s", following, left, following)
    return given_past(scale[:, None, None] * kernel + noise[:, None, None] * np.eye(len(starts)))


def _condition(prior: np.ndarray, counts: np.ndarray, due: np.ndarray, shares: np.ndarray) -> _Belief:
    """Laplace's approximation, for Poisson counts in the first weeks. `due` is what the path expects."""
    weeks = counts.shape[1]
    lacking = PACE * np.abs(1 - shares)
    pace = (lacking[:, None] * lacking[..., None]) * (1 + np.eye(weeks)) / 2
    due = np.maximum(due, 1e-9)
    guess = np.log((counts + 1) / (due + 1))
    across = prior[:, :weeks]
    for _ in range(4):
        mean = due * np.exp(guess)
        working = guess + (counts - mean) / mean
        total = across[..., :weeks] + pace + np.eye(weeks) / mean[:, None]
        weights = np.linalg.solve(total, working[..., None])
        guess += (((across[..., :weeks] + pace) @ weights)[..., 0] - guess).clip(-2, 2)
    return _Belief((across.mT @ weights)[..., 0], prior - across.mT @ np.linalg.solve(total, across))


def _log_variance(parts: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """Of log(1 + a month's count), whose weeks have these means."""
    total = parts.sum(axis=-1)
    return (np.einsum("smw,swv,smv->sm", parts, covariance, parts) + total + 1e-9) / (1 + total) ** 2
