"""The jobs that we share with a peer.

Each side sets up, untimed, and returns the work to time. That gives weights whose first two
dimensions are cues and outcomes, or plain arrays in the same order on both sides.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

import discrim_learn as dl
from experiments.benchmark import classroom, decisions
from experiments.benchmark.inputs import Inputs
from experiments.benchmark.ratios import Ratio
from experiments.benchmark.timing import CORES, apart, measured

Work = Callable[[], Any]
RATE = 0.01
DENSE_TRIALS = 100_000
LEARNERS = 1000
LEARNER_TRIALS = 10_475
CURVE_WORDS = 20
CHECKPOINTS = 500


@dataclass(frozen=True)
class Job:
    ours: Callable[[Inputs], Work]
    peer: Callable[[Inputs], Work]
    peer_name: str
    comparable: bool = True


def our_ndl(file: Callable[[Inputs], Path], beta2: float, inputs: Inputs) -> Work:
    path = file(inputs)
    return lambda: dl.learn(dl.read_events(path), dl.RescorlaWagner(0.1, 0.1, beta2))


def pyndl_ndl(file: Callable[[Inputs], Path], beta2: float, inputs: Inputs) -> Work:
    from pyndl import ndl

    path = str(file(inputs))
    return lambda: ndl.ndl(path, 0.1, (0.1, beta2), method="openmp", n_jobs=CORES).T


def our_trigrams_to_vectors(inputs: Inputs) -> Work:
    meanings = inputs.vectors(0)
    return lambda: dl.learn(
        dl.Events.from_text(inputs.text(), semantics=meanings), dl.WidrowHoff(RATE)
    )


def pyndl_trigrams_to_vectors(inputs: Inputs) -> Work:
    return _pyndl_wh(inputs.ngram_file(3), outcome=inputs.vectors(0))


def our_dense(inputs: Inputs) -> Work:
    C, S = (inputs.vectors(seed, DENSE_TRIALS) for seed in (0, 1))
    words = inputs.tokens()[:DENSE_TRIALS]
    return lambda: dl.learn(dl.Events.from_matrices(C.sel(word=words), S), dl.WidrowHoff(RATE))


def our_dense_in_order(inputs: Inputs) -> Work:
    """The same trials from what pyndl gets: a row for each word, and the order of the words."""
    C, S = (inputs.vectors(seed, DENSE_TRIALS) for seed in (0, 1))
    words = inputs.tokens()[:DENSE_TRIALS]
    return lambda: dl.learn(dl.Events.from_matrices(C, S).in_order(words), dl.WidrowHoff(RATE))


def pyndl_dense(inputs: Inputs) -> Work:
    C, S = (inputs.vectors(seed, DENSE_TRIALS) for seed in (0, 1))
    return _pyndl_wh(inputs.word_file(DENSE_TRIALS), cue=C, outcome=S)


def _pyndl_wh(path: Path, **vectors: xr.DataArray) -> Work:
    from pyndl import wh

    named = {
        f"{side}_vectors": array.rename(word=f"{side}s", dimension=f"{side}_vector_dimensions")
        for side, array in vectors.items()
    }
    return lambda: wh.wh(str(path), RATE, method="openmp", n_jobs=CORES, **named).T


def our_mapping(inputs: Inputs) -> Work:
    S = inputs.vectors(0)
    return lambda: dl.ldl(dl.Events.from_words(S["word"], semantics=S)).values


def numpy_mapping(inputs: Inputs) -> Work:
    S = inputs.vectors(0)
    C = dl.Events.from_words(S["word"]).cue_matrix.toarray()
    return lambda: np.linalg.lstsq(C, S.values)[0]


def our_danks(inputs: Inputs) -> Work:
    return partial(dl.danks, dl.Events.from_text(inputs.text()))


def numpy_danks(inputs: Inputs) -> Work:
    events = dl.Events.from_text(inputs.text())
    cooccurrence, counts = _counts(events)
    coords = {"cue": events.cues, "outcome": events.outcomes}
    return lambda: xr.DataArray(np.linalg.pinv(cooccurrence, rtol=1e-12) @ counts, coords)


def _counts(events: dl.Events) -> tuple[np.ndarray, Any]:
    weighted = events.cue_matrix.T * events.frequency
    return (weighted @ events.cue_matrix).toarray(), weighted @ events.outcome_matrix


def _ensemble(**recording: Any) -> xr.DataArray:
    how = dl.datasets.ten_words(), dl.WidrowHoff(RATE), dl.Sampled(LEARNER_TRIALS, seed=0)
    return dl.simulate(*how, learners=LEARNERS, equilibrium=False, **recording)["weights"]


def our_ensemble(inputs: Inputs) -> Work:
    return lambda: _ensemble(at=[LEARNER_TRIALS]).values[:, 0]


def numpy_ensemble(inputs: Inputs) -> Work:
    """The loop is handed our own draws, so that the results can be compared, and pays for none."""
    from discrim_learn.incremental import make_plan

    events = dl.datasets.ten_words()
    plan = make_plan(events, dl.Sampled(LEARNER_TRIALS, seed=0))
    orders = np.hstack([order for _, order in plan.orders(0, events, range(LEARNERS))]).T.copy()
    X = events.cue_matrix.toarray()
    T = events.outcome_matrix.toarray()

    def loop() -> np.ndarray:
        weights = np.zeros((LEARNERS, X.shape[1], T.shape[1]))
        for rows in orders:
            x = X[rows]
            errors = T[rows] - (x[:, None] @ weights)[:, 0]
            weights += x[:, :, None] * (RATE * errors)[:, None]
        return weights

    return loop


def _curve_words(events: dl.Events) -> list[str]:
    return events.outcomes[:CURVE_WORDS]


def our_curves(inputs: Inputs) -> Work:
    events = dl.Events.from_text(inputs.text())
    at = np.linspace(0, events.frequency.sum(), CHECKPOINTS).round()
    how = {"at": at, "outcomes": _curve_words(events), "equilibrium": False}
    return lambda: dl.simulate(events, dl.RescorlaWagner(), **how)["weights"][-1]


def our_whole_matrix(inputs: Inputs) -> Work:
    events = dl.Events.from_text(inputs.text())
    return lambda: dl.learn(events, dl.RescorlaWagner()).sel(outcome=_curve_words(events))


def our_diagnosis(inputs: Inputs) -> Work:
    return partial(dl.diagnose, dl.Events.from_text(inputs.text()), dl.RescorlaWagner())


def our_expected(inputs: Inputs) -> Work:
    events = dl.Events.from_text(inputs.text())
    at = np.geomspace(1, 1e9, 50).round()
    return partial(dl.expected, events, dl.RescorlaWagner(), at, outcomes=_curve_words(events))


def scipy_eigh(inputs: Inputs) -> Work:
    from scipy.linalg import eigh

    return partial(eigh, _counts(dl.Events.from_text(inputs.text()))[0])


def _ndl(file: Callable[[Inputs], Path], beta2: float = 0.1) -> Job:
    return Job(partial(our_ndl, file, beta2), partial(pyndl_ndl, file, beta2), "pyndl.ndl.ndl")


JOBS = {
    "trigrams": _ndl(partial(Inputs.ngram_file, n=3)),
    "bigrams": _ndl(partial(Inputs.ngram_file, n=2)),
    "unequal-betas": _ndl(partial(Inputs.ngram_file, n=3), beta2=0.05),
    "rare-events": _ndl(partial(Inputs.window_file, events=200_000)),
    "to-vectors": Job(our_trigrams_to_vectors, pyndl_trigrams_to_vectors, "pyndl.wh.wh"),
    "dense": Job(our_dense, pyndl_dense, "pyndl.wh.wh"),
    "dense-in-order": Job(our_dense_in_order, pyndl_dense, "pyndl.wh.wh"),
    "mapping": Job(our_mapping, numpy_mapping, "numpy.linalg.lstsq"),
    "danks": Job(our_danks, numpy_danks, "numpy.linalg.pinv"),
    "ensemble": Job(our_ensemble, numpy_ensemble, "a NumPy loop"),
    "curves": Job(our_curves, our_whole_matrix, "dl.learn"),
    "trial-measures": Job(decisions.our_trials, decisions.numpy_trials, "a NumPy loop"),
    "one-run": Job(classroom.our_run, classroom.numpy_run, "a NumPy loop"),
    "sweep": Job(classroom.our_sweep, classroom.numpy_sweep, "a NumPy loop"),
    "timed-sweep": Job(classroom.our_timed_sweep, classroom.numpy_timed_sweep, "a NumPy loop"),
    "diagnose": Job(our_diagnosis, scipy_eigh, "scipy.linalg.eigh", comparable=False),
    "expected": Job(our_expected, scipy_eigh, "scipy.linalg.eigh", comparable=False),
}


def race(name: str, inputs: Inputs) -> Iterator[Ratio]:
    """Run both sides of a job."""
    job = JOBS[name]
    files = [inputs.folder / f"{side}.npy" if job.comparable else None for side in ("ours", "peer")]
    ours, our_peak = apart(_measure, job.ours, inputs, files[0])
    theirs, their_peak = apart(_measure, job.peer, inputs, files[1])
    difference = apart(_largest_difference, *files) if job.comparable else None
    yield Ratio(name, job.peer_name, (ours, theirs), (our_peak, their_peak), difference)


def _measure(
    side: Callable[[Inputs], Work], inputs: Inputs, file: Path | None
) -> tuple[float, float]:
    seconds, peak, result = measured(side(inputs))
    if file is not None:
        np.save(file, result.sortby(list(result.dims)) if hasattr(result, "dims") else result)
    return seconds, peak


def _largest_difference(ours: Path, theirs: Path) -> float:
    return float(abs(np.load(ours) - np.load(theirs)).max())
