"""Each participant's best parameters and their intervals, as points of the unit cube.

Participants who share no parameter are estimated apart, though in lockstep. If they share some,
the search is over those, and at each guess everyone's personal parameters follow.
A rating's intercept, slope and sd are solved for, and not searched, unless they are shared.
"""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from discrim_learn._support.progress import Progress, unreported
from discrim_learn.events.matrices import slices
from discrim_learn.fitting.dispensable import dispensable
from discrim_learn.fitting.intervals import (
    allowed_rise,
    covariance_of,
    intervals,
    line_intervals,
    smooth_ends,
)
from discrim_learn.fitting.likelihood import Likelihood
from discrim_learn.fitting.search import (
    STEP,
    Cost,
    Minimum,
    Surface,
    descend,
    in_lockstep,
    is_rough,
    placed,
    refined,
    restricted,
    search,
    sobol,
)

AT_ONCE = 128  # How many participants are estimated in lockstep.
GAIN = 0.01  # A smaller gain in log likelihood is not worth searching again for.
FEWEST_RUNS = 50  # A search for a rule's parameter runs each participant about this often, or more.
NEAR_BOUND = 0.15  # As a share of the slope's range.
INTERVAL_ATTEMPTS = 3
ROUNDS = 8  # The most turns between the personal and the shared parameters.


@dataclass(frozen=True)
class Effort:
    """How to search."""

    starts: int
    seed: int
    level: float | None  # The level of the intervals, or None for none.


class Estimates(NamedTuple):
    """Each array has a first axis for the participants."""

    points: np.ndarray
    ends: np.ndarray  # By (participant, key, 2).
    costs: np.ndarray
    converged: np.ndarray
    information: np.ndarray  # About shared parameters, it includes what the others tell.


def estimate(
    likelihood: Likelihood, who: np.ndarray, effort: Effort, report: Progress
) -> Estimates:
    """Fit `who`, which must be everyone if a parameter is shared. `report` counts participants."""
    learners_keys = set(likelihood.space.keys) - set(likelihood.fixed)
    if learners_keys:
        likelihood.learners.expect_runs(FEWEST_RUNS)
    if likelihood.space.is_shared.any():
        return _estimate_together(likelihood, effort, report)
    blocks = slices(len(who), AT_ONCE)
    return joined([_estimate_apart(likelihood, who[block], effort, report) for block in blocks])


def joined(parts: list[Estimates]) -> Estimates:
    """The participants of all the parts."""
    return Estimates(*map(np.concatenate, zip(*parts, strict=True)))


@dataclass(eq=False)
class _Found:
    """One participant's search, over the axes that were movable, not solved, and matter to them."""

    base: np.ndarray  # A point with all the keys, which gives the other coordinates.
    axes: np.ndarray
    surface: Surface
    best: Minimum

    @property
    def point(self) -> np.ndarray:
        """The best point, with all the keys."""
        return placed(self.best.point[None], self.base, self.axes)[0]


def _points(
    likelihood: Likelihood, who: np.ndarray, found: list[_Found], solved: np.ndarray
) -> np.ndarray:
    """The best points, with the values of the keys that were `solved`."""
    return likelihood.completed(who, np.array([each.point for each in found]), solved)


def _search_each(
    likelihood: Likelihood,
    who: np.ndarray,
    effort: Effort,
    report: Progress = unreported,
    *,
    shared_as_in: np.ndarray | None = None,
    thorough: bool = True,
) -> list[_Found]:
    """Each participant's best point: anywhere, or with the shared values of the given points."""
    key_count = len(likelihood.space.keys)
    if shared_as_in is None:
        base = np.full((len(who), key_count), 0.5)
        movable = np.ones(key_count, bool)
    else:
        base = shared_as_in
        movable = ~likelihood.space.is_shared
    least_cost = partial(likelihood.least_cost, solved=movable & likelihood.is_solvable)
    movable &= ~likelihood.is_solvable
    cloud = sobol(movable.sum(), effort.seed)
    guesses = np.repeat(base[:, None], 1 + len(cloud), axis=1)
    guesses[:, 1:, movable] = cloud
    members = np.repeat(who, guesses.shape[1])
    costs = least_cost(members, guesses.reshape(len(members), -1)).reshape(len(who), -1)

    def search_one(participant: int, cost: Cost) -> _Found:
        place = np.searchsorted(who, participant)
        axes = movable & likelihood.matters[participant]
        surface = Surface(cost if axes.all() else restricted(cost, base[place], axes))
        surface.note(guesses[place][:, axes], costs[place])
        best = search(surface, effort.starts, effort.seed, thorough=thorough)
        return _Found(base[place], axes, surface, best)

    return in_lockstep(search_one, who, least_cost, report)


