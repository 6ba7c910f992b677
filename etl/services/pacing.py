"""Waiting: to stay inside a service's rate limits, and between attempts."""

import logging
import time
from collections import deque

from etl.errors import SourceError

MINUTE, HOUR, DAY = 60, 3600, 86400

log = logging.getLogger(__name__)


def wait(seconds: float, reason: str) -> None:
    log.warning("%s Waiting %.0f s.", reason, max(seconds, 1))
    time.sleep(seconds)


class Allowance:
    """So many calls in any span of so many seconds. All sources of one service share it."""

    def __init__(self, limits: dict[int, float]) -> None:
        self.limits = limits
        self.spent: deque[tuple[float, float]] = deque()  # when, and how many calls; newest first

    def spend(self, calls: float, host: str) -> None:
        delay = max(self._free_at(span, limit - calls) for span, limit in self.limits.items())
        delay -= time.monotonic()
        if delay > HOUR:
            raise SourceError(
                f"Today's allowance of calls to {host} is used up. Run `casecast ingest` again tomorrow: "
                "it goes on from where it stopped."
            )
        if delay > 0:
            wait(delay, f"Keeping to the rate limit of {host}.")
        self.spent.appendleft((time.monotonic(), calls))

    def _free_at(self, span: int, room: float) -> float:
        """The moment from which the last `span` seconds hold no more than `room` calls."""
        for moment, calls in self.spent:
            room -= calls
            if room < 0:
                return moment + span
        return float("-inf")
