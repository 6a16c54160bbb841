"""Evenly spread points in the unit cube. Importing `scipy.stats.qmc` would take longer than several verdicts."""

import itertools

import numpy as np

from bfsurface.arrays import Floats


def scatter(count: int, size: int) -> Floats:
    """Richtmyer's sequence, k √prime (mod 1), of which any stretch is well spread."""
    primes = (n for n in itertools.count(2) if all(n % factor for factor in range(2, int(n**0.5) + 1)))
    return _fold(np.outer(np.arange(1.0, count + 1), np.sqrt(list(itertools.islice(primes, size)))))


def lattice(count: int, shifts: Floats) -> Floats:
    """For each row of shifts, the points k z / count + shift (mod 1), for integration. `count` is a power of two.

    Each component of z in turn minimises the worst-case error in a weighted Korobov space (Sloan, Kuo and Joe 2002).
    A uniform random shift makes every point uniform.
    """
    steps, odd = np.arange(count), np.arange(1, count // 2 + 2, 2)
    x = np.outer(odd, steps) % count / count
    kernels = 1 + 0.3 * 2 * np.pi**2 * (x**2 - x + 1 / 6)
    product, columns = np.ones(count), []
    for _ in range(shifts.shape[1]):
        # Rounding settles ties alike on every machine.
        best = np.argmin(np.round(kernels @ product / product.sum(), 10))
        product = product * kernels[best]
        columns.append(x[best])
    return _fold(np.transpose(columns) + shifts[:, None])


def _fold(turns: Floats) -> Floats:
    """The tent map, which lets a rule for periodic functions serve for any smooth one."""
    return np.abs(2 * (turns - np.floor(turns)) - 1)
