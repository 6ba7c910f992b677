"""The figures in docs/benchmarks.md: nowcasts and forecasts from counts as they stood on each run day.

python benchmarks/as_known.py [panels] [replay] [speed] [--work DIR] [--only PANEL,...]
"""

import argparse
import contextlib
import io
import json
import resource
import runpy
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import time_machine
from harness import SHARED, casecast

from casecast.runs import start_run
from casecast.stages.forecast import forecast
from casecast.stages.ingest import ingest
from casecast.workspace import Workspace

FOLDER = SHARED / "benchmark" / "as_known"
PARTS = "panels", "replay", "speed"
LISTED_CASES = 1_000_000
REPLAYED, REPLAY_MONTHS = "puerto_rico_dengue", pd.period_range("2006-01", periods=24, freq="M")
SOURCE = '[[sources]]\nname = "cases"\nkind = "cases"\npath = "cases.csv"\n'
TWO_DATES = 'columns.date = "onset_date"\ncolumns.reported = "report_date"\n'
# Nowcasts do not depend on the models, and slow ones would hide what they cost.
QUICK_MODEL = '[forecast]\nmodels = ["seasonal_naive"]\nworkers = 1\n'


def score_panels(work: Path, scorer: dict, only: list[str]) -> None:
    scores = []
    for panel, origins in json.loads((FOLDER / "origins.json").read_text()).items():
        if only and panel not in only:
            continue
        workspace = work / panel
        (workspace / "casecast.toml").unlink(missing_ok=True)
        casecast("init", workspace, "--cases", FOLDER / "panels" / f"{panel}.csv.gz")
        casecast("backtest", "-w", workspace, "--origins", ",".join(origins))
        query = "from forecast_quantiles where model = 'ensemble' union all by name from nowcast_quantiles"
        exported = io.StringIO(casecast("sql", "-w", workspace, "--csv", query))
        tasks = scorer["read_tasks"](FOLDER, panel)
        scores.append(_against_peers(scorer["summarise"](*scorer["read_forecasts"](exported, tasks)), panel))
        print(scores[-1].round(3).to_string(index=False), end="\n\n", flush=True)
    by_horizon = pd.concat(scores).groupby(["horizon", "against"])
    overall = by_horizon[["cover80", "cover95"]].mean()
    overall.insert(0, "geometric mean", by_horizon["ratio"].agg(lambda ratios: np.exp(np.log(ratios).mean())))
    print(overall.round(3).to_string(), end="\n\n")


def _against_peers(own: pd.DataFrame, panel: str) -> pd.DataFrame:
    own = own.assign(panel=panel, against=np.where(own["horizon"] == 0, "baselinenowcast", "as_reported"))
    peers = pd.read_csv(FOLDER / "peers.csv").set_index(["panel", "model", "horizon"])["log_wis"]
    theirs = peers.reindex(pd.MultiIndex.from_frame(own[["panel", "against", "horizon"]]))
    return own.assign(ratio=own["log_wis"] / theirs.to_numpy())


def replay(work: Path, scorer: dict) -> None:
    """One monthly file without dates of report, replaced and run on each run day."""
    folder, cases = work / "replay", scorer["read_panel"](FOLDER, REPLAYED)
    folder.mkdir(parents=True)
    (folder / "casecast.toml").write_text(SOURCE + QUICK_MODEL)
    for month in REPLAY_MONTHS:
        known = scorer["monthly"](scorer["known_rows"](cases, str(month))).loc[:month]
        known.rename_axis("month").unstack().rename("cases").to_csv(folder / "cases.csv")
        with (
            time_machine.travel(scorer["run_day"](str(month)).tz_localize("UTC").to_pydatetime()),
            contextlib.redirect_stdout(io.StringIO()),
            start_run(Workspace.open(folder), "run", publishes=month == REPLAY_MONTHS[-1]) as run,
        ):
            ingest(run)
            forecast(run)
    query = "select month, basis, reported, quantiles from nowcast_versions where issued and horizon = 0"
    rows = pd.read_csv(io.StringIO(casecast("sql", "-w", folder, "--csv", f"{query} order by month")))
    final = scorer["monthly"](cases).iloc[:, 0][pd.PeriodIndex(rows["month"], freq="M")].to_numpy(float)
    quantiles = np.array([np.fromstring(text.strip("[]"), sep=",") for text in rows["quantiles"]])
    rows = rows.assign(
        months=1,
        as_reported=np.abs(np.log1p(final) - np.log1p(rows["reported"])),
        nowcast=scorer["wis"](np.log1p(final), np.log1p(quantiles)),
        cover95=(quantiles[:, 1] <= final) & (final <= quantiles[:, -2]),
    )
    how = {"month": "first", "months": "sum"} | dict.fromkeys(["as_reported", "nowcast", "cover95"], "mean")
    print(f"{REPLAYED} as monthly files; log WIS against the final counts")
    print(rows.groupby("basis", sort=False).agg(how).round(3).to_string())


def time_two_dates(work: Path) -> None:
    """`casecast run` on ten years of 25 districts and 4 diseases, by one date and by both."""
    random = np.random.default_rng(0)
    onset = np.datetime64("2015-01-01") + random.integers(0, 3663, LISTED_CASES)
    rows = pd.DataFrame(
        {
            "case_id": np.arange(LISTED_CASES),
            "district": random.choice([f"District {n}" for n in range(25)], LISTED_CASES),
            "disease": random.choice([f"Disease {n}" for n in range(4)], LISTED_CASES),
            "onset_date": onset,
            "report_date": onset + random.gamma(2, 7, LISTED_CASES).astype(int),
        }
    )
    for run, day in ("The first run", "2024-12-10"), ("The next month", "2025-01-10"):
        known = rows[rows["report_date"] <= day]
        one = _cpu_seconds(work / "one date", known.drop(columns="onset_date"), "")
        both = _cpu_seconds(work / "two dates", known, TWO_DATES)
        print(f"{run}: {one:.0f} s of CPU by one date, {both:.0f} s by both ({both / one:.2f}).", flush=True)


def _cpu_seconds(folder: Path, rows: pd.DataFrame, columns: str) -> float:
    folder.mkdir(exist_ok=True)
    rows.to_csv(folder / "cases.csv", index=False)
    (folder / "casecast.toml").write_text(SOURCE + "line_list = true\n" + columns + QUICK_MODEL)
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    casecast("run", "-w", folder)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    parser.add_argument("--work", type=Path, help="a folder for the workspaces, to reuse their fits")
    parser.add_argument("--only", default="", help="panels, with commas between them")
    options = parser.parse_args()
    if not FOLDER.is_dir():
        sys.exit(f"Skipped: the real data in {FOLDER} is absent.")
    scorer, parts = runpy.run_path(str(FOLDER / "score.py")), options.parts or PARTS
    with tempfile.TemporaryDirectory() as scratch:
        if "panels" in parts:
            score_panels(options.work or Path(scratch), scorer, list(filter(None, options.only.split(","))))
        if "replay" in parts:
            replay(Path(scratch), scorer)
        if "speed" in parts:
            time_two_dates(Path(scratch))


if __name__ == "__main__":
    main()
