"""The mean's move by ridge solves, at the same cost for any trial.

poles.py says which terms are needed. A pole's first term is the ridge fit to the errors at the
start, and is refined as an end state is. Each further term takes one more solve with the same
sparse factor. The solves are in the units of the weights, with K + diag(1 / (γ α)), because
scaling the cues by √α would round away their exact dependencies.
"""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy import sparse

from discrim_learn._support.progress import Progress
from discrim_learn.dynamics.course import Record
from discrim_learn.dynamics.expansion import TERMS_AT_ONCE, Expansion
from discrim_learn.dynamics.modes import Modes
from discrim_learn.dynamics.poles import Pole, bands_of, fit_poles
from discrim_learn.endstate.cholesky import Cholesky, TooLarge
from discrim_learn.endstate.limit import unexplained
from discrim_learn.endstate.rank import GramMatrices, RowBlock, gram_matrices
from discrim_learn.endstate.refinement import refine
from discrim_learn.events.matrices import Matrix, dense, scaled, slices

# The last trial that is accurate, in time constants of the fastest mode. The ridge is then 1e-12
# of the largest entry beside it, so a solve still gets some digits right, and can correct itself.
LATEST = 1e13
TOLERANCE = 5e-9  # The error that a solve may bring to the move, relative to the move's size.
MOST_CORRECTIONS = 4
TERM_CELLS = 2**21  # The outcomes go in blocks whose terms are this large,
LEAST_WIDTH = 128  # but no narrower than this, since each solve reads the whole factor.


class Rational(Expansion):
    """The route by solves, for one set of outcomes."""

    @property
    def is_accurate(self) -> bool:
        return self._spectrum.ends_within(LATEST) and self._poles is not None

    @property
    def least_seconds(self) -> float:
        """About the least that `seconds` can be. Unlike that, it takes no Gram matrix to find."""
        if not len(self._trials) or not self._spectrum.ends_within(LATEST):
            return math.inf
        inputs = self._common.inputs
        cues_in_rows = (inputs != 0).sum(axis=1).astype(np.float64)
        return 5e-7 * float(cues_in_rows @ cues_in_rows) * self._pole_count

    @property
    def seconds(self) -> float:
        if self._gram is None:
            return math.inf
        pattern = self._gram.pattern
        entries = pattern.cells + 8 * len(pattern.column_indices)
        seconds_of_factor = 2e-8 * entries + 2e-11 * pattern.cells**1.5
        seconds_of_solve = 3e-4 + 1e-10 * entries * (len(self._common.columns) + 25)
        solves = 10 + 15 * self._pole_count
        return float(self._pole_count * seconds_of_factor + solves * seconds_of_solve)

    @cached_property
    def _trials(self) -> np.ndarray:
        """The stage's trials that need terms."""
        trials = self._spectrum.stage.trials
        return trials[(trials > 0) & np.isfinite(trials)]

    @cached_property
    def _pole_count(self) -> int:
        return len(bands_of(self._spectrum, self._trials))

    @cached_property
    def _poles(self) -> list[Pole] | None:
        return fit_poles(self._spectrum, self._trials)

    @cached_property
    def _rows(self) -> RowBlock:
        """The cues of the rows, and each row's weight p b in K."""
        common = self._common
        return RowBlock(sparse.csr_array(common.inputs), common.probability * common.beta)

    @cached_property
    def _gram(self) -> GramMatrices | None:
        """K and the plan of its factor, or None if that would be too large."""
        try:
            return gram_matrices(lambda: [self._rows], len(self._common.columns))
        except TooLarge:
            return None

    def _add_finite(self, records: list[Record], report: Progress) -> None:
        assert self._poles is not None and self._gram is not None
        columns = self._common.columns
        widest = max(TERM_CELLS / len(self._common.cues), LEAST_WIDTH)
        blocks = np.array_split(columns, math.ceil(len(columns) / widest))
        term_count = sum(len(pole.coefficients) for pole in self._poles)
        for pole in self._poles:
            ridge = _Ridge(self._common, self._rows, self._gram, pole.gamma)
            if not ridge.is_sound:
                raise self._spectrum.too_late()
            for block in blocks:
                for added in self._add_pole(records, block, pole, ridge):
                    report(len(block) * added / term_count)
            del ridge  # Only one factor need be held at a time.

    def _add_pole(
        self, records: list[Record], columns: np.ndarray, pole: Pole, ridge: "_Ridge"
    ) -> Iterator[int]:
        """Add the pole's terms to these outcomes, a few at a time, and yield how many each time."""
        count = len(pole.coefficients)
        rows = self._rows._replace(targets=self._errors(columns))
        first_step = dense(scaled(rows.x, rows.frequency).T @ rows.targets)
        if not first_step.any():  # Whatever the rate, a mean at its equilibrium stays there.
            yield count
            return
        self._spectrum.require_bounded()
        if self._poles and pole is self._poles[0]:
            self._mend_fast(records, columns, first_step, self._poles)

        tolerances = self._tolerances(pole)
        terms = ridge.terms(ridge.fit(rows, first_step, tolerances[0]), tolerances[1:])
        # The terms that wait to be added take no more room than the result.
        room = sum(record.values.size for record in records) // first_step.size
        waiting = np.empty((np.clip(room, 1, min(count, TERMS_AT_ONCE)), *first_step.shape))
        del rows, first_step  # Only the first term needs them.
        for numbers in slices(count, len(waiting)):
            batch = waiting[: numbers.stop - numbers.start]
            for place in batch:
                place[:] = next(terms)
            for record in records:
                amounts = self._at(record, pole.coefficients[numbers].T)
                record.add(columns, amounts, self._of_cues(record, batch), amid_solves=True)
            yield len(batch)

    def _at(self, record: Record, values: np.ndarray) -> np.ndarray:
        """Values with a row for each of `_trials`, at the record's trials. Trial 0 gets 0."""
        places = np.searchsorted(self._trials, record.trials)
        return np.asarray(values[places] * (record.trials > 0)[:, None])

    def _errors(self, columns: np.ndarray) -> Matrix:
        """These outcomes' prediction errors at the start, on the rows that teach them."""
        common = self._common
        errors = unexplained(common.rule, self._start, columns, common.events)
        return errors if len(common.rows) == len(common.events) else errors[common.rows]

    def _mend_fast(
        self, records: list[Record], columns: np.ndarray, first_step: np.ndarray, poles: list[Pole]
    ) -> None:
        """Add what the terms will miss of the fast modes, to which they were not fitted."""
        spectrum = self._spectrum
        root_alpha = np.sqrt(self._common.rule.alpha[self._common.cues, None])
        along_fast = (root_alpha * spectrum.fast_modes).T @ first_step
        fitted = sum(pole.values(spectrum.fast_rates) for pole in poles)
        missed = spectrum.phi(spectrum.fast_rates, self._trials) - fitted
        for record in records:
            self._add_fast(record, columns, self._at(record, missed), along_fast)

    def _tolerances(self, pole: Pole) -> np.ndarray:
        """The relative error that each of the pole's terms may have. Later terms inherit it."""
        # A term is at most this much larger than the move at each trial.
        sizes = np.maximum(pole.gamma / self._spectrum.times(self._trials), 1)
        from_here_on = np.cumsum(abs(pole.coefficients[::-1]) * sizes, axis=0)[::-1]
        return np.asarray(TOLERANCE / np.maximum(from_here_on.max(axis=1), TOLERANCE))


