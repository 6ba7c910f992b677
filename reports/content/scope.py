"""One audience's facts and language: what every part of its bulletin is written from."""

from collections.abc import Iterable, Sequence
from functools import cache, cached_property, partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from forecasting.alerts.shares import MONTHS_BACK, Share, shares_of
from forecasting.data.months import at
from forecasting.data.panel import Series
from forecasting.paths.sums import SumForecast
from forecasting.quantiles import LEVELS
from reports.content.caseload import Caseload
from reports.content.tally import Sum, Tally
from reports.content.weeks import LatestWeeks, WeeklyCounts
from reports.language import UNKNOWN, Words
from reports.levels import noun
from reports.masking.groups import Breakdown
from reports.masking.results import MaskedFacts
from reports.masking.small_counts import SMALLEST_SHOWN

MONTHS_AHEAD = 3  # whose forecasts are printed
RANGE_COLUMNS = np.searchsorted(LEVELS, [0.5, 0.25, 0.75, 0.1, 0.9, 0.025, 0.975])  # in the order of RANGES


class _SummedMonth(NamedTuple):
    month: pd.Period
    median: float
    lower50: float
    upper50: float
    lower80: float
    upper80: float
    lower95: float
    upper95: float
    method: None = None  # a threshold is set for each region, and not for a sum


