"""One rule learning one source: the calls to the package, each made when it is first needed."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

import pandas as pd
import xarray as xr
from matplotlib.axes import Axes

import discrim_learn as dl
from discrim_learn._support.hints import Hint, Vocabulary
from discrim_learn.dynamics.report import Section
from discrim_learn.errors import InputError, warn
from discrim_learn.events.design import is_timed
from discrim_learn.events.schedules import Schedule
from discrim_learn.lab import limits
from discrim_learn.lab.controls import Slot
from discrim_learn.lab.form import Form
from discrim_learn.lab.sources import ScriptedEvents
from discrim_learn.plot.gradients import lines_among
from discrim_learn.plot.moments import has_room_for
from discrim_learn.rules.base import full_title
from discrim_learn.rules.coding import UnitCoding, coding_of
from discrim_learn.rules.offer import Offer
from discrim_learn.rules.problem import pose
from discrim_learn.rules.stability import rounded_down, safe_rate

OUTCOMES_SHOWN = 2  # The page shows so many outcomes until the user chooses some.


class Band(NamedTuple):
    """The expected curve and the SD around it. Either is None where it cannot be had."""

    expected: xr.DataArray | None = None
    sd: xr.DataArray | None = None


class _TooHigh(NamedTuple):
    """A rate at which trials overshoot."""

    safe: float  # The largest value at which they would not.
    parameter: str


@dataclass(frozen=True, eq=False)
class Study:
    """What to run. A part that cannot be had is None or empty, and a warning says why."""

    example: str  # Its name in the menu.
    subject: str  # The example's title, or nothing for what the user has brought.
    source: ScriptedEvents
    slot: Slot  # The menu that chose the rule.
    rule: dl.Rule
    schedule: Schedule
    outcomes: list[str]  # Those that are shown.
    learners: int | None  # None for a single learner.
    seed: int

    @classmethod
    def of(cls, form: Form, source: ScriptedEvents, slot: Slot, chosen: list[str]) -> "Study":
        """The study that the controls describe, if it is within the lab's limits."""
        learners = form.whole("learners")
        known = set(source.events.outcomes)
        outcomes = [name for name in chosen if name in known]
        study = cls(
            form.state["example"],
            form.subject,
            source,
            slot,
            rule=form.rule(slot, source.events),
            schedule=form.schedule(),
            outcomes=outcomes or source.events.outcomes[:OUTCOMES_SHOWN],
            learners=learners if learners > 1 else None,
            seed=form.seed,
        )
        study._require_within_limits()
        return study

    def _require_within_limits(self) -> None:
        groups = self.source.phases_by_group
        learners = self.learners or 1
        limits.require(len(groups), limits.GROUPS, "groups")
        limits.require(max(map(len, groups)), limits.PHASES, "phases in a group")
        steps = "trials" if self._moments == 1 else "moments"
        total = sum(self.lengths) * learners * self._moments
        limits.require(total, limits.TRIALS, f"{steps}, over all learners")

        cues = len(self.events.cues if self._coding is None else self._coding.cues_of)
        if self._moments > 1:  # The run keeps a value and an error for each.
            cues += 2 * self._moments
        probes = len(self.events.probes) if isinstance(self.events, dl.Design) else 0
        curves = len(groups) * (cues + probes) * len(self.outcomes) * learners
        limits.require(curves, limits.CURVES, "curves")

        learned = self.outcomes if Offer(self.rule).independent_outcomes else self.events.outcomes
        cells = cues * len(learned)
        if any(state.is_pairwise for state in self.rule.state.values()):
            cells += cues * cues
        limits.require(cells * learners, limits.CELLS, "values to learn")

    @cached_property
    def _coding(self) -> UnitCoding | None:
        return coding_of(self.rule, self.events)

    @property
    def _moments(self) -> int:
        """How long the longest trial is."""
        return 1 if self._coding is None else self._coding.moments

    @property
    def events(self) -> dl.Events | dl.Design:
        """The design or the table of events."""
        return self.source.events

    @property
    def title(self) -> str:
        """What sets this study apart from the one beside it."""
        return self.source.title or full_title(self.rule)

    @cached_property
    def phase_ends(self) -> list[list[int]]:
        """The last trial of each phase, in each group."""

        def length(phase: dl.Events) -> float:
            if isinstance(self.schedule, dl.Sampled):
                return self.schedule.trials
            return self.schedule.epochs * phase.frequency.sum()

        groups = self.source.phases_by_group
        return [[round(end) for end in accumulate(map(length, phases))] for phases in groups]

    @property
    def lengths(self) -> list[int]:
        """The number of trials in each group."""
        return [max(ends, default=0) for ends in self.phase_ends]

    @property
    def last_trial(self) -> int:
        """The number of trials in the longest group."""
        return max(self.lengths)

    @cached_property
    def run(self) -> xr.Dataset:
        """The run that the curves show."""
        return self.run_at(None)

    def run_at(self, trials: Iterable[int] | None) -> xr.Dataset:
        """The run of all learners, recorded at these trials, or else at the usual ones."""
        return dl.simulate(
            self.events,
            self.rule,
            self.schedule,
            at=trials,
            outcomes=self.outcomes,
            learners=self.learners,
        )

    def first_learner_at(self, trials: Iterable[int]) -> xr.Dataset:
        """The first learner's weights and state at these trials, without the equilibrium."""
        return dl.simulate(
            self.events,
            self.rule,
            self.schedule,
            at=trials,
            outcomes=self.outcomes,
            equilibrium=False,
        )

    def all_outcomes_at(self, trial: int) -> xr.Dataset:
        """The first learner's weights for every outcome at this trial, and their equilibrium."""
        return dl.simulate(self.events, self.rule, self.schedule, at=[trial])

    @cached_property
    def steps(self) -> pd.DataFrame | None:
        """The first learner's predictions and errors, unless there are too many."""
        if sum(self.lengths) * len(self.outcomes) * self._moments > limits.STEP_ROWS:
            return None
        return dl.steps(self.events, self.rule, self.schedule, outcomes=self.outcomes)

    @cached_property
    def views(self) -> dict[str, str]:
        """The figures that only some designs have: by name, the Python call that draws each."""
        views = {}
        if is_timed(self.events):
            steps = "dl.steps(events, rule, schedule, outcomes=outcomes)"
            views["errors"] = f"dl.plot.errors({'run' if self._errors_are_of_run else steps})"
        if lines_among(dl.probe_table(self.run)):
            views["gradient"] = "dl.plot.probes(run)"
        return views

    def view(self, name: str) -> Axes:
        """One of the `views`."""
        if name == "gradient":
            return dl.plot.probes(self.run)
        steps = None if self._errors_are_of_run else self.steps
        return dl.plot.errors(self.run if steps is None else steps)

    @property
    def _errors_are_of_run(self) -> bool:
        """A run averages its learners, whereas the steps of one tell the types of trial apart."""
        return self.learners is not None or self.steps is None or not has_room_for(self.steps)

    def band(self) -> Band:
        """The expected band. It is worked out once, but every figure needs its warnings."""
        band, caught = self._band_and_warnings
        for warning in caught:
            warnings.warn(warning.message, stacklevel=2)
        return band

    @cached_property
    def _band_and_warnings(self) -> tuple[Band, list[warnings.WarningMessage]]:
        with warnings.catch_warnings(record=True) as caught:
            return self._band(), caught

    def _band(self) -> Band:
        trials = self.run["trial"]
        options: dict[str, Any] = {"outcomes": self.outcomes, "schedule": self.schedule}
        expected = None
        sd = None
        try:
            self._require_few_cues()
            expected = dl.expected(self.events, self.rule, trials, **options)
            sd = dl.expected_sd(self.events, self.rule, trials, seed=self.seed, **options)
        except (InputError, dl.DivergenceError) as reason:
            lacking = "expected band" if expected is None else "band around the mean"
            warn(f"No {lacking}.", *reason.sentences)
        if expected is not None and not expected.attrs["exact"]:
            warn("The dotted lines are exact for the order “Sampled”, and only a guide here.")
        if sd is not None and sd.attrs.get("learners"):
            warn(f"The expected SD is estimated from {sd.attrs['learners']:,} simulated learners.")
        return Band(expected, sd)

    def diagnosis(self, vocabulary: Vocabulary) -> list[Section]:
        """The report of `dl.diagnose`, in the page's words."""
        self._require_few_cues()
        report = dl.diagnose(self.events, self.rule, outcomes=self.outcomes, schedule=self.schedule)
        return report.sections(vocabulary)

    def _require_few_cues(self) -> None:
        limits.require(len(self.events.cues), limits.CUES_IN_THEORY, "cues for this")

    @property
    def overshoots(self) -> bool:
        """Whether some trials carry the prediction past its target."""
        return next(self._rates_too_high(), None) is not None

    def warn_of_overshooting(self) -> None:
        """Explain curves that zigzag. A run that blows up raises an error instead."""
        worst = min(self._rates_too_high(), default=None)
        if worst is not None:
            safe = rounded_down(worst.safe)
            warn(
                "The rate is too high: on some trials the prediction jumps past its target, so "
                "the weights swing back and forth.",
                Hint(f"That stops with {{}} at {safe:g} or less.", worst.parameter),
            )

    def _rates_too_high(self) -> Iterator[_TooHigh]:
        """A delta rule's rates that overshoot, in each phase of each group."""
        for group in self.source.groups:
            problem = pose(group, self.rule)
            if not problem.offer.is_delta_rule:
                continue
            for index, phase in enumerate(problem.phases):
                assert isinstance(phase, dl.Events)  # The lab streams nothing.
                rates = problem.in_phase(index).rates
                safe = safe_rate(phase, rates)
                allowed = safe * (1 + 1e-9)  # A rate that is the safe one but for rounding passes.
                if rates.present.max() > allowed:
                    yield _TooHigh(safe, rates.names[0])
                if rates.absent.max() > allowed:
                    yield _TooHigh(safe, rates.names[-1])
