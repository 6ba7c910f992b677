"""A month's signals, thresholds and test of drivers, which are stored together or not at all."""

import hashlib
from dataclasses import dataclass

import pandas as pd

from warehouse.scripts import query_text
from warehouse.store import Store, append


@dataclass(frozen=True)
class Assessment:
    """Each frame has the columns of its table in schema history, without the id."""

    signals: pd.DataFrame
    thresholds: pd.DataFrame
    driver_skill: pd.DataFrame

    @property
    def key(self) -> str:
        text = "".join(frame.to_csv(index=False) for frame in vars(self).values())
        return hashlib.sha256(text.encode()).hexdigest()[:16]


def latest_key(store: Store, origin: pd.Period, version: int | None) -> str | None:
    rows = store.read("latest_assessment", origin=origin.start_time.date(), version=version)
    return next(iter(rows["result_key"]), None)


def save(
    store: Store, assessment: Assessment, origin: pd.Period, version: int | None, run_id: int, settings: str
) -> None:
    row = {"run_id": run_id, "origin": origin.start_time.date(), "version": version, "settings": settings}
    with store.transaction() as connection:
        added = connection.execute(query_text("add_assessment"), row | {"result_key": assessment.key})
        (assessment_id,) = added.fetchall()[0]
        for table, frame in vars(assessment).items():
            if len(frame):
                append(connection, f"history.{table}", frame.assign(assessment_id=assessment_id))
