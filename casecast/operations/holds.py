"""Gathers the evidence on a month, and says whether it must wait for a person."""

import shlex
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from casecast.editions import parse_month
from casecast.workspace import Workspace
from forecasting.data.diseases import SMALLEST_SHOWN
from forecasting.data.interpretation import Interpretation
from forecasting.data.panel import Series
from forecasting.data.revisions import material_changes
from forecasting.data.snapshot import Snapshot
from forecasting.models.base import ENSEMBLE
from forecasting.review.arrivals import arriving_month
from forecasting.review.doubt import Doubt, Hold
from forecasting.review.evidence import CaseSource, MonthEvidence
from forecasting.review.review import find_doubts, gone_backwards, revision_doubts
from forecasting.review.urgent import UrgentAlert, urgent_alerts
from reports.masking.small_counts import sensitive_series
from reports.settings import Audience
from warehouse import run_log
from warehouse.archive.loads import last_change, last_load, rereadings
from warehouse.archive.reading import read_interpretation, read_last_month, read_newest_month
from warehouse.results import doubts, fits, issues


def find_hold(workspace: Workspace, month: str | None = None, *, correct: bool = False) -> Hold | None:
    """Of the month that such a run would issue. One that stands, or is only looked back on, is not held."""
    with workspace.store.kept_open():
        return _find_hold(workspace, month, correct)


def _find_hold(workspace: Workspace, month: str | None, correct: bool) -> Hold | None:
    store = workspace.store
    if (newest := read_newest_month(store)) is None:
        return None
    wanted, issued = parse_month(month) if month else None, issues.months(store)
    target = wanted or newest
    if (target in issued and correct) or (target == newest and newest not in issued):
        return _review(workspace, target, issued)
    if wanted is None and issued[-1] > newest and (backwards := _backwards(workspace, newest, issued)):
        return _hold(MonthEvidence(now := workspace.snapshot(newest), now), backwards, workspace, issued=True)
    if target >= newest and newest in issued:
        arriving = _arriving(workspace, newest)
        if arriving > newest and (wanted is None or newest < wanted <= arriving):
            return _review(workspace, wanted or arriving, issued)
        return _review_revisions(workspace, newest)
    return None


def failed_sources(workspace: Workspace) -> dict[str, str]:
    """The sources of cases whose last load failed, each with the reason."""
    names = [source.name for source in workspace.settings.sources if source.kind == "cases"]
    loads = run_log.source_freshness(workspace.store)
    failed = loads[loads["source"].isin(names) & loads["status"].eq("failed")]
    return dict(zip(failed["source"], failed["message"], strict=True))


def urgent_news(workspace: Workspace, then: Snapshot | None, now: Snapshot) -> list[tuple[str, str]]:
    return for_the_operator(workspace, now, urgent_alerts(then, now, workspace.settings))


def for_the_operator(
    workspace: Workspace, now: Snapshot, alerts: Iterable[UrgentAlert]
) -> list[tuple[str, str]]:
    """A name and a sentence for each. The operator's mail is no safer for a small count than a reader's."""
    sensitive = sensitive_series(now, workspace.settings.bulletin.masked_for(Audience(name="operator")))
    news = []
    for one in alerts:
        name, count = one.series.label, f"{one.number:,.0f} {'death' if one.of_deaths else 'case'}(s)"
        why = one.why
        if one.series in sensitive:
            why = "it is on alert" if one.reference < SMALLEST_SHOWN else why
            if one.number < SMALLEST_SHOWN:
                name, count = one.series.disease, "a small count"
        news.append((name, f"{name}: {count} in {one.month}; {why}."))
    return list(dict.fromkeys(news))


def run_command(workspace: Workspace) -> str:
    return f"casecast run -w {shlex.quote(str(workspace.folder.resolve()))}"


def _arriving(workspace: Workspace, newest: pd.Period) -> pd.Period:
    """The month that has begun to arrive since the newest was issued, or else the newest."""
    last, issue = read_last_month(workspace.store), issues.latest(workspace.store, newest)
    if last == newest or not issue:
        return newest
    archive = workspace.archive()
    now, then = (
        arriving_month(archive.as_loaded(last, load), newest) for load in (archive.load, issue.load_id)
    )
    return now if now > then else newest


