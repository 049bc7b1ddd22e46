"""One trial or probe of the notation, such as AB+, B[5]>_[2]>A+ or (pitch=550)>(food).

    trial    = step, each after ">", [">" outcomes]
    step     = (any number of cues | "_" [moments]) ["+" [size | outcomes] | "-"]
    cue      = (letter | "(" name ["=" value [".." value ["by" size]]] ")") [moments]
    moments  = "[" [onset ":"] end "]"
    outcomes = letters and "(" name ["=" size] ")"

What follows the last ">" names outcomes, unless it has a sign, a gap or moments. So B>A is the cue
B with the outcome A, and B>A+ is a serial compound. A probe has no outcomes, and needs no sign.
"""

import math
import re
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import NamedTuple

from discrim_learn._support.hints import Hint
from discrim_learn.designs.scanner import NUMBER, Scanner
from discrim_learn.designs.written import US, Place, WrittenTrial
from discrim_learn.events.dimensions import Point
from discrim_learn.events.timing import MOST_MOMENTS, Arrival, Span, plain_timing

MOST_VALUES = 201  # A range of values makes at most this many probes.
USUAL_STEPS = 20  # A range without "by" is divided into this many.

_LETTER = r"[^\W\d_]'*(?:\^[0-9]+)?"  # As in PALMS, A, A' and A^2 are three cues.
_SIGN = "[-−–+]"
_ANOTHER_STEP = rf"(?:(?:{_LETTER}|\([^()]*\))[^\S\n]*)*[-−–+>\[_]"
# The letters of a word, or of CS or US, were surely meant as one name.
_WORD = "[A-Z]?[a-z]{3,}"
_ABBREVIATION = r"[CU]S(?![^\W\d])"
_TOO_LONG = f"A trial may last {MOST_MOMENTS:,} moments. Let a moment stand for a longer time."


class _Cue(NamedTuple):
    """A cue where it is written. Its moments count from the start of its step."""

    name: str
    place: Place
    values: list[float]  # On a dimension it has one value, or in a probe a range of them.
    moments: range | None  # None means the whole step.


@dataclass
class _Step:
    """What stands between two >."""

    cues: list[_Cue] = field(default_factory=list)
    gap: int = 0  # A step that is written as _ lasts this long.
    sign: str = ""
    outcomes: dict[str, float] = field(default_factory=dict)

    @property
    def moments(self) -> int:
        ends = [cue.moments.stop for cue in self.cues if cue.moments]
        return max(1, self.gap, *ends)


