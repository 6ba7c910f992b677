"""Doubts about new counts that repeat others more exactly than chance allows, or that cannot be counts."""

from collections.abc import Iterator
from math import comb

import numpy as np
import pandas as pd

from forecasting.data.hierarchy import FEWEST_IN_A_SUM, ROLES
from forecasting.data.names import listed
from forecasting.data.revisions import LEAST_CHANGE
from forecasting.review.doubt import Doubt, key_of
from forecasting.review.evidence import MonthEvidence

LARGEST_COINCIDENCE = 1e-4  # the chance of such a repeat anywhere, if only chance moved the counts
MONTHS_OF_HABIT = 12
# No month has had so many times the cases of a place's highest, and so many.
UNHEARD_OF, MANY = 100, 10_000
_AFRESH = "Export {} afresh, and run again."


def repeats(evidence: MonthEvidence) -> Iterator[Doubt]:
    months, counts = evidence.now.panel.months, evidence.counts.to_numpy()
    for source, rows in evidence.groups(evidence.source_names, evidence.plain).items():
        for column in evidence.new_columns:
            block = pd.DataFrame(counts[rows], evidence.counts.index[rows], months).loc[:, : months[column]]
            deaths = evidence.now.panel.deaths[rows, : block.shape[1]]
            if block.shape[1] > 1 and (seen := next(_repeated(block, deaths), None)):
                seen, key = f"In the source {source!r}, {seen}", key_of(counts[rows, column])
                yield Doubt(
                    "counted_twice", f"{source} {months[column]}", seen, _AFRESH.format(months[column]), key
                )


def _repeated(block: pd.DataFrame, deaths: np.ndarray) -> Iterator[str]:
    """What its last month repeats."""
    counts, month = block.to_numpy(), block.columns[-1]
    surprise = _surprise(counts)
    for back in _copied_months(counts, surprise):
        same = (counts[:, -1] == counts[:, -1 - back])[counts[:, -1] > 0]
        yield (
            f"{month} has the same counts as {month - back} in {same.sum():,} of {len(same):,} series with "
            "cases. An earlier export may have been saved again, or not wholly filled in."
        )
    for role in ROLES:
        now, before, odds = (
            pd.Series(values, block.index).unstack(ROLES[role == "region"])
            for values in (counts[:, -1], counts[:, -2], surprise)
        )
        if name := _sum_of_the_rest(now, before):
            yield (
                f"{name} has as many cases in {month} as all other {role}s together. "
                "If it is their total, declare it in [[totals]]."
            )
        if twins := _twins(now, before, odds.sum(axis=1)):
            yield f"{listed(twins)} have the same counts in {month}."
    if times := _common_factor(counts):
        yield f"every count of {month} is a multiple of {times}, as if each row were there {times} times."
    # Of the diseases that most patients have survived, unlike rabies.
    survived = 2 * np.nansum(deaths[:, :-1], axis=1) < np.nansum(
        counts[:, :-1], axis=1, where=deaths[:, :-1] >= 0
    )
    same = survived & (deaths[:, -1] == counts[:, -1])
    if 2 * surprise[same].sum() > surprise[survived].sum() and _unlikely(surprise[same].sum(), 1):
        yield f"{month} has as many deaths as cases in most series. One column may be a copy of the other."


def _surprise(counts: np.ndarray) -> np.ndarray:
    """For each series, minus the logarithm of the chance that another count equals its last."""
    last, year = np.nan_to_num(counts[:, -1]), counts[:, -MONTHS_OF_HABIT - 1 : -1]
    # Figures that often repeat, such as a quarter's shared out between its months, are no slip.
    pairs = np.triu(year[:, :, None] == year[:, None, :], 1).sum(axis=(1, 2)) / comb(MONTHS_OF_HABIT, 2)
    habit = np.maximum(pairs, ((np.diff(year) == 0).sum(axis=1) - 1) / MONTHS_OF_HABIT)
    return np.where(last > 0, -np.log(np.maximum(1 / np.sqrt(4 * np.pi * last + 1), habit)), 0)


def _unlikely(surprise: np.ndarray | pd.Series | float, tries: np.ndarray | int) -> np.ndarray:
    return np.asarray(surprise > np.log(tries / LARGEST_COINCIDENCE))


