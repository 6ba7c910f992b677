"""Ages and age groups as sources write them: `37`, `6 months`, `<1 year`, `15-24`, `85 y más`."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

from forecasting.data.names import fold, unaccented

OLDEST = 125  # a higher number is a code, such as 999

# Beyond English, the words are model-made.
_UNITS = {
    "years?|yrs?|y|yo|anos?|ans?|a|jahren?|jahre?|j|tuoi|周?[岁歲歳才]|ปี": 1.0,
    "months?|mths?|mos?|m|mes(es)?|mois|monate?n?|thang|[个個ヶか]?月龄?|เดือน": 1 / 12,
    "weeks?|wks?|w|semanas?|semaines?|wochen?|tuan|[周週]": 7 / 365,
    "days?|d|dias?|jours?|tagen?|tage?|ngay|[天日]|วัน": 1 / 365,
    "hours?|h|horas?": 1 / 8760,
}
# In the order in which they are looked for. Each becomes its sign, and then `_SHAPES` read the signs.
_WORDS = {
    "≤": "<=|≦|(and|or|&) (under|younger|less|below)|[yo] menos|et moins|up to|hasta|ate|le|及?以下",
    "≥": r">=|≧|\+|(and|or|&) (over|older|above|more|up)|[yo] mas|(e|ou) mais|(et|ou) plus|und (alter|mehr)"
    "|ge|ab|plus|ma[si]s?(?! de)|tro len|及?以上|ขึ้นไป",
    "<": "under|below|(less|younger) than|lt|u|men(or(es)?|os)?( que)?|moins|unter|duoi|未満|小于|ต่ำกว่า",
    ">": "over|above|(more|older) than|gt|mayor(es)?|ma[si]s? de|maior(es)?|uber|tren|大于",
    "-": r"[–—−~〜]|\.\.+|to|(?<=\d)t(?=\d)|bis|den|至|到",
    " ": "aged?|ages|old|of|from|edad|de|von|tu|_",
}
_AGE = r"(\d{1,3}(?:[.,]\d+)?) ?([^\d\s<>≤≥-]*)"
_INTERVAL = r"([\[(])(\d{1,3}) ?[,;] ?(\d{1,3}|\+?inf) ?([\])\[])"
_SHAPES = {
    "single": _AGE,
    "range": f"{_AGE} ?- ?{_AGE}",
    "range below": f"{_AGE} ?- ?< ?{_AGE}",
    "sum": f"{_AGE} ?{_AGE}",  # as in 1 year 6 months
    "from": f"≥ ?{_AGE}|{_AGE} ?[≥>-]",
    "over": f"> ?{_AGE}",
    "up to": f"≤ ?{_AGE}|{_AGE} ?≤",
    "below": f"< ?{_AGE}|{_AGE} ?<",
}


class Ages(NamedTuple):
    """In years. They sort by age."""

    low: float
    stop: float  # the first age that it does not hold
    top: float  # the last as written, where the next group may begin, as 5-10 does after 0-5
    single: bool = False

    def holds(self, other: "Ages") -> bool:
        return self.low <= other.low and other.stop <= self.stop

    def overlaps(self, other: "Ages") -> bool:
        younger, older = sorted([self, other])
        return older.low == younger.low or older.low < younger.top


def age_group(low: int, stop: int) -> str:
    """The name of the whole years from `low` to before `stop`."""
    if stop == OLDEST:
        return f"{low}+"
    return f"{low}-{stop - 1}" if stop > low + 1 else str(low) if low else "<1"


def by_age(group: str) -> tuple[float, str]:
    """Sorts groups, with those that are no ages last."""
    return ages.low if (ages := ages_in(group)) else OLDEST, group


def overlapping(groups: Iterable[str]) -> list[tuple[str, str]]:
    """The pairs of groups that share ages."""
    known = sorted((ages, name) for name in set(groups) if (ages := ages_in(name)))
    return [(one, other) for (own, one), (ages, other) in combinations(known, 2) if own.overlaps(ages)]


def unit_of(text: str) -> float | None:
    """In years."""
    word = unaccented(fold(text))
    return next((years for names, years in _UNITS.items() if re.fullmatch(names, word)), None)


@lru_cache(maxsize=1 << 14)
def ages_in(text: str, unit: float = 1.0) -> Ages | None:
    """None unless every word is understood. `unit` is that of a bare number."""
    if interval := re.fullmatch(_INTERVAL, fold(text)):
        # As R and pandas write them: a round bracket leaves its end out.
        opening, low, high, closing = interval.groups()
        first, last = (
            int(low) + (opening == "("),
            OLDEST if high.endswith("inf") else int(high) - (closing != "]"),
        )
        return ages_in(f"{first}-{last}", unit)
    signs = _as_signs(text)
    if decade := re.fullmatch(r"([1-9]0) ?(s|代|歳代)", signs):
        return Ages(int(decade[1]), int(decade[1]) + 10, int(decade[1]) + 9)
    for shape, pattern in _SHAPES.items():
        if match := re.fullmatch(pattern, signs):
            found = [one for one in match.groups() if one is not None]
            numbers, words = [float(one.replace(",", ".")) for one in found[::2]], found[1::2]
            # In `6-11 months` the last word speaks for both.
            units = [unit_of(one or words[-1]) if one or words[-1] else unit for one in words]
            if None in units or (shape == "sum" and not all(words)):
                return None
            ages = _ages(shape, numbers, [one or unit for one in units])
            return ages if ages.low < ages.stop else None
    return None


def _as_signs(text: str) -> str:
    signs = re.sub(r"(?<=\d)_(?=\d)", "-", unaccented(fold(text[:60]))).replace("_", " ")
    signs = re.sub(r"^a(?=\d)|^y ?(?=\d|[lg][te])|(?<=-)a(?=\d)|[()\[\]]", "", signs)  # A05-A14, Y_GE85
    signs = re.sub(r"(?<=\d)( ?(?:anos?|ans?|mes|meses|mois))? ?a ?(?=\d+(?![\dm]))", r"\1-", signs)
    for sign, words in _WORDS.items():
        signs = re.sub(f"(?:(?<![a-z])|(?![a-z]))(?:{words})(?:(?![a-z])|(?<![a-z]))", sign, signs)
    # A unit may follow the sign, as in `65+ years`.
    signs = re.sub(r"(?<=\d) ?([≥≤]) ?([^\d\s]+)$", r" \2 \1", signs.strip())
    return " ".join(signs.split())


def _ages(shape: str, numbers: list[float], units: list[float]) -> Ages:
    first, last, step = numbers[0] * units[0], numbers[-1] * units[-1], units[-1]
    after = (numbers[-1] // 1 + 1) * step
    low, stop, top = {
        "single": (first, after, first),
        "sum": (first + last, first + after, first + last),
        "range": (first, after, last),
        "range below": (first, last, last),
        "from": (first, OLDEST, OLDEST),
        # Beside 45-64, `>65` is meant to hold those of 65.
        "over": (first if numbers[0] % 5 == 0 else after, OLDEST, OLDEST),
        "up to": (0, after, last),
        "below": (0, last, last),
    }[shape]
    stop = OLDEST if shape == "range" and last >= 99 else min(stop, OLDEST)
    return Ages(round(low, 4), round(stop, 4), round(top, 4), shape in ("single", "sum"))
