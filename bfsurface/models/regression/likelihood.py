"""The likelihood of a slope, once the noise precision is integrated out."""

import numpy as np

from bfsurface.arrays import Floats, Mask
from bfsurface.numerics.effect.likelihood_table import Likelihood
from bfsurface.numerics.special import EPSILON


def slope_likelihood(estimate: Floats, unit: Floats, shape: Floats) -> Likelihood:
    """L(β) ∝ (1 + ((β − estimate) / unit)²)^(−shape), for flat arrays of settings."""

    def log_ratio(slope: Floats, _: Mask) -> tuple[Floats, Floats]:
        here, null = unit**2 + (slope - estimate) ** 2, unit**2 + estimate**2
        change = slope * (slope - 2 * estimate) / null
        value = -shape * np.where(change > -0.5, np.log1p(change), np.log(here / null))
        return value, 8 * EPSILON * (np.abs(value) + shape * np.abs(slope * (slope - estimate)) / here)

    return Likelihood(log_ratio, estimate, unit / np.sqrt(2 * shape), 0)
