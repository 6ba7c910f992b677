"""Plain labels for drivers. Variables with one label are explained together."""

import re

from reports.language import Words


def kind_label(words: Words, kind: str) -> str:
    return {
        "cases": words.say("Case counts"),
        "population": words.say("Population"),
        "weather": words.say("Weather"),
        "economy": words.say("Economy"),
        "pollutant": words.say("Air pollution"),
        "search": words.say("Web searches"),
    }.get(kind, words.say("Other data"))


def variable_label(words: Words, variable: str, kind: str) -> str:
    if variable in words.names:
        return words.name(variable)
    labels = {
        "weather": {
            r"rain|precip|prcp|降水|雨": words.say("Rain"),
            r"humid|\brh\b|湿": words.say("Humidity"),
            r"temp|\bt ?(min|max|mean|avg)|温": words.say("Temperature"),
            r"\bsun|日照": words.say("Sunshine"),
            r"wind|风": words.say("Wind"),
            r"pressure|气压": words.say("Air pressure"),
        },
        "pollutant": {
            r"\bpm ?2 ?5": words.say("Fine particles (PM2.5)"),
            r"\bpm ?10": words.say("Coarse particles (PM10)"),
            r"\bo3\b|ozone": words.say("Ozone"),
            r"\bno2\b": words.say("Nitrogen dioxide"),
            r"\bso2\b": words.say("Sulphur dioxide"),
            r"\b(aqi|psi)\b": words.say("Air quality index"),
            r"\bco\b": words.say("Carbon monoxide"),
        },
        "economy": {r"\bcpi\b": words.say("Consumer prices"), r"unemploy": words.say("Unemployment")},
        "search": {"": words.say("Search interest")},
    }.get(kind, {})
    spaced = re.sub(r"[\W_]+", " ", variable).casefold()
    plain = variable.replace("_", " ")
    return next(
        (label for key, label in labels.items() if re.search(key, spaced)), plain[0].upper() + plain[1:]
    )
