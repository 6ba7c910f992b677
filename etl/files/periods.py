"""One cell's text as a period."""

import re
import unicodedata
from datetime import date, timedelta
from functools import cache, lru_cache
from typing import NamedTuple

from babel.dates import get_month_names
from epiweeks import Week

TIME_OF_DAY = r"(?i)(T|\s+)(上午|下午)?\d{1,2}:\d\d.*$"

_FIRST_YEAR, _LAST_YEAR = 1900, 2100
_SPREADSHEET_EPOCH = date(1899, 12, 30)
# In a text's shape, Y is a year, n a smaller number, M a month's name, and w and q stand for their words.
_WORDS = {"w": "w", "wk": "w", "week": "w", "周": "w", "q": "q", "季度": "q"}
_FILLERS = {"m", "年", "月", "月份", "日", "第", "年第", "年度", "st", "nd", "rd", "th", "of", "de"}
_FIELDS = {
    **{"Y": "y", "Yn": "ym", "nY": "my", "YM": "ym", "MY": "my", "Mn": "my", "nM": "ym"},
    **{"Ynn": "ymd", "YMn": "ymd", "nMY": "dmy", "MnY": "mdy", "nMn": "dmy", "Mnn": "mdy"},
    **{"Ywn": "yw", "Ynw": "yw", "wnY": "wy", "Yqn": "yq", "Ynq": "yq", "qnY": "qy"},
}


class Period(NamedTuple):
    start: date
    step: str  # "day" for any full date, whatever it stands for


@lru_cache(maxsize=1 << 15)
def parse_period(text: str, order: str = "dmy", weeks: str = "iso") -> Period | None:
    """`order` decides dates such as 01/02/2024; `weeks` is "iso" or "mmwr"."""
    text = re.sub(TIME_OF_DAY, "", unicodedata.normalize("NFKC", text)).casefold().strip()
    text = re.sub(r"^(\d{4}-\d\d-\d\d)/\d{4}-\d\d-\d\d$", r"\1", text)  # a week as CHAP writes it
    text = re.sub(r"^(\d{4,8})\.0$", r"\1", text)
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)?$", r"\1 \2 \3", text)
    shape, numbers = _shape(text)
    fields = _FIELDS.get(shape)
    if shape == "nnn" or (shape == "nnY" and order != "ymd"):
        fields = order
    try:
        return _period(dict(zip(fields, numbers, strict=True)), weeks) if fields else None
    except ValueError:
        return None


def is_period(text: str) -> bool:
    """Under any order of day and month, and either calendar of weeks."""
    return bool(parse_period(text) or parse_period(text, "mdy", "mmwr"))


def from_serial(text: str) -> str:
    """A spreadsheet's day number from 1982 to 2064 as a date; any other text as it is."""
    serial = re.fullmatch(r"([345]\d{4})(\.\d+)?", text)
    return str(_SPREADSHEET_EPOCH + timedelta(int(serial[1]))) if serial else text


def is_month_name(text: str) -> bool:
    word = text.casefold().removesuffix(".")
    return word in _month_names() or bool(re.fullmatch(r"(0?[1-9]|1[0-2])\s*月份?|m(0[1-9]|1[0-2])", word))


def _shape(text: str) -> tuple[str, list[int]]:
    shape, numbers = "", []
    for token in re.findall(r"\d+|[^\W\d_]+", text[:40]):
        if token.isdecimal():
            shape += {1: "n", 2: "n", 4: "Y"}.get(len(token), "?")
            numbers.append(int(token))
        elif month := _month_names().get(token.removeprefix("年")):
            shape += "M"
            numbers.append(month)
        elif token not in _FILLERS:
            shape += _WORDS.get(token, "?")
    return shape, numbers


def _period(parts: dict[str, int], weeks: str) -> Period | None:
    year = parts["y"]
    if year < 100:
        year += 1900 if year >= 69 else 2000  # as POSIX has it
    if not _FIRST_YEAR <= year <= _LAST_YEAR:
        return None
    if "w" in parts:
        return Period(Week(year, parts["w"], "iso" if weeks == "iso" else "cdc").startdate(), "week")
    if "q" in parts:
        return Period(date(year, 3 * parts["q"] - 2, 1), "quarter")
    step = "day" if "d" in parts else "month" if "m" in parts else "year"
    return Period(date(year, parts.get("m", 1), parts.get("d", 1)), step)


@cache
def _month_names() -> dict[str, int]:
    return {"sept": 9} | {
        name.casefold().removesuffix("."): number
        for locale in ("de", "es", "fr", "pt", "zh", "en")
        for names in (get_month_names("wide", locale=locale), get_month_names("abbreviated", locale=locale))
        for number, name in names.items()
    }