def _review(workspace: Workspace, month: pd.Period, issued: list[pd.Period]) -> Hold | None:
    evidence = _evidence(workspace, month, max((one for one in issued if one <= month), default=None))
    found = [*([] if month in issued else _backwards(workspace, month, issued)), *find_doubts(evidence)]
    return _hold(evidence, found, workspace, issued=month in issued)


def _review_revisions(workspace: Workspace, newest: pd.Period) -> Hold | None:
    """No month is waiting, but what has changed since the last would hold the next."""
    issue = issues.latest(workspace.store, newest)
    if not issue or issue.load_id >= last_change(workspace.store, last_load(workspace.store)):
        return None
    evidence = _evidence(workspace, newest, newest)
    hold = _hold(evidence, revision_doubts(evidence), workspace, issued=False)
    return hold and replace(hold, month=newest + 1, awaited=True)


def _hold(evidence: MonthEvidence, found: list[Doubt], workspace: Workspace, *, issued: bool) -> Hold | None:
    if not (found := doubts.unaccepted(workspace.store, found)):
        return None
    return Hold(evidence.now.month, found, urgent_news(workspace, evidence.then, evidence.now), issued)


def _backwards(workspace: Workspace, month: pd.Period, issued: list[pd.Period]) -> list[Doubt]:
    """A later month that was issued without any cases, as from a template, has lost nothing."""
    for later in (one for one in reversed(issued) if one > month):
        issue = issues.latest(workspace.store, later)
        if issue and (workspace.archive().as_loaded(later, issue.load_id).panel.counts[:, -1] > 0).any():
            return [gone_backwards(month, later)]
    return []


def _evidence(workspace: Workspace, month: pd.Period, last_issued: pd.Period | None) -> MonthEvidence:
    settings, failures = workspace.settings, failed_sources(workspace)
    issue = issues.latest(workspace.store, last_issued) if last_issued else None
    lags = {one.name: one.lag for one in settings.sources if one.kind == "cases"}
    sources = {name: CaseSource(lag, failures.get(name)) for name, lag in lags.items()}
    archive = workspace.archive()
    evidence = MonthEvidence(archive.latest(month), sources=sources, retired=settings.retired)
    loads = archive.loads[archive.loads["source"].isin(lags)]
    if not (issue and last_issued):  # what the first load had before its last month is history
        first = loads.groupby("source")["last_month"].first().max()
        return replace(
            evidence, unseen=max((month - first.to_period("M")).n + 1, 1) if pd.notna(first) else 1
        )
    interpreted = read_interpretation(workspace.store, issue.load_id) or Interpretation()
    then = archive.as_loaded(last_issued, issue.load_id, interpreted.retired)
    reread = [
        (archive.as_loaded(last_issued, load - 1), archive.as_loaded(last_issued, load))
        for load in rereadings(workspace.store, issue.load_id)
    ]
    unseen = max((month - last_issued).n, 1)
    return replace(
        evidence,
        then=then,
        issued_months=archive.without_later_reports(last_issued),
        unseen=unseen,
        forecasts=_forecasts(workspace, month - unseen, then, evidence.now),
        rereadings=reread,
    )


def _forecasts(
    workspace: Workspace, origin: pd.Period, then: Snapshot, now: Snapshot
) -> dict[Series, np.ndarray]:
    """The ensemble's from the origin, unless they rest on counts that were doubted or have changed."""
    store = workspace.store
    if origin in doubts.accepted_months(store):
        return {}
    changed = {one.series for one in material_changes(then, now, origin) if one.measure == "cases"}
    standing = fits.standing(store, now.load, run_log.last_run(store), [origin], [ENSEMBLE])
    sound = {
        key: fit
        for key, fit in standing.items()
        if key.series in now.rows and key.series not in changed and not now.restated_since(then, key.series)
    }
    return {key.series: one.quantiles for key, one in fits.forecasts(store, sound).items()}
