"""What stands above everything else, on page one and in the mail."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from forecasting.data.revisions import Revision, material_changes
from forecasting.review.doubt import DoubtKind
from reports.content.notes import revised
from reports.content.scope import Scope

MOST_CORRECTIONS, MONTHS_CORRECTED = 3, 24


def notices(scope: Scope) -> list[tuple[str, str]]:
    """Headings with their text, for the kinds that have something to say."""
    words = scope.words
    kinds = [
        (words.say("Issued in spite of doubts about the data."), _doubts(scope)),
        (words.say("What this version corrects."), _since_last_version(scope)),
        (words.say("Earlier figures have changed."), _since_last_bulletin(scope)),
    ]
    return [(heading, text) for heading, sentences in kinds if (text := words.paragraph(sentences))]


def _doubts(scope: Scope) -> Iterator[str]:
    """Without names or counts, since a doubt is about all the data and not this audience's part."""
    say = scope.words.say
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
            "The counts of earlier months have changed a great deal, so comparisons may mislead."
        ),
        "backwards": say("The data now ends before a month that has already been reported on."),
    }
    return (sentence for kind, sentence in sentences.items() if kind in scope.facts.doubts)


def _since_last_version(scope: Scope) -> Iterator[str]:
    if not (corrected := scope.facts.backlog.corrected):
        return
    now, say = scope.snapshot, scope.words.say
    months = now.panel.months[-MONTHS_CORRECTED:]
    if changes := [(one, month) for month in months for one in material_changes(corrected, now, month)]:
        yield from _told(scope, changes)
    elif corrected.rows != now.rows:
        yield say("Regions or diseases have been added, removed or renamed.")
    elif not np.array_equal(corrected.panel.counts, now.panel.counts, equal_nan=True):
        yield say("Some counts have changed, none of them markedly.")
    else:
        yield say("The counts shown are the same. The forecasts and alerts have been made again.")


def _since_last_bulletin(scope: Scope) -> Iterator[str]:
    """Without what the correction has just told."""
    backlog, now = scope.facts.backlog, scope.snapshot
    if not backlog.then:
        return
    changes = [
        (revision, month)
        for month in backlog.months
        for revision in material_changes(backlog.then, now, month, backlog.foreseen)
        if not (backlog.corrected and revision in material_changes(backlog.corrected, now, month))
    ]
    yield from _told(scope, changes)


def _told(scope: Scope, changes: list[tuple[Revision, pd.Period]]) -> Iterator[str]:
    words = scope.words
    changes.sort(key=lambda change: -change[0].size)
    for revision, month in changes[:MOST_CORRECTIONS]:
        yield revised(scope, revision, month)
    if rest := changes[MOST_CORRECTIONS:]:
        yield words.count(
            "{n} more count has changed markedly, in {months}.",
            "{n} more counts have changed markedly, in {months}.",
            len(rest),
            months=words.join(map(words.month, sorted({month for _, month in rest}, reverse=True)), 3),
        )
