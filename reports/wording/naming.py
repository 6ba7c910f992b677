"""What one bulletin calls its diseases, places, counts and levels."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from forecasting.alerts.levels import Level
from forecasting.data.panel import Series
from reports.claims.counts import Count
from reports.claims.notes import Names
from reports.claims.story import Story
from reports.figures.caseload import UsualRange
from reports.figures.tally import Sum
from reports.rounding import Likely, figures_for, rounded
from reports.wording.language import UNKNOWN, Words
from reports.wording.levels import known_as, noun

FEW_NAMED = 3  # in a list on page one, before it says how many more


@dataclass(frozen=True)
class Naming:
    words: Words
    place: str  # that of the whole bulletin; empty if nothing names it
    tiers: Mapping[str, str]  # each region's level of place

    @property
    def several_regions(self) -> bool:
        return len(self.tiers) > 1

    def disease(self, name: str) -> str:
        printed = self.words.name(name)
        return self.words.opening(printed) if printed.split(" ")[0].islower() else printed

    def diseases(self, names: Iterable[str]) -> list[str]:
        return list(map(self.disease, names))

    def located(self, disease: str, where: str) -> str:
        if not self.several_regions:
            return self.disease(disease)
        return self.words.say("{disease} in {region}", disease=self.disease(disease), region=where)

    def label(self, series: Series) -> str:
        return self.located(series.disease, self.words.name(series.region))

    def title(self, members: Sequence[Series]) -> str:
        """Of one series, or of a disease in all its regions."""
        if len(members) == 1:
            return self.label(members[0])
        return self.located(members[0].disease, self.place or self.places(members))

    def subject(self, story: Story) -> str:
        if story.state and not story.state.overall:
            return self.listed(story.state.places, 1)
        return self.title(story.counts.members)

    def kind_of_place(self, series: Iterable[Series], n: int = 2) -> str:
        """`districts`, or `regions` if the series are of several levels."""
        first, *others = self.by_level(series)
        return noun(self.words, "" if others else self.tiers.get(first[0].region, ""), n)

    def by_level(self, series: Iterable[Series]) -> list[list[Series]]:
        """In groups whose places are called alike, the largest first."""
        groups: dict[str, list[Series]] = {}
        for one in series:
            tier = self.tiers.get(one.region, "")
            groups.setdefault(tier if tier in self.words.names else known_as(tier), []).append(one)
        return sorted(groups.values(), key=len, reverse=True)

    def places(self, series: Iterable[Series]) -> str:
        """How many places the series are of: `3 districts and 1 province`."""
        counts = ((len({one.region for one in group}), group) for group in self.by_level(series))
        return self.words.join(
            self.words.say("{n} {places}", n=self.words.number(n), places=self.kind_of_place(group, n))
            for n, group in counts
        )

    def regions(self, series: Sequence[Series], most: int = 2) -> str:
        """`North, South and 5 more districts`."""
        names, rest = [self.words.name(one.region) for one in series], series[most:]
        if len(rest) > 1:
            names[most:] = [self.words.say("{n} more {places}", n=len(rest), places=self.kind_of_place(rest))]
        return self.words.join(names)

    def few_or_counted(self, series: Sequence[Series]) -> str:
        """`North and South`, or `5 districts`."""
        return self.places(series) if len(series) > 2 else self.regions(series)

    def listed(self, series: Iterable[Series], most: int) -> str:
        """By disease: `Dengue in North and South; Mumps in 5 districts`."""
        groups: dict[str, list[Series]] = {}
        for one in series:
            groups.setdefault(one.disease, []).append(one)
        name = self.regions if len(groups) <= 2 else self.few_or_counted
        items = (self.located(disease, name(own)) for disease, own in groups.items())
        return self.words.apart(items, most) if self.several_regions else self.words.join(items, most)

    def names(self, names: Names, most: int) -> str:
        words = self.words
        if names.everything:
            return words.say("All counts")
        whole = words.join([*map(words.name, names.regions), *map(self.disease, names.diseases)], most)
        return words.apart(filter(None, [whole, self.listed(names.series, most)]), 2)

    def figure(self, count: Sum) -> str:
        return self.words.figure(count.value, count.slack)

    def marked(self, count: Sum) -> str:
        """With a star if it lacks some places or months."""
        return self.figure(count) + "*" * (not count.complete)

    def cases(self, count: Sum) -> str:
        return self.words.count("{n} case", "{n} cases", count.value + count.slack, n=self.figure(count))

    def deaths(self, count: Sum) -> str:
        return self.words.count("{n} death", "{n} deaths", count.value + count.slack, n=self.figure(count))

    def at_least(self, count: str, is_floor: bool) -> str:
        return self.words.say("at least {cases}", cases=count) if is_floor else count

    def cases_and_deaths(self, count: Count) -> str:
        told = self.at_least(self.cases(count.cases), count.is_floor)
        if count.deaths.value > 0:
            return self.words.say("{first} and {second}", first=told, second=self.deaths(count.deaths))
        return told

    def expected(self, count: Count) -> tuple[str, str]:
        """The count once late reports are in, and its likely range if that is known."""
        assert count.expected is not None
        values, now, figures = [count.expected, *(count.likely or ())], count.cases.value, 2
        if count.likely:
            figures = figures_for(Likely(count.expected, *count.likely))
        # Rounding must not take back half of what is still to come.
        while any(abs(rounded(one, figures) - one) > max(abs(one - now) / 2, 0.5) for one in values):
            figures += 1
        median, *ends = (self.words.about(one, figures) for one in values)
        return median, "–".join(ends) if len(set(ends)) > 1 else ""

    def latest(self, count: Count) -> str:
        """The cases, to be set beside a forecast or another month's."""
        if count.expected is not None:
            return self.words.say("about {cases}", cases=self.expected(count)[0])
        return self.at_least(self.figure(count.cases), count.is_floor)

    def usual(self, usual: UsualRange | None) -> str:
        return self.words.between(usual.low, usual.high) if usual else UNKNOWN

    def level(self, level: Level) -> str:
        say = self.words.say
        names = say("Normal"), say("Raised"), say("On alert"), say("Epidemic")
        return say("Not known") if level == Level.UNKNOWN else names[level]

    def reason(self, reason: str, *, probable: bool = False) -> str:
        say = self.words.say
        name = {
            "watch_list": say("Every case matters"),
            "first_cases": say("Reported for the first time"),
            "long_absent": say("Back after a long absence"),
            "above_usual": say("Above the usual range"),
            "rapid_rise": say("Far above recent months"),
            "threshold": say("Above the set threshold"),
            "deaths": say("More deaths than usual"),
            "widespread": say("On alert in many places"),
        }[reason]
        return say("{reason} (expected once reports are in)", reason=name) if probable else name
