"""Cauchy, normal and Student priors on one effect, cut to a region and renormalised.

A region may lie so far out in a tail that its density and its mass both underflow. So everything is measured against
the density at the region's `peak`, its nearest point to the prior's location, and no large logarithms cancel.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, Self

import numpy as np
from scipy import special

from bfsurface.arrays import Floats
from bfsurface.numerics.special import log_beta_mills

Interval = tuple[float, float]
Region = tuple[Interval, ...]
EVERYWHERE: Region = ((-math.inf, math.inf),)


def regions(side: str, null_width: float) -> tuple[Region, Region]:
    """Where H1 and H0 put the effect. A point null is the empty region."""
    below, above = (-math.inf, -null_width), (null_width, math.inf)
    both = (below, above) if null_width else EVERYWHERE
    alternative = {"two": both, "greater": (above,), "less": (below,)}[side]
    return alternative, ((-null_width, null_width),) if null_width else ()


def log_beta_half(a: Any) -> Floats:
    """log B(a, ½). At large a it is an asymptotic series, since a difference of log gamma functions cancels there."""
    return np.where(a < 100, special.betaln(a, 0.5), np.log(np.pi / a) / 2 + (1 - 1 / (24 * a * a)) / (8 * a))


@dataclass(frozen=True)
class Prior:
    """A density that falls away on both sides of its location. The fields broadcast.

    Priors that differ only in scale share the `excess` of a point, which is most of the work.
    """

    location: Any
    scale: Any

    def log_fall(self, excess: Any, gap: Any) -> Floats:
        """log p(x) / p(start), from x's `excess` over a start that lies `gap` from the location."""
        raise NotImplementedError

    def log_normaliser(self, region: Region) -> Floats:
        """log ∫ p(x) / p(peak) dx over the region."""
        raise NotImplementedError

    def length_scale(self, gap: Any) -> Floats:
        """A distance over which the density changes gently, going outwards from `gap`."""
        raise NotImplementedError

    def widest(self) -> Self:
        """One prior that falls no faster than any of these, wherever it lies: the largest scale, with the fewest df."""
        return replace(self.map(np.ndarray.min), scale=self.scale.max())

    def excess(self, step: Any, gap: Any) -> Floats:
        """How much greater the squared distance from the location is after a step from `gap`."""
        return step * (step + 2 * gap)

    def weighted_terms(self, log_weight: Floats, excess: Floats, gap: Floats) -> tuple[Floats, Any, Any]:
        """weight × p / p(start) at the points along axis 0, as terms and the log of a factor that they share.

        The third result is how far log p bends between the first point and the last, where that can hide a peak.
        """
        terms = self.log_fall(excess, gap)
        bend = np.abs(terms[0] + terms[-1] - 2 * terms[len(terms) // 2])
        bend[~np.isfinite(bend)] = 0  # So far out that the squared distance overflows, the density counts as 0.
        terms += log_weight
        shift = terms.max(axis=0)
        terms -= shift
        return np.exp(terms, out=np.zeros(terms.shape), where=terms > -28), shift, bend

    def map(self, change: Callable[[Any], Any]) -> Self:
        """The same indexing or reshaping applied to every field that is an array."""
        return type(self)(*[change(value) if getattr(value, "ndim", 0) else value for value in vars(self).values()])

    def __getitem__(self, index: Any) -> Self:
        return self.map(lambda array: array[index])

    def peak(self, region: Region) -> Floats:
        """The region's point of highest density."""

        def nearer(a: Floats, b: Floats) -> Floats:
            return np.where((a + b) / 2 < self.location, b, a)

        return reduce(nearer, (np.minimum(np.maximum(self.location, low), high) for low, high in region))

    def log_ratio(self, x: Any, start: Any) -> Floats:
        """log p(x) / p(start), for a start no further from the location than x."""
        gap = start - self.location
        # The two ends of an interval null differ by the location alone, which the step between them would round away.
        mirrored = (x == -start) & (x != 0)
        return self.log_fall(np.where(mirrored, 4 * start * self.location, self.excess(x - start, gap)), gap)

    def log_density(self, x: Any, region: Region = EVERYWHERE) -> Floats:
        """The log density of the prior cut to the region, and −∞ outside it."""
        inside = reduce(np.logical_or, ((x >= low) & (x <= high) for low, high in region))
        peak = self.peak(region)
        return np.where(inside, self.log_ratio(np.where(inside, x, peak), peak) - self.log_normaliser(region), -np.inf)


@dataclass(frozen=True)
class Student(Prior):
    """p(x) ∝ (1 + z²/df)^(−(df + 1)/2) with z = (x − location) / scale."""

    df: Any

    def log_fall(self, excess: Any, gap: Any) -> Floats:
        """−(df + 1)/2 × log(1 + excess / (df scale² + gap²))."""
        return -(self.df + 1) / 2 * np.log1p(excess / (self.df * self.scale**2 + gap**2))

    def length_scale(self, gap: Any) -> Floats:
        """About the scale near the location, and in a tail the distance over which log p falls by 2."""
        spread = self.scale**2 + gap**2 / self.df
        return spread / (np.sqrt(spread * (1 + 1 / self.df) / 2) + np.abs(gap) / 2)

    def mills(self, z: Any) -> Floats:
        """The standard distribution's probability beyond z ≥ 0, over its density at z."""
        df, near, far = self.df, np.minimum(z, 5), np.maximum(z, 5)
        log_density = -(df + 1) / 2 * np.log1p(near**2 / df) - np.log(df) / 2 - log_beta_half(df / 2)
        # At exactly 1 degree of freedom SciPy takes a short cut that loses half its digits near 0.
        ratio = special.stdtr(np.where(df == 1, np.nextafter(1, 2), df), -near) * np.exp(-log_density)
        if np.all(z <= 5):
            return ratio
        share = df / (df + far**2)
        return np.where(
            z <= 5, ratio, np.exp(log_beta_mills(share, df / 2, 0.5) - np.log(share)) * (far + df / far) / 2
        )

    def log_normaliser(self, region: Region) -> Floats:
        """From the tail probabilities at the ends of the region's intervals."""
        if region == EVERYWHERE:
            return np.log(2 * self.scale * self.mills(0.0))
        peak, parts = self.peak(region), []
        for low, high in region:
            start = self.peak(((low, high),))
            gap = np.abs(start - self.location)
            mass = self._outwards(gap, start - low) + self._outwards(gap, high - start)
            parts.append(np.log(mass) + self.log_ratio(start, peak))
        return reduce(np.logaddexp, parts)

    def _outwards(self, gap: Floats, length: Floats) -> Floats:
        """∫ p / p(start) over a stretch that starts `gap` from the location and leads away from it."""

        def fall(step: Floats) -> Floats:
            return np.exp(self.log_fall(self.excess(step, gap), gap))

        if not np.any(length):
            return np.zeros(())
        whole = self.scale * self.mills(gap / self.scale)
        endless = np.isinf(length)
        if np.all(endless):
            return whole
        length = np.where(endless, 0, length)
        beyond = self.scale * self.mills((gap + length) / self.scale) * fall(length)
        # Over a short stretch the two tails cancel, and a three-point Gauss rule is exact to rounding.
        short = length / 18 * (8 * fall(length / 2) + sum(5 * fall(length * (0.5 + s * 0.15**0.5)) for s in (-1, 1)))
        return np.where(endless, whole, np.where(beyond > 0.998 * whole, short, whole - beyond))


@dataclass(frozen=True)
class Cauchy(Student):
    """Student's t with one degree of freedom: p(x) ∝ 1 / (1 + z²)."""

    df: Any = 1.0

    def mills(self, z: Any) -> Floats:
        """(1 + z²) arctan(1/z)."""
        return (1 + z**2) * np.arctan2(1, z)

    def weighted_terms(self, log_weight: Floats, excess: Floats, gap: Floats) -> tuple[Floats, Any, Any]:
        """This density cannot underflow, so no term needs a logarithm or an exponential of its own."""
        shift = log_weight.max(axis=0)
        terms = excess * (1 / (self.scale**2 + gap**2))
        terms += 1
        return np.divide(np.exp(log_weight - shift), terms, out=terms), shift, 0


@dataclass(frozen=True)
class Normal(Student):
    """The limit of Student's t as df grows: p(x) ∝ exp(−z²/2)."""

    df: Any = math.inf

    def log_fall(self, excess: Any, gap: Any) -> Floats:
        """−excess / (2 scale²)."""
        return excess * (-0.5 / self.scale**2)

    def mills(self, z: Any) -> Floats:
        """√(π/2) erfcx(z/√2)."""
        return math.sqrt(math.pi / 2) * special.erfcx(z / math.sqrt(2))


def effect_prior(family: str, location: Any, scale: Any, df: Any = None) -> Student:
    """The prior named "cauchy", "normal" or "student". Only the last has a use for `df`."""
    if family == "student":
        return Student(location, scale, df)
    return {"cauchy": Cauchy, "normal": Normal}[family](location, scale)
