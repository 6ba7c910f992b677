"""All diseases in one table. With several regions, a row adds them up."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from forecasting.alerts.episodes import NEWS
from forecasting.data.panel import Series
from reports.content.caseload import Caseload
from reports.content.outlook import Prospects
from reports.content.scope import Scope
from reports.content.tally import Figures

SPARKLINE_MONTHS = 24
MOST_IN_FULL = 12  # a longer table leaves out the diseases without cases


@dataclass(frozen=True)
class Row:
    name: str
    indented: bool
    caseload: Caseload
    rate: float
    status: str  # as a finding's, or nothing
    late: bool  # no member has this month's count
    doubtful: bool  # its zero may mean that nothing was reported
    direction: str
    outlook: str
    wider_outlook: bool  # the forecast has regions that this month's count lacks

    @property
    def cases(self) -> Figures:
        return self.caseload.cases

    @property
    def deaths(self) -> Figures:
        return self.caseload.deaths

    @property
    def sparkline(self) -> str:
        """An SVG path in a box of 100 by 20, broken where a month is missing."""
        values = self.caseload.past.alike[-SPARKLINE_MONTHS:]
        heights = 18 - 16 * values / np.nanmax([1, *values])
        points = (f"{x:.1f},{y:.1f}" for x, y in zip(np.linspace(2, 98, len(values)), heights, strict=True))
        runs = (run.split() for run in re.split(r"\S+nan", " ".join(points)))
        return " ".join(f"M{run[0]} L{' '.join(run)}" for run in runs if run)


@dataclass(frozen=True)
class DiseaseTable:
    rows: list[Row]
    absent: list[str]  # diseases with no case in the sparkline's months

    @property
    def has_deaths(self) -> bool:
        return any(pd.notna(row.deaths.now.value) for row in self.rows)

    @property
    def has_rates(self) -> bool:
        return any(pd.notna(row.rate) for row in self.rows)

    @property
    def has_gaps(self) -> bool:
        sums = (
            (r.cases.now, r.cases.last_month, r.cases.last_year, r.cases.year_to_date, r.deaths.now)
            for r in self.rows
        )
        return not all(one.complete for row in sums for one in row)


def disease_table(scope: Scope, outlook: Prospects) -> DiseaseTable:
    """By this month's cases, each total followed by its parts."""
    groups, totals = scope.counts.across_regions, scope.hierarchy
    parents = {part: total for total in sorted(groups) for part in totals.plain_parts("disease", total)}
    rows = {
        disease: row(scope, outlook, scope.disease(disease), members, indented=disease in parents)
        for disease, members in groups.items()
    }

    for signal in outlook.findings.masked:
        if signal.month == scope.month and signal.disease in rows:
            rows[signal.disease] = replace(rows[signal.disease], status="new")

    def size(disease: str) -> tuple[float, str]:
        return -np.nan_to_num(rows[disease].cases.now.value, nan=-1), disease

    def position(disease: str) -> tuple:
        return size(parents.get(disease, disease)), disease in parents, size(disease)

    ordered = sorted(rows, key=position)
    absent = [disease for disease in ordered if len(rows) > MOST_IN_FULL and _always_zero(rows[disease])]
    return DiseaseTable([rows[d] for d in ordered if d not in absent], [rows[d].name for d in absent])


def row(scope: Scope, outlook: Prospects, name: str, members: list[Series], *, indented: bool = False) -> Row:
    counts, findings = scope.counts, outlook.findings
    statuses = {findings.active[series].status for series in members if series in findings.active}
    return Row(
        name=name,
        indented=indented,
        caseload=scope.caseload(members),
        rate=counts.rate(members),
        status=_status(statuses, scope.caseload(members)),
        late=all(map(counts.late, members)),
        doubtful=all(series in scope.snapshot.not_reported for series in members),
        direction=outlook.direction(members),
        outlook=_next_month(scope, members),
        wider_outlook=scope.lacks_places(members) and bool(scope.forecast(members)),
    )


def _status(statuses: set[str], caseload: Caseload) -> str:
    """An event that reaches one more region is not new."""
    if len(statuses) > 1:
        return "growing" if caseload.trend > 0 and statuses & set(NEWS) else "continuing"
    return min(statuses, default="")


def _always_zero(row: Row) -> bool:
    recent = row.caseload.past.alike[-SPARKLINE_MONTHS:]
    return (
        np.isfinite(recent).all()
        and not recent.any()
        and not (row.status or row.doubtful or row.deaths.now.value > 0)
    )


def _next_month(scope: Scope, members: list[Series]) -> str:
    words = scope.words
    if coming := scope.forecast(members):
        median, span = words.forecast(coming[0])
        return median if span == median else f"{median} ({span})"
    if scope.mask.not_forecast.intersection(members):
        return words.say("withheld")
    return words.say("by region") if scope.coming.keys() & members else words.say("no forecast")
