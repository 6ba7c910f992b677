"""Brings population and drivers, which keep their sources' own names, to each region and its parents."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from forecasting.data.counts import Counts
from forecasting.data.hierarchy import TOTALS_SOURCE, Hierarchy, add, begun
from forecasting.data.months import carried_forward, month_starts, months_of
from forecasting.data.names import is_unknown, listed
from forecasting.data.naming import Naming
from forecasting.data.panel import PARTS, RETIRED_AFTER_MONTHS, Driver, Series

EVERY_REGION = ""  # the region of a national driver


def regions_meant(rows: pd.DataFrame, naming: Naming, hierarchy: Hierarchy) -> dict[str, str]:
    """By address, for rows with a `source` and a `region`."""
    meant: dict[str, str] = {}
    for _, addresses in (
        rows[["source", "region"]].drop_duplicates().groupby("source", observed=True)["region"]
    ):
        meant |= naming.regions(set(addresses) - {EVERY_REGION}, hierarchy)
    return meant


def served_regions(rows: pd.DataFrame, naming: Naming, hierarchy: Hierarchy) -> pd.DataFrame:
    """One row per `address` of the drivers and `region` that it serves: its `own`, or one that holds it."""
    holders = defaultdict(list)
    for total in hierarchy.of("region"):
        for part in hierarchy.plain_parts("region", total):
            holders[part].append(total)
    served = [
        (address, one, one == region)
        for address, region in sorted(regions_meant(rows, naming, hierarchy).items())
        for one in (region, *holders[region])
    ]
    return pd.DataFrame(served, columns=["address", "region", "own"]).astype(
        {"address": "str", "region": "str", "own": bool}
    )


def population_by_region(rows: pd.DataFrame, naming: Naming, counts: Counts) -> pd.DataFrame:
    """Region, month, population and source. A figure holds from its month until the next."""
    if rows.empty:
        return rows
    stated = rows.assign(
        address=rows["region"], region=rows["region"].map(regions_meant(rows, naming, counts.hierarchy))
    )
    merged = stated.groupby("region")["address"].transform("nunique") > 1
    parts = [stated[~merged], *(_merged(own) for _, own in stated[merged].groupby("region"))]
    own = pd.concat(parts, ignore_index=True)[list(rows.columns)]
    return pd.concat([own, *_of_parents(own, counts)], ignore_index=True)


def population_grid(
    rows: pd.DataFrame, delays: np.ndarray | int, regions: Sequence[str], months: np.ndarray
) -> np.ndarray:
    """Region by month. Each figure holds from so many months after its own; one with NaN never does."""
    rows = rows.assign(out=months_of(rows["month"]) + delays).dropna(subset="out").sort_values("month")
    if rows.empty:
        return np.broadcast_to(np.nan, (len(regions), len(months)))
    wide = rows.pivot_table(index="out", columns="region", values="population", aggfunc="last").ffill()
    wide = wide.set_axis(wide.index.astype(int)).reindex(months, method="ffill")
    return wide.reindex(columns=regions).to_numpy(float).T


def drivers_by_series(
    monthly: pd.DataFrame,
    daily: pd.DataFrame,
    served: pd.DataFrame,
    lags: Mapping[str, int],
    series: Sequence[Series],
    months: np.ndarray,
) -> list[tuple[int, Driver]]:
    """Each with its first month. A region with several addresses gets their mean, as does a parent."""
    regions = pd.Index(sorted({one.region for one in series}))
    rows, served = regions.get_indexer([one.region for one in series]), served[served["region"].isin(regions)]
    days = dict(iter(daily.groupby("variable", observed=True)))
    monthly = monthly.assign(column=months_of(monthly["month"]) - months[0])
    drivers = []
    for variable, own in sorted(monthly.groupby("variable", observed=True), key=lambda group: group[0]):
        values = np.full((len(regions), len(months)), np.nan)
        inside = own[own["column"].between(0, len(months) - 1)]
        if (national := inside[inside["region"] == EVERY_REGION]).empty:
            means = _means(inside, served, "column")
            values[regions.get_indexer(means["region"]), means["column"]] = means["value"]
        else:
            values[:, national["column"]] = national["value"]
        driver = Driver(
            name=f"{variable} (variable)" if variable in PARTS else variable,
            kind=min(own["kind"].unique()),
            lag=max(lags[source] for source in own["source"].unique()),
            values=values[rows],
            days=_days_by_region(days[variable], served, regions) if variable in days else {},
        )
        drivers.append((own["column"].min() + months[0], driver))
    return drivers


def driver_sources(
    monthly: pd.DataFrame, served: pd.DataFrame, series: Sequence[Series]
) -> list[frozenset[str]]:
    used = monthly[["source", "region"]].drop_duplicates().astype("str").rename(columns={"region": "address"})
    by_region = used.merge(served).groupby("region")["source"].unique().to_dict()
    national = list(used["source"][used["address"] == EVERY_REGION])
    return [frozenset([*national, *by_region.get(one.region, ())]) for one in series]


def later_months(drivers: pd.DataFrame, origin: pd.Period) -> str:
    """A sentence on the drivers' values after the origin; empty if there are none."""
    if (later := drivers[drivers["month"] > origin.start_time]).empty:
        return ""
    names = listed(later["variable"].unique())
    return (
        f"The values of {names} after {origin}, up to {later['month'].max():%Y-%m}, are not used yet. A "
        "forecast sees no driver later than its cases."
    )


