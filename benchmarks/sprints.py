"""The default ensemble among the teams of Brazil's dengue sprints, through `casecast backtest`.

python benchmarks/sprints.py [WORK]
"""

import runpy
import sys
import tempfile
from pathlib import Path

import pandas as pd
from accuracy import backtest, read
from harness import SHARED

FOLDER = SHARED / "benchmark" / "sprints"
ORIGINS = {"v2023": "2022-05", "v2024": "2023-05", "v2025": "2024-05", "p2025": "2024-05"}
SETTINGS, WEEKS = "\n[forecast]\nhorizon = 17\n", 'week_dates = "start"'
QUANTILES = """
select region, strftime(month, '%Y-%m') as month, round(quantile, 3) as quantile, value
from forecast_quantiles where model = 'ensemble'
"""


def score_sprints(work: Path) -> None:
    scorer, forecasts = runpy.run_path(str(FOLDER / "score.py")), []
    for name, origin in ORIGINS.items():
        backtest(work / name, FOLDER / "given" / f"{name}.csv.gz", [origin], SETTINGS, answers=[WEEKS])
        forecasts.append(read(work / name, QUANTILES).assign(round=name))
    scores = scorer["score"](pd.concat(forecasts), FOLDER)
    for rounds in ["v2023", "v2024", "v2025"], ["p2025"]:
        print(
            ", ".join(rounds), scorer["table"](scores, FOLDER, rounds).round(4).head(5).to_string(), sep="\n"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        score_sprints(Path(sys.argv[1] if sys.argv[1:] else scratch))
