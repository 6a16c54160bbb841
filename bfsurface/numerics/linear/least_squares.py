"""Group means and nested least-squares fits, from one pass over the rows."""

from collections.abc import Sequence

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


def triangle(columns: Sequence[np.ndarray]) -> tuple[Floats, Floats]:
    """The columns' means, and the square R of a QR factorisation of the centred columns.

    Rows are taken a block at a time, so that memory does not grow with their number.
    """
    means = np.array([column.mean() for column in columns])
    factor = np.zeros((len(columns) + 1, len(columns) + 1))
    for start in range(0, len(columns[0]), ROWS):
        block = np.array([column[start : start + ROWS] for column in columns], dtype=float).T - means
        # The column of ones takes up what rounding left of the means.
        factor = upper(np.vstack([factor, np.column_stack([np.ones(len(block)), block])]))
    return means, factor[1:, 1:]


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
