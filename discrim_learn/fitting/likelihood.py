"""`Likelihood`: how well one rule explains each participant's responses, at points of the cube."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np

from discrim_learn.errors import InputError
from discrim_learn.events.matrices import slices
from discrim_learn.fitting.group_results import GroupLearners
from discrim_learn.fitting.line import Regression, regress
from discrim_learn.fitting.observed import Observed
from discrim_learn.fitting.parameters import Bounds, Space, beside_rule, make_space
from discrim_learn.fitting.responses import LEANINGS, ResponseRule, with_defaults
from discrim_learn.fitting.search import stencil
from discrim_learn.fitting.sessions import Sessions
from discrim_learn.rules.values import Varied, split_key

NUMBERS_AT_ONCE = 2**20  # How many numbers the members of one batch may hold.
NUDGE = 1e-6  # The step of the differences that give the Fisher information.

# A response rule's function of the activations, who, the observed responses and its parameters.
Score = Callable[[np.ndarray, np.ndarray, Observed, Varied], np.ndarray]


class DegreesOfFreedom(NamedTuple):
    """What an estimate of the ratings' sd rests on."""

    responses: float
    residual: float  # The responses, less the parameters that were fitted to their means.


@dataclass(frozen=True, eq=False)
class Likelihood:
    """Learners, a response rule and the responses. Member i is participant who[i] at points[i]."""

    learners: Sessions | GroupLearners
    response: ResponseRule
    observed: Observed
    space: Space
    fixed: dict[str, float]  # A value for each of the response rule's parameters, unless free.
    matters: np.ndarray  # By (participant, key): False for the α of a cue that they never met.

    @property
    def everyone(self) -> np.ndarray:
        """The `who` that has each participant once."""
        return np.arange(len(self.matters))

    def parameters(self, points: np.ndarray) -> tuple[Varied, Varied]:
        """The learners' free parameters, among them their start, and all of the response rule's."""
        by_key = self.space.values(points).T.copy()
        of_rule = dict(zip(self.space.keys, by_key, strict=True))
        of_response = {}
        for name, value in self.fixed.items():
            of_response[name] = of_rule.pop(name, np.full(len(points), value))
        return of_rule, of_response

    @cached_property
    def is_solvable(self) -> np.ndarray:
        """Whether each key has a closed form, as those of a rating's line do."""
        names = () if self.response.is_choice else self.fixed
        return np.array([key in names for key in self.space.keys], bool)

    def cost(self, who: np.ndarray, points: np.ndarray) -> np.ndarray:
        """The negative log likelihood, which is infinite where the weights blow up."""
        costs = self._scores(self.response.cost, who, points)
        return np.where(np.isnan(costs), np.inf, costs)

    def least_cost(self, who: np.ndarray, points: np.ndarray, solved: np.ndarray) -> np.ndarray:
        """The cost with the best values of the `solved` keys, whatever the points have for them."""
        if not solved.any():
            return self.cost(who, points)
        costs = self._regressed(lambda line, _: line.cost(), who, points, solved)
        return np.where(np.isnan(costs), np.inf, costs)

    def completed(self, who: np.ndarray, points: np.ndarray, solved: np.ndarray) -> np.ndarray:
        """The points with the best values of the `solved` keys."""
        if not solved.any():
            return points

        def best_values(line: Regression, _: np.ndarray) -> np.ndarray:
            best = line.best()
            return np.column_stack([best[key] for key in compress(self.space.keys, solved)])

        values = np.full(points.shape, np.nan)
        values[:, solved] = self._regressed(best_values, who, points, solved)
        return np.where(np.isnan(values), points, self.space.points(values))

    def reaches(
        self, who: np.ndarray, points: np.ndarray, axes: np.ndarray, ceilings: np.ndarray
    ) -> np.ndarray:
        """For each member, its least cost, and then how far down and up each of the `axes` can go.

        The axes are the intercept or the slope. Only the line moves, and the cost must stay under
        the participant's ceiling.
        """

        def cost_and_ends(line: Regression, who: np.ndarray) -> np.ndarray:
            ends = line.ends(ceilings[who])
            return np.vstack([line.cost(), *(ends[self.space.keys[axis]] for axis in axes)]).T

        table = self._regressed(cost_and_ends, who, points, self.is_solvable)
        table[np.isnan(table[:, 0]), 0] = np.inf
        return table

    def information(self, who: np.ndarray, points: np.ndarray) -> np.ndarray:
        """The Fisher information of each member, as (member, key, key)."""
        key_count = points.shape[1]
        nudges = NUDGE * stencil(key_count)
        result = np.zeros((len(who), key_count, key_count))
        for block in slices(len(who), NUMBERS_AT_ONCE // (len(nudges) * self.learners.size)):
            near = points[block, None].clip(NUDGE, 1 - NUDGE) + nudges
            nudged_who = np.repeat(who[block], len(nudges))
            of_rule, of_response = self.parameters(near.reshape(len(nudged_who), key_count))
            activations, _ = self.learners.activations(nudged_who, of_rule, self.observed.until)
            for member, around in enumerate(slices(len(nudged_who), len(nudges)), block.start):
                parameters = {name: values[around] for name, values in of_response.items()}
                with np.errstate(all="ignore"):
                    features = self.response.features(
                        activations[around], nudged_who[around], self.observed, parameters
                    )
                slopes = _gentler_slopes(features)
                result[member] = slopes @ slopes.T
        return result

    def degrees_of_freedom(self, participant: int | None) -> DegreesOfFreedom:
        """For ratings, those of this participant's sd. With None, or a shared sd, everyone's."""
        is_shared = self.space.is_shared
        counts = self.observed.count
        shapes_mean = self.matters & (np.array(self.space.keys) != "sd")
        personal = (shapes_mean & ~is_shared).sum(axis=1)
        shared = (shapes_mean.any(axis=0) & is_shared).sum()
        residual = counts - personal - shared / len(counts)
        if participant is None or is_shared[self.space.keys.index("sd")]:
            return DegreesOfFreedom(counts.sum(), residual.sum())
        return DegreesOfFreedom(counts[participant], residual[participant])

    def _regressed(
        self,
        read: Callable[[Regression, np.ndarray], np.ndarray],
        who: np.ndarray,
        points: np.ndarray,
        solved: np.ndarray,
    ) -> np.ndarray:
        """`_scores` that are `read` from regressions, in which only the `solved` keys can move."""
        space = self.space

        def score(
            activations: np.ndarray, who: np.ndarray, observed: Observed, parameters: Varied
        ) -> np.ndarray:
            limits = {name: (values, values) for name, values in parameters.items()}
            for axis in np.flatnonzero(solved):
                limits[space.keys[axis]] = (space.low[axis], space.high[axis])
            return read(regress(activations, who, observed, limits), who)

        return self._scores(score, who, points)

    def _scores(self, score: Score, who: np.ndarray, points: np.ndarray) -> np.ndarray:
        """Let the members learn, and score each one. The score is NaN where the weights blow up."""
        parts = []
        for block in slices(len(who), NUMBERS_AT_ONCE // self.learners.size):
            of_rule, of_response = self.parameters(points[block])
            activations, diverged = self.learners.activations(
                who[block], of_rule, self.observed.until
            )
            with np.errstate(all="ignore"):
                scores = score(activations, who[block], self.observed, of_response)
            scores[diverged] = np.nan
            parts.append(scores)
        return np.concatenate(parts)


def make_likelihood(
    learners: Sessions | GroupLearners,
    response: ResponseRule,
    observed: Observed,
    free: Bounds,
    shared: list[str],
    given: Mapping[str, float],
) -> Likelihood:
    """The likelihood under the learners' rule, with the response rule's `given` parameters."""
    participant_count = len(observed.count)
    if participant_count == 1:
        shared = []  # There is no one to share with.
    declared = beside_rule(learners.problem.rule, response, observed, learners.targets)
    space = make_space(learners.problem, declared, free, shared)
    leanings = [name for name in LEANINGS if name in declared and name in space.keys]
    if "stickiness" in leanings and observed.by_trial is None:
        raise InputError(
            "Group results have no earlier choice to stick to. Do not free stickiness."
        )
    fixed = with_defaults(response, given) | dict.fromkeys(leanings, 0.0)
    matters = np.ones((participant_count, len(space.keys)), bool)
    for place, key in enumerate(space.keys):
        name, label = split_key(key)
        if label is None or not isinstance(learners, Sessions):
            continue
        if learners.problem.rule.parameters[name].by == "outcome":
            matters[:, place] = [label in met.outcomes for met in learners.trials.labels]
        else:
            matters[:, place] = [label in met.cues for met in learners.trials.labels]
    return Likelihood(learners, response, observed, space, fixed, matters)


def _gentler_slopes(features: np.ndarray) -> np.ndarray:
    """By (key, feature), the slope on the gentler side, from the features on a `stencil`.

    The best point is often at the edge of a jump, which says nothing of the slope.
    """
    up, down = np.split(np.nan_to_num(features[1:] - features[0]) / NUDGE, 2)
    is_up_gentler = (up**2).sum(axis=1) <= (down**2).sum(axis=1)
    return np.where(is_up_gentler[:, None], up, -down)
