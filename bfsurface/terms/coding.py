"""Variables coded as columns of numbers, and the design matrix of any terms made of them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
from scipy.linalg import helmert

from bfsurface.arrays import Floats
from bfsurface.terms.term import Term, Variable

MAX_DESIGN_COLUMNS = 500
ALL = slice(None)


def contrasts(levels: int) -> Floats:
    """Helmert's orthonormal sum-to-zero contrasts, a row for each level. Any others give the same model."""
    return helmert(levels).T


def row_products(left: Floats, right: Floats) -> Floats:
    """An interaction's columns: each on the left times each on the right, whose index changes fastest."""
    return (left[:, :, None] * right[:, None, :]).reshape(len(left), left.shape[1] * right.shape[1])


@dataclass(frozen=True, eq=False)
class CodedVariable:
    """Numbers or, with `levels`, each row's index among those. Of two levels, the first is the baseline."""

    values: np.ndarray
    levels: tuple[str, ...] = ()

    @property
    def width(self) -> int:
        """The number of its columns."""
        return len(self.levels) - 1 if self.levels else 1

    @cached_property
    def mean(self) -> float:
        """The mean of the numbers, or the share of rows at the second of two levels."""
        return float(self.values.mean())

    @cached_property
    def sd(self) -> float:
        """The standard deviation, with n − 1, and exactly 0 for numbers that differ by rounding alone."""
        constant = np.ptp(self.values) <= 4 * np.spacing(abs(self.mean))
        return 0.0 if constant else float(self.values.std(ddof=1))

    @cached_property
    def _centred_contrasts(self) -> Floats:
        codes = -contrasts(len(self.levels))
        return codes - np.bincount(self.values, minlength=len(self.levels)) @ codes / len(self.values)

    def columns(self, rows: slice = ALL, standardised: bool = False) -> Floats:
        """The centred columns: numbers in their own units, two levels one apart, and more levels as contrasts.

        If `standardised`, numbers are z scores and two levels are contrasts too.
        """
        if self.levels and (standardised or len(self.levels) != 2):
            return self._centred_contrasts[self.values[rows]]
        centred = self.values[rows, None] - self.mean
        if not self.sd:
            return np.zeros_like(centred)
        return centred / self.sd if standardised else centred


@dataclass(frozen=True, eq=False)
class DesignMatrix:
    """The columns of terms, made on request, so that a long table can be taken a block of rows at a time."""

    variables: Mapping[Variable, CodedVariable]
    count: int

    def width(self, terms: Iterable[Term]) -> int:
        """The number of these terms' columns."""
        return sum(math.prod(self.variables[each].width for each in term.variables) for term in terms)

    def owners(self, terms: Iterable[Term]) -> list[Term]:
        """The term of each column."""
        return [term for term in terms for _ in range(self.width([term]))]

    def products(self, terms: Sequence[Term], rows: slice = ALL, standardised: bool = False) -> Floats:
        """Some rows of the terms' columns. An interaction multiplies centred columns, and is not itself centred."""
        blocks = [np.empty((len(range(self.count)[rows]), 0))]
        for term in terms:
            if self.width([term]):
                own = (self.variables[each].columns(rows, standardised) for each in term.variables)
                blocks.append(reduce(row_products, own))
        return np.hstack(blocks)

    def centred(self, terms: Sequence[Term], standardised: bool = False) -> Floats:
        """The terms' columns for all rows, each with a mean of 0."""
        columns = self.products(terms, ALL, standardised)
        columns -= columns.mean(axis=0)
        return columns
