"""Stops work in a workspace whose store is missing, or older than what lies beside it."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from casecast.errors import CommandError
from casecast.workspace import Workspace
from forecasting.data.months import MONTH_PATTERN
from warehouse.deliveries.receipts import RECEIPTS_FILE, read_receipts
from warehouse.recovery.traces import BulletinFile, Loss, Traces, find_loss

# The names that casecast/stages/bulletins.py gives to issued bulletins.
_ISSUED = re.compile(rf"(?P<slug>.+)-(?P<month>{MONTH_PATTERN})(?:-v(?P<version>\d+))?(?:-r\d+)?")


def require_whole_store(workspace: Workspace) -> None:
    if not (loss := find_loss(workspace.store, read_traces(workspace))):
        return
    store, recover = workspace.store.path, f"`casecast recover -w {shlex.quote(str(workspace.folder))}`"
    if loss.store_missing:
        fault = f"The store {store} is missing or empty"
        remedy = f"If you have a backup, put back its store/ first. With or without one, run {recover}."
    else:
        fault, remedy = f"The store {store} is older than the files beside it", f"Run {recover}."
    raise CommandError(
        f"{fault}: {'; '.join(_evidence(workspace, loss))}. Going on could lose history and mail readers "
        f"twice, so nothing was changed.\n{remedy} It takes up the history in {workspace.published.name} and "
        "what is known of mail that has gone out."
    )


def read_traces(workspace: Workspace) -> Traces:
    receipts = read_receipts(receipts_file(workspace))
    return Traces(workspace.published, sorted(set(_bulletins(workspace))), receipts)


def receipts_file(workspace: Workspace) -> Path:
    return workspace.folder / "bulletins" / RECEIPTS_FILE


def _bulletins(workspace: Workspace) -> Iterator[BulletinFile]:
    slugs = {audience.slug for audience in workspace.settings.readers}
    for pdf in workspace.folder.glob("bulletins/*/*.pdf"):
        name = _ISSUED.fullmatch(pdf.stem)
        # A PDF that someone saved here has neither an audience's name nor a table beside it.
        if name and (name["slug"] in slugs or pdf.with_suffix(".csv").exists()):
            yield BulletinFile(pd.Period(name["month"], "M"), int(name["version"] or 1), name["slug"])


def _evidence(workspace: Workspace, loss: Loss) -> Iterator[str]:
    if loss.store_missing and workspace.published.exists():
        yield f"{workspace.published.name} shows earlier work"
    elif loss.copy_ahead:
        yield f"{workspace.published.name} has later runs"
    if loss.bulletins:
        newest = max(loss.bulletins)
        yield f"version {newest.version} of the bulletin for {newest.month} has been written"
    if loss.receipts:
        yield f"mail for {loss.receipts[-1].month} has been sent or tried"
