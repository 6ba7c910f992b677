"""The CSV beside a bulletin: every series' counts and next three forecasts, unrounded."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from reports.content.findings import Finding, Findings
from reports.content.reasons import reason_name, verify_first, why
from reports.content.scope import MONTHS_AHEAD, RANGE_COLUMNS, Scope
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
    "verify_first",
    "span",
    "last_month",
    "year_before",
    "level",
    "chance_next",
]


def spreadsheet(scope: Scope, findings: Findings, *, simulated: bool) -> bytes:
    rows = [
        *_series(scope, findings),
        *_masked_counts(scope),
        *_other_signals(scope, findings),
        *_sums(scope),
    ]
    table = pd.DataFrame(rows, columns=COLUMNS).round({"threshold": 1, "chance": 2, "chance_next": 2})
    for role in "region", "disease":
        table[role] = table[role].map(_as_text, na_action="ignore")
    if simulated:
        table["simulated"] = True
    # The byte-order mark makes Excel read the names as UTF-8.
    return table.to_csv(index=False, float_format="%.12g").encode("utf-8-sig")


def _series(scope: Scope, findings: Findings) -> Iterator[Cells]:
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
        yield names | {
            "month": scope.month,
            "type": "late" if counts.late(series) else "observed",
            "cases": 0 if series in not_reported else counts.latest(series),
            "status": None if counts.late(series) else status,
            "deaths": counts.history(series, "deaths").iloc[-1],
            "signal": statuses.get(series, "none"),
            "rank": ranks.get(series),
            **{name: getattr(scope.alerts.get(series), name, None) for name in ("level", "chance_next")},
            **(_signal(scope, findings.active[series]) if series in findings.active else {}),
        }
        if nowcast := counts.nowcasts.get(series):
            yield nowcast._asdict() | names | {"type": "nowcast", "summed": False}
        coming = scope.coming.get(series, [])[:MONTHS_AHEAD]
        yield from (row._asdict() | names | {"type": "forecast"} for row in coming)


def _signal(scope: Scope, finding: Finding) -> Cells:
    caseload = scope.caseload([finding.series])
    usual = caseload.usual()
    return {
        "reason": why(scope.words, finding),
        "usual_low": usual and usual.low,
        "usual_high": usual and usual.high,
        "verify_first": verify_first(scope, caseload, [finding.reason]),
    }


def _masked_counts(scope: Scope) -> Iterator[Cells]:
    """For each disease, what page one's totals hold beyond the rows of its regions."""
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


def _other_signals(scope: Scope, findings: Findings) -> Iterator[Cells]:
    new: Cells = {"summed": False, "signal": "new"}
    for late in scope.facts.backlog.late:
        counts = {one: scope.counts.history(late.series, one)[late.month] for one in ("cases", "deaths")}
        told = {"month": late.month, "type": "late_report", "reason": reason_name(scope.words, late.reason)}
        yield new | late.series._asdict() | counts | told
    for one in findings.masked:
        yield new | {"region": one.area, "disease": one.disease, "month": one.month, "type": "masked_signal"}


def _sums(scope: Scope) -> Iterator[Cells]:
    """For each disease over all the audience's regions: its next months, its spans and its peak."""
    for disease, members in scope.counts.across_regions.items():
        if not (forecast := scope.summed_forecast(members)):
            continue
        names = {
            "region": members[0].region if len(members) == 1 else None,
            "disease": disease,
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


def _as_text(name: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{name}" if name.lstrip()[:1] in "=+-@" else name
