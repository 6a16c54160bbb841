"""A beta prior on a rate, as a hypothesis that the Monte Carlo estimators can sample."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from bfsurface.arrays import Floats
from bfsurface.numerics.estimators.common_random import CommonRandomNumbers
from bfsurface.numerics.estimators.methods import in_blocks
from bfsurface.numerics.special import EPSILON, log_beta_density, log_beta_mills

PILOT = 200


@dataclass(frozen=True)
class Rate:
    """Binomial counts with rate ~ Beta(a, b), sampled as log odds.

    For one `side` the draws still come from the whole prior. The likelihood is 0 on the other side, and is divided by
    the prior probability of its own.
    """

    a: float
    b: float
    successes: int
    failures: int
    null: float
    side: str = "two"

    @property
    def rounding(self) -> float:
        return 64 * EPSILON * (self.a + self.b + self.successes + self.failures)

    @property
    def centre(self) -> float:
        """The prior mean of the log odds: digamma(a) − digamma(b)."""
        return special.digamma(self.a) - special.digamma(self.b)

    def draw_prior(self, random: CommonRandomNumbers, name: str, count: int) -> Floats:
        return _draw_log_odds(random, name, count, self.a, self.b)

    def draw_importance(self, random: CommonRandomNumbers, name: str, count: int) -> Floats:
        return _draw_log_odds(random, name, count, self.successes + 0.5, self.failures + 0.5)

    def log_likelihood(self, draws: Floats) -> Floats:
        return self._log_likelihood(draws, *_log_rates(draws))

    def log_densities(self, draws: Floats) -> tuple[Floats, Floats]:
        (up, down), a, b = _log_rates(draws), self.successes + 0.5, self.failures + 0.5
        constant = special.betaln(self.a, self.b) - special.betaln(a, b)
        return self._log_likelihood(draws, up, down), (a - self.a) * up + (b - self.b) * down + constant

    def log_ordinates(self, random: CommonRandomNumbers, count: int) -> tuple[Floats, Floats, float]:
        """Chen's (1994) estimator: p(null | y) = E[w(θ) p(null, y) / p(θ, y)] for any density w.

        There is no other parameter to Rao-Blackwellise over, and unlike a kernel estimate this has no bias. w is a
        parabola over the bulk of a pilot sample, which keeps the terms bounded.
        """
        a, b = self.a + self.successes, self.b + self.failures
        draws = _draw_log_odds(random, "posterior", PILOT + count, a, b)
        pilot, draws = np.sort(draws[:PILOT]), draws[PILOT:]
        low, high = pilot[PILOT // 40], pilot[-1 - PILOT // 40]
        constant = special.betaln(self.a, self.b) + self._log_null + np.log(6 / (high - low))

        def log_terms(draws: Floats) -> Floats:
            """The posterior's density over the prior's, both at the null."""
            parabola, (up, down) = (draws - low) / (high - low) * (high - draws) / (high - low), _log_rates(draws)
            return np.where(parabola > 0, np.log(np.abs(parabola)) - a * up - b * down + constant, -np.inf)

        return np.atleast_1d(self._cut(draws)), in_blocks(log_terms, draws), 0.0

    def _log_likelihood(self, draws: Floats, up: Floats, down: Floats) -> Floats:
        return self.successes * up + self.failures * down + (self._cut(draws) - self._log_null)

    def _cut(self, draws: Floats) -> Floats | float:
        if self.side == "two":
            return 0.0
        edge = special.logit(self.null)
        return np.where(draws > edge if self.side == "greater" else draws < edge, -self._log_side, -np.inf)

    @property
    def _log_null(self) -> float:
        return self.successes * math.log(self.null) + self.failures * math.log1p(-self.null)

    @cached_property
    def _log_side(self) -> float:
        prior = self.null, self.a, self.b
        return float(log_beta_mills(*prior, self.side == "greater") + log_beta_density(*prior))


def _draw_log_odds(random: CommonRandomNumbers, name: str, count: int, a: float, b: float) -> Floats:
    return random.log_gamma(name + " a", count, a) - random.log_gamma(name + " b", count, b)


def _log_rates(log_odds: Floats) -> tuple[Floats, Floats]:
    """log rate and log (1 − rate)."""
    shared = np.log(1 + np.exp(-np.abs(log_odds)))
    return np.minimum(log_odds, 0) - shared, -np.maximum(log_odds, 0) - shared
