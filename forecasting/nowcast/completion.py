"""The cases still to come for one disease: over a month's periods, Σ final level × share to come.

Rises and falls each have their own ladder and spread.
"""

from dataclasses import dataclass

import numpy as np

from forecasting.nowcast.calendars import MONTH_DAYS
from forecasting.nowcast.chain_ladder import Growth, Shares, pooled_growth, series_growth
from forecasting.nowcast.level import final_levels
from forecasting.nowcast.spread import Spread, summed
from forecasting.nowcast.triangle import Triangle
from forecasting.quantiles import LEVELS

REPLAY_HALF_LIFE = 240.0  # days
REGIONS_ALIKE = 0.3  # n regions count as n to the power of one less this
MONTHS_FITTED = 2  # older months take the spread of the last of these
# A month is settled once less than this share of it is expected to change.
SETTLED_SHARE = 0.002


@dataclass(frozen=True)
class Completion:
    changes: np.ndarray  # series, month, level: the quantiles of what will be added; the newest month first
    reported: np.ndarray  # series by age: the share of each period that is in


def pooled_series(is_total: np.ndarray) -> np.ndarray:
    """Marks those that the others learn from. Totals repeat cases, so they teach only when alone."""
    return is_total if is_total.all() else ~is_total


def complete(
    triangle: Triangle, pooled: np.ndarray, months: np.ndarray, wider: Growth | None, late_by: float = 0
) -> Completion:
    """`months` is month by age: each period's part in it.

    `late_by` is the part of a step by which the last one came later than usual.
    """
    pool = triangle.select(pooled)
    growth = pooled_growth(pool, wider)
    whole = Shares.of(growth)
    trend = final_levels(_sum(pool.seen), whole.reported, triangle.days) if pooled.sum() > 1 else None
    own = Growth(*(np.broadcast_to(side, triangle.seen.shape).copy() for side in growth))
    if trend is not None:
        own.rises[pooled], own.falls[pooled] = series_growth(pool, growth)
    shares = Shares.of(own)
    levels = final_levels(triangle.seen, shares.reported, triangle.days, trend)
    now, level = Shares(shares.rises[:, -1:], shares.falls[:, -1:]), levels[:, -1:]
    if late_by:
        now = now.later(late_by)
        level = final_levels(triangle.seen[:, -1:], now.reported, triangle.days)
    sides = []
    for changes, then, to_come in (
        (pool.rises, shares.rises, now.rises),
        (pool.falls, shares.falls, now.falls),
    ):
        expected = (level * to_come)[:, 0] @ months.T
        quantiles = np.zeros((*expected.shape, len(LEVELS)))
        open_ = expected.sum(axis=0) > SETTLED_SHARE * (level[:, 0] @ months.T).sum(axis=0)
        for number, month in enumerate(np.flatnonzero(open_)):
            if number < MONTHS_FITTED:
                spread = _replayed(changes, levels[pooled], then[pooled], months[month], triangle.days)
            quantiles[:, month] = spread.quantiles(expected[:, month])
        sides.append(quantiles)
    return Completion(summed(sides[0], -sides[1][..., ::-1]).round(), now.reported[:, 0])


def _sum(seen: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(seen).any(axis=0), np.nansum(seen, axis=0), np.nan)


def _replayed(
    changes: np.ndarray, levels: np.ndarray, to_come: np.ndarray, month: np.ndarray, days: float
) -> Spread:
    """What each earlier step expected for a month of the same age, against what has come since."""
    _, steps, width = changes.shape
    expected, came, due = (np.zeros(changes.shape[:2]) for _ in range(3))
    earlier = np.arange(steps)
    # What each period has gained after each step; NaN once a step in between is not known.
    since = np.zeros(changes.shape, np.float32)
    known = np.zeros(changes.shape, int)
    for age in range(width - 2, -1, -1):
        following = changes[:, 1:, age + 1]
        since[:, :-1, age] = np.where(np.isnan(following), 0, following + since[:, 1:, age + 1])
        known[:, :-1, age] = np.where(np.isnan(following), 0, 1 + known[:, 1:, age + 1])
    for age in np.flatnonzero(month).tolist():
        still = np.take_along_axis(to_come, age + known[..., [age]], axis=-1)[..., 0]
        expected += month[age] * levels[..., age] * (to_come[..., age] - still)
        due += month[age] * levels[..., age] * to_come[..., age]
        came += month[age] * since[..., age]
    # Replays a week apart share most of their month, and regions share their holidays.
    independent = days / MONTH_DAYS / len(changes) ** REGIONS_ALIKE
    weights = independent * 0.5 ** ((steps - 1 - earlier) * days / REPLAY_HALF_LIFE)
    return Spread.fit(expected.ravel(), came.ravel(), (weights * expected / np.maximum(due, 1e-9)).ravel())
