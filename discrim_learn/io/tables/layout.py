"""Opening a table: which dialect, sheet or data frame it is, and which row is its header."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import mode
from typing import NamedTuple

from discrim_learn._support.hints import Hint, Sentence
from discrim_learn.errors import InputError, warn
from discrim_learn.events.columns import name_key
from discrim_learn.events.numbers import ROW_NUMBER, are_numbers, readings
from discrim_learn.io import limits
from discrim_learn.io.files import FilePath, as_path
from discrim_learn.io.reading.annotated import refuse_as_table
from discrim_learn.io.tables import r_data, workbooks
from discrim_learn.io.tables.grids import OTHER_SPELLINGS, Grid, extent, text_grids

NO_HEADER = -1  # In place of the header's position. Either way, the rows begin one further on.

_UNREAD_SUFFIXES = (".xls", ".ods", ".numbers", ".zip", ".bz2", ".xz")
# For the files of other programs, whose they are and how to get a table out of them.
_FOREIGN_FORMATS = {
    ".sav": ("an SPSS", "In SPSS, choose File > Save As and the type CSV."),
    ".zsav": ("an SPSS", "In SPSS, choose File > Save As and the type CSV."),
    ".mat": ("a MATLAB", 'In MATLAB, save the table with writetable(T, "log.csv").'),
    ".dta": ("a Stata", "In Stata, save it with export delimited."),
    ".sas7bdat": ("a SAS", "In SAS, save it as CSV with PROC EXPORT."),
    ".edat": ("an E-Prime", "In E-DataAid, export it as tab-delimited text."),
    ".edat2": ("an E-Prime", "In E-DataAid, export it as tab-delimited text."),
    ".edat3": ("an E-Prime", "In E-DataAid, export it as tab-delimited text."),
    ".psydat": ("a PsychoPy", "Read the .csv file that PsychoPy saved beside it."),
    ".json": ("a JSON", 'Save it as CSV, as jsPsych does with localSave("csv", ...).'),
    ".parquet": ("a Parquet", "Read it with pandas, and save it with to_csv."),
}
DIVIDER = rf"[\s,;：{''.join(OTHER_SPELLINGS.values())}]"  # It may stand before a frequency.
_WORD_AND_NUMBER = re.compile(rf".*[^\d\s].*{DIVIDER}\d[\d.,．٫]*")


@dataclass(frozen=True)
class TableLayout:
    """A grid, and the row of it that names the columns. `given_names` take that row's place."""

    grid: Grid
    header_row: int
    given_names: list[str] | None = None

    @cached_property
    def start(self) -> int:
        """The position of the header, or without one of the first row that is not empty."""
        if self.header_row != NO_HEADER:
            return self.header_row
        return next(position for position, row in enumerate(self.grid.top) if extent(row))

    @property
    def place(self) -> str:
        """The file and line where the table starts, for a message."""
        return f"{self.grid.place} {self.start + 1}"

    @property
    def first_row(self) -> list[str]:
        """The cells at `start`, which show how the table is written."""
        return self.grid.top[self.start]

    @property
    def has_title(self) -> bool:
        """Whether anything stands above the table."""
        return any(map(extent, self.grid.top[: self.start]))

    @property
    def is_quoted(self) -> bool:
        """Whether text is in quotes, as R writes it."""
        return self.start in self.grid.quoted_rows

    @property
    def joint(self) -> str:
        """What stands between the cells of a row."""
        return self.grid.joint(self.is_quoted)

    @cached_property
    def sample(self) -> list[list[str]]:
        """The first rows under the header that are not empty."""
        return [row for row in self.grid.top[self.header_row + 1 :] if extent(row)]

    @cached_property
    def header(self) -> list[str]:
        """The names of the columns."""
        if self.given_names is not None:
            return self.given_names
        if self._has_row_names():
            return ["", *self.first_row]
        return self.first_row

    def _has_row_names(self) -> bool:
        """Whether each row starts with its name, a column that R's write.table leaves unnamed."""
        first_cells = {row[0] for row in self.sample}
        if not self.sample or len(first_cells) < len(self.sample):
            return False
        are_quoted = self.is_quoted and self.header_row + 1 in self.grid.quoted_rows
        are_numbered = all(map(ROW_NUMBER.fullmatch, first_cells))
        is_one_wider = max(map(extent, self.sample)) == len(self.first_row) + 1
        return (are_quoted or are_numbered) and is_one_wider


class FoundHeader(NamedTuple):
    """A row that could be the header."""

    row: int
    known_names: int  # How many of the names that the reader expects are in it.


HeaderFinder = Callable[[list[list[str]]], FoundHeader | None]  # It is given a grid's top rows.


def header_with(names: Sequence[str], top: list[list[str]]) -> FoundHeader | None:
    """A `HeaderFinder` for the first row that has all of these names."""
    wanted = set(map(name_key, names))
    for position, row in enumerate(top[: limits.LINES_TO_HEADER]):
        if wanted <= set(map(name_key, row)):
            return FoundHeader(position, len(wanted))
    return None


def header_by_shape(top: list[list[str]]) -> FoundHeader | None:
    """A `HeaderFinder` for the first row that is about as wide as most, unlike a title."""
    widths = [extent(row) for row in top[: limits.LINES_TO_HEADER]]
    if not any(widths):
        return None
    # Among equally common widths, `mode` takes the first that it meets: the lowest in the file.
    usual = mode(width for width in reversed(widths) if width)
    # A header may lack the name of R's row names, but a single cell over two would be a title.
    least = usual - 1 if usual > 2 else usual
    position = next(position for position, width in enumerate(widths) if width >= least)
    return FoundHeader(position, known_names=0)


