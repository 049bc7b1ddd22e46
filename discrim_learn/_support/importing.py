"""Imports that the garbage collector does not hold up."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """A block, or a function, in which no garbage is collected.

    Importing a large library makes many objects and frees few, so the collector would search them
    again and again for nothing.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
