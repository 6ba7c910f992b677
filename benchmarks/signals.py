"""Sensitivity and false alarms of the signals, with outbreaks injected into the real panels in ../shared.

python benchmarks/signals.py [--panels china,brazil] [--models ets] [--keep DIR]
"""

import argparse
import json
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from casecast.backtest import backtest
from casecast.editions import find_edition
from casecast.panels import read_panel
from casecast.signals import month_ahead_forecasts, standing_forecasts
from casecast.workspace import Workspace
from forecasting.models.registry import ENSEMBLE
from forecasting.panel import Panel, cut
from forecasting.signals.assess import ACTIVE, assess
from forecasting.signals.counts import Counts
from forecasting.signals.settings import SignalSettings

PANELS = Path(__file__).parents[2] / "shared/benchmark/panels"
LAST_MONTHS = {"china": "2019-12", "china_provinces": "2019-12", "vietnam": "2016-12", "brazil": "2016-12"}
MONTHS = 24
SIZES = (1.5, 2, 4)  # times the real count
FEWEST_EXTRA_CASES = 5
BATCHES = 12  # each series has an outbreak in one of these, so that it competes with the others' signals
TOP = 5


def prepare(folder: Path, name: str, models: str | None, months: pd.PeriodIndex) -> Workspace:
    folder.mkdir(parents=True, exist_ok=True)
    path = json.dumps(str(PANELS / f"{name}.csv"))
    members = f"models = {json.dumps(models.split(','))}" if models else ""
    settings = (
        f'[[sources]]\nname = "cases"\nkind = "cases"\npath = {path}\n[forecast]\nhorizon = 1\n{members}'
    )
    (folder / "casecast.toml").write_text(settings)
    workspace = Workspace.open(folder)
    backtest(workspace, f"{months[0] - 1}:{months[-1] - 1}")
    return workspace


def detected(known: Panel, forecasts: np.ndarray) -> pd.DataFrame:
    """For each series, whether each way of looking points to it."""
    signals = assess(Counts(known, forecasts), SignalSettings())
    active = signals[signals["status"].isin(ACTIVE) & (signals["method"] != "disruption")]
    plain = active[(active["method"] == "farrington") & (active["observed"] > active["upper"])]
    found = {
        "Farrington": plain,
        "all methods": active,
        f"top {TOP}": active.sort_values("score")
        .drop_duplicates(["region", "disease"], keep="last")
        .tail(TOP),
    }
    series = pd.MultiIndex.from_tuples(known.series)
    return pd.DataFrame(
        {way: series.isin(rows.set_index(["region", "disease"]).index) for way, rows in found.items()}
    )


def with_outbreaks(known: Panel, rows: np.ndarray, size: float) -> Panel:
    cases = known.cases.copy()
    cases[rows, -1] = np.maximum(np.round(size * cases[rows, -1]), cases[rows, -1] + FEWEST_EXTRA_CASES)
    return replace(known, cases=cases)


def measure(workspace: Workspace, months: pd.PeriodIndex) -> pd.DataFrame:
    panel = read_panel(workspace)
    stored = standing_forecasts(workspace, find_edition(workspace, None), list(months - 1), [ENSEMBLE])
    trials = []
    for month in months:
        known = cut(panel, month)
        forecasts = month_ahead_forecasts(known, stored)
        reported = np.flatnonzero(np.isfinite(known.cases[:, -1]))
        trials.append(detected(known, forecasts).iloc[reported].assign(outbreak="none"))
        for size in SIZES:
            for rows in (reported[batch::BATCHES] for batch in range(BATCHES)):
                found = detected(with_outbreaks(known, rows, size), forecasts)
                trials.append(found.iloc[rows].assign(outbreak=f"x{size}"))
    return pd.concat(trials).groupby("outbreak").mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--panels", default=",".join(LAST_MONTHS))
    parser.add_argument("--models", help="the ensemble's members; by default the product's")
    parser.add_argument("--keep", type=Path, help="a folder for the workspaces, to reuse their fits")
    options = parser.parse_args()
    if not PANELS.exists():
        sys.exit(f"Skipped: {PANELS} is absent.")
    results = {}
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.panels.split(","):
            months = pd.period_range(end=LAST_MONTHS[name], periods=MONTHS, freq="M")
            workspace = prepare((options.keep or Path(scratch)) / name, name, options.models, months)
            results[name] = measure(workspace, months)
    print("Percent of series-months pointed to:")
    print((100 * pd.concat(results)).round(1))


if __name__ == "__main__":
    main()
