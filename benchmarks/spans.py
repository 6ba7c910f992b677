"""The figures in docs/benchmarks.md on sums, peaks and totals.

python benchmarks/spans.py [--only accuracy|totals] [--work DIR]
"""

import argparse
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from accuracy import read
from harness import SHARED, casecast

from casecast.workspace import Workspace
from forecasting.paths.sampling import quantiles_of
from forecasting.quantiles import wis
from warehouse.results import paths

FOLDER = SHARED / "benchmark"
TOTAL = '\n[[totals]]\nregion = "All regions"\nsum_of = "all"\n'
COMMON = 10  # cases a month in the year before the origin
PEAKS = "select count(*), avg(rps), avg(baseline_rps) from peak_errors where baseline_rps is not null"
RECONCILED = """
select region = 'All regions' as total, cases, quantiles as after,
    coalesce(own_forecast[23 * horizon - 22 : 23 * horizon], quantiles) as before
from forecast_versions
join history.path_recipes using (fit_id)
join cases using (region, disease, month)
where shown and status = 'reported'
"""


def backtests(work: Path, settings: str = "") -> Iterator[tuple[str, Path]]:
    for panel, origins in json.loads((FOLDER / "origins.json").read_text()).items():
        if settings and panel == "china":  # one region
            continue
        (work / panel / "casecast.toml").unlink(missing_ok=True)
        casecast("init", work / panel, "--cases", FOLDER / "panels" / f"{panel}.csv")
        with (work / panel / "casecast.toml").open("a") as file:
            file.write(settings)
        casecast("backtest", "-w", work / panel, "--origins", ",".join(origins))
        yield panel, work / panel


def score(observed: np.ndarray, quantiles: np.ndarray) -> dict[str, np.ndarray]:
    inside = (quantiles[..., 3] <= observed) & (observed <= quantiles[..., 19])
    return {"in80": inside, "log_wis": wis(np.log1p(observed), np.log1p(quantiles))}


def ways_to_add(cases: np.ndarray, diseases: np.ndarray) -> dict[str, np.ndarray]:
    """The paths, and the same values of each series and month in the orders that three simple ways give."""
    random, months = np.random.default_rng(0), np.arange(cases.shape[1])
    shared = random.standard_normal((diseases.max() + 1, *cases.shape[1:]))[diseases]
    shocks = np.sqrt(0.3) * shared + np.sqrt(0.7) * random.standard_normal(cases.shape)
    copula = np.linalg.cholesky(0.8 ** np.abs(months[:, None] - months)) @ shocks
    ordered = np.sort(cases)
    return {
        "paths": cases,
        "independent": random.permuted(cases, axis=-1),
        "quantiles added": ordered,
        "fixed copula": np.take_along_axis(ordered, copula.argsort().argsort(), axis=-1),
    }


def sums(folder: Path) -> Iterator[pd.DataFrame]:
    """A backtest keeps no paths, so they are drawn again from its recipes."""
    counts = read(folder, "from cases where status = 'reported'")
    counts = counts.pivot(index=["region", "disease"], columns="month", values="cases").astype(float)
    counts.columns = counts.columns.to_period("M")
    fits = read(folder, "select origin, fit_id from model_fits where shown and model = 'ensemble'")
    for origin, ids in fits.groupby(fits["origin"].dt.to_period("M"))["fit_id"]:
        drawn = paths.read(Workspace.open(folder).store, origin, ids.tolist())
        around = counts.reindex(index=drawn.series, columns=pd.period_range(origin - 11, origin + 12))
        common, observed = around.iloc[:, :12].mean(axis=1).to_numpy() >= COMMON, around.to_numpy()[:, 12:]
        whole = np.isfinite(observed).all(axis=1)
        diseases = pd.factorize(np.array([one.disease for one in drawn.series]))[0]
        for way, cases in ways_to_add(drawn.cases[:, -12:], diseases).items():
            years = score(
                observed[whole & common].sum(axis=1), quantiles_of(cases[whole & common].sum(axis=1))
            )
            yield pd.DataFrame({"sum": "twelve months", "way": way, **years})
            for rows in (whole & (diseases == disease) for disease in set(diseases)):
                if rows.sum() > 1:
                    months = score(observed[rows].sum(axis=0), quantiles_of(cases[rows].sum(axis=0)))
                    yield pd.DataFrame({"sum": "all regions", "way": way, **months})


def accuracy(work: Path) -> None:
    scores, peaks = {}, {}
    for panel, folder in backtests(work / "accuracy"):
        scores[panel] = pd.concat(sums(folder)).groupby(["sum", "way"]).mean()
        peaks[panel] = read(folder, PEAKS).iloc[0].set_axis(["seasons", "rps", "past frequencies' rps"])
    print(pd.concat(scores, axis=1).round(3).to_string(), end="\n\n")
    print(pd.DataFrame(peaks).round(3).to_string(), end="\n\n", flush=True)


def totals(work: Path) -> None:
    scores = {}
    for panel, folder in backtests(work / "totals", TOTAL):
        rows = read(folder, RECONCILED)
        kind = pd.Series(np.where(rows["total"], "totals", "parts"))
        for when in "before", "after":
            scored = score(rows["cases"].to_numpy(float), np.stack(rows[when]))
            scores[panel, when] = pd.DataFrame(scored).groupby(kind).mean().stack()
    print(pd.DataFrame(scores).round(3).to_string(), end="\n\n", flush=True)


PARTS = {"accuracy": accuracy, "totals": totals}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=PARTS)
    parser.add_argument("--work", type=Path, help="a folder for the workspaces, to reuse their fits")
    options = parser.parse_args()
    if not SHARED.is_dir():
        parser.exit(1, f"Skipped: the real data in {SHARED} is absent.\n")
    with tempfile.TemporaryDirectory() as scratch:
        for part in options.only or PARTS:
            PARTS[part](options.work or Path(scratch))


if __name__ == "__main__":
    main()
