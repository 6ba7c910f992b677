"""The export command. It never replaces a file, and leaves nothing if it fails."""

import shutil
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from casecast.errors import UsageError
from casecast.progress import progress
from casecast.workspace import Workspace
from warehouse.publishing import hubverse
from warehouse.publishing.export import USUAL_VIEWS, export_view, exporting, score_issued_alone, view_names


def export(
    workspace: Workspace, folder: Path | None, file_format: str, views: Sequence[str], *, issued_only: bool
) -> Path:
    if views and file_format == "hubverse":
        raise UsageError("A hub has a fixed content; --view goes with csv and parquet.")
    usual = workspace.folder / "exports" / f"{datetime.now():%Y%m%d-%H%M%S}-{file_format}"
    folder = (folder or usual).resolve()
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise UsageError(f"{folder} is not empty. Name a new folder.")
    with exporting(workspace.published) as connection:
        known = view_names(connection)
        if unknown := set(views) - set(known):
            raise UsageError(f"No view is named {min(unknown)!r}. There are: {', '.join(known)}.")
        folder.mkdir(parents=True, exist_ok=True)
        try:
            if file_format == "hubverse":
                files = hubverse.gather_forecasts(connection, issued_only=issued_only)
                hubverse.write_observations(connection, folder)
                hubverse.write_config(connection, folder)
                for file in progress(files, "Exporting", len(files)):
                    hubverse.write_forecasts(connection, folder, file)
            else:
                views = views or USUAL_VIEWS
                if issued_only:
                    score_issued_alone(connection)
                for view in progress(views, "Exporting", len(views)):
                    export_view(connection, folder, file_format, view, issued_only=issued_only)
        except BaseException:
            shutil.rmtree(folder)
            raise
    return folder
