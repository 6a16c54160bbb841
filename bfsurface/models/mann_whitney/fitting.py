"""The likelihood curve of δ, with a bound on the recursion's error along it."""

import numpy as np

from bfsurface import progress
from bfsurface.arrays import Floats
from bfsurface.errors import InputError
from bfsurface.models.mann_whitney.blocks import log_share_of_orders
from bfsurface.models.mann_whitney.recursion import FINER, USUAL, log_probability
from bfsurface.models.mann_whitney.tops import Tops
from bfsurface.numerics.effect.curve import DEGREE, Curve, by_panel, lay_breaks, nodes_between
from bfsurface.numerics.shortening import rounded
from bfsurface.numerics.special import EPSILON

REACH, TOLERANCE, MOST_PANELS = 64, 1e-4, 14
GUIDE_BLOCKS = 200
SAFETY, LEAST_ERROR = 5, 1e-7
SECONDS_A_BLOCK = 3e-3


@np.errstate(all="ignore")
def fit(blocks: Floats) -> tuple[Curve, Floats]:
    """The curve, and for each panel how far its values may be out.

    That is judged by a finer recursion at the panel's ends and middle, and by the known probability at δ = 0.
    """
    progress.expect(blocks.shape[1] * SECONDS_A_BLOCK)
    coarse = np.add.reduceat(blocks, np.arange(0, blocks.shape[1], -(-blocks.shape[1] // GUIDE_BLOCKS)), axis=1)
    breaks = lay_breaks(lambda delta: Tops.find(coarse, delta, 1e-10).log_probability, 1, REACH, TOLERANCE, MOST_PANELS)
    delta, checked = nodes_between(breaks), slice(None, None, DEGREE // 2)
    values = log_probability(blocks, delta, USUAL, lambda done: progress.report(0.6 * done, "Ordering the scores"))
    finer = log_probability(blocks, delta[checked], FINER, lambda done: progress.report(0.6 + 0.4 * done, "Checking"))
    null = np.flatnonzero(delta[checked] == 0)[0]
    strays, cases = values[checked] - finer, blocks.sum()
    shared = abs(finer[null] - log_share_of_orders(blocks)) + LEAST_ERROR + EPSILON * cases * np.log(cases)
    errors = SAFETY * (by_panel(np.abs(strays - strays[null]), 2).max(axis=1) + shared)
    if not np.isfinite(values.sum() + errors.sum()):
        raise InputError("The likelihood of this order could not be computed.")
    curve = Curve.of(breaks, values)
    errors += SAFETY * by_panel(np.abs(curve.log_ratio - values + values[checked][null])).max(axis=1)  # Its rounding.
    return curve, np.array([rounded(error, 1) for error in errors])
