"""Tells the operator, once, of whatever makes an unattended command fail."""

import errno
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import date
from pathlib import Path
from traceback import extract_tb

from casecast.console import warn
from casecast.errors import EXPECTED, CommandError, MonthNotArrivedError, ToldError, UsageError
from casecast.operations.alert import contacts, digest, forget, keep_contacts, tell

TASK_VARIABLE = "CASECAST_TASK"  # the DAGs name the task that runs the command
ALERTS_VARIABLE = "CASECAST_ALERTS"  # "off" in a backfill
RUN_COVERS = (
    "run",
    "schedule",
    "plan",
    "ingest*",
    "review",
    "month",
    "forecast",
    "report*",
    "send*",
    "deliver*",
    "publish",
)
NO_ROOM = [os.strerror(code) for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)]
# What follows the name of a library's exception may quote the data.
QUOTED_EXCEPTION = re.compile(r"(Error|Exception): .*", re.DOTALL)
TALLY = re.compile(r"\d+ (?=\w+\(s\))")  # a failure stays the same when fewer are left whom it concerns

_noted: ContextVar[list[str]] = ContextVar("noted")


@contextmanager
def watching(folder: Path, command: str, part: str | None = None) -> Iterator[None]:
    """A failure is news again once the command has succeeded for the same `part`, such as a source."""
    topic, failures = f"{command}-{digest(part)[:16]}" if part else command, list[str]()
    token, succeeded = _noted.set(failures), False
    try:
        yield
        succeeded = True
    except MonthNotArrivedError:
        succeeded = not failures
        raise
    except Exception as error:
        mistyped = isinstance(error, UsageError) and sys.stderr.isatty()
        if not (mistyped or isinstance(error, ToldError)):
            failures.append(str(error) if isinstance(error, EXPECTED) else _crash(error))
        raise
    finally:
        _noted.reset(token)
        if failures:
            _tell(folder, command, topic, failures)
        elif succeeded:
            with suppress(OSError, UsageError):
                forget(folder, *(RUN_COVERS if command == "run" else [topic]))
                keep_contacts(folder)


def note_failure(message: str) -> None:
    """For the operator's mail, if the command is being watched."""
    _noted.get([]).append(message)


def tell_of_kill(folder: Path, command: str) -> None:
    """At once, since this command may be killed too. The DAGs tell of their own tasks."""
    if TASK_VARIABLE not in os.environ:
        text = f"The last `casecast {command}` was killed, perhaps for lack of memory or by a restart."
        _tell(folder, command, command, [text])


def _crash(error: Exception) -> str:
    place = extract_tb(error.__traceback__)[-1]
    return (
        f"casecast crashed with {type(error).__name__} in {Path(place.filename).name}:{place.lineno}. "
        "The log has the rest. Please report it as a bug."
    )


def _tell(folder: Path, command: str, topic: str, failures: Iterable[str]) -> None:
    """Never raises, since that would hide the failure."""
    subject = f"casecast: {os.environ.get(TASK_VARIABLE, command)} failed"
    with suppress(OSError, UsageError, ValueError):  # no settings say whom to tell
        if os.environ.get(ALERTS_VARIABLE) != "off" and (settings := contacts(folder)):
            texts = {f"{date.today():%Y-%m} {TALLY.sub('', text)}": text for text in map(_mailable, failures)}
            try:
                tell(folder, settings, subject, texts, topic)
            except CommandError as error:
                warn(f"The operator could not be told: {error}")


def _mailable(failure: str) -> str:
    """Without data. A full disk is one failure, whichever file met it."""
    if reason := next((reason for reason in NO_ROOM if reason in failure), None):
        return f"A file could not be written: {reason}. Free some disk space. The log names the file."
    return QUOTED_EXCEPTION.sub(r"\1. The log has the rest.", failure)
