"""`casecast add-source`: a further file for a workspace's settings."""

import re
import shlex
import shutil
import tomllib
from collections.abc import Sequence
from pathlib import Path

from casecast.console import say
from casecast.errors import CommandError, UsageError
from casecast.progress import reporting_progress
from casecast.settings import Settings
from casecast.setup.check import preview
from casecast.setup.sources import look_at, render, tell
from casecast.toml_files import SETTINGS_FILE, validated
from casecast.workspace import Workspace
from etl.propose.survey import likely_kind
from warehouse.drafts import replacing

_UNCHANGED = "The settings are unchanged. To give a line of them, repeat the command with --set 'LINE'."


def add_source(
    workspace: Workspace, file: Path, kind: str | None, name: str | None, lines: Sequence[str]
) -> None:
    """The entry is written only if it loads, so that the next scheduled run is not left with a broken one."""
    path = str(file.expanduser().absolute())
    with reporting_progress(lambda: f"Looking at {file.name}"):
        kind = kind or likely_kind(path, workspace.folder)
    if not kind:
        raise UsageError(
            f"It is not clear what {file.name} holds. Give --kind: cases, population, forecasts, weather, "
            "economy, pollutant, search or other."
        )
    totals = frozenset(total.name for total in workspace.settings.totals)
    found = look_at(file, workspace.folder, name or _free_name(file, workspace.settings), kind, lines, totals)
    tell(found, file)
    target = workspace.folder / SETTINGS_FILE
    before, entry = target.read_bytes(), f"\n\n{render('source.toml.j2', found)}"
    after = before.rstrip() + entry.replace("\n", "\r\n" if b"\r\n" in before else "\n").encode()
    try:
        settings = validated(tomllib.loads(after.decode("utf-8-sig")), Settings, SETTINGS_FILE)
    except tomllib.TOMLDecodeError:
        raise UsageError(
            f"{SETTINGS_FILE} does not list its sources as [[sources]]. Add this by hand:{entry}"
        ) from None
    if preview(Workspace(workspace.folder, settings), only=found.source.name):
        raise CommandError(_UNCHANGED)
    with replacing(target.resolve()) as draft:
        draft.write_bytes(after)
        shutil.copymode(target, draft)
    say(f"Added the source {found.source.name!r} to {target}.")
    say(f"Next: casecast run -w {shlex.quote(str(workspace.folder))}")


def _free_name(file: Path, settings: Settings) -> str:
    stem = re.sub(r"[^\w .-]+", " ", file.resolve().name.partition(".")[0]).strip(" .-")[:50] or "source"
    taken = {name.casefold() for name in settings.source_names}
    names = (stem if number == 1 else f"{stem} {number}" for number in range(1, len(taken) + 2))
    return next(name for name in names if name.casefold() not in taken)
