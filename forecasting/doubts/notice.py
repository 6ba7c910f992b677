"""What the operator is told of a held month."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from forecasting.doubts.doubt import Doubt


@dataclass(frozen=True)
class Hold:
    month: pd.Period
    doubts: Sequence[Doubt]
    urgent: Sequence[tuple[str, str]]  # each series' name, and a sentence
    issued: bool  # so that it is a correction which waits

    @property
    def subject(self) -> str:
        held = f"the correction of {self.month} is held" if self.issued else f"{self.month} is held"
        return (
            f"casecast: {self.urgent[0][0]} needs attention, and {held}"
            if self.urgent
            else f"casecast: {held}"
        )

    @property
    def key(self) -> str:
        """The same while there is nothing new to tell, although the counts may move."""
        reasons = sorted((doubt.kind, doubt.about) for doubt in self.doubts)
        return repr((self.month, reasons, sorted(name for name, _ in self.urgent)))

    def text(self, command: str) -> str:
        """`command` is the one that runs this workspace."""
        paragraphs = []
        if self.urgent:
            lines = "\n".join(f"- {sentence}" for _, sentence in self.urgent)
            paragraphs.append(f"No reader has been told of these, which should not wait:\n{lines}")
        what = f"The correction of {self.month}" if self.issued else f"The bulletin for {self.month}"
        paragraphs.append(f"{what} is held, and has been mailed to nobody.")
        paragraphs += [f"{doubt.seen} {doubt.remedy}" for doubt in self.doubts]
        options = f" --month {self.month} --correct" if self.issued else ""
        paragraphs.append(
            "It goes out with the first run that finds no doubt. To issue it as it is, which the bulletin "
            f"will say:\n\n{command}{options} --accept"
        )
        return "\n\n".join(paragraphs)
