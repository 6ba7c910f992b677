"""What the usual headers and names mean. Most of the words are in headers.toml."""

import re
import tomllib
from functools import cache, lru_cache
from pathlib import Path

from etl.source import DriverKind, Statistic
from forecasting.data.names import plain, unaccented

# For each role, its keys in headers.toml. Where a table has several such columns, the earliest wins.
_ROLES = {
    "year": ["year"],
    "date": ["year_month", "date", "week", "month", "report_date", "event_date", "other_date"],
    "day": ["day"],
    "region": ["region", "district", "province", "country", "station", "region_code"],
    "disease": ["disease", "diagnosis", "label"],
    "cases": ["cases", "total_cases"],
    "deaths": ["deaths", "total_deaths"],
    "population": ["population"],
    "variable": ["variable"],
    "value": ["value", "index"],
    "unit": ["unit"],
    "latitude": ["latitude"],
    "longitude": ["longitude"],
}
_KINDS: dict[DriverKind, str] = {
    "search": r"search|trends|google|baidu|page ?view|wiki|搜索|百度",
    "pollutant": r"\b(pm ?(2 ?5|10)|o3|no2|nox|so2|co|aqi|psi)\b|ozone|pollut|air quality"
    r"|污染|氧化|臭氧|颗粒",
    "weather": r"\b(mean|max|min|avg)?temp|\brain|precip|humid|\bwind|\bsun|pressure|\bdew|snow"
    r"|\b(t ?(min|max|mean|avg)|rh|prcp)\b"
    r"|\b(lluvia|chuva|pluie|regen|niederschlag|humedad|umidade|luong mua|nhiet do|do am)"
    r"|温|溫|雨|降水|湿|风速|日照|气压",
    "economy": r"\b(cpi|ppi|gdp|im ex|exports?|imports?)\b|price|income|employ|wage|retail|stock"
    r"|budget|invest|industr|sales|factory|价格|收入|失业|生产总值|投资",
}
_AMOUNTS = r"\brain|precip|prcp|snowfall|sunshine|page ?views|\bdays\b|降水|降雨|雨量|日照时数"
_AMOUNTS += r"|\b(lluvia|chuva|pluie|regen|niederschlag|luong mua)"
_NOT_AMOUNTS = r"mean|\bav(g|r|erage)|\bmax|\bmin|\bper\b|rate|平均|最"
_LEVELS = r"temp|humid|pressure|\bdew|\bwind|speed|index|price|\bclose\b|percent|concentr"
_LEVELS += r"|\b(t ?(min|max|mean|avg)|rh)\b"
_LEVELS += r"|humedad|umidade|nhiet do|do am|温|溫|湿|风速|气压|指数|价格"
_RESTATEMENTS = (
    r"inciden|^(\w+ )?(attack|notification|crude) rate|^rates?\b|per ?(10+|100 000|100k|million)\b|mortality"
    r"|fatality|cumul|\b(cases?|deaths?|cfr)\b|发病|死亡|病死|病例|累计"
    r"|\b(casos|tasa|taxa|taux|inzidenz|falle|obitos)\b"
)
_DISEASES = (
    r"fever|itis\b|osis\b|dengue|malaria|measles|cholera|influenza|\b(flu|tb|hiv|aids|hfmd)\b|pox|mumps|covid"
    r"|typh|pertussis|syphilis|diarrh|disease|[病炎热疹疾]|结核|感冒"
    r"|fiebre|febre|fievre|fieber|sarampi|sarampo|rougeole|masern|gripp?e|paludism|colera|tubercul|zika"
    r"|chikungunya|varicel|\b(sot|benh|cum)\b|[熱症]|結核|インフルエンザ"
)


@cache
def _languages() -> list[dict]:
    return list(tomllib.loads(Path(__file__).with_name("headers.toml").read_text(encoding="utf-8")).values())


@cache
def _headers(key: str) -> re.Pattern[str]:
    return re.compile(unaccented("|".join(one[key] for one in _languages() if key in one)))


