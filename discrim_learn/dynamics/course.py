"""What the closed forms share: checked arguments, the phases in trials, and labelled results."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import xarray as xr
from scipy.linalg import blas

from discrim_learn._support.hints import Hint
from discrim_learn.designs.groups import siblings
from discrim_learn.errors import InputError, require_memory
from discrim_learn.events import Events, EventStream
from discrim_learn.events.design import Design, Source
from discrim_learn.events.labels import Labels, coordinate, select
from discrim_learn.events.matrices import as_slice, slices
from discrim_learn.events.schedules import InOrder, Sampled, Schedule
from discrim_learn.events.stream import collapsed
from discrim_learn.events.weights import Attrs, Weights, provenance
from discrim_learn.rules import Rates, Rule
from discrim_learn.rules.problem import Problem, pose

CACHED_CELLS = 2**17  # So many numbers stay in the processor's cache.
LONGEST_PHASE = 10**300  # This keeps the phases' ends within the range of a float.


def posed(events: Source, rule: Rule, initial: Weights | None, outcomes: Labels | None) -> Problem:
    """The problem for the chosen outcomes, with a stream reduced to its distinct rows."""
    problem = pose(in_memory(events), rule, initial)
    if outcomes is None:
        return problem
    return problem.for_outcomes(select(outcomes, problem.outcomes, "outcome"))


def in_memory(events: Source) -> Events | Design:
    """A stream's distinct rows, or any other source as it is."""
    return collapsed(events) if isinstance(events, EventStream) else events


def phases_of(problem: Problem) -> list[Events]:
    """The phases of a problem from `posed`, all of which are in memory."""
    return [phase for phase in problem.phases if isinstance(phase, Events)]


def phase_lengths(problem: Problem, schedule: Schedule | None) -> list[int]:
    """The trials in each phase but the last, which goes on for as long as is asked."""
    if not isinstance(schedule, Schedule | None):
        raise InputError(
            f"Expected a schedule, not {schedule!r}.",
            Hint("Give one such as {}.", "dl.Sampled(trials)"),
        )
    if isinstance(schedule, Sampled):
        return [min(schedule.trials, LONGEST_PHASE) for _ in problem.phases[:-1]]
    epochs = 1 if schedule is None else schedule.epochs
    lengths = []
    for phase in phases_of(problem)[:-1]:
        total = float(phase.frequency.sum())
        if total % 1:
            raise InputError(
                f"A phase's length must be a whole number of trials, not {total:.12g}. "
                "Round the frequencies.",
                Hint("Or draw in proportion to them with {}.", "dl.Sampled(trials)"),
            )
        lengths.append(min(epochs * int(total), LONGEST_PHASE))
    return lengths


@dataclass(frozen=True, eq=False)
class Stage:
    """One phase, and the wanted trials that fall in it."""

    problem: Problem  # It has the parameters of this phase.
    index: int
    before: float  # The earlier trials, over which a rate has already decayed.
    places: slice  # Where the wanted trials go in the result.
    # The wanted trials, counted from the phase's start. If a later phase is wanted too, this
    # phase's length comes last.
    trials: np.ndarray

    @property
    def events(self) -> Events:
        """The phase's events."""
        return phases_of(self.problem)[self.index]

    @property
    def rates(self) -> Rates:
        """The phase's α, b and λ."""
        return self.problem.rates

    @property
    def wanted(self) -> np.ndarray:
        """The trials that go in the result."""
        return self.trials[: self.places.stop - self.places.start]

    @property
    def goes_on(self) -> bool:
        """Whether the last of `trials` is the start of another phase."""
        return len(self.trials) > len(self.wanted)


def stages(problem: Problem, schedule: Schedule | None, at: np.ndarray) -> Iterator[Stage]:
    """The phases, as far as the last of the ascending trials `at`. Trial 0 falls in the first."""
    start: float = 0
    places = slice(0, 0)
    lengths = [*phase_lengths(problem, schedule), math.inf]
    for index, length in enumerate(lengths):
        if index > 0 and at[-1] <= start:
            return
        end = start + length
        places = slice(places.stop, int(np.count_nonzero(at <= end)))
        # Python's integers keep every digit of a late trial until the start is subtracted.
        trials = [trial - start for trial in at[places].tolist()]
        if at[-1] > end:
            trials.append(length)
        before = problem.trials_before + start
        yield Stage(problem.in_phase(index), index, before, places, np.array(trials, np.float64))
        start = end


