"""A word now and then, during work whose length is not known beforehand."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from threading import Event, Lock, Thread

from casecast.console import SILENT_SECONDS, messages

FIRST_SECONDS = 4


@contextmanager
def reporting_progress(doing: Callable[[], str]) -> Iterator[AbstractContextManager]:
    """Yields a lock that keeps it silent, as during a question."""
    done, speaking, begun = Event(), Lock(), time.monotonic()

    def report() -> None:
        seconds: float = FIRST_SECONDS
        while not done.wait(seconds):
            with speaking:
                messages.print(f"{doing()} ({time.monotonic() - begun:.0f} s so far)")
            seconds = SILENT_SECONDS

    (reporter := Thread(target=report, daemon=True)).start()
    try:
        yield speaking
    finally:
        done.set()
        reporter.join()
