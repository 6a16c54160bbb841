"""The chain over models, compiled because each step needs the one before. It is given its random numbers."""

import numba
import numpy as np

from bfsurface.arrays import Floats, Mask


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
