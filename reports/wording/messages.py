"""Page one's messages in words, for the PDF and the mail alike."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from forecasting.alerts.levels import Level
from forecasting.data.panel import Series
from reports.claims import messages as claims
from reports.claims import page_one
from reports.claims.masked_signals import AreaSignal
from reports.claims.outlook import Plan, Watch
from reports.claims.story import Story
from reports.claims.tables import Raised
from reports.wording.headings import heading, verdict
from reports.wording.key_figures import Figure, figures
from reports.wording.naming import FEW_NAMED, Naming
from reports.wording.story import account

LATE_IN_FULL, LATE_BY_NAME = 5, 12
FURTHER_NAMED = 5


@dataclass(frozen=True)
class Told:
    heading: str
    text: str
    level: Level = Level.UNKNOWN  # which gives it its colour
    is_line: bool = False  # and not a key message
    story: Story | None = None
    figures: tuple[Figure, ...] = ()
    action: str = ""
    edited: bool = False


def tell(naming: Naming, message: claims.Message, *, beside_maps: bool = True) -> Told:
    words, claim = naming.words, message.claim
    if beside_maps and isinstance(claim, page_one.Ahead):
        claim = replace(
            claim, likely_alerts=tuple(one for one in claim.likely_alerts if one not in claim.on_the_map)
        )
    told = _told(naming, claim)
    remarks = [words.labelled(words.name(one.region or ""), one.text or "") for one in message.remarks]
    action = message.action.text if message.action else ""
    told = replace(told, text=words.paragraph([told.text, *remarks]), action=action, edited=bool(remarks))
    if message.text:
        # The rule's verdict in the heading might contradict the editor's text.
        name = naming.subject(told.story) if told.story else told.heading
        return replace(told, heading=name, text=message.text, edited=True)
    if message.graver:
        both = words.paragraph([words.sentence(told.heading), heading(naming, message.graver, brief=True)])
        return replace(told, heading=both, level=Level.EPIDEMIC)
    return told


def tell_story(naming: Naming, story: Story) -> Told:
    level, beside = (
        story.state.level if story.state else Level.UNKNOWN,
        figures(naming, story.counts, story.outlook),
    )
    return Told(heading(naming, story), account(naming, story), level, story=story, figures=tuple(beside))


def peaks(naming: Naming, plans: Sequence[Plan], *, named: bool) -> str:
    words = naming.words
    months = {
        one.members[0].disease: words.months(one.peak.first, one.peak.last) for one in plans if one.peak
    }
    items = (words.aside(naming.disease(one), own) for one, own in months.items())
    return words.apart(items if named else months.values(), LATE_BY_NAME)


def _told(naming: Naming, claim: claims.Claim) -> Told:
    match claim:
        case Story():
            return tell_story(naming, claim)
        case page_one.NoAlerts():
            return _no_alerts(naming, claim)
        case page_one.Disruption():
            return _disruption(naming, claim)
        case page_one.LateReports():
            return _late_reports(naming, claim)
        case claims.MaskedAlerts():
            return _masked_alerts(naming, claim)
    name, sentences = _line(naming, claim)
    return Told(name, naming.words.paragraph(sentences), is_line=True)


def _line(naming: Naming, claim: claims.Claim) -> tuple[str, Iterator[str] | list[str]]:
    words = naming.words
    match claim:
        case claims.OtherAlerts(stories, are_news):
            return words.say("Also new or growing") if are_news else words.say("Continuing"), [
                _in_brief(naming, stories)
            ]
        case page_one.Ended():
            return words.say("No longer on alert"), _ended(naming, claim)
        case page_one.Unreported(series):
            names = words.sentence(naming.listed(series, FURTHER_NAMED))
            return words.say("Last on alert, with no count this month"), [names]
        case page_one.Explained():
            return words.say("Explained alerts"), _explained(naming, claim)
        case page_one.BelowAlert():
            return words.say("High, but no alert"), _below_alert(naming, claim)
        case page_one.Ahead():
            return words.say("Ahead"), _ahead(naming, claim)
    assert isinstance(claim, claims.Advice)
    return words.say("What to do"), [
        words.labelled(naming.disease(one), own.text) for one, own in claim.actions.items()
    ]


def _no_alerts(naming: Naming, claim: page_one.NoAlerts) -> Told:
    words = naming.words
    if claim.judged == "none":
        text = words.say(
            "The counts are late, or have too short a history, to say whether this month is unusual."
        )
        return Told(words.say("Alert levels could not be assessed"), text)
    names = naming.names(claim.not_assessed, FEW_NAMED) if claim.not_assessed else ""
    text = names and words.say("Could not be assessed: {names}.", names=names)
    if claim.judged == "some":
        return Told(words.say("No alerts, but much could not be assessed"), text)
    if claim.explained:
        return Told(words.say("No alerts but those that have been explained"), text, Level.RAISED)
    if claim.raised:
        name = naming.disease(claim.raised)
        return Told(words.say("No alerts, but more cases than usual: {name}", name=name), text, Level.RAISED)
    if claim.below_usual:
        return Told(words.say("A quiet month: nothing is on alert"), text, Level.NORMAL)
    return Told(words.say("A normal month: nothing is on alert"), text, Level.NORMAL)


def _disruption(naming: Naming, claim: page_one.Disruption) -> Told:
    words = naming.words
    if naming.several_regions:
        fell = words.say(
            "Many diseases fell at once in {regions}.",
            regions=words.join(map(words.name, claim.regions), FEW_NAMED),
        )
    else:
        fell = words.say("Many diseases fell at once.")
    examples = (
        words.say(
            "{name}: {now}, against {before} a year before.",
            name=naming.label(series),
            now=words.figure(year.now, year.slack),
            before=words.figure(year.before, year.slack),
        )
        for series, year in claim.examples.items()
    )
    warning = words.say("Check before reading this as good news. It also weakens the forecasts.")
    return Told(
        words.say("Reporting may be disrupted"), words.paragraph([fell, *examples, warning]), Level.RAISED
    )


def _late_reports(naming: Naming, claim: page_one.LateReports) -> Told:
    words, late = naming.words, claim.reports
    sentences = [
        words.say(
            "{name}: {counts} in {month} ({reason}).",
            name=naming.label(series),
            counts=naming.cases_and_deaths(count),
            month=words.month(count.month),
            reason=words.inside(naming.reason(reason)),
        )
        for series, count, reason in late[:LATE_IN_FULL]
    ]
    if rest := dict.fromkeys(series for series, _, _ in late[LATE_IN_FULL:]):
        sentences.append(
            words.say("The workbook has the others: {names}.", names=naming.listed(rest, LATE_BY_NAME))
        )
    title = words.count("Late report of an alert", "Late reports of {n} alerts", len(late))
    about = naming.listed(dict.fromkeys(series for series, _, _ in late), 1)
    return Told(words.labelled(title, about), words.paragraph(sentences), Level.ALERT)


def _masked_alerts(naming: Naming, claim: claims.MaskedAlerts) -> Told:
    words = naming.words
    sentences = [sentence for one in claim.signals for sentence in _masked_alert(naming, one)]
    sentences.append(
        words.say("Small counts and their places are withheld, so that no patient can be identified.")
    )
    if not claim.leads:
        return Told(words.say("Alerts in small counts"), words.paragraph(sentences), is_line=True)
    names = words.join(dict.fromkeys(naming.disease(one.disease) for one in claim.signals), FEW_NAMED)
    return Told(
        words.say("{names}: alert in a small count", names=names), words.paragraph(sentences), Level.ALERT
    )


def _masked_alert(naming: Naming, signal: AreaSignal) -> Iterator[str]:
    words = naming.words
    values = {"name": naming.disease(signal.disease), "month": words.month(signal.month)}
    if signal.is_late:
        yield words.say("{name}: late report of an alert in {month}.", **values)
    else:
        yield words.say("{name}: an alert in {month}.", **values)
    if signal.cases and signal.area:
        yield words.say(
            "It is within {area}, which had {cases}.",
            area=words.name(signal.area),
            cases=naming.cases(signal.cases),
        )
    elif signal.cases:
        yield words.say("All regions together had {cases}.", cases=naming.cases(signal.cases))


def _in_brief(naming: Naming, stories: tuple[Story, ...]) -> str:
    """Watched diseases are never left to "3 more"."""
    words, items, watched = naming.words, list[str](), 0
    for story in stories:
        state = story.state
        assert state
        is_watched = state.reason == "watch_list"
        marks = [verdict(naming, state, brief=True), *[words.say("a record year")] * state.record_year]
        item = words.say(
            "{name} ({cases}; {reason})",
            name=naming.disease(story.disease),
            cases=naming.cases_and_deaths(story.counts.now)
            if is_watched or state.reason == "deaths"
            else naming.at_least(naming.cases(story.counts.now.cases), story.counts.now.is_floor),
            reason=words.apart(marks, 2),
        )
        items.insert(watched if is_watched else len(items), item)
        watched += is_watched
    return words.sentence(words.apart(items, max(FURTHER_NAMED, watched)))


def _ended(naming: Naming, claim: page_one.Ended) -> Iterator[str]:
    words = naming.words
    items = [naming.listed(claim.fallen, FURTHER_NAMED)] if claim.fallen else []
    if claim.not_fallen:
        items.append(
            words.say(
                "{names}, though without a fall in cases", names=naming.listed(claim.not_fallen, FEW_NAMED)
            )
        )
    if claim.beside_others:
        names = naming.listed(claim.beside_others, FEW_NAMED)
        items.append(words.say("{names}, though other places are on alert", names=names))
    yield words.sentence(words.apart(items, 3))


def _explained(naming: Naming, claim: page_one.Explained) -> Iterator[str]:
    for series, count, note in claim.notes:
        name, cases = naming.listed(series, 1), naming.cases_and_deaths(count)
        yield naming.words.say("{name} ({cases}): {note}.", name=name, cases=cases, note=note.rstrip(".。"))


def _below_alert(naming: Naming, claim: page_one.BelowAlert) -> Iterator[str]:
    words = naming.words
    if claim.records:
        items = (
            words.aside(naming.label(one.series), naming.cases(one.count.cases)) for one in claim.records
        )
        yield words.say("The highest month on record: {items}.", items=words.apart(items, FEW_NAMED))
    if claim.raised:
        brief = len(claim.raised) > 2
        raised = words.apart(
            (_raised(naming, *one, brief=brief) for one in claim.raised.items()), FURTHER_NAMED
        )
        yield words.say("Also raised: {items}.", items=raised) if claim.records else words.sentence(raised)
    if claim.high_years:
        items = (
            words.say(
                "{name} ({now}, against {before} by this time last year)",
                name=naming.disease(disease),
                now=naming.cases(so_far),
                before=naming.figure(before),
            )
            for disease, (so_far, before) in claim.high_years.items()
        )
        yield words.say("A high year so far: {items}.", items=words.apart(items, FEW_NAMED))


def _raised(naming: Naming, first: Raised, others: Sequence[Series], *, brief: bool) -> str:
    words, values = naming.words, {"region": naming.label(first.series), "cases": naming.latest(first.count)}
    if others:
        return naming.located(
            first.series.disease,
            (naming.few_or_counted if brief else naming.regions)([first.series, *others]),
        )
    if first.usual:
        return words.say("{region} ({cases}; usually {range})", range=naming.usual(first.usual), **values)
    return words.aside(values["region"], values["cases"])


def _likely_alerts(naming: Naming, likely: Sequence[Watch]) -> str:
    words, by_disease = naming.words, dict[str, list[Series]]()
    for one in likely:
        by_disease.setdefault(one.series.disease, []).append(one.series)
    # A chance stands beside a name only where it is of that one series.
    chances = {one.series: words.chance(one.chance) for one in likely}
    items = (
        naming.listed(own, 1)
        if own[1:]
        else words.say(
            "{seen}, {clauses}",
            seen=naming.label(own[0]),
            clauses=words.say("a chance of {chance}", chance=chances[own[0]]),
        )
        for own in by_disease.values()
    )
    names = words.apart(items, FEW_NAMED)
    return names and words.say("Likely to be on alert within three months: {names}.", names=names)


def _ahead(naming: Naming, claim: page_one.Ahead) -> Iterator[str]:
    words = naming.words
    yield _likely_alerts(naming, claim.likely_alerts)
    if passing := claim.passing:
        yield words.say(
            "{name}: the chance of passing the set threshold of {limit} in {month} is {chance}.",
            name=naming.label(passing.series),
            limit=words.number(passing.forecast.threshold),
            month=words.month_name(passing.forecast.month),
            chance=words.chance(passing.forecast.chance),
        )
    if rise := claim.rise:
        yield words.say(
            "{name}: expected to rise from {now} to about {median} in {month}.",
            name=naming.title(rise.members),
            now=naming.latest(rise.now),
            median=words.forecast(rise.forecast).median,
            month=words.month_name(rise.forecast.month),
        )
