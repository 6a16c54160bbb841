"""The data that a comparison of tails refuses: too much, too discrete, or fitted exactly."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from bfsurface.arrays import Floats
from bfsurface.errors import InputError
from bfsurface.models.heavy_tails.curve import LOWEST
from bfsurface.models.heavy_tails.problem import ExactFit, sweep_seconds

MAX_ROWS, MAX_PREDICTORS, MAX_JPR_VALUES = 100_000, 200, 100_000
FEWEST_DRAWS = 400
JPR_SECONDS = 20  # of one core, for one run


def check_columns(columns: Floats, draws: int, seconds: float) -> None:
    """Refuse data that the comparison cannot take, or on which this many draws would take longer than `seconds`."""
    (p, n), y = np.subtract(columns.shape, (1, 0)), columns[-1]
    if not 3 <= n <= MAX_ROWS:
        raise InputError(f"This comparison takes from 3 to {MAX_ROWS:,} complete rows, not {n:,}.", "y")
    if p > MAX_PREDICTORS:
        raise InputError(f"predictors can be at most {MAX_PREDICTORS} columns, not {p:,}.", "predictors")
    if draws > (most := int(seconds / sweep_seconds(n, p))):
        allowed = f"at most {most:,} fit" if most >= FEWEST_DRAWS else "use fewer rows or predictors"
        raise InputError(f"{draws:,} draws are too many for {n:,} rows and {p} predictors: {allowed}.", "draws")
    values, counts = np.unique(y, return_counts=True)
    if (ties := counts.max()) - 1 >= LOWEST * (n - ties):
        raise InputError(
            f"The outcome is too discrete for this comparison: {ties:,} of its {n:,} values are "
            f"{values[counts.argmax()]:g}, which makes the Bayes factor infinite. Fewer than a fifth may be equal.",
            "y",
        )
    distances = np.abs(y - np.median(y))
    if np.abs(columns).max() > 1e100 or distances.max() > 1e100 * np.median(distances):
        raise InputError(
            "Some values are too large, or too far from the rest, to compute with. Correct or rescale them."
        )


def check_jpr(columns: Floats, draws: int) -> None:
    """Refuse data that are too large to carry in a link, or to sample afresh for each prior."""
    if columns.size > MAX_JPR_VALUES:
        raise InputError(f"method=jpr takes at most {MAX_JPR_VALUES:,} values, not {columns.size:,}.", "method")
    check_columns(columns, draws, JPR_SECONDS)


@contextmanager
def refusing_exact_fits() -> Iterator[None]:
    """Turn the sampler's `ExactFit` into a message for the user."""
    try:
        yield
    except ExactFit:
        raise InputError(
            "The predictors fit the outcome exactly, or almost exactly, in all or many of the rows, so there is no "
            "spread of errors to compare. Was the outcome computed from some of them?",
            "predictors",
        ) from None
