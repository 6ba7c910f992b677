"""The accuracy and speed figures in docs/benchmarks.md.

python benchmarks/forecasts.py [PART ...] [--work DIR] [--source DIR]
"""

import argparse
import sys
import tempfile
from pathlib import Path

from harness import SHARED


def main() -> None:
    if not SHARED.is_dir():
        sys.exit(f"Skipped: the real data in {SHARED} is absent.")
    from accuracy import score_noise, score_panels
    from little_data import score_alone
    from speed import time_china, time_provinces

    parts = {
        "accuracy": lambda work, source: score_panels(work / "accuracy", source=source),
        "xgboost": lambda work, source: score_panels(work / "accuracy", ("xgboost_pooled",), source),
        "chronos": lambda work, source: score_panels(work / "accuracy", ("chronos2",), source),
        "noise": lambda work, source: score_noise(work / "accuracy"),
        "alone": lambda work, source: score_alone(work / "alone", source),
        "china": lambda work, source: time_china(work / "china", source),
        "provinces": lambda work, source: time_provinces(work / "provinces", source),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--work", type=Path, help="a folder for the workspaces, to reuse their fits")
    parser.add_argument("--source", type=Path, help="a checkout of another version, to measure instead")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"no part is called {unknown.pop()}")
    with tempfile.TemporaryDirectory() as scratch:
        for part in options.parts:
            parts[part](options.work or Path(scratch), options.source)


if __name__ == "__main__":
    main()