class Scope:
    def __init__(self, facts: MaskedFacts, words: Words, *, some_regions: bool) -> None:
        """`some_regions` is true if the audience does not see every region."""
        self.some_regions = some_regions
        self.facts, self.words, self.month = facts, words, facts.month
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
        """The series in `alerts` that is just this sum, if there is one."""
        first, *others = caseload.members
        regions, totals = {one.region for one in caseload.members}, self.hierarchy
        names = (name for name in totals.of("region") if regions <= totals.plain_parts("region", name))
        choices = [Series(name, first.disease) for name in names] if others else [first]
        return next((one for one in choices if one in self.alerts), None)

    def whole(self, disease: str) -> Caseload:
        """Of all the audience's regions."""
        return self.caseload(self.counts.across_regions[disease])

    def weeks(self, caseload: Caseload) -> LatestWeeks | None:
        """Of the members that have reported the month."""
        if caseload not in self._weeks:
            self._weeks[caseload] = self._weekly.of(self._reported(caseload))
        return self._weeks[caseload]

    def breakdowns(self, caseload: Caseload) -> list[Breakdown]:
        """By age and by sex, as far as they are known and may be shown."""
        if caseload not in self._breakdowns:
            usual = usual_range.middle if caseload.above_usual and (usual_range := caseload.usual()) else None
            groups, reported = self.mask.groups, self._reported(caseload)
            self._breakdowns[caseload] = groups.of(reported, usual) if groups and reported else []
        return self._breakdowns[caseload]

    def has_ages(self, caseload: Caseload) -> bool:
        return bool(self.mask.groups and self.mask.groups.has_ages(caseload.members))

    def share(self, caseload: Caseload, part: str, whole: str) -> Share | None:
        """None if masking has taken from either measure, now or in the months that say what is usual."""
        members = self._reported(caseload)
        withheld = filter(None, (self.mask.withheld.get(one) for one in product(members, (part, whole))))
        columns = len(self.counts.months) - 1 - MONTHS_BACK
        if not members or any((at(one.slack[None], columns) > 0).any() for one in withheld):
            return None
        return shares_of(self.snapshot, members, part, whole)

    def _reported(self, caseload: Caseload) -> list[Series]:
        return [one for one in caseload.members if not self.counts.late(one)]

    def weekly_trend(self, caseload: Caseload) -> int:
        return weeks.trend if (weeks := self.weeks(caseload)) else 0

    def disease(self, name: str) -> str:
        printed = self.words.name(name)
        return self.words.opening(printed) if printed.split(" ")[0].islower() else printed

    def located(self, disease: str, where: str) -> str:
        if not self.several_regions:
            return self.disease(disease)
        return self.words.say("{disease} in {region}", disease=self.disease(disease), region=where)

    def label(self, series: Series) -> str:
        return self.located(series.disease, self.words.name(series.region))

    def title(self, caseload: Caseload) -> str:
        first, *others = caseload.members
        if not others:
            return self.label(first)
        places = self.kind_of_place(caseload.members)
        if self.some_regions:
            where = self.words.say("these {n} {places}", n=len(caseload.members), places=places)
            return self.located(first.disease, where)
        return self.located(first.disease, self.words.say("all {places}", places=places))

    def level(self, series: Series) -> str:
        """That of its region."""
        return place.level if (place := self.hierarchy.places.get(series.region)) else ""

    def kind_of_place(self, series: Iterable[Series], n: int = 2) -> str:
        """`districts`, or `regions` if the series are of several levels."""
        nouns = {noun(self.words, level, n) for level in set(map(self.level, series))}
        return nouns.pop() if len(nouns) == 1 else noun(self.words, "", n)

    def by_level(self, series: Iterable[Series]) -> list[list[Series]]:
        """In groups whose places are called alike, the largest first."""
        groups: dict[str, list[Series]] = {}
        nouns = cache(partial(noun, self.words))
        for one in series:
            groups.setdefault(nouns(self.level(one)), []).append(one)
        return sorted(groups.values(), key=len, reverse=True)

    def places(self, series: Iterable[Series]) -> str:
        """How many places the series are of: `3 districts and 1 province`."""
        counts = ((len({one.region for one in group}), group) for group in self.by_level(series))
        return self.words.join(
            self.words.say("{n} {places}", n=self.words.number(n), places=self.kind_of_place(group, n))
            for n, group in counts
        )

    def partly_late(self, members: Sequence[Series]) -> bool:
        return 0 < sum(map(self.counts.late, members)) < len(members)

    def lacks_places(self, members: Sequence[Series]) -> bool:
        """Their forecast has late places, which this month's count lacks."""
        within = set().union(*map(self.hierarchy.within, members)) & self._active
        return any(map(self.counts.late, within)) and not all(map(self.counts.late, members))

    def month_at(self, column: int) -> str:
        return self.words.month(self.counts.months[column])

    def usual(self, caseload: Caseload, horizon: int = 0) -> str:
        usual = caseload.usual(horizon)
        return self.words.between(usual.low, usual.high) if usual else UNKNOWN

    def listed(self, series: list[Series], most: int) -> str:
        return self.words.join(map(self.label, series), most)

    def named(self, series: Iterable[Series]) -> list[Series]:
        """Without those whose latest count is masked. To name one can be to say that it has a case."""
        return [one for one in series if not self.mask.hides(self.snapshot, one, self.counts.last_month[one])]

    def figure(self, count: Sum) -> str:
        return self.words.figure(count.value, count.slack)

    def cases(self, count: Sum) -> str:
        return self.words.count("{n} case", "{n} cases", count.value + count.slack, n=self.figure(count))

    def deaths(self, count: Sum) -> str:
        return self.words.count("{n} death", "{n} deaths", count.value + count.slack, n=self.figure(count))

    def cases_and_deaths(self, series: Sequence[Series], month: pd.Period) -> str:
        cases, deaths = (self.counts.in_month(series, month, column) for column in ("cases", "deaths"))
        told = self.at_least(self.cases(cases), self.counts.has_floor(series, month))
        if deaths.value > 0:
            return self.words.say("{first} and {second}", first=told, second=self.deaths(deaths))
        return told

    def at_least(self, count: str, is_floor: bool) -> str:
        return self.words.say("at least {cases}", cases=count) if is_floor else count

    def version_of_count(self, series: Series, count: float) -> str:
        """An earlier or later version, of which the mask knows only whether it can have touched it."""
        withheld = self.mask.withheld.get((series, "cases"))
        if withheld and withheld.is_total and withheld.slack.any():
            return f"{self.words.number(count)}+"
        return self.words.figure(count, SMALLEST_SHOWN - 1 if withheld and not count else 0)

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
    def coming(self) -> dict[Series, list[Any]]:
        """Each series' forecasts from this month: rows with any `threshold`, `method` and `chance`."""
        forecasts = self.facts.forecasts[self.facts.forecasts["origin"] == self.month]
        rows = forecasts.merge(self.facts.thresholds, how="left", on=["region", "disease", "month"])
        coming: dict[Series, list[Any]] = {}
        for row in rows.itertuples():
            if (series := Series(row.region, row.disease)) in self.counts.last_month:
                coming.setdefault(series, []).append(row)
        return coming

    def summed_forecast(self, members: Sequence[Series]) -> SumForecast | None:
        """None if a masked count is among their past ones, which the sums would get wrong or give away."""
        if (key := tuple(members)) not in self._sums:
            masked = self.caseload(members).past.slack.any()
            self._sums[key] = None if masked else self.facts.forecast_of(members)
        return self._sums[key]

    def forecast(self, members: Sequence[Series]) -> list[Any]:
        """Of one disease in these regions together, with rows as in `coming`; empty if there is none."""
        if len(members) == 1:
            return self.coming.get(members[0], [])
        if not (summed := self.summed_forecast(members)):
            return self._forecast_of_total(members)
        levels = summed.quantiles[:, RANGE_COLUMNS]
        return [_SummedMonth(self.month + step, *row) for step, row in enumerate(levels.tolist(), start=1)]

    def _forecast_of_total(self, members: Sequence[Series]) -> list[Any]:
        totals, regions = self.hierarchy, {series.region for series in members}
        wholes = (name for name in totals.of("region") if totals.plain_parts("region", name) == regions)
        return next(filter(None, (self.coming.get(Series(name, members[0].disease)) for name in wholes)), [])
