"""The random effects' covariance over σ², as a point with unbounded coordinates, and its prior."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from bfsurface.arrays import Floats

LKJ = 2
# The prior has next to no mass past these, and the arithmetic would lose its digits.
LOG_SDS, LARGEST_Z = (-25.0, 10.0), 6.0


@dataclass(frozen=True)
class Covariances:
    """At each point: every grouping's precision matrix and log determinant, and the two parts of the prior.

    With k SDs, the log prior is `log_prior` − `squares` / (2 sd_scale²) − k log(sd_scale). The last term is the same
    under both hypotheses, and is left out everywhere.
    """

    precisions: list[Floats]
    log_determinants: list[Floats]
    log_prior: Floats
    squares: Floats


@dataclass(frozen=True, eq=False)
class Coordinates:
    """First a coordinate for each SD, and then the inverse tanh of each canonical partial correlation.

    `sizes` counts each grouping's random effects. An SD's coordinate is its logarithm, drawn in below its `knee`: the
    data cannot tell a smaller SD from 0, so a singular fit would otherwise have a long tail there.
    """

    sizes: tuple[int, ...]
    knees: Floats

    @cached_property
    def pairs(self) -> list[tuple[int, int]]:
        """For each correlation, the numbers of its two SDs."""
        starts = np.cumsum([0, *self.sizes]).tolist()
        return [
            (start + i, start + j) for start, size in zip(starts, self.sizes, strict=False) for i, j in _below(size)
        ]

    @property
    def count(self) -> int:
        """The number of coordinates."""
        return self.knees.size + len(self.pairs)

    def covariances(self, points: Floats) -> Covariances:
        """For an array of points × coordinates."""
        own, z = np.split(points, [self.knees.size], axis=1)
        under = np.logaddexp(0, self.knees - own)
        log_sd = own - under**2 / 2
        outside = ((log_sd < LOG_SDS[0]) | (log_sd > LOG_SDS[1])).any(axis=1) | (np.abs(z) > LARGEST_Z).any(axis=1)
        log_prior = (log_sd + np.log1p(under * special.expit(self.knees - own))).sum(axis=1) - 1e30 * outside
        sds, columns = np.exp(log_sd.clip(*LOG_SDS)), iter(z.clip(-LARGEST_Z, LARGEST_Z).T)
        precisions, log_determinants = [], []
        for size, sd in zip(self.sizes, np.split(sds, np.cumsum(self.sizes), axis=1), strict=False):
            # The Cholesky factor: each correlation takes its share of what is left of a row's length.
            root = sd[:, :, None] * np.eye(size)
            for i, j in _below(size):
                column = next(columns)
                root[:, i, j] = root[:, i, i] * np.tanh(column)
                root[:, i, i] /= np.cosh(column)
                log_prior -= (2 * LKJ + size - 2 - j) * np.log(np.cosh(column))
            inverse = np.linalg.inv(root)
            precisions.append(inverse.mT @ inverse)
            log_determinants.append(2 * np.log(root.diagonal(axis1=1, axis2=2)).sum(axis=1))
        return Covariances(precisions, log_determinants, log_prior, (sds**2).sum(axis=1))

    def widened(self, point: Floats, which: int, steps: Floats) -> Floats:
        """The point with one SD's coordinate moved by each step, and its covariances held about where they were."""
        points = np.tile(point, (steps.size, 1))
        points[:, which] += steps
        for index, pair in enumerate(self.pairs, self.knees.size):
            if which in pair:
                points[:, index] *= np.exp(-np.logaddexp(0, 4 * steps) / 4)
        return points


def _below(size: int) -> list[tuple[int, int]]:
    return [(i, j) for i in range(size) for j in range(i)]
