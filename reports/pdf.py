"""HTML to PDF, with nothing fetched and no character drawn as a box."""

import contextlib
import io
import logging
from logging.handlers import BufferingHandler
from types import ModuleType

from reports.errors import ReportError


def render_pdf(html: str) -> bytes:
    weasyprint = _weasyprint()
    log, heard = logging.getLogger("weasyprint"), BufferingHandler(capacity=10**9)
    log.addHandler(heard)
    try:
        page = weasyprint.HTML(string=html, url_fetcher=weasyprint.URLFetcher(allowed_protocols=()))
        pdf = page.write_pdf()
    finally:
        log.removeHandler(heard)
    # WeasyPrint only logs a missing glyph, and draws a box.
    notices = (record.getMessage() for record in heard.buffer)
    if missing := dict.fromkeys(notice.partition("fonts: ")[2] for notice in notices if ".notdef" in notice):
        raise ReportError(
            f"No installed font has {', '.join(list(missing)[:3])}. Install one that does; on Debian and "
            "Ubuntu, `sudo apt-get install fonts-noto-core fonts-noto-cjk` covers most scripts."
        )
    return pdf


def _weasyprint() -> ModuleType:
    try:
        with contextlib.redirect_stdout(io.StringIO()):  # it prints a banner of its own when it fails
            import weasyprint
    except OSError:
        raise ReportError(
            "PDFs need the Pango library. Install it with `sudo apt-get install libpango-1.0-0 "
            "libpangoft2-1.0-0 libharfbuzz-subset0`, or on macOS with `brew install pango`."
        ) from None
    return weasyprint
