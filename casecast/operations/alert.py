"""Mail to the operator, and the memory of what has been told, which is kept in the names of empty files."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from pathlib import Path

from casecast.console import say, warn
from casecast.errors import CommandError, UsageError
from casecast.schedule import OperatorSections
from casecast.toml_files import read_settings
from reports.mail.message import Letter
from reports.mail.smtp import Sender
from warehouse.drafts import replacing

KEPT_CONTACTS = "contacts"


def alert(folder: Path, subject: str, text: str, key: str | None = None) -> None:
    """The same alert, by its text or else its `key`, goes out once, however often it is raised."""
    if settings := contacts(folder):
        tell(folder, settings, subject, {key or f"{subject}{text}": text})
    else:
        warn("Nobody is told of this: alerts need [mail], and `operator` in [schedule].")


def tell(
    folder: Path, settings: OperatorSections, subject: str, texts: Mapping[str, str], topic: str = ""
) -> None:
    """One mail to each operator, with the `texts` whose keys are new to them. `forget` takes the `topic`."""
    assert settings.mail
    told, refusals = {marker.name.rpartition(".")[2] for marker in _markers(folder)}, []
    advice = f"`casecast status -w {folder.resolve()}` shows the state of the service."
    with closing(Sender(settings.mail)) as sender:
        for address in settings.schedule.operator:
            named = {digest(f"{address}{key}"): text for key, text in texts.items()}
            if news := [text for name, text in named.items() if name not in told]:
                outcome = sender.deliver(Letter(subject, "\n\n".join([*news, advice])), address)
                if outcome.status != "sent":
                    refusals.append(outcome.message)
                    continue
                say("The operator has been told.")
            for name in named:
                _leave(folder, f"{topic}.{name}" if topic else name)
    if refusals:
        raise CommandError(f"{len(refusals)} alert(s) were not sent. {refusals[0]}")


def forget(folder: Path, *topics: str) -> None:
    """Make news again of all that was told under these topics, which may have wildcards."""
    markers = list(_markers(folder))
    names = {marker.suffix for marker in markers for topic in topics if marker.match(f"{topic}.*")}
    for marker in markers:
        if marker.suffix in names:
            marker.unlink(missing_ok=True)


def contacts(folder: Path) -> OperatorSections | None:
    """None if nobody can be told. While the settings cannot be read, the last that were kept stand in."""
    try:
        settings = read_settings(folder, OperatorSections)
    except (UsageError, OSError):
        if not (kept := _places(folder)[0] / KEPT_CONTACTS).exists():
            raise
        settings = OperatorSections.model_validate_json(kept.read_bytes())
    return settings if settings.mail and settings.schedule.operator else None


def keep_contacts(folder: Path) -> None:
    """They hold no secret, since those are in the environment."""
    kept = _places(folder)[0] / KEPT_CONTACTS
    text = read_settings(folder, OperatorSections).model_dump_json(exclude_defaults=True)
    if not kept.exists() or kept.read_text(encoding="utf-8") != text:
        kept.parent.mkdir(exist_ok=True)
        with replacing(kept) as draft:
            draft.write_text(text, encoding="utf-8")


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def _places(folder: Path) -> tuple[Path, ...]:
    """The usual one, one for when store/ is lost, and one for when the workspace's disk takes nothing."""
    elsewhere = Path(os.environ.get("TMPDIR") or "/tmp", f"casecast-{digest(str(folder.resolve()))[:16]}")
    return folder / "store" / "alerts", folder / ".alerts", elsewhere


def _markers(folder: Path) -> Iterator[Path]:
    for place in _places(folder):
        with suppress(OSError):
            yield from place.iterdir()


def _leave(folder: Path, name: str) -> None:
    for place in _places(folder):
        with suppress(OSError):
            place.mkdir(mode=0o700, exist_ok=True)  # without parents, so that a lost store/ stays away
            (place / name).touch()
            return
    warn("This alert may be sent again, since no disk takes a note of it.")
