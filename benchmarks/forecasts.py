"""The accuracy and speed figures in docs/benchmarks.md.

python benchmarks/forecasts.py [accuracy] [chronos] [speed] [--work DIR]
"""

import argparse
import sys
import tempfile
from pathlib import Path

from accuracy import score_panels
from harness import SHARED
from speed import time_runs

PARTS = {
    "accuracy": lambda work: score_panels(work / "accuracy", chronos=False),
    "chronos": lambda work: score_panels(work / "accuracy", chronos=True),
    "speed": lambda work: time_runs(work / "speed"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    parser.add_argument("--work", type=Path, help="a folder for the workspaces, to reuse their fits")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no part is called {unknown.pop()}")
    if not SHARED.is_dir():
        sys.exit(f"Skipped: the real data in {SHARED} is absent.")
    with tempfile.TemporaryDirectory() as scratch:
        for part in options.parts:
            PARTS[part](options.work or Path(scratch))


if __name__ == "__main__":
    main()
