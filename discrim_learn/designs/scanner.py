"""A cursor in the text of a design, on which its parsers are built."""

import re
from decimal import Decimal
from typing import NoReturn

from discrim_learn.designs.written import Place
from discrim_learn.events.numbers import thousands_mark

NUMBER = r"(?:[0-9]+,[0-9]+|[0-9]*\.?[0-9]+)"
TOO_LARGE = 1e100
_VISIBLE = re.compile(r"\S")


class Scanner:
    """Reads patterns in turn. White space may stand before anything that it reads."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.index = 0  # Everything before this index has been read.

    def place(self) -> Place:
        """Where the next thing starts, after any white space."""
        visible = _VISIBLE.search(self.text, self.index)
        return Place(self.text, visible.start() if visible else len(self.text))

    def peek(self, pattern: str) -> re.Match[str] | None:
        """The match, if the pattern comes next. Nothing is read."""
        return re.compile(pattern).match(self.text, self.place().index)

    def take(self, pattern: str) -> re.Match[str] | None:
        """The match, if the pattern comes next. It is then read."""
        match = self.peek(pattern)
        if match:
            self.index = match.end()
        return match

    def take_on_line(self, pattern: str) -> re.Match[str] | None:
        """As `take`, but not from the next line, which may start with a group's name."""
        return None if self.on_new_line() else self.take(pattern)

    def on_new_line(self) -> bool:
        return "\n" in self.text[self.index : self.place().index]

    def at_end_of_item(self) -> bool:
        return self.on_new_line() or bool(self.peek(r"[/|;]|\Z"))

    def unexpected(self, expected: str) -> NoReturn:
        character = self.peek(".")
        found = repr(character[0]) if character else "the end"
        self.place().refuse(f"Expected {expected}, not {found}.")

    def number(self, problem: str) -> Decimal:
        """A number with a decimal point or comma. Anything else is refused with `problem`."""
        start = self.place()
        written = self.take(NUMBER)
        if not written or self.peek(",[0-9]"):
            start.refuse(problem)
        with_point = written[0].replace(",", ".")
        if thousands_mark(written[0]) == ",":
            whole = written[0].replace(",", "")
            start.refuse(f"{written[0]} could be {with_point} or {whole}. Write one of those.")
        if float(with_point) >= TOO_LARGE:
            start.refuse(problem)
        return Decimal(with_point)

    def positive(self, problem: str) -> float:
        """A number above 0. Anything else is refused with `problem`."""
        start = self.place()
        number = float(self.number(problem))
        if number == 0:
            start.refuse(problem)
        return number
