import re
from io import BytesIO

import pytest
from pypdf import PdfReader

from reports.editor import EditorFile
from reports.errors import ReportError
from reports.render.printing import print_bulletin
from reports.settings import Audience
from tests.support.bulletins import alert, draft_of, make_facts, page_text, steady
from tests.support.workspaces import case_table

NAMES = ["Cholera", "Dengue", "Flu", "Mumps", "Polio", "Rabies"]
READERS = (Audience(name="Province"), Audience(name="North", regions=["North"]))


@pytest.fixture(scope="module")
def facts():
    signals = [alert(name, rank=rank) for rank, name in enumerate(NAMES)]
    return make_facts(*(case_table([10] * 30, disease=name) for name in NAMES), alerts=signals)


def test_a_comment_and_a_replacement_reach_the_pages_and_the_mail(facts):
    editor = {
        "comments": [{"text": "Clinics are told."}],
        "messages": [{"disease": "Flu", "text": "A backlog."}],
    }
    draft = draft_of(facts, editor=editor)
    for text in page_text(draft), draft.text, draft.html:
        assert "Clinics are told." in text
        assert "A backlog." in text
        assert "Flu is on alert" not in text


def test_a_dismissed_message_gives_way_to_the_next_and_its_signal_stays(facts):
    assert "Polio is" not in draft_of(facts).text
    draft = draft_of(facts, editor={"messages": [{"disease": "Cholera", "dismiss": True}]})
    assert "Cholera" not in draft.text
    assert "Polio is" in draft.text
    assert "Cholera On alert new" in page_text(draft)


def test_a_quiet_months_message_is_named_by_its_disease():
    editor = {"messages": [{"disease": "Flu", "text": "As ever."}]}
    draft = draft_of(make_facts(steady("Flu"), steady("Mumps", level=9)), editor=editor)
    assert "2. Flu\nAs ever.\n" in draft.text
    assert len(draft.edits_used) == 1


def test_an_entry_reaches_only_its_audiences_and_language(facts):
    comments = [
        {"text": "Theirs", "audiences": ["Other"]},
        {"text": "中文", "language": "zh"},
        {"text": "Ours"},
    ]
    text = draft_of(facts, editor={"comments": comments}, language="en").text
    assert [comment["text"] in text for comment in comments] == [False, False, True]


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"comments": [{"text": "About the South"}]}, "say who may read"),
        ({"messages": [{"topic": "outlook", "text": "About the South"}]}, "say who may read"),
        ({"messages": [{"disease": "Flu", "text": "About the South"}]}, "say who may read"),
        ({"comments": [{"text": "x", "audiences": ["Nrth"]}]}, "no audience named 'Nrth'"),
        ({"messages": [{"disease": "Flue", "dismiss": True}]}, "no disease named 'Flue'"),
    ],
)
def test_text_that_could_leak_and_unknown_names_are_refused(entries, message):
    with pytest.raises(ReportError, match=message):
        EditorFile.model_validate(entries).check(READERS, {"North", "South"}, {"Flu"})


def test_an_edit_for_one_of_an_events_regions_leaves_the_rest_of_its_message():
    regions = {"North": 400, "South": 300, "West": 200}
    tables = (steady("Flu", cases, region=region) for region, cases in regions.items())
    facts = make_facts(*tables, alerts=[alert("Flu", region=region) for region in regions])
    edits = [
        {"disease": "Flu", "region": "North", "dismiss": True},
        {"disease": "Flu", "region": "West", "text": "A backlog."},
    ]
    text = draft_of(facts, editor={"messages": edits}, place="Riverland").text
    assert "December had 900 cases" in text
    assert "Worst hit: South and West" in text
    assert "North" not in text
    assert " West: A backlog.\n" in text


def test_page_one_tells_fewer_events_where_the_text_is_long(facts):
    def with_comment(words):
        editor = {"comments": [{"text": "WWWWWWWWW " * words}]}
        return lambda most: draft_of(facts, editor=editor, most_events=most)

    draft, pdf = print_bulletin(with_comment(120), None, pytest.fail)
    assert draft.events_told < with_comment(120)(4).events_told
    assert "Editor’s comment" in PdfReader(BytesIO(pdf)).pages[0].extract_text()
    assert print_bulletin(with_comment(120), draft.digest, pytest.fail) == (draft, None)
    print_bulletin(with_comment(399), None, (warnings := []).append)
    assert "Shorten the editor's text" in warnings[0]


ACTIONS = [
    {"disease": "flu", "level": "raised", "text": "Check the stocks."},
    {"disease": "Flu", "level": "epidemic", "text": "Abran las salas.", "language": "es"},
    {"disease": "Flu", "level": "epidemic", "text": "Open the <wards>."},
    {"disease": "*", "text": "Theirs", "audiences": ["Other"]},
]


@pytest.mark.parametrize(
    ("level", "advice"),
    [
        ("normal", []),
        ("raised", ["Flu: Check the stocks."]),
        ("alert", ["Check the stocks."]),
        ("epidemic", ["Open the <wards>."]),
    ],
)
def test_the_only_advice_is_the_departments_own_for_the_level_reached(level, advice):
    episode = "new" if level in ("alert", "epidemic") else None
    facts = make_facts(
        steady("Flu", 900), steady("Mumps"), alerts=[alert("Flu", level=level, episode=episode)]
    )
    draft = draft_of(facts, actions=ACTIONS)
    assert re.findall("What to do: (.*)", draft.text) == advice
    assert all(f"What to do: {text}" in page_text(draft) for text in advice)
    assert "<wards>" not in draft.pages + draft.html
