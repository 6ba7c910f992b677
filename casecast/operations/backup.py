"""One archive from which the workspace can be restored."""

import tarfile
from datetime import UTC, datetime
from pathlib import Path

from casecast.errors import UsageError
from casecast.losses import require_whole_store
from casecast.runs import workspace_lock
from casecast.toml_files import SETTINGS_FILE
from casecast.workspace import Workspace
from warehouse.deliveries.receipts import RECEIPTS_FILE
from warehouse.drafts import replacing
from warehouse.errors import WarehouseError

KEPT = SETTINGS_FILE, "store", "bulletins"
# Unpacked over a workspace, old receipts would replace those of later mail.
LEFT_OUT = "store/backups", f"bulletins/{RECEIPTS_FILE}"


def backup(workspace: Workspace, folder: Path | None) -> Path:
    """Leaves the store as it is, so that it can also be taken just before an upgrade."""
    require_whole_store(workspace)  # or the newest archive would hold an outdated store
    if not workspace.store.path.exists():
        raise WarehouseError("Nothing has run in this workspace yet, so there is nothing to back up.")
    usual = workspace.private / "backups"
    folder = (folder or usual).resolve()
    backed_up = any(folder.is_relative_to((workspace.folder / name).resolve()) for name in KEPT)
    if backed_up and folder != usual.resolve():
        raise UsageError(f"{folder} is itself backed up. Name a folder outside it.")
    folder.mkdir(parents=True, exist_ok=True)
    with workspace_lock(workspace), workspace.store.at_rest():
        target = folder / f"casecast-{datetime.now(UTC):%Y%m%dT%H%M%S%fZ}.tar.gz"
        with replacing(target) as draft:
            draft.touch(mode=0o600)  # it holds the recipients' addresses
            _archive(workspace, draft)
    return target


def _archive(workspace: Workspace, path: Path) -> None:
    def wanted(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
        return None if entry.name in LEFT_OUT or entry.name.endswith(".lock") else entry

    with tarfile.open(path, "w:gz", compresslevel=1, dereference=True) as archive:
        for name in KEPT:
            if (workspace.folder / name).exists():
                archive.add(workspace.folder / name, name, filter=wanted)
