"""`ldl` against the sparse Cholesky solver that JudiLing uses: CHOLMOD, through Julia."""

import shutil
import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

import discrim_learn as dl
from experiments.benchmark.inputs import DIMENSIONS, Inputs, english_words, many_languages
from experiments.benchmark.ratios import Ratio
from experiments.benchmark.timing import CORES, apart, peak_megabytes, timed

RIDGE = 0.02
Words = Callable[[Inputs], list[str]]


def race(words: Words, inputs: Inputs, with_ridge: str = "ridge") -> Iterator[Ratio | str]:
    """Both sides start from C and S in memory. The peer always has the ridge.

    `with_ridge` names our job with the ridge, and so selects its targets.
    """
    if not shutil.which("julia"):
        yield "CHOLMOD is left out, because julia is not on the PATH."
        return
    size = apart(_write_matrices, words, inputs)
    script = Path(__file__).with_suffix(".jl")
    output = subprocess.check_output(["julia", script, inputs.folder, str(RIDGE), str(CORES)])
    theirs, their_peak = map(float, output.split())
    for name, ridge in {with_ridge: RIDGE, "minimum-norm": 0.0}.items():
        ours, peak, difference = apart(_ours, words, inputs, ridge)
        yield Ratio(f"{name} {size}", "CHOLMOD", (ours, theirs), (peak, their_peak), difference)


def _events(words: list[str]) -> dl.Events:
    meanings = np.random.default_rng(0).normal(size=(len(words), DIMENSIONS))
    return dl.Events.from_words(words, semantics=meanings)


def _write_matrices(words: Words, inputs: Inputs) -> str:
    events = _events(words(inputs))
    for name, places in zip(["rows", "columns"], events.cue_matrix.nonzero(), strict=True):
        places.astype(np.int64).tofile(inputs.folder / name)
    events.outcome_matrix.T.copy().tofile(inputs.folder / "S")  # Julia is column-major.
    return f"{len(events):,} × {len(events.cues):,}"


def _ours(words: Words, inputs: Inputs, ridge: float) -> tuple[float, float, float | None]:
    work = partial(dl.ldl, _events(words(inputs)), ridge=ridge)
    work()
    peak = peak_megabytes()
    seconds, F = timed(work, repeats=3)
    theirs = np.fromfile(inputs.folder / "F").reshape(DIMENSIONS, -1).T
    return seconds, peak, float(abs(F.values - theirs).max()) if ridge else None


def _of_the_text(inputs: Inputs) -> list[str]:
    return dl.Events.from_text(inputs.text()).names


def _english(inputs: Inputs) -> list[str]:
    return english_words(50_000)


def _multilingual(inputs: Inputs) -> list[str]:
    return many_languages()


MEASUREMENTS = {
    "ldl-text": partial(race, _of_the_text, with_ridge="small-ridge"),
    "ldl-50k": partial(race, _english),
    "ldl-100k": partial(race, _multilingual),
}