@dataclass(frozen=True, eq=False)
class Record:
    """Some cues' mean weights at some trials. They begin as the phase's start, and get moves."""

    trials: np.ndarray  # They ascend, and count from the phase's start.
    cues: np.ndarray
    values: np.ndarray  # (trial, cue, outcome), with all outcomes.

    def finite(self) -> "Record":
        """A view of the same values without an infinite trial."""
        count = np.count_nonzero(np.isfinite(self.trials))
        return Record(self.trials[:count], self.cues, self.values[:count])

    def add(
        self, columns: np.ndarray, amounts: np.ndarray, terms: np.ndarray, *, amid_solves: bool
    ) -> None:
        """Add `amounts` (trial, term) of the `terms` (term, cue, outcome) to these outcomes.

        Solves use SciPy's BLAS, and other work NumPy's. The product takes that of its caller,
        since the idle threads of one would spin on the cores that the other needs.
        """
        if not (amounts.size and terms.size):
            return
        outcomes = as_slice(columns)
        cells_of_cue = max(len(terms), len(amounts)) * len(columns)
        for part in slices(len(self.cues), CACHED_CELLS / max(1, cells_of_cue)):
            some = terms[:, part]
            target_shape = (len(amounts), *some.shape[1:])
            by_term = some.reshape(len(some), -1)
            moves = blas.dgemm(1.0, by_term.T, amounts.T).T if amid_solves else amounts @ by_term
            self.values[:, part, outcomes] += moves.reshape(target_shape)


def blank(at: np.ndarray, rows: np.ndarray, problem: Problem) -> np.ndarray:
    """Zeros for a (trial, cue, outcome) result with the cues in `rows`."""
    shape = (len(at), len(rows), len(problem.outcomes))
    require_memory(
        2 * 8 * math.prod(shape),
        "{:,} trials × {:,} cues × {:,} outcomes".format(*shape),
        Hint("Ask for fewer trials with {}.", "at="),
        Hint("Or choose some {} or {}.", "cues=", "outcomes="),
    )
    return np.zeros(shape)


def labelled(
    values: np.ndarray,
    name: str,
    at: np.ndarray,
    rows: np.ndarray,
    problem: Problem,
    **attrs: object,
) -> xr.DataArray:
    """A (trial, cue, outcome) array as the DataArray that users get."""
    coords = {
        "trial": at,
        "cue": coordinate(problem.cues[row] for row in rows),
        "outcome": coordinate(problem.outcomes),
    }
    return xr.DataArray(values, coords, tuple(coords), name=name, attrs=attrs_of(problem, **attrs))


def attrs_of(problem: Problem, **how: object) -> Attrs:
    """The attrs that say how a result for this problem was made."""
    return provenance(rule=problem.rule, trials_before=problem.trials_before or None, **how)


def validity(source: Source, schedule: Schedule | None) -> Attrs:
    """The attrs that say whether formulas for independent draws are exact for the schedule."""
    draws_independently = schedule is None or isinstance(schedule, Sampled)
    is_exact = draws_independently or not any(_order_matters(each) for each in siblings(source))
    note = "Exact for trials drawn independently by frequency."
    if not is_exact:
        note += f" {approximation(schedule)}"
    return {"schedule": schedule, "exact": int(is_exact), "note": note}


def approximation(schedule: Schedule | None) -> str:
    """Why a result for independent draws does not quite hold for this schedule."""
    if isinstance(schedule, InOrder):
        return (
            "Only approximate for a fixed order: learners who all meet one order have no spread, "
            "and end in a cycle."
        )
    return (
        "Only approximate for shuffled trials: shuffling keeps the counts even, which changes the "
        "mean and above all the spread."
    )


def _order_matters(source: Source) -> bool:
    """Whether some phase may have more than one kind of trial."""
    if isinstance(source, EventStream):
        return True
    if isinstance(source, Design):
        phases_and_groups = [*source, *source.groups.values()]
        return any(_order_matters(part) for part in phases_and_groups)
    return isinstance(source, Events) and bool(np.count_nonzero(source.frequency) > 1)
