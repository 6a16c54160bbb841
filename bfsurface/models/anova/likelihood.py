"""The likelihood of any factorial data with all effects integrated out, and the orthogonal design nearest to it.

Subjects who share a pattern share a covariance matrix, so the cost grows with the number of patterns, not of rows.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bfsurface.arrays import Floats, Integers
from bfsurface.models.anova.design import Term
from bfsurface.models.anova.patterns import Patterns
from bfsurface.models.anova.strata import Component, Stratum

USUAL_SCALE = 0.5


def _invert(matrices: Floats) -> Floats:
    """Invert positive definite matrices on the first two axes, in place. Returns their log determinants.

    They are factored as L D L', and Takahashi's recurrence builds the inverse from the last row up. For many small
    matrices this is several times quicker than LAPACK.
    """
    size, pivots = len(matrices), np.empty(matrices.shape[1:])
    for k in range(size):
        matrices[k, k:] -= np.einsum("ij...,i...->j...", matrices[:k, k:], matrices[:k, k] * pivots[:k])
        pivots[k] = matrices[k, k]
        matrices[k, k + 1 :] /= pivots[k]
    for k in reversed(range(size)):
        rest = slice(k + 1, size)
        row = np.einsum("ij...,i...->j...", matrices[rest, rest], matrices[k, rest])
        matrices[k, k] = 1 / pivots[k] + np.einsum("i...,i...->...", row, matrices[k, rest])
        matrices[rest, k] = np.negative(row, out=matrices[k, rest])
    return np.log(pivots).sum(axis=0)


def _cholesky(matrices: Floats) -> Floats:
    """The lower factors of matrices on the last two axes. NaN if rounding has made one of them singular."""
    try:
        return np.asarray(np.linalg.cholesky(matrices), dtype=float)
    except np.linalg.LinAlgError:
        return np.full(matrices.shape, np.nan)


@dataclass(frozen=True)
class PatternLikelihood:
    """One hypothesis: a flat mean, fixed `terms`, `random` effects and the data's covariates.

    The nearest orthogonal design has the covariates taken out, as by a flat prior.
    """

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
        """The projection onto the coefficients that empty cells leave open, with zeros for the variables."""
        codes = self._codes[self.data.cell_counts > 0]
        roots, vectors = np.linalg.eigh(codes.T @ codes)
        unknown = vectors[:, roots < 1e-10 * roots[-1]]
        return np.pad(unknown @ unknown.T, (0, self.data.covariates + 1))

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
        moments = data.products + np.einsum("pg,pgiu,pgjv->piujv", data.sizes, means, means)
        moments = moments.transpose(2, 4, 1, 3, 0).reshape(data.residual.size, -1)
        sums = (data.sizes[:, :, None, None] * means).transpose(3, 1, 2, 0).reshape(-1, data.counts.size)
        return kernels, outer.transpose(1, 2, 0)[:, :, None].copy(), moments, sums

    def normal_equations(self, random: Floats) -> tuple[Floats, Floats]:
        """For each column of random g's, log |V| and the matrix M'V⁻¹M, where M has the codes and the variables."""
        data, codes, (kernels, outer, moments, sums) = self.data, self._codes, self._whitened
        width, draws, variables = data.design.conditions, random.shape[1], len(data.residual)
        inverse = np.tensordot(kernels, random, (0, 0))[..., None] * outer
        inverse[range(width), range(width)] += 1
        log_det = _invert(inverse.reshape(width, width, -1)).reshape(draws, -1) @ data.sizes.sum(axis=1)
        inverse *= outer
        by_draw, flat = inverse.transpose(2, 0, 1, 3).copy(), codes.reshape(-1, codes.shape[2])
        by_group = (by_draw.reshape(-1, len(data.sizes)) @ data.sizes).reshape(draws, width, width, -1)
        fixed, own = slice(flat.shape[1]), slice(flat.shape[1], None)
        normal = np.empty((draws, *self._aliased.shape))
        normal[:, fixed, fixed] = flat.T @ (np.moveaxis(by_group, 3, 1).copy() @ codes).reshape(draws, *flat.shape)
        weighted = (by_draw.reshape(draws * width, -1) @ sums.T).reshape(draws, width, -1)
        normal[:, own, fixed] = weighted.mT.reshape(draws, variables, -1) @ flat
        normal[:, fixed, own] = normal[:, own, fixed].mT
        normal[:, own, own] = data.residual + (by_draw.reshape(draws, -1) @ moments.T).reshape(draws, variables, -1)
        return log_det, normal

    @staticmethod
    def _eliminate(normal: Floats) -> tuple[Floats, Floats]:
        """The log determinant of the coefficients' block, and the sum of squares left. NaN if rounding hides it."""
        pivots = _cholesky(normal).diagonal(axis1=-2, axis2=-1)
        return 2 * np.log(pivots[..., :-1]).sum(axis=-1), pivots[..., -1] ** 2

    def columns(self, terms: list[Term]) -> Integers:
        """The columns of the normal equations that a hypothesis with only these terms keeps."""
        kept = np.array([term in terms for term in self.terms], dtype=bool)
        return np.flatnonzero(np.r_[True, kept.repeat(self.dfs), [True] * len(self.data.residual)])

    def log_value(self, log_det: Floats, normal: Floats, fixed: Floats, shared: Floats) -> Floats:
        """The log likelihood with σ² integrated out, up to a constant: by `shared` g, normal equations and repeat.

        The `fixed` g's are by term, normal equations and repeat. `shared` has values of the covariates' one g.
        """
        normal = np.full(fixed.shape[1:] + normal.shape[1:], normal[:, None])
        first, diagonal = self._codes.shape[2], np.arange(1, self.dfs.sum() + 1)
        normal[..., diagonal, diagonal] += np.repeat(1 / fixed, self.dfs, axis=0).transpose(1, 2, 0)
        factor = _cholesky(normal)
        block = 2 * np.log(factor.diagonal(axis1=-2, axis2=-1)[..., :first]).sum(axis=-1)
        log_det = log_det[:, None] + block + np.tensordot(self.dfs, np.log(fixed), 1)
        covariates, squares = np.nan_to_num(factor[..., first:-1, first:-1]), factor[..., -1, -1] ** 2
        roots, vectors = np.linalg.eigh(covariates.mT @ covariates)
        explained, volume = np.einsum("dri,drij->jdr", factor[..., -1, first:-1], vectors) ** 2, np.ones((1, 1, 1))
        for root, own in zip(np.moveaxis(np.abs(roots), 2, 0), explained, strict=True):
            variance = 1 + shared[:, None, None] * root
            volume, squares = volume * np.sqrt(variance), squares + own / variance
        return -np.log(volume) - (log_det + (self.data.count - 1) * np.log(squares)) / 2

    @property
    def work(self) -> tuple[float, float]:
        """The work in one draw of the random g's and in one of the fixed g's. A unit is at most about a second.

        The size of a sample, and so a link's last digits, depend on these formulas.
        """
        (patterns, width), (groups, _, columns) = self.data.counts.shape, self._codes.shape
        more = self.data.covariates
        blocks = patterns * width**2 * (2 * width + 5 + 0.1 * groups + more * (more + groups + 2))
        blocks += 0.05 * groups * width * columns**2
        return 1e-9 * blocks, 1e-9 * (8 * (columns + more) ** 2 + 0.01 * columns**3 + 2000 * more)

    @property
    def confounded(self) -> int | None:
        """The first covariate that the terms and the earlier covariates determine, if there is one."""
        normal, first = self._pinned_equations(np.zeros((len(self.random), 1)))[1][0], self._codes.shape[2]
        for index in range(self.data.covariates):
            end = first + index + 1
            if not self._eliminate(normal[:end, :end])[1] > 1e-10 * self.data.count:
                return index
        return None

    @cached_property
    def slopes(self) -> Floats:
        """The covariates' generalised least-squares coefficients, at typical random g's."""
        normal = self._pinned_equations(self._typical[0][:, None])[1][0]
        return np.linalg.solve(normal[:-1, :-1], normal[:-1, -1])[self._codes.shape[2] :]

    @property
    def noise(self) -> float:
        """An estimate of σ²."""
        residual = self._typical[1][-1]
        return residual.squares / residual.df

    def unexplained(self) -> float:
        """The sum of squares that no effect can explain. 0 if it keeps falling as the random g's grow."""
        loose, looser = self._eliminate(self._pinned_equations(np.tile([1e6, 1e8], (len(self.random), 1)))[1])[1]
        return looser if looser > loose / 10 else 0.0

    @cached_property
    def _typical(self) -> tuple[Floats, list[Component]]:
        """Random g's near the likelihood's peak, and the error strata that match it there."""
        design = self.data.design
        g = np.array([design.cells(stratum) * self.data.subjects / self.data.count for stratum in self.random])
        for _ in range(8):
            *errors, residual = self._errors(g)
            noise = residual.squares / residual.df
            last, g = g, np.array([max(part.squares / part.df / noise - 1, 0.2) / part.weight for part in errors])
            if np.allclose(g, last, rtol=0.03, atol=0):
                break
        return g, [*errors, residual]

    @cached_property
    def orthogonal(self) -> tuple[Stratum, ...]:
        """Strata whose likelihood is close to this one around its peak, and equal to it if the data are balanced."""
        design, (g, (*errors, residual)) = self.data.design, self._typical
        bases = [*(1 + part.weight * own for part, own in zip(errors, g, strict=True)), 1.0]
        strata = [Stratum(part) for part in (*errors, residual)]
        for term, df, squares, weight in zip(self.terms, self.dfs, *self._effects(g, self.noise), strict=True):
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
            precision = np.r_[0, 1 / g[owner], np.zeros(self.data.covariates)]
            covariance = np.linalg.inv(normal[:-1, :-1] + np.diag(precision))
            variance = np.bincount(owner, covariance.diagonal()[1 : owner.size + 1])
            size = np.bincount(owner, (covariance @ normal[:-1, -1])[1 : owner.size + 1] ** 2)
            last, g = g, (USUAL_SCALE**2 + variance + size / noise) / (self.dfs + 1)
        rest = variance / (self.dfs * last)
        return size / (last * rest * (1 - rest)), (1 - rest) / (rest * last)

    def _errors(self, g: Floats) -> list[Component]:
        """Match the restricted likelihood's slope in each log g, and the covariance that its curvature implies.

        With h = c g / (1 + c g), a stratum's log determinant has slope df h and curvature df h (1 − h). The estimates
        of the strata's log λ have variances 2/df of their own, and share the residual's 2/df.
        """
        step, moves, total = 0.005, np.eye(g.size), self.data.count - self.rank - self.data.covariates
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
