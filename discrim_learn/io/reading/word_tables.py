"""Word tables: a row for each word, with its frequency and its features."""

import re
from collections.abc import Iterable
from functools import partial

import numpy as np
import pandas as pd

from discrim_learn._support.hints import Hint
from discrim_learn.errors import InputError, warn
from discrim_learn.events.columns import (
    find_column,
    frequency_column,
    is_row_numbers,
    name_key,
    require_column,
)
from discrim_learn.events.numbers import readings, shown_marks
from discrim_learn.events.words import FORM_COLUMN
from discrim_learn.io import limits
from discrim_learn.io.files import FilePath
from discrim_learn.io.tables.grids import FRACTION, extent
from discrim_learn.io.tables.layout import (
    DIVIDER,
    NO_HEADER,
    FoundHeader,
    TableLayout,
    ends_in_a_number,
    header_by_shape,
    open_table,
)
from discrim_learn.io.tables.rows import ParsedRows, no_frequency, rows_in_pieces

# A cell of digits and marks, such as 12,5 or 1.3.2020, is data rather than a column's name.
_NO_NAME = re.compile(rf"[\d.,]+{FRACTION}?")


def read_words(
    path: FilePath,
    *,
    word: str | None = None,
    names: str | None = None,
    frequency: str | None = None,
    encoding: str = "utf-8",
    decimal: str | None = None,
    columns: Iterable[str] | None = None,
) -> pd.DataFrame:
    """Read a table of words, with their frequencies and features if it has any.

    Parameters
    ----------
    path : str or path
        Text divided by tabs, commas, semicolons or spaces, plain or gzip; an xlsx workbook; or a
        data frame in R's .rds or .rda.
    word : str, optional
        The column of words. By default it is the one called Word, in any case, or else the first.
    names : str, optional
        A column that says which word each row is, such as its spelling. `word` is then the column
        of forms, such as transcriptions.
    frequency : str, optional
        The column of frequencies, or "none". By default it is the one called Frequency, if any.
    encoding : str, default "utf-8"
        The encoding of text, such as "cp1252".
    decimal : {".", ","}, optional
        The decimal mark, for frequencies such as 1,234 that could be read either way.
    columns : list of str, optional
        A name for each column of a file that has no header. A plain list of words, each followed
        by its frequency, needs none.

    Returns
    -------
    pandas.DataFrame
        The words come first. Every cell is text, but for the numeric column `frequency`. With
        `names`, those come first and the forms second, in the column that ``attrs["forms"]`` names.

    Raises
    ------
    InputError
        If the file cannot be read, a word is missing, or a frequency is no number of 0 or more.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("words.csv").write_text("Class;Word;Frequency\\nnoun;null;2,5\\n;007;1\\n")
    >>> read_words("words.csv")
       Word Class  frequency
    0  null  noun        2.5
    1   007              1.0
    >>> _ = Path("plain.txt").write_text("fox\\nowl\\n")
    >>> read_words("plain.txt", columns=["Word"])["Word"].tolist()
    ['fox', 'owl']
    """
    layout = _open(path, names or word, frequency, encoding, columns)
    if names is not None:
        return _named_frame(layout, str(path), names, word, frequency, decimal)
    if columns is None and word is None:
        if _starts_with_an_entry(layout):
            _refuse_missing_frequency(layout)
        if _is_frequency_list(layout):
            layout = TableLayout(layout.grid, NO_HEADER, ["Word", "Frequency"])
    words = _frame(layout, str(path), word, frequency, decimal)
    if words.shape[1] == 1:
        with_numbers = _words_with_numbers(words)
        if len(with_numbers) > len(words) / 2:
            warn(
                f"{path}: the rows seem to have a second column, as in {with_numbers[0][:60]!r}, "
                "but each is read as one word. If the numbers are frequencies, start the file "
                "with the names Word and Frequency, divided as the rows are.",
                *_doubt_about_first_line(layout, word),
            )
    if word is None and _might_be_two_columns(layout):
        names = words.columns[0].split()
        warn(
            f"{path}: {layout.sample[0][0][:60]!r} is read as one word.",
            Hint("If the space divides two columns, say so with {}.", columns=names),
        )
    return words


def read_word_list(path: FilePath, decimal: str | None = None) -> pd.DataFrame:
    """As `read_words`, for a typed list, whose first line is a header only if it says so.

    People type 1.200 for 1200 as readily as 1,200, so neither is guessed at.
    """
    layout = _open(path, word=None, frequency=None, encoding="utf-8", columns=None)
    first_line = layout.header
    if _might_be_two_columns(layout) and "word" in map(name_key, first_line[0].split()):
        raise InputError(
            f"{layout.place}: {first_line[0][:60]!r} could name one column or two. For one, write "
            "just Word. For two, divide them with commas."
        )
    has_frequency = _is_word_and_number(first_line)
    has_names = not {"word", "frequency"}.isdisjoint(map(name_key, first_line))
    if has_frequency or not has_names:
        _refuse_missing_frequency(layout)
        names = ["Word", "Frequency"] if has_frequency else ["Word"]
        if len(first_line) > len(names):
            raise InputError(
                f"{layout.place}: there are {len(first_line)} entries on this line. Put each word "
                "on a line of its own, with its frequency if you like. A header must call its "
                "columns Word and Frequency, and may name more after them."
            )
        layout = TableLayout(layout.grid, NO_HEADER, names)
    words = _frame(layout, str(path), word=None, frequency=None, decimal=decimal, is_typed=True)
    with_numbers = _words_with_numbers(words)
    if with_numbers:
        raise InputError(
            f"{path}: {with_numbers[0][:60]!r} would be one word. Give every word a frequency or "
            "none, each on a line of its own and divided in the same way."
        )
    return words