def _estimate_apart(
    likelihood: Likelihood, who: np.ndarray, effort: Effort, report: Progress
) -> Estimates:
    stages = 1 if effort.level is None else 2

    def report_stage(done: float) -> None:
        report(done / stages)

    found = _search_each(likelihood, who, effort, report_stage)
    _refine_steep_lines(likelihood, who, found)
    first_points = _points(likelihood, who, found, likelihood.is_solvable)
    information = likelihood.information(who, first_points)
    ends = np.full((*first_points.shape, 2), np.nan)
    if effort.level is not None and likelihood.space.keys:
        with dispensable("all its intervals", likelihood):
            rise = np.array([allowed_rise(likelihood, each, effort.level) for each in who])
            covariance = covariance_of(information)
            ends = _ends_apart(likelihood, who, found, rise, covariance, effort.seed, report_stage)
    points = _points(likelihood, who, found, likelihood.is_solvable)
    moved = (points != first_points).any(axis=1)
    if moved.any():
        information[moved] = likelihood.information(who[moved], points[moved])
    costs = np.array([each.best.cost for each in found])
    converged = np.array([each.best.converged for each in found])
    return Estimates(points, ends, costs, converged, information)


def _refine_steep_lines(likelihood: Likelihood, who: np.ndarray, found: list[_Found]) -> None:
    """Go on with each search that has left a rating's slope just short of a bound.

    As a rate nears 0, the slope makes up for it until it meets its bound. The last of that way
    gains too little for `descend` to see, but it decides whether the estimate is on the bound.
    """
    is_slope = likelihood.is_solvable & (np.array(likelihood.space.keys, str) == "slope")
    if not is_slope.any():
        return
    slopes = _points(likelihood, who, found, likelihood.is_solvable)[:, is_slope.argmax()]
    gaps = np.minimum(slopes, 1 - slopes)

    def refine_one(participant: int, _: Cost) -> None:
        result = found[np.searchsorted(who, participant)]
        if result.axes.any():
            result.best = refined(result.surface, result.best)

    least_cost = partial(likelihood.least_cost, solved=likelihood.is_solvable)
    in_lockstep(refine_one, who[(gaps > 0) & (gaps < NEAR_BOUND)], least_cost)


def _ends_apart(
    likelihood: Likelihood,
    who: np.ndarray,
    found: list[_Found],
    rise: np.ndarray,
    covariance: np.ndarray,
    seed: int,
    report: Progress,
) -> np.ndarray:
    """The intervals' ends. If the way to an end leads to a better fit, `found` is updated."""
    ends = _smooth_ends(likelihood, who, found, rise, covariance)
    first_bests = [each.best for each in found]

    def finish_one(participant: int, cost: Cost) -> None:
        # The surface needs no new `cost`: every `in_lockstep` in a thread is asked in the same way.
        place = int(np.searchsorted(who, participant))
        result = found[place]
        every_axis = np.arange(result.axes.sum())
        guide = covariance[place][np.ix_(result.axes, result.axes)]
        known = ends[place, result.axes]
        for _ in range(INTERVAL_ATTEMPTS):
            ends[place, result.axes] = intervals(
                result.surface, result.best, every_axis, rise[place], guide, seed, known
            )
            _, costs_seen = result.surface.seen()
            if not costs_seen[0] < result.best.cost - GAIN:
                break
            result.best = search(result.surface, 1, seed)
            known = np.full_like(known, np.nan)

    least_cost = partial(likelihood.least_cost, solved=likelihood.is_solvable)
    in_lockstep(finish_one, who, least_cost, report)
    line = _line_axes(likelihood)
    if len(line):
        has_moved = [each.best is not best for each, best in zip(found, first_bests, strict=True)]
        ends[np.ix_(np.flatnonzero(has_moved), line)] = np.nan
        ends[:, line] = _line_ends(likelihood, who, found, rise, ends, seed)
    return ends


