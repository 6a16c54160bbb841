"""The array types used throughout, and grids of them."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]
Mask = NDArray[np.bool_]


def mesh(grid: Mapping[str, Floats]) -> dict[str, Floats]:
    """Each axis along a dimension of its own, so that together they broadcast to every cell."""
    return dict(zip(grid, np.ix_(*grid.values()), strict=True))
