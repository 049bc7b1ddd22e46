"""Raw text and event files streamed into learning, at many times the corpus."""

import math
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import discrim_learn as dl
from experiments.benchmark import releases
from experiments.benchmark.inputs import Inputs
from experiments.benchmark.ratios import Ratio
from experiments.benchmark.timing import apart, peak_megabytes, timed

STREAMS: dict[str, Callable[..., Any]] = {
    "trigrams → 1,000 words": partial(dl.stream_text, vocabulary=1000),
    "windows of 1,000 words": partial(dl.stream_windows, vocabulary=1000),
    "trigrams → all words": dl.stream_text,
}

_WINDOWS = """
import sys
import discrim_learn as dl

def work():
    return dl.learn(dl.stream_events(sys.argv[1]), dl.RescorlaWagner()).values
"""


def windows(inputs: Inputs) -> Iterator[Ratio]:
    """From an event file with each three running words, ten times over, to the weights."""
    path = apart(partial(inputs.window_file, copies=10))
    yield releases.race("windows", releases.SECOND, inputs, _WINDOWS, path)


def raw_text(inputs: Inputs) -> Iterator[str]:
    """Every copy is read and tokenised anew, as a file of its own would be."""
    for name in STREAMS:
        for count in (1, 10, 100):
            yield apart(_text_to_weights, name, inputs.corpus, count)


def billion(inputs: Inputs) -> Iterator[str]:
    """As `raw_text`, with enough copies for 10⁹ tokens of the thousand commonest words."""
    name = "trigrams → 1,000 words"
    copies = math.ceil(1e9 / STREAMS[name](inputs.corpus).trials)
    yield apart(_text_to_weights, name, inputs.corpus, copies)


def _text_to_weights(name: str, corpus: Path, copies: int) -> str:
    rule = dl.RescorlaWagner()
    dl.learn(STREAMS[name](corpus, vocabulary=100), rule)  # This loads the compiled kernels.
    start = time.process_time()
    reading, stream = timed(lambda: STREAMS[name]([corpus] * copies))
    learning, weights = timed(lambda: dl.learn(stream, rule))
    cpu = time.process_time() - start
    return (
        f"{copies}× the text, {name}: {stream.trials:,.0f} tokens in {reading:.3g} s of reading "
        f"and {learning:.3g} s of learning ({cpu:.3g} s of CPU, {1e6 * cpu / stream.trials:.2f} µs "
        f"a token); {peak_megabytes():.0f} MB, where 1.5 × weights + 500 MB is "
        f"{1.5e-6 * weights.nbytes + 500:.0f} MB"
    )


MEASUREMENTS = {"windows": windows, "raw-text": raw_text}
ON_REQUEST = {"billion": billion}  # These take too long to be part of a whole run.
