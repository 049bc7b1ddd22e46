"""Response rules: from activations to choices or ratings, and to their likelihood.

Activations are (member, learner, trial, option), and an expected response is the mean over the
learners. `who` is each member's participant, and each of the `parameters` has a value for each
member. A cost is a negative log likelihood.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from scipy import special

from discrim_learn._support.hints import Hint
from discrim_learn._support.progress import unreported
from discrim_learn._support.threads import run_jobs, thread_count
from discrim_learn.errors import InputError, one_of
from discrim_learn.events.labels import Labels
from discrim_learn.events.matrices import slices
from discrim_learn.fitting.line import normal_cost
from discrim_learn.fitting.observed import Menu, Observed, Options, choice_options, rated_outcome
from discrim_learn.fitting.trials import Trials
from discrim_learn.prediction.choice import choice_costs, leaning_choice_costs, option_probabilities
from discrim_learn.rules import Parameter
from discrim_learn.rules.declaration import POSITIVE, PROPORTION
from discrim_learn.rules.values import Varied

WORK_PER_ACTIVATION = 10.0  # In multiply-adds, for deciding whether threads pay.
LEANINGS = ("stickiness", "bias")  # A choice's parameters have these only if they are in use.


@dataclass(frozen=True)
class Choice:
    """Softmax or Luce's rule, as in `choice_probabilities`. A lapse is a choice at random.

    The option that was chosen last gains `stickiness`, and the first option `bias`, in log odds.
    """

    name: str
    is_choice = True
    always_free = ("temperature",)  # These are fitted unless they are given.
    guessing_parameters = 0  # How many `guessing_cost` fits.

    @property
    def in_units_of_targets(self) -> tuple[str, ...]:
        """The parameters that grow with the targets. Luce's rule sees only their ratios."""
        return () if self.name == "luce" else ("temperature",)

    def declared(self, observed: Observed | None = None, unit: float = 1.0) -> dict[str, Parameter]:
        """The response rule's parameters, with bounds that are wide for targets of this `unit`."""
        scale = unit if self.in_units_of_targets else 1.0
        return {
            "temperature": Parameter(1.0, bounds=(0.001 * scale, 100 * scale), limits=POSITIVE),
            "lapse": Parameter(0.0, limits=PROPORTION),
            "stickiness": Parameter(0.0, bounds=(-5.0, 5.0)),
            "bias": Parameter(0.0, bounds=(-5.0, 5.0)),
        }

    def expected(self, activations: np.ndarray, menu: Menu, parameters: Varied) -> np.ndarray:
        """The probabilities, as (member, trial, option)."""
        # NumPy sums over a few options much faster if each lies in a block of its own.
        activations = np.moveaxis(np.moveaxis(activations, 3, 0).copy(), 0, 3)
        temperature = _by_member(parameters["temperature"])
        lapse = _by_member(parameters["lapse"])
        is_offered = menu.is_offered[:, None]
        count = is_offered.sum(axis=3, keepdims=True)
        leanings = None
        if _leans(parameters):
            options = np.arange(activations.shape[3])
            stickiness, bias = map(_by_member, _leanings(parameters))
            is_repeat = menu.previous[:, None, :, None] == options
            leanings = stickiness * is_repeat + bias * (options == 0)
        is_luce = self.name == "luce"
        attentive = option_probabilities(activations, is_offered, temperature, is_luce, leanings)
        return ((1 - lapse) * attentive + lapse * is_offered / count).mean(axis=1)

    def cost(
        self, activations: np.ndarray, who: np.ndarray, observed: Observed, parameters: Varied
    ) -> np.ndarray:
        """Each member's cost. One learner's single choices take the compiled way."""
        if observed.chosen is None or activations.shape[1] > 1:
            counts = (observed.values * observed.weight[..., None])[who]
            expected = self.expected(activations, observed.menu.of(who), parameters)
            return -special.xlogy(counts, expected).sum(axis=(1, 2))
        of_only_learner = np.ascontiguousarray(activations[:, 0])
        costs = np.empty(len(who))

        def leaning_job(members: slice) -> Iterator[float]:
            columns = [parameters["temperature"], parameters["lapse"], *_leanings(parameters)]
            leaning_choice_costs(
                of_only_learner[members],
                who[members],
                observed.chosen,
                *observed.menu,
                np.column_stack(columns)[members],
                self.name == "luce",
                costs[members],
            )
            yield 1.0

        def plain_job(members: slice) -> Iterator[float]:
            choice_costs(
                of_only_learner[members],
                who[members],
                observed.chosen,
                observed.option_counts,
                parameters["temperature"][members],
                parameters["lapse"][members],
                self.name == "luce",
                costs[members],
            )
            yield 1.0

        options_differ = observed.menu.is_offered.shape[1] > 1
        job = leaning_job if options_differ or _leans(parameters) else plain_job
        shares = slices(len(who), math.ceil(len(who) / thread_count()))
        work = WORK_PER_ACTIVATION * of_only_learner.size
        run_jobs([job(members) for members in shares], work, unreported)
        return costs

    def guessing_cost(self, observed: Observed, pooled: bool) -> np.ndarray:
        """Each participant's cost if all options are equally likely."""
        return (observed.weight * np.log(observed.menu.is_offered.sum(axis=2))).sum(axis=1)

    def features(
        self, activations: np.ndarray, who: np.ndarray, observed: Observed, parameters: Varied
    ) -> np.ndarray:
        """For each member, numbers whose Jacobian J gives the Fisher information JᵀJ."""
        expected = self.expected(activations, observed.menu.of(who), parameters)
        return 2 * np.sqrt(expected * observed.weight[who, :, None]).reshape(len(who), -1)

    def draw(self, expected: np.ndarray, chance: np.ndarray) -> np.ndarray:
        """An option for each member and trial, from a `chance` between 0 and 1 for each."""
        cumulative = expected.cumsum(axis=2)
        return (chance[..., None] * cumulative[..., -1:] >= cumulative).sum(axis=2)


