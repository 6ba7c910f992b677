"""The places of each level side by side, for the diseases that matter most this month."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd

from forecasting.alerts.levels import Level
from forecasting.data.panel import Series
from reports.content.maps import Atlas, Outlines
from reports.content.outlook import Prospects
from reports.content.scope import Scope
from reports.content.table import Row, row

MONTHS = 12
SHADES = 5
MOST_ROWS, MOST_FURTHER_ROWS = 40, 20  # for the first disease, and for each of the others
ROWS_IN_ALL = 70  # about two pages
MOST_DISEASES = 4
FEWEST_MAPPED = 2


@dataclass(frozen=True)
class RegionRow:
    row: Row
    shades: list[str]  # by month, as classes of the style sheet


@dataclass(frozen=True)
class Ranking:
    disease: str
    level: str  # what one of its places is called
    places: str  # how many there are; empty if the bulletin ranks one level only
    atlas: Atlas
    by_rate: bool
    months: pd.PeriodIndex
    rows: list[RegionRow]
    left_out: int
    has_unnamed: bool  # regions whose count is masked
    size_map: dict[str, list[str]]  # SVG paths by shade; empty without boundaries
    size_key: list[tuple[str, str]]  # each shade and its range
    level_map: dict[str, list[str]]
    unmapped: list[str]


def rankings(scope: Scope, outlook: Prospects, diseases: Sequence[str], outlines: Outlines) -> list[Ranking]:
    """For each disease, the widest places first."""
    counts, found = scope.counts, list[Ranking]()

    @cache
    def atlas(regions: frozenset[str]) -> Atlas:
        own = {region: outlines[region] for region in sorted(regions & outlines.keys())}
        return Atlas(own, of_parts=not regions.isdisjoint(scope.hierarchy.of("region")))

    smallest = frozenset(series.region for series in scope.summed)
    most = np.clip(ROWS_IN_ALL // len(smallest), 2 if smallest & outlines.keys() else 1, MOST_DISEASES)
    chosen = [one for one in diseases if len(scope.named(counts.across_regions[one])) > 1][:most]
    for at, disease in enumerate(chosen):
        parents = [(level, frozenset(one.region for one in level)) for level in _parents(scope, disease)]
        for members, regions in *parents, (counts.across_regions[disease], smallest):
            ranking = _ranking(
                scope, outlook, members, atlas(regions), MOST_FURTHER_ROWS if at else MOST_ROWS
            )
            found.append(replace(ranking, places=scope.places(members)) if parents else ranking)
    return found


def _parents(scope: Scope, disease: str) -> list[list[Series]]:
    """The levels above the places that are added up, if they have several places to compare."""
    counts, levels = scope.counts, defaultdict(list)
    for series in counts.active:
        if series.disease == disease and scope.hierarchy.plain_parts("region", series.region):
            levels[scope.level(series)].append(series)
    added = set(counts.across_regions[disease])
    return sorted((own for own in levels.values() if len(set(scope.named(own)) - added) > 1), key=len)


def _ranking(scope: Scope, outlook: Prospects, members: list[Series], atlas: Atlas, most: int) -> Ranking:
    words, group = scope.words, scope.named(members)
    cases = np.array([scope.counts.latest(series) for series in group])
    population = np.array([scope.counts.population(series).iloc[-1] for series in group])
    by_rate = bool((population[np.isfinite(cases)] > 0).all() and np.isfinite(cases).any())
    values = dict(zip(group, 1e5 * cases / population if by_rate else cases, strict=True))
    ordered = sorted(group, key=lambda series: -np.nan_to_num(values[series], nan=-1))
    listed = set(sorted(ordered, key=lambda series: series not in outlook.findings.active)[:most])
    rows = [
        RegionRow(
            row(scope, outlook, words.name(series.region), [series]),
            [_level(scope, series, horizon) for horizon in range(1 - MONTHS, 1)],
        )
        for series in ordered
        if series in listed
    ]
    edges = _edges(np.array([value for value in values.values() if value > 0]), whole=not by_rate)
    sizes = {s.region: _size(values.get(s, np.nan), edges) for s in members}
    mapped = len(sizes.keys() & atlas.outlines.keys()) >= FEWEST_MAPPED
    starts = ["0", ">0", *(f"≥{words.exact(edge)}" for edge in edges)]
    return Ranking(
        disease=scope.disease(group[0].disease),
        level=words.opening(scope.kind_of_place(members, 1)),
        places="",
        atlas=atlas,
        by_rate=by_rate,
        months=scope.counts.months[-MONTHS:],
        rows=rows,
        left_out=len(group) - len(rows),
        has_unnamed=len(group) < len(members),
        size_map=atlas.shaded(sizes) if mapped else {},
        size_key=[(f"size{shade}", start) for shade, start in enumerate(starts)],
        level_map=atlas.shaded({s.region: _level(scope, s, 0) for s in members}) if mapped else {},
        unmapped=[words.name(s.region) for s in ordered if mapped and s.region not in atlas.outlines],
    )


def _level(scope: Scope, series: Series, horizon: int) -> str:
    past = scope.caseload([series]).past
    if past.slack[horizon - 1] and not past.sums[horizon - 1]:
        return "masked"
    if series not in scope.alerts:
        return "unknown"
    row = scope.alerts[series]
    return (Level(row.levels[horizon - 1]) if horizon else Level.of(row.level)).label or "unknown"


def _size(value: float, edges: list[float]) -> str:
    if np.isnan(value):
        return "unknown"
    return f"size{1 + np.searchsorted(edges, value, side='right') if value else 0}"


def _edges(values: np.ndarray, *, whole: bool) -> list[float]:
    """Equal ratios down from the top, since one epidemic would leave an even scale blank."""
    if not len(values):
        return []
    ratio = max(1.5, (values.max() / np.quantile(values, 0.1)) ** (1 / SHADES))
    edges = {float(f"{values.max() / ratio**step:.1g}") for step in range(1, SHADES)}
    return sorted(edge for edge in edges if edge > 1 or not whole)
