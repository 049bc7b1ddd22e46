"""The forward pass: the rule as it is written, over one panel of outcomes at a time.

A panel is a few columns of the weights, stored together so that the rows in frequent use stay in
the cache. One that starts at 0 skips the trials before its first outcome occurs.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from discrim_learn._support.compiling import lane_kernel
from discrim_learn._support.threads import run_jobs, thread_count
from discrim_learn.events.matrices import slices
from discrim_learn.incremental.delta.lanes import (
    AHEAD,
    Lines,
    Slowing,
    add,
    aligned,
    broadcast,
    expect,
    keep_rolled,
    load,
    panel_shape,
    store,
    times,
)
from discrim_learn.incremental.delta.repeats import merge_repeats
from discrim_learn.incremental.delta.stretch import CueRows, Rows, Stretch
from discrim_learn.incremental.snapshots import as_arrays
from discrim_learn.rules.stability import overshoots

WIDE = 8  # A panel's row has this many cache lines, which is about as many as stay in registers.
CUES_PER_STEP = 4e6  # A kernel call visits about this many cues, in a few hundredths of a second.
MOST_PREDICTIONS = 4096  # One call of the kernel records the predictions of at most so many trials.
MERGED_TRIALS = 2**22  # Repeats are merged within so many trials at a time.

_NO_GAINS = np.zeros(0)


class PanelTargets(NamedTuple):
    """The targets and rates of one panel's outcomes, as two tables."""

    slot: np.ndarray  # Each row's place in the tables.
    values: np.ndarray  # The targets t.
    rates: np.ndarray  # The rates b, in a single row if they are the same for all.


class PanelView(NamedTuple):
    """A snapshot is this sparse matrix times the panel."""

    starts: np.ndarray
    columns: np.ndarray
    values: np.ndarray


def forward_merged(weights: np.ndarray, stretch: Stretch) -> np.ndarray:
    """As `forward` with close repeats merged, for one learner at one b who records nothing."""
    trials = stretch.orders.shape[1]
    for span in slices(trials, MERGED_TRIALS):
        order, rates, _ = merge_repeats(stretch, span)
        share = (span.stop - span.start) / trials
        merged = replace(
            stretch,
            orders=order[None],
            from_zero=stretch.from_zero and span.start == 0,
            report=lambda done, share=share: stretch.report(done * share),  # type: ignore[misc]
        )
        forward(weights, merged, rates / stretch.rows.rates.largest)
    return np.zeros(weights.shape[2])


