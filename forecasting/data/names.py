"""Names as people type them, and the one matcher that decides whether two of them mean the same."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Mapping
from functools import cache, lru_cache
from typing import Self, TypeVar

Value = TypeVar("Value")

UNKNOWN = "Unknown"  # stands for a blank region or disease, so that its cases are not dropped

_HAN = "\u4e00-\u9fff"
_UNSPACED = f"{_HAN}\u3040-\u30ff\u0e00-\u0e7f"  # with kana and Thai: scripts without spaces between words
# Thai and Indian vowels are marks, which are no letters to a regular expression.
_BETWEEN_WORDS = r"(?:[^\w\u0900-\u0e7f]|_)+"
_UNDECOMPOSED = str.maketrans("đðłøı", "ddloi")  # letters whose accent Unicode does not take off
_BRACKETED = r"[(\[【][^)\]】]*[)\]】]"
_BETWEEN_CLAUSES = r"[()\[\]【】,;:/|、]|\s[-–—]\s"
_ICD = r"[a-z]\d\d(?:\.\d*)?"
# Before or after the name: a code of the ICD, or the number of a row in a list.
_CODE = rf"\b(?:icd[- ]?1[01]:? ?)?{_ICD}\b|^\W*\d+[.)\-\s]"
_QUALIFIER = (
    r"\b(?:suspect(?:ed)?|probable|(?:lab(?:oratory)?[- ])?confirmed|imported|new|total|all|human"
    r"|acute|paralytic|wild|cases?|deaths?|disease|virus|infections?)\b|疑似|确诊|病例|发病数"
)
# In English, Spanish, Portuguese, French, German, Vietnamese, Chinese, Japanese and Thai.
_TOTAL = (
    "(grand |sub ?|annual |year )?totals?|all( (regions|districts|diseases|provinces|ages))?|both sexes"
    "|total (general|nacional|geral)|tod[oa]s|ambos( sexos)?|ensemble|tous( ages)?|toutes"
    "|(ins)?gesamt|summe|alle|tong( so| cong)?|ca nuoc|toan quoc"
    "|全国|全國|全省|全市|全年|.*(合计|总计|小计|合計|總計|小計)|総数|総計|計|รวม"
)


class NamingError(Exception):
    """The settings and the sources do not give one clear set of names."""


class Names:
    """The names in the data, among which one from the settings or from another file is looked up."""

    def __init__(self, aliases: Mapping[str, Iterable[str]]) -> None:
        """`aliases` has each name's other forms, such as a place's code."""
        self._known = set(aliases)
        self._spelt: dict[str, list[str]] = defaultdict(list)
        self._squashed: dict[str, list[str]] = defaultdict(list)
        self._aliased: dict[str, list[str]] = defaultdict(list)
        for name in sorted(aliases):
            self._spelt[fold(name)].append(name)
            self._squashed[squash(name)].append(name)
            for alias in set(map(squash, aliases[name])):
                self._aliased[alias].append(name)

    @classmethod
    def of_diseases(cls, names: Iterable[str]) -> Self:
        return cls({name: _without_codes(name) for name in set(names)})

    def find(self, wanted: str) -> list[str]:
        """The closest matches: as written, in any letter case, without accents and punctuation, or by alias.

        So `dengue` finds `Dengue (A90)`, unless the data also has `Dengue`. A * stands for any text.
        """
        if wanted in self._known:
            return [wanted]
        if "*" in wanted and fold(wanted) not in self._spelt:
            return sorted(name for name in self._known if re.fullmatch(_pattern(fold(wanted)), fold(name)))
        key = squash(wanted)
        return list(self._spelt.get(fold(wanted)) or self._squashed.get(key) or self._aliased.get(key, []))

    def one(self, wanted: str, setting: str) -> str | None:
        """For a setting that must not take two for one."""
        if len(found := self.find(wanted)) > 1:
            raise NamingError(f"{wanted!r} in {setting} could mean {listed(found)}. Write one in full.")
        return found[0] if found else None

    def spelt(self, wanted: Iterable[str]) -> tuple[str, ...]:
        """In the data's own spelling. What the data lacks stays as it is."""
        return tuple(dict.fromkeys(name for one in wanted for name in self.find(one) or [one]))

    def keyed(self, table: Mapping[str, Value]) -> dict[str, Value]:
        """The same for a table's keys."""
        return {name: value for key, value in table.items() for name in self.spelt([key])}


@lru_cache(maxsize=1 << 15)
def tidy(name: str) -> str:
    """Without padding, line breaks and control characters. Chinese headers are padded inside, too."""
    visible = re.sub(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff]", "", name)
    spaced = " ".join(unicodedata.normalize("NFC", visible).split())
    return re.sub(f"(?<=[{_HAN}]) (?=[{_HAN}])", "", spaced)


@lru_cache(maxsize=1 << 15)
def fold(name: str) -> str:
    """The same for names that differ only in letter case, width, padding or a full stop."""
    return unicodedata.normalize("NFKC", tidy(name)).casefold().removesuffix(".")


