"""Choosing a ridge by generalised cross-validation (GCV).

The score of a ridge is Σ f ‖t − Wᵀx‖² / (n − tr H)², where H is the hat matrix and n counts rows.
It stands for leaving out a whole row with all its tokens. Leaving out one token would leave its
exact copies in, and so would always favour no ridge at all.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from scipy import linalg, sparse

from discrim_learn.endstate.solver import LeastSquares
from discrim_learn.events import Events
from discrim_learn.events.matrices import Matrix, dense, scaled, slices, stored_values, svd

Score = Callable[[float], float]

# A ridge is sought as a power of ten times a unit, which is the sum of the squared singular values.
LOWEST_POWER = -14
HIGHEST_POWER = 3
MOST_EXACT = 2500  # With more rows and sparse cues than this, the score is estimated.
SAMPLES = 64


def choose_ridge(events: Events) -> float:
    """The ridge with the lowest score, to three significant digits."""
    occurs = events.frequency > 0
    root_frequency = np.sqrt(events.frequency[occurs])
    system = scaled(events.cue_matrix[occurs], root_frequency)
    targets = scaled(events.outcome_matrix[occurs], root_frequency)
    unit = _sum_of_squares(system)
    if not unit or not _sum_of_squares(targets):
        return 0.0  # Every ridge gives weights of 0.
    if sparse.issparse(system) and min(system.shape) > MOST_EXACT:
        return estimated_ridge(events, unit)
    return _exact_ridge(system, targets, unit)


def _exact_ridge(system: Matrix, targets: Matrix, unit: float) -> float:
    """Search the whole range of ridges, since each exact score costs next to nothing."""
    score = _exact_score(system, targets)

    def score_at(power: float) -> float:
        return score(unit * 10.0**power)

    step = 0.25
    powers = np.arange(HIGHEST_POWER, LOWEST_POWER - 0.1, -step)
    best = min(powers, key=score_at)
    return _ridge_between(score_at, unit, best - step, best + step, precision=1e-5)


def estimated_ridge(events: Events, unit: float) -> float:
    """Walk downhill from a typical cue's count, since each estimate takes a factorisation."""
    score = _estimated_score(events)

    @cache
    def score_at(power: float) -> float:
        return score(unit * 10.0**power)

    best = float(round(-np.log10(len(events.cues))))
    for step in (-1.0, 1.0):
        while LOWEST_POWER <= best + step <= HIGHEST_POWER:
            is_better = score_at(best + step) < 0.9999 * score_at(best)
            if not is_better:
                break
            best += step
    return _ridge_between(score_at, unit, best - 1, best + 1, precision=0.05)


def _ridge_between(
    score_at: Score, unit: float, lowest: float, highest: float, precision: float
) -> float:
    """The rounded ridge at the best power of ten between these two."""
    from scipy import optimize  # This import is late because it would slow every first run.

    found = optimize.minimize_scalar(
        score_at, bounds=(lowest, highest), options={"xatol": precision}
    )
    return float(f"{unit * 10**found.x:.3g}")


def _estimated_score(events: Events) -> Score:
    """A score that is proportional to the true one, give or take the noise of random draws.

    Random sums of the outcomes stand for all of them, and random signs z give n − tr H as the
    mean of zᵀ(I − H)z. Every ridge gets the same draws.
    """
    rng = np.random.default_rng(0)
    outcomes = events.outcome_matrix
    if outcomes.shape[1] > SAMPLES:
        outcomes = outcomes @ rng.choice([-1.0, 1.0], (outcomes.shape[1], SAMPLES))
    signs = rng.choice([-1.0, 1.0], (len(events), SAMPLES))
    # The signs are fitted beside the outcomes. The solver weighs rows by √f, which is undone here.
    root_frequency = np.sqrt(events.frequency)[:, None]
    divisor = np.where(root_frequency > 0, root_frequency, np.inf)
    targets = np.hstack([signs / divisor, dense(outcomes)])

    def score(ridge: float) -> float:
        solver = LeastSquares(events, np.ones(len(events.cues)), ridge, 1, with_rank=False)
        weights = solver.solve(lambda _: targets, goal=1e-6)
        errors = root_frequency * (targets - events.cue_matrix @ weights)
        degrees_of_freedom = (signs * errors[:, :SAMPLES]).sum()
        return _sum_of_squares(errors[:, SAMPLES:]) / degrees_of_freedom**2

    return score


def _exact_score(system: Matrix, targets: Matrix) -> Score:
    """The true score, which one decomposition gives for every ridge.

    Along a singular vector with the value σ, a ridge leaves the share ridge / (σ² + ridge) of the
    targets unfitted. What lies outside all those vectors is never fitted.
    """
    squares, explained = _spectrum(system, targets)
    spare_rows = system.shape[0] - len(squares)
    never_fitted = max(_sum_of_squares(targets) - explained.sum(), 0) if spare_rows else 0

    def score(ridge: float) -> float:
        unfitted = ridge / (squares + ridge)
        squared_error = never_fitted + unfitted**2 @ explained
        degrees_of_freedom = spare_rows + unfitted.sum()
        return float(squared_error / degrees_of_freedom**2)

    return score


def _spectrum(system: Matrix, targets: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """The squared singular values, and the targets' sum of squares along each left vector."""
    if not sparse.issparse(system):
        axes, singular, _ = svd(system)
        squares = singular**2
    elif system.shape[0] <= system.shape[1]:
        squares, axes = linalg.eigh(dense(system @ system.T), driver="evd")
    else:
        # The left vectors would be system @ axes / σ. They are never formed: Uᵀ T takes less room.
        squares, axes = linalg.eigh(dense(system.T @ system), driver="evd")
        kept = squares > 1e-15 * squares[-1]
        squares = squares[kept]
        axes = axes[:, kept] / np.sqrt(squares)
        targets = system.T @ targets
    explained = np.zeros(len(squares))
    for block in slices(targets.shape[1], 2**23 / len(axes)):
        explained += ((targets[:, block].T @ axes) ** 2).sum(axis=0)
    return squares.clip(0), explained


def _sum_of_squares(matrix: Matrix) -> float:
    return float(np.linalg.norm(stored_values(matrix)) ** 2)
