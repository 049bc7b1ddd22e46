"""Run independent jobs on all cores, in steps short enough for Ctrl-C to answer."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event, Lock

from discrim_learn._support.progress import Progress

# Starting threads takes longer than this many multiply-adds.
WORTH_THREADS = 2e6

_limiting_blas = Lock()


def thread_count() -> int:
    """The cores that this process may use, or the environment variable NUMBA_NUM_THREADS."""
    from numba import config

    return int(config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]


def threads_for(work: float) -> int:
    """How many threads are worth starting for this many multiply-adds."""
    return 1 if work < WORTH_THREADS else thread_count()


def limit_blas(threads: int) -> None:
    """Keep NumPy's and SciPy's linear algebra to at most this many threads."""
    import scipy.linalg  # noqa: F401 (only a library that is loaded can be limited)
    from threadpoolctl import ThreadpoolController

    for library in ThreadpoolController().select(user_api="blas").lib_controllers:
        library.set_num_threads(min(threads, library.num_threads))


@contextmanager
def blas_limited(threads: int) -> Iterator[None]:
    """A block in which a matrix product takes at most this many threads, or else one.

    Without a limit, each of our own threads would start its products on every core.
    """
    from threadpoolctl import ThreadpoolController

    # The limit holds for the whole process. If blocks overlapped, the last would restore a limit.
    if not _limiting_blas.acquire(blocking=False):
        yield
        return
    try:
        blas = ThreadpoolController().select(user_api="blas")
        present_limits = [library["num_threads"] for library in blas.info()]
        with blas.limit(limits=min([max(1, threads), *present_limits])):
            yield
    finally:
        _limiting_blas.release()


def run_jobs(jobs: Sequence[Iterable[float]], work: float, report: Progress) -> None:
    """Run the jobs to their ends, on threads if `work` multiply-adds are worth that.

    A job is a generator. After each step it yields the share of itself that the step did, and
    `report` gets that as a share of all the jobs.
    """
    cancelled = Event()

    def finish(job: Iterable[float]) -> None:
        for share in job:
            report(share / len(jobs))
            if cancelled.is_set():
                return

    if min(len(jobs), threads_for(work)) < 2:
        for job in jobs:
            finish(job)
        return
    pool = ThreadPoolExecutor(thread_count())
    try:
        list(pool.map(finish, jobs))
    finally:
        cancelled.set()
        pool.shutdown(cancel_futures=True)