def _line_axes(likelihood: Likelihood) -> np.ndarray:
    """A rating's intercept and slope, where they are free. The sd's interval needs no search."""
    is_sd = np.array(likelihood.space.keys) == "sd"
    return np.flatnonzero(likelihood.is_solvable & ~is_sd)


def _smooth_ends(
    likelihood: Likelihood,
    who: np.ndarray,
    found: list[_Found],
    rise: np.ndarray,
    covariance: np.ndarray,
) -> np.ndarray:
    """The ends that Newton's method finds, and NaN for the others."""
    points = _points(likelihood, who, found, likelihood.is_solvable)
    costs = np.array([each.best.cost for each in found])
    smooth = np.flatnonzero([each.best.converged and not each.surface.is_rough for each in found])
    searched = ~likelihood.is_solvable
    ends = np.full((*points.shape, 2), np.nan)

    def fill(wanted: np.ndarray) -> None:
        axes = searched | wanted

        def cost(members: np.ndarray, values: np.ndarray) -> np.ndarray:
            return likelihood.least_cost(members, placed(values, points[0], axes), ~axes)

        ends[np.ix_(smooth, wanted)] = smooth_ends(
            cost,
            who[smooth],
            points[np.ix_(smooth, axes)],
            costs[smooth],
            rise[smooth],
            covariance[np.ix_(smooth, axes, axes)],
            wanted[axes],
        )[:, wanted[axes]]

    if searched.any():
        fill(searched)
        for axis in _line_axes(likelihood):
            fill(np.arange(len(searched)) == axis)
    ends[~likelihood.matters[who]] = np.nan
    return ends


def _line_ends(
    likelihood: Likelihood,
    who: np.ndarray,
    found: list[_Found],
    rise: np.ndarray,
    known: np.ndarray,
    seed: int,
) -> np.ndarray:
    """The ends on the `_line_axes`, given everyone's `known` ends on all axes."""
    space = likelihood.space
    line = _line_axes(likelihood)
    bounds = np.column_stack([space.low, space.high])[line]
    values = space.values(known.swapaxes(1, 2)).swapaxes(1, 2)
    ceilings = np.full(len(likelihood.everyone), np.nan)
    ceilings[who] = [each.best.cost for each in found] + rise

    def find_ends(participant: int, reaches: Cost) -> np.ndarray:
        place = int(np.searchsorted(who, participant))
        result = found[place]
        reaches = restricted(reaches, result.base, result.axes)
        ceiling = ceilings[participant]
        return line_intervals(reaches, result.surface, ceiling, bounds, values[place, line], seed)

    reaches = partial(likelihood.reaches, axes=line, ceilings=ceilings)
    values[:, line] = in_lockstep(find_ends, who, reaches)
    return space.points(values.swapaxes(1, 2)).swapaxes(1, 2)[:, line]


