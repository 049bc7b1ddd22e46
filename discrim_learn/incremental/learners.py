"""A batch that follows a plan, by the driver or by the delta rule's kernels."""

from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from discrim_learn._support.hints import Hint
from discrim_learn._support.progress import Progress, unreported
from discrim_learn.errors import InputError, warn
from discrim_learn.events import Events
from discrim_learn.incremental.delta.method import TAPING, choose_method
from discrim_learn.incremental.delta.stretch import Rows, Stretch
from discrim_learn.incremental.delta.tape import Tape
from discrim_learn.incremental.driver import EventArrays, drive, start_batch
from discrim_learn.incremental.loop import Sequences
from discrim_learn.incremental.plan import Plan
from discrim_learn.incremental.root_blocks import learn_in_blocks, suits_blocks
from discrim_learn.incremental.snapshots import NO_SNAPSHOTS, Snapshots, viewed
from discrim_learn.rules import Rates
from discrim_learn.rules.problem import Problem
from discrim_learn.rules.stability import divergence, limits
from discrim_learn.rules.values import Varied

# A small problem with no more trials is done before the delta rule's kernels would be set up.
FEW_TRIALS = 2000
LEAST_FLOAT32_RATE = 1e-4


class Learners:
    """The `weights` (member, cue, outcome) and the whole `state` after `trial` trials of a plan.

    There is a member for each learner in `numbers`. With `varied`, those come round again for each
    set of parameters, and a member that blows up is marked in `diverged` and raises no error.
    `report` is told how many trials were learned, over all members.
    """

    # The trials that `take` yielded last are rows of these events, in this phase.
    events: Events
    phase: int

    def __init__(
        self,
        problem: Problem,
        plan: Plan,
        numbers: range = range(1),
        dtype: np.dtype | type = np.float64,
        report: Progress = unreported,
        varied: Varied | None = None,
    ) -> None:
        self.varied = varied or {}
        self.trial = 0
        self._problem = problem
        self._plan = plan
        self._dtype = dtype
        self._report = report

        is_quick = problem.is_small and plan.trials <= FEW_TRIALS and dtype == np.float64
        self._has_kernels = problem.offer.is_delta_rule and not (varied or is_quick)
        # Only the kernels work in float32. The driver's result is rounded at the end.
        working_dtype = dtype if self._has_kernels else np.float64
        members = len(next(iter(varied.values()))) if varied else len(numbers)
        weights = problem.start(working_dtype)[None]
        if members != 1:
            weights = weights.repeat(members, axis=0)
        self._batch = start_batch(problem, problem.values(self.varied), weights)
        self.state = self._batch.state
        self.weights = self._batch.weights
        self.diverged = self._batch.diverged

        self._pieces = plan.pieces(problem.phases, numbers)
        self._waiting = np.empty((0, 0), np.uint32)  # The trials that are left of the last piece.
        self._is_prepared = False
        self._tape = Tape(self.weights[0], report)

    def advance(self, until: int, snapshots: Snapshots = NO_SNAPSHOTS) -> None:
        """Learn up to trial `until`, and take the snapshots from the present trial to that one."""
        present = {}
        if len(snapshots.stops) and snapshots.stops[0] == self.trial:
            for name, view in snapshots.views.items():
                present[name] = viewed(view, self.state[name])
        try:
            for orders in self.take(until):
                trials_after = 0 if len(snapshots.stops) else until - self.trial - orders.shape[1]
                self.learn(orders, snapshots, trials_after=trials_after)
        finally:
            self._tape.clear()  # An error or Ctrl-C would leave its file open.
        for name in present:  # These are written last, so that the threads page the arrays in.
            snapshots.outs[name][:, 0] = present[name]

    def take(self, until: int) -> Iterator[np.ndarray]:
        """Move on to trial `until`, and yield the rows on the way, by (learner, trial).

        Each array lies within one `phase` and one set of `events`. Give it to `learn`.
        """
        while self.trial < until:
            if not self._waiting.size:
                phase, events, self._waiting = next(self._pieces)
                if self._is_prepared and (events is not self.events or phase != self.phase):
                    self._is_prepared = False
                self.phase = phase
                self.events = events
            wanted = until - self.trial
            orders = self._waiting[:, :wanted]
            self._waiting = self._waiting[:, wanted:]
            yield orders
            self.trial += orders.shape[1]

    def learn(
        self,
        orders: np.ndarray,
        snapshots: Snapshots = NO_SNAPSHOTS,
        predictions: np.ndarray | None = None,
        trials_after: int = 0,
    ) -> None:
        """Learn the rows that `take` has just yielded. One learner can fill predictions[trial].

        With `trials_after`, the weights need not be up to date until so many more were given.
        """
        if not self._is_prepared:
            self._prepare()
        trials = orders.shape[1]
        due = snapshots.within(self.trial, self.trial + trials)

        def report(share: float) -> None:
            self._report(share * len(self.weights) * trials)

        may_take_blocks = self._problem.offer.has_root_blocks and predictions is None
        if self._has_kernels:
            self._use_kernels(orders, due, predictions, report, trials_after)
        elif may_take_blocks and suits_blocks(self.events, trials, due):
            learn_in_blocks(self._batch, self.events, orders, due, report)
        else:
            self._use_driver(orders, due, predictions, report)
        if not self.varied and self.diverged.any():
            raise divergence(self._batch.problem)

    def resume(self, trial: int, state: Mapping[str, np.ndarray]) -> None:
        """Jump to this trial without learning, and take on the state that was saved there."""
        for name in ["weights", *self._problem.rule.state]:
            self.state[name][:] = state[name].reshape(self.state[name].shape[1:])
        for orders in self.take(trial):
            self._batch.age += orders.shape[1]
            self._report(orders.size)

    def first_state(self) -> dict[str, np.ndarray]:
        """The first member's state, with the weights in the type that was asked for."""
        state = {name: array[0] for name, array in self.state.items()}
        if self.weights.dtype != self._dtype:
            state["weights"] = state["weights"].astype(self._dtype)
            require_finite(state["weights"])
        return state

    @property
    def _is_fresh(self) -> bool:
        """Whether all weights are 0. Reading them to find that out would page them in."""
        return self._problem.initial is None and self.trial == 0

    def _prepare(self) -> None:
        """Get ready for new events, or for a new phase's parameters."""
        batch = self._batch
        problem = self._problem.in_phase(self.phase)
        batch.problem = problem
        if problem.changes:
            batch.values = problem.values(problem.still_varied(self.varied, self.phase))
        pass_on_caution(problem, self.events, once_for=self._plan)

        may_blow_up = True
        if self._has_kernels:
            self._rows = Rows(self.events, problem.rates, self.weights.dtype)
            may_blow_up = bool(self._rows.overshoot.any())
            if self.weights.dtype == np.float32:
                last_trial = problem.trials_before + self._plan.trials
                _warn_of_stalling(self.events, problem.rates, last_trial, once_for=self._plan)
        else:
            self._arrays = EventArrays(self.events)
        if may_blow_up:
            self._tape.play()
        batch.allow_for(self.events, with_predictions=may_blow_up and not self._is_fresh)
        self._is_prepared = True

    def _use_driver(
        self,
        orders: np.ndarray,
        snapshots: Snapshots,
        predictions: np.ndarray | None,
        report: Progress,
    ) -> None:
        learners, trials = orders.shape
        learner_of_member = np.arange(len(self.weights)) % learners
        starts = learner_of_member * trials
        sequences = Sequences(orders.ravel(), np.column_stack([starts, starts + trials]))
        by_member = None if predictions is None else predictions[None]
        drive(self._batch, self._arrays, sequences, snapshots, by_member, report)

    def _use_kernels(
        self,
        orders: np.ndarray,
        snapshots: Snapshots,
        predictions: np.ndarray | None,
        report: Progress,
        trials_after: int,
    ) -> None:
        batch = self._batch
        tape = self._tape
        weights = self.weights
        if not weights.size:
            return
        if not snapshots.views:  # The kernels need a view and an array even if they record nothing.
            view = sparse.csr_array((1, 1))
            out = np.empty((len(weights), 0, 0, weights.shape[2]), weights.dtype)
            snapshots = Snapshots(snapshots.stops, {"weights": view}, {"weights": out})
        age = int(batch.age[0])
        stretch = Stretch(
            self._rows,
            orders,
            age,
            self._is_fresh,
            snapshots,
            predictions,
            report,
            tape,
            trials_after,
        )
        method = choose_method(weights, stretch)
        if method not in TAPING:
            tape.play()
        errors = method(weights, stretch)
        if not trials_after:
            tape.play()
        batch.age += orders.shape[1]

        if self._rows.overshoot.any():
            allowed = limits(batch.problem, batch.sizes).max(axis=0)
            is_stable = (errors <= allowed).all() and np.isfinite(weights).all()
            self.diverged |= not is_stable
        if weights.dtype == np.float32 and not self.diverged.any() and not tape.trials:
            require_finite(weights)


