"""`design`: an experiment from our notation, such as "Blocked: 20 A+ | !20 AB+ / 10 C- | #B".

    design  = group, each on a line or after ";"
    group   = [name ":"] phase, each after "|"
    phase   = ["[" name "]"] ["!"] item, each after "/"
    item    = "rand" | "beta=" rate | "lambda=" size | width | [count] ["#"] trial
    width   = "width" ["(" dimension ")"] "=" size

The parser has a method for each of these lines, and trial_notation.py has the grammar of a trial.
A phase or a probe is named by its notation, and `as_run` and `points_of_probe` read such names.
"""

import math
import re
import unicodedata
from collections.abc import Mapping

from discrim_learn.designs.assembly import assemble
from discrim_learn.designs.scanner import NUMBER
from discrim_learn.designs.trial_notation import TrialParser
from discrim_learn.designs.written import NO_GROUP, Place, WrittenPhase, WrittenWidth, trial_count
from discrim_learn.errors import InputError
from discrim_learn.events.design import Design
from discrim_learn.events.dimensions import Point
from discrim_learn.events.labels import as_labels
from discrim_learn.events.timing import Timing

_GROUP_HEADING = r"([^:;|/()\[\]\n]+):"


def design(
    text: str | Mapping[str, str],
    *,
    context: str | None = None,
    configural: bool = False,
    seed: int | None = None,
) -> Design:
    """A conditioning experiment from its notation.

    `|` splits phases, and `/` the types of trial that a phase interleaves. A trial is a count,
    cues (letters or `(names)`), and `+` for the outcome US, `-` for none or `>(names)` for others.
    `!` shuffles a phase, and `#AB` is a probe. `B>A+` is B and then A, `A[5]` lasts five moments,
    and `_` is a gap. `(pitch=550)` is a stimulus on a dimension, along which it generalises as far
    as `width=20` says. docs/designs.md has the rest.

    Parameters
    ----------
    text : str or mapping of str
        The notation, or a mapping of the names of groups to theirs.
    context : str, optional
        A cue that is added to every trial and probe.
    configural : bool
        Whether each trained compound gets a cue of its own.
    seed : int, optional
        Fixes the order of the phases that are marked with `!`.

    Returns
    -------
    Design

    Raises
    ------
    InputError
        For a mistake in the notation, which the message points at; more than 10,000,000 trials;
        or a trial of more than 1,000 moments.

    Examples
    --------
    >>> design("20 A+ | !20 AB+ / 10 C- | #B")
    Design: cues 'A', 'B', 'C'; outcomes 'US'; probes 'B'
      phase 1: 20 × A → US
      phase 2, shuffled: 20 × A B → US; 10 × C → nothing
    """
    groups = _parse(text) if isinstance(text, str) else _parse_each_group(text)
    return assemble(groups, context, configural, seed)


def _parse_each_group(texts: object) -> dict[str, list[WrittenPhase]]:
    """The phases of each group, from a mapping of the groups' names to their notation."""
    if (
        not isinstance(texts, Mapping)
        or not texts
        or not all(isinstance(text, str) for text in texts.values())
    ):
        raise InputError('A design is text, "20 A+ | 20 AB+", or a mapping of groups to such text.')
    groups = {}
    for name, text in zip(as_labels(list(texts), "group"), texts.values(), strict=True):
        try:
            parsed = _parse(text)
        except InputError as error:
            raise InputError(f"In the group {name!r}:", *error.sentences) from None
        if NO_GROUP not in parsed:
            raise InputError(f"The group {name!r} has groups of its own. Remove their names.")
        groups[name] = parsed[NO_GROUP]
    return groups


def _parse(text: str) -> dict[str, list[WrittenPhase]]:
    """The phases of each group. A text without groups has the one group `NO_GROUP`."""
    return _NotationParser(unicodedata.normalize("NFC", text)).design()


