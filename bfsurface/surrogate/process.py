"""A Gaussian or Student-t process given its runs: the one likelihood, and predictions.

Runs have a constant mean with a flat prior, and covariance `variance` × kernel + `noise`. With a_i runs at point i,
all algebra is on the n × n matrix K = variance × kernel + diag(noise_i / a_i) (Binois, Gramacy and Ludkovski 2018).
P = K⁻¹ − K⁻¹11'K⁻¹ / 1'K⁻¹1 is its inverse once the mean is integrated out.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special
from scipy.linalg import blas, lapack

from bfsurface.arrays import Floats
from bfsurface.surrogate.kernels import Kernel
from bfsurface.surrogate.replicates import Replicates

PAIRS_AT_ONCE, FEWEST_ROWS = 2**14, 64


@dataclass(frozen=True, eq=False)
class CholeskyFactor:
    """With K = LL': `root` is L⁻¹, `unit` is L⁻¹1 scaled to length 1, and `residuals` is L⁻¹(means − level)."""

    root: Floats
    unit: Floats
    residuals: Floats
    level: float
    level_sd: float


@dataclass(frozen=True, eq=False)
class Process:
    """`noise` is a run's variance at each point. A finite `df` makes it a Student-t process (Shah et al. 2014)."""

    runs: Replicates
    kernel: Kernel
    variance: float
    noise: Floats
    df: float = math.inf

    @property
    def jitter(self) -> float:
        """Added to the kernel's diagonal: above the rounding error of its factor, even if all points coincide."""
        return 1e-14 * max(len(self.noise), 100)

    def _correlations(self) -> Floats:
        """The upper triangle, which is all that a factorisation reads."""
        points, matrix = self.runs.points, np.zeros((len(self.noise),) * 2)
        for part in self.blocks(len(points)):
            matrix[part, part.start :] = self.kernel.between(points[part], points[part.start :])
        return matrix

    @cached_property
    def factor(self) -> CholeskyFactor:
        """The Cholesky factorisation of K, with the generalised least-squares mean."""
        matrix = self._correlations()
        matrix *= self.variance
        matrix.flat[:: len(matrix) + 1] += self.variance * self.jitter + self.noise / self.runs.counts
        lower, failed = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
        if failed:
            raise np.linalg.LinAlgError("The covariance is not positive definite.")
        root = lapack.dtrtri(lower, lower=True, overwrite_c=True)[0]
        centre = self.runs.means.mean()
        ones, values = root.sum(axis=1), root @ (self.runs.means - centre)
        level_sd = (ones @ ones) ** -0.5
        unit = ones * level_sd
        return CholeskyFactor(
            root, unit, values - unit * (unit @ values), centre + level_sd * (unit @ values), level_sd
        )

    @cached_property
    def weights(self) -> Floats:
        """P × means."""
        return self.factor.residuals @ self.factor.root

    @cached_property
    def precisions(self) -> Floats:
        """The diagonal of P."""
        root = self.factor.root
        own = np.einsum("ij,ij->j", root, root)
        return np.maximum(own - (self.factor.unit @ root) ** 2, 1e-15 * own)

    @cached_property
    def within(self) -> float:
        """The replicates' sums of squares over their noise variances, added up."""
        return float(np.sum(self.runs.squares / self.noise))

    @cached_property
    def quadratic_form(self) -> float:
        """Q, the quadratic form of all the runs."""
        return float(self.factor.residuals @ self.factor.residuals) + self.within

    @cached_property
    def size(self) -> float:
        """N, the number of runs less one for the mean."""
        return float(self.runs.counts.sum()) - 1

    @cached_property
    def covariance_scale(self) -> float:
        """(df + Q) / (df + N): how a Student-t process rescales its covariance once it has seen the runs."""
        return 1 + (self.quadratic_form - self.size) / (self.df + self.size)

    @cached_property
    def log_likelihood(self) -> float:
        """The restricted likelihood of every run (Patterson and Thompson 1971)."""
        counts, size, df = self.runs.counts, self.size, self.df
        replicated = np.sum((counts - 1) * np.log(self.noise) + np.log(counts)) / 2
        volume = np.log(self.factor.root.diagonal()).sum() + math.log(self.factor.level_sd) - replicated
        if math.isinf(df):
            return volume - (size * math.log(2 * math.pi) + self.quadratic_form) / 2
        return volume + float(log_student(self.quadratic_form, size, 1, df))

    def derivatives(self) -> tuple[Floats, Floats]:
        """The likelihood's gradient and average information (Gilmour, Thompson and Cullis 1995).

        They are by the logs of each length, of the variance, and of a factor on all the noise.
        """
        factor, weights, nugget = self.factor, self.weights, self.noise / self.runs.counts
        by_lengths, length_traces = self._by_lengths()
        by_noise, signal = nugget * weights, len(nugget) - 1 - nugget @ self.precisions
        moves = np.column_stack([by_lengths, self.runs.means - factor.level - by_noise, by_noise])
        traces = np.append(length_traces, [signal, self.size - signal])
        gains, whitened = weights @ moves, factor.root @ moves
        whitened -= np.outer(factor.unit, factor.unit @ whitened)
        information = whitened.T @ whitened
        gains[-1] += self.within
        information[-1, -1] += self.within
        information -= np.outer(gains, gains) / (self.df + self.quadratic_form)
        return (gains / self.covariance_scale - traces) / 2, information / (2 * self.covariance_scale)

    def _by_lengths(self) -> tuple[Floats, Floats]:
        """dK × weights, and the trace of P dK, for the log of each length."""
        points, root = self.runs.points, self.factor.root
        # One triangle of P is enough, since dK is symmetric with nothing on its diagonal.
        inverse = lapack.dlauum(root, lower=True)[0]
        half = blas.dsyr(-1, self.factor.unit @ root, a=inverse, lower=True, overwrite_a=True).T
        moves, traces = np.zeros(points.shape), np.zeros(points.shape[1])
        for part in self.blocks(len(points)):
            onward, own = slice(part.start, None), len(points[part])
            inverse = np.ascontiguousarray(half[part, onward])
            for axis, change in enumerate(self.kernel.derivatives(points[part], points[onward])):
                moves[part, axis] += change @ self.weights[onward]
                moves[part.stop :, axis] += self.weights[part] @ change[:, own:]
                traces[axis] += 2 * np.vdot(change, inverse)
        return self.variance * moves, self.variance * traces

    def _project(self, points: Floats) -> tuple[Floats, Floats, Floats]:
        """The mean at each point, and the parts of its covariance: what the runs explain and what the level adds."""
        factor = self.factor
        cross = self.kernel.between(points, self.runs.points)
        explained = blas.dtrmm(self.variance, factor.root, cross.T, lower=True, overwrite_b=True)
        return factor.level + factor.residuals @ explained, explained, factor.level_sd - factor.unit @ explained

    def blocks(self, count: int) -> list[slice]:
        """Groups of rows whose distances to the runs stay in the processor's cache."""
        rows = max(PAIRS_AT_ONCE // len(self.noise), FEWEST_ROWS)
        return [slice(start, start + rows) for start in range(0, count, rows)]

    def predict(self, points: Floats) -> tuple[Floats, Floats]:
        """The mean and variance of the noise-free function at each row."""
        mean, variance = np.empty((2, len(points)))
        for part in self.blocks(len(points)):
            mean[part], explained, level = self._project(points[part])
            variance[part] = self.variance - np.einsum("ij,ij->j", explained, explained) + level**2
        return mean, self.covariance_scale * (np.maximum(variance, 0) + self.variance * self.jitter)

    def covariance(self, points: Floats) -> Floats:
        """The covariance of the noise-free function between every two rows."""
        _, explained, level = self._project(points)
        prior = self.variance * self.kernel.between(points, points)
        return self.covariance_scale * (prior - explained.T @ explained + np.outer(level, level))

    def fitted(self) -> tuple[Floats, Floats]:
        """`predict` at the runs' own points."""
        nugget = self.noise / self.runs.counts
        return self.runs.means - nugget * self.weights, self.covariance_scale * nugget * (1 - nugget * self.precisions)

    def left_out(self) -> tuple[Floats, Floats]:
        """`predict` at each point from the runs at all the others, in closed form (Dubrule 1983)."""
        variance = np.maximum(1 / self.precisions - self.noise / self.runs.counts, self.variance * self.jitter)
        return self.runs.means - self.weights / self.precisions, self.covariance_scale * variance


def log_student(squares: Any, count: Any, scale: Any, df: Any) -> Floats:
    """The log density of `count` values with this sum of squares, jointly Student-t with squared scale `scale`."""
    constant = special.gammaln((df + count) / 2) - special.gammaln(df / 2) - count / 2 * np.log(np.pi * df * scale)
    return constant - (df + count) / 2 * np.log1p(squares / (df * scale))
