"""How an outcome depends on its linear predictor η. Arrays of η have the rows along their last axis."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from scipy import special

from bfsurface.arrays import Floats


@dataclass(frozen=True, eq=False)
class Family:
    """The outcomes `y`, each standing for a number of `cases`. `log_sd` is log(1/√θ), in a `dispersed` family."""

    y: Floats
    cases: Floats

    dispersed: ClassVar[bool] = False

    def terms(self, eta: Floats, log_sd: Floats | float) -> Floats:
        """The part of one case's log likelihood that depends on η, which may be overwritten."""
        raise NotImplementedError

    def rest(self, log_sd: Floats) -> Floats:
        """The part of the whole log likelihood that depends on the dispersion alone."""
        return np.zeros_like(log_sd)

    def derivatives(self, eta: Floats, log_sd: Floats | float) -> tuple[Floats, Floats]:
        """Each row's score, and its observed information, with respect to η."""
        raise NotImplementedError

    def mean(self, eta: Floats) -> Floats:
        """The expected outcome."""
        return np.exp(eta)


def _softplus(eta: Floats) -> Floats:
    """log(1 + e^η) in place, in passes that NumPy vectorises, which `logaddexp` is not."""
    positive = np.maximum(eta, 0)
    np.maximum(np.negative(np.abs(eta, out=eta), out=eta), -100, out=eta)
    return np.add(np.log1p(np.exp(eta, out=eta), out=eta), positive, out=eta)


class Logistic(Family):
    """Outcomes of 0 or 1, with log odds η."""

    def terms(self, eta: Floats, log_sd: Floats | float) -> Floats:
        eta *= self._against
        return np.negative(_softplus(eta), out=eta)

    def derivatives(self, eta: Floats, log_sd: Floats | float) -> tuple[Floats, Floats]:
        miss = 1 / (1 + np.exp(np.minimum(-self._against * eta, 300)))
        return -self.cases * self._against * miss, self.cases * miss * (1 - miss)

    def mean(self, eta: Floats) -> Floats:
        return special.expit(eta)

    @cached_property
    def _against(self) -> Floats:
        return 1 - 2 * self.y


class Poisson(Family):
    """Counts with mean e^η."""

    def terms(self, eta: Floats, log_sd: Floats | float) -> Floats:
        # Measured from each row's own count, so that large counts do not cancel.
        eta -= self._log_sizes
        return self.y * eta - np.maximum(self.y, 1) * np.expm1(eta, out=eta)

    def derivatives(self, eta: Floats, log_sd: Floats | float) -> tuple[Floats, Floats]:
        expected = self.cases * np.exp(eta)
        return self.cases * self.y - expected, expected

    @cached_property
    def _log_sizes(self) -> Floats:
        return np.log(np.maximum(self.y, 1))


class NegativeBinomial(Family):
    """Counts with mean μ = e^η and variance μ + μ²/θ."""

    dispersed = True

    def terms(self, eta: Floats, log_sd: Floats | float) -> Floats:
        eta += 2 * log_sd  # Now log(μ/θ). The terms are −y softplus(−η) − θ softplus(η), with no cancelling.
        rising, falling = np.maximum(eta, 0), np.minimum(eta, 0)
        rest = np.log1p(np.exp(np.subtract(falling, rising, out=eta), out=eta), out=eta)
        falling -= rest
        falling *= self.y
        rising += rest
        rising *= np.exp(-2 * log_sd)
        return np.subtract(falling, rising, out=falling)

    def rest(self, log_sd: Floats) -> Floats:
        counts, frequencies = self._frequencies
        return -special.betaln(counts, np.exp(-2 * log_sd[:, None])) @ frequencies

    def derivatives(self, eta: Floats, log_sd: Floats | float) -> tuple[Floats, Floats]:
        theta, odds = np.exp(-2 * log_sd), np.exp(np.minimum(eta + 2 * log_sd, 300))
        share = self.cases / (1 + odds)
        return share * (self.y - theta * odds), share * (self.y + theta) * odds / (1 + odds)

    @cached_property
    def _frequencies(self) -> tuple[Floats, Floats]:
        counts, index = np.unique(self.y, return_inverse=True)
        return counts[counts > 0], np.bincount(index, self.cases).astype(float)[counts > 0]


FAMILIES: dict[str, type[Family]] = {"logistic": Logistic, "poisson": Poisson, "negative-binomial": NegativeBinomial}
