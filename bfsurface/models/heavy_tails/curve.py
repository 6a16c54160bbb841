"""The curve B(ν) = m(y | ν) / m(y | Gaussian), known at a ladder of rungs and interpolated between them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from bfsurface.arrays import Floats
from bfsurface.numerics.lagrange import lagrange_weights

LOWEST = 0.25  # The posterior degenerates at very small ν, so B is taken as 0 below this.
LARGEST_CUT = 0.01  # The share of a Bayes factor that this may leave out.
BEND = 8.0


def heaviness(nu: ArrayLike) -> Floats:
    """log(1 + 8/ν), along which log B is smooth: like 1/ν near the Gaussian, at 0, and like −log ν for small ν."""
    return np.log1p(BEND / np.asarray(nu, dtype=float))


def nu_at(position: ArrayLike) -> Floats:
    """The inverse of `heaviness`."""
    return BEND / np.expm1(position)


@dataclass(frozen=True, eq=False)
class TailCurve:
    """Arrays over at least five rungs, from the Gaussian (ν = ∞, where the rest are 0) down to `LOWEST`.

    Errors build up along the ladder. `se` is the Monte Carlo standard error of `log_b`, and `slack` is how far
    `log_b` could be out besides, because chains disagreed or rungs did not overlap.
    """

    nu: Floats
    log_b: Floats
    se: Floats
    slack: Floats

    @cached_property
    def positions(self) -> Floats:
        """The `heaviness` of each rung."""
        return heaviness(self.nu)

    def at(self, nu: Floats) -> Floats:
        """log B, from the cubic through the four nearest rungs."""
        position = heaviness(nu)
        return self._cubic(position, np.searchsorted(self.positions, position) - 2)

    def between(self, values: Floats, nu: Floats) -> Floats:
        """Any values at the rungs, joined by straight lines."""
        return np.interp(heaviness(nu), self.positions, values)

    @cached_property
    def midpoint_errors(self) -> Floats:
        """The error of `at` midway between each two rungs, judged by the cubics through the next rungs either way.

        With even steps those differ from it by 24/9 of its error, or at the ends of the ladder by 6 times it.
        """
        middles, first = (self.positions[1:] + self.positions[:-1]) / 2, np.arange(len(self.nu) - 1) - 1
        first = np.clip(first, 0, len(self.nu) - 4)
        gaps = [np.abs(self._cubic(middles, first + shift) - self._cubic(middles, first)) for shift in (-1, 1)]
        factors = np.full(len(middles), 9 / 24)
        factors[[0, -1]] = 1 / 6
        return factors * np.maximum(*gaps)

    def interpolation_error(self, nu: Floats) -> Floats:
        """The error of interpolation, which vanishes at the rungs."""
        rung = self.between(np.arange(len(self.nu), dtype=float), nu)
        step = np.minimum(rung.astype(int), len(self.midpoint_errors) - 1)
        return self.midpoint_errors[step] * 4 * (rung - step) * (1 - rung + step)

    def _cubic(self, position: Floats, first: np.ndarray) -> Floats:
        """Lagrange's polynomial through four rungs from `first` on."""
        rungs = np.add.outer(np.arange(4), np.clip(first, 0, len(self.nu) - 4))
        return np.sum(self.log_b[rungs] * lagrange_weights(self.positions[rungs], position), axis=0)
