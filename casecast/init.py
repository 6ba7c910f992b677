"""`casecast init`: a first casecast.toml."""

import json
from pathlib import Path

import pandas as pd

from casecast.console import say
from casecast.errors import UsageError
from casecast.workspace import SETTINGS_FILE
from etl.vocabulary import is_code, kind_of, restates_cases


def init(folder: Path, cases: Path) -> None:
    target = folder / SETTINGS_FILE
    if target.exists():
        raise UsageError(f"{target} exists already.")
    numeric = pd.read_csv(cases).select_dtypes("number")
    drivers = [c for c in numeric if c != "population" and not restates_cases(c) and not is_code(c)]
    lines = ["[[sources]]", 'name = "cases"', 'kind = "cases"', f"path = {json.dumps(str(cases.resolve()))}"]
    lines += ["[sources.drivers]", *(f'{json.dumps(c)} = "{kind_of(c)}"' for c in drivers)]
    folder.mkdir(parents=True, exist_ok=True)
    target.write_text("\n".join(lines) + "\n", encoding="utf-8")
    say(f"Wrote {target}.")
