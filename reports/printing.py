"""Prints a bulletin, and again with fewer events in full if page one runs over."""

from collections.abc import Callable

from reports.compose import Draft
from reports.content.messages import MOST_EVENTS
from reports.pdf import typeset

END_OF_PAGE_ONE = "end-of-page-one"  # an id in front.html


def print_bulletin(
    with_events: Callable[[int], Draft], printed_digest: str | None, warn: Callable[[str], None]
) -> tuple[Draft, bytes | None]:
    """The PDF is None if the draft is the one printed before."""
    draft = with_events(MOST_EVENTS)
    while draft.digest != printed_digest:
        pdf, on_first_page = typeset(draft.pages, warn)
        if END_OF_PAGE_ONE in on_first_page:
            return draft, pdf
        if draft.events_told <= 1:
            warn("Page one runs on to a second page. Shorten the editor's text, if there is any.")
            return draft, pdf
        draft = with_events(draft.events_told - 1)
    return draft, None
