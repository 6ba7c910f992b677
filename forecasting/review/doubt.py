"""A reason to think that a month's cases are wrong or unfinished, and what the operator is told of it."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

DoubtKind = Literal[
    "source_failed",  # a source of cases could not be read
    "source_behind",  # a source of cases does not have the month
    "missing",  # many series have no count for it
    "far_below",  # a source, a place or a disease has fallen away
    "implausible",  # unrelated counts have risen together, or one cannot be true
    "names",  # regions or diseases seem renamed, merged or redrawn
    "counted_twice",  # cases seem to be in the data twice
    "restated",  # issued counts have changed a great deal
    "backwards",  # the data ends before a month that was issued
]


@dataclass(frozen=True)
class Doubt:
    kind: DoubtKind
    about: str  # the month, source or names; it stays the same while the counts move
    seen: str
    remedy: str
    counts_key: str = ""  # accepting the doubt holds for these counts only


def about_names(names: Iterable[str]) -> str:
    return "\n".join(sorted(names))


def key_of(counts: np.ndarray) -> str:
    return hashlib.sha256(np.nan_to_num(counts, nan=-1).tobytes()).hexdigest()[:16]


@dataclass(frozen=True)
class Hold:
    month: pd.Period
    doubts: Sequence[Doubt]
    urgent: Sequence[tuple[str, str]]  # each series' name, and a sentence
    issued: bool  # so that it is a correction which waits
    awaited: bool = False  # the month has not come, and the doubts are about changes to the last one's data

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
        paragraphs.append(
            f"{what} is held, since the data has changed after {self.month - 1} was issued."
            if self.awaited
            else f"{what} is held, and has been mailed to nobody."
        )
        paragraphs += [f"{doubt.seen} {doubt.remedy}" for doubt in self.doubts]
        options = f" --month {self.month} --correct" if self.issued else ""
        paragraphs.append(
            "It goes out with the first run that finds no doubt. To issue it as it is, which the bulletin "
            f"will say:\n\n{command}{options} --accept"
        )
        if self.issued:
            paragraphs.append(
                "Add --mail-correction, if those who had the earlier version are to get this one."
            )
        if self.awaited:
            paragraphs.append(
                f"If the change mends a mistake, this mails a corrected bulletin for {self.month - 1}:\n\n"
                f"{command} --month {self.month - 1} --correct --mail-correction --accept"
            )
        return "\n\n".join(paragraphs)
