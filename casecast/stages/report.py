"""The report stage: a PDF, a workbook, a CSV and a mail's text for each audience that lacks a current one."""

from collections.abc import Collection
from contextlib import suppress
from importlib import import_module

from casecast.console import fail, say, warn
from casecast.editions import find_edition
from casecast.runs import Run
from casecast.setup.masked_names import tell_of_new_names
from casecast.stages import bulletins
from casecast.stages.bulletins import inputs_key
from casecast.stages.logo import read_logo
from casecast.workspace import Workspace
from forecasting.data.hierarchy import Hierarchy
from forecasting.data.panel import Series
from reports.audiences import unknown_in_actions, unknown_names
from reports.errors import ReportError
from warehouse.archive.reading import read_hierarchy, read_series
from warehouse.deliveries.readership import audiences_served


def report(run: Run, month: str | None, audience: str | None = None) -> None:
    workspace = run.workspace
    with workspace.store.kept_open():
        edition = find_edition(workspace, month)
        readers = bulletins.chosen_audiences(workspace, edition, audience)
        inputs, served = inputs_key(workspace, edition), audiences_served(workspace.store, edition)
        hierarchy = read_hierarchy(workspace.store, edition.load)
    tell_of_new_names(workspace, hierarchy)
    due = []
    for reader in readers:
        written = bulletins.written_bulletin(workspace, edition, reader)
        # A store that was restored from a backup may not know of a bulletin whose files are there.
        if written and written.inputs == inputs and reader.name in served:
            say(f"Bulletin: {written.pdf}")
        else:
            due.append(reader)
    if due:
        from casecast.stages.writing import write_bulletins

        write_bulletins(run, edition, due, inputs)


def prepare_for_bulletins() -> None:
    """Import what is slow to import. What is lacking is told when a bulletin is written."""
    from reports.render.pdf import load_weasyprint

    import_module("casecast.stages.writing")
    with suppress(ReportError):
        load_weasyprint()


def check_names(workspace: Workspace, known: Collection[Series], hierarchy: Hierarchy) -> int:
    """Name what the bulletins' settings have and the cases do not, and return the number of problems."""
    settings = workspace.settings
    unknown = list(
        unknown_names(
            settings.bulletin.for_names(hierarchy),
            workspace.readers_in(hierarchy),
            known,
            settings.rename.regions,
        )
    )
    problems = [one.message for one in unknown]
    read_logo(workspace, problems.append)
    for message in problems:
        fail(message)
    diseases = {series.disease for series in known}
    for message in unknown_in_actions(settings.actions, workspace.readers_in(hierarchy), diseases):
        warn(message)
    return len(problems)


def check_fonts(workspace: Workspace) -> str:
    """Render the names that bulletins will print, in each audience's language."""
    from reports.render.printing import font_gap

    settings = workspace.settings
    names = [settings.bulletin.place, settings.bulletin.publisher, *(a.place for a in settings.readers)]
    languages = {audience.language or "en" for audience in settings.readers}
    names += [name for language in languages for name in settings.bulletin.names.get(language, {}).values()]
    if workspace.store.path.exists():
        with workspace.for_reading() as readable:
            names += sorted({name for series in read_series(readable.store) for name in series})
    if gap := font_gap(filter(None, names), languages):
        warn(gap)
        return "PDFs render, with a stand-in for each character that no font has"
    return "PDFs render, and the installed fonts have every character of the names known so far"
