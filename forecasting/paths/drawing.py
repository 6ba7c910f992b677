"""Joint futures of whole cases, in each of which every total is the sum of its parts."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from graphlib import TopologicalSorter
from typing import Self

import numpy as np
import pandas as pd

from forecasting.data.panel import Series
from forecasting.paths.recipe import MONTHS_BACK, Recipe
from forecasting.paths.reconciliation import heed_count, heed_forecast, own_weight
from forecasting.paths.sampling import PATHS, Sampler


@dataclass(frozen=True)
class Paths:
    """They begin with the earliest month that is unsettled for any series, and end at the horizon."""

    series: tuple[Series, ...]
    origin: pd.Period
    horizons: np.ndarray  # 0 is the origin
    cases: np.ndarray  # series by month by path; 0 before a series began
    drawn: np.ndarray  # series by month; where not, every path has the count
    season_starts: tuple[int | None, ...]

    @cached_property
    def rows(self) -> dict[Series, int]:
        return {series: row for row, series in enumerate(self.series)}

    def only(self, series: Collection[Series]) -> Self:
        """Those of these series that have paths."""
        rows = sorted(self.rows[one] for one in series if one in self.rows)
        if len(rows) == len(self.series):
            return self
        return replace(
            self,
            series=tuple(self.series[row] for row in rows),
            cases=self.cases[rows],
            drawn=self.drawn[rows],
            season_starts=tuple(self.season_starts[row] for row in rows),
        )


def draw_paths(recipes: Mapping[Series, Recipe], origin: pd.Period) -> Paths:
    """The same recipes always give the same paths. There must be at least one."""
    drawing = _Drawing(recipes, origin)
    for month in range(drawing.past):
        drawing.heed_counts(month)
    for total in drawing.totals:
        drawing.heed_forecast(total)
    return drawing.added_up()


def blank_paths(recipes: Mapping[Series, Recipe], origin: pd.Period) -> Paths:
    """With the series and months that the recipes give, and no cases yet."""
    series = tuple(sorted(recipes))
    drawn = np.array([recipes[one].drawn for one in series])
    first = int(drawn.any(axis=0).argmax())
    # Half the memory, unless a sum of all series could come near the limit.
    most = sum(np.nanmax(np.append(one.quantiles, one.reported)) for one in recipes.values())
    cases = np.zeros((*drawn[:, first:].shape, PATHS), np.int32 if most < 2**28 else np.int64)
    starts = tuple(recipes[one].season_start for one in series)
    return Paths(series, origin, recipes[series[0]].horizons[first:], cases, drawn[:, first:], starts)


class _Drawing:
    """Until the last step, a total's row of the cases has only its remainder."""

    def __init__(self, recipes: Mapping[Series, Recipe], origin: pd.Period) -> None:
        self.paths = paths = blank_paths(recipes, origin)
        self.series, self.drawn, self.horizons, self.cases = (
            paths.series,
            paths.drawn,
            paths.horizons,
            paths.cases,
        )
        self.recipes, rows = [recipes[one] for one in self.series], paths.rows
        self.past = 1 - int(self.horizons[0])
        self.first = first = MONTHS_BACK - self.past
        self.parts = {
            row: np.array([rows[one] for one in r.parts]) for row, r in enumerate(self.recipes) if r.parts
        }
        subtotals = {row: [one for one in inner if one in self.parts] for row, inner in self.parts.items()}
        self.totals = list(TopologicalSorter(subtotals).static_order())  # the narrow ones first
        self.own_share = np.array([recipe.remainder if recipe.parts else 1 for recipe in self.recipes])
        reported = np.nan_to_num([recipe.reported for recipe in self.recipes])
        self.rates = reported.mean(axis=1) * self.own_share
        self.floors = reported[:, first:].round().astype(int)
        self.floors[list(self.parts)] = 0
        self.sampler = Sampler(origin, int(self.horizons[-1]), MONTHS_BACK)
        self.cases[:, : self.past] = self.floors[..., None]
        for row, (recipe, months) in enumerate(zip(self.recipes, self.drawn, strict=True)):
            quantiles = recipe.quantiles[recipe.drawn]
            if self.own_share[row]:
                drawn = self.sampler.draw(
                    self.series[row], recipe.dependence, self.horizons[months], quantiles
                )
            else:  # it has only the known cases of former parts
                drawn = quantiles[:, :1].round()
            self.cases[row, months] = drawn

    def heed_counts(self, month: int) -> None:
        cases, free = self.cases[:, month], self.drawn[:, month] & (self.own_share > 0)
        for total in self.totals:
            parts, count = self.parts[total], self.recipes[total].settled[self.first + month].round()
            if np.isnan(count):
                continue
            late, has_remainder = parts[free[parts]], bool(self.own_share[total])
            if len(late):
                room = count - cases[parts[~free[parts]]].sum(axis=0)
                cases[late] = heed_count(
                    cases[late], self.floors[late, month], room, has_remainder=has_remainder
                )
                free[late] = False
            beyond = count - cases[parts].sum(axis=0)
            # Where crossing totals lack the same parts, the first one's sharing may not suit the second.
            cases[total] = np.maximum(beyond, 0) * has_remainder if self.drawn[parts, month].any() else beyond

    def heed_forecast(self, total: int) -> None:
        recipe, rows = self.recipes[total], np.append(self.parts[total], total)
        assert recipe.own_forecast is not None
        rows, coming = rows[self.own_share[rows] > 0], self.cases[:, self.past :]
        weight = own_weight(self.rates[rows], recipe.months_late)
        lots = self.sampler.lots(self.series[total], 2, coming.shape[1])
        coming[rows] = heed_forecast(coming[rows], self.rates[rows], recipe.own_forecast, weight, lots)

    def added_up(self) -> Paths:
        for total in reversed(self.totals):  # while the narrower ones still have only their remainders
            self.cases[total] = np.maximum(self.cases[total] + self.cases[self.parts[total]].sum(axis=0), 0)
        return self.paths