class _TotalCost:
    """Everyone's summed cost, as a function of the shared parameters."""

    def __init__(self, likelihood: Likelihood, points: np.ndarray, report: Progress) -> None:
        self.likelihood = likelihood
        self._shared = likelihood.space.is_shared
        self.solved = likelihood.is_solvable & ~self._shared
        self._least_cost = partial(likelihood.least_cost, solved=self.solved)
        self._report = report
        self.move_to(points)

    def move_to(self, points: np.ndarray) -> None:
        """Start from these points, one for each participant, from now on."""
        self.points = points
        self._solutions = [points]  # Everyone's points for each shared value that has been tried.

    def held(self, values: np.ndarray, points: np.ndarray | None = None) -> np.ndarray:
        """The cost of each row of shared values, with the personal ones held unless `solved`."""
        guesses = np.tile(self.points if points is None else points, (len(values), 1, 1))
        guesses[:, :, self._shared] = values[:, None]
        who = np.tile(self.likelihood.everyone, len(values))
        costs = self._least_cost(who, guesses.reshape(len(who), -1))
        self._report(0)  # This keeps the progress bar's clock going.
        return costs.reshape(len(values), -1).sum(axis=1)

    def profiled(self, values: np.ndarray) -> np.ndarray:
        """The cost of each row of shared values, with the personal parameters fitted anew."""
        # Over the tiny steps that give a slope, fitting them anew makes no difference.
        if self._shared.all() or abs(values - values[0]).max() <= 2 * STEP:
            return self.held(values, self.followed(values[0]))
        return np.concatenate([self.held(row[None], self.followed(row)) for row in values])

    def followed(self, values: np.ndarray) -> np.ndarray:
        """Everyone's best point for these shared values, starting from the nearest solution."""
        shared = self._shared
        points = min(self._solutions, key=lambda each: abs(each[0, shared] - values).max()).copy()
        points[:, shared] = values

        def follow(participant: int, cost: Cost) -> None:
            axes = self.likelihood.matters[participant] & ~shared & ~self.solved
            base = points[participant].copy()
            end = descend(restricted(cost, base, axes), base[axes], slope=1e-3)
            points[participant, axes] = end.point

        if not shared.all():
            everyone = self.likelihood.everyone
            in_lockstep(follow, everyone, self._least_cost)
            points = self.likelihood.completed(everyone, points, self.solved)
            self._solutions.append(points)
        return points


def _estimate_together(likelihood: Likelihood, effort: Effort, report: Progress) -> Estimates:
    shared = likelihood.space.is_shared
    who = likelihood.everyone
    alone = _search_each(likelihood, who, replace(effort, starts=1), thorough=False)
    total = _TotalCost(likelihood, _points(likelihood, who, alone, likelihood.is_solvable), report)

    # The first guesses are the median of the separate fits, four of those fits, and a cloud.
    separate = total.points[:, shared]
    surface = Surface(total.profiled)
    surface(np.vstack([np.median(separate, axis=0), separate[:: math.ceil(len(who) / 4)]]))
    cloud = sobol(shared.sum(), effort.seed)
    surface(cloud if shared.all() else cloud[:4])  # With personal parameters, a guess is dear.
    best = search(surface, effort.starts, effort.seed, thorough=bool(shared.all()))
    total.move_to(total.followed(best.point))
    converged = np.full(len(who), best.converged)
    report(len(who) / 3)

    if not shared.all() and np.isfinite(best.cost):
        best, converged = _settle(total, best, effort)
        surface = Surface(total.profiled)
        surface.note(best.point[None], np.array([best.cost]))
    report(len(who) / 3)

    points = total.points
    information = likelihood.information(who, points)
    about_shared = np.array([_about_shared(each, shared) for each in information])
    from_others = about_shared.sum(axis=0) - about_shared
    information[np.ix_(who, shared, shared)] += from_others
    ends = np.full((*points.shape, 2), np.nan)
    if effort.level is not None and np.isfinite(best.cost):
        with dispensable("all its intervals", likelihood):
            rise = allowed_rise(likelihood, None, effort.level)
            covariance = covariance_of(about_shared.sum(axis=0))
            every_axis = np.arange(shared.sum())
            ends[:, shared] = intervals(surface, best, every_axis, rise, covariance, effort.seed)
            if not shared.all():
                ends[:, ~shared] = _personal_ends(
                    likelihood, points, information, from_others, effort.level, effort.seed
                )
    # If one participant's responses are impossible, nothing has been fitted for anyone.
    costs = np.where(np.isfinite(best.cost), likelihood.cost(who, points), np.inf)
    return Estimates(points, ends, costs, converged, information)


