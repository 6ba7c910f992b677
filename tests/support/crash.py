"""Runs casecast and kills it with SIGKILL just after a chosen call.

Usage: crash.py MODULE:FUNCTION NTH_CALL CASECAST_ARGUMENT...
"""

import itertools
import os
import signal
import sys
from pkgutil import resolve_name

from casecast.cli import main


def kill_after(target, nth):
    module, _, path = target.partition(":")
    parent, _, name = path.rpartition(".")
    owner = resolve_name(f"{module}:{parent}")
    original, calls = getattr(owner, name), itertools.count(1)

    def fatal(*arguments, **options):
        result = original(*arguments, **options)
        if next(calls) == nth:
            os.kill(os.getpid(), signal.SIGKILL)
        return result

    setattr(owner, name, fatal)


if __name__ == "__main__":
    kill_after(sys.argv.pop(1), int(sys.argv.pop(1)))
    main()
