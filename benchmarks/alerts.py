"""Alert levels against hindsight, and early warnings against what followed, through `casecast backtest`.

python benchmarks/alerts.py [--panels china,brazil] [--keep DIR]
"""

import argparse
import runpy
import sys
import tempfile
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
from harness import SHARED, casecast, measure

MONTHS = {
    "china": "2013-01:2019-12",
    "china_provinces": "2013-01:2017-12",
    "vietnam": "2013-01:2016-12",
    "brazil": "2008-01:2016-12",
}
CHANCES = [0, 0.1, 0.2, 0.3, 0.5, 0.7, 1]
WARNED = """
    select disease, month, level, chance_next, alert_followed::integer as followed
    from history.alert_outcomes()
    where not on_alert and chance_next is not null and alert_followed is not null
"""


def backtest(workspace: Path, panel: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The alerts, and the early warnings with their outcomes."""
    if not workspace.exists():
        casecast("init", workspace, "--cases", panel)
        with (workspace / "casecast.toml").open("a") as settings:
            settings.write("\n[signals]\nwatch_list = []\n")
    print(panel.stem, measure("backtest", "-w", workspace, "--origins", MONTHS[panel.stem]), flush=True)
    with duckdb.connect(workspace / "warehouse.duckdb", read_only=True) as connection:
        alerts = connection.sql("select region, disease, month, level, rank from alerts").df()
        return alerts, connection.sql(WARNED).df()


def brier(warned: pd.DataFrame) -> dict[str, float]:
    """Beside that of the frequency for the level and month of the year: in earlier years, and in all."""
    keys = [warned["level"], warned["month"].dt.month]
    years = warned["followed"].groupby([*keys, warned["month"].dt.year]).agg(["sum", "size"])
    before = years.groupby(level=[0, 1]).cumsum() - years
    cells = pd.MultiIndex.from_arrays([*keys, warned["month"].dt.year])
    past = (before["sum"] / before["size"]).reindex(cells).to_numpy()
    chances = {
        "chance_next": warned["chance_next"],
        "past frequency": past,
        "frequency in hindsight": warned["followed"].groupby(keys).transform("mean"),
    }
    return {
        name: ((one - warned["followed"]) ** 2)[np.isfinite(past)].mean() for name, one in chances.items()
    }


def reliability(warned: pd.DataFrame) -> pd.DataFrame:
    groups = warned.groupby(pd.cut(warned["chance_next"], CHANCES, include_lowest=True), observed=True)
    return groups.agg(n=("followed", "size"), said=("chance_next", "mean"), followed=("followed", "mean"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--panels", default=",".join(MONTHS))
    parser.add_argument("--keep", type=Path, help="a folder for the workspaces, to reuse their fits")
    options = parser.parse_args()
    if not SHARED.exists():
        sys.exit(f"Skipped: {SHARED} is absent.")
    score = runpy.run_path(str(SHARED / "benchmark/alerts/score.py"))["score"]
    scores, warnings = {}, {}
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.panels.split(","):
            panel = SHARED / f"benchmark/panels/{name}.csv"
            alerts, warnings[name] = backtest((options.keep or Path(scratch)) / name, panel)
            scores[name] = score(pd.read_csv(panel), alerts) | brier(warnings[name])
    table = pd.DataFrame(scores)
    print(table.assign(mean=table.mean(axis=1)).round(4).to_string())
    warnings["all"] = pd.concat(warnings.values(), ignore_index=True)
    print(pd.concat({name: reliability(one) for name, one in warnings.items()}).round(2).to_string())


if __name__ == "__main__":
    main()
