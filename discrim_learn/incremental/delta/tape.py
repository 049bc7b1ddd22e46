"""Sparse cues, from the last trial to the first, so that the cost is per cue and not per outcome.

At one rate b for all, the weights are linear in the targets. Start with the carry M = I (cues ×
cues) and L = 0, and go from the last trial to the first:

    v = b M diag(α) x        L ← L + v tᵀ        M ← M − v xᵀ

Then W = L + M W₀. The pass sees no weights on its way, so it can neither record curves nor notice
a blow-up. The product M W₀ costs as much as millions of trials. So trials are first recorded on a
tape, from as many chunks of a stream as it holds, and one pass then plays them all.

The rows of M and L are independent. A panel has a lane for each of some cues, and a row for each
cue and then for each outcome, which hold those cues' parts of −M and of L. A lane rests until the
pass reaches its cue's last trial, so cues that end together share a panel and skip what follows.
"""

from collections.abc import Iterator
from typing import Protocol

import numpy as np

from discrim_learn._support.compiling import kernel
from discrim_learn._support.progress import Progress
from discrim_learn._support.shelf import Shelf
from discrim_learn._support.threads import run_jobs
from discrim_learn.events.matrices import slices
from discrim_learn.incremental.delta.lanes import Lines, aligned, panel_shape

BLAS_SPEED = 4  # A matrix product does this many multiply-adds for the price of one in a panel.
MOST_BYTES = 2**30  # A tape of this size is full,
CARRIES_PER_PASS = 50  # and so is one that takes this many times as long to play as M W₀.
BLOCK_CELLS = 2**21  # M and W₀ are multiplied in blocks of about this size,
NARROWEST_BLOCK = 256  # and of at least so many rows or columns.


class Segment(Protocol):
    """Consecutive trials, listed as the steps of a kernel that needs nothing else."""

    @property
    def steps(self) -> int:
        """How many steps there are."""

    @property
    def visits(self) -> float:
        """What they cost, in readings or updates of a row."""

    @property
    def lines(self) -> int:
        """How many cache lines the kernel would like a panel's row to have."""

    def learn(self, panel: np.ndarray, steps: int, lines: Lines) -> None:
        """Take the panel back through the first so many steps. The others leave it as it is."""


def carry_cost(cues: int, outcomes: int) -> float:
    """The price of M W₀, in a panel's multiply-adds."""
    return cues * cues * outcomes / BLAS_SPEED


class Tape:
    """Trials that a learner's `weights` (cue, outcome) will have learned after `play`.

    `report` is told how many trials were learned.
    """

    def __init__(self, weights: np.ndarray, report: Progress) -> None:
        self._weights = weights
        self._report = report
        self._segments: Shelf[Segment] = Shelf()
        self.clear()

    def clear(self) -> None:
        """Forget the trials."""
        self.trials = 0
        self._segments.clear()
        self._starts = [0]  # Each segment's first step on the tape, and then the tape's length.
        self._ends = np.zeros(len(self._weights), int)  # The step after each cue's last.
        self._visits = 0.0
        self._lines: set[int] = set()
        self._from_zero = False

    def record(self, segment: Segment, trials: int, ends: np.ndarray, from_zero: bool) -> None:
        """Add a segment of so many trials, and play the tape if it is then full.

        `ends` has the step after each cue's last in the segment, or 0. `from_zero` says that all
        weights are 0 before it.
        """
        self._from_zero |= from_zero
        self._segments[len(self._starts) - 1] = segment
        self._ends = np.where(ends > 0, self._starts[-1] + ends, self._ends)
        self._starts.append(self._starts[-1] + segment.steps)
        self._visits += segment.visits
        self._lines.add(segment.lines)
        self.trials += trials

        cues, outcomes = self._weights.shape
        is_long = self._visits * cues > CARRIES_PER_PASS * carry_cost(cues, outcomes)
        if is_long or self._segments.bytes >= MOST_BYTES:
            self.play()

    def play(self) -> None:
        """Teach the weights the trials, if there are any, and start a blank tape."""
        if not self.trials:
            return
        weights = self._weights
        cues, outcomes = weights.shape
        lines, lanes = panel_shape(cues, weights.dtype, min(self._lines))
        by_end = np.argsort(-self._ends, kind="stable")
        panels = [by_end[part] for part in slices(cues, lanes)]
        bands = [] if self._from_zero else slices(outcomes, _block_size(cues))
        # The trials are reported as the work is done, of which M W₀ may be the larger part.
        work = self._visits * cues
        carrying = carry_cost(cues, outcomes)
        for_carry = self.trials * carrying / (carrying + work) if bands else 0
        for_panels = self.trials - for_carry

        def job(number: int) -> Iterator[float]:
            panel_cues = panels[number]
            panel = aligned((cues + outcomes, lanes), weights.dtype)
            panel[panel_cues, np.arange(len(panel_cues))] = -1
            yield from self._rewind(panel, int(self._ends[panel_cues[0]]), lines)
            _copy_lanes(panel[cues:], weights, panel_cues)
            if bands:
                carry[number] = np.negative(panel[:cues, : len(panel_cues)].T, order="C")

        # The jobs overwrite the weights, and neither W₀ nor M might fit in memory beside them.
        with Shelf[np.ndarray]() as start, Shelf[np.ndarray]() as carry:
            for number, band in enumerate(bands):
                start[number] = weights[:, band].copy()
            jobs = [job(number) for number in range(len(panels))]
            run_jobs(jobs, work, lambda share: self._report(share * for_panels))
            if bands:
                for share in _carry_over(weights, carry, panels, start, bands):
                    self._report(share * for_carry)
        self.clear()

    def _rewind(self, panel: np.ndarray, end: int, lines: Lines) -> Iterator[float]:
        """Take a panel from step `end` back to the first, and yield each segment's share."""
        starts = self._starts
        for number in reversed(range(len(starts) - 1)):
            if starts[number] < end:
                steps = min(end, starts[number + 1]) - starts[number]
                self._segments[number].learn(panel, steps, lines)
            yield (starts[number + 1] - starts[number]) / starts[-1]


def _block_size(cues: int) -> int:
    """How many rows of M, or columns of W₀, to hold at a time."""
    return max(NARROWEST_BLOCK, BLOCK_CELLS // cues)


def _carry_over(
    weights: np.ndarray,
    carry: Shelf[np.ndarray],
    panels: list[np.ndarray],
    start: Shelf[np.ndarray],
    bands: list[slice],
) -> Iterator[float]:
    """Add M W₀, and yield each product's share of it.

    `carry` has M's rows for the cues of each panel, and `start` has W₀ in bands.
    """
    for some in slices(len(panels), _block_size(len(weights)) // len(panels[0])):
        cues = np.concatenate(panels[some])
        rows = np.vstack([carry[number] for number in range(some.start, some.stop)])
        for number, band in enumerate(bands):
            weights[cues, band] += rows @ start[number]
            yield len(cues) / len(weights) / len(bands)


@kernel
def _copy_lanes(panel: np.ndarray, weights: np.ndarray, cues: np.ndarray) -> None:
    """weights[cues] = panel.T, in pieces that stay in cache."""
    for first in range(0, len(panel), 64):
        piece = panel[first : first + 64]
        for lane in range(len(cues)):
            target = weights[cues[lane], first : first + 64]
            for row in range(len(piece)):
                target[row] = piece[row, lane]
