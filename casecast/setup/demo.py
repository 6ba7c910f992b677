"""`casecast demo`: a workspace of simulated data, run once."""

from pathlib import Path

import pandas as pd

from casecast.console import say
from casecast.errors import UsageError
from casecast.setup.simulation import YEARS, as_reported, boundaries, residents, simulate
from casecast.stages.monthly import run_month
from casecast.toml_files import SETTINGS_FILE
from casecast.workspace import Workspace

SETTINGS = Path(__file__).with_name("demo.toml")
MARK = "# SIMULATED DATA"


def demo(folder: Path) -> None:
    """An earlier demo is run again as it is. Any other folder must be empty, so that nothing is lost."""
    settings = folder / SETTINGS_FILE
    if not (settings.is_file() and settings.read_bytes().startswith(MARK.encode())):
        if folder.exists() and any(folder.iterdir()):
            raise UsageError(f"{folder} is not empty. Give the demo a new folder.")
        write_demo(folder, last=pd.Period.now("M") - 1)
        say(f"Wrote a simulated province to {folder}.")
    run_month(Workspace.open(folder))


def write_demo(folder: Path, last: pd.Period) -> None:
    (folder / "data").mkdir(parents=True)
    tables, run_day = simulate(last), (last + 1).start_time.replace(day=10)
    tables["cases"] = as_reported(tables["cases"], min(run_day, pd.Timestamp.now().normalize()))
    tables["population"] = residents(last.year - YEARS)
    for kind, table in tables.items():
        table.to_csv(folder / "data" / f"{kind}.csv", index=False)
    (folder / "data" / "districts.geojson").write_text(boundaries(), encoding="utf-8")
    (folder / SETTINGS_FILE).write_bytes(SETTINGS.read_bytes())
