"""A normal prior on a slope, as a hypothesis that the Monte Carlo estimators can sample."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from bfsurface.arrays import Floats
from bfsurface.numerics.estimators.common_random import CommonRandomNumbers
from bfsurface.numerics.estimators.methods import propose
from bfsurface.numerics.special import EPSILON

GIBBS_WARM_UP = 50


@dataclass(frozen=True)
class Slope:
    """A slope t ~ N(centre, 1/precision), measured from its estimate in units that make its likelihood (1 + t²)^−shape.

    That is what is left of a normal likelihood when its gamma-distributed precision is integrated out.
    """

    centre: float
    precision: float
    shape: float
    null: float

    @property
    def rounding(self) -> float:
        return 64 * EPSILON * self.shape

    def draw_prior(self, random: CommonRandomNumbers, name: str, count: int) -> Floats:
        return self.centre + random.normal(name, count) / np.sqrt(self.precision)

    def draw_importance(self, random: CommonRandomNumbers, name: str, count: int) -> Floats:
        gammas = random.log_gamma(name + " scale", count, self.shape - 0.5)
        return random.normal(name, count) * np.exp(-(gammas + math.log(2)) / 2)

    def log_likelihood(self, draws: Floats) -> Floats:
        return self.shape * (np.log1p(np.square(self.null)) - np.log1p(draws * draws))

    def log_densities(self, draws: Floats) -> tuple[Floats, Floats]:
        log_kernel = -self.shape * np.log1p(draws * draws)
        log_importance = log_kernel + self.precision / 2 * np.square(draws - self.centre) - self._log_areas
        return log_kernel + self.shape * np.log1p(np.square(self.null)), log_importance

    def log_ordinates(self, random: CommonRandomNumbers, count: int) -> tuple[Floats, Floats, float]:
        """Rao-Blackwellised: the slope's normal density at the null given each draw of the noise precision.

        One chain starts at the estimate and one at the prior's centre, so that modes too far apart even for leaps show
        as a disagreement.
        """
        starts = ("data", 0.0, count // 2), ("prior", self.centre, count - count // 2)
        u = np.concatenate([self._draw_precisions(random, *start) for start in starts])
        # The prior's exponent is taken from both densities by algebra, since it may be huge.
        misfit = self.centre**2 / (1 / u + 1 / self.precision) - u * self.null**2
        # The terms' mean comes from the precisions that suit the null.
        rate = (1 + self.null**2) / 2
        tail_share = special.gammainc(self.shape, rate * u.min()) + special.gammaincc(self.shape, rate * u.max())
        return np.zeros(1), (np.log1p(u / self.precision) + misfit) / 2, tail_share

    @property
    def _log_areas(self) -> float:
        return special.betaln(self.shape - 0.5, 0.5) - np.log(2 * np.pi / self.precision) / 2

    def _draw_precisions(self, random: CommonRandomNumbers, name: str, start: float, count: int) -> Floats:
        from bfsurface.models.regression.chain import JUMP_EVERY, gibbs_precisions  # Only a chain waits for numba.

        count += GIBBS_WARM_UP
        turns = count // JUMP_EVERY + 1
        jumps, thresholds = (
            propose(self, random, name + " leap", turns),
            np.log(random.uniform(name + " accept", turns)),
        )
        gammas, normals = np.exp(random.log_gamma(name + " noise", count, self.shape)), random.normal(name, count)
        slope = self.centre, self.precision, self.shape, self._log_areas
        return gibbs_precisions(start, slope, gammas, normals, jumps, thresholds)[GIBBS_WARM_UP:]
