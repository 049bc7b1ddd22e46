"""The text of the controls, checked and read as numbers, rules and a schedule."""

import math
import re
from collections.abc import Mapping
from types import EllipsisType

import discrim_learn as dl
from discrim_learn.errors import InputError, warn
from discrim_learn.events.labels import listed
from discrim_learn.events.numbers import TYPED_NUMBER, thousands_mark, typed_value
from discrim_learn.events.schedules import Schedule
from discrim_learn.lab import limits
from discrim_learn.lab.controls import CONTROLS, Slot, State, label, parameter_control
from discrim_learn.lab.examples import examples, start
from discrim_learn.rules import RULES
from discrim_learn.rules.base import settings_of

ByLabel = dict[str | EllipsisType, float]  # The key ... stands for all other labels.

# One label with its number. Both may hold commas, as in A=0,9, B=0,3.
_PAIR = re.compile(rf"(?P<name>[^=]+)=\s*(?P<number>{TYPED_NUMBER.pattern})(?:\s*[,;]\s*|\s+|$)")


class Form:
    """A state from the page. Whatever it leaves out is as its example starts."""

    def __init__(self, state: object) -> None:
        if not (
            isinstance(state, dict)
            and all(isinstance(text, str) for text in state.values())
            and state.get("example") in examples()
        ):
            raise InputError("This is not a state of the lab. Choose an example.")
        self.state: State = start(state["example"]) | state
        self.kind = examples()[state["example"]].kind

    def __getitem__(self, name: str) -> str:
        """A control's text, which for a menu or a tick must be one of its choices."""
        control = CONTROLS[name]
        text = self.state[name]
        limits.require(len(text), limits.CHARACTERS, f"characters in {label(name)}")
        choices = ("yes", "no") if control.kind == "tick" else control.options
        if choices and text not in choices:
            raise InputError(f"{label(name)} has no choice {text[:40]!r}. Choose again.")
        return text

    def is_edited(self, name: str) -> bool:
        """Whether a control differs from how the example starts."""
        return self.state[name] != start(self.state["example"])[name]

    @property
    def subject(self) -> str:
        """The example's title, unless the user has chosen what is learned."""
        example = examples()[self.state["example"]]
        if not example.about:
            return ""
        return f"{example.title}, edited" if self.is_edited("design") else example.title

    def whole(self, name: str, least: int = 1, most: int = limits.TRIALS) -> int:
        """A control's whole number."""
        return read_whole(self[name], label(name), least, most)

    @property
    def seed(self) -> int:
        """The seed. There always is one, so that a link and the script give the same numbers."""
        return self.whole("seed", 0, 2**31 - 1)

    @property
    def shows_band(self) -> bool:
        """Whether the curves have the expected band."""
        return self["band"] == "yes"

    def schedule(self) -> Schedule:
        """The order of trials."""
        if self["order"] == "sampled":
            return dl.Sampled(self.whole("trials"), self.seed)
        if self["order"] == "shuffled":
            return dl.Shuffled(self.whole("epochs"), self.seed)
        return dl.InOrder(self.whole("epochs"))

    def outcomes(self, known: list[str]) -> list[str]:
        """The outcomes chosen. A line is one outcome or, failing that, a list with commas."""
        chosen = []
        for line in self["outcomes"].splitlines():
            if not line.strip():
                continue
            if line in known:
                chosen.append(line)
            elif line.strip() in known:
                chosen.append(line.strip())
            else:
                chosen += [name.strip() for name in line.split(",") if name.strip()]
        unknown = [name for name in chosen if name not in known]
        if unknown:
            warn(
                f"{label('outcomes')} names {listed(unknown)}, but the outcomes are "
                f"{listed(known)}. Correct it, or empty it."
            )
        return list(dict.fromkeys(chosen))

    def slots(self) -> list[Slot]:
        """The menus that have chosen a rule."""
        has_rival = self.kind != "lesson" and self["rival"]
        return ["rule", "rival"] if has_rival else ["rule"]

    def rule(self, slot: Slot, events: dl.Events | dl.Design) -> dl.Rule:
        """The rule that a menu has chosen, with the values of its controls."""
        short_name = self[slot]
        values: dict[str, float | ByLabel | None] = {}
        for name, parameter in RULES[short_name].parameters.items():
            control = parameter_control(slot, short_name, name)
            if parameter.follows and not self[control].strip():
                values[name] = None
                for_others = values[parameter.follows]
            else:
                values[name] = read_real(self[control], label(control))
                for_others = values[name]
            if parameter.by and self[f"{control}.by"].strip():
                assert for_others is not None
                known = events.cues if parameter.by == "cue" else events.outcomes
                values[name] = self._by_label(control, known, for_others)
        settings: dict[str, str | float] = {}
        for name, setting in settings_of(RULES[short_name]).items():
            control = parameter_control(slot, short_name, name)
            if setting.choices:
                settings[name] = self[control]
            elif isinstance(setting.default, int):
                settings[name] = self.whole(control)
            else:
                settings[name] = read_real(self[control], label(control))
        return RULES[short_name](**values, **settings)

    def _by_label(self, control: str, known: list[str], for_others: float | ByLabel) -> ByLabel:
        """A parameter's values by label, with `for_others` where its text names none."""
        by_label = f"{control}.by"
        named = read_by_label(self[by_label], label(by_label), known)
        others = [name for name in known if name not in named]
        if not others:
            warn(f"{label(by_label)} sets them all, so {label(control)} has no effect.")
            return named
        if self.is_edited(control) or self.is_edited(by_label):
            warn(
                f"{label(by_label)} sets {listed([str(name) for name in named])}, "
                f"so {label(control)} is for {listed(others)} only."
            )
        if isinstance(for_others, Mapping):
            return for_others | named
        return {...: for_others, **named}


