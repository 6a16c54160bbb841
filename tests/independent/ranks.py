"""The probability of an order of normal scores, by listing every order within ties and integrating on a dense grid."""

from itertools import permutations, product

import numpy as np
from scipy import integrate, stats


def probability(counts, delta):
    """`counts` has a row for each group and a column for each distinct value."""
    x = np.linspace(-9 - abs(delta) / 2, 9 + abs(delta) / 2, 6001)
    densities, total = stats.norm.pdf(x, [[-delta / 2], [delta / 2]]), 0
    for blocks in product(*(permutations([0] * int(a) + [1] * int(b)) for a, b in np.transpose(counts))):
        below = np.ones_like(x)
        for group in sum(blocks, ()):
            below = integrate.cumulative_simpson(below * densities[group], x=x, initial=0)
        total += below[-1]
    return total


def log_separated(lower, upper, delta):
    """That all of `lower` baseline scores are below all of `upper` others: one integral, over the largest of them."""
    x = np.linspace(-9 - abs(delta) / 2, 9 + abs(delta) / 2, 200_001)
    z = x + delta / 2
    logs = stats.norm.logpdf(z) + (lower - 1) * stats.norm.logcdf(z) + upper * stats.norm.logsf(z - delta)
    return np.log(lower * np.trapezoid(np.exp(logs - logs.max()), x)) + logs.max()
