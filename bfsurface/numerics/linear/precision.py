"""The integral over a noise precision that normal priors on coefficients leave behind."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
from numpy.typing import ArrayLike

from bfsurface.arrays import Floats
from bfsurface.numerics.linear.gamma_mixture import LaplaceTransform, Terms, flatten, log_mean


@dataclass(frozen=True)
class NormalFactors(LaplaceTransform):
    """h(u) = Π (1 + r u)^(−½) exp(−q r u / (1 + r u)), with one factor in each row of r and q."""

    r: Floats
    q: Floats

    def log_value(self, u: Floats) -> Floats:
        """−Σ ½ log(1 + r u) + q r u / (1 + r u)."""
        x = self.r * u
        return -reduce(np.add, np.log(1 + x) / 2 + self.q * (x / (1 + x)))

    def rate(self, u: Floats | float) -> Floats:
        """Σ r w (½ + q w), with w = 1 / (1 + r u)."""
        weight = 1 / (1 + self.r * u)
        return reduce(np.add, self.r * weight * (0.5 + self.q * weight))

    def lowest_peak(self, shape: Floats) -> Floats:
        """The general bound, or a tighter one from the factors' largest rates."""
        # Each factor adds at most 1/2 + q/4 to u × rate(u).
        return np.maximum(super().lowest_peak(shape), shape - (0.5 + self.q / 4).sum(axis=0))

    def around(self, u: Floats) -> Terms:
        """The terms relative to the one at u, with one exponential and one root for all factors."""
        rest = 1 / (1 + self.r * u)
        shares = self.r * u * rest
        pulls = self.q * rest * shares

        def relative(factor: Floats, growth: Floats, rise: Floats) -> Floats:
            """In place throughout: this is where a surface's time goes."""
            spreads = factor * shares[:, None]
            spreads += rest[:, None]
            exponent = reduce(np.add, pulls[:, None] / spreads)
            exponent += u
            exponent *= -growth
            exponent += rise
            terms, spread = np.exp(exponent, out=exponent), reduce(np.multiply, spreads)
            terms /= np.sqrt(spread, out=spread)
            return terms

        return relative


def log_precision_mean(shape: ArrayLike, factors: Sequence[tuple[ArrayLike, ArrayLike]]) -> tuple[Floats, Floats]:
    """log E[Π (1 + r u)^(−½) exp(−q r u / (1 + r u))] under u ~ Gamma(shape, 1), and a bound on its error.

    There is one factor (r, q) for each coefficient with a normal prior: r is the prior's variance over the
    estimate's variance at u = 1, and q is half the squared distance of the estimate from the prior's mean, in prior
    standard deviations. All arguments broadcast.
    """
    cells, (shape, *rows) = flatten(shape, *(array for factor in factors for array in factor))
    r, q = (np.array(np.broadcast_arrays(*rows[start::2])) for start in (0, 1))
    value, error = log_mean(shape, NormalFactors(r, q))
    return value.reshape(cells), error.reshape(cells)
