"""Fills in the zeros of a source in which an absent row means no cases."""

import numpy as np
import pandas as pd

from etl.errors import SourceError
from etl.months import FREQUENCIES, SERIES, first_of_month
from etl.names import UNKNOWN
from etl.source import Source

MAX_FILLED_ROWS = 20_000_000


def fill_zeros(rows: pd.DataFrame, source: Source, line_list: bool) -> pd.DataFrame:
    if (source.absent or ("zero" if line_list else "missing")) == "missing" or rows.empty:
        return rows
    zeros = [_absent(part, str(step), source, line_list) for step, part in rows.groupby("step")]
    filled = pd.concat([rows, *zeros], ignore_index=True)
    added = filled.index >= len(rows)
    if rows["deaths"].notna().any():
        filled.loc[added & (filled.groupby(SERIES)["deaths"].transform("count") > 0), "deaths"] = 0
    if rows["population"].notna().any():
        latest = filled.sort_values("start", kind="stable").groupby(SERIES)["population"].ffill()
        filled["population"] = filled["population"].mask(added, latest)
    return filled


def _absent(rows: pd.DataFrame, step: str, source: Source, line_list: bool) -> pd.DataFrame:
    """From the disease's first month to the region's last report: beyond, silence is no zero."""
    periods = pd.date_range(rows["start"].min(), rows["start"].max(), freq=FREQUENCIES[step], unit="us")
    groups = rows.groupby(SERIES)
    series = groups.size().index.to_frame(index=False)
    if len(series) * len(periods) > MAX_FILLED_ROWS:
        raise SourceError(
            f"{len(series):,} series from {periods[0]:%Y-%m} are over the limit of {MAX_FILLED_ROWS:,} "
            "periods. Check the first date, and `columns.region` and `columns.disease`."
        )
    starts = periods.to_numpy()
    months = first_of_month(periods.to_series()).to_numpy()
    reported = first_of_month(rows["start"]).where(rows["cases"].notna())
    regions, diseases = (
        reported.groupby(rows[role]).agg(["min", "max"]).loc[series[role]] for role in SERIES
    )
    # From here on, arrays are series by period.
    joined, last_report = regions[["min"]].to_numpy(), regions[["max"]].to_numpy()
    due = months <= last_report
    if not line_list:  # a region that is silent for the table's first year joined later
        due &= (months >= joined) | (joined <= periods[0] + pd.DateOffset(years=1))
    due |= source.all_regions_report | series[["region"]].eq(UNKNOWN).to_numpy()
    due &= starts + np.timedelta64(6 if step == "week" else 0, "D") >= diseases[["min"]].to_numpy()
    places = periods.get_indexer(rows["start"])
    due[groups.ngroup().to_numpy()[places >= 0], places[places >= 0]] = False
    which, when = np.nonzero(due)
    return series.take(which).assign(start=starts[when], step=step, cases=0.0)
