"""A cell of the table of effects: one rule in one experiment."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate, product
from typing import NamedTuple

import numpy as np
import xarray as xr

from discrim_learn.datasets.effects.entry import Phenomenon, salience_parameter, trial_within
from discrim_learn.errors import DivergenceError
from discrim_learn.events.design import Design
from discrim_learn.events.schedules import Shuffled
from discrim_learn.rules import RULES, Rule
from discrim_learn.rules.offer import Offer
from discrim_learn.rules.values import with_values
from discrim_learn.simulation.simulate import simulate
from discrim_learn.simulation.sweep import sweep

# A contrast counts as an effect beyond this share of λ, and beyond so many standard errors.
SMALLEST_EFFECT = 0.02
STANDARD_ERRORS = 3

Grid = Mapping[str, Sequence[float]]


class Cell(NamedTuple):
    """The variables of `effect_table`."""

    contrast: float
    standard_error: float
    verdict: str
    share: float


class EffectRow:
    """An entry of the catalogue, ready to be met by any rule."""

    def __init__(self, entry: Phenomenon, learners: int, seed: int) -> None:
        self.entry = entry
        self.design = _contrasted_groups(entry)
        self.schedule = Shuffled(seed=seed)
        groups = list(self.design.groups.values()) or [self.design]
        phases = [phase for group in groups for phase in group]
        self.needs_time = any(phase.timing is not None for phase in phases)
        self.learners = learners
        self.has_one_order = has_one_order(self.design)
        self.trials = trials_read(entry, [phase_ends(group) for group in groups])

    def cell(self, rule: Rule, grid: Grid) -> Cell:
        """The effect at the rule's own parameters, and its share of the grid."""
        if self.needs_time and not Offer(rule).has_time:
            return Cell(math.nan, math.nan, "needs time", math.nan)
        salience = salience_parameter(rule)
        grid = dict(sorted(grid.items(), key=lambda item: item[0] != salience))  # It goes first.
        contrasts = self._contrasts(rule, grid)
        share = float(np.mean(verdicts(*_over_learners(contrasts)) == "yes")) if grid else math.nan

        points = list(product(*grid.values()))
        own_point = tuple(getattr(rule, name) for name in grid)
        if own_point in points:
            own_contrasts = contrasts[[points.index(own_point)]]
        else:
            own_contrasts = self._contrasts(rule, {})
        mean, standard_error = _over_learners(own_contrasts)
        verdict = verdicts(mean, standard_error).item()
        return Cell(mean.item(), standard_error.item(), verdict, share)

    def _contrasts(self, rule: Rule, grid: Grid) -> np.ndarray:
        """The contrast by (point of the grid, learner). It is NaN where the rule diverges."""
        salience = salience_parameter(rule)
        if self.entry.salience and salience is not None and salience in grid:
            # A sweep would give every cue the same salience.
            rest = {name: values for name, values in grid.items() if name != salience}
            rules = [with_values(rule, {salience: value}) for value in grid[salience]]
            return np.concatenate([self._contrasts(each, rest) for each in rules])
        try:
            run = self._run(self.entry.rule_for(rule), grid)
        except DivergenceError:
            return np.full((1, self._learners_of(rule)), np.nan)
        target = run["lambda_"] if "lambda_" in grid else target_of(self.entry, rule)
        contrast = self.entry.contrast(in_targets(run, target)).transpose(*grid, "learner")
        return contrast.values.reshape(-1, contrast.sizes["learner"])

    def _learners_of(self, rule: Rule) -> int:
        """Two are enough if all would learn alike. A user's step may draw random numbers."""
        return 2 if self.has_one_order and type(rule) in RULES.values() else self.learners

    def _run(self, rule: Rule, grid: Grid) -> xr.Dataset:
        run_with = partial(sweep, grid=grid) if grid else simulate
        return run_with(
            self.design,
            rule,
            schedule=self.schedule,
            at=self.trials,
            cues=[],
            learners=self._learners_of(rule),
            equilibrium=False,
            state=False,
        )


def target_of(entry: Phenomenon, rule: Rule) -> float:
    """The rule's λ for the outcome whose response the effect raises."""
    target = Offer(rule).lambda_
    if not isinstance(target, Mapping):
        return target
    by_outcome: dict[object, float] = dict(target.items())
    outcome = entry.higher[2] if entry.higher else ...
    return by_outcome.get(outcome, by_outcome.get(..., 1.0))


def in_targets(run: xr.Dataset, target: float | xr.DataArray) -> xr.Dataset:
    """The run with its responses as shares of λ, the unit of every effect. At 0 they stay."""
    if "activation" not in run:
        return run
    return run.assign(activation=run["activation"] / xr.where(target == 0, 1, target))


def has_one_order(design: Design) -> bool:
    """Whether every phase has a single type of trial, so that shuffling changes nothing."""
    groups = list(design.groups.values()) or [design]
    return all(len(phase) == 1 for group in groups for phase in group)


def phase_ends(group: Design) -> list[int]:
    """The last trial of each phase, in one pass."""
    return list(accumulate(int(phase.frequency.sum()) for phase in group))


def measured_trial(entry: Phenomenon, ends: list[int]) -> int:
    """The trial of the last phase at which the effect shows, if the phases have these ends."""
    *_, start, end = [0, 0, *ends]
    return trial_within(start, end, entry.after_share)


def trials_read(entry: Phenomenon, ends_by_group: list[list[int]]) -> list[int]:
    """The only trials that the entry's contrast may read."""
    trials = {0}
    for ends in ends_by_group:
        trials |= {*ends, measured_trial(entry, ends)}
    return sorted(trials)


def _contrasted_groups(entry: Phenomenon) -> Design:
    """The entry's design without a group that the contrast does not read.

    A group that stays still has the cues and outcomes of all, and so learns as it did.
    """
    design = entry.design
    read = {response[0] for response in (entry.higher, entry.lower) if response is not None}
    groups = {name: group for name, group in design.groups.items() if name in read}
    return replace(design, groups=groups) if groups else design


def _over_learners(contrasts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and its standard error at each point."""
    return contrasts.mean(axis=1), contrasts.std(axis=1, ddof=1) / np.sqrt(contrasts.shape[1])


def verdicts(mean: np.ndarray, standard_error: np.ndarray) -> np.ndarray:
    """Whether each mean contrast shows the effect."""
    least = np.maximum(SMALLEST_EFFECT, STANDARD_ERRORS * standard_error)
    words = np.full(mean.shape, "no", dtype=object)
    words[mean > least] = "yes"
    words[mean < -least] = "opposite"
    words[np.isnan(mean)] = "diverged"
    return words
