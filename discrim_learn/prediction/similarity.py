"""How close predictions are to meanings, a block of words at a time."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TypeVar

import numpy as np
from scipy import sparse

from discrim_learn._support.hints import Hint
from discrim_learn._support.progress import progress_bar
from discrim_learn._support.threads import blas_limited, run_jobs, thread_count
from discrim_learn.errors import one_of, warn
from discrim_learn.events.matrices import Matrix, row_dots, scaled, slices
from discrim_learn.prediction.activation import Network
from discrim_learn.prediction.rivals import Lexicon

Result = TypeVar("Result")

BLOCK_CELLS = 2**22  # The most numbers in any array of a block of words.
TIE = 1e-9  # Relative differences below this are rounding, and so a tie.
MANY_CELLS = 2**20  # Dense meanings with more numbers than this are first compared in float32.


class Meanings:
    """The rows that predictions are compared with, prepared once for a metric."""

    def __init__(self, rows: Matrix, metric: str) -> None:
        self.rows = rows
        self.metric = one_of(metric, "metric", "correlation", "cosine", "distance")
        self.centred = metric == "correlation"
        self.squared_lengths = row_dots(rows, rows)
        self.rough_directions: np.ndarray | None = None  # See scores.py.
        if metric == "distance":
            self.undefined = np.zeros(rows.shape[0], bool)
            return
        self.directions, self.undefined = self._find_directions()
        if not sparse.issparse(rows) and rows.size > MANY_CELLS:
            self.rough_directions = self.directions.astype(np.float32)

    def _find_directions(self) -> tuple[Matrix, np.ndarray]:
        """The meanings at unit length, and which of them have no direction."""
        if not sparse.issparse(self.rows):
            units = np.ascontiguousarray(unit_rows(self.rows, self.centred))
            return units, np.isnan(units).all(axis=1)
        # Centring would fill the matrix. The predictions are centred, so scaling is enough.
        spread = self.squared_lengths
        if self.centred:
            spread = spread - self.rows.sum(axis=1) ** 2 / self.rows.shape[1]
        undefined = spread <= TIE * self.squared_lengths
        return scaled(self.rows, rows=np.where(undefined, 1, spread) ** -0.5), undefined

    @cached_property
    def mean_direction(self) -> np.ndarray:
        """The vector whose dot product with a unit row is that row's mean score."""
        return mean_row(self.directions[~self.undefined])

    def scores(self, predictions: np.ndarray) -> np.ndarray:
        """Correlations, cosines or negated squared distances: higher is closer, NaN undefined."""
        if self.metric == "distance":
            return -self.squared_distances(predictions)
        scores = unit_rows(predictions, self.centred) @ self.directions.T
        scores[:, self.undefined] = np.nan
        return scores

    def squared_distances(self, predictions: np.ndarray) -> np.ndarray:
        """The squared distance of each prediction from each meaning. Rounding may take 0 lower."""
        of_predictions = row_dots(predictions, predictions)
        return of_predictions[:, None] + self.squared_lengths - 2 * (predictions @ self.rows.T)

    def margins(self, predictions: np.ndarray, target: np.ndarray) -> np.ndarray:
        """For each prediction, the difference in score that is still a tie."""
        if self.metric != "distance":
            return np.full(len(predictions), TIE)
        # A nonword's target is -1, which takes the appended 0.
        of_targets = np.append(self.squared_lengths, 0)[target]
        return TIE * (row_dots(predictions, predictions) + of_targets)


def prepare_meanings(lexicon: Lexicon, metric: str) -> Meanings:
    """A lexicon's meanings, with a warning about those that the metric cannot judge."""
    meanings = Meanings(lexicon.meanings, metric)
    targets = lexicon.target[lexicon.target >= 0]
    constant = np.count_nonzero(meanings.undefined[targets])
    if constant:
        warn(
            f"{constant:,} row(s) have a constant meaning, which has no {metric} with anything, "
            "so they are never recognised.",
            Hint("{} can judge them.", metric="distance"),
            once_for=lexicon,
        )
    return meanings


def judge_in_blocks(
    judge: Callable[[slice, np.ndarray], Result],
    network: Network,
    meanings: Meanings,
    width: int = 0,
) -> list[Result]:
    """judge(rows, predictions) for some rows at a time, so that words × words is never held.

    The blocks are shared among the cores. `width` is the length of any longer row that `judge`
    makes for each word.
    """
    count, dimensions = meanings.rows.shape
    blocks = block_slices(network.inputs.shape[0], max(count, dimensions, width))
    results: dict[int, Result] = {}

    def judged(rows: slice) -> Result:
        return judge(rows, padded(network.predict(rows), dimensions))

    def job(rows: slice) -> Iterator[float]:
        results[rows.start] = judged(rows)
        yield 1

    if len(blocks) == 1:  # Setting up a bar would cost more than a small lexicon does.
        return [judged(blocks[0])]
    cores_each = thread_count() // len(blocks)
    with blas_limited(cores_each), progress_bar(1, "Judging words") as bar:
        run_jobs([job(rows) for rows in blocks], len(blocks) * BLOCK_CELLS, bar.update)
    return [results[rows.start] for rows in blocks]


def block_slices(count: int, width: int) -> list[slice]:
    """`count` rows of this width, divided into blocks that are small enough to hold."""
    return slices(count, BLOCK_CELLS / width)


def padded(rows: np.ndarray, width: int) -> np.ndarray:
    """The rows with 0 for the outcomes that the weights lack, which come last."""
    missing = width - rows.shape[1]
    return np.pad(rows, [(0, 0), (0, missing)]) if missing else rows


def unit_rows(rows: np.ndarray, centred: bool = True) -> np.ndarray:
    """Rows whose dot products are correlations, or cosines; NaN for a row with no direction."""
    full_length = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    length = full_length
    if centred:
        rows = rows - rows.mean(axis=1, keepdims=True)
        length = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    has_direction = length > TIE * full_length
    return rows / np.where(has_direction, length, np.nan)[:, None]


def mean_row(rows: Matrix) -> np.ndarray:
    """The mean of the rows. Without rows it is NaN, and NumPy gives no warning."""
    count = rows.shape[0]
    return rows.sum(axis=0) / (count if count else np.nan)


def form_similarity(
    forms: Matrix, predicted: np.ndarray, centred: bool, widths: np.ndarray | None = None
) -> np.ndarray:
    """The correlation or cosine of each c with its ĉ, or of every c with a single ĉ.

    It is computed from sums, which keeps c sparse. With `widths`, only that many of each row's
    columns count, and the rest must be 0.
    """
    forms = sparse.csr_array(forms)
    ones = np.ones(forms.shape[1])
    width = forms.shape[1] if widths is None else widths
    centring = 1 / width if centred else 0.0

    form_sums = forms @ ones
    form_squares = forms.power(2) @ ones
    form_spread = form_squares - centring * form_sums**2

    predicted_sums = predicted @ ones
    predicted_squares = np.einsum("ij,ij->i", predicted, predicted)
    predicted_spread = predicted_squares - centring * predicted_sums**2

    dots = forms @ predicted[0] if len(predicted) == 1 else row_dots(forms, predicted)
    covariation = dots - centring * form_sums * predicted_sums
    is_defined = (form_spread > TIE * form_squares) & (predicted_spread > TIE * predicted_squares)
    return covariation / np.sqrt(np.where(is_defined, form_spread * predicted_spread, np.nan))
