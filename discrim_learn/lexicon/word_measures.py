"""`word_measures`: predictors for each word, for a regression on reaction times or durations."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import xarray as xr

from discrim_learn._support.hints import Hint
from discrim_learn.errors import InputError, one_of, warn, whole_number
from discrim_learn.events import Events
from discrim_learn.events.labels import Labels, listed
from discrim_learn.events.matrices import is_binary
from discrim_learn.events.table import some_rows, with_table_rows
from discrim_learn.lexicon.mapped_words import MappedWords
from discrim_learn.lexicon.measure_formulas import MEASURES, reads_G, tabulate
from discrim_learn.lexicon.production.chains import can_be_chained
from discrim_learn.lexicon.production.known import Known
from discrim_learn.lexicon.production.path_measures import PATH_MEASURES, path_measures
from discrim_learn.lexicon.production.ranking import FormRanker
from discrim_learn.prediction.rivals import NO_MEANINGS

# There are three kinds of measure. `MEASURES` follow from a word's vectors, these read the mappings
# themselves, and `PATH_MEASURES` come from producing the word.
MAPPING_MEASURES = {
    "total_distance_f": MappedWords.total_distance_f,
    "total_distance_g": MappedWords.total_distance_g,
    "form_uncertainty": MappedWords.form_uncertainty,
}
ALL_MEASURES = [*MEASURES, *MAPPING_MEASURES, *PATH_MEASURES]

NEED_G = [name for name in MEASURES if reads_G([name])]
NEED_G += ["total_distance_g", "form_uncertainty", *PATH_MEASURES]
NEED_SPELLING = ["last_support", "total_distance_f", "total_distance_g", *PATH_MEASURES]
NEED_BINARY_OUTCOMES = ["activation", "prior"]

# These are left out by default, since each is a further pass over words × meanings.
COSTLY = ["nearest_distance", "uncertainty"]
# With an outcome for each word, ŝ G costs words × words × n-grams, so these are then left out too.
COSTLY_IF_BINARY = ["feedback_diversity", "feedback_precision"]


def word_measures(
    events: Events,
    F: xr.DataArray,
    G: xr.DataArray | None = None,
    *,
    neighbours: int = 8,
    among: Events | Iterable[Events] | None = None,
    measures: str | Iterable[str] | None = None,
    metric: str = "correlation",
    known: Events | Iterable[str] | None = None,
) -> pd.DataFrame:
    """A row of measures for each word or nonword. docs/word-measures.md defines each.

    Parameters
    ----------
    events : Events
        The words. Nonwords are `Events.from_words` without semantics.
    F : xarray.DataArray
        The weights from form to meaning.
    G : xarray.DataArray, optional
        The weights from meaning to form, which the measures of form need.
    neighbours : int, default 8
        How many of the closest meanings `semantic_density` averages over.
    among : Events or list of Events, optional
        Further events whose meanings compete. Nonwords need the lexicon here.
    measures : str or list of str, optional
        The columns wanted, or "all" for every one that applies. By default the costly ones, such
        as those of production paths, are left out.
    metric : {"correlation", "cosine"}, default "correlation"
        The similarity in every measure that compares two vectors. The columns keep their names.
    known : Events or list of str, optional
        The training words, as in `produce`. The measures of production paths need them.

    Returns
    -------
    pandas.DataFrame
        `word`, `frequency` and the measures. An undefined value is missing, as is every measure
        of a nonword that needs its own meaning. Words with `names` also have `form`, and words
        from `split` have `table_row`.

    Raises
    ------
    InputError
        If a measure is unknown or does not apply, or F or G runs the wrong way.

    Examples
    --------
    >>> import discrim_learn as dl
    >>> events = dl.datasets.time_lime_thyme().as_types()
    >>> measures = dl.word_measures(events, dl.ldl(events), dl.ldl(events.swapped()))
    >>> measures["semantic_support"].round(3).tolist()
    [3.455, 1.622, 4.623]
    """
    neighbours = whole_number(neighbours, "neighbours", least=1)
    one_of(metric, "metric", "correlation", "cosine")
    words = MappedWords(events, F, G, among, metric)
    names = choose_measures(measures, words, has_known=known is not None)
    if not words.lexicon.names:
        warn(*NO_MEANINGS, once_for=words.lexicon)

    columns = {name: MAPPING_MEASURES[name](words) for name in names if name in MAPPING_MEASURES}
    columns |= _from_vectors(words, [name for name in names if name in MEASURES], neighbours)
    if G is not None and any(name in PATH_MEASURES for name in names):
        columns |= _from_paths(words, F, G, known)

    in_order = {name: columns[name] for name in names}
    table = tabulate({"word": events.names, "frequency": events.frequency, **in_order})
    if events.row_forms is not None:
        table.insert(1, "form", events.forms)
    table.attrs = {"metric": metric, "neighbours": neighbours}
    return with_table_rows(table, events)


def _from_vectors(words: MappedWords, names: list[str], neighbours: int) -> dict[str, np.ndarray]:
    """These of `MEASURES`, from one pass over the words."""
    if not names:
        return {}
    return dict(zip(names, words.measured(names, neighbours), strict=True))


def _from_paths(
    words: MappedWords, F: xr.DataArray, G: xr.DataArray, known: Known
) -> dict[str, np.ndarray]:
    """All of `PATH_MEASURES`. Production starts from a meaning, so nonwords have none of them."""
    columns = {name: np.full(len(words.events), np.nan) for name in PATH_MEASURES}
    if not words.is_word.any():
        return columns
    real_words = words.events if words.is_word.all() else some_rows(words.events, words.is_word)
    ranker = FormRanker(real_words, F, G, known)
    for name, values in path_measures(ranker, real_words.forms).items():
        columns[name][words.is_word] = values
    return columns


def as_measure_list(measures: Labels) -> list[str]:
    """A user's one name or several as a list, which has yet to be checked."""
    if isinstance(measures, str) or not isinstance(measures, Iterable):
        return [measures]
    return list(measures)


