"""What a load tells the operator, beyond how many values changed."""

from collections.abc import Iterator, Sequence

import pandas as pd

from etl.judge.flags import odd_drivers
from etl.months import SERIES
from etl.prepare import Extract
from forecasting.listing import listed
from forecasting.totals import Total
from warehouse.observations import CASES, DRIVERS, Change, Verdicts, rows_like


def kept_counts(extract: Extract, stored_cases: pd.DataFrame) -> Iterator[str]:
    if CASES in extract.rows and len(stored_cases) > len(extract.rows[CASES]):
        kept = stored_cases[~rows_like(stored_cases, extract.rows[CASES], CASES.key)]
        yield (
            f"{len(kept):,} counts that it no longer has are kept ({_extent(kept)}); "
            '`dropped_rows = "withdraw"` lets them go.'
        )


def withdrawals(changes: Sequence[Change]) -> Iterator[str]:
    for change in changes:
        if change.dataset == CASES and len(change.withdrawn):
            yield f"Withdrawn: {_extent(change.withdrawn)}."


def _extent(rows: pd.DataFrame) -> str:
    names = listed((rows["disease"] + " in " + rows["region"]).unique(), 3)
    return f"{names}, from {rows['month'].min():%Y-%m} to {rows['month'].max():%Y-%m}"


def odd_values(extract: Extract, changes: Sequence[Change]) -> Iterator[str]:
    for change in (change for change in changes if change.dataset == DRIVERS and change):
        odd = odd_drivers(extract.rows[DRIVERS])
        if len(odd := odd[rows_like(odd, pd.concat([change.new, change.revised]), DRIVERS.key)]):
            yield f"Loaded, but far out of line: {_examples(odd, 'variable', 'value')}."


def verdict_notes(verdicts: Verdicts, cases: pd.DataFrame, source: str) -> Iterator[str]:
    """What is new in the verdicts on one source's counts."""
    cases = cases[cases["source"] == source]
    for total in verdicts.new_totals:
        if total.basis == "found" and cases[total.role].eq(total.name).any():
            yield describe_total(total)
    events = verdicts.series_events
    restated = events[events["event"] == "restated"]
    if len(restated := restated[rows_like(restated, cases, SERIES)]):
        names = listed(restated["disease"] + " in " + restated["region"], 3)
        yield f"Restated, so that earlier forecasts are no longer scored: {names}."
    fresh = pd.concat([verdicts.judgements.new, verdicts.judgements.revised])
    fresh = fresh[fresh["status"].eq("not_reported") | fresh["outlier"].astype(bool)]
    if len(fresh := fresh[fresh["source"] == source]):
        fresh = fresh.merge(cases, on=CASES.key)
        for outlier, rows in fresh.groupby("outlier"):
            flag = "outlier" if outlier else "apparently not reported"
            yield f"Loaded and flagged as {flag}: {_examples(rows, 'disease', 'cases')}."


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
