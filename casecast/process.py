"""How the command's process and its workers are set up, before they import any large library."""

import atexit
import ctypes
import gc
import io
import os
import sys


def prepare_process() -> None:
    # The matrices are small, so further threads only spin. Work is spread over processes instead.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    # Imports and fits make many objects and hardly any cycles. Searching them took a fifth of a command.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a place's name must not stop a run in an ASCII locale
        sys.stdout.reconfigure(errors="backslashreplace")


def give_back_memory() -> None:
    """glibc keeps what large arrays have freed, where other processes cannot use it."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