@cache
def words_for(topic: str) -> re.Pattern[str]:
    """In every language, as `plain` writes them."""
    return re.compile(unaccented("|".join(filter(None, (one["words"].get(topic) for one in _languages())))))


def mentions(text: str, topic: str) -> bool:
    return bool(words_for(topic).search(plain(text)))


def means(text: str, topic: str) -> bool:
    return bool(words_for(topic).fullmatch(plain(text)))


def names_beside(header: str, measure: str, cases: str = "") -> bool:
    """Whether it is the header of the deaths, admissions, tests or population of the cases under this one."""
    rest = words_for(measure).sub(" ", plain(header), count=1)
    own = set(words_for("filler").sub(" ", rest).split())
    return rest != plain(header) and own <= set(plain(cases).split()) and not mentions(cases, measure)


def is_cumulative(header: str) -> bool:
    return mentions(header, "cumulative") or mentions(header, "year_to_date")


@lru_cache(maxsize=1 << 15)
def rank(header: str, role: str) -> int | None:
    """How usual the header is for the role, 0 being the most; None if it is not one of the role's."""
    header = header[:200]
    if role in ("cases", "deaths") and is_cumulative(header):
        rest = plain(words_for("cumulative").sub("", words_for("year_to_date").sub("", plain(header))))
        rest = re.sub(r"^(of|des?|du) ", "", rest)
        counts = _place(rest, role) is not None or (role == "cases" and rest in ("", "total", "count"))
        return len(_ROLES[role]) if counts else None
    # A remark in brackets is passed over, unless it makes a rate or a multiple of a count.
    remark = re.search(r"(?i)(?<=.)[(（\[](?!.*(000|万|萬|千|%|per |thousand|million)).*[)）\]]$", header)
    header = header[: remark.start()] if remark else header
    if (place := _place(plain(header), role)) is not None:
        return place
    # In two languages, as in 年/Year.
    halves = re.split(r"\s*/\s*|(?<=[\u3040-\u9fff]) ?(?=[A-Za-z])", header, maxsplit=1)
    places = [place for half in halves if (place := _place(plain(half), role)) is not None]
    return max(places) if len(places) == 2 else None


def _place(words: str, role: str) -> int | None:
    return next((n for n, key in enumerate(_ROLES[role]) if _headers(key).fullmatch(words)), None)


def names_districts(header: str) -> bool:
    return rank(header, "region") == _ROLES["region"].index("district")


def names_stations(header: str) -> bool:
    return rank(header, "region") == _ROLES["region"].index("station")


@lru_cache(maxsize=4096)
def has_role(header: str) -> bool:
    return any(map(str.isalpha, plain(header))) and any(rank(header, role) is not None for role in _ROLES)


def kind_of(variable: str) -> DriverKind:
    return next((kind for kind, pattern in _KINDS.items() if re.search(pattern, plain(variable))), "other")


def statistic_of(variable: str) -> Statistic:
    words = plain(variable)
    return "sum" if re.search(_AMOUNTS, words) and not re.search(_NOT_AMOUNTS, words) else "mean"


def is_a_level(variable: str) -> bool:
    """Its name or its unit shows that it does not add up over time."""
    unit = re.search(r"[°℃%]|m/s|km/h|hpa|g/m", variable.casefold())
    return bool(unit or re.search(f"{_LEVELS}|{_NOT_AMOUNTS}|{_KINDS['pollutant']}", plain(variable)))


def restates_cases(header: str) -> bool:
    restates = is_cumulative(header) or re.search(_RESTATEMENTS, plain(header))
    return kind_of(header) == "other" and bool(restates)


def is_code(header: str) -> bool:
    return header != "NO" and mentions(header, "code")  # NO is a gas, and Norway


def is_identifier(header: str) -> bool:
    return mentions(header, "identifier")


def is_personal(header: str) -> bool:
    return is_identifier(header) or (mentions(header, "personal") and not re.search(r"\d", header))


def names_a_disease(name: str) -> bool:
    return bool(re.search(_DISEASES, plain(name)))
