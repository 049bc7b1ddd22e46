"""The backward pass for trials that share cues with their neighbours, as sliding windows do.

A spell is a run of consecutive trials that all have a certain cue or outcome. Its row of the panel
is read when the spell begins and updated when it ends, by the sum of the effects in between. The
sum over the present cues is carried from trial to trial: each multiplies it by 1 − α b k, for k
cues. That needs all values to be 1, and all cues to share α. Both sums start afresh every `ROUND`
trials, so rounding cannot build up. With windows of three words, a third as many rows are touched.

"Begin" and "end" are meant in the direction of the pass, from the last trial to the first.
"""

import math
from typing import NamedTuple

import numpy as np

from discrim_learn._support.compiling import kernel, lane_kernel
from discrim_learn.incremental.delta.lanes import (
    Lines,
    Slowing,
    add,
    aligned,
    broadcast,
    keep_rolled,
    load,
    slowed,
    store,
)
from discrim_learn.incremental.delta.stretch import Stretch

LINES = 4  # The kernel keeps two rows of so many cache lines in registers.
TRIAL_VISITS = 5  # A trial costs as much as this many readings or updates of a row,
SPELL_VISITS = 3  # and a cue's whole spell as this many.
ROUND = 32  # All spells end at multiples of this many trials, so that rounding cannot build up.

# These are the columns of `Spells.trials`. The first four are places in `Spells.columns`.
BEGINNING_CUES = 0
ENDING_CUES = 1
ENDING_OUTCOMES = 2
STOP = 3
CUE_COUNT = 4


class Spells(NamedTuple):
    """A segment of a tape, with a step for each trial that lists what changes on it."""

    # A trial's row has where its three lists start, where the last stops, and its number of cues.
    trials: np.ndarray
    columns: np.ndarray  # The lists of the cues that begin, and of the cues and outcomes that end.
    began: np.ndarray  # For a spell that ends, the place in the round of the trial that began it.
    rate: float
    slowing: Slowing

    @property
    def steps(self) -> int:
        return len(self.trials)

    @property
    def visits(self) -> float:
        spells = int((self.trials[:, ENDING_CUES] - self.trials[:, BEGINNING_CUES]).sum())
        return TRIAL_VISITS * len(self.trials) + SPELL_VISITS * spells

    @property
    def lines(self) -> int:
        return LINES

    def learn(self, panel: np.ndarray, steps: int, lines: Lines) -> None:
        whole_rounds = self._replace(trials=self.trials[: ROUND * math.ceil(steps / ROUND)])
        learn_spells(panel, whole_rounds, aligned((ROUND + 1, panel.shape[1]), panel.dtype), lines)


def find_spells(stretch: Stretch, span: slice) -> tuple[Spells, np.ndarray]:
    """The spells in these trials, and the trial after each cue's last."""
    rows = stretch.rows
    assert rows.shared_alpha is not None
    starts, columns, *_ = rows.joined
    order = stretch.orders[0, span]
    cues = len(rows.events.cues)
    most = 2 * rows.entries(order) + 1
    spells = Spells(
        np.empty((len(order), CUE_COUNT + 1), np.uint32),
        np.empty(most, columns.dtype),
        np.zeros(most, np.uint8),
        rows.rates.largest * rows.shared_alpha,
        stretch.slowing(span.start),
    )
    seen, coming, entry = np.full((3, cues + len(rows.events.outcomes)), -1)
    _list_spells(spells, starts, columns, order, seen, coming, entry)
    used = slice(spells.trials[-1, STOP] + 1)  # The kernel looks at the first end, even of none.
    spells = spells._replace(columns=spells.columns[used].copy(), began=spells.began[used].copy())
    return spells, seen[:cues] + 1


@kernel
def _list_spells(
    spells: Spells,
    starts: np.ndarray,
    columns: np.ndarray,
    order: np.ndarray,
    seen: np.ndarray,
    coming: np.ndarray,
    entry: np.ndarray,
) -> None:
    """Fill in the spells from the first trial on, which meets each one's end before its beginning.

    By column, `seen` is its latest trial so far, `coming` is the same with the next trial
    included, and `entry` is where the end of its latest spell is listed.
    """
    count = 0
    for trial in range(len(order)):
        at = 2 * order[trial]
        place = trial % ROUND
        bounds = spells.trials[trial]
        if place < ROUND - 1 and trial + 1 < len(order):
            next_at = 2 * order[trial + 1]
            for k in range(starts[next_at], starts[next_at + 1]):
                coming[columns[k]] = trial + 1
        bounds[BEGINNING_CUES] = count
        for k in range(starts[at], starts[at + 1]):
            # Every cue is written, and kept only if it begins here, which spares a branch.
            spells.columns[count] = columns[k]
            count += coming[columns[k]] != trial + 1
        for side in range(2):  # The cues come first, and then the outcomes.
            bounds[ENDING_CUES + side] = count
            for k in range(starts[at + side], starts[at + side + 1]):
                column = columns[k]
                if place == 0 or seen[column] != trial - 1:
                    spells.columns[count] = column
                    entry[column] = count
                    count += 1
                seen[column] = trial
                spells.began[entry[column]] = place
        bounds[STOP] = count
        bounds[CUE_COUNT] = starts[at + 1] - starts[at]


@lane_kernel
def learn_spells(panel: np.ndarray, spells: Spells, sums: np.ndarray, lines: Lines) -> None:
    """Take a panel of tape.py back through these trials, which start with a round.

    sums[place] is the sum of the effects from that place to the round's end, so sums[ROUND] is 0.
    """
    trials, columns, began, rate, slowing = spells
    zero = broadcast(0.0, load(panel, 0, lines))
    total = zero  # This is the sum of the rows of the cues that are present.
    for trial in range(len(trials) - 1, -1, -1):
        bounds = trials[np.uintp(trial)]
        place = trial % ROUND
        if bounds[ENDING_CUES] - bounds[BEGINNING_CUES] == bounds[CUE_COUNT]:
            total = zero  # No cue was carried over, so drop what rounding left.
        for k in range(bounds[BEGINNING_CUES], bounds[ENDING_CUES]):
            keep_rolled()
            total = total + load(panel, columns[k], lines)
        step = -slowed(rate, slowing, trial)
        effects = load(sums, place + 1, lines) + total * broadcast(step, zero)
        store(sums, place, effects)
        total = total * broadcast(1 + step * bounds[CUE_COUNT], zero)
        # Spells that end together mostly began together, so their effects can stay in registers.
        since = began[bounds[ENDING_CUES]]
        effects = effects - load(sums, since + 1, lines)
        for k in range(bounds[ENDING_CUES], bounds[ENDING_OUTCOMES]):
            keep_rolled()
            if began[k] != since:
                since = began[k]
                effects = load(sums, place, lines) - load(sums, since + 1, lines)
            total = total - add(panel, columns[k], effects)
        for k in range(bounds[ENDING_OUTCOMES], bounds[STOP]):
            keep_rolled()
            add(panel, columns[k], load(sums, place, lines) - load(sums, began[k] + 1, lines))
