"""Finds the regions or diseases whose counts are the sum of others'."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from math import lgamma

import numpy as np
import pandas as pd

from forecasting.data.hierarchy import FEWEST_IN_A_SUM, ROLES
from forecasting.data.panel import Series

# The first months are searched too, so that a total stays one whatever later months bring.
FIRST_MONTHS, LAST_MONTHS = 36, 60
# A sum must be this many times likelier than a chance match, after allowing for every set of parts that
# could have matched. A name such as Hepatitis beside Hepatitis A is evidence in itself.
LEAST_ODDS, LEAST_ODDS_WITH_NAME = 10_000, 2
# How a true total differs from its parts in a month: not at all, a little, or as unrelated counts do.
EXACT, CLOSE, OFF = 0.6, 0.3, 0.1
MOST_OFF = 0.2  # the share of months
# A sum for one disease alone makes a region a total, if its other diseases are within this share of one.
# Likewise for a disease and its regions.
ROUGHLY = 0.2
# Each name is fitted to a bounded number of others, which keeps the search linear. The largest may
# have many parts, and get more.
LARGEST, MOST_PARTS_OF_LARGEST, MOST_CELLS_OF_LARGEST = 40, 1000, 400
MOST_PARTS, MOST_CELLS = 80, 100


def find_sums(
    series: Sequence[Series],
    counts: np.ndarray,
    role: str,
    wanted: Collection[str],
    known: Mapping[str, Collection[str]],
) -> dict[str, frozenset[str]]:
    """Those of the wanted names that are sums, with their parts. `known` has the totals' parts, if any."""
    index = pd.MultiIndex.from_tuples(series, names=ROLES)
    names = index.unique(role).sort_values()
    if len(names) < 3 or not wanted:
        return {}
    months = np.flatnonzero(np.isfinite(counts).any(axis=0))
    windows = [months[:FIRST_MONTHS], *([months[-LAST_MONTHS:]] if len(months) > FIRST_MONTHS else [])]
    found: dict[str, frozenset[str]] = {}
    for window in windows:
        for name, parts in _Search(index, counts[:, window], role, names).sums(wanted, {**known, **found}):
            found[name] = found.get(name, frozenset()) | parts
    return found


