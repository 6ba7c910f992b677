"""A machine with no network and no cached model weights."""

import os
import subprocess
import sys

import pytest

from forecasting.settings import ForecastSettings
from tests.support.workspaces import case_table, make_workspace, query, seasonal_counts

pytestmark = pytest.mark.slow

REFUSED = "The network was asked for"
# A process of its own, because the hub's client reads its settings once, on import.
OFFLINE_COMMAND = f"""
import sys

def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname"):
        print("{REFUSED}", file=sys.stderr)
        raise OSError("Network is unreachable")

sys.addaudithook(refuse)
from casecast.cli import main
main()
"""


def run_offline(folder, forecast, **environment):
    make_workspace(folder, case_table(seasonal_counts(40)), forecast=f"[forecast]\nworkers = 1\n{forecast}")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    done = subprocess.run(
        [sys.executable, "-c", OFFLINE_COMMAND, "run", "-w", folder],
        env=inherited | {"HF_HOME": str(folder / "empty cache")} | environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert list(folder.glob("bulletins/2023-12/*.pdf"))
    return done.stderr


def test_the_default_models_never_ask_for_the_network(tmp_path):
    budgets = "[models.xgboost_pooled]\ntrees = 10\n[models.neural_pooled]\ntraining_steps = 10"
    assert REFUSED not in run_offline(tmp_path, budgets)
    statuses = dict(query(tmp_path, "select model, status from model_fits where issued"))
    assert statuses == dict.fromkeys(ForecastSettings().fitted("Dengue"), "ok")


def test_a_pretrained_model_says_what_it_lacks_and_stops_nothing(tmp_path):
    # The hub's own switch spares the test its retries.
    shown = run_offline(tmp_path, 'models = ["seasonal_naive", "chronos2"]', HF_HUB_OFFLINE="1")
    [(model, message)] = query(
        tmp_path, "select model, message from model_fits where issued and status != 'ok'"
    )
    assert model == "chronos2"
    assert "needs the extra `chronos`" in message or "'amazon/chronos-2' are not on this machine" in message
    assert " ".join(message.split()) in " ".join(shown.split())
