"""The one grammar of a number written as text, for the cells of files and for the lab's controls.

A number may have a decimal point or a decimal comma, and marks between its thousands. So 1,234 has
two `readings`. In a file, the rest of the column settles which is meant; see `parse_numbers`.
A typed number has no column, so the caller says which it wants: `typed_value` or `thousands_mark`.

Flags and files of vectors are made for programs, and take only a decimal point. In a flag, a comma
divides a list. The notation of designs has a narrower grammar, in designs/scanner.py.
"""

import math
import re
from collections.abc import Callable, Collection, Iterable, Sequence

import numpy as np

from discrim_learn._support.hints import Hint
from discrim_learn.errors import InputError, one_of, warn

Where = Callable[[int], str]  # The place of a row, for a message: "events.csv, line 7".

MISSING = frozenset(["", "NA", "N/A", "#N/A", "NaN", "nan", "NULL"])

_CODE = re.compile(r"0\d+|\d{16,}|\d+E\d+")  # As a number, 007 or 12E3 would lose its spelling.
_ONE_DECIMAL = re.compile(r"\d+\.[1-9]")
_ENDS_IN_ZERO = re.compile(r"\d+\.[1-9]\d*0")
ROW_NUMBER = re.compile(r"\d+(?:\.\d+)*")  # R calls the copies of row 7 7.1, 7.2 and 7.1.1.

_SPACERS = " '’\xa0\u202f"  # In a file, these mark thousands beside either decimal mark.


def _in_thousands(marks: str) -> str:
    """The pattern of a whole number that has one of `marks` before each three digits."""
    return rf"[1-9]\d{{0,2}}(?:[{marks}]\d{{3}})+"


def _grammar(*, decimal: str, thousands: str = "", exponent_signs: str = "-+") -> re.Pattern[str]:
    """The pattern of a number that may have these marks."""
    whole = r"\d+"
    if thousands:
        whole = rf"(?:{_in_thousands(thousands)}(?![eE])|{whole})"
    digits = rf"{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+"
    return re.compile(rf"[-−+]?(?:{digits})(?:[eE][{exponent_signs}]?\d+)?")


_CELL_BY_DECIMAL_MARK = {
    ".": _grammar(decimal=".", thousands="," + _SPACERS),
    ",": _grammar(decimal=",", thousands="." + _SPACERS),
}
_THOUSANDS_BY_DECIMAL_MARK = {
    ".": re.compile(f"[,{_SPACERS}]"),
    ",": re.compile(f"[.{_SPACERS}]"),
}
TYPED_NUMBER = _grammar(decimal=".,", exponent_signs="-−+")
_TYPED_THOUSANDS = re.compile(_in_thousands(r".,'\s"))


def _value(number: str) -> float:
    """The value of a number that has no marks between its thousands."""
    return float(number.replace(",", ".").replace("−", "-"))


def typed_value(text: str) -> float:
    """The value of a number whose point or comma is its decimal mark, or NaN for any other text.

    >>> typed_value("1,234"), typed_value("−.5e−1"), typed_value("1 234")
    (1.234, -0.05, nan)
    """
    return _value(text) if TYPED_NUMBER.fullmatch(text) else math.nan


def thousands_mark(text: str) -> str | None:
    """The one mark between the thousands, if the text can be read as such a whole number.

    >>> thousands_mark("1,234"), thousands_mark("2 000 000"), thousands_mark("1,234.567")
    (',', ' ', None)
    """
    if not _TYPED_THOUSANDS.fullmatch(text):
        return None
    marks = set(re.findall(r"\D", text))
    return marks.pop() if len(marks) == 1 else None


def readings(cell: str) -> dict[str, float]:
    """The cell's value under each decimal mark that makes sense of it.

    >>> readings("1,234"), readings("-2,5"), readings("many")
    ({'.': 1234.0, ',': 1.234}, {',': -2.5}, {})
    """
    text = cell.strip().replace("\N{FULLWIDTH FULL STOP}", ".")
    text = text.replace("\N{ARABIC DECIMAL SEPARATOR}", ".")
    values = {}
    for mark, pattern in _CELL_BY_DECIMAL_MARK.items():
        if pattern.fullmatch(text):
            value = _value(_THOUSANDS_BY_DECIMAL_MARK[mark].sub("", text))
            if math.isfinite(value):
                values[mark] = value
    return values


def are_numbers(cells: Iterable[str], least: float = -math.inf) -> bool:
    """Whether there is a number, and every cell is missing or a number of at least `least`."""
    found = False
    for cell in cells:
        if cell.strip() not in MISSING:
            values = readings(cell).values()
            if not values or min(values) < least:
                return False
            found = True
    return found


