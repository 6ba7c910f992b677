"""Prints a bulletin, and again with fewer events in full if page one runs over."""

from collections.abc import Callable, Iterable

from reports.claims.bulletin import MOST_EVENTS
from reports.compose import Draft
from reports.render.pages import environment
from reports.render.pdf import count_pages, typeset
from reports.settings import LanguageCode
from reports.wording.language import Words

END_OF_PAGE_ONE = "end-of-page-one"  # an id in bulletin.html
# In a bulletin that is so many times longer than its page one, it pays to try that page alone first.
LONG = 4


def print_bulletin(
    with_events: Callable[[int], Draft], printed_digest: str | None, warn: Callable[[str], None]
) -> tuple[Draft, bytes | None]:
    """The PDF is None if the draft is the one printed before."""
    draft = with_events(MOST_EVENTS)
    while draft.digest != printed_digest:
        front, may_shrink = draft.pages.partition(f'<div id="{END_OF_PAGE_ONE}"')[0], draft.events_told > 1
        if not (may_shrink and len(draft.pages) > LONG * len(front) and count_pages(front) > 1):
            pdf, on_first_page = typeset(draft.pages, warn)
            if END_OF_PAGE_ONE in on_first_page:
                return draft, pdf
            if not may_shrink:
                warn("Page one runs on to a second page. Shorten the editor's text, if there is any.")
                return draft, pdf
        draft = with_events(draft.events_told - 1)
    return draft, None


def font_gap(names: Iterable[str], languages: Iterable[LanguageCode]) -> str | None:
    """The warning that a bulletin with these names, and in these languages, would get."""
    text = " ".join([*names, *(Words(language).say("Monthly disease bulletin") for language in languages)])
    page = environment().from_string('{% extends "page.html" %}{% block body %}{{ text }}{% endblock %}')
    gaps: list[str] = []
    typeset(page.render(title="", language="en", mark="", text=text), gaps.append)
    return gaps[0] if gaps else None
