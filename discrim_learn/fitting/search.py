"""The lowest point of a cost on the unit cube, by many optimisers at once.

Nothing here knows of learning. SciPy's optimisers call their function for one guess at a time, and
a batch of guesses is far cheaper. So `in_lockstep` runs each optimiser in a greenlet, which pauses
at that call until every other optimiser has made its guess too.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from typing import TypeVar

import numpy as np
from greenlet import getcurrent, greenlet
from scipy import optimize
from scipy.stats import qmc

from discrim_learn._support.progress import Progress, unreported

STEP = 1e-7  # The step of the differences that give a slope.
APART = 0.2  # Two starts differ by at least this in some coordinate.
ROUGH = 2e-3  # A larger fourth difference of the cost is a kink or a jump.
WAY = np.linspace(0, 1, 8)[:, None]  # Where a hill is looked for between two points.
HUGE = 1e100  # This stands in for an infinite cost where costs are subtracted.
ATTEMPTS = 3
CELLS = 24  # Along each axis, for choosing points that lie apart.
NICHES = 4  # How many valleys of a rough cost get a population of their own.
NICHE_VOLUME = (
    1 / 144
)  # Two such valleys are further apart than the side of this share of the cube.
GENERATIONS = 300
CROSSOVER = 0.9  # The chance that a child takes a coordinate from the mutant.
SURVEY = 10  # A rough cost is surveyed at 2 ** SURVEY points.
MARGIN = 0.03  # This share of them lies on each face of the cube.
# A jump can lie on a bound: at a rate of exactly 1, an error is exactly 0.
NEAR_BOUNDS = np.array([0, 1e-6, 1 - 1e-6, 1])

Cost = Callable[[np.ndarray], np.ndarray]  # From points, one to a row, to their costs.
BatchCost = Callable[[np.ndarray, np.ndarray], np.ndarray]  # The same, given whose each point is.
Result = TypeVar("Result")


def in_lockstep(
    task: Callable[[int, Cost], Result],
    who: np.ndarray,
    cost: BatchCost,
    report: Progress = unreported,
) -> list[Result]:
    """[task(participant, their cost) for participant in who]. `report` counts finished tasks."""
    ask = getcurrent().switch
    workers = {participant: greenlet(partial(task, participant)) for participant in who}
    results = {}
    # A worker is first sent the function to ask with, and from then on the costs that it asked for.
    answers: dict[int, Cost | np.ndarray] = dict.fromkeys(who, ask)
    try:
        while answers:
            guesses = {}
            for participant, answer in answers.items():
                reply = workers[participant].switch(answer)
                if workers[participant].dead:
                    results[participant] = reply
                else:
                    guesses[participant] = reply
            report(len(answers) - len(guesses))
            answers = dict(_answered(guesses, cost))
    finally:
        for worker in workers.values():
            if worker:  # An error has left it waiting.
                worker.throw()
    return [results[participant] for participant in who]


def _answered(guesses: dict[int, np.ndarray], cost: BatchCost) -> dict[int, np.ndarray]:
    """The costs of each participant's guesses, from one batch."""
    if not guesses:
        return {}
    sizes = [len(points) for points in guesses.values()]
    costs = cost(np.repeat(list(guesses), sizes), np.concatenate(list(guesses.values())))
    answers = {}
    start = 0
    for participant, size in zip(guesses, sizes, strict=True):
        answers[participant] = costs[start : start + size]
        start += size
    return answers


class Surface:
    """A cost that remembers every point that it was asked about."""

    def __init__(self, cost: Cost) -> None:
        self._cost = cost
        self._points: list[np.ndarray] = []
        self._costs: list[np.ndarray] = []
        self.is_rough = False  # Whether a kink, a jump or a wall has been found.

    def __call__(self, points: np.ndarray) -> np.ndarray:
        costs = self._cost(points)
        self.note(points, costs)
        return costs

    def note(self, points: np.ndarray, costs: np.ndarray) -> None:
        """Remember costs that are known already."""
        self._points.append(points)
        self._costs.append(costs)

    def seen(self) -> tuple[np.ndarray, np.ndarray]:
        """The points and their costs, from the lowest up."""
        costs = np.concatenate(self._costs)
        order = np.argsort(costs, kind="stable")
        return np.concatenate(self._points)[order], costs[order]


@dataclass(frozen=True, eq=False)
class Minimum:
    """Where an optimiser ended."""

    point: np.ndarray
    cost: float
    converged: bool


def sobol(coordinates: int, seed: int) -> np.ndarray:
    """Points that fill the cube evenly: 64 for two coordinates, and up to 512 for more."""
    if not coordinates:
        return np.zeros((0, 0))
    return qmc.Sobol(coordinates, rng=seed).random_base2(min(4 + int(coordinates), 9))


@cache
def stencil(coordinates: int) -> np.ndarray:
    """The origin, then a step up along each axis, then a step down along each."""
    return np.vstack([np.zeros(coordinates), np.eye(coordinates), -np.eye(coordinates)])


