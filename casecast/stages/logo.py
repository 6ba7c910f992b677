"""The department's logo, as the bulletins print it."""

import base64
import io
from collections.abc import Callable
from pathlib import Path

from casecast.workspace import Workspace

LARGEST = 900, 300  # pixels, which is sharp at the printed size and keeps the PDF small


def logo_files(workspace: Workspace) -> list[Path]:
    logo = workspace.settings.bulletin.logo
    return [workspace.folder / logo] if logo else []


def read_logo(workspace: Workspace, problem: Callable[[str], None]) -> str | None:
    """As a data URI. A file that cannot be read costs the logo, and not the bulletin."""
    for path in logo_files(workspace):
        from PIL import Image, ImageOps

        try:
            with Image.open(path, formats=["PNG", "JPEG"]) as image:
                image.thumbnail(LARGEST)
                ImageOps.exif_transpose(image).convert("RGBA").save(file := io.BytesIO(), "PNG")
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
            problem(f"The bulletins have no logo: {path.name} is missing, or is no PNG or JPEG picture.")
            return None
        return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()
    return None
