"""What has no peer: growth with size, streaming, and the use of the hardware."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

import discrim_learn as dl
from experiments.benchmark.inputs import DIMENSIONS, Inputs
from experiments.benchmark.timing import apart, peak_megabytes, timed

RULE = dl.RescorlaWagner()


def more_trials(inputs: Inputs) -> Iterator[str]:
    once, tenfold = (
        apart(_file_to_weights, apart(inputs.ngram_file, 3, copies)) for copies in (1, 10)
    )
    yield f"10× the trials: {tenfold / once:.3g}× the time ({once:.3g} s, {tenfold:.3g} s)"


def _file_to_weights(path: Path) -> float:
    return timed(lambda: dl.learn(dl.read_events(path), RULE), repeats=3)[0]


def streaming(inputs: Inputs) -> Iterator[str]:
    files = {"words": partial(inputs.ngram_file, 3), "three-word windows": inputs.window_file}
    for name, file in files.items():
        path = apart(partial(file, copies=10))
        for call in ("learn", "simulate", "danks"):
            seconds, peak, weights = apart(_streamed, path, call)
            yield (
                f"streaming ten times the {name}, {call}: {seconds:.3g} s and {peak:.0f} MB; "
                f"1.5 × weights + 500 MB is {1.5 * weights + 500:.0f} MB"
            )


def _streamed(path: Path, call: str) -> tuple[float, float, float]:
    def work() -> float:
        events = dl.stream_events(path)
        if call == "simulate":
            dl.simulate(events, RULE, outcomes=events.outcomes[:4])
        else:
            dl.danks(events) if call == "danks" else dl.learn(events, RULE)
        return 8e-6 * len(events.cues) * len(events.outcomes)

    seconds, weights = timed(work)
    return seconds, peak_megabytes(), weights


def hardware(inputs: Inputs) -> Iterator[str]:
    yield apart(_dense_share)


def _dense_share() -> str:
    rng = np.random.default_rng(0)
    trials = 100_000
    events = dl.Events.from_matrices(*rng.normal(size=(2, 1000, DIMENSIONS)) / DIMENSIONS**0.5)
    seconds = timed(partial(dl.learn, events, dl.WidrowHoff(), dl.Sampled(trials, 0)), 3)[0]
    reached = 4 * DIMENSIONS**2 * trials / seconds
    square = rng.random((2000, 2000))
    peak = 2 * len(square) ** 3 / timed(lambda: square @ square, 3)[0]
    return (
        f"dense form: {reached / 1e9:.0f} useful GFLOP/s, {reached / peak:.0%} of dgemm's "
        f"{peak / 1e9:.0f}"
    )


MEASUREMENTS: dict[str, Callable[[Inputs], Iterator[str]]] = {
    "more-trials": more_trials,
    "streaming": streaming,
    "hardware": hardware,
}
