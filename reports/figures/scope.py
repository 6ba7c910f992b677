"""One audience's facts, with the sums and forecasts that its claims are made from."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from forecasting.alerts.levels import Level
from forecasting.alerts.shares import MONTHS_BACK, Share, shares_of
from forecasting.data.months import at
from forecasting.data.panel import Series
from forecasting.paths.sums import SumForecast
from forecasting.quantiles import LEVELS
from reports.figures.caseload import Caseload
from reports.figures.tally import Tally
from reports.figures.weeks import LatestWeeks, WeeklyCounts
from reports.masking.groups import Breakdown
from reports.masking.results import MaskedFacts

MONTHS_AHEAD = 3  # whose forecasts are printed
RANGE_COLUMNS = np.searchsorted(LEVELS, [0.5, 0.25, 0.75, 0.1, 0.9, 0.025, 0.975])  # in the order of RANGES


class Forecast(NamedTuple):
    month: pd.Period
    median: float
    lower50: float
    upper50: float
    lower80: float
    upper80: float
    lower95: float
    upper95: float
    # Of the limit that the view `thresholds` has for the month. A sum has none.
    method: str | None = None
    threshold: float = np.nan
    chance: float = np.nan


class Scope:
    def __init__(self, facts: MaskedFacts, printed_names: Collection[str] = ()) -> None:
        """`printed_names` are the names for which the settings have one of their own."""
        self.facts, self.month, self.printed_names = facts, facts.month, printed_names
        self.snapshot, self.hierarchy = facts.snapshot, facts.snapshot.hierarchy
        self.mask, self.counts = facts.mask, Tally(facts.snapshot, facts.mask.withheld, facts.nowcasts)
        self.summed, self._active = set(self.counts.summed), set(self.counts.active)
        self.several_regions = len(self.counts.regions) > 1
        self._caseloads: dict[tuple[Series, ...], Caseload] = {}
        self._weekly = WeeklyCounts(facts.weeks)
        self._weeks: dict[Caseload, LatestWeeks | None] = {}
        self._breakdowns: dict[Caseload, list[Breakdown]] = {}
        self._sums: dict[tuple[Series, ...], SumForecast | None] = {}

    def caseload(self, members: Sequence[Series]) -> Caseload:
        if (key := tuple(sorted(members))) not in self._caseloads:
            self._caseloads[key] = Caseload(self.counts, key)
        return self._caseloads[key]

    @cached_property
    def alerts(self) -> dict[Series, Any]:
        """Each series' row of the facts' alerts, by rank."""
        rows = self.facts.alerts.sort_values("rank", kind="stable").itertuples()
        return {series: row for row in rows if (series := Series(row.region, row.disease)) in self._active}

    def total_of(self, caseload: Caseload) -> Series | None:
        """The series that is just the sum of all a disease's regions, if there is one."""
        first, *others = caseload.members
        regions, totals = {one.region for one in caseload.members}, self.hierarchy
        names = (name for name in totals.of("region") if regions <= totals.plain_parts("region", name))
        choices = [Series(name, first.disease) for name in names] if others else [first]
        return next((one for one in choices if one in self._active), None)

    def whole(self, disease: str) -> Caseload:
        """Of all the audience's regions."""
        return self.caseload(self.counts.across_regions[disease])

    def weeks(self, caseload: Caseload) -> LatestWeeks | None:
        """Of the members that have reported the month."""
        if caseload not in self._weeks:
            self._weeks[caseload] = self._weekly.of(self.reporting(caseload.members))
        return self._weeks[caseload]

    def breakdowns(self, caseload: Caseload) -> list[Breakdown]:
        """By age and by sex, as far as they are known and may be shown."""
        if caseload not in self._breakdowns:
            usual = usual_range.middle if caseload.above_usual and (usual_range := caseload.usual()) else None
            groups, reported = self.mask.groups, self.reporting(caseload.members)
            self._breakdowns[caseload] = groups.of(reported, usual) if groups and reported else []
        return self._breakdowns[caseload]

    def share(self, caseload: Caseload, part: str, whole: str) -> Share | None:
        """None if masking has taken from either measure, now or in the months that say what is usual."""
        members = self.reporting(caseload.members)
        withheld = filter(None, (self.mask.withheld.get(one) for one in product(members, (part, whole))))
        columns = len(self.counts.months) - 1 - MONTHS_BACK
        if not members or any((at(one.slack[None], columns) > 0).any() for one in withheld):
            return None
        return shares_of(self.snapshot, members, part, whole)

    def weekly_trend(self, caseload: Caseload) -> int:
        return weeks.trend if (weeks := self.weeks(caseload)) else 0

    def level(self, series: Series) -> Level:
        return Level.of(self.alerts[series].level) if series in self.alerts else Level.UNKNOWN

    def tier(self, series: Series) -> str:
        """The level of place that its region has, such as `district`."""
        return place.level if (place := self.hierarchy.places.get(series.region)) else ""

    def reporting(self, members: Sequence[Series]) -> list[Series]:
        return [one for one in members if not self.counts.late(one)]

    def lacks_places(self, members: Sequence[Series]) -> bool:
        """Their forecast has late places, which this month's count lacks."""
        within = set().union(*map(self.hierarchy.within, members)) & self._active
        return any(map(self.counts.late, within)) and not all(map(self.counts.late, members))

    def named(self, series: Iterable[Series]) -> list[Series]:
        """Without those whose latest count is masked. To name one can be to say that it has a case."""
        return [one for one in series if not self.mask.hides(self.snapshot, one, self.counts.last_month[one])]

    def is_total(self, series: Series) -> bool:
        """Whether the series repeats others in this bulletin."""
        return series in self.snapshot.total_series and series not in self.summed

    def largest(self, series: list[Series]) -> list[Series]:
        """By this month's cases, with those that have none last."""
        return sorted(series, key=lambda one: -np.nan_to_num(self.counts.latest(one), nan=-1))

    def largest_diseases(self) -> list[str]:
        """By this month's cases, without the totals of diseases."""
        diseases = sorted({series.disease for series in self.summed})
        return sorted(diseases, key=lambda one: -np.nan_to_num(self.whole(one).now, nan=-1))

    @cached_property
    def coming(self) -> dict[Series, list[Forecast]]:
        """Each series' forecasts from this month."""
        forecasts = self.facts.forecasts[self.facts.forecasts["origin"] == self.month]
        rows = forecasts.merge(self.facts.thresholds, how="left", on=["region", "disease", "month"])
        coming: dict[Series, list[Forecast]] = {}
        for region, disease, *row in rows[["region", "disease", *Forecast._fields]].itertuples(index=False):
            if (series := Series(region, disease)) in self.counts.last_month:
                coming.setdefault(series, []).append(Forecast(*row))
        return coming

    def summed_forecast(self, members: Sequence[Series]) -> SumForecast | None:
        """None if a masked count is among their past ones, which the sums would get wrong or give away."""
        if (key := tuple(members)) not in self._sums:
            masked = self.caseload(members).past.slack.any()
            self._sums[key] = None if masked else self.facts.forecast_of(members)
        return self._sums[key]

    def forecast(self, members: Sequence[Series]) -> list[Forecast]:
        """Of one disease in these regions together; empty if there is none."""
        if len(members) == 1:
            return self.coming.get(members[0], [])
        if not (summed := self.summed_forecast(members)):
            return self._forecast_of_total(members)
        levels = summed.quantiles[:, RANGE_COLUMNS]
        return [Forecast(self.month + step, *row) for step, row in enumerate(levels.tolist(), start=1)]

    def _forecast_of_total(self, members: Sequence[Series]) -> list[Forecast]:
        totals, regions = self.hierarchy, {series.region for series in members}
        wholes = (name for name in totals.of("region") if totals.plain_parts("region", name) == regions)
        return next(filter(None, (self.coming.get(Series(name, members[0].disease)) for name in wholes)), [])
