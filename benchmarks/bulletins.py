"""Times `casecast report` for one bulletin per Chinese province, from the 1,170 series in ../shared.

python benchmarks/bulletins.py [--provinces 31] [--model seasonal_naive] [--keep DIR] [--source CHECKOUT]
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import pandas as pd
from harness import SHARED, casecast_in_turn, measure
from pypdf import PdfReader

CASES = SHARED / "data/china_provinces_all.csv.gz"
SETTINGS = """
[[sources]]
name = "cases"
kind = "cases"
path = "cases.csv"
absent = "zero"

[forecast]
models = ["{model}"]
"""


def prepare(folder: Path, count: int, model: str, source: Path | None) -> None:
    cases = pd.read_csv(CASES)
    provinces = sorted(cases["region"].unique())[:count]
    cases[cases["region"].isin(provinces)].to_csv(folder / "cases.csv", index=False)
    audiences = (f"[[audiences]]\nname = {name}\nregions = [{name}]\n" for name in map(json.dumps, provinces))
    (folder / "casecast.toml").write_text("\n".join([SETTINGS.format(model=model), *audiences]))
    casecast_in_turn([[stage, "-w", folder] for stage in ("ingest", "forecast")], source)
    for pdf in folder.glob("bulletins/*/*.pdf"):
        pdf.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--provinces", type=int, default=31)
    parser.add_argument("--model", default="seasonal_naive", help="fitted first, and not timed")
    parser.add_argument("--keep", type=Path, help="a folder for the workspace, to reuse its fits")
    parser.add_argument("--source", type=Path, help="a checkout of another version, to run instead")
    options = parser.parse_args()
    if not CASES.exists():
        sys.exit(f"Skipped: {CASES} is absent.")
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        prepare(folder, options.provinces, options.model, options.source)
        first, again = (measure("report", "-w", folder, source=options.source) for _ in range(2))
        pages = [len(PdfReader(pdf).pages) for pdf in folder.glob("bulletins/*/*.pdf")]
    print(f"{len(pages)} bulletins of {min(pages)} to {max(pages)} pages, {sum(pages)} in all: {first}")
    print(f"Again, with nothing new: {again}")


if __name__ == "__main__":
    main()
