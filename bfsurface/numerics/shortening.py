"""Fewer digits and fewer rows, to keep links short and charts light."""

import numpy as np
from numpy.typing import ArrayLike

from bfsurface.arrays import Floats


def rounded(value: float, digits: int) -> float:
    """To this many significant digits, through decimal text, so that it also prints with no more."""
    return float(f"{value:.{digits}g}")


def all_rounded(values: ArrayLike, digits: int) -> Floats:
    """A flat array of the values, each `rounded` to this many significant digits."""
    return np.array([rounded(value, digits) for value in np.ravel(values)])


def thinned(count: int, most: int) -> slice:
    """Evenly spaced items out of `count`, from the first on, and at most `most` of them."""
    return slice(None, None, -(-count // most))
