"""Parsed events that wait on disk, so that each pass over a stream is cheap."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from discrim_learn._support.shelf import needing_temporary_room
from discrim_learn.errors import InputError
from discrim_learn.events import Events, EventStream
from discrim_learn.events.labels import union
from discrim_learn.events.table import relabelled
from discrim_learn.io.storage.packing import event_arrays, events_from_arrays

VALUES = {"cue_values", "outcome_values"}  # These `event_arrays` hold the values of sparse rows.


class FileChunk(NamedTuple):
    """A piece of a file. If its frequencies are all 0, it has labels but no events."""

    cues: list[str]
    outcomes: list[str]
    events: Events | None

    @property
    def trials(self) -> float:
        """The sum of its frequencies."""
        if self.events is None:
            return 0.0
        if self.events.repeats is None:
            return float(len(self.events.order))
        return float(self.events.repeats.sum())


class Scratch:
    """A temporary folder, which is removed with this object.

    A copy in another process, be it pickled for a Dask worker or forked, reads the same folder and
    leaves it in place.
    """

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="discrim-learn-")).absolute()
        weakref.finalize(self, _remove_if_owner, self.folder, os.getpid())

    def __deepcopy__(self, memo: object) -> Self:
        return self  # A deep copy shares this object, and so keeps the folder alive.

    def file(self, name: str) -> Path:
        """The path of a file in the folder."""
        if not self.folder.is_dir():
            raise InputError(
                f"A stream keeps its events in {self.folder}, which is gone or on another machine. "
                "Make the stream again. For workers on other machines, first set TMPDIR to a "
                "folder that they all share."
            )
        return self.folder / name


def _remove_if_owner(folder: Path, owner: int) -> None:
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)


def spooled(chunks: Iterable[FileChunk]) -> EventStream:
    """Write the chunks to a temporary folder, and give the stream that reads them from there."""
    scratch = Scratch()
    cues: list[str] = []
    outcomes: list[str] = []
    trials = 0.0
    steps = 0
    first_fraction = None
    names: list[str] = []
    for chunk in chunks:
        # Labels are only ever appended, so the columns of earlier chunks stay valid.
        cues = union(cues, chunk.cues)
        outcomes = union(outcomes, chunk.outcomes)
        if chunk.events is None:
            continue
        events = relabelled(chunk.events, cues, outcomes)
        if first_fraction is None:
            first_fraction = _first_fraction(events, steps)
        name = f"{len(names)}.npz"
        _write_chunk(scratch.file(name), events)
        names.append(name)
        trials += chunk.trials
        steps += len(events.order)
        del events  # It would take up memory while the next chunk is parsed.
    read_chunks = partial(_read_chunks, scratch, names, cues, outcomes)
    return EventStream(cues, outcomes, trials, read_chunks, first_fraction)


def _write_chunk(path: Path, events: Events) -> None:
    """Values that are all 1, and would be most of the file, are stored as truth values."""
    arrays = event_arrays(events)
    for name in VALUES & arrays.keys():
        if (arrays[name] == 1).all():
            arrays[name] = arrays[name].astype(bool)
    with needing_temporary_room():
        np.savez(path, **arrays)  # type: ignore[arg-type]


def _first_fraction(events: Events, steps_before: int) -> tuple[int, float] | None:
    """The position in the stream, and the value, of the first frequency that is not whole."""
    if events.repeats is None:
        return None
    steps = np.flatnonzero(events.repeats % 1)
    if not len(steps):
        return None
    return steps_before + int(steps[0]), float(events.repeats[steps[0]])


def _read_chunks(
    scratch: Scratch, names: list[str], cues: list[str], outcomes: list[str]
) -> Iterator[Events]:
    """The chunks in order, over all the labels."""
    for name in names:
        with np.load(scratch.file(name)) as file:
            arrays = dict(file)
        for values in VALUES & arrays.keys():
            arrays[values] = arrays[values].astype(float, copy=False)
        yield events_from_arrays(arrays, cues, outcomes)
