"""The settings that have been found for one table so far."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from etl.files.questions import QuestionError
from etl.files.settings import FileSettings, Lines
from forecasting.data.names import fold
from forecasting.data.places import Address

MOST_OFFERED = 8  # columns or values, as the answers to one question
ROWS_SEEN = 2000  # enough to show what a column holds


@dataclass
class Proposal:
    source: FileSettings  # with those settings
    setting_up: bool = False  # they will be shown to a person, and written down
    loaded: frozenset[str] = frozenset()  # the names that the source has loaded, which are evidence too
    shown: Lines = field(default_factory=dict)  # conventions that the source's other files show
    lines: Lines = field(default_factory=dict)
    assumed: set[str] = field(default_factory=set)  # those that are only the documented default

    @property
    def first(self) -> bool:
        return not self.loaded

    def has_loaded(self, names: Collection[str]) -> bool:
        """Whether most of these are regions, diseases or variables of the source already."""
        own = {fold(part) for text in self.loaded for part in Address.of(text).name.split(" / ")}
        return 2 * sum(fold(name) in own for name in names) > len(names)

    def lacks(self, setting: str) -> bool:
        return setting not in self.source.lines()

    def take(self, setting: str, value: Any) -> None:
        """The table shows it. Nothing that the source already says is overruled."""
        if self.lacks(setting):
            self.set({setting: value})

    def assume(self, setting: str, default: Any) -> None:
        if self.lacks(setting):
            self.set({setting: self.shown.get(setting, default)})
            self.assumed.add(setting)

    def set(self, lines: Lines) -> None:
        self.lines |= lines
        self.source = self.source.having(lines)

    def ask(self, question: QuestionError) -> None:
        """Raises it, unless another file has the answer."""
        for answer in question.answers:
            if answer.lines.items() <= self.shown.items():
                self.set(answer.lines)
                return
        raise question
