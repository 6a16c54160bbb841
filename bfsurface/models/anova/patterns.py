"""Any factorial data as sufficient statistics, and their likelihood with the subjects' effects integrated out.

Subjects with the same number of rows in each condition share a pattern, and so a covariance matrix. The cost of the
likelihood grows with the number of patterns, not of subjects or rows.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bfsurface.arrays import Floats, Integers, Mask
from bfsurface.models.anova.design import AnovaTable, FactorialDesign, Term
from bfsurface.models.anova.strata import Component, Stratum
from bfsurface.numerics.linear.least_squares import centre

USUAL_SCALE = 0.5


@dataclass(frozen=True)
class Patterns:
    """By pattern: rows in each condition (`counts`), subjects in each group (`sizes`), the mean of their condition
    means (`means`), and the cross-products of their condition means about it (`products`).

    `residual` is the sum of squares between replicates. Whatever was not observed is 0.
    """

    design: FactorialDesign
    counts: Floats  # pattern, condition
    sizes: Floats  # pattern, group
    means: Floats  # pattern, group, condition
    products: Floats  # pattern, condition, condition
    residual: float

    @property
    def subjects(self) -> int:
        """The number of subjects."""
        return int(self.sizes.sum())

    @property
    def filled_groups(self) -> int:
        """The number of groups that have subjects."""
        return int(self.sizes.any(axis=0).sum())

    @cached_property
    def cell_counts(self) -> Floats:
        """The number of rows, by group and condition."""
        return self.sizes.T @ self.counts

    @cached_property
    def cell_means(self) -> Floats:
        """The mean of the rows, by group and condition. NaN in an empty cell."""
        sums = np.einsum("pg,pc,pgc->gc", self.sizes, self.counts, self.means)
        return sums / np.where(self.cell_counts > 0, self.cell_counts, np.nan)

    @property
    def count(self) -> int:
        """The number of observations."""
        return int(self.cell_counts.sum())

    @property
    def replicated(self) -> bool:
        """Whether any subject has several rows in one condition."""
        return bool(self.counts.max() > 1)

    @cached_property
    def centred(self) -> Floats:
        """`means` less the overall mean."""
        return self.means - np.average(np.nan_to_num(self.cell_means), weights=self.cell_counts)

    @property
    def total(self) -> float:
        """The total sum of squares."""
        between = np.einsum("pg,pc,pgc", self.sizes, self.counts, self.centred**2)
        return self.residual + between + np.einsum("pc,pcc", self.counts, self.products)

    @property
    def even(self) -> Mask:
        """The patterns with as many rows in every condition. Only each stratum's share of their products matters."""
        return np.ptp(self.counts, axis=1) == 0

    @property
    def has_products(self) -> Mask:
        """The patterns that two subjects of one group share. The others have no products."""
        return self.sizes.max(axis=1) > 1

    def stratum_squares(self, pattern: int) -> Floats:
        """A pattern's cross-products, split into a sum of squares for each stratum."""
        squares = [np.vdot(self.design.projection(stratum), self.products[pattern]) for stratum in self.design.strata]
        return np.maximum(squares, 0)

    def balanced(self) -> AnovaTable | None:
        """The ANOVA table if the data are balanced, and otherwise None."""
        if len(self.counts) > 1 or not self.even[0] or np.ptp(self.sizes):
            return None
        design, replicates = self.design, int(self.counts[0, 0])
        means = self.means[0] - self.means[0].mean()
        sums = [np.square(np.tensordot(means, design.codes(term))).sum() * design.cells(term) for term in design.terms]
        errors = [*replicates * self.stratum_squares(0), *([self.residual] if self.replicated else [])]
        return AnovaTable(
            design, self.subjects, replicates, np.array(sums) * self.count / means.size**2, np.array(errors)
        )


def find_patterns(design: FactorialDesign, subject: Integers, condition: Integers) -> tuple[Floats, Integers]:
    """The distinct patterns in a fixed order, and which of them each subject has."""
    width = design.conditions
    counts = np.bincount(subject * width + condition, minlength=(subject.max() + 1) * width).reshape(-1, width)
    order = np.lexsort(counts.T)
    fresh = np.r_[True, np.diff(counts[order], axis=0).any(axis=1)]
    pattern = np.empty_like(order)
    pattern[order] = np.cumsum(fresh) - 1
    return counts[order[fresh]].astype(float), pattern


