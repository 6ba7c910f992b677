"""A forecast as steps in cases from a level that the reader knows, and its drivers in sentences."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from forecasting.data.panel import Series
from reports.content.driver_effects import DriverEffects, DriverValue
from reports.content.driver_names import kind_label
from reports.content.scope import Scope
from reports.language import Words, figures_for, rounded

# On the log scale, so about 1% and 2%. Less than the first does not show in two significant figures.
SMALLEST_NAMED, SMALLEST_TOLD = 0.01, 0.02
FEWEST_CASES = 5  # percentages of fewer say nothing
UNEXPLAINED = "baseline", "other_models", "adjustment"
SYMBOLS = {"C": "°C", "degC": "°C", "ug/m3": "µg/m³"}


@dataclass(frozen=True)
class Explanation:
    """`start` and the steps add up to `forecast`, which is next month's as printed."""

    start_label: str
    start: int
    steps: list[tuple[str, int]]
    forecast: int
    text: str
    # The steps that the counts alone make from a usual month, as shares of it, with this year's level first.
    over_usual: list[tuple[str, float]]


def explain(scope: Scope, effects: DriverEffects, members: Sequence[Series]) -> Explanation | None:
    words, coming = scope.words, scope.forecast(members)
    soon = {row.month.ordinal - scope.month.ordinal: row.median for row in coming}
    parts = effects.contributions(members, soon)
    printed = parts["horizon"].map(soon) >= FEWEST_CASES
    if parts.loc[printed, "driver"].isin(UNEXPLAINED).all():  # as when no member has an explainer
        return None
    outside = effects.outside(parts[printed])
    by_label = outside.groupby(["label", "horizon"])["contribution"].sum()
    own = parts[parts["horizon"] == 1].set_index("driver")["contribution"]
    named = {label: own[part] for part, label in _other_parts(words).items() if part in own}
    named |= {label: effect for (label, horizon), effect in by_label.items() if horizon == 1}
    steps = in_cases(
        {label: effect for label, effect in named.items() if abs(effect) >= SMALLEST_NAMED}, soon[1]
    )
    start_label, start, rest_label = _start(scope, members)
    forecast = rounded(soon[1], figures_for(coming[0]))
    rest = forecast - start - sum(steps.values())
    others = _other_parts(words).values()
    of_counts = [(rest_label, rest), *((label, steps[label]) for label in others if steps.get(label))]
    from_usual = start and scope.caseload(members).usual(1)
    over_usual = [(label, step / start) for label, step in of_counts] if from_usual else []
    shown = [step for step in ({rest_label: rest} | steps).items() if step[1]]
    text = words.paragraph(_stories(scope, effects, members, outside, by_label))
    return Explanation(start_label, start, shown, forecast, text, over_usual)


def in_cases(effects: Mapping[str, float], median: float) -> dict[str, int]:
    """Effects on the log scale, as shares of the cases that they add together; the largest first."""
    together = sum(effects.values())
    per_unit = (1 + median) * (-np.expm1(-together) / together if together else 1)
    ordered = sorted(effects.items(), key=lambda item: -abs(item[1]))
    return {label: int(np.sign(effect)) * rounded(abs(effect) * per_unit) for label, effect in ordered}


def _other_parts(words: Words) -> dict[str, str]:
    return {
        "other_regions": words.say("Cases in other regions"),
        "nowcast": words.say("Reports still to come"),
        "days_seen": words.say("The latest weeks"),
    }


def _start(scope: Scope, members: Sequence[Series]) -> tuple[str, int, str]:
    """The level's name, the level, and the name of the step that the series' own counts make from it."""
    words, caseload = scope.words, scope.caseload(members)
    if usual := caseload.usual(1):
        label = words.say("A usual {month}", month=words.month_name(scope.month + 1))
        return label, round(usual.middle), words.say("This year’s level")
    history = pd.Series(caseload.past.sums, scope.counts.months).dropna()
    label = words.say("Cases in {month}", month=words.month_name(history.index[-1]))
    return label, round(history.iloc[-1]), words.say("Season and trend")


def _stories(
    scope: Scope,
    effects: DriverEffects,
    members: Sequence[Series],
    outside: pd.DataFrame,
    by_label: pd.Series,
) -> Iterator[str]:
    """Each driver's effect on the printed month that it moves most."""
    words, told, slight = scope.words, dict[str, tuple[int, float]](), []
    for (label, horizon), effect in sorted(by_label.items(), key=lambda item: -abs(item[1])):
        if abs(effect) >= SMALLEST_TOLD:
            told.setdefault(label, (horizon, effect))
        elif abs(effect) >= SMALLEST_NAMED:
            slight.append(label)
    for label, (horizon, effect) in told.items():
        own = outside[(outside["label"] == label) & (outside["horizon"] == horizon)]
        cause = effects.value(
            members, own.loc[(own["contribution"] * effect).idxmax(), "driver"], horizon, effect
        )
        yield _story(words, label, cause, words.month_name(scope.month + horizon), effect)
    if slight := [label for label in dict.fromkeys(slight) if label not in told]:
        yield words.say(
            "Moving these forecasts by under 2% each: {names}.", names=words.join(map(words.inside, slight))
        )
    if told or slight:
        kinds = outside.loc[outside["label"].isin([*told, *slight]), "kind"].unique()
        yield from _evidence(words, effects, members[0].disease, list(kinds))
    elif len(outside):
        yield words.say("No outside data moves these forecasts by as much as 1%.")


def _story(words: Words, label: str, cause: DriverValue | None, month: str, effect: float) -> str:
    size = words.percent(np.expm1(effect))
    if effect > 0:
        moves = words.say("raises the forecast for {month} by about {size}", month=month, size=size)
    else:
        moves = words.say("lowers the forecast for {month} by about {size}", month=month, size=size)
    if not cause:
        return words.say("{driver}: {effect}.", driver=label, effect=moves)
    decimals = 0 if abs(cause.usual) >= 100 else 1 if abs(cause.usual) >= 1 else 2
    unit = SYMBOLS.get(cause.unit, cause.unit)
    now, usual = (f"{words.number(one, decimals)} {unit}".strip() for one in (cause.value, cause.usual))
    first, last = map(words.month_name, (cause.first_month, cause.last_month))
    return words.say(
        "{driver}: {value} in {month}, against a usual {usual}; this {effect}.",
        driver=label,
        value=now,
        month=last
        if first == last
        else words.say("the average month from {first} to {last}", first=first, last=last),
        usual=usual,
        effect=moves,
    )


def _evidence(words: Words, effects: DriverEffects, disease: str, kinds: list[str]) -> Iterator[str]:
    proofs = {words.inside(kind_label(words, kind)): effects.proof(disease, kind) for kind in kinds}
    sentences = {
        "helped": words.say("Shown to improve this disease’s forecasts here: {names}.", names="{}"),
        "not_shown": words.say(
            "Not yet shown to improve this disease’s forecasts here: {names}.", names="{}"
        ),
        "worse": words.say("Has made this disease’s past forecasts worse: {names}.", names="{}"),
        "untested": words.say("Too few past forecasts to test: {names}.", names="{}"),
    }
    for verdict, sentence in sentences.items():
        names = [
            words.say("{name} (by {size})", name=name, size=words.percent(proof.improvement))
            if verdict == "helped"
            else name
            for name, proof in proofs.items()
            if proof.verdict == verdict
        ]
        if names:
            yield sentence.format(words.join(names))
