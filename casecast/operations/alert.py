"""Mail to the operator."""

import hashlib
from pathlib import Path

from casecast.console import say, warn
from casecast.errors import CommandError
from casecast.schedule import OperatorSections
from casecast.toml_files import read_settings
from reports.mail.message import Letter
from reports.mail.smtp import deliver


def alert(folder: Path, subject: str, text: str, key: str | None = None) -> None:
    """The same alert, by its text or else its `key`, goes out once, however often it is raised."""
    settings = read_settings(folder, OperatorSections)
    if not (settings.mail and settings.schedule.operator):
        warn("Nobody is told of this: alerts need [mail], and `operator` in [schedule].")
        return
    letter = Letter(
        subject, f"{text}\n\n`casecast status -w {folder.resolve()}` shows the state of the service."
    )
    refusals = []
    for address in settings.schedule.operator:
        name = hashlib.sha256(f"{address}{key or letter}".encode()).hexdigest()
        marker = folder / "store" / "alerts" / name
        if marker.exists():
            continue
        outcome = deliver(settings.mail, letter, address)
        if outcome.status == "sent":
            say("The operator has been told.")
            _leave(marker)
        else:
            refusals.append(outcome.message)
    if refusals:
        raise CommandError(f"{len(refusals)} alert(s) were not sent. {refusals[0]}")


def _leave(marker: Path) -> None:
    try:
        marker.parent.parent.mkdir(mode=0o700, exist_ok=True)
        marker.parent.mkdir(exist_ok=True)
        marker.touch()
    except OSError as error:  # a full disk may be what the alert is about
        warn(f"This alert may be sent again: {error}")
