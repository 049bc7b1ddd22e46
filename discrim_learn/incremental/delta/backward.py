"""The two methods that record a stretch on a tape, for the backward pass of tape.py."""

from collections.abc import Callable

import numpy as np

from discrim_learn.events.matrices import slices
from discrim_learn.incremental.delta import panels
from discrim_learn.incremental.delta.repeats import list_steps
from discrim_learn.incremental.delta.spells import find_spells
from discrim_learn.incremental.delta.stretch import Stretch
from discrim_learn.incremental.delta.tape import Segment

# This lists some trials of a stretch. It also gives the step after each cue's last, or 0.
Listing = Callable[[Stretch, slice], tuple[Segment, np.ndarray]]


def by_trials(weights: np.ndarray, stretch: Stretch) -> np.ndarray:
    """Read and update the rows of all of a trial's cues, once for it and its close repeats."""
    _record(stretch, list_steps)
    return np.zeros(weights.shape[2])


def by_spells(weights: np.ndarray, stretch: Stretch) -> np.ndarray:
    """Read and update a cue's row once for each run of consecutive trials that have it."""
    _record(stretch, find_spells)
    return np.zeros(weights.shape[2])


def _record(stretch: Stretch, listing: Listing) -> None:
    """A segment is one call of a kernel, and so is short enough for Ctrl-C to be answered soon."""
    length = panels.CUES_PER_STEP / (1 + stretch.rows.entries_per_trial) + 1
    for span in slices(stretch.orders.shape[1], length):
        segment, ends = listing(stretch, span)
        from_zero = stretch.from_zero and span.start == 0
        stretch.tape.record(segment, span.stop - span.start, ends, from_zero)
