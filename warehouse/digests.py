"""Digests by which a stage knows that its work would come out as before."""

from functools import cache
from pathlib import Path

from forecasting.engine.identity import digest, file_key
from warehouse.scripts import SQL

PACKAGES = "casecast", "etl", "forecasting", "reports", "warehouse"
CODE_SUFFIXES = {".py", ".sql", ".html", ".css", ".txt", ".po", ".toml"}


@cache
def code_key() -> str:
    """Of casecast itself, since the code can change under one version number."""
    folders = [SQL, *(Path(__file__).parents[1] / package for package in PACKAGES)]
    files = (path for folder in folders for path in folder.rglob("*") if path.suffix in CODE_SUFFIXES)
    return digest(list(map(file_key, sorted(files))))
