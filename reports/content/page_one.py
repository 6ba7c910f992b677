"""Keeps page one to one page, by telling fewer events in full where the text is long."""

import unicodedata
from collections.abc import Callable, Iterable
from math import ceil

from reports.content.messages import KeyMessages

# In millimetres, measured from bulletin.css and rounded up. The estimate saves laying most pages out twice.
ROOM = 264 - 31 - 2 * 13  # without the header and two headings
TILE_ROW = 29
LINE, SMALL_LINE, GAP = 4.4, 3.9, 2.4
# Latin letters to a line.
BESIDE_A_CHART, FULL_WIDTH, SMALL_PRINT = 84, 108, 100


def fitted(
    with_room: Callable[[int], KeyMessages], most: int, tile_rows: int, other_text: Iterable[str]
) -> KeyMessages:
    """`with_room` gives the messages if so many events are told in full."""
    rest = TILE_ROW * tile_rows + sum(
        SMALL_LINE * _lines(text, SMALL_PRINT) + 1 for text in other_text if text
    )
    for room in range(most, 0, -1):
        messages = with_room(room)
        if _height(messages) + rest <= ROOM:
            break
    return messages


def _height(messages: KeyMessages) -> float:
    height = SMALL_LINE * _lines(messages.further, SMALL_PRINT) + GAP
    for message in messages.told:
        width = BESIDE_A_CHART if message.event else FULL_WIDTH
        lines = _lines(message.heading, 0.9 * width) + _lines(message.text, width)
        height += GAP + max(
            LINE * lines + SMALL_LINE * _lines(message.verify, width), 16 * bool(message.event)
        )
    return height


def _lines(text: str, width: float) -> int:
    wide = ("W", "F")
    lengths = (sum(1 + (unicodedata.east_asian_width(c) in wide) for c in line) for line in text.splitlines())
    return sum(max(ceil(length / width), 1) for length in lengths)
