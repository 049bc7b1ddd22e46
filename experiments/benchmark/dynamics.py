"""The closed forms for the course of learning: the mean curve, and the spread between learners."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import linalg, sparse

import discrim_learn as dl
from experiments.benchmark import releases
from experiments.benchmark.inputs import DIMENSIONS, Inputs, english_words, many_languages
from experiments.benchmark.ratios import Ratio
from experiments.benchmark.timing import apart, peak_megabytes, timed

WORDS = 20
CHECKPOINTS = 50
RATE = 0.01  # α · β of the default Rescorla-Wagner rule.
PATH = np.round(10 ** (np.arange(26) * 2 / 5))  # These trials span ten decades.
LATE_TRIALS = (1e4, 1e6, 1e8, 1e10)
SPREAD = """
import sys
import discrim_learn as dl
from_text = dl.Events.from_text(open(sys.argv[1], encoding="utf-8").read())
events = dl.Events.from_words(from_text.names[:50], frequency=from_text.frequency[:50])
outcomes = events.outcomes[: int(sys.argv[2])]
def work():
    return dl.expected_sd(events, dl.RescorlaWagner(), range(0, 2001, 5), outcomes=outcomes)
"""


def mean_curve(inputs: Inputs) -> Iterator[Ratio]:
    """20 words at 50 checkpoints up to the text's length, against one eigendecomposition."""
    ours, peak, curve = apart(_our_mean, inputs)
    theirs, their_curve = apart(_mean_by_eigh, inputs)
    difference = abs(curve - their_curve).max()
    yield Ratio("mean-curve", "scipy.linalg.eigh", (ours, theirs), (peak,), difference)


def _checkpoints(events: dl.Events) -> np.ndarray:
    return np.linspace(0, events.frequency.sum(), CHECKPOINTS).round()


def _our_mean(inputs: Inputs) -> tuple[float, float, np.ndarray]:
    events = dl.Events.from_text(inputs.text())
    how = events, dl.RescorlaWagner(), _checkpoints(events)
    seconds, curve = timed(partial(dl.expected, *how, outcomes=events.outcomes[:WORDS]), repeats=5)
    return seconds, peak_megabytes(), curve.values


def _mean_by_eigh(inputs: Inputs) -> tuple[float, np.ndarray]:
    events = dl.Events.from_text(inputs.text())
    return _curve_by_eigh(events, _checkpoints(events))


def _curve_by_eigh(events: dl.Events, trials: np.ndarray) -> tuple[float, np.ndarray]:
    """Only the eigendecomposition is timed; the curve of the first outcomes checks ours."""
    weighted = events.cue_matrix.T * (RATE * events.frequency / events.frequency.sum())
    gram = (weighted @ events.cue_matrix).toarray()
    seconds, (rates, vectors) = timed(partial(linalg.eigh, gram, driver="evd"))
    rates = rates.clip(1e-30)
    step = vectors.T @ (weighted @ sparse.csr_array(events.outcome_matrix[:, :WORDS])).toarray()
    sums = -np.expm1(trials[:, None] * np.log1p(-rates)) / rates
    return seconds, np.array([vectors @ (total[:, None] * step) for total in sums])


def late_mean(inputs: Inputs) -> Iterator[Ratio]:
    """All the mean weights of 20,000 words × 300 dimensions, against one ridge solve."""
    right = apart(_path_by_eigh)
    jobs = {f"late-mean at trial {trial:.0e}": [trial] for trial in LATE_TRIALS}
    jobs[f"mean-path of {len(PATH)} trials"] = list(PATH)
    for name, trials in jobs.items():
        ours, our_peak, curve = apart(_our_late_mean, trials)
        theirs, their_peak = apart(_ridge_solve, trials[-1])
        difference = abs(curve - right[np.searchsorted(PATH, trials)]).max()
        yield Ratio(
            name, "our ldl with a ridge", (ours, theirs), (our_peak, their_peak), difference
        )


def _english_lexicon() -> dl.Events:
    """Common words with their counts in 100 million tokens (wordfreq), and random meanings."""
    from wordfreq import word_frequency

    words = english_words(20_000)
    counts = [round(1e8 * word_frequency(word, "en")) for word in words]
    meanings = np.random.default_rng(0).normal(size=(len(words), DIMENSIONS)) / DIMENSIONS**0.5
    return dl.Events.from_words(words, frequency=counts, semantics=meanings)


def _path_by_eigh() -> np.ndarray:
    _, curve = _curve_by_eigh(_english_lexicon(), PATH)
    return curve


def _our_late_mean(trials: list[float]) -> tuple[float, float, np.ndarray]:
    work = partial(dl.expected, _english_lexicon(), dl.WidrowHoff(RATE), trials)
    seconds, curve = timed(work, repeats=3)
    return seconds, peak_megabytes(), curve.values[:, :, :WORDS]


def _ridge_solve(trial: float) -> tuple[float, float]:
    events = _english_lexicon()
    ridge = dl.matching_ridge(events, dl.WidrowHoff(RATE), trial)
    seconds, _ = timed(partial(dl.ldl, events, ridge=ridge), repeats=5)
    return seconds, peak_megabytes()


def spread(inputs: Inputs) -> Iterator[Ratio]:
    """The text's first 50 words at 401 checkpoints, against the first release."""
    text = inputs.folder / "text.txt"
    text.write_text(inputs.text(), encoding="utf-8")
    for outcomes in (2, 50):
        name = f"spread of {outcomes} outcomes"
        yield releases.race(name, releases.FIRST, inputs, SPREAD, text, outcomes)


def large_mean_curve(inputs: Inputs) -> Iterator[str]:
    """The mean curve and the diagnosis of a lexicon with about 30,000 cues."""
    yield apart(_large_mean_curve)
    yield apart(_large_diagnosis)


def _large_lexicon() -> dl.Events:
    """The frequencies follow Zipf's law."""
    words = many_languages()
    return dl.Events.from_words(words, frequency=10**6 // np.arange(1, len(words) + 1))


def _large_mean_curve() -> str:
    events = _large_lexicon()
    how = events, dl.RescorlaWagner(), _checkpoints(events)
    seconds, _ = timed(partial(dl.expected, *how, outcomes=events.outcomes[:WORDS]))
    return (
        f"mean curve of {WORDS} words over {len(events.cues):,} cues, to trial "
        f"{events.frequency.sum():,.0f}: {seconds:.3g} s and {peak_megabytes():.0f} MB"
    )


def _large_diagnosis() -> str:
    events = _large_lexicon()
    how = events, dl.RescorlaWagner()
    seconds, report = timed(partial(dl.diagnose, *how, outcomes=events.outcomes[:WORDS]))
    return (
        f"diagnosis of the same: {seconds:.3g} s and {peak_megabytes():.0f} MB; "
        f"without {', '.join(report.unavailable)}"
    )


MEASUREMENTS = {
    "mean-curve": mean_curve,
    "late-mean": late_mean,
    "spread": spread,
    "large-mean-curve": large_mean_curve,
}
