from functools import partial

import pytest

from etl.errors import SourceError
from tests.support.replay import Reply
from tests.support.service_bodies import pageviews


@pytest.fixture
def wikimedia(fetch):
    return partial(fetch, "wikimedia", contact="data@example.org", articles=["HIV/AIDS"])


def test_recorded_views(wikimedia, server, responses):
    server.on("/per-article/", responses / "wikimedia/daily_hiv_aids.json")
    rows = wikimedia(today="2025-09-10").drivers
    assert (len(rows), f"{rows['start'].iloc[0]:%F}", rows["value"].iloc[0]) == (5, "2025-08-15", 2097)
    (request,) = server.requests
    assert request.path.endswith("/en.wikipedia/all-access/user/HIV%2FAIDS/daily/20150701/20250831")
    assert request.headers["User-Agent"].endswith(" (data@example.org)")


@pytest.mark.parametrize(
    ("file", "status", "words"),
    [
        ("error_404_no_data.json", 404, "no views of 'HIV/AIDS'"),
        ("error_400_no_full_months.json", 400, "400: no full months"),
        ("error_429.txt", 429, "429: You are making too many requests"),
        ("monthly_cs.json", 200, "unknown form"),
    ],
)
def test_recorded_faults(wikimedia, server, responses, file, status, words):
    server.on("/per-article/", Reply(responses / "wikimedia" / file, status))
    with pytest.raises(SourceError, match=words):
        wikimedia()


def test_former_titles_add_up_and_only_inner_gaps_are_zeros(wikimedia, server):
    server.on("/Old_name/", pageviews(lambda day: 5 * (day.month == 1 and day.day in (3, 4))))
    server.on("/%E7%99%BB/", pageviews(lambda day: 7 * (day.month == 1 and day.day in (4, 6))))
    rows = wikimedia(since=2024, articles=["登"], former_titles={"登": ["Old name"]}).drivers
    assert dict(zip(rows["start"].dt.day, rows["value"], strict=True)) == {3: 5, 4: 12, 5: 0, 6: 7}
