"""The smallest and largest Bayes factor in a cube, climbed to from several starts at once.

Each round tries damped Newton steps, which follow a narrow ridge and converge fast, beside moves along each axis and
in scattered directions, which still work at a kink, a mask or a whole number. Each start takes its best.
"""

from dataclasses import dataclass

import numpy as np

from bfsurface.arrays import Floats
from bfsurface.models.base import Budget
from bfsurface.sensitivity.space import Point, Sample, Space, join, scattered

MOST_ROUNDS = 24
MASK_REACH = 0.005  # An extreme this close to a masked prior is on the edge of the masked area.


@dataclass(frozen=True)
class Extreme(Point):
    """A smallest or largest value.

    `edges` names the axes at whose end it lies. There, or `by_mask`, the Bayes factor may go further.
    """

    edges: tuple[str, ...]
    by_mask: bool


def extremes(space: Space, lows: Sample, highs: Sample) -> tuple[Extreme, Extreme, Sample]:
    """The smallest and the largest value, and where each climb ended. The starts are unmasked, and the best first."""
    budget = space.affordable_points(Budget.EXTREMES, 60, 200_000)
    step_count = int(np.clip(budget // (400 * space.size), 2, 8))
    cost = space.size * (space.size + 1) + step_count * (2 * space.size + 3)
    starts = max(1, budget // (24 * cost))
    lows, highs = lows[:starts], highs[:starts]
    signs = np.repeat([-1.0, 1.0], [len(lows), len(highs)])
    ends = _climb(space, join([lows, highs]), signs, step_count, max(2, budget // cost))
    best = ends[[np.argmin(ends.log_bf), np.argmax(ends.log_bf)]]
    around = space.sample(space.neighbours(best.positions, np.full((2, 1), MASK_REACH)))

    def extreme(i: int) -> Extreme:
        edges = tuple(axis.name for axis, x in zip(space.axes, best.positions[i], strict=True) if min(x, 1 - x) < 1e-12)
        return Extreme(**space.point(best[i]), edges=edges, by_mask=bool(np.isnan(around.log_bf[i]).any()))

    return extreme(0), extreme(1), ends


def _climb(space: Space, best: Sample, signs: Floats, step_count: int, rounds_left: int) -> Sample:
    """Raise sign × log BF. `rounds_left` limits the rounds of all the starts together."""
    step_factors = 4.0 ** (1 - np.arange(step_count) - (step_count < 4) / 2)
    steps, active = np.full(len(best), 1 / 16), np.arange(len(best))
    directions = 2 * scattered(MOST_ROUNDS * step_count, space.size).reshape(MOST_ROUNDS, step_count, -1) - 1
    for aside in directions:
        current, sign, radii = best[active], signs[active, None], steps[active, None] * step_factors
        moves = [radii[..., None] * aside, -radii[..., None] * aside, _newton(space, current, sign, radii)]
        tries = current.positions[:, None] + np.concatenate(moves, axis=1)
        tried = space.sample(np.concatenate([space.neighbours(current.positions, radii), tries], axis=1))
        gains = np.nan_to_num(sign * (tried.log_bf - current.log_bf[:, None]), nan=-np.inf)
        chosen, gain = tried[np.arange(len(current)), gains.argmax(axis=1)], gains.max(axis=1)
        better = gain > 0
        for kept, new in zip(vars(best).values(), vars(chosen).values(), strict=True):
            kept[active[better]] = new[better]
        useful = gain > 1e-9 * (1 + np.abs(current.log_bf))
        moved = np.abs(chosen.positions - current.positions).max(axis=1)
        steps[active] = np.where(useful, np.clip(4 * moved, steps[active] / 16, 1 / 4), radii[:, -1] / 4)
        # Where even the shortest moves see a steep or masked surface, a finer look may still find a way up.
        local_change = np.abs(gains[:, 2 * space.size * (step_count - 1) : 2 * space.size * step_count]).max(axis=1)
        settled = ~useful & (radii[:, -1] < 1e-4) & (local_change < 1e-3 * (1 + np.abs(current.log_bf)))
        rounds_left -= active.size
        active = active[~settled & (steps[active] > 1e-8)]
        if not active.size or rounds_left <= 0:
            break
    return best


def _newton(space: Space, current: Sample, sign: Floats, radii: Floats) -> Floats:
    """Steps (|H| + |g| / reach)⁻¹ g, and the undamped one, along the axes that are free to move (Levenberg 1944)."""
    slope, curvature = _derivatives(space, current.positions, np.clip(radii[:, 0] / 256, 1e-6, 1e-4))
    slope, curvature = sign * slope, sign[..., None] * curvature
    free = ~(space.integer | ((current.positions <= 0) & (slope < 0)) | ((current.positions >= 1) & (slope > 0)))
    slope = slope * free
    eigenvalues, eigenvectors = np.linalg.eigh(curvature * free[:, None] * free[..., None])
    along = np.einsum("sij,si->sj", eigenvectors, slope)[:, None]
    longest = np.concatenate([np.full((len(radii), 1), 1e3), radii[:, :-1]], axis=1)[..., None]
    steps = along / (np.abs(eigenvalues)[:, None] + np.abs(along) / longest + 1e-300)
    steps = np.einsum("sij,srj->sri", eigenvectors, steps)
    # A step that leaves the cube is cut short, since clipping it would leave a ridge that it follows.
    room = np.where(steps > 0, 1 - current.positions[:, None], current.positions[:, None])
    fits = np.where((room > 0) & (np.abs(steps) > room), room / np.maximum(np.abs(steps), 1e-300), 1)
    return steps * fits.min(axis=2, keepdims=True) * (1 + 1e-12)


def _derivatives(space: Space, positions: Floats, width: Floats) -> tuple[Floats, Floats]:
    """Gradients and Hessians by central differences, kept inside the cube. They are 0 beside a mask."""
    size, width = space.size, width[:, None]
    rows, columns = np.triu_indices(size, 1)
    unit = np.diag(~space.integer).astype(float)
    offsets = np.concatenate([unit, unit[rows] + unit[columns]])
    centre = np.where(space.integer, positions, np.clip(positions, width, 1 - width))
    stencil = np.concatenate([np.zeros((1, size)), offsets, -offsets])
    values = space.sample(centre[:, None] + width[..., None] * stencil).log_bf
    up, down = np.split(np.nan_to_num(np.clip(values[:, 1:] - values[:, :1], -1e100, 1e100)), 2, axis=1)
    second = (up + down) / width**2
    curvature = second[:, :size, None] * np.eye(size)
    curvature[:, rows, columns] = curvature[:, columns, rows] = (
        second[:, size:] - second[:, rows] - second[:, columns]
    ) / 2
    slope = (up - down)[:, :size] / (2 * width)
    return slope + np.einsum("sij,sj->si", curvature, positions - centre), curvature