def as_run(name: str, trials: int) -> str:
    """The name of a phase that lasted `trials` trials. Counts that no longer hold are replaced.

    >>> as_run("20 A+", 20), as_run("20 A+", 100), as_run("Training", 100)
    ('20 A+', '100 trials: A+', 'Training')
    >>> as_run("20 A+ / 10 B-", 100)
    '100 trials: A+ / B- (2:1)'
    """
    try:
        (phases,) = _parse(name).values()
        (phase,) = phases
    except (InputError, ValueError):  # The name is not the notation of one phase.
        return name
    counts = [trial.count for trial in phase.trials]
    has_markers = any(trial.marker for trial in phase.trials)
    without_counts = re.sub(r"(^|(?<= / ))[0-9]+\s*", "", name)
    if not has_markers or without_counts == name or sum(counts) == trials:
        return name

    restated = f"{trials:,} {'trial' if trials == 1 else 'trials'}: {without_counts}"
    if len(set(counts)) == 1:
        return restated
    divisor = math.gcd(*counts)
    ratio = ":".join(str(count // divisor) for count in counts)
    return f"{restated} ({ratio})"


def points_of_probe(name: str) -> tuple[Point, ...]:
    """The stimuli on dimensions that a probe has, if it is named by its notation.

    >>> points_of_probe("A(pitch=550)"), points_of_probe("AB")
    ((Point(dimension='pitch', value=550.0),), ())
    """
    parser = TrialParser(name)
    try:
        (probe,) = parser.trials(1, parser.place(), is_probe=True)
    except (InputError, ValueError):
        return ()
    return probe.points if parser.index == len(name) else ()


def timing_of_trial(text: str) -> Timing:
    """The timing of one trial in the notation. It needs no sign, so B>A is B and then A."""
    parser = TrialParser(unicodedata.normalize("NFC", text))
    trial, *_ = parser.trials(1, parser.place(), is_probe=True)
    if parser.peek("."):
        parser.unexpected("the end of the trial")
    return trial.timing


class _NotationParser(TrialParser):
    """The parser of a whole design."""

    def design(self) -> dict[str, list[WrittenPhase]]:
        groups: dict[str, list[WrittenPhase]] = {}
        while True:
            start = self.place()
            heading = self.take(_GROUP_HEADING)
            name = heading[1].strip() if heading else NO_GROUP
            if groups and not heading:
                start.refuse(
                    "A new line or ; starts another group. Give each group a name and a colon, "
                    "as in Control: 20 A+"
                )
            if NO_GROUP in groups:
                start.refuse("Name every group, the first one too: Blocking: 20 A+ | 20 AB+")
            if name in groups:
                start.refuse(f"There is already a group {name!r}. Give this one another name.")
            groups[name] = self.group(start)
            has_ended = self.take(";") or self.on_new_line()
            if self.place().index == len(self.text):
                return groups
            if not has_ended:
                self.unexpected("/ before the next trial, or | before the next phase")

    def group(self, start: Place) -> list[WrittenPhase]:
        phases = [self.phase()]
        while self.take(r"\|"):
            phases.append(self.phase())
        if not any(phase.trials for phase in phases):
            start.refuse("There are no trials to learn from. Add some, such as 20 A+.")
        return phases

    def phase(self) -> WrittenPhase:
        title = self.take(r"\[([^\]\n]*)\]")
        phase = WrittenPhase(name=title[1].strip() if title else "")
        start = self.place()
        is_empty = self.peek(r"[|;]|\Z") or (self.on_new_line() and self.peek(_GROUP_HEADING))
        if is_empty:
            return phase

        phase.shuffled = bool(self.take("!"))
        parts_of_name = []
        while True:
            first = self.place().index
            belongs_in_name = self.item(phase)
            if belongs_in_name:
                parts_of_name.append(" ".join(self.text[first : self.index].split()))
            if not self.take("/"):
                break
        if not (phase.trials or phase.probes):
            start.refuse("This phase has no trials. Add some after a /, such as 20 A+.")
        phase.name = phase.name or " / ".join(parts_of_name)
        return phase

    def item(self, phase: WrittenPhase) -> bool:
        """Add what stands between two slashes to `phase`, and say if it belongs in its name."""
        start = self.place()
        if self.take(r"rand\b"):
            phase.shuffled = True
            return False

        beta = self.take(r"(?:beta|β)([12]?)\s*=")
        if beta:
            parameter = f"beta{beta[1] or 1}"
            if parameter in phase.changes:
                start.refuse("This phase already has that β. Write it once.")
            phase.changes[parameter] = self.rate()
            return True

        if self.take(r"(?:lamb?da|λ)\s*="):
            if phase.size is not None:
                start.refuse("This phase already has a λ. For one type of trial, write A+0.5.")
            phase.size = self.size()
            return True

        if self.take(r"width(?=\s*[=(])"):
            phase.widths.append(self.width(start))
            return False

        count = self.count()
        if not self.take("#"):
            phase.trials += self.trials(count, start, is_probe=False)
            return True
        probes = self.trials(count, start, is_probe=True)
        if probes[0].outcomes or not probes[0].cues:
            start.refuse("A probe is # and cues, with no outcome, as in #AB. It teaches nothing.")
        phase.probes += probes
        return False

    def width(self, start: Place) -> WrittenWidth:
        dimension = ""
        if self.take(r"\("):
            dimension = self.name()
            self.close_name()
        if not self.take("="):
            self.unexpected("= and a width, as in width(pitch)=20")
        width = self.positive("Expected a width above 0, such as 20 or 0.5.")
        return WrittenWidth(dimension, width, start)

    def count(self) -> int:
        start = self.place()
        digits = self.take(NUMBER)
        if not digits:
            return 1
        if "," in digits[0]:
            start.refuse("The number of trials must be a whole number with no comma, as in 1000.")
        if not digits[0].isdigit() or float(digits[0]) == 0:
            start.refuse("The number of trials must be a whole number of 1 or more.")
        if self.peek(r"[x×*]\s*[A-Z(#]"):
            self.place().refuse("A count needs no sign: write 20 A+. For a cue x, write (x).")
        return trial_count(digits[0])

    def rate(self) -> float:
        return float(self.number("Expected a rate, such as 0.2."))
