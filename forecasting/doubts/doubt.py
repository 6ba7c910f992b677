"""A reason to think that a month's cases are wrong or unfinished."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

DoubtKind = Literal[
    "source_failed",  # a source of cases could not be read
    "source_behind",  # a source of cases does not have the month
    "missing",  # many series have no count for it
    "far_below",  # the month as a whole is far below what was expected
    "names",  # regions or diseases seem renamed, merged or redrawn
    "counted_twice",  # earlier cases seem to be in the data twice
    "restated",  # earlier months have changed a great deal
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
