"""The delta rule in NumPy: one trial at a time against its definition, and blocks against that."""

import numpy as np
import pytest
from scipy import sparse

from discrim_learn.incremental import stepwise
from discrim_learn.rules import Rates

CUES = 5
OUTCOMES = 4


def example(trials, absent=0.3):
    """Weights, rates, cues, outcomes and pace. The second trial teaches nothing."""
    rng = np.random.default_rng(trials)
    by_outcome = np.full(OUTCOMES, 0.3), np.full(OUTCOMES, absent), rng.uniform(1, 2, OUTCOMES)
    rates = Rates(rng.uniform(0, 1, CUES), *by_outcome)
    cues = rng.normal(size=(trials, CUES)) * (rng.random((trials, CUES)) < 0.7)
    outcomes = rng.normal(size=(trials, OUTCOMES)) * (rng.random((trials, OUTCOMES)) < 0.4)
    pace = rng.uniform(0.5, 1, trials)
    pace[1] = 0
    return rng.normal(size=(CUES, OUTCOMES)), rates, cues, outcomes, pace


def history(start, *arguments):
    """The weights before each trial, and after the last."""
    weights = start.copy()
    before = [weights.copy() for _ in stepwise.learn_one_by_one(weights, *arguments)]
    return np.array([*before, weights])


def test_one_trial_at_a_time_is_the_definition():
    weights, rates, cues, outcomes, pace = example(12, absent=0.1)
    is_relative = np.arange(12) % 3 == 0
    expected = weights.copy()
    for before in stepwise.learn_one_by_one(weights, rates, cues, outcomes, pace, is_relative):
        x = cues[before.trial]
        outcome = outcomes[before.trial]
        np.testing.assert_allclose(before.prediction, x @ expected, atol=1e-12)
        np.testing.assert_allclose(before.cue_weights, expected[x != 0], atol=1e-12)
        target = rates.lambda_ * outcome + is_relative[before.trial] * (x @ expected)
        rate = pace[before.trial] * np.where(outcome != 0, 0.3, 0.1)
        expected += np.outer(rates.alpha * x, rate * (target - x @ expected))
    np.testing.assert_allclose(weights, expected, atol=1e-12)


@pytest.mark.parametrize("trials", [2, 70])
def test_a_block_ends_where_one_trial_at_a_time_does(trials):
    weights, rates, cues, outcomes, pace = example(trials)
    expected = history(weights, rates, cues, outcomes, pace)[-1]
    moves = 0.3 * pace[:, None] * cues * rates.alpha
    stepwise.learn_block(weights, cues, moves, outcomes * rates.lambda_)
    np.testing.assert_allclose(weights, expected, atol=1e-12)


@pytest.mark.parametrize("trials", [2, 70])  # These take the two orders of the update's product.
@pytest.mark.parametrize("absent", [0.3, 0.1])
@pytest.mark.parametrize("speed", [0, 1])
def test_each_question_meets_the_weights_from_before_its_trial(trials, absent, speed):
    weights, rates, cues, outcomes, pace = example(trials, absent)
    expected = history(weights, rates, cues, outcomes, speed * pace)
    rng = np.random.default_rng(0)
    questions = stepwise.Questions(rng.normal(size=(30, CUES)), rng.integers(0, trials, 30))
    answer = stepwise.answer_and_learn(
        weights, rates, cues, sparse.csr_array(outcomes), speed * pace, questions
    )
    by_definition = np.einsum("qc,qco->qo", questions.cues, expected[questions.trials])
    np.testing.assert_allclose(answer(), by_definition, atol=1e-12)
    np.testing.assert_allclose(weights, expected[-1], atol=1e-12)
