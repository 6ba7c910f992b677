"""Sentences, numbers, dates and names in a reader's language."""

import io
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import cache
from gettext import GNUTranslations, NullTranslations
from math import floor, log10
from pathlib import Path
from typing import Literal, NamedTuple

import pandas as pd
from babel import dates, lists, numbers
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po

from reports.rounding import Ranged, figures_for, rounded
from reports.settings import LanguageCode

CATALOGUES = Path(__file__).parents[1] / "locales"
LOCALES = {"en": "en_GB", "es": "es", "fr": "fr", "pt": "pt", "zh": "zh_Hans_CN"}
UNKNOWN = "–"


@cache
def _catalogue(code: LanguageCode) -> NullTranslations:
    if code == "en":
        return NullTranslations()
    compiled = io.BytesIO()
    with (CATALOGUES / f"{code}.po").open("rb") as source:
        write_mo(compiled, read_po(source))
    return GNUTranslations(io.BytesIO(compiled.getvalue()))


@cache
def _separators(locale: str) -> dict[int, str]:
    return {ord(","): numbers.get_group_symbol(locale), ord("."): numbers.get_decimal_symbol(locale)}


class PrintedForecast(NamedTuple):
    median: str
    range: str  # the likely one
    at_most: str  # its upper end, which nine counts in ten do not pass


@dataclass(frozen=True)
class Words:
    code: LanguageCode = "en"
    names: Mapping[str, str] = field(default_factory=dict)

    @property
    def locale(self) -> str:
        return LOCALES[self.code]

    def say(self, message: str, /, **values: object) -> str:
        return _catalogue(self.code).gettext(message).format(**values)

    def count(self, one: str, many: str, n: float, /, **values: object) -> str:
        return _catalogue(self.code).ngettext(one, many, round(n)).format(**{"n": self.number(n)} | values)

    def name(self, name: str) -> str:
        """A namesake's level or parent, as in `Hill (North)`, is translated too."""
        if name in self.names or not (parts := re.fullmatch(r"(.+) \((.+)\)", name)):
            return self.names.get(name, name)
        added = self.names[parts[2]].partition("/")[0] if parts[2] in self.names else parts[2]  # no plural
        return f"{self.name(parts[1])} ({added})"

    def each_name(self, names: Iterable[str]) -> list[str]:
        return list(map(self.name, names))

    def join(self, items: Iterable[str], most: int | None = None) -> str:
        return lists.format_list(self._at_most(items, most), locale=self.locale)

    def either(self, items: Iterable[str]) -> str:
        return lists.format_list(list(items), "or", locale=self.locale)

    def apart(self, items: Iterable[str], most: int) -> str:
        """A list of items that have commas of their own."""
        semicolon = {"zh": "；", "fr": "\N{NO-BREAK SPACE}; "}.get(self.code, "; ")
        return semicolon.join(self._at_most(items, most))

    def _at_most(self, items: Iterable[str], most: int | None) -> list[str]:
        """One item more takes no more room than "1 more" would."""
        shown = list(items)
        if most and len(shown) > most + 1:
            shown[most:] = [self.say("{n} more", n=len(shown) - most)]
        return shown

    def sentence(self, clause: str) -> str:
        return self.say("{items}.", items=self.opening(clause))

    def aside(self, text: str, detail: str) -> str:
        return self.say("{text} ({detail})", text=text, detail=detail)

    def labelled(self, name: str, text: str) -> str:
        return self.say("{name}: {text}", name=name, text=text)

    def opening(self, phrase: str) -> str:
        """As it begins a sentence."""
        return phrase[:1].upper() + phrase[1:]

    def inside(self, phrase: str) -> str:
        """As it stands within a sentence. An abbreviation keeps its capitals."""
        plain_word = phrase[1:2].islower() or phrase[1:2] == " "
        return phrase[:1].lower() + phrase[1:] if plain_word else phrase

    def paragraph(self, sentences: Iterable[str]) -> str:
        return ("" if self.code == "zh" else " ").join(filter(None, sentences))

    def number(self, value: float, decimals: int = 0) -> str:
        return UNKNOWN if pd.isna(value) else f"{value:,.{decimals}f}".translate(_separators(self.locale))

    def between(self, low: float, high: float) -> str:
        return "–".join(dict.fromkeys([self.number(low), self.number(high)]))

    def figure(self, value: float, slack: float) -> str:
        """A count that the truth may exceed by up to `slack`."""
        if not slack:
            return self.number(value)
        return f"{self.number(value)}+" if value else f"<{self.number(slack + 1)}"

    def about(self, value: float, figures: int = 2) -> str:
        return self.number(rounded(value, figures))

    def forecast(self, forecast: Ranged) -> PrintedForecast:
        figures = figures_for(forecast)
        low, high = (rounded(one, figures) for one in (forecast.lower80, forecast.upper80))
        return PrintedForecast(
            self.about(forecast.median, figures), self.between(low, high), self.number(high)
        )

    def compact(self, value: float) -> str:
        locale = self.locale.removesuffix("_GB")
        return numbers.format_compact_decimal(value, locale=locale, fraction_digits=2)

    def rate(self, value: float) -> str:
        if 0 < value < 0.01:
            return f"<{self.number(0.01, 2)}"
        return self.number(value, 2 if 0 < value < 1 else 1)

    def percent(self, share: float) -> str:
        return self.say("{number}%", number=self.number(100 * abs(share)))

    def share(self, share: float) -> str:
        """A percentage with two figures, however small it is."""
        decimals = min(max(1 - floor(log10(100 * share)), 0), 3) if share > 0 else 0
        return self.say("{number}%", number=self.number(100 * share, decimals))

    def signed(self, share: float) -> str:
        sign = "" if round(100 * share) == 0 else "+" if share > 0 else "−"
        return sign + self.percent(share)

    def times(self, ratio: float) -> str:
        return self.number(ratio, 1) if ratio < 10 else self.about(ratio)

    def chance(self, share: float) -> str:
        if pd.isna(share):
            return UNKNOWN
        if not 0.05 <= share <= 0.95:
            return f"<{self.percent(0.05)}" if share < 0.05 else f">{self.percent(0.95)}"
        return self.percent(round(share, 2))

    def month(self, month: pd.Period, skeleton: str = "yMMMM") -> str:
        return dates.format_skeleton(skeleton, date(month.year, month.month, 1), locale=self.locale)

    def month_name(self, month: pd.Period) -> str:
        width: Literal["abbreviated", "wide"] = "abbreviated" if self.code == "zh" else "wide"
        return dates.get_month_names(width, locale=self.locale)[month.month]

    def months(self, first: pd.Period, last: pd.Period) -> str:
        """By their names, without years."""
        if first == last:
            return self.month_name(first)
        return self.say("{first} to {last}", first=self.month_name(first), last=self.month_name(last))

    def year_from(self, first: pd.Period) -> str:
        """`2024`, or `Jul 2024–Jun 2025`."""
        if first.month == 1:
            return str(first.year)
        return "–".join(self.month(one, "yMMM") for one in (first, first + 11))

    def initial(self, month: pd.Period) -> str:
        return dates.get_month_names("narrow", locale=self.locale)[month.month]

    def short_day(self, day: date) -> str:
        return dates.format_skeleton("MMMd", day, locale=self.locale)

    def day(self, day: date) -> str:
        return dates.format_date(day, "long", locale=self.locale)
