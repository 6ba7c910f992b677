"""The forecast stage: one month's forecasts, the record behind them, and their issue."""

from functools import partial

from casecast.console import say, warn
from casecast.editions import find_edition, mended_before_it_left
from casecast.errors import CommandError, UsageError
from casecast.progress import reporting_progress
from casecast.runs import Run
from casecast.stages.assessing import assess, is_assessed
from casecast.stages.engine import engine_for
from casecast.stages.nowcasting import store_nowcasts, store_past_nowcasts
from casecast.stages.review import review
from casecast.stages.workers import Pool
from forecasting.alerts.assessment import month_levels, prepare_assessment
from forecasting.alerts.levels import Levels
from forecasting.data.names import listed
from forecasting.data.surroundings import later_months
from forecasting.engine.cache import StoredFits
from forecasting.engine.engine import Engine
from forecasting.engine.fits import failure_notes
from forecasting.engine.identity import digest
from forecasting.engine.origins import record_origins
from forecasting.engine.planning import Planner
from forecasting.models.base import ENSEMBLE
from forecasting.paths.drawing import Paths
from warehouse.archive.loads import last_change
from warehouse.results import fits, issues, nowcasts, paths
from warehouse.results.editions import Edition, read_edition

KEY_FORM = "3:"  # an earlier release's key covered other settings, so it cannot show a change


def forecast(
    run: Run,
    month: str | None = None,
    *,
    correct: bool = False,
    accept: bool = False,
    pool: Pool | None = None,
) -> None:
    workspace = run.workspace
    correct = correct or mended_before_it_left(workspace, month)
    review(run, month, correct=correct, accept=accept)
    with workspace.store.kept_open():
        edition, archive = find_edition(workspace, month), workspace.archive()
        same_data = edition.load >= last_change(workspace.store, archive.load)
    origin = edition.month
    stands = edition.version is not None and not correct
    issuing = edition.newest or edition.version is not None
    snapshot = archive.latest(origin) if issuing and not stands else archive.snapshot(origin)
    if not issuing:
        say(f"{origin} is not the newest month, so its forecasts are retrospective.")
    elif (late := [one for one in snapshot.late if one not in snapshot.computed]) and not stands:
        names = listed(one.label for one in late)
        warn(f"No count for {origin} yet, so marked as late: {names}.")
    engine = engine_for(run, snapshot, pool)
    levels = month_levels(snapshot, workspace.settings) if issuing and not stands else None
    if levels:
        engine.workshop.when_idle(partial(prepare_assessment, levels, workspace.settings.forecast.horizon))
    selected = engine.planner.selected(origin)
    if not selected:
        raise UsageError(f"No series has a count in the twelve months up to {origin}.")
    # An issue's own fits were made after all that it needed, so if they stand, so do those.
    done = stands and same_data and engine.issued(selected)
    new = 0 if done else _compute(run, engine, stands=stands, correct=correct)
    stored = fits.latest(workspace.store, [origin])
    made = {key: stored[key] for key in selected}
    count = sum(key.model == ENSEMBLE and fit.status == "ok" for key, fit in made.items())
    say(f"Forecasts from {origin} for {count:,} series; {new:,} new fits, past origins included.")
    if issuing and not stands and (unused := later_months(archive.drivers, origin)):
        say(unused)
    report_failures(made)
    if not count:
        raise CommandError(f"No series could be forecast from {origin}, so the month is not issued.")
    with workspace.store.kept_open():
        if issuing:
            _issue(run, engine.planner, made, stands)
        edition = read_edition(workspace.store, origin, newest=edition.newest)
        stored_key = edition.month, edition.version
        assessed = (
            edition.version
            and stored_key in nowcasts.stored_sets(workspace.store)
            and is_assessed(workspace.store, edition)
        )
    if not assessed:
        with reporting_progress(lambda: "Looking for alerts"):
            _assess(run, edition, None if stands else engine.paths, levels)
    with reporting_progress(lambda: "Storing the paths"), workspace.store.kept_open():
        paths.keep_newest(workspace.store, None if stands else engine.paths)


def _compute(run: Run, engine: Engine, *, stands: bool, correct: bool) -> int:
    """The month's fits and those of its record; returns how many were new."""
    snapshot = engine.planner.snapshot
    record = [origin for origin in record_origins(snapshot.month) if origin >= snapshot.panel.months[0]]
    # A month's revisions leave the past origins as they were forecast. A correction starts afresh.
    refreshed = set(snapshot.panel.months if correct else [] if stands else [snapshot.month])
    new = engine.compute([*record, snapshot.month], refreshed)
    left_out = {(key.model, key.series.disease) for key in engine.left_out if key.origin == snapshot.month}
    for model, disease in sorted(left_out):
        warn(
            f"The forecasts of {disease} from {model} mostly lie outside the other members' 98% ranges, "
            "so they stay out of this month's ensemble. Ask whether they are cases a month."
        )
    store_past_nowcasts(run, engine.planner, record, refreshed)
    return new


def _assess(run: Run, edition: Edition, drawn: Paths | None, levels: Levels | None) -> None:
    with run.workspace.store.kept_open():
        snapshot = run.workspace.snapshot_of(edition)
        store_nowcasts(run, edition, snapshot)
    assess(run, edition, snapshot, drawn, levels)


def _issue(run: Run, planner: Planner, made: StoredFits, stands: bool) -> None:
    workspace, store, snapshot = run.workspace, run.workspace.store, planner.snapshot
    origin, data_key = snapshot.month, snapshot.fingerprint()
    model_keys = sorted({fit.stamp.identity.settings_key for fit in made.values()})
    settings_key = KEY_FORM + digest(
        [model_keys, workspace.settings.model_dump(mode="json", include={"signals", "known"})]
    )
    made = {key: fit for key, fit in made.items() if not planner.came_late(key)}
    previous = issues.latest(store, origin)
    if previous:
        archives = workspace.archive(previous.load_id), workspace.archive()
        then, now = (one.reported(origin, one.run_days.today).fingerprint() for one in archives)
        same = {"data": then == now, "settings": previous.settings_key == settings_key}
        changed = [what for what in same if not same[what]]
        if stands:
            if not previous.settings_key.startswith(KEY_FORM):
                changed = [what for what in changed if what != "settings"]
            if changed:
                warn(
                    f"The {' and '.join(changed)} for {origin} changed after it was issued. The issued "
                    f"version stands; `casecast run --month {origin} --correct` makes a new one, and with "
                    "`--mail-correction` readers get it."
                )
            return
        if not changed and all(fit.issued for fit in made.values()):
            say(f"Nothing has changed since version {previous.version} of {origin}, so it stands.")
            return
    version = previous.version + 1 if previous else 1
    issue = issues.Issue(version, run.id, snapshot.load, data_key, settings_key)
    issues.record(store, origin, issue, sorted(fit.id for fit in made.values()))
    say(f"Issued {origin}, version {version}.")


def report_failures(made: StoredFits) -> None:
    for note in failure_notes({key: fit.message for key, fit in made.items() if fit.status == "failed"}):
        warn(f"{note} The view `model_fits` has each failure.")
