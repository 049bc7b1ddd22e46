"""The measures that follow from a block of words' vectors, as plain array mathematics.

The vectors may come from one pair of mappings, or from mappings that change on every trial.
docs/word-measures.md defines each measure.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from discrim_learn.events.matrices import dense, row_dots, slices
from discrim_learn.prediction.rivals import RightMeanings, target_meanings
from discrim_learn.prediction.scores import Scores
from discrim_learn.prediction.similarity import TIE, Meanings, form_similarity, unit_rows


class Evidence:
    """The vectors of a block of words, as arrays with a row for each word."""

    # These attributes are costly, so each is set only if a wanted measure `needs` it.
    forms: sparse.csr_array  # c, over the n-grams of G.
    last_ngram: np.ndarray  # The column in G of the word's last n-gram, or -1 if G lacks it.
    support: np.ndarray  # ĉ = s G, with a row for each of `supported`.
    feedback: np.ndarray  # ĉ = ŝ G
    cue_direction: np.ndarray  # The mean of `unit_rows` of F over the word's cues.
    incoming: np.ndarray  # The sum of |F| over all cues. One row may serve every word.

    supported: np.ndarray | slice = slice(None)  # The rows that have `support`: all words at least.
    # Where G is still gaining n-grams, this is how many of its columns count for each word.
    ngram_counts: np.ndarray | None = None

    def __init__(
        self,
        meanings: Meanings,
        predictions: np.ndarray,
        target: np.ndarray,
        right: RightMeanings,
        neighbours: int,
    ) -> None:
        self.meanings = meanings
        self.predictions = predictions  # ŝ = c F
        self.target = target  # The number of the word's meaning, or -1 for a nonword.
        self.right = right  # The word's meaning and those of its homophones.
        self.neighbours = neighbours
        # Before Python 3.12, `cached_property` would let only one thread work at a time.
        self._scores: Scores | None = None
        self._closest: pd.DataFrame | None = None

    @property
    def scores(self) -> Scores:
        """The similarity of each prediction to each meaning."""
        if self._scores is None:
            self._scores = Scores(self.meanings, self.predictions)
        return self._scores

    @property
    def closest(self) -> pd.DataFrame:
        """The highest `neighbours` scores, in a frame because that skips NaN without a warning."""
        if self._closest is None:
            self._closest = pd.DataFrame(self.scores.highest(self.neighbours))
        return self._closest

    @cached_property
    def target_vectors(self) -> np.ndarray:
        """s: each word's meaning, and 0 for a nonword."""
        targets = target_meanings(self.target)
        vectors = np.zeros(self.predictions.shape)
        vectors[targets.words] = dense(self.meanings.rows[targets.meanings])
        return vectors

    def unit(self, rows: np.ndarray) -> np.ndarray:
        """Rows whose dot products are similarities by the chosen metric."""
        return unit_rows(rows, self.meanings.centred)

    def rank_of(self, right: RightMeanings) -> np.ndarray:
        """The rank of each word's best meaning among `right`."""
        return self.scores.ranks(right, self.target)

    def similarity_to_form(
        self, predicted: np.ndarray, rows: np.ndarray | slice = slice(None)
    ) -> np.ndarray:
        """The similarity of the c of each of these rows to its row of `predicted`."""
        counts = None if self.ngram_counts is None else self.ngram_counts[rows]
        return form_similarity(self.forms[rows], predicted, self.meanings.centred, counts)


class Measure(NamedTuple):
    """How a column is computed, and what that takes."""

    formula: Callable[[Evidence], ArrayLike]  # If it needs `support`, it gives only those rows.
    needs: tuple[str, ...] = ()  # The costly attributes of `Evidence` that the formula reads.
    words_only: bool = False  # Whether the formula's values for nonwords have to be blanked.

    def of(self, words: Evidence) -> np.ndarray:
        """A float for each word, NaN where the measure is undefined."""
        values = np.full(len(words.target), np.nan)
        rows = words.supported if "support" in self.needs else slice(None)
        values[rows] = self.formula(words)
        if self.words_only:
            return np.where(words.target >= 0, values, np.nan)
        return values


def uncertainty(scores: np.ndarray) -> np.ndarray:
    """Each row's scores scaled to run from 0 to 1, times their ranks from 0 up, summed."""
    ordered = pd.DataFrame(np.sort(scores, axis=1))  # NaN sorts last, and a frame skips it.
    lowest = ordered.min(axis=1).to_numpy()
    spread = ordered.max(axis=1).to_numpy() - lowest
    above_lowest = np.nan_to_num(ordered.to_numpy() - lowest[:, None])
    ranked_sum = above_lowest @ np.arange(scores.shape[1])
    return ranked_sum / np.where(spread > TIE, spread, np.nan)


