"""What the last load read, so that a source is not read again while nothing that it rests on has changed."""

from contextlib import suppress
from datetime import date, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ValidationError

from etl.errors import SourceError
from etl.files.locate import find_paths, refuse_too_large
from etl.files.source import FileSource
from etl.settings import DataSections
from etl.source import Source
from forecasting.engine.identity import digest, file_key
from warehouse.archive.loads import loaded_state
from warehouse.digests import code_key
from warehouse.store import Store

_LIBRARIES = (
    "babel",
    "chardet",
    "duckdb",
    "epiweeks",
    "numpy",
    "pandas",
    "pyarrow",
    "python-calamine",
    "scipy",
)


class Seen(BaseModel, frozen=True):
    """A source that was loaded without a failure."""

    files: str  # from `files_key`
    last_month: datetime | None
    notes: tuple[str, ...]  # those that a further reading would give too


class LastReading(BaseModel):
    """Kept in a file beside the store. If that is lost or out of date, every source is simply read."""

    basis: str
    state: str = ""  # the store's, when this was written
    sources: dict[str, Seen] = {}

    @classmethod
    def of(cls, store: Store, basis: str) -> Self:
        with suppress(OSError, ValidationError):
            kept = cls.model_validate_json(_file(store).read_bytes())
            if kept.basis == basis and kept.state == loaded_state(store):
                return kept
        return cls(basis=basis)

    def save(self, store: Store) -> None:
        self.state = loaded_state(store)
        with suppress(OSError):
            _file(store).write_text(self.model_dump_json(), encoding="utf-8")


def basis_key(
    settings: DataSections, folder: Path, search_totals: bool, today: date, accepted: object
) -> str:
    """A digest of all but the files that decides what a reading gives."""
    chosen = settings.model_dump_json(include=set(DataSections.model_fields), exclude_unset=True)
    table = settings.regions.table and files_key(
        FileSource(name="regions", kind="other", path=settings.regions.table), folder
    )
    return digest(
        repr([chosen, table, search_totals, today, accepted, code_key(), *map(version, _LIBRARIES)])
    )


def files_key(source: Source, folder: Path) -> str | None:
    """A digest of the files' names and contents. None where only reading the source can show a change."""
    if not isinstance(source, FileSource) or source.path is None:
        return None
    digests = {}
    try:
        for path in sorted(find_paths(source.path, folder)):
            refuse_too_large(path.name, path.stat().st_size)
            digests[str(path)] = file_key(path)
    except (SourceError, OSError):  # which the reading will report
        return None
    return digest(digests)


def _file(store: Store) -> Path:
    return store.path.with_name("last_reading.json")
