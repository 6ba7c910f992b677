"""Whether ranges hold far ahead, and whether chances come true, through `casecast backtest`.

python benchmarks/chances.py [WORK]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from accuracy import FOLDER, ORIGINS, backtest, read

FAR = "\n[forecast]\nhorizon = 36\n"
# Each winter's beginning, where an early season misleads most.
WINTERS = {
    "germany_influenza": [f"{year}-{month}" for year in (2023, 2024, 2025) for month in (11, 12)]
    + ["2025-01"],
    "germany_states": [f"{year}-12" for year in (2016, 2017, 2018, 2022, 2023)],
    "singapore": [f"{year}-{month}" for year in (2016, 2018, 2019) for month in ("03", "09")],
}
# Of the series that averaged 10 cases a month in the year before the origin.
RANGES = """
select horizon, cases.cases between quantiles[3] and quantiles[21] as inside
from forecast_versions
join cases using (region, disease, month)
semi join (
    select region, disease, month as origin from cases
    qualify avg(cases) over (partition by region, disease order by month rows 11 preceding) >= 10
) using (region, disease, origin)
where shown and model = 'ensemble' and status = 'reported'
"""
# An early, strong season has 20 cases in its first six months or fewer, and twice those of the year before.
CHANCES = """
with spans as (
    select *, (
        select sum(cases) from cases
        where cases.region = spans.region and cases.disease = spans.disease
            and month + interval 1 year between first_month and origin
    ) as so_far_before
    from span_forecasts as spans
    join (select fit_id, span, outcome from span_errors) using (fit_id, span)
),
marked as (
    select *, span = 'season' and datediff('month', first_month, origin) < 6
        and observed >= greatest(20, 2 * so_far_before) as early
    from spans
)
select 'last' as beats, early, chance_above_last as chance, outcome > year_before as happened
from marked where observed <= year_before and year_before >= 20
union all
select 'record', early, chance_above_record, outcome > record
from marked where observed <= record and record >= 20
"""


def measure(work: Path) -> None:
    for panel, origins in ORIGINS.items():
        backtest(work / panel, FOLDER / "panels" / f"{panel}.csv", origins, FAR)
    for panel, origins in WINTERS.items():
        backtest(work / panel, FOLDER / "as_known/panels" / f"{panel}.csv.gz", origins)
    ranges = pd.concat({panel: read(work / panel, RANGES) for panel in ORIGINS}, names=["panel", None])
    held = ranges.groupby(["horizon", "panel"])["inside"].mean().unstack()
    held["mean"] = held.mean(axis=1)
    bands = held.groupby(pd.cut(held.index, [0, 12, 18, 36]), observed=True).mean()
    print("The 90% range held:", (100 * pd.concat([held[:18], bands])).round(1).to_string(), sep="\n")
    chances = pd.concat(
        {one: read(work / one, CHANCES) for one in (*ORIGINS, *WINTERS)}, names=["panel", None]
    )
    chances["band"] = pd.cut(chances["chance"], [-np.inf, 0.0999, 0.3, 0.7, 0.9, 1])
    for name, rows, by in (
        ("All spans that were still open", chances, "beats"),
        ("The same, by panel", chances, "panel"),
        ("Early, strong seasons", chances[chances["early"].fillna(False)], "beats"),
    ):
        how = {"n": ("chance", "size"), "said": ("chance", "mean"), "happened": ("happened", "mean")}
        print(name, rows.groupby([by, "band"], observed=True).agg(**how).round(3).to_string(), sep="\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measure(Path(sys.argv[1] if sys.argv[1:] else scratch))
