"""Prints the data dictionary, from the comments on the views. `make dictionary` saves it."""

import tempfile
from pathlib import Path

from warehouse.migrations import migrate
from warehouse.store import Store

INTRODUCTION = """# Data dictionary

The views and macros of `warehouse.duckdb`. [The warehouse](warehouse.md) says how to open it.
`make dictionary` writes this page from the comments in the database.
"""


def dictionary() -> str:
    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder) / "store.duckdb")
        migrate(store)
        columns, macros = store.read("dictionary_columns"), store.read("dictionary_macros")
    lines = [INTRODUCTION]
    for (view, grain), rows in columns.groupby(["view", "grain"], dropna=False):
        lines += [f"## `{view}`\n", f"{grain}\n", "| Column | Type | Meaning |", "|---|---|---|"]
        lines += [_row(f"`{row.name}`", row.type, row.meaning) for row in rows.itertuples()]
        lines.append("")
    lines += ["## Macros\n", "| Macro | Gives |", "|---|---|"]
    lines += [_row(f"`{row.call}`", row.meaning) for row in macros.itertuples()]
    return "\n".join(lines)


def _row(*cells: object) -> str:
    return "| " + " | ".join(str(cell).replace("|", r"\|") for cell in cells) + " |"


if __name__ == "__main__":
    print(dictionary())
