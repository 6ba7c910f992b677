"""Which changes to a month's counts are large enough that those who read the earlier ones must hear."""

from collections import defaultdict
from math import isnan
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from forecasting.data.panel import Series
from forecasting.data.snapshot import Snapshot
from forecasting.nowcast.nowcast import Foreseen

# Reports trickle in for months, and changes below either of these alter nobody's plans.
LEAST_CHANGE, LEAST_SHARE = 10, 0.2

Measure = Literal["cases", "deaths"]


class Revision(NamedTuple):
    series: Series
    before: float  # NaN if the count had not arrived
    after: float  # NaN if it has been withdrawn
    measure: Measure = "cases"

    @property
    def size(self) -> float:
        before, after = (0 if isnan(one) else one for one in (self.before, self.after))
        return abs(after - before)


def material_changes(
    then: Snapshot, now: Snapshot, month: pd.Period, foreseen: Foreseen | None = None
) -> list[Revision]:
    """Of cases and then of deaths, each largest first. Either snapshot may end later than the month.

    A count that was known to be lacking misled nobody about its series, so it is measured against its
    disease's sum. A name that came, went or now covers other places has nothing to be compared with.
    Nor is it news that a count has moved towards, or into, the 95% range that was `foreseen` for it.
    """
    return [*_changes(then, now, month, "cases", foreseen or {}), *_changes(then, now, month, "deaths", {})]


def _changes(
    then: Snapshot, now: Snapshot, month: pd.Period, measure: Measure, foreseen: Foreseen
) -> list[Revision]:
    before, after = _counts(then, month, measure), _counts(now, month, measure)
    sums: dict[str, float] = defaultdict(float)
    for series, count in before.items():
        if count > 0 and series not in then.total_series:
            sums[series.disease] += count
    changes = {}
    for series in before.keys() & after.keys():
        revision = Revision(series, before[series], after[series], measure)
        if revision.size < LEAST_CHANGE or series in now.computed:
            continue
        base = sums[series.disease] if np.isnan(revision.before) else revision.before
        restated = now.restated_since(then, series) or _parts_moved(then, now, series)
        quantiles = foreseen.get(series, {}).get(month)
        usual = quantiles is not None and (
            np.minimum(revision.before, quantiles[1]) <= revision.after <= quantiles[-2]
        )
        if revision.size >= LEAST_SHARE * base and not (restated or usual):
            changes[series] = revision
    # A total only repeats the change of its parts.
    own = (one for series, one in changes.items() if len(now.hierarchy.within(series) & changes.keys()) == 1)
    return sorted(own, key=lambda one: (-one.size, one.series))


def _parts_moved(then: Snapshot, now: Snapshot, total: Series) -> bool:
    if total not in then.total_series:
        return False
    changed = then.hierarchy.within(total) ^ now.hierarchy.within(total)
    return any(one in then.rows and one in now.rows for one in changed)


def _counts(snapshot: Snapshot, month: pd.Period, measure: Measure) -> dict[Series, float]:
    panel = snapshot.panel
    if month not in panel.months:
        return dict.fromkeys(panel.series, np.nan)
    counts = panel.deaths if measure == "deaths" else panel.counts
    return dict(zip(panel.series, counts[:, panel.months.get_loc(month)].tolist(), strict=True))