def _absolute_sums(rows: np.ndarray) -> np.ndarray:
    """Each row's sum of absolute values, in pieces that stay in the cache."""
    sums = np.zeros(len(rows))
    for columns in slices(rows.shape[1], 256):
        sums += abs(rows[:, columns]).sum(axis=1)
    return sums


def _target_correlation(words: Evidence) -> np.ndarray:
    return row_dots(words.unit(words.predictions), words.unit(words.target_vectors))


def _functional_load(words: Evidence) -> np.ndarray:
    return row_dots(words.cue_direction, words.unit(words.target_vectors))


def _lexical_correlation(words: Evidence) -> np.ndarray:
    return words.unit(words.predictions) @ words.meanings.mean_direction


def _last_support(words: Evidence) -> np.ndarray:
    last_ngram = words.last_ngram[words.supported]
    support = words.support[np.arange(len(last_ngram)), last_ngram]
    return np.where(last_ngram >= 0, support, 0)


def _nearest_distance(words: Evidence) -> np.ndarray:
    if not words.meanings.rows.shape[0]:
        return np.full(len(words.target), np.nan)
    nearest = words.meanings.squared_distances(words.predictions).argmin(axis=1)
    # Subtracting the vectors themselves keeps a distance of 0 exact.
    return np.linalg.norm(words.predictions - dense(words.meanings.rows[nearest]), axis=1)


# The measures are in the order of the table's columns.
MEASURES: dict[str, Measure] = {
    "recognised": Measure(lambda words: words.rank_of(words.right) == 1, words_only=True),
    "target_correlation": Measure(_target_correlation),
    "rank": Measure(lambda words: words.rank_of(target_meanings(words.target))),
    "nearest_neighbour": Measure(lambda words: words.closest.max(axis=1)),
    "semantic_density": Measure(lambda words: words.closest.mean(axis=1)),
    "vector_length": Measure(lambda words: np.linalg.norm(words.predictions, axis=1)),
    "activation_diversity": Measure(lambda words: _absolute_sums(words.predictions)),
    "functional_load": Measure(_functional_load, needs=("cue_direction",)),
    "semantic_support": Measure(
        lambda words: row_dots(words.forms[words.supported], words.support),
        needs=("forms", "support"),
        words_only=True,
    ),
    "activation": Measure(
        lambda words: row_dots(words.target_vectors, words.predictions),
        words_only=True,
    ),
    "prior": Measure(
        lambda words: row_dots(words.target_vectors, words.incoming),
        needs=("incoming",),
        words_only=True,
    ),
    "lexical_correlation": Measure(_lexical_correlation),
    "form_diversity": Measure(
        lambda words: _absolute_sums(words.support),
        needs=("support",),
        words_only=True,
    ),
    "form_precision": Measure(
        lambda words: words.similarity_to_form(words.support, words.supported),
        needs=("forms", "support"),
        words_only=True,
    ),
    "last_support": Measure(_last_support, needs=("last_ngram", "support"), words_only=True),
    "feedback_diversity": Measure(
        lambda words: _absolute_sums(words.feedback),
        needs=("feedback",),
    ),
    "feedback_precision": Measure(
        lambda words: words.similarity_to_form(words.feedback),
        needs=("forms", "feedback"),
    ),
    "nearest_distance": Measure(_nearest_distance),
    "uncertainty": Measure(lambda words: uncertainty(words.scores.exact())),
}


def needs_of(measures: Iterable[str]) -> set[str]:
    """The costly attributes of `Evidence` that these measures read."""
    return {need for name in measures for need in MEASURES[name].needs}


def reads_G(measures: Iterable[str]) -> bool:
    """Whether any of these measures reads a vector that G gives."""
    return bool(needs_of(measures) & {"support", "feedback"})


def tabulate(columns: Mapping[str, ArrayLike]) -> pd.DataFrame:
    """The measures as a table, in which `recognised` is true, false or, for a nonword, missing."""
    table = pd.DataFrame(columns)
    if "recognised" in table:
        has_nonwords = table["recognised"].isna().any()
        table["recognised"] = table["recognised"].astype("boolean" if has_nonwords else bool)
    return table
