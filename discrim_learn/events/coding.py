"""From lists of labels to sparse rows, with each distinct row kept once."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from itertools import chain, count
from typing import TypeVar

import numpy as np
import pandas as pd
from scipy import sparse

from discrim_learn.errors import InputError, one_of
from discrim_learn.events.labels import as_label
from discrim_learn.events.matrices import LabelledMatrix

Item = TypeVar("Item", bound=Hashable)


def intern(items: Iterable[Item]) -> tuple[np.ndarray, list[Item]]:
    """Number the items by first appearance: the number of each, and the distinct items."""
    numbers: dict[Item, int] = defaultdict(count().__next__)
    return np.fromiter(map(numbers.__getitem__, items), np.int32), list(numbers)


def first_places(numbers: np.ndarray, start: int, stop: int) -> np.ndarray:
    """Where each of range(start, stop) first stands, among numbers given by first appearance."""
    return np.searchsorted(np.maximum.accumulate(numbers), np.arange(start, stop))


def code_labels(rows: Sequence[Sequence[Hashable]], kind: str, duplicates: str) -> LabelledMatrix:
    """A sparse row for each list of labels, with columns in order of first appearance."""
    lengths = np.fromiter(map(len, rows), np.int64, len(rows))
    try:
        spelled, spellings = intern(chain.from_iterable(rows))
    except TypeError as error:
        raise InputError(f"Each {kind} must be a piece of text ({error}).") from error
    return code_runs(spelled, spellings, lengths, kind, duplicates)


def code_runs(
    spelled: np.ndarray,
    spellings: Sequence[Hashable],
    lengths: np.ndarray,
    kind: str,
    duplicates: str,
    known: Sequence[str] = (),
) -> LabelledMatrix:
    """As `code_labels`, for rows laid end to end whose labels are numbered as by `intern`.

    The `known` labels, which are distinct, get the first columns.
    """
    one_of(duplicates, "duplicates", "once", "count")
    # Two spellings of a label, composed and decomposed, share a column.
    column, labels = intern(chain(known, (as_label(spelling, kind) for spelling in spellings)))
    column = column[len(known) :]
    starts = np.concatenate([[0], np.cumsum(lengths)])
    if starts[-1] < 2**31:
        starts = starts.astype(np.int32)
    matrix = sparse.csr_array(
        (np.ones(len(spelled)), column[spelled], starts), shape=(len(lengths), len(labels))
    )
    matrix.sum_duplicates()
    if duplicates == "once":
        matrix.data[:] = 1
    return LabelledMatrix(matrix, None, labels)


def distinct_rows(*matrices: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """Number the distinct rows that matrices of counts form side by side.

    Returns each row's number, and the first row that has each number.
    """
    random = np.random.default_rng(0)
    while True:  # Until no two different rows share a hash, which is next to certain at once.
        hashes = sum(_row_hashes(matrix, random) for matrix in matrices)
        numbers, distinct = pd.factorize(hashes)
        first = first_places(numbers, 0, len(distinct))
        repeats = np.flatnonzero(first[numbers] != np.arange(len(numbers)))
        originals = first[numbers[repeats]]
        if not any((matrix[repeats] != matrix[originals]).nnz for matrix in matrices):
            return numbers.astype(np.int32), first


def _row_hashes(counts: sparse.csr_array, random: np.random.Generator) -> np.ndarray:
    # The matrix is rebuilt, because `astype` would copy the indices and check them for duplicates.
    parts = counts.data.astype(np.uint64), counts.indices, counts.indptr
    whole = sparse.csr_array(parts, shape=counts.shape)
    return whole @ random.integers(2**64, size=counts.shape[1], dtype=np.uint64)


def as_frequency(frequency: Iterable[float], rows: int) -> np.ndarray:
    """A checked copy of one frequency for each row."""
    if isinstance(frequency, Mapping | Set | pd.DataFrame | str | bytes):
        # Going through one of these gives its keys or characters, or loses the order.
        raise InputError(
            f"frequency must list a number for each row, in order, and a "
            f"{type(frequency).__name__} does not. Give a plain list."
        )
    try:
        values = np.array(list(frequency), dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"frequency must be one number for each row ({error}).") from error
    if values.shape != (rows,):
        raise InputError(
            f"There are {rows:,} rows but {values.size:,} frequencies. Give one for each row."
        )
    bad = np.flatnonzero(~np.isfinite(values) | (values < 0))
    if len(bad):
        raise InputError(
            f"Row {bad[0] + 1} has the frequency {values[bad[0]]:g}. "
            "Give a finite number of 0 or more."
        )
    return values
