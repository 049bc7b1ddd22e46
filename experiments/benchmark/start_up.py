"""Whole processes: a small command, and a fit of a rule that the user has written."""

import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from experiments.benchmark.inputs import Inputs
from experiments.benchmark.ratios import Ratio
from experiments.benchmark.releases import ROOT
from experiments.benchmark.timing import timed

DESIGN = "20 A+ | 20 AB+"
LIBRARIES = "import pandas, xarray, numba, scipy.sparse"
SMALL_JOBS = {
    "start-up": ["-m", "discrim_learn", "simulate", DESIGN, "--out", "x.csv"],
    "start-up of learn, with no figure": ["-m", "discrim_learn", "learn", DESIGN, "--out", "w.csv"],
    "start-up from Python, with no figure": [
        "-c",
        f"import discrim_learn as dl; dl.simulate(dl.design({DESIGN!r}), dl.RescorlaWagner())",
    ],
}

FIT = """
import sys
import numpy as np
import discrim_learn as dl

class Arrays(dl.Rule):
    kappa = dl.Parameter(0.3)
    gamma = dl.Parameter(0.2)
    associability = dl.State("cue", start=1)

    @staticmethod
    def step(parameters, state, trial):
        error = trial.target - trial.prediction
        alpha = state.associability[trial.cues]
        state.weights[trial.cues] += np.outer(parameters.kappa * alpha * trial.x, error)
        surprise = parameters.gamma * np.abs(error).mean()
        state.associability[trial.cues] = surprise + (1 - parameters.gamma) * alpha

class Loops(Arrays):
    @staticmethod
    def step(parameters, state, trial):
        for cue, x in zip(trial.cues, trial.x):
            alpha = state.associability[cue]
            surprise = 0.0
            for outcome, target in enumerate(trial.target):
                error = target - trial.prediction[outcome]
                state.weights[cue, outcome] += parameters.kappa * alpha * x * error
                surprise += abs(error) / len(trial.target)
            state.associability[cue] = parameters.gamma * surprise + (1 - parameters.gamma) * alpha

_, fear, name = sys.argv
rule = {"arrays": Arrays(), "loops": Loops(), "built-in": dl.HybridPearceHall(alpha=1)}[name]
trials = dl.read_trials(fear, cue_column="CS", outcome_values="US", response_column="SCR")
fit = dl.fit(trials, rule, {"kappa": (0, 1), "gamma": (0, 1)}, response="linear", seed=0)
np.save(name, fit["log_likelihood"].values)
"""


def start_up(inputs: Inputs) -> Iterator[Ratio | str]:
    """The command `simulate` also imports matplotlib, and draws curves.png."""
    jobs = SMALL_JOBS | {"peer": ["-c", LIBRARIES]}
    first, later = _first_and_later(jobs, inputs.folder, repeats=7)
    _check_blocking(inputs.folder / "w.csv", inputs.folder / "x.csv")
    yield f"start-up: {first['start-up']:.2g} s in a fresh install, which compiles"
    for name in SMALL_JOBS:
        yield Ratio(name, f"`{LIBRARIES}`", (later[name], later["peer"]))


def _check_blocking(*tables: Path) -> None:
    """Each table must have B's last weight, which has a closed form."""
    rate = 0.1 * 0.1
    wanted = (1 - rate) ** 20 * (1 - (1 - 2 * rate) ** 20) / 2
    for table in tables:
        numbers = pd.read_csv(table).select_dtypes("number")
        if not np.isclose(numbers, wanted).any():
            raise SystemExit(f"start-up: {table.name} lacks the weight {wanted:.6g}.")


def own_rule(inputs: Inputs) -> Iterator[Ratio | str]:
    """The hybrid of Pearce-Hall, written with arrays as the manual does, and with loops."""
    if inputs.fear is None:
        yield "own-rule: left out, for lack of --fear"
        return
    (inputs.folder / "own_rule.py").write_text(FIT, encoding="utf-8")
    jobs = {
        name: ["own_rule.py", str(inputs.fear), name] for name in ("built-in", "arrays", "loops")
    }
    first, later = _first_and_later(jobs, inputs.folder, repeats=3)
    wanted = np.load(inputs.folder / "built-in.npy")
    for name in ("arrays", "loops"):
        difference = float(abs(np.load(inputs.folder / f"{name}.npy") - wanted).max())
        seconds = later[name], later["built-in"]
        yield f"own-rule with {name}: {first[name]:.2g} s the first time, which compiles"
        yield Ratio(f"own-rule with {name}", "the same rule built in", seconds, (), difference)


def _first_and_later(
    jobs: dict[str, list[str]], folder: Path, repeats: int
) -> tuple[dict[str, float], dict[str, float]]:
    """The seconds that Python takes with each job's arguments: at first, and then as a median.

    The cache of compiled code starts empty. The jobs take turns, so that a busy spell slows all.
    """
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"NUMBA_CACHE_DIR": cache, "PYTHONPATH": str(ROOT)}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode.

        def seconds(arguments: list[str]) -> float:
            command = [sys.executable, *arguments]
            return timed(
                lambda: subprocess.run(
                    command, cwd=folder, env=environment, capture_output=True, check=True
                )
            )[0]

        first, *rounds = (
            {name: seconds(arguments) for name, arguments in jobs.items()}
            for _ in range(1 + repeats)
        )
    return first, {name: statistics.median(each[name] for each in rounds) for name in jobs}


MEASUREMENTS = {"start-up": start_up, "own-rule": own_rule}
