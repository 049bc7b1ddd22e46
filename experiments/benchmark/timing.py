"""Each measurement has a fresh process, so that its peak memory is its own."""

import multiprocessing
import os
import resource
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def apart(function: Callable[..., Any], *args: Any) -> Any:
    """function(*args), in a process of its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(function, *args).result()


def timed(work: Callable[[], Any], repeats: int = 1) -> tuple[float, Any]:
    """The median seconds that the work takes, and its result."""
    seconds = []
    for _ in range(repeats):
        result = None
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds), result


def measured(work: Callable[[], Any]) -> tuple[float, float, Any]:
    """The seconds, the peak in MB and the result.

    Work of a few seconds is timed three more times, which leaves out loading and compiling.
    """
    seconds, result = timed(work)
    peak = peak_megabytes()
    if seconds < 8:
        del result
        seconds, result = timed(work, repeats=3)
    return seconds, peak, result


def peak_megabytes() -> float:
    """The most memory that this process has held."""
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6
