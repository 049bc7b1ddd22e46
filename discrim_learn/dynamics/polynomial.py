"""The mean's move by sparse products alone, with no matrix of cues × cues.

The φ of expansion.py is expanded in Chebyshev polynomials of M. The terms needed grow with the
square root of the last trial, so this route suits early trials.
"""

import math
from collections.abc import Iterator

import numpy as np
from scipy import fft, sparse

from discrim_learn._support.progress import Progress
from discrim_learn.dynamics.course import Record
from discrim_learn.dynamics.expansion import TERMS_AT_ONCE, Expansion
from discrim_learn.events.matrices import dense, slices, stored_values

WIDTH = 32  # So many outcomes go together; more would not stay in the processor's cache.
# The last trial that is accurate, in time constants of the fastest mode. Rounding acts like a mode
# that is 1e-16 times as fast, so its error grows with the trials.
LATEST = 1e8
ACCURACY = 1e-13  # A term that is smaller beside the weights is left out.


class Polynomial(Expansion):
    """The route by products, which serves several sets of outcomes at once."""

    @property
    def is_accurate(self) -> bool:
        return self._spectrum.ends_within(LATEST)

    @property
    def seconds(self) -> float:
        matrix = self._common.matrix
        cost_of_cell = 1 if sparse.issparse(matrix) else 0.1
        cells = cost_of_cell * stored_values(matrix).size + sum(matrix.shape)
        seconds_of_term = 3e-5 + 1e-9 * cells * (len(self._common.columns) + 1)
        return float(self._most_terms(self._spectrum.stage.trials) * seconds_of_term)

    def _add_finite(self, records: list[Record], report: Progress) -> None:
        spectrum = self._spectrum
        expansions = [self._coefficients(record.trials) for record in records]
        term_count = max(len(coefficients) for coefficients in expansions)
        for part in slices(len(spectrum.columns), WIDTH):
            columns = spectrum.columns[part]
            errors = np.array(dense(self._common.errors(self._start, part)), order="C")
            first_step = spectrum.step(errors, part)
            if not first_step.any():  # Whatever the rate, a mean at its equilibrium stays there.
                report(len(columns))
                continue
            spectrum.require_bounded()

            along_fast = spectrum.fast_modes.T @ first_step
            for record in records:
                phi = spectrum.phi(spectrum.fast_rates, record.trials)
                self._add_fast(record, columns, phi, along_fast)
            # The fast modes are orthogonal only up to rounding. If their errors stayed, each term
            # would hold the same trace of them, which would add up in proportion to the trials.
            fast_fit = spectrum.fast_modes @ (along_fast / spectrum.fast_rates[:, None])
            errors -= self._common.matrix @ fast_fit

            for numbers, terms in self._terms(errors, part, term_count):
                for record, coefficients in zip(records, expansions, strict=True):
                    needed = coefficients[numbers]  # A record with early trials needs fewer terms.
                    self._add_terms(record, columns, needed, terms[: len(needed)])
                report(len(columns) * len(terms) / term_count)

    def _add_terms(
        self, record: Record, columns: np.ndarray, coefficients: np.ndarray, terms: np.ndarray
    ) -> None:
        """Add R times the terms, in the amounts `coefficients` (term, trial), to these outcomes."""
        terms = self._of_cues(record, terms)
        root_alpha = np.sqrt(self._common.rule.alpha[record.cues, None])
        if len(root_alpha) and np.ptp(root_alpha) == 0:
            coefficients = coefficients * root_alpha[0]  # They are far fewer than the terms.
        else:
            terms = terms * root_alpha
        record.add(columns, coefficients.T, terms, amid_solves=False)

    def _terms(
        self, errors: np.ndarray, part: slice, count: int
    ) -> Iterator[tuple[slice, np.ndarray]]:
        """Tₖ(I − 2 M / bound) · g for each k, as the numbers k and their terms, in blocks.

        Each block overwrites the last, and `errors` are overwritten too. With y = 1 − 2 μ / bound,
        Chebyshev's recurrence says that Tₖ₊₁ − Tₖ = (Tₖ − Tₖ₋₁) − (4 μ / bound) Tₖ, where the
        first step is half as large.

        The recurrence runs on the rows' errors. On the weights it would be shorter, but rounding
        would pile up in the directions that no row can detect.
        """
        spectrum = self._spectrum
        block = np.empty((min(TERMS_AT_ONCE, count), len(self._common.cues), errors.shape[1]))
        difference = np.zeros_like(errors)
        factor = 2 / spectrum.bound
        for numbers in slices(count, TERMS_AT_ONCE):
            terms = block[: numbers.stop - numbers.start]
            for term in terms:
                term[:] = spectrum.without_fast(spectrum.step(errors, part))
                difference -= self._common.matrix @ (factor * term)
                errors += difference
                factor = 4 / spectrum.bound
            yield numbers, terms

    def _coefficients(self, trials: np.ndarray) -> np.ndarray:
        """φ's expansion between 0 and the bound, as terms × trials, as far as it matters.

        The coefficients are the cosine transform of φ's values at Chebyshev's nodes.
        """
        bound = self._spectrum.bound
        count = fft.next_fast_len(self._most_terms(trials))
        nodes = bound * np.sin(np.pi * (np.arange(count) + 0.5) / (2 * count)) ** 2
        phi = self._spectrum.phi(nodes, trials)
        coefficients = fft.dct(phi, axis=1).T / count
        coefficients[0] /= 2
        # The weights are at least about the first step times the smaller of these two.
        scale = np.minimum(abs(phi[:, 0]), 10 / bound)
        matters = (abs(coefficients) > ACCURACY * scale).any(axis=1)
        last_needed = np.flatnonzero(matters).max(initial=0)
        return coefficients[: last_needed + 1]

    def _most_terms(self, trials: np.ndarray) -> int:
        """Enough terms, since the k-th coefficient of (1 − μ)ⁿ is about exp(−k² / (n · bound))."""
        last_time = self._spectrum.times(trials).max(initial=0)
        return 32 + int(6 * math.sqrt(last_time) * math.sqrt(self._spectrum.bound))
