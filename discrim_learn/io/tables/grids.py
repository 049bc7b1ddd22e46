"""A file as rows of cells, and delimited text in each dialect that it might be written in."""

import csv
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from discrim_learn.errors import InputError
from discrim_learn.io import limits
from discrim_learn.io.files import BLOCK_CHARACTERS, FilePath, as_path, format_suffix, line_blocks

TOP_ROWS = 2 * limits.LINES_TO_HEADER  # Enough to hold the header and a sample of the rows.
BLOCK_ROWS = 2**14

JOINT = "\0"  # This stands between the cells of a row, since no text holds it.

# Every cell is text. These marks, which XML cannot hold, keep what a sheet or R knew of its type.
# RETYPED starts a cell that a spreadsheet made a date, a truth value or an error.
RETYPED = "\uffff"
# FRACTION ends a stored fraction, whose point, unlike one typed as text, marks no thousands.
FRACTION = "\ufffe"
# LIST stands for a cell of an R data frame that holds several values.
LIST = f"{RETYPED}a list"

_QUOTED_START = re.compile(r'"[^\t]*"(?:[\t,; ]|$)')

# What Chinese, Japanese and Arabic keyboards type for a delimiter, and a no-break space.
OTHER_SPELLINGS = {",": "，、､،", ";": "；؛", " ": "\u3000\xa0"}

Respelling = Callable[[list[str]], list[str]]  # It rewrites lines before they are divided.


class LineBlock(NamedTuple):
    """Consecutive rows. Each is one string, so that repeats are found before they are parsed."""

    lines: np.ndarray  # The number of the line on which each row starts.
    rows: list[str]


class Grid(ABC):
    """One way to see a file as rows of cells: a dialect of text, a sheet, or a data frame."""

    place: str  # Followed by a number, this locates a row: "events.csv, line".
    top: list[list[str]]  # The cells of the first rows, among which the header is looked for.
    delimiter: str | None = None  # None unless the file is text.
    quoted_rows: frozenset[int] = frozenset()  # The top rows that begin with a quoted cell.

    @abstractmethod
    def blocks(self, skip: int, is_quoted: bool) -> Iterator[LineBlock]:
        """All but the first `skip` rows, given whether the table is written with quotes."""

    def joint(self, is_quoted: bool) -> str:
        """What stands between the cells of a row in `blocks`.

        With tabs or spaces and no quotes in the header, a quote is a character like any other.
        The rows are then the file's lines verbatim, and keep their delimiter.
        """
        if self.delimiter in ("\t", " ") and not is_quoted:
            return self.delimiter
        return JOINT


class CellGrid(Grid):
    """Rows that are already divided into cells. Messages number them from `first_number`."""

    def __init__(self, place: str, rows: list[list[str]], first_number: int = 1) -> None:
        self.place = place
        self.top = rows[:TOP_ROWS]
        self._rows = rows
        self._first_number = first_number

    def blocks(self, skip: int, is_quoted: bool) -> Iterator[LineBlock]:
        lines = self._first_number + np.arange(skip, len(self._rows))
        yield LineBlock(lines, [JOINT.join(cells) for cells in self._rows[skip:]])


def extent(row: list[str]) -> int:
    """How many cells a row has, without the empty ones at its end."""
    size = len(row)
    while size and not row[size - 1].strip():
        size -= 1
    return size


def text_grids(path: FilePath, encoding: str) -> list[Grid]:
    """A grid for each dialect, likeliest first. They share the open file, so read only one."""
    # The limit is the whole process's, so it is never lowered.
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_CHARACTERS))
    text = _OpenText(path, encoding)
    quoted_rows = frozenset(row for row, line in enumerate(text.top) if _QUOTED_START.match(line))

    is_csv = format_suffix(as_path(path)) == ".csv"
    delimiters = [",", ";", "\t"] if is_csv else ["\t", ",", ";"]
    if quoted_rows:
        delimiters.append(" ")
    grids: list[Grid] = [_TextGrid(text, delimiter, quoted_rows) for delimiter in delimiters]
    for delimiter in ",;":
        if _is_spelled_otherwise(delimiter, text.top):
            grids.append(_TextGrid(text, delimiter, quoted_rows, partial(_respelled, delimiter)))
    # Two spaces enclose an empty cell in R's files, and merely align the columns in typed ones.
    grids.append(_TextGrid(text, " "))
    grids.append(_TextGrid(text, " ", respell=_single_spaced))
    if _is_spelled_otherwise(" ", text.top):
        grids.append(_TextGrid(text, " ", respell=partial(_respelled, " ")))
    return grids


def _is_spelled_otherwise(delimiter: str, lines: list[str]) -> bool:
    """Whether another spelling is in the first line or before a number. Else it is punctuation."""
    mark = f"[{OTHER_SPELLINGS[delimiter]}]"
    first_line = next(filter(str.strip, lines), "")
    if re.search(mark, first_line):
        return True
    return any(re.search(rf"{mark} *\d[\d.．٫]*\s*$", line[-60:]) for line in lines)


