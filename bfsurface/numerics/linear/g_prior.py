"""The Zellner–Siow integral over g (Liang et al. 2008)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from bfsurface.arrays import Floats
from bfsurface.numerics.linear.gamma_mixture import LaplaceTransform, Terms, flatten, log_mean, trapezoid_step
from bfsurface.numerics.special import EPSILON

TAIL = 42  # An integrand that falls like 1/√g has less than 1e-9 of its mass this far out in log g.


@dataclass(frozen=True)
class _ZellnerSiowFactor(LaplaceTransform):
    """h(u) = (c + u)^(−p/2) (1 + c R² / (c (1 − R²) + u))^m, where g = c / u and m = (n − 1) / 2."""

    c: Floats
    half_p: Floats
    m: Floats
    explained: Floats
    unexplained: Floats

    def log_value(self, u: Floats) -> Floats:
        gain = self.c * self.explained / (self.c * self.unexplained + u)
        return self.m * np.log1p(gain) - self.half_p * np.log(self.c + u)

    def rate(self, u: Floats | float) -> Floats:
        gain = self.c * self.explained / (self.c * self.unexplained + u)
        return (self.half_p + self.m * gain) / (self.c + u)

    def around(self, u: Floats) -> Terms:
        share, gain, floor = u / (self.c + u), self.c * self.explained, self.c * self.unexplained

        def relative(factor: Floats, growth: Floats, rise: Floats) -> Floats:
            moved = floor + u * factor
            loss = growth * share * gain / moved
            left = np.log((1 + gain / moved) / (1 + gain / (floor + u)))  # log(1 − loss), where that would cancel
            np.log1p(-loss, out=left, where=loss < 0.5)
            spread = self.c / (self.c + u) + share * factor
            return np.exp(rise - u * growth + self.m * left - self.half_p * np.log(spread))

        return relative


def log_fixed_g(n: int, p: int, explained: float, unexplained: float, g: Floats | float) -> Floats:
    """log (1 + g)^((n−1−p)/2) (1 + g (1 − R²))^(−(n−1)/2): the Bayes factor against the intercept alone at one g."""
    return (n - 1) / 2 * np.log1p(g * explained / (1 + g * unexplained)) - p / 2 * np.log1p(g)


def lattice_step(p: int) -> float:
    """A spacing in log g at which the trapezoid rule integrates that Bayes factor for up to p slopes."""
    return float(trapezoid_step(np.asarray(p / 2 + 1)))


def log_zellner_siow(
    n: ArrayLike, p: ArrayLike, explained: ArrayLike, unexplained: ArrayLike, scale: ArrayLike
) -> tuple[Floats, Floats]:
    """log ∫ (1 + g)^((n−1−p)/2) (1 + g (1 − R²))^(−(n−1)/2) p(g) dg, g ~ InverseGamma(½, n scale²/2), and its error.

    R² and 1 − R² are given apart, since either may be too small to recover from the other.
    """
    cells, (n, p, explained, unexplained, scale) = flatten(n, p, explained, unexplained, scale)
    shape = (p + 1) / 2
    value, error = log_mean(shape, _ZellnerSiowFactor(n * scale**2 / 2, p / 2, (n - 1) / 2, explained, unexplained))
    constant = special.gammaln(shape) - special.gammaln(0.5)
    return (value + constant).reshape(cells), (error + 8 * EPSILON * np.abs(constant)).reshape(cells)
