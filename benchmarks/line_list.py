"""Time and peak memory of `casecast ingest` on line lists of growing length, without and with age and sex.

python benchmarks/line_list.py [ROWS ...]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Cost, measure

from casecast.workspace import Workspace

CHUNK_ROWS = 100_000
SETTINGS = '[[sources]]\nname = "cases"\nkind = "cases"\npath = "../cases.csv"\nline_list = true\n'


BY_GROUP = 'columns.age = "age"\ncolumns.sex = "sex"\n'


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


def time_ingest(folder: Path, rows: int, settings: str) -> Cost:
    folder.mkdir()
    (folder / "casecast.toml").write_text(settings)
    cost = measure("ingest", "-w", folder)
    with Workspace.open(folder).store.connect() as connection:
        [(loaded,)] = connection.execute("select sum(cases) from cases").fetchall()
    if loaded != rows:
        sys.exit(f"{loaded} of {rows} cases were loaded.")
    return cost


if __name__ == "__main__":
    for count in map(int, sys.argv[1:] or ["1000000", "10000000"]):
        with tempfile.TemporaryDirectory() as scratch:
            write_line_list(file := Path(scratch) / "cases.csv", count)
            plain = time_ingest(file.with_name("plain"), count, SETTINGS)
            grouped = time_ingest(file.with_name("grouped"), count, SETTINGS + BY_GROUP)
            print(f"{count:,} rows, {file.stat().st_size >> 20} MB: {plain}")
            print(f"  with age and sex: {grouped}; {grouped.seconds / plain.seconds:.2f} times", flush=True)
