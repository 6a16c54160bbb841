"""The Gibbs sampler of a slope and its noise precision, compiled. It is given its random numbers."""

import numba
import numpy as np

from bfsurface.arrays import Floats

JUMP_EVERY = 5


@numba.njit(cache=True, nogil=True, error_model="numpy")
def gibbs_precisions(
    start: float, slope: tuple[float, ...], gammas: Floats, normals: Floats, jumps: Floats, thresholds: Floats
) -> Floats:
    """Draws of u, alternating with those of t, where 0 ~ N(t, 1/u) and t ~ N(centre, 1/precision).

    Given t, u is one of the `gammas` over (1 + t²)/2. Gibbs steps seldom cross between two modes, so at even intervals
    t may move to one of the `jumps`, by a Metropolis step that must clear one of the `thresholds`. They come evenly
    from the prior and the likelihood, and `offset` is the log of the likelihood's area over that of the prior's kernel.
    """
    centre, precision, shape, offset = slope

    def log_weight(t: float) -> float:
        return -np.logaddexp(shape * np.log1p(t * t) + offset, precision / 2 * (t - centre) ** 2)

    draws = np.empty(gammas.size)
    t = start
    for i in range(gammas.size):
        turn = i // JUMP_EVERY
        if i % JUMP_EVERY == 0 and log_weight(jumps[turn]) - log_weight(t) > thresholds[turn]:
            t = jumps[turn]
        draws[i] = 2 * gammas[i] / (1 + t * t)
        variance = 1 / (precision + draws[i])
        t = centre * (precision * variance) + normals[i] * np.sqrt(variance)
    return draws
