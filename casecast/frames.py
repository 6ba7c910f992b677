"""What `casecast.forecast` returns: the engine's results, as frames with the columns of the views."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from casecast.stages.workers import threads_given_back
from forecasting.alerts.assessment import assess_drivers, month_levels
from forecasting.alerts.settings import SignalSections
from forecasting.data.hierarchy import ROLES
from forecasting.data.months import month_starts
from forecasting.data.panel import Series
from forecasting.data.snapshot import Snapshot
from forecasting.drivers.causes import COLUMNS
from forecasting.engine.engine import Forecast
from forecasting.ensemble.members import MemberForecast
from forecasting.models.base import ENSEMBLE
from forecasting.quantiles import LEVELS

TASK = [*ROLES, "origin", "horizon", "month"]


class Forecasts:
    """The ensemble's forecasts from one month. Each frame is made when it is first used."""

    def __init__(self, snapshot: Snapshot, made: Forecast, notes: Sequence[str]) -> None:
        self.origin = snapshot.month.start_time
        self.notes = tuple(notes)  # how the frame was read
        self._snapshot, self._made = snapshot, made
        self._fits = {
            series: (fit, fit.quantiles)
            for series, fit in sorted(made.fits.items())
            if fit.quantiles is not None
        }

    def __repr__(self) -> str:
        head = f"{len(self._fits):,} series forecast from {self.origin:%Y-%m}; {len(self.skipped):,} skipped."
        return "\n  ".join([head, *self.notes])

    @cached_property
    def quantiles(self) -> pd.DataFrame:
        """As `forecast_quantiles`: one row per region, disease, horizon and quantile."""
        values = np.array([quantiles for _, quantiles in self._fits.values()])
        row, step, level = np.indices(values.shape).reshape(3, -1)
        observed = month_starts(np.array([fit.last_observed.ordinal for fit, _ in self._fits.values()]))
        rows = self._tasks(list(self._fits), row, step + 1)
        rows.insert(len(ROLES), "model", ENSEMBLE)
        return rows.assign(
            quantile=np.array(LEVELS)[level], value=values.ravel(), last_observed=observed[row], issued=False
        )

    @cached_property
    def paths(self) -> pd.DataFrame:
        """As `forecast_paths`: one row per region, disease, path and month."""
        paths = self._made.paths
        assert paths
        row, step, path = np.indices(paths.cases.shape, np.int32).reshape(3, -1)
        is_total = np.array([one in self._snapshot.total_series for one in paths.series])
        rows = self._tasks(paths.series, row, paths.horizons[step])
        rows.insert(TASK.index("horizon"), "path", path + 1)
        return rows.assign(cases=paths.cases.ravel(), is_total=is_total[row])

    @cached_property
    def contributions(self) -> pd.DataFrame:
        """As `driver_contributions`: one row per region, disease, horizon and driver."""
        parts = [
            (row, horizon, driver, value)
            for row, (fit, _) in enumerate(self._fits.values())
            for driver, values in fit.contributions.items()
            for horizon, value in enumerate(values.tolist(), start=1)
        ]
        own = pd.DataFrame(parts, columns=["row", "horizon", "driver", "contribution"])
        kinds = {driver.name: driver.kind for driver in self._snapshot.panel.drivers}
        rows = self._tasks(list(self._fits), own["row"].to_numpy(int), own["horizon"].to_numpy(int)).assign(
            driver=own["driver"],
            kind=own["driver"].replace(kinds),
            contribution=own["contribution"],
            fit_id=pd.Series(dtype="Int64"),
            direction=np.sign(own["contribution"]),
        )
        return rows.merge(self._causes(), "left").drop(columns="direction")

    @cached_property
    def skipped(self) -> pd.DataFrame:
        """The series without a forecast: `region`, `disease`, and why in `message`."""
        fits, last = self._made.fits, self._snapshot.last_month
        rows = [
            (
                *one,
                fits[one].message if one in fits else f"It is taken to have ended by {last[one]}.",
            )
            for one in self._snapshot.panel.series
            if one not in self._fits
        ]
        return pd.DataFrame(rows, columns=[*ROLES, "message"], dtype="str")

    def _tasks(self, series: Sequence[Series], row: np.ndarray, horizon: np.ndarray) -> pd.DataFrame:
        names = pd.DataFrame(series, columns=ROLES, dtype="str").take(row).reset_index(drop=True)
        months = month_starts(self._snapshot.month.ordinal + horizon)
        return names.assign(origin=self.origin, horizon=horizon, month=months)

    def _causes(self) -> pd.DataFrame:
        """For each direction, the months that pull hardest in it, as the view chooses them."""
        rows = pd.DataFrame()
        if self._snapshot.panel.drivers:
            forecasts = {
                fit.key: MemberForecast(quantiles, fit.contributions, fit.late)
                for fit, quantiles in self._fits.values()
            }
            known = month_levels(self._snapshot, SignalSections()).counts.panel
            with threads_given_back():  # the networks replay the past here, not in a worker
                _, rows = assess_drivers(known, self._snapshot.hierarchy, forecasts)
        types = dict.fromkeys(["value", "usual", "effect"], "float") | {"horizon": "int"}
        types |= dict.fromkeys(["first_month", "last_month"], "datetime64[us]")
        rows = rows.reindex(columns=COLUMNS).astype(dict.fromkeys(COLUMNS, "str") | types)
        rows = rows.assign(direction=np.sign(rows["effect"]), pull=-rows["effect"].abs())
        key = [*ROLES, "horizon", "driver", "direction"]
        rows = rows.sort_values(["pull", "first_month"]).drop_duplicates(key)
        rows = rows.rename(columns={"first_month": "value_from", "last_month": "value_to"})
        return rows[[*key, "value", "usual", "value_from", "value_to"]]
