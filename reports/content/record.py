"""How the forecasts for the last twelve months did, against the counts that this edition knows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from forecasting.data.panel import Series
from reports.content.expected import latest_count
from reports.content.scope import MONTHS_AHEAD, Scope
from reports.language import Words
from reports.masking.audience import rows_of

MONTHS_CHECKED = 12
FEWEST_FOR_A_VERDICT = 6
FEWEST_CASES_FOR_PERCENT = 20
# Misses lean to one side if they are a fifth of the counts, three times those on the other side, and
# this unlikely where one in ten is the aim.
LEANING_SHARE, LEANING_RATIO, LEANING_CHANCE = 0.2, 3, 0.02


def origins_checked(month: pd.Period) -> list[pd.Period]:
    """Those whose forecasts a bulletin prints or checks."""
    return [month - back for back in range(MONTHS_CHECKED + MONTHS_AHEAD)]


class Hits(NamedTuple):
    """Counts by where they fell against the likely range."""

    above: int
    inside: int
    below: int

    @classmethod
    def of(cls, rows: pd.DataFrame) -> "Hits":
        places = rows["place"].tolist()
        return cls(*map(places.count, cls._fields))

    @property
    def lean(self) -> int:
        """1 if many were above it, -1 if many were below, else 0."""
        most, fewest = max(self.above, self.below), min(self.above, self.below)
        many = most >= max(LEANING_SHARE * sum(self), LEANING_RATIO * fewest, 3)
        if many and special.bdtrc(most - 1, sum(self), 0.1) < LEANING_CHANCE:
            return 1 if self.above > self.below else -1
        return 0


@dataclass(frozen=True)
class Record:
    marks: list[str]  # each month's place, one month ahead
    text: str


class TrackRecord:
    def __init__(self, scope: Scope) -> None:
        self.scope, past = scope, _past_forecasts(scope)
        rising = pd.MultiIndex.from_frame(past[["region", "disease"]]).isin(scope.counts.may_rise)
        self.past = past[past["settled"]]
        # The latest miss is a warning and no score, so it need not wait. But a count that may yet rise by
        # an unknown amount can only be known to be too high.
        latest = past[
            (past["month"] == scope.month) & (past["horizon"] == 1) & ~(rising & (past["place"] == "below"))
        ]
        self.latest = {Series(row.region, row.disease): row for row in latest.itertuples()}
        near = past[past["horizon"] == 1]
        # A count of zero that was forecast as zero would flatter the record.
        plain = pd.MultiIndex.from_frame(near[["region", "disease"]]).isin(scope.summed)
        telling = near[plain & ((near["cases"] > 0) | (near["upper80"] > 0))]
        self._telling, current = telling[telling["settled"]], telling["month"] == scope.month
        self.last_month, self.last_year = (
            Hits.of(telling[current & telling["settled"]]),
            Hits.of(self._telling),
        )
        warning = telling[current & telling.index.isin(past.index[~rising])]
        self.by_disease = {disease: Hits.of(rows) for disease, rows in warning.groupby("disease")}

    def of(self, members: Sequence[Series]) -> Record:
        words = self.scope.words
        if len(members) > 1:
            hits = Hits.of(self._telling[self._telling["disease"] == members[0].disease])
            scored = [words.say("Each region’s forecast is checked by itself."), over_the_year(words, hits)]
            return Record([], words.paragraph(scored))
        own = rows_of(self.past, members[0])
        near = own[own["horizon"] == 1]
        return Record(list(near["place"]), words.paragraph(self._sentences(members[0], near, own)))

    def _sentences(self, series: Series, near: pd.DataFrame, own: pd.DataFrame) -> Iterator[str]:
        words, far, latest = self.scope.words, own[own["horizon"] == 3], self.latest.get(series)
        if latest and not self.scope.counts.slack(series).iloc[-1]:
            yield words.say(
                "The forecast for {month} was {median} (likely {range}), and the count is {cases}.",
                month=words.month_name(latest.month),
                cases=latest_count(self.scope, self.scope.caseload([series])),
                **words.forecast(latest, latest.cases)._asdict(),
            )
        if len(near) < FEWEST_FOR_A_VERDICT:
            yield words.say("Too few forecasts have been checked to say how far to trust this one.")
            return
        yield words.say(
            "One month ahead, {inside} of the last {n} counts fell in the likely range.",
            inside=Hits.of(near).inside,
            n=len(near),
        )
        if not latest or latest.place == "inside":  # after a miss, quiet months are no guide
            yield from (_typical_miss(words, near), _against_last_year(words, near))
        if len(far) >= FEWEST_FOR_A_VERDICT:
            yield words.say(
                "Three months ahead, {inside} of {n} counts fell in the range.",
                inside=Hits.of(far).inside,
                n=len(far),
            )


def over_the_year(words: Words, hits: Hits) -> str:
    if sum(hits) < FEWEST_FOR_A_VERDICT:
        return words.say("Too few forecasts have been checked to say how far to trust this one.")
    return words.say(
        "Over the past year, {share} of counts fell in the likely range; the aim is 80%.",
        share=words.percent(hits.inside / sum(hits)),
    )


def _past_forecasts(scope: Scope) -> pd.DataFrame:
    """Forecasts with their `cases`, whether `settled`, the `last_year`'s, and a `place` in the 80% range."""
    keys, panel = ["region", "disease", "month"], scope.snapshot.panel
    cases = np.where(np.isnan(panel.cases), np.nan, scope.counts.expected[:, -len(panel.months) :])
    wide = pd.DataFrame(cases, pd.MultiIndex.from_tuples(panel.series), panel.months)
    counts = wide.iloc[:, -2 * MONTHS_CHECKED :].stack().dropna().rename_axis(keys).reset_index(name="cases")
    year_on = counts.assign(month=counts["month"] + 12).rename(columns={"cases": "last_year"})
    cells = (
        wide.index.get_indexer(pd.MultiIndex.from_frame(counts[keys[:2]])),
        panel.months.get_indexer(counts["month"]),
    )
    counts["settled"] = ~panel.unsettled[cells]
    past = scope.facts.forecasts[scope.facts.forecasts["month"] > scope.month - MONTHS_CHECKED]
    past = past.merge(counts, on=keys).merge(year_on, on=keys, how="left")
    outside = [past["cases"] > past["upper80"], past["cases"] < past["lower80"]]
    return past.assign(place=np.select(outside, ["above", "below"], "inside"))


def _typical_miss(words: Words, near: pd.DataFrame) -> str:
    miss = (near["cases"] - near["median"]).abs()
    if near["cases"].median() >= FEWEST_CASES_FOR_PERCENT:
        share = (miss / near["cases"].clip(lower=1)).median()
        return words.say("The typical miss was {size}.", size=words.percent(share))
    return words.count("The typical miss was {n} case.", "The typical miss was {n} cases.", miss.median())


def _against_last_year(words: Words, near: pd.DataFrame) -> str:
    both = near.dropna(subset="last_year")
    own, simple = ((both["cases"] - both[column]).abs().sum() for column in ("median", "last_year"))
    if len(both) < FEWEST_FOR_A_VERDICT or own == simple == 0:
        return ""
    if own < 0.9 * simple:
        return words.say("That beats repeating last year’s counts.")
    if own > 1.1 * simple:
        return words.say("Repeating last year’s counts would have done better.")
    return words.say("Repeating last year’s counts would have done as well.")
