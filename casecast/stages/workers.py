"""Spreads work over this machine's cores or a Dask cluster. Results come back in order."""

import multiprocessing
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from threadpoolctl import threadpool_limits

from casecast.errors import CommandError
from casecast.process import prepare_process

Job = TypeVar("Job")
Result = TypeVar("Result")

# Enough to keep every worker busy behind one long job, without holding all the jobs' data at once.
JOBS_IN_FLIGHT = 2000


@dataclass(frozen=True)
class Pool:
    """Worker processes that have been started."""

    executor: Executor
    size: int
    close: Callable[[], object]  # frees the workers' memory; it may be called again
    # For this process to do, should it have to wait.
    chores: list[Callable[[], object]] = field(default_factory=list)

    def submit(self, work: Callable[[Job], Result], job: Job) -> Future[Result]:
        return self.executor.submit(_on_one_thread, work, job)

    def do_chores(self) -> None:
        while self.chores:
            self.chores.pop()()


def map_jobs(
    work: Callable[[Job], Result],
    jobs: Sequence[Job],
    workers: int | None,
    scheduler: str | None = None,
    ready: Pool | None = None,
) -> Iterator[Result]:
    """A pool that is `ready` is used if it is large enough, and closed either way."""
    count = processes_for(len(jobs), workers)
    if ready and ready.size < count:
        ready.close()
    if not jobs or (count == 1 and not scheduler):
        yield from (_on_one_thread(work, job) for job in jobs)
        return
    local = closing(ready) if ready and ready.size >= count else start_pool(count)
    with _cluster(scheduler) if scheduler else local as pool:
        pending: deque[Future[Result]] = deque()
        for job in jobs:
            pending.append(pool.submit(work, job))
            while pending and (pending[0].done() or len(pending) > JOBS_IN_FLIGHT):
                yield pending.popleft().result()
        pool.do_chores()
        while pending:
            yield pending.popleft().result()


def processes_for(jobs: float, workers: int | None) -> int:
    """1 means this one. A worker of someone else's pool may start no others."""
    alone = jobs <= 1 or multiprocessing.current_process().daemon
    return 1 if alone else int(min(workers or _cores(), jobs))


def _cores() -> int:
    from joblib import cpu_count  # it heeds a container's limits, and is slow to import

    return cpu_count()


def _on_one_thread(work: Callable[[Job], Result], job: Job) -> Result:
    """One thread a job avoids oversubscription, and keeps sums the same on any number of workers."""
    with threadpool_limits(1):
        return work(job)


@contextmanager
def threads_given_back() -> Iterator[None]:
    """The networks set torch to one thread, which a caller's own work must not be left with."""
    import torch

    threads = torch.get_num_threads()
    try:
        yield
    finally:
        torch.set_num_threads(threads)


@contextmanager
def start_pool(count: int, prepare: Sequence[Callable[[], object]] = ()) -> Iterator[Pool]:
    """Each worker begins with `prepare`."""
    # Unlike the standard library's workers, these do not run the caller's script again.
    from joblib.externals.loky import ProcessPoolExecutor

    executor = ProcessPoolExecutor(count, initializer=_start_worker, initargs=[os.getpid(), prepare])
    pool = Pool(executor, count, partial(executor.shutdown, kill_workers=True))
    try:
        executor.submit(int)  # workers start with the first job
        yield pool
    except BrokenProcessPool:
        raise CommandError(
            "A worker process was killed, perhaps for lack of memory. Run again to resume, "
            "if need be with fewer `workers` under [forecast]."
        ) from None
    finally:
        pool.close()


def _start_worker(parent: int, prepare: Sequence[Callable[[], object]]) -> None:
    from joblib.externals.loky import process_executor

    prepare_process()
    # It would take torch's import or a large panel for a leak, and restart the worker with a warning.
    process_executor._MAX_MEMORY_LEAK_SIZE = sys.maxsize

    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()
    for step in prepare:
        with suppress(Exception):  # the fit will meet it again, and record it
            step()


@contextmanager
def _cluster(address: str) -> Iterator[Pool]:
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
        yield Pool(client.get_executor(pure=False), len(client.nthreads()), client.close)
