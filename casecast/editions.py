"""Which month a command reports on, and in which version."""

import re
from collections.abc import Iterable

import pandas as pd

from casecast.errors import CommandError, MonthNotArrivedError, UsageError
from casecast.workspace import Workspace
from forecasting.data.months import MONTH_PATTERN
from forecasting.review.evidence import own_counts
from warehouse.archive.loads import last_change
from warehouse.archive.reading import read_newest_month
from warehouse.deliveries import ledger
from warehouse.results.editions import Edition, read_edition


def parse_month(text: str) -> pd.Period:
    if not re.fullmatch(MONTH_PATTERN, text.strip()):
        raise UsageError(f"{text!r} is not a month. Write it as YYYY-MM, such as 2026-04.")
    return pd.Period(text.strip(), "M")


def find_edition(workspace: Workspace, month: str | None) -> Edition:
    with workspace.store.kept_open():
        if (newest := read_newest_month(workspace.store)) is None:
            raise CommandError("No cases are loaded yet. `casecast check` shows what the sources would load.")
        wanted = parse_month(month) if month else newest
        if wanted > newest:
            raise MonthNotArrivedError(f"The cases for {wanted} have not arrived; the data reaches {newest}.")
        return read_edition(workspace.store, wanted, newest=wanted == newest)


def mended_before_it_left(workspace: Workspace, month: str | None) -> bool:
    """Whether the newest month is issued, has been mailed to nobody, and its counts have changed since."""
    with workspace.store.kept_open():
        if (newest := read_newest_month(workspace.store)) is None or (month and parse_month(month) != newest):
            return False
        edition, archive = read_edition(workspace.store, newest, newest=True), workspace.archive()
        if not edition.version or edition.load >= last_change(workspace.store, archive.load):
            return False
        if versions_read(workspace, edition):
            return False
        then, now = (own_counts(one.latest(newest)) for one in (workspace.archive(edition.load), archive))
    return not then.equals(now)


def versions_read(workspace: Workspace, edition: Edition) -> set[int]:
    """Those up to this one that someone may have read. A bulletin that is not mailed is read as a file."""
    if not (workspace.settings.mail and any(audience.to for audience in workspace.readers(edition))):
        return set(range(1, (edition.version or 0) + 1))
    return {one.version for one in ledger.of_month(workspace.store, edition.month) if one.may_have_left}


def last_read(workspace: Workspace, edition: Edition, versions: Iterable[Edition]) -> Edition | None:
    """Among these versions of the edition's month."""
    read = versions_read(workspace, edition)
    return max((one for one in versions if one.version in read), key=lambda one: one.run, default=None)
