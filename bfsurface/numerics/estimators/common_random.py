"""Common random numbers: named streams that every cell of a surface turns into its own draws."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from bfsurface.arrays import Floats, Integers

KEPT_DRAWS = 2**22


class CommonRandomNumbers:
    """A draw depends on the seed, its stream's name and its position alone, so a longer run extends a shorter one.

    Arrays are remembered, within a bound, for the next cell. Callers must not write to them.
    """

    def __init__(self, seed: int) -> None:
        self.seed = seed
        self._kept: dict[Hashable, Any] = {}

    def uniform(self, name: str, count: int) -> Floats:
        """The first draws on [0, 1) of the named stream."""
        return self._keep((name, count), count, lambda: self._stream(name).random(count))

    def normal(self, name: str, count: int) -> Floats:
        """The first standard normal draws of the named stream."""
        return self._keep((name, count), count, lambda: self._stream(name).standard_normal(count))

    def halves(self, name: str, count: int) -> tuple[Integers, Integers]:
        """The positions at which a fair coin shows heads, and tails."""

        def toss() -> tuple[Integers, Integers]:
            heads = self._stream(name).random(count) < 0.5
            return np.flatnonzero(heads), np.flatnonzero(~heads)

        return self._keep((name, count), count, toss)

    def log_gamma(self, name: str, count: int, shape: float) -> Floats:
        """Logs of Gamma(shape, 1) draws, as Gamma(shape + 1) × U^(1/shape), which cannot underflow."""

        def draw() -> Floats:
            draws = self._marsaglia_tsang(name + "'", count, shape + 2 / 3)
            draws = np.log(draws, out=draws)
            draws -= self._keep((name, count), count, lambda: self._stream(name).standard_exponential(count)) / shape
            return draws

        return self._keep((name, count, shape), count, draw)

    def _marsaglia_tsang(self, name: str, count: int, d: float) -> Floats:
        """Gamma(d + 1/3) by Marsaglia and Tsang (2000).

        Which candidates fail their squeeze does not depend on d, so each of those has its own replacement in
        waiting. A small change of d then moves nearly every draw by only a little.
        """
        z = self.normal(name, count)

        def squeeze() -> tuple[Integers, Floats]:
            u, squares = self._stream(name + "?").random(count), z * z
            squares *= squares
            squares *= 0.0331
            risky = np.flatnonzero(np.add(squares, u, out=squares) > 1)
            return risky, np.log(u[risky]) - z[risky] ** 2 / 2

        risky, bar = self._keep((name + "?", count), count, squeeze)
        cube = z * (9 * d) ** -0.5
        cube += 1
        cube *= cube * cube
        tested = np.maximum(cube[risky], 1e-300)
        rejected = bar >= d * (1 - tested + np.log(tested))
        cube *= d
        if rejected.any():
            cube[risky[rejected]] = self._marsaglia_tsang(name + "'", risky.size, d)[rejected]
        return cube

    def _stream(self, name: str) -> np.random.Generator:
        return np.random.Generator(np.random.SFC64([self.seed, int.from_bytes(name.encode())]))

    def _keep(self, key: Hashable, count: int, make: Callable[[], Any]) -> Any:
        found = self._kept.pop(key, None)
        self._kept[key] = found = make() if found is None else found
        while len(self._kept) > max(40, min(400, KEPT_DRAWS // count)):
            del self._kept[next(iter(self._kept))]
        return found
