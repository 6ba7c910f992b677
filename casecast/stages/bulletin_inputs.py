"""One digest of all that an edition's bulletins are made from, so that a rerun need not make them again."""

from pathlib import Path

from casecast.stages.outlines import boundary_files
from casecast.workspace import Workspace
from forecasting.identity import digest
from reports.editor import FILE_NAME
from warehouse.digests import code_key, file_key
from warehouse.editions import Edition, read_state


def inputs_key(workspace: Workspace, edition: Edition) -> str:
    files = [workspace.bulletins(edition.month) / FILE_NAME, *boundary_files(workspace)]
    return digest(
        [
            repr(edition),
            read_state(workspace.store, edition),
            workspace.settings.model_dump_json(serialize_as_any=True),
            list(map(_optional_file_key, files)),
            code_key(),
        ]
    )


def _optional_file_key(path: Path) -> str:
    """A file that is absent differs from one that cannot be read."""
    try:
        return file_key(path)
    except OSError as error:
        return type(error).__name__