def open_table(
    path: FilePath,
    encoding: str,
    find_header: HeaderFinder,
    columns: Iterable[str] | None,
    *fixes: Sentence,
) -> TableLayout:
    """The layout that has the best header, or that best fits the `columns` of a file without.

    The `fixes` end the refusal of a file in which no header is found.
    """
    grids = _grids(path, encoding)
    if columns is None and any(grid.delimiter is not None for grid in grids):
        refuse_as_table(as_path(path), encoding)
    names = None if columns is None else _column_names(columns, path)
    ranked = []
    for grid in grids:
        found = find_header(grid.top) if names is None else _given_header(grid, names)
        if found is None:
            continue
        layout = TableLayout(grid, found.row, names)
        rank = _rank(layout, found.known_names)
        if rank is not None:
            ranked.append((rank, layout))
    if not ranked:
        raise InputError(f"{path} has no suitable header: it {_beginning(grids)}.", *fixes)

    best = max(rank for rank, _ in ranked)
    chosen, *as_good = [layout for rank, layout in ranked if rank == best]
    if as_good and chosen.grid.delimiter is None:
        if _is_r_data(path):
            rest = "the file's other tables are not. To read another, save it alone with saveRDS"
        else:
            rest = "those on later sheets are not. To read another, move its sheet to the front"
        warn(f"{chosen.place}: this table is read, and {rest}.")
    return chosen


def _is_r_data(path: FilePath) -> bool:
    return as_path(path).suffix.lower() in r_data.SUFFIXES


def _grids(path: FilePath, encoding: str) -> list[Grid]:
    suffix = as_path(path).suffix.lower()
    if suffix in _UNREAD_SUFFIXES:
        raise InputError(f"{path} is a {suffix} file. Save the table as TSV, CSV or xlsx.")
    if suffix in _FOREIGN_FORMATS:
        program, fix = _FOREIGN_FORMATS[suffix]
        raise InputError(f"{path} is {program} file, which cannot be read here.", fix)
    if suffix in r_data.SUFFIXES:
        return r_data.frame_grids(path, encoding)
    if suffix in workbooks.SUFFIXES:
        return workbooks.sheet_grids(path)
    return text_grids(path, encoding)


def _column_names(columns: object, path: FilePath) -> list[str]:
    """A checked copy of the user's `columns`."""
    names = list(columns) if isinstance(columns, Iterable) and not isinstance(columns, str) else []
    if not names or not all(isinstance(name, str) for name in names):
        raise InputError(Hint(f"{{}} must be a list of names, not {columns!r}.", "columns"))
    if _is_r_data(path):
        raise InputError(f"{path} names its own columns.", Hint("Drop {}.", "columns="))
    return names


def _given_header(grid: Grid, names: list[str]) -> FoundHeader | None:
    """No row is the header if the user names the columns, unless the first has just those names."""
    for position, row in enumerate(grid.top):
        if extent(row):
            is_header = list(map(name_key, row)) == list(map(name_key, names))
            return FoundHeader(position if is_header else NO_HEADER, len(names))
    return None


def _beginning(grids: list[Grid]) -> str:
    """What a message says of a file's first row."""
    for grid in grids:
        for row in grid.top:
            if extent(row):
                return f"begins with {' '.join(row)[:60]!r}"
    return "is empty"


class _Rank(NamedTuple):
    """How likely a layout is. Higher is better, and each field only breaks a tie in those above."""

    known_names: int
    fitting_rows: float = 0  # The rows that have as many cells as the header.
    clean_words: int = 0  # Minus the fitting rows whose first cell seems to hold a second.


def _rank(layout: TableLayout, known_names: int) -> _Rank | None:
    """How likely it is that the file is meant to be read this way, or None if it cannot be."""
    if layout.grid.delimiter is None:
        return _Rank(known_names)
    rows = layout.sample
    if not rows and not layout.has_title:
        rows = [layout.header]
    width = len(layout.header)
    fitting = [row for row in rows if len(row) == width] if width > 1 else []

    if layout.joint == " ":
        if not rows or not _spaces_may_divide(layout, known_names):
            return None
        if len(fitting) < len(rows):
            # This layout is a last resort, so that the refusal names the line that does not fit.
            # The header counts as a row that fits, so that it is never left to be read as a word.
            if known_names > 1 and layout.given_names is None:
                return _Rank(known_names=0, fitting_rows=(len(fitting) + 1) / (len(rows) + 1))
            return None
        # "Word list" over "ice cream" has the shape of "Word Class" over "fox noun". Such lines are
        # divided only if they cannot be read whole.
        is_doubtful = known_names == 0 or (known_names == 1 and width == 2)
        columns = zip(*fitting, strict=True)
        if is_doubtful and not any(map(are_numbers, columns)):
            return _Rank(known_names=-1)

    # In "Haus 12,5" the comma would fit as well as the space, but leave a number in the word.
    unclean_words = sum(ends_in_a_number(row[0]) for row in fitting)
    return _Rank(known_names, len(fitting), -unclean_words)


def _spaces_may_divide(layout: TableLayout, known_names: int) -> bool:
    """Spaces also stand within titles and words, so they divide cells only if all else agrees."""
    for cell in layout.first_row:
        if re.search("[\t,;]", cell) and not readings(cell):
            return False
    if "" in layout.header[1:]:  # The spaces align the columns, and another grid reads them so.
        return False
    return known_names >= 2 or not layout.has_title


def ends_in_a_number(cell: str) -> bool:
    """Whether a cell such as "fox 90" seems to hold a second one."""
    return cell[-1:].isdigit() and bool(_WORD_AND_NUMBER.fullmatch(cell[-60:]))
