"""Times the default models on the China panel and on the 1,170 provincial series."""

import os
import shutil
import subprocess
import venv
from pathlib import Path

import numpy as np
import pandas as pd
from harness import SHARED, Cost, casecast, measure

SAMPLE = 8
AUTO_ARIMA = """
import sys, time
import numpy as np
from statsforecast.models import AutoARIMA
series = np.load(sys.argv[1])
AutoARIMA().forecast(series[0], 1)  # loading is not counted
start = time.process_time()
for log in series:
    AutoARIMA(season_length=12).forecast(log, 12, level=[80, 95])
print((time.process_time() - start) / len(series))
"""


def time_runs(work: Path) -> None:
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir(parents=True)
    print(f"Demo: {measure('demo', work / 'demo')}", flush=True)
    _china(work)
    cases = pd.read_csv(SHARED / "data/china_provinces_all.csv.gz")
    three = cases[cases["region"].isin(cases["region"].unique()[:3])]
    _new_month(work / "tenth", three)
    whole = _new_month(work / "whole", cases)
    count = cases.groupby(["region", "disease"]).ngroups
    each = _auto_arima_seconds(work, cases)
    peer = each * count / (os.cpu_count() or 1)
    print(
        f"AutoARIMA: {each:.1f} s a series, {peer:.0f} s on all cores, {peer / whole.seconds:.0f} times ours"
    )


def _china(work: Path) -> None:
    cases = pd.read_csv(SHARED / "benchmark/panels/china.csv")
    cases[cases["month"] < cases["month"].max()].to_csv(file := work / "china.csv", index=False)
    casecast("init", work / "china", "--cases", file)
    print(f"China panel, first run: {measure('run', '-w', work / 'china')}", flush=True)
    cases.to_csv(file, index=False)
    print(f"China panel, the next month: {measure('run', '-w', work / 'china')}", flush=True)


def _new_month(folder: Path, cases: pd.DataFrame) -> Cost:
    """Load, forecast and publish the last month, once the month before has been forecast."""
    folder.mkdir()
    (folder / "casecast.toml").write_text(
        '[[sources]]\nname = "cases"\nkind = "cases"\npath = "cases.csv"\nabsent = "zero"\n'
    )
    before, last = sorted(cases["month"].unique())[-2:]
    cases[cases["month"] < last].to_csv(folder / "cases.csv", index=False)
    casecast("backtest", "-w", folder, "--origins", before)
    cases.to_csv(folder / "cases.csv", index=False)
    cost = measure("backtest", "-w", folder, "--origins", last)
    print(f"{cases.groupby(['region', 'disease']).ngroups:,} series, a new month: {cost}", flush=True)
    return cost


def _auto_arima_seconds(work: Path, cases: pd.DataFrame) -> float:
    """In an environment of its own, because statsforecast holds pandas below 3."""
    environment = work.with_name("statsforecast")
    if not (python := environment / "bin/python").exists():
        venv.create(environment, with_pip=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", "statsforecast"], check=True)
    wide = cases.pivot(index=["region", "disease"], columns="month", values="cases").fillna(0)
    np.save(work / "sample.npy", np.log1p(wide.sample(SAMPLE, random_state=0).to_numpy()))
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    command = [python, "-W", "ignore", "-c", AUTO_ARIMA, work / "sample.npy"]
    return float(subprocess.check_output(command, env=one_thread))
