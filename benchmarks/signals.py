"""How many outbreaks the alerts find when these are planted in the real panels, against plain Farrington.

python benchmarks/signals.py [--panels china,brazil]
"""

import argparse
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from harness import SHARED, casecast_in_turn

from casecast.workspace import Workspace
from forecasting.alerts.farrington import LAGS, farrington
from forecasting.alerts.levels import Level, levels_of
from forecasting.alerts.settings import SignalSettings
from forecasting.data.months import at
from forecasting.data.snapshot import Snapshot

LAST_MONTHS = {"china": "2019-12", "china_provinces": "2019-12", "vietnam": "2016-12", "brazil": "2016-12"}
MONTHS = 24
SIZES = (1, 1.5, 2, 4)  # times the real count
FEWEST_EXTRA_CASES = 5
ALPHAS = (0.0001, 0.001, 0.003, 0.01, 0.02, 0.05, 0.1, 0.2)


def look(snapshot: Snapshot, size: float) -> pd.DataFrame:
    """For each series, who finds an outbreak of this size in it. All have one, as each is judged alone."""
    cases = snapshot.panel.cases.copy()
    if size > 1:
        cases[:, -1] = np.maximum(np.round(size * cases[:, -1]), cases[:, -1] + FEWEST_EXTRA_CASES)
    planted = replace(snapshot, panel=replace(snapshot.panel, cases=cases))
    baselines = at(cases, cases.shape[1] - 1 - LAGS)
    found = {alpha: cases[:, -1] > farrington(baselines, alpha)[1] for alpha in ALPHAS}
    alerts = levels_of(planted, SignalSettings(watch_list=())).level[:, -1] >= Level.ALERT
    return pd.DataFrame({**found, "alerts": alerts, "size": size})[np.isfinite(cases[:, -1])]


def measure(workspace: Workspace, months: pd.PeriodIndex) -> pd.DataFrame:
    """By size. Farrington's share is interpolated to where it has as many alarms with nothing planted."""
    snapshots = map(workspace.snapshot, months)
    shares = pd.concat(look(one, size) for one in snapshots for size in SIZES).groupby("size").mean()
    plain, alarms = shares[list(ALPHAS)].to_numpy(), shares.at[1, "alerts"]
    matched = [np.interp(alarms, plain[0], row) for row in plain]
    return pd.DataFrame(
        {"alerts": shares["alerts"], "Farrington, as many alarms": matched, "at 1%": shares[0.01]}
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--panels", default=",".join(LAST_MONTHS))
    options = parser.parse_args()
    if not SHARED.exists():
        sys.exit(f"Skipped: {SHARED} is absent.")
    results = {}
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.panels.split(","):
            folder, panel = Path(scratch, name), SHARED / f"benchmark/panels/{name}.csv"
            casecast_in_turn([["init", folder, "--cases", panel], ["ingest", "-w", folder]])
            months = pd.period_range(end=LAST_MONTHS[name], periods=MONTHS, freq="M")
            results[name] = measure(Workspace.open(folder), months)
    results["mean"] = sum(results.values()) / len(results)
    print("Percent of series-months with an alarm:")
    print((100 * pd.concat(results)).round(1).to_string())


if __name__ == "__main__":
    main()
