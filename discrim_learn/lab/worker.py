"""Runs jobs one at a time on a process's main thread, and stops those that nobody waits for.

A job is stopped as Ctrl-C would stop it, which the package answers promptly. Unlike killing a
process, that keeps the imports and the compiled kernels for the next job.
"""

import _thread
import queue
import signal
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass, field
from types import FrameType

from discrim_learn.lab import PageData

# This signal is only simulated, never sent. Windows has it too, and Ctrl-C keeps its own.
STOP = signal.SIGABRT
POLL_SECONDS = 0.02


class Cancelled(BaseException):
    """The job was stopped. As with KeyboardInterrupt, `except Exception` does not catch it."""


@dataclass
class _QueuedCall:
    """A job: the call to make, and the future that its asker waits on."""

    compute: Callable[[], PageData]
    future: Future[PageData] = field(default_factory=Future)
    unwanted: bool = False


class Worker:
    """Any thread may `ask`. The main thread must `work`."""

    def __init__(self) -> None:
        self._jobs: queue.SimpleQueue[_QueuedCall] = queue.SimpleQueue()
        self._running: _QueuedCall | None = None

    def ask(self, compute: Callable[[], PageData], unwanted: Callable[[], bool]) -> PageData:
        """The result of `compute`. Raises `Cancelled` if `unwanted` comes true first."""
        job = _QueuedCall(compute)
        self._jobs.put(job)
        while not wait([job.future], POLL_SECONDS).done:
            if job.unwanted or unwanted():
                if job.future.cancel():  # It had not started.
                    raise Cancelled
                job.unwanted = True
                _thread.interrupt_main(STOP)
        return job.future.result()

    def work(self) -> None:
        """Do the jobs as they come, until Ctrl-C."""
        signal.signal(STOP, self._stop)
        while True:
            with suppress(queue.Empty):  # On Windows, an endless wait would not hear Ctrl-C.
                job = self._jobs.get(timeout=0.5)
                if job.future.set_running_or_notify_cancel():
                    self._run(job)

    def _run(self, job: _QueuedCall) -> None:
        self._running = job
        try:
            job.future.set_result(job.compute())
        except (Cancelled, Exception) as error:
            job.future.set_exception(error)
        self._running = None

    def _stop(self, signal_number: int, frame: FrameType | None) -> None:
        """Raise only in the package's own code: numba or matplotlib could be left half done."""
        module = frame.f_globals.get("__name__", "") if frame else ""
        is_safe = module.startswith("discrim_learn.") and module != __name__
        if is_safe and self._running and self._running.unwanted:
            self._running.unwanted = False  # Let it tidy up; `ask` insists if it goes on.
            raise Cancelled
