"""Sums and interpolation over lattices of nodes, for functions that are known by their logs."""

import math
from collections.abc import Callable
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
    """A smooth function of two scales, with its `values` and their `errors` known at the nodes."""

    rows: ScaleGrid
    columns: ScaleGrid
    values: Floats
    errors: Floats

    @cached_property
    def _bounds(self) -> Floats:
        """The error within each square of four nodes. Interpolating adds about 0.001 of the eighth difference."""
        stencils = (self.rows.stencil, self.columns.stencil)
        errors = self.errors
        for axis, stencil in enumerate(stencils):
            if stencil > 1:
                padding = [(0, 0), (0, 0)]
                padding[axis] = (stencil // 2, stencil // 2)
                errors = errors + 0.003 * np.pad(np.abs(np.diff(self.values, stencil, axis)), padding, "edge")
        middle = tuple(slice((stencil - 1) // 2, stencil // 2 + 1) for stencil in stencils)
        return sliding_window_view(errors, stencils)[:, :, middle[0], middle[1]].max(axis=(2, 3))

    def at(self, row: Floats, column: Floats) -> tuple[Floats, Floats]:
        """The value and its error at scales that broadcast."""
        (i, down), (j, across) = self.rows.weights(row), self.columns.weights(column)
        runs = sliding_window_view(self.values, self.columns.stencil, axis=1)
        across = np.moveaxis(across, 0, -1).copy()
        parts = (down[k] * np.einsum("...k,...k", runs[i + k, j], across) for k in range(self.rows.stencil))
        return np.asarray(sum(parts)), self._bounds[i, j]
