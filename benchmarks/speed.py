"""Times the default models on the China panel and on the 1,170 provincial series."""

import shutil
import sys
from pathlib import Path

import pandas as pd
from harness import SHARED, Cost, casecast_in_turn, measure, measure_program

PROVINCES = SHARED / "data/china_provinces_all.csv.gz"
NEW_MONTHS = "2015-02", "2017-07", "2019-11"
CHRONOS = """
import sys
import numpy as np, pandas as pd
from chronos import Chronos2Pipeline
from forecasting.quantiles import LEVELS
wide = pd.read_csv(sys.argv[1]).pivot(index=["region", "disease"], columns="month", values="cases")
contexts = list(np.log1p(wide.fillna(0).to_numpy(np.float32))[: int(sys.argv[2])])
pipeline = Chronos2Pipeline.from_pretrained("amazon/chronos-2")
pipeline.predict_quantiles(contexts, 12, LEVELS.tolist(), cross_learning=True, batch_size=128)
"""


def time_china(work: Path, source: Path | None) -> None:
    _empty(work)
    cases = pd.read_csv(SHARED / "benchmark/panels/china.csv")
    cases[cases["month"] < cases["month"].max()].to_csv(file := work / "china.csv", index=False)
    casecast_in_turn([["init", work / "china", "--cases", file]], source)
    print(f"China panel, first run: {measure('run', '-w', work / 'china', source=source)}", flush=True)
    cases.to_csv(file, index=False)
    for what in "the next month", "nothing new":
        print(f"China panel, {what}: {measure('run', '-w', work / 'china', source=source)}", flush=True)


def time_provinces(work: Path, source: Path | None) -> None:
    every, chronos = pd.read_csv(PROVINCES), [sys.executable, "-c", CHRONOS, work / "cases.csv"]
    for month in NEW_MONTHS:
        own = _new_month(work, cases := every[every["month"] <= month], source)
        measure_program([*chronos, 1])  # the download is not counted
        peer = measure_program([*chronos, len(cases)])
        print(f"{month}: Chronos-2 alone, {peer}. Ours takes {own.seconds / peer.seconds:.2f} of that.")


def _new_month(folder: Path, cases: pd.DataFrame, source: Path | None) -> Cost:
    """Load, forecast, assess and publish the last month, once the month before has been issued."""
    _empty(folder)
    (folder / "casecast.toml").write_text(
        '[[sources]]\nname = "cases"\nkind = "cases"\npath = "cases.csv"\nabsent = "zero"\n'
    )
    cases[cases["month"] < cases["month"].max()].to_csv(folder / "cases.csv", index=False)
    casecast_in_turn([[stage, "-w", folder] for stage in ("ingest", "forecast")], source)
    cases.to_csv(folder / "cases.csv", index=False)
    stages = {
        stage: measure(stage, "-w", folder, source=source) for stage in ("ingest", "forecast", "publish")
    }
    seconds, gigabytes, cpu_seconds = zip(*(vars(cost).values() for cost in stages.values()), strict=True)
    whole = Cost(sum(seconds), max(gigabytes), sum(cpu_seconds))
    each = "; ".join(f"{stage} {cost}" for stage, cost in stages.items())
    print(
        f"{cases.groupby(['region', 'disease']).ngroups:,} series, a new month: {whole}. {each}", flush=True
    )
    return whole


def _empty(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
