"""The likelihood of one effect, given a normal estimate and its standard error, or a t statistic."""

import math

import numpy as np

from bfsurface.arrays import Floats, Integers, Mask
from bfsurface.numerics.effect.likelihood_table import Likelihood, over_null
from bfsurface.numerics.effect.trapezoid import LATTICE_ERROR, log_lattice_sum
from bfsurface.numerics.special import EPSILON


def normal_likelihood(estimate: float, se: float, null_width: float, rounding: float = 0) -> Likelihood:
    """The likelihood of the effect x, when estimate ~ Normal(x, se²).

    It is measured from H0's most likely effect, so nothing cancels even if both are very many errors from 0. `rounding`
    bounds the error of an estimate that was itself computed.
    """
    origin = min(max(estimate, -null_width), null_width)
    gap = (estimate - origin) / se

    def log_ratio(x: Floats, _: Mask) -> tuple[Floats, Floats]:
        step = (x - origin) / se
        return step * (gap - step / 2), np.abs(step) * (4 * EPSILON * (abs(gap) + np.abs(step)) + rounding / se)

    return Likelihood(log_ratio, np.array([estimate]), np.array([se]), 0)


def t_likelihood(t: float, df: float, size: float) -> Likelihood:
    """The noncentral t density in δ, whose noncentrality is λ = δ √size.

    With k = df + 1 and y = λ t / √(df + t²), it is proportional to exp(−λ² df / (2 (df + t²))) times
    ∫ u^k exp(−(u − y)²/2) d log u. That integrand peaks at u = √k e^a, where a = asinh(y / (2 √k)).
    """
    k = df + 1

    def log_value(x: Floats, _: Mask) -> tuple[Floats, Floats]:
        a = np.arcsinh(x * (t * math.sqrt(size / (df + t**2) / k) / 2))
        square = k * np.exp(2 * a)

        def log_term(offset: Floats, item: Integers) -> Floats:
            growth = np.expm1(offset)
            return k * (offset - growth) - square[item] / 2 * growth**2

        rest = log_lattice_sum(log_term, 0.8 / np.sqrt(square + (k + 20)))
        gain, cost = k * (a - np.expm1(-2 * a) / 2), x**2 * (size * df / (df + t**2) / 2)
        return gain - cost + rest, LATTICE_ERROR + 8 * EPSILON * (np.abs(gain) + cost)

    centre, width = t / math.sqrt(size), math.sqrt((1 + t**2 / (2 * df)) / size)
    return Likelihood(over_null(log_value), np.array([centre]), np.array([width]), 2)
