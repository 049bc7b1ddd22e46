"""`dl.word_measures` against the one product that it needs: every prediction with every meaning.

The lexicon is that of decisions.py. Our side gives all the default measures, and with G those take
two more products, of words × dimensions × n-grams. The peer's time is that of its product alone.
"""

from collections.abc import Iterator

import numpy as np

import discrim_learn as dl
from experiments.benchmark.decisions import NEIGHBOURS, experiment, unit
from experiments.benchmark.inputs import Inputs
from experiments.benchmark.ratios import Ratio
from experiments.benchmark.timing import apart, measured

BLOCK = 400  # The product is fastest with about so many words at a time.
COLUMNS = ["rank", "nearest_neighbour", "semantic_density"]


def race(inputs: Inputs) -> Iterator[Ratio]:
    """One row for the measures of F and G, and one for those of F alone."""
    theirs, their_peak, wanted = apart(_product)
    for name, with_G in {"word-measures of F and G": True, "word-measures of F": False}.items():
        ours, peak, found = apart(_ours, with_G)
        difference = float(abs(found - wanted).max())
        yield Ratio(name, "one matrix product", (ours, theirs), (peak, their_peak), difference)


def _ours(with_G: bool) -> tuple[float, float, np.ndarray]:
    _, lexicon, F, G, _ = experiment()
    seconds, peak, table = measured(lambda: dl.word_measures(lexicon, F, G if with_G else None))
    return seconds, peak, table[COLUMNS].to_numpy(float)


def _product() -> tuple[float, float, np.ndarray]:
    """The product's seconds and peak, and `COLUMNS` from a further pass that is not timed."""
    _, lexicon, F, _, _ = experiment()
    predictions = unit(lexicon.cue_matrix @ F.values)
    meanings = unit(lexicon.outcome_matrix)
    starts = range(0, len(meanings), BLOCK)
    scores = np.empty((BLOCK, len(meanings)))

    def multiply(start: int) -> np.ndarray:
        block = predictions[start : start + BLOCK]
        return np.matmul(block, meanings.T, out=scores[: len(block)])

    def work() -> None:
        for start in starts:
            multiply(start)

    seconds, peak, _ = measured(work)
    rows = []
    for start in starts:
        for word, row in enumerate(multiply(start), start):
            closest = np.partition(row, -NEIGHBOURS)[-NEIGHBOURS:]
            rows.append([(row >= row[word] - 1e-9).sum(), closest.max(), closest.mean()])
    return seconds, peak, np.array(rows)


MEASUREMENTS = {"word-measures": race}
