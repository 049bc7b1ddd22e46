"""Ranks and neighbours, from the scores of a block of predictions with every meaning.

In a large lexicon nearly every score is plainly too high or too low to matter. So the product is
taken in float32, in half the time, and only the scores that its rounding leaves in doubt are taken
again in float64. The results are those of float64 throughout.
"""

from typing import NamedTuple

import numpy as np

from discrim_learn._support.compiling import compiled
from discrim_learn.prediction.rivals import RightMeanings
from discrim_learn.prediction.similarity import Meanings, unit_rows

LONG_ROW = 1000  # Beyond this many scores, they are counted a row at a time.
GROUP_SIZE = 32  # `highest` first looks at the maximum of each group of this many scores.
MOST_DOUBTFUL = 1 / 32  # A larger share of the scores is taken faster as one product.
RUN = 128  # `_sift` passes over so many scores at once, if none of them is in doubt.


class _Sifted(NamedTuple):
    """What float32 can tell about the scores, beside a bar for each word."""

    above: np.ndarray  # For each word, how many are certainly above the bar.
    words: np.ndarray  # With `meanings`, the pairs that are in doubt, in the order of the words.
    meanings: np.ndarray


class Scores:
    """How close each of some predictions is to each meaning."""

    def __init__(self, meanings: Meanings, predictions: np.ndarray) -> None:
        self._meanings = meanings
        self._predictions = predictions
        self._exact: np.ndarray | None = None
        if meanings.rough_directions is None:
            self._exact = meanings.scores(predictions)
            return
        self._units = np.ascontiguousarray(unit_rows(predictions, meanings.centred))
        self._rough = self._units.astype(np.float32) @ meanings.rough_directions.T
        # This is twice the most that rounding can do to the dot product of two unit vectors.
        self._error = (predictions.shape[1] + 2) * float(np.finfo(np.float32).eps)

    def exact(self) -> np.ndarray:
        """All the scores, by (word, meaning)."""
        if self._exact is None:
            self._exact = self._meanings.scores(self._predictions)
        return self._exact

    def ranks(self, right: RightMeanings, target: np.ndarray) -> np.ndarray:
        """The place of each word's best right meaning, behind every wrong one that it ties with."""
        right_scores = self._of_pairs(right.words, right.meanings)
        best = np.full(len(target), np.nan)
        np.fmax.at(best, right.words, right_scores)

        # Every wrong meaning that reaches the bar is ahead.
        bar = best - self._meanings.margins(self._predictions, target)
        right_reaches_bar = right_scores >= bar[right.words]
        right_reaching = np.bincount(right.words[right_reaches_bar], minlength=len(best))
        ahead = self._count_reaching(bar) - right_reaching
        return np.where(np.isnan(best), np.nan, ahead + 1)

    def highest(self, count: int) -> np.ndarray:
        """Each word's `count` highest scores, as `highest` gives them."""
        sifted = None
        if self._exact is None:
            # At least `count` rough scores reach `last`. They may be too high, and others too low.
            last = _reached_by(self._rough, count)
            sifted = self._sifted(last - 2 * self._error, np.full(len(last), np.inf))
        if sifted is None:
            return highest(self.exact(), count)
        places = np.arange(len(sifted.words)) - np.searchsorted(sifted.words, sifted.words)
        shortlist = np.full((len(self._predictions), places.max(initial=0) + 1), np.nan)
        shortlist[sifted.words, places] = self._of_pairs(sifted.words, sifted.meanings)
        return highest(shortlist, count)

    def _count_reaching(self, bar: np.ndarray) -> np.ndarray:
        """How many of each word's scores reach its bar."""
        sifted = None
        if self._exact is None:
            sifted = self._sifted(bar - self._error, bar + self._error)
        if sifted is not None:
            reaches_bar = self._of_pairs(sifted.words, sifted.meanings) >= bar[sifted.words]
            return sifted.above + np.bincount(sifted.words[reaches_bar], minlength=len(bar))
        reaches_bar = self.exact() >= bar[:, None]
        if reaches_bar.shape[1] > LONG_ROW:
            # For long rows, counting one at a time is several times as fast as along an axis.
            return np.array([np.count_nonzero(row) for row in reaches_bar])
        return reaches_bar.sum(axis=1)

    def _sifted(self, low: np.ndarray, high: np.ndarray) -> _Sifted | None:
        """The rough scores between each word's two limits, or None if they are too many."""
        above = np.zeros(len(low), np.int64)
        cells = np.empty(int(MOST_DOUBTFUL * self._rough.size), np.int64)
        found = _sift(self._rough, low.astype(np.float32), high.astype(np.float32), above, cells)
        if found > len(cells):
            return None
        words, meanings = np.divmod(cells[:found], self._rough.shape[1])
        return _Sifted(above, words, meanings)

    def _of_pairs(self, words: np.ndarray, meanings: np.ndarray) -> np.ndarray:
        """The exact score of each word with the meaning beside it."""
        if self._exact is not None:
            return self._exact[words, meanings]
        pairs = np.column_stack([words, meanings]).astype(np.int64)
        return _dots_of_pairs(self._units, self._meanings.directions, pairs)


