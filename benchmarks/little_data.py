"""Scores series that are each alone in a workspace, whole and cut to their last months."""

from pathlib import Path

import numpy as np
import pandas as pd
from accuracy import FOLDER, ORIGINS, SCORER, outcomes, stored_quantiles, summarise
from harness import casecast_in_turn

SERIES_PER_PANEL = 12
SETTINGS = '[forecast]\nworkers = 1\n[[sources]]\nname = "cases"\nkind = "cases"\npath = "cases.csv"\n'
SETTINGS += "cumulative = false\n"  # a few small counts may happen never to fall
WHOLE = 999


def score_alone(work: Path, source: Path | None = None) -> None:
    """Of another version in `source`, only the members forecast whole series: its ensemble takes too long."""
    short = ["ensemble"] if source else ["ensemble", "random_walk", "seasonal_naive"]
    whole = ["neural_pooled", "xgboost_pooled"] if source else ["ensemble", "ets", "sarima"]
    commands, wanted = [], []
    for number, (cases, tasks, naive) in enumerate(_sample()):
        for months, models in {6: short, 12: short, 24: short, WHOLE: whole}.items():
            (folder := work / f"{number}-{months}").mkdir(parents=True, exist_ok=True)
            (folder / "casecast.toml").write_text(SETTINGS)
            cases.tail(months).to_csv(folder / "cases.csv", index=False)
            origin = cases["month"].iloc[-1]
            commands.append(["backtest", "-w", folder, "--origins", origin, "--models", ",".join(models)])
            wanted += [(folder, months, model, tasks, naive) for model in models]
    casecast_in_turn(commands, source)
    rows = pd.concat(
        outcomes(tasks, naive, stored_quantiles(folder, model, tasks)).assign(months=months, model=model)
        for folder, months, model, tasks, naive in wanted
    )
    print(summarise(rows.dropna(subset="own"), ["months", "model"]).to_string(), end="\n\n")


def _sample() -> list[tuple[pd.DataFrame, pd.DataFrame, np.ndarray]]:
    """Each series' counts up to one of its panel's origins, its targets, and seasonal naive's quantiles."""
    random, sample = np.random.default_rng(0), []
    for panel, origins in ORIGINS.items():
        cases = pd.read_csv(
            FOLDER / "panels" / f"{panel}.csv", usecols=["region", "disease", "month", "cases"]
        )
        tasks, naive = SCORER["read_tasks"](FOLDER, panel)
        series = list(cases.dropna().groupby(["region", "disease"]))
        for index in random.choice(len(series), SERIES_PER_PANEL, replace=False):
            name, own = series[index]
            origin = random.choice([month for month in origins if month in set(own["month"])])
            rows = tasks.index.droplevel("horizon").isin([(*name, origin)])
            sample.append((own[own["month"] <= origin], tasks[rows], naive[rows]))
    return sample
