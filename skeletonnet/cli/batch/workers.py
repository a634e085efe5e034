"""Run jobs in this process, on the local cores, or on a Dask cluster. Each way yields results as they come."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from dataclasses import replace
from itertools import islice

import cv2

from ..errors import describe
from .job import Job, Result

Work = Callable[[Job], Result]
Results = Generator[tuple[Job, Result], None, None]

_QUEUED_PER_WORKER = 2
_BATCH_SECONDS = 0.2  # quick files go in batches, since a round trip costs a good part of a small mask
_LARGEST_BATCH = 32
_CONNECT_SECONDS = 15


def locally(work: Work, jobs: list[Job], cores: int | None) -> Results:
    """On `cores` processes, or on as many as this one may use."""
    if cores is None and "tensorflow" in sys.modules:
        cores = 1  # it spreads each file over the cores itself, and every copy of it is large
    processes = min(cores or _usable_cores(), len(jobs))
    if processes <= 1:
        yield from ((job, work(job)) for job in jobs)
        return
    waiting = deque(jobs)
    while waiting:
        # A killed worker takes its pool down. What was under way then gets one more try, with the memory to itself.
        for suspect in (yield from _in_pool(work, waiting, processes)):
            if (yield from _in_pool(work, deque([suspect]), 1)):
                yield suspect, Result("The process that worked on it was killed, perhaps for lack of memory.")


def on_cluster(work: Work, jobs: list[Job], address: str) -> Results:
    """On workers that have this package, and that see the files under the same absolute paths."""
    try:
        from distributed import Client, as_completed
    except ImportError as error:
        raise ImportError('--scheduler needs Dask: run `pip install "dask[distributed]"`.') from error

    with Client(address, timeout=_CONNECT_SECONDS, set_as_default=False) as client:
        futures = client.map(work, [_absolute(job) for job in jobs], pure=False)
        job_of = dict(zip(futures, jobs, strict=True))
        for future in as_completed(futures, loop=client.loop):
            try:
                result = future.result()
            except Exception as error:  # a lost worker, or one without this package
                result = Result(describe(error))
            yield job_of[future], result


def _in_pool(work: Work, waiting: deque[Job], processes: int) -> Generator[tuple[Job, Result], None, list[Job]]:
    """Work through `waiting`, and return the jobs that were under way if the pool broke."""
    # A forked worker starts at once with the model loaded, but TensorFlow and other systems do not survive a fork.
    can_fork = sys.platform == "linux" and "tensorflow" not in sys.modules
    cv2.setNumThreads(1)
    pool = ProcessPoolExecutor(processes, multiprocessing.get_context("fork" if can_fork else "spawn"), _start_worker)
    running: dict[Future[tuple[list[Result], float]], list[Job]] = {}
    batch_size = 1
    try:
        while waiting or running:
            while waiting and len(running) < _QUEUED_PER_WORKER * processes:
                fair_share = len(waiting) // (_QUEUED_PER_WORKER * processes)
                batch = list(islice(waiting, max(1, min(batch_size, fair_share))))
                running[pool.submit(_timed_batch, work, batch)] = batch
                for _ in batch:
                    waiting.popleft()
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                results, seconds = future.result()
                batch_size = min(_LARGEST_BATCH, int(_BATCH_SECONDS * len(results) / seconds))
                yield from zip(running.pop(future), results, strict=True)
    except BrokenProcessPool:
        pass
    finally:
        pool.shutdown(cancel_futures=True)
    return [job for batch in running.values() for job in batch]


def _timed_batch(work: Work, jobs: list[Job]) -> tuple[list[Result], float]:
    start = time.perf_counter()
    return [work(job) for job in jobs], time.perf_counter() - start


def _start_worker() -> None:
    cv2.setNumThreads(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent stops the pool, between batches
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _absolute(job: Job) -> Job:
    return replace(
        job, source=job.source.absolute(), outputs={key: path.absolute() for key, path in job.outputs.items()}
    )
