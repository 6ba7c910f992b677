"""A panel for each disease and region that matters this month, or that the settings pin."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from forecasting.data.panel import Series
from reports.content.caseload import Caseload
from reports.content.channel_chart import ChannelChart, channel_chart, weeks_chart
from reports.content.driver_effects import DriverEffects
from reports.content.event_story import in_all
from reports.content.events import Event
from reports.content.explanation import Explanation, explain
from reports.content.findings import Finding
from reports.content.outlook import Prospects
from reports.content.people import Bar, bars, who
from reports.content.record import Record
from reports.content.scope import MONTHS_AHEAD, Scope
from reports.content.severity import severity
from reports.content.story import describe
from reports.masking.audience import rows_of

FEWEST = 6
REGIONS_OF_A_DISEASE = 4
CHART_SIZE, WEEKS_SIZE = (420, 104), (176, 40)


@dataclass(frozen=True)
class Focus:
    caseload: Caseload
    finding: Finding | None
    text: str
    chart: ChannelChart
    weeks: ChannelChart | None
    groups: list[list[Bar]]  # by age, and by sex
    coming: list[Any]  # rows of Scope.forecast
    has_threshold: bool
    season: str
    cautions: str
    explanation: Explanation | None
    record: Record


def choose(scope: Scope, found: Sequence[Event], pinned: Sequence[str], most: int) -> list[Caseload]:
    """The events and their regions, and in a quiet month the largest; then those pinned.

    A disease's panels stand together, with the sum of its regions first.
    """
    largest = scope.largest(scope.named(scope.counts.active))

    def alone(series: Sequence[Series]) -> list[Caseload]:
        """A total of all the places would repeat the panel of their sum."""
        own = (one for one in series if not _holds_all(scope, one))
        return [scope.caseload([one]) for one in own]

    def wholes(diseases: Sequence[str]) -> list[Caseload]:
        shown = (scope.whole(one) for one in diseases if one in scope.counts.across_regions)
        return [one for one in shown if scope.named(one.members) and (len(one.members) == 1 or one.now >= 0)]

    places = [place.series for event in found for place in event.places[:REGIONS_OF_A_DISEASE]]
    leading: list[Caseload] = []
    for event in found:
        leading += wholes([event.disease]) + alone([place.series for place in event.places[:1]])
    news = list(dict.fromkeys([*leading, *alone(places[:most])]))
    quiet = [*wholes(scope.largest_diseases()[: FEWEST // 2]), *alone(largest[:FEWEST])]
    chosen = list(dict.fromkeys([*news, *quiet]))[: min(max(FEWEST, len(news)), most)]
    for disease in pinned:
        chosen += [
            *wholes([disease]),
            *alone([s for s in largest if s.disease == disease][:REGIONS_OF_A_DISEASE]),
        ]
    order = list(dict.fromkeys(one.members[0].disease for one in chosen))
    return sorted(
        dict.fromkeys(chosen), key=lambda one: (order.index(one.members[0].disease), -len(one.members))
    )


def _holds_all(scope: Scope, series: Series) -> bool:
    parts = scope.counts.across_regions[series.disease]
    return (
        series in scope.snapshot.computed
        and series not in parts
        and scope.hierarchy.within(series) >= set(parts)
    )


def in_focus(scope: Scope, caseload: Caseload, outlook: Prospects, effects: DriverEffects) -> Focus:
    members, coming = caseload.members, scope.forecast(caseload.members)
    series = members[0] if len(members) == 1 else None
    finding = outlook.findings.active.get(series) if series else None
    if caseload.months_known < 12:  # under a year of counts says little about the next
        coming = coming[:MONTHS_AHEAD]
    text = _text(scope, series, finding) if series else _text_of_sum(scope, caseload)
    return Focus(
        caseload=caseload,
        finding=finding,
        text=scope.words.paragraph([text, who(scope, caseload), *severity(scope, caseload)]),
        groups=bars(scope, caseload),
        chart=channel_chart(scope, caseload, coming, CHART_SIZE),
        weeks=weeks_chart(scope, weeks, WEEKS_SIZE) if (weeks := scope.weeks(caseload)) else None,
        coming=coming[:MONTHS_AHEAD],
        has_threshold=any(row.method == "threshold" for row in coming),
        season=outlook.season(members),
        cautions=scope.words.paragraph(_cautions(scope, members, outlook)),
        explanation=explain(scope, effects, members),
        record=outlook.track.of(members),
    )


def _text_of_sum(scope: Scope, caseload: Caseload) -> str:
    """The panel's title names the regions, unless some of them are not in the count."""
    return in_all(scope, caseload) if scope.partly_late(caseload.members) else describe(scope, caseload)


def _text(scope: Scope, series: Series, finding: Finding | None) -> str:
    words = scope.words
    if series in scope.snapshot.not_reported:
        return words.say(
            "{names}: zero after high counts, so perhaps not reported.", names=scope.label(series)
        )
    if scope.counts.late(series):
        last = scope.counts.history(series).last_valid_index()
        return words.say(
            "No count for {month} yet. The latest is {cases}, for {last}.",
            month=words.month_name(scope.month),
            cases=scope.figure(scope.counts.in_month([series], last)),
            last=words.month(last),
        )
    return describe(scope, scope.caseload([series]), finding)


def _cautions(scope: Scope, members: list[Series], outlook: Prospects) -> list[str]:
    words, forecast = scope.words, scope.forecast(members)
    if not forecast and scope.mask.not_forecast.intersection(members):
        return [words.say("The forecast is withheld, since it could give away a small count.")]
    if len(members) > 1:
        wider = words.say(
            "The forecast includes the regions that are late; the counts and usual ranges beside it do not."
        )
        return [outlook.caution(members), wider if scope.lacks_places(members) else ""] if forecast else []
    fits = rows_of(scope.facts.fits, members[0])
    if not forecast:
        reason = next(iter(fits["message"].dropna()), words.say("none has been made for this month"))
        return [words.say("No forecast: {reason}.", reason=reason.rstrip("."))]
    sentences = [outlook.caution(members)]
    if fits["fallback"].notna().any():
        sentences.append(
            words.say("A simple forecast from the latest counts, which knows nothing of the season.")
        )
    if any(fallen.region == members[0].region for fallen in outlook.findings.fallen):
        sentences.append(words.say("Less certain than usual, since reporting may be disrupted."))
    return sentences