def choose_measures(
    measures: Labels | None, words: MappedWords, *, has_known: bool = False
) -> list[str]:
    """A user's `measures` as a list of names, each of which applies to these words."""
    binary = bool(words.lexicon.names) and is_binary(words.lexicon.meanings)
    obstacles = _obstacles(words, binary=binary, has_known=has_known)
    if measures is None:
        costly = COSTLY + COSTLY_IF_BINARY if binary else COSTLY
        return [name for name in MEASURES if name not in costly and name not in obstacles]

    names = as_measure_list(measures)
    if names == ["all"]:
        return [name for name in ALL_MEASURES if name not in obstacles]
    unknown = [str(name) for name in names if name not in ALL_MEASURES]
    if unknown:
        choices = ", ".join(ALL_MEASURES)
        raise InputError(f'There is no measure {listed(unknown)}. Choose "all", or from {choices}.')
    for name in names:
        if name in obstacles:
            raise InputError(f"The measure {name} does not apply here.", obstacles[name])
    return list(dict.fromkeys(names))


def _obstacles(words: MappedWords, *, binary: bool, has_known: bool) -> dict[str, Hint]:
    """Why each measure that does not apply does not. A later reason replaces an earlier one."""
    obstacles: dict[str, Hint] = {}
    if not binary:
        reason = Hint("It needs binary outcomes.")
        obstacles |= dict.fromkeys(NEED_BINARY_OUTCOMES, reason)
    if not has_known:
        reason = Hint("Give the training words as {}.", "known=")
        obstacles |= dict.fromkeys(PATH_MEASURES, reason)
    if words.spelling is None:
        reason = Hint("It needs the order of the n-grams, as {} gives.", "dl.Events.from_words")
        obstacles |= dict.fromkeys(NEED_SPELLING, reason)
    elif not can_be_chained(words.spelling):
        reason = Hint("It needs a boundary and {} of 2 or more.", "n")
        obstacles |= dict.fromkeys(PATH_MEASURES, reason)
    if not words.has_G:
        reason = Hint("It needs {}, from meaning to form.", "G")
        obstacles |= dict.fromkeys(NEED_G, reason)
    return obstacles
