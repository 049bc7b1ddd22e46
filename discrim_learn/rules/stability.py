"""What it means for a run to blow up, and which rates are safe.

A trial of a delta rule multiplies its own error by 1 − gain. The gain is the rate b times the
row's *reach*, xᵀ diag(α) x. At a gain of 1 or less no trial passes its target, so 1 / reach is the
safe rate. Past `NEUTRAL_GAIN` a trial enlarges its own error. A high gain alone is no blow-up,
since the other trials may undo its harm. What counts is how large things get, and each kind of
code judges that by what it can see:

- The trial loop and the kernels see every error of a delta rule. A run has blown up when a trial
  `overshoots` and leaves an error that `is_too_large`: more than `MOST_ERROR` times the outcome's
  largest target or starting prediction. That limit can be tight because it binds only trials that
  overshoot. A stable run may well meet a large error, on a row with large cue values.
- Any other rule has no gain to go by. A run has blown up when a prediction `is_too_large`: more
  than the rule's `blow_up` times the largest target, for each cue present.
- The closed forms see no trials, but the factor by which the gap to the equilibrium has grown.
  They ask whether that `is_bounded` by `MOST_GROWTH`. The limit is looser than `MOST_ERROR`,
  because a gap that has grown in one direction need not show in any trial's error.
- `trial_measures` sees its mappings' weights at the end of a session. If a gain was past
  `NEUTRAL_GAIN`, it asks whether their growth `is_bounded` by `MOST_WEIGHT_GROWTH`. That limit is
  the loosest, because right weights can be far larger than their targets, and because a user
  whose weights stay below it is warned all the same.

Weights that cease to be finite numbers have always blown up. All raise `blow_up_error`.

`may_overshoot`, `overshoots` and `is_too_large` take numbers or arrays. They call nothing of the
package, so that compiled code can use them through `compiling.inlined`.
"""

import math
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from discrim_learn._support.hints import Hint, Sentence
from discrim_learn.errors import DivergenceError
from discrim_learn.events import Events
from discrim_learn.events.matrices import Matrix, slices
from discrim_learn.events.stream import chunks
from discrim_learn.rules import Rates
from discrim_learn.rules.problem import Problem

NEUTRAL_GAIN = 2
# Trials are watched from a little below the neutral gain, because there two rows that disagree
# still swing the weights far beyond their targets: at 1.8, by nine times their difference.
STABLE_GAIN = 1.8
MOST_ERROR = 10.0
MOST_GROWTH = 100
MOST_WEIGHT_GROWTH = 1000  # Times the largest target or starting weight.

CELLS_AT_ONCE = 2**22  # The most predictions that `error_sizes` holds at a time.

Numbers = TypeVar("Numbers", float, np.ndarray)

_SCALE_THE_CUES = Hint("Or scale the cues down in your {}.", "dl.Events")


def may_overshoot(gain: Numbers) -> np.ndarray | bool:
    """Whether trials with this gain need watching."""
    return gain > STABLE_GAIN


def overshoots(error_before: Numbers, error_after: Numbers) -> np.ndarray | bool:
    """Whether a trial went as far past its target as only a gain above `STABLE_GAIN` takes it."""
    return error_after * np.sign(error_before) < (1 - STABLE_GAIN) * abs(error_before)


def is_too_large(value: Numbers, limit: Numbers) -> np.ndarray | bool:
    """Whether an error or a prediction is past its entry in `limits`."""
    return abs(value) > limit


def is_bounded(growth: ArrayLike, most: float = MOST_GROWTH) -> bool:
    """Whether nothing has grown more than `most` times over, or become NaN for want of a limit."""
    return bool((np.abs(growth) <= most).all())


def blow_up_error(cause: str, *fixes: Sentence, safe: float = math.nan) -> DivergenceError:
    """The error for whatever has blown up. Only a delta rule has a `safe` rate."""
    return DivergenceError(cause, safe, *fixes)


def reach(events: Events, rates: Rates) -> np.ndarray:
    """xᵀ diag(α) x for each row, or 0 for a row that never occurs."""
    x = events.cue_matrix
    if sparse.issparse(x):
        reached = x**2 @ rates.alpha
    else:
        reached = np.einsum("rc,rc,c->r", x, x, rates.alpha)
    occurs = events.frequency > 0
    return reached * occurs


