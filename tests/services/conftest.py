import os
from datetime import date

import pytest

from etl.services import nasa_power, oecd, open_meteo, openaq, pacing, wikimedia
from etl.settings import DataSections
from etl.source import Context, Region
from tests.support.replay import Clock, replay_server

NORTH = Region("North", 12.5, 77.5, "US")


@pytest.fixture
def server():
    with replay_server() as replay:
        yield replay


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    """Every test starts with no keys, its allowances unspent, and waits that take no time."""
    for name in [name for name in os.environ if name.startswith("CASECAST_")]:
        monkeypatch.delenv(name)
    for allowance in open_meteo.FREE_TIER, *(m.ALLOWANCE for m in (nasa_power, oecd, openaq, wikimedia)):
        allowance.spent.clear()
    monkeypatch.setattr(pacing, "time", Clock())
    return pacing.time


@pytest.fixture
def responses(shared):
    return shared / "sources" / "responses"


@pytest.fixture
def fetch(server, tmp_path):
    """Pull one source from the replay server, as on the day given."""

    def call(service, today="2024-03-10", places=(NORTH,), read_only=False, **settings):
        entry = {"name": "one", "service": service, "base_url": server.url, **settings}
        (source,) = DataSections.model_validate({"sources": [entry]}).sources
        downloads = tmp_path / "downloads"
        return source.fetch(Context(tmp_path, downloads, tuple(places), date.fromisoformat(today), read_only))

    return call
