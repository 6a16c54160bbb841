"""The log of a ratio of two Monte Carlo means, with an error that allows for autocorrelation."""

import math
from dataclasses import dataclass, replace

import numpy as np

from bfsurface.arrays import Floats

LogMean = tuple[float, Floats]  # The log of a mean, and each term over that mean.
BATCHES = 100
FEWEST_EFFECTIVE = 20
LARGEST_TAIL_SHARE = 0.02
LARGEST_CORRELATION = 0.5
LARGEST_ERROR = 0.25  # Beyond this the log of a mean is too skewed for a standard error to describe.
SLOW = "the chain mixes too slowly"


@dataclass(frozen=True)
class SampledLogBF:
    """A log Bayes factor, its standard error and, if it cannot be trusted, why."""

    log_bf: float
    error: float
    doubt: str = ""

    def with_doubt(self, reason: str, applies: bool | np.bool_) -> "SampledLogBF":
        """This estimate, with the reason if it applies. It replaces any earlier one, so give the most telling last."""
        return replace(self, doubt=reason) if applies else self


def chain_error(deviations: Floats) -> tuple[float, bool]:
    """The standard error of a chain's mean from its centred terms, and whether the chain is too slow to tell.

    Batch means, with the covariance of neighbouring batches added (Geyer 1992).
    """
    sums = np.add.reduceat(deviations, np.arange(BATCHES) * deviations.size // BATCHES)
    variance, covariance = float(sums @ sums), float(sums[1:] @ sums[:-1])
    return math.sqrt(variance + 2 * max(covariance, 0)) / deviations.size, covariance > LARGEST_CORRELATION * variance


def has_few_effective_terms(terms: Floats, fewest: int = FEWEST_EFFECTIVE) -> bool:
    """Whether a handful of terms carry the sum of squares, so that it says little about their variance.

    (Σ t²)² / Σ t⁴ counts those that carry it. It stays small at any length if the variance is infinite.
    """
    squares = terms * terms
    return not squares.sum() ** 2 >= fewest * (squares @ squares)


def log_mean_of(log_terms: Floats, control: Floats | None = None) -> LogMean:
    """The mean of some terms, less the part of their noise that is explained by a `control` whose true mean is 0."""
    top = log_terms.max()
    terms = log_terms - top
    mean = np.exp(terms, out=terms).mean()
    if control is not None and (spread := control @ control - control.size * control.mean() ** 2) > 0:
        adjusted = control * ((control.sum() * mean - control @ terms) / spread)
        adjusted += terms
        # What is left can be too heavy-tailed to give an error where the plain terms are not.
        if not has_few_effective_terms(adjusted - adjusted.mean()):
            terms, mean = adjusted, adjusted.mean()
    terms /= mean
    return top + np.log(mean), terms


def ratio_of_means(
    above: LogMean, below: LogMean, tail_share: float, reason: str, chained: bool = False
) -> SampledLogBF:
    """log (mean above / mean below), with its error by the delta method. Either may be one constant term.

    `reason` is given if a handful of draws decide it, or if `tail_share`, the share of the means that lies beyond the
    draws, is too large simply to add to the error.
    """
    deviations = above[1] - below[1]
    count = deviations.size
    error, slow = chain_error(deviations) if chained else (math.sqrt(deviations @ deviations) / count, False)
    # Something as rare as one draw in the run may not have happened yet.
    estimate = SampledLogBF(above[0] - below[0], math.hypot(max(error, 1 / count), tail_share / 2))
    thin = error > 0.1 / count and has_few_effective_terms(deviations)
    supported = error < LARGEST_ERROR and tail_share < max(error / 2, LARGEST_TAIL_SHARE) and not thin
    return estimate.with_doubt(SLOW, slow).with_doubt(reason, not supported)
