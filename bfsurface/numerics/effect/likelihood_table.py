"""The log likelihood of one effect as piecewise polynomials, worked out once and then read by every prior."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bfsurface.arrays import Floats, Integers, Mask
from bfsurface.numerics.effect.piecewise import Functions, Pieces, fit_pieces
from bfsurface.numerics.effect.priors import Interval

DROP = 26  # The table ends where any integrand has fallen by this many nats.
FIRST_OFFSET, OFFSET_RATIO = 3.0, 3.0
_PROBES = np.array([0, 1, 2, 4.0])[:, None]
_SIDES = np.array([-1.0, 1.0])

# The least that any prior's log density falls over a step outwards, from a point at most a given way beyond its peak.
Envelope = Callable[[Floats, float], Floats]
Tracked = Callable[[Floats, Integers], Floats]


@dataclass(frozen=True)
class Likelihood:
    """One likelihood for each setting of some other prior, such as that on a baseline rate.

    `log_ratio` gives log L(x) / L(0) and its error, with a column for each setting. Under an interval null, any
    constant will do for L(0). `centre` and `width` roughly place each setting's sharpest peak, and any other peak lies
    between that and the `extremes`. One polynomial is likely to fit as far as `smooth` from the centre, a guess that
    sets the speed and not the accuracy. It may have kinks at its `breaks`.

    `tracked` gives, along a new first axis, functions whose posterior means are wanted too. It gets a table of points,
    and the number of each column's setting.
    """

    log_ratio: Functions
    centre: Floats
    width: Floats
    smooth: float
    extremes: tuple[float, float] = (0, 0)
    breaks: tuple[float, ...] = ()
    tracked: Tracked = lambda x, _: np.empty((0, *x.shape))

    def everywhere(self, x: Floats) -> tuple[Floats, Floats]:
        """The log ratio and its error for every setting, along one more axis."""
        value, error = self.log_ratio(x.reshape(-1, 1), np.ones((x.size, self.centre.size), dtype=bool))
        return value.reshape(*x.shape, -1), error.reshape(*x.shape, -1)

    def curve(self, x: Floats) -> Floats:
        """The first setting's log likelihood, for drawing."""
        with np.errstate(all="ignore"):
            return self.everywhere(x)[0][:, 0]


@dataclass(frozen=True)
class LikelihoodTable:
    """A log likelihood's polynomial `pieces`, and `cuts` that run from end to end, densest near its peak."""

    cuts: Floats
    pieces: Pieces
    tracked: Tracked


def over_null(log_values: Functions) -> Functions:
    """The function log L(x) / L(0), from log likelihoods that may leave out any constant."""

    def log_ratio(x: Floats, wanted: Mask) -> tuple[Floats, Floats]:
        value, error = log_values(
            np.concatenate([x, [[0]]]), np.concatenate([wanted, wanted.any(axis=0, keepdims=True)])
        )
        return value[:-1] - value[-1], error[:-1] + error[-1]

    return log_ratio


def geometric_offsets(reach: float, first: float, ratio: float) -> list[float]:
    """0 and ± first × ratio^j, out to `reach`."""
    cuts = [first * ratio**j for j in range(math.ceil(math.log(max(reach / first, 1), ratio)))]
    return [0, *cuts, *(-offset for offset in cuts)]


def tabulate(likelihood: Likelihood, lowest: float, highest: float, envelope: Envelope) -> LikelihoodTable:
    """A table for priors whose peaks lie from `lowest` to `highest`."""
    centres, widths = likelihood.centre.tolist(), likelihood.width.tolist()
    low, high = _find_ends(likelihood, (min(centres), max(centres)), max(widths), (lowest, highest), envelope)
    centre, width = (min(centres) + max(centres)) / 2, min(widths)
    centre = centre if abs(centre) > 1e-3 * width else 0.0  # A piece between it and 0 could be too thin to scale.
    steps = geometric_offsets(max(centre - low, high - centre), FIRST_OFFSET * width, OFFSET_RATIO)

    def cuts(nearest: float) -> Floats:
        inside = (centre + step for step in steps if abs(step) >= nearest and low < centre + step < high)
        return np.array(sorted({low, 0, high, *inside, *(x for x in likelihood.breaks if low < x < high)}))

    pieces = fit_pieces(likelihood.log_ratio, cuts(likelihood.smooth), len(centres))
    return LikelihoodTable(cuts(0), pieces, likelihood.tracked)


def _find_ends(
    likelihood: Likelihood, centres: Interval, width: float, peaks: Interval, envelope: Envelope
) -> list[float]:
    """Steps outwards, beyond every peak of the likelihood and the priors, until what lies further cannot count."""
    inner = 0, *peaks, *centres, *likelihood.extremes
    origins = np.array([min(inner), max(inner)])
    # A normal curve would fall far enough in one unit. One with several peaks falls on the scale of their spread.
    gaps = np.abs(origins - centres)
    units = np.maximum(np.hypot(gaps, 9 * width) - gaps, gaps / 8) + 3 * np.ptp(likelihood.extremes)
    ends, tops, probes = [math.nan, math.nan], np.array(-np.inf), _PROBES
    while math.isnan(sum(ends)):
        steps = units * probes
        x = origins + _SIDES * steps
        value, error = likelihood.everywhere(x)
        log_integrand = value + envelope(steps, origins[1] - origins[0])[..., None]
        tops = np.maximum(np.maximum.accumulate(log_integrand), tops)
        more = (log_integrand - tops)[1:] + np.log(probes[1:, None]) > -DROP
        more |= value[1:] - value[:-1] > 2 * error[1:]
        for side, wanted in enumerate(more.any(axis=2).T.tolist()):
            if math.isnan(ends[side]) and not all(wanted):
                ends[side] = float(x[1 + wanted.index(False), side])
        tops, probes = tops[-1], probes[-1] * _PROBES**2 * 4
    return ends
