"""What every method takes: a run of trials, their rows, and what to record along the way.

The kernels take a sparse matrix as its row starts, columns and values. The indices are unsigned, so
that numba adds no test for negative ones.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from discrim_learn.events import Events
from discrim_learn.events.matrices import Matrix, scaled
from discrim_learn.incremental.delta.lanes import Slowing
from discrim_learn.incremental.delta.tape import Tape
from discrim_learn.incremental.snapshots import Snapshots, as_arrays
from discrim_learn.rules import Rates
from discrim_learn.rules.stability import may_overshoot, reach


class CueRows(NamedTuple):
    """Each row's cues, for the forward pass."""

    starts: np.ndarray
    columns: np.ndarray
    values: np.ndarray | None  # The factors x, or None if all are 1.
    saliences: np.ndarray | None  # The factors α · x, apart from `alpha`.
    alpha: float  # The α that all cues share, or 1.
    overshoot: np.ndarray  # See `Rows.overshoot`.


class JoinedRows(NamedTuple):
    """Each row's cues and then its outcomes, for the backward pass.

    The outcomes are numbered on from the last cue.
    """

    starts: np.ndarray  # Row r's cues start at starts[2r], and its outcomes at starts[2r + 1].
    columns: np.ndarray
    values: np.ndarray | None  # The factors x and t, or None if all are 1.
    saliences: np.ndarray | None  # As in `CueRows`, in the places of `values`.


@dataclass(frozen=True, eq=False)
class Rows:
    """Events under a rule, in the forms that the methods read. Each is made once, if needed."""

    events: Events
    rates: Rates
    dtype: np.dtype

    @cached_property
    def reach(self) -> np.ndarray:
        """xᵀ diag(α) x for each row that occurs."""
        return reach(self.events, self.rates)

    @cached_property
    def overshoot(self) -> np.ndarray:
        """The reach of each row that could make the weights blow up, and 0 for the others."""
        return self.reach * may_overshoot(self.reach * self.rates.largest)

    @cached_property
    def shared_alpha(self) -> float | None:
        """The α of all cues, or None if they differ."""
        alpha = self.rates.alpha
        return float(alpha[0]) if (alpha == alpha[0]).all() else None

    @cached_property
    def cues_per_trial(self) -> float:
        """How many cues the average trial has."""
        x = self.events.cue_matrix
        counts = np.diff(x.indptr) if sparse.issparse(x) else np.count_nonzero(x, axis=1)
        return float(np.average(counts, weights=self.events.frequency))

    @cached_property
    def entries_per_trial(self) -> float:
        """How many cues and outcomes the average trial has."""
        return float(np.average(self._entries_by_row, weights=self.events.frequency))

    def entries(self, order: np.ndarray) -> int:
        """How many cues and outcomes these trials have in all."""
        return int(self._entries_by_row[order].sum())

    @cached_property
    def _entries_by_row(self) -> np.ndarray:
        return np.diff(self.joined.starts[::2])

    @cached_property
    def cues(self) -> CueRows:
        starts, columns, values = as_arrays(self.events.cue_matrix, self.dtype)
        x = as_factors(values)
        if self.shared_alpha is not None:
            return CueRows(starts, columns, x, x, self.shared_alpha, self.overshoot)
        saliences = self.rates.alpha.astype(self.dtype)[columns] * values
        return CueRows(starts, columns, x, saliences, 1.0, self.overshoot)

    @cached_property
    def joined(self) -> JoinedRows:
        x = sparse.csr_array(self.events.cue_matrix)
        targets = sparse.csr_array(self.targets)
        both = sparse.hstack([x, targets], format="csr")
        starts = np.repeat(both.indptr.astype(np.uint64), 2)[:-1]
        starts[1::2] += np.diff(x.indptr).astype(np.uint64)
        values = both.data.astype(self.dtype, copy=False)
        if self.shared_alpha is None:
            alpha = np.append(self.rates.alpha, np.ones(targets.shape[1])).astype(self.dtype)
            saliences = alpha[both.indices] * values
        else:
            saliences = None if as_factors(x.data) is None else values
        columns = both.indices.astype(np.uint16 if both.shape[1] <= 2**16 else np.uint32)
        return JoinedRows(starts, columns, as_factors(values), saliences)

    @cached_property
    def by_outcome(self) -> Matrix:
        """The outcomes, in a form that is quick to slice by column."""
        outcomes = self.events.outcome_matrix
        return outcomes.tocsc() if sparse.issparse(outcomes) else outcomes

    @cached_property
    def targets(self) -> Matrix:
        """The outcomes times λ."""
        if (self.rates.lambda_ == 1).all():
            return self.events.outcome_matrix
        return scaled(self.events.outcome_matrix, columns=self.rates.lambda_)


@dataclass(frozen=True, eq=False)
class Stretch:
    """Consecutive trials on one set of rows, for one or more learners."""

    rows: Rows
    orders: np.ndarray  # The row of each (learner, trial).
    trials_before: int  # How many trials the learners have had in their whole life.
    from_zero: bool  # Whether all weights are 0. Reading them to find out would page them in.
    snapshots: Snapshots
    predictions: np.ndarray | None  # An array of (trial, outcome) to fill, for a single learner.
    report: Callable[[float], object]  # This is told the share of the stretch that was just done.
    tape: Tape  # The trials before this stretch that the first learner has yet to learn.
    trials_after: int  # How many more trials will come before anything looks at the weights.

    def slowing(self, first: int) -> Slowing:
        """How the rate decays from this trial of the stretch on."""
        return Slowing(self.rows.rates.decay, int(self.trials_before + first))


def as_factors(values: np.ndarray) -> np.ndarray | None:
    """The values, or None if all are 1."""
    return None if (values == 1).all() else values
