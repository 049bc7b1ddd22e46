"""A row's close repeats as one step, and the kernel of the backward pass that takes such steps.

Two trials that share no cue can change places. So a trial can move back to the last one of its row,
if none of its cues occurred in between. Two trials of one row, at the rates b₁ and b₂, then do what
a single one does at b₁ + b₂ (1 − b₁ xᵀ diag(α) x). In running text, that spares two trials in five.
"""

from typing import NamedTuple

import numpy as np

from discrim_learn._support.compiling import kernel, lane_kernel
from discrim_learn.incremental.delta.lanes import (
    Lines,
    add,
    broadcast,
    expect_row,
    keep_rolled,
    load,
    times,
)
from discrim_learn.incremental.delta.stretch import JoinedRows, Stretch

LINES = 6  # The kernel keeps one row of so many cache lines in registers.
ROWS_AHEAD = 18  # So many updates lie between asking for a panel's row and needing it.


class MergedTrials(NamedTuple):
    """A segment of a tape. Each step stands for one or more trials of a row."""

    rows: JoinedRows  # A row for each step.
    rates: np.ndarray

    @property
    def steps(self) -> int:
        return len(self.rates)

    @property
    def visits(self) -> float:
        """A step reads the rows of its cues, and updates those and the rows of its outcomes."""
        starts = self.rows.starts
        return len(self.rows.columns) + int((starts[1::2] - starts[:-1:2]).sum())

    @property
    def lines(self) -> int:
        return LINES

    def learn(self, panel: np.ndarray, steps: int, lines: Lines) -> None:
        _learn_backward(panel, self.rows, self.rates[:steps], lines)


class Steps(NamedTuple):
    """Trials with their repeats merged."""

    order: np.ndarray  # Each step's row.
    rates: np.ndarray  # Each step's b.
    ends: np.ndarray  # The step after each cue's last, or 0.


def merge_repeats(stretch: Stretch, span: slice) -> Steps:
    """These trials of a single learner, whose b is the same for all rows and outcomes."""
    rows = stretch.rows
    starts, columns, *_ = rows.cues
    order = stretch.orders[0, span].copy()
    decay, age = stretch.slowing(span.start)
    rates = rows.rates.largest / (1 + decay * (age + np.arange(len(order), dtype=float)))
    ends = np.zeros(len(rows.events.cues), int)
    end_of_row = np.zeros(len(rows.events), int)
    steps = _merge(order, rates, starts, columns, rows.reach, ends, end_of_row)
    return Steps(order[:steps], rates[:steps], ends)


def list_steps(stretch: Stretch, span: slice) -> tuple[MergedTrials, np.ndarray]:
    """These trials as a segment of a tape, and the step after each cue's last."""
    rows = stretch.rows
    starts, columns, values, saliences = rows.joined
    order, rates, ends = merge_repeats(stretch, span)
    step_starts = np.zeros(2 * len(order) + 1, np.uint32)
    entries = np.empty(rows.entries(order), np.intp)
    _list_entries(order, starts, step_starts, entries)
    listed = JoinedRows(
        step_starts,
        columns[entries],
        None if values is None else values[entries],
        None if saliences is None else saliences[entries],
    )
    alpha = 1.0 if rows.shared_alpha is None else rows.shared_alpha
    return MergedTrials(listed, alpha * rates), ends


@kernel
def _merge(
    order: np.ndarray,
    rates: np.ndarray,
    starts: np.ndarray,
    columns: np.ndarray,
    reach: np.ndarray,
    end_of_cue: np.ndarray,
    end_of_row: np.ndarray,
) -> int:
    """Overwrite the trials' rows and rates with those of the steps, and count the steps.

    The last two arrays follow the step after the latest one of each cue and of each row.
    """
    steps = 0
    for trial in range(len(order)):
        row = order[trial]
        cues = range(starts[row], starts[row + 1])
        end = end_of_row[row]
        is_repeat = end > 0
        for k in cues:
            is_repeat &= end_of_cue[columns[k]] == end
        if is_repeat:
            rates[end - 1] += rates[trial] * (1 - rates[end - 1] * reach[row])
            continue
        order[steps] = row
        rates[steps] = rates[trial]
        steps += 1
        end_of_row[row] = steps
        for k in cues:
            end_of_cue[columns[k]] = steps
    return steps


@kernel
def _list_entries(
    order: np.ndarray, starts: np.ndarray, new_starts: np.ndarray, entries: np.ndarray
) -> None:
    """Lay these joined rows end to end: fill in their starts, and where each entry comes from."""
    count = 0
    for step in range(len(order)):
        for side in range(2):  # The cues come first, and then the outcomes.
            at = 2 * order[step] + side
            for k in range(starts[at], starts[at + 1]):
                entries[count] = k
                count += 1
            new_starts[2 * step + side + 1] = count


@lane_kernel
def _learn_backward(panel: np.ndarray, rows: JoinedRows, rates: np.ndarray, lines: Lines) -> None:
    """Take a panel of tape.py back through a step for each of these rates."""
    starts, columns, values, saliences = rows
    zero = broadcast(0.0, load(panel, 0, lines))
    for step in range(len(rates) - 1, -1, -1):
        first_cue = starts[np.uintp(2 * step)]
        first_outcome = starts[np.uintp(2 * step + 1)]
        end = starts[np.uintp(2 * step + 2)]
        effect = zero
        for k in range(first_cue, first_outcome):
            keep_rolled()
            effect = effect + times(saliences, k, load(panel, columns[k], lines))
        effect = effect * broadcast(-rates[np.uintp(step)], zero)
        ahead = np.uint32(min(first_cue, ROWS_AHEAD))
        for k in range(first_cue, end):
            keep_rolled()
            expect_row(panel, columns[k - ahead], lines)
            add(panel, columns[k], times(values, k, effect))
