"""Spreads work over this machine's cores or a Dask cluster. Results come back in order."""

import multiprocessing
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from typing import TypeVar

from threadpoolctl import threadpool_limits

from casecast.errors import CommandError
from casecast.process import prepare_process

Job = TypeVar("Job")
Result = TypeVar("Result")

# Enough to keep every worker busy behind one long job, without holding all the jobs' data at once.
JOBS_IN_FLIGHT = 2000


def map_jobs(
    work: Callable[[Job], Result], jobs: Sequence[Job], workers: int | None, scheduler: str | None = None
) -> Iterator[Result]:
    count = min(workers or _cores(), len(jobs)) if len(jobs) > 1 else len(jobs)
    if not jobs or (count == 1 and not scheduler):
        yield from (_on_one_thread(work, job) for job in jobs)
        return
    with _cluster(scheduler) if scheduler else _processes(count) as executor:
        pending: deque[Future[Result]] = deque()
        for job in jobs:
            pending.append(executor.submit(_on_one_thread, work, job))
            while pending and (pending[0].done() or len(pending) > JOBS_IN_FLIGHT):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _cores() -> int:
    from joblib import cpu_count  # it heeds a container's limits, and is slow to import

    return cpu_count()


def _on_one_thread(work: Callable[[Job], Result], job: Job) -> Result:
    """One thread a job avoids oversubscription, and keeps sums the same on any number of workers."""
    with threadpool_limits(1):
        return work(job)


@contextmanager
def _processes(count: int) -> Iterator[Executor]:
    executor = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _start_worker)
    try:
        yield executor
    except BrokenProcessPool:
        raise CommandError(
            "A worker process was killed, perhaps for lack of memory. Run again to resume, "
            "if need be with fewer `workers` under [forecast]."
        ) from None
    finally:
        executor.shutdown(cancel_futures=True)


def _start_worker() -> None:
    prepare_process()

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client
    except ImportError:
        raise CommandError("forecast.dask_scheduler needs the extra `dask`: pip install '.[dask]'") from None
    try:
        client = Client(address, timeout=30, set_as_default=False)
    except (OSError, ValueError):
        raise CommandError(f"No Dask scheduler answers at {address} (forecast.dask_scheduler).") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=300)
        except TimeoutError:
            raise CommandError(f"The Dask scheduler at {address} has no workers.") from None
        yield client.get_executor(pure=False)
