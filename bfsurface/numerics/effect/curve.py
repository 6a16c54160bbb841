"""A log likelihood that is costly or sampled, kept as its values at the nodes of a few panels.

Each panel holds one polynomial, so a rough or noisy stretch spoils no other. Sampling errors at different nodes go
together, and may cancel in a Bayes factor. They are kept as a few curves, each of which is added to the truth in a
standard normal amount.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.polynomial import chebyshev, polynomial

from bfsurface.arrays import Floats, Integers
from bfsurface.numerics.effect.likelihood_table import Likelihood
from bfsurface.numerics.special import EPSILON

DEGREE, FACTORS = 10, 3
MOST_PANELS = 64
TOLERABLE = 4e-3  # A misfit that is worth more panels, however long the link.
NARROWEST = 1e-7  # Of a panel, for its distance from 0.
DEPTH = 12.0  # Nats below the peak, past which a stretch matters only to a prior that the data contradict.
FALL = 40.0  # The curve is followed until it is this far below its value at 0...
GROWTH, FARTHEST = 4, 4**7  # ...in panels that grow by this factor, or else to this many times its reach.
_POSITIONS = np.sin(np.pi * np.linspace(-0.5, 0.5, DEGREE + 1))
TO_CHEBYSHEV = np.linalg.inv(chebyshev.chebvander(_POSITIONS, DEGREE))
_VANISHING = polynomial.polyfromroots(_POSITIONS) * 2 ** (DEGREE - 1)  # 0 at every node, and at most 1 between them.


def nodes_between(breaks: Sequence[float] | Floats) -> Floats:
    """The Chebyshev points of each panel, in rising order. Neighbours share the break between them."""
    ends = np.asarray(breaks, dtype=float)
    return np.append(ends[:-1, None] + np.diff(ends)[:, None] * (1 + _POSITIONS[:-1]) / 2, ends[-1])


def by_panel(values: Floats, degree: int = DEGREE) -> Floats:
    """Values along the last axis, as panels × nodes."""
    return np.lib.stride_tricks.sliding_window_view(values, degree + 1, axis=-1)[..., ::degree, :]


def panel_misfits(values: Floats) -> Floats:
    """For values at the nodes along the last axis, how far each panel's polynomial may be out."""
    return _misfit(by_panel(values))


def _misfit(values: Floats) -> Floats:
    """How far each panel's polynomial may be out: its last two coefficients, taken on by their rate of decay."""
    sizes = np.abs((values - values[..., :1]) @ TO_CHEBYSHEV.T)
    last, before = sizes[..., -2:].sum(axis=-1), sizes[..., -4:-2].sum(axis=-1)
    return last * np.sqrt(last / np.maximum(np.maximum(before, last), 1e-300))