def _copied_months(counts: np.ndarray, surprise: np.ndarray) -> Iterator[int]:
    """How many months back those lie that more counts repeat than chance allows."""
    order = np.argsort(-surprise)[: (surprise > 0).sum()]
    telling = counts[order]
    equal = telling[:, :-1] == telling[:, -1:]
    # Among the so many most telling series, less the ways in which chance could have picked the equal ones.
    among, same = np.arange(1, len(order) + 1)[:, None], equal.cumsum(axis=0)
    factorials = np.log(np.arange(len(order) + 1).clip(1)).cumsum()  # their logarithms
    ways = factorials[among] - factorials[same] - factorials[among - same]
    odds = (surprise[order, None] * equal).cumsum(axis=0) - ways
    # Each number of series, and each month back, is one more try.
    backs = np.arange(counts.shape[1] - 1, 0, -1)
    for back in backs[_unlikely(odds.max(axis=0, initial=0), backs * max(len(order), 1))][::-1]:
        # Some tables repeat themselves every year.
        if back == 1 or back + 2 > counts.shape[1] or (telling[:, -2] != telling[:, -2 - back]).any():
            yield int(back)


def _sum_of_the_rest(now: pd.DataFrame, before: pd.DataFrame) -> str | None:
    """Name by cell. One that was so large a month earlier may be so by chance."""
    largest = now.sum(axis=1).idxmax()
    own, rest = now.loc[largest], now.drop(largest)
    cells = own > 0
    is_sum = (rest.loc[:, cells] > 0).any(axis=1).sum() > 1 and own[cells].eq(rest.sum()[cells]).all()
    sudden = own.sum() >= max(1.5 * before.loc[largest].sum(), FEWEST_IN_A_SUM)
    return str(largest) if is_sum and sudden else None


def _twins(now: pd.DataFrame, before: pd.DataFrame, surprise: pd.Series) -> list[str]:
    telling = now[_unlikely(surprise, len(now) ** 2)]
    telling = telling[telling.duplicated(keep=False)]
    for names in telling.groupby(pd.util.hash_pandas_object(telling, index=False)).groups.values():
        if len(names) > 1 and not before.loc[names].duplicated().any():
            return list(names)
    return []


def _common_factor(counts: np.ndarray) -> int | None:
    """Unless the month before had one too, as counts that are rounded do."""
    now, before = (np.unique(own[own > 0]).astype(int) for own in (counts[:, -1], counts[:, -2]))
    times = np.gcd.reduce(now)
    sudden = times > 1 and len(before) and np.gcd.reduce(before) == 1
    return int(times) if sudden and _unlikely((len(now) - 1) * np.log(times), 1) else None


def impossible_counts(evidence: MonthEvidence) -> Iterator[Doubt]:
    """Among the counts that are new or revised."""
    now, counts = evidence.now, evidence.counts
    fresh = (counts != evidence.earlier_counts.reindex_like(counts)).to_numpy() & np.isfinite(
        counts.to_numpy()
    )
    if not evidence.then:
        fresh[:, : -evidence.new_months] = False
    suspect = fresh & (now.outlier | (counts.to_numpy() > now.population) | (counts.to_numpy() >= MANY))
    if not suspect.any():
        return
    records = counts.mask(suspect).groupby(level="region").sum().max(axis=1)
    for row, column in zip(*np.nonzero(suspect), strict=True):
        series, month, count = now.panel.series[row], now.panel.months[column], counts.iloc[row, column]
        if count > now.population[row, column] > 0:
            why = "which is more than its population"
        elif now.outlier[row, column] and _is_a_date(int(count), month):
            why = "which looks like a date"
        elif now.outlier[row, column] and count >= max(UNHEARD_OF * records[series.region], MANY):
            why = f"over {UNHEARD_OF} times as many as all diseases have ever had there in a month"
        else:
            continue
        seen = f"{series.label} has {count:,.0f} cases in {month}, {why}."
        yield Doubt(
            "implausible", f"{series.label} {month}", seen, "Correct that count, and run again.", f"{count}"
        )


def impossible_deaths(evidence: MonthEvidence) -> Iterator[Doubt]:
    """Deaths may be of last month's cases, or of older ones where they have outnumbered the cases before."""
    panel = evidence.now.panel
    for column in evidence.new_columns:
        deaths, earlier = panel.deaths[:, column], panel.counts[:, :column]
        ill = panel.counts[:, column] + np.nansum(earlier[:, -1:], axis=1)
        seen_before = (panel.deaths[:, :column] > earlier).any(axis=1)
        for row in np.flatnonzero(evidence.plain & ~seen_before & (deaths >= ill + LEAST_CHANGE)):
            name, month = panel.series[row].label, panel.months[column]
            seen = f"{name} has {deaths[row]:,.0f} deaths in {month}, far more than its cases."
            yield Doubt(
                "implausible", f"{name} {month} deaths", seen, "Check both, and run again.", f"{deaths[row]}"
            )


def _is_a_date(count: int, month: pd.Period) -> bool:
    """Of the month or the next, in digits alone."""
    days = pd.date_range(month.start_time, (month + 1).end_time)
    return any(count in days.strftime(form).astype(int) for form in ("%Y%m%d", "%d%m%Y", "%m%d%Y", "%Y%m"))
