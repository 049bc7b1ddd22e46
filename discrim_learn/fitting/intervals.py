"""Likelihood intervals: how far a parameter can go, if the others follow, at a small cost.

At an end the cost has risen by the allowed amount, and has no slope along the other parameters.
The root of twice the rise is close to linear in the distance, so that is what is solved for.
`smooth_ends` finds most ends in a few batches, and `intervals` finds whatever that leaves open.
For a rating's intercept and slope, `line_intervals` does that.
"""

import math
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from discrim_learn.fitting.likelihood import Likelihood
from discrim_learn.fitting.search import (
    BatchCost,
    Cost,
    Minimum,
    Surface,
    descend,
    evolve,
    restricted,
    spread_out,
    stencil,
)

CLOSE = 0.01  # An end is found to within this many standard errors.
LEVEL = 1e-3  # The other parameters have followed when they can gain less than this.
NUDGE = 1e-4  # The step of the differences for Newton's method.
NEWTON_STEPS = 8
OUTSIDE = 100  # A point over the ceiling falls short by more than this, and any other by less.
OUTER_PARTS = (0.7, 0.1)  # These shares of the way from an edge to an end are searched apart.
SAMPLE = 256  # From so many of the points that are inside, a line's ends are first sought.
SIGNS = (-1, 1)  # The directions of the lower and the upper end.


def allowed_rise(likelihood: Likelihood, participant: int | None, level: float) -> float:
    """How far the cost may rise within an interval: by χ², or by F where the sd is estimated."""
    if likelihood.response.is_choice or "sd" not in likelihood.space.keys:
        return special.chdtri(1, 1 - level) / 2
    responses, residual = likelihood.degrees_of_freedom(participant)
    if residual <= 0:
        return np.nan
    return responses / 2 * np.log1p(special.fdtri(1, residual, level) / residual)


def sd_interval(
    likelihood: Likelihood, sd: np.ndarray, level: float
) -> tuple[np.ndarray, np.ndarray]:
    """The ends for the ratings' sd, from χ², since the best-fitting sd is too small."""
    freedom = [likelihood.degrees_of_freedom(participant) for participant in range(len(sd))]
    responses, residual = np.transpose(freedom)
    lower = sd * np.sqrt(responses / special.chdtri(residual, (1 - level) / 2))
    upper = sd * np.sqrt(responses / special.chdtri(residual, (1 + level) / 2))
    return lower, upper


def covariance_of(information: np.ndarray) -> np.ndarray:
    """The inverse, in which a parameter that the data leave open is as uncertain as the cube."""
    return np.linalg.inv(information + np.eye(information.shape[-1]) * (1 + 1e-12 * information))


def smooth_ends(
    cost: BatchCost,
    who: np.ndarray,
    points: np.ndarray,
    lowest: np.ndarray,
    rise: np.ndarray,
    covariance: np.ndarray,
    wanted: np.ndarray,
) -> np.ndarray:
    """The `wanted` keys' ends for all of `who`, by Newton's method, as (participant, key, 2).

    An end is NaN where a step leaves the cube, or the steps do not settle. Each array has a first
    axis for the participants, and `lowest` has the costs at their best `points`.
    """
    key_count = points.shape[1]
    ends = np.full((*points.shape, 2), np.nan)
    wanted_root = np.sqrt(2 * rise)
    precision = np.linalg.inv(covariance)
    nudges = NUDGE * stencil(key_count)

    # These four arrays have an entry for each end that is still open.
    person, axis, side = np.indices(ends.shape).reshape(3, -1)
    reach = (2 * side - 1) * wanted_root[person] / np.sqrt(covariance[person, axis, axis])
    guesses = points[person] + reach[:, None] * covariance[person, axis]
    is_open = wanted[axis]
    for _ in range(NEWTON_STEPS):
        is_open &= abs(guesses - 0.5).max(axis=1) < 0.5 - NUDGE
        if not is_open.any():
            break
        person = person[is_open]
        axis = axis[is_open]
        side = side[is_open]
        guesses = guesses[is_open]
        near = (guesses[:, None] + nudges).reshape(-1, key_count)
        costs = cost(who[person].repeat(len(nudges)), near).reshape(len(person), -1)
        is_held = axis[:, None] == np.arange(key_count)
        with np.errstate(all="ignore"):
            slopes, step, gain = _step_to_floor(costs, precision[person], is_held)
            away = guesses + step - points[person]
            root = np.sqrt(2 * (costs[:, 0] - gain - lowest[person]))
            # How fast the root grows as `away` is stretched. The slopes tell only near the floor.
            measured = (slopes * away).sum(axis=1) / root
            growth = np.where(gain < 0.05, measured, root).clip(root / 3, 3 * root)
            stretch = 1 + (wanted_root[person] - root) / growth
            guesses = points[person] + away * stretch[:, None]
        is_found = (abs(root - wanted_root[person]) < CLOSE) & (gain < LEVEL)
        ends[person, axis, side] = np.where(is_found, guesses[is_held].clip(0, 1), np.nan)
        is_open = ~is_found
    is_on_its_side = (ends - points[..., None]) * SIGNS > 0
    return np.where(is_on_its_side, ends, np.nan)