def highest(scores: np.ndarray, count: int) -> np.ndarray:
    """Each row's `count` highest scores in any order, with NaN where it has fewer defined ones."""
    if _has_many_groups(scores, count):
        # The highest scores lie in the groups with the highest maxima, which one pass finds.
        grouped = _grouped(scores)
        maxima = np.fmax.reduce(grouped, axis=1)
        best_groups = np.argpartition(-maxima, count - 1, axis=1)[:, :count]
        kept = np.take_along_axis(grouped, best_groups[:, None], axis=2)
        scores = np.hstack([kept.reshape(len(scores), -1), scores[:, grouped[0].size :]])
    if count >= scores.shape[1]:
        return scores
    return -np.partition(-scores, count - 1, axis=1)[:, :count]


def _reached_by(scores: np.ndarray, count: int) -> np.ndarray:
    """For each row, a high value that `count` of its scores reach, or else −∞."""
    if _has_many_groups(scores, count):
        scores = np.fmax.reduce(_grouped(scores), axis=1)
    return np.nan_to_num(highest(scores, count).min(axis=1), nan=-np.inf)


def _has_many_groups(scores: np.ndarray, count: int) -> bool:
    return scores.shape[1] // GROUP_SIZE > 4 * count


def _grouped(scores: np.ndarray) -> np.ndarray:
    """The scores by (row, place in a group, group), without the last that fill no group."""
    groups = scores.shape[1] // GROUP_SIZE
    return scores[:, : groups * GROUP_SIZE].reshape(len(scores), GROUP_SIZE, groups)


@compiled
def _sift(
    scores: np.ndarray, lows: np.ndarray, highs: np.ndarray, above: np.ndarray, cells: np.ndarray
) -> int:
    """Count each row's scores `above` its high limit, and list the `cells` between its limits.

    The result is the number of those cells. It stops at the first that does not fit the list.
    """
    width = scores.shape[1]
    found = 0
    for row in range(len(scores)):
        low = lows[row]
        high = highs[row]
        if np.isnan(low):
            continue
        for start in range(0, width, RUN):
            run = scores[row, start : start + RUN]
            reaching = np.int32(0)
            for i in range(len(run)):
                reaching = np.int32(reaching + (run[i] >= low))
            if not reaching:
                continue
            passing = np.int32(0)
            for i in range(len(run)):
                passing = np.int32(passing + (run[i] > high))
            above[row] += passing
            if passing == reaching:
                continue
            for i in range(len(run)):
                if (low <= run[i]) & (run[i] <= high):
                    if found == len(cells):
                        return found + 1
                    cells[found] = row * width + start + i
                    found += 1
    return found


@compiled
def _dots_of_pairs(left: np.ndarray, right: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """For each pair of row numbers, the dot product of that row of `left` and that of `right`."""
    dots = np.empty(len(pairs))
    for pair in range(len(pairs)):
        one = left[pairs[pair, 0]]
        other = right[pairs[pair, 1]]
        total = 0.0
        for i in range(len(one)):
            total += one[i] * other[i]
        dots[pair] = total
    return dots
