"""What the usual English and Chinese headers and names mean."""

import re
import unicodedata
from functools import lru_cache

from etl.source import DriverKind, Statistic

_NUMBER_OF = "((no|number|num|n) (of )?)?"
# For each role, its headers as `plain` writes them. Where a table has several, the earliest wins.
_ROLES = {
    "year": ["(epi |iso |mmwr |calendar |report |reporting )?(year|yr)|年|年份|年度"],
    "date": [
        "year ?month|month year|年月|(time |reporting )?period",
        "date|日期|time|时间|统计时间|date ?time|ds|timestamp|week (start|end|beginn)(ing)?( date)?",
        "(epi|epidemiological|iso|mmwr|year|calendar)? ?week( no| number)?|周|周次",
        "(report |reporting )?month( name| no| number| start| end)?|mon|月|月份",
        "(date (of )?)?(report|notification|reported|notified)( date| on)"
        "|date (of )?(report|notifi).*|报告日期",
        "day|(date of )?(diagnosis date|onset( date)?)|诊断日期|诊断时间|发病日期|quarter|季度",
        ".* date|date .*|.*日期",
    ],
    "day": ["day|日"],
    "region": [
        "(region|location)( name)?|(现住|报告)?地区|地区名称|区域",
        "(district|county|municipality|city|lga|(现住)?区县|县区|区|县|城市|地市|市)( name|名称)?",
        "(province|state|prefecture|area|place|reporting area|org ?unit|organisation unit)( name)?"
        "|省|省份|省市",
        "station( name)?|site|監測站|监测站|站点|country( name)?|国家|entity",
        "(region|district|county|area|location|province|state) (code|id)|地区编码|地区代码",
    ],
    "disease": [
        "disease( name)?|condition|health topic|illness|病种|疾病|病名|(疾病|病种)名称|疾病病种|传染病",
        "diagnosis|pathogen|disease code",
    ],
    "cases": [
        f"{_NUMBER_OF}(disease |reported |new |notified |confirmed |monthly |weekly )?cases|case counts?"
        "|notifications|confirmed|(报告)?(发病|病例)(数|人数)?",
        "total cases|cases total",
    ],
    "deaths": [f"{_NUMBER_OF}(reported |new )?deaths?|死亡(数|人数)?", "total deaths"],
    "population": ["(total )?population( total)?|pop|residents|人口|人口数|常住人口|总人口"],
    "variable": [
        "variable|indicator|data series|series|keyword|pollutant|parameter|指标|关键词|(空[氣气])?污染物"
    ],
    "value": ["(num |obs )?value|count|number|n|数值|值|数量|例数", "index|指数"],
    "unit": ["units?|单位|單位"],
    "latitude": ["lat|latitude|纬度"],
    "longitude": ["lon|long|lng|longitude|经度"],
}
_KINDS: dict[DriverKind, str] = {
    "search": r"search|trends|google|baidu|page ?view|wiki|搜索|百度",
    "pollutant": r"\b(pm ?(2 ?5|10)|o3|no2|nox|so2|co|aqi|psi)\b|ozone|pollut|air quality"
    r"|污染|氧化|臭氧|颗粒",
    "weather": r"\b(mean|max|min|avg)?temp|\brain|precip|humid|\bwind|\bsun|pressure|\bdew|snow"
    r"|\b(t ?(min|max|mean|avg)|rh|prcp)\b|温|雨|降水|湿|风速|日照|气压",
    "economy": r"\b(cpi|ppi|gdp|im ex|exports?|imports?)\b|price|income|employ|wage|retail|stock"
    r"|budget|invest|industr|sales|factory|价格|收入|失业|生产总值|投资",
}
_AMOUNTS = r"\brain|precip|prcp|snowfall|sunshine|page ?views|\bdays\b|降水|降雨|雨量|日照时数"
_NOT_AMOUNTS = r"mean|\bav(g|r|erage)|\bmax|\bmin|\bper\b|rate|平均|最"
_RESTATEMENTS = (
    r"inciden|^(\w+ )?(attack|notification|crude) rate|^rates?\b|per ?(10+|100 000|100k|million)\b|mortality"
    r"|fatality|cumul|\b(cases?|deaths?|cfr)\b|发病|死亡|病死|病例|累计"
)
_CODES = (
    r"\b(id|code|fips|zip|geocode)$|^(no|row|row (no|number)|(unnamed|column) \d+|)$"
    r"|编码|代码|序号|编号"
)
_IDENTIFIERS = (
    r"\b(patient|case|record|notification) (id|no|number|name)\b|^(patient|full name)$"
    r"|姓名|卡片|身份证"
)
_PERSONAL = r"\b(age|sex|gender|birth|dob|onset|outcome|phone|address)\b|年龄|性别|发病日期|电话|住址"
_TOTALS = (
    r"(grand |sub ?|annual |year )?totals?|all( (regions|districts|diseases|provinces|ages))?|both sexes"
    r"|全国|全省|全市|全年|.*(合计|总计|小计)"
)
_DISEASES = (
    r"fever|itis\b|osis\b|dengue|malaria|measles|cholera|influenza|\b(flu|tb|hiv|aids|hfmd)\b|pox|mumps|covid"
    r"|typh|pertussis|syphilis|diarrh|disease|[病炎热疹疾]|结核|感冒"
)


@lru_cache(maxsize=4096)
def plain(header: str) -> str:
    """`No._of_Cases`, `noOfCases` and ` NO OF CASES ` all become `no of cases`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", header[:200]))
    return re.sub(r"[\W_]+", " ", spaced).strip().casefold()


def rank(header: str, role: str) -> int | None:
    """How usual the header is for the role, 0 being the most; None if it is not one of the role's."""
    # A remark in brackets is passed over, unless it makes a rate or a multiple of a count.
    remark = re.search(
        r"(?<=.)[(（\[](?!.*(000|万|千|%|per |thousand|million|cumul)).*[)）\]]$", header[:200]
    )
    words = plain(header[: remark.start()] if remark else header)
    return next((n for n, pattern in enumerate(_ROLES[role]) if re.fullmatch(pattern, words)), None)


@lru_cache(maxsize=4096)
def has_role(header: str) -> bool:
    return any(rank(header, role) is not None for role in _ROLES)


def kind_of(variable: str) -> DriverKind:
    return next((kind for kind, pattern in _KINDS.items() if re.search(pattern, plain(variable))), "other")


def statistic_of(variable: str) -> Statistic:
    words = plain(variable)
    return "sum" if re.search(_AMOUNTS, words) and not re.search(_NOT_AMOUNTS, words) else "mean"


def restates_cases(header: str) -> bool:
    return kind_of(header) == "other" and bool(re.search(_RESTATEMENTS, plain(header)))


def is_code(header: str) -> bool:
    return header != "NO" and bool(re.search(_CODES, plain(header)))  # NO is a gas, and Norway


def is_identifier(header: str) -> bool:
    return bool(re.search(_IDENTIFIERS, plain(header)))


def is_personal(header: str) -> bool:
    return is_identifier(header) or bool(re.search(_PERSONAL, plain(header)) and not re.search(r"\d", header))


def names_a_total(name: str) -> bool:
    return name != "ALL" and bool(re.fullmatch(_TOTALS, plain(name)))  # ALL is also a leukaemia


def names_a_disease(name: str) -> bool:
    return bool(re.search(_DISEASES, plain(name)))