class _OpenText:
    """A text file whose top has been read. It is opened only once, because it may be a pipe."""

    def __init__(self, path: FilePath, encoding: str) -> None:
        self.path = path
        self._unread = line_blocks(path, encoding)
        self._read: list[str] = []
        for lines in self._unread:
            self._read += lines
            if len(self._read) >= TOP_ROWS:
                break
        self.top = self._read[:TOP_ROWS]

    def blocks(self, skip: int) -> Iterator[list[str]]:
        """All but the first `skip` lines, many at a time."""
        return chain([self._read[skip:]], self._unread)


class _TextGrid(Grid):
    """Text in one dialect. `respell` brings its lines into that dialect first."""

    delimiter: str

    def __init__(
        self,
        text: _OpenText,
        delimiter: str,
        quoted_rows: frozenset[int] = frozenset(),
        respell: Respelling | None = None,
    ) -> None:
        self.place = f"{text.path}, line"
        self.delimiter = delimiter
        self.quoted_rows = quoted_rows
        self._text = text
        self._respell = respell
        lines = respell(text.top) if respell else text.top
        self.top = [self._top_cells(row, line) for row, line in enumerate(lines)]

    def blocks(self, skip: int, is_quoted: bool) -> Iterator[LineBlock]:
        blocks = self._text.blocks(skip)
        if self._respell:
            blocks = map(self._respell, blocks)
        if self.joint(is_quoted) != JOINT:
            return _verbatim_blocks(blocks, skip)
        lines: Iterator[str] = chain.from_iterable(blocks)
        if is_quoted and any('"' in line for line in self._text.top[skip:]):
            lines = _from_r(lines, self.delimiter)
        return self._csv_blocks(lines, skip)

    def _top_cells(self, row: int, line: str) -> list[str]:
        """A lenient reading of one line, good enough to find the header."""
        is_quoted = row in self.quoted_rows
        if self.delimiter == " " and self.quoted_rows and not is_quoted:
            return [line]  # This is a title above a quoted table.
        if self.joint(is_quoted) != JOINT:
            return line.split(self.delimiter)
        return next(csv.reader([line], delimiter=self.delimiter), [])

    def _csv_blocks(self, lines: Iterator[str], skip: int) -> Iterator[LineBlock]:
        """The rows with their quotes taken off. A quoted cell may go on over several lines."""
        reader = csv.reader((line + "\n" for line in lines), delimiter=self.delimiter, strict=True)
        next_line = skip + 1
        while True:
            numbers = []
            rows = []
            characters = 0
            try:
                for cells in islice(reader, BLOCK_ROWS):
                    row = JOINT.join(cells)
                    rows.append(row)
                    numbers.append(next_line)
                    next_line = skip + reader.line_num + 1
                    characters += len(row)
                    if characters > BLOCK_CHARACTERS:
                        break
            except csv.Error as error:
                raise InputError(
                    f"{self.place} {next_line}: a quote does not close its cell ({error}). Put the "
                    "cell in quotes and double those inside it, or use tabs and an unquoted "
                    "header, where quotes are ordinary characters."
                ) from error
            if not rows:
                return
            yield LineBlock(np.array(numbers), rows)


def _verbatim_blocks(blocks: Iterator[list[str]], skip: int) -> Iterator[LineBlock]:
    next_line = skip + 1
    for lines in blocks:
        yield LineBlock(np.arange(next_line, next_line + len(lines)), lines)
        next_line += len(lines)


def _single_spaced(lines: list[str]) -> list[str]:
    return [" ".join(filter(None, line.split(" "))) for line in lines]


def _respelled(delimiter: str, lines: list[str]) -> list[str]:
    """The lines with the delimiter in place of its other spellings."""
    table = dict.fromkeys(map(ord, OTHER_SPELLINGS[delimiter]), delimiter)
    lines = [line.translate(table) for line in lines]
    return _single_spaced(lines) if delimiter == " " else lines


def _from_r(lines: Iterator[str], delimiter: str) -> Iterator[str]:
    """Lines in which all text is quoted, as ordinary CSV. A bare NA there is a missing value."""
    # write.table escapes a quote as \" but leaves a backslash, as in X-SAMPA's r\, alone.
    escaped_quote = re.compile(rf'\\"(?=[^"{delimiter}]|"(?:{delimiter}|$))')
    bare_na = re.compile(rf"(?<![^{delimiter}])NA(?![^{delimiter}])")
    is_in_quotes = False  # Whether a quoted cell goes on from the line before.
    for line in lines:
        if "\\" in line:
            line = escaped_quote.sub('""', line)
        if "NA" in line:
            parts = line.split('"')
            first = 1 if is_in_quotes else 0  # From here on, every other part is outside quotes.
            parts[first::2] = [bare_na.sub("", part) for part in parts[first::2]]
            line = '"'.join(parts)
        if line.count('"') % 2:
            is_in_quotes = not is_in_quotes
        yield line
