"""Modes of the covariance's posterior, and the rays from the fitted one along which others may lie."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import special

from bfsurface.arrays import Floats
from bfsurface.models.mixed.elimination import Conditionals, MixedProblem
from bfsurface.numerics.effect.curve import DEGREE, nodes_between
from bfsurface.numerics.lagrange import lagrange_weights

STEP, LONGEST_MOVE, FLATTEST, MOST_MOVES = 0.01, 2.0, 0.7, 40
_LENGTHS = np.array([1.6, 1, 0.4, 0.1])[:, None]
RAY, RAY_PANELS = (-2.0, 7.0), 3  # The steps in a log SD.


def find_mode(problem: MixedProblem, start: Floats, effect: float | None, sd_scale: float) -> tuple[Floats, Floats]:
    """The mode uphill of `start` and the covariance there, by Newton's method on central differences."""
    axes, point = STEP * np.eye(start.size), start
    first, second = np.array([*combinations(range(start.size), 2)], dtype=np.intp).reshape(-1, 2).T
    offsets = np.vstack([axes, axes[first] + axes[second]])
    for _ in range(MOST_MOVES):
        values = problem.at(point + np.vstack([offsets, -offsets, 0 * start])).log_posterior(effect, sd_scale)
        ahead, behind = (values[:-1] - values[-1]).reshape(2, -1)
        gradient = (ahead - behind)[: start.size] / (2 * STEP)
        own, both = np.split(-(ahead + behind) / STEP**2, [start.size])
        curvature = np.diag(own)
        curvature[second, first] = (both - own[first] - own[second]) / 2
        sizes, directions = np.linalg.eigh(curvature)
        covariance = directions / np.abs(sizes).clip(FLATTEST, 1e10) @ directions.T
        move = covariance @ gradient
        if move @ gradient < 0.2:
            return point + move, covariance
        trials = point + _LENGTHS * move / max(np.abs(move).max() / LONGEST_MOVE, 1)
        heights = problem.at(trials).log_posterior(effect, sd_scale)
        if heights.max() <= values[-1]:
            break
        point = trials[heights.argmax()]
    return point, covariance


@dataclass(frozen=True, eq=False)
class Rays:
    """Points that leave the fitted mode by widening one SD at a time.

    An effect that is held at a wrong value, as under H0, is absorbed by one SD or another, and each makes a mode.
    """

    points: Floats
    conditionals: Conditionals

    @classmethod
    def of(cls, problem: MixedProblem, mode: Floats, spacing: float) -> "Rays":
        """The conditionals are smooth along a ray, so a few give them at any `spacing`."""
        coordinates, breaks = problem.coordinates, np.linspace(*RAY, RAY_PANELS + 1)
        nodes, fine = nodes_between(breaks), np.arange(*RAY, spacing)
        weights, panel = np.zeros((fine.size, nodes.size)), breaks[1:-1].searchsorted(fine)
        for index in range(RAY_PANELS):
            own = slice(index * DEGREE, (index + 1) * DEGREE + 1)
            weights[panel == index, own] = lagrange_weights(nodes[own, None], fine[panel == index]).T
        points, tables = [], []
        for which in range(coordinates.knees.size):
            shrink = min((9 - mode[which]) / RAY[1], 1)  # The ray ends within the SDs that can be worked with.
            found = problem.at(coordinates.widened(mode, which, shrink * nodes))
            prior = coordinates.covariances(points_along := coordinates.widened(mode, which, shrink * fine))
            height, centre, log_sharpness = np.array([found.height, found.centre, np.log(found.sharpness)]) @ weights.T
            points.append(points_along)
            tables.append([height, centre, np.exp(log_sharpness), prior.squares])
        height, centre, sharpness, squares = np.hstack(tables)
        return cls(np.vstack(points), Conditionals(height, centre, sharpness, squares, problem.df))

    def log_likelihood(self, effects: Floats, sd_scale: float) -> Floats:
        """The sum along the rays: a rough likelihood, but smooth, and with its bends about where the true one's are."""
        return special.logsumexp(self.conditionals.log_posterior(effects[:, None], sd_scale), axis=1)
