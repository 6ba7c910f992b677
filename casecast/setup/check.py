"""`casecast check`: what a run would load and change, and whether it could write and send. Stores nothing."""

from collections.abc import Callable, Iterator

import pandas as pd

from casecast.console import fail, say, warn
from casecast.errors import CommandError
from casecast.losses import require_whole_store
from casecast.progress import reporting_progress
from casecast.setup.masked_names import show_masked
from casecast.stages.ingest import failure, loader, show
from casecast.toml_files import SETTINGS_FILE
from casecast.workspace import Workspace
from etl.files.memory import guessed_lines
from etl.files.settings import FileSettings
from etl.load.advice import advise
from etl.load.loader import Loader
from etl.load.notes import describe_total
from etl.load.reading import Reading
from forecasting.data.hierarchy import Hierarchy
from forecasting.data.names import listed
from forecasting.data.panel import Series
from forecasting.models.base import Unavailable
from reports.errors import ReportError
from reports.settings import BulletinSettings
from warehouse.archive.datasets import CASES, DRIVERS, JUDGEMENTS, PLACES, POPULATION, Stored, rows_like

Ask = Callable[[Hierarchy], BulletinSettings]  # lets the operator say what is masked

_ADVICE_SHOWN, _REVISIONS_SHOWN = 15, 10


def check(workspace: Workspace) -> None:
    from casecast.stages.report import check_fonts
    from casecast.stages.send import check_mail

    require_whole_store(workspace)
    say(f"{SETTINGS_FILE} is valid. A run would load:")
    problems = preview(workspace)
    for name, model in workspace.settings.catalogue.items():
        if isinstance(model, Unavailable):
            fail(f"models.{name}.from: {model.reason}")
            problems += 1
    for verdict in check_fonts, check_mail:
        try:
            say(verdict(workspace))
        except ReportError as error:
            fail(str(error))
            problems += 1
    if problems:
        raise CommandError(f"`check` found {problems} problem(s), shown above. Nothing was stored.")
    say("No problems in the settings or the sources. Nothing was stored, and the month was not reviewed.")


def preview(workspace: Workspace, only: str | None = None, ask: Ask | None = None) -> int:
    """Show each source, or `only` one, and what is left to decide, and return the number of problems."""
    with workspace.for_reading() as readable:
        reader = loader(readable, read_only=True)
        with reporting_progress(lambda: reader.doing):
            problems = _preview(workspace, reader, only)
        hierarchy = reader.archive.counts.hierarchy
    show_masked(ask(hierarchy) if ask and not problems else workspace.settings.bulletin, hierarchy)
    if workspace.settings.outputs and hierarchy.diseases and not only:
        from casecast.stages.deliver import check_outputs

        archive = reader.archive
        problems += check_outputs(workspace, archive.reported(archive.newest_month(), archive.run_days.today))
    return problems


def _preview(workspace: Workspace, reader: Loader, only: str | None) -> int:
    sources = workspace.settings.sources
    problems = 0
    if only:  # other files are read, since they may hold the same series; services are not called
        sources = tuple(one for one in sources if isinstance(one, FileSettings) and not one.url)
    elif not any(source.kind == "cases" for source in sources):
        fail('No source has kind = "cases", so there is nothing to forecast.')
        problems += 1
    blanks: dict[str, pd.DataFrame] = {}
    for reading in (reading for intake in reader.intakes(sources) for reading in intake.readings):
        blanks |= {} if reading.blanks is None else {reading.load.source: reading.blanks}
        if only not in (None, reading.load.source):
            continue
        if reading.failed:
            fail(failure(reading))
            problems += 1
            continue
        in_advice = set(map(describe_total, reader.archive.counts.hierarchy.totals))
        show(reading, [note for note in reading.notes if note not in in_advice])
        name = reading.load.source
        if guessed := guessed_lines(reading.recollection.memory):
            say(f"  guessed once, unless you set otherwise: {guessed}")
        for line in *_contents(reader.stored, name), *_revisions(reader, reading):
            say(f"  {line}")
    hierarchy = reader.archive.counts.hierarchy
    if not only:
        problems += _check_boundaries(workspace, reader, hierarchy) + _check_names(
            workspace, reader, hierarchy
        )
    if advice := list(advise(reader.before, reader.stored, hierarchy, workspace.settings, blanks)):
        warn("For you to decide:")
        for line in advice[:_ADVICE_SHOWN]:
            warn(f"- {line}")
        if len(advice) > _ADVICE_SHOWN:
            warn(f"- And {len(advice) - _ADVICE_SHOWN} more, shown once these are settled.")
    return problems