class _Search:
    """`values` is cell by name, where a cell is one month of one disease, or of one region."""

    def __init__(self, series: pd.MultiIndex, counts: np.ndarray, role: str, names: pd.Index) -> None:
        others, _ = pd.factorize(series.droplevel(role))
        # A month that a series skips, or is late for, says nothing about the sums that hold it.
        skipped = np.isnan(counts) & pd.DataFrame(counts).ffill(axis=1, limit=12).notna().to_numpy()

        def by_name(array: np.ndarray, missing: float | bool) -> np.ndarray:
            table = np.full((others.max() + 1, counts.shape[1], len(names)), missing)
            table[others, :, names.get_indexer(series.get_level_values(role))] = array
            return table.reshape(-1, len(names))

        values, skipped = by_name(counts, np.nan), by_name(skipped, False)
        fullest_first = np.argsort(-(values > 0).sum(axis=1), kind="stable")
        self.names, self.folded = names, [name.casefold() for name in names]
        self.all_folded = "\n".join(self.folded)
        self.given = np.isfinite(values)[fullest_first].T.copy()  # these three are name by cell
        self.values = np.nan_to_num(values)[fullest_first].T.copy()
        self.skipped = skipped[fullest_first].T.copy()
        self.others = fullest_first // counts.shape[1]  # by cell, its disease or its region
        self.swings = _swings(self.values[:, :MOST_CELLS_OF_LARGEST])

    def sums(
        self, wanted: Collection[str], known: Mapping[str, Collection[str]]
    ) -> Iterator[tuple[str, frozenset[str]]]:
        """From the smallest up, so that a subtotal is found before the totals above it."""
        sizes = self.values.sum(axis=1)
        plain = ~self.names.isin(known)
        # A total of unknown parts has to stand for them.
        usable = ~self.names.isin([name for name, parts in known.items() if parts]) & (sizes > 0)
        for place, name in enumerate(np.argsort(sizes, kind="stable")):
            if sizes[name] < FEWEST_IN_A_SUM or self.names[name] not in wanted:
                continue
            others = np.arange(len(sizes)) != name
            large = len(sizes) - place <= LARGEST
            parts = self._parts(name, self._guesses(name, plain & others, usable & others, large))
            if parts is not None:
                plain[name] = usable[name] = False
                yield self.names[name], frozenset(self.names[parts])

    def _parts(self, name: int, guesses: Iterator[tuple[np.ndarray, float]]) -> np.ndarray | None:
        """The first guess that holds throughout; or else the nearest that holds for one of `others`."""
        rough = []
        for parts, least in guesses:
            cells = np.flatnonzero(self.given[name] & self.given[parts].any(axis=0))
            if self._log_odds(name, parts, cells) >= least:
                return parts
            total = self.values[name, cells]
            if (
                off := np.abs(total - self.values[parts][:, cells].sum(axis=0)).sum()
            ) < ROUGHLY * total.sum():
                rough.append((off, parts, cells, least))
        for _, parts, cells, least in sorted(rough, key=lambda guess: guess[0]):
            groups = pd.Series(cells).groupby(self.others[cells]).indices.values()
            if max(self._log_odds(name, parts, cells[own]) for own in groups) >= least + np.log(len(groups)):
                return parts
        return None

    def _guesses(
        self, name: int, plain: np.ndarray, usable: np.ndarray, large: bool
    ) -> Iterator[tuple[np.ndarray, float]]:
        """Sets of parts, each with the log odds that it needs. The freer the guess, the more."""
        if self.all_folded.count(self.folded[name]) > 2:
            inside = re.compile(rf"(?<![a-z\d]){re.escape(self.folded[name])}(?![a-z\d])")
            namesakes = np.array([bool(inside.search(other)) for other in self.folded])
            yield np.flatnonzero(plain & namesakes), np.log(LEAST_ODDS_WITH_NAME)
        if large:
            yield np.flatnonzero(plain), np.log(LEAST_ODDS)
        for parts in self._fitted(name, usable, large):
            count, chosen = len(self.names), len(parts)
            sets = lgamma(count) - lgamma(chosen + 1) - lgamma(count - chosen)
            yield parts, np.log(LEAST_ODDS * count) + sets

    def _fitted(self, name: int, usable: np.ndarray, large: bool) -> Iterator[np.ndarray]:
        """By non-negative least squares, which gives a sum's parts the weight 1 and all others 0."""
        from scipy.optimize import nnls

        most_parts, most_cells = (
            (MOST_PARTS_OF_LARGEST, MOST_CELLS_OF_LARGEST) if large else (MOST_PARTS, MOST_CELLS)
        )
        cells = np.flatnonzero(self.given[name])[:most_cells]
        total, parts = self.values[name, cells], np.array([], int)
        leads = self.swings[name]
        # A large part hides the small ones, so a second round follows what the first left unexplained.
        for _ in range(2):
            likeness = np.where(usable, self.swings @ leads, -np.inf)
            likeness[parts] = np.inf
            pool = np.argsort(-likeness, kind="stable")[: min(4 * most_parts, usable.sum())]
            smaller = (self.values[pool][:, cells] <= total + _tolerance(total)).mean(axis=1) >= 1 - MOST_OFF
            pool = pool[smaller]
            everything, pool = len(pool) <= most_parts and usable.sum() <= 4 * most_parts, pool[:most_parts]
            if len(pool) < 2:
                return
            whole = ~self.skipped[pool][:, cells].any(axis=0)
            weight = (whole | (whole.mean() < 0.5)) / np.sqrt(total + 1)
            weights, _ = nnls(
                (self.values[pool][:, cells] * weight).T, total * weight, maxiter=100 * len(pool)
            )
            parts = pool[weights > 0.5]
            yield parts
            if everything or not len(parts):
                return
            rest = self.values[name] - weights[weights > 0.5] @ self.values[parts]
            leads = _standardised(rest[None, : self.swings.shape[1]])[0]

    def _log_odds(self, name: int, parts: np.ndarray, cells: np.ndarray) -> float:
        """Of the name being these parts' sum in the cells, against its matching them by chance."""
        if len(parts) < 2:
            return -np.inf
        total, values = self.values[name, cells], self.values[np.ix_(parts, cells)]
        gap = total - values.sum(axis=0)
        telling = ((total > 0) | (gap != 0)) & ~(self.skipped[np.ix_(parts, cells)].any(axis=0) & (gap > 0))
        total, gap, values = total[telling], gap[telling], values[:, telling]
        close = np.abs(gap) <= _tolerance(total)
        if total.sum() < FEWEST_IN_A_SUM or close.mean() < 1 - MOST_OFF:
            return -np.inf
        # A copy of one series, or nearly one, is no sum.
        largest = values[values.sum(axis=1).argmax()]
        if 2 * np.abs(gap[close]).sum() >= np.abs(total - largest)[close].sum():
            return -np.inf
        # Months that repeat each other, as in a constant series, are one piece of evidence.
        _, distinct = np.unique(np.stack([total, gap, largest]), axis=1, return_index=True)
        total, gap, close = total[distinct], gap[distinct], close[distinct]
        # Unrelated counts differ by at least their Poisson noise.
        by_chance = 1 / np.sqrt(2 * np.pi * (2 * total - gap))
        as_a_sum = EXACT * (gap == 0) + CLOSE * close / (2 * _tolerance(total) + 1)
        return float(np.log(OFF + as_a_sum / by_chance).sum())


def _tolerance(total: np.ndarray) -> np.ndarray:
    """Room for a rare type that the file leaves out, or a correction that reached only the total."""
    return np.floor(np.maximum(0.002 * total, np.sqrt(total) / 4))


def _swings(values: np.ndarray) -> np.ndarray:
    """Each name's own ups and downs, without the level and season that most names share."""
    scaled = values / np.sqrt(values.mean(axis=0) + 1)
    scaled = scaled / (np.linalg.norm(scaled, axis=1, keepdims=True) + 1e-9)
    _, directions = np.linalg.eigh(scaled.T @ scaled)
    shared = directions[:, -1 - min(len(values), values.shape[1]) // 20 :]
    return _standardised(scaled - scaled @ shared @ shared.T)


def _standardised(rows: np.ndarray) -> np.ndarray:
    centred = rows - rows.mean(axis=1, keepdims=True)
    return centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-9)
