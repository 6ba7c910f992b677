"""The outputs' part of the ledger."""

from dataclasses import dataclass
from datetime import datetime

import pandas as pd

from warehouse.deliveries.ledger import Mailing, add_event
from warehouse.store import Store


@dataclass(frozen=True)
class OutputDelivery:
    """The last that is known of one month at one output."""

    name: str
    month: pd.Period
    version: int
    newest_version: int  # that has been issued
    channel: str
    status: str
    message: str | None
    settings_key: str
    recorded_at: datetime
    run_id: int

    @property
    def is_behind(self) -> bool:
        """It failed, was cut short, or has been corrected since."""
        return self.status in ("failed", "unknown") or self.version < self.newest_version


def since(store: Store, month: pd.Period) -> list[OutputDelivery]:
    """By output, the latest month first."""
    rows = store.read_months("output_deliveries", since=month.start_time.date())
    return [
        OutputDelivery(*row) for row in rows.astype(object).where(rows.notna(), None).itertuples(index=False)
    ]


def record(
    store: Store,
    run_id: int,
    mailing: Mailing,
    channel: str,
    settings_key: str,
    status: str,
    message: str | None,
) -> None:
    with store.transaction() as connection:
        add_event(connection, run_id, mailing, channel, status, message, channel, settings_key)
