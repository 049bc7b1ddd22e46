"""The intercept, slope and sd of ratings, which have closed forms once the learner has run.

Each is sought within bounds. One that is fixed, or held, has the same value for both of them.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from discrim_learn.fitting.observed import Observed

ROOT_TAU = math.sqrt(2 * math.pi)
# These are added to the activations' variance, so that constant ones get the slope 0.
ROUNDING = 1e-14  # As a share of their squared mean.
TINY = 1e-100

# By name, the least and the greatest value: one for all members, or one for each.
Limits = Mapping[str, tuple[np.ndarray, np.ndarray]]


def normal_cost(squares: np.ndarray, count: np.ndarray, sd: np.ndarray) -> np.ndarray:
    """The negative log likelihood of so many normal errors, with this sum of squares."""
    return squares / (2 * sd**2) + count * np.log(sd * ROOT_TAU)


@dataclass(frozen=True, eq=False)
class Regression:
    """The ratings y on the activations x. Each array has an entry for each member."""

    limits: Limits
    count: np.ndarray
    mean_x: np.ndarray
    mean_y: np.ndarray
    variance: np.ndarray  # That of x.
    free_slope: np.ndarray  # The best slope if there were no limits.
    least_error: np.ndarray  # The mean squared error that it would leave.

    def best(self) -> dict[str, np.ndarray]:
        """The likeliest values within the limits.

        The error is convex, and so is its least value for each intercept, or for each slope. So
        clipping is exact: first within the intercept's limits alone, and then within both.
        """
        intercept = self._within("intercept", self._intercept_for(self.free_slope))
        slope = self._within("slope", self._slope_for(intercept))
        intercept = self._within("intercept", self._intercept_for(slope))
        sd = self._within("sd", np.sqrt(self._error(intercept, slope)))
        return {"intercept": intercept, "slope": slope, "sd": sd}

    def cost(self) -> np.ndarray:
        """The cost of the `best` values."""
        best = self.best()
        squares = self.count * self._error(best["intercept"], best["slope"])
        return normal_cost(squares, self.count, best["sd"])

    def ends(self, ceiling: np.ndarray) -> dict[str, np.ndarray]:
        """As (2, member), the least and the greatest value at which the cost can be `ceiling`.

        The lines that cost no more fill an ellipse. An end is at its tip, or else where the other
        parameter's limit cuts it. The ends mean nothing for a member whose `cost` is higher.
        """
        cost_of_each = ceiling / self.count
        sd = self._within("sd", np.exp(cost_of_each - 0.5) / ROOT_TAU)
        allowed = 2 * sd**2 * (cost_of_each - np.log(sd * ROOT_TAU))
        signs = np.array([[-1], [1]])

        def leeway(error: np.ndarray, stiffness: np.ndarray | float) -> np.ndarray:
            return signs * np.sqrt((allowed - error).clip(0) / stiffness)

        square_x = self.mean_x**2 + self.variance
        to_tip = leeway(self.least_error, self.variance)

        intercept = self._within("intercept", self._intercept_for(self.free_slope + to_tip))
        slope = self._slope_for(intercept)
        slopes = slope + leeway(self._error(intercept, slope), square_x)

        slope = self._within("slope", self.free_slope - to_tip * self.mean_x / np.sqrt(square_x))
        intercept = self._intercept_for(slope)
        intercepts = intercept + leeway(self._error(intercept, slope), 1)
        return {
            "intercept": self._within("intercept", intercepts),
            "slope": self._within("slope", slopes),
        }

    def _within(self, name: str, values: np.ndarray) -> np.ndarray:
        return values.clip(*self.limits[name])

    def _intercept_for(self, slope: np.ndarray) -> np.ndarray:
        return self.mean_y - slope * self.mean_x

    def _slope_for(self, intercept: np.ndarray) -> np.ndarray:
        product = self.mean_x * (self.mean_y - intercept) + self.variance * self.free_slope
        return product / (self.mean_x**2 + self.variance)

    def _error(self, intercept: np.ndarray, slope: np.ndarray) -> np.ndarray:
        """The mean squared error of a line."""
        of_height = (intercept - self._intercept_for(slope)) ** 2
        of_tilt = self.variance * (slope - self.free_slope) ** 2
        return self.least_error + of_height + of_tilt


def regress(
    activations: np.ndarray, who: np.ndarray, observed: Observed, limits: Limits
) -> Regression:
    """Regress the ratings of participant who[member] on each member's activations."""
    count = observed.count[who]
    weight = observed.weight[who]

    def mean(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return np.einsum("ij,ij,ij->i", weight, first, second) / count

    x = activations.mean(axis=1)[..., 0]
    y = observed.values[who, :, 0]
    mean_x = np.einsum("ij,ij->i", weight, x) / count
    mean_y = np.einsum("ij,ij->i", weight, y) / count
    x -= mean_x[:, None]
    y -= mean_y[:, None]
    variance = mean(x, x) + ROUNDING * mean_x**2 + TINY
    slope = mean(x, y) / variance
    # A difference of sums of squares would lose its digits where the fit is nearly perfect.
    x *= slope[:, None]
    y -= x
    return Regression(limits, count, mean_x, mean_y, variance, slope, mean(y, y))
