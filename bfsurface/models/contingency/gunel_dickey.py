"""Gunel and Dickey's Bayes factors, in forms whose terms are no larger than they have to be.

Each is made of three Dirichlet–multinomial probabilities: of the cells under H1, and of the two margins under H0.
These are measured from the likelihood at the observed shares, so that huge counts do not cancel.
"""

import numpy as np

from bfsurface.arrays import Floats
from bfsurface.numerics.special import EPSILON, LOG_2PI, deviance, stirling_error

TERMS_AT_ONCE = 2**16


def expected_counts(counts: Floats) -> Floats:
    """What independence predicts from the margins."""
    return np.outer(counts.sum(axis=1), counts.sum(axis=0) / counts.sum())


def half_deviance(counts: Floats) -> float:
    """G²/2: the log of the largest likelihood with association over the largest without."""
    expected = expected_counts(counts)
    return float(deviance(counts[expected > 0], expected[expected > 0]).sum())


def log_bayes_factor(counts: Floats, concentration: Floats, sampling: str) -> tuple[Floats, Floats]:
    """For association over independence, and a bound on its rounding error."""
    (rows, columns), a, total = counts.shape, concentration, counts.sum()
    # A margin that was fixed keeps H1's prior. A free one has H1's prior, given that there is no association.
    for_rows = columns * a - (0 if sampling == "rows" else columns - 1)
    for_columns = rows * a - (0 if sampling == "columns" else rows - 1)
    terms: list[Floats] = [
        np.asarray(half_deviance(counts)),
        _log_marginal(counts.ravel(), a),
        -_log_marginal(counts.sum(axis=1), for_rows),
        -_log_marginal(counts.sum(axis=0), for_columns),
    ]
    if sampling == "poisson":
        df = (rows - 1) * (columns - 1)
        terms += [_log_falling(counts.size * a + total, df), -_log_falling(counts.size * a, df)]
    # Rounding a share moves a half deviance D by ε |count − its mean|, which is below ε √(all counts × D).
    size, weight = sum(map(np.abs, terms)), total + counts.size * a
    error = 1e-12 * counts.size + 16 * EPSILON * (size + np.sqrt(weight * size))
    return np.asarray(sum(terms)), np.asarray(error)


def _log_marginal(counts: Floats, shape: Floats) -> Floats:
    """The log mean likelihood under a symmetric Dirichlet prior, less the log likelihood at the observed shares."""
    distinct, repeats = np.unique(counts, return_counts=True)
    total, shapes, found = counts.sum(), np.reshape(shape, (-1, 1)), []
    for a in np.array_split(shapes, 1 + shapes.size * distinct.size // TERMS_AT_ONCE):
        prior = counts.size * a
        mean = (distinct + a) / (total + prior)
        cells = (
            _gamma_rest(distinct + a) - _gamma_rest(a) - deviance(distinct, total * mean) - deviance(a, prior * mean)
        )
        found.append((cells * repeats).sum(axis=1) - (_gamma_rest(total + prior) - _gamma_rest(prior))[:, 0])
    return np.concatenate(found).reshape(np.shape(shape))


def _gamma_rest(x: Floats) -> Floats:
    """log Γ(x) − (x log x − x)."""
    return stirling_error(x) + (LOG_2PI - np.log(x)) / 2


def _log_falling(x: Floats, steps: int) -> Floats:
    """log [Γ(x) / Γ(x − steps) / x^steps]."""
    return _gamma_rest(x) - _gamma_rest(x - steps) - deviance(x - steps, x)
