"""Judges a month, stores its alerts, and tells the operator what the judgement rests on."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from casecast.console import say, warn
from casecast.progress import progress
from casecast.runs import Run
from forecasting.alerts.assessment import assess_month
from forecasting.alerts.episodes import NEWS
from forecasting.alerts.levels import Levels
from forecasting.alerts.settings import SignalSections
from forecasting.data.names import listed, means
from forecasting.data.panel import Series
from forecasting.data.snapshot import Snapshot
from forecasting.engine.planning import Planner
from forecasting.models.base import ENSEMBLE
from forecasting.paths.drawing import Paths
from warehouse.results import assessments, fits, paths
from warehouse.results.editions import Edition, read_edition
from warehouse.store import Store

STEPS = {
    "began": "Reporting seems to have begun after months of zeros",
    "rose": "Counts have stepped up for good",
    "fell": "Counts have stepped down for good",
}


def is_assessed(store: Store, edition: Edition) -> bool:
    stored = assessments.latest(store, edition.month, edition.version)
    return bool(stored and stored.has_alerts)


def assess(
    run: Run, edition: Edition, snapshot: Snapshot, drawn: Paths | None, levels: Levels | None
) -> None:
    """An issued version is assessed once, from what was known at its issue.

    The run may have `drawn` its paths and found its `levels` already.
    """
    store = run.workspace.store
    if edition.version and is_assessed(store, edition):
        return
    alerts = store_assessment(run, edition, snapshot, drawn, levels)
    on_alert, news = alerts["level"].isin(["alert", "epidemic"]).sum(), alerts["episode"].isin(NEWS).sum()
    if on_alert:
        say(f"On alert in {edition.month}: {on_alert:,} series, {news:,} of them new or growing.")
    else:
        say(f"No alerts in {edition.month}.")
    _tell_of_steps(alerts, assessments.steps_told(store, edition.month, edition.load))
    for message in _idle_settings(run.workspace.settings, snapshot, alerts):
        warn(message)


def assess_origins(run: Run, planner: Planner, origins: Sequence[pd.Period]) -> None:
    """Each as on its run day. A month that was issued keeps its own alerts."""
    workspace = run.workspace
    with workspace.store.kept_open():
        for origin in progress(origins, "Looking for alerts", len(origins)):
            edition = read_edition(workspace.store, origin, newest=False)
            if not edition.version:
                store_assessment(run, edition, planner.at(origin))
            elif not is_assessed(workspace.store, edition):
                store_assessment(run, edition, workspace.snapshot_of(edition))


def store_assessment(
    run: Run, edition: Edition, snapshot: Snapshot, drawn: Paths | None = None, levels: Levels | None = None
) -> pd.DataFrame:
    """Unless the same is stored already. Returns the alerts."""
    store, settings, month = run.workspace.store, run.workspace.settings, edition.month
    with store.kept_open():
        stored = assessments.latest(store, month, edition.version)
        standing = fits.standing(store, edition.load, edition.run, [month], [ENSEMBLE])
        forecasts = fits.forecasts(store, standing, explained=month)
        drawn = drawn or paths.read(store, month, standing.values())
    assessment = assess_month(snapshot, forecasts, drawn, settings, levels)
    if stored and edition.version:
        assessments.add_alerts(store, stored, assessment.alerts)
    elif not stored or stored.key != assessment.key:
        signals = settings.signals.model_dump_json()
        assessments.save(store, assessment, month, edition.version, run.id, edition.load, signals)
    return assessment.alerts


def _tell_of_steps(alerts: pd.DataFrame, told: pd.DataFrame) -> None:
    steps = alerts.dropna(subset="step").merge(told, how="left_anti", on=list(told.columns))
    for kind, rows in steps.groupby("step"):
        names = listed(
            f"{one.disease} in {one.region} ({one.usual_since:%Y-%m})" for one in rows.itertuples()
        )
        warn(f"{STEPS[kind]}, so earlier months are not taken as usual: {names}. See `alerts.usual_since`.")


def _idle_settings(settings: SignalSections, snapshot: Snapshot, alerts: pd.DataFrame) -> Iterator[str]:
    """Messages on the lines that do nothing, which their author will not have meant."""
    signals, active = settings.signals, list(map(Series, alerts["region"], alerts["disease"]))
    diseases = {series.disease for series in active}
    yield from settings.unknown_alert_names(snapshot.hierarchy)
    rated = {one for one in diseases if any(means(name, one) for name in signals.thresholds_per_100k)}
    uncounted = set(snapshot.where(~(snapshot.population[:, -1] > 0)))
    if lacking := [one.label for one in active if one.disease in rated and one in uncounted]:
        yield f"A threshold per 100,000 needs a population, and is not applied to: {listed(lacking)}."
    for known in settings.known:
        # One whose episode is over has done its work.
        covered = np.any(known.covers(active, snapshot.panel.months, snapshot.hierarchy), axis=1)
        month, own = pd.Period(known.month, "M"), alerts[covered]
        missed = (own["episode"].isin(NEWS) & (own["episode_start"] > month.start_time)).any()
        if (month >= snapshot.month or (missed and month > snapshot.month - 12)) and own["note"].isna().all():
            yield f"[[known]] explains nothing: {known.disease!r} has no present alert from {month}."
