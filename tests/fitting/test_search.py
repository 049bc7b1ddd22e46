"""The search, on costs of a known shape."""

import numpy as np
import pytest

from discrim_learn.fitting import search


def test_a_start_behind_a_hill_is_followed_into_its_own_valley():
    def cost(points):
        return np.minimum(20 * (points[:, 0] - 0.2) ** 2, 200 * (points[:, 0] - 0.8) ** 2 - 1)

    surface = search.Surface(cost)
    surface(np.array([[0.25], [0.9]]))
    assert search.search(surface, 2, 0, thorough=False).cost == pytest.approx(-1)


def test_a_sliver_just_inside_a_corner_is_found():
    def cost(points):
        x, y = points.T
        is_in_sliver = (x > 0.9999) & (x < 1) & (y == 0)
        return 30 * abs(x - 0.3) + 30 * abs(y - 0.6) - 40 * is_in_sliver

    surface = search.Surface(cost)
    surface(search.sobol(2, 0))
    assert search.search(surface, 3, 0).cost == pytest.approx(-1, abs=0.01)


def test_populations_that_evolve_side_by_side_each_find_their_own_lowest_point():
    lowest = np.array([[0.2, 0.9], [1, 0.4], [0.5, 0]])
    steepness = np.array([1, 100, 1e4])  # So they finish at different times.
    least = np.full(3, np.inf)

    def cost(population, points):
        costs = steepness[population] * abs(points - lowest[population]).sum(axis=1)
        np.minimum.at(least, population, costs)
        return costs

    populations = np.random.default_rng(0).random((3, 30, 2))
    assert search.evolve(cost, populations, 0, 1e-4).all()
    assert least.max() < 1e-3