def _check_names(workspace: Workspace, reader: Loader, hierarchy: Hierarchy) -> int:
    for message in workspace.settings.unknown_alert_names(hierarchy) if hierarchy.diseases else ():
        warn(message)
    if not workspace.settings.model_fields_set & {"actions", "audiences", "bulletin"}:
        return 0  # which spares `init` the import of all that writes bulletins
    from casecast.stages.report import check_names

    names = reader.stored[CASES][list(CASES.series)].drop_duplicates()
    return (
        check_names(workspace, list(map(Series, names["region"], names["disease"])), hierarchy)
        if len(names)
        else 0
    )


def _check_boundaries(workspace: Workspace, reader: Loader, hierarchy: Hierarchy) -> int:
    if not workspace.settings.regions.boundaries:
        return 0
    from casecast.stages.outlines import read_outlines

    faults: list[str] = []
    read_outlines(workspace, set(reader.stored[CASES]["region"].unique()), hierarchy, faults.append)
    for fault in faults:
        fail(fault)
    return len(faults)


def _contents(stored: Stored, source: str) -> Iterator[str]:
    cases, drivers, population = (
        stored[t][stored[t]["source"] == source] for t in (CASES, DRIVERS, POPULATION)
    )
    if len(cases):
        series = len(cases.drop_duplicates(list(CASES.series)))
        judged = stored[JUDGEMENTS]
        totals = rows_like(cases, judged[judged[["region_total", "disease_total"]].any(axis=1)], CASES.key)
        # Totals of several levels repeat one another.
        size = "" if totals.all() else f", with {cases.loc[~totals, 'cases'].sum():,.0f} cases"
        yield f"{series:,} series, {_span(cases)}{size}"
        places = stored[PLACES][stored[PLACES]["region"].isin(cases["region"].unique())]
        if stored[PLACES]["parent"].isna().all():
            places = places.assign(level="regions")
        for level, names in places.sort_values("region").groupby("level")["region"]:
            yield f"{level}: {listed(names)}"
        yield f"diseases: {listed(sorted(cases['disease'].unique()))}"
        yield from _ends(cases, "disease", "cases")
    for kind, rows in drivers.groupby("kind"):
        regions = listed(sorted(region or "every region" for region in rows["region"].unique()), 3)
        yield f"{kind} for {regions}, {_span(rows)}: {listed(sorted(rows['variable'].unique()), 12)}"
    yield from _ends(drivers, "variable", "value")
    if len(population):
        yield f"population of {listed(sorted(population['region'].unique()))}, {_span(population)}"
        yield from _ends(population.assign(subject="population"), "subject", "population")


def _ends(rows: pd.DataFrame, subject: str, figure: str) -> Iterator[str]:
    """One series' first and last values, to compare with the file."""
    if (rows := rows.dropna(subset=figure)).empty:
        return
    largest = rows.loc[rows[figure].abs().idxmax()]
    own = rows[rows["region"].eq(largest["region"]) & rows[subject].eq(largest[subject])].sort_values("month")
    values = [
        f"{month:%Y-%m}: {value:,.{6 if abs(value) < 1e6 else 12}g}"
        for month, value in zip(own["month"], own[figure], strict=True)
    ]
    shown = values if len(values) <= 6 else [*values[:3], "...", *values[-3:]]
    yield f"{' in '.join(filter(None, largest[[subject, 'region']]))}: {'; '.join(shown)}"


def _span(rows: pd.DataFrame) -> str:
    return f"{rows['month'].min():%Y-%m} to {rows['month'].max():%Y-%m}"


def _revisions(reader: Loader, reading: Reading) -> Iterator[str]:
    """Of the series that stay. A note names those that go."""
    for change in (change for change in reading.changes if change.dataset == CASES):
        gone = change.withdrawn[rows_like(change.withdrawn, reader.stored[CASES], CASES.series)]
        if (rows := pd.concat([change.revised, gone.assign(cases=float("nan"))])).empty:
            continue
        rows = rows.merge(reader.before[CASES][[*CASES.key, "cases"]], on=CASES.key, suffixes=("", "_before"))
        rows = rows[rows["cases"].fillna(-1) != rows["cases_before"].fillna(-1)].sort_values("month")
        for row in rows.tail(_REVISIONS_SHOWN).itertuples():
            was, now = ("missing" if pd.isna(n) else f"{n:,.0f}" for n in (row.cases_before, row.cases))
            yield f"{row.disease} in {row.region} {row.month:%Y-%m}: {was} becomes {now}"