def are_codes(cells: set[str]) -> bool:
    """Whether a column that looks like numbers is one of codes, whose spelling matters.

    A program pads all its numbers with zeros or none, so 1.10 beside 1.9 is a code.
    """
    if any(map(_CODE.fullmatch, cells)):
        return True
    if any(map(_ENDS_IN_ZERO.fullmatch, cells)) and any(map(_ONE_DECIMAL.fullmatch, cells)):
        return True
    return any(cell + "0" in cells for cell in cells if "." in cell or "," in cell)


def are_row_numbers(cells: Collection[str]) -> bool:
    """Whether the cells are whole numbers, or those with R's names for their copies.

    >>> are_row_numbers(["2", "1", "2.1"]), are_row_numbers(["2", "1", "2.5"])
    (True, False)
    """
    if all(map(str.isdigit, cells)):
        return True
    if not all(map(ROW_NUMBER.fullmatch, cells)):
        return False
    return not set(cells).isdisjoint(f"{cell}.1" for cell in cells)


def shown_marks(cells: Iterable[dict[str, float]]) -> set[str]:
    """The decimal marks of those cells, given by their `readings`, that allow only one."""
    return {mark for values in cells if len(values) == 1 for mark in values}


def parse_numbers(
    cells: Sequence[str],
    where: Where,
    what: str,
    *,
    decimal: str | None = None,
    plain: bool = False,
    marks_of_column: Callable[[], set[str]] | None = None,
) -> np.ndarray:
    """The cells' values, with NaN for those that are no number.

    `decimal`, or else the other cells, settles 1,234 and 1.234. Failing that, the first is refused
    and the second has a decimal point, with a warning unless the source writes `plain` numbers.
    Where the cells are only a part of their column, `marks_of_column` speaks for all of it.

    >>> parse_numbers(["3", "-2,5", "1,234", "1.000,5"], str, "the time").tolist()
    [3.0, -2.5, 1.234, 1000.5]
    """
    if decimal is not None:
        one_of(decimal, "decimal", ".", ",")
    read = {cell: readings(cell) for cell in dict.fromkeys(cells)}
    values = {cell: next(iter(each.values()), math.nan) for cell, each in read.items()}
    unclear = [cell for cell, each in read.items() if len(set(each.values())) > 1]
    if unclear:
        if decimal is not None:
            marks = {decimal}
        elif marks_of_column is not None:
            marks = marks_of_column()
        else:
            marks = shown_marks(read.values())
        if len(marks) == 1:
            (mark,) = marks
        else:
            mark = "."
            _refuse_unclear(unclear, cells, where, what, has_both_marks=bool(marks))
            if not plain:
                _warn_of_point(unclear[0], where(cells.index(unclear[0])))
        values |= {cell: read[cell][mark] for cell in unclear}
    return np.fromiter(map(values.__getitem__, cells), np.float64, len(cells))


def _refuse_unclear(
    unclear: list[str], cells: Sequence[str], where: Where, what: str, *, has_both_marks: bool
) -> None:
    """Refuse a cell such as 1,234, and also 1.234 if its column has both decimal marks."""
    for cell in unclear:
        if has_both_marks or "." not in cell:
            low, high = sorted(readings(cell).values())
            raise InputError(
                f"{where(cells.index(cell))}: {what} {cell!r} could be {low:g} or {high:g}. "
                "Write it without a mark for thousands.",
                Hint("Or name the decimal mark: {}", decimal=","),
                Hint("or {}.", decimal="."),
            )


def _warn_of_point(cell: str, place: str) -> None:
    warn(
        f"{place}: the point in {cell!r} is read as a decimal point.",
        Hint("Confirm that with {},", decimal="."),
        Hint("or pass {} if it marks thousands.", decimal=","),
    )


def parse_frequencies(
    cells: Sequence[str],
    where: Where,
    *,
    decimal: str | None = None,
    plain: bool = False,
    marks_of_column: Callable[[], set[str]] | None = None,
) -> np.ndarray:
    """As `parse_numbers`, where every cell must be a number of 0 or more."""
    values = parse_numbers(
        cells, where, "the frequency", decimal=decimal, plain=plain, marks_of_column=marks_of_column
    )
    bad_rows = np.flatnonzero(~(values >= 0))
    if len(bad_rows):
        row = int(bad_rows[0])
        found = f"is {cells[row][:60]!r}" if cells[row].strip() else "is missing"
        raise InputError(f"{where(row)}: the frequency {found}. Give a finite number of 0 or more.")
    return values
