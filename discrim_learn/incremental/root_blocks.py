"""Recursive least squares on many cues: a block of trials at a time, through matrix products.

The rule's step turns the rows of the root S, so that a trial's loadings S x end up in one row, the
gain. For the trials X of a block, one QR factorisation does the same:

    Qᵀ [ I     0 ]  =  [ R  gains     ]        W += gainsᵀ R⁻ᵀ (T − X W)
       [ S Xᵀ  S ]     [ 0  the new S ]

The weights and SᵀS are those of the step, up to rounding. S itself is another root of that matrix.
BLAS is column-major, so it gets the transposes of our arrays, which it can change in place.
"""

import numpy as np
from scipy import linalg, sparse
from scipy.linalg.blas import dgemm, dtrsm
from scipy.sparse.csgraph import connected_components

from discrim_learn._support.progress import Progress
from discrim_learn.events import Events
from discrim_learn.events.matrices import dense, slices
from discrim_learn.incremental.driver import Batch
from discrim_learn.incremental.snapshots import Snapshots
from discrim_learn.rules.recursive_least_squares import ROUNDING

FEWEST_CUES = 150  # With fewer, the step is as fast.
SHORTEST_BLOCK = 16
LONGEST_BLOCK = 128
CELLS_PER_BLOCK = 5e9  # The most trials × cues × cues, so that Ctrl-C can answer.


def suits_blocks(events: Events, trials: int, snapshots: Snapshots) -> bool:
    """Whether blocks are faster than the step for these trials, and can record what is wanted."""
    x = events.cue_matrix
    rows, cues = x.shape
    if cues < FEWEST_CUES or trials < SHORTEST_BLOCK * max(1, len(snapshots.stops)):
        return False
    if set(snapshots.outs) - {"weights"}:
        return False
    if not sparse.issparse(x):
        return True
    # The step passes over the cues that no chain of trials links to those of the present one.
    links = sparse.block_array([[None, x.T], [sparse.csr_array((rows, cues)), None]])
    _, group = connected_components(links, directed=False)
    return 4 * np.bincount(group[:cues]).max() > cues


def learn_in_blocks(
    batch: Batch, events: Events, orders: np.ndarray, snapshots: Snapshots, report: Progress
) -> None:
    """Teach each member the rows of its learner, which `orders` has by (learner, trial)."""
    members, cues, _ = batch.weights.shape
    trials = orders.shape[1]
    length = np.clip(CELLS_PER_BLOCK // cues**2, SHORTEST_BLOCK, LONGEST_BLOCK)
    ridges = np.broadcast_to(batch.values["ridge"].ravel(), members)
    stops = snapshots.stops.tolist() if snapshots.outs else []

    for member, ridge in enumerate(ridges):
        weights = batch.weights[member]
        root = _Root(batch.state["root"][member], batch.state["explored"][member, :, 0], ridge)
        order = orders[member % len(orders)]
        for stop, rows in enumerate(np.split(order, stops)):
            for block in slices(len(rows), length):
                x = dense(events.cue_matrix[rows[block]])
                root.learn(weights, x, dense(events.outcome_matrix[rows[block]]))
                report(len(x) / (members * trials))
            if stop < len(stops):
                snapshots.out[member, stop] = snapshots.view @ weights
        batch.state["gain"][member, :, 0] = root.gain(x[-1])
    batch.age += trials
    batch.diverged |= ~np.isfinite(batch.weights.sum(axis=(1, 2)))


class _Root:
    """A member's root, changed in place. The order of its rows is free, so the explored lead."""

    def __init__(self, rows: np.ndarray, explored: np.ndarray, ridge: float) -> None:
        self._rows = rows
        self._explored = explored
        self._ridge = ridge
        self._count = np.count_nonzero(explored)
        if not explored[: self._count].all():
            order = np.argsort(-explored, kind="stable")
            rows[:] = rows[order]
            explored[:] = explored[order]

    def gain(self, x: np.ndarray) -> np.ndarray:
        """The gain that the step would have left, if x is the last trial that was learned."""
        explored = self._rows[: self._count]
        return (explored @ x) @ explored

    def learn(self, weights: np.ndarray, x: np.ndarray, targets: np.ndarray) -> None:
        """Learn a block of trials."""
        known = self._count
        loadings = self._loadings(x)
        order, opening = self._open_directions(x, loadings[known:])
        opened = len(opening)
        size = len(x)

        # The opened rows are far larger than the others. Only on top do they spoil no digits.
        stacked = np.vstack([opening, np.eye(size), loadings[:known, order]])
        reflectors, mixing, _ = linalg.lapack.dgeqrt(size, stacked)  # Q = I − V mixing Vᵀ
        upper = np.triu(reflectors[:size])
        reflectors[:size] = np.tril(reflectors[:size], -1) + np.eye(size)
        of_top = reflectors[: opened + size]
        of_known = reflectors[opened + size :]

        explored = self._rows[: self._count].T
        if not explored.size:  # No trial has had a cue.
            return
        along = dgemm(1.0, explored, np.vstack([of_known, of_top[:opened]]))
        along = dgemm(1.0, along, mixing)
        if known:
            dgemm(-1.0, along, of_known, 1.0, explored[:, :known], trans_b=True, overwrite_c=True)
        top = dgemm(-1.0, along, of_top, trans_b=True)
        top[:, :opened] += explored[:, known:]
        explored[:, known:] = top[:, size:]

        if weights.size:
            errors = dgemm(-1.0, weights.T, x[order].T, 1.0, targets[order].T)
            surprises = dtrsm(1.0, upper, errors, side=1)
            dgemm(1.0, surprises, top[:, :size], 1.0, weights.T, trans_b=True, overwrite_c=True)

    def _loadings(self, x: np.ndarray) -> np.ndarray:
        """S Xᵀ, from only the cues that occur if those are few."""
        rows = self._rows
        used = np.flatnonzero(x.any(axis=0))
        if 0 < 3 * len(used) < len(rows):
            rows = rows.take(used, axis=1)
            x = x.take(used, axis=1)
        return dgemm(1.0, rows.T, x.T, trans_a=True)

    def _open_directions(
        self, x: np.ndarray, loadings: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Turn the unexplored rows, which have these loadings, so that the fewest have any.

        Those become explored. The results are an order of the trials, and those rows' loadings
        in that order, which are upper triangular.
        """
        rounding = ROUNDING * np.linalg.norm(x, axis=1) / np.sqrt(self._ridge)
        touched = np.flatnonzero((abs(loadings) > rounding).any(axis=1))
        if not len(touched):
            return np.arange(len(x)), np.empty((0, len(x)))
        in_roundings = loadings[touched] / np.where(rounding > 0, rounding, 1)
        (reflectors, scales), upper, order = linalg.qr(
            in_roundings, mode="raw", pivoting=True, check_finite=False
        )
        opened = np.count_nonzero(abs(upper.diagonal()) > 1)

        unexplored = self._rows[self._count :]
        room = len(self._rows) * 64 + 8192  # LAPACK works in blocks only with so much workspace.
        turned, _, _ = linalg.lapack.dormqr(
            "R", "N", reflectors[:, :opened], scales[:opened], unexplored[touched].T, room, True
        )
        # The touched rows move to the front, and the rows that were there take their places.
        displaced = np.setdiff1d(np.arange(len(touched)), touched)
        unexplored[touched[touched >= len(touched)]] = unexplored[displaced]
        unexplored[: len(touched)] = turned.T
        self._count += opened
        self._explored[: self._count] = 1
        return order, upper[:opened] * rounding[order]
