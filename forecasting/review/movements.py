"""Doubts about how new counts have moved. A disease moves by itself; a fault moves what shares its export."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from forecasting.alerts.levels import FEWEST_EXTRA
from forecasting.data.diseases import SMALLEST_SHOWN, way_of_spreading
from forecasting.data.hierarchy import FEWEST_IN_A_SUM, ROLES, WHOLE
from forecasting.data.names import listed
from forecasting.review.doubt import Doubt, key_of
from forecasting.review.evidence import MonthEvidence
from forecasting.review.expectation import Expectation, Shift

# Counts have moved if they are off by this factor, and so many standard deviations.
FACTOR, DEVIATIONS = 4 / 3, 3
MOST = 2 / 3  # of the ways of spreading, or of the places
# A wave that ends falls back to its quiet months, and a fault below this share of them.
BELOW_QUIET, BELOW_QUIET_IN_A_PART = 0.8, 0.4


def movements(evidence: MonthEvidence, explained: np.ndarray) -> Iterator[Doubt]:
    """For each new month. `explained` series have a doubt already."""
    for column in evidence.new_columns:
        yield from _Month(evidence, column, explained).doubts()


@dataclass(frozen=True)
class _Month:
    evidence: MonthEvidence
    column: int
    explained: np.ndarray

    def doubts(self) -> list[Doubt]:
        """Of the widest groups that have moved, unless one of their parts accounts for that."""
        widest: list[tuple[Doubt, np.ndarray]] = []
        for groups in self.groups():
            found = [(doubt, group[1]) for group in groups if (doubt := self.doubt(*group))]
            if len(widest) == len(found) == 1 and np.isin(found[0][1], widest[0][1]).all():
                rest = np.setdiff1d(widest[0][1], found[0][1])
                if len(rest) and not self.doubt("", rest, True) and not self._swapped(widest[0][1]):
                    return [found[0][0]]
            widest = widest or found
        return [doubt for doubt, _ in widest]

    def groups(self) -> Iterator[list[tuple[str, np.ndarray, bool]]]:
        """From the widest down: the words for each group, its rows, and whether it is a whole export."""
        evidence, rows = self.evidence, self._judged
        yield [("", np.flatnonzero(rows), True)] if rows.any() else []
        if len(sources := evidence.groups(evidence.source_names, rows)) > 1:
            yield [(f" in the source {name!r}", own, True) for name, own in sources.items()]
        regions, diseases = (evidence.names(role) for role in ("region", "disease"))
        places = evidence.groups(regions, rows)
        for name in evidence.now.hierarchy.of("region"):
            places[name] = np.flatnonzero(
                rows & np.isin(regions, [*evidence.now.hierarchy.places_within([name])])
            )
        yield [(f" in {name}", own, False) for name, own in places.items() if self._matters(own)]
        yield [(f" of {name}", own, False) for name, own in evidence.groups(diseases, rows).items()]
        large = np.flatnonzero(rows & (self._expected.median > (1 - WHOLE) * self._source_sizes))
        yield [(f" of {evidence.now.panel.series[row].label}", np.array([row]), False) for row in large]

    def doubt(self, where: str, rows: np.ndarray, whole: bool) -> Doubt | None:
        sign, moved = self._moved_together(rows)
        falls = sign < 0 or self._falls_away(rows, BELOW_QUIET if whole else BELOW_QUIET_IN_A_PART)
        misplaced = whole and not sign and (self._swapped(rows) or self._scattered(rows))
        if not (sign or falls or misplaced):
            return None
        panel = self.evidence.now.panel
        month, given = panel.months[self.column], panel.counts[rows, self.column]
        cases = f"{given.sum():,.0f}" if given.sum() >= SMALLEST_SHOWN else "hardly any"
        seen = f"{month} has {cases} cases{where}, where about "
        seen += f"{self._expected.median[rows].sum():,.0f} were expected."
        if (lacking := self._counts[rows].sum() - given.sum()) >= 1:
            seen += f" Late reports usually add about {lacking:,.0f}."
        if sign:
            largest = moved[np.argsort(-self._expected.median[moved])]
            names = listed(dict.fromkeys(self.evidence.names("disease")[largest]), 3)
            seen += f" Diseases that spread in different ways have moved together ({names})."
        if misplaced:
            seen += f" {misplaced}"
            remedy = "Look for counts that stand beside the wrong names, and run again."
        elif falls:
            remedy = "The export may have been made early, or lack rows or digits. Check it, and run again."
        else:
            remedy = "Look for rows that are there twice, or for counts of the year so far, and run again."
        return Doubt("far_below" if falls else "implausible", f"{month}{where}", seen, remedy, key_of(given))

    def _moved_together(self, rows: np.ndarray) -> tuple[int, np.ndarray]:
        """1 if most ways of spreading have risen, -1 if they have fallen, else 0; and those ways' rows."""
        ways = self._ways[rows]
        # One with few cases has no say, and nor has one that could not show even a doubling.
        sizes = {way: self._expected.median[rows[ways == way]].sum() for way in set(ways)}
        shifts = {way: self._shift(rows[ways == way]) for way, size in sizes.items() if size >= FEWEST_EXTRA}
        shifts = {way: one for way, one in shifts.items() if np.log(2) / one.noise >= 1}
        for sign in 1, -1:
            moved = {
                way: one
                for way, one in shifts.items()
                if one.factor**sign >= np.sqrt(FACTOR) and sign * one.deviations >= 1
            }
            if len(moved) >= max(2, MOST * len(shifts)):
                # Without the one that has moved most, which may be an outbreak.
                rest = sorted(moved.values(), key=lambda one: sign * one.deviations)[:-1]
                far = np.median([one.factor**sign for one in rest]) >= FACTOR
                deviations = [min(abs(one.deviations), 0.8 * DEVIATIONS) for one in moved.values()]
                own = rows[np.isin(ways, list(moved))]
                cases = sign * (self._counts[own] - self._expected.median[own]).sum()
                if far and np.linalg.norm(deviations) >= DEVIATIONS and cases >= FEWEST_IN_A_SUM:
                    return sign, own
        return 0, rows[:0]

    def _falls_away(self, rows: np.ndarray, below_quiet: float) -> bool:
        cases, panel = self._counts[rows].sum(), self.evidence.completed
        if self._expected.median[rows].sum() - cases < FEWEST_IN_A_SUM:
            return False
        year = panel.cases[rows, : -self.evidence.new_months][:, -12:]
        quiet = np.nansum(year, axis=0)[np.isfinite(year).mean(axis=0) >= WHOLE]
        if cases >= below_quiet * quiet.min(initial=np.inf):
            return False
        shift = self._shift(rows)
        return shift.factor * FACTOR <= 1 and shift.deviations <= -DEVIATIONS

    def _scattered(self, rows: np.ndarray) -> str | None:
        """As when a column has been sorted without its names."""
        deviations = self._expected.part(rows).deviations(self._counts[rows])
        far = min((deviations >= 2 * DEVIATIONS).sum(), (deviations <= -2 * DEVIATIONS).sum())
        if far < max(2, (1 - WHOLE) * len(rows)):
            return None
        # The largest, since a small count may be one that is masked.
        sizes = np.maximum(self._counts[rows], self._expected.median[rows])
        above, below = (
            self.evidence.now.panel.series[rows[(sizes * (sign * deviations >= 2 * DEVIATIONS)).argmax()]]
            for sign in (1, -1)
        )
        return f"Some counts are far above that, as {above.label}, and others far below, as {below.label}."

    def _swapped(self, rows: np.ndarray) -> str | None:
        """The name that has risen most has what was expected of the one that has fallen most, and back."""
        for role in ROLES:
            names, numbers = np.unique(self.evidence.names(role)[rows], return_inverse=True)
            counts, *ends = (np.bincount(numbers, own[rows]) for own in (self._counts, *self._expected))
            deviations = (expected := Expectation(*ends)).deviations(counts)
            pair = np.array([deviations.argmax(), deviations.argmin()])
            far = deviations[pair[0]] >= DEVIATIONS and deviations[pair[1]] <= -DEVIATIONS
            fit = np.abs(expected.part(pair).deviations(counts[pair[::-1]])) < DEVIATIONS / 2
            large = np.ptp(counts[pair]) >= FEWEST_IN_A_SUM and self._matters(rows[np.isin(numbers, pair)])
            if far and fit.all() and large:
                return f"{' and '.join(names[pair])} each have what was expected of the other."
        return None

    def _shift(self, rows: np.ndarray) -> Shift:
        return self._expected.part(rows).shift(self._counts[rows])

    def _matters(self, rows: np.ndarray) -> bool:
        """Among many places some small one is always amiss, and the others should not wait for it."""
        size = max(self._expected.median[rows].sum(), self._counts[rows].sum())
        return len(rows) > 0 and size > (1 - WHOLE) * self._source_sizes[rows].min()

    @cached_property
    def _expected(self) -> Expectation:
        return self.evidence.expected.part(slice(None), self.column)

    @cached_property
    def _counts(self) -> np.ndarray:
        return self.evidence.completed.counts[:, self.column]

    @cached_property
    def _judged(self) -> np.ndarray:
        """A zero that is not believed is a late count, unless its source has nothing else."""
        evidence, panel = self.evidence, self.evidence.completed
        reporting = np.isin(evidence.source_names, evidence.source_names[self._counts > 0])
        late = panel.not_reported[:, self.column] & reporting
        known = np.isfinite(self._counts + self._expected.median)
        return evidence.plain & known & ~late & ~panel.disrupted[:, self.column] & ~self.explained

    @cached_property
    def _source_sizes(self) -> np.ndarray:
        """For each series, the cases that were expected of its source."""
        sizes = np.zeros(len(self._counts))
        for rows in self.evidence.groups(self.evidence.source_names, self._judged).values():
            sizes[rows] = self._expected.median[rows].sum()
        return sizes

    @cached_property
    def _ways(self) -> np.ndarray:
        return np.array(list(map(way_of_spreading, self.evidence.names("disease"))))
