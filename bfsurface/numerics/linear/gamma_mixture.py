"""The mean of h(u) under u ~ Gamma(shape, 1), for any h that is a mixture of decaying exponentials.

In t = log u the integrand is then a mixture of shifted copies of one log-gamma density. By Poisson summation the
relative error of the trapezoid rule on any lattice of spacing `step` is therefore at most
2 Σ_k |Γ(shape + 2πik/step)| / Γ(shape), however many modes there are. What remains is to find the few stretches of
the lattice that matter: `_find_peaks` locates every stationary point, and `_sum_lattice` spreads out from them until
the terms are negligible. The cost depends neither on how narrow the peaks are nor on how far apart they lie.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from bfsurface.arrays import Floats, Integers
from bfsurface.numerics.special import EPSILON, LOG_2PI, stirling_error

TOLERANCE = 5e-8  # The lattice contributes at most 3e-9 of this, and the terms left out the rest.
NEGLIGIBLE = 1e-8
KINDS = 20  # of lattice, for each factor of e in the shape
SHORT = 8  # The nodes in each of a cell's blocks but the first.
MAX_BLOCKS = 5000
CELLS = 8192  # Numbers handled at a time, so that they stay in the processor's cache.

Terms = Callable[[Floats, Floats, Floats], Floats]


@dataclass(frozen=True)
class LaplaceTransform:
    """h(u) = E[exp(−u C)] for some random C ≥ 0. Fields are arrays whose last axis runs over cells."""

    def log_value(self, u: Floats) -> Floats:
        """log h(u)."""
        raise NotImplementedError

    def rate(self, u: Floats | float) -> Floats:
        """−h'(u) / h(u), which never rises with u."""
        raise NotImplementedError

    def around(self, u: Floats) -> Terms:
        """The function (factor, growth, rise) ↦ exp(rise − u growth) h(u factor) / h(u).

        `growth` is factor − 1. Both are given, since either may be too small to recover from the other.
        """
        raise NotImplementedError

    def lowest_peak(self, shape: Floats) -> Floats:
        """A lower bound on every u with u (1 + rate(u)) = shape."""
        return shape / (1 + self.rate(0.0))

    def __getitem__(self, cells: Integers | slice) -> Self:
        return type(self)(*(_pick(array, cells) for array in vars(self).values()))


def _pick(array: np.ndarray, cells: Integers | slice) -> np.ndarray:
    """Some cells of an array. One that holds a single cell serves them all."""
    if array.shape[-1] == 1:
        return array
    return array[..., cells] if isinstance(cells, slice) else array.take(cells, axis=-1)


def flatten(*arrays: ArrayLike) -> tuple[tuple[int, ...], list[Floats]]:
    """The arrays' common shape, and each as one row of cells. Scalars stay a single cell."""
    floats = [np.asarray(array, dtype=float) for array in arrays]
    shape = np.broadcast(*floats).shape
    return shape, [(array if array.size == 1 else np.full(shape, array)).ravel() for array in floats]


def log_mean(shape: Floats, transform: LaplaceTransform) -> tuple[Floats, Floats]:
    """log E[h(u)] for each cell, and a bound on its error. The shape is at least 1."""
    count = max(shape.size, *(array.shape[-1] for array in vars(transform).values()))
    value, error = np.empty(count), np.empty(count)
    size = CELLS * (6 if shape.size == 1 else 1)  # Cells with one shape share their nodes, which leaves room for more.
    for start in range(0, count, size):
        cells = slice(start, start + size)
        value[cells], error[cells] = _integrate(_pick(shape, cells), transform[cells], len(value[cells]))
    return value, error


def trapezoid_step(shape: Floats) -> Floats:
    """The spacing at which the Poisson bound is just under 3e-9 (a fit, checked in the tests)."""
    return 0.98 / np.sqrt(shape + 4.6 + 0.45 * np.log1p(np.minimum(shape, 100)))


