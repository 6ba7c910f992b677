"""A finished bulletin, as the mail takes it over."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Bulletin:
    subject: str
    text: str  # the key messages
    html: str  # the same, as a whole page
    pdf: Path
    csv: Path
    digest: str  # changes whenever the content does
    inputs: str | None = None  # a digest of what it was made from; None if it is to be made again anyway