class _Ridge:
    """The factor of K + D for one pole, where D = diag(1 / (γ α)). z stands for (K + D)⁻¹ D."""

    def __init__(self, modes: Modes, rows: RowBlock, gram: GramMatrices, gamma: float) -> None:
        self._rows = rows
        alpha = modes.rule.alpha[modes.cues]
        self._ridges = 1 / (gamma * alpha)
        self._factor = Cholesky(gram.weighted + sparse.diags_array(self._ridges), gram.pattern, 0)

        # Random weights show how large a solve's error is, before and after each correction.
        probe = np.sqrt(alpha)[:, None] * np.random.default_rng(0).standard_normal((len(alpha), 1))
        self._errors: list[float] = []
        shrunk = self._times_z(probe, tolerance=math.inf)
        for _ in range(MOST_CORRECTIONS):
            correction = self._correction(probe, shrunk)
            shrunk += correction
            self._errors.append(abs(correction).max() / abs(probe).max())
        self.is_sound = self._errors[-1] <= TOLERANCE and not self._factor.dropped.any()

    def fit(self, rows: RowBlock, right: np.ndarray, tolerance: float) -> np.ndarray:
        """The ridge fit to the rows' targets T, where `right` is Xᵀ diag(p b) T."""
        weights = self._factor.solve(right)
        refine(self, weights, lambda: [rows], self._ridges, tolerance)
        return weights

    def terms(self, term: np.ndarray, tolerances: np.ndarray) -> Iterator[np.ndarray]:
        """The first term, and then a further one within each tolerance.

        Chebyshev's recurrence is Tₖ₊₁ = (4 z − 2) Tₖ − Tₖ₋₁, except that T₁ = (2 z − 1) T₀.
        """
        yield term
        earlier = None
        for tolerance in tolerances:
            following = self._times_z(term, tolerance)
            following *= 2
            following -= term
            if earlier is not None:
                following *= 2
                following -= earlier
            earlier = term
            term = following
            yield term

    def corrected(self, weights: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        """The weights after one Newton step."""
        return weights + self._factor.solve(gradient)

    def _times_z(self, weights: np.ndarray, tolerance: float) -> np.ndarray:
        shrunk = self._factor.solve(self._ridges[:, None] * weights)
        for error in self._errors:
            if error <= tolerance:
                break
            shrunk += self._correction(weights, shrunk)
        return shrunk

    def _correction(self, weights: np.ndarray, shrunk: np.ndarray) -> np.ndarray:
        """What `shrunk` lacks of z times the weights.

        K is applied through the rows. Its own entries are rounded, which would teach directions
        that no row can detect.
        """
        x = self._rows.x
        predictions = x @ shrunk
        predictions *= self._rows.frequency[:, None]
        return self._factor.solve(self._ridges[:, None] * (weights - shrunk) - x.T @ predictions)
