"""Times the example queries on the 1,170 series in ../shared, and measures the store and its growth.

python benchmarks/warehouse_queries.py [--provinces 31] [--origins 24] [--keep DIR]

The service itself fills the store. To make that quick, three copies of seasonal naive stand in for the slow
members, which take as much room. The three drivers are random numbers. With --keep, a second call only times.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

CASES = Path(__file__).parents[2] / "shared/data/china_provinces_all.csv.gz"
EXAMPLES = Path(__file__).parents[1] / "sql/examples"
CASECAST = Path(sys.executable).with_name("casecast")
MONTHLY_RUNS = 3
SETTINGS = """
sources = [
    { name = "cases", kind = "cases", path = "cases.csv", absent = "zero" },
    { name = "weather", kind = "weather", path = "weather.csv" },
]
forecast.models = ["xgboost_pooled", "first", "second", "third"]
models.first.like = "seasonal_naive"
models.second.like = "seasonal_naive"
models.third.like = "seasonal_naive"
"""


def megabytes(folder: Path) -> np.ndarray:
    return np.array(
        [(folder / name).stat().st_size / 1e6 for name in ("store/store.duckdb", "warehouse.duckdb")]
    )


def fill(folder: Path, provinces: int, origins: int) -> None:
    cases = pd.read_csv(CASES)
    cases = cases[cases["region"].isin(sorted(cases["region"].unique())[:provinces])]
    weather = cases[["region", "month"]].drop_duplicates()
    weather[["rain", "temperature", "humidity"]] = np.random.default_rng(0).gamma(9, 3, (len(weather), 3))
    (folder / "casecast.toml").write_text(SETTINGS)

    def advance(month: pd.Period, *commands: list[str]) -> None:
        for name, table in {"cases": cases, "weather": weather}.items():
            table[table["month"] <= str(month)].to_csv(folder / f"{name}.csv", index=False)
        for command in commands:
            subprocess.run([CASECAST, *command, "-w", folder], check=True, stdout=sys.stderr)

    months = pd.period_range(end=cases["month"].max(), periods=origins, freq="M")
    past = months[:-MONTHLY_RUNS]
    advance(past[-1], ["backtest", "--origins", f"{past[0]}:{past[-1]}"], ["forecast"], ["publish"])
    before = megabytes(folder)
    for month in months[-MONTHLY_RUNS:]:
        advance(month, ["ingest"], ["forecast"], ["publish"])
    print(
        "Growth per month: store {:.0f} MB, published {:.0f} MB".format(
            *(megabytes(folder) - before) / MONTHLY_RUNS
        )
    )


def measure(folder: Path) -> None:
    print("Size: store {:.0f} MB, published {:.0f} MB".format(*megabytes(folder)))
    extent = """
        select count(distinct (region, disease)), count(distinct origin) filter (model = 'ensemble'),
            count(distinct model), count(*)
        from forecasts
    """
    with duckdb.connect(folder / "warehouse.duckdb", read_only=True) as connection:
        print(
            "{:,} series, {} origins, {} models, {:,} forecasts".format(*connection.sql(extent).fetchall()[0])
        )
    print(f"{'query':24} {'rows':>8} {'wall s':>7} {'CPU s':>7}")
    for path in sorted(EXAMPLES.glob("*.sql")):
        wall, cpu = time.perf_counter(), time.process_time()
        with duckdb.connect(folder / "warehouse.duckdb", read_only=True) as connection:
            connection.execute("set enable_progress_bar = false")
            rows = len(connection.execute(path.read_text(encoding="utf-8")).df())
        print(f"{path.stem:24} {rows:8,} {time.perf_counter() - wall:7.2f} {time.process_time() - cpu:7.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--provinces", type=int, default=31)
    parser.add_argument("--origins", type=int, default=24)
    parser.add_argument("--keep", type=Path, help="a folder for the workspace, to reuse it")
    options = parser.parse_args()
    if not CASES.exists():
        sys.exit(f"Skipped: {CASES} is absent.")
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        if not (folder / "warehouse.duckdb").exists():
            fill(folder, options.provinces, options.origins)
        measure(folder)


if __name__ == "__main__":
    main()
