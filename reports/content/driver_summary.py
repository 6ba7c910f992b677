"""For each disease, what each kind of data does to next month's forecasts across its regions."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from forecasting.data.panel import Series
from reports.content.driver_effects import DriverEffects
from reports.content.driver_names import kind_label
from reports.content.explanation import FEWEST_CASES, SMALLEST_NAMED, explain
from reports.content.scope import Scope

KINDS = "weather", "pollutant", "economy", "search", "other"


@dataclass(frozen=True)
class SummaryRow:
    kind: str
    driver: str
    effect: str  # on the regions together
    regions: str  # the range of its effects in single regions
    evidence: str  # for the whole kind, in its first row


def driver_summaries(
    scope: Scope, effects: DriverEffects, diseases: list[str]
) -> dict[str, list[SummaryRow]]:
    """By the disease's printed name, in the order given. A disease without drivers has none."""
    medians = {
        series: coming[0].median
        for series, coming in scope.coming.items()
        if series in scope.counts.across_regions.get(series.disease, ()) and coming[0].median >= FEWEST_CASES
    }
    rows = effects.outside(scope.facts.contributions.query("horizon == 1"))
    rows = rows.assign(median=[medians.get(key) for key in map(Series, rows["region"], rows["disease"])])
    groups = dict(list(rows.dropna(subset="median").groupby("disease")))
    return {
        scope.disease(one): _summary(scope, effects, one, groups[one]) for one in diseases if one in groups
    }


def _summary(scope: Scope, effects: DriverEffects, disease: str, rows: pd.DataFrame) -> list[SummaryRow]:
    words, medians = scope.words, rows.groupby("region")["median"].first().astype(float)
    members = [Series(region, disease) for region in medians.index]
    of_sum = (
        effects.outside(effects.contributions(members, {1: medians.sum()}))
        .groupby("label")["contribution"]
        .sum()
    )
    summary = _own_counts(scope, effects, disease)
    for kind in (kind for kind in KINDS if (rows["kind"] == kind).any()):
        wide = rows[rows["kind"] == kind].pivot_table("contribution", "region", "label", "sum")
        wide = wide.reindex(medians.index).fillna(0)
        largest = wide.abs().max().sort_values(ascending=False)
        lines = [
            (label, words.signed(np.expm1(of_sum[label])), _between(scope, np.expm1(wide[label])))
            for label in largest.index[largest >= SMALLEST_NAMED]
        ]
        if slight := list(largest.index[largest < SMALLEST_NAMED]):
            lines.append((words.join(slight, 3), f"<{words.percent(0.01)}", ""))
        evidence = _evidence(scope, *effects.proof(disease, kind))
        summary += (
            SummaryRow(kind_label(words, kind), *line, "" if place else evidence)
            for place, line in enumerate(lines)
        )
    return summary


def _own_counts(scope: Scope, effects: DriverEffects, disease: str) -> list[SummaryRow]:
    """What the counts alone make of next month, as the disease's panel has it."""
    words, together = scope.words, explain(scope, effects, scope.counts.across_regions[disease])
    if not together or not together.over_usual:
        return []
    label = words.say("This year’s level, against a usual {month}", month=words.month_name(scope.month + 1))
    (_, level), *others = together.over_usual
    return [
        SummaryRow(kind_label(words, "cases"), name, words.signed(share), "", "")
        for name, share in [(label, level), *others]
    ]


def _between(scope: Scope, shares: pd.Series) -> str:
    words = scope.words
    if len(shares) < 2:
        return ""
    return words.say("{low} to {high}", low=words.signed(shares.min()), high=words.signed(shares.max()))


def _evidence(scope: Scope, verdict: str, improvement: float) -> str:
    words = scope.words
    return {
        "helped": words.say("Improved past forecasts by {size}", size=words.percent(improvement)),
        "not_shown": words.say("Not yet shown to help"),
        "worse": words.say("Made past forecasts worse"),
        "untested": words.say("Not tested yet"),
    }[verdict]
