"""The likelihood of one effect, given a normal estimate and its standard error."""

import numpy as np

from bfsurface.arrays import Floats, Mask
from bfsurface.numerics.effect.likelihood_table import Likelihood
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
