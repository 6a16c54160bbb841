"""Bayes factors for linear models that take no prior from the user. Each is a natural log, of H1 over H0."""

from typing import Any

import numpy as np
from scipy import special

from bfsurface.arrays import Floats
from bfsurface.numerics.linear.g_prior import TAIL, lattice_step, log_fixed_g


def log_bic(n: Any, added: int, gain: Any) -> Floats:
    """Schwarz's approximation, for H1 with `added` more slopes and `gain` = log(SSE₀ / SSE₁)."""
    return (n * gain - added * np.log(n)) / 2


def log_fractional(residual_df: Any, added: int, gain: Any) -> Floats:
    """O'Hagan's (1995), with the prior 1/σ² and a training sample that leaves H1 one of its `residual_df`."""
    gammas = special.betaln(residual_df / 2, added / 2) - special.betaln(0.5, added / 2)
    return gammas + (residual_df - 1) / 2 * gain


def log_unit_information(n: int, p: int, r2: float) -> float:
    """Zellner's g-prior with g = n, against the intercept alone."""
    return float(log_fixed_g(n, p, r2, 1 - r2, n))


def log_hyper_g(n: int, p: int, r2: float) -> float:
    """p(g) ∝ (1 + g)^(−a/2) with a = 3 (Liang et al. 2008), against the intercept alone."""
    return _log_lomax_mixture(n, p, r2, 0, 1)


def log_hyper_g_n(n: int, p: int, r2: float) -> float:
    """p(g) ∝ (1 + g/n)^(−a/2) with a = 3 (Liang et al. 2008), against the intercept alone."""
    return _log_lomax_mixture(n, p, r2, 0, n)


def log_robust(n: int, p: int, r2: float) -> float:
    """p(g) ∝ (1 + g)^(−3/2) where 1 + g > (n + 1)/(p + 1) (Bayarri et al. 2012), against the intercept alone."""
    least = (n + 1) / (p + 1)
    return _log_lomax_mixture(n, p, r2, least - 1, least)


def _log_lomax_mixture(n: int, p: int, r2: float, start: float, scale: float) -> float:
    """The mean Bayes factor for g = start + scale × z with p(z) = ½ (1 + z)^(−3/2), by the trapezoid rule in log z."""
    step = lattice_step(p)
    log_z = np.arange(-np.log(scale * (p + 1)) - TAIL / 2, np.log(n / (1 - r2)) + TAIL, step)
    z = np.exp(log_z)
    terms = log_fixed_g(n, p, r2, 1 - r2, start + scale * z) + log_z - 1.5 * np.log1p(z)
    return float(special.logsumexp(terms) + np.log(step / 2))
