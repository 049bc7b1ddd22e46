"""What a rule offers beyond its step. This is the one place that asks it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from discrim_learn._support.hints import Hint
from discrim_learn.errors import InputError
from discrim_learn.rules.base import Rule
from discrim_learn.rules.declaration import ParameterValues, Rates
from discrim_learn.rules.recursive_least_squares import RecursiveLeastSquares
from discrim_learn.rules.units import Units, units_of


@dataclass(frozen=True, eq=False)
class Offer:
    """A rule's closed forms and fast paths. A rule that has only a step offers none of them."""

    rule: Rule

    @property
    def is_delta_rule(self) -> bool:
        """Whether the rule gives α, b and λ, and so has the kernels and every closed form."""
        return type(self.rule).rates is not Rule.rates

    @property
    def units(self) -> Units | None:
        """What carries the rule's weights, or None if the cues do."""
        return units_of(type(self.rule))

    @property
    def has_time(self) -> bool:
        """Whether a trial may be several moments."""
        return self.units is not None and self.units.timed

    @property
    def predicts(self) -> bool:
        """Whether the prediction is the rule's own, and not the summed weights."""
        return self.units is not None and self.units.predict is not None

    @property
    def ridge(self) -> float | None:
        """The ridge, if the rule's weights are always the ridge fit of all its trials so far."""
        return self.rule.fit_ridge()

    @property
    def has_root_blocks(self) -> bool:
        """Whether the rule is recursive least squares itself, which can learn in blocks."""
        return type(self.rule) is RecursiveLeastSquares

    @property
    def limit_formula(self) -> Callable[..., np.ndarray] | None:
        """The rule's own formula for its equilibrium; see `Rule.limit`."""
        return self.rule.limit

    @property
    def is_masked(self) -> bool:
        """Whether no cue learns the outcome of its own name."""
        return self.rule._unmasked is not None

    def unmasked(self) -> Rule:
        """The delta rule that a masked rule would be without its mask."""
        kind = self.rule._unmasked
        assert kind is not None
        return kind(**{name: getattr(self.rule, name) for name in kind.parameters})

    @property
    def has_equilibrium(self) -> bool:
        """Whether the equilibrium is known in closed form."""
        has_formula = self.ridge is not None or self.limit_formula is not None
        return self.is_delta_rule or self.is_masked or has_formula

    @property
    def settles(self) -> bool:
        """Whether endless trials lead to a known equilibrium. A ridge fit moves with every one."""
        return self.has_equilibrium and self.ridge is None

    @property
    def lambda_(self) -> float | Mapping[str, float]:
        """What turns an outcome's value into its target: the rule's λ, or else 1."""
        return getattr(self.rule, "lambda_", 1.0)

    @property
    def independent_outcomes(self) -> bool:
        """Whether some outcomes can be learned without the others."""
        return self.rule.independent_outcomes

    @property
    def shown_state(self) -> list[str]:
        """The parts of the rule's other state that results show unasked."""
        return [name for name, part in self.rule.state.items() if part.shown]

    @property
    def has_caution(self) -> bool:
        """Whether large cues can cost the step its precision."""
        return type(self.rule).caution is not Rule.caution

    def caution(self, largest_row: float) -> str | None:
        """The rule's warning about trials with this sum of squared cue values, if it has one."""
        return self.rule.caution(largest_row)

    def rates(self, parameters: ParameterValues) -> Rates | None:
        """A delta rule's α, b and λ at these parameters, and None for any other rule."""
        return self.rule.rates(parameters)

    def require_delta_rule(self, what: str) -> None:
        """The one refusal for whatever needs the delta rule's closed forms."""
        if not self.is_delta_rule:
            raise self._no_closed_form(what)

    def require_equilibrium(self, what: str = "its equilibrium") -> None:
        """Refuse a rule whose equilibrium can only be simulated."""
        if not self.has_equilibrium:
            raise self._no_closed_form(what)

    def _no_closed_form(self, what: str) -> InputError:
        return InputError(
            f"{self.rule.title} has no closed form for {what}.",
            Hint("Simulate it with {}.", "dl.simulate"),
        )
