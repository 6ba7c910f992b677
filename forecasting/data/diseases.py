"""The disease vocabulary: what a name in the data stands for. Its table, diseases.toml, is model-made."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from forecasting.data.names import codes_in, is_form_of, made_of, mentions, squash, wording

# Of a sensitive disease. Zero is masked too, or a masked count would say that the place has a case.
SMALLEST_SHOWN = 5
# The diseases that Aedes mosquitoes carry rise together, and apart from those of other vectors.
Spread = Literal[
    "respiratory", "enteric", "aedes", "vector", "sexual_or_blood", "zoonotic", "contact", "other"
]


@dataclass(frozen=True)
class Disease:
    name: str
    names: tuple[str, ...]
    spread: Spread
    codes: tuple[str, ...] = ()  # of ICD-10, each with its subdivisions
    sensitive: bool = False  # its small counts are masked
    watched: bool = False  # any case is an alert
    grave: bool = False  # a few cases call for action: it is deadly, or spreads from one, or should be gone


def _split(names: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in names.split(","))


_TABLE = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
DISEASES = tuple(
    Disease(name, **row | {"names": _split(row["names"]), "codes": tuple(row.get("codes", ()))})
    for name, row in _TABLE["diseases"].items()
)
_QUALIFIERS = frozenset(map(squash, _split(_TABLE["qualifiers"])))
_BY_NAME = {squash(name): one for one in DISEASES if not one.sensitive for name in one.names}
_BY_CODE = {code: one for one in DISEASES for code in one.codes}


@cache
def recognise(name: str) -> Disease | None:
    """A sensitive disease that the name mentions, or else the one that the whole of it stands for.

    Of several, as in `Influenza (H5N1)`, a watched one comes first. None if any word is unknown.
    """
    text, coded = wording(name), [_coded(code) for code in codes_in(name)]
    for one in DISEASES:
        if one.sensitive and (one in coded or any(mentions(known, text) for known in one.names)):
            return one
    if not text and len(coded) == 1:
        return coded[0]
    found = (_BY_NAME[known] for known in made_of(name, _BY_NAME, _QUALIFIERS))
    return max(found, key=lambda one: one.watched, default=None)


@cache
def is_watched(name: str) -> bool:
    """Also if only a clause of the name is known, as in `Cholera, El Tor`."""
    known = recognise(name)
    forms = (form for one in DISEASES if one.watched for form in one.names)
    return bool(known and known.watched) or any(is_form_of(form, name) for form in forms)


def is_grave(name: str) -> bool:
    known = recognise(name)
    return bool(known and known.grave) or is_watched(name)


def way_of_spreading(name: str) -> str:
    """A disease that is not known may have a way of its own."""
    return known.spread if (known := recognise(name)) else name


def _coded(code: str) -> Disease | None:
    return next((_BY_CODE[code[:end]] for end in range(len(code), 2, -1) if code[:end] in _BY_CODE), None)
