"""Columns that are one measurement in two units, which rounding alone keeps from being exactly collinear."""

from collections.abc import Mapping
from decimal import Decimal
from functools import cache

import numpy as np

from bfsurface.arrays import Floats
from bfsurface.numerics.shortening import thinned

CLOSE = 0.01  # Columns with a larger 1 − r² are never the same, however few digits they have.
SAME = 1e-12  # Those with a smaller one always are, as after storage in single precision.
FEWEST_ROWS = 8  # With fewer, two columns can be that close by chance.
SAMPLE = 200


def find_twins(factor: Floats, columns: Mapping[int, Floats]) -> dict[int, int]:
    """For each of these columns that is a linear function of an earlier one, up to rounding: that earlier one.

    `factor` is the R of centred columns, and `columns` has the values of some, by their index in it.
    """
    indices, twins = list(columns), {}
    squares = np.square(factor[:, indices]).sum(axis=0)
    unit = factor[:, indices] / np.sqrt(squares)
    unexplained = 1 - np.square(unit.T @ unit)

    @cache
    def rounding_share(place: int) -> float:
        values = columns[indices[place]]
        return _rounding_variance(values) * len(values) / squares[place] if len(values) >= FEWEST_ROWS else 0

    for later, earlier in np.argwhere(np.tril(unexplained < CLOSE, -1))[::-1].tolist():
        if unexplained[later, earlier] <= SAME + 2 * (rounding_share(later) + rounding_share(earlier)):
            twins[indices[later]] = indices[earlier]
    return twins


def _rounding_variance(values: Floats) -> float:
    """The variance that rounding adds, whether it was to so many decimals or to so many significant digits."""
    written = [Decimal(f"{value:.15g}") for value in values[thinned(len(values), SAMPLE)] if value]
    last = np.array([number.as_tuple().exponent for number in written] or [0], dtype=float)
    first = np.array([number.adjusted() for number in written] or [0], dtype=float)
    step = 10 ** np.maximum(last.min(), first - (first - last).max())
    return float(np.mean(step**2) / 12)
