"""The zeros that a source's absent rows imply, and those of a template that nobody has filled in."""

import numpy as np
import pandas as pd

from etl.errors import SourceError
from etl.months import FREQUENCIES, SERIES, as_days, first_of_month
from etl.names import matches
from etl.source import Source
from forecasting.data.diseases import recognise
from forecasting.data.names import UNKNOWN
from forecasting.data.places import Address
from forecasting.data.reports import BESIDE_CASES

MAX_FILLED_ROWS = 20_000_000


def fill_zeros(rows: pd.DataFrame, source: Source, line_list: bool) -> pd.DataFrame:
    if (source.absent or ("zero" if line_list else "missing")) == "missing" or rows.empty:
        return rows
    weekly = rows["step"].eq("week")
    if rows["start"][weekly].dt.day_of_week.nunique() > 1:  # as when each year's weeks begin on 1 January
        rows = as_days(rows, weekly)
    zeros = [_absent(part, str(step), source, line_list) for step, part in rows.groupby("step")]
    filled = pd.concat([rows, *zeros], ignore_index=True)
    added = filled.index >= len(rows)
    for name in (one for one in BESIDE_CASES if rows[one].notna().any()):
        alike = ["disease"] if line_list else SERIES
        # A period without cases had no deaths or admissions, but it may have had tests.
        filled.loc[added & (filled.groupby(alike)[name].transform("count") > 0) & (name != "tests"), name] = 0
    if rows["population"].notna().any():
        latest = filled.sort_values("start", kind="stable").groupby(SERIES)["population"].ffill()
        filled["population"] = filled["population"].mask(added, latest)
    return filled


def _absent(rows: pd.DataFrame, step: str, source: Source, line_list: bool) -> pd.DataFrame:
    """From the disease's first month to the region's last report: beyond, silence is no zero.

    In a line list, zeros must not show who has had a case that is masked. So every region has them for a
    sensitive disease, to the end, and they follow for a harmless disease only from a harmless case.
    """
    periods = pd.date_range(rows["start"].min(), rows["start"].max(), freq=FREQUENCIES[step], unit="us")
    known = {name: recognise(name) for name in rows["disease"].unique()} if line_list else {}
    sensitive = [name for name, disease in known.items() if disease and disease.sensitive]
    harmless = [name for name, disease in known.items() if disease and not disease.sensitive]
    everywhere = pd.MultiIndex.from_product([rows["region"].unique(), sensitive], names=SERIES)
    index = rows.groupby(SERIES).size().index.union(everywhere)
    series = index.to_frame(index=False)
    if len(series) * len(periods) > MAX_FILLED_ROWS:
        raise SourceError(
            f"{len(series):,} series from {periods[0]:%Y-%m} are over the limit of {MAX_FILLED_ROWS:,} "
            "periods. Check the first date, and `columns.region` and `columns.disease`."
        )
    starts = periods.to_numpy()
    months = first_of_month(periods.to_series()).to_numpy()
    reported = first_of_month(rows["start"]).where(rows["cases"].notna())

    def span(role: str, chosen: pd.Series) -> pd.DataFrame:
        return reported.where(chosen).groupby(rows[role]).agg(["min", "max"]).loc[series[role]]

    regions, diseases = span("region", ~rows["disease"].isin(sensitive)), span("disease", reported.notna())
    # From here on, arrays are series by period.
    joined = regions[["min"]].to_numpy()
    last_report = np.where(
        series[["disease"]].isin(harmless),
        span("region", rows["disease"].isin(harmless))[["max"]],
        regions[["max"]],
    )
    due = months <= last_report
    if not line_list:  # a region that is silent for the table's first year joined later
        due &= (months >= joined) | (joined <= periods[0] + pd.DateOffset(years=1))
    due |= (
        source.all_regions_report
        | series[["disease"]].isin(sensitive).to_numpy()
        | matches(series["region"], lambda one: Address.of(one).name == UNKNOWN).to_numpy()[:, None]
    )
    due &= starts + np.timedelta64(6 if step == "week" else 0, "D") >= diseases[["min"]].to_numpy()
    places = periods.get_indexer(rows["start"])
    own = index.get_indexer(pd.MultiIndex.from_frame(rows[SERIES]))
    due[own[places >= 0], places[places >= 0]] = False
    which, when = np.nonzero(due)
    return series.take(which).assign(start=starts[when], step=step, cases=0.0, form="implied")


MONTHS_BACK, FEWEST_MONTHS = 24, 3
FEWEST_CASES = 10  # that a run of such months would have had, at the source's quietest
LONGEST_TEMPLATE = 12


def first_unfilled(
    cases: pd.DataFrame, *, runs_ahead: bool, accepted: pd.Period | None
) -> pd.Timestamp | None:
    """`runs_ahead`: the source has zeros for months that have not ended. Zeros up to `accepted` are true.

    A lone month of zeros may be true as well, so it is loaded, and left to the review of the month.
    """
    sums = cases.groupby("month")["cases"].sum()
    filled = (sums > 0) | (sums.index <= accepted.start_time if accepted else False)
    if not filled.any():
        return None
    last = sums.index[filled][-1]
    earlier, zeros = sums[sums.index <= last][-MONTHS_BACK:], sums.index[sums.index > last]
    if not 0 < len(zeros) <= LONGEST_TEMPLATE or len(earlier) < FEWEST_MONTHS:
        return None
    like_a_template = runs_ahead or len(zeros) > 1 or zeros[-1].month == 12
    # What these months had in earlier years counts too, since a disease may have no cases out of season.
    in_season = earlier.groupby(earlier.index.month).min().reindex(zeros.month).fillna(earlier.min())
    implausible = in_season.clip(upper=earlier.quantile(0.25)).sum() >= FEWEST_CASES
    return zeros[0] if like_a_template and implausible else None
