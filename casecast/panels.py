"""Reads the warehouse into the arrays that models work on."""

from collections.abc import Sequence
from datetime import UTC, datetime

import numpy as np
import pandas as pd

from casecast.errors import CommandError
from casecast.workspace import Workspace
from forecasting.panel import PARTS, Driver, Panel, Series
from forecasting.settings import Disruption


def read_panel(workspace: Workspace, as_of: datetime | None = None) -> Panel:
    as_of = as_of or datetime.now(UTC)
    rows = workspace.store.read("panel_cases", as_of=as_of)
    if rows.empty:
        raise CommandError("No cases are loaded yet. `casecast check` shows what the sources would load.")
    months = pd.period_range(rows["month"].min(), rows["month"].max(), freq="M")
    series = tuple(sorted(map(Series._make, rows[["region", "disease"]].drop_duplicates().to_numpy())))

    def grid(column: str) -> np.ndarray:
        wide = rows.pivot(index=["region", "disease"], columns="month", values=column)
        return wide.reindex(index=list(series), columns=months.to_timestamp()).to_numpy(
            float, na_value=np.nan
        )

    disrupted = _disrupted(workspace.settings.disruptions, series, months)
    drivers = _read_drivers(workspace, as_of, series, months)
    return Panel(series, months, grid("cases"), grid("deaths"), grid("population"), disrupted, drivers)


def _read_drivers(
    workspace: Workspace, as_of: datetime, series: Sequence[Series], months: pd.PeriodIndex
) -> tuple[Driver, ...]:
    """Only those of the sources in the settings: a removed source's values stay stored, but unused."""
    lags = {source.name: source.lag for source in workspace.settings.sources}
    monthly = workspace.store.read("panel_drivers", as_of=as_of, sources=list(lags))
    daily = workspace.store.read("panel_daily_drivers", as_of=as_of, sources=list(lags))
    regions = [one.region for one in series]
    drivers = []
    for variable, rows in monthly.groupby("variable"):
        wide = rows.pivot(index="region", columns="month", values="value")
        values = wide.reindex(index=regions, columns=months.to_timestamp()).to_numpy(float)
        by_region = daily[daily["variable"] == variable].set_index("day").groupby("region")["value"]
        name = f"{variable} (variable)" if variable in PARTS else variable
        lag = max(lags[source] for source in rows["source"].unique())
        drivers.append(Driver(name, rows["kind"].min(), lag, values, dict(iter(by_region))))
    return tuple(drivers)


def _disrupted(
    disruptions: Sequence[Disruption], series: Sequence[Series], months: pd.PeriodIndex
) -> np.ndarray:
    mask = np.zeros((len(series), len(months)), bool)
    for period in disruptions:
        affected = [
            one.region in (period.regions or one[:1]) and one.disease in (period.diseases or one[1:])
            for one in series
        ]
        mask |= np.outer(affected, (months >= period.first) & (months <= period.last))
    return mask
