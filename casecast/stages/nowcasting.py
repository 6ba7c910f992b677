"""Stores the nowcasts, which are worked out beside the forecasts."""

from collections.abc import Collection, Iterable

import pandas as pd

from casecast.runs import Run
from forecasting.data.snapshot import Snapshot
from forecasting.engine.planning import Planner
from forecasting.models.base import ENSEMBLE
from forecasting.nowcast.nowcast import Nowcast
from warehouse.results import fits, nowcasts
from warehouse.results.editions import Edition


def store_past_nowcasts(
    run: Run, planner: Planner, origins: Iterable[pd.Period], refreshed: Collection[pd.Period]
) -> None:
    """As with fits, those that are stored are made again only at `refreshed` origins."""
    store, load = run.workspace.store, planner.snapshot.load
    stored = nowcasts.stored_sets(store)
    made: dict[nowcasts.Issued, Nowcast] = {}
    issued = {origin for origin, version in stored if version}
    for origin in origins:
        old = stored.get((origin, None))
        if (
            origin not in issued
            and (old is None or origin in refreshed)
            and planner.selected(origin, [ENSEMBLE])
        ):
            nowcast = _with_late_months(run, planner.at(origin), run.id)
            if old is None or old.key != nowcast.key:
                made[origin, None] = nowcast
    nowcasts.save(store, run.id, load, made)


def store_nowcasts(run: Run, edition: Edition, snapshot: Snapshot) -> None:
    """An issued version's are stored once."""
    key = edition.month, edition.version
    old = nowcasts.stored_sets(run.workspace.store).get(key)
    if old is None or edition.version is None:
        nowcast = _with_late_months(run, snapshot, edition.run)
        if old is None or old.key != nowcast.key:
            nowcasts.save(run.workspace.store, run.id, edition.load, {key: nowcast})


def _with_late_months(run: Run, snapshot: Snapshot, last_run: int) -> Nowcast:
    assert snapshot.nowcast
    if (snapshot.panel.months_late == 0).all():
        return snapshot.nowcast
    return snapshot.nowcast.with_late(
        fits.late_months(run.workspace.store, snapshot.load, last_run, snapshot.month)
    )
