"""What each DHIS2 server holds of ours, so that a value is sent once and can be taken back."""

import pandas as pd

from warehouse.scripts import query_text
from warehouse.store import Store, append

KEY = ["element", "unit", "month"]


def read(store: Store, server: str, since: pd.Period) -> pd.DataFrame:
    """By KEY: `value`, `origin` and `in_doubt`."""
    return store.read_months("dhis2_values", server=server, since=since.start_time.date()).set_index(KEY)


def save(store: Store, server: str, rows: pd.DataFrame) -> None:
    """Replaces the rows with these keys."""
    if rows.empty:
        return
    rows = rows.reset_index()
    rows = rows.assign(server=server, **{one: rows[one].dt.to_timestamp() for one in ("month", "origin")})
    with store.transaction() as connection:
        connection.register("replaced", rows)
        connection.execute(query_text("forget_dhis2_values"))
        append(connection, "private.dhis2_values", rows[rows["value"].notna() | rows["in_doubt"]])
