"""Time and peak memory of `casecast ingest` on line lists of growing length.

python benchmarks/line_list.py [ROWS ...]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import measure

from casecast.workspace import Workspace

CHUNK_ROWS = 100_000
SETTINGS = '[[sources]]\nname = "cases"\nkind = "cases"\npath = "cases.csv"\n'


def write_line_list(path: Path, rows: int) -> None:
    """Ten years of 100 districts and 20 diseases, with a name and a time of day on every row."""
    random = np.random.default_rng(0)
    for first in range(0, rows, CHUNK_ROWS):
        size = min(CHUNK_ROWS, rows - first)
        numbers = pd.Series(np.arange(first, first + size)).astype(str)
        seconds = random.integers(0, 3653 * 86_400, size).astype("timedelta64[s]")
        chunk = {
            "case_id": numbers,
            "name": "Person " + numbers,
            "age": random.integers(0, 90, size),
            "sex": random.choice(["F", "M"], size),
            "district": random.choice([f"District {n}" for n in range(100)], size),
            "disease": random.choice([f"Disease {n}" for n in range(20)], size),
            "report_date": np.datetime64("2015-01-01") + seconds,
        }
        pd.DataFrame(chunk).to_csv(path, mode="a", header=first == 0, index=False)


def time_ingest(folder: Path, rows: int) -> str:
    write_line_list(folder / "cases.csv", rows)
    (folder / "casecast.toml").write_text(SETTINGS)
    cost = measure("ingest", "-w", folder)
    with Workspace.open(folder).store.connect() as connection:
        [(loaded,)] = connection.execute("select sum(cases) from cases").fetchall()
    if loaded != rows:
        sys.exit(f"{loaded} of {rows} cases were loaded.")
    return f"{rows:,} rows, {(folder / 'cases.csv').stat().st_size >> 20} MB: {cost}"


if __name__ == "__main__":
    for count in map(int, sys.argv[1:] or ["1000000", "10000000"]):
        with tempfile.TemporaryDirectory() as scratch:
            print(time_ingest(Path(scratch), count), flush=True)
