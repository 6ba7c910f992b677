"""Shares against their usual: who the cases are, and how many died, were admitted or tested positive.

A share is held against that of the same season in earlier years by the binomial likelihood ratio, which is
scaled down for the spread between those months (Williams 1982, Applied Statistics 31:144).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from forecasting.alerts.usual import LEAST_SPREAD, YEARS
from forecasting.data.months import at
from forecasting.data.panel import Series
from forecasting.data.snapshot import Snapshot

# The months that say what is usual, as months before this one: its own and its neighbours, in earlier years.
SEASON = (12 * np.arange(1, YEARS + 1)[:, None] + np.arange(-1, 2)).ravel()
MONTHS_BACK = np.append(SEASON, 0)
FEWEST_MONTHS, FEWEST_EARLIER = 3, 20  # and the cases or tests in them
# A rise that all ages share then passes for one group's once in twenty times; see benchmarks/groups.py.
DEVIATIONS = 2.5
MOST_USUAL = 2 / 3  # groups that usually have more of the cases are nearly everyone, and no news


class Share(NamedTuple):
    now: float
    usual: float  # NaN with too few earlier months or cases
    deviations: float  # of this month's from that
    whole: float  # the cases or tests that it is a share of
    usual_whole: float

    @property
    def direction(self) -> int:
        return int(np.sign(self.deviations)) if abs(self.deviations) >= DEVIATIONS else 0


def share(parts: np.ndarray, wholes: np.ndarray) -> Share:
    """Both are by MONTHS_BACK, and NaN where they are not known."""
    known = np.isfinite(parts[:-1]) & (wholes[:-1] > 0)
    earlier, sizes, size = parts[:-1][known], wholes[:-1][known], wholes[-1]
    now = parts[-1] / size if size > 0 else np.nan
    if len(sizes) < FEWEST_MONTHS or sizes.sum() < FEWEST_EARLIER or not now <= 1:
        return Share(now, np.nan, np.nan, size, np.nan)
    # A month of an epidemic has no more say than an ordinary one.
    weights = np.minimum(sizes, np.median(sizes))
    usual = np.average((earlier / sizes).clip(max=1), weights=weights)
    from scipy.special import rel_entr  # slow to import, and most commands judge no shares

    likely = (usual * weights.sum() + 0.5) / (weights.sum() + 1)  # never quite none or all
    variance = likely * (1 - likely)
    # One month in ten may have had an outbreak, and what chance could add to the spread is left out.
    squares = np.sort((earlier / sizes - usual) ** 2 * sizes / variance)
    beyond = squares.clip(max=np.quantile(squares, 0.9)).mean() - 1 - np.sqrt(2 / len(sizes))
    spread = max(beyond / np.median(sizes), LEAST_SPREAD**2 * variance)
    deviance = 2 * size * (rel_entr(now, likely) + rel_entr(1 - now, 1 - likely))
    scale = 1 + size * spread * (1 + 1 / len(sizes)) + size / weights.sum()
    return Share(now, usual, np.sign(now - likely) * np.sqrt(deviance / scale), size, np.median(sizes))


def shares_of(snapshot: Snapshot, series: Sequence[Series], part: str, whole: str) -> Share | None:
    """Of two measures. Each month has those of the series that give both; this month must have them all."""
    parts, wholes = snapshot.values(part), snapshot.values(whole)
    if parts is None or wholes is None:
        return None
    rows, columns = [snapshot.rows[one] for one in series], len(snapshot.panel.months) - 1 - MONTHS_BACK
    parts, wholes = (at(values[rows], columns) for values in (parts, wholes))
    both = np.isfinite(parts + wholes)
    if not (both[:, -1].all() and wholes[:, -1].any()):
        return None
    both[:, :-1] &= np.isfinite(at(snapshot.panel.usual_cases[rows], columns[:-1]))
    return share(*((np.nan_to_num(values) * both).sum(axis=0) for values in (parts, wholes)))


def with_the_excess(cases: np.ndarray, usual: float) -> slice | None:
    """The neighbouring groups that have most of the extra cases, and more than their share.

    `cases` is by group and by MONTHS_BACK. `usual` is the usual count of all these groups together.
    """
    wholes, found = cases.sum(axis=0), []
    extra = wholes[-1] - usual
    for first in range(len(cases)):
        for stop in range(first + 1, len(cases) + (first > 0)):
            own = share(cases[first:stop].sum(axis=0), wholes)
            its_extra = own.now * wholes[-1] - own.usual * usual
            if own.direction > 0 and own.usual < MOST_USUAL and its_extra > extra / 2 > 0:
                # Each further group has to add more than chance would.
                found.append((own.deviations**2 - (stop - first), first, stop))
    return slice(*max(found)[1:]) if found else None
