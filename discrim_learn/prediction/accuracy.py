"""Which meaning each word's cues point to, and how often that is the right one."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import xarray as xr

from discrim_learn._support.hints import Hint
from discrim_learn.errors import InputError, one_of, warn, whole_number
from discrim_learn.events import Events, EventStream
from discrim_learn.events.labels import coordinate
from discrim_learn.events.stream import collapsed
from discrim_learn.events.table import with_table_rows
from discrim_learn.prediction.activation import connect
from discrim_learn.prediction.rivals import (
    NO_MEANINGS,
    lexicon_of,
    network_and_lexicon,
    warn_of_missing_rivals,
)
from discrim_learn.prediction.scores import Scores
from discrim_learn.prediction.similarity import judge_in_blocks, prepare_meanings


def accuracy(
    events: Events | EventStream,
    weights: xr.DataArray,
    *,
    top: int = 1,
    weighting: str = "type",
    strict: bool = False,
    metric: str = "correlation",
    among: Events | Iterable[Events] | None = None,
) -> float:
    """The share of rows whose meaning is among the closest to their activations.

    A tie with a wrong meaning is lost.

    Parameters
    ----------
    events : Events or EventStream
        The words or observations to judge. A stream's distinct rows must fit in memory.
    weights : xarray.DataArray
        Weights (cue, outcome), such as F.
    top : int, default 1
        A meaning is found if it is among this many closest ones.
    weighting : {"type", "token"}, default "type"
        Count each row that occurs once, or by its frequency.
    strict : bool, default False
        Whether a homophone's meaning is wrong. Outside word lists, a binary outcome is right only
        if it is the row's own, whatever this says.
    metric : {"correlation", "cosine", "distance"}, default "correlation"
        How closeness is measured.
    among : Events or list of Events, optional
        Further events whose meanings compete: give the training words when you judge new ones.
        The test words of `split` bring their whole lexicon along.

    Returns
    -------
    float
        A share from 0 to 1.

    Raises
    ------
    InputError
        If an option is invalid, or the weights run from the events' outcomes to their cues.

    Examples
    --------
    >>> import discrim_learn as dl
    >>> S = [[1, 0], [0, 1]]
    >>> events = dl.Events.from_words(["bank", "bank"], semantics=S, frequency=[9, 1])
    >>> F = dl.ldl(events)
    >>> [dl.accuracy(events, F, strict=True, weighting=by) for by in ("type", "token")]
    [0.5, 0.9]
    >>> dl.accuracy(events, F)
    1.0
    """
    top = whole_number(top, "top", least=1)
    one_of(weighting, "weighting", "type", "token")
    events = collapsed(events)
    network = connect(events, weights)
    lexicon = lexicon_of(events, network.outcomes, among)
    warn_of_missing_rivals(events, network, lexicon, among)
    if len(lexicon.names) == 1:
        warn(
            "There is only one meaning to choose from.",
            Hint("Give its rivals with {}.", "among="),
            once_for=lexicon,
        )
    meanings = prepare_meanings(lexicon, metric)

    def places_of(rows: slice, predictions: np.ndarray) -> np.ndarray:
        scores = Scores(meanings, predictions)
        return scores.ranks(lexicon.right(rows, strict), lexicon.target[rows])

    places = judge_in_blocks(places_of, network, meanings)
    is_found = np.concatenate(places) <= top
    counts = events.frequency if weighting == "token" else np.sign(events.frequency)
    return float(np.average(is_found, weights=counts))


def candidates(
    events: Events,
    weights: xr.DataArray,
    *,
    top: int = 3,
    strict: bool = False,
    metric: str = "correlation",
    among: Events | Iterable[Events] | None = None,
) -> pd.DataFrame:
    """Each word's or nonword's closest meanings, best first.

    Parameters
    ----------
    events : Events
        The words. Nonwords are `Events.from_words` without semantics.
    weights : xarray.DataArray
        Weights (cue, outcome), such as F.
    top : int, default 3
        How many meanings to list for each word.
    strict : bool, default False
        Whether a homophone's meaning is marked as wrong.
    metric : {"correlation", "cosine", "distance"}, default "correlation"
        How closeness is measured.
    among : Events or list of Events, optional
        Further events whose meanings compete. Nonwords need the lexicon here.

    Returns
    -------
    pandas.DataFrame
        `row` (the word's position in `events`, which tells homophones apart), `word`, `rank`,
        `candidate`, a column named after the metric, and `correct`. A word whose activations have
        no correlation or cosine with anything has missing candidates. Words from `split` also
        have `table_row`.

    Raises
    ------
    InputError
        If an option is invalid, or there is no meaning to list.

    Examples
    --------
    >>> import discrim_learn as dl
    >>> events = dl.datasets.walk()
    >>> dl.candidates(events, dl.ldl(events), top=2).head(2).round(2)
       row  word  rank candidate  correlation  correct
    0    0  walk     1      walk         1.00     True
    1    0  walk     2    walked         0.81    False
    """
    network, lexicon = network_and_lexicon(events, weights, among)
    if not lexicon.names:
        raise InputError(*NO_MEANINGS)
    top = min(whole_number(top, "top", least=1), len(lexicon.names))
    word_names = coordinate(events.names)
    meaning_names = coordinate(lexicon.names)
    meanings = prepare_meanings(lexicon, metric)

    def table_of(rows: slice, predictions: np.ndarray) -> pd.DataFrame:
        scores = meanings.scores(predictions)
        right = lexicon.right(rows, strict)
        is_right = np.zeros(scores.shape, bool)
        is_right[right.words, right.meanings] = True
        # The margin puts a right meaning behind the wrong ones that it ties with.
        margins = meanings.margins(predictions, lexicon.target[rows])
        costs = np.where(is_right, margins[:, None], 0.0) - scores

        # The table has `top` lines for each word of the block.
        word = np.repeat(np.arange(len(scores)), top)
        meaning = _cheapest(costs, top).ravel()
        score = scores[word, meaning]
        is_undefined = np.isnan(score)
        columns = {
            "row": rows.start + word,
            "word": word_names[rows.start + word],
            "rank": np.tile(np.arange(1, top + 1), len(scores)),
            "candidate": np.where(is_undefined, np.array(None), meaning_names[meaning]),
            metric: np.sqrt(abs(score)) if metric == "distance" else score,
            "correct": is_right[word, meaning] & ~is_undefined,
        }
        return pd.DataFrame(columns)

    tables = judge_in_blocks(table_of, network, meanings)
    return with_table_rows(pd.concat(tables, ignore_index=True), events)


def _cheapest(costs: np.ndarray, count: int) -> np.ndarray:
    """The columns of each row's `count` lowest costs, sorted by cost and then by column.

    NaN sorts last.
    """
    columns = np.argpartition(costs, count - 1, axis=1)[:, :count]
    order = np.lexsort((columns, np.take_along_axis(costs, columns, axis=1)))
    return np.take_along_axis(columns, order, axis=1)
