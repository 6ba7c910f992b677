"""The notices above page one, and the notes on the data and on past forecasts, in words."""

from collections.abc import Iterator, Sequence

import numpy as np

from forecasting.review.doubt import DoubtKind
from reports.claims.notes import AboutTheData, Accuracy, Note, NoteKind, Notices, Revised
from reports.wording.drivers import kind_label, variable_label
from reports.wording.language import Words
from reports.wording.naming import FEW_NAMED, Naming

MOST_NAMED = 8


def notices(naming: Naming, claim: Notices) -> list[tuple[str, str]]:
    """Headings with their text, for the kinds that have something to say."""
    words, say = naming.words, naming.words.say
    corrections = {
        None: "",
        "names": say("Regions or diseases have been added, removed or renamed."),
        "slightly": say("Some counts have changed, none of them markedly."),
        "nothing": say(
            "The cases and deaths shown are the same. The forecasts and alerts have been made again."
        ),
    }
    corrected = (
        _changes(naming, claim.corrected)
        if isinstance(claim.corrected, tuple)
        else [corrections[claim.corrected]]
    )
    if claim.withdrawn:
        corrected.append(
            say("The alert is withdrawn for {names}.", names=naming.listed(claim.withdrawn, FEW_NAMED))
        )
    kinds = [
        (say("Issued in spite of doubts about the data."), _doubts(words, claim.doubts)),
        (say("What this version corrects."), corrected),
        (say("Earlier figures have changed."), _changes(naming, claim.changed)),
    ]
    return [(heading, text) for heading, sentences in kinds if (text := words.paragraph(sentences))]


def lacking(naming: Naming, notes: Sequence[Note]) -> str:
    return naming.words.paragraph(_note(naming, one, FEW_NAMED) for one in notes)


def about_the_data(naming: Naming, about: AboutTheData) -> list[tuple[str, str]]:
    """Headings with their text, for the kinds that have something to say."""
    words, say = naming.words, naming.words.say

    def notes(*kinds: NoteKind) -> list[str]:
        return [_note(naming, one, MOST_NAMED) for one in about.notes if one.kind in kinds][:MOST_NAMED]

    late = notes("late")
    late += [say("A missing count is left out of this month’s sums, and is never taken as zero.")] * bool(
        late
    )
    late += [say("Recent counts may still rise as late reports come in.")] * about.may_rise
    revised = [words.count("{n} count has been revised.", "{n} counts have been revised.", about.revisions)]
    totals = words.join(map(words.name, about.totals), MOST_NAMED)
    kinds = [
        (say("Late"), late),
        (say("No longer reported"), notes("retired")),
        (
            say("Revised"),
            revised * bool(about.revisions) + [_revised(naming, one) for one in about.largest_revisions],
        ),
        (say("Flagged"), notes("outlier", "not_reported", "incomplete")),
        (say("Estimated"), notes("estimated")),
        (say("Disrupted"), notes("disrupted")),
        (say("Stale"), _stale(words, about)),
        (say("Masked"), _masked(naming, about)),
        (
            say("Totals"),
            [
                totals
                and say(
                    "{names}: the sum of other rows. Its cases are counted once in the totals.", names=totals
                )
            ],
        ),
        (say("Not assessed"), notes("not_assessed")),
        (say("Not forecast"), notes("not_forecast")),
    ]
    return [(heading, text) for heading, sentences in kinds if (text := words.paragraph(sentences))]


def sources(words: Words, about: AboutTheData) -> Iterator[str]:
    """One line for each kind of data, with the credit that its publishers ask for, or else what it holds."""
    for source in about.sources:
        names = " · ".join(map(words.name, source.credits))
        if not names and source.kind == "cases":
            names = words.say("as reported since {month}", month=words.month(about.first_month))
        variables = (words.inside(variable_label(words, one, source.kind)) for one in source.variables)
        names, label = (
            names or words.join(dict.fromkeys(variables), MOST_NAMED),
            kind_label(words, source.kind),
        )
        yield words.labelled(label, names) if names else label


def accuracy(naming: Naming, claim: Accuracy) -> Iterator[str]:
    words, checked = naming.words, sum(claim.hits)
    if not claim.hits.are_telling:
        yield words.say("Too few forecasts have been checked to say how far to trust this one.")
    else:
        yield words.say(
            "Over the past year, {inside} of {n} counts fell in the likely range given a month before, "
            "and {above} above it; the aims are 80% and 10%.",
            n=words.number(checked),
            inside=words.percent(claim.hits.inside / checked),
            above=words.percent(claim.hits.above / checked),
        )
    for members, missed in list(claim.missed.items())[:MOST_NAMED]:
        forecasts, counts = (
            words.join(map(words.about, missed.forecasts)),
            words.join(map(words.number, missed.counts)),
        )
        values = {"name": naming.title(members), "forecasts": forecasts, "counts": counts}
        if len(members) == 1:
            yield words.say(
                "{name}: the latest forecasts were {forecasts}, for counts of {counts}.", **values
            )
        else:
            yield words.say(
                "{name}: the places’ latest forecasts came to {forecasts}, for counts of {counts}.",
                **values,
            )
    if checked and claim.made_afterwards:
        yield words.say("These forecasts were made afterwards, from earlier counts only.")


