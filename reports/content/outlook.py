"""What is coming, and how far to believe its direction."""

from collections.abc import Iterator, Sequence
from typing import Any

from forecasting.alerts.limits import MONTHS_WARNED
from forecasting.data.panel import Series
from reports.content.caseload import Caseload, trend
from reports.content.events import Event
from reports.content.expected import latest_count
from reports.content.findings import BELOW_ALERT, Findings
from reports.content.record import TrackRecord
from reports.content.scope import MONTHS_AHEAD, Scope
from reports.content.season import season_ahead

FEWEST_CASES = 10
EVENTS_FORECAST, WARNINGS_NAMED = 2, 3
LIKELY = 0.5


class Prospects:
    def __init__(self, scope: Scope, findings: Findings, track: TrackRecord) -> None:
        self.scope, self.findings, self.track = scope, findings, track
        self._on_growth = scope.words.say("While an epidemic grows, forecasts are often too low.")

    def direction(self, members: Sequence[Series]) -> str:
        """`up` or `down` if next month is 10% away, three times in four, and nothing speaks against it."""
        if not (soon := self.scope.forecast(members)):
            return ""
        coming, now = soon[0], self.scope.caseload(members).expected
        if self.scope.lacks_places(members):
            return ""
        whole = self.scope.caseload(members).past.whole[-1]  # a floor shows no rise
        if whole and coming.lower50 > now and coming.median >= max(1.1 * now, now + 2):
            return "up" if self.lean(members) >= 0 else ""
        if coming.upper50 < now and coming.median <= min(0.9 * now, now - 2):
            return "down" if self.lean(members) <= 0 else ""
        return ""

    def lean(self, members: Sequence[Series]) -> int:
        """1 if the forecast may well be too low, -1 if too high, else 0."""
        lean = self._own_miss(members) or self._common_miss(members[0].disease) or int(self._growing(members))
        # The forecast has seen the latest weeks, and once they have turned the month before is no guide.
        return 0 if lean == -self.scope.weekly_trend(self.scope.caseload(members)) else lean

    def caution(self, members: Sequence[Series]) -> str:
        words = self.scope.words
        if not self.lean(members):
            return ""
        if own := self._own_miss(members):
            if own > 0:
                return words.say("Last month’s forecast was too low, and this one may be too.")
            return words.say("Last month’s forecast was too high, and this one may be too.")
        if common := self._common_miss(members[0].disease):
            if common > 0:
                return words.say(
                    "Last month’s forecasts were too low in many regions, and this one may be too."
                )
            return words.say("Last month’s forecasts were too high in many regions, and this one may be too.")
        return self._on_growth

    def season(self, members: Sequence[Series]) -> str:
        return season_ahead(self.scope, members, self.lean(members))

    def summary(self, found: Sequence[Event]) -> str:
        """The leading events' next month, a likely passing of a set threshold, and the largest rise."""
        scope, words = self.scope, self.scope.words
        leading = [one for event in found if (one := self._forecast_part(event))]
        leading = leading[:EVENTS_FORECAST]
        told = {caseload.members[0].disease for caseload in leading}
        sentences: list[str] = []
        for one in leading:
            caution = self.caution(one.members)
            if caution == self._on_growth:  # it holds for both, so it follows the second
                sentences = [sentence for sentence in sentences if sentence != caution]
            sentences += [self._expected(one), caution, self.season(one.members) if one is leading[0] else ""]
        sentences += [*self._passing(), *self._early_warning(), *self._largest_rise(told)]
        if sentences:
            return words.paragraph(sentences)
        if not scope.coming and scope.mask.not_forecast.intersection(scope.counts.active):
            return words.say("The forecast is withheld, since it could give away a small count.")
        if not scope.coming:
            return words.say("No forecast could be made this month.")
        largest = max(self._forecast_units(), key=lambda caseload: scope.forecast(caseload.members)[0].median)
        calm = words.say("No large rise is clearly ahead.")
        return words.paragraph([calm, self._expected(largest), self.season(largest.members)])

    def _own_miss(self, members: Sequence[Series]) -> int:
        latest = self.track.latest.get(members[0]) if len(members) == 1 else None
        return {"above": 1, "inside": 0, "below": -1}[latest.place] if latest else 0

    def _common_miss(self, disease: str) -> int:
        hits = self.track.by_disease.get(disease)
        return hits.lean if hits else 0

    def _growing(self, members: Sequence[Series]) -> bool:
        """Models draw an epidemic back towards its mean, also in the regions that it has yet to reach."""
        caseloads = self.scope.caseload(members), self.scope.whole(members[0].disease)
        return any(
            one.trend > 0 and (usual := one.usual()) and trend(one.expected, usual.high) > 0
            for one in caseloads
        )

    def _forecast_part(self, event: Event) -> Caseload | None:
        choices = [event.whole, *(self.scope.caseload([place.series]) for place in event.places[:1])]
        soon = ((caseload, self.scope.forecast(caseload.members)) for caseload in choices)
        return next((caseload for caseload, rows in soon if rows and rows[0].median >= FEWEST_CASES), None)

    def _forecast_units(self) -> list[Caseload]:
        """Each disease's sum over the regions where that has a forecast, and else its series."""
        scope, units = self.scope, list[Caseload]()
        for disease in sorted({series.disease for series in scope.summed}):
            members = scope.counts.across_regions[disease]
            groups = (
                [members] if scope.forecast(members) else [[one] for one in members if one in scope.coming]
            )
            units += map(scope.caseload, groups)
        return units or [scope.caseload([series]) for series in scope.coming]

    def _expected(self, caseload: Caseload) -> str:
        words, coming = self.scope.words, self.scope.forecast(caseload.members)[0]
        return words.say(
            "{name}: about {median} expected in {month} (likely {range}).",
            name=self.scope.title(caseload),
            **self._told(coming),
        )

    def _passing(self) -> Iterator[str]:
        scope, words = self.scope, self.scope.words
        passings = [
            (row.median - row.threshold, series, row)
            for series, coming in scope.coming.items()
            for row in coming[:MONTHS_AHEAD]
            if row.method == "threshold"
            and row.chance >= LIKELY
            and scope.caseload([series]).expected <= row.threshold
        ]
        if passings:
            _, series, row = max(passings, key=lambda passing: passing[0])
            yield words.say(
                "{name}: the chance of passing the set threshold of {limit} in {month} is {chance}.",
                name=scope.label(series),
                limit=words.number(row.threshold),
                month=words.month_name(row.month),
                chance=words.chance(row.chance),
            )

    def _early_warning(self) -> Iterator[str]:
        """The series that are below alert level, and more likely than not to reach it."""
        scope, words = self.scope, self.scope.words
        rows = {one: row for one, row in scope.alerts.items() if one not in self.findings.active}
        likely = [one for one, row in rows.items() if row.chance_next >= LIKELY and row.level in BELOW_ALERT]
        likely = sorted(scope.named(likely), key=lambda one: -rows[one].chance_next)
        items = (
            words.say(
                "{region} ({cases})", region=scope.label(one), cases=words.chance(rows[one].chance_next)
            )
            for one in likely
        )
        if names := words.join(items, WARNINGS_NAMED):
            month = words.month_name(scope.month + MONTHS_WARNED)
            yield words.say("Likely to be on alert by {month}: {names}.", month=month, names=names)

    def _largest_rise(self, told: set[str]) -> Iterator[str]:
        """The rebound of a series that has fallen in a disruption is no news, nor is that of a late one."""
        scope, disrupted = self.scope, {series.region for series in self.findings.fallen}
        unsound = {*scope.snapshot.late, *scope.snapshot.incomplete, *scope.snapshot.not_reported}
        unsound |= {series for series in scope.counts.active if series.region in disrupted}
        rises = [
            (row.median - one.expected, one, row)
            for one in self._forecast_units()
            if one.members[0].disease not in told and unsound.isdisjoint(one.members)
            for row in scope.forecast(one.members)[:MONTHS_AHEAD]
            if row.lower50 > one.expected and row.median > max(1.25 * one.expected, FEWEST_CASES)
        ]
        rises.sort(key=lambda rise: -rise[0])
        for _, caseload, row in rises:
            if self.lean(caseload.members) >= 0:
                yield scope.words.say(
                    "{name}: expected to rise from {now} to about {median} in {month} (likely {range}).",
                    name=scope.title(caseload),
                    now=latest_count(scope, caseload),
                    **self._told(row),
                )
                return

    def _told(self, row: Any) -> dict[str, str]:
        words = self.scope.words
        return words.forecast(row)._asdict() | {"month": words.month_name(row.month)}
