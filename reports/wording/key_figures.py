"""The figures that stand beside a story."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from forecasting.alerts.levels import FEWEST_EXTRA
from reports.claims.counts import Count, Counts
from reports.claims.outlook import Outlook
from reports.figures.weeks import LatestWeeks
from reports.wording.language import Words
from reports.wording.naming import Naming

FEWEST_FOR_A_CHANGE = 20  # a percentage of fewer cases says little


class Figure(NamedTuple):
    label: str
    value: str
    detail: str = ""


def figures(naming: Naming, counts: Counts, outlook: Outlook | None = None) -> Iterator[Figure]:
    """Those that are known."""
    words, now, year = naming.words, counts.now, counts.on_last_year
    yield _month(naming, now)._replace(
        label=words.say("Cases, {month}", month=words.month(now.month, "yMMM"))
    )
    if np.isfinite(counts.rate):
        yield Figure(words.say("Per 100,000"), words.rate(counts.rate))
    if counts.usual:
        yield Figure(words.say("Usual range"), naming.usual(counts.usual))
    if counts.last_month.cases.value >= 0:
        yield _month(naming, counts.last_month)
    if counts.last_year.value >= 0:
        telling = year.before >= FEWEST_FOR_A_CHANGE and not counts.may_rise
        change = _since(words, year.change) + "†" * bool(year.left_out) if telling else ""
        yield Figure(
            words.opening(words.month(now.month - 12, "yMMM")), naming.marked(counts.last_year), change
        )
    if now.month.month > 1 and counts.year_to_date.value >= 0:
        before = words.say("last year by now {cases}", cases=naming.marked(counts.last_year_to_date))
        yield Figure(
            words.say("Year to date"),
            naming.marked(counts.year_to_date),
            before if counts.last_year_to_date.value >= 0 and counts.last_year_to_date.nearly_exact else "",
        )
    if outlook and outlook.forecast.upper80 >= FEWEST_EXTRA:
        printed, month = words.forecast(outlook.forecast), words.month(outlook.forecast.month, "MMM")
        yield Figure(
            words.say("Forecast, {month}", month=month),
            printed.median,
            words.say("likely {range}", range=printed.range),
        )


def in_a_line(words: Words, all_figures: Iterable[Figure]) -> str:
    """For the mail, which has no table."""
    values = {
        one.label: words.aside(one.value, one.detail) if one.detail else one.value for one in all_figures
    }
    return " · ".join(words.labelled(*one) for one in values.items())


def latest_weeks(words: Words, weeks: LatestWeeks) -> str:
    told = words.say("Each week is dated by its last day.")
    if not weeks.told:
        return told
    counts, day = (
        words.join(map(words.number, weeks.cases[weeks.told])),
        words.short_day(weeks.ends[weeks.told][-1]),
    )
    return words.paragraph(
        [told, words.say("The last three whole weeks, to {day}, had {counts} cases.", day=day, counts=counts)]
    )


def _month(naming: Naming, count: Count) -> Figure:
    words, details = naming.words, []
    if count.expected is not None:
        median, likely = naming.expected(count)
        expected = words.say("about {cases} expected", cases=median)
        details.append(words.aside(expected, likely) if likely else expected)
    if count.deaths.value > 0:
        details.append(naming.deaths(count.deaths))
    return Figure(
        words.opening(words.month(count.month, "yMMM")), naming.marked(count.cases), words.apart(details, 2)
    )


def _since(words: Words, change: float) -> str:
    if change >= 1:
        return words.say("now {times} times that", times=words.times(1 + change))
    if not round(100 * change):
        return words.say("now the same")
    size = words.percent(change)
    return (
        words.say("now {size} more", size=size) if change >= 0 else words.say("now {size} fewer", size=size)
    )
