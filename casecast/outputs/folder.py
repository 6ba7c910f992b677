"""Keeps Parquet files up to date in a folder."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from casecast.errors import CommandError
from casecast.outputs.settings import FolderOutput
from casecast.workspace import Workspace
from reports.outputs.tables import TABLE_NAMES, Tables
from warehouse.drafts import write_whole
from warehouse.publishing.export import MAIN_VIEWS, export_views
from warehouse.results.editions import Edition

OURS = ".casecast"  # lists the files that casecast wrote, and so may replace
_OF_A_REGION = "code", "region_level", "parent"
_TEXT = "disease", "region", *_OF_A_REGION, "level", "reason", "status", "span", "caution"
_MONTHS = "origin", "month", "last_month"


def write_tables(output: FolderOutput, workspace: Workspace, edition: Edition, tables: Tables) -> str:
    places = workspace.snapshot_of(edition).hierarchy.places
    listed = [(name, one.code, one.level, one.parent) for name, one in places.items()]
    regions = pd.DataFrame(listed, columns=["region", *_OF_A_REGION], dtype="str")
    with _swapping_in(output, workspace) as draft:
        for name, rows in tables.items():
            rows = rows.astype({"region": "str"}).merge(regions, "left")
            rows = rows.assign(origin=edition.month, version=edition.version)
            _typed(rows).to_parquet(draft(name), index=False)
    return f"{len(tables)} tables are up to date in {_folder(output, workspace)}"


def write_views(output: FolderOutput, workspace: Workspace) -> str:
    with _swapping_in(output, workspace) as draft:
        export_views(workspace.store, {view: draft(view) for view in MAIN_VIEWS})
    return f"{len(MAIN_VIEWS)} views are up to date in {_folder(output, workspace)}"


def try_out(output: FolderOutput, workspace: Workspace) -> str:
    folder = _folder(output, workspace)
    _refuse_strangers(output, folder)
    with tempfile.TemporaryFile(dir=folder if folder.exists() else folder.parent):
        return f"{folder} can be written"


def _folder(output: FolderOutput, workspace: Workspace) -> Path:
    folder = _resolved(output, workspace)
    others = (one for one in workspace.settings.outputs if isinstance(one, FolderOutput) and one != output)
    for other in others:
        theirs = _resolved(other, workspace)
        if folder == theirs or (output.internal and not other.internal and folder.is_relative_to(theirs)):
            raise CommandError(
                f"The readers of the output {other.name} could open {folder}. Choose another `path`."
            )
    if folder.is_file() or folder.is_relative_to(workspace.private.resolve()):
        raise CommandError(f"{folder} is a file, or part of the store. Choose another `path`.")
    # A missing parent is more likely a slip, or a share that is not mounted, than a wish for one.
    if not folder.parent.is_dir():
        raise CommandError(f"The folder {folder.parent} does not exist. Make or mount it, or correct `path`.")
    return folder


def _resolved(output: FolderOutput, workspace: Workspace) -> Path:
    return (workspace.folder / Path(output.path).expanduser()).resolve()


def _files(output: FolderOutput) -> list[str]:
    return [f"{name}.parquet" for name in (MAIN_VIEWS if output.internal else TABLE_NAMES)]


def _ours(folder: Path) -> set[str]:
    listed = (folder / OURS).read_text(encoding="utf-8").split() if (folder / OURS).exists() else ()
    return {f"{name}.parquet" for name in (*MAIN_VIEWS, *TABLE_NAMES)}.intersection(listed)


def _refuse_strangers(output: FolderOutput, folder: Path) -> None:
    if strangers := [
        name for name in _files(output) if (folder / name).exists() and name not in _ours(folder)
    ]:
        raise CommandError(
            f"{folder / strangers[0]} was not written by this output. Move it, or name another folder."
        )


@contextmanager
def _swapping_in(output: FolderOutput, workspace: Workspace) -> Iterator[Callable[[str], Path]]:
    """Gives each table's draft. No file is replaced until all are written.

    The folder itself stays, since it may be a mount point, and has its own permissions and other files.
    """
    folder, files = _folder(output, workspace), _files(output)
    _refuse_strangers(output, folder)
    folder.mkdir(exist_ok=True)
    drafts = {name: folder / f".{name}.draft" for name in files}
    try:
        yield lambda table: drafts[f"{table}.parquet"]
        for name in _ours(folder).difference(files):  # the unmasked views, once it is no longer internal
            (folder / name).unlink(missing_ok=True)
        write_whole(folder / OURS, "\n".join(files).encode())
        for name, draft in drafts.items():
            draft.replace(folder / name)
    finally:
        for draft in folder.glob(".*.parquet.draft"):
            draft.unlink()


def _typed(rows: pd.DataFrame) -> pd.DataFrame:
    """The same columns and types in every month, also without a row, since a report is built on them."""
    types = (
        dict.fromkeys(rows, "float") | dict.fromkeys(_TEXT, "str") | {"summed": "boolean", "version": "int"}
    )
    types |= dict.fromkeys(_MONTHS, "date32[pyarrow]")
    days = {one: rows[one].astype("period[M]").dt.to_timestamp() for one in _MONTHS if one in rows}
    return rows.assign(**days).astype({one: types[one] for one in rows})
