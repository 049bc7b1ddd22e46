"""The fast ways to ranks and neighbours, against a sort."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from discrim_learn.prediction import scores, similarity
from discrim_learn.prediction.rivals import RightMeanings


@given(st.integers(0, 10**6), st.integers(1, 1500), st.integers(1, 9), st.floats(0, 1))
def test_the_highest_scores_against_a_sort(seed, width, count, share_undefined):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(3, width)).round(2)
    values[:, rng.random(width) < share_undefined] = np.nan
    np.testing.assert_array_equal(
        np.sort(-scores.highest(values, count)), np.sort(-values)[:, :count]
    )


@pytest.mark.parametrize("metric", ["correlation", "cosine"])
@pytest.mark.parametrize("count", [1, 8, 50])
@pytest.mark.parametrize("gap", [0, 1e-7, 1e-4])
@pytest.mark.parametrize("clusters", [2, 200])  # With two, half of all scores are in doubt.
def test_meanings_that_float32_cannot_tell_apart_keep_their_order(
    monkeypatch, metric, count, gap, clusters
):
    monkeypatch.setattr(similarity, "MANY_CELLS", 0)
    rng = np.random.default_rng(0)
    S = rng.normal(size=(clusters, 20))[np.arange(2003) % clusters]
    S += gap * rng.normal(size=S.shape)
    S[-1] = 0
    predictions = S[:30] + rng.normal(size=(30, 20)) * rng.choice([0.5, 9], (30, 1))
    predictions[0] = 0
    target = np.append(np.arange(29), -1)
    # Word 1 has a homophone, and the last row is a nonword.
    right = RightMeanings(np.append(np.arange(29), 1), np.append(np.arange(29), 700))

    wanted = 1 - cdist(predictions, S, metric)
    ranks = np.full(30, np.nan)
    for word in range(1, 29):
        own = right.meanings[right.words == word]
        ranks[word] = 1 + (np.delete(wanted[word], own) >= wanted[word, own].max() - 1e-9).sum()

    meanings = similarity.Meanings(S, metric)
    np.testing.assert_array_equal(scores.Scores(meanings, predictions).ranks(right, target), ranks)
    closest = scores.Scores(meanings, predictions).highest(count)
    np.testing.assert_allclose(np.sort(-closest), np.sort(-wanted)[:, :count], rtol=0, atol=1e-14)
