"""Times each command that a user waits for, on made-up nations of several sizes.

python benchmarks/commands.py [SIZE ...] [--work DIR]
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path
from subprocess import CalledProcessError

from harness import Cost, casecast, measure
from made_up import MONTHS, Nation

SIZES = {
    "2": Nation(1, 2),
    "120": Nation(12, 10),
    "1170": Nation(39, 30),
    "12000": Nation(380, 30, provinces=19),
    "30-drivers": Nation(12, 10, drivers=30),
    "300-drivers": Nation(12, 10, drivers=300),
    "10-audiences": Nation(100, 2, audiences=10),
    "100-audiences": Nation(100, 2, audiences=100),
    "2-groups": Nation(12, 10, age_groups=2),
    "20-groups": Nation(12, 10, age_groups=20),
    "36-months": Nation(12, 10, months_run=36),
}


def time_commands(nation: Nation, folder: Path) -> Iterator[tuple[str, Cost]]:
    folder.mkdir(parents=True)
    here, settings = ("-w", folder), folder / "casecast.toml"
    first, *later = MONTHS[-1 - nation.months_run : -1]
    nation.export(folder, first)
    yield "init", measure("init", folder, "--cases", folder / "cases.csv")
    without_drivers = settings.read_text()
    yield "add-source", measure("add-source", folder / "weather.csv", "--kind", "weather", *here)
    settings.write_text(
        (settings.read_text() if nation.drivers else without_drivers) + nation.audience_settings
    )
    yield "first run", measure("run", *here)
    for month in later:
        nation.export(folder, month)
        try:
            casecast("run", *here)
        except CalledProcessError:  # made-up counts now and then move together, which holds a month
            casecast("run", "--accept", *here)
    nation.export(folder, MONTHS[-1])
    for command in "check", "ingest", "forecast", "report", "send", "publish", "status":
        yield command, measure(command, *here)
    yield "run, nothing new", measure("run", *here)
    yield "explain", measure("explain", "--region", "District 000", "--disease", "Disease 000", *here)
    yield "export", measure("export", *here)
    yield "backtest, one origin", measure("backtest", "--origins", first - 13, *here)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", default=list(SIZES), help=", ".join(SIZES))
    parser.add_argument("--work", type=Path, help="a new folder, in which the workspaces are kept")
    options = parser.parse_args()
    if unknown := set(options.sizes) - set(SIZES):
        parser.error(f"no size is called {unknown.pop()}")
    with tempfile.TemporaryDirectory() as scratch:
        for size in options.sizes:
            for command, cost in time_commands(SIZES[size], (options.work or Path(scratch)) / size):
                print(f"{size}, {command}: {cost}", flush=True)


if __name__ == "__main__":
    main()
