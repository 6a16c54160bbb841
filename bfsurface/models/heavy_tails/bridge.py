"""The ratio of marginal likelihoods of neighbouring problems, by the optimal bridge (Bennett 1976).

Heavier tails mostly just shrink σ, by many posterior standard deviations if there are many rows. So each rung's draws
are first shifted onto the other's (Meng and Schilling 2002), and the overlap then hardly depends on the rows.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from arviz_stats.base import array_stats
from scipy import optimize, special

from bfsurface.arrays import Floats, Mask
from bfsurface.models.heavy_tails import gibbs
from bfsurface.models.heavy_tails.problem import (
    BETA,
    INTERCEPT,
    LAMBDA2,
    LAMBDA_RATE,
    LAMBDA_SHAPE,
    LOG_LIKELIHOOD,
    LOG_SIGMA,
    Problem,
)

AMPLE_OVERLAP, LEAST_OVERLAP = 0.85, 0.1


@dataclass(frozen=True, eq=False)
class Rung:
    """The draws for one problem, by chain, draw and entry of the state. `length_factor` is 1 at the usual length."""

    position: float
    problem: Problem
    states: Floats
    length_factor: int = 1

    @cached_property
    def r_hat(self) -> float:
        """The largest split R-hat of the intercept, log σ and the log likelihood."""
        return max(float(array_stats.rhat(series, method="split")) for series in self._monitored)

    @cached_property
    def effective_draws(self) -> float:
        """The smallest effective sample size of the same three."""
        return min(float(array_stats.ess(series, method="mean")) for series in self._monitored)

    @property
    def _monitored(self) -> list[Floats]:
        return [self.states[..., column] for column in (INTERCEPT, LOG_SIGMA, LOG_LIKELIHOOD)]


@dataclass(frozen=True, eq=False)
class Bridge:
    """The log of the second rung's posterior density over the first's, unnormalised, at the draws of each."""

    first: Floats
    second: Floats

    @cached_property
    def log_ratio(self) -> float:
        """The root r of mean expit(first − r) = mean expit(r − second)."""

        def gap(ratio: float) -> float:
            first, second = self._shares(ratio)
            return first.mean() - second.mean()

        # Without overlap the gap is 0 over a whole range. The search then stays at the middle.
        middle, both = (np.median(self.first) + np.median(self.second)) / 2, np.append(self.first, self.second)
        return optimize.brentq(gap, middle, both.max() if gap(middle) > 0 else both.min(), xtol=1e-8, maxiter=500)

    @cached_property
    def overlap(self) -> float:
        """From 0 for posteriors with nothing in common to 1 for equal ones."""
        return float(sum(shares.mean() for shares in self._shares(self.log_ratio)))

    @property
    def influences(self) -> tuple[Floats, Floats]:
        """To first order, the error of `log_ratio` is the sum of the errors of the means of these two."""
        first, second = self._shares(self.log_ratio)
        scale = 2 / max(self.overlap, LEAST_OVERLAP)
        return scale * first, -scale * second

    @cached_property
    def slack(self) -> float:
        """How far the chains' own estimates lie apart. With no overlap, also the gap between the bounds of Jensen."""
        chains = [Bridge(*pair) for pair in zip(self.first, self.second, strict=True)]
        gaps = [abs(own.second.mean() - own.first.mean()) for own in chains if own.overlap < LEAST_OVERLAP]
        return float(np.ptp([own.log_ratio for own in chains]) + max(gaps, default=0))

    def _shares(self, ratio: float) -> tuple[Floats, Floats]:
        return special.expit(self.first - ratio), special.expit(ratio - self.second)


@dataclass(frozen=True, eq=False)
class DrawLocation:
    """Where a rung's draws lie. `centre` is a state, with zeros for the predictors that are sometimes left out."""

    centre: Floats
    log_sigma_sd: float
    log_lambda2: float

    @classmethod
    def of(cls, rung: Rung, always: Mask) -> "DrawLocation":
        """The location of a rung's draws. `always` marks the entries that are never 0."""
        states = rung.states.reshape(-1, rung.states.shape[-1])
        log_sigma = states[:, LOG_SIGMA]
        centre = np.average(states, axis=0, weights=np.exp(2 * (log_sigma.min() - log_sigma))) * always
        centre[LOG_SIGMA] = log_sigma.mean()
        return cls(centre, log_sigma.std(), np.log(states[:, LAMBDA2]).mean())


def bridge(first: Rung, second: Rung) -> Bridge:
    """The bridge between two rungs' shifted draws. If they overlap too little, rescaled and plain draws are tried."""
    always = np.asarray(first.states.all(axis=(0, 1)) & second.states.all(axis=(0, 1)))
    here, there = DrawLocation.of(first, always), DrawLocation.of(second, always)
    tried = []
    for target, rescale in ((there, False), (there, True), (here, False)):
        with np.errstate(all="ignore"):  # A draw that is carried out of range has no density there.
            forward = _log_density_change(first, second.problem, here, target, rescale)
            tried.append(Bridge(forward, -_log_density_change(second, first.problem, target, here, rescale)))
        if tried[-1].overlap >= AMPLE_OVERLAP:
            break
    return max(tried, key=lambda found: found.overlap)


def _log_density_change(rung: Rung, problem: Problem, here: DrawLocation, there: DrawLocation, rescale: bool) -> Floats:
    """The change in log posterior density, with the Jacobian, as the draws move to another frame and problem.

    A shift takes λ along with σ, which leaves the prior of β as it was. Rescaling suits a σ that an outlier has
    inflated: it matches the spread of log σ, and stretches α and β about their centres in step with σ.
    """
    old, new = rung.states, rung.states.copy()
    betas = slice(BETA, BETA + problem.predictors)
    spread = there.log_sigma_sd / here.log_sigma_sd if rescale else 1.0
    new[..., LOG_SIGMA] = there.centre[LOG_SIGMA] + spread * (old[..., LOG_SIGMA] - here.centre[LOG_SIGMA])
    growth = new[..., LOG_SIGMA] - old[..., LOG_SIGMA]
    new[..., LAMBDA2] *= np.exp(there.log_lambda2 - here.log_lambda2 if rescale else 2 * growth)
    stretch = np.exp(growth * rescale)[..., None]
    for part in (slice(INTERCEPT, INTERCEPT + 1), betas):
        new[..., part] = there.centre[part] + stretch * (old[..., part] - here.centre[part])
    size = np.count_nonzero(old[..., betas], axis=-1)

    def log_prior(states: Floats) -> Floats:
        """Of log λ² and β."""
        lambda2, log_sigma = states[..., LAMBDA2], states[..., LOG_SIGMA]
        squares = np.sum(states[..., betas] ** 2 / states[..., betas.stop :], axis=-1) * np.exp(-2 * log_sigma)
        return (LAMBDA_SHAPE + size / 2) * np.log(lambda2) - lambda2 * (LAMBDA_RATE + squares / 2) - size * log_sigma

    log_jacobian = np.log(spread) + rescale * (1 + size) * growth
    gain = (
        gibbs.log_likelihoods(problem, new) - old[..., LOG_LIKELIHOOD] + log_prior(new) - log_prior(old) + log_jacobian
    )
    return np.fmax(gain, -1e12)


def variance_of_mean(series: Floats) -> float:
    """The variance of the mean of draws, by chain and then draw, allowing for autocorrelation."""
    variance = float(series.var())
    return variance / float(array_stats.ess(series / variance**0.5, method="mean")) if variance > 1e-30 else 0.0