def summarise_patterns(
    design: FactorialDesign, counts: Floats, pattern: Integers, group: Integers, cell: Integers, y: Floats
) -> Patterns:
    """The sufficient statistics of the rows.

    `pattern` and `group` are by subject. `cell`, which is subject × conditions + condition, and y are by row.
    """
    width = design.conditions
    own, _, residual = centre(cell, counts[pattern].ravel().astype(np.intp), y)
    kind = pattern * design.groups + group
    sizes = np.bincount(kind, minlength=len(counts) * design.groups)
    places = (kind[:, None] * width + np.arange(width)).ravel()
    means, deviations, _ = centre(places, np.repeat(sizes, width), own)
    ordered = deviations.reshape(-1, width)[np.argsort(pattern, kind="stable")]
    products = np.array([block.T @ block for block in np.split(ordered, np.cumsum(np.bincount(pattern))[:-1])])
    by_pattern = sizes.reshape(len(counts), -1).astype(float)
    return Patterns(design, counts, by_pattern, means.reshape(*by_pattern.shape, width), products, residual.sum())


def _invert(matrices: Floats) -> Floats:
    """Invert positive definite matrices on the first two axes, in place, by sweeping. Returns their log determinants.

    For many small matrices this is several times quicker than LAPACK.
    """
    log_det = np.zeros(matrices.shape[2:])
    for k in range(len(matrices)):
        pivot, column = matrices[k, k].copy(), matrices[:, k].copy()
        log_det += np.log(pivot)
        matrices[:, k], matrices[k, k], column[k] = 0, 1, 0
        matrices[k] /= pivot
        matrices -= column[:, None] * matrices[k]
    return log_det


