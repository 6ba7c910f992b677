"""Finds the SQL files."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
# A wheel carries the folder inside this package; a checkout has it at the top.
SQL = _PACKAGE / "sql" if (_PACKAGE / "sql").is_dir() else _PACKAGE.parent / "sql"


def query_text(name: str) -> str:
    return (SQL / "queries" / f"{name}.sql").read_text(encoding="utf-8")