def _days_by_region(rows: pd.DataFrame, served: pd.DataFrame, regions: pd.Index) -> dict[str, pd.Series]:
    if len(national := rows[rows["region"] == EVERY_REGION]):
        return dict.fromkeys(regions, national.set_index("day")["value"].sort_index())
    return {
        region: own.set_index("day")["value"] for region, own in _means(rows, served, "day").groupby("region")
    }


def _means(rows: pd.DataFrame, served: pd.DataFrame, time: str) -> pd.DataFrame:
    served = served[served["address"].isin(rows["region"].unique())]
    served = served[served["own"] | ~served["region"].isin(served["region"][served["own"]])]
    values = rows[[time, "value"]].assign(address=rows["region"].astype("str")).merge(served)
    return values.groupby(["region", time], as_index=False)["value"].mean()


def _merged(rows: pd.DataFrame) -> pd.DataFrame:
    """Each address counts from its first figure to its last, so that an old name is not added to the new."""
    wide = rows.pivot(index="address", columns="month", values="population")
    figures = wide.to_numpy(float)
    due = begun(figures) & begun(figures[:, ::-1])[:, ::-1]
    sums = pd.DataFrame({"month": wide.columns, "population": add(carried_forward(figures), due).values})
    return sums.assign(region=rows["region"].iloc[0], source=rows["source"].iloc[0])


def _of_parents(rows: pd.DataFrame, counts: Counts) -> list[pd.DataFrame]:
    """For the declared totals without figures of their own, wherever each of their places has one."""
    hierarchy, own = counts.hierarchy, set(rows["region"].unique())
    wanted = [
        one.name for one in hierarchy.of("region").values() if one.basis == "declared" and one.name not in own
    ]
    if not wanted or not counts.series:
        return []
    months = np.arange(min(counts.months[0], months_of(rows["month"]).min()), counts.months[-1] + 1)
    counted = pd.DataFrame(np.isfinite(counts.values.cases), columns=counts.months)
    counted = (
        counted.groupby([one.region for one in counts.series]).any().reindex(columns=months, fill_value=False)
    )
    ended = (
        pd.DataFrame(counts.retired, columns=counts.months)
        .groupby([one.region for one in counts.series])
        .all()
    )
    seen = np.where(counted, np.arange(len(months)), np.nan)
    # A place exists from its first count until a year after its last; before the cases begin, as it then did.
    exists = pd.DataFrame(
        np.arange(len(months)) - carried_forward(seen) < RETIRED_AFTER_MONTHS, counted.index, months
    )
    exists.loc[:, : counts.months[0]] = (
        counted[[counts.months[0]]].to_numpy().repeat(counts.months[0] - months[0] + 1, axis=1)
    )
    exists &= ~ended.reindex(columns=months, fill_value=False)
    residents = pd.DataFrame(population_grid(rows, 0, list(exists.index), months), exists.index)
    parents = []
    for name in wanted:
        total = Series(name, "")
        parts = sorted(
            one for one in hierarchy.ever_within(total) if _has_residents(one.region, hierarchy, exists.index)
        )
        regions = [one.region for one in parts]
        held = add(
            residents.loc[regions].to_numpy(),
            exists.loc[regions].to_numpy() & hierarchy.held(total, parts, months),
        )
        figures = pd.Series(held.values)[held.coverage == 1]
        figures = figures[figures.ne(figures.shift())]
        frame = {
            "region": name,
            "month": month_starts(months[figures.index]),
            "population": figures.to_numpy(),
        }
        parents.append(pd.DataFrame(frame).assign(source=TOTALS_SOURCE))
    return parents


def _has_residents(region: str, hierarchy: Hierarchy, counted: pd.Index) -> bool:
    return region in counted and region not in hierarchy.of("region") and not is_unknown(region)
