"""Builds the proposal: one mixture that covers the covariance's posterior at every effect and every `sd_scale`.

As in incremental mixture importance sampling (Raftery and Bao 2010), a small pilot sample shows where the mixture is
still too thin, and a component is added there.
"""

import numpy as np

from bfsurface.arrays import Floats
from bfsurface.models.mixed.elimination import MixedProblem
from bfsurface.models.mixed.mixture import Mixture
from bfsurface.models.mixed.modes import Rays, find_mode

MOST_COMPONENTS, TRIES = 240, 2
DRAWS_PER_COORDINATE, FEWEST_DRAWS = 16, 32
ENOUGH = 0.25  # A posterior is covered by this share of a component's draws.
DEPTH = 12.0  # A point of a ray that is this many nats below the best is still worth following.
NEW = 1.5  # A mode this many SDs from every centre is not one that is already known.
LEAST_SHARE = 0.025  # of a component that is worth refitting
SHRINKAGE = 10  # In refitting, a component's old shape counts as this many draws.


class Pilot:
    """The components so far, with equally many draws from each. The rays' points come first, and carry no weight."""

    def __init__(self, problem: MixedProblem, mode: Floats, covariance: Floats, random: np.random.Generator) -> None:
        self.problem, self.random = problem, random
        self.draws = max(DRAWS_PER_COORDINATE * mode.size, FEWEST_DRAWS)
        rays = Rays.of(problem, mode, 0.1)
        self.points, self.conditionals, self.probes = rays.points, rays.conditionals, len(rays.points)
        self.mixture = Mixture(np.empty((0, mode.size)), np.empty((0, mode.size, mode.size)))
        self.density = np.zeros(self.probes)
        self.add(Mixture(mode[None], covariance[None]))

    def add(self, more: Mixture) -> None:
        """Takes in these components, with draws from each in a Latin hypercube."""
        strata = self.random.permuted(np.tile(np.arange(self.draws), (*more.centres.shape, 1)), axis=2)
        uniform = (np.hstack(list(strata)).T + 0.5) / self.draws
        points = more.draw(np.arange(len(more)).repeat(self.draws), uniform)
        self.mixture = self.mixture.joined(more)
        self.density += more.densities(self.points).sum(axis=0)
        self.density = np.append(self.density, self.mixture.densities(points).sum(axis=0))
        self.points = np.vstack([self.points, points])
        self.conditionals = self.conditionals.joined(self.problem.at(points))

    def cover(self, effect: float, sd_scales: Floats) -> None:
        """Adds components until the posteriors at this effect are covered, in this order, or there is no room."""
        tries = np.zeros(sd_scales.size)
        while len(self.mixture) < MOST_COMPONENTS:
            heights, weights = self._weigh(effect, sd_scales)
            probes, drawn = weights[:, : self.probes], weights[:, self.probes :]
            probes[heights[:, : self.probes] < heights.max(axis=1, keepdims=True) - DEPTH] = 0
            thin = (drawn**2).sum(axis=1) > 1 / (ENOUGH * self.draws)
            wanting = (thin | (probes.max(axis=1) > 1)) & (tries < TRIES)
            if not wanting.any():
                return
            index = wanting.argmax()
            tries[index] += 1
            heavy = weights[index] >= min(weights[index].max(), 1 / (ENOUGH * self.draws)) * (1 - 1e-9)
            start = self.points[np.where(heavy, heights[index], -np.inf).argmax()]
            mode, covariance = find_mode(self.problem, start, effect, sd_scales[index])
            known = np.linalg.norm(self.mixture.standardised(mode[None]), axis=1).min() < NEW
            self.add(Mixture((start if known else mode)[None], covariance[None]))

    def refit(self, effects: Floats, sd_scales: Floats) -> None:
        """Adds a copy of each component that matters to these posteriors, refitted to its part of them."""
        parts = self._parts(effects, sd_scales)
        shares = parts.sum(axis=1)
        main = shares >= min(LEAST_SHARE, shares.max())
        self.add(_refitted(self.points[self.probes :], parts[main], self.mixture.covariances[main]))

    def shares(self, effects: Floats, sd_scales: Floats) -> Floats:
        """The components' shares that suit these posteriors best."""
        return self._parts(effects, sd_scales).sum(axis=1)

    def _parts(self, effects: Floats, sd_scales: Floats) -> Floats:
        """The draws' weights in these posteriors, divided among the components by expectation–maximisation.

        The first effect is the null's. It counts most, since every Bayes factor divides by it and its posterior moves
        furthest with the scale.
        """
        null, *others = (self._weigh(effect, sd_scales)[1][:, self.probes :].mean(axis=0) for effect in effects)
        weights = np.mean([null, null, np.mean(others or [null], axis=0)], axis=0)
        densities, shares = self.mixture.densities(self.points[self.probes :]), np.ones(len(self.mixture))
        for _ in range(10):
            shares *= densities @ (weights / (shares @ densities))
        return shares[:, None] * densities * (weights / (shares @ densities))

    def _weigh(self, effect: float, sd_scales: Floats) -> tuple[Floats, Floats]:
        """For each scale and point: the log posterior, and the importance weight as a share of the draws' total."""
        heights = self.conditionals.log_posterior(effect, sd_scales[:, None])
        logs = heights - np.log(self.density)
        weights = np.exp((logs - logs[:, self.probes :].max(axis=1, keepdims=True)).clip(-60, 60))
        return heights, weights / weights[:, self.probes :].sum(axis=1, keepdims=True)


def _refitted(points: Floats, weights: Floats, covariances: Floats) -> Mixture:
    """For each row of weights, the points' mean and covariance, the latter shrunk towards the old one."""
    weights = weights / weights.sum(axis=1, keepdims=True)
    centres, counts = weights @ points, 1 / (weights**2).sum(axis=1)[:, None, None]
    gaps = points - centres[:, None]
    return Mixture(
        centres, (counts * (gaps.mT * weights[:, None]) @ gaps + SHRINKAGE * covariances) / (counts + SHRINKAGE)
    )
