"""Facts without anything from which a small count of a sensitive disease could be worked out."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from forecasting.alerts.late import ToldAlert
from forecasting.alerts.levels import Level
from forecasting.alerts.settings import SignalSettings
from forecasting.data.diseases import SMALLEST_SHOWN
from forecasting.data.panel import Series
from forecasting.data.snapshot import Snapshot
from reports.masking.declared import passed
from reports.masking.groups import MaskedGroups
from reports.masking.levels import highest_levels
from reports.masking.small_counts import (
    WithheldCounts,
    sensitive_series,
    without_small_counts,
)
from reports.rounding import rounded
from reports.settings import Sensitivity
from warehouse.results.editions import RANGES, Facts

# The simplest models repeat one of this many counts, and so would print it.
MONTHS_ECHOED = 12
# From here on, the two significant figures of a total's forecast are too coarse to show a small part,
# unless it only repeats counts: then the rounding tells on which side of a round number they lie.
LARGE_TOTAL = 100


class MaskedSignal(NamedTuple):
    series: Series  # never printed
    month: pd.Period
    column: str  # cases or deaths


@dataclass(frozen=True)
class Mask:
    """What has been taken out. It may cover more series than an audience sees."""

    withheld: WithheldCounts = field(default_factory=dict)
    sensitive: frozenset[Series] = frozenset()
    not_forecast: frozenset[Series] = frozenset()
    signals: tuple[MaskedSignal, ...] = ()
    groups: MaskedGroups | None = None

    def hides(self, snapshot: Snapshot, series: Series, month: pd.Period, column: str = "cases") -> bool:
        """Whether nothing is left of a count in the masked snapshot."""
        panel, withheld = snapshot.panel, self.withheld.get((series, column))
        if withheld is None or month < panel.months[0]:
            return False
        cell = snapshot.rows[series], month.ordinal - panel.months[0].ordinal
        left = panel.deaths[cell] if column == "deaths" else np.fmax(panel.cases[cell], panel.floors[cell])
        return bool(withheld.slack[cell[1]] and not left)


@dataclass(frozen=True)
class MaskedFacts(Facts):
    """The only facts that a bulletin is written from."""

    mask: Mask = field(default_factory=Mask)


def masked(facts: Facts, sensitivity: Sensitivity, *, internal: bool = False) -> MaskedFacts:
    """The snapshots must have the parts of their totals, also those that the readers do not see."""
    # A series that is wholly gone, as after a renaming, was not revised, and has no counts to mask by.
    facts = replace(facts, revisions=facts.revisions[among(facts.revisions, facts.snapshot.rows)])
    sensitive, backlog = sensitive_series(facts.snapshot, sensitivity), facts.backlog
    snapshot, withheld = without_small_counts(facts.snapshot, sensitive)
    mask = Mask(withheld, frozenset(sensitive))
    as_printed = partial(_as_printed, sensitivity, facts.signal_settings)
    then, announced = as_printed(backlog.then, backlog.announced or {})
    corrected, corrected_alerts = as_printed(backlog.corrected, backlog.corrected_alerts)
    earlier = {one: MaskedSignal(one.series, one.month, _column(one.reason)) for one in backlog.late}
    earlier = {one: signal for one, signal in earlier.items() if mask.hides(snapshot, *signal)}
    forecasts, not_forecast = _forecasts(facts, snapshot, mask)
    alerts, current = _alerts(facts, snapshot, mask)
    guarded = {series for series, _ in withheld}
    hidden = {one for one in guarded if mask.hides(snapshot, one, snapshot.month)}
    late = tuple(one for one in backlog.late if one not in earlier)
    foreseen = {series: months for series, months in backlog.foreseen.items() if series not in guarded}
    groups = MaskedGroups(facts.groups, facts.snapshot, withheld, internal) if len(facts.groups) else None
    facts = passed(
        facts,
        groups=facts.groups[:0],
        snapshot=snapshot,
        alerts=alerts.assign(chance_next=alerts["chance_next"].mask(among(alerts, not_forecast | hidden))),
        falls=facts.falls[~among(facts.falls, hidden)],
        forecasts=forecasts,
        thresholds=facts.thresholds[~among(facts.thresholds, not_forecast)],
        contributions=facts.contributions[~among(facts.contributions, not_forecast)],
        nowcasts=_nowcasts(facts.nowcasts, mask),
        # A week's count can be small where its month's is not, and a total's would give it away.
        weeks=facts.weeks[~among(facts.weeks, guarded)],
        revisions=_revisions(facts.revisions, mask),
        backlog=passed(
            backlog,
            late=late,
            announced=backlog.announced and announced,
            then=then,
            foreseen=foreseen,
            corrected=corrected,
            corrected_alerts=corrected_alerts,
        ),
    )
    mask = replace(mask, not_forecast=not_forecast, groups=groups, signals=(*current, *earlier.values()))
    return MaskedFacts(**vars(facts), mask=mask)


def _as_printed(
    sensitivity: Sensitivity,
    settings: SignalSettings,
    true: Snapshot | None,
    alerts: Mapping[Series, ToldAlert],
) -> tuple[Snapshot | None, Mapping[Series, ToldAlert]]:
    """An earlier bulletin's counts and alerts, so that this one cannot name what that one masked."""
    if not true:
        return None, alerts
    shown, withheld = without_small_counts(true, sensitive_series(true, sensitivity))
    of_alerts = {key: one for key, one in withheld.items() if key[0] in alerts}
    mask, highest, printed = Mask(withheld), highest_levels(true, shown, of_alerts, settings), {}
    for series in alerts.keys() & true.last_month.keys():
        (level, reason), month = alerts[series], true.last_month[series]
        if series in highest and reason != "widespread":
            level = min(level, Level(highest[series][-1]))
        if not any(mask.hides(shown, series, month, one) for one in (_column(reason), "cases")):
            printed[series] = ToldAlert(level, reason)
    return shown, printed


