"""From the reports that are known to every series' monthly counts, each with its status."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from forecasting.data.hierarchy import ROLES, Hierarchy, Total, add, begun
from forecasting.data.interpretation import Interpretation, TotalSettings
from forecasting.data.months import first_days, month_numbers
from forecasting.data.naming import Naming
from forecasting.data.panel import RETIRED_AFTER_MONTHS, Series, months_since
from forecasting.data.renamings import is_copy
from forecasting.data.reports import IMPLIED, LISTED, MEASURES, NEVER, Monthly, MonthSums, months_spanned
from forecasting.data.status import suspect_zeros
from forecasting.data.totals import declared_totals, with_totals


class Terms(NamedTuple):
    """What a computed total was added up from."""

    series: Sequence[Series]
    counted: np.ndarray  # by these and by month


@dataclass(frozen=True)
class Counts:
    """Arrays are series by month. Months are numbered from 1970."""

    series: tuple[Series, ...]
    months: np.ndarray
    hierarchy: Hierarchy
    values: Monthly  # its `incomplete` is what the reports themselves show
    floors: np.ndarray  # the counts whose status is `incomplete`
    suspect: np.ndarray  # those whose status is `not_reported`
    region_total: np.ndarray
    disease_total: np.ndarray
    retired: np.ndarray
    members: tuple[tuple[int, ...], ...]  # by series, the archive's series whose reports it holds
    computed: np.ndarray  # by series, whether it is a total that no source has
    ends: np.ndarray  # by the archive's series, the day from which its reports are left out
    merged: Mapping[Series, Monthly]  # of a series in which names meet: each name's own counts
    terms: Mapping[Series, Terms]

    @property
    def believed(self) -> np.ndarray:
        return np.isfinite(self.values.cases) & ~self.floors & ~self.suspect

    def with_cases(self) -> "Counts":
        """Without the series, and the first months, that have only deaths."""
        counted = np.isfinite(self.values.cases)
        rows, columns = np.flatnonzero(counted.any(axis=1)), slice(counted.any(axis=0).argmax(), None)
        marks = self.floors, self.suspect, self.region_total, self.disease_total, self.retired
        floors, suspect, region_total, disease_total, retired = (array[rows, columns] for array in marks)
        return Counts(
            tuple(self.series[row] for row in rows),
            self.months[columns],
            self.hierarchy,
            self.values.part(rows, columns),
            floors,
            suspect,
            region_total,
            disease_total,
            retired,
            tuple(self.members[row] for row in rows),
            self.computed[rows],
            self.ends,
            {series: own.part(np.arange(len(own.cases)), columns) for series, own in self.merged.items()},
            {series: own._replace(counted=own.counted[:, columns]) for series, own in self.terms.items()},
        )


class _Row(NamedTuple):
    """One series while the totals are added up. Arrays are by month."""

    values: Monthly
    floors: np.ndarray
    suspect: np.ndarray
    members: tuple[int, ...]
    added_over: str | None = None  # the role, for a total that no source has


def count(
    rows: pd.DataFrame,
    naming: Naming,
    interpretation: Interpretation,
    origin: int | None,
    run_day: int = NEVER,
    found: Sequence[Total] | None = None,
) -> Counts:
    """`rows` are the known reports. The months end in the origin, or else in the last with a count."""
    groups: dict[Series, list[int]] = defaultdict(list)
    for row in np.flatnonzero(np.bincount(rows["row"])).tolist():
        groups[naming.series[row]].append(row)
    ends = np.minimum(naming.retired_from, _copied_from(rows, naming, groups, run_day))
    rows = rows[rows["day"].to_numpy() < ends[rows["row"]]] if (ends < NEVER).any() else rows
    spanned = [*months_spanned(rows), *([] if origin is None else [origin])] or [0]
    months = np.arange(min(spanned), max(spanned) + 1)
    sums, names = MonthSums.of(rows, len(naming.series), months, run_day), sorted(groups)
    values = sums.whole().part(np.array([groups[one][0] for one in names], int))
    for row, own in ((row, groups[one]) for row, one in enumerate(names) if groups[one][1:]):
        of_places = len({naming.before[one].disease for one in own}) == 1
        for array, merged in zip(
            values, sums.merged(np.array(own), ends[own], of_places=of_places), strict=True
        ):
            array[row] = merged
    given = np.isfinite(values.cases) | np.isfinite(values.deaths)
    origin = int(months[given.any(axis=0)].max(initial=months[0])) if origin is None else origin
    given &= months <= origin
    columns = slice(
        np.append(np.flatnonzero(given.any(axis=0)), origin - months[0])[0], origin - months[0] + 1
    )
    kept = np.flatnonzero(given.any(axis=1))
    names, values, months = [names[row] for row in kept], values.part(kept, columns), months[columns]
    tree = naming.hierarchy.at(origin, {one.region for one in names})
    declared, search = declared_totals(naming.hierarchy, interpretation), interpretation.find_totals
    hierarchy = (
        with_totals(tree, names, values.cases, declared, search=search, found=found) if names else tree
    )
    table = _Table(hierarchy, naming, months)
    suspect = suspect_zeros(np.where(values.incomplete, np.nan, values.cases))
    for row, one in enumerate(names):
        own_values = Monthly(*(array[row] for array in values))
        table.rows[one] = _Row(own_values, values.incomplete[row], suspect[row], tuple(groups[one]))
    table.judge_given_totals()
    table.compute_totals(declared)
    met = (one for one in names if len({naming.before[row] for row in groups[one]}) > 1)
    return table.counts(ends, {one: sums.sums.part(np.array(groups[one]), columns) for one in met})


class _Table:
    def __init__(self, hierarchy: Hierarchy, naming: Naming, months: np.ndarray) -> None:
        self.hierarchy, self.naming, self.months = hierarchy, naming, months
        self.rows: dict[Series, _Row] = {}
        self.terms: dict[Series, Terms] = {}

    def judge_given_totals(self) -> None:
        """A source's total is no better than its parts, unless it has the cases that they lack."""
        for series in filter(self._is_total, list(self.rows)):
            parts = [one for one in self._parts(series) if not self._is_total(one)]
            if not parts:
                continue
            row, cases = self.rows[series], self._stacked(parts).cases
            floors, suspect = (
                np.array([getattr(self.rows[one], mark) for one in parts]) for mark in ("floors", "suspect")
            )
            held = add(
                cases, np.isfinite(cases) & self.hierarchy.held(series, parts, self.months), floors | suspect
            )
            short = ~held.whole & (row.values.cases - held.values < held.shortfall / 2)
            zero = row.suspect | (short & (row.values.cases == 0) & suspect.any(axis=0))
            self.rows[series] = row._replace(floors=(row.floors | short) & ~zero, suspect=zero)

    def compute_totals(self, declared: Sequence[TotalSettings]) -> None:
        """The parents and the sums of [[totals]], for each disease or region for which no source has them."""
        lists = {(one.role, one.name): one.sum_of for one in declared if one.sum_of}
        marked = {(one.role, one.name) for one in declared if not one.sum_of} - self._parents
        wanted = [total for total in self.hierarchy.totals if total.basis == "declared"]
        order = {key: place for place, key in enumerate(lists)}
        wanted.sort(key=lambda one: (one.role != "region", order.get((one.role, one.name), -1)))
        for total in (one for one in wanted if (one.role, one.name) not in marked):
            listed = lists.get((total.role, total.name), "all")
            for series, terms in self._terms(total, None if listed == "all" else listed).items():
                self.rows[series] = self._sum(series, terms, total.role, given_only=listed == "all")

    def counts(self, ends: np.ndarray, merged: Mapping[Series, Monthly]) -> Counts:
        series = tuple(
            sorted(
                one
                for one, row in self.rows.items()
                if not row.added_over or np.isfinite(row.values.cases).any()
            )
        )
        rows, shape = [self.rows[one] for one in series], (len(series), len(self.months))
        marks = {role: np.zeros(shape, bool) for role in ROLES}
        for place, one in enumerate(series):
            for role in ROLES if self._is_total(one) else ():
                marks[role][place] = self._repeats(one, role) | (rows[place].added_over == role)
        return Counts(
            series,
            self.months,
            self.hierarchy,
            self._stacked(series),
            np.array([row.floors for row in rows], bool).reshape(shape),
            np.array([row.suspect for row in rows], bool).reshape(shape),
            marks["region"],
            marks["disease"],
            self._retired(series),
            tuple(row.members for row in rows),
            np.array([bool(row.added_over) for row in rows], bool),
            ends,
            merged,
            self.terms,
        )

    def _terms(self, total: Total, listed: Sequence[str] | None) -> dict[Series, list[Series]]:
        """For each series of the total that no source has: the listed names' series, or else the sources'."""
        terms, role = defaultdict(list), total.role
        other = "disease" if role == "region" else "region"
        inside = {getattr(one, role) for one in self.hierarchy.ever_within(Series(total.name, total.name))}
        # A total of unknown parts stands in where none of them has a count.
        inside |= {
            one.name
            for one in self.hierarchy.of(role).values()
            if not one.parts_known and one.parts <= inside
        }
        for name in sorted(listed or inside - {total.name}):
            for value in self._values(other, role, name):
                term = Series(**{role: name, other: value})
                if listed or self.rows[term].added_over != role:
                    terms[term._replace(**{role: total.name})].append(term)
        return {series: own for series, own in terms.items() if series not in self.rows}

    def _values(self, other: str, role: str, name: str) -> Iterator[str]:
        names = self.hierarchy.diseases if other == "disease" else self.hierarchy.places
        return (value for value in names if Series(**{role: name, other: value}) in self.rows)

    def _sum(self, series: Series, terms: list[Series], role: str, *, given_only: bool) -> _Row:
        parts, rows = self._stacked(terms), [self.rows[one] for one in terms]
        # A part is due from its first count to its last, and for a year more if it may only be late.
        silent = months_since(np.isfinite(parts.cases))[:, None]
        after = np.arange(len(self.months))[::-1] < silent
        due = begun(parts.cases) & ~(after & (silent >= RETIRED_AFTER_MONTHS)) & ~self._retired(terms)
        due &= self.hierarchy.held(series, terms, self.months)
        for place, term in enumerate(terms):
            if given_only and getattr(term, role) in self.hierarchy.of(role):
                due[place] &= ~self._repeats(term, role)
        suspect = np.array([row.suspect for row in rows])
        lacking = np.array([row.floors for row in rows]) | suspect
        one = parts.added(due, lacking, due & after, of_places=role == "region")
        ended = self._retired([series])[0]
        one = one.only(dict.fromkeys(MEASURES, ~ended))
        self.terms[series] = Terms(terms, due & np.isfinite(parts.cases))
        zero = one.incomplete & (one.cases == 0) & (suspect & due).any(axis=0)
        if (one.cases == 0).any():
            zero |= suspect_zeros(np.where(one.incomplete, np.nan, one.cases)[None])[0]
        members = (
            row.members
            for row, counts in zip(rows, due[:, -RETIRED_AFTER_MONTHS:], strict=True)
            if counts.any()
        )
        return _Row(
            one._replace(incomplete=one.incomplete & ~ended),
            one.incomplete & ~zero & ~ended,
            zero,
            tuple(chain(*members)),
            role,
        )

    def _repeats(self, series: Series, role: str) -> np.ndarray:
        """By month, whether a part has a count. Where none has, the total's cases are nowhere else."""
        parts = [one for one in self._parts(series) if getattr(one, role) != getattr(series, role)]
        if not parts:
            return np.zeros(len(self.months), bool)
        counted = np.isfinite([self.rows[one].values.cases for one in parts])
        return (counted & self.hierarchy.held(series, parts, self.months)).any(axis=0) | np.isnan(
            self.rows[series].values.cases
        )

    def _parts(self, series: Series) -> list[Series]:
        return sorted(one for one in self.hierarchy.ever_within(series) if one in self.rows and one != series)

    def _is_total(self, series: Series) -> bool:
        return series.region in self.hierarchy.of("region") or series.disease in self.hierarchy.of("disease")

    def _stacked(self, series: Sequence[Series]) -> Monthly:
        rows = [self.rows[one].values for one in series]
        kinds = [float if name in (*MEASURES, "population") else bool for name in Monthly._fields]
        shape = len(series), len(self.months)
        return Monthly(
            *(np.array([row[n] for row in rows], kind).reshape(shape) for n, kind in enumerate(kinds))
        )

    def _retired(self, series: Sequence[Series]) -> np.ndarray:
        """By the settings, and for a parent also once its places have all moved out."""
        retired = first_days(self.months) >= self.naming.retired(self.hierarchy, series)[:, None]
        for place, one in enumerate(series):
            if (total := self.hierarchy.of("region").get(one.region)) and not total.parts:
                retired[place] |= ~self.hierarchy.held(one, self._parts(one), self.months).any(axis=0)
        return retired

    @cached_property
    def _parents(self) -> set[tuple[str, str]]:
        return {("region", place.parent) for place in self.naming.hierarchy.places.values() if place.parent}


