"""Which regions and diseases are sums of others, so that no case is counted twice."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import nnls

Parts = Mapping[str, frozenset[str]]  # each total's parts; empty where they are not known

MONTHS_COMPARED = 60
FEWEST_CASES = 30


@dataclass(frozen=True)
class Totals:
    region: Parts
    disease: Parts


def find_totals(cases: pd.DataFrame, over: str, declared: Parts, *, search: bool) -> Parts:
    """The totals that the warehouse marks, with their declared parts, and those that the counts give away."""
    marked = set(cases.loc[cases[f"{over}_total"], over])
    totals = {name: declared.get(name, frozenset()) for name in sorted(marked)}
    table = cases.groupby(["month", over])["cases"].sum().unstack().tail(MONTHS_COMPARED)
    for name in table.columns:
        if not totals.get(name) and (search or name in marked) and (parts := _parts(table, name)):
            totals[name] = parts
    return {name: _leaves(name, totals) for name in totals}


def counted_once(names: Collection[str], totals: Parts) -> set[str]:
    """The names to add up. A total stands in for its parts only where some of them are out of sight."""
    chosen = {name for name in names if name not in totals}
    covered: set[str] = set()
    for total in sorted(totals.keys() & names, key=lambda name: (-len(totals[name]), name)):
        parts = totals[total]
        if not parts & covered and (not parts <= chosen or not chosen):
            chosen = chosen - parts | {total}
            covered |= parts
    return chosen


def _leaves(name: str, totals: Parts, above: frozenset[str] = frozenset()) -> frozenset[str]:
    """The plain series under a total. They are unknown if those of a subtotal are."""
    parts = totals[name] - above - {name}
    leaves = [_leaves(part, totals, above | {name}) if part in totals else {part} for part in parts]
    return frozenset().union(*leaves) if all(leaves) else frozenset()


def _parts(table: pd.DataFrame, name: str) -> frozenset[str]:
    rows = table[table[name].notna()]
    total, others = rows[name].to_numpy(float), rows.drop(columns=name).fillna(0)
    if total.sum() < FEWEST_CASES:
        return frozenset()
    for guess in _guesses(name, total, others):
        parts = others[guess]
        gap = total - parts.to_numpy(float).sum(axis=1)
        # Unrelated counts differ by at least the square root of their size, a true sum only by a rare
        # type that the file leaves out. A mere copy of one other series is no sum.
        close = np.mean(gap**2) <= total.mean() / 16 and gap.min() >= 0
        if close and parts.any().sum() > 1 and parts.sum().max() < total.sum():
            return frozenset(guess)
    return frozenset()


def _guesses(name: str, total: np.ndarray, others: pd.DataFrame) -> Iterator[list[str]]:
    """The freer the guess, the more months it needs to rule out chance."""
    yield [other for other in others if name.casefold() in other.casefold()]
    if len(set(total)) >= 3:
        yield list(others)
    smaller = others.loc[:, others.le(total, axis=0).all() & others.any()]
    if len(set(total)) >= 12 and smaller.shape[1] > 1:
        weights, _ = nnls(smaller.to_numpy(float), total, maxiter=100 * smaller.shape[1])
        yield list(smaller.columns[weights > 0.5])
