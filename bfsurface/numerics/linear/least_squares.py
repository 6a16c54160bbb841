"""Group means and nested least-squares fits, from one pass over the rows."""

from collections.abc import Callable

import numpy as np

from bfsurface.arrays import Floats, Integers
from bfsurface.numerics.special import EPSILON

DEPENDENT = 1e-11  # A column with less than this share of its length left is a combination of earlier ones.
ROWS = 2**14


def centre(group: Integers, size: Integers, values: Floats) -> tuple[Floats, Floats, Floats]:
    """Each group's mean, the rows' deviations from it, and their sum of squares: 0 where only rounding varies."""
    # Measuring from one of the group's own values keeps a large offset out of the sums.
    origin = np.zeros(size.size)
    origin[group] = values
    deviations = values - origin[group]
    shift = np.bincount(group, deviations, size.size) / np.maximum(size, 1)
    deviations -= shift[group]
    squares = np.bincount(group, deviations**2, size.size)
    return origin + shift, deviations, np.where(squares > size * (2 * EPSILON * origin) ** 2, squares, 0.0)


def upper(matrix: Floats) -> Floats:
    """The R of a QR factorisation."""
    return np.asarray(np.linalg.qr(matrix, mode="r"))


def triangle(columns: Callable[[slice], Floats], count: int) -> tuple[Floats, Floats]:
    """The means of some columns, and the square R of a QR factorisation of them once centred.

    `columns` gives a block of the `count` rows at a time, so that memory does not grow with their number.
    """
    width = columns(slice(0)).shape[1] + 1
    factor = np.zeros((width, width))
    for start in range(0, count, ROWS):
        block = columns(slice(start, start + ROWS))
        factor = upper(np.vstack([factor, np.column_stack([np.ones(len(block)), block])]))
    return factor[0, 1:] / factor[0, 0], factor[1:, 1:]


def independent(factor: Floats, floors: Floats) -> list[int]:
    """The columns that are no combination of those before them. One with less than its floor left counts as such."""
    basis, kept = np.zeros((len(factor), 0)), []
    for index, (column, floor) in enumerate(zip(factor.T, floors, strict=True)):
        rest = column - basis @ (basis.T @ column)
        rest -= basis @ (basis.T @ rest)
        if (length := np.linalg.norm(rest)) > max(floor, DEPENDENT * np.linalg.norm(column)):
            basis = np.column_stack([basis, rest / length])
            kept.append(index)
    return kept