def read_real(text: str, what: str) -> float:
    """A finite number with either decimal mark. Messages call it `what`.

    >>> read_real("0,3", "α"), read_real(" −1e-3", "α")
    (0.3, -0.001)
    """
    text = text.strip()
    value = typed_value(text)
    if not math.isfinite(value):
        raise _refusal(what, "a number, such as 0.3 or 0,3", text)
    if thousands_mark(text):
        warn(f"{what}: {text} is read as {value:g}. For thousands, leave out the mark.")
    return value


def read_whole(text: str, what: str, least: int, most: int) -> int:
    """A whole number from `least` to `most`, which may have a mark between its thousands.

    >>> read_whole("2 000", "Trials", 1, 10**6), read_whole("1e4", "Trials", 1, 10**6)
    (2000, 10000)
    """
    text = text.strip()
    mark = thousands_mark(text)
    value = typed_value(text.replace(mark, "") if mark else text)
    if not (least <= value <= most and value.is_integer()):
        raise _refusal(what, f"a whole number from {least} to {most:,}", text)
    if mark in (".", ","):
        warn(f"{what}: {text} is read as {value:.0f}.")
    return int(value)


def read_by_label(text: str, what: str, known: list[str]) -> ByLabel:
    """A number for some of the `known` cues or outcomes.

    >>> read_by_label("A=0,9, B=.3", "α by cue", ["A", "B", "C"])
    {'A': 0.9, 'B': 0.3}
    """
    values: ByLabel = {}
    unread = text.strip()
    while unread:
        pair = _PAIR.match(unread)
        if not pair:
            raise _refusal(what, f"names with numbers, such as {known[0]}=0.9", unread)
        name = pair["name"].strip()
        if name not in known:  # A design writes a long name in brackets.
            name = name.removeprefix("(").removesuffix(")")
        if name not in known:
            raise InputError(f"{what} names {name!r}, which does not occur. Remove or correct it.")
        if name in values:
            raise InputError(f"{what} names {name!r} twice. Remove one.")
        values[name] = read_real(pair["number"], what)
        unread = unread[pair.end() :]
    return values


def _refusal(what: str, wanted: str, text: str) -> InputError:
    found = f", not {text[:40]!r}" if text else ", and is empty"
    return InputError(f"{what} needs {wanted}{found}.")
