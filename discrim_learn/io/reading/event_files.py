"""Event tables: the files of pyndl and R's ndl, and the same from a spreadsheet."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from discrim_learn._support.hints import Hint
from discrim_learn.errors import InputError, one_of, warn
from discrim_learn.events import Events, EventStream
from discrim_learn.events.coding import code_runs, distinct_rows
from discrim_learn.events.columns import (
    check_separator,
    frequency_column,
    names_participants,
    refuse_empty_labels,
    require_column,
)
from discrim_learn.events.matrices import LabelledMatrix
from discrim_learn.events.numbers import readings, shown_marks
from discrim_learn.io import limits
from discrim_learn.io.files import FilePath, as_path
from discrim_learn.io.reading.splitting import split_cells
from discrim_learn.io.reading.spool import FileChunk, spooled
from discrim_learn.io.tables.layout import TableLayout, header_with, open_table
from discrim_learn.io.tables.rows import ParsedRows, rows_in_pieces

# A stream's chunk ends when parsing it would take so much memory, or when it has so many rows.
CHUNK_BYTES = 100e6
CHUNK_ROWS = 2**24


def read_events(
    path: FilePath,
    *,
    duplicates: str = "once",
    encoding: str = "utf-8",
    sep: str = "_",
    cue_column: str = "Cues",
    outcome_column: str = "Outcomes",
    frequency_column: str | None = None,
    decimal: str | None = None,
    columns: Iterable[str] | None = None,
) -> Events:
    """Read events from a table with the columns Cues, Outcomes and, optionally, Frequency.

    Parameters
    ----------
    path : str or path
        Text divided by tabs, commas, semicolons or spaces, plain or gzip; an xlsx workbook; or a
        data frame in R's .rds or .rda.
    duplicates : {"once", "count"}, default "once"
        With "count", a cue that an event lists k times has the value k.
    encoding : str, default "utf-8"
        The encoding of text, such as "cp1252".
    sep : str, default "_"
        The text between the labels in a cell.
    cue_column : str, default "Cues"
        The column of cues. The case of a column's name does not matter.
    outcome_column : str, default "Outcomes"
        The column of outcomes.
    frequency_column : str, optional
        The column of frequencies, or "none". By default it is the one called Frequency, if any.
    decimal : {".", ","}, optional
        The decimal mark, for frequencies such as 1,234 that could be read either way.
    columns : list of str, optional
        A name for each column of a file that has no header, such as ["Cues", "Outcomes"].

    Returns
    -------
    Events
        The events, in the order of the file.

    Raises
    ------
    InputError
        If the file cannot be read, lacks a column, or has an empty label or a bad frequency.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("events.csv").write_text("Cues;Outcomes;Frequency\\na_NA;007;2,5\\na;;1\\n")
    >>> events = read_events("events.csv")
    >>> events.names, events.frequency
    (['a NA → 007', 'a →'], array([2.5, 1. ]))
    """
    reader = _EventReader(
        path=path,
        duplicates=duplicates,
        encoding=encoding,
        sep=sep,
        cue_column=cue_column,
        outcome_column=outcome_column,
        frequency_column=frequency_column,
        decimal=decimal,
        columns=columns,
    )
    (chunk,) = reader.chunks()
    assert chunk.events is not None  # The reader refuses a file without trials.
    return chunk.events


def stream_events(
    path: FilePath,
    *,
    duplicates: str = "once",
    encoding: str = "utf-8",
    sep: str = "_",
    cue_column: str = "Cues",
    outcome_column: str = "Outcomes",
    frequency_column: str | None = None,
    decimal: str | None = None,
    columns: Iterable[str] | None = None,
) -> EventStream:
    """Read events as `read_events` does, from a file that is larger than memory.

    The file is parsed once, into a temporary folder that goes when the stream does.

    Parameters
    ----------
    path : str or path
        Text divided by tabs, commas, semicolons or spaces, plain or gzip; an xlsx workbook; or a
        data frame in R's .rds or .rda.
    duplicates : {"once", "count"}, default "once"
        With "count", a cue that an event lists k times has the value k.
    encoding : str, default "utf-8"
        The encoding of text, such as "cp1252".
    sep : str, default "_"
        The text between the labels in a cell.
    cue_column : str, default "Cues"
        The column of cues. The case of a column's name does not matter.
    outcome_column : str, default "Outcomes"
        The column of outcomes.
    frequency_column : str, optional
        The column of frequencies, or "none". By default it is the one called Frequency, if any.
    decimal : {".", ","}, optional
        The decimal mark, for frequencies such as 1,234 that could be read either way.
    columns : list of str, optional
        A name for each column of a file that has no header, such as ["Cues", "Outcomes"].

    Returns
    -------
    EventStream
        The events, to be visited a chunk at a time in the order of the file.

    Raises
    ------
    InputError
        If the file cannot be read, lacks a column, or has an empty label or a bad frequency.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("events.tsv").write_text("cues\\toutcomes\\n" + "a_b\\tx\\n" * 1000)
    >>> stream_events("events.tsv")
    EventStream: 1,000 trials, 2 cues, 1 outcomes
    """
    reader = _EventReader(
        path=path,
        duplicates=duplicates,
        encoding=encoding,
        sep=sep,
        cue_column=cue_column,
        outcome_column=outcome_column,
        frequency_column=frequency_column,
        decimal=decimal,
        columns=columns,
    )
    return spooled(reader.chunks(CHUNK_BYTES, CHUNK_ROWS))


class _EventColumns(NamedTuple):
    """The positions of the columns that make up an event."""

    cues: int
    outcomes: int
    frequency: int | None

    @property
    def labels(self) -> list[int]:
        return [self.cues, self.outcomes]

    @property
    def used(self) -> list[int]:
        return [column for column in self if column is not None]


@dataclass(frozen=True)
class _EventReader:
    """The arguments of `read_events`, and the steps from its file to events."""

    path: FilePath
    duplicates: str
    encoding: str
    sep: str
    cue_column: str
    outcome_column: str
    frequency_column: str | None
    decimal: str | None
    columns: Iterable[str] | None

    def chunks(
        self, most_bytes: float = math.inf, most_rows: float = math.inf
    ) -> Iterator[FileChunk]:
        """The file's events in order, in pieces of bounded size."""
        one_of(self.duplicates, "duplicates", "once", "count")
        check_separator(self.sep)
        layout = self._open()
        positions = self._find_columns(layout.header)
        pieces = partial(
            rows_in_pieces,
            least_cells=max(positions.used) + 1,
            most_bytes=most_bytes,
            most_rows=most_rows,
        )

        @cache
        def marks_of_whole_file() -> set[str]:
            """A piece with a frequency such as 1.234 needs the decimal mark of the whole file."""
            if positions.frequency is None or not as_path(self.path).is_file():
                return {".", ","}  # A pipe cannot be read again, so the user has to say.
            marks = set()
            for rows in pieces(self._open()):
                cells = set(rows.numerals(positions.frequency))
                marks |= shown_marks(map(readings, cells))
            return marks

        is_one_piece = most_bytes == most_rows == math.inf
        marks_of_column = None if is_one_piece else marks_of_whole_file
        trials = 0.0
        chunk = FileChunk([], [], None)
        for rows in pieces(layout):
            if not len(rows.order):
                continue
            if not trials:
                self._point_out_unused_columns(rows, positions)
            repeats = None
            if positions.frequency is not None:
                frequencies = rows.frequencies(positions.frequency, self.decimal, marks_of_column)
                rows.refuse_total(positions.labels, frequencies, trials)
                repeats = frequencies[rows.order]
            chunk = self._chunk(rows, positions, repeats, chunk.cues, chunk.outcomes)
            trials += chunk.trials
            yield chunk
        if not trials:
            raise InputError(
                f"{self.path} has no events: under the header there is no row, or every frequency "
                "is 0. Add at least one."
            )

    def _open(self) -> TableLayout:
        names = [self.cue_column, self.outcome_column]
        return open_table(
            self.path,
            self.encoding,
            partial(header_with, names),
            self.columns,
            f"Start it with a line that names the columns {names[0]} and {names[1]}.",
            Hint("Or give their names as {} and {}.", "cue_column=", "outcome_column="),
            Hint("If it has no header, list its columns, as in {}.", columns=names),
        )

    def _find_columns(self, header: list[str]) -> _EventColumns:
        source = str(self.path)
        return _EventColumns(
            require_column(header, self.cue_column, source),
            require_column(header, self.outcome_column, source),
            frequency_column(header, self.frequency_column, source),
        )

    def _point_out_unused_columns(self, rows: ParsedRows, positions: _EventColumns) -> None:
        """Warn of a column that seems to hold participants, or frequencies."""
        for column, name in enumerate(rows.header):
            if column in positions.used or not names_participants(name):
                continue
            if len(set(rows.columns[column])) > 1:
                warn(
                    f"{self.path} has a column {name.strip()!r}, but all its rows teach one "
                    "learner.",
                    Hint("Read it with {} to give each participant a learner.", "dl.read_trials"),
                )
        if positions.frequency is None and self.frequency_column is None:
            rows.point_out_numbers(positions.used, str(self.path), "frequency_column")

    def _chunk(
        self,
        rows: ParsedRows,
        positions: _EventColumns,
        repeats: np.ndarray | None,
        known_cues: list[str],
        known_outcomes: list[str],
    ) -> FileChunk:
        """The labels of earlier chunks keep their columns, so that no chunk needs relabelling."""
        cues = self._code(rows, positions.cues, "cue", self.duplicates, known_cues)
        outcomes = self._code(rows, positions.outcomes, "outcome", "once", known_outcomes)
        if repeats is not None and not repeats.any():
            return FileChunk(cues.columns, outcomes.columns, None)
        # Rows that differ as text, such as a_b and b_a, can still be the same event.
        event_of_row, first_rows = distinct_rows(cues.values, outcomes.values)
        events = Events(
            cues.columns,
            outcomes.columns,
            cues.values[first_rows],
            outcomes.values[first_rows],
            event_of_row[rows.order],
            repeats,
        )
        return FileChunk(cues.columns, outcomes.columns, events)

    def _code(
        self, rows: ParsedRows, column: int, kind: str, duplicates: str, known: list[str]
    ) -> LabelledMatrix:
        """A column of cells as a sparse matrix, with a column for each label in them."""
        cells = rows.labels(column)
        split = split_cells(cells, self.sep)
        if split.counts.max() > limits.LABELS_IN_A_CELL:
            raise InputError(
                f"{rows.where(int(split.counts.argmax()))}: the event has more than the limit of "
                f"{limits.LABELS_IN_A_CELL:,} {kind}s. Put each event on a line of its own."
            )
        try:
            return code_runs(split.numbers, split.labels, split.counts, kind, duplicates, known)
        except InputError:
            # Looking for the line with an empty label is slow, so it waits until there is one.
            refuse_empty_labels(cells, self.sep, kind, rows.where)
            raise
