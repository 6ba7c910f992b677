"""The boundaries for a workspace's maps: those of [regions], or else those that a source has downloaded."""

from collections.abc import Callable
from pathlib import Path

from casecast.console import warn
from casecast.workspace import Workspace
from etl.boundaries import DOWNLOADED, read_boundaries
from etl.errors import SourceError
from forecasting.data.hierarchy import Hierarchy
from forecasting.data.names import is_unknown, listed
from reports.render.maps import Outlines


def boundary_files(workspace: Workspace) -> list[Path]:
    settings = workspace.settings
    if settings.regions.boundaries:
        return [workspace.folder / settings.regions.boundaries]
    downloaded = (workspace.private / "downloads" / source.name / DOWNLOADED for source in settings.sources)
    return [path for path in downloaded if path.exists()]


def read_outlines(
    workspace: Workspace, regions: set[str], hierarchy: Hierarchy, problem: Callable[[str], None]
) -> Outlines:
    """A file that cannot be read costs the maps, and not the bulletin."""
    settings, paths = workspace.settings, boundary_files(workspace)
    outlines: dict[str, list] = {}
    ambiguous: set[str] = set()
    try:
        for path in paths:
            found = read_boundaries(path, hierarchy, settings.rename.regions)
            outlines, ambiguous = outlines | found.outlines, ambiguous | set(found.ambiguous)
    except SourceError as error:
        (problem if settings.regions.boundaries else warn)(f"The bulletins have no maps: {error}")
        return {}
    lacking = {
        one for one in regions - outlines.keys() - hierarchy.of("region").keys() if not is_unknown(one)
    }
    if lacking & ambiguous:
        warn(
            f"Several places in the boundaries are named {listed(sorted(lacking & ambiguous), 10)}, so none "
            "of them is drawn. Set `columns.code` or `columns.parents`, or give either in [regions]."
        )
    if paths and (unmatched := sorted(lacking - ambiguous)):
        warn(
            f"No boundary is named {listed(unmatched, 10)}. "
            'Match a name under [rename.regions], as "name in the boundaries" = "name in the cases".'
        )
    return outlines
