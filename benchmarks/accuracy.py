"""Scores the ensemble and its members on the four panels, through `casecast backtest` and the views."""

import json
import runpy
from collections.abc import Sequence
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
from harness import SHARED, casecast, casecast_in_turn

from forecasting.settings import ForecastSettings

FOLDER = SHARED / "benchmark"
COVERAGE = ["cover80", "cover95"]
ORIGINS = json.loads((FOLDER / "origins.json").read_text())
SCORER = runpy.run_path(str(FOLDER / "score.py"))


def score_panels(work: Path, added: tuple[str, ...] = (), source: Path | None = None) -> None:
    """`added` joins the default members. `source` is a checkout of another version."""
    members = [*ForecastSettings().models, *added]
    rows, rises = [], []
    for panel, origins in ORIGINS.items():
        settings = f"\n[forecast]\nmodels = {json.dumps(members)}\n" if added else ""
        backtest(work / panel, FOLDER / "panels" / f"{panel}.csv", origins, settings, source)
        tasks, naive = SCORER["read_tasks"](FOLDER, panel)
        for model in *members, "ensemble":
            quantiles = stored_quantiles(work / panel, model, tasks)
            rows.append({"panel": panel, "model": model, **SCORER["summarise"](tasks, naive, quantiles)})
        rises.append(outcomes(tasks, naive, quantiles)[_after_a_rise(panel, tasks)].assign(panel=panel))
    _report(pd.DataFrame(rows), pd.read_csv(FOLDER / "peers.csv"))
    print("One to three months after a sharp rise:")
    every = pd.concat(rises)
    print(summarise(pd.concat([every, every.assign(panel="all")]), "panel").to_string(), end="\n\n")


def score_noise(work: Path) -> None:
    """China's panel with four drivers that are noise, against the same without them."""
    cases, random = pd.read_csv(FOLDER / "panels/china.csv"), np.random.default_rng(0)
    months = sorted(cases["month"].unique())
    for memory in 0, 0.5, 0.8, 0.95:
        noise = pd.Series(random.normal(size=len(months)), months).ewm(alpha=1 - memory).mean()
        cases[f"temperature_{memory * 100:.0f}"] = cases["month"].map(noise)
    work.mkdir(parents=True, exist_ok=True)
    cases.to_csv(work / "noise.csv", index=False)
    tasks, naive = SCORER["read_tasks"](FOLDER, "china")
    for name, file in ("china", FOLDER / "panels/china.csv"), ("noise", work / "noise.csv"):
        backtest(work / name, file, ORIGINS["china"])
        score = SCORER["summarise"](tasks, naive, stored_quantiles(work / name, "ensemble", tasks))
        print(f"{name}: log WIS {score['log_wis']:.4f}")
    casecast_in_turn([[stage, "-w", work / "noise"] for stage in ("forecast", "publish")])
    helped = "count(distinct disease) filter (helped or kind_verdict = 'helped') as told_helped"
    query = f"select count(distinct disease) as diseases, {helped} from driver_skill"
    print(casecast("sql", "-w", work / "noise", query))


def read(workspace: Path, query: str) -> pd.DataFrame:
    with duckdb.connect(workspace / "warehouse.duckdb", read_only=True) as connection:
        return connection.sql(query).df()


def stored_quantiles(workspace: Path, model: str, tasks: pd.DataFrame) -> np.ndarray:
    """Target by level, from the analysts' copy; NaN where the model gave no forecast."""
    query = """
        select region, disease, strftime(origin, '%Y-%m') as origin, horizon, quantile, value
        from forecast_quantiles where model = ? and strftime(origin, '%Y-%m') in (select unnest(?))
    """
    with duckdb.connect(workspace / "warehouse.duckdb", read_only=True) as connection:
        long = connection.execute(query, [model, list(tasks.index.unique("origin"))]).df()
    wide = long.round({"quantile": 3}).pivot(index=tasks.index.names, columns="quantile", values="value")
    return wide.reindex(index=tasks.index, columns=SCORER["LEVELS"]).to_numpy(float)


def outcomes(tasks: pd.DataFrame, naive: np.ndarray, quantiles: np.ndarray) -> pd.DataFrame:
    observed = tasks["observed"].to_numpy(float)
    own, base = (SCORER["wis"](np.log1p(observed), np.log1p(one)) for one in (quantiles, naive))
    table = tasks.assign(own=own, naive=base, above80=observed > quantiles[:, -4])
    for width, low in (80, 3), (95, 1):
        table[f"cover{width}"] = (quantiles[:, low] <= observed) & (observed <= quantiles[:, -1 - low])
    return table


def summarise(rows: pd.DataFrame, by: str | list[str]) -> pd.DataFrame:
    sums = rows.groupby(by)[["own", "naive"]].sum()
    table = pd.DataFrame({"forecasts": rows.groupby(by).size(), "log_wis": sums["own"] / sums["naive"]})
    return table.join(rows[rows["common"]].groupby(by)[[*COVERAGE, "above80"]].mean()).round(3)


def backtest(
    workspace: Path,
    cases: Path,
    origins: list[str],
    settings: str = "",
    source: Path | None = None,
    answers: Sequence[str] = (),
) -> None:
    (workspace / "casecast.toml").unlink(missing_ok=True)
    casecast_in_turn([["init", workspace, "--cases", cases, *(f"--set={one}" for one in answers)]], source)
    with (workspace / "casecast.toml").open("a") as file:
        file.write(settings)
    casecast_in_turn([["backtest", "-w", workspace, "--origins", ",".join(origins)]], source)


def _after_a_rise(panel: str, tasks: pd.DataFrame) -> np.ndarray:
    """At least 20 cases at the origin: twice those of two months before, and twice the month's usual."""
    long = pd.read_csv(FOLDER / "panels" / f"{panel}.csv")
    cases = long.pivot(index="month", columns=["region", "disease"], values="cases")
    usual = pd.concat([cases.shift(12 * years) for years in (1, 2, 3)]).groupby("month").median()
    rose = ((cases >= 20) & (cases >= 2 * cases.shift(2)) & (cases >= 2 * usual)).unstack()
    return rose[tasks.index.droplevel("horizon")].to_numpy() & (tasks.index.get_level_values("horizon") <= 3)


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
