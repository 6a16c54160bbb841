"""The likelihood of a mean effect μ, from estimates y ~ Normal(μ, se² + τ²) with τ ~ InverseGamma(shape, scale).

Given τ it is a normal curve in μ, whose height, centre and width are all that the studies contribute. Those are worked
out once on a lattice in log τ, and every prior on τ only weighs the same curves anew.
"""

import math
from functools import cache, lru_cache

import numpy as np
from scipy import special

from bfsurface.arrays import Floats, Integers, Mask
from bfsurface.numerics.effect.likelihood_table import Likelihood, over_null
from bfsurface.numerics.effect.trapezoid import LATTICE_ERROR
from bfsurface.numerics.special import EPSILON

BLOCK = 32  # Lattice nodes that are worked out and kept together.
NEGLIGIBLE = 26  # nats
SMALLEST = 350  # nats: the product of two factors this small is still a normal float.
STRIDE = 8  # Nodes, over which no peak rises by as much as that.
TERMS = 2**17  # Numbers handled at a time.


class _Scaled:
    """Rows of `logs`, as the largest in each, `top`, and the `values` over that."""

    def __init__(self, logs: Floats) -> None:
        self.logs, self.top = logs, logs.max(axis=1, keepdims=True)
        self.values = np.exp(np.maximum(logs - self.top, -SMALLEST))


class Studies:
    """Effects y_i ~ Normal(μ, se_i² + τ²), from which τ is integrated out."""

    def __init__(self, effects: Floats, errors: Floats) -> None:
        self.effects, self.variances = effects, errors**2
        self.extremes = float(effects.min()), float(effects.max())
        self.fixed = self._curves(np.zeros(1))
        # Of the fixed effect's centre, in which effects of both signs may cancel.
        self.rounding = 2 * EPSILON * np.average(np.abs(effects), weights=1 / self.variances)
        self._block = lru_cache(maxsize=1024)(self._compute_block)

    def _curves(self, tau: Floats) -> Floats:
        """Rows of log height, centre and precision, with a column for each τ."""
        weights = 1 / (self.variances + tau[:, None] ** 2)
        precision = weights.sum(axis=1)
        centre = weights @ self.effects / precision
        height = (np.log(weights) - weights * (self.effects - centre[:, None]) ** 2).sum(axis=1) / 2
        return np.stack([height, centre, precision])

    def _compute_block(self, step: float, number: int) -> Floats:
        log_tau = (number * BLOCK + np.arange(BLOCK)) * step
        return np.vstack([log_tau, self._curves(np.exp(log_tau))])

    def _lattice(self, shape: Floats, scale: Floats, farthest: float) -> tuple[float, Floats]:
        """The step, and log τ with the curves' rows, at every node that can count for a μ up to `farthest` from 0.

        The integrand's slope in log τ is at least scale/τ − shape − k, and at most scale/τ + Σ (y − μ)²/τ² − shape −
        Σ τ²/(se² + τ²). Its peaks are no sharper than those of a gamma density in τ⁻² with shape (k + shape)/2.
        """
        count = self.effects.size
        most, least = count + shape.max(), count + shape.min()
        step = 2 ** (math.floor(4 * math.log2(0.47 / math.sqrt(most / 2 + 6))) / 4)
        low = math.log(scale.min() / (most + 8 * math.sqrt(most) + NEGLIGIBLE))
        largest = max(scale.max(), farthest + max(map(abs, self.extremes)), math.sqrt(self.variances.max()))
        high = math.log(largest) + 1.5 + NEGLIGIBLE / (0.8 * least)
        blocks = range(math.floor(low / step / BLOCK), math.floor(high / step / BLOCK) + 1)
        return step, np.concatenate([self._block(step, number) for number in blocks], axis=1)

    def _mixture(self, shape: Floats, scale: Floats, averaged: bool, farthest: float) -> tuple[_Scaled, Floats]:
        """Each prior's log weight on each curve, and the curves. The last is that of τ = 0."""
        step, nodes = self._lattice(shape, scale, farthest)
        log_rate = np.log(scale)[:, None] - nodes[0]
        weights = shape[:, None] * log_rate - np.exp(log_rate) + (math.log(step) - special.gammaln(shape))[:, None]
        fixed = np.full((shape.size, 1), 0 if averaged else -np.inf)
        return _Scaled(np.concatenate([weights, fixed], axis=1)), np.concatenate([nodes[1:], self.fixed], axis=1)

    def pooled(self, shape: Floats, scale: Floats, averaged: bool) -> tuple[float, float]:
        """The posterior mean and SD of μ under a flat prior, for one prior on τ."""
        weights, (height, centre, precision) = self._mixture(shape, scale, averaged, 0)
        height += weights.logs[0]
        mass = np.exp(height - height.max()) / np.sqrt(precision)
        mean = np.average(centre, weights=mass)
        return mean, np.sqrt(np.average(1 / precision + (centre - mean) ** 2, weights=mass))

    def likelihood(self, shape: Floats, scale: Floats, averaged: bool) -> Likelihood:
        """If `averaged`, τ = 0 has as much prior weight as all other values together."""
        mixture = cache(lambda farthest: self._mixture(shape, scale, averaged, farthest))

        def log_marginal(mu: Floats, wanted: Mask) -> tuple[Floats, Floats]:
            # Rounding up lets most calls share their weights.
            weights, (height, centre, precision) = mixture(64 ** np.ceil(np.log2(np.abs(mu).max()) / 6))
            value, count = np.empty(wanted.shape), TERMS // height.size + 1
            for rows in (slice(start, start + count) for start in range(0, len(mu), count)):
                value[rows] = _log_product(height - precision / 2 * (mu[rows] - centre) ** 2, weights, wanted[rows])
            return value, LATTICE_ERROR + 8 * EPSILON * (np.abs(value) + 25 * (shape + self.effects.size))

        _, centre, precision = self.fixed.repeat(shape.size, axis=1)
        return Likelihood(over_null(log_marginal), centre, precision**-0.5, 0, self.extremes)


def _log_product(logs: Floats, right: _Scaled, wanted: Mask) -> Floats:
    """log (exp(logs) @ exp(right).T), where it is wanted."""
    left = _Scaled(logs)
    result = np.log(left.values @ right.values.T)
    lost = np.flatnonzero(wanted & (result < 2 * NEGLIGIBLE - SMALLEST))
    result += left.top + right.top.T
    # Where the two factors peak far apart, what counts has underflowed.
    count = TERMS * STRIDE // logs.shape[1]
    for start in range(0, lost.size, count):
        cells = np.divmod(lost[start : start + count], len(right.logs))
        result[cells] = _log_sums(logs, right.logs, *cells)
    return result


def _log_sums(left: Floats, right: Floats, row: Integers, column: Integers) -> Floats:
    """log Σ exp(left[row] + right[column]), over the stretches of nodes that start high enough to count."""
    coarse = left[:, ::STRIDE].copy()[row] + right[:, ::STRIDE].copy()[column]
    top = coarse.max(axis=1)
    cell, stretch = np.nonzero(coarse >= top[:, None] - SMALLEST)
    nodes = stretch * STRIDE + np.arange(STRIDE)[:, None]
    held = np.minimum(nodes, left.shape[1] - 1)
    terms = np.minimum(left[row[cell], held] + right[column[cell], held] - top[cell], SMALLEST)
    return top + np.log(np.bincount(cell, np.exp(terms).sum(axis=0, where=nodes == held), top.size))
