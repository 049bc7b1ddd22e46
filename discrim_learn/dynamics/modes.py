"""The directions in weight space along which the mean learns independently, and their rates.

A row with the cues x and the target t is drawn with the probability p, and teaches at the rate b.
With K = Σ p b x xᵀ, one trial changes an outcome's mean weights w by diag(α) (Σ p b t x − K w).
With R = diag(√α), the matrix R K R is symmetric, so it equals V diag(rates) Vᵀ. Each column of V
is a mode: on every trial, the mean covers that mode's rate of its remaining way along it.

`Modes` finds them all. `largest_eigenpairs` finds just the fastest, where all would be too many.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from discrim_learn._support.hints import Hint
from discrim_learn.endstate.limit import presence_of, present_rows
from discrim_learn.endstate.rank import rank_of
from discrim_learn.errors import InputError, require_memory
from discrim_learn.events import Events
from discrim_learn.events.matrices import Matrix, dense, scaled, slices, svd
from discrim_learn.rules import Rates

EPSILON = float(np.finfo(np.float64).eps)
MOST_CELLS_FOR_SVD = 10**6
# A Gram matrix resolves modes down to this share of the fastest; slower ones get a second look.
GRAM_RESOLUTION = 1e-6
SLOWEST_RESOLVED = 1e-26  # No method resolves a mode below this share of the fastest.
MOST_MODES = 25_000
BLOCK_CELLS = 2 * 10**7

# From a random start, so many steps of Lanczos's method miss the largest eigenvalue by more than
# this margin with a chance of about 1e-9, whatever the other eigenvalues are.
LANCZOS_STEPS = 100
LANCZOS_MARGIN = 1.02
LANCZOS_CONVERGED = 1e-15


@dataclass(frozen=True, eq=False)
class Modes:
    """The modes that some outcomes share in one phase. The costly parts are found on first use."""

    events: Events
    rule: Rates
    columns: np.ndarray  # The outcomes that share them.
    rows: np.ndarray  # The rows that occur and teach these outcomes something.
    beta: np.ndarray  # The b of each of those rows.

    @cached_property
    def probability(self) -> np.ndarray:
        """The chance that a trial draws each of `rows`."""
        return self.events.frequency[self.rows] / self.events.frequency.sum()

    @property
    def row_scale(self) -> np.ndarray:
        """√(p b), the root of each row's weight in K."""
        return np.sqrt(self.probability * self.beta)

    @cached_property
    def cues(self) -> np.ndarray:
        """The cues whose weights can move."""
        occurs = abs(self.events.cue_matrix[self.rows]).sum(axis=0) > 0
        return np.flatnonzero(occurs & (self.rule.alpha > 0))

    @cached_property
    def inputs(self) -> Matrix:
        """The cue matrix, for `rows` and `cues`."""
        return self.events.cue_matrix[self.rows][:, self.cues]

    @cached_property
    def matrix(self) -> Matrix:
        """The rows × cues matrix B for which R K R = BᵀB."""
        return scaled(self.inputs, self.row_scale, np.sqrt(self.rule.alpha[self.cues]))

    @cached_property
    def rank(self) -> int:
        """The number of modes. Frequencies and rates have no say in it."""
        return rank_of(self.inputs) if len(self.cues) else 0

    @property
    def seconds(self) -> float:
        """A rough cost of finding the modes and the gaps, for choosing between methods."""
        rows = len(self.rows)
        cues = len(self.cues)
        shorter_side = min(rows, cues)
        longer_side = cues if self._suits_gram else 3 * max(rows, cues)  # An SVD is slower.
        return 2e-10 * shorter_side * (shorter_side * longer_side + cues * len(self.columns))

    @property
    def are_affordable(self) -> bool:
        """Whether the modes can be found in the memory that there is, and within hours."""
        try:
            self._require_affordable()
        except InputError:
            return False
        return True

    def _require_affordable(self) -> None:
        cues = len(self.cues)
        most_modes = min(len(self.rows), cues)
        what = f"The modes of {cues:,} cues"
        if most_modes > MOST_MODES:
            raise InputError(f"{what} would take too long to find; the limit is {MOST_MODES:,}.")
        require_memory(5 * 8 * cues * most_modes, what)

    @property
    def rates(self) -> np.ndarray:
        """The share of its remaining way that each mode covers in a trial, slowest first."""
        rates, _ = self._eigenpairs
        return rates

    @property
    def vectors(self) -> np.ndarray:
        """V, with a row for each of `cues`."""
        _, vectors = self._eigenpairs
        return vectors

    @cached_property
    def directions(self) -> np.ndarray:
        """R V over all cues: what a unit step along each mode does to the weights."""
        directions = np.zeros((len(self.rule.alpha), self.rank))
        directions[self.cues] = np.sqrt(self.rule.alpha[self.cues, None]) * self.vectors
        return directions

    @property
    def coordinates(self) -> np.ndarray:
        """R⁻¹ V over all cues: its transpose splits a change of the weights into modes."""
        return self.directions / np.where(self.rule.alpha > 0, self.rule.alpha, 1)[:, None]

    def errors(self, start: np.ndarray | None, part: slice = slice(None)) -> Matrix:
        """The prediction errors of the weights `start` (None for 0), times `row_scale`.

        `start` has all outcomes. The result has a column for each in this `part` of `columns`.
        """
        columns = self.columns[part]
        targets = self.events.outcome_matrix[:, columns][self.rows]
        errors = scaled(targets, columns=self.rule.lambda_[columns])
        if start is not None:
            errors = dense(errors) - self.events.cue_matrix[self.rows] @ start[:, columns]
        return scaled(errors, self.row_scale)

    def gaps(self, start: np.ndarray | None, accuracy: float = 1e-13) -> np.ndarray:
        """The way to go, as modes × outcomes: the equilibrium is start + directions @ gaps."""
        gaps = np.zeros((self.rank, len(self.columns)))
        if not self.rank:
            return gaps
        # Rounding in the fast modes swamps the slow ones, by the ratio of their rates.
        needs_refining = EPSILON * self.rates[-1] > accuracy * self.rates[0]
        for part in slices(len(self.columns), BLOCK_CELLS / max(self.matrix.shape)):
            errors = self.errors(start, part)
            if needs_refining:
                gaps[:, part] = self._refined_fit(dense(errors))
            else:
                gaps[:, part] = self._fit(errors)
        return gaps

    def _fit(self, errors: Matrix) -> np.ndarray:
        """The steps along the modes that best fit these errors: diag(1 / rates) Vᵀ Bᵀ errors."""
        return ((errors.T @ self.matrix) @ self.vectors / self.rates).T

    def _refined_fit(self, errors: np.ndarray) -> np.ndarray:
        """Fit the errors, and then what is left of them, while that halves the correction."""
        gaps = self._fit(errors)
        last_size = np.inf
        while True:
            correction = self._fit(errors - self.matrix @ (self.vectors @ gaps))
            gaps += correction
            size = np.abs(correction).max()
            has_halved = size < last_size / 2
            if not has_halved:
                return gaps
            last_size = size

    @property
    def _suits_gram(self) -> bool:
        """Whether B is so tall, large and sparse that BᵀB is decomposed in its place."""
        rows = len(self.rows)
        cues = len(self.cues)
        is_sparse = sparse.issparse(self.events.cue_matrix)
        return is_sparse and rows > cues and rows * cues > MOST_CELLS_FOR_SVD

    @cached_property
    def _eigenpairs(self) -> tuple[np.ndarray, np.ndarray]:
        if not len(self.cues):
            return np.zeros(0), np.zeros((0, 0))
        self._require_affordable()
        rank = self.rank
        if self._suits_gram:
            rates, vectors = _eigenpairs_by_gram(self.matrix)
        else:
            rates, vectors = _eigenpairs_by_svd(dense(self.matrix))
        # The other eigenvalues are 0 but for rounding.
        rates = rates[-rank:]
        vectors = np.ascontiguousarray(vectors[:, -rank:])
        if not rates[0] > SLOWEST_RESOLVED * rates[-1]:
            raise InputError(
                "The slowest mode is over 1e26 times slower than the fastest, which double "
                "precision cannot resolve. Drop the rarest events.",
                Hint("Or rescale the cues in your {}.", "dl.Events"),
            )
        return rates, vectors