# Precision: the type of the weights, and the runs in which rounding could show in them.


def as_dtype(dtype: DTypeLike) -> np.dtype:
    """A user's `dtype`, which must be float64 or float32."""
    for name in ("float64", "float32"):
        allowed = np.dtype(name)
        if dtype in (name, allowed.type) or dtype is allowed:
            return allowed
    raise InputError(Hint(f"{{}} must be 'float64' or 'float32', not {dtype!r}.", "dtype"))


def require_finite(weights: np.ndarray) -> None:
    """Refuse float32 weights that have overflowed."""
    if not np.isfinite(weights.sum(dtype=float)):
        raise InputError(
            "These values are too large for float32.", Hint("Use {}.", dtype="float64")
        )


def pass_on_caution(problem: Problem, events: Events, once_for: object) -> None:
    """Give the rule's warning about cues of this size, if it has one."""
    if not problem.offer.has_caution:
        return
    largest_row = float((events.cue_matrix**2).sum(axis=1).max())
    caution = problem.offer.caution(largest_row)
    if caution:
        warn(caution, once_for=once_for)


def _warn_of_stalling(events: Events, rates: Rates, last_trial: int, once_for: object) -> None:
    """float32 drops an update that is small beside its weight, so the slowest cue decides."""
    x = events.cue_matrix
    occurs = (events.frequency > 0).astype(float)
    rows_with_cue = (x != 0).T @ occurs
    squares = (x**2).T @ occurs if sparse.issparse(x) else np.einsum("rc,rc,r->c", x, x, occurs)
    mean_square = squares / np.maximum(rows_with_cue, 1)
    # Small cues that share a prediction each need to be exact only for their part of it.
    cues_per_row = np.maximum(rows_with_cue.sum() / occurs.sum(), 1)
    speed = rates.alpha * np.maximum(mean_square, np.minimum(mean_square * cues_per_row, 1))
    b = np.maximum(rates.present, rates.absent)
    slowest = speed.min(where=speed > 0, initial=np.inf) * b.min(where=b > 0, initial=np.inf)
    if slowest / (1 + rates.decay * last_trial) < LEAST_FLOAT32_RATE:
        warn(
            "Some cues learn so slowly that float32 rounds their updates away, and their weights "
            "can stall short of the true values.",
            Hint("Use {}.", dtype="float64"),
            once_for=once_for,
        )
