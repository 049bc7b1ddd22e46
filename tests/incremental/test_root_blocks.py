"""Recursive least squares in blocks, against rational arithmetic and against its own step."""

from dataclasses import replace

import naive
import numpy as np
import pytest
from problems import assert_close, random_problem
from scipy import sparse

import discrim_learn as dl
from discrim_learn.incremental import root_blocks
from discrim_learn.incremental.snapshots import NO_SNAPSHOTS


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(root_blocks, "FEWEST_CUES", 1)
    monkeypatch.setattr(root_blocks, "SHORTEST_BLOCK", 2)
    monkeypatch.setattr(root_blocks, "LONGEST_BLOCK", 5)


@pytest.mark.parametrize("dense", [False, True])
@pytest.mark.parametrize("ridge", [1e-8, 2.0])
def test_blocks_give_the_ridge_fit_of_the_trials_so_far(small_blocks, dense, ridge):
    problem = random_problem(np.random.default_rng(3), 6 if dense else 20, 12, 2, 60, dense=dense)
    at = [1, 4, 33, 60]
    run = dl.simulate(problem.events, dl.RecursiveLeastSquares(ridge), at=at)
    for trial in at:
        seen = np.bincount(problem.order[:trial], minlength=len(problem.X))
        wanted = naive.exact_least_squares(problem.X, problem.T, seen, ridge)
        weights = run["weights"].sel(trial=trial)
        assert_close(weights, wanted, 1e-9)
        assert not weights.values[seen @ abs(problem.X) == 0].any()


@pytest.mark.parametrize("size", [1, 1e4])
@pytest.mark.parametrize("seed", range(4))
def test_blocks_do_not_drift_on_collinear_cues(small_blocks, seed, size):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 10, (100, 3)) @ rng.integers(-2, 3, (3, 6)) * size
    X[:5] = 0
    T = rng.normal(size=(100, 2)) * size
    learned = dl.learn(dl.Events.from_matrices(X, T), dl.RecursiveLeastSquares())
    assert_close(learned, naive.exact_least_squares(X, T, np.ones(100), 1e-6), 1e-7)


def test_blocks_and_the_step_go_on_from_each_other():
    problem = random_problem(np.random.default_rng(0), 200, 160, 3, 400)
    rule = dl.RecursiveLeastSquares(0.1)
    weights = None
    for order in np.split(problem.order, [9, 200, 210]):  # The step takes the short stretches.
        events = replace(problem.events, order=order, repeats=None)
        weights = dl.learn(events, rule, initial=None if weights is None else weights.T)
    gram = problem.X.T * problem.frequency @ problem.X + 0.1 * np.eye(160)
    assert_close(weights, np.linalg.solve(gram, problem.X.T * problem.frequency @ problem.T), 1e-10)


def test_each_learner_and_ridge_has_its_own_blocks(monkeypatch):
    events = random_problem(np.random.default_rng(0), 30, 150, 2, 30, dense=True).events

    def swept():
        schedule = dl.Sampled(40, seed=1)
        rule = dl.RecursiveLeastSquares()
        return dl.sweep(events, rule, {"ridge": [0.1, 3]}, schedule, learners=2, at=[20, 40])

    in_blocks = swept()
    monkeypatch.setattr(root_blocks, "FEWEST_CUES", 151)
    assert_close(in_blocks["weights"], swept()["weights"], 1e-11)


def test_cues_that_never_meet_are_left_to_the_step():
    apart = sparse.eye_array(200, format="csr")
    linked = sparse.csr_array(apart + sparse.eye_array(200, k=1))
    for x, suits in [(apart, False), (linked, True)]:
        events = dl.Events.from_matrices(x, np.ones((200, 1)))
        assert root_blocks.suits_blocks(events, 200, NO_SNAPSHOTS) == suits
