"""Recursive least squares at 2,000 cues, against the first release, which learned in blocks."""

from collections.abc import Iterator

from experiments.benchmark import releases
from experiments.benchmark.inputs import Inputs
from experiments.benchmark.ratios import Ratio

# A sparse trial has about 8 cues, of which a few are common and most are rare, as n-grams are.
SCRIPT = """
import sys
import numpy as np
from scipy import sparse
import discrim_learn as dl

cues = 2000
trials = 4000
random = np.random.default_rng(0)
if sys.argv[1] == "dense":
    X = random.normal(size=(trials, cues))
else:
    shares = 1 / np.arange(10, cues + 10)
    X = sparse.csr_array(1.0 * (random.random((trials, cues)) < 8 * shares / shares.sum()))
events = dl.Events.from_matrices(X, random.normal(size=(trials, 300)))

def work():
    return dl.learn(events, dl.RecursiveLeastSquares(0.01)).values
"""


def race(inputs: Inputs) -> Iterator[Ratio]:
    """4,000 trials with 300 outcomes, once with dense cues and once with sparse ones."""
    for kind in ("dense", "sparse"):
        yield releases.race(f"least-squares on {kind} cues", releases.FIRST, inputs, SCRIPT, kind)


MEASUREMENTS = {"least-squares": race}