class _NewtonStep(NamedTuple):
    """For each guess, the way down to the valley floor, with one key held."""

    slopes: np.ndarray
    step: np.ndarray
    gain: np.ndarray  # How much the step should lower the cost.


def _step_to_floor(costs: np.ndarray, precision: np.ndarray, is_held: np.ndarray) -> _NewtonStep:
    """Newton's step for each guess, from the costs on a `stencil` around it.

    The curvatures are measured at the guess; their correlations are those at the estimate.
    """
    key_count = is_held.shape[1]
    here, up, down = np.split(costs, [1, 1 + key_count], axis=1)
    slopes = (up - down) / (2 * NUDGE)
    curvatures = (up + down - 2 * here) / NUDGE**2
    scale = np.sqrt(curvatures / precision.diagonal(axis1=1, axis2=2))
    # The held key's row and column are taken from the identity, which leaves it out.
    involves_held = is_held[:, None] | is_held[..., None]
    inverse = np.linalg.inv(np.where(involves_held, np.eye(key_count), precision))
    pull = np.where(is_held, 0, slopes / scale)
    step = np.where(is_held, 0, -(inverse @ pull[..., None])[..., 0] / scale)
    return _NewtonStep(slopes, step, gain=-(slopes * step).sum(axis=1) / 2)


def intervals(
    surface: Surface,
    best: Minimum,
    axes: np.ndarray,
    rise: float,
    covariance: np.ndarray,
    seed: int,
    known: np.ndarray | None = None,
) -> np.ndarray:
    """For each of the `axes`, the least and the greatest value at which the cost is within `rise`.

    `covariance` only guides the first steps. Ends that are `known`, and not NaN, are kept.
    """
    ends = np.full((len(axes), 2), np.nan) if known is None else known.copy()
    ceiling = best.cost + rise
    if np.isfinite(ceiling) and surface.is_rough:
        _explore_beyond(surface, ceiling, axes, seed)
        _explore_outward(surface, ceiling, axes, seed)
    elif np.isfinite(ceiling):
        for place, side in np.argwhere(np.isnan(ends)):
            axis = axes[place]
            if not _reaches_edge(surface, ceiling, axis, side):
                sign = SIGNS[side]
                ends[place, side] = _profile_end(surface, best, axis, sign, rise, covariance)
    # Any point that was met on the way counts too, as in another valley.
    points, costs = surface.seen()
    inside = points[costs <= ceiling][:, axes]
    if len(inside):
        ends[:, 0] = np.fmin(ends[:, 0], inside.min(axis=0))
        ends[:, 1] = np.fmax(ends[:, 1], inside.max(axis=0))
    return ends


def _reaches_edge(surface: Surface, ceiling: float, axis: int, edge: int) -> bool:
    """Whether one of the best points seen is under the ceiling when it is moved to this edge."""
    moved = spread_out(*surface.seen())
    moved[:, axis] = edge
    return bool(surface(moved).min() <= ceiling)


def _profile_end(
    surface: Surface, best: Minimum, axis: int, sign: int, rise: float, covariance: np.ndarray
) -> float:
    """One end, found by following the valley floor outward and then bracketing."""
    others = np.arange(len(best.point)) != axis
    wanted_root = math.sqrt(2 * rise)
    floor = {0.0: best.point}  # The floor's points by distance, where the rise is still small.

    def position(distance: float) -> float:
        return float(np.clip(best.point[axis] + sign * distance, 0, 1))

    @cache
    def excess(distance: float) -> float:
        """How far the root of twice the rise is above the wanted one, or 0 if it is close."""
        if not distance:
            return -wanted_root
        nearest = min(floor, key=lambda known: abs(known - distance))
        if nearest:
            heading = (floor[nearest] - best.point) / nearest
        else:
            heading = sign * covariance[axis] / covariance[axis, axis]
        guesses = np.array([best.point + heading * distance, floor[nearest]]).clip(0, 1)
        guesses[:, axis] = position(distance)
        point = guesses[surface(guesses).argmin()].copy()
        followed = descend(restricted(surface, point, others), point[others], slope=0.01)
        point[others] = followed.point
        risen = min(max(followed.cost - best.cost, 0), 50)
        gap = math.sqrt(2 * risen) - wanted_root
        if gap < 1:
            floor[distance] = point
        return gap if abs(gap) > CLOSE else 0.0

    room = 1 - best.point[axis] if sign > 0 else best.point[axis]
    inner = 0.0
    outer = min(wanted_root * math.sqrt(covariance[axis, axis]), 0.15, room)
    while excess(outer) < 0 and outer < room:
        extrapolated = outer * wanted_root / max(excess(outer) + wanted_root, wanted_root / 3)
        inner = outer
        outer = min(extrapolated + 1e-3 * inner, inner + 0.25, room)
    if excess(outer) > 0:
        outer = optimize.brentq(excess, inner, outer, xtol=1e-3 * outer)
    return position(outer)