def placed(points: np.ndarray, base: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """Points that have these values on the `axes`, and those of `base` elsewhere."""
    whole = np.empty((len(points), len(base)))
    whole[:] = base
    whole[:, axes] = points
    return whole


def restricted(cost: Cost, base: np.ndarray, axes: np.ndarray) -> Cost:
    """The cost as a function of some `axes`, with the other coordinates held at `base`."""
    return lambda points: cost(placed(points, base, axes))


def search(surface: Surface, starts: int, seed: int, *, thorough: bool = True) -> Minimum:
    """Descend from the best of the points seen so far that lie apart.

    Slopes mislead where the cost has kinks or jumps, so there a `thorough` search goes on without.
    """
    points, costs = surface.seen()
    is_possible = bool(np.isfinite(costs[0]))
    if not (points.shape[1] and is_possible):
        return Minimum(points[0], costs[0], is_possible)
    ends = _descents(surface, points[np.isfinite(costs)], starts)
    best = min(ends, key=lambda end: end.cost)
    if not thorough:
        return best
    # A slightly worse end in another valley may have been held up by a jump.
    contenders = [end for end in ends if end is best or 1e-3 < end.cost - best.cost < 5]
    surface.is_rough = any(is_rough(surface, end.point) for end in contenders)
    if best.converged and not surface.is_rough:
        return best
    surface(_survey(points.shape[1], seed))
    converged = evolve(lambda _, points: surface(points), _populations(surface), seed, 0.002)
    points, _ = surface.seen()
    polished = descend(surface, points[0])
    return Minimum(polished.point, polished.cost, bool(converged[0]))


@lru_cache(maxsize=4)
def _survey(coordinates: int, seed: int) -> np.ndarray:
    """Points that fill the cube closely. Some lie on its faces, as the best often does."""
    points = qmc.Sobol(coordinates, rng=seed + 1).random_base2(SURVEY)
    near_corners = np.unique(NEAR_BOUNDS[(points[:128] * len(NEAR_BOUNDS)).astype(int)], axis=0)
    return np.vstack([near_corners, ((points - MARGIN) / (1 - 2 * MARGIN)).clip(0, 1)])


def _populations(surface: Surface) -> np.ndarray:
    """One population from all over the cube, and one from around each of the best points apart.

    The first alone would gather in the broadest valley, and a narrow one may be deeper.
    """
    points, costs = surface.seen()
    overall = spread_out(points, costs)
    populations = [overall]
    side = NICHE_VOLUME ** (1 / max(2, points.shape[1]))
    for centre in _apart(points, NICHES, side):
        distances = abs(points - centre).max(axis=1)
        populations.append(spread_out(points, distances, 4 * CELLS))
    return np.array(populations)


def _apart(points: np.ndarray, count: int, distance: float) -> Iterator[np.ndarray]:
    """The first few points that differ by this distance in some coordinate."""
    for _ in range(count):
        if len(points):
            yield points[0]
            points = points[abs(points - points[0]).max(axis=1) >= distance]


def _descents(cost: Cost, candidates: np.ndarray, starts: int) -> list[Minimum]:
    """Descend from the first few candidates that lie apart, except into a known valley."""
    ends: list[Minimum] = []
    for start in _apart(candidates, starts, APART):
        if not any(end.converged and _falls(cost, start, end.point) for end in ends):
            ends.append(descend(cost, start))
    return ends


def _falls(cost: Cost, start: np.ndarray, end: np.ndarray) -> bool:
    """Whether the straight way from `start` is downhill throughout, and so in `end`'s valley."""
    costs = cost(start + WAY * (end - start)).clip(max=HUGE)
    return bool((np.diff(costs) < 0).all())


def descend(cost: Cost, start: np.ndarray, slope: float = 3e-4) -> Minimum:
    """L-BFGS-B, on coordinates that are scaled to be equally stiff, down to this `slope`."""
    if not len(start):
        return Minimum(start, cost(start[None])[0], True)
    scale = _stiffness(cost, start)
    visited: list[Minimum] = []

    def scaled_cost(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        point = scaled / scale
        value, gradient = _with_gradient(cost, point)
        visited.append(Minimum(point, value, False))
        if gradient is None:  # A high plateau makes the line search back away from a wall.
            return min(visited[0].cost, HUGE) + 10, np.zeros(len(point))
        return value, gradient / scale

    position = start * scale
    for _ in range(ATTEMPTS):  # In a narrow valley it can stall while there is still a slope.
        position, _, outcome = optimize.fmin_l_bfgs_b(
            scaled_cost,
            position,
            bounds=[(0, end) for end in scale.tolist()],
            pgtol=slope,
            factr=1e-3 * slope**2 / np.finfo(float).eps,
            maxfun=500,
            maxls=10,
        )
        gave_up = bool(outcome["warnflag"])
        slope_left = abs((position - outcome["grad"]).clip(0, scale) - position).max()
        if gave_up or slope_left < 3 * slope:
            break
    best = min(visited, key=lambda each: each.cost)
    is_level = not gave_up or slope_left < 0.01
    return Minimum(best.point, best.cost, bool(is_level and best.cost < np.inf))


def refined(cost: Cost, best: Minimum) -> Minimum:
    """The minimum to many more digits, by the simplex method, whose steps can be of any size."""
    result = optimize.minimize(
        lambda point: cost(point[None])[0],
        best.point,
        method="Nelder-Mead",
        bounds=optimize.Bounds(0, 1),
        options={"xatol": 1e-10},
    )
    return Minimum(result.x, result.fun, best.converged) if result.fun < best.cost else best


def _stiffness(cost: Cost, point: np.ndarray) -> np.ndarray:
    """For each coordinate, about 1 / the step that changes the cost by a half."""
    step = 1e-3
    count = len(point)
    costs = cost(point.clip(step, 1 - step) + step * stencil(count))
    here, *around = np.minimum(costs, HUGE).tolist()
    squares = []
    for up, down in zip(around[:count], around[count:], strict=True):
        curvature = abs(up + down - 2 * here) / step**2
        # The steepness keeps the first step short on a slope that hardly bends.
        steepness = 5 * abs(up - down) / step
        square = max(curvature, steepness, 1)
        is_beside_wall = square >= math.sqrt(HUGE)
        squares.append(1e4 if is_beside_wall else square)
    return np.sqrt(squares)


def _with_gradient(cost: Cost, point: np.ndarray) -> tuple[float, np.ndarray | None]:
    """The cost and its gradient, from one batch. Beside a wall there is no gradient."""
    steps = np.copysign(STEP, 0.5 - point)  # Toward the middle, so as to stay in the cube.
    costs = cost(point + stencil(len(point))[: 1 + len(point)] * steps)
    if costs.max() < np.inf:
        return costs[0], (costs[1:] - costs[0]) / steps
    return costs[0], None


def is_rough(cost: Cost, point: np.ndarray) -> bool:
    """Whether the cost has a kink, a jump or a wall near this point."""
    reach = 6  # How many steps to each side.
    offsets = np.arange(-reach, reach + 1)
    steps = np.minimum(0.15 / _stiffness(cost, point), 0.004)
    lines = np.tile(point, (len(point), len(offsets), 1))
    for axis, step in enumerate(steps):
        middle = np.clip(point[axis], reach * step, 1 - reach * step)
        lines[axis, :, axis] = middle + step * offsets
    costs = cost(lines.reshape(-1, len(point))).reshape(len(point), -1)
    return bool(np.isinf(costs).any() or abs(np.diff(costs, 4)).max() > ROUGH)


def spread_out(points: np.ndarray, costs: np.ndarray, divisions: int = CELLS) -> np.ndarray:
    """A population for `evolve`: the best point in each of the best cells of a grid."""
    coordinates = points.shape[1]
    points = points[np.argsort(costs, kind="stable")]
    cells = (points * divisions).astype(np.uint8, order="C").view(f"S{coordinates}")
    _, best_of_cell = np.unique(cells, return_index=True)
    size = 10 + 10 * coordinates
    return np.resize(points[np.sort(best_of_cell)[:size]], (size, coordinates))


def evolve(cost: BatchCost, populations: np.ndarray, seed: int, tolerance: float) -> np.ndarray:
    """Differential evolution of populations, by (population, member, coordinate), side by side.

    `cost` is told each point's population, and must remember what is wanted of the points. The
    result says whether each population's costs came to agree within the tolerance.

    This is SciPy's "randtobest1bin". SciPy takes one population at a time, and is slower at
    breeding a generation than a learner is at trying it.
    """
    random = np.random.default_rng(seed)
    count, size, coordinates = populations.shape
    live = np.arange(count)

    def costs_of(points: np.ndarray) -> np.ndarray:
        costs = cost(live.repeat(size), points.reshape(-1, coordinates))
        return costs.reshape(-1, size).clip(max=HUGE)

    costs = costs_of(populations)
    for _ in range(GENERATIONS):
        children = _children(populations, costs, random)
        of_children = costs_of(children)
        populations = np.where((of_children <= costs)[..., None], children, populations)
        costs = np.minimum(costs, of_children)
        goes_on = costs.std(axis=1) > tolerance
        live = live[goes_on]
        populations = populations[goes_on]
        costs = costs[goes_on]
        if not len(live):
            break
    return ~np.isin(np.arange(count), live)


def _children(
    populations: np.ndarray, costs: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """For each member, another that is moved toward the best, and by a difference of two more."""
    count, size, _ = populations.shape
    best = populations[np.arange(count), costs.argmin(axis=1), None]
    base, first, second = (populations[:, random.permutation(size)] for _ in range(3))
    mutants = base + random.uniform(0.5, 1) * (best - base + first - second)
    is_crossed = random.random(populations.shape) < CROSSOVER
    return np.where(is_crossed, mutants.clip(0, 1), populations)
