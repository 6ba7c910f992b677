"""HTML to PDF, with nothing fetched and a stand-in for each character that no font has."""

import contextlib
import io
import logging
import re
from collections.abc import Callable
from logging.handlers import BufferingHandler
from types import ModuleType
from typing import Any, NamedTuple

from reports.errors import ReportError

STAND_IN = "\N{REPLACEMENT CHARACTER}"
# Past both limits the font of the page's own language is absent, and nobody could read the PDF.
MOST_KINDS_MISSING = 50
LARGEST_SHARE_MISSING = 1 / 4
FONT_ADVICE = "On Debian and Ubuntu, `sudo apt-get install fonts-noto-core fonts-noto-cjk` adds most scripts."
_LOG = logging.getLogger(__name__)


class Typeset(NamedTuple):
    pdf: bytes
    on_first_page: frozenset[str]  # the ids of elements


def render_pdf(html: str, warn: Callable[[str], None] = _LOG.warning) -> bytes:
    return typeset(html, warn).pdf


def typeset(html: str, warn: Callable[[str], None]) -> Typeset:
    html = re.sub(r"(?<=\d)–(?=\d)", "–\N{WORD JOINER}", html)  # a range stays on one line
    result, missing = _render(html)
    if not missing:
        return result
    named = ", ".join(f"U+{ord(character):04X}" for character in sorted(missing)[:5])
    if len(missing) > 5:
        named += f" and {len(missing) - 5} more"
    if len(missing) > MOST_KINDS_MISSING and _share(missing, html) > LARGEST_SHARE_MISSING:
        raise ReportError(f"No installed font has the script of this PDF ({named}). {FONT_ADVICE}")
    example = _example(missing, html)
    warn(f"No installed font has {named}, so {STAND_IN} stands in for it, as in {example!r}. {FONT_ADVICE}")
    return _render(html.translate(dict.fromkeys(map(ord, missing), STAND_IN)))[0]


def count_pages(html: str) -> int:
    return len(_page(html).render().pages)


def _page(html: str) -> Any:
    weasyprint = load_weasyprint()
    return weasyprint.HTML(string=html, url_fetcher=weasyprint.URLFetcher(allowed_protocols=("data",)))


def _render(html: str) -> tuple[Typeset, set[str]]:
    log, heard = logging.getLogger("weasyprint"), BufferingHandler(capacity=10**9)
    log.addHandler(heard)
    try:
        document = _page(html).render()
        result = Typeset(document.write_pdf(), frozenset(document.pages[0].anchors))
    finally:
        log.removeHandler(heard)
    # WeasyPrint only logs a missing glyph, and draws a box.
    notices = "\n".join(record.getMessage() for record in heard.buffer)
    return result, {chr(int(code, 16)) for code in re.findall(r"\.notdef.*\(U\+(\w+)\)", notices)}


def _text(html: str) -> str:
    return " ".join(load_weasyprint().HTML(string=html).etree_element.find("body").itertext())


def _share(missing: set[str], html: str) -> float:
    letters = [character for character in _text(html) if character.isalpha() or character in missing]
    return sum(letter in missing for letter in letters) / len(letters)


def _example(missing: set[str], html: str) -> str:
    return next((word[:40] for word in _text(html).split() if missing & set(word)), min(missing))


def load_weasyprint() -> ModuleType:
    try:
        with contextlib.redirect_stdout(io.StringIO()):  # it prints a banner of its own when it fails
            import weasyprint
    except OSError:
        raise ReportError(
            "PDFs need the Pango library. Install it with `sudo apt-get install libpango-1.0-0 "
            "libpangoft2-1.0-0 libharfbuzz-subset0`, or on macOS with `brew install pango`."
        ) from None
    return weasyprint
