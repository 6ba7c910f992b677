"""Runs the command as a user would, and measures the whole process with its workers."""

import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

SHARED = Path(__file__).parents[2] / "shared"
CASECAST = Path(sys.executable).with_name("casecast")


@dataclass(frozen=True)
class Cost:
    seconds: float
    gigabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.0f} s, {self.gigabytes:.1f} GB"


def casecast(*arguments: object) -> str:
    return subprocess.run(
        [CASECAST, *map(str, arguments)], check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def measure(*arguments: object) -> Cost:
    """Wall time, and the peak of the resident memory summed over all the command's processes."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([CASECAST, *map(str, arguments)], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        try:
            peak = max(
                peak, sum(one.memory_info().rss for one in (process, *process.children(recursive=True)))
            )
        except psutil.NoSuchProcess:
            continue
        time.sleep(0.1)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return Cost(time.perf_counter() - start, peak / 1e9)
