"""Which month a command reports on, and in which version."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime

import pandas as pd

from casecast.errors import CommandError, MonthNotArrivedError, UsageError
from casecast.workspace import Workspace
from forecasting.panel import RETIRED_AFTER_MONTHS
from warehouse import issues


@dataclass(frozen=True)
class Edition:
    """A month's bulletins show what the warehouse knew at `as_of`."""

    month: pd.Period
    version: int | None  # None if the month was never issued
    as_of: datetime
    newest: bool

    @property
    def mailable(self) -> bool:
        return self.newest and self.version is not None


def parse_month(text: str) -> pd.Period:
    if not re.fullmatch(r"[12]\d{3}-(0[1-9]|1[0-2])", text.strip()):
        raise UsageError(f"{text!r} is not a month. Write it as YYYY-MM, such as 2026-04.")
    return pd.Period(text.strip(), "M")


def newest_month(workspace: Workspace) -> pd.Period:
    """The latest month that half of the series active in it have reached."""
    spans = workspace.store.read("series_spans")
    if spans.empty:
        raise CommandError("No cases are loaded yet. `casecast check` shows what the sources would load.")
    last = spans["last_month"].dt.to_period("M")
    for month in sorted(last.unique(), reverse=True):
        active = last[last > month - RETIRED_AFTER_MONTHS]
        # A few series far ahead of the rest, as after a mistyped year, must not retire all the others.
        peers = last[last > last.sort_values().iloc[len(last) // 2] - RETIRED_AFTER_MONTHS]
        if (active >= month).sum() >= max(len(active) / 2, len(peers) / 5):
            return month
    return last.min()


def find_edition(workspace: Workspace, month: str | None) -> Edition:
    newest = newest_month(workspace)
    wanted = parse_month(month) if month else newest
    if wanted > newest:
        raise MonthNotArrivedError(f"The cases for {wanted} have not arrived; the data reaches {newest}.")
    if issue := issues.latest(workspace.store, wanted):
        return Edition(wanted, issue.version, issue.issued_at, wanted == newest)
    return Edition(wanted, None, datetime.now(UTC), wanted == newest)
