"""Temporary files that do not fit end in an error that names the cause and the fix."""

from contextlib import contextmanager

import numpy as np
import pytest

import discrim_learn as dl
from discrim_learn._support import shelf

resource = pytest.importorskip("resource")


@contextmanager
def no_room():
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(OSError, match=r"temporary folder .* has no room .* TMPDIR"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("size", [50, 50_000])  # The smaller waits in the file's buffer.
def test_a_shelf_without_room_says_what_to_do(monkeypatch, size):
    monkeypatch.setattr(shelf, "MOST_KEPT_BYTES", 0)
    with no_room(), shelf.Shelf() as arrays:
        arrays[0] = np.ones(size)


@pytest.mark.parametrize("stream", [dl.stream_events, dl.stream_text])
def test_a_stream_without_room_says_what_to_do(tmp_path, stream):
    path = tmp_path / "events.tsv"
    path.write_text("Cues\tOutcomes\n" + "a\tx\n" * 100, encoding="utf-8")
    stream(path)  # Whatever this compiles is cached while there is room.
    with no_room():
        stream(path)
