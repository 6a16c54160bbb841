"""The peak of a likelihood ratio, which no prior on the effect can exceed."""

import numpy as np

from bfsurface.numerics.effect.likelihood_table import Likelihood
from bfsurface.numerics.effect.priors import Region

ZOOMS = 3  # Each narrows the bracket by 32, and the height's error by 1,000.


def peak_log_ratio(likelihood: Likelihood, region: Region) -> float:
    """The largest log L(x) / L(0) in a region that reaches 0, for the likelihood's first setting."""
    around = likelihood.centre[0] + likelihood.width[0] * np.sinh(np.linspace(-6, 6, 97))
    x = np.concatenate([around, np.linspace(*likelihood.extremes, 129), [0]])
    x, best = np.unique(np.clip(x, region[0][0], region[-1][1])), 0.0
    for _ in range(ZOOMS + 1):
        values = np.nan_to_num(likelihood.curve(x), nan=-np.inf)
        top = int(values.argmax())
        best = max(best, float(values[top]))
        x = np.linspace(x[max(top - 1, 0)], x[min(top + 1, x.size - 1)], 65)
    return best
