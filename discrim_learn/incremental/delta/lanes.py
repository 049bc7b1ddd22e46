"""Panels, and the operations on their rows in which the kernels are written.

A panel is a few columns of a matrix, copied out so that they stay in cache for a whole sequence of
trials. It is C-contiguous, and its columns are called lanes. A kernel loads a row's lanes as one
value, which it can add, subtract and multiply.

The first six functions say what each operation means. `lane_kernel` replaces them by their
namesakes in _support/vectors.py, which keep a row in vector registers and are far faster.
"""

from typing import NamedTuple

import numpy as np

CACHE_LINE = 64  # Bytes.
AHEAD = 4  # Trials between asking for memory and needing it.

# A tuple with an item for each cache line in a row. Its length is part of its type, so a kernel
# knows the width of its panel when it is compiled.
Lines = tuple[int, ...]


def load(panel: np.ndarray, row: int | np.integer, lines: Lines) -> np.ndarray:
    """panel[row], where a row is `lines` long whatever the panel's shape."""
    width = len(lines) * CACHE_LINE // panel.itemsize
    return panel.reshape(-1, width)[row].copy()


def store(panel: np.ndarray, row: int, lanes: np.ndarray) -> None:
    """panel[row] = lanes."""
    stored = panel.reshape(-1, len(lanes))[row]
    for lane in range(len(lanes)):  # numba takes seconds to compile an assignment of a whole row.
        stored[lane] = lanes[lane]


def add(panel: np.ndarray, row: int, lanes: np.ndarray) -> np.ndarray:
    """panel[row] += lanes, and give the sum."""
    stored = panel.reshape(-1, len(lanes))[row]
    for lane in range(len(lanes)):
        stored[lane] += lanes[lane]
    return stored.copy()


def broadcast(number: float, like: np.ndarray) -> np.ndarray:
    """The number in every lane."""
    return np.full(len(like), number, like.dtype)


def prefetch(array: np.ndarray, index: int) -> None:
    """Hint that array.flat[index] will be needed soon. An index out of range is harmless."""


def keep_rolled() -> None:
    """Hint that the enclosing loop should not be unrolled.

    A loop over a trial's few cues would become two, and the CPU mispredicts the end of each.
    """


def times(factors: np.ndarray | None, k: int, lanes: np.ndarray) -> np.ndarray:
    """factors[k] · lanes.

    Factors that are all 1 come as None. The kernel that is compiled for that leaves the cache and
    the registers to the panel.
    """
    if factors is None:
        return lanes
    return broadcast(factors[k], lanes) * lanes


def expect(starts: np.ndarray, columns: np.ndarray, row: int, later_row: int) -> None:
    """Ask for a sparse row's columns, and for the start that finding a later row's will need."""
    prefetch(starts, later_row)
    prefetch(columns, starts[row])
    prefetch(columns, starts[row + 1])


def expect_row(panel: np.ndarray, row: int, lines: Lines) -> None:
    """Ask for panel[row]."""
    for line in range(len(lines)):
        prefetch(panel, row * panel.shape[1] + line * (CACHE_LINE // panel.itemsize))


class Slowing(NamedTuple):
    """How the rate decays over the trials of one call of a kernel."""

    decay: float
    age: int  # How many trials came before the first of them.


def slowed(rate: float, slowing: Slowing, trial: int) -> float:
    """The rate on this trial."""
    decay, age = slowing
    return rate / (1 + decay * (age + trial)) if decay else rate


def panel_shape(columns: int, dtype: np.dtype, widest: int) -> tuple[Lines, int]:
    """The width of the panels for so many columns, in cache lines and in lanes.

    It is one line if that holds them all, and otherwise `widest` lines.
    """
    per_line = CACHE_LINE // dtype.itemsize
    count = 1 if columns <= per_line else widest
    return (0,) * count, count * per_line


def aligned(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """Zeros that start on a cache line."""
    size = int(np.prod(shape)) * dtype.itemsize
    raw = np.zeros(size + CACHE_LINE, np.uint8)
    offset = -raw.ctypes.data % CACHE_LINE
    return raw[offset : offset + size].view(dtype).reshape(shape)
