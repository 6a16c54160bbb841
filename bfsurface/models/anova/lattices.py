"""Sums and interpolation over lattices of nodes, for functions that are known by their logs."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bfsurface.arrays import Floats, Integers
from bfsurface.numerics.lagrange import lagrange_weights

LOG_RANGE = (
    345.0  # Two factors between exp(∓REACH) have a product that neither overflows nor turns subnormal (and slow).
)
STENCIL = 8
SPACING = 0.25
USUAL = (0.05, 5.0)  # Scales outside these are seldom asked for.


@dataclass(frozen=True)
class ScaledMatrix:
    """A matrix of positive numbers, each column scaled to stay in range: `scaled` × exp(`offset`)."""

    scaled: Floats
    offset: Floats

    @classmethod
    def of_logs(cls, logs: Floats) -> "ScaledMatrix":
        """The matrix whose entries have these logs."""
        offset = logs.max(axis=0) - LOG_RANGE
        scaled = logs - offset
        return cls(np.exp(np.maximum(scaled, -LOG_RANGE, out=scaled), out=scaled), offset)

    def times(self, factors: Floats) -> "ScaledMatrix":
        """Every column times each column of `factors`, which change slowest and are at most 1."""
        scaled = factors[:, :, None] * self.scaled[:, None]
        return ScaledMatrix(scaled.reshape(len(scaled), -1), np.tile(self.offset, factors.shape[1]))

    def log_inner(self, other: "ScaledMatrix") -> Floats:
        """The log inner product of each column with each of the other's. NaN where the scaling has lost it."""
        logs = np.log(self.scaled.T @ other.scaled)
        logs[logs < 30] = np.nan
        logs += self.offset[:, None]
        logs += other.offset
        return logs


def log_sum(logs: Floats) -> Floats:
    """log Σ exp over the first axis."""
    top = logs.max(axis=0)
    return top + np.log(np.exp(np.maximum(logs - top, -2 * LOG_RANGE)).sum(axis=0))


def bracket_peaks(
    log_value: Callable[[Floats], Floats], low: Floats, high: Floats, depth: float
) -> tuple[Floats, Floats, Floats]:
    """For each of many functions, the part of (low, high) where it is within `depth` of its top, and that top.

    The functions must have no valley deeper than `depth`. Nodes reach `log_value` along a new first axis.
    """
    shares = np.linspace(0, 1, 17).reshape(-1, *[1] * low.ndim)
    last = len(shares) - 1
    while True:
        width = high - low
        values = log_value(low + width * shares)
        top = values.max(axis=0)
        kept = ~(values < top - depth)
        start, end = np.maximum(kept.argmax(axis=0) - 1, 0), np.minimum(last + 1 - kept[::-1].argmax(axis=0), last)
        low, high = low + width * start / last, low + width * end / last
        if (end - start > 0.6 * last).all():
            return low, high, top


@dataclass(frozen=True)
class ScaleGrid:
    """Values of log r at a fixed spacing, enough to interpolate from `low` to `high`. One serves if these are equal."""

    low: float
    high: float

    @property
    def stencil(self) -> int:
        """The number of nodes that one interpolated value uses."""
        return STENCIL if self.low < self.high else 1

    @cached_property
    def logs(self) -> Floats:
        """The nodes, which run half a stencil beyond each end."""
        count = int(math.log(self.high / self.low) / SPACING) + self.stencil
        return math.log(self.low) + SPACING * (np.arange(count) - (self.stencil - 1) // 2)

    @cached_property
    def usual(self) -> "ScaleGrid":
        """The part of the grid that serves the usual scales, and one more node each way to judge the error by."""
        skipped = max(0, math.floor(math.log(USUAL[0] / self.low) / SPACING) - 1)
        return ScaleGrid(self.low * math.exp(SPACING * skipped), min(self.high, USUAL[1] * math.exp(SPACING)))

    def weights(self, r: Floats) -> tuple[Integers, Floats]:
        """The first node of the stencil around r, and the Lagrange weights of its nodes along a new first axis."""
        position = np.log(r / self.low) / SPACING
        first = np.clip(position.astype(np.intp), 0, self.logs.size - self.stencil)
        offsets = np.arange(self.stencil, dtype=float) - (self.stencil - 1) // 2
        return first, lagrange_weights(offsets.reshape(-1, *[1] * first.ndim), position - first)


@dataclass(frozen=True)
class ScaleInterpolator:
    """A smooth function of several scales, with its `values` and their `errors` known at the nodes of `grids`."""

    grids: Sequence[ScaleGrid]
    values: Floats
    errors: Floats

    @cached_property
    def _bounds(self) -> Floats:
        """The error within each box of neighbouring nodes. Interpolating adds about 0.001 of the eighth difference."""
        axes, errors = [axis for axis, grid in enumerate(self.grids) if grid.stencil > 1], self.errors
        for axis in axes:
            padding = [(STENCIL // 2, STENCIL // 2) if own == axis else (0, 0) for own in range(errors.ndim)]
            errors = errors + 0.003 * np.pad(np.abs(np.diff(self.values, STENCIL, axis)), padding, "edge")
        for axis in axes:
            runs = sliding_window_view(errors, STENCIL, axis)
            errors = np.maximum(runs[..., STENCIL // 2 - 1], runs[..., STENCIL // 2])
        return errors

    def at(self, *scales: Floats) -> tuple[Floats, Floats]:
        """The value and its error at scales that broadcast."""
        firsts, weights = zip(*(grid.weights(r) for grid, r in zip(self.grids, scales, strict=True)), strict=True)
        runs = sliding_window_view(self.values, self.grids[-1].stencil, axis=-1)
        across, total = np.moveaxis(weights[-1], 0, -1).copy(), np.zeros(())
        for steps in itertools.product(*(range(grid.stencil) for grid in self.grids[:-1])):
            run = runs[(*map(np.add, firsts, steps), firsts[-1])]
            weight = math.prod(own[step] for own, step in zip(weights, steps, strict=False))
            total = total + weight * np.einsum("...k,...k", run, across)
        return np.asarray(total), self._bounds[firsts]
