"""Objects that hold arrays, and wait in a temporary file once they outgrow their memory."""

import errno
import os
import pickle
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from tempfile import TemporaryFile, gettempdir
from typing import IO, Generic, NamedTuple, TypeVar

import numpy as np

MOST_KEPT_BYTES = 16_000_000  # What a shelf gets beyond this goes to its file.
ALIGNMENT = 64  # Each array in the file starts at a multiple of so many bytes.
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

Item = TypeVar("Item")


@contextmanager
def needing_temporary_room() -> Iterator[None]:
    """A block that writes temporary files, and says what to do if they do not fit."""
    try:
        yield
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        raise OSError(
            error.errno,
            f"The temporary folder {gettempdir()} has no room for this run's working files "
            f"({error.strerror}). Free some space there, or start again with the environment "
            "variable TMPDIR set to a folder with more room.",
        ) from None


class _Filed(NamedTuple):
    """An item's pickle, and where the contents of its arrays are in the file."""

    pickled: bytes
    places: list[slice]


class Shelf(Generic[Item]):
    """Items by number, which any thread may put down or take up. Use `with`, or end by `clear`."""

    def __init__(self) -> None:
        self.bytes = 0
        self._items: dict[int, Item | _Filed] = {}
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()

    def __setitem__(self, number: int, item: Item) -> None:
        buffers: list[pickle.PickleBuffer] = []
        pickled = pickle.dumps(item, protocol=5, buffer_callback=buffers.append)
        with self._lock, needing_temporary_room():
            self.bytes += sum(buffer.raw().nbytes for buffer in buffers)
            if self.bytes <= MOST_KEPT_BYTES:
                self._items[number] = item
            else:
                self._items[number] = _Filed(pickled, list(map(self._write, buffers)))

    def __getitem__(self, number: int) -> Item:
        """Arrays from the file are mapped and not copied, and take memory only while in use."""
        item = self._items[number]
        if not isinstance(item, _Filed):
            return item
        assert self._file is not None
        with self._lock:
            buffers = [
                np.memmap(self._file, np.uint8, "c", place.start, place.stop - place.start)
                if place.stop > place.start
                else bytearray()
                for place in item.places
            ]
        return pickle.loads(item.pickled, buffers=buffers)

    def __enter__(self) -> "Shelf[Item]":
        return self

    def __exit__(self, *error: object) -> None:
        self.clear()

    def clear(self) -> None:
        """Drop the items and the file."""
        self.bytes = 0
        self._items.clear()
        if self._file is not None:
            with suppress(OSError):  # Closing tries a failed write again, and closes all the same.
                self._file.close()
            self._file = None

    def _write(self, buffer: pickle.PickleBuffer) -> slice:
        if self._file is None:
            self._file = TemporaryFile()  # noqa: SIM115 (`clear` closes it)
        self._file.write(bytes(-self._file.seek(0, os.SEEK_END) % ALIGNMENT))
        start = self._file.tell()
        self._file.write(buffer)
        self._file.flush()
        return slice(start, self._file.tell())