@dataclass(frozen=True)
class Rating:
    """intercept + slope × activation, with a normal error of `sd`."""

    name: str
    is_choice = False
    always_free = ("intercept", "slope", "sd")
    guessing_parameters = 2
    in_units_of_targets = ("intercept", "sd")  # These grow with the targets, at a slope of 1.

    def declared(self, observed: Observed | None = None, unit: float = 1.0) -> dict[str, Parameter]:
        """The response rule's parameters, with bounds that are wide for the ratings' scale."""
        ratings = np.arange(2.0) if observed is None else observed.values[observed.weight > 0]
        span = float(np.ptp(ratings)) or 1.0
        intercepts = (ratings.min() - 5 * span, ratings.max() + 5 * span)
        return {
            "intercept": Parameter(0.0, bounds=intercepts),
            "slope": Parameter(1.0, bounds=(-20 * span / unit, 20 * span / unit)),
            "sd": Parameter(0.1, bounds=(1e-4 * span, 10 * span), limits=POSITIVE),
        }

    def expected(self, activations: np.ndarray, menu: Menu, parameters: Varied) -> np.ndarray:
        """The mean rating, as (member, trial, 1)."""
        return _mean_ratings(activations, parameters)[..., None]

    def cost(
        self, activations: np.ndarray, who: np.ndarray, observed: Observed, parameters: Varied
    ) -> np.ndarray:
        """Each member's cost."""
        errors = _mean_ratings(activations, parameters) - observed.values[who, :, 0]
        squares = (observed.weight[who] * errors**2).sum(axis=1)
        return normal_cost(squares, observed.count[who], parameters["sd"])

    def guessing_cost(self, observed: Observed, pooled: bool) -> np.ndarray:
        """Each participant's cost if the rating varies around a constant: theirs, or everyone's."""
        ratings = observed.values[..., 0]
        axis = None if pooled else 1
        squares = (ratings - np.average(ratings, axis, observed.weight, keepdims=True)) ** 2
        least_sd, _ = self.declared(observed)["sd"].bounds
        sd = np.sqrt(np.average(squares, axis, observed.weight)).clip(least_sd)
        return normal_cost((observed.weight * squares).sum(axis=1), observed.count, sd)

    def features(
        self, activations: np.ndarray, who: np.ndarray, observed: Observed, parameters: Varied
    ) -> np.ndarray:
        """As for choices. The members are one participant's, near the first of them."""
        sd = parameters["sd"]
        of_means = _mean_ratings(activations, parameters) * np.sqrt(observed.weight[who]) / sd[0]
        of_sd = np.sqrt(2 * observed.count[who]) * np.log(sd)
        return np.column_stack([of_means, of_sd])

    def draw(
        self, expected: np.ndarray, parameters: Varied, random: np.random.Generator
    ) -> np.ndarray:
        """A rating for each member and trial."""
        return random.normal(expected[..., 0], parameters["sd"][:, None])