def _to_edges(points: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """By (point, end), the distance to the lower and to the upper edge of each axis."""
    distances = np.stack([points[:, axes], 1 - points[:, axes]], axis=2)
    return distances.reshape(len(points), 2 * len(axes))


def _explore_beyond(surface: Surface, ceiling: float, axes: np.ndarray, seed: int) -> None:
    """Look for other valleys in the outer parts of the gap between each end so far and its edge.

    The surface remembers what is found.
    """
    seen, costs = surface.seen()
    gaps = _to_edges(seen[costs <= ceiling], axes).min(axis=0)
    depths = np.outer(OUTER_PARTS, gaps).ravel()

    def shortfalls(points: np.ndarray, costs: np.ndarray) -> np.ndarray:
        too_deep = np.tile(_to_edges(points, axes), len(OUTER_PARTS)) - depths
        return _if_inside((costs - ceiling).clip(0, OUTSIDE)[:, None], too_deep)

    so_far = shortfalls(seen, costs)
    parts = np.flatnonzero(depths > 0)
    _breed(lambda points: shortfalls(points, surface(points)), seen, so_far, parts, seed, 0.1)


def _explore_outward(surface: Surface, ceiling: float, axes: np.ndarray, seed: int) -> None:
    """Without slopes to follow, breed points that lie far out and yet under the ceiling.

    The surface remembers them.
    """

    def shortfalls(points: np.ndarray, costs: np.ndarray) -> np.ndarray:
        return _if_inside(_to_edges(points, axes), costs[:, None] - ceiling)

    seen, costs = surface.seen()
    so_far = shortfalls(seen, costs)
    open_ends = np.flatnonzero(so_far.min(axis=0) > 0)
    _breed(lambda points: shortfalls(points, surface(points)), seen, so_far, open_ends, seed)


def line_intervals(
    reaches: Cost,
    surface: Surface,
    ceiling: float,
    bounds: np.ndarray,
    known: np.ndarray,
    seed: int,
) -> np.ndarray:
    """The intervals of a rating's intercept or slope, as values and not as points of the cube.

    `reaches` is as in `Likelihood`, for points of the `surface`. So an end is the furthest that it
    gives for any point. The result, the `bounds` and the `known` ends are by (key, 2).
    """
    seen, costs = surface.seen()
    inside = seen[costs <= ceiling]
    if not (np.isfinite(ceiling) and len(inside)):
        return known
    outermost = inside[[*inside.argmin(axis=0), *inside.argmax(axis=0)]]
    sample = np.vstack([inside[:: math.ceil(len(inside) / SAMPLE)], outermost])
    table = reaches(sample)
    signs = np.tile(SIGNS, len(bounds))
    first = (signs * table[:, 1:]).max(axis=0)
    furthest = np.fmax(first, signs * known.ravel())
    standard_errors = (table[0, 2::2] - table[0, 1::2]).repeat(2) / 4

    def shortfalls(table: np.ndarray) -> np.ndarray:
        over = table[:, 0] - ceiling
        outward = signs * table[:, 1:]
        np.maximum(furthest, outward[over <= 0].max(axis=0, initial=-np.inf), out=furthest)
        # As the learning rate nears 0, the slope can grow by thousands of standard errors.
        return _if_inside(np.arcsinh((first - outward) / standard_errors), over[:, None])

    def shortfall_of(end: int, points: np.ndarray) -> np.ndarray:
        return shortfalls(reaches(points))[:, end]

    # A known end is sought again if some point reaches past it, as from another valley.
    is_settled = first < signs * known.ravel() + CLOSE * standard_errors
    is_on_bound = first >= signs * bounds.ravel()
    open_ends = np.flatnonzero(~is_settled & ~is_on_bound & (standard_errors > 0))
    so_far = shortfalls(table)
    if surface.is_rough:
        _breed(lambda points: shortfalls(reaches(points)), sample, so_far, open_ends, seed)
    else:
        for end in open_ends.tolist():
            start = sample[so_far[:, end].argmin()]
            descend(partial(shortfall_of, end), start, slope=0.003)
    return (signs * furthest).reshape(-1, 2)


def _if_inside(shortfalls: np.ndarray, over: np.ndarray) -> np.ndarray:
    """The shortfalls by (point, end), but worse than any where a point is `over` a limit."""
    return np.where(over <= 0, shortfalls, OUTSIDE + over)


def _breed(
    shortfalls: Cost,
    seen: np.ndarray,
    so_far: np.ndarray,
    ends: np.ndarray,
    seed: int,
    tolerance: float = 1e-3,
) -> None:
    """Evolve a population for each of the `ends`, which are columns of the shortfalls.

    `so_far` has the shortfalls of the points that have been `seen`.
    """

    def own_shortfall(population: np.ndarray, points: np.ndarray) -> np.ndarray:
        return shortfalls(points)[np.arange(len(points)), ends[population]]

    if len(ends):
        populations = np.array([spread_out(seen, so_far[:, end]) for end in ends])
        evolve(own_shortfall, populations, seed, tolerance)
