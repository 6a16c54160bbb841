"""A mixture of heavy-tailed components, to draw the covariance's coordinates from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bfsurface.arrays import Floats, Integers

CELLS_AT_ONCE = 2**17
SPREAD = 0.88  # Student's t with 4 degrees of freedom, times this, is the best such proposal for a standard normal.


@dataclass(frozen=True, eq=False)
class Mixture:
    """Each component is its centre plus independent t₄ variables times the Cholesky factor of its covariance."""

    centres: Floats
    covariances: Floats

    def __len__(self) -> int:
        return len(self.centres)

    def joined(self, other: "Mixture") -> "Mixture":
        """These components and then the other's."""
        return Mixture(np.vstack([self.centres, other.centres]), np.vstack([self.covariances, other.covariances]))

    def draw(self, component: Integers, uniform: Floats) -> Floats:
        """A point from each of these components, for each row of numbers on (0, 1)."""
        root = 2 * np.sqrt(uniform * (1 - uniform))
        t = 2 * np.sign(uniform - 0.5) * np.sqrt(np.maximum(np.cos(np.arccos(root) / 3) / root - 1, 0))
        return self.centres[component] + np.einsum("nij,nj->ni", self._roots[component], t)

    def standardised(self, points: Floats) -> Floats:
        """The t variables that give these points, as components × coordinates × points."""
        return self._inverses @ (points.T - self.centres[:, :, None])

    def densities(self, points: Floats) -> Floats:
        """Components × points, up to one constant."""
        step = max(CELLS_AT_ONCE // self.centres.size, 1)
        parts = [
            (1 + self.standardised(points[start : start + step]) ** 2 / 4).prod(axis=1)
            for start in range(0, len(points), step)
        ]
        spread = np.hstack(parts)
        heights = self._inverses.diagonal(axis1=1, axis2=2).prod(axis=1)
        return heights[:, None] / (spread * spread * np.sqrt(spread))

    @cached_property
    def _roots(self) -> Floats:
        return SPREAD * np.linalg.cholesky(self.covariances)

    @cached_property
    def _inverses(self) -> Floats:
        return np.linalg.inv(self._roots).astype(np.float64)
