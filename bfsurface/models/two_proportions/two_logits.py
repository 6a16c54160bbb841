"""The likelihood of a log odds ratio ψ: two counts with logits b − ψ/2 and b + ψ/2, and a normal prior on b."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from bfsurface.arrays import Floats, Integers, Mask
from bfsurface.numerics.effect.likelihood_table import Likelihood, over_null
from bfsurface.numerics.effect.trapezoid import LATTICE_ERROR, log_lattice_sum
from bfsurface.numerics.special import EPSILON

LARGEST_LOGIT = 600  # Beyond this a log likelihood is a straight line, and the exponential would soon overflow.
# Priors share a lattice if their peaks are within this many steps, and their curvatures within this ratio.
# The first limit also keeps every term far from overflow.
FARTHEST, SHARPEST = 48, 36


@dataclass(frozen=True)
class Count:
    """A binomial log likelihood in the logit, measured from near its peak so that large counts do not cancel."""

    successes: int
    trials: int

    @property
    def logit(self) -> float:
        """The empirical logit, with ½ added to the successes and the failures."""
        return math.log((self.successes + 0.5) / (self.trials - self.successes + 0.5))

    @property
    def variance(self) -> float:
        """The approximate variance of the empirical logit."""
        return 1 / (self.successes + 0.5) + 1 / (self.trials - self.successes + 0.5)

    def log_value(self, logit: Floats) -> Floats:
        """The log likelihood, less its value at the empirical logit."""
        if 2 * self.successes > self.trials:
            return Count(self.trials - self.successes, self.trials).log_value(-logit)
        change, rate = logit - self.logit, (self.successes + 0.5) / (self.trials + 1)
        capped = np.minimum(change, LARGEST_LOGIT)
        return self.successes * change - self.trials * (np.log1p(rate * np.expm1(capped)) + (change - capped))

    def slope_and_curvature(self, logit: Floats) -> tuple[Floats, Floats]:
        """The first derivative of the log likelihood, and minus the second."""
        rate = special.expit(logit)
        return self.successes - self.trials * rate, self.trials * rate * (1 - rate)

    def greatest_curvature(self, low: Floats, high: Floats) -> Floats:
        """The largest curvature between two logits."""
        return self.slope_and_curvature(np.minimum(np.maximum(low, 0), high))[1]


def logits_likelihood(first: Count, second: Count, location: Floats, scale: Floats) -> Likelihood:
    """b is integrated out under Normal(location, scale²), for each setting of those two."""
    # If one group only fails and the other only succeeds, the likelihood levels off at one end.
    level = sum(
        sign for sign, a, b in ((1, first, second), (-1, second, first)) if a.successes == b.trials - b.successes == 0
    )
    edge = 2 * (np.abs(location) + 9 * scale + 60).max()

    def log_marginal(psi: Floats, wanted: Mask) -> tuple[Floats, Floats]:
        # The first of the points on the level part stands for them all.
        levelled = level * psi[:, 0] > edge
        row = np.where(levelled, levelled.argmax(), np.arange(len(psi)))
        own = row == np.arange(len(psi))
        half, wanted = np.where(levelled[:, None], level * edge, psi)[own] / 2, (wanted | levelled[:, None])[own]
        priors = (x[None].repeat(len(half), axis=0) for x in (location, scale**-2.0))
        value, error = _integrate_rows(first, second, half, wanted, *priors)[:, own.cumsum()[row] - 1]
        return value, error

    # With normal likelihoods for the two logits, this would be the likelihood of ψ exactly.
    variance, shared = first.variance + second.variance, (second.variance - first.variance) / 2
    spread = variance / 4 + scale**2
    centre = second.logit - first.logit - shared / spread * ((first.logit + second.logit) / 2 - location)
    width = np.sqrt((first.variance * second.variance + variance * scale**2) / spread)
    return Likelihood(over_null(log_marginal), centre, width, 2)


def _integrate_rows(
    first: Count, second: Count, half: Floats, wanted: Mask, location: Floats, precision: Floats
) -> Floats:
    """The log integral over b and its error, for rows of priors. Each row has one ψ/2, in the column `half`.

    A row shares one lattice, and the likelihood's values on it. If its priors are too unlike for that, it is halved.
    The peak moves steadily with the location and with the precision, so the corners of their ranges bracket them all.
    """
    means, precisions = (np.array([x.min(axis=1), x.max(axis=1)])[..., None] for x in (location, precision))
    corners = np.broadcast_arrays(means - half, means + half, precisions[:, None])
    shifts, curvatures = (x.reshape(corners[0].shape) for x in _find_peak(first, second, *(x.ravel() for x in corners)))
    peaks = means + shifts
    low, high = peaks.min(axis=(0, 1)), peaks.max(axis=(0, 1))
    curvature = (
        precisions[1]
        + first.greatest_curvature(low - half, high - half)
        + second.greatest_curvature(low + half, high + half)
    )
    # The sharpest shape with this curvature at its peak is a log-gamma density, whose step this is.
    step = 0.9 / np.sqrt(curvature + 5.5)
    unlike = (high - low > FARTHEST * step) | (curvature > SHARPEST * curvatures.min(axis=(0, 1)))
    result, halved = np.zeros((2, *wanted.shape)), unlike[:, 0] & (wanted.shape[1] > 1)
    if not halved.all():
        alike = (x[~halved] for x in (half, (low + high) / 2, step, location, precision))
        result[:, ~halved] = _sum_lattices(first, second, *alike)
    if halved.any():
        by_precision, by_location = (
            (np.ptp(peaks, x) / step + np.ptp(np.log(curvatures), x)).max(axis=0) for x in (0, 1)
        )
        order = np.where(by_location > by_precision, location, precision)[halved].argsort()
        size = (wanted.shape[1] + 1) // 2  # Of an odd number, both halves get the middle one.
        row, column = np.tile(halved.nonzero()[0], 2)[:, None], np.concatenate([order[:, :size], order[:, -size:]])
        needed = wanted[row, column].any(axis=1)
        index = row[needed], column[needed]
        halves = half[row[needed, 0]], wanted[index], location[index], precision[index]
        result[:, *index] = _integrate_rows(first, second, *halves)
    return result


def _sum_lattices(
    first: Count, second: Count, half: Floats, centre: Floats, step: Floats, location: Floats, precision: Floats
) -> tuple[Floats, Floats]:
    """The same on given lattices, which have a `centre` and a `step` for each row."""
    ends, pull = (centre - half, centre + half), (location - centre) * precision

    def log_likelihood(offset: Floats | float, item: Integers | slice) -> Floats:
        return first.log_value(ends[0][item] + offset) + second.log_value(ends[1][item] + offset)

    def log_term(offset: Floats, item: Integers) -> Floats:
        terms = offset * (precision[item] / -2)
        terms += pull[item]
        terms *= offset
        terms += log_likelihood(offset, item) - middle[item]
        return terms

    middle = log_likelihood(0.0, slice(None))
    top = middle - pull * (location - centre) / 2
    # A logit's rounding counts in proportion to the slope, which on the lattice is rarely below √trials.
    rounding = sum(
        (np.abs(count.slope_and_curvature(end)[0]) + math.sqrt(count.trials)) * (1 + np.abs(end))
        for count, end in zip((first, second), ends, strict=True)
    )
    value = top + log_lattice_sum(log_term, step, location.shape[1])
    return value, LATTICE_ERROR + EPSILON * (4 * np.abs(top) + 2 * rounding)


def _find_peak(first: Count, second: Count, low: Floats, high: Floats, precision: Floats) -> tuple[Floats, Floats]:
    """The offset of b's posterior mode from its prior mean, and the curvature there, by bracketed Newton steps."""
    successes, trials = first.successes + second.successes, first.trials + second.trials
    below = np.maximum((successes - trials) / precision, np.minimum(-np.maximum(low, high) - 50, 0))
    above = np.minimum(successes / precision, np.maximum(50 - np.minimum(low, high), 0))
    pull = (first.logit - low) / first.variance + (second.logit - high) / second.variance
    peak = np.clip(pull / (1 / first.variance + 1 / second.variance + precision), below, above)
    curvature, left = np.full(peak.size, np.nan), np.arange(peak.size)
    for _ in range(200):
        at = peak[left]
        (slope1, curvature1), (slope2, curvature2) = (
            first.slope_and_curvature(low[left] + at),
            second.slope_and_curvature(high[left] + at),
        )
        slope, own = slope1 + slope2 - at * precision[left], curvature1 + curvature2 + precision[left]
        curvature[left], moving = own, slope**2 > 0.01 * own
        left, at, slope, own = left[moving], at[moving], slope[moving], own[moving]
        if not left.size:
            break
        below, above = np.where(slope > 0, at, below[moving]), np.where(slope < 0, at, above[moving])
        newton = slope / own
        peak[left] = np.where(np.abs(newton) < (above - below) / 2, at + newton, (below + above) / 2)
    peak[left] = np.nan
    return peak, curvature
