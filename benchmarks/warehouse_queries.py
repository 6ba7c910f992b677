"""Times the example queries with 1,170 series and 24 origins, and measures the store and its growth.

python benchmarks/warehouse_queries.py [--provinces 1] [--origins 24] [--keep DIR]

The service fits the real series of some provinces, and the stored rows are then repeated under other names
up to 1,170 series; with `--provinces 31` nothing is repeated. Three copies of seasonal naive stand in for
the slow members, and the three drivers are random numbers. With --keep, a second call reuses the fits.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
from harness import CASECAST

from warehouse.migrations import migrate
from warehouse.publish import publish
from warehouse.scripts import SQL, query_text
from warehouse.store import Store

CASES = Path(__file__).parents[2] / "shared/data/china_provinces_all.csv.gz"
SERIES = 1170
MONTHLY_RUNS = 2
SETTINGS = """
sources = [
    { name = "cases", kind = "cases", path = "cases.csv", absent = "zero" },
    { name = "weather", kind = "weather", path = "weather.csv" },
]
forecast.models = ["xgboost_pooled", "first", "second", "third"]
forecast.workers = 1
models.first.like = "seasonal_naive"
models.second.like = "seasonal_naive"
models.third.like = "seasonal_naive"
"""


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
    advance(past[-1], ["backtest", "--origins", f"{past[0]}:{past[-1]}"], ["forecast"])
    shutil.copy(folder / "store/store.duckdb", folder / "before.duckdb")
    for month in months[-MONTHLY_RUNS:]:
        advance(month, ["ingest"], ["forecast"])
    shutil.copy(folder / "store/store.duckdb", folder / "after.duckdb")


def enlarge(source: Path, published: Path) -> np.ndarray:
    """Returns the megabytes of the store and of its published copy."""
    store = Store(shutil.copy(source, source.with_name("enlarged.duckdb")))
    migrate(store)
    renamed = {"region": "region || ' ' || copy as region", "fit_id": "fit_id + copy * 10_000_000 as fit_id"}
    with store.connect() as connection:
        (series,) = connection.sql("select count(distinct (region, disease)) from cases").fetchall()[0]
        tables = connection.sql(query_text("history_tables")).fetchall()
        for table, columns in tables:
            if changes := ", ".join(renamed[column] for column in columns if column in renamed):
                copies = f"range(1, {round(SERIES / series)}) as copies(copy)"
                rows = f"select {table}.* replace ({changes}) from history.{table}, {copies}"
                connection.execute(f"insert into history.{table} {rows} order by copy, {table}.rowid")
    publish(store, published)
    return np.array([path.stat().st_size / 1e6 for path in (store.path, published)])


def measure(folder: Path) -> None:
    before, after = (
        enlarge(folder / f"{name}.duckdb", folder / "warehouse.duckdb") for name in ("before", "after")
    )
    print("Size: store {:.0f} MB, published {:.0f} MB".format(*after))
    print("Growth per month: store {:.0f} MB, published {:.0f} MB".format(*(after - before) / MONTHLY_RUNS))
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
    for path in sorted(SQL.glob("examples/*.sql")):
        wall, cpu = time.perf_counter(), time.process_time()
        with duckdb.connect(folder / "warehouse.duckdb", read_only=True) as connection:
            connection.execute("set enable_progress_bar = false")
            rows = len(connection.execute(path.read_text(encoding="utf-8")).df())
        print(f"{path.stem:24} {rows:8,} {time.perf_counter() - wall:7.2f} {time.process_time() - cpu:7.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--provinces", type=int, default=1)
    parser.add_argument("--origins", type=int, default=24)
    parser.add_argument("--keep", type=Path, help="a folder for the workspace, to reuse it")
    options = parser.parse_args()
    if not CASES.exists():
        sys.exit(f"Skipped: {CASES} is absent.")
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        if not (folder / "after.duckdb").exists():
            fill(folder, options.provinces, options.origins)
        measure(folder)


if __name__ == "__main__":
    main()
