"""The rows under a header, as columns of labels and numbers.

Other programs retype, quote and pad cells. A column is checked for that when it is asked for.
"""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import compress, count, repeat

import numpy as np

from discrim_learn.errors import InputError, warn
from discrim_learn.events.coding import first_places
from discrim_learn.events.columns import name_key, point_out_numbers
from discrim_learn.events.numbers import MISSING, are_row_numbers, parse_frequencies, parse_numbers
from discrim_learn.io.tables.grids import FRACTION, JOINT, LIST, RETYPED, Grid, LineBlock, extent
from discrim_learn.io.tables.layout import NO_HEADER, TableLayout, ends_in_a_number

# A distinct row costs roughly so much memory while it is parsed and coded.
BYTES_PER_ROW = 400
BYTES_PER_CHARACTER = 12

SPREADSHEET_ERRORS = frozenset(["#NAME?", "#REF!", "#VALUE!", "#DIV/0!", "#N/A"])
_TOTAL = re.compile(r"(grand )?(totals?|totaal|sum|summe|gesamt):?", re.IGNORECASE)
_QUOTED_BY_A_PROGRAM = re.compile(r'"(?=.*(?:""|,|;))(?:[^"]|"")+"')


@dataclass(frozen=True)
class ParsedRows:
    """The cells of a table's rows, by column. A row that is repeated may be held only once."""

    grid: Grid
    is_verbatim: bool  # Whether a quote was read as a character like any other.
    header: list[str]
    columns: list[list[str]]  # The cells still have the marks of `grids`.
    lines: np.ndarray  # The line on which each held row first stands.
    order: np.ndarray  # For each of the file's rows in turn, which held row it is.
    widths: np.ndarray  # How many cells each held row had, before a short one was padded.

    def where(self, row: int) -> str:
        """The place of a held row, for a message."""
        return f"{self.grid.place} {self.lines[row]}"

    def is_filler(self, column: int) -> bool:
        """Whether a column has no name, and is either empty or the first, as R's row names are."""
        if self.header[column].strip():
            return False
        return column == 0 or not any(self.columns[column])

    def text(self, column: int) -> list[str]:
        """A column as it is shown."""
        if self.grid.delimiter is not None:
            return self.columns[column]
        return [cell.strip(RETYPED + FRACTION) for cell in self.columns[column]]

    def numerals(self, column: int) -> list[str]:
        """A column for reading as numbers. An exponent shows that a point marks no thousands."""
        if self.grid.delimiter is not None:
            return self.columns[column]
        return [cell.removeprefix(RETYPED).replace(FRACTION, "e0") for cell in self.columns[column]]

    @property
    def has_plain_numbers(self) -> bool:
        """Whether a point is surely a decimal point, as it is where commas divide the cells."""
        return self.grid.delimiter == ","

    def frequencies(
        self,
        column: int,
        decimal: str | None,
        marks_of_column: Callable[[], set[str]] | None = None,
    ) -> np.ndarray:
        """A column of numbers of 0 or more. See `parse_numbers` for the other arguments."""
        return parse_frequencies(
            self.numerals(column),
            self.where,
            decimal=decimal,
            plain=self.has_plain_numbers,
            marks_of_column=marks_of_column,
        )

    def numbers(self, column: int, decimal: str | None) -> np.ndarray:
        """A column of any numbers, with NaN for an empty cell or NA."""
        cells = self.numerals(column)
        name = self.header[column].strip() or f"column {column + 1}"
        what = f"{name}'s value"
        plain = self.has_plain_numbers
        values = parse_numbers(cells, self.where, what, decimal=decimal, plain=plain)
        for row in np.flatnonzero(np.isnan(values)).tolist():
            if cells[row].strip() not in MISSING:
                raise InputError(
                    f"{self.where(row)}: {what} {cells[row][:60]!r} is not a number. Give a "
                    "finite number, or leave the cell empty if the value is missing."
                )
        return values

    def labels(self, column: int) -> list[str]:
        """A column of labels, as written, checked for what other programs do to them."""
        cells = self.text(column)
        # The whole column is searched at once, and the cells one by one only after a find.
        whole_column = JOINT.join(self.columns[column])
        if RETYPED in whole_column or not SPREADSHEET_ERRORS.isdisjoint(cells):
            self._refuse_retyped_label(column)
        if "\n" in whole_column:
            row = next(row for row, cell in enumerate(cells) if "\n" in cell)
            raise InputError(
                f"{self.where(row)}: the cell {cells[row][:60]!r} goes on over a line break. "
                "Remove the break, or the quote that opens the cell."
            )
        if list(map(str.strip, cells)) != cells:
            row = next(row for row, cell in enumerate(cells) if cell != cell.strip())
            self._warn_of_space(row, cells[row])
        if '"' in whole_column and self.is_verbatim:
            with_quotes = [row for row, cell in enumerate(cells) if '"' in cell]
            if all(_QUOTED_BY_A_PROGRAM.fullmatch(cells[row]) for row in with_quotes):
                row = with_quotes[0]
                warn(
                    f"{self.where(row)}: {cells[row][:60]!r} is read as written, with its quotes. "
                    "If a spreadsheet or pandas added them, save the table as CSV instead."
                )
        return cells

    def point_out_numbers(self, used: list[int], source: str, argument: str) -> None:
        """For a table without frequencies, warn of an unused column that could hold them."""
        unused = (
            (column, name.strip(), self.text(column))
            for column, name in enumerate(self.header)
            if column not in used
        )
        point_out_numbers(unused, source, argument)

    def refuse_total(
        self, label_columns: list[int], frequencies: np.ndarray, earlier_sum: float = 0
    ) -> None:
        """Refuse a last row of totals, which would pass for the most frequent row of all.

        `earlier_sum` is that of the frequencies in the file's earlier pieces.
        """
        last = int(self.order[-1])
        text = "".join(self.columns[column][last] for column in label_columns)
        if not _TOTAL.fullmatch(text.strip()):
            return
        sum_above = earlier_sum + frequencies[self.order[:-1]].sum()
        if sum_above and math.isclose(sum_above, frequencies[last]):
            raise InputError(
                f"{self.where(last)}: {text!r} has the sum of the frequencies above it, so "
                "it looks like a row of totals. Remove it; if it is data, move it up."
            )

    def warn_of_twins(self, column: int) -> None:
        """Name a value that differs from another in its column only by the spaces around it."""
        cells = self.text(column)
        values = set(cells) - {""}
        for row, cell in enumerate(cells):
            bare = cell.strip()
            if bare != cell and bare in values:
                self._warn_of_space(row, cell)
                return

    def _refuse_retyped_label(self, column: int) -> None:
        for row, cell in enumerate(self.columns[column]):
            if cell == LIST:
                raise InputError(
                    f"{self.where(row)}: the cell holds a list. In R, join its labels into one "
                    'text, as with sapply(column, paste, collapse = "_").'
                )
            if RETYPED in cell or cell in SPREADSHEET_ERRORS:
                raise InputError(
                    f"{self.where(row)}: a spreadsheet has turned a label into "
                    f"{self.text(column)[row]}. Format the column as Text and type the label again."
                )

    def _warn_of_space(self, row: int, cell: str) -> None:
        warn(
            f"{self.where(row)}: {cell[:60]!r} is read as written, with the space at its edge. "
            "Remove it if it is a slip."
        )


