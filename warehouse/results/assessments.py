"""A month's alerts, signals, thresholds and test of drivers, which are stored together or not at all."""

from typing import NamedTuple

import pandas as pd

from forecasting.alerts.assessment import Assessment
from warehouse.scripts import query_text
from warehouse.store import Store, append


class StoredAssessment(NamedTuple):
    id: int
    key: str
    settings: str  # [signals], as JSON
    has_alerts: bool  # an earlier release stored none


def latest(store: Store, origin: pd.Period, version: int | None) -> StoredAssessment | None:
    rows = store.read("latest_assessment", origin=origin.start_time.date(), version=version)
    return next(map(StoredAssessment._make, rows.itertuples(index=False)), None)


def save(
    store: Store,
    assessment: Assessment,
    origin: pd.Period,
    version: int | None,
    run_id: int,
    load: int,
    settings: str,
) -> None:
    row = {
        "run_id": run_id,
        "load_id": load,
        "origin": origin.start_time.date(),
        "version": version,
        "settings": settings,
    }
    tables = vars(assessment) | {"alerts": assessment.alerts.assign(afterwards=False)}
    with store.transaction() as connection:
        added = connection.execute(query_text("add_assessment"), row | {"result_key": assessment.key})
        (assessment_id,) = added.fetchall()[0]
        for table, frame in tables.items():
            if len(frame):
                append(connection, f"history.{table}", frame.assign(assessment_id=assessment_id))


def add_alerts(store: Store, stored: StoredAssessment, alerts: pd.DataFrame) -> None:
    """To an issue that has none. Its signals stay as they were issued."""
    with store.transaction() as connection:
        append(connection, "history.alerts", alerts.assign(assessment_id=stored.id, afterwards=True))


def steps_told(store: Store, origin: pd.Period, load: int) -> pd.DataFrame:
    """The columns of the query of that name."""
    return store.read("steps_told", origin=origin.start_time.date(), load=load)


def backtest_alerts(store: Store) -> pd.Series:
    """The sums of `alert_scores` over all diseases."""
    return store.read("backtest_alerts").iloc[0]
