"""The delivery ledger: which readers and outputs have had which month, and which bulletins are approved."""

from dataclasses import dataclass
from datetime import datetime

import pandas as pd

from warehouse.deliveries.receipts import Receipt, address_digest
from warehouse.scripts import query_text
from warehouse.store import Connection, Store, append


@dataclass(frozen=True)
class Mailing:
    """One version of one month's bulletin for one audience, or its figures for one output."""

    month: pd.Period
    version: int
    audience: str

    @property
    def key(self) -> dict[str, object]:
        return {"origin": self.month.start_time.date(), "version": self.version, "audience": self.audience}


@dataclass(frozen=True)
class Delivery:
    version: int
    audience: str
    address: str  # in lower case
    status: str
    message: str | None
    reply: str | None
    recorded_at: datetime
    run_id: int

    @property
    def may_have_left(self) -> bool:
        return self.status in ("sent", "unknown")


def of_month(store: Store, month: pd.Period) -> list[Delivery]:
    with store.connect() as connection:
        rows = connection.execute(query_text("month_deliveries"), {"month": month.start_time.date()})
        return [Delivery(*row) for row in rows.fetchall()]


def last_mailed_month(store: Store) -> pd.Period | None:
    with store.connect() as connection:
        (month,) = connection.execute(query_text("last_mailed_month")).fetchall()[0]
    return pd.Period(month, "M") if month else None


def record(
    store: Store,
    run_id: int,
    mailing: Mailing,
    address: str,
    status: str,
    message: str | None = None,
    reply: str | None = None,
) -> Receipt:
    """`message` is published; `address` and `reply` are not."""
    with store.transaction() as connection:
        recipient_id = _register(connection, address.lower())
        event_id = add_event(connection, run_id, mailing, recipient_id, status, message)
        if reply:
            append(
                connection, "private.server_replies", pd.DataFrame([{"event_id": event_id, "reply": reply}])
            )
    month, digest = str(mailing.month), address_digest(address)
    return Receipt(month, mailing.version, mailing.audience, recipient_id, status, digest)


def add_event(
    connection: Connection,
    run_id: int,
    mailing: Mailing,
    recipient_id: str,
    status: str,
    message: str | None,
    channel: str = "mail",
    settings_key: str | None = None,
) -> int:
    event = {"run_id": run_id, "recipient_id": recipient_id, "status": status, "message": message}
    return connection.execute(
        query_text("record_delivery"),
        mailing.key | event | {"channel": channel, "settings_key": settings_key},
    ).fetchall()[0][0]


def salted_id(connection: Connection, address: str) -> str:
    return connection.execute(query_text("salted_recipient_id"), {"address": address}).fetchall()[0][0]


def _register(connection: Connection, address: str) -> str:
    (used,) = connection.execute(query_text("used_recipient_id"), {"address": address}).fetchall()[0]
    recipient_id = used or salted_id(connection, address)
    connection.execute(query_text("register_recipient"), {"recipient_id": recipient_id, "address": address})
    return recipient_id


def approve(store: Store, run_id: int, mailing: Mailing, digest: str) -> None:
    if not is_approved(store, mailing, digest):
        store.write("approve_bulletin", run_id=run_id, digest=digest, **mailing.key)


def is_approved(store: Store, mailing: Mailing, digest: str) -> bool:
    return not store.read("bulletin_approvals", digest=digest, **mailing.key).empty
