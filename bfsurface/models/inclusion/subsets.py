"""1 − R² of every subset of the candidate terms, by successive sweeps of their covariance matrix."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bfsurface.arrays import Floats, Integers

DEPENDENT = 1e-9  # A column with less than this share of its variance left adds nothing to a subset.
BLOCK_TERMS = 15  # A block runs through the subsets of this many terms, which keeps it in the processor's cache.


@dataclass(frozen=True)
class Subsets:
    """Some subsets: the `bits` of the terms in each, its 1 − R², and its number of independent columns."""

    bits: Integers
    unexplained: Floats
    rank: Integers

    def __getitem__(self, which: np.ndarray) -> "Subsets":
        return Subsets(self.bits[which], self.unexplained[which], self.rank[which])

    def __add__(self, other: "Subsets") -> "Subsets":
        return Subsets(*map(np.append, vars(self).values(), vars(other).values()))


@dataclass(frozen=True)
class Candidates:
    """The candidate terms, after the covariates are taken out of them and of the outcome.

    `covariance` has the terms' columns, `widths` of each and of variance 1, and then the outcome, whose variance is
    1 − R² of the covariates. `parts` has for each term the bits of the terms that a subset must hold with it.
    """

    covariance: Floats
    widths: tuple[int, ...]
    parts: tuple[int, ...]

    @property
    def count(self) -> int:
        """The number of terms, K."""
        return len(self.widths)

    @cached_property
    def order(self) -> Integers:
        """The terms as they are swept. The widest go first, while there are few subsets."""
        return np.argsort(np.negative(self.widths), kind="stable")

    @property
    def outer(self) -> int:
        """How many terms, the first in `order`, are the same throughout a block."""
        return max(self.count - BLOCK_TERMS, 0)

    def blocks(self) -> Iterator[tuple[Integers, Subsets]]:
        """Every subset that holds no interaction without its parts, in at most 2^`outer` blocks.

        With each block come its subsets' bits for the other terms, numbered as in `order`.
        """
        owners = np.repeat(np.argsort(self.order), self.widths)
        columns = np.append(np.argsort(owners, kind="stable"), len(owners))
        covariance, widths = self.covariance[np.ix_(columns, columns)], np.take(self.widths, self.order)
        starts, ranks = _branch(covariance[:, :, None], np.zeros(1, np.intp), widths[: self.outer])
        inner_bits = _all_bits(self.order[self.outer :])
        for start, bits in enumerate(_all_bits(self.order[: self.outer])):
            left, rank = _branch(starts[:, :, [start]], ranks[[start]], widths[self.outer :])
            block, valid = Subsets(inner_bits | bits, left[0, 0], rank), np.ones(len(rank), bool)
            for term in np.flatnonzero(self.parts):
                valid &= (block.bits >> term & 1 == 0) | (block.bits & self.parts[term] == self.parts[term])
            if valid.any():
                yield np.flatnonzero(valid), block if valid.all() else block[valid]


def _all_bits(terms: Integers) -> Integers:
    """The bits of every subset of these terms, the first changing fastest."""
    return (np.arange(2 ** len(terms))[:, None] >> np.arange(len(terms)) & 1) @ (1 << terms)


def sweep_work(widths: Sequence[int]) -> float:
    """The number of matrix entries that one pass over all subsets updates."""
    terms = np.repeat(np.arange(len(widths)), sorted(widths, reverse=True))
    return float((2.0**terms * np.arange(len(terms), 0, -1) ** 2).sum())


def _branch(left: Floats, rank: Integers, widths: Integers) -> tuple[Floats, Integers]:
    """Each subset so far, along the last axis, without and with each of the next terms in turn.

    `left` is the covariance of the later columns given a subset. Each term adds the highest bit of a subset's index.
    """
    for width in widths:
        swept, more = left, rank
        for _ in range(width):
            pivot, row = swept[0, 0], swept[0, 1:]
            adds = pivot > DEPENDENT
            slopes = row / np.where(adds, pivot, np.inf)
            swept, more = swept[1:, 1:] - slopes[:, None] * row, more + adds
        left, rank = np.concatenate([left[width:, width:], swept], axis=-1), np.concatenate([rank, more])
    return left, rank
