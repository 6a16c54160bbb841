"""All subsets, reduced to weights on a grid in log(1 − R²) for each class of subset.

The subsets of a class have the same size and rank, and all hold the tested term or all lack it. At any g, a subset's
Bayes factor falls like exp(−λx) with its distance x = (n − 1)/2 × log((1 − R²) / (1 − R²_best)) from the best of its
class, for some λ between 0 and 1. So panels may widen in proportion to x. On each, one polynomial matches every such
curve, and the subsets' Chebyshev moments give its sum over them.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import chebyshev

from bfsurface import progress
from bfsurface.arrays import Floats, Integers
from bfsurface.models.inclusion.subsets import Candidates, Subsets

# Panel i runs from x = REACH (GROWTH^i − 1). Up to x = 15, past which no 10⁷ subsets outweigh the best, the polynomial
# is within 2 (width/4)^NODES / NODES! < 5e-8 of exp(−x); a smaller λ only moves that point to wider panels.
NODES, REACH, GROWTH = 10, 10.0, 1.12
INTERPOLATION_ERROR = 5e-8
LEAST_RATE = 30.0  # With few rows, x is stretched as if (n − 1)/2 were this, since the curves bend on their own.
MOST_BEST = 8
CHUNK = 5  # The subsets are counted by their pattern on this many terms at a time.
_POINTS = chebyshev.chebpts1(NODES)
_TO_WEIGHTS = np.linalg.inv(chebyshev.chebvander(_POINTS, NODES - 1))


@dataclass(frozen=True)
class WeightedClass:
    """A class as `weights` at `distances` in log(1 − R²) above its least 1 − R², which is `unexplained`.

    The weights have a row for the subsets that hold each term, and a last row for all.
    """

    has_tested: int
    size: int
    rank: int
    unexplained: float
    distances: Floats
    weights: Floats


@dataclass(frozen=True)
class SubsetHistogram:
    """Two passes over the subsets: the first finds each class's best, and the second measures the rest from them."""

    candidates: Candidates
    tested: int
    n: int

    def best(self) -> Subsets:
        """The `MOST_BEST` subsets of each class, best first. The most probable under any prior are among them."""
        kept = Subsets(np.empty(0, np.intp), np.empty(0), np.empty(0, np.intp))
        bar = np.full(np.prod(self._shape), np.inf)
        for _, block in self._blocks(0, 0.3):
            kept += block[block.unexplained < bar[self._classes(block)]]
            kept = kept[np.lexsort((kept.unexplained, self._classes(kept)))]
            classes = self._classes(kept)
            place = np.arange(len(classes)) - classes.searchsorted(classes)
            bar[classes[place == MOST_BEST - 1]] = kept.unexplained[place == MOST_BEST - 1]
            kept = kept[place < MOST_BEST]
        return kept

    def classes(self, best: Subsets) -> Iterator[WeightedClass]:
        """Every class that has a subset."""
        codes, first = np.unique(self._classes(best), return_index=True)
        least, rate = best.unexplained[first], max((self.n - 1) / 2, LEAST_RATE) / REACH
        moments: dict[tuple[int, int], Floats] = {}
        number = np.zeros(codes[-1] + 1, np.intp)
        number[codes] = np.arange(len(codes))
        for inner, block in self._blocks(0.3, 1):
            own = number[self._classes(block)]
            place = np.log1p(rate * np.log(block.unexplained / least[own])) / np.log(GROWTH)
            panel = place.astype(np.intp)
            cells = panel * len(codes) + own
            filled = np.bincount(cells) > 0
            sums = self._moments(block.bits[0], inner, (filled.cumsum() - 1)[cells], 2 * (place - panel) - 1)
            for cell, found in zip(np.flatnonzero(filled).tolist(), sums, strict=True):
                key = (cell % len(codes), cell // len(codes))
                moments[key] = moments.get(key, 0) + found
        panels: list[list[int]] = [[] for _ in codes]
        for index, start in sorted(moments):
            panels[index].append(start)
        for index, starts in enumerate(panels):
            distances = (GROWTH ** np.add.outer(starts, (_POINTS + 1) / 2).ravel() - 1) / rate
            weights = np.hstack([moments[index, start] @ _TO_WEIGHTS for start in starts])
            has_tested, size, rank = map(int, np.unravel_index(codes[index], self._shape))
            yield WeightedClass(has_tested, size, rank, least[index], distances, weights)

    @property
    def _shape(self) -> tuple[int, int, int]:
        return 2, self.candidates.count + 1, sum(self.candidates.widths) + 1

    def _classes(self, subsets: Subsets) -> Integers:
        _, sizes, ranks = self._shape
        return ((subsets.bits >> self.tested & 1) * sizes + np.bitwise_count(subsets.bits)) * ranks + subsets.rank

    def _blocks(self, start: float, end: float) -> Iterator[tuple[Integers, Subsets]]:
        total = 2**self.candidates.outer
        for index, block in enumerate(self.candidates.blocks()):
            if index % 16 == 15:
                progress.report(start + (end - start) * index / total, "Fitting every subset")
            yield block

    def _moments(self, first_bits: int, inner: Integers, cells: Integers, places: Floats) -> Floats:
        """By cell, term and degree: a block's Chebyshev moments over its subsets with that term, and lastly all."""
        from scipy import sparse

        count, outer, order, length = (
            self.candidates.count,
            self.candidates.outer,
            self.candidates.order,
            cells.max() + 1,
        )
        values = np.ascontiguousarray(chebyshev.chebvander(places, NODES - 1))
        sums, ones, columns = np.empty((length, count + 1, NODES)), np.ones(len(inner)), np.arange(len(inner) + 1)
        for low in range(outer, count, CHUNK):
            terms = min(CHUNK, count - low)
            rows = (cells << terms) + (inner >> low - outer & 2**terms - 1)
            by_pattern = sparse.csc_array((ones, rows, columns), shape=(length << terms, len(inner))) @ values
            by_pattern = by_pattern.reshape(length, 2**terms, NODES)
            holds = np.arange(2**terms) >> np.arange(terms)[:, None] & 1
            sums[:, order[low : low + terms]] = holds.astype(float) @ by_pattern
        sums[:, count] = by_pattern.sum(axis=1)
        sums[:, order[:outer]] = sums[:, count:] * (first_bits >> order[:outer] & 1)[:, None]
        return sums
