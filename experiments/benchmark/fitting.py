"""Fitting: its speed against the script that a user would write, and how often intervals cover.

Each participant makes 200 choices between two outcomes, for two cues whose odds swap halfway.
"""

import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import minimize

import discrim_learn as dl
from experiments.benchmark import releases
from experiments.benchmark.inputs import Inputs
from experiments.benchmark.ratios import Ratio
from experiments.benchmark.timing import timed

DESIGN = "!40 A>(x) / 10 A>(y) / 10 B>(x) / 40 B>(y) | !10 A>(x) / 40 A>(y) / 40 B>(x) / 10 B>(y)"
RULE = dl.RescorlaWagner(beta1=1)
BOUNDS = {"alpha": (0, 1), "temperature": (0.01, 10)}
STARTS = 5
SAME_LIKELIHOOD = 1e-4


def speed(inputs: Any, participants: int = 100) -> Iterator[Ratio | str]:
    """The script finds estimates only, so our fit is timed without and with its other results."""
    random = np.random.default_rng(0)
    true = {
        "alpha": random.uniform(0.05, 0.6, participants),
        "temperature": random.uniform(0.15, 0.6, participants),
    }
    trials = dl.simulate_responses(dl.design(DESIGN), RULE, true, participants=participants, seed=0)
    theirs, likelihoods = timed(lambda: scipy_fit(trials))
    for name, how in [
        ("fit", {"interval": None, "equilibrium": False}),
        ("fit with intervals", {}),
    ]:
        ours, fit = timed(lambda how=how: dl.fit(trials, RULE, BOUNDS, seed=0, **how), repeats=3)
        shortfall = (likelihoods - fit["log_likelihood"].values).max()
        if shortfall > SAME_LIKELIHOOD:
            raise SystemExit(f"{name}: the peer found a better fit, by {shortfall:.0e}.")
        yield Ratio(name, "scipy.optimize.minimize around a NumPy loop", (ours, theirs))
        yield f"{name}: no log likelihood is more than {max(shortfall, 0):.0e} below the peer's"


def scipy_fit(trials: pd.DataFrame) -> np.ndarray:
    """Each participant's best log likelihood, from five random starts."""
    random = np.random.default_rng(0)
    best = []
    for _, rows in trials.groupby("Participant", sort=False):
        X, T = (pd.get_dummies(rows[name]).to_numpy(float) for name in ("Cues", "Outcomes"))
        data = X, T, (rows["Response"] == "y").to_numpy(int)
        starts = random.uniform([0.01, 0.05], [0.99, 2], (STARTS, 2))
        best.append(-min(minimize(_cost, x, data, bounds=BOUNDS.values()).fun for x in starts))
    return np.array(best)


def _cost(parameters: np.ndarray, X: np.ndarray, T: np.ndarray, chosen: np.ndarray) -> float:
    """Only the learning is in the loop: the softmax takes all the trials at once."""
    alpha, temperature = parameters
    weights = np.zeros((X.shape[1], T.shape[1]))
    activations = np.empty_like(T)
    for trial, (x, t) in enumerate(zip(X, T, strict=True)):
        activations[trial] = x @ weights
        weights += alpha * np.outer(x, t - activations[trial])
    scaled = activations / temperature
    return (np.logaddexp.reduce(scaled, axis=1) - scaled[np.arange(len(T)), chosen]).sum()


def ratings(inputs: Inputs, participants: int = 100) -> Iterator[Ratio]:
    """Ratings against as many choices. Each fitted line is checked against NumPy's regression."""
    random = np.random.default_rng(0)
    alpha = random.uniform(0.05, 0.6, participants)
    noise = random.uniform(0.15, 0.6, participants)
    linear = {"response": "linear", "outcome": "x"}
    simulate = partial(dl.simulate_responses, dl.design(DESIGN), RULE, participants=participants)
    chosen = simulate({"alpha": alpha, "temperature": noise}, seed=0)
    rated = simulate({"alpha": alpha, "sd": noise}, seed=0, **linear)
    for name, how in [
        ("ratings", {"interval": None, "equilibrium": False}),
        ("ratings with intervals", {}),
    ]:
        fit_to = partial(dl.fit, rule=RULE, free="alpha", seed=0, **how)
        theirs, _ = timed(partial(fit_to, chosen), repeats=5)
        ours, fit = timed(partial(fit_to, rated, **linear), repeats=5)
        pairs = zip(fit["prediction"].values[..., 0], fit["observed"].values[..., 0], strict=True)
        lines = np.array([np.polyfit(x, y, 1) for x, y in pairs])
        difference = abs(lines - np.column_stack([fit["slope"], fit["intercept"]])).max()
        yield Ratio(name, "as many choices", (ours, theirs), difference=float(difference))


FEAR_SCRIPT = """
import sys, warnings
import numpy as np, pandas as pd
import discrim_learn as dl

warnings.simplefilter("ignore")
log = pd.read_csv(sys.argv[1])
trials = pd.DataFrame({"Participant": log["Subject"], "Cues": log["CS"], "Response": log["SCR"]})
trials["Outcomes"] = np.where(log["US"], "US", "")
rule = dl.PearceHall(alpha=1, salience=1)
dl.fit(trials, rule, response="linear", interval=None)  # Neither side is timed while it compiles.

def work():
    fit = dl.fit(trials, rule, ["beta1", "gamma"], response="linear", seed=1)
    return fit["log_likelihood"].values
"""


def pearce_hall(inputs: Inputs) -> Iterator[Ratio | str]:
    """A likelihood with jumps. Either search may miss the best point, but ours must do no worse."""

    def shortfall(ours: np.ndarray, theirs: np.ndarray) -> float:
        return float((theirs - ours - SAME_LIKELIHOOD).clip(0).max())

    if inputs.fear is None:
        yield "pearce-hall: left out, since it needs --fear"
        return
    yield releases.race(
        "pearce-hall", releases.SECOND, inputs, FEAR_SCRIPT, inputs.fear, compare=shortfall
    )


# For each case: the rule, its rate, other arguments of `recover`, and how many studies to run.
PEARCE_HALL = dl.PearceHall(alpha=1, salience=1)
CASES = {
    "choices": (RULE, "alpha", {"participants": 400}, 1),
    "ratings": (RULE, "alpha", {"participants": 200, "response": "linear", "outcome": "x"}, 1),
    "shared": (RULE, "alpha", {"participants": 5, "shared": "temperature"}, 60),
    "jumps": (PEARCE_HALL, "beta1", {"participants": 100}, 1),
}


def coverage(inputs: Any, cases: tuple[str, ...] = tuple(CASES)) -> Iterator[str]:
    """The share of 95% intervals that hold the true value."""
    for case in cases:
        rule, rate, how, studies = CASES[case]
        how = how | {"ranges": {rate: (0.05, 0.6)}}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            runs = [
                dl.recover(dl.design(DESIGN), rule, rate, seed=k, **how) for k in range(studies)
            ]
        shares = sum(run["coverage"] for run in runs).isel(truth=0).to_series() / studies
        listing = ", ".join(f"{name} {share:.1%}" for name, share in shares.items())
        yield f"coverage, {case}: {listing}; {studies} × {how['participants']} participants"


MEASUREMENTS = {
    "fit": speed,
    "ratings": ratings,
    "pearce-hall": pearce_hall,
    "fit-coverage": coverage,
}
