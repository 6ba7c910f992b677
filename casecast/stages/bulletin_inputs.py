"""One digest of all that an edition's bulletins are made from, so that a rerun need not make them again."""

import hashlib
from functools import cache
from pathlib import Path

from casecast.stages.outlines import boundary_files
from casecast.workspace import Workspace
from forecasting.identity import digest
from reports.editor import FILE_NAME
from warehouse.editions import Edition, read_state
from warehouse.scripts import SQL

PACKAGES = "casecast", "etl", "forecasting", "reports", "warehouse"
CODE_SUFFIXES = {".py", ".sql", ".html", ".css", ".txt", ".po", ".toml"}


def inputs_key(workspace: Workspace, edition: Edition) -> str:
    files = [workspace.bulletins(edition.month) / FILE_NAME, *boundary_files(workspace)]
    return digest(
        [
            repr(edition),
            read_state(workspace.store, edition),
            workspace.settings.model_dump_json(serialize_as_any=True),
            list(map(_file_key, files)),
            _code_key(),
        ]
    )


@cache
def _code_key() -> str:
    folders = [SQL, *(Path(__file__).parents[2] / package for package in PACKAGES)]
    files = (path for folder in folders for path in folder.rglob("*") if path.suffix in CODE_SUFFIXES)
    return digest(list(map(_file_key, sorted(files))))


def _file_key(path: Path) -> str:
    """A file that is absent differs from one that cannot be read."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        return type(error).__name__
