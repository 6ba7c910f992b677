import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from reports.settings import Audience, BulletinSections
from tests.support.bulletins import MONTH, alert, draft_of, forecast, make_facts
from tests.support.workspaces import case_table, seasonal_counts


@pytest.mark.parametrize(
    "address",
    [
        "a@example.org\nBcc: b@example.org",
        "a@example.org\n",
        "a@example.org, b@example.org",
        "A <a@example.org>",
        "a",
    ],
)
def test_a_recipient_is_one_plain_address(address):
    with pytest.raises(ValidationError, match="one plain mail address"):
        Audience(name="Office", to=[address])


def test_audiences_need_names_of_their_own():
    with pytest.raises(ValidationError, match="two audiences"):
        BulletinSections(audiences=[{"name": "North office"}, {"name": "north Office"}])


def test_an_empty_list_does_not_mean_everything():
    with pytest.raises(ValidationError, match="name at least one"):
        Audience(name="Office", regions=[])


@given(st.text("./\\:*a北 ", min_size=1, max_size=90).filter(str.strip))
def test_any_name_gives_a_safe_file_name_of_its_own(name):
    slug = Audience(name=name).slug
    assert re.fullmatch(r"\w[\w-]{0,46}", slug)
    assert slug != Audience(name=f"{name}/").slug


def test_what_lies_outside_an_audience_changes_nothing_in_its_bulletin():
    def facts(*series):
        rows = {"forecasts": [], "alerts": [], "falls": [], "revisions": [], "drivers": [], "sources": []}
        for region, disease in series:
            rows["forecasts"] += forecast(disease, [900, 900, 900], region=region)
            rows["alerts"].append(alert(disease, region=region))
            rows["falls"].append((region, disease, "new"))
            rows["revisions"].append((region, disease, MONTH - 1, 1, 2))
        for region in {region for region, _ in series}:
            rows["drivers"].append((region, f"rain {region}", MONTH - 9, "other", 1.0, f"station {region}"))
            rows["sources"].append((f"station {region}", True, None, "weather"))
        tables = (case_table(seasonal_counts(seed=n), region=r, disease=d) for n, (r, d) in enumerate(series))
        return make_facts(*tables, **rows)

    own, others = ("North", "Flu"), [("South", "Flu"), ("North", "HIV"), ("South", "HIV")]
    alone, among = (
        draft_of(known, regions=["North"], diseases=["Flu"], settings={"panels": 4})
        for known in (facts(own), facts(own, *others))
    )
    assert alone == among
    assert "South" in draft_of(facts(own, *others)).pages