def modes_of(events: Events, rule: Rates) -> Iterator[Modes]:
    """The outcomes, in sets that have the same b on every row and so the same modes."""
    # With β1 = β2, it does not matter where an outcome is present.
    differs = rule.present != rule.absent
    presence = presence_of(events) if differs.any() else None
    sets = defaultdict(list)
    for column, (beta1, beta2) in enumerate(zip(rule.present, rule.absent, strict=True)):
        rows_with_beta1 = tuple(present_rows(presence, column)) if differs[column] else ()
        sets[beta1, beta2, rows_with_beta1].append(column)
    for (beta1, beta2, rows_with_beta1), columns in sets.items():
        beta = np.full(len(events), beta2)
        beta[list(rows_with_beta1)] = beta1
        teaching = np.flatnonzero((beta > 0) & (events.frequency > 0))
        yield Modes(events, rule, np.array(columns), teaching, beta[teaching])


def triangle_of(matrix: np.ndarray) -> np.ndarray:
    """The triangle of the matrix's QR factorisation: fewer rows, with the same Gram matrix."""
    return np.asarray(np.linalg.qr(matrix, mode="r"))


def _eigenpairs_by_svd(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The eigenpairs of matrixᵀ matrix, ascending, without squaring its condition number."""
    if matrix.shape[0] > matrix.shape[1]:
        matrix = triangle_of(matrix)
    _, singular, vectors = svd(matrix)
    return singular[::-1] ** 2, vectors[::-1].T


def _eigenpairs_by_gram(matrix: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """The eigenpairs of matrixᵀ matrix, ascending, without a dense copy of the matrix."""
    gram = (matrix.T @ matrix).toarray(order="F")
    rates, vectors = linalg.eigh(gram, driver="evd", overwrite_a=True)
    slow = int(np.searchsorted(rates, GRAM_RESOLUTION * rates[-1]))
    if slow:
        # The slow modes span the right space, but are mixed up within it. An SVD of the matrix
        # on that space tells them apart. It takes the rows a block at a time.
        basis = np.ascontiguousarray(vectors[:, :slow])
        triangle = np.zeros((0, slow))
        for part in slices(matrix.shape[0], max(slow, BLOCK_CELLS / slow)):
            triangle = triangle_of(np.vstack([triangle, matrix[part] @ basis]))
        rates[:slow], rotation = _eigenpairs_by_svd(triangle)
        vectors[:, :slow] = basis @ rotation
    return rates, vectors


class LargestEigenpairs(NamedTuple):
    """Some of the largest eigenpairs, to full precision. Repeated ones may be missing."""

    values: np.ndarray
    vectors: np.ndarray
    bound: float  # No eigenvalue is larger.


def largest_eigenpairs(
    times: Callable[[np.ndarray], np.ndarray], size: int, seed: int = 0
) -> LargestEigenpairs:
    """Lanczos's method, for a positive semidefinite matrix that is known only by its products.

    It builds an orthonormal basis in which the matrix is tridiagonal, and decomposes that.
    """
    basis = np.empty((min(LANCZOS_STEPS, size), size))
    diagonal: list[float] = []
    off_diagonal: list[float] = []
    vector = np.random.default_rng(seed).standard_normal(size)
    for step in range(len(basis)):
        basis[step] = vector / linalg.norm(vector)
        vector = times(basis[step])
        diagonal.append(vector @ basis[step])
        so_far = basis[: step + 1]
        for _ in range(2):  # The second pass removes what rounding left after the first.
            vector = vector - (so_far @ vector) @ so_far
        off_diagonal.append(linalg.norm(vector))
        if off_diagonal[-1] <= LANCZOS_CONVERGED * max(np.abs(diagonal)):
            break
    values, rotation = linalg.eigh_tridiagonal(diagonal, off_diagonal[:-1])
    largest = max(float(values[-1]), 0.0)
    residuals = abs(off_diagonal[-1] * rotation[-1])
    is_found = (residuals <= LANCZOS_CONVERGED * largest) & (values > 1e-6 * largest)
    vectors = basis[: len(values)].T @ rotation[:, is_found]
    return LargestEigenpairs(values[is_found], vectors, LANCZOS_MARGIN * largest)
