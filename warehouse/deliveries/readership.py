"""Which editions have reached an audience, and which signals they told it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from forecasting.alerts.late import Heard, LateSignal, ToldAlert
from forecasting.alerts.levels import Level
from forecasting.data.panel import Series
from warehouse.deliveries.ledger import Mailing
from warehouse.results.editions import Edition
from warehouse.scripts import query_text
from warehouse.store import Store

# How far a bulletin looks back where no earlier one can have reported late signals.
MONTHS_MADE_UP = 3


class Vantage(NamedTuple):
    """The counts up to a month, as known after a load."""

    month: pd.Period
    load: int


@dataclass(frozen=True)
class Readership:
    """Where an audience stands before an edition."""

    judged: Vantage  # these counts are history, or their signals have been told
    heard: Heard
    told: Mapping[Series, ToldAlert]  # the last word of each episode
    last: Vantage | None  # of its last bulletin
    months: tuple[pd.Period, ...]  # of all its bulletins


def read_readership(store: Store, edition: Edition, *names: str) -> Readership:
    """Of one audience, by its name and any former ones."""
    month = edition.month.start_time.date()
    reached = store.read_months("audience_editions", names=list(names), month=month, run=edition.run)
    judged = _judged(store, edition, reached)
    rows = store.read_months(
        "audience_heard",
        names=list(names),
        origins=[origin.start_time.date() for origin in reached["origin"]],
        versions=reached["version"].tolist(),
        runs=reached["reached_in"].tolist(),
        load=edition.load,
        since=judged.month.start_time.date(),
    )
    signals, quiet = (
        {(Series(row.region, row.disease), row.month): row.cases for row in part.itertuples()}
        for part in (rows[rows["signal"]], rows[~rows["signal"]])
    )
    told = {
        Series(row.region, row.disease): ToldAlert(Level.of(row.level), row.reason)
        for row in rows[rows["signal"]].itertuples()
    }
    own = reached[reached["own"]]
    last = _vantage(own.iloc[-1]) if len(own) else None
    return Readership(judged, Heard(signals, quiet), told, last, tuple(own["origin"].unique()))


def audiences_served(store: Store, edition: Edition) -> set[str]:
    """Those that `record_bulletin` has recorded for the edition."""
    rows = store.read("edition_audiences", month=edition.month.start_time.date(), version=edition.version)
    return set(rows["audience"])


def record_bulletin(
    store: Store, run_id: int, mailing: Mailing, late: Sequence[LateSignal], *, handed_over: bool
) -> None:
    key = mailing.key | {"run_id": run_id}
    columns = {
        "regions": [one.series.region for one in late],
        "diseases": [one.series.disease for one in late],
        "months": [one.month.start_time.date() for one in late],
        "methods": [one.reason for one in late],
        "cases": [float(one.cases) for one in late],
    }
    with store.transaction() as connection:
        connection.execute(query_text("record_bulletin"), key | {"handed_over": handed_over})
        connection.execute(query_text("record_late_reports"), key | columns)


def _judged(store: Store, edition: Edition, reached: pd.DataFrame) -> Vantage:
    if len(reached):
        whole = reached[reached["had_late_reports"]]
        # Schema 1's bulletins had no late reports, so what they let pass is made up for.
        recent = reached[reached["origin"] >= reached["origin"].max() - MONTHS_MADE_UP]
        return _vantage(whole.iloc[-1] if len(whole) else recent.iloc[0])
    first = store.read_months("first_months", run=edition.run).iloc[0]
    # The newest month of the first load was never history, even if it was not issued.
    start = min(first["origin"], max(first["month"], first["origin"] - MONTHS_MADE_UP))
    return Vantage(start - 1, int(first["load_id"]))


def _vantage(row: pd.Series) -> Vantage:
    return Vantage(row["origin"], int(row["load_id"]))
