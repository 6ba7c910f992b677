"""What a load tells the operator, beyond how many values changed."""

from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from etl.load.prepare import Extract
from etl.months import SERIES, VARIABLE
from forecasting.data.archive import Archive
from forecasting.data.hierarchy import Total
from forecasting.data.names import listed
from forecasting.data.reports import NEVER
from forecasting.data.revisions import LEAST_CHANGE
from warehouse.archive import datasets
from warehouse.archive.datasets import CASES, DRIVERS, JUDGEMENTS, Change, Dataset, Stored, rows_like, stacked

_FEWEST_COUNTS, _NEARLY_ALL, _MANY = 6, 0.75, 0.2


def kept_counts(kept: pd.DataFrame) -> Iterator[str]:
    if len(kept):
        yield (
            f"{len(kept):,} counts that it no longer has are kept ({_extent(kept)}); "
            '`dropped_rows = "withdraw"` lets them go.'
        )


def retired_notes(archive: Archive, source: str) -> Iterator[str]:
    ends, rows = archive.naming.retired_from, archive.reports.current
    if (ends == NEVER).all():
        return
    lost = rows[
        (rows["day"] >= ends[rows["row"]])
        & (rows["cases"] > 0)
        & (archive.run_days.sources[rows["row"]] == source)
    ]
    if len(lost):
        names = listed(dict.fromkeys(archive.naming.before[row].label for row in lost["row"].unique()), 3)
        yield f"{lost['cases'].sum():,.0f} cases are left out, since [retired] covers them: {names}."


def account_notes(
    changes: Mapping[Dataset, Change], new_totals: Sequence[Total], before: Stored, after: Stored, source: str
) -> Iterator[str]:
    """What is new in one source's monthly counts, and in what is made of them."""
    own, cases = changes[CASES].of([source]), after[CASES][after[CASES]["source"] == source]
    yield from _replaced_month(own.revised, before[CASES])
    yield from _withdrawals(own.withdrawn, cases)
    arrived = stacked([own.new, own.revised])
    # A few more are common, since a death may come months after the report of its case.
    if len(odd := arrived[arrived["deaths"] >= arrived["cases"] + LEAST_CHANGE]):
        yield f"Loaded, but with far more deaths than cases: {_examples(odd, 'disease', 'deaths')}."
    for total in new_totals:
        if total.basis == "found" and cases[total.role].eq(total.name).any():
            yield describe_total(total)
    series = changes[datasets.SERIES].revised
    restated = series[series["restated_at"] > before[datasets.SERIES]["restated_at"].max()]
    if len(restated := restated[rows_like(restated, cases, SERIES)]):
        names = listed(restated["disease"] + " in " + restated["region"], 3)
        yield f"Restated, so that earlier forecasts are no longer scored: {names}."
    judged = changes[JUDGEMENTS].of([source])
    fresh = stacked([judged.new, judged.revised])
    fresh = fresh[fresh["status"].eq("not_reported") | fresh["outlier"].astype(bool)]
    if len(fresh := fresh[~rows_like(fresh, before[JUDGEMENTS], [*CASES.key, "status", "outlier"])]):
        for outlier, rows in fresh.merge(cases, on=CASES.key).groupby("outlier"):
            flag = "outlier" if outlier else "apparently not reported"
            yield f"Loaded and flagged as {flag}: {_examples(rows, 'disease', 'cases')}."


def _withdrawals(gone: pd.DataFrame, cases: pd.DataFrame) -> Iterator[str]:
    in_part = rows_like(gone, cases, SERIES)
    if not in_part.all():
        yield f"Withdrawn as a whole, or moved to another name: {_extent(gone[~in_part])}."
    if in_part.any():
        yield f"Withdrawn: {_extent(gone[in_part])}."


def _replaced_month(revised: pd.DataFrame, before: pd.DataFrame) -> Iterator[str]:
    """Late reports raise some of a month's counts. Those of another month nearly all differ, both ways."""
    if revised.empty:
        return
    then = before[before["month"].isin(revised["month"].unique()) & (before["cases"] > 0)]
    then = then[then["source"].isin(revised["source"].unique())]
    both = then.merge(revised[[*CASES.key, "cases"]], how="left", on=CASES.key, suffixes=("", "_now"))
    step = both["cases_now"] - both["cases"]
    months = both.assign(changed=step.abs() > 0, lower=step < 0).groupby("month")
    shares = months[["changed", "lower"]].mean()
    odd = (months.size() >= _FEWEST_COUNTS) & (shares["changed"] >= _NEARLY_ALL) & (shares["lower"] >= _MANY)
    if odd.sum() == 1:  # several are a new way of counting
        yield (
            f"Nearly every count of {odd.idxmax():%Y-%m} has changed, and many are lower. If another "
            "month's export was given that date, correct the date and load it again."
        )


def _extent(rows: pd.DataFrame) -> str:
    names = listed((rows["disease"] + " in " + rows["region"]).unique(), 3)
    return f"{names}, from {rows['month'].min():%Y-%m} to {rows['month'].max():%Y-%m}"


def odd_values(extract: Extract, changes: Sequence[Change]) -> Iterator[str]:
    for change in (change for change in changes if change.dataset == DRIVERS and change):
        odd = _odd_drivers(extract.rows[DRIVERS])
        if len(odd := odd[rows_like(odd, pd.concat([change.new, change.revised]), DRIVERS.key)]):
            yield f"Loaded, but far out of line: {_examples(odd, 'variable', 'value')}."


def _odd_drivers(drivers: pd.DataFrame) -> pd.DataFrame:
    """The rows that lie ten times the series' usual range from its median."""
    values = drivers.groupby(VARIABLE)["value"]
    usual_range = values.transform("quantile", 0.9) - values.transform("quantile", 0.1)
    far = (drivers["value"] - values.transform("median")).abs() > 10 * usual_range
    return drivers[far & (usual_range > 0) & (values.transform("count") >= 12)]


def describe_total(total: Total) -> str:
    what = f"the sum of {listed(sorted(total.parts))}" if total.parts_known else "a total, by its name"
    return f"{total.name} is {what}, so it is left out of sums."


def _examples(rows: pd.DataFrame, subject: str, figure: str) -> str:
    """The newest first, and of those the largest."""
    rows = rows.sort_values(["month", figure, "region", subject], ascending=[False, False, True, True])
    examples = (
        f"{name} {f'in {region} ' if region else ''}{month:%Y-%m} ({value:,.10g})"
        for region, name, month, value in rows[["region", subject, "month", figure]].itertuples(index=False)
    )
    return listed(examples, 3)
