"""The same tasks on a real Dask scheduler with two worker processes."""

import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

from tests.support.workspaces import case_table, make_workspace, query, seasonal_counts

pytestmark = pytest.mark.slow
BIN = Path(sys.executable).parent
FORECAST = '[forecast]\nmodels = ["ets", "xgboost_pooled", "neural_pooled"]\nhorizon = 3\n'
BUDGETS = "[models.xgboost_pooled]\ntrees = 20\n[models.neural_pooled]\ntraining_steps = 30\n"


@pytest.fixture
def cluster(tmp_path):
    distributed = pytest.importorskip("distributed")
    address = tmp_path / "scheduler.json"
    common = ["--scheduler-file", address, "--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"]
    worker = ["worker", *common, "--nthreads", "1", "--no-nanny", "--local-directory", tmp_path]
    commands = ["scheduler", *common, "--port", "0", "--no-dashboard"], worker, worker
    processes = [
        subprocess.Popen([BIN / "dask", *command], stderr=subprocess.DEVNULL) for command in commands
    ]
    try:
        with distributed.Client(scheduler_file=str(address), timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
            yield client, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_local_results_even_when_a_worker_is_killed(casecast, cluster, tmp_path):
    client, workers = cluster
    cases = pd.concat([case_table(seasonal_counts(72, seed=n), region=f"R{n}") for n in range(3)])
    local = make_workspace(tmp_path / "local", cases, forecast=f"{FORECAST}workers = 1", settings=BUDGETS)
    remote = f'{FORECAST}dask_scheduler = "{client.scheduler.address}"'
    remote = make_workspace(tmp_path / "remote", cases, forecast=remote, settings=BUDGETS)

    with subprocess.Popen([BIN / "casecast", "backtest", "-w", remote, "--origins", "2023-06"]) as backtest:
        while sum(map(bool, client.processing().values())) < 2:
            assert backtest.poll() is None, "the workers were never both busy"
            time.sleep(0.02)
        workers[0].kill()
        assert backtest.wait(timeout=600) == 0
    casecast("backtest", "-w", local, "--origins", "2023-06")

    assert len(client.nthreads()) == 1
    for view in "forecast_quantiles", "(select * exclude (fit_id) from driver_contributions)":
        assert query(remote, f"from {view} order by all") == query(local, f"from {view} order by all") != []
