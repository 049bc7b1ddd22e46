"""Gives each tab a worker, so that a heavy run in one does not hold up another.

The first worker is the server's own main thread, and one tab never needs more. The others are
processes, since jobs use the warning filters, pyplot and the kept studies, which threads share.
"""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection

from tqdm import tqdm

from discrim_learn.lab import PageData
from discrim_learn.lab.worker import POLL_SECONDS, Cancelled, Worker

MOST_WORKERS = 4
PATIENCE_SECONDS = 1.0  # Most jobs end sooner than a new process could take them.


class WorkerDied(Exception):
    """The job's process ended, as it does when the system runs out of memory."""


class _WorkerProcess:
    """A `Worker` in a process of its own. None on the pipe means "stop", and then "stopped"."""

    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")  # To fork beside threads is unsafe.
        self._pipe, far_end = context.Pipe()
        self.process = context.Process(target=_work, args=[far_end], daemon=True)
        self.process.start()
        far_end.close()

    def wait_until_ready(self) -> None:
        self._pipe.recv()

    def ask(self, compute: Callable[[], PageData], unwanted: Callable[[], bool]) -> PageData:
        """As `Worker.ask`, for a `compute` that can be pickled and raises no error."""
        try:
            self._pipe.send(compute)
            while not self._pipe.poll(POLL_SECONDS):
                if unwanted():
                    self._pipe.send(None)
                    break
            reply: PageData | None = self._pipe.recv()
        except (EOFError, OSError) as error:
            self.process.join()
            raise WorkerDied from error
        if reply is None:
            raise Cancelled
        return reply


@dataclass(eq=False)
class _Desk:
    """A worker, and the tab whose studies it has."""

    worker: Worker | _WorkerProcess
    tab: str | None = None
    is_busy: bool = False

    def is_alive(self) -> bool:
        return isinstance(self.worker, Worker) or self.worker.process.is_alive()


class Pool:
    """Any thread may `ask`. The main thread must `work`."""

    def __init__(self) -> None:
        self._first = Worker()
        self._desks = [_Desk(self._first)]  # The one that was used last is at the end.
        self._is_growing = False
        self._changed = threading.Condition()

    def work(self) -> None:
        """Do the first worker's jobs until Ctrl-C. The other workers end with this process."""
        self._first.work()

    def ask(
        self, tab: str | None, compute: Callable[[], PageData], unwanted: Callable[[], bool]
    ) -> PageData:
        """The result of `compute`. Raises `Cancelled` if `unwanted` comes true first."""
        desk = self._take(tab, unwanted)
        try:
            return desk.worker.ask(compute, unwanted)
        finally:
            with self._changed:
                desk.is_busy = False
                self._changed.notify_all()

    def _take(self, tab: str | None, unwanted: Callable[[], bool]) -> _Desk:
        """Wait for the tab's own worker. A tab that has none takes the first to be free."""
        grow_at = time.monotonic() + PATIENCE_SECONDS
        with self._changed:
            while not unwanted():
                self._desks = [desk for desk in self._desks if desk.is_alive()]
                own = [desk for desk in self._desks if tab and desk.tab == tab]
                for desk in own or self._desks:
                    if not desk.is_busy:
                        desk.is_busy = True
                        desk.tab = tab
                        self._desks.remove(desk)
                        self._desks.append(desk)
                        return desk
                may_grow = not self._is_growing and len(self._desks) < MOST_WORKERS
                if may_grow and not own and time.monotonic() > grow_at:
                    self._is_growing = True
                    threading.Thread(target=self._grow, daemon=True).start()
                self._changed.wait(POLL_SECONDS)
        raise Cancelled

    def _grow(self) -> None:
        """Add a worker once it is ready. If one cannot start, no more are tried."""
        if sys.platform != "win32":
            # The process inherits this thread's mask, and so is deaf to Ctrl-C while Python starts.
            resource_tracker.ensure_running()  # Starting that later would lift the mask.
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        with suppress(EOFError, OSError):
            worker = _WorkerProcess()
            worker.wait_until_ready()
            with self._changed:
                self._desks.insert(0, _Desk(worker))
                self._is_growing = False


def _work(pipe: Connection) -> None:
    """All that a worker's process does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The terminal's Ctrl-C is for the server.
    threading.Thread(target=_end_with_server, daemon=True).start()
    tqdm.set_lock(threading.RLock())  # Its own is a semaphore, which would be reported as leaked.
    import_module("discrim_learn.lab.answers")  # This takes seconds, so no job should wait for it.
    worker = Worker()
    threading.Thread(target=_relay, args=[pipe, worker], daemon=True).start()
    worker.work()


def _end_with_server() -> None:
    """A server that is killed cannot stop its workers."""
    server = multiprocessing.parent_process()
    assert server is not None
    server.join()
    os._exit(0)


def _relay(pipe: Connection, worker: Worker) -> None:
    """Hand the server's jobs to the worker. Whatever the server says during a job stops it."""
    with suppress(EOFError, OSError):  # The server has gone.
        pipe.send("ready")
        while True:
            compute = pipe.recv()
            if compute is None:
                continue
            try:
                pipe.send(worker.ask(compute, pipe.poll))
            except Cancelled:
                pipe.send(None)
