"""The terms of a factorial design, and the strata into which balanced data split."""

import itertools
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bfsurface.arrays import Floats
from bfsurface.models.anova.strata import Component, Stratum
from bfsurface.terms import contrasts

Term = tuple[int, ...]  # The factors in it. The empty term is the mean or, among random effects, the subject.


def _subsets(factors: Term) -> list[Term]:
    return [term for size in range(len(factors) + 1) for term in itertools.combinations(factors, size)]


@dataclass(frozen=True)
class FactorialDesign:
    """Crossed factors, of which those in `within` vary inside a subject. Without subjects, each row counts as one.

    A group is a cell of the other factors, and a condition a cell of these. The last factor changes fastest.
    """

    levels: tuple[int, ...]
    within: Term = ()

    @property
    def between(self) -> Term:
        """The factors that vary only between subjects."""
        return tuple(factor for factor in range(len(self.levels)) if factor not in self.within)

    @property
    def groups(self) -> int:
        """The number of cells of the between-subject factors."""
        return self.cells(self.between)

    @property
    def conditions(self) -> int:
        """The number of cells of the within-subject factors."""
        return self.cells(self.within)

    @cached_property
    def terms(self) -> list[Term]:
        """The main effects and interactions, in the order of an ANOVA table: A, B, C, A:B, A:C, B:C, A:B:C."""
        return _subsets(tuple(range(len(self.levels))))[1:]

    @cached_property
    def strata(self) -> list[Term]:
        """The subject, and each term of the factors within it."""
        return _subsets(self.within)

    def cells(self, term: Term) -> int:
        """The number of combinations of a term's levels."""
        return math.prod(self.levels[factor] for factor in term)

    def df(self, term: Term) -> int:
        """A term's degrees of freedom."""
        return math.prod(self.levels[factor] - 1 for factor in term)

    def place(self, term: Term, random: list[Term]) -> int:
        """Which of these random effects a term is judged against. After them comes the residual."""
        stratum = tuple(factor for factor in term if factor in self.within)
        return random.index(stratum) if stratum in random else len(random)

    def by_factor(self, cells: Floats) -> Floats:
        """Values by group and condition, with an axis for each factor instead."""
        order = self.between + self.within
        return cells.reshape([self.levels[factor] for factor in order]).transpose(np.argsort(order))

    def _codes(self, term: Term, factors: Term) -> Floats:
        codes: np.ndarray = np.ones((1, 1))
        for factor in factors:
            levels = self.levels[factor]
            own = contrasts(levels) if factor in term else np.ones((levels, 1))
            codes = (codes[:, None, :, None] * own[:, None]).reshape(len(codes) * levels, -1)
        return codes

    def codes(self, term: Term) -> Floats:
        """A fixed term's columns, by group and condition."""
        return self._codes(term, self.between + self.within).reshape(self.groups, self.conditions, -1)

    def kernel(self, stratum: Term) -> Floats:
        """The covariance between a subject's conditions that one unit of this random effect's g brings."""
        codes = self._codes(stratum, self.within)
        return codes @ codes.T

    def projection(self, stratum: Term) -> Floats:
        """The matrix that projects a subject's condition means onto a stratum."""
        return self.kernel(stratum) * self.cells(stratum) / self.conditions

    def random_effects(self, replicated: bool, slopes: bool) -> list[Term]:
        """The subject and, with `slopes`, its interactions. Without replicates the highest is the residual."""
        return self.strata[: None if replicated else -1][: None if slopes else 1]


@dataclass(frozen=True)
class AnovaTable:
    """An ANOVA table: `squares` for each term, and `errors` for each stratum and then for the replicates, if any."""

    design: FactorialDesign
    subjects: int
    replicates: int
    squares: Floats
    errors: Floats

    @property
    def count(self) -> int:
        """The number of observations."""
        return self.subjects * self.design.conditions * self.replicates

    @property
    def filled_groups(self) -> int:
        """The number of groups that have subjects: all of them."""
        return self.design.groups

    @property
    def replicated(self) -> bool:
        """Whether each subject has several rows in each condition."""
        return self.replicates > 1

    @property
    def total(self) -> float:
        """The total sum of squares."""
        return self.squares.sum() + self.errors.sum()

    def strata(self, terms: list[Term], random: list[Term]) -> tuple[Stratum, ...]:
        """A stratum for each random effect and then the residual. What the model leaves out joins its errors."""
        design = self.design

        errors = np.zeros((len(random) + 1, 2))
        fixed: list[list[Component]] = [[] for _ in errors]
        for stratum, squares in zip(design.strata, self.errors, strict=False):
            errors[design.place(stratum, random)] += (self.subjects - design.groups) * design.df(stratum), squares
        if self.replicated:
            errors[-1] += self.count - self.subjects * design.conditions, self.errors[-1]
        for term, squares in zip(design.terms, self.squares, strict=True):
            if term in terms:
                fixed[design.place(term, random)].append(
                    Component(design.df(term), squares, self.count / design.cells(term))
                )
            else:
                errors[design.place(term, random)] += design.df(term), squares
        weights = [self.count / self.subjects / design.cells(stratum) for stratum in random]
        return tuple(
            Stratum(Component(df, squares, weight), tuple(own))
            for (df, squares), weight, own in zip(errors, [*weights, 0.0], fixed, strict=True)
        )