def _note(naming: Naming, note: Note, most: int) -> str:
    words, say, names = naming.words, naming.words.say, naming.names(note.about, most)
    months = list(map(words.month, note.months))
    if note.kind == "disrupted":
        return say(
            "{names}: reporting was declared disrupted between {first} and {last}, "
            "and those months do not count as usual.",
            names=names,
            first=months[0],
            last=months[-1],
        )
    if note.kind == "late" and months:
        return say("{names}: the latest count is for {month}.", names=names, month=months[0])
    reason = note.reason.rstrip(".") or say("none has been made for this month")
    return {
        "late": say("Late, and so not counted this month: {names}.", names=names),
        "retired": say("{names}: no count for a year or more.", names=names),
        "outlier": say("{names}: far out of line with earlier months, and used as reported.", names=names),
        "not_reported": say("{names}: zero after high counts, so perhaps not reported.", names=names),
        "incomplete": say("{names}: incomplete, so the true count may be higher.", names=names),
        "estimated": say(
            "{names}: made from weekly counts. A week that spans two months is shared out by days.",
            names=names,
        ),
        "not_assessed": say(
            "{names}: could not be compared with a usual level, which is not the same as no alert.",
            names=names,
        ),
        "not_forecast": say("{names}: {reason}.", names=names, reason=reason),
    }[note.kind]


def _doubts(words: Words, doubts: frozenset[DoubtKind]) -> list[str]:
    """Without names or counts, since a doubt is about all the data and not this audience's part."""
    say = words.say
    sentences: dict[DoubtKind, str] = {
        "source_failed": say("A source of cases could not be read, so cases may be missing."),
        "source_behind": say("A source of cases has not sent this month yet, so cases may be missing."),
        "missing": say("Many of this month’s counts have not arrived."),
        "far_below": say("This month’s counts are far below what was expected, and may be incomplete."),
        "implausible": say("Some counts are far from what was expected, and may be wrong."),
        "names": say(
            "Regions or diseases seem to have been renamed, merged or redrawn, so comparisons may mislead."
        ),
        "counted_twice": say("Some cases may be counted twice."),
        "restated": say(
            "Counts that were already issued have changed a great deal, so comparisons may mislead."
        ),
        "backwards": say("The data now ends before a month that has already been reported on."),
    }
    return [sentence for kind, sentence in sentences.items() if kind in doubts]


def _changes(naming: Naming, changes: Sequence[Revised]) -> list[str]:
    words, told = naming.words, [_revised(naming, one) for one in changes[:FEW_NAMED]]
    if rest := changes[FEW_NAMED:]:
        months = words.join(map(words.month, sorted({one.month for one in rest}, reverse=True)), FEW_NAMED)
        told.append(
            words.count(
                "{n} more count has changed markedly, in {months}.",
                "{n} more counts have changed markedly, in {months}.",
                len(rest),
                months=months,
            )
        )
    return told


def _revised(naming: Naming, claim: Revised) -> str:
    words, name = naming.words, naming.label(claim.series)
    return words.say(
        "{name}, {month}: was {before}, is now {now}.",
        name=words.aside(name, words.say("deaths")) if claim.measure == "deaths" else name,
        month=words.month(claim.month),
        before=words.say("missing") if np.isnan(claim.before.value) else naming.figure(claim.before),
        now=words.say("withdrawn") if np.isnan(claim.now.value) else naming.figure(claim.now),
    )


def _stale(words: Words, about: AboutTheData) -> list[str]:
    told = []
    for month, drivers in about.stale.items():
        names = words.join(dict.fromkeys(variable_label(words, *one) for one in drivers), MOST_NAMED)
        told.append(words.say("{names}: no values after {month}.", names=names, month=words.month(month)))
    if names := words.join(about.failed):
        told.append(
            words.say("{names}: could not be read this time, so nothing new from it is used.", names=names)
        )
    return told


def _masked(naming: Naming, about: AboutTheData) -> list[str]:
    words, told = naming.words, []
    if about.groups_masked:
        told.append(
            words.say(
                "Counts under 5 by age or sex are withheld, "
                "and those beside them are rounded down, as in 10+."
            )
        )
    if about.masked:
        told.append(
            words.say(
                "{names}: counts under 5, zero included, are withheld with their places and forecasts, "
                "so that no patient can be identified. "
                "A figure with + leaves some of them out, and may be too low.",
                names=words.join(map(naming.disease, about.masked), MOST_NAMED),
            )
        )
    return told
