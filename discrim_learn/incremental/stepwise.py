"""The delta rule in plain NumPy, for callers who need more than a run's recorded weights.

`trial_measures` puts questions to the weights before every trial, and `cycle` learns in the
coordinates of the modes. The kernels do neither. Every function here changes the weights in place.

`learn_one_by_one` is the rule as it is defined. Where all outcomes share one rate, matrix products
give the same result for a block of trials much faster. Trial i then adds the outer product of
moves[i] and its error, where moves[i] is its cues times α times the rate.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from discrim_learn.events.matrices import Matrix, scaled
from discrim_learn.rules import Rates


class BeforeUpdate(NamedTuple):
    """What a trial meets, before it has changed the weights."""

    trial: int
    cue_weights: np.ndarray  # The rows of the weights for the trial's cues.
    prediction: np.ndarray


class Questions(NamedTuple):
    """Rows of cues to put to the weights, and the trial before whose update each is put."""

    cues: np.ndarray
    trials: np.ndarray


def learn_one_by_one(
    weights: np.ndarray,
    rates: Rates,
    cues: Matrix,
    outcomes: np.ndarray,
    pace: np.ndarray,
    is_relative: np.ndarray | None = None,
) -> Iterator[BeforeUpdate]:
    """Yield what each trial meets, and then learn that trial.

    `pace` multiplies each trial's rate, so a trial at the pace 0 teaches nothing. Where a trial
    `is_relative`, its target is added to its prediction, and so is itself the error.
    """
    cues = sparse.csr_array(cues)
    moves = cues.data * rates.alpha[cues.indices]
    trial_rates = np.where(outcomes != 0, rates.present, rates.absent) * pace[:, None]
    targets = outcomes * rates.lambda_
    del outcomes  # It may be a dense copy that was made for this call.
    for trial in range(len(targets)):
        cells = slice(cues.indptr[trial], cues.indptr[trial + 1])
        present = cues.indices[cells]
        cue_weights = weights[present]
        prediction = cues.data[cells] @ cue_weights
        yield BeforeUpdate(trial, cue_weights, prediction)
        if not pace[trial]:
            continue
        if is_relative is not None and is_relative[trial]:
            error = targets[trial]
        else:
            error = targets[trial] - prediction
        weights[present] = cue_weights + moves[cells, None] * (trial_rates[trial] * error)


def learn_block(
    weights: np.ndarray, cues: np.ndarray, moves: np.ndarray, targets: np.ndarray
) -> None:
    """Learn a block of trials in order, through matrix products."""
    errors = _allow_for_earlier_trials(cues, moves, targets - cues @ weights)
    weights += moves.T @ errors


def _allow_for_earlier_trials(
    cues: np.ndarray, moves: np.ndarray, errors_at_start: np.ndarray
) -> np.ndarray:
    """The error that each trial meets in its turn, from its error under the block's first weights.

    Each earlier trial j has taken cues[i] · moves[j] times its error off the error of trial i.
    """
    effects = cues @ moves.T
    return linalg.solve_triangular(
        effects, errors_at_start, lower=True, unit_diagonal=True, check_finite=False
    )


def answer_and_learn(
    weights: np.ndarray,
    rates: Rates,
    cues: np.ndarray,
    outcomes: sparse.csr_array,
    pace: np.ndarray,
    questions: Questions,
) -> Callable[[], np.ndarray]:
    """Learn a block of trials. The result gives each question times the weights that its trial met.

    That may be most of the work, which another thread can then do while the weights learn on.
    """
    if rates.uniform:
        moves = cues * np.outer(rates.largest * pace, rates.alpha)
        return _answer_and_learn_block(weights, cues, moves, outcomes, rates.lambda_, questions)
    answers = np.empty((len(questions.trials), weights.shape[1]))
    for before in learn_one_by_one(weights, rates, cues, outcomes.toarray(), pace):
        is_due = questions.trials == before.trial
        answers[is_due] = questions.cues[is_due] @ weights
    return lambda: answers


def _answer_and_learn_block(
    weights: np.ndarray,
    cues: np.ndarray,
    moves: np.ndarray,
    outcomes: sparse.csr_array,
    lambda_: np.ndarray,
    questions: Questions,
) -> Callable[[], np.ndarray]:
    """`learn_block` with its products reordered for many sparse outcomes, and with the answers.

    With the cues X, the weights W and the targets T, the errors are unmix (T − X W). So the weights
    that any trial meets are a small matrix times W plus another times the sparse T, and the errors
    are never written out. Column-major weights are fastest, since T touches few of their columns.
    """
    if not moves.any():
        unchanged = questions.cues @ weights
        return lambda: unchanged
    trial_count, cue_count = cues.shape
    unmix = _allow_for_earlier_trials(cues, moves, np.eye(trial_count))
    used = np.unique(outcomes.indices)
    targets = scaled(outcomes[:, used], columns=lambda_[used])

    def answer(start: np.ndarray) -> np.ndarray:
        """Each answer gains `to_answers` times T − X W, from the trials before its question."""
        is_earlier = np.arange(trial_count) < questions.trials[:, None]
        to_answers = np.where(is_earlier, questions.cues @ moves.T, 0) @ unmix
        answers = np.empty((len(to_answers), start.shape[1]), order="F")
        np.matmul(questions.cues - to_answers @ cues, start, out=answers)
        answers[:, used] += to_answers @ targets
        return answers

    # Likewise the weights gain `to_weights` times T − X W, from all the trials.
    to_weights = moves.T @ unmix
    if cue_count <= 2 * trial_count:  # This order of the product is cheaper, and a copy is small.
        start = weights.copy(order="K")
        np.matmul(np.eye(cue_count) - to_weights @ cues, start, out=weights)
        weights[:, used] += to_weights @ targets
        return partial(answer, start)
    answers = answer(weights)
    weights -= np.matmul(to_weights, cues @ weights, out=np.empty_like(weights))
    weights[:, used] += to_weights @ targets
    return lambda: answers
