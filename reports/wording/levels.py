"""What a bulletin calls the places of a level, which is named after its column's header."""

import re
from functools import cache
from typing import get_args

from forecasting.data.names import plain
from reports.settings import LanguageCode
from reports.wording.language import Words

# Such headers, like those with a digit, say that the column holds places and not what kind they are.
_SAYS_NOTHING = r"|region|location|place|area|name|entity|geo(graphy)?|.*\d.*"


def noun(words: Words, level: str, n: int = 2) -> str:
    """For `n` places. `names` may translate the level, with an irregular plural after a slash."""
    if level in words.names:
        one, _, many = words.names[level].partition("/")
        return one if n == 1 else many or _plural(one, words.code)
    if kind := _kinds().get(known_as(level)):
        return _nouns(words, n)[kind]
    name = " ".join(re.sub("(?i)[ _]name$", "", level).lower().replace("_", " ").split())
    return name if n == 1 else _plural(name, words.code)


def known_as(level: str) -> str:
    """The same for all levels that have one noun."""
    bare = re.sub(" ?(name|code|id)$", "", plain(level))
    return "region" if re.fullmatch(_SAYS_NOTHING, bare) else bare


@cache
def _kinds() -> dict[str, str]:
    """By their nouns in any of the bulletin's languages."""
    nouns = (_nouns(Words(code), 1) for code in get_args(LanguageCode))
    return {plain(name): kind for own in reversed(list(nouns)) for kind, name in own.items()}


def _nouns(words: Words, n: int) -> dict[str, str]:
    return {
        "region": words.count("region", "regions", n),
        "district": words.count("district", "districts", n),
        "province": words.count("province", "provinces", n),
        "state": words.count("state", "states", n),
        "county": words.count("county", "counties", n),
        "municipality": words.count("municipality", "municipalities", n),
        "department": words.count("department", "departments", n),
    }


def _plural(name: str, language: str) -> str:
    """The regular one. English marks a phrase's last word, and the Romance languages its first."""
    first, space, rest = ("", "", name) if language == "en" else name.partition(" ")
    if language == "zh" or not re.search("[a-zà-ÿ]$", word := first or rest):
        return name
    for ending, plural in _ENDINGS[language]:
        if re.search(f"{ending}$", word):
            word = re.sub(f"{ending}$", plural, word, count=1)
            break
    else:
        word += "s"
    return word + space + rest if first else word


_ENDINGS = {
    "en": [("(?<=[^aeiou])y", "ies"), ("(?<=[cs]h)", "es"), ("s", "s")],
    "es": [("ón", "ones"), ("(?<=[dlnr])", "es"), ("s", "s")],
    "fr": [("(?<=[sxz])", ""), ("al", "aux")],
    "pt": [("ão", "ões"), ("al", "ais"), ("(?<=[rz])", "es"), ("s", "s")],
}
