"""Run jobs in this process, on the local cores, or on a Dask cluster. Each way yields results as they come."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Generator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from dataclasses import replace

import cv2

from ..errors import describe
from .job import Job, Result

Work = Callable[[Job], Result]
Results = Generator[tuple[Job, Result], None, None]

_SMALL_BYTES = 50_000
_LARGEST_CHUNK = 16
_CONNECT_SECONDS = 15


def locally(work: Work, jobs: list[Job], cores: int | None) -> Results:
    """On `cores` processes, or on as many as this one may use."""
    if cores is None and "tensorflow" in sys.modules:
        cores = 1  # it spreads each file over the cores itself, and every copy of it is large
    processes = min(cores or _usable_cores(), len(jobs))
    if processes <= 1:
        yield from ((job, work(job)) for job in jobs)
        return
    # A round trip costs a good part of a small mask, so small files go several at a time.
    are_small = max(job.source.stat().st_size if job.source.exists() else 0 for job in jobs) < _SMALL_BYTES
    chunk = min(_LARGEST_CHUNK, 1 + len(jobs) // (8 * processes)) if are_small else 1
    while jobs := (yield from _in_pool(work, jobs, processes, chunk)):
        # A killed worker takes its pool down. What was under way gets one more try, with the memory to itself.
        suspects, jobs = jobs[: 2 * processes * chunk], jobs[2 * processes * chunk :]
        while suspects := (yield from _in_pool(work, suspects, 1, 1)):
            yield suspects.pop(0), Result("The process that worked on it was killed, perhaps for lack of memory.")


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


def _in_pool(work: Work, jobs: list[Job], processes: int, chunk: int) -> Generator[tuple[Job, Result], None, list[Job]]:
    """Work through the jobs in order, and return those that are left if the pool breaks."""
    # A forked worker starts at once with the model loaded, but TensorFlow and other systems do not survive a fork.
    can_fork = sys.platform == "linux" and "tensorflow" not in sys.modules
    cv2.setNumThreads(1)
    pool = ProcessPoolExecutor(processes, multiprocessing.get_context("fork" if can_fork else "spawn"), _start_worker)
    done = 0
    try:
        with suppress(BrokenProcessPool):
            for result in pool.map(work, jobs, chunksize=chunk):
                yield jobs[done], result
                done += 1
    finally:
        pool.shutdown(cancel_futures=True)
    return jobs[done:]


def _start_worker() -> None:
    cv2.setNumThreads(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent stops the pool, between chunks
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
