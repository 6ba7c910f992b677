"""Places within places, diseases within groups, and the one rule by which series are added."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from forecasting.data.months import carried_forward
from forecasting.data.names import Names
from forecasting.data.panel import Series

ROLES = "region", "disease"
TOTALS_SOURCE = "totals"  # stands for the source of the totals that are computed
# A total of hundreds of regions always lacks one, and is worth learning from all the same.
WHOLE = 0.95
FEWEST_IN_A_SUM = 30  # cases, below which its agreement with another, or its change, may be chance
SETTLED = 0.99  # the share of a count that is in, once no more reports are expected

Spell = tuple[int, tuple[str, ...]]  # from this month on, a place lay within these, the nearest first


class Sum(NamedTuple):
    """By month."""

    values: np.ndarray  # of the parts that have one; NaN if none has
    coverage: np.ndarray  # the share of the sum's likely size that its sound parts hold
    shortfall: np.ndarray  # what the other parts would add if they were as large as they last were

    @property
    def whole(self) -> np.ndarray:
        return self.coverage >= WHOLE

    @property
    def settled(self) -> np.ndarray:
        return self.coverage >= SETTLED


def add(values: np.ndarray, due: np.ndarray, lacking: np.ndarray | bool = False) -> Sum:
    """Arrays are part by month. A part counts only where it is `due`, so its birth or end cuts no history.

    It is sound where it has a value, unless `lacking` marks that as a floor.
    """
    counted = due & np.isfinite(values)
    given, unsound = np.where(counted, values, 0), due & (lacking | ~counted)
    sums = np.where(counted.any(axis=0), given.sum(axis=0), np.nan)
    if not unsound.any():
        return Sum(sums, np.where(due.any(axis=0), 1.0, 0.0), np.zeros(len(sums)))
    # A part without cases has a say too, or a sum of zeros could not be judged.
    sizes = (np.fmax(given, carried_forward(np.where(unsound, np.nan, values))) + 1) * due
    coverage = (sizes * ~unsound).sum(axis=0) / np.maximum(sizes.sum(axis=0), 1)
    return Sum(sums, coverage, ((sizes - given) * unsound).sum(axis=0))


def begun(values: np.ndarray) -> np.ndarray:
    """Series by month: from the first value on."""
    return np.logical_or.accumulate(np.isfinite(values), axis=1)


@dataclass(frozen=True)
class Total:
    role: str
    name: str
    # Every name under it, subtotals included. If they are not known, those that it may hold.
    parts: frozenset[str]
    parts_known: bool
    basis: str  # declared, named or found


@dataclass(frozen=True)
class Place:
    level: str
    parent: str | None = None
    code: str | None = None
    aliases: frozenset[str] = frozenset()  # its bare name, its code, and its name with its parent's or level


@dataclass(frozen=True)
class Hierarchy:
    totals: tuple[Total, ...] = ()
    places: Mapping[str, Place] = field(default_factory=dict)
    diseases: frozenset[str] = frozenset()
    moves: Mapping[str, Sequence[Spell]] = field(default_factory=dict)  # of the places that changed parents

    def at(self, month: int, regions: Collection[str]) -> "Hierarchy":
        """As it stood in a month in which these regions had begun to report."""
        places, moves = dict(self.places), {}
        for name, spells in self.moves.items():
            moves[name] = [spell for spell in spells if spell[0] <= month]
            places[name] = replace(places[name], parent=moves[name][-1][1][0])
        then = replace(self, places=places)
        kept = {*regions, *(holder for region in regions for holder in then.ancestors(region))}
        kept |= {
            holder for region in kept & moves.keys() for _, holders in moves[region] for holder in holders
        }
        return replace(
            self,
            places={name: place for name, place in places.items() if name in kept},
            moves={name: spells for name, spells in moves.items() if name in kept and spells[1:]},
        )

    def of(self, role: str) -> Mapping[str, Total]:
        return self._by_role[role]

    def names(self, role: str) -> Names:
        return self._region_names if role == "region" else self._disease_names

    def plain_parts(self, role: str, name: str) -> frozenset[str]:
        """The names under a total that are no totals themselves; none if they are not known."""
        total = self.of(role).get(name)
        return total.parts.difference(self.of(role)) if total and total.parts_known else frozenset()

    def places_within(self, regions: Collection[str]) -> frozenset[str]:
        """These regions, and those that are known to lie in them."""
        totals = (self.of("region").get(region) for region in regions)
        return frozenset(regions).union(*(total.parts for total in totals if total and total.parts_known))

    def within(self, series: Series) -> set[Series]:
        """The series itself and all whose cases it now holds, whether or not the data has them."""
        return set(map(Series._make, product(*map(self._names_within, ROLES, series))))

    def ever_within(self, series: Series) -> set[Series]:
        """With those that have moved out."""
        regions = self._names_within("region", series.region) | self._movers.get(series.region, set())
        return set(map(Series._make, product(regions, self._names_within("disease", series.disease))))

    def held(self, total: Series, parts: Sequence[Series], months: np.ndarray) -> np.ndarray:
        """Part by month: whether it then lay within the total."""
        inside = np.ones((len(parts), len(months)), bool)
        movers = self._movers.get(total.region, set())
        for row, part in enumerate(parts if movers else ()):
            for since, holders in self.moves[part.region] if part.region in movers else ():
                inside[row, months >= since] = total.region in holders
        return inside

    def once(self, series: Sequence[Series], preferred: Collection[Series]) -> list[Series]:
        """Those to add up so that each case counts once. Of two that overlap: the preferred or wider."""
        spans = {one: self.within(one) for one in series}
        chosen, covered = set(), set[Series]()
        for one in sorted(series, key=lambda one: (one not in preferred, -len(spans[one]))):
            if covered.isdisjoint(spans[one]):
                chosen.add(one)
                covered |= spans[one]
        return [one for one in series if one in chosen]

    def ancestors(self, region: str) -> Iterator[str]:
        """The nearest first."""
        while (place := self.places.get(region)) and place.parent:
            yield (region := place.parent)

    def _names_within(self, role: str, name: str) -> set[str]:
        return {name, *self.of(role)[name].parts} if name in self.of(role) else {name}

    @cached_property
    def _by_role(self) -> dict[str, dict[str, Total]]:
        return {role: {total.name: total for total in self.totals if total.role == role} for role in ROLES}

    @cached_property
    def _movers(self) -> dict[str, set[str]]:
        """By parent, the places that lay in it at some time, and elsewhere at another."""
        movers = defaultdict(set)
        for region, spells in self.moves.items():
            for holder in set().union(*(holders for _, holders in spells)):
                movers[holder].add(region)
        return dict(movers)

    @cached_property
    def _region_names(self) -> Names:
        return Names({name: place.aliases for name, place in self.places.items()})

    @cached_property
    def _disease_names(self) -> Names:
        return Names.of_diseases(self.diseases)