def lay_breaks(
    guide: Callable[[Floats], Floats],
    unit: float,
    reach: float,
    tolerance: float,
    most: int = 12,
) -> Floats:
    """Breaks, 0 among them, between which polynomials follow the log likelihood `guide` or a close approximation.

    They start at ±`unit`, about the distance over which it is smooth, and cover at least ±`reach`. Panels are halved
    until those at 0 and around the peak are within `tolerance`, or there are `most` and the misfit is tolerable.
    `guide` gets the nodes of one panel at a time, in order away from 0.
    """
    panels: dict[tuple[float, float], Floats] = {}

    def add(inner: float, outer: float) -> Floats:
        low, high = sorted((inner, outer))
        outwards = 1 if outer > 0 else -1
        values = guide(nodes_between([low, high])[::outwards])
        panels[low, high] = values[::outwards]
        return values

    for sign in (-1, 1):
        end, values = unit, add(0, sign * unit)
        floor = values[0] - FALL
        while end < reach or (values[-1] > floor and end < FARTHEST * reach and len(panels) < MOST_PANELS // 2):
            growth = GROWTH if np.ptp(values) > tolerance else GROWTH**5
            end, values = end * growth, add(sign * end, sign * end * growth)
            floor = max(floor, values.max() - 10 * FALL)
    for _ in range(MOST_PANELS - len(panels)):
        spans, table = list(panels), np.array(list(panels.values()))
        depth = np.maximum(table.max() - table.max(axis=1) - DEPTH, 0) * np.all(spans, axis=1)
        allowed = np.where(depth > 0, 2e-3 + 1e-5 * depth, 0) + tolerance
        excess = _misfit(table) / (allowed if len(panels) < most else np.maximum(10 * allowed, TOLERABLE))
        excess[np.ptp(spans, axis=1) < NARROWEST * np.abs(spans).max(axis=1)] = 0
        if excess.max() <= 1:
            break
        inner, outer = sorted(worst := spans[excess.argmax()], key=abs)
        del panels[worst]
        for half in pairwise((inner, (inner + outer) / 2, outer)):
            add(*half)
    return np.unique(list(panels))


@dataclass(frozen=True, eq=False)
class Curve:
    """`log_ratio` is log L(x) / L(0) at `nodes_between(breaks)`.

    `sources` has a row for each independent source of sampling error, with its size at every second node. A curve
    that was not sampled has none. Curves that share their breaks may be stacked, along the axis before that of the
    nodes; `at`, `errors` and `likelihoods` then serve them all, and `setting` picks one for each point.
    """

    breaks: Floats
    log_ratio: Floats
    sources: Floats

    @classmethod
    def of(cls, breaks: Floats, log_likelihood: Floats, replicates: Floats | None = None) -> "Curve":
        """From values at the nodes and, if they were sampled, the independent rows of values whose mean they are.

        Digits that the error makes meaningless are dropped, so that a short link gives exactly its author's numbers.
        """
        null = np.flatnonzero(breaks == 0)[0] * DEGREE
        log_ratio = log_likelihood - log_likelihood[null]
        misfit = panel_misfits(log_ratio)
        error = np.append(np.minimum(misfit, np.append(np.inf, misfit[:-1]))[:, None].repeat(DEGREE, 1), misfit[-1])
        sources = np.empty((0, error.size // 2 + 1))
        if replicates is not None:
            strays = replicates - replicates[:, null, None]
            strays = (strays - strays.mean(axis=0)) / np.sqrt(len(strays) * (len(strays) - 1))
            error = np.maximum(error, np.linalg.norm(strays, axis=0))
            sources = principal_sources(strays[:, ::2], log_ratio[::2])
        decimals = np.ceil(-np.log10(np.maximum(error / 30, 1e-9))).astype(int).clip(0)
        kept = [round(value, places) + 0.0 for value, places in zip(log_ratio.tolist(), decimals.tolist(), strict=True)]
        return cls(breaks, np.array(kept), sources)

    def scaled(self, factor: float) -> "Curve":
        """The curve of this multiple of the effect."""
        order = slice(None, None, 1 if factor > 0 else -1)
        return Curve(self.breaks[order] * factor + 0.0, self.log_ratio[..., order], self.sources[..., order])

    @cached_property
    def nodes(self) -> Floats:
        """The effects at which the curve is known."""
        return nodes_between(self.breaks)

    def at(self, x: Floats, setting: Integers | int = 0) -> Floats:
        """The log ratio. Past its ends the curve goes straight on, or level if it was still rising."""
        panel, position = self._locate(x, setting)
        low, high = self.breaks[[0, -1]]
        first, last = (np.diff(np.atleast_2d(self.log_ratio)) / np.diff(self.nodes)).T[[0, -1]][:, setting]
        beyond = np.maximum(first, 0) * np.minimum(x - low, 0) + np.minimum(last, 0) * np.maximum(x - high, 0)
        return chebyshev.chebval(position, self._coefficients[:, panel], tensor=False) + beyond

    def errors(self, x: Floats, setting: Integers | int = 0) -> Floats:
        """Along a new first axis: 1 past the ends, the error of interpolation, and each source of sampling error."""
        panel, position = self._locate(x, setting)
        beyond = (x < self.breaks[0]) | (x > self.breaks[-1])
        between = self._misfits[panel] * np.abs(polynomial.polyval(position, _VANISHING))
        return np.concatenate([[beyond, between], polynomial.polyval(position, self._source_powers[..., panel], False)])

    def span(self, drop: float) -> tuple[float, float]:
        """From the first to the last effect at which the curve is within `drop` of its peak."""
        x, values = self._fine
        near = np.flatnonzero(values >= values.max() - drop)
        return float(x[max(near[0] - 1, 0)]), float(x[min(near[-1] + 1, x.size - 1)])

    @cached_property
    def peak(self) -> float:
        """The most likely effect or, where the curve levels off, the nearest to 0 that is about as likely as any."""
        x, values = self._fine
        near = x[values >= values.max() - 1e-6]
        return float(near[np.abs(near).argmin()])

    @cached_property
    def width(self) -> float:
        """How far from its peak the curve has fallen by ½, on the steeper side."""
        return min(abs(end - self.peak) for end in self.span(0.5) if end != self.peak)

    @cached_property
    def likelihood(self) -> Likelihood:
        """The curve in the form that priors are integrated over, with its `errors` tracked."""
        return self.likelihoods(np.array([self.peak]), np.array([self.width]))

    def likelihoods(self, peaks: Floats, widths: Floats) -> Likelihood:
        """The `likelihood` of stacked curves, given roughly each one's peak and width."""
        settings = np.arange(peaks.size)

        def log_ratio(x: Floats, _: object) -> tuple[Floats, Floats]:
            value, sizes = self.at(x, settings), self._sizes[self._locate(x, settings)[0]]
            return value, 1e-9 + 64 * EPSILON * sizes + 4 * EPSILON * np.abs(value)

        return Likelihood(log_ratio, peaks, widths, np.inf, breaks=tuple(self.breaks.tolist()), tracked=self.errors)

    def _locate(self, x: Floats, setting: Integers | int) -> tuple[Integers, Floats]:
        """The panel, numbered through all the stacked curves, and the position in it."""
        panel, widths = self.breaks[1:-1].searchsorted(x), np.diff(self.breaks)
        return panel + setting * widths.size, (2 * (x - self.breaks[panel]) / widths[panel] - 1).clip(-1, 1)

    @cached_property
    def _coefficients(self) -> Floats:
        return TO_CHEBYSHEV @ by_panel(self.log_ratio).reshape(-1, DEGREE + 1).T

    @cached_property
    def _sizes(self) -> Floats:
        return np.abs(by_panel(self.log_ratio)).max(axis=-1).ravel()

    @cached_property
    def _misfits(self) -> Floats:
        return panel_misfits(self.log_ratio).ravel()

    @cached_property
    def _source_powers(self) -> Floats:
        """The sampling errors' polynomials, as powers × sources × panels."""
        to_powers = np.linalg.inv(polynomial.polyvander(_POSITIONS[::2], DEGREE // 2))
        values = by_panel(self.sources, DEGREE // 2).reshape(len(self.sources), self._misfits.size, len(to_powers))
        return np.moveaxis(values @ to_powers.T, -1, 0)

    @cached_property
    def _fine(self) -> tuple[Floats, Floats]:
        """Points all along the curve that close in on its peak, however narrow, and its values there."""
        x = self.nodes
        for _ in range(4):
            best = int(self.at(x).argmax())
            x = np.union1d(x, np.linspace(x[max(best - 1, 0)], x[min(best + 1, x.size - 1)], 65))
        steps = np.outer([-1, 1], np.geomspace(1e-9, 1, 300) * np.ptp(self.breaks))
        x = np.union1d(x, (x[self.at(x).argmax()] + steps).clip(*self.breaks[[0, -1]]))
        return x, self.at(x)


def principal_sources(strays: Floats, log_ratio: Floats) -> Floats:
    """The principal components of errors at the nodes that matter most, scaled to account for all of each node's."""
    se = np.linalg.norm(strays, axis=0)
    directions = strays / np.maximum(se, 1e-300)
    weights = 1 / (1 + (log_ratio.max() - log_ratio) / 3)
    leading = np.linalg.svd(directions * weights, full_matrices=False)[0][:, :FACTORS].T @ directions
    return se * leading / np.maximum(np.linalg.norm(leading, axis=0), 1e-300)
