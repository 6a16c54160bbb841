"""One endless sample of x ~ Uniform(0, 1) and noise ~ Normal(0, 1) for each seed."""

from functools import lru_cache

import numpy as np
from scipy import special

from bfsurface.arrays import Floats, Integers
from bfsurface.numerics.streams import uniforms

BLOCK = 2**12


def sample(seed: int, start: int, stop: int) -> tuple[Floats, Floats]:
    """x and the noise of rows `start` to `stop`."""
    draws = uniforms(seed, 2 * start, 2 * stop)
    return draws[::2], special.ndtri(draws[1::2])


def _products(seed: int, start: int, stop: int) -> Floats:
    x, noise = sample(seed, start, stop)
    return np.stack([x, noise, x * x, x * noise, noise * noise])


@lru_cache(maxsize=16384)
def _block_sums(seed: int, block: int) -> Floats:
    return _products(seed, block * BLOCK, (block + 1) * BLOCK).sum(axis=1)


def moments(seed: int, n: Integers) -> tuple[Floats, Floats, Floats, Floats, Floats]:
    """For the first n rows: the means of x and the noise, and their centred sums of products xx, xe and ee."""
    blocks, rows = np.divmod(n.ravel() - 1, BLOCK)
    before = np.cumsum([np.zeros(5), *(_block_sums(seed, block) for block in range(blocks.max()))], axis=0)
    sums = np.empty((5, n.size))
    for block in np.unique(blocks).tolist():
        here = blocks == block
        running = _products(seed, block * BLOCK, block * BLOCK + rows[here].max() + 1).cumsum(axis=1)
        sums[:, here] = before[block][:, None] + running[:, rows[here]]
    x, e, xx, xe, ee = sums.reshape(5, *n.shape)
    return x / n, e / n, xx - x * x / n, xe - x * e / n, ee - e * e / n