def _open(
    path: FilePath,
    word: str | None,
    frequency: str | None,
    encoding: str,
    columns: Iterable[str] | None,
) -> TableLayout:
    wanted = "a column" if word is None else f"the column {word!r}"
    return open_table(
        path,
        encoding,
        partial(_find_header, word, frequency),
        columns,
        f"Start it with a line that names {wanted} of words, such as Word, and any others.",
        Hint("If it has no header, list its columns, as in {}.", columns=["Word", "IPA"]),
    )


def _find_header(
    word: str | None, frequency: str | None, top: list[list[str]]
) -> FoundHeader | None:
    """No name is compulsory, and "word" is itself a word, so the table's shape counts too."""
    word_name = name_key("word" if word is None else word)
    expected = {word_name, name_key(frequency or "frequency")}
    names_in_row = {}
    for position, row in enumerate(top[: limits.LINES_TO_HEADER]):
        if extent(row):
            names_in_row[position] = expected.intersection(map(name_key, row))

    for position, names in names_in_row.items():
        if len(names) == 2:
            return FoundHeader(position, known_names=2)

    # A row with one of the names is the header if only a title is above it. A title is narrower
    # than the header, or is a single row with an empty row under it.
    widest = 0
    for rows_above, (position, names) in enumerate(names_in_row.items()):
        width = extent(top[position])
        follows_title = width > widest or (rows_above == 1 and not extent(top[position - 1]))
        has_name = bool(names) if word is None else word_name in names
        if has_name and follows_title:
            return FoundHeader(position, known_names=1)
        widest = max(widest, width)
    return header_by_shape(top) if word is None else None


def _is_frequency_list(layout: TableLayout) -> bool:
    """Whether the file starts with a word and a number, where a header would be."""
    # "Word 2019" is a header with a year in it.
    is_header = layout.has_title or name_key(layout.header[0]) == "word"
    return not is_header and _is_word_and_number(layout.header)


def _starts_with_an_entry(layout: TableLayout) -> bool:
    """Whether a word and a number stand where a header would be, divided or not."""
    header = layout.header
    if len(header) == 1:
        return ends_in_a_number(header[0])
    return name_key(header[0]) != "word" and _is_word_and_number(header)


def _refuse_missing_frequency(layout: TableLayout) -> None:
    """Name a line that has no number, in a list without a header where at least half have one.

    Such a gap spoils the choice of a dialect, so the lines are judged however they were divided.
    """
    grid = layout.grid
    rows = {line: row for line, row in enumerate(grid.top, 1) if extent(row)}
    bare_words = {}
    for line, row in rows.items():
        text = " ".join(row).strip()
        _, *later_pieces = re.split(DIVIDER, text)
        is_undivided = extent(row) == 1 or grid.delimiter == " "
        if is_undivided and not any(map(readings, later_pieces)):
            bare_words[line] = text
    if 0 < len(bare_words) <= len(rows) / 2:
        line = min(bare_words)
        raise no_frequency(f"{grid.place} {line}", bare_words[line])


def _doubt_about_first_line(layout: TableLayout, word: str | None) -> list[str]:
    """A sentence on the line over words with numbers, if that may be a word without its own."""
    name = layout.header[0]
    if word is not None or layout.given_names or name_key(name) == "word" or ends_in_a_number(name):
        return []
    return [f"If {name[:60]!r} on line {layout.start + 1} is a word, it has no frequency."]


def _is_word_and_number(row: list[str]) -> bool:
    is_number = [bool(readings(cell.removesuffix(FRACTION))) for cell in row]
    return is_number == [False, True] and bool(row[0])


def _might_be_two_columns(layout: TableLayout) -> bool:
    """Whether text is read as one column, although its header and every row have two words."""
    is_bare_text = layout.grid.delimiter is not None and not layout.is_quoted
    if not is_bare_text or layout.given_names or not layout.sample:
        return False
    rows = [layout.header, *layout.sample]
    return all(len(row) == 1 and len(row[0].split()) == 2 for row in rows)


def _words_with_numbers(words: pd.DataFrame) -> list[str]:
    """The words, such as "fox 90", that seem to have a frequency joined to them."""
    return [word for word in words.iloc[:, 0] if ends_in_a_number(word)]


