"""Every participant's trials under one rule, prepared once and run for any parameters."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from discrim_learn._support.hints import Hint
from discrim_learn.errors import InputError, warn
from discrim_learn.events import Events
from discrim_learn.events.labels import find, listed, union
from discrim_learn.events.matrices import slices
from discrim_learn.events.table import relabelled, timings_of
from discrim_learn.events.weights import Weights
from discrim_learn.fitting.cohorts import Cohort, make_cohorts
from discrim_learn.fitting.targets import Targets, targets_of, warn_of_unsuited_targets
from discrim_learn.fitting.trials import LabelsMet, Trials
from discrim_learn.incremental.binding import expect
from discrim_learn.incremental.choosing import Feedback, drive_by_choices
from discrim_learn.incremental.driver import Batch, drive
from discrim_learn.incremental.learners import pass_on_caution
from discrim_learn.incremental.loop import Sequences
from discrim_learn.incremental.snapshots import state_snapshots
from discrim_learn.rules import Rule
from discrim_learn.rules.coding import moments_in, rows_like
from discrim_learn.rules.problem import Problem, pose
from discrim_learn.rules.start import FIRST_WEIGHT, require_level_start
from discrim_learn.rules.values import Varied

INITIAL = "initial"  # The key under which every weight's start is varied.
LABELLED = "weights"
STATES_AT_ONCE = 2**22  # How many numbers the history of one batch's state may hold.

Start = Weights | float | None  # What a user gives as `initial`.
# Given participants, a trial's number and their options' activations, this picks their options.
Chooser = Callable[[np.ndarray, int, np.ndarray], np.ndarray]


class Sessions:
    """Participant i's `options` are the outcomes whose activations are wanted.

    Each learner knows only the `labels` of its participant. An option that they were never shown
    is among those if it can move: in an instrumental task, or from an `initial` start, which must
    be a number if it is to be varied. Otherwise it stays at 0.

    One participant's activations have the `shape` (1, trial, option), for the most of each.
    """

    def __init__(
        self, trials: Trials, rule: Rule, options: Sequence[Sequence[str]], initial: Start = None
    ) -> None:
        self.trials = trials
        self.options = options
        self.lengths = np.array([len(rows) for rows in trials.rows])
        self.shape = (1, int(self.lengths.max()), max(len(wanted) for wanted in options))

        self._level = None
        weights = initial
        if np.isscalar(initial):
            self._level = FIRST_WEIGHT.checked(initial, INITIAL)
            weights = None
            if self._level:
                require_level_start(rule)
        options_learn = trials.is_instrumental or initial is not None
        self.problem = _posed(trials, rule, union(*options) if options_learn else [], weights)
        self.labels = [
            _labels_of_learner(self.problem, met, wanted if options_learn else ())
            for met, wanted in zip(_labels_met(trials, self.problem), options, strict=True)
        ]
        columns = [
            tuple(find(wanted, own.outcomes))
            for wanted, own in zip(options, self.labels, strict=True)
        ]
        self._cohorts = make_cohorts(trials, self.problem, self.labels, columns)
        self._cohort_of = np.empty(len(self.lengths), int)
        for number, cohort in enumerate(self._cohorts):
            self._cohort_of[cohort.entrants.who] = number

    @cached_property
    def size(self) -> int:
        """About how many numbers one participant's run holds."""
        _, trials, options = self.shape
        largest_state = max(
            len(cohort.problem.cues) * options + cohort.problem.state_size * cohort.members_each
            for cohort in self._cohorts
        )
        return trials * options + largest_state

    @cached_property
    def targets(self) -> Targets:
        """The scale of what they are taught."""
        return targets_of(self.trials, self.problem)

    def events_of(self, who: int, rows: np.ndarray) -> Events:
        """These rows of the table as events over the labels of a participant's learner."""
        entrants = self._cohorts[self._cohort_of[who]].entrants
        place = np.searchsorted(entrants.who, who)
        (events,) = self.problem.phases
        assert isinstance(events, Events)
        met, order = np.unique(events.order[rows], return_inverse=True)
        x = events.cue_matrix[met][:, entrants.cues[place]].sorted_indices()
        t = events.outcome_matrix[met][:, entrants.outcomes[place]].sorted_indices()
        cues, outcomes = self.labels[who]
        own = Events(list(cues), list(outcomes), x, t, order)
        return rows_like(events, met, own, lambda units, _: units[:, entrants.cues[place]])

    def levels(self, varied: Varied, count: int) -> np.ndarray | None:
        """Where every weight of each of so many members starts, if that is a number."""
        if INITIAL in varied and INITIAL not in self.problem.rule.parameters:
            if varied[INITIAL].any():
                require_level_start(self.problem.rule)
            return varied[INITIAL]
        return None if self._level is None else np.full(count, self._level)

    def expect_runs(self, runs: int) -> None:
        """Say that everyone will be run so often, which may be worth compiling a user's step."""
        expect(self.problem.rule, runs * int(self.lengths.sum()))

    def activations(
        self, who: np.ndarray, varied: Varied, until: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The activations before each trial, as (member, 1, trial, option), and who blew up.

        Member i is participant who[i] with the i-th of the varied values. Participant p stops
        after until[p] trials.
        """
        result = np.zeros((len(who), *self.shape))
        diverged = np.zeros(len(who), bool)
        for members, cohort, batch, sequences in self._batches(who, varied, until):
            predictions = np.zeros((len(batch.age), self.shape[1], len(cohort.problem.outcomes)))
            drive(batch, cohort.arrays, sequences, predictions=predictions)
            predictions = cohort.by_outcome(predictions)

            diverged[members] = batch.diverged.reshape(len(members), -1).any(axis=1)
            is_in_order = cohort.columns.tolist() == list(range(predictions.shape[2]))
            if is_in_order and predictions[:, None].shape == result.shape:
                return predictions[:, None], diverged  # This usual case needs no copy.
            for option in np.flatnonzero(cohort.columns >= 0):
                result[members, 0, :, option] = predictions[..., cohort.columns[option]]
        return result, diverged

    def play(self, varied: Varied, choose: Chooser) -> np.ndarray:
        """Let everyone learn from the rewards of the options that `choose` picks. Who blew up?"""
        trials = self.trials
        assert trials.payoffs is not None
        payoffs = np.where(trials.teaches[:, None], trials.payoffs, np.nan)
        rows = trials.padded(np.arange(len(payoffs)), 0)

        def feedback(cohort: Cohort, trial: int, predictions: np.ndarray) -> Feedback:
            who, _, outcomes = cohort.entrants
            columns = cohort.columns[choose(who, trial, predictions[:, cohort.columns])]
            chosen = among_payoffs[outcomes[np.arange(len(who)), columns]]
            return Feedback(columns, payoffs[rows[who, trial], chosen])

        among_payoffs = find(self.problem.outcomes, trials.events.outcomes)
        diverged = np.zeros(len(rows), bool)
        for who, cohort, batch, sequences in self._batches(np.arange(len(rows)), varied):
            drive_by_choices(batch, cohort.arrays.events, sequences, partial(feedback, cohort))
            diverged[who] = batch.diverged.reshape(len(who), -1).any(axis=1)
        return diverged

    def states(self, varied: Varied) -> Iterator[tuple[int, dict[str, np.ndarray]]]:
        """Each participant, with the shown state before their trials as (trial, row, column).

        In an instrumental task every part has a column for each of the learner's outcomes.
        """
        trials = self.trials
        at_once = STATES_AT_ONCE // (self.shape[1] * self.size)
        for block in slices(len(self.lengths), max(1, at_once)):
            who = np.arange(len(self.lengths))[block]
            theirs = {key: values[block] for key, values in varied.items()}
            for members, cohort, batch, sequences in self._batches(who, theirs):
                names = cohort.problem.offer.shown_state
                history, snapshots = state_snapshots(batch.state, names, 0, self.shape[1])
                drive(batch, cohort.arrays, sequences, snapshots)
                history = {name: cohort.by_outcome(array) for name, array in history.items()}
                for place, participant in enumerate(who[members]):
                    rows = trials.rows[participant]
                    moments = np.arange(len(rows))
                    if trials.restarts is not None:
                        moments[trials.restarts[rows]] = 0
                    yield participant, {name: history[name][place, moments] for name in names}

    def _batches(
        self, who: np.ndarray, varied: Varied, until: np.ndarray | None = None
    ) -> Iterator[tuple[np.ndarray, Cohort, Batch, Sequences]]:
        """For each cohort, its participants' places in `who`, and their members at the start."""
        lengths = (self.lengths if until is None else until)[who]
        cohorts = self._cohort_of[who]
        for number in np.flatnonzero(np.bincount(cohorts)):
            cohort = self._cohorts[number]
            members = np.flatnonzero(cohorts == number)
            theirs = {key: values[members] for key, values in varied.items()}
            levels = self.levels(theirs, len(members))
            yield members, cohort, *cohort.start(who[members], theirs, levels, lengths[members])


def start_as_attr(initial: Start) -> float | str | None:
    """How a result records its `initial`: a number as it is, and labelled weights by a word."""
    if isinstance(initial, float | int | np.number):
        return float(initial)
    return None if initial is None else LABELLED


def _posed(trials: Trials, rule: Rule, options: list[str], weights: Start) -> Problem:
    """The problem over everyone's labels and these options, from labelled weights if any."""
    events = trials.events
    events = relabelled(events, events.cues, union(events.outcomes, options))
    problem = pose(events, rule, weights)
    pass_on_caution(problem, events, once_for=trials)
    warn_of_unsuited_targets(trials, problem)
    if problem.initial is None:
        return problem
    units = events.cues if problem.coding is None else list(problem.coding.cues_of)
    for kind, labels in (("cue", units), ("outcome", events.outcomes)):
        if set(labels).isdisjoint(problem.initial[kind].values):
            raise InputError(
                Hint(f"{{}} has none of the {kind}s of these trials, {listed(labels)}.", INITIAL),
                "Label it as the table does.",
            )
    if trials.is_instrumental and problem.initial_state is not None:
        warn(f"Each option has a state of its own, so {rule.title} goes on from the weights alone.")
        return replace(problem, initial_state=None, trials_before=0)
    return problem


def _labels_met(trials: Trials, problem: Problem) -> Sequence[LabelsMet]:
    """What each participant met, with the rule's units in the place of the cues."""
    coding = problem.coding
    if coding is None:
        return trials.labels
    made = coding.made_by(trials.events, problem.cues)
    firsts = np.cumsum([0, *(timing.moments for timing in timings_of(trials.events))])
    # A unit that they never met still passes on its starting weights, if it is similar.
    inherited = []
    if coding.declared.similarity is not None and problem.initial is not None:
        inherited = problem.initial["cue"].values.tolist()
    labels = []
    for met, rows in zip(trials.labels, trials.rows, strict=True):
        places = np.unique(made[moments_in(firsts, np.unique(trials.events.order[rows]))].indices)
        units = union(inherited, sorted(problem.cues[place] for place in places))
        labels.append(met._replace(cues=tuple(units or problem.cues[:1])))
    return labels


def _labels_of_learner(problem: Problem, met: LabelsMet, options: Sequence[str]) -> LabelsMet:
    """What a participant met, and their options. A carried state needs all of its own labels."""
    cues: Sequence[str] = met.cues
    outcomes = union(met.outcomes, options) or problem.outcomes[:1]
    if problem.initial is not None and problem.initial_state is not None:
        cues = union(problem.initial["cue"].values, cues)
        outcomes = union(problem.initial["outcome"].values, outcomes)
    return LabelsMet(tuple(cues), tuple(outcomes))
