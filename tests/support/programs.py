"""Other programs that tests run against. `make servers` installs them where these functions look."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
CASECAST = Path(sys.executable).with_name("casecast")
AIRFLOW_VENV = Path(os.environ.get("CASECAST_TEST_AIRFLOW", ROOT / ".venv-airflow"))
TOOLS = Path(os.environ.get("CASECAST_TEST_TOOLS", ROOT / ".venv-tools"))


def lacking(what):
    """CI installs everything, so there an absent program is a failure."""
    reason = f"{what} is absent; `make test-all` or .ci/run installs it"
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def program(name):
    postgres = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    folders = [AIRFLOW_VENV / "bin", TOOLS / "bin", *postgres, os.environ["PATH"]]
    return shutil.which(name, path=os.pathsep.join(map(str, folders))) or lacking(name)


def execute(*command, code=0, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=900, **options)
    assert code is None or done.returncode == code, f"{done.stdout[-6000:]}\n{done.stderr[-6000:]}"
    return done


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition, what, seconds=600):
    """The limit only keeps a broken test from hanging."""
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        with suppress(OSError):  # a server that is still starting
            if result := condition():
                return result
        time.sleep(0.5)
    pytest.fail(f"gave up waiting for {what}")


@contextmanager
def running(log, *command, **options):
    with log.open("w") as output:
        process = subprocess.Popen(
            list(map(str, command)), stdout=output, stderr=output, start_new_session=True, **options
        )
    try:
        yield process
    finally:
        process.send_signal(signal.SIGINT)
        with suppress(subprocess.TimeoutExpired):
            process.wait(10)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