def _copied_from(
    rows: pd.DataFrame, naming: Naming, groups: dict[Series, list[int]], run_day: int
) -> np.ndarray:
    """By the archive's series, the day from which a name that it is merged with holds the same cases.

    That happens with an old and a new export in one folder. The name that goes on longer counts.
    """
    ends = np.full(len(naming.series), NEVER)
    merged = [row for own in groups.values() if own[1:] for row in own]
    if not merged:
        return ends
    rows = rows[
        rows["row"].isin(merged) & (rows["form"] != IMPLIED) & ~(rows["dated"] & (rows["reported"] > run_day))
    ]
    day, listed = rows["day"].to_numpy(int), (rows["form"] == LISTED).to_numpy()
    rows = rows.assign(period=np.where(listed, first_days(month_numbers(day)), day))
    spans = rows[rows["cases"] > 0].groupby("row")["day"].agg(["min", "max"])
    first, last = spans["min"].to_dict(), spans["max"].to_dict()
    pairs = defaultdict(list)  # by the two names: the series that have both
    for own in groups.values():
        for one, other in combinations([row for row in own if row in first], 2):
            if first[one] <= last[other] and first[other] <= last[one]:
                given = naming.given[one], naming.given[other]
                role = "region" if given[0].region != given[1].region else "disease"
                names = [getattr(name, role) for name in given]
                pairs[role, *sorted(names)].append((one, other) if names[0] < names[1] else (other, one))
    counts = rows.groupby(["row", "period"])["cases"].sum() if pairs else pd.Series()
    for both in pairs.values():
        old, new = sorted(zip(*both, strict=True), key=lambda side: max(map(last.__getitem__, side)))
        since = min(map(first.__getitem__, new))
        sides = (pd.concat([counts[row] for row in side], keys=range(len(side))) for side in (old, new))
        table = pd.concat(sides, axis=1).dropna()
        if is_copy(*table.to_numpy().T):
            ends[list(old)] = np.minimum(ends[list(old)], since)
    return ends