@dataclass(frozen=True)
class PatternLikelihood:
    """One hypothesis: a flat mean, fixed `terms` and `random` effects."""

    data: Patterns
    chosen: list[Term]
    random: list[Term]

    @cached_property
    def terms(self) -> list[Term]:
        """The fixed terms, in the order of their strata."""
        return sorted(self.chosen, key=lambda term: self.data.design.place(term, self.random))

    @cached_property
    def dfs(self) -> Integers:
        """The degrees of freedom of each of `terms`."""
        return np.array([self.data.design.df(term) for term in self.terms], dtype=np.intp)

    @cached_property
    def _codes(self) -> Floats:
        return np.concatenate([self.data.design.codes(term) for term in [(), *self.terms]], axis=2)

    @cached_property
    def _aliased(self) -> Floats:
        """The projection onto the coefficients that empty cells leave open, with a row and column of 0 for y."""
        codes = self._codes[self.data.cell_counts > 0]
        roots, vectors = np.linalg.eigh(codes.T @ codes)
        unknown = vectors[:, roots < 1e-10 * roots[-1]]
        return np.pad(unknown @ unknown.T, (0, 1))

    @property
    def rank(self) -> int:
        """The number of coefficients, with the mean, that the filled cells determine."""
        return self._codes.shape[2] - round(self._aliased.trace())

    def _pinned_equations(self, random: Floats) -> tuple[Floats, Floats]:
        """`normal_equations` that can be solved under a flat prior. What is pinned changes no fitted value."""
        log_det, normal = self.normal_equations(random)
        return log_det, normal + self._aliased

    @cached_property
    def _whitened(self) -> tuple[Floats, Floats, Floats, Floats]:
        """The kernels, and what each pattern's inverse covariance multiplies, with every mean scaled to unit noise."""
        data, root = self.data, np.sqrt(self.data.counts)
        outer = root[:, :, None] * root[:, None]
        kernels = np.reshape([data.design.kernel(stratum) for stratum in self.random], (-1, *outer.shape[1:]))
        means = data.centred
        moments = data.products + np.einsum("pg,pgi,pgj->pij", data.sizes, means, means)
        sums = (data.sizes[:, :, None] * means).transpose(1, 2, 0).reshape(data.design.groups, -1)
        return kernels, outer.transpose(1, 2, 0)[..., None].copy(), moments.transpose(1, 2, 0).ravel(), sums

    def normal_equations(self, random: Floats) -> tuple[Floats, Floats]:
        """For each column of random g's, log |V| and the matrix [X y]'V⁻¹[X y]."""
        data, codes, (kernels, outer, moments, sums) = self.data, self._codes, self._whitened
        width, draws = data.design.conditions, random.shape[1]
        inverse = outer * np.tensordot(kernels, random, (0, 0))[:, :, None]
        inverse += np.eye(width)[:, :, None, None]
        log_det = data.sizes.sum(axis=1) @ _invert(inverse)
        inverse *= outer
        by_group = (data.sizes.T @ inverse).transpose(3, 2, 0, 1)
        flat = codes.reshape(-1, codes.shape[2])
        normal = np.empty((draws, flat.shape[1] + 1, flat.shape[1] + 1))
        normal[:, :-1, :-1] = flat.T @ (np.ascontiguousarray(by_group) @ codes).reshape(draws, *flat.shape)
        weighted = (sums @ inverse.reshape(width, -1, draws)).transpose(2, 1, 0).reshape(draws, -1)
        normal[:, -1, :-1] = normal[:, :-1, -1] = weighted @ flat
        normal[:, -1, -1] = data.residual + moments @ inverse.reshape(-1, draws)
        return log_det, normal

    @staticmethod
    def _eliminate(normal: Floats) -> tuple[Floats, Floats]:
        """The log determinant of the coefficients' block, and the sum of squares left. NaN if rounding hides it."""
        try:
            pivots = np.linalg.cholesky(normal).diagonal(axis1=-2, axis2=-1)
        except np.linalg.LinAlgError:
            pivots = np.full(normal.shape[:-1], np.nan)
        return 2 * np.log(pivots[..., :-1]).sum(axis=-1), pivots[..., -1] ** 2

    def columns(self, terms: list[Term]) -> Integers:
        """The columns of the normal equations that a hypothesis with only these terms keeps."""
        kept = np.array([term in terms for term in self.terms], dtype=bool)
        return np.flatnonzero(np.r_[True, kept.repeat(self.dfs), True])

    def log_value(self, log_det: Floats, normal: Floats, fixed: Floats) -> Floats:
        """The log likelihood with σ² integrated out, up to a constant.

        The `fixed` g's are by term, normal equations and repeat.
        """
        normal = np.full(fixed.shape[1:] + normal.shape[1:], normal[:, None])
        diagonal = np.arange(1, self.dfs.sum() + 1)
        normal[..., diagonal, diagonal] += np.repeat(1 / fixed, self.dfs, axis=0).transpose(1, 2, 0)
        block, squares = self._eliminate(normal)
        log_det = log_det[:, None] + block + np.tensordot(self.dfs, np.log(fixed), 1)
        return -(log_det + (self.data.count - 1) * np.log(squares)) / 2

    @property
    def seconds(self) -> tuple[float, float]:
        """Rough costs of one draw of the random g's and one of the fixed g's."""
        (patterns, width), (groups, _, columns) = self.data.counts.shape, self._codes.shape
        blocks = patterns * width**2 * (2 * width + 5 + 0.1 * groups) + 0.05 * groups * width * columns**2
        return 1e-9 * blocks, 1e-9 * (8 * columns**2 + 0.01 * columns**3)

    def unexplained(self) -> float:
        """The sum of squares that no effect can explain. 0 if it keeps falling as the random g's grow."""
        loose, looser = self._eliminate(self._pinned_equations(np.tile([1e6, 1e8], (len(self.random), 1)))[1])[1]
        return looser if looser > loose / 10 else 0.0

    @cached_property
    def orthogonal(self) -> tuple[Stratum, ...]:
        """Strata whose likelihood is close to this one around its peak, and equal to it if the data are balanced."""
        design = self.data.design
        g = np.array([design.cells(stratum) * self.data.subjects / self.data.count for stratum in self.random])
        for _ in range(8):
            *errors, residual = self._errors(g)
            noise = residual.squares / residual.df
            last, g = g, np.array([max(part.squares / part.df / noise - 1, 0.2) / part.weight for part in errors])
            if np.allclose(g, last, rtol=0.03, atol=0):
                break
        bases = [*(1 + part.weight * own for part, own in zip(errors, g, strict=True)), 1.0]
        strata = [Stratum(part) for part in (*errors, residual)]
        for term, df, squares, weight in zip(self.terms, self.dfs, *self._effects(g, noise), strict=True):
            place = design.place(term, self.random)
            part = Component(float(df), bases[place] * squares, bases[place] * weight)
            strata[place] = replace(strata[place], terms=(*strata[place].terms, part))
        return tuple(strata)

    @property
    def resolved(self) -> bool:
        """Whether rounding leaves enough of the likelihood's shape to find `orthogonal`."""
        parts = np.array([(part.df, part.squares, part.weight) for own in self.orthogonal for part in own.parts])
        return bool(np.isfinite(parts).all() and (parts >= 0).all())

    def _effects(self, random: Floats, noise: float) -> tuple[Floats, Floats]:
        """Each term's squares and weight over its stratum's λ, matched in slope at a typical g, which EM finds."""
        normal = self.normal_equations(random[:, None])[1][0]
        owner, g = (
            np.repeat(np.arange(self.dfs.size), self.dfs),
            np.full(self.dfs.size, 1.0 if self._aliased.any() else np.inf),
        )
        for _ in range(10):
            covariance = np.linalg.inv(normal[:-1, :-1] + np.diag(np.r_[0, 1 / g[owner]]))
            variance = np.bincount(owner, covariance.diagonal()[1:])
            size = np.bincount(owner, (covariance @ normal[:-1, -1])[1:] ** 2)
            last, g = g, (USUAL_SCALE**2 + variance + size / noise) / (self.dfs + 1)
        rest = variance / (self.dfs * last)
        return size / (last * rest * (1 - rest)), (1 - rest) / (rest * last)

    def _errors(self, g: Floats) -> list[Component]:
        """Match the restricted likelihood's slope in each log g, and the covariance that its curvature implies.

        With h = c g / (1 + c g), a stratum's log determinant has slope df h and curvature df h (1 − h). The estimates
        of the strata's log λ have variances 2/df of their own, and share the residual's 2/df.
        """
        step, moves, total = 0.005, np.eye(g.size), self.data.count - self.rank
        i, j = np.triu_indices(g.size, 1)
        shifts = np.c_[moves, -moves, moves[:, i] + moves[:, j], np.zeros(g.size)]
        log_det, normal = self._pinned_equations(g[:, None] * np.exp(step * shifts))
        block, squares = self._eliminate(normal)
        if not g.size:
            return [Component(total, squares[0], 0.0)]
        up, down, both = np.split((log_det + block)[:-1] - (log_det + block)[-1], [g.size, 2 * g.size])
        slope, fall = (up - down) / (2 * step), np.log(squares[: g.size] / squares[g.size : 2 * g.size]) / (2 * step)
        curvature = np.diag(up + down) / step**2
        curvature[i, j] = curvature[j, i] = (both - up[i] - up[j]) / step**2
        h = np.clip(1 - curvature.diagonal() / np.maximum(slope, 1e-3), 0.01, 1 - 1e-4)
        information = (np.diag(slope) - curvature - np.outer(slope, slope) / total) / np.outer(h, h)
        covariance = np.linalg.inv(information + 1e-2 * moves)
        own = covariance.diagonal()
        shared = covariance[moves == 0].mean() if g.size > 1 else own[0] - h[0] / max(slope[0], 1e-3)
        shared = np.clip(shared, 1 / total, 0.98 * own.min())
        dfs = np.maximum(1 / np.r_[own - shared, shared], 0.5)
        shares = dfs[:-1] - (slope + total * fall) / h
        shares = np.maximum(np.r_[shares, dfs.sum() - shares.sum()], dfs / 1000) * squares[-1] / total
        return list(map(Component, dfs, shares / np.r_[1 - h, 1], np.r_[h / (1 - h) / g, 0]))
