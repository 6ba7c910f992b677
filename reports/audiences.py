"""The audiences with their places and diseases as the data has them, and the names that it lacks."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from pydantic import ValidationError

from forecasting.data.hierarchy import Hierarchy
from forecasting.data.names import Names, is_unknown
from forecasting.data.panel import Series
from reports.errors import ReportError
from reports.settings import Action, Audience, BulletinSections, BulletinSettings


class PlaceAudience(Audience):
    """One place of an audience with `each`."""

    block: str

    @property
    def names(self) -> set[str]:
        return {self.name, self.block}


class UnknownName(NamedTuple):
    message: str
    stops: Audience | None = None  # whose sums would lack a part, so that it must get no bulletin


def readers_of(
    settings: BulletinSections, hierarchy: Hierarchy, recipients: Mapping[str, tuple[str, ...]]
) -> tuple[Audience, ...]:
    """A place comes with all those in it. `recipients` has those of each place's own bulletin."""
    readers: list[Audience] = []
    for audience in settings.readers:
        diseases = hierarchy.names("disease")
        own = {
            "diseases": audience.diseases and diseases.spelt(audience.diseases),
            "pinned": diseases.spelt(audience.pinned),
        }
        audience = audience.model_copy(
            update=own | {"regions": audience.regions and _within(audience.regions, hierarchy)}
        )
        misspelt = not hierarchy.places.keys() >= set(audience.regions or ())
        places = _places_of(audience, hierarchy) if audience.each and not misspelt else []
        readers += [
            _for_place(audience, place, hierarchy, recipients.get(place, ())) for place in places
        ] or [audience]
    return tuple(readers)


def unknown_names(
    settings: BulletinSettings,
    readers: Iterable[Audience],
    known: Collection[Series],
    renamed: Mapping[str, str],
) -> Iterator[UnknownName]:
    """What would quietly leave something out. A region `renamed` to another of its audience's is fine."""
    regions, diseases = {series.region for series in known}, {series.disease for series in known}
    yield from _unknown("bulletin.pinned", settings.pinned, diseases)
    for group, names in settings.groups.items():
        yield from _unknown(f"bulletin.groups, {group}", names, diseases)
    for reader in readers:
        own = reader.regions or ()
        merged = {name for name in own if renamed.get(name, name) in set(own) - {name}}
        yield from (
            lacking := list(_unknown(f"Audience {reader.name}, regions", own, regions | merged, reader))
        )
        yield from _unknown(f"Audience {reader.name}, diseases", reader.diseases or (), diseases)
        yield from _unknown(f"Audience {reader.name}, pinned", reader.pinned, diseases)
        if reader.each and not lacking:
            problem = (
                f"its places have no level named {reader.each!r}. The view `regions` lists the levels. "
                "A month that was issued without them gets them with `casecast run --correct`."
            )
            yield UnknownName(f"Audience {reader.name}, each: {problem}", reader)


def unknown_in_actions(
    actions: Iterable[Action], readers: Iterable[Audience], diseases: Collection[str]
) -> Iterator[str]:
    """Advice may wait for a disease that has had no case yet, so these are only warnings."""
    audiences = {name for reader in readers for name in reader.names}
    for action in actions:
        if not any(map(action.is_for, diseases)):
            yield f"[[actions]]: the cases have nothing named {action.disease!r}."
        for name in sorted(set(action.audiences or ()) - audiences):
            yield f"[[actions]]: there is no audience named {name!r}."


def _within(regions: Iterable[str], hierarchy: Hierarchy) -> tuple[str, ...]:
    """A name that could mean several places stays unknown, or its readers would see another's counts."""
    found = ((name, hierarchy.names("region").find(name)) for name in regions)
    named = [places[0] if len(places) == 1 else name for name, places in found]
    return tuple(dict.fromkeys([*named, *sorted(hierarchy.places_within(named) & hierarchy.places.keys())]))


def _places_of(audience: Audience, hierarchy: Hierarchy) -> list[str]:
    levels = Names({place.level: () for place in hierarchy.places.values()}).find(audience.each or "")
    places = (name for name, place in hierarchy.places.items() if place.level in levels)
    return sorted(name for name in places if audience.sees_region(name) and not is_unknown(name))


def _for_place(audience: Audience, place: str, hierarchy: Hierarchy, to: tuple[str, ...]) -> PlaceAudience:
    own: dict[str, object] = {
        "name": f"{audience.name} {place}"[:200],
        "block": audience.name,
        "each": None,
        "place": place[:200],
    }
    own |= {"regions": _within([place], hierarchy), "to": tuple(dict.fromkeys([*audience.to, *to]))}
    try:
        return PlaceAudience.model_validate(dict(audience) | own)
    except ValidationError:
        raise ReportError(
            f"In [regions], the `to` of {place} is not a list of plain mail addresses. Correct it."
        ) from None


def _unknown(
    setting: str, names: Iterable[str], known: Collection[str], stops: Audience | None = None
) -> Iterator[UnknownName]:
    if unknown := [repr(name) for name in names if name not in known]:
        yield UnknownName(f"{setting}: the cases have nothing named {', '.join(unknown)}.", stops)
