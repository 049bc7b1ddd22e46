"""A user's compiled step is kept on disk, and is never used once it may be out of date."""

import importlib
import os
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest
from numba.core import caching
from numba.core.typing import templates
from numba.extending import overload

import discrim_learn as dl
from discrim_learn._support.compiling import cached_helpers, compiled_with
from discrim_learn._support.reach import reach
from discrim_learn.incremental import binding, loop

RULE = """
import numpy as np
import discrim_learn as dl
import settings
from discrim_learn.incremental import binding

binding.TRIALS_IN_PYTHON = 0

class Mine(dl.Rule):
    @staticmethod
    def step(parameters, state, trial):
        state.weights[0, 0] += settings.inner.GAIN * np.ones(1)[0] + (hash("A") == 0)
"""
SETTINGS = "import types\ninner = types.ModuleType('inner')\ninner.GAIN = {}\n"


def total(array):
    return part(array)  # noqa: F821  # `compiled_with` supplies the part.


@pytest.fixture
def kept(tmp_path, monkeypatch):
    monkeypatch.setattr(caching.config, "CACHE_DIR", str(tmp_path))
    return lambda: {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.nbc")}


def test_a_new_process_loads_the_step_until_what_it_reads_is_edited(tmp_path, kept, monkeypatch):
    """The step allocates and hashes, since loading must define the symbols for both."""
    Path("mine.py").write_text(RULE)
    search = os.pathsep.join([str(tmp_path), str(Path(dl.__file__).parents[1])])
    monkeypatch.setenv("PYTHONPATH", search)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))

    def weight(gain):
        Path("settings.py").write_text(SETTINGS.format(gain))
        command = [sys.executable, "-B", "-m", "discrim_learn", "learn", "3 A+", "--rule=mine.py"]
        result = subprocess.run(command, capture_output=True, text=True, check=True)
        return float(result.stdout.split()[-1])

    assert weight(1.5) == 4.5
    first = kept()
    assert len(first) == 1
    assert weight(1.5) == 4.5
    assert kept() == first
    assert weight(2.5) == 7.5
    assert len(kept()) == 2


@pytest.mark.parametrize("name", ["statistics", "_math", "_numpy", "tqdm", "code"])
def test_a_user_s_module_with_a_library_s_name_is_followed(name, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setitem(sys.modules, name, None)  # This has the true module put back afterwards.

    def found(gain):
        (tmp_path / f"{name}.py").write_text(f"GAIN = {gain}\ndef gain():\n    return GAIN\n")
        del sys.modules[name]
        importlib.invalidate_caches()
        module = importlib.import_module(name)
        return reach(module.gain), reach(lambda: module.GAIN)

    for first, same, edited in zip(found(1), found(1), found(2), strict=True):
        assert first.digest == same.digest != edited.digest
        assert not edited.doubt


def test_a_helper_that_the_user_compiled_does_not_pass_its_old_constant_on(kept, monkeypatch):
    monkeypatch.setattr(binding, "TRIALS_IN_PYTHON", 0)
    helper = numba.njit(lambda: 2.0)

    class Mine(dl.Rule):
        @staticmethod
        def step(parameters, state, trial):
            state.weights[0, 0] += helper()
            if trial.number == 3:
                state.weights[trial.number, 0] = 0

    assert dl.learn(dl.design("3 A+"), Mine()).item() == 6
    assert not kept()
    with pytest.raises(IndexError):
        dl.learn(dl.design("4 A+"), Mine())


def test_a_step_in_python_finds_the_loop_s_helpers_on_disk(kept):
    class Mine(dl.Rule):
        @staticmethod
        def step(parameters, state, trial):
            state.weights[0, 0] += 1

    for _ in range(2):
        cached_helpers.cache_clear()  # As in a new process.
        assert dl.learn(dl.design("3 A+"), Mine()).item() == 3
    assert cached_helpers(loop)["_predict"].stats.cache_hits


def test_an_error_of_the_user_s_own_class_keeps_a_step_off_the_disk():
    class TooLargeError(Exception):
        pass

    assert not reach(lambda: TooLargeError).is_portable
    assert reach(lambda: (ValueError, dl.InputError, numba.prange)).is_portable


def test_nothing_is_kept_or_loaded_once_numba_has_been_extended(kept, monkeypatch):
    def run(identity):
        function = compiled_with(total, {"part": lambda x: 2 * x}, trusted=False, identity=identity)
        assert function(3) == 6
        return sum(function.stats.cache_hits.values())

    assert [run("same"), run("same")] == [0, 1]
    before = kept()
    registry = templates.builtin_registry
    monkeypatch.setattr(registry, "functions", list(registry.functions))
    overload(lambda: None)(lambda: lambda: None)
    assert [run("same"), run("other")] == [0, 0]
    assert kept() == before


@pytest.mark.filterwarnings("error")
def test_an_array_that_is_too_large_to_keep_raises_no_warning(kept):
    large = np.arange(200_000.0)
    assert compiled_with(total, {"part": lambda k: large[k]}, trusted=False, identity="x")(7) == 7
    assert not kept()


def test_a_fit_that_will_need_the_compiled_step_does_not_begin_in_python(monkeypatch):
    class Mine(dl.Rule):
        rate = dl.Parameter(0.3, bounds=(0, 1))

        @staticmethod
        def step(parameters, state, trial):
            state.weights[0, 0] += parameters.rate * (trial.target[0] - trial.prediction[0])

    design = dl.design("20 A+ | 20 A-")
    how = {"response": "linear", "seed": 0}
    trials = dl.simulate_responses(design, dl.WidrowHoff(0.3), participants=1, **how)
    wanted = dl.fit(trials, dl.RescorlaWagner(beta1=1), {"alpha": (0, 1)}, **how)["alpha"].item()
    monkeypatch.setattr(binding, "TRIALS_IN_PYTHON", 1500)
    monkeypatch.delattr(binding, "_python_loop")
    assert dl.fit(trials, Mine(), "rate", **how)["rate"].item() == pytest.approx(wanted, abs=1e-4)
