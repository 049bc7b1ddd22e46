"""A lexical decision experiment: `dl.trial_measures` against the loop that a user would write.

One participant has 10,000 trials, half of them nonwords, with a lexicon of 20,000 English words
in 300 dimensions. Both sides start from the same F and G and give the same 15 default measures.
"""

import string
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import discrim_learn as dl

WORDS = 20_000
DIMENSIONS = 300
TRIALS = 10_000
RATE = 0.001
NEIGHBOURS = 8
UNDEFINED = -99.0  # In place of NaN, so that the two results can be subtracted.
COLUMNS = [
    *("nearest_neighbour", "semantic_density", "vector_length", "activation_diversity"),
    *("lexical_correlation", "feedback_diversity", "feedback_precision"),
    *("recognised", "target_correlation", "rank", "functional_load", "semantic_support"),
    *("form_diversity", "form_precision", "last_support"),
]


def our_trials(inputs: Any) -> Callable[[], np.ndarray]:
    log, lexicon, F, G, vector = experiment()
    trials = pd.DataFrame({"Word": log})
    rule = dl.WidrowHoff(RATE)

    def work() -> np.ndarray:
        table = dl.trial_measures(trials, lexicon, rule, F, G, nonword_vector=vector)
        return table[COLUMNS].astype(float).fillna(UNDEFINED).to_numpy()

    return work


def numpy_trials(inputs: Any) -> Callable[[], np.ndarray]:
    """The loop normalises the meanings once, and touches only the rows of F that a trial uses."""
    log, lexicon, start_F, start_G, vector = experiment()

    def work() -> np.ndarray:
        S = lexicon.outcome_matrix
        row_of = {word: row for row, word in enumerate(lexicon.names)}
        grams = [gram for word in log for gram in _trigrams(word)]
        column = {gram: place for place, gram in enumerate(dict.fromkeys(lexicon.cues + grams))}
        known = len(lexicon.cues)
        directions = unit(S)
        F = np.pad(start_F.values, [(0, len(column) - known), (0, 0)])
        G = np.pad(start_G.values, [(0, 0), (0, len(column) - known)])
        table = np.full((len(log), len(COLUMNS)), UNDEFINED)
        for values, word in zip(table, log, strict=True):
            order = [column[gram] for gram in _trigrams(word)]
            row = row_of.get(word)
            cues = sorted(set(order))
            c = np.zeros(len(column))
            c[cues] = 1
            s_hat = F[cues].sum(axis=0)
            s = s_hat + vector if row is None else S[row]
            feedback = s_hat @ G
            c_hat = s @ G
            if s_hat.any():
                r = directions @ unit(s_hat)
                closest = np.partition(r, -NEIGHBOURS)[-NEIGHBOURS:]
                precision = unit(feedback[:known]) @ unit(c[:known])
                values[[0, 1, 4, 6]] = closest.max(), closest.mean(), r.mean(), precision
            values[[2, 3, 5]] = np.linalg.norm(s_hat), abs(s_hat).sum(), abs(feedback).sum()
            if row is not None:
                rank = (r >= r[row] - 1e-9).sum()
                load = (unit(F[cues]) @ directions[row]).mean()
                precision = unit(c_hat[:known]) @ unit(c[:known])
                values[7:12] = rank == 1, r[row], rank, load, c_hat @ c
                values[12:] = abs(c_hat).sum(), precision, c_hat[order[-1]]
            F[cues] += RATE * (s - s_hat)
            G += np.outer(RATE * s, c - c_hat)
            known = max(known, cues[-1] + 1)
        return table

    return work


def experiment() -> tuple[list[str], dl.Events, Any, Any, np.ndarray]:
    """Each nonword is a word of five letters or more with one of them replaced."""
    from wordfreq import top_n_list

    words = [word for word in top_n_list("en", 2 * WORDS) if word.isascii() and word.isalpha()]
    words = words[:WORDS]
    random = np.random.default_rng(0)
    S = dl.semantics.simulated(words, DIMENSIONS, sd=DIMENSIONS**-0.5, seed=0)
    lexicon = dl.Events.from_words(words, semantics=S)
    log = random.choice(words, TRIALS // 2, replace=False).tolist()
    for word in random.choice([word for word in words if len(word) > 4], TRIALS // 2).tolist():
        place = random.integers(len(word))
        letter = random.choice(list(string.ascii_lowercase))
        log.append(word[:place] + letter + word[place + 1 :])
    F = dl.ldl(lexicon, ridge=0.02)
    G = dl.ldl(lexicon.swapped(), ridge=0.02)
    vector = random.normal(size=DIMENSIONS) * DIMENSIONS**-0.5
    return random.permutation(log).tolist(), lexicon, F, G, vector


def _trigrams(word: str) -> list[str]:
    return [f"#{word}#"[start : start + 3] for start in range(len(word))]


def unit(rows: np.ndarray) -> np.ndarray:
    centred = rows - rows.mean(axis=-1, keepdims=True)
    return centred / np.linalg.norm(centred, axis=-1, keepdims=True)
