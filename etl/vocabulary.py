"""What the usual English and Chinese headers and names mean."""

import re
import unicodedata

from etl.source import DriverKind, Statistic

# For each role, the headers that have it. Where a table has several, the earliest pattern wins.
_ROLES = {
    "year": ["year|yr|epi year|iso year|mmwr year|calendar year|年|年份|年度"],
    "date": [
        "(date of )?(report|notification)( date)?|(reported|notified)( date| on)?|date (reported|notified)|报告日期",
        "date|日期|year ?month|month year|年月|(time )?period|time|时间|统计时间|datetime|ds|timestamp",
        "(epi|epidemiological|iso|mmwr|year|calendar)? ?week( no| number| (start|end|beginn)(ing)?( date)?)?|周|周次|星期",
        "(report |reporting )?month( name| no| number)?|mon|月|月份|day",
        "(date of )?(diagnosis|onset)( date)?|诊断日期|诊断时间|发病日期|quarter|季度",
        ".* date|date .*|.*日期",
    ],
    "day": ["day|日"],
    "region": [
        "region( name)?|location( name)?|地区|地区名称|区域",
        "(district|county|municipality|city|lga|区县|县区|区|县|城市|地市|市)( name|名称)?",
        "(province|state|prefecture|area|place|reporting area|org ?unit|organisation unit)( name)?|省|省份|省市",
        "station( name)?|site|監測站|监测站|站点|country( name)?|国家|entity",
        "(region|district|county|area|location|province|state) (code|id)|地区编码|地区代码",
    ],
    "disease": [
        "disease( name)?|condition|health topic|illness|病种|疾病|病名|(疾病|病种)名称|疾病病种|传染病",
        "diagnosis",
    ],
    "cases": [
        "((no|number|num|n) (of )?)?(disease |reported |new |notified |confirmed |total )?cases|case counts?"
        "|notifications|发病数|病例数|发病人数|报告发病数|报告病例数|病例|发病"
    ],
    "deaths": ["((no|number|num|n) (of )?)?(reported |new |total )?deaths?|死亡数|死亡人数|死亡"],
    "population": ["(total )?population( total)?|pop|residents|人口|人口数|常住人口|总人口"],
    "variable": [
        "variable|indicator|data series|series|keyword|pollutant|parameter|指标|关键词|(空[氣气])?污染物"
    ],
    "value": ["(num |obs )?value|count|number|n|数值|值|数量|例数|index|指数"],
    "unit": ["units?|单位|單位"],
    "latitude": ["lat|latitude|纬度"],
    "longitude": ["lon|long|lng|longitude|经度"],
}
_KINDS: dict[DriverKind, str] = {
    "search": r"search|trend|google|baidu|pageview|wiki|搜索|百度",
    "pollutant": r"\b(pm ?(2 ?5|10)|o3|no2|nox|so2|co|aqi|psi)\b|ozone|pollut|air quality|污染|氧化|臭氧|颗粒",
    "weather": r"temp|rain|precip|humid|wind|sun|pressure|dew|snow|\b(t ?(min|max|mean|avg)|rh|prcp)\b"
    r"|温|雨|降水|湿|风|日照|气压",
    "economy": r"\b(cpi|ppi|gdp|im ex)\b|price|income|employ|wage|retail|stock|export|import|budget|invest"
    r"|industr|sales|factory|价格|收入|失业|生产总值|投资",
}
_AMOUNTS = r"rain|precip|prcp|snowfall|sunshine|pageviews|\bdays\b|降水|降雨|雨量|日照时数"
_NOT_AMOUNTS = r"mean|\bav(g|r|erage)|\bmax|\bmin|\bper\b|rate|平均|最"
_RESTATEMENTS = (
    r"inciden|\brates?\b|per ?(100|1000|10000|100000|100 000|100k|million|capita)|mortality|fatality|cumul"
    r"|\b(cases?|deaths?|cfr)\b|发病|死亡|病死|病例|累计"
)
_CODES = r"\b(id|code|no|index|row|unnamed|fips|zip|geocode|lat|lon|latitude|longitude)\b( \d+)?$|^$|编码|代码|序号|编号"
_PERSONAL = r"\b(age|sex|gender|patient|birth|dob|onset|outcome|(case|record) (id|no|number))\b|^(id|name)$|年龄|性别|姓名|卡片|发病日期"
_TOTALS = (
    r"(grand |sub ?)?total|all|all (regions|districts|diseases|provinces)|全国|全省|全市|.*(合计|总计|小计)"
)


def plain(header: str) -> str:
    """`No._of_Cases`, `noOfCases` and ` NO OF CASES ` all become `no of cases`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", header))
    return re.sub(r"[\W_]+", " ", spaced).strip().casefold()


def rank(header: str, role: str) -> int | None:
    """How usual the header is for the role, 0 being the most; None if it is not one of the role's."""
    words = plain(re.sub(r"(?<=.)[(（\[].*[)）\]]\s*$", "", header))
    return next((n for n, pattern in enumerate(_ROLES[role]) if re.fullmatch(pattern, words)), None)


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
    return kind_of(header) == "other" and bool(re.search(_CODES, plain(header)))


def is_personal(header: str) -> bool:
    return bool(re.search(_PERSONAL, plain(header)))


def names_a_total(name: str) -> bool:
    # ALL is also a leukaemia, and an abbreviation of places.
    return name != "ALL" and bool(re.fullmatch(_TOTALS, plain(name)))
