"""What a reader should know about the data behind this month's numbers."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from forecasting.data.hierarchy import TOTALS_SOURCE
from forecasting.data.panel import Series
from forecasting.data.revisions import Revision
from reports.content.caseload import Caseload
from reports.content.driver_names import kind_label, variable_label
from reports.content.findings import Findings
from reports.content.scope import Scope
from reports.content.tally import MONTHS_DRAWN
from reports.levels import noun

MOST_NAMED = 8
STALE_AFTER_MONTHS = 2


def data_notes(scope: Scope, findings: Findings) -> list[tuple[str, str]]:
    """Headings with their text, for the kinds that have something to say."""
    words = scope.words
    notes = [
        (words.say("Late"), _late(scope)),
        (words.say("No longer reported"), _retired(scope)),
        (words.say("Revised"), _revised(scope)),
        (words.say("Flagged"), _flagged(scope, findings)),
        (words.say("Estimated"), _estimated(scope)),
        (words.say("Stale"), _stale(scope)),
        (words.say("Masked"), _masked(scope)),
        (words.say("Totals"), _totals(scope)),
        (words.say("Not assessed"), _not_assessed(scope, findings)),
        (words.say("Not forecast"), _not_forecast(scope)),
    ]
    return [(heading, text) for heading, sentences in notes if (text := words.paragraph(sentences))]


def sources(scope: Scope) -> list[str]:
    """One line for each kind of data, with the credit that its publishers ask for, or else what it holds."""
    words, rows, panel = scope.words, scope.facts.sources.query("credited"), scope.snapshot.panel
    lines = []
    # The name of a source of drivers, such as "air", says less than its variables do.
    telling = rows["kind"].isin(["cases", "population"]) | rows["source"].isin(words.names)
    for kind, credits in rows["attribution"].fillna(rows["source"][telling]).groupby(rows["kind"]):
        given = (one for one in credits.dropna().unique() if one not in (kind, TOTALS_SOURCE))
        names = " · ".join(map(words.name, given))
        if not names and kind == "cases":
            first = words.month(panel.months[np.isfinite(panel.counts).any(axis=0).argmax()])
            names = words.say("as reported since {month}", month=first)
        variables = (variable_label(words, one.name, kind) for one in panel.drivers if one.kind == kind)
        names = names or words.join(dict.fromkeys(map(words.inside, variables)), MOST_NAMED)
        label = kind_label(words, kind)
        lines.append(words.say("{name}: {text}", name=label, text=names) if names else label)
    return lines


def footnotes(scope: Scope, figures: Sequence[Caseload]) -> str:
    """For the figures on page one."""
    words, sentences = scope.words, []
    comparisons = [
        one for figure in figures for one in (figure.cases.on_last_month, figure.cases.on_last_year)
    ]
    if any(one.left_out and one.before >= 0 for one in comparisons):
        sentences.append(
            "† " + words.say("Like with like: only series with a count in both months are compared.")
        )
    if any(figure.cases.now.slack for figure in figures):
        sentences.append(
            words.say("These totals leave out small counts of {names}.", names=_masked_names(scope))
        )
    if any(figure.past.to_come[-2:].any() for figure in figures):
        sentences.append(words.say("Changes compare the counts expected once late reports are in."))
    if scope.counts.may_rise:
        sentences.append(words.say("Recent counts may still rise as late reports come in."))
    return words.paragraph([*sentences, missed_from_totals(scope), *_doubted(scope, 3)])


def missed_from_totals(scope: Scope) -> str:
    """Names the late series, without those that had no cases in their last year anyway."""
    counts = scope.counts
    late = [series for series in scope.named(counts.summed) if counts.late(series)]
    if missed := [series for series in late if counts.history(series).dropna().tail(12).any()]:
        return scope.words.say("Late, and not in these totals: {names}.", names=_late_names(scope, missed, 3))
    return ""


def _late_names(scope: Scope, series: list[Series], most: int) -> str:
    """A region is named alone if none of its series has reported."""
    counts = scope.counts
    reporting = {one.region for one in scope.named(counts.active) if not counts.late(one)}
    whole = {one.region for one in series if scope.several_regions} - reporting
    names = (scope.words.name(one.region) if one.region in whole else scope.label(one) for one in series)
    return scope.words.join(dict.fromkeys(names), most)


def _late(scope: Scope) -> Iterator[str]:
    words, last = scope.words, scope.counts.last_month
    late = scope.named(scope.snapshot.late)
    for month in sorted({last[series] for series in late}, reverse=True):
        names = _late_names(scope, [series for series in late if last[series] == month], MOST_NAMED)
        yield words.say("{names}: the latest count is for {month}.", names=names, month=words.month(month))
    if scope.snapshot.late:
        yield words.say("A missing count is left out of this month’s sums, and is never taken as zero.")
    if scope.counts.nowcasts or scope.counts.may_rise:
        yield words.say("Recent counts may still rise as late reports come in.")


def _retired(scope: Scope) -> Iterator[str]:
    retired = scope.named(scope.snapshot.retired)
    if silent := [one for one in retired if scope.counts.last_month[one] > scope.month - 24]:
        yield scope.words.say(
            "{names}: no count for a year or more.", names=_late_names(scope, silent, MOST_NAMED)
        )


def _revised(scope: Scope) -> Iterator[str]:
    words, rows = scope.words, scope.facts.revisions.astype({"earlier": float, "cases": float})
    if rows.empty:
        return
    yield words.count("{n} count has been revised.", "{n} counts have been revised.", len(rows))
    sizes = (rows["cases"].fillna(0) - rows["earlier"]).abs()
    for row in rows.loc[sizes.nlargest(4).index].itertuples():
        yield revised(scope, Revision(Series(row.region, row.disease), row.earlier, row.cases), row.month)


def revised(scope: Scope, revision: Revision, month: pd.Period) -> str:
    words, (series, before, after) = scope.words, revision
    return words.say(
        "{name}, {month}: was {before}, is now {now}.",
        name=scope.label(series),
        month=words.month(month),
        before=words.say("missing") if pd.isna(before) else scope.version_of_count(series, before),
        now=words.say("withdrawn") if pd.isna(after) else scope.version_of_count(series, after),
    )


def _flagged(scope: Scope, findings: Findings) -> Iterator[str]:
    words, snapshot = scope.words, scope.snapshot
    # A count that is on alert is told as one, and must not read as a fault of the data.
    if outliers := scope.named(
        s for s in snapshot.where(snapshot.outlier[:, -1]) if s not in findings.active
    ):
        yield words.say(
            "{names}: far out of line with earlier months, and used as reported.",
            names=scope.listed(outliers, MOST_NAMED),
        )
    yield from _doubted(scope, MOST_NAMED)


def _doubted(scope: Scope, most: int) -> Iterator[str]:
    words, snapshot = scope.words, scope.snapshot
    if zeros := scope.snapshot.not_reported:
        yield words.say(
            "{names}: zero after high counts, so perhaps not reported.", names=scope.listed(zeros, most)
        )
    if floors := scope.named(snapshot.incomplete):
        yield words.say(
            "{names}: incomplete, so the true count may be higher.", names=scope.listed(floors, most)
        )


def _estimated(scope: Scope) -> Iterator[str]:
    words = scope.words
    if estimated := scope.named(scope.snapshot.where(scope.snapshot.estimated[:, -1])):
        everything = len(estimated) == sum(not scope.counts.late(s) for s in scope.named(scope.counts.active))
        yield words.say(
            "{names}: made from weekly counts. A week that spans two months is shared out by days.",
            names=words.say("All counts") if everything else scope.listed(estimated, MOST_NAMED),
        )


def _stale(scope: Scope) -> Iterator[str]:
    words, facts = scope.words, scope.facts
    panel = scope.snapshot.panel
    stale: dict[pd.Period, list[str]] = {}
    for driver in panel.drivers:
        months = panel.months[np.isfinite(driver.values).any(axis=0)]
        if len(months) and months[-1] <= scope.month - driver.lag - STALE_AFTER_MONTHS:
            stale.setdefault(months[-1], []).append(variable_label(words, driver.name, driver.kind))
    for month, labels in sorted(stale.items(), reverse=True):
        names = words.join(dict.fromkeys(labels), MOST_NAMED)
        yield words.say("{names}: no values after {month}.", names=names, month=words.month(month))
    if facts.version and (failed := list(facts.sources.loc[facts.sources["failed"], "source"])):
        yield words.say(
            "{names}: could not be read this time, so nothing new from it is used.", names=words.join(failed)
        )


def _masked_names(scope: Scope) -> str:
    """Those with a masked count in the months that are drawn."""
    lowered = {
        series.disease
        for (series, _), withheld in scope.mask.withheld.items()
        if series in scope.snapshot.rows and withheld.slack[-MONTHS_DRAWN:].any()
    }
    sensitive = {series.disease for series in scope.mask.sensitive}.difference(scope.hierarchy.of("disease"))
    return scope.words.join(map(scope.disease, sorted(lowered & sensitive or lowered)), MOST_NAMED)


def _masked(scope: Scope) -> Iterator[str]:
    if scope.mask.groups and not scope.mask.groups.internal:
        yield scope.words.say(
            "Counts under 5 by age or sex are withheld, and those beside them are rounded down, as in 10+."
        )
    if names := _masked_names(scope):
        yield scope.words.say(
            "{names}: counts under 5, zero included, are withheld with their places and forecasts, so that "
            "no patient can be identified. A figure with + leaves some of them out, and may be too low.",
            names=names,
        )


def _totals(scope: Scope) -> Iterator[str]:
    words, counts, totals = scope.words, scope.counts, scope.hierarchy
    # That a province holds its districts goes without saying.
    levels = {
        name: noun(words, totals.places[name].level) for name in counts.regions if name in totals.of("region")
    }
    names = [
        *(name for name, level in levels.items() if level == noun(words, "")),
        *(n for n in counts.diseases if n in totals.of("disease")),
    ]
    if names and len(counts.summed) < len(counts.active):
        yield words.say(
            "{names}: the sum of other rows. Its cases are counted once in the totals.",
            names=words.join(map(words.name, names), MOST_NAMED),
        )


def _not_assessed(scope: Scope, findings: Findings) -> Iterator[str]:
    if reported := [series for series in scope.named(findings.not_assessed) if not scope.counts.late(series)]:
        yield scope.words.say(
            "{names}: could not be compared with a usual level, which is not the same as no alert.",
            names=scope.listed(scope.largest(reported), MOST_NAMED),
        )


def _not_forecast(scope: Scope) -> Iterator[str]:
    words, fits = scope.words, scope.facts.fits.dropna(subset="message")
    messages = dict(zip(zip(fits["region"], fits["disease"], strict=True), fits["message"], strict=True))
    reasons: dict[str, list[Series]] = {}
    for series in scope.counts.active:
        if series not in scope.coming and series not in scope.mask.not_forecast:
            reason = messages.get(series) or words.say("none has been made for this month")
            reasons.setdefault(reason, []).append(series)
    for reason, group in list(reasons.items())[:MOST_NAMED]:
        yield words.say(
            "{names}: {reason}.", names=scope.listed(group, MOST_NAMED), reason=reason.rstrip(".")
        )
