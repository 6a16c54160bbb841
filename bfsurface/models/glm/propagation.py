"""Expectation propagation (Minka 2001): a normal approximation with nearly the posterior's own mean and covariance.

With few rows for each coefficient, or with separation, the posterior is lopsided and most of it lies far from its mode.
"""

import numpy as np

from bfsurface.arrays import Floats
from bfsurface.models.glm.laplace import Mode
from bfsurface.models.glm.problem import GlmProblem

SWEEPS, DAMPING = 8, 0.6
_GRID = np.linspace(-5, 5, 26)[:, None]


def moments(problem: GlmProblem, mode: Mode) -> tuple[Floats, Floats]:
    """The coefficients' mean and covariance at the mode's dispersion, standardised by Laplace's approximation.

    Each row's likelihood is stood in for by exp(pull × t − precision × t²/2), where t is its η less that at the mode.
    """
    family, design = problem.family, mode.root @ problem.design
    eta, prior = problem.eta(mode.effect, mode.coefficients), mode.root @ mode.root.T
    pull, precision = family.derivatives(eta, mode.log_sd)
    mean, covariance = np.zeros(len(design)), np.eye(len(design))
    for _ in range(SWEEPS):
        centre, sd = mean @ design, np.sqrt(np.einsum("ij,ij->j", covariance @ design, design))
        t = centre + sd * _GRID
        tilted = family.cases * family.terms(eta + t, mode.log_sd) - t * (pull - precision * t / 2) - _GRID**2 / 2
        weights = np.exp(tilted - tilted.max(axis=0))
        first, second = (np.hstack([_GRID, _GRID**2]).T @ weights) / weights.sum(axis=0)
        variance = np.maximum(second - first**2, 0.1) * sd**2
        change = np.maximum(1 / variance - 1 / sd**2, -precision)
        precision = precision + DAMPING * change
        pull = pull + DAMPING * (change * centre + first * sd / variance)
        covariance = np.linalg.inv(prior + (design * precision) @ design.T)
        mean = covariance @ (design @ pull - mode.root @ mode.coefficients)
    return mean, covariance