class TrialParser(Scanner):
    """A parser by recursive descent, with a method for each line of the grammar."""

    def trials(self, count: int, start: Place, *, is_probe: bool) -> list[WrittenTrial]:
        """The trial or the probe that comes next. A range of values makes a probe of each."""
        first = self.place().index
        steps: list[_Step] = []
        while True:
            step = self.step(is_first=not steps)
            steps.append(step)
            end_of_cues = Place(self.text, self.index)
            self.sign(step, is_first=len(steps) == 1)
            is_plain = len(steps) == 1 and not step.sign
            if not (self.take(">") if is_plain else self.take_on_line(">")):
                break
            if not (is_probe or self.peek(_ANOTHER_STEP)):
                if step.sign:
                    self.place().refuse(
                        "Outcomes follow a > alone, as in A>(food). If this is another cue, end "
                        "the trial with + or -."
                    )
                step.sign = ">"
                step.outcomes = self.outcomes()
                break
            if not (step.cues or step.gap or step.sign):
                end_of_cues.refuse("A trial starts with a cue, or with _ for an empty moment.")

        signs = [each.sign for each in steps if each.sign]
        if not (step.sign or step.cues or step.gap):
            self.unexpected("a trial, such as 20 AB+")
        if not (step.sign or self.at_end_of_item()):
            self.unexpected("+, - or >(outcome)")
        # The spelling keeps white space only inside brackets.
        spelling = re.sub(r"(\([^)]*\))|\s", r"\1", self.text[first : end_of_cues.index])
        trial = WrittenTrial(count, {}, {}, "".join(signs[-1:]), spelling, start, end_of_cues)
        choices = range(_count_of_values(steps, is_probe))
        return [_with_steps(trial, steps, choice) for choice in choices]

    def step(self, *, is_first: bool) -> _Step:
        if self.take("_"):
            moments = self.moments()
            return _Step(gap=moments.stop if moments else 1)
        cues: list[_Cue] = []
        while not (cues and self.on_new_line()):
            start = self.place()
            name = self.letter(is_first=not cues)
            values = []
            if not name and self.take(r"\("):
                name = self.name()
                values = self.values() if self.take("=") else []
                self.close_name()
            if not name:
                break
            if any((name, values) == (cue.name, cue.values) for cue in cues):
                start.refuse(f"{name} is in this trial twice. Write it once.")
            cues.append(_Cue(name, start, values, self.moments()))
        if not (cues or is_first):
            self.unexpected("a cue, or _ for an empty moment")
        return _Step(cues)

    def moments(self) -> range | None:
        """The moments in square brackets, if any follow."""
        start = self.place()
        if not self.take_on_line(r"\["):
            return None
        written = self.take(r"(?:([0-9]+)\s*:\s*)?([0-9]+)\s*\]")
        if not written or float(written[1] or 0) >= float(written[2]):
            start.refuse(
                "Expected a whole number of moments, as in A[5], or an onset and a later end, "
                "as in A[2:5]."
            )
        if float(written[2]) > MOST_MOMENTS:
            start.refuse(_TOO_LONG)
        return range(int(float(written[1] or 0)), int(float(written[2])))

    def sign(self, step: _Step, *, is_first: bool) -> None:
        """Give the step its + or -, and the outcomes that go with a +."""
        plus = Place(self.text, self.index)
        sign = self.take(_SIGN) if is_first else self.take_on_line(_SIGN)
        step.sign = sign[0] if sign else ""
        if step.sign != "+":
            return
        if self.peek(r"\+"):
            plus.refuse(
                "Write one +. For twice the outcome write +2, and for another β start the "
                "phase with beta=0.2 /.",
                Hint("In PALMS's .rw files, which {} opens, ++ doubles β.", "dl.read_design"),
            )
        # What stands after a space is more likely a trial that lacks its slash.
        is_after_space = self.place().index > self.index
        if self.peek(r"\(") and not is_after_space:
            step.outcomes = self.outcomes()
        else:
            step.outcomes = {US: self.size() if self.peek(NUMBER) and not is_after_space else 1.0}

    def outcomes(self) -> dict[str, float]:
        """Named outcomes, with their sizes."""
        sizes: dict[str, float] = {}
        while not (sizes and self.on_new_line()):
            start = self.place()
            name = self.letter(is_first=not sizes)
            size = 1.0
            if not name and self.take(r"\("):
                name = self.name()
                size = self.size() if self.take("=") else 1.0
                self.close_name()
            if not name:
                break
            if name in sizes:
                start.refuse(f"{name} is in this trial twice. Write it once.")
            sizes[name] = size
        if not sizes:
            self.unexpected("an outcome, as in A>(food)")
        return sizes

    def letter(self, *, is_first: bool) -> str:
        """The letter that comes next, or "" if none does."""
        word = self.peek(_WORD) or (is_first and self.peek(_ABBREVIATION))
        if word:
            self.place().refuse(f"Each letter stands alone. For one name, write ({word[0]}).")
        letter = self.take(_LETTER)
        return letter[0] if letter else ""

    def name(self) -> str:
        name = self.take(r"[^()=|/\n]+")
        if not name:
            self.unexpected("a name, as in (tone)")
        if "_" in name[0]:
            underscore = Place(self.text, name.start() + name[0].index("_"))
            underscore.refuse("A name cannot contain _. Use a space.")
        return name[0].strip()

    def close_name(self) -> None:
        if not self.take(r"\)"):
            self.unexpected("a ) to close the name")

    def size(self) -> float:
        return self.positive("Expected a size above 0, such as 0.5. For no outcome, write A-.")

    def values(self) -> list[float]:
        """A value on a dimension, or each value of a range. Decimals keep 0.1 + 0.2 at 0.3."""
        start = self.place()
        low = self.value()
        if not self.take(r"\.\."):
            return [float(low)]
        high = self.value()
        stride = self.value() if self.take("by") else (high - low) / USUAL_STEPS
        if high <= low or stride <= 0:
            start.refuse("A range goes up in steps above 0, as in (pitch=500..600 by 10).")
        if high - low >= MOST_VALUES * stride:
            start.refuse(f"A range may have {MOST_VALUES} values. Take larger steps.")
        count = math.floor((high - low) / stride) + 1
        return [float(low + index * stride) for index in range(count)]

    def value(self) -> Decimal:
        sign = self.take(f"{_SIGN}(?={NUMBER})")
        size = self.number("Expected a value on the dimension, as in (pitch=550) or (tilt=-7.5).")
        return -size if sign and sign[0] != "+" else size


def _count_of_values(steps: list[_Step], is_probe: bool) -> int:
    """How many values the range among these steps has, or 1 if there is none."""
    ranges = [cue for step in steps for cue in step.cues if len(cue.values) > 1]
    if ranges and not is_probe:
        ranges[0].place.refuse("Only a probe has a range. Write a type of trial for each value.")
    if len(ranges) > 1:
        ranges[1].place.refuse("A probe may have one range. Give this dimension a single value.")
    return len(ranges[0].values) if ranges else 1


def _with_steps(trial: WrittenTrial, steps: list[_Step], choice: int) -> WrittenTrial:
    """The trial with its steps laid end to end, and any range at its value of index `choice`."""
    cues: dict[str, Place] = {}
    points = []
    outcomes: dict[str, float] = {}
    spans = []
    arrivals = []
    elapsed = 0
    for step in steps:
        length = step.moments
        for cue in step.cues:
            name = cue.name
            if cue.values:
                points.append(Point(name, cue.values[choice if len(cue.values) > 1 else 0]))
                name = str(points[-1])
            cues.setdefault(name, cue.place)
            moments = cue.moments or range(length)
            spans.append(Span(name, elapsed + moments.start, len(moments)))
        elapsed += length
        if elapsed > MOST_MOMENTS:
            trial.start.refuse(_TOO_LONG)
        for outcome in step.outcomes:
            if outcome in outcomes:
                trial.start.refuse(f"The outcome {outcome} comes twice in this trial. Keep one.")
            arrivals.append(Arrival(outcome, elapsed - 1))
        outcomes |= step.outcomes

    spelling = trial.spelling
    if not outcomes:  # A probe's name has each of its values in one spelling.
        in_turn = iter(points)
        spelling = re.sub(r"\([^()]*=[^()]*\)", lambda _: f"({next(in_turn)})", spelling)
    return replace(
        trial,
        cues=cues,
        outcomes=outcomes,
        spelling=spelling,
        timing=plain_timing(elapsed, spans, arrivals),
        points=tuple(dict.fromkeys(points)),
    )
