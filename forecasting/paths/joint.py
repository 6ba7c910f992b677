"""Joins the ensemble's forecasts of one origin, so that totals agree with their parts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from forecasting.data.panel import Panel, Series, cut
from forecasting.data.snapshot import Snapshot
from forecasting.drivers.sums import summed_contributions
from forecasting.engine.fits import Fit
from forecasting.paths.course import Course
from forecasting.paths.dependence import Dependence
from forecasting.paths.drawing import Paths, draw_paths
from forecasting.paths.hierarchy import with_totals
from forecasting.paths.peaks import PeakForecast, forecast_peak
from forecasting.paths.recipe import MONTHS_BACK, Recipe, last_months
from forecasting.paths.sampling import quantiles_of
from forecasting.paths.seasons import season_starts
from forecasting.paths.spans import SpanForecast, forecast_spans
from forecasting.paths.unsettled import nowcast_quantiles, unsettled_quantiles
from forecasting.quantiles import MEDIAN


@dataclass(frozen=True, kw_only=True)
class JointFit(Fit):
    recipe: Recipe
    spans: Mapping[str, SpanForecast] = field(default_factory=dict)
    peak: PeakForecast | None = None


def join(
    fits: Sequence[Fit],
    snapshot: Snapshot,
    dependence: Mapping[str, Dependence],
    seasons: Mapping[str, int | None],
) -> tuple[list[Fit], Paths | None]:
    """`fits` are the ensemble's from the snapshot. `dependence` is by disease."""
    made, panel = {fit.series: fit for fit in fits if fit.quantiles is not None}, snapshot.panel
    if not made:
        return list(fits), None
    origin = panel.origin
    known = cut(panel, origin)
    rows = {series: row for row, series in enumerate(known.series)}
    recipes = _recipes(made, known, dependence, season_starts(known, seasons))
    recipes = with_totals(recipes, nowcast_quantiles(snapshot.nowcast) if snapshot.nowcast else {}, snapshot)
    paths = draw_paths(recipes, origin)
    joined: dict[Series, Fit] = {}
    for series, fit in made.items():
        recipe, course = recipes[series], Course.of([series], known, [rows[series]], paths)
        course = replace(course, reported=np.nan_to_num(recipe.reported))  # a late total has its parts' cases
        fit = replace(
            fit, late=_late(recipe, course, max(made[one].months_late for one in (series, *recipe.parts)))
        )
        joined[series] = JointFit(
            **vars(_moved(fit, quantiles_of(course.draws[MONTHS_BACK:]))),
            recipe=recipe,
            spans=forecast_spans(course),
            peak=forecast_peak(course),
        )
    for series, recipe in recipes.items():
        if plain := [joined[one] for one in recipe.parts if not recipes[one].parts]:
            joined[series] = _explained_by_parts(joined[series], plain)
    return [joined.get(fit.series, fit) for fit in fits], paths


def _explained_by_parts(total: Fit, parts: Sequence[Fit]) -> Fit:
    assert total.quantiles is not None
    of_places = any(one.series.region != total.series.region for one in parts)
    own = [one.contributions for one in parts]
    return replace(
        total, contributions=summed_contributions(own, total.quantiles[:, MEDIAN], of_places=of_places)
    )


def _recipes(
    fits: Mapping[Series, Fit],
    known: Panel,
    dependence: Mapping[str, Dependence],
    starts: Mapping[str, int | None],
) -> dict[Series, Recipe]:
    """Each series on its own, as if none were a total."""
    forecasts = {series: fit.quantiles for series, fit in fits.items() if fit.quantiles is not None}
    reported, is_total = last_months(known.counts), known.is_total
    return {
        series: Recipe(
            reported[row],
            np.concatenate(
                [unsettled_quantiles(fits[series], known.cases[row], known.floors[row]), forecasts[series]]
            ),
            dependence.get(series.disease, Dependence()),
            starts[series.disease],
            bool(is_total[row]),
            fits[series].months_late,
        )
        for row, series in enumerate(known.series)
        if series in forecasts
    }


def _late(recipe: Recipe, course: Course, months: int) -> np.ndarray | None:
    """What the paths make of the months for which the series, or a part of it, is late."""
    if not months:
        return None
    last = slice(MONTHS_BACK - months, MONTHS_BACK)
    quantiles = quantiles_of(course.draws[last])
    return quantiles if (quantiles != recipe.settled[last, None]).any() else None


def _moved(fit: Fit, quantiles: np.ndarray) -> Fit:
    """With contributions that add up to the new median."""
    assert fit.quantiles is not None
    move = np.log1p(quantiles[:, MEDIAN]) - np.log1p(fit.quantiles[:, MEDIAN])
    adjustment = fit.contributions.get("adjustment", 0) + move
    return replace(fit, quantiles=quantiles, contributions={**fit.contributions, "adjustment": adjustment})