def forward(weights: np.ndarray, stretch: Stretch, gains: np.ndarray = _NO_GAINS) -> np.ndarray:
    """Teach the weights, with a job for each panel of outcomes and batch of learners.

    `gains` has a factor for each trial's rate, which takes the place of the rate's decay.
    """
    rows = stretch.rows
    learners, cues, outcomes = weights.shape
    trials = stretch.orders.shape[1]
    lines, lanes = panel_shape(outcomes, weights.dtype, WIDE)
    cue_rows = rows.cues  # This is made here, so that the threads do not each make it.
    view = PanelView(*as_arrays(stretch.snapshots.view, weights.dtype))
    step = trials_per_step(rows)
    if stretch.predictions is not None:
        step = min(step, MOST_PREDICTIONS)
    errors = np.zeros((learners, outcomes))

    def job(columns: slice, batch: slice) -> Iterator[float]:
        width = columns.stop - columns.start
        targets = _targets(rows, columns, lanes)
        panels = aligned((batch.stop - batch.start, cues, lanes), weights.dtype)
        if not stretch.from_zero:
            panels[..., :width] = weights[batch, :, columns]
        idle = 0
        if len(panels) == 1 and sparse.issparse(rows.by_outcome) and not panels.any():
            # A panel of zeros stays so until one of its outcomes occurs.
            idle = _trials_before_first(targets.slot > 0, stretch.orders[batch.start])
            stretch.snapshots.within(0, idle).out[batch, ..., columns] = 0
            yield idle / trials
        worst = np.zeros(lanes)
        for first in range(idle, trials, step):
            last = min(first + step, trials)
            due = stretch.snapshots.within(first, last)
            wanted = 0 if stretch.predictions is None else last - first
            predicted = np.empty((wanted, lanes), weights.dtype)
            _learn_forward(
                panels,
                np.ascontiguousarray(stretch.orders[batch, first:last]),
                stretch.slowing(first),
                gains[first:last],
                cue_rows,
                targets,
                due.stops,
                view,
                due.out[batch, ..., columns],
                predicted,
                worst,
                lines,
            )
            if stretch.predictions is not None:
                stretch.predictions[first:last, columns] = predicted[:, :width]
            yield (last - first) / trials
        weights[batch, :, columns] = panels[..., :width]
        errors[batch, columns] = worst[:width]

    # Learners with few trials share a call of the kernel, as long as every thread gets some.
    batches = slices(learners, min(step // trials, math.ceil(learners / thread_count())))
    jobs = [job(columns, batch) for columns in slices(outcomes, lanes) for batch in batches]
    run_jobs(jobs, stretch.orders.size * rows.cues_per_trial * outcomes, stretch.report)
    return errors.max(axis=0)


def trials_per_step(rows: Rows) -> int:
    """How many trials to give a kernel at once, so that Ctrl-C is answered soon."""
    return int(CUES_PER_STEP / (1 + rows.cues_per_trial)) + 1


def _targets(rows: Rows, columns: slice, lanes: int) -> PanelTargets:
    """The tables for these outcomes."""
    outcomes = rows.by_outcome[:, columns]
    rates = rows.rates.for_outcomes(columns)
    count, width = outcomes.shape
    if sparse.issparse(outcomes):
        slot, slots = _slots(outcomes)
        values = aligned((slots, lanes), rows.dtype)
        lane = np.repeat(np.arange(width), np.diff(outcomes.indptr))
        values[slot[outcomes.indices], lane] = outcomes.data
    else:
        slot = np.arange(count, dtype=np.uint32)
        values = aligned((count, lanes), rows.dtype)
        values[:, :width] = outcomes
    by_presence = (rates.present != rates.absent).any()
    rate_table = aligned((len(values) if by_presence else 1, lanes), rows.dtype)
    rate_table[:, :width] = rates.absent
    if by_presence:
        np.copyto(rate_table[:, :width], rates.present, where=values[:, :width] != 0)
    values[:, :width] *= rates.lambda_
    return PanelTargets(slot, values, rate_table)


def _slots(outcomes: sparse.csc_array) -> tuple[np.ndarray, int]:
    """Each row's place in a table of targets, and the table's length.

    Rows with no outcome here share place 0. Rows with only a 1 share the place of its column.
    """
    count, width = outcomes.shape
    row_of_value = outcomes.indices
    slot = np.zeros(count, np.uint32)
    slot[row_of_value] = np.repeat(np.arange(1, width + 1), np.diff(outcomes.indptr))
    _, place, sizes = np.unique(row_of_value, return_inverse=True, return_counts=True)
    shares_its_row = sizes[place] > 1
    other_rows = np.unique(row_of_value[shares_its_row | (outcomes.data != 1)])
    slot[other_rows] = 1 + width + np.arange(len(other_rows))
    return slot, 1 + width + len(other_rows)


def _trials_before_first(wanted: np.ndarray, order: np.ndarray) -> int:
    """How many trials come before the first whose row is wanted."""
    for span in slices(len(order), 2**15):
        hits = wanted[order[span]]
        if hits.any():
            return span.start + int(hits.argmax())
    return len(order)


@lane_kernel
def _learn_forward(
    panels: np.ndarray,
    orders: np.ndarray,
    slowing: Slowing,
    gains: np.ndarray,
    cues: CueRows,
    targets: PanelTargets,
    stops: np.ndarray,
    view: PanelView,
    snapshots: np.ndarray,
    predictions: np.ndarray,
    worst: np.ndarray,
    lines: Lines,
) -> None:
    """Teach each learner's panel its order of rows.

    After stops[i] trials this fills snapshots[learner, i]. It fills predictions[trial] unless that
    is empty, and raises worst[lane] to the largest error that an overshooting trial left behind.
    """
    starts, columns, values, saliences, alpha, overshoot = cues
    decay, age = slowing
    slot, target_table, rate_table = targets
    last_rate = np.uint32(len(rate_table) - 1)
    scratch = np.zeros((2, panels.shape[2]), panels.dtype)  # Here single lanes can be read.
    zero = load(scratch, 0, lines)
    for learner in range(len(panels)):
        panel = panels[learner]
        order = orders[learner]
        last = len(order) - 1
        done = 0
        for stop in range(len(stops) + 1):
            until = stops[stop] if stop < len(stops) else len(order)
            for trial in range(done, until):
                row = order[trial]
                soon = order[min(trial + AHEAD, last)]
                later = order[min(trial + 2 * AHEAD, last)]
                expect(starts, columns, soon, later)
                prediction = zero
                for k in range(starts[row], starts[row + 1]):
                    keep_rolled()
                    prediction = prediction + times(values, k, load(panel, columns[k], lines))
                error = load(target_table, slot[row], lines) - prediction
                step = error * load(rate_table, min(slot[row], last_rate), lines)
                if len(gains):
                    step = step * broadcast(gains[trial], zero)
                elif decay:
                    step = step * broadcast(1 / (1 + decay * (age + trial)), zero)
                if len(predictions):
                    store(predictions, trial, prediction)
                if overshoot[row]:
                    store(scratch, 0, error)
                    store(scratch, 1, error - step * broadcast(overshoot[row], zero))
                    _note_overshoots(scratch, worst)
                step = step * broadcast(alpha, zero)
                for k in range(starts[row], starts[row + 1]):
                    keep_rolled()
                    add(panel, columns[k], times(saliences, k, step))
            done = until
            if stop < len(stops):
                for watched in range(len(view.starts) - 1):
                    store(scratch, 0, _viewed(view, watched, panel, zero, lines))
                    for lane in range(snapshots.shape[3]):
                        snapshots[learner, stop, watched, lane] = scratch[0, lane]


def _note_overshoots(errors: np.ndarray, worst: np.ndarray) -> None:
    """Raise `worst` where a trial overshot. `errors` has a row before it, and a row after it."""
    for lane in range(errors.shape[1]):
        before = errors[0, lane]
        after = errors[1, lane]
        if overshoots(before, after) & (abs(after) > worst[lane]):
            worst[lane] = abs(after)


def _viewed(
    view: PanelView, row: int, panel: np.ndarray, zero: np.ndarray, lines: Lines
) -> np.ndarray:
    """view[row] @ panel."""
    total = zero
    for k in range(view.starts[row], view.starts[row + 1]):
        total = total + broadcast(view.values[k], zero) * load(panel, view.columns[k], lines)
    return total