def _alerts(facts: Facts, snapshot: Snapshot, mask: Mask) -> tuple[pd.DataFrame, list[MaskedSignal]]:
    """The alerts of masked counts leave their series. So does the word that an earlier month had one.

    An alert that a total has only with its masked counts leaves it likewise.
    """
    highest = highest_levels(facts.snapshot, snapshot, mask.withheld, facts.signal_settings)
    rows, taken, month = facts.alerts.to_dict("records"), [], snapshot.month
    nothing = {"reason": None, "episode": None, "note": None, "rank": np.nan, "probable": False}
    for row in rows:
        series, column = Series(row["region"], row["disease"]), _column(row["reason"])
        if (series, "cases") not in mask.withheld:
            continue
        earlier = enumerate(row["levels"], start=1 - len(row["levels"]))
        row["levels"] = [
            Level.UNKNOWN if mask.hides(snapshot, series, month + at) else one for at, one in earlier
        ]
        rests_on_masked = False
        if series in highest and row["reason"] != "widespread":
            most = np.append(np.full(len(row["levels"]), Level.EPIDEMIC), highest[series])
            row["levels"] = np.minimum(row["levels"], most[-len(row["levels"]) :]).tolist()
            rests_on_masked = Level.of(row["level"]) > most[-1]
        if rests_on_masked and most[-1] == Level.ALERT:
            row["level"] = Level.ALERT.label
        elif rests_on_masked or any(mask.hides(snapshot, series, month, one) for one in (column, "cases")):
            if Level.of(row["level"]) >= Level.ALERT and row["episode"] != "known":
                taken.append(MaskedSignal(series, month, column))
            # Beside masked deaths, it keeps the level that its cases give it.
            row |= nothing | {
                "level": Level(row["levels"][-1]).label,
                "high_year": False,
                "threshold": np.nan,
            }
        elif mask.hides(snapshot, series, month - 1, column) and row["episode"] != "known":
            row["episode"] = "new" if Level.of(row["level"]) >= Level.ALERT else None
    return pd.DataFrame(rows, columns=facts.alerts.columns), taken


def _forecasts(facts: Facts, snapshot: Snapshot, mask: Mask) -> tuple[pd.DataFrame, frozenset[Series]]:
    """Without those made soon after a masked count; and the series that this leaves with none."""
    rows, panel = facts.forecasts, snapshot.panel
    counts, true_counts = panel.counts, facts.snapshot.panel.counts
    dropped, coarse, not_forecast = np.zeros(len(rows), bool), set(), set()
    positions = rows.groupby(["region", "disease"]).indices
    for (series, column), withheld in mask.withheld.items():
        if column != "cases" or not withheld.slack[-3 * MONTHS_ECHOED :].any():
            continue
        coarse.add(series)
        own, row = positions.get(series, []), snapshot.rows[series]
        medians = rows.iloc[own].loc[lambda mine: mine["origin"] == snapshot.month, "median"]
        repeats = medians.round().isin(true_counts[row, -MONTHS_ECHOED:]).all()
        telling = panel.months.asi8[(withheld.slack > 0) & ((counts[row] < LARGE_TOTAL) | repeats)]
        if not len(telling):
            continue
        if telling[-1] > snapshot.last_month[series].ordinal - MONTHS_ECHOED:
            not_forecast.add(series)
            dropped[own] = True
        else:
            dropped[own] = rows["origin"].array.asi8[own] < telling[-1] + MONTHS_ECHOED
    rows = rows.copy()
    blurred = among(rows, coarse) & ~dropped
    rows.loc[blurred, RANGES] = rows.loc[blurred, RANGES].map(rounded)
    return rows[~dropped], frozenset(not_forecast)


def _nowcasts(rows: pd.DataFrame, mask: Mask) -> pd.DataFrame:
    """After a masked count, nothing is left of them but the word that counts may rise."""
    touched = {
        s
        for (s, column), one in mask.withheld.items()
        if column == "cases" and one.slack[-MONTHS_ECHOED:].any()
    }
    if not (hidden := among(rows, touched)).any():
        return rows
    bare = rows.loc[
        hidden & rows["basis"].isin(["delay", "may_rise"]), ["region", "disease"]
    ].drop_duplicates()
    return pd.concat([rows[~hidden], bare.assign(horizon=0, basis="may_rise")], ignore_index=True)


def _revisions(rows: pd.DataFrame, mask: Mask) -> pd.DataFrame:
    """Small counts become zero. A total's revision would give away that of its masked part."""
    counts = rows[["earlier", "cases"]].astype(float)
    small = counts.lt(SMALLEST_SHOWN) & among(rows, mask.sensitive)[:, None]
    totals = {series for (series, _), one in mask.withheld.items() if one.is_total}
    kept = ~among(rows, totals) & (counts.notna() & ~small).any(axis=1)
    return rows.assign(**counts.mask(small, 0))[kept]


def among(rows: pd.DataFrame, series: Collection[Series]) -> np.ndarray:
    if rows.empty or not series:
        return np.zeros(len(rows), bool)
    return np.array([one in series for one in zip(rows["region"], rows["disease"], strict=True)], bool)


def _column(reason: str) -> str:
    return "deaths" if reason == "deaths" else "cases"