ResponseRule = Choice | Rating


def response_rule(name: object) -> ResponseRule:
    """The response rule of this name."""
    name = one_of(name, "response", "softmax", "luce", "linear")
    return Rating(name) if name == "linear" else Choice(name)


def given_values(response: ResponseRule, **settings: object) -> dict[str, float]:
    """The response rule's parameters that the user set, checked."""
    declared = response.declared()
    given = {name: value for name, value in settings.items() if value is not None}
    for name in given:
        if name not in declared:
            raise _does_not_apply(name, response)
    return {name: declared[name].checked(value, name) for name, value in given.items()}


def with_defaults(response: ResponseRule, given: Mapping[str, float]) -> dict[str, float]:
    """The response rule's parameters, as given or else by default, without any leanings."""
    values = {}
    for name, parameter in response.declared().items():
        assert parameter.default is not None
        if name not in LEANINGS:
            values[name] = given.get(name, parameter.default)
    return values


def options_for(
    trials: Trials, response: ResponseRule, choices: Labels | None, outcome: Labels | None
) -> Options:
    """What each participant chooses among, or the one outcome that they rate."""
    refuse_other_kind(response, choices, outcome)
    if response.is_choice:
        return choice_options(trials, choices)
    if trials.is_instrumental:
        raise InputError(
            "In a table with rewards, Response is the option that was chosen, so it is no rating.",
            Hint("Pass {}.", response="softmax"),
            Hint(
                "If the rewards follow the cues whatever is answered, read them as {}.",
                "outcome_values=",
            ),
        )
    return [[rated_outcome(trials.events.outcomes, outcome)]] * len(trials.rows)


def refuse_other_kind(response: ResponseRule, choices: object, outcome: object) -> None:
    """Refuse the argument that belongs to the other kind of response."""
    if response.is_choice and outcome is not None:
        raise _does_not_apply("outcome", response)
    if not response.is_choice and choices is not None:
        raise _does_not_apply("choices", response)


def _does_not_apply(argument: str, response: ResponseRule) -> InputError:
    return InputError(Hint("{} does not apply with {}. Drop it.", argument, response=response.name))


def _leans(parameters: Varied) -> bool:
    return any(name in parameters for name in LEANINGS)


def _leanings(parameters: Varied) -> list[np.ndarray]:
    """Each member's stickiness and bias."""
    none = np.zeros(len(parameters["temperature"]))
    return [parameters.get(name, none) for name in LEANINGS]


def _by_member(values: np.ndarray) -> np.ndarray:
    """A value for each member, shaped to broadcast against activations."""
    return values[:, None, None, None]


def _mean_ratings(activations: np.ndarray, parameters: Varied) -> np.ndarray:
    """The expected ratings, as (member, trial)."""
    ratings = _by_member(parameters["intercept"]) + _by_member(parameters["slope"]) * activations
    return ratings.mean(axis=1)[..., 0]