def _frame(
    layout: TableLayout,
    source: str,
    word: str | None,
    frequency: str | None,
    decimal: str | None,
    *,
    is_typed: bool = False,
    name_column: int | None = None,
) -> pd.DataFrame:
    """The table with its words first. `word` and `frequency` are the user's names for columns."""
    header = [name.strip() for name in layout.header]
    count_column = frequency_column(header, frequency, source)
    word_column = _word_column(header, word, source)
    if word_column is not None and word_column == count_column:
        raise InputError(
            f"{source}: {header[word_column]!r} holds the frequencies.", Hint("Change {}.", "word=")
        )

    least_cells = max(word_column or 0, name_column or 0, count_column or 0) + 1
    rows = next(rows_in_pieces(layout, least_cells), None)
    if rows is None or not len(rows.order):
        raise InputError(f"{source} has no words under its header. Add at least one.")
    if word_column is None:
        word_column = _guess_word_column(rows, count_column, source, layout.given_names is not None)

    frame: dict[str, list[str] | np.ndarray] = {}
    label_columns = [word_column] if name_column is None else [name_column, word_column]
    for column in label_columns:
        frame[header[column] or "word"] = _words(rows, column)
    if count_column is None and frequency is None:
        rows.point_out_numbers(label_columns, source, "frequency")
    for column, name in enumerate(header):
        if column in label_columns or rows.is_filler(column):
            continue
        values: list[str] | np.ndarray
        if column == count_column:
            name = "frequency"
            marks = partial(_typed_marks, rows.numerals(column)) if is_typed else None
            values = rows.frequencies(column, decimal, marks)
            rows.refuse_total(label_columns, values)
        else:
            name = _feature_name(name, column)
            values = rows.text(column)
            rows.warn_of_twins(column)
        if name in frame:
            raise InputError(f"{source} has two columns called {name!r}. Rename one.")
        frame[name] = values
    return pd.DataFrame(frame).take(rows.order).reset_index(drop=True)


def _named_frame(
    layout: TableLayout,
    source: str,
    names: str,
    word: str | None,
    frequency: str | None,
    decimal: str | None,
) -> pd.DataFrame:
    """The table with its names first and its forms second."""
    header = [name.strip() for name in layout.header]
    name_column = require_column(header, names, source)
    form_column = _word_column(header, word, source)
    if form_column in (None, name_column):
        raise InputError(
            f"{source}: {header[name_column]!r} holds the names, so the forms need another column.",
            Hint("Say which with {}.", "word="),
        )
    if name_column == frequency_column(header, frequency, source):
        raise InputError(
            f"{source}: {header[name_column]!r} holds the frequencies.",
            Hint("Change {}.", "names="),
        )
    words = _frame(layout, source, word, frequency, decimal, name_column=name_column)
    words.attrs[FORM_COLUMN] = words.columns[1]
    return words


def _word_column(header: list[str], word: str | None, source: str) -> int | None:
    """The column that the user names, or else the one called Word, if there is one."""
    if word is None:
        return find_column(header, "word", source)
    return require_column(header, word, source)


def _words(rows: ParsedRows, column: int) -> list[str]:
    words = rows.labels(column)
    for row, word in enumerate(words):
        if not word.strip():
            raise InputError(f"{rows.where(row)}: the word is missing. Add it or remove the row.")
    return words


def _feature_name(name: str, column: int) -> str:
    """The name in the result of a column that has neither the words nor their frequencies."""
    if name == "frequency":
        return "other frequency"
    return name or f"column {column + 1}"


def _typed_marks(cells: list[str]) -> set[str]:
    """The decimal marks that a typed column may have: either, unless a cell shows which."""
    return shown_marks(map(readings, cells)) or {".", ","}


def _guess_word_column(
    rows: ParsedRows, count_column: int | None, source: str, user_gave_names: bool
) -> int:
    """Without a column Word, take the first that is not frequencies, row numbers or empty."""
    if not user_gave_names and any(_NO_NAME.fullmatch(name.strip()) for name in rows.header):
        raise InputError(
            f"{source} has no header: it begins with {' '.join(rows.header)[:60]!r}. Start it "
            "with a line that names the columns, such as Word and Frequency.",
            Hint("Or list them with {}.", "columns="),
        )
    for column, cells in enumerate(rows.columns):
        if column == count_column or not any(cells) or is_row_numbers(rows.header[column], cells):
            continue
        if not user_gave_names:
            _warn_of_guess(rows, column, count_column, source)
        return column
    raise InputError(
        f"{source} has no column of words. Call one Word.", Hint("Or name it with {}.", "word=")
    )


def _warn_of_guess(
    rows: ParsedRows, word_column: int, count_column: int | None, source: str
) -> None:
    """Warn if the header could be a row of words, or if another column could hold the words."""
    name = rows.header[word_column]
    later_columns = range(word_column + 1, len(rows.columns))
    if count_column is None:
        warn(
            f"{source} has no column Word, so {name!r} is taken for the name of the words' column.",
            Hint("If it is that, confirm it with {}.", "word="),
            Hint("If it is a word, list the file's columns with {}.", "columns="),
        )
    elif any(any(rows.columns[column]) for column in later_columns if column != count_column):
        warn(
            f"{source} has no column Word, so the words are taken from {name!r}.",
            Hint("Confirm that, or name another column, with {}.", "word="),
        )