def safe_rate(events: Events, rates: Rates) -> float:
    """The largest η, or β at the given α, at which no trial overshoots its target."""
    largest = reach(events, rates).max()
    return float(1 / largest) if largest else math.inf


def rounded_down(rate: float) -> float:
    """The rate to three digits, so that what a user copies from a message is still safe."""
    if not 0 < rate < math.inf:
        return rate
    unit = 10.0 ** (math.floor(math.log10(rate)) - 2)
    return math.floor(rate / unit * (1 + 1e-12)) * unit


def error_sizes(events: Events, scale: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    """By (member, outcome), the largest target in these rows, or prediction of these weights."""
    targets = abs(scale) * _largest_by_column(events.outcome_matrix)
    if weights is None or not weights.any():
        return targets
    return np.maximum(targets, _largest_predictions(events, weights))


def _largest_by_column(matrix: Matrix) -> np.ndarray:
    """The largest absolute value in each column."""
    if not sparse.issparse(matrix):
        return np.maximum(matrix.max(axis=0), -matrix.min(axis=0))
    largest = np.zeros(matrix.shape[1])
    np.maximum.at(largest, matrix.indices, abs(matrix.data))
    return largest


def _largest_predictions(events: Events, weights: np.ndarray) -> np.ndarray:
    """By (member, outcome), the largest absolute prediction for any row."""
    members, cues, outcomes = weights.shape
    side_by_side = weights.swapaxes(0, 1).reshape(cues, -1)
    # Weights that cancel predict 0 only up to rounding, which is no error that could grow.
    largest = 1e-9 * _largest_by_column(side_by_side)
    blocks = slices(len(events), CELLS_AT_ONCE // (members * outcomes))
    for block in blocks:
        # Slicing a sparse matrix copies it, which takes longer than a small product.
        x = events.cue_matrix if len(blocks) == 1 else events.cue_matrix[block]
        largest = np.maximum(largest, abs(x @ side_by_side).max(axis=0))
    return largest.reshape(members, outcomes)


def limits(problem: Problem, sizes: np.ndarray) -> np.ndarray:
    """By (member, outcome), how large a delta rule's error, or else a prediction, may be.

    `sizes` is from `error_sizes`. The limit of a prediction is for each cue present.
    """
    if problem.offer.is_delta_rule:
        return MOST_ERROR * sizes
    largest = sizes
    if not problem.offer.independent_outcomes:
        largest = sizes.max(axis=1, keepdims=True, initial=0)
    return problem.rule.blow_up * np.maximum(largest, np.ones_like(sizes))


def divergence(problem: Problem) -> DivergenceError:
    """The error for a run of this problem that has blown up."""
    if not problem.offer.is_delta_rule:
        return blow_up_error(
            f"The weights blew up: under {problem.rule.title} they grow far beyond their targets, "
            "or cease to be numbers.",
            "Lower the rule's rates.",
            _SCALE_THE_CUES,
        )
    rates = problem.rates
    safe = min(safe_rate(chunk, rates) for phase in problem.phases for chunk in chunks(phase))
    if "alpha" in problem.rule.parameters:
        fixes = [_lower_the_rate(rates, safe, ", or lower {}.", "alpha")]
    else:
        fixes = [_lower_the_rate(rates, safe), _SCALE_THE_CUES]
    return blow_up_error(
        f"The weights blew up: at the rate {rates.largest:g}, trials overshoot their targets and "
        "errors grow.",
        *fixes,
        safe=safe,
    )


def _lower_the_rate(rates: Rates, safe: float, ending: str = ".", *later_names: str) -> Hint:
    """The advice to set the rule's rates to a safe value, by the rule's own names for them."""
    names = rates.names or ("the rate",)
    blanks = " and ".join("{}" for _ in names)
    return Hint(f"Set {blanks} to {rounded_down(safe):g} or less{ending}", *names, *later_names)


def require_bounded(growth: np.ndarray, what: str, events: Events, rule: Rates) -> None:
    """Refuse a closed form in which `what` grows by these factors, unless they are bounded."""
    if is_bounded(growth):
        return
    safe = safe_rate(events, rule)
    raise blow_up_error(
        f"The rate is too high for these events: {what} does not settle.",
        _lower_the_rate(rule, safe),
        safe=safe,
    )
