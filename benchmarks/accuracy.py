"""Scores the ensemble and its members on the four panels, through `casecast backtest` and the views."""

import io
import json
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
from harness import SHARED, casecast

from forecasting.settings import ForecastSettings

FOLDER = SHARED / "benchmark"
COVERAGE = ["cover80", "cover95"]


def score_panels(work: Path, *, chronos: bool) -> None:
    scorer = runpy.run_path(str(FOLDER / "score.py"))
    members = [*ForecastSettings().models, *["chronos2"] * chronos]
    rows = []
    for panel, origins in json.loads((FOLDER / "origins.json").read_text()).items():
        workspace = work / panel
        (workspace / "casecast.toml").unlink(missing_ok=True)
        casecast("init", workspace, "--cases", FOLDER / "panels" / f"{panel}.csv")
        if chronos:
            with (workspace / "casecast.toml").open("a") as settings:
                settings.write(f"\n[forecast]\nmodels = {json.dumps(members)}\n")
        casecast("backtest", "-w", workspace, "--origins", ",".join(origins))
        tasks, naive = scorer["read_tasks"](FOLDER, panel)
        for model in "ensemble", *members:
            query = (
                f"from forecast_quantiles where model = '{model}' and strftime(origin, '%Y-%m') in {origins}"
            )
            exported = io.StringIO(casecast("sql", "-w", workspace, "--csv", query))
            scores = scorer["summarise"](tasks, naive, scorer["read_forecasts"](exported, tasks))
            rows.append({"panel": panel, "model": model, **scores})
    _report(pd.DataFrame(rows), pd.read_csv(FOLDER / "peers.csv"))


def _report(own: pd.DataFrame, peers: pd.DataFrame) -> None:
    both = pd.concat([own, peers.assign(model="peer " + peers["model"])])
    table = both.pivot(index="model", columns="panel", values="log_wis")
    by_model = both.groupby("model")
    table["geometric mean"] = by_model["log_wis"].agg(_geometric_mean)
    table["count WIS"] = by_model["count_wis"].agg(_geometric_mean)
    table[COVERAGE] = by_model[COVERAGE].mean()
    print(table.sort_values("geometric mean").round(3).to_string(), end="\n\n")
    ensemble = own[own["model"] == "ensemble"].set_index("panel")
    ensemble["against best peer"] = ensemble["log_wis"] / peers.groupby("panel")["log_wis"].min()
    print(ensemble[["against best peer", "count_wis", *COVERAGE]].round(3).to_string())
    overall = _geometric_mean(ensemble["against best peer"])
    print(f"Geometric mean against each panel's best peer: {overall:.3f}\n", flush=True)


def _geometric_mean(values: pd.Series) -> float:
    return float(np.exp(np.log(values).mean()))
