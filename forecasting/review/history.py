"""Doubts about the months that readers have seen: their cases have moved, doubled or been restated."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np
import pandas as pd

from forecasting.data.hierarchy import FEWEST_IN_A_SUM, ROLES
from forecasting.data.names import Names, listed
from forecasting.data.panel import Series
from forecasting.data.renamings import Renaming, by_name, equal_rows, moved_counts
from forecasting.review.doubt import Doubt, about_names, key_of
from forecasting.review.evidence import MonthEvidence, own_counts
from forecasting.review.expectation import Expectation
from forecasting.review.remedies import if_merged, if_renamed, retire_lines

STILL_ARRIVING = 3  # the last months of an issue, which late reports are expected to raise
# A series is restated if this many settled months have changed, each by this share and these cases,
FEWEST_MONTHS, LEAST_SHARE, FEWEST_CASES = 6, 0.1, 3
LEAST_WEIGHT = 0.05  # and such series hold this share of their disease's cases.
# One month is enough if its sum has changed by this factor.
ONE_MONTH_FACTOR = 1.6


class IssuedHistory:
    """`before` and `after` are the issued months' counts, as issued and as they are now."""

    def __init__(self, evidence: MonthEvidence) -> None:
        self.evidence = evidence
        earlier = evidence.earlier_counts
        # Reports that are dated after the issue explain themselves, however many and however late.
        now = evidence.issued_months or evidence.now
        self.before, self.after = earlier.align(own_counts(now).reindex(columns=earlier.columns))
        self.settled: dict[str, set[str]] = {role: set() for role in ROLES}

    def doubts(self) -> Iterator[Doubt]:
        """Afterwards `settled` has the names whose change is accounted for."""
        if self.before.equals(self.after) or not self.evidence.then:
            return
        for role in ROLES:
            yield from self._moved(role)
            yield from self._counted_twice(role)
        yield from self._withdrawn()
        yield from self._restated()
        yield from self._overwritten()

    def _change(self) -> pd.DataFrame:
        """In the series that are still in question. A count that has become a total's has not changed."""
        now, then = self.evidence.now, self.evidence.then
        assert then
        out = np.zeros(len(index := self.before.index), bool)
        for role in ROLES:
            totals = {*now.hierarchy.of(role), *then.hierarchy.of(role)}
            out |= index.get_level_values(role).isin(self.settled[role] | totals)
        return (self.after.fillna(0) - self.before.fillna(0))[~out]

    def _moved(self, role: str) -> Iterator[Doubt]:
        change = self._change()
        lost, gained = (by_name(part.clip(lower=0), role) for part in (-change, change))
        moves = moved_counts(lost[_months_with_cases(lost) >= STILL_ARRIVING], gained)
        panel = self.evidence.now.panel
        going = set(self.evidence.names(role)[np.isfinite(panel.counts[:, -1])])
        for new, group in groupby(sorted(moves, key=lambda move: move.new), key=lambda move: move.new):
            move = Renaming(tuple(name for one in group for name in one.old), new)
            months = _months(lost.loc[list(move.old)])
            among_known = going.issuperset(move.old) and set(new) <= self._known(role)
            if among_known and len(months) < 2 * FEWEST_MONTHS:
                continue  # some cases were put right
            self.settled[role] |= {*move.old, *move.new}
            retired = Names(dict.fromkeys(move.old, ())).spelt(getattr(self.evidence.retired, f"{role}s"))
            if set(move.old) <= set(retired):
                continue
            seen = (
                f"{lost.loc[list(move.old)].sum(axis=None):,.0f} cases from {months[0]} to {months[-1]} have "
                f"moved from {listed(move.old)} to {listed(move.new)}."
            )
            remedy = "If the boundaries were redrawn, accept the month."
            if len(move.new) == 1 and going.isdisjoint(move.old):
                remedy = self._joining(role, move, months[0])
            yield Doubt("names", about_names([*move.old, *move.new]), seen, remedy)

    def _counted_twice(self, role: str) -> Iterator[Doubt]:
        gained = by_name(self._change().clip(lower=0), role)
        gained = gained[(_months_with_cases(gained) >= FEWEST_MONTHS) & (gained.nunique(axis=1) > 3)]
        gained = gained[gained.sum(axis=1) >= FEWEST_IN_A_SUM]
        if gained.empty:
            return
        for new, old in equal_rows(gained, by_name(self.after.where(self.before.notna()), role)).items():
            self.settled[role] |= {old, new}
            months = _months(gained.loc[[new]])
            yield Doubt(
                "counted_twice",
                about_names([old, new]),
                f"{gained.loc[new].sum():,.0f} cases of {old} from {months[0]} to {months[-1]} are now also "
                f"under {new}, so they would be counted twice.",
                self._joining(role, Renaming((old,), (new,)), months[0]),
            )

    def _joining(self, role: str, move: Renaming, month: pd.Period) -> str:
        (new,) = move.new
        if len(move.old) == 1 and new not in self._known(role):
            return if_renamed(role, {new: move.old[0]})
        return if_merged(role, move.old, new, month)

    def _known(self, role: str) -> set[str]:
        return set(self.evidence.earlier_counts.index.unique(role))

    def _withdrawn(self) -> Iterator[Doubt]:
        """One stray row may be taken back, and a name may be retired."""
        index, panel = self._change().index, self.evidence.now.panel
        retired = pd.DataFrame(panel.retired, self.evidence.counts.index, panel.months)
        before = self.before.loc[index]
        gone = before.where(self.after.loc[index].isna() & ~retired.reindex_like(before).eq(True))
        gone = gone[(gone > 0).sum(axis=1) > 1]
        if gone.sum(axis=None) >= FEWEST_IN_A_SUM:
            names, months = listed(f"{disease} in {region}" for region, disease in gone.index), _months(gone)
            yield Doubt(
                "restated",
                names,
                f"{gone.sum(axis=None):,.0f} cases from {months[0]} to {months[-1]} are gone, in {names}.",
                "Check that the export is whole, and has the same selection as before.",
                key_of(gone.to_numpy()),
            )

    def _overwritten(self) -> Iterator[Doubt]:
        """The last issued month has changed as a next one would, up and down, and no next one has come."""
        index, month = self._change().index, self.before.columns[-1]
        if self.evidence.now.month > month or self.before.shape[1] < 2:
            return
        was, now = self.before.loc[index, month], self.after.loc[index, month]
        telling = (was >= FEWEST_CASES) & now.notna()
        change, step = (now - was)[telling], (was - self.before.loc[index, month - 1])[telling]
        both_ways = 0 < (change < 0).sum() >= len(change) / 10
        if len(change) >= FEWEST_CASES and both_ways and change.abs().median() >= step.abs().median() / 3 > 0:
            yield Doubt(
                "restated",
                str(month),
                f"{(change != 0).sum():,} of {len(change):,} counts of {month} have changed, as much as "
                f"from one month to the next. The export of {month + 1} may be labelled {month}.",
                "Check its dates, and run again.",
                key_of(now.to_numpy()),
            )

    def _restated(self) -> Iterator[Doubt]:
        index = self._change().index
        both = (self.before.notna() & self.after.notna()).loc[index]
        before, after = (counts.loc[index].where(both, 0) for counts in (self.before, self.after))
        changed = _changed(before, after).iloc[:, :-STILL_ARRIVING].sum(axis=1) >= FEWEST_MONTHS
        cases = before.sum(axis=1) + 1e-9
        weight = (cases * changed).groupby(level="disease").transform("sum")
        changed &= weight >= LEAST_WEIGHT * cases.groupby(level="disease").transform("sum")
        if not changed.any():
            if not self._sums_changed(before, after):
                return
            changed = (before != after).any(axis=1)
        before, after = before[changed], after[changed]
        months = before.columns[(before != after).any()]
        old, new = (counts[months].sum(axis=None) for counts in (before, after))
        names = listed(f"{disease} in {region}" for region, disease in before.index)
        yield Doubt(
            "restated",
            names,
            f"{len(months)} month(s) from {months[0]} to {months[-1]} had {old:,.0f} cases and now have "
            f"{new:,.0f}, in {names}.",
            self._merged_twice(before.index, months[0])
            or "Check that the export is the latest, has the same selection as before, and no row twice.",
            key_of(after.to_numpy()),
        )

    def _sums_changed(self, before: pd.DataFrame, after: pd.DataFrame) -> bool:
        """Small counts show a restatement only in their sum."""
        old, new = before.sum(), after.sum()
        settled = np.arange(len(old)) < len(old) - STILL_ARRIVING
        # Late reports can double a count too, but they bring it up to what is usual and not far past it.
        rises = new > ONE_MONTH_FACTOR * old
        far = (old > ONE_MONTH_FACTOR * new) | (rises & (settled | (new > ONE_MONTH_FACTOR * _usual(before))))
        far |= (after == 2 * before).all() & ((before > 0).sum() >= FEWEST_CASES) & (new > _usual(before))
        # One series may have had an outbreak added, or a slip of the keyboard put right.
        widely = 2 * _changed(before, after).sum() > (before >= FEWEST_CASES).sum().clip(lower=2)
        often = (_changed(old, new) & settled).sum() >= FEWEST_MONTHS
        most = 2 * (before != after).any(axis=1).sum() > (before > 0).any(axis=1).sum()
        return bool((often and most) or (far & widely & ((old - new).abs() >= FEWEST_IN_A_SUM)).any())

    def _merged_twice(self, series: pd.MultiIndex, month: pd.Period) -> str | None:
        """A merge in the settings adds the old counts to a name that may hold them already."""
        now = self.evidence.now
        merged = [
            (given, one)
            for one in now.where(self.evidence.counts.index.isin(series))
            for given in now.lineage[now.rows[one]].merged
        ]
        for role in ROLES:
            if old := sorted(
                {getattr(given, role) for given, one in merged if getattr(given, role) != getattr(one, role)}
            ):
                return (
                    f"If the export already has the cases of {listed(old)} under the new name, add this to "
                    f"casecast.toml:{retire_lines(role, old, month)}"
                )
        return None


def _usual(counts: pd.DataFrame) -> pd.Series:
    """The sums that the last months would usually come to at most; NaN for the others."""
    columns = np.arange(counts.shape[1])[-STILL_ARRIVING:]
    series = list(map(Series._make, counts.index))
    highs = [Expectation.usual(series, counts.to_numpy(), column[None]).high.sum() for column in columns]
    return pd.Series(highs, counts.columns[columns]).reindex(counts.columns)


def _changed(before: pd.DataFrame | pd.Series, after: pd.DataFrame | pd.Series) -> pd.DataFrame | pd.Series:
    return (after - before).abs() >= np.maximum(LEAST_SHARE * before, FEWEST_CASES)


def _months(cells: pd.DataFrame) -> list[pd.Period]:
    return sorted(cells.columns[(cells > 0).any()].unique(0))


def _months_with_cases(cells: pd.DataFrame) -> pd.Series:
    return (cells > 0).T.groupby(level=0).any().sum() if len(cells) else pd.Series(0, cells.index)
