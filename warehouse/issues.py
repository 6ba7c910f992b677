"""The months that have been issued, and their corrections."""

from dataclasses import dataclass
from datetime import datetime

import pandas as pd

from warehouse.scripts import query_text
from warehouse.store import Store, append


@dataclass(frozen=True)
class Issue:
    version: int
    issued_at: datetime
    data_key: str
    settings_key: str


def latest(store: Store, origin: pd.Period) -> Issue | None:
    with store.connect() as connection:
        row = connection.execute(query_text("latest_issue"), [origin.start_time.date()]).fetchone()
    return Issue(*row) if row else None


def record(store: Store, origin: pd.Period, issue: Issue, run_id: int, fit_ids: list[int]) -> None:
    with store.transaction() as connection:
        row = {"origin": origin.start_time, "run_id": run_id, **vars(issue)}
        append(connection, "history.issues", pd.DataFrame([row]))
        fits = pd.DataFrame({"fit_id": fit_ids, "version": issue.version})
        append(connection, "history.issued_fits", fits)
