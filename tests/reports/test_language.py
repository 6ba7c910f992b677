import ast
from string import Formatter
from types import SimpleNamespace

import pytest
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po
from hypothesis import given
from hypothesis import strategies as st

from reports.rounding import rounded
from reports.wording.language import CATALOGUES, Words
from reports.wording.levels import noun


def sentences():
    """Babel's own search of Python misses a call that has another among its arguments."""
    in_templates = extract_from_dir(CATALOGUES.parent, [("templates/**", "jinja2")], keywords={"say": (1,)})
    found = {message for _, _, message, _, _ in in_templates}
    for path in CATALOGUES.parent.rglob("*.py"):
        for call in (
            node for node in ast.walk(ast.parse(path.read_text("utf-8"))) if isinstance(node, ast.Call)
        ):
            name = getattr(call.func, "attr", getattr(call.func, "id", None))
            texts = [one.value for one in call.args if isinstance(one, ast.Constant)]
            if texts and name in ("say", "count"):
                found.add(texts[0] if name == "say" else tuple(texts[:2]))
    return found


def fields(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name}


@pytest.mark.parametrize("path", sorted(CATALOGUES.glob("*.po")), ids=lambda path: path.stem)
def test_a_catalogue_has_every_sentence_and_no_other(path):
    with path.open("rb") as source:
        catalogue = {message.id: message for message in read_po(source) if message.id}
    assert set(catalogue) == sentences()
    for message in catalogue.values():
        english, translated = (
            (message.id, message.string) if message.pluralizable else ([message.id], [message.string])
        )
        assert all(translated)
        # A language with one form for all numbers takes the plural's.
        assert list(map(fields, translated)) == list(map(fields, english[-len(translated) :]))


@pytest.mark.parametrize(
    ("code", "text"), [("en", "24,583.5"), ("es", "24.583,5"), ("fr", "24\u202f583,5"), ("pt", "24.583,5")]
)
def test_numbers_are_written_as_the_language_does(code, text):
    assert Words(code).number(24583.5, 1) == text


@given(st.floats(0, 1e9), st.floats(0, 1e9))
def test_rounding_keeps_order_and_stays_close(first, second):
    low, high = sorted([first, second])
    assert rounded(low) <= rounded(high)
    assert abs(rounded(high) - high) <= max(0.5, 0.05 * high)


@pytest.mark.parametrize(("share", "text"), [(0.12, "+12%"), (-0.5, "−50%"), (-0.001, "0%")])
def test_changes_read_plainly(share, text):
    assert Words().signed(share) == text


@pytest.mark.parametrize(
    ("median", "low", "high", "printed"),
    [
        (16_400_000, 15_520_000, 19_200_000, ("16,400,000", "15,500,000–19,200,000")),
        (157_200, 156_100, 158_900, ("157,000", "156,000–159,000")),
        (432_000, 181_000, 1_020_000, ("430,000", "180,000–1,000,000")),
    ],
)
def test_rounding_does_not_push_a_forecast_to_the_end_of_its_range(median, low, high, printed):
    assert Words().forecast(SimpleNamespace(median=median, lower80=low, upper80=high))[:2] == printed


def test_no_chance_is_printed_as_certain():
    assert [Words().chance(share) for share in (0, 0.52, 1)] == ["<5%", "52%", ">95%"]


@pytest.mark.parametrize(
    ("code", "level", "names", "expected"),
    [
        ("en", "District name", {}, ("district", "districts")),
        ("es", "county", {}, ("condado", "condados")),
        ("en", "health_authority", {}, ("health authority", "health authorities")),
        ("en", "distrito", {"distrito": "district"}, ("district", "districts")),
        ("es", "Región sanitaria", {"Región sanitaria": "cantón"}, ("cantón", "cantones")),
        ("en", "kreis", {"kreis": "Kreis/Kreise"}, ("Kreis", "Kreise")),
        ("en", "Municipio", {}, ("municipality", "municipalities")),
        ("fr", "admin2", {}, ("région", "régions")),
        ("en", "location", {}, ("region", "regions")),
    ],
)
def test_places_are_called_by_their_level(code, level, names, expected):
    assert tuple(noun(Words(code, names), level, n) for n in (1, 38)) == expected


def test_the_level_that_tells_namesakes_apart_is_translated():
    assert Words("en", {"kreis": "Kreis/Kreise", "Cologne": "Köln"}).name("Cologne (kreis)") == "Köln (Kreis)"
