"""The rows of a bulletin's CSV and workbook: every series' counts and next three forecasts, unrounded."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from forecasting.data.names import as_text
from forecasting.data.panel import Series
from reports.claims.bulletin import Claims
from reports.claims.events import Standing
from reports.claims.findings import Findings
from reports.figures.scope import MONTHS_AHEAD, RANGE_COLUMNS, Scope
from reports.figures.track_record import TrackRecord
from reports.wording.naming import Naming
from warehouse.results.editions import RANGES

Cells = dict[str, object]
COLUMNS = [
    "region",
    "disease",
    "month",
    "type",
    "summed",
    "cases",
    "deaths",
    "signal",
    *RANGES,
    "threshold",
    "chance",
    "status",
    "rank",
    "reason",
    "usual_low",
    "usual_high",
    "span",
    "last_month",
    "year_before",
    "level",
    "chance_next",
    "rate",
    "caution",
]


def bulletin_rows(
    scope: Scope, track: TrackRecord, findings: Findings, claims: Claims, naming: Naming
) -> pd.DataFrame:
    """Seasons are given for each disease, and for the places that have a plan in the PDF."""
    subjects = [
        *map(tuple, scope.counts.across_regions.values()),
        *(one.members for own in claims.plans for one in own),
    ]
    rows = [
        *_series(scope, findings, track, naming),
        *_wholes(scope, claims.wholes),
        *_masked_counts(scope),
        *_other_signals(scope, findings, naming),
        *(
            row
            for members in dict.fromkeys(tuple(sorted(one)) for one in subjects)
            for row in _sums(scope, track, members)
        ),
    ]
    decimals = {"threshold": 1, "chance": 2, "chance_next": 2, "rate": 3}
    return pd.DataFrame(rows, columns=COLUMNS).round(decimals)


def as_csv(rows: pd.DataFrame, *, simulated: bool) -> bytes:
    table = rows.copy()
    for role in "region", "disease":
        table[role] = table[role].map(as_text, na_action="ignore")
    if simulated:
        table["simulated"] = True
    # The byte-order mark makes Excel read the names as UTF-8.
    return table.to_csv(index=False, float_format="%.12g").encode("utf-8-sig")


def _series(scope: Scope, findings: Findings, track: TrackRecord, naming: Naming) -> Iterator[Cells]:
    counts, ranks = scope.counts, {series: rank for rank, series in enumerate(findings.active, start=1)}
    statuses = dict.fromkeys(findings.not_assessed, "not_assessed") | dict.fromkeys(findings.ended, "ended")
    statuses |= {
        series: "new" if one.status == "new" else "ongoing" for series, one in findings.active.items()
    }
    not_reported = dict.fromkeys(scope.snapshot.not_reported, "not_reported")
    doubted = dict.fromkeys(scope.snapshot.incomplete, "incomplete") | not_reported
    for series in scope.named(counts.active):
        names = series._asdict() | {"summed": series in scope.summed}
        status = doubted.get(series, "masked" if counts.slack(series).iloc[-1] else "reported")
        finding, usual = findings.active.get(series), scope.caseload([series]).usual()
        yield names | {
            "month": scope.month,
            "type": "late" if counts.late(series) else "observed",
            "cases": 0 if series in not_reported else counts.latest(series),
            "status": None if counts.late(series) else status,
            "deaths": counts.history(series, "deaths").iloc[-1],
            "signal": statuses.get(series, "none"),
            "rank": ranks.get(series),
            **{name: getattr(scope.alerts.get(series), name, None) for name in ("level", "chance_next")},
            "reason": naming.reason(finding.reason, probable=finding.probable) if finding else None,
            "usual_low": usual and usual.low,
            "usual_high": usual and usual.high,
            "rate": counts.rate([series]),
        }
        if nowcast := counts.nowcasts.get(series):
            yield nowcast._asdict() | names | {"type": "nowcast", "summed": False}
        coming, caution = scope.coming.get(series, [])[:MONTHS_AHEAD], _caution(track, [series])
        yield from (row._asdict() | names | {"type": "forecast", "caution": caution} for row in coming)


def _wholes(scope: Scope, wholes: Mapping[str, Standing]) -> Iterator[Cells]:
    """Each disease in all the audience's regions, unless a series has just that."""
    for disease, standing in wholes.items():
        whole = scope.whole(disease)
        if len(whole.members) > 1 and whole.now > 0 and not scope.total_of(whole):
            cases, deaths, usual = whole.cases.now, whole.deaths.now, whole.usual()
            yield {
                "disease": disease,
                "month": scope.month,
                "type": "observed_sum",
                "summed": False,
                "cases": cases.value,
                "deaths": None if deaths.slack else deaths.value,
                "status": "masked" if cases.slack else "reported" if cases.complete else "incomplete",
                "usual_low": usual and usual.low,
                "usual_high": usual and usual.high,
                "level": standing.level.label,
                "rate": scope.counts.rate(whole.members),
            }


def _masked_counts(scope: Scope) -> Iterator[Cells]:
    """For each disease, what the PDF's sums hold beyond the rows of its regions."""
    counts = scope.counts
    for disease in sorted({series.disease for series in scope.mask.sensitive}):
        group = [series for series in counts.summed if series.disease == disease]
        sums = {column: counts.in_month(group, scope.month, column) for column in ("cases", "deaths")}
        if any(one.slack for one in sums.values()):
            rest = {
                column: one.value
                - np.nansum([counts.history(s, column).iloc[-1] for s in scope.named(group)])
                for column, one in sums.items()
            }
            row = {"disease": disease, "month": scope.month, "type": "masked", "summed": True}
            yield row | {"status": "masked"} | {column: value or None for column, value in rest.items()}


def _other_signals(scope: Scope, findings: Findings, naming: Naming) -> Iterator[Cells]:
    new: Cells = {"summed": False, "signal": "new"}
    for late in scope.facts.backlog.late:
        counts = {one: scope.counts.history(late.series, one)[late.month] for one in ("cases", "deaths")}
        told = {"month": late.month, "type": "late_report", "reason": naming.reason(late.reason)}
        yield new | late.series._asdict() | counts | told
    for one in findings.masked:
        yield new | {"region": one.area, "disease": one.disease, "month": one.month, "type": "masked_signal"}


def _sums(scope: Scope, track: TrackRecord, members: tuple[Series, ...]) -> Iterator[Cells]:
    """Of one disease in these regions together: its next months, its spans and its peak."""
    if not (forecast := scope.summed_forecast(members)):
        return
    names = {
        "region": members[0].region if len(members) == 1 else None,
        "disease": members[0].disease,
        "caution": _caution(track, members),
        "summed": False,
    }
    if len(members) > 1:
        months = scope.forecast(members)[:MONTHS_AHEAD]
        yield from (row._asdict() | names | {"type": "forecast_sum"} for row in months)
    for name, span in forecast.spans.items():
        ranges = dict(zip(RANGES, span.quantiles[RANGE_COLUMNS], strict=True))
        when = {"span": name, "month": span.first_month, "last_month": span.last_month}
        before = {"year_before": span.year_before, "chance": span.chance_above_last}
        yield names | ranges | when | before | {"type": "span"}
    if peak := forecast.peak:
        for step in np.flatnonzero(peak.chances.round(2)).tolist():
            yield names | {"type": "peak", "month": peak.first_month + step, "chance": peak.chances[step]}


def _caution(track: TrackRecord, members: Sequence[Series]) -> str | None:
    if not (missed := track.missed(members)):
        return None
    return "outrun" if missed.outrun else "too_low" if missed.too_low else "too_high"
