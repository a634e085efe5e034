"""Time and peak memory, each measured in a process of its own, as cells of a Markdown table."""

import os
import resource
import subprocess
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median


def timed(function, items, warm_up=None, prepare=lambda item: item):
    """Median seconds for an item over the passes that fit in a second, after one call to warm up; and peak MB."""
    function(prepare(items[0] if warm_up is None else warm_up))
    items, passes = [prepare(item) for item in items], []
    while sum(passes) < 1:
        began = time.perf_counter()
        for item in items:
            function(item)
        passes.append(time.perf_counter() - began)
    # Not `ru_maxrss`, which a process inherits from its parent.
    peak = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM"))
    return median(passes) / len(items), int(peak.split()[1]) / 1024


def timed_process(command, repeats, environment=None):
    """Median seconds for a whole process, and peak MB."""
    seconds = []
    for _ in range(repeats):
        began = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True, env=os.environ | (environment or {}))
        seconds.append(time.perf_counter() - began)
    # A child starts as a copy of this process, so a command that needs less reports this process's size.
    return median(seconds), resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024


def apart(function, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        return fresh.submit(function, *arguments).result()


def cell(seconds, megabytes):
    return f"{f'{seconds:.2f} s' if seconds >= 1 else f'{1000 * seconds:.3g} ms'}, {megabytes:.0f} MB"


def line(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def header(*titles):
    line(*titles)
    print("|---" * len(titles) + "|")


def in_turns(calls, rounds):
    """A cell for each call of `apart`: its median over some rounds. Taking turns, all meet the same drift."""
    results = [[apart(*call) for call in calls] for _ in range(rounds)]
    return [cell(*map(median, zip(*column, strict=True))) for column in zip(*results, strict=True)]


def row(name, items, *functions, warm_up=None, rounds=1):
    line(name, *in_turns([(timed, function, items, warm_up) for function in functions], rounds))
