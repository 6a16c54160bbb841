"""A least-squares line for each of many groups, from a few passes over the rows."""

from dataclasses import dataclass

import numpy as np

from bfsurface.arrays import Floats, Integers
from bfsurface.numerics.linear.least_squares import centre


@dataclass(frozen=True)
class GroupLines:
    """One value a group. Sums of squares, and x's range from `low` to `high`, are about the group's own means.

    A group whose x is constant has 0 for `x_squares` and `slope`.
    """

    size: Integers
    mean: Floats
    slope: Floats
    x_squares: Floats
    y_squares: Floats
    residual: Floats
    low: Floats
    high: Floats


def fit_lines(group: Integers, x: Floats, y: Floats) -> GroupLines:
    """The least-squares line of y on x in each group. Groups are numbered from 0."""
    size = np.bincount(group)
    _, x, x_squares = centre(group, size, x)
    mean, y, y_squares = centre(group, size, y)
    slope = np.divide(np.bincount(group, x * y), x_squares, out=np.zeros(size.size), where=x_squares > 0)
    residual = np.bincount(group, (y - slope[group] * x) ** 2).astype(float)
    low, high = np.zeros((2, size.size))
    np.minimum.at(low, group, x)
    np.maximum.at(high, group, x)
    return GroupLines(size, mean, slope, x_squares, y_squares, residual, low, high)
