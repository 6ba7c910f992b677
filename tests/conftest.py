import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from casecast.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The folder of real data that may lie beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("the real data in ../shared is absent")
    return SHARED


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err


@pytest.fixture
def casecast(capsys, monkeypatch):
    """Run the command in this process, and assert its exit code unless `code` is None."""

    def call(*arguments, code=0):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["casecast", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        outcome = Outcome(stop.value.code or 0, *capsys.readouterr())
        assert code is None or outcome.code == code, outcome.text
        return outcome

    return call
