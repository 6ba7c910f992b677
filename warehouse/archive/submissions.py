"""Reads the forecasts that others have made."""

from collections.abc import Iterable

import pandas as pd

from forecasting.data.archive import Archive
from forecasting.data.panel import Series
from forecasting.data.submissions import Deadlines, Matcher, Submission
from warehouse.archive.datasets import SUBMISSIONS, no_rows, typed
from warehouse.store import Store


def read_submitted(store: Store, source: str, origins: Iterable[pd.Period], load: int) -> pd.DataFrame:
    """Rows of SUBMISSIONS, as they stood after a load."""
    if not load:
        return no_rows(SUBMISSIONS)
    rows = store.read(
        "submitted", source=source, origins=[one.start_time.date() for one in origins], load=load
    )
    return typed(rows.assign(quantiles=[tuple(one.tolist()) for one in rows["quantiles"]]))


def read_deadlines(store: Store, archive: Archive) -> Deadlines:
    first_issues = store.read_months("first_issues").itertuples(index=False) if store.path.exists() else ()
    return Deadlines(archive, dict(first_issues))


def read_submissions(
    store: Store, source: str, origin: pd.Period, deadlines: Deadlines, matcher: Matcher, horizon: int
) -> dict[Series, Submission]:
    """What came in time stands, whatever came later."""
    last, deadline = deadlines.archive.load, deadlines.last_load(origin)

    def as_of(load: int, *, in_time: bool) -> dict[Series, Submission]:
        forecasts = matcher.by_series(read_submitted(store, source, [origin], load), horizon)
        return {series: Submission(quantiles, in_time) for series, quantiles in forecasts.items()}

    with store.kept_open():
        if deadline is None:
            return as_of(last, in_time=True)
        return as_of(last, in_time=False) | as_of(deadline, in_time=True)