def _settle(total: _TotalCost, best: Minimum, effort: Effort) -> tuple[Minimum, np.ndarray]:
    """Search widely for the personal and for the shared parameters in turn, until neither gains.

    Following a slope can leave a participant in the wrong valley, or behind a jump. The results
    are the best shared values, and whether each participant has converged.
    """
    likelihood = total.likelihood
    for _ in range(ROUNDS):
        cost_before = best.cost
        found = _search_each(likelihood, likelihood.everyone, effort, shared_as_in=total.points)
        total.move_to(_points(likelihood, likelihood.everyone, found, total.solved))
        surface = Surface(total.held)
        surface(np.vstack([best.point, sobol(len(best.point), effort.seed)]))
        best = search(surface, 1, effort.seed)
        total.move_to(total.followed(best.point))
        is_settled = cost_before - best.cost < GAIN
        if is_settled:
            break
        best = descend(total.profiled, best.point)
        total.move_to(total.followed(best.point))
    converged = np.array([each.best.converged for each in found]) & is_settled & best.converged
    return replace(best, cost=total.held(best.point[None])[0]), converged


def _personal_ends(
    likelihood: Likelihood,
    points: np.ndarray,
    information: np.ndarray,
    from_others: np.ndarray,
    level: float,
    seed: int,
) -> np.ndarray:
    """The intervals of the parameters that are not shared, as (participant, key, 2).

    The shared parameters may move too, at a cost to the others that is taken to be quadratic.
    """
    shared = likelihood.space.is_shared
    who = likelihood.everyone
    costs = likelihood.cost(who, points)
    slopes = np.zeros((len(who), shared.sum()))
    for place, axis in enumerate(np.flatnonzero(shared)):
        step = np.copysign(STEP, 0.5 - points[0, axis])
        nudged = points.copy()
        nudged[:, axis] += step
        slopes[:, place] = (likelihood.cost(who, nudged) - costs) / step
    # Inside the bounds everyone's slopes cancel. On a bound, they press against it.
    total_slope = np.where(np.isin(points[0, shared], (0, 1)), slopes.sum(axis=0), 0)
    ends = np.full((*points.shape, 2), np.nan)

    def find_ends(participant: int, cost: Cost) -> None:
        axes = likelihood.matters[participant] | shared
        slope_of_others = np.nan_to_num(total_slope - slopes[participant])

        def with_others(values: np.ndarray) -> np.ndarray:
            whole = placed(values, points[participant], axes)
            moved = whole[:, shared] - points[participant, shared]
            quadratic = (moved @ from_others[participant] * moved).sum(axis=1) / 2
            return cost(whole) + moved @ slope_of_others + quadratic

        best = Minimum(points[participant, axes], costs[participant], True)
        surface = Surface(with_others)
        surface(np.vstack([best.point, sobol(axes.sum(), seed)]))
        surface.is_rough = is_rough(surface, best.point)
        covariance = covariance_of(information[participant][np.ix_(axes, axes)])
        rise = allowed_rise(likelihood, participant, level)
        wanted = np.flatnonzero(~shared[axes])
        ends[participant, axes & ~shared] = intervals(surface, best, wanted, rise, covariance, seed)

    in_lockstep(find_ends, who, likelihood.cost)
    return ends[:, ~shared]


def _about_shared(information: np.ndarray, shared: np.ndarray) -> np.ndarray:
    """What a participant tells of the shared parameters, beyond what their personal ones absorb."""
    cross = information[np.ix_(shared, ~shared)]
    personal = information[np.ix_(~shared, ~shared)]
    invertible = personal + np.diag(1e-6 + 1e-12 * personal.diagonal())
    absorbed = cross @ np.linalg.solve(invertible, cross.T)
    return information[np.ix_(shared, shared)] - absorbed
