"""The same script under this code and under an earlier release, which git supplies."""

import io
import subprocess
import sys
import tarfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from experiments.benchmark.inputs import Inputs
from experiments.benchmark.ratios import Ratio

FIRST = "9af3092"
SECOND = "7e27055"
ROOT = Path(__file__).parents[2]

# This follows the script, and times its `work` as `peers.py` times a job.
_TIMING = """
import runpy, sys
import numpy as np
timing = runpy.run_path({timing!r})
seconds, peak, result = timing["measured"](work)
np.save({saved!r}, result)
print(seconds, peak)
"""


def _largest_difference(ours: np.ndarray, theirs: np.ndarray) -> float:
    return float(abs(ours - theirs).max())


def race(
    name: str,
    commit: str,
    inputs: Inputs,
    script: str,
    *arguments: object,
    compare: Callable[[np.ndarray, np.ndarray], float] = _largest_difference,
) -> Ratio:
    """Time the script's function `work`, which returns an array. `arguments` are its argv."""
    saved = inputs.folder / "result.npy"
    timing = Path(__file__).with_name("timing.py")
    program = script + _TIMING.format(timing=str(timing), saved=str(saved))

    def run(folder: Path) -> tuple[float, float, np.ndarray]:
        """Python imports the package that it finds in the folder."""
        command = [sys.executable, "-c", program, *map(str, arguments)]
        seconds, peak = map(float, subprocess.check_output(command, cwd=folder).split())
        return seconds, peak, np.load(saved)

    ours, our_peak, result = run(ROOT)
    theirs, their_peak, their_result = run(_unpacked(commit, inputs))
    difference = compare(result, their_result)
    return Ratio(name, f"release {commit}", (ours, theirs), (our_peak, their_peak), difference)


def _unpacked(commit: str, inputs: Inputs) -> Path:
    folder = inputs.folder / commit
    if not folder.exists():
        archive = subprocess.check_output(["git", "archive", commit, "discrim_learn"], cwd=ROOT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder, filter="data")
    return folder