@lru_cache(maxsize=1 << 15)
def squash(name: str) -> str:
    """The same whatever the accents, spaces and punctuation. The vowel signs of Indian scripts are kept."""
    text = re.sub(r"(?<=\d)\W+(?=\d)", "~", unaccented(fold(name)))  # 1-4 is not 14
    return "".join(sign for sign in text if unicodedata.category(sign)[0] in "LMNS") or name


@lru_cache(maxsize=1 << 15)
def plain(text: str) -> str:
    """`No._of_Cases`, `noOfCases` and ` NO OF CASES ` all become `no of cases`, and `Año` becomes `ano`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", text[:200]))
    return re.sub(_BETWEEN_WORDS, " ", unaccented(spaced.casefold())).strip()


def unaccented(text: str) -> str:
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare).translate(_UNDECOMPOSED).replace("ß", "ss")


def is_unknown(name: str) -> bool:
    """Whether it stands for blank names, perhaps within one parent."""
    return name.partition(" (")[0] == UNKNOWN


def names_a_total(name: str) -> bool:
    return name != "ALL" and bool(re.fullmatch(_TOTAL, plain(name)))  # ALL is also a leukaemia


@cache
def means(name: str, disease: str) -> bool:
    """Whether the name finds the disease, whatever other diseases there are."""
    return bool(Names.of_diseases([disease]).find(name))


@cache
def is_form_of(name: str, disease: str) -> bool:
    """Whether the disease is the named one or a form of it, as `Cholera, suspected (A00)` is of cholera."""
    return means(name, disease) or any(
        re.fullmatch(_pattern(_lowered(name)), one) for one in _without_qualifiers(disease)
    )


@cache
def mentions(name: str, disease: str) -> bool:
    """Whether the name stands anywhere in the disease's, as whole words."""
    return bool(re.search(f"(?<![a-z]){_pattern(_lowered(name))}(?![a-z])", _lowered(disease)))


def codes_in(disease: str) -> list[str]:
    """The ICD-10 codes in the name."""
    return [code.upper() for code in re.findall(rf"\b{_ICD}\b", _lowered(disease))]


def wording(disease: str) -> str:
    """The name in lower case, without its codes, accents and punctuation."""
    return re.sub(_BETWEEN_WORDS, " ", re.sub(_CODE, " ", _lowered(disease))).strip()


def made_of(disease: str, names: Container[str], qualifiers: Container[str]) -> list[str]:
    """The names that make up the disease's, longest first from the left. All are as `squash` writes them.

    Empty if there is anything else but qualifiers, numbers and codes.
    """
    every = re.findall(f"[{_UNSPACED}]|[^ {_UNSPACED}]+", wording(disease))
    # The second try is for a qualifier within a name, as in `hepatitis, acute, type A`.
    for words in every, [word for word in every if word not in qualifiers]:
        found = []
        while words:
            starts = ((end, "".join(words[:end])) for end in range(len(words), 0, -1))
            known = [(end, key) for end, key in starts if key in names or key in qualifiers or key.isdigit()]
            if not known:
                break
            end, key = known[0]
            found.append(key)
            words = words[end:]
        else:
            return [key for key in found if key in names]
    return []


def as_text(name: str) -> str:
    """A spreadsheet would run a cell that starts like a formula, unless an apostrophe comes first."""
    return f"'{name}" if name.lstrip().startswith(tuple("=+-@")) else name


def listed(names: Iterable[object], most: int = 5) -> str:
    """A few names for a message, and how many more there are."""
    every = [str(name) for name in names]
    return ", ".join(every[:most]) + (f" and {len(every) - most:,} more" if len(every) > most else "")


def _without_codes(disease: str) -> Collection[str]:
    """The name without its code, and each half of one that is written in Chinese and another script."""
    bare = re.sub(_CODE, " ", _lowered(disease))
    halves = re.sub(f"[{_HAN}]", "", bare), re.sub(f"[^{_HAN}]", "", bare)
    return {bare, *(halves if re.search("[a-z]{4}", bare) and len(halves[1]) > 1 else ())}


@cache
def _without_qualifiers(disease: str) -> Collection[str]:
    text = _lowered(disease)
    clauses = {text, re.sub(_BRACKETED, " ", text), *re.split(_BETWEEN_CLAUSES, text)}
    clauses |= {part for clause in clauses for part in re.split(f"([{_HAN}]+)", clause)}
    clauses |= {re.sub(_CODE, " ", clause) for clause in clauses}
    clauses |= {re.sub(_QUALIFIER, " ", clause) for clause in clauses}
    return {text, *(" ".join(clause.split()).strip(" .-–—*†#") for clause in clauses)}


def _lowered(text: str) -> str:
    return " ".join(unaccented(text.casefold()).replace("_", " ").split())


def _pattern(name: str) -> str:
    return ".*".join(map(re.escape, name.split("*")))