@dataclass(frozen=True)
class _Lattice:
    """Cells of nearly the same `shape` are of one `kind`, and share the nodes that suit its largest shape."""

    shape: Floats
    kind: Integers
    largest: Floats
    steps: Floats

    @classmethod
    def of(cls, shape: Floats) -> Self:
        level = np.ceil(KINDS * np.log(shape)).astype(np.intp)
        largest = np.exp(np.arange(level.min(), level.max() + 1) / KINDS)
        return cls(shape, level - level.min(), largest, trapezoid_step(largest))

    def __getitem__(self, cells: Integers) -> "_Lattice":
        return _Lattice(_pick(self.shape, cells), _pick(self.kind, cells), self.largest, self.steps)

    @property
    def step(self) -> Floats:
        return _pick(self.steps, self.kind)

    def first_block(self) -> tuple[Floats, int]:
        """Where a block that holds an ordinary peak starts for each kind, in steps from that peak, and its length."""
        root = np.sqrt(self.largest)
        below, above = 6.1 / root + 12 / (self.largest - 0.5), 1 / (root / 6.1 + 0.17)
        nodes = int(_pick((below + above) / self.steps, self.kind).mean()) + 3
        return (1 - nodes) * below / (below + above), nodes

    def sum_block(
        self, transform: LaplaceTransform, u: Floats, first: Floats | int, nodes: int
    ) -> tuple[Floats, Floats, Floats]:
        """The sum over some nodes from `first` steps beyond u, relative to the term at u, and the rest each way."""
        shifts = (np.arange(nodes)[:, None] + first) * self.steps
        tables, relative = np.array([np.exp(shifts), np.expm1(shifts), shifts]), transform.around(u)
        sums, rows = np.zeros(u.size), max(1, CELLS // u.size)
        kept: list[Floats] = []
        for row in range(0, nodes, rows):
            factors, growths, shifts = _pick(tables[:, row : row + rows], self.kind)
            terms = relative(factors, growths, self.shape * shifts)
            sums += terms.sum(axis=0) if rows > 1 else terms[0]
            kept += [*terms[: max(0, 2 - row)], *terms[max(0, nodes - 2 - row) :]]
        return sums, _beyond(kept[0], kept[1]), _beyond(kept[3], kept[2])


def _integrate(shape: Floats, transform: LaplaceTransform, count: int) -> tuple[Floats, Floats]:
    lattice = _Lattice.of(shape)
    step = lattice.step
    cell, peak = _find_peaks(shape, step, transform, count)
    s = _pick(shape, cell)
    ratio = peak / s
    log_term = s * (np.log(ratio) - (ratio - 1)) + transform[cell].log_value(peak)
    top = np.full(count, -np.inf)
    np.fmax.at(top, cell, log_term)
    anchor = np.full(count, np.nan)
    highest = np.flatnonzero(log_term == top[cell])
    anchor[cell[highest]] = peak[highest]
    others = np.flatnonzero((log_term < top[cell]) & (log_term > top[cell] - 30))
    offsets = np.log(peak[others] / anchor[cell[others]])
    total = _sum_lattice(lattice, transform, anchor, cell[others], offsets)
    constant = np.log(step) + (np.log(shape) - LOG_2PI) / 2 - stirling_error(shape)
    return top + np.log(total) + constant, TOLERANCE + 8 * EPSILON * (np.abs(top) + shape - anchor)


def _find_peaks(shape: Floats, step: Floats, transform: LaplaceTransform, count: int) -> tuple[Integers, Floats]:
    """Pairs of a cell and a point, with a point within a step of each of the cell's stationary points.

    These are the fixed points of u ↦ shape / (1 + rate(u)). That map is increasing, so any interval's fixed points
    also lie in its image: intervals shrink or vanish under it, and those that stay wide are halved.
    """
    cell = np.arange(count)
    low, high = np.full(count, transform.lowest_peak(shape)), np.full(count, shape)
    narrow = np.exp(2 * step)
    cells, peaks = [], []
    while cell.size:
        s, part = _pick(shape, cell), transform[cell]
        for _ in range(2):
            low = np.maximum(low, s / (1 + part.rate(low)))
            high = np.minimum(high, s / (1 + part.rate(high)))
        width = high / low
        done = np.flatnonzero((width > 1 - 1e-12) & (width <= _pick(narrow, cell)))
        wide = np.flatnonzero((width > _pick(narrow, cell)) & (width < np.inf))
        middle = low * np.sqrt(width)
        cells.append(cell[done])
        peaks.append(middle[done])
        cell = np.concatenate([cell[wide]] * 2)
        low, high = np.concatenate([low[wide], middle[wide]]), np.concatenate([middle[wide], high[wide]])
    return np.concatenate(cells), np.concatenate(peaks)


def _sum_lattice(
    lattice: _Lattice, transform: LaplaceTransform, anchor: Floats, cell: Integers, offsets: Floats
) -> Floats:
    """The integrand's sum over the lattice through each anchor, relative to its value there.

    A block of nodes is summed around the anchor, a short one at each of the other peaks, which lie `offsets` away in
    log u, and then a short one beside every block beyond which more may count.
    """
    count, (first, nodes) = anchor.size, lattice.first_block()
    total, left, right = lattice.sum_block(transform, anchor, first, nodes)
    # A block of a cell is known by the one number block × count + cell.
    place = offsets / lattice[cell].step - _pick(first, _pick(lattice.kind, cell)) + 0.5
    beside = np.floor(np.minimum(place, 0) / SHORT) + np.ceil(np.maximum(place - nodes, 0) / SHORT)
    limit = NEGLIGIBLE * total
    wanted = [beside.astype(np.intp) * count + cell, np.flatnonzero(left > limit) - count]
    wanted.append(np.flatnonzero(right > limit) + count)
    summed = np.empty(0, dtype=np.intp)
    for _ in range(MAX_BLOCKS):
        keys = np.sort(np.concatenate(wanted))
        keys = keys[(keys < 0) | (keys >= count)]
        if keys.size:
            keys = keys[(np.diff(keys, prepend=keys[0] - 1) > 0) & ~np.isin(keys, summed)]
        if not keys.size:
            return total
        summed = np.concatenate([summed, keys])
        block, cell = np.divmod(keys, count)
        own, part = lattice[cell], transform[cell]
        # Measured from its own first node, every block has the same nodes.
        shift = (_pick(first, own.kind) + SHORT * block + (nodes - SHORT) * (block > 0)) * own.step
        factor = np.exp(shift)
        log_term = part.around(anchor[cell])(factor[None], np.expm1(shift)[None], own.shape * shift[None])[0]
        sums, left, right = (log_term * found for found in own.sum_block(part, anchor[cell] * factor, 0, SHORT))
        total += np.bincount(cell, sums, count)
        limit = NEGLIGIBLE * total[cell]
        wanted = [keys[left > limit] - count, keys[right > limit] + count]
    total[cell] = np.nan
    return total


def _beyond(last: Floats, previous: Floats) -> Floats:
    """What the terms from the last on add up to, if they go on falling as they did."""
    return last / np.maximum(1 - last / (previous + 1e-300), 1e-4)
