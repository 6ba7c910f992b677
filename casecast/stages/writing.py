"""Reads an edition's facts, and makes and keeps the bulletins of some audiences."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from casecast.console import say, warn
from casecast.errors import UsageError
from casecast.runs import Run
from casecast.stages import bulletins
from casecast.stages.assessing import is_assessed, store_assessment
from casecast.stages.bulletins import Bulletin
from casecast.stages.catching_up import CatchingUp
from casecast.stages.logo import read_logo
from casecast.stages.outlines import read_outlines
from casecast.stages.workers import map_jobs
from casecast.toml_files import read_toml
from casecast.workspace import Workspace
from forecasting.data.panel import Series
from forecasting.data.revisions import material_changes
from forecasting.data.snapshot import Snapshot
from forecasting.review.doubt import DoubtKind
from reports.audiences import unknown_in_actions, unknown_names
from reports.compose import Additions, Composer, Draft
from reports.editor import FILE_NAME, Edit, EditorFile
from reports.errors import ReportError
from reports.figures.track_record import origins_checked
from reports.masking.audience import needed_for, seen_by
from reports.outputs.tables import Tables
from reports.render.printing import print_bulletin
from reports.settings import Audience, BulletinSettings
from warehouse.archive.reading import read_series
from warehouse.deliveries import ledger
from warehouse.results import doubts
from warehouse.results.editions import Edition, Facts, earlier_versions, read_facts

# Starting worker processes takes about as long as this many bulletins.
FEWEST_FOR_WORKERS = 4


@dataclass(frozen=True)
class Job:
    facts: Facts
    audience: Audience
    settings: BulletinSettings
    additions: Additions
    written: Bulletin | None


def write_bulletins(run: Run, edition: Edition, due: Sequence[Audience], inputs: str) -> None:
    """`inputs` is the digest of what they are made from, taken before any of it is read."""
    workspace, settings = run.workspace, run.workspace.settings
    say(f"Bringing {len(due)} bulletin(s) for {edition.month} up to date.")
    with workspace.store.kept_open():
        facts = _read_facts(run, edition)
        known = {*read_series(workspace.store), *facts.snapshot.panel.series}
    snapshot, bulletin_settings = facts.snapshot, settings.bulletin.for_names(facts.snapshot.hierarchy)
    regions, diseases = {series.region for series in known}, {series.disease for series in known}
    readers = _with_known_names(run, edition, due, known)
    earlier_problems = len(run.problems)
    for unknown in unknown_names(bulletin_settings, readers, known, settings.rename.regions):
        run.problem(unknown.message)
    for message in unknown_in_actions(settings.actions, workspace.readers(edition), diseases):
        warn(message)
    editor_file = workspace.bulletins(edition.month) / FILE_NAME
    try:
        editor = read_toml(editor_file, EditorFile) if editor_file.exists() else EditorFile()
        editor = editor.for_names(snapshot.hierarchy)
        editor.check(workspace.readers(edition), regions, diseases)
    except (ReportError, UsageError) as error:
        for reader in readers:
            bulletins.withdraw(workspace, edition, reader)
        run.problem(f"No bulletin is written or mailed until this is mended: {error}")
        return
    outlines = read_outlines(
        workspace, {one.region for one in snapshot.active}, snapshot.hierarchy, run.problem
    )
    logo = read_logo(workspace, run.problem)
    # A rerun has to meet the same problems, and so must not take these bulletins as they are.
    made_from = inputs if len(run.problems) == earlier_problems else None

    catching_up, jobs = CatchingUp(run, edition, facts), []
    with workspace.store.kept_open():
        for reader in readers:
            needed = needed_for(catching_up.facts_for(reader), reader)
            own = {name: rings for name, rings in outlines.items() if reader.sees_region(name)}
            written = bulletins.written_bulletin(workspace, edition, reader)
            additions = Additions(editor, settings.actions, own, logo)
            jobs.append(Job(needed, reader, bulletin_settings, additions, written))
        so_far = ledger.of_month(workspace.store, edition.month)
    catching_up.tell_of_old_counts()
    workers = settings.forecast.workers if len(jobs) >= FEWEST_FOR_WORKERS else 1
    mailed = {one.audience for one in so_far if one.may_have_left and one.version == edition.version}
    used: set[Edit] = set()
    for job, outcome in zip(jobs, map_jobs(_make, jobs, workers), strict=True):
        if isinstance(outcome, str):
            bulletins.withdraw(workspace, edition, job.audience)
            run.problem(f"No bulletin for {job.audience.name}: {outcome}")
            continue
        draft, pdf = outcome
        used |= draft.edits_used
        path = _pdf_path(workspace, edition, job, draft, pdf)
        csv = path.with_suffix(".csv")
        bulletin = Bulletin(draft.subject, draft.text, draft.html, path, csv, draft.digest, made_from)
        catching_up.written(job.audience, job.facts.backlog)
        bulletins.make_current(workspace, edition, job.audience, bulletin)
        say(f"Bulletin: {path}")
        if pdf and job.audience.name in mailed:
            say("  Those who had the earlier file are not mailed again. `casecast resend ADDRESS` does that.")
    for edit in editor.messages:
        if edit not in used and any(map(edit.reaches, readers)):
            warn(f"{FILE_NAME}: no key message is about {edit.disease or edit.topic}.")


def bulletin_tables(run: Run, edition: Edition, internal: bool) -> Tables:
    """Those of a bulletin on all places and diseases, for an output."""
    workspace, audience = run.workspace, Audience(name="[[outputs]]", internal=internal)
    with workspace.store.kept_open():
        facts = CatchingUp(run, edition, _read_facts(run, edition)).facts_for(audience)
    settings = workspace.settings.bulletin.for_names(facts.snapshot.hierarchy)
    additions = Additions(EditorFile(), actions=(), outlines={}, logo=None)
    return Composer(seen_by(facts, audience, settings), audience, settings, additions).tables


def _read_facts(run: Run, edition: Edition) -> Facts:
    workspace = run.workspace
    snapshot = workspace.snapshot_of(edition)
    # A month that was never issued is told from today's data and settings, whatever a backtest has stored.
    if not (edition.version and is_assessed(workspace.store, edition)):
        store_assessment(run, edition, snapshot)
    facts = read_facts(workspace.store, edition, snapshot, origins_checked(edition.month))
    return replace(facts, doubts=_accepted_doubts(workspace, edition, facts.snapshot))


def _with_known_names(
    run: Run, edition: Edition, readers: Sequence[Audience], known: set[Series]
) -> list[Audience]:
    """A bulletin that lacks a misspelt region would have wrong sums, and could not be called back."""
    settings, stopped = run.workspace.settings, set()
    for message, audience in unknown_names(settings.bulletin, readers, known, settings.rename.regions):
        if audience:
            stopped.add(audience)
            bulletins.withdraw(run.workspace, edition, audience)
            run.problem(f"{message} No bulletin for this audience is written or mailed.")
    return [reader for reader in readers if reader not in stopped]


def _accepted_doubts(workspace: Workspace, edition: Edition, snapshot: Snapshot) -> frozenset[DoubtKind]:
    """Without those of an earlier version whose counts this one corrects."""
    store, month = workspace.store, edition.month
    if not edition.version or not (accepted := set(doubts.accepted(store, month, edition.run))):
        return frozenset()
    for earlier in earlier_versions(store, edition):
        then = workspace.archive(earlier.load).latest(month)
        if then.rows != snapshot.rows or material_changes(then, snapshot, month):
            accepted -= set(doubts.accepted(store, month, earlier.run))
    return frozenset(doubt.kind for doubt in accepted)


def _make(job: Job) -> tuple[Draft, bytes | None] | str:
    """The draft and its PDF, which is None if the written one is the same; or why there is neither."""
    try:
        visible = seen_by(job.facts, job.audience, job.settings)
        return print_bulletin(
            Composer(visible, job.audience, job.settings, job.additions).draft,
            job.written.digest if job.written else None,
            lambda text: warn(f"{job.audience.name}: {text}"),
        )
    except ReportError as error:
        return str(error)
    except Exception as error:  # one audience's odd data must not cost the others their bulletins
        return f"{type(error).__name__}: {error}"


def _pdf_path(workspace: Workspace, edition: Edition, job: Job, draft: Draft, pdf: bytes | None) -> Path:
    if pdf is None:
        assert job.written
        return job.written.pdf
    return bulletins.save_files(
        workspace, edition, job.audience, pdf, {".csv": draft.csv, ".xlsx": draft.workbook}
    )
