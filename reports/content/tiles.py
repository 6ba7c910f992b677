"""Page one's figures: one for each group of [bulletin.groups], and for the diseases that matter most."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil

from forecasting.data.panel import Series
from reports.content.caseload import Caseload
from reports.content.events import Event
from reports.content.scope import Scope

IN_A_ROW = 4


@dataclass(frozen=True)
class Tile:
    name: str
    caseload: Caseload


def tiles(scope: Scope, found: Sequence[Event], groups: Mapping[str, Sequence[str]]) -> list[list[Tile]]:
    """In rows."""
    chosen = [
        Tile(scope.words.name(name), scope.caseload(members))
        for name, diseases in groups.items()
        if (members := _members(scope, diseases))
    ]
    plain = scope.largest_diseases()
    leading = (event.disease for event in found if event.disease in plain)
    rows = max(ceil(len(chosen) / IN_A_ROW), 1)
    room = rows * IN_A_ROW - len(chosen)
    chosen += [
        Tile(scope.disease(one), scope.whole(one)) for one in [*dict.fromkeys([*leading, *plain])][:room]
    ]
    return [chosen[start : start + IN_A_ROW] for start in range(0, len(chosen), IN_A_ROW)]


def _members(scope: Scope, names: Sequence[str]) -> list[Series]:
    diseases = {one for one in scope.counts.diseases if one in names}
    diseases |= {part for one in diseases for part in scope.hierarchy.plain_parts("disease", one)}
    return scope.counts.once([series for series in scope.counts.active if series.disease in diseases])