def every_row(layout: TableLayout, least_cells: int) -> ParsedRows:
    """All the rows, with repeats kept apart so that each has its own line.

    A row with fewer than `least_cells` is refused. Any other short row ends in empty cells.
    """
    rows: list[str] = []
    lines = [np.empty(0, int)]
    for block in _blocks(layout):
        rows += block.rows
        lines.append(block.lines)
    return _parse(layout, rows, np.concatenate(lines), np.arange(len(rows)), least_cells)


def rows_in_pieces(
    layout: TableLayout, least_cells: int, most_bytes: float = math.inf, most_rows: float = math.inf
) -> Iterator[ParsedRows]:
    """As `every_row`, in pieces of bounded size, each of which parses a repeated row only once."""
    blocks = _blocks(layout)
    while True:
        number_of: dict[str, int] = defaultdict(count().__next__)  # Rows, by first appearance.
        orders = []
        first_lines = []
        piece_bytes = 0
        piece_rows = 0
        for lines, rows in blocks:
            known = len(number_of)
            order = np.fromiter(map(number_of.__getitem__, rows), np.int32, len(rows))
            new = first_places(order, known, len(number_of))
            orders.append(order)
            first_lines.append(lines[new])
            if most_bytes < math.inf:
                characters = sum(map(len, map(rows.__getitem__, new.tolist())))
                piece_bytes += BYTES_PER_ROW * len(new) + BYTES_PER_CHARACTER * characters
            piece_rows += len(rows)
            if piece_bytes >= most_bytes or piece_rows >= most_rows:
                break
        if not orders:
            return
        order = np.concatenate(orders)
        del orders  # They would take up memory for as long as the piece is in use.
        yield _parse(layout, list(number_of), np.concatenate(first_lines), order, least_cells)


