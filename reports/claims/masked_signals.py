"""The signals of masked counts, each told for the smallest area whose count can be printed."""

from collections.abc import Collection
from dataclasses import dataclass

import pandas as pd

from forecasting.data.diseases import SMALLEST_SHOWN
from forecasting.data.panel import Series
from reports.figures.scope import Scope
from reports.figures.tally import Sum
from reports.masking.results import MaskedSignal


@dataclass(frozen=True)
class AreaSignal:
    disease: str
    month: pd.Period
    is_late: bool
    area: str | None = None  # a total of regions; None for all regions together
    cases: Sum | None = None  # the area's; None if there is no area to give


def area_signals(scope: Scope, told: Collection[Series]) -> list[AreaSignal]:
    """Without those whose area has a signal of its own that is `told`. Their order says nothing of size."""
    visible = [signal for signal in scope.mask.signals if signal.series in scope.snapshot.rows]
    raised = {(one.series, one.month) for one in visible} | {(series, scope.month) for series in told}
    own = (
        one for one in visible if not any((part, one.month) in raised for part in _parts(scope, one.series))
    )
    placed = {
        one
        for one in (_placed(scope, signal) for signal in own)
        if one.month < scope.month or (one.area, one.disease) not in told
    }
    return sorted(placed, key=lambda one: (-one.month.ordinal, one.disease, one.area or "", not one.cases))


def _parts(scope: Scope, series: Series) -> set[Series]:
    return scope.hierarchy.within(series) - {series}


def _placed(scope: Scope, signal: MaskedSignal) -> AreaSignal:
    (region, disease), counts, is_late = signal.series, scope.counts, signal.month < scope.month
    totals = sorted(scope.hierarchy.of("region").values(), key=lambda total: len(total.parts))
    areas: dict[str | None, list[Series]] = {
        total.name: [Series(total.name, disease)]
        for total in totals
        if region in total.parts and Series(total.name, disease) in scope.snapshot.rows
    }
    areas[None] = counts.across_regions.get(disease, [])
    for area, series in areas.items():
        if counts.in_month(series, signal.month, signal.column).value >= SMALLEST_SHOWN:
            return AreaSignal(disease, signal.month, is_late, area, counts.in_month(series, signal.month))
    return AreaSignal(disease, signal.month, is_late)
