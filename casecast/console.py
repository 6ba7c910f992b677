"""What the command prints. Markup is off, because names come from users' files."""

from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.table import Table

output = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
messages = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)


def say(text: str) -> None:
    output.print(text)


def warn(text: str) -> None:
    messages.print(text, style="yellow")


def fail(text: str) -> None:
    messages.print(text, style="red")


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=None, pad_edge=False)
    for name in header:
        table.add_column(name, overflow="fold")
    for row in rows:
        table.add_row(*("" if cell is None else str(cell) for cell in row))
    output.print(table, soft_wrap=False)


def show_result(header: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    """A query's rows at their full width, since a number folded over two lines is easily misread."""
    table = Table(*map(str, header), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(_cell, row))
    Console(markup=False, emoji=False, highlight=False, width=10_000).print(table)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.6g}" if abs(value) < 1e5 else f"{value:.0f}"
    return "NULL" if value is None else str(value)
