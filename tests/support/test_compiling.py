"""Compiling when the disk cache is damaged or stale, or when numba lacks a hook."""

import importlib
import sys

import numpy as np
import pytest
from numba.core import caching, cpu

from discrim_learn._support import compiling, vectors
from discrim_learn.incremental.delta.lanes import load, store

CALLER = """
from discrim_learn._support.compiling import {decorator}
from far_helper import scaled

@{decorator}
def call(number):
    return scaled(number)
"""
HELPER = """
from discrim_learn._support.compiling import inlined

FACTOR = {factor}

@inlined
def scaled(number):
    return FACTOR * number
"""


def triple(number):
    return 3 * number


def one_more(number):
    return part(number) + 1  # noqa: F821  # `compiled_with` supplies the part.


def square_row(panel, lines):
    row = load(panel, 0, lines)
    store(panel, 0, row * row)


def double(number):
    return 2 * number


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(caching.config, "CACHE_DIR", str(tmp_path))
    return lambda pattern: list(tmp_path.rglob(pattern))


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
@pytest.mark.parametrize("kept", [0, 40])
def test_a_damaged_cache_is_compiled_anew_and_mended(cache, pattern, kept):
    assert compiling.kernel(double)(2) == 4
    (path,) = cache(pattern)
    path.write_bytes(path.read_bytes()[:kept])
    assert compiling.kernel(double)(3) == 6
    assert path.stat().st_size > 40


def test_code_for_other_types_is_not_loaded_from_swapped_files(cache):
    function = compiling.compiled(double)
    assert [function(2), function(0.25)] == [4, 0.5]
    first, second = cache("*.nbc")
    contents = first.read_bytes()
    first.write_bytes(second.read_bytes())
    second.write_bytes(contents)
    assert compiling.compiled(double)(0.25) == 0.5


def test_a_full_disk_and_no_folder_cost_only_the_cache(cache, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(caching.IndexDataCacheFile, "_open_for_write", full)
    assert compiling.kernel(double)(2) == 4
    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", full)
    assert compiling.kernel(double)(3) == 6
    assert not cache("*.nb?")


@pytest.mark.parametrize("decorator", ["compiled", "kernel"])
def test_a_change_to_a_helper_in_another_file_is_not_hidden_by_the_cache(
    cache, tmp_path, monkeypatch, decorator
):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "far_caller.py").write_text(CALLER.format(decorator=decorator))

    def result(factor):
        (tmp_path / "far_helper.py").write_text(HELPER.format(factor=factor))
        importlib.invalidate_caches()
        try:
            return importlib.import_module("far_caller").call(5)
        finally:
            del sys.modules["far_caller"], sys.modules["far_helper"]

    assert [result(2), result(3), result(2)] == [10, 15, 10]
    assert len(cache("*.nbc")) == 2


def test_a_cached_function_is_not_mixed_up_with_one_that_has_other_parts(cache):
    for part, wanted in [(double, 11), (triple, 16), (double, 11)]:
        assert compiling.compiled_with(one_more, {"part": part}, trusted=True)(5) == wanted
    assert len(cache("*.nbc")) == 2


def test_a_numba_without_the_cache_class_or_the_options_gives_the_same(cache, monkeypatch):
    monkeypatch.delattr(caching, "FunctionCache")
    monkeypatch.setattr(cpu, "CPUTargetOptions", object)
    assert compiling.kernel(double)(2) == 4
    assert compiling.compiled_with(one_more, {"part": double}, trusted=True)(5) == 11
    assert not {"_nrt", "forceinline"} & set(compiling.inlined(double).targetoptions)
    assert not cache("*.nb?")


@pytest.mark.filterwarnings("error")
def test_this_numba_has_every_hook(cache):
    assert {"_nrt", "forceinline"} <= set(compiling.inlined(double).targetoptions)
    panel = np.full((1, 8), 3.0)
    compiling.lane_kernel(square_row)(panel, (0,))
    assert (panel == 9).all()
    assert cache("*.nbc")


def test_vector_instructions_that_fail_to_compile_give_way_to_arrays(cache, monkeypatch):
    monkeypatch.setitem(vectors.BY_NAME, "load", object())
    panel = np.full((1, 8), 3.0)
    with pytest.warns(RuntimeWarning, match="cannot compile its vector instructions"):
        compiling.lane_kernel(square_row)(panel, (0,))
    assert (panel == 9).all()
