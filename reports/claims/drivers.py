"""The driver summary: next month's forecast as steps in cases from a usual month."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from forecasting.alerts.levels import FEWEST_EXTRA
from forecasting.data.panel import Series
from reports.figures.caseload import Caseload, trend
from reports.figures.driver_effects import DriverEffects, DriverValue, Proof
from reports.figures.scope import MONTHS_AHEAD, Scope
from reports.figures.track_record import TrackRecord
from reports.masking.results import among
from reports.rounding import figures_for, rounded

SMALLEST_NAMED = 0.01  # on the log scale, so about 1%. Less does not show in two significant figures.


@dataclass(frozen=True)
class DriverStep:
    variable: str  # it stands for those that are explained with it
    kind: str
    cases: int
    effect: float  # as a share of the forecast without it
    cause: DriverValue | None
    later: tuple[pd.Period, float] | None  # the printed month that it moves most, if that is not the next
    by_place: tuple[float, float] | None  # the lowest and highest of its effects in the single places
    proof: Proof


@dataclass(frozen=True)
class LocalEffect:
    """A driver that moves single places, and not their sum."""

    variable: str
    kind: str
    largest: float
    proof: Proof


@dataclass(frozen=True)
class Explanation:
    """`start`, `own_counts` and the steps add up to `forecast`, which is next month's as printed."""

    members: tuple[Series, ...]
    month: pd.Period
    start: int
    start_month: pd.Period | None  # whose count stands in for a usual one
    own_counts: int
    recent: (
        tuple[float, float] | None
    )  # this month's cases and their usual, if that accounts for `own_counts`
    steps: tuple[DriverStep, ...]
    forecast: int
    local: tuple[LocalEffect, ...]


@dataclass(frozen=True)
class DriverSummary:
    explanations: tuple[Explanation, ...]  # those that have steps or local effects
    unmoved: tuple[str, ...]  # diseases whose drivers move nothing
    has_drivers: bool


def driver_summary(
    scope: Scope,
    effects: DriverEffects,
    diseases: Sequence[str],
    told: Collection[Series],
    track: TrackRecord,
) -> DriverSummary:
    """For each disease in the order given: all its regions, and any single series that has been `told` of."""
    outside = effects.outside(scope.facts.contributions)
    # Percentages of a handful of cases say nothing.
    large = {series for series, coming in scope.coming.items() if coming[0].median >= FEWEST_EXTRA}
    rows = dict(list(outside[among(outside, large)].groupby("disease")))
    explanations, unmoved = list[Explanation](), []
    for disease in (one for one in diseases if one in rows):
        single = (scope.caseload([one]) for one in told if one.disease == disease and one in large)
        subjects = [
            one
            for one in dict.fromkeys([_explained(scope, disease), *single])
            if not track.is_outrun(one.members)
        ]
        found = [one for subject in subjects if (one := _explain(scope, effects, subject, rows[disease]))]
        moved = [one for one in found if one.steps or one.local]
        explanations += moved
        unmoved += [disease] if found and not moved else []
    return DriverSummary(tuple(explanations), tuple(unmoved), bool(scope.snapshot.panel.drivers))


def in_cases(effects: Mapping[str, float], median: float) -> dict[str, int]:
    """Effects on the log scale, as shares of the cases that they add together."""
    together = sum(effects.values())
    per_unit = (1 + median) * (-np.expm1(-together) / together if together else 1)
    return {name: int(np.sign(effect)) * rounded(abs(effect) * per_unit) for name, effect in effects.items()}


def _explained(scope: Scope, disease: str) -> Caseload:
    """All its regions, or the largest if they have no forecast together."""
    whole = scope.whole(disease)
    if scope.forecast(whole.members):
        return whole
    own = (one for one in scope.coming if one.disease == disease)
    return scope.caseload([max(own, key=lambda one: scope.coming[one][0].median)])


def _explain(
    scope: Scope, effects: DriverEffects, caseload: Caseload, rows: pd.DataFrame
) -> Explanation | None:
    """`rows` are the outside contributions to its disease's single series."""
    members, coming = caseload.members, scope.forecast(caseload.members)[:MONTHS_AHEAD]
    outside = effects.outside(
        effects.contributions(members, {at: one.median for at, one in enumerate(coming, 1)})
    )
    if outside.empty:
        return None
    by_month = outside.pivot_table("contribution", "leader", "horizon", "sum").fillna(0)
    own = rows[among(rows, set(members)) & (rows["horizon"] == 1)]
    by_place = own.pivot_table("contribution", "leader", "region", "sum").reindex(by_month.index).fillna(0)
    named, disease = by_month.abs().max(axis=1) >= SMALLEST_NAMED, members[0].disease
    next_month, steps = by_month.loc[named, 1].sort_values(key=abs, ascending=False), []
    for leader, cases in in_cases(next_month.to_dict(), coming[0].median).items():
        shares, places, kind = (
            np.expm1(by_month.loc[leader]),
            np.expm1(by_place.loc[leader]),
            effects.kinds[leader],
        )
        most = int(shares.abs().idxmax())
        later = (
            (scope.month + most, shares[most])
            if abs(shares[most]) - abs(shares[1]) >= SMALLEST_NAMED
            else None
        )
        horizon = 1 if round(100 * shares[1]) else most
        parts = outside[(outside["leader"] == leader) & (outside["horizon"] == horizon)]
        variable = parts.loc[(parts["contribution"] * shares[horizon]).idxmax(), "driver"]
        cause = effects.value(members, variable, horizon, shares[horizon])
        extremes = (places.min(), places.max()) if len(places) > 1 else None
        steps.append(
            DriverStep(leader, kind, cases, shares[1], cause, later, extremes, effects.proof(disease, kind))
        )
    local = tuple(
        LocalEffect(leader, effects.kinds[leader], largest, effects.proof(disease, effects.kinds[leader]))
        for leader, largest in np.expm1(by_place[~named]).abs().max(axis=1).items()
        if largest >= SMALLEST_NAMED
    )
    start, start_month = _start(scope, caseload)
    forecast = rounded(coming[0].median, figures_for(coming[0]))
    rest, now, usual = (
        forecast - start - sum(one.cases for one in steps),
        caseload.past.alike[-1],
        caseload.usual(),
    )
    recent = (
        (now, usual.middle) if usual and not start_month and trend(now, usual.middle) * rest > 0 else None
    )
    return Explanation(
        tuple(members), scope.month + 1, start, start_month, rest, recent, tuple(steps), forecast, local
    )


def _start(scope: Scope, caseload: Caseload) -> tuple[int, pd.Period | None]:
    # A usual month without cases would leave the whole forecast to one step.
    if (usual := caseload.usual(1)) and usual.middle >= 1 and not scope.lacks_places(caseload.members):
        return round(usual.middle), None
    history = pd.Series(caseload.past.sums, scope.counts.months).dropna()
    return round(history.iloc[-1]), history.index[-1]
