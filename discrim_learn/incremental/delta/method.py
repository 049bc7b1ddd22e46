"""The choice among the exact methods, by what each would cost in multiply-adds."""

import math
from collections.abc import Callable

import numpy as np
from scipy import sparse

from discrim_learn.incremental.delta import backward, blocks, panels
from discrim_learn.incremental.delta.repeats import merge_repeats
from discrim_learn.incremental.delta.spells import SPELL_VISITS, TRIAL_VISITS
from discrim_learn.incremental.delta.stretch import Rows, Stretch, as_factors
from discrim_learn.incremental.delta.tape import MOST_BYTES, carry_cost

# A method updates the weights (learner, cue, outcome) in place. It returns each outcome's largest
# error after a trial that overshot; see rules/stability.py. Those of backward.py only add
# to the stretch's tape, and the others need the tape to be played first.
Method = Callable[[np.ndarray, Stretch], np.ndarray]
TAPING = (backward.by_trials, backward.by_spells)

DENSE_FROM = 48  # With fewer dense cues or outcomes, preparing blocks costs more than it saves.
MERGING_COST = 50  # Looking at a trial's cue for repeats costs so many multiply-adds.
TAPING_COST = 100  # Putting a trial's cue or outcome on a tape costs so many multiply-adds.
TAPED_BYTES = 4  # Each takes about this much room on the tape.
STOP_COST = 1e6  # Leaving a kernel to take a snapshot costs this many multiply-adds,
SPARSE_COST = 50  # and storing one value of a dense row as sparse costs this many.
WORTH_COMPILING = 1e8  # Below this many multiply-adds, a second kernel is not worth the wait.
SAMPLED_TRIALS = 2000


def choose_method(weights: np.ndarray, stretch: Stretch) -> Method:
    """The cheapest method that can teach these weights this stretch."""
    rows = stretch.rows
    learners, cues, outcomes = weights.shape
    if not rows.rates.uniform:  # The other methods need one b for all trials and outcomes.
        return panels.forward
    if not sparse.issparse(rows.events.cue_matrix) and min(cues, outcomes) >= DENSE_FROM:
        return _blocks_or_forward(stretch, cues, outcomes)
    # The others do not see every trial's weights, so they can neither record nor notice a blow-up.
    records = len(stretch.snapshots.stops) > 0 or stretch.predictions is not None
    if records or learners > 1 or rows.overshoot.any() or not rows.rates.largest:
        return panels.forward
    return _cheapest_unwatched(stretch, cues, outcomes)


def _blocks_or_forward(stretch: Stretch, cues: int, outcomes: int) -> Method:
    """Blocks stop for each snapshot. The forward pass does not, but first makes the rows sparse."""
    trials = stretch.orders.shape[1]
    stopping_cost = len(stretch.snapshots.stops) * (STOP_COST + cues * outcomes)
    forward_cost = cues * (trials * outcomes + SPARSE_COST * len(stretch.rows.events))
    return blocks.delta_rule if stopping_cost < forward_cost else panels.forward


def _cheapest_unwatched(stretch: Stretch, cues: int, outcomes: int) -> Method:
    """A visit to a row costs the forward pass for each outcome, and the backward for each cue."""
    rows = stretch.rows
    (order,) = stretch.orders
    forward_cost = len(order) * 2 * rows.cues_per_trial * outcomes
    # What is spent once, on compiling or on the carry, serves the trials that follow as well.
    trials = len(order) + stretch.trials_after
    if forward_cost * trials / len(order) < WORTH_COMPILING:
        return panels.forward
    steps_per_trial = _steps_per_trial(stretch)
    merged_cost = forward_cost * steps_per_trial + len(order) * MERGING_COST * rows.cues_per_trial
    forward = panels.forward_merged if merged_cost < forward_cost else panels.forward
    if not sparse.issparse(rows.targets):
        return forward
    visits_by_trials = (rows.cues_per_trial + rows.entries_per_trial) * steps_per_trial
    visits_by_spells = _visits_by_spells(rows, order)
    trial_cost = min(visits_by_trials, visits_by_spells) * cues
    backward_cost = len(order) * (trial_cost + TAPING_COST * rows.entries_per_trial)
    if not stretch.from_zero and not stretch.tape.trials:
        room = MOST_BYTES / (TAPED_BYTES * rows.entries_per_trial)
        backward_cost += carry_cost(cues, outcomes) * len(order) / min(trials, room)
    if backward_cost >= min(forward_cost, merged_cost):
        return forward
    return backward.by_spells if visits_by_spells < visits_by_trials else backward.by_trials


def _steps_per_trial(stretch: Stretch) -> float:
    """The share of the trials that is left when repeats are merged, judged from the first few."""
    trials = min(stretch.orders.shape[1], SAMPLED_TRIALS)
    return len(merge_repeats(stretch, slice(0, trials)).order) / trials


def _visits_by_spells(rows: Rows, order: np.ndarray) -> float:
    """The cost of a trial in `by_spells`, judged from a fixed sample; infinite if it cannot run."""
    x = rows.events.cue_matrix
    if not sparse.issparse(x) or rows.shared_alpha is None:
        return math.inf
    if as_factors(x.data) is not None or as_factors(rows.targets.data) is not None:
        return math.inf
    sample = np.random.default_rng(0).integers(len(order), size=SAMPLED_TRIALS)
    present = x[order[sample]]
    present_before = x[order[sample - 1]]
    new_spells = present.nnz - present.multiply(present_before).nnz
    return TRIAL_VISITS + SPELL_VISITS * new_spells / SAMPLED_TRIALS
