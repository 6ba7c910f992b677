"""What has changed since the audience's last bulletin."""

from collections.abc import Iterable, Iterator

from forecasting.data.panel import Series
from reports.content.findings import Findings
from reports.content.record import Hits, TrackRecord, over_the_year
from reports.content.scope import Scope

DISEASES_NAMED, REGIONS_NAMED, MOVES_TOLD, LEANS_TOLD = 4, 3, 2, 2
# A forecast has moved if it has left its earlier 50% range, by this ratio and this many cases.
MOVED_RATIO, MOVED_CASES = 1.5, 10


def changes(scope: Scope, findings: Findings, track: TrackRecord) -> list[tuple[str, str]]:
    """Headings with their text, for the kinds that have something to say."""
    words, ranked = scope.words, [findings.active[series] for series in findings.own]
    lines = [
        (words.say("New alerts"), _by_disease(scope, (one.series for one in ranked if one.status == "new"))),
        (
            words.say("Growing"),
            _by_disease(scope, (one.series for one in ranked if one.status == "growing")),
        ),
        (words.say("No longer on alert"), _by_disease(scope, findings.ended)),
        (words.say("Reported late"), _by_disease(scope, dict.fromkeys(one.series for one in findings.late))),
        (words.say("Forecasts that moved"), words.paragraph(_moves(scope))),
        (words.say("Last month’s forecasts"), _on_last_forecasts(scope, track)),
    ]
    return [(heading, text) for heading, text in lines if text]


def _by_disease(scope: Scope, series: Iterable[Series]) -> str:
    words, groups = scope.words, dict[str, list[Series]]()
    for one in series:
        groups.setdefault(one.disease, []).append(one)
    items = [
        scope.located(disease, words.join(words.name(one.region) for one in group))
        if len(group) <= REGIONS_NAMED
        else scope.located(disease, scope.places(group))
        for disease, group in groups.items()
    ]
    return words.say("{items}.", items=words.apart(items, DISEASES_NAMED)) if items else ""


def _moves(scope: Scope) -> Iterator[str]:
    words, rows = scope.words, scope.facts.forecasts
    earlier = rows[(rows["origin"] == scope.month - 1) & (rows["month"] == scope.month + 1)]
    moves = []
    for before in earlier.itertuples():
        series = Series(before.region, before.disease)
        if series in scope.summed and series in scope.coming:
            now = scope.coming[series][0]
            low, high = sorted([now.median, before.median])
            far = high >= max(MOVED_RATIO * low, low + MOVED_CASES)
            if far and not before.lower50 <= now.median <= before.upper50:
                moves.append((high - low, series, before, now))
    for _, series, before, now in sorted(moves, reverse=True)[:MOVES_TOLD]:
        yield words.say(
            "{name}: the forecast for {month} was {before}, and is now {now}.",
            name=scope.label(series),
            month=words.month_name(scope.month + 1),
            before=words.forecast(before).median,
            now=words.forecast(now).median,
        )
    if rest := moves[MOVES_TOLD:]:
        yield words.count("{n} more has moved markedly.", "{n} more have moved markedly.", len(rest))


def _on_last_forecasts(scope: Scope, track: TrackRecord) -> str:
    words, sentences = scope.words, list(_last_forecasts(scope, track))
    if sentences and not scope.facts.follows_an_issue:
        sentences.append(words.say("These forecasts were made afterwards, from earlier counts only."))
    return words.paragraph(sentences)


def _last_forecasts(scope: Scope, track: TrackRecord) -> Iterator[str]:
    words, hits = scope.words, track.last_month
    leaning = {disease: own for disease, own in track.by_disease.items() if own.lean}
    for disease in sorted(leaning, key=lambda one: leaning[one].inside - sum(leaning[one]))[:LEANS_TOLD]:
        yield words.say("{name}: {text}", name=scope.disease(disease), text=_leaning(scope, leaning[disease]))
    if leaning:
        return
    if hits.lean:
        yield words.opening(_leaning(scope, hits))
        return
    if sum(hits):
        yield words.say(
            "In the likely range: {inside} of {n}; above it: {above}; below it: {below}.",
            n=words.number(sum(hits)),
            **{place: words.number(number) for place, number in hits._asdict().items()},
        )
        yield over_the_year(words, track.last_year)


def _leaning(scope: Scope, hits: Hits) -> str:
    words = scope.words
    numbers = {"n": sum(hits), "above": hits.above, "below": hits.below}
    values = {name: words.number(count) for name, count in numbers.items()}
    if hits.lean > 0:
        return words.say(
            "too low. {above} of {n} counts were above the likely range, and {below} below.", **values
        )
    return words.say(
        "too high. {below} of {n} counts were below the likely range, and {above} above.", **values
    )
