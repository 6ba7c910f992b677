"""Runs the command as a user would, and measures the whole process with its workers."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

SHARED = Path(__file__).parents[2] / "shared"
CASECAST = Path(sys.executable).with_name("casecast")
# Many small commands in one process, since starting Python would take longer than they do.
IN_TURN = """
import json, sys
from casecast.cli import main
for arguments in json.load(sys.stdin):
    sys.argv = ["casecast", *arguments]
    try:
        main()
    except SystemExit as stop:
        if stop.code:
            raise
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    gigabytes: float
    cpu_seconds: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s ({self.cpu_seconds:.1f} s of CPU), {self.gigabytes:.1f} GB"


def casecast(*arguments: object) -> str:
    return subprocess.run(
        [CASECAST, *map(str, arguments)], check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def casecast_in_turn(commands: list[list[object]], source: Path | None = None) -> None:
    """`source` is a checkout of another version, to run in place of the installed one."""
    text = json.dumps([list(map(str, command)) for command in commands])
    done = subprocess.run(
        [sys.executable, "-P", "-c", IN_TURN],
        input=text,
        env=_environment(source),
        capture_output=True,
        text=True,
    )
    if done.returncode:
        sys.exit(done.stderr[-2000:])


def measure(*arguments: object, source: Path | None = None) -> Cost:
    return measure_program([CASECAST, *arguments], source)


def _environment(source: Path | None) -> dict[str, str]:
    return os.environ | ({"PYTHONPATH": str(source)} if source else {})


def measure_program(command: list[object], source: Path | None = None) -> Cost:
    """Wall time, and the peak of the resident memory summed over all the command's processes."""
    start, peak, used = time.perf_counter(), 0, sum(os.times()[2:4])
    process = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, env=_environment(source))
    while process.poll() is None:
        try:
            peak = max(
                peak, sum(one.memory_info().rss for one in (process, *process.children(recursive=True)))
            )
        except psutil.NoSuchProcess:
            continue
        time.sleep(0.05)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return Cost(time.perf_counter() - start, peak / 1e9, sum(os.times()[2:4]) - used)