def _blocks(layout: TableLayout) -> Iterator[LineBlock]:
    """The rows under the header, unless it is unclear which of their cells the header names."""
    width = len(layout.header)
    sample = layout.sample
    end_in_a_spare_cell = all(len(row) == width + 1 and not row[-1] for row in sample)
    is_unclear = sample and end_in_a_spare_cell and are_row_numbers([row[0] for row in sample])
    if is_unclear and layout.given_names is None:
        raise InputError(
            f"{layout.place}: every row has a number in front and one cell more than this header, "
            "so it is unclear which column has no name. Name it, or write the table from R with "
            "row.names=FALSE."
        )
    return layout.grid.blocks(layout.header_row + 1, layout.is_quoted)


def _parse(
    layout: TableLayout, rows: list[str], lines: np.ndarray, order: np.ndarray, least_cells: int
) -> ParsedRows:
    """Divide the rows into cells. There may be millions, so few are handled one by one."""
    keep = _rows_to_keep(layout, rows)
    if keep is not None:
        rows = list(compress(rows, keep.tolist()))
        lines = lines[keep]
        new_number = np.cumsum(keep, dtype=np.int32) - 1
        order = new_number[order[keep[order]]]

    joint = layout.joint
    width = len(layout.header)
    joints_in_row = np.fromiter(map(str.count, rows, repeat(joint)), np.int64, len(rows))
    for row in np.flatnonzero(joints_in_row != width - 1):
        rows[row] = _fitted(layout, rows[row], lines[row], least_cells)

    cells = joint.join(rows).split(joint) if rows else []
    # Spaces around all the names show that the cells are laid out with spaces too.
    later_names = layout.first_row[1:]
    if width > 1 and later_names and all(name != name.strip() for name in later_names):
        cells = list(map(str.strip, cells))
    columns = [cells[column::width] for column in range(width)]
    widths = joints_in_row + 1
    return ParsedRows(layout.grid, joint != JOINT, layout.header, columns, lines, order, widths)


def _rows_to_keep(layout: TableLayout, rows: list[str]) -> np.ndarray | None:
    """A mask of the rows that are neither blank nor a header, or None if that is all of them."""
    joint = layout.joint
    headers = set()
    if len(layout.header) > 1:  # Files that were joined end to end repeat their header.
        names = layout.header if layout.header_row == NO_HEADER else layout.first_row
        headers = {joint.join(names), "\ufeff" + joint.join(names)}
    # Stripping removes the tabs or spaces between a blank row's cells, but not JOINT.
    visible = [row.replace(JOINT, "") for row in rows] if joint == JOINT else rows
    if all(map(str.strip, visible)) and headers.isdisjoint(rows):
        return None
    is_filled = np.fromiter(map(bool, map(str.strip, visible)), bool, len(rows))
    is_header = np.fromiter(map(headers.__contains__, rows), bool, len(rows))
    return is_filled & ~is_header


def no_frequency(place: str, word: str) -> InputError:
    """The refusal of a word that stands alone in a list with frequencies."""
    return InputError(
        f"{place}: {word[:60]!r} has no frequency. Give every word one, or remove this line."
    )


def _fitted(layout: TableLayout, row: str, line: int, least_cells: int) -> str:
    """The row with empty cells added to its end, or taken off, until it is the header's width."""
    joint = layout.joint
    width = len(layout.header)
    if joint == " ":  # A space too few is no empty cell: the others may have moved.
        least_cells = width
    cells = row.split(joint)
    if len(cells) < least_cells or extent(cells) > width:
        is_bare_word = len(cells) == 1 and not ends_in_a_number(row.strip())
        if is_bare_word and width == 2 and name_key(layout.header[1]) == "frequency":
            raise no_frequency(f"{layout.grid.place} {line}", row)
        raise InputError(
            f"{layout.grid.place} {line}: the table has {width} column(s), but "
            f"{layout.grid.delimiter!r} divides this line into {len(cells)}. Give each "
            "column a name and each row all its cells, even empty ones; remove any notes."
        )
    padded = cells + [""] * width
    return joint.join(padded[:width])
