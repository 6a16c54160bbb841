"""The two loops in which each step needs the one before. They are given their random numbers."""

import numba
import numpy as np

from bfsurface.arrays import Floats, Mask

LEAP_EVERY = 5


@numba.njit(cache=True, nogil=True)
def switch_models(weights1: Floats, weights0: Floats, stay_prior: Floats, accept: Floats, choose: Floats) -> Mask:
    """Whether each step begins in H1, for Carlin and Chib's (1995) sampler with the proposals as pseudo-priors.

    A weight is prior × likelihood / proposal density at a fresh proposal. The idle model takes its proposal, the
    current one makes a Metropolis step to its own, and the indicator is drawn given both. `stay_prior` is the prior
    probability, at that step, of the model that the chain is in.
    """
    visits = np.empty(stay_prior.size, np.bool_)
    in_h1, current = True, 0.0
    for i in range(stay_prior.size):
        visits[i] = in_h1
        proposed, idle = (weights1[i], weights0[i]) if in_h1 else (weights0[i], weights1[i])
        current = proposed if accept[i] * current < proposed else current
        stay, leave = stay_prior[i] * current, (1 - stay_prior[i]) * idle
        if choose[i] * (stay + leave) < leave:
            in_h1, current = not in_h1, idle
    return visits


@numba.njit(cache=True, nogil=True, error_model="numpy")
def gibbs_precisions(
    start: float, slope: tuple[float, ...], gammas: Floats, normals: Floats, leaps: Floats, bars: Floats
) -> Floats:
    """Draws of u, alternating with those of t, where 0 ~ N(t, 1/u) and t ~ N(centre, 1/precision).

    Given t, u is one of the `gammas` over (1 + t²)/2. Gibbs steps seldom cross between two modes, so at even intervals
    t may move to one of the `leaps`, by a Metropolis step that must clear one of the `bars`. They come evenly
    from the prior and the likelihood, and `offset` is the log of the likelihood's area over that of the prior's kernel.
    """
    centre, precision, shape, offset = slope

    def log_weight(t: float) -> float:
        return -np.logaddexp(shape * np.log1p(t * t) + offset, precision / 2 * (t - centre) ** 2)

    draws = np.empty(gammas.size)
    t = start
    for i in range(gammas.size):
        turn = i // LEAP_EVERY
        if i % LEAP_EVERY == 0 and log_weight(leaps[turn]) - log_weight(t) > bars[turn]:
            t = leaps[turn]
        draws[i] = 2 * gammas[i] / (1 + t * t)
        variance = 1 / (precision + draws[i])
        t = centre * (precision * variance) + normals[i] * np.sqrt(variance)
    return draws
