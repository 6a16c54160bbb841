"""Piecewise cubic interpolation on a rectangular grid with gaps, and an estimate of its error.

Along each axis a polynomial runs through the four nearest nodes x_j, so a gap spoils only its neighbourhood. Its error
is f[x_0, ..., x_3, x] Π (x − x_j) (Newton's form), in which the divided difference is estimated by the largest one
among the grid's own nodes nearby. An axis of three or four nodes has a lower degree, to leave one node for that.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import product
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bfsurface.arrays import Floats, Integers
from bfsurface.numerics.lagrange import lagrange_weights

SAFETY = 2.0
# For |x − c| with c midway between nodes h apart, the error is 3h/8 and the residual only 3h/64.
AT_A_KINK = 8.0
UNKNOWN = 1e250  # The divided difference where too few nodes give none. Unlike infinity, it vanishes at a node.
AT_NODE = 1e-9  # of a step: nearer than this differs from the node by rounding alone


@dataclass(frozen=True)
class Interpolated:
    """`error` is carried over from the nodes, `residual` comes from interpolating, and `flags` are all those met."""

    value: Floats
    error: Floats
    residual: Floats
    flags: Any


@dataclass(frozen=True, eq=False)
class GridInterpolator:
    """`values` and `errors` are NaN in the gaps, where `flags` has at least one bit set."""

    nodes: Sequence[Floats]
    values: Floats
    errors: Floats
    flags: Any

    @cached_property
    def _table(self) -> Floats:
        """A column for each node: its value, its error and its divided difference along each axis."""
        known = np.nan_to_num([self.values, self.errors])
        differences = [_differences(_unit(nodes, nodes), self.values, axis) for axis, nodes in enumerate(self.nodes)]
        return np.stack([*known, *differences]).reshape(2 + len(self.nodes), -1)

    def at(self, points: Sequence[Floats]) -> Interpolated:
        """At coordinates that broadcast. Those beyond the grid are moved to its edge."""
        stencils = [_stencil(_unit(x, x), _unit(point, x)) for x, point in zip(self.nodes, points, strict=True)]
        firsts, weights, remainders = zip(*stencils, strict=True)
        corner = np.ravel_multi_index(firsts, self.values.shape)
        value, sizes = np.zeros(corner.shape), np.zeros((len(self._table) - 1, *corner.shape))
        flags = np.zeros(corner.shape, dtype=self.flags.dtype)
        for offsets in product(*(range(len(along)) for along in weights)):
            weight = reduce(np.multiply, (along[offset] for along, offset in zip(weights, offsets, strict=True)))
            cells = corner + np.ravel_multi_index(offsets, self.values.shape)
            found = self._table.take(cells, axis=1)
            value += weight * found[0]
            sizes += np.abs(weight) * found[1:]
            flags |= self.flags.take(cells) * (weight != 0)
        residual = SAFETY * sum(remainder * size for remainder, size in zip(remainders, sizes[1:], strict=True))
        return Interpolated(value, sizes[0], np.asarray(residual), flags)


def _unit(x: Floats, nodes: Floats) -> Floats:
    return np.clip((x - nodes[0]) / (nodes[-1] - nodes[0]), 0, 1)


def _width(nodes: Floats) -> int:
    return min(4, max(2, nodes.size - 1))


def _stencil(nodes: Floats, x: Floats) -> tuple[Integers, Floats, Floats]:
    """The first node used, Lagrange's weight for each, and |Π (x − x_j)|."""
    width, step = _width(nodes), np.clip(np.searchsorted(nodes, x) - 1, 0, nodes.size - 2)
    left, right = nodes[step], nodes[step + 1]
    near = AT_NODE * (right - left)
    x = np.where(x - left < near, left, np.where(right - x < near, right, x))
    first = np.clip(step - (width - 1) // 2, 0, nodes.size - width)
    used = nodes[np.add.outer(np.arange(width), first)]
    return first, lagrange_weights(used, x), np.abs(np.prod(x - used, axis=0))


def _differences(nodes: Floats, values: Floats, axis: int) -> Floats:
    """For each node, the largest divided difference of the next order that it or a neighbour takes part in."""
    order, table = _width(nodes), np.moveaxis(values, axis, -1)
    if nodes.size <= order:
        return np.full(values.shape, UNKNOWN)
    for k in range(1, order + 1):
        table = np.diff(table) / (nodes[k:] - nodes[:-k])
    padded = np.pad(np.abs(table), [(0, 0)] * (table.ndim - 1) + [(order + 1, order + 1)], constant_values=np.nan)
    largest = reduce(np.fmax, np.moveaxis(sliding_window_view(padded, order + 3, axis=-1), -1, 0))
    return np.moveaxis(np.fmin(largest, UNKNOWN), -1, axis)
