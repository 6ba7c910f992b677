"""Times `casecast report` for one bulletin per Chinese province, from the 1,170 series in ../shared.

python benchmarks/bulletins.py [--provinces 31] [--model seasonal_naive] [--keep DIR]
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from harness import CASECAST, SHARED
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


def prepare(folder: Path, count: int, model: str) -> None:
    cases = pd.read_csv(CASES)
    provinces = sorted(cases["region"].unique())[:count]
    cases[cases["region"].isin(provinces)].to_csv(folder / "cases.csv", index=False)
    audiences = (f"[[audiences]]\nname = {name}\nregions = [{name}]\n" for name in map(json.dumps, provinces))
    (folder / "casecast.toml").write_text("\n".join([SETTINGS.format(model=model), *audiences]))
    for stage in "ingest", "forecast":
        subprocess.run([CASECAST, stage, "-w", folder], check=True)
    for pdf in folder.glob("bulletins/*/*.pdf"):
        pdf.unlink()


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--provinces", type=int, default=31)
    parser.add_argument("--model", default="seasonal_naive", help="fitted first, and not timed")
    parser.add_argument("--keep", type=Path, help="a folder for the workspace, to reuse its fits")
    options = parser.parse_args()
    if not CASES.exists():
        sys.exit(f"Skipped: {CASES} is absent.")
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        prepare(folder, options.provinces, options.model)
        wall, cpu = time.perf_counter(), cpu_seconds()
        subprocess.run([CASECAST, "report", "-w", folder], check=True, stdout=subprocess.DEVNULL)
        wall, cpu = time.perf_counter() - wall, cpu_seconds() - cpu
        pages = [len(PdfReader(pdf).pages) for pdf in folder.glob("bulletins/*/*.pdf")]
    print(f"{len(pages)} bulletins of {min(pages)} to {max(pages)} pages: {wall:.0f} s, {cpu:.0f} s of CPU")


if __name__ == "__main__":
    main()
