"""The bulletins that have been written: their files, and which one is an audience's current one."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from itertools import count
from pathlib import Path

from casecast.errors import UsageError
from casecast.stages.logo import logo_files
from casecast.stages.outlines import boundary_files
from casecast.workspace import Workspace
from forecasting.engine.identity import digest, file_key
from reports.editor import FILE_NAME
from reports.settings import Audience, Sensitivity
from warehouse.archive.reading import read_series
from warehouse.digests import code_key
from warehouse.drafts import write_whole
from warehouse.results.editions import Edition, read_state


@dataclass(frozen=True)
class Bulletin:
    subject: str
    text: str  # the key messages
    html: str  # the same, as a whole page
    pdf: Path
    csv: Path
    digest: str  # changes whenever the content does
    inputs: str | None = None  # a digest of what it was made from; None if it is to be made again anyway

    @property
    def attachments(self) -> tuple[Path, ...]:
        """A bulletin that an earlier release wrote has no workbook."""
        return tuple(path for path in (self.pdf, self.pdf.with_suffix(".xlsx"), self.csv) if path.exists())


def chosen_audiences(workspace: Workspace, edition: Edition, name: str | None) -> tuple[Audience, ...]:
    readers = workspace.readers(edition)
    chosen = tuple(audience for audience in readers if name is None or name in audience.names)
    if not chosen:
        raise UsageError(f"No audience is named {name!r}. There are: {', '.join(a.name for a in readers)}.")
    return chosen


def written_bulletin(workspace: Workspace, edition: Edition, audience: Audience) -> Bulletin | None:
    """None if `report` has not written one for what the audience may see now."""
    record = _record(workspace, edition, audience)
    if not record.exists():
        return None
    fields = json.loads(record.read_text(encoding="utf-8"))
    files = {kind: workspace.bulletins(edition.month) / fields[kind] for kind in ("pdf", "csv")}
    if fields.pop("scope") != _scope(audience) or not all(path.exists() for path in files.values()):
        return None
    if _masks_too_little(workspace, audience, fields.pop("masked", [])):
        return None
    return Bulletin(**fields | files)


def save_files(
    workspace: Workspace, edition: Edition, audience: Audience, pdf: bytes, tables: Mapping[str, bytes]
) -> Path:
    """Returns the PDF's path; `tables` are by suffix. An issued file may have been sent, so it is kept."""
    folder, stem = workspace.bulletins(edition.month), _stem(edition, audience)
    names = (f"{stem}.pdf" if revision == 1 else f"{stem}-r{revision}.pdf" for revision in count(1))
    path = next(folder / name for name in names if edition.version is None or not (folder / name).exists())
    withdraw(workspace, edition, audience)
    for suffix, content in tables.items():
        write_whole(path.with_suffix(suffix), content)
    write_whole(path, pdf)
    return path


def make_current(workspace: Workspace, edition: Edition, audience: Audience, bulletin: Bulletin) -> None:
    fields = asdict(bulletin) | {"pdf": bulletin.pdf.name, "csv": bulletin.csv.name}
    masked = workspace.settings.bulletin.masked_for(audience)
    fields |= {"scope": _scope(audience), "masked": masked.model_dump()}
    write_whole(_record(workspace, edition, audience), json.dumps(fields).encode())


def withdraw(workspace: Workspace, edition: Edition, audience: Audience) -> None:
    """Keep an outdated bulletin from being mailed. Its files stay."""
    _record(workspace, edition, audience).unlink(missing_ok=True)


def _stem(edition: Edition, audience: Audience) -> str:
    suffix = {None: "-retrospective", 1: ""}.get(edition.version, f"-v{edition.version}")
    return f"{audience.slug}-{edition.month}{suffix}"


def _record(workspace: Workspace, edition: Edition, audience: Audience) -> Path:
    return workspace.private / "bulletins" / f"{_stem(edition, audience)}.json"


def _masks_too_little(workspace: Workspace, audience: Audience, masked: dict | list[str]) -> bool:
    """Whether a disease has come to be masked for the audience since its bulletin was written."""
    # Earlier releases kept a list of the sensitive names.
    then = Sensitivity.model_validate(masked if isinstance(masked, dict) else {"sensitive": masked})
    now = workspace.settings.bulletin.masked_for(audience)
    return now != then and any(
        now.why_masked(disease) and not then.why_masked(disease)
        for disease in {series.disease for series in read_series(workspace.store)}
    )


def _scope(audience: Audience) -> str:
    return audience.model_dump_json(include={"regions", "diseases", "language"})


def inputs_key(workspace: Workspace, edition: Edition) -> str:
    files = [
        workspace.bulletins(edition.month) / FILE_NAME,
        *boundary_files(workspace),
        *logo_files(workspace),
    ]
    scopes = [(audience.name, _scope(audience)) for audience in workspace.readers(edition)]
    return digest(
        [
            repr(edition),
            scopes,
            read_state(workspace.store, edition),
            workspace.settings.model_dump_json(serialize_as_any=True),
            list(map(_optional_file_key, files)),
            code_key(),
        ]
    )


def _optional_file_key(path: Path) -> str:
    """A file that is absent differs from one that cannot be read."""
    try:
        return file_key(path)
    except OSError as error:
        return type(error).__name__
